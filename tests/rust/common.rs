//! Helpers that several tests share.

use cloudhop::env::{
    Autoreset, Batch, Config, Observations, Reset, Settings, Sky, StepOutput, Tiles, World,
};
use cloudhop::game::random::{Draws, hash};
use cloudhop::game::tiles::{Map, TileRules};
use cloudhop::game::{RuleValues, Rules};
use cloudhop::policy::{Policy, Turn};
use fearless_simd::{Level as SimdLevel, Simd};

/// Valid rules from all over the allowed ranges, and often at their edges.
pub fn random_rules(seed: u64) -> Rules {
    let candidate = |attempt| {
        let mut count = 0;
        let mut draw = |low: i32, high: i32| {
            count += 1;
            let mut draws = Draws(hash(hash(seed, attempt), count));
            [low, high].get(draws.below(8) as usize).copied().unwrap_or(draws.between(low, high))
        };
        let min_gap = draw(48, 120);
        RuleValues {
            gravity: draw(200, 6000),
            jump_speed: draw(100, 2000),
            steer_speed: 60 * draw(1, 22),
            cloud_width: draw(2, 150),
            min_gap,
            max_gap: draw(min_gap, 300),
            gray_chance: f64::from(draw(0, 10)) / 10.0,
            storm_chance: f64::from(draw(0, 10)) / 10.0,
            start_height: draw(0, 3000),
        }
    };
    Rules::new((0..1_000_000).map(candidate).find(|values| values.is_valid()).unwrap()).unwrap()
}

pub fn hard() -> Rules {
    Rules::new(RuleValues::HARD).unwrap()
}

pub fn sky(rules: Rules, frame_skip: i64, time_limit: Option<f64>) -> Config<Sky> {
    Config::new(Sky::default(), rules, Settings::new(frame_skip, time_limit, 0.0).unwrap())
}

pub fn tiles(auto_jump: bool) -> Config<Tiles> {
    let map = Map::parse(include_str!("../../python/cloudhop/maps/climb.txt")).unwrap();
    Config::new(
        Tiles::new(vec![map], auto_jump).unwrap(),
        TileRules::default(),
        Settings::default(),
    )
}

/// Every instruction set that this processor has.
pub fn instruction_sets() -> Vec<SimdLevel> {
    let best = SimdLevel::new();
    #[allow(unused_mut, reason = "only x86 has more")]
    let mut all = vec![SimdLevel::baseline(), best];
    #[cfg(target_arch = "x86_64")]
    all.extend(
        best.as_sse4_2().map(Simd::level).into_iter().chain(best.as_avx2().map(Simd::level)),
    );
    all
}

/// A batch with its outputs.
pub struct Harness<W: World> {
    pub batch: Batch<W>,
    pub observations: Vec<f32>,
    pub rewards: Vec<f64>,
    pub terminated: Vec<bool>,
    pub truncated: Vec<bool>,
}

impl<W: World> Harness<W> {
    pub fn new(
        config: &Config<W>,
        len: usize,
        autoreset: Autoreset,
        reset: impl Fn(usize) -> Reset,
    ) -> Self {
        let mut batch = Batch::new(config.clone(), len, autoreset).unwrap();
        batch.reset(|index| Some(reset(index))).unwrap();
        let mut observations = vec![0.0; len * config.observation_len()];
        batch.observe(Observations::Floats(&mut observations)).unwrap();
        let (terminated, truncated) = (vec![false; len], vec![false; len]);
        Self { batch, observations, rewards: vec![0.0; len], terminated, truncated }
    }

    pub fn on_level(config: &Config<W>, level: u64, autoreset: Autoreset) -> Self {
        Self::new(config, 1, autoreset, |_| Reset { seed: Some(0), level: Some(level) })
    }

    pub fn step(&mut self, actions: &[u8]) {
        let Self { batch, observations, rewards, terminated, truncated } = self;
        let output = StepOutput {
            observations: Observations::Floats(observations),
            rewards,
            terminated,
            truncated,
            ..StepOutput::default()
        };
        batch.step(actions, output).unwrap();
    }

    /// The policy's actions, with one in `slip` replaced by a random one.
    pub fn actions(&self, policy: &dyn Policy<W>, slip: u64, step: u64) -> Vec<u8> {
        let rows: Vec<_> = (0..self.batch.len()).collect();
        let noise: Vec<_> = rows.iter().map(|&row| hash(step, row as u64)).collect();
        let mut actions = vec![0; rows.len()];
        let turn = Turn {
            batch: &self.batch,
            observations: &self.observations,
            rows: &rows,
            noise: &noise,
        };
        policy.act(&turn, &mut actions, &mut Vec::new()).unwrap();
        for (action, word) in actions.iter_mut().zip(noise) {
            if word % slip == 0 {
                *action = Draws(word).below(3) as u8;
            }
        }
        actions
    }
}
