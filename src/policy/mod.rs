//! Players that run in Rust.

mod built_in;
mod expert;
mod greedy;
mod map_solver;
mod mlp;
mod reach;
mod solver;
mod spots;

pub use built_in::{BuiltIn, HasPlayers};
pub use expert::Expert;
pub use greedy::Greedy;
pub use map_solver::{MOST_MAP_STATES, MapSolution, Verdict, search_map, solve_map};
pub use mlp::{Activation, Layer, Mlp, MlpPolicy, choose};
pub use solver::{Solution, solve};

use crate::env::{Batch, Config, World};
use crate::error::{Result, try_collect, try_zeros};
use crate::game::random::Draws;

/// The games that wait for an action.
pub struct Turn<'a, W: World> {
    /// The games themselves, for their rules and their true state.
    pub batch: &'a Batch<W>,
    /// One row of floats a game, for all games, if the policy asks for them.
    pub observations: &'a [f32],
    /// The rows to act for.
    pub rows: &'a [usize],
    /// One random word for each of `rows`, if the policy asks for them.
    pub noise: &'a [u64],
}

/// Chooses actions in games of one world. A row's action depends on its game and noise alone.
pub trait Policy<W: World>: Send + Sync {
    /// Refuses a game that the policy cannot play.
    fn check(&self, _config: &Config<W>) -> Result<()> {
        Ok(())
    }

    /// Whether [`Turn::observations`] must be filled.
    fn needs_observations(&self) -> bool {
        true
    }

    /// Whether [`Turn::noise`] must be filled.
    fn needs_noise(&self) -> bool {
        false
    }

    /// Writes `actions[row]` for each row of the turn. `scratch` is kept between calls.
    fn act(&self, turn: &Turn<W>, actions: &mut [u8], scratch: &mut Vec<f32>) -> Result<()>;
}

/// A policy's next action in every game of a batch. It reads the world's floats, whatever the view.
pub fn actions<W: World>(policy: &dyn Policy<W>, batch: &Batch<W>) -> Result<Vec<u8>> {
    const WHAT: &str = "the actions";
    batch.check_begun()?;
    policy.check(batch.config())?;
    let observed = if policy.needs_observations() { batch.len() } else { 0 };
    let mut floats = try_zeros(observed * batch.config().world.observation_len(), WHAT)?;
    batch.write_floats(0, &mut floats);
    let words = if policy.needs_noise() { batch.len() } else { 0 };
    let noise = try_collect((0..words).map(|row| batch.policy_noise(row)), WHAT)?;
    let (rows, mut actions) = (try_collect(0..batch.len(), WHAT)?, try_zeros(batch.len(), WHAT)?);
    let turn = Turn { batch, observations: &floats, rows: &rows, noise: &noise };
    policy.act(&turn, &mut actions, &mut Vec::new())?;
    Ok(actions)
}

/// Takes each action equally often.
pub struct Random;

impl Random {
    /// The one of `action_count` actions that a random word picks.
    #[inline]
    pub fn choose(word: u64, action_count: u8) -> u8 {
        Draws(word).below(action_count.into()) as u8
    }
}

impl<W: World> Policy<W> for Random {
    fn needs_observations(&self) -> bool {
        false
    }

    fn needs_noise(&self) -> bool {
        true
    }

    fn act(&self, turn: &Turn<W>, actions: &mut [u8], _: &mut Vec<f32>) -> Result<()> {
        let action_count = turn.batch.config().world.action_count();
        for (&row, &word) in turn.rows.iter().zip(turn.noise) {
            actions[row] = Self::choose(word, action_count);
        }
        Ok(())
    }
}
