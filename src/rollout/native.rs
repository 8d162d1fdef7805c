//! Whole rollouts of policies that run in Rust, shared out among threads.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Episode, Rollout, UNPLAYED, check};
use crate::env::{Config, EpisodeStats, Observations, Status, View, Workers, World};
use crate::error::{Error, Result, try_collect, try_with_capacity, try_zeros};
use crate::policy::{Policy, Turn};

/// Few enough that a network's activations stay in the first-level cache.
const GAMES_AT_ONCE: usize = 64;
const MOST_EPISODES_PER_TASK: usize = 2048;

/// What some policies did, policy by policy and episode by episode.
pub struct Played {
    /// How each episode went.
    pub results: Vec<EpisodeStats>,
    /// The actions that were chosen, before any stuck.
    pub actions: Vec<u8>,
}

/// Plays every episode with every policy, and gives the results policy by policy.
///
/// Policies read the world's own floats, whatever the config's view. The result does not depend on
/// the threads. Raising `stop` ends the call with an error.
pub fn run<W: World>(
    config: &Config<W>,
    policies: &[&dyn Policy<W>],
    episodes: &[Episode],
    workers: &mut Workers,
    stop: &AtomicBool,
) -> Result<Vec<EpisodeStats>> {
    Ok(share_out(config, policies, episodes, workers, stop, false)?.results)
}

/// [`run`], which also keeps the actions for [`replay`](super::replay).
pub fn run_keeping_actions<W: World>(
    config: &Config<W>,
    policies: &[&dyn Policy<W>],
    episodes: &[Episode],
    workers: &mut Workers,
    stop: &AtomicBool,
) -> Result<Played> {
    share_out(config, policies, episodes, workers, stop, true)
}

fn share_out<W: World>(
    config: &Config<W>,
    policies: &[&dyn Policy<W>],
    episodes: &[Episode],
    workers: &mut Workers,
    stop: &AtomicBool,
    keeps_actions: bool,
) -> Result<Played> {
    const WHAT: &str = "the results";
    let config = config.clone().with_view(View::default());
    check(&config, episodes)?;
    policies.iter().try_for_each(|policy| policy.check(&config))?;
    let total = policies.len().saturating_mul(episodes.len());
    let mut results = try_collect((0..total).map(|_| UNPLAYED), WHAT)?;
    let per_task = total.div_ceil(8 * workers.threads_for(usize::MAX));
    let per_task = per_task.clamp(GAMES_AT_ONCE / 2, MOST_EPISODES_PER_TASK);
    let task_count = policies.len() * episodes.len().div_ceil(per_task);
    let mut logs = try_collect((0..task_count).map(|_| Vec::new()), WHAT)?;
    let mut tasks = try_with_capacity(task_count, WHAT)?;
    for (&policy, results) in policies.iter().zip(results.chunks_mut(episodes.len())) {
        let parts = episodes.chunks(per_task).zip(results.chunks_mut(per_task));
        tasks.extend(parts.map(|(episodes, results)| (policy, episodes, results)));
    }
    workers.try_for_each(
        tasks.into_iter().zip(&mut logs),
        |((policy, episodes, results), log)| {
            let mut rollout = Rollout::new(config.clone(), episodes, GAMES_AT_ONCE, keeps_actions)?;
            rollout.finish(policy, stop)?;
            results.copy_from_slice(&rollout.results);
            if keeps_actions {
                *log = rollout.actions()?;
            }
            Ok(())
        },
    )?;
    let mut actions = try_with_capacity(logs.iter().map(Vec::len).sum(), "the actions")?;
    actions.extend(logs.into_iter().flatten());
    Ok(Played { results, actions })
}

impl<W: World> Rollout<W> {
    fn finish(&mut self, policy: &dyn Policy<W>, stop: &AtomicBool) -> Result<()> {
        let observes = policy.needs_observations();
        let len = usize::from(observes) * self.batch.len() * self.batch.config().observation_len();
        let mut buffer: Vec<f32> = try_zeros(len + 16, "the observations")?;
        let aligned = buffer.as_ptr().align_offset(64).min(16);
        let floats = &mut buffer[aligned..][..len];
        self.batch.write_floats(0, floats);
        let mut rows: Vec<usize> = (0..self.batch.len()).collect();
        let (mut actions, mut noise, mut scratch) = (vec![0; rows.len()], Vec::new(), Vec::new());
        while !rows.is_empty() {
            (!stop.load(Ordering::Relaxed)).ok_or(Error::Stopped)?;
            if policy.needs_noise() {
                noise.clear();
                noise.extend(rows.iter().map(|&row| self.batch.policy_noise(row)));
            }
            let turn =
                Turn { batch: &self.batch, observations: floats, rows: &rows, noise: &noise };
            policy.act(&turn, &mut actions, &mut scratch)?;
            self.step(
                &actions,
                if observes { Observations::Floats(floats) } else { Observations::None },
            )?;
            if self.begun - self.ended < rows.len() {
                rows.clear();
                self.batch.list(Status::Playing, &mut rows);
            }
        }
        Ok(())
    }
}
