//! Players that run in Rust.

mod expert;
mod greedy;
mod map_solver;
mod mlp;
mod reach;
mod solver;
mod spots;

pub use expert::expert;
pub use greedy::Greedy;
pub use map_solver::{MapSolution, solve_map};
pub use mlp::{Activation, Layer, Mlp, MlpPolicy, choose};
pub use solver::{Solution, solve};

use crate::game::random::Draws;

/// The games that wait for an action.
pub struct Turn<'a> {
    /// One row a game, for all games.
    pub observations: &'a [f32],
    /// The rows to act for.
    pub rows: &'a [usize],
    /// One random word for each of `rows`, if the policy asks for them.
    pub noise: &'a [u64],
}

/// Chooses actions from observations. A row's action depends on that row and its noise alone.
pub trait Policy: Send + Sync {
    /// Whether [`Turn::noise`] must be filled.
    fn needs_noise(&self) -> bool {
        false
    }

    /// Writes `actions[row]` for each row of the turn. `scratch` is kept between calls.
    fn act(&self, turn: &Turn, actions: &mut [u8], scratch: &mut Vec<f32>);
}

/// Takes each of this many actions equally often.
pub struct Random(pub u8);

impl Policy for Random {
    fn needs_noise(&self) -> bool {
        true
    }

    fn act(&self, turn: &Turn, actions: &mut [u8], _: &mut Vec<f32>) {
        for (&row, &word) in turn.rows.iter().zip(turn.noise) {
            actions[row] = Draws(word).below(self.0.into()) as u8;
        }
    }
}
