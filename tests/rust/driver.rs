//! The tuned batch step, against one chick ticked among all of its level's clouds.

use cloudhop::env::{Autoreset, Config, Observations, Reset, Settings, Sky, Workers};
use cloudhop::game::level::clouds;
use cloudhop::game::motion::PX;
use cloudhop::game::tick::tick;
use cloudhop::game::{Chick, Cloud, Outcome, Rules};
use cloudhop::policy::{Expert, Random};
use cloudhop::render::{Camera, Colour};

use crate::common::{Harness, hard, instruction_sets, random_rules, sky};

/// A game with no selection and no window. Its origin stays at the start, or follows on request.
struct Plain<'a> {
    rules: &'a Rules,
    level: Box<dyn Iterator<Item = cloudhop::game::level::LevelCloud> + 'a>,
    clouds: Vec<Cloud>,
    chick: Chick,
    origin_px: i64,
    outcome: Outcome,
}

impl<'a> Plain<'a> {
    fn new(rules: &'a Rules, level: u64) -> Self {
        let (level, chick) =
            (Box::new(clouds(level, rules.layout())), Chick::at_start(rules.physics()));
        Self { rules, level, clouds: Vec::new(), chick, origin_px: 0, outcome: Outcome::Playing }
    }

    fn step(&mut self, action: u8, ticks: i32) {
        if self.chick.best > 2000 * PX {
            self.origin_px += 1000;
            self.chick = Chick {
                y: self.chick.y - 1000 * PX,
                best: self.chick.best - 1000 * PX,
                ..self.chick
            };
            self.clouds =
                self.clouds.iter().map(|c| c.lowered(1000)).filter(|c| c.top_px() > 0).collect();
        }
        while self.clouds.last().is_none_or(|cloud| cloud.top() < self.chick.best + 600 * PX) {
            let cloud = self.level.next().unwrap();
            self.clouds.push(Cloud::new(
                cloud.kind,
                cloud.x,
                (cloud.top_px - self.origin_px) as i32,
            ));
        }
        for _ in 0..ticks {
            if self.outcome == Outcome::Playing {
                let steer = i32::from(action) - 1;
                self.outcome =
                    tick(&mut self.chick, self.rules.physics(), steer, &mut self.clouds).into();
            }
        }
    }

    fn assert_equals(&self, games: &Harness<Sky>, index: usize) {
        let px = |height: i32| (self.origin_px * 7200 + i64::from(height)) as f64 / 7200.0;
        let Chick { x, y, v, best } = self.chick;
        let seen = games.batch.chick(index);
        assert_eq!(
            (seen.x, seen.y, seen.vy, seen.best, games.batch.stats(index).outcome),
            (x.into(), px(y), f64::from(v) / 120.0, px(best), self.outcome),
            "level {index} of {:?}",
            self.rules
        );
    }
}

#[test]
fn the_batch_plays_as_one_plain_chick_does() {
    for (number, rules) in
        [Rules::default(), hard()].into_iter().chain((0..150).map(random_rules)).enumerate()
    {
        let ticks = 4 - number as i32 / 2 % 4;
        let mut games =
            Harness::new(&sky(rules, ticks.into(), None), 70, Autoreset::Freeze, |index| Reset {
                seed: Some(0),
                level: Some(index as u64),
            });
        let mut plain: Vec<_> = (0..70).map(|level| Plain::new(&rules, level)).collect();
        for step in 0..500 {
            let actions = games.actions(&Expert, [2, 5, 30][number % 3], step);
            games.step(&actions);
            for (index, plain) in plain.iter_mut().enumerate() {
                plain.step(actions[index], ticks);
                plain.assert_equals(&games, index);
            }
        }
    }
}

#[test]
fn motion_is_exact_after_1000_km_in_constant_memory() {
    let rules = Rules::default();
    let (mut games, mut plain) =
        (Harness::on_level(&sky(rules, 4, None), 0, Autoreset::Disabled), Plain::new(&rules, 0));
    while games.batch.stats(0).height < 1e6 {
        let actions = games.actions(&Expert, u64::MAX, 1);
        games.step(&actions);
        plain.step(actions[0], 4);
        plain.assert_equals(&games, 0);
    }
    assert!(games.batch.save(0).unwrap().len() < 512);
}

/// The bits of every output of the first 21 games, over many episodes, and of their last frames.
fn outputs(len: usize, steps: u64, prepare: impl Fn(&mut Harness<Sky>)) -> (Vec<u64>, Vec<u8>) {
    let config =
        Config::new(Sky::default(), Rules::default(), Settings::new(4, Some(6.0), 0.25).unwrap());
    let mut games =
        Harness::new(&config, len, Autoreset::NextStep, |index| Reset::spread(7, index));
    prepare(&mut games);
    let mut bits = Vec::new();
    for step in 0..steps {
        games.step(&games.actions(&Random, 1, step));
        bits.extend(games.observations[..21 * 48].iter().map(|value| u64::from(value.to_bits())));
        bits.extend(games.rewards[..21].iter().map(|reward| reward.to_bits()));
        bits.extend(
            (0..21).map(|i| u64::from(games.terminated[i]) + 2 * u64::from(games.truncated[i])),
        );
    }
    let camera = Camera::new(50, 47, Colour::Rgb).unwrap();
    let mut frames = vec![0; 21 * camera.frame_len()];
    games.batch.draw(&camera, &Vec::from_iter(0..21), &mut frames).unwrap();
    (bits, frames)
}

#[test]
fn every_instruction_set_and_batch_size_gives_the_same_bits() {
    let expected = outputs(21, 300, |_| {});
    for simd in instruction_sets() {
        for len in [21, 64, 700] {
            assert!(
                outputs(len, 300, |games| games.batch.simd = simd) == expected,
                "{simd:?}, {len}"
            );
        }
    }
}

#[test]
fn threads_and_streamed_output_give_the_same_bits() {
    let play = |threads: usize| {
        let mut games = Harness::new(&Config::default(), 50_021, Autoreset::NextStep, |index| {
            Reset::spread(1, index)
        });
        games.batch.workers = Workers::new(threads).unwrap();
        for step in 0..60 {
            games.step(&games.actions(&Random, 1, step));
        }
        let mut unstreamed = vec![0.0; games.observations.len()];
        games.batch.observe(Observations::Floats(&mut unstreamed)).unwrap();
        assert!(unstreamed == games.observations, "streaming changed the observations");
        (games.observations, games.rewards, games.terminated)
    };
    let expected = play(1);
    for threads in [2, 3, 16] {
        assert!(play(threads) == expected, "{threads} threads");
    }
}
