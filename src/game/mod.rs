//! The rules of the game, free of episodes, batches and Python.

pub mod cloud;
pub mod int;
pub mod level;
pub mod motion;
pub mod random;
pub mod rules;
pub mod tick;
pub mod tiles;

pub use cloud::{Cloud, Kind};
pub use motion::{Chick, Physics};
pub use rules::{RuleSet, RuleValues, Rules};
pub use tick::Outcome;
