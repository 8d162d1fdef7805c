//! Plays a list of levels to their ends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::env::{
    Autoreset, Batch, Config, EpisodeStats, Reset, Status, StepOutput, Workers, World,
};
use crate::error::{Error, Result, ensure, try_with_capacity};
use crate::game::Outcome;
use crate::game::random::hash;
use crate::policy::{Policy, Turn};

/// Few enough that a network's activations stay in the first-level cache.
const GAMES_AT_ONCE: usize = 64;
const MOST_EPISODES_PER_TASK: usize = 2048;

/// An episode to play: what a single environment plays after a reset with this seed and level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Episode {
    /// Its level.
    pub level: u64,
    /// Seeds its sticky actions, and the policy's sampling.
    pub seed: u64,
}

impl Episode {
    /// The episode of an evaluation under `seed` that plays `level` after `repeat` earlier ones.
    pub fn new(seed: u64, level: u64, repeat: u64) -> Self {
        Self { level, seed: hash(hash(seed, level), repeat) }
    }

    fn reset(self) -> Reset {
        Reset { seed: Some(self.seed), level: Some(self.level) }
    }
}

/// A batch that takes its levels from a queue. A row that ends takes the next episode at once.
pub struct Rollout<W: World> {
    batch: Batch<W>,
    episodes: Vec<Episode>,
    results: Vec<EpisodeStats>,
    /// The episode in each row, and how many have been begun and ended.
    in_row: Vec<usize>,
    begun: usize,
    ended: usize,
    rewards: Vec<f64>,
    flags: [Vec<bool>; 2],
    just_ended: Vec<usize>,
}

impl<W: World> Rollout<W> {
    /// Begins the first `rows` episodes.
    pub fn new(config: Config<W>, episodes: Vec<Episode>, rows: usize) -> Result<Self> {
        check(&config, &episodes)?;
        let rows = rows.min(episodes.len());
        let mut batch = Batch::new(config, rows)?;
        batch.reset(|row| Some(episodes[row].reset()))?;
        let mut results = try_with_capacity(episodes.len(), "the results")?;
        results.resize(episodes.len(), UNPLAYED);
        Ok(Self {
            batch,
            episodes,
            results,
            in_row: (0..rows).collect(),
            begun: rows,
            ended: 0,
            rewards: vec![0.0; rows],
            flags: [vec![false; rows], vec![false; rows]],
            just_ended: Vec::new(),
        })
    }

    /// The games, to observe them.
    pub fn batch(&self) -> &Batch<W> {
        &self.batch
    }

    /// The games, to draw them or to give them threads.
    pub fn batch_mut(&mut self) -> &mut Batch<W> {
        &mut self.batch
    }

    /// How many episodes have ended.
    pub fn ended(&self) -> usize {
        self.ended
    }

    /// Each episode's ending, once all have ended.
    pub fn results(&self) -> Option<&[EpisodeStats]> {
        (self.ended == self.results.len()).then_some(&self.results)
    }

    /// Steps every row. Rows with no episode left stay frozen.
    pub fn step(&mut self, actions: &[u8], mut observations: Option<&mut [f32]>) -> Result<()> {
        let [terminated, truncated] = &mut self.flags;
        let output = StepOutput { rewards: &mut self.rewards, terminated, truncated };
        self.batch.step(actions, Autoreset::Freeze, observations.as_deref_mut(), output)?;
        self.just_ended.clear();
        self.batch.list(Status::JustEnded, &mut self.just_ended);
        self.ended += self.just_ended.len();
        let width = self.batch.config().world.observation_len();
        for &row in &self.just_ended {
            self.results[self.in_row[row]] = self.batch.stats(row);
            let Some(next) = self.episodes.get(self.begun) else { continue };
            self.batch.reset_one(row, next.reset());
            self.in_row[row] = self.begun;
            self.begun += 1;
            if let Some(observations) = &mut observations {
                self.batch.observe(row, &mut observations[row * width..][..width]);
            }
        }
        Ok(())
    }

    fn play(&mut self, policy: &dyn Policy<W>, stop: &AtomicBool) -> Result<()> {
        let width = self.batch.config().world.observation_len();
        let mut buffer = vec![0.0; self.batch.len() * width + 16];
        let aligned = buffer.as_ptr().align_offset(64).min(16);
        let observations = &mut buffer[aligned..][..self.batch.len() * width];
        self.batch.observe(0, observations);
        let mut rows: Vec<usize> = (0..self.batch.len()).collect();
        let (mut actions, mut noise, mut scratch) = (vec![0; rows.len()], Vec::new(), Vec::new());
        while !rows.is_empty() {
            if stop.load(Ordering::Relaxed) {
                return Err(Error::Stopped);
            }
            if policy.needs_noise() {
                noise.clear();
                noise.extend(rows.iter().map(|&row| self.batch.policy_noise(row)));
            }
            policy.act(
                &Turn { batch: &self.batch, observations, rows: &rows, noise: &noise },
                &mut actions,
                &mut scratch,
            );
            self.step(&actions, policy.needs_observations().then_some(observations))?;
            if self.begun - self.ended < rows.len() {
                rows.clear();
                self.batch.list(Status::Playing, &mut rows);
            }
        }
        Ok(())
    }
}

const UNPLAYED: EpisodeStats =
    EpisodeStats { level: 0, height: 0.0, steps: 0, outcome: Outcome::Playing };

fn check<W: World>(config: &Config<W>, episodes: &[Episode]) -> Result<()> {
    ensure!(
        config.step_limit().is_some(),
        "time_limit=None needs max_episode_steps as another bound: a good policy never dies"
    );
    ensure!(!episodes.is_empty(), "there are no levels to play");
    episodes.iter().try_for_each(|episode| crate::env::check_level(&config.world, episode.level))
}

/// Plays every episode with every policy, and gives the endings policy by policy.
///
/// The result does not depend on the threads. Raising `stop` ends the call with an error.
pub fn run<W: World>(
    config: &Config<W>,
    policies: &[&dyn Policy<W>],
    episodes: &[Episode],
    workers: &mut Workers,
    stop: &AtomicBool,
) -> Result<Vec<EpisodeStats>> {
    check(config, episodes)?;
    policies.iter().try_for_each(|policy| policy.check(config))?;
    let total = policies.len().saturating_mul(episodes.len());
    let mut results = try_with_capacity(total, "the results")?;
    results.resize(total, UNPLAYED);
    let per_task = total.div_ceil(8 * workers.threads_for(usize::MAX));
    let per_task = per_task.clamp(GAMES_AT_ONCE / 2, MOST_EPISODES_PER_TASK);
    let mut tasks = Vec::new();
    for (&policy, results) in policies.iter().zip(results.chunks_mut(episodes.len())) {
        let parts = episodes.chunks(per_task).zip(results.chunks_mut(per_task));
        tasks.extend(parts.map(|(episodes, results)| (policy, episodes, results)));
    }
    let failure = OnceLock::new();
    workers.for_each(usize::MAX, tasks, |(policy, episodes, results)| {
        if failure.get().is_some() {
            return;
        }
        // Rules of its own, so that threads do not fight over one reference count.
        let config = Config { rules: Arc::new((*config.rules).clone()), ..config.clone() };
        let played =
            Rollout::new(config, episodes.to_vec(), GAMES_AT_ONCE).and_then(|mut rollout| {
                rollout.play(policy, stop)?;
                results.copy_from_slice(&rollout.results);
                Ok(())
            });
        if let Err(error) = played {
            failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(results), Err)
}
