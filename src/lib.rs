//! Cloud Hop: a chick bounces from cloud to cloud, and the agent steers.
//!
//! Each module uses only those before it: [`game`], [`render`], [`env`](mod@env),
//! [`policy`], [`rollout`], [`generator`].

mod error;
mod memory;

pub mod env;
pub mod game;
pub mod generator;
pub mod policy;
pub mod render;
pub mod rollout;

#[cfg(feature = "python")]
mod python;

pub use error::{Error, Result};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
