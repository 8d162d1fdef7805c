//! Plays a list of levels to their ends.

mod action_log;
mod native;
mod replay;

pub use native::{Played, run, run_keeping_actions};
pub use replay::{Trajectories, replay};

use crate::env::{
    Autoreset, Batch, Config, EpisodeStats, Observations, Reset, Status, StepOutput, World,
    check_level,
};
use crate::error::{Result, ensure, try_collect, try_with_capacity, try_zeros};
use crate::game::Outcome;
use crate::game::random::hash;
use action_log::ActionLog;

const UNPLAYED: EpisodeStats =
    EpisodeStats { level: 0, height: 0.0, steps: 0, outcome: Outcome::Playing };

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
    log: Option<ActionLog>,
}

impl<W: World> Rollout<W> {
    /// Begins the first `rows` episodes. With `keeps_actions`, [`Rollout::actions`] will have them.
    pub fn new(
        config: Config<W>,
        episodes: &[Episode],
        rows: usize,
        keeps_actions: bool,
    ) -> Result<Self> {
        const WHAT: &str = "the rollout";
        check(&config, episodes)?;
        let rows = rows.min(episodes.len());
        let mut batch = Batch::new(config, rows, Autoreset::Freeze)?;
        batch.reset(|row| Some(episodes[row].reset()))?;
        Ok(Self {
            batch,
            episodes: try_collect(episodes.iter().copied(), WHAT)?,
            results: try_collect(episodes.iter().map(|_| UNPLAYED), WHAT)?,
            in_row: try_collect(0..rows, WHAT)?,
            begun: rows,
            ended: 0,
            rewards: try_zeros(rows, WHAT)?,
            flags: [try_zeros(rows, WHAT)?, try_zeros(rows, WHAT)?],
            just_ended: try_with_capacity(rows + Batch::<W>::LIST_SLACK, WHAT)?,
            log: keeps_actions.then(|| ActionLog::new(rows, episodes.len())).transpose()?,
        })
    }

    /// The games.
    pub fn batch(&self) -> &Batch<W> {
        &self.batch
    }

    /// The games, to observe or draw them, or to give them threads.
    pub fn batch_mut(&mut self) -> &mut Batch<W> {
        &mut self.batch
    }

    /// How many episodes have ended.
    pub fn ended(&self) -> usize {
        self.ended
    }

    /// Each episode's result, once all have ended.
    pub fn results(&self) -> Option<&[EpisodeStats]> {
        (self.ended == self.results.len()).then_some(&self.results)
    }

    /// The actions that were given, before any stuck, episode after episode.
    pub fn actions(&self) -> Result<Vec<u8>> {
        match (&self.log, self.results()) {
            (Some(log), Some(_)) => log.in_order(),
            _ => {
                Err(crate::Error::Invalid("the rollout has not ended, or keeps no actions".into()))
            }
        }
    }

    /// Steps every row. Rows with no episode left stay frozen.
    pub fn step(&mut self, actions: &[u8], mut observations: Observations) -> Result<()> {
        self.advance(actions, observations.reborrow())?;
        self.refill(observations)
    }

    /// The first half of a step, after which rows that ended still show how they ended.
    fn advance(&mut self, actions: &[u8], observations: Observations) -> Result<()> {
        self.log.as_mut().map_or(Ok(()), ActionLog::make_room)?;
        let [terminated, truncated] = &mut self.flags;
        let rewards = &mut self.rewards;
        let output = StepOutput { observations, rewards, terminated, truncated, ..<_>::default() };
        self.batch.step(actions, output)?;
        self.just_ended.clear();
        self.batch.list(Status::JustEnded, &mut self.just_ended);
        self.ended += self.just_ended.len();
        for &row in &self.just_ended {
            self.results[self.in_row[row]] = self.batch.stats(row);
        }
        if let Some(log) = &mut self.log {
            log.push(actions);
            for &row in &self.just_ended {
                log.close(self.in_row[row], row, self.results[self.in_row[row]].steps);
            }
        }
        Ok(())
    }

    /// Gives each row that has just ended the next episode, while there are any.
    fn refill(&mut self, mut observations: Observations) -> Result<()> {
        let rows = self.batch.len();
        for (&row, next) in self.just_ended.iter().zip(&self.episodes[self.begun..]) {
            self.batch.reset_one(row, next.reset());
            self.in_row[row] = self.begun;
            self.begun += 1;
            self.batch.observe_games(row..row + 1, observations.rows(row..row + 1, rows))?;
        }
        Ok(())
    }
}

fn check<W: World>(config: &Config<W>, episodes: &[Episode]) -> Result<()> {
    ensure!(
        config.step_limit().is_some(),
        "time_limit=None needs max_episode_steps as another bound: a good policy never dies"
    );
    ensure!(!episodes.is_empty(), "there are no levels to play");
    episodes.iter().try_for_each(|episode| check_level(&config.world, episode.level))
}
