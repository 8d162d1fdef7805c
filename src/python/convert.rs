//! Python values as Rust ones, with errors that name the argument.

use pyo3::exceptions::{PyOverflowError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};
use std::sync::{Mutex, MutexGuard, TryLockError};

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

/// Keywords as changes to `rules`. An unknown name is reported before its value is looked at.
pub fn rule_changes(
    rules: &impl crate::game::RuleSet,
    keywords: &Bound<PyDict>,
) -> PyResult<Vec<(&'static str, f64)>> {
    let known = rules.values();
    let change = |(name, value): (Bound<PyAny>, Bound<PyAny>)| {
        let name: String = name.extract()?;
        let found = known.iter().find(|(known, _)| *known == name);
        let &(name, _) = found.ok_or(crate::Error::UnknownKeyword(name))?;
        Ok((name, number(name, &value)?))
    };
    keywords.iter().map(change).collect()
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
