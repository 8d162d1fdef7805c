//! The native module `cloudhop._core`: the only place that knows Python.

#![allow(clippy::needless_pass_by_value, reason = "pyo3 hands arguments over by value")]

mod actions;
mod arrays;
mod batch;
mod config;
mod convert;
mod frame_stack;
mod info;
mod interrupt;
mod jax;
mod maps;
mod mlp;
mod observations;
mod players;
mod rollout;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

pyo3::import_exception!(gymnasium.error, ResetNeeded);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid(_) => PyValueError::new_err(message),
            Error::UnknownKeyword(_) => PyTypeError::new_err(message),
            Error::ResetNeeded(_) => ResetNeeded::new_err(message),
            Error::Stopped => PyKeyboardInterrupt::new_err(message),
            Error::OutOfMemory(_) => PyMemoryError::new_err(message),
        }
    }
}

/// A value of the endless world or of the tile world.
#[derive(Clone)]
enum Either<S, T> {
    Sky(S),
    Tiles(T),
}

/// Evaluates one expression for whichever world a value is of. `map` wraps the result again.
macro_rules! either {
    (map $value:expr, $inner:pat => $body:expr) => {
        match $value {
            $crate::python::Either::Sky($inner) => $crate::python::Either::Sky($body),
            $crate::python::Either::Tiles($inner) => $crate::python::Either::Tiles($body),
        }
    };
    ($value:expr, $inner:pat => $body:expr) => {
        match $value {
            $crate::python::Either::Sky($inner) => $body,
            $crate::python::Either::Tiles($inner) => $body,
        }
    };
}
use either;

// Reading lists in place and handing arrays out again are sound only while no other thread runs
// Python. A free-threaded interpreter turns its lock on when it imports a module that says so.
#[pymodule(gil_used = true)]
mod _core {
    #[pymodule_export]
    use super::{
        batch::PyBatch,
        config::PyConfig,
        frame_stack::PyFrameStack,
        mlp::PyMlp,
        players::{PyPlayer, choose},
        rollout::{PyRollout, episode_seeds, play, replay},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const FIRST_TEST_LEVEL: u64 = crate::env::FIRST_TEST_LEVEL;
    #[pymodule_export]
    const MAX_LEVEL: u64 = crate::env::MAX_LEVEL;
    #[pymodule_export]
    const MAX_THREADS: usize = crate::env::MAX_THREADS;

    #[pymodule_init]
    fn init(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::jax::register(module)?;
        super::maps::register(module)
    }

    #[pyo3::pyfunction]
    fn usable_cores() -> usize {
        crate::env::usable_cores()
    }

    /// Word `index` of the random stream that `seed` names.
    #[pyo3::pyfunction]
    fn hash(seed: u64, index: u64) -> u64 {
        crate::game::random::hash(seed, index)
    }
}
