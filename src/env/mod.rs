//! Episodes: batches of games, with their clock, seeds, resets, observations, states and threads.

mod batch;
mod block;
mod chicks;
mod config;
mod curriculum;
mod describe;
mod frame_stack;
mod lanes;
mod levels;
mod observe;
mod rows;
pub mod sky;
mod snapshot;
mod step;
mod tiles;
mod vanished;
mod view;
mod workers;
mod world;

pub use batch::{Autoreset, Batch, ChickView, EpisodeStats, MAX_GAMES, Reset, Status};
pub use config::{Config, Settings};
pub use frame_stack::{FrameStack, MAX_FRAME_STACK, Push};
pub(crate) use levels::check_level;
pub use levels::{FIRST_TEST_LEVEL, LevelSource, MAX_LEVEL};
pub use sky::Sky;
pub use step::StepOutput;
pub use tiles::{GOAL_BONUS, Objective, Tiles};
pub use view::{Observations, View};
pub use workers::{MAX_THREADS, Workers, usable_cores};
pub use world::World;
