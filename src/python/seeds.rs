//! A seed for a whole batch, or one for each game.

use pyo3::prelude::*;
use pyo3::types::PyList;

use super::convert::optional_natural;
use crate::env::Reset;
use crate::error::ensure;

/// Seeds as a caller gives them.
pub enum Seeds {
    Spread(u64),
    Each(Vec<Option<u64>>),
}

impl Seeds {
    pub fn new(seed: &Bound<PyAny>, single: bool, count: usize) -> PyResult<Self> {
        if let Ok(list) = seed.cast::<PyList>()
            && !single
        {
            ensure!(list.len() == count, "seed must hold {count} seeds, not {}", list.len());
            return list
                .iter()
                .map(|seed| optional_natural("seed", &seed))
                .collect::<PyResult<_>>()
                .map(Self::Each);
        }
        Ok(match optional_natural("seed", seed)? {
            Some(seed) if !single => Self::Spread(seed),
            seed => Self::Each(vec![seed]),
        })
    }

    pub fn get(&self, index: usize) -> Option<u64> {
        match self {
            Self::Spread(seed) => Reset::spread(*seed, index).seed,
            Self::Each(seeds) => seeds.get(index).copied().flatten(),
        }
    }
}
