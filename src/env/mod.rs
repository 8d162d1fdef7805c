//! Episodes: batches of games, with their clock, seeds, resets, snapshots and threads.

mod batch;
mod block;
mod chicks;
mod config;
mod draw;
mod lanes;
mod levels;
mod memory;
pub mod sky;
mod snapshot;
mod step;
mod tiles;
mod vanished;
mod workers;
mod world;

pub use batch::{Batch, ChickView, EpisodeStats, MAX_GAMES, Reset, Status};
pub use block::StepOutput;
pub use config::{Config, Settings};
pub(crate) use levels::check_level;
pub use levels::{FIRST_TEST_LEVEL, LevelSource, MAX_LEVEL};
pub use sky::Sky;
pub use step::Autoreset;
pub use tiles::Tiles;
pub use workers::{MAX_THREADS, Workers, usable_cores};
pub use world::World;
