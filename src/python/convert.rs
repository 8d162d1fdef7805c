//! Python values as Rust ones, with errors that name the argument.

use pyo3::exceptions::{PyOverflowError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyList};
use std::sync::{Mutex, MutexGuard, TryLockError};

use crate::env::Reset;
use crate::error::{Error, ensure, try_with_capacity};
use crate::game::RuleSet;

fn wrong_type(name: &str, wanted: &str, value: &Bound<PyAny>) -> PyErr {
    PyTypeError::new_err(format!("{name} must be {wanted}, not {value:?}"))
}

fn is_bool(value: &Bound<PyAny>) -> bool {
    // NumPy's and PyTorch's booleans convert to numbers too.
    value.is_instance_of::<PyBool>()
        || !value.is_exact_instance_of::<pyo3::types::PyInt>()
            && !value.is_exact_instance_of::<pyo3::types::PyFloat>()
            && value.extract::<bool>().is_ok()
}

/// An integer from 0 to 2⁶⁴ − 1.
pub fn natural(name: &str, value: &Bound<PyAny>) -> PyResult<u64> {
    match value.extract::<u64>() {
        Ok(number) if number > 1 || !is_bool(value) => Ok(number),
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
            let fault = if value.lt(0)? { "must not be negative" } else { "is too large" };
            Err(PyValueError::new_err(format!("{name} {fault}: {value}")))
        }
        _ => Err(wrong_type(name, "an integer", value)),
    }
}

/// The same, or `None`.
pub fn optional_natural(name: &str, value: &Bound<PyAny>) -> PyResult<Option<u64>> {
    (!value.is_none()).then(|| natural(name, value)).transpose()
}

/// A real number.
pub fn number(name: &str, value: &Bound<PyAny>) -> PyResult<f64> {
    match value.extract::<f64>() {
        Ok(number) if !is_bool(value) => Ok(number),
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(PyValueError::new_err(format!("{name} is too large")))
        }
        _ => Err(wrong_type(name, "a number", value)),
    }
}

/// A keyword as the name of one of `rules`.
pub fn rule_name(rules: &impl RuleSet, name: &Bound<PyAny>) -> PyResult<&'static str> {
    let name = name.str()?.to_string();
    let found = rules.values().into_iter().find(|(known, _)| *known == name);
    Ok(found.ok_or(Error::UnknownKeyword(name))?.0)
}

/// Keywords as changes to `rules`. An unknown name is reported before its value is looked at.
pub fn rule_changes(
    rules: &impl RuleSet,
    keywords: &Bound<PyDict>,
) -> PyResult<Vec<(&'static str, f64)>> {
    let change = |(name, value)| {
        let name = rule_name(rules, &name)?;
        Ok((name, number(name, &value)?))
    };
    keywords.iter().map(change).collect()
}

/// Unlike `PyBytes::new`, it raises where memory is short.
pub fn bytes_of<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, bytes.len(), |copy| {
        copy.copy_from_slice(bytes);
        Ok(())
    })
}

/// A seed for a whole batch, or one for each of some games.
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
            let mut seeds = try_with_capacity(count, "the seeds")?;
            for seed in list {
                seeds.push(optional_natural("seed", &seed)?);
            }
            return Ok(Self::Each(seeds));
        }
        Ok(match optional_natural("seed", seed)? {
            Some(seed) if !single => Self::Spread(seed),
            seed => Self::Each(vec![seed]),
        })
    }

    /// The seed of game `index`, which is at `position` among the games that were named.
    pub fn get(&self, position: usize, index: usize) -> Option<u64> {
        match self {
            Self::Spread(seed) => Reset::spread(*seed, index).seed,
            Self::Each(seeds) => seeds.get(position).copied().flatten(),
        }
    }
}

/// Takes an object for one call. Waiting could deadlock with a thread that needs the interpreter.
pub fn exclusive<T>(state: &Mutex<T>) -> PyResult<MutexGuard<'_, T>> {
    match state.try_lock() {
        Ok(guard) => Ok(guard),
        Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => Err(PyRuntimeError::new_err(
            "this environment is in use by another thread: give each thread its own, or a lock",
        )),
    }
}
