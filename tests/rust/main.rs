//! Tests of the crate through its public interface, built as one program.

mod common;
mod driver;
mod guarantee;
mod map_search;
mod maps;
mod network;
mod refusals;
mod rows;
mod scripted;
mod snapshots;
mod solver;
mod tile_moves;
