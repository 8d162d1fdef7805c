//! Games for compiled JAX code, which calls one handler here without Python.

mod operations;
mod xla;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Arc, PoisonError, RwLock};

use super::config::PyConfig;
use super::convert::{natural, optional_natural};
use super::{Either, either};
use crate::env::{LevelSource, Sky, Tiles};
use crate::error::{Error, Result};
use operations::Operations;
use xla::{Call, CallFrame};

type AnyOperations = Either<Operations<Sky>, Operations<Tiles>>;

/// By fingerprint. Compiled code may outlive any Python object, so nothing is ever removed.
static REGISTERED: RwLock<BTreeMap<u64, Arc<AnyOperations>>> = RwLock::new(BTreeMap::new());

fn run(call: Call) -> Result<()> {
    let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    let operations = registered.get(&call.fingerprint).cloned();
    drop(registered);
    let unknown = "this process has not called cloudhop.jax.make for the compiled game";
    let operations = operations.ok_or_else(|| Error::Invalid(unknown.into()))?;
    either!(&*operations, operations => operations.run(call))
}

unsafe extern "C" fn handler(frame: *const CallFrame) -> *mut c_void {
    // SAFETY: only XLA calls this.
    unsafe { xla::handle(&*frame, run) }
}

/// What `jax.ffi.register_ffi_target` takes.
#[pyfunction]
fn xla_handler(py: Python<'_>) -> PyResult<Bound<'_, PyCapsule>> {
    let address = NonNull::new(handler as *mut c_void).expect("a function has an address");
    // SAFETY: the function lives as long as the process, and has the signature that XLA expects.
    unsafe { PyCapsule::new_with_pointer(py, address, c"xla._CUSTOM_CALL_TARGET") }
}

/// Lets compiled code play a game under `fingerprint`, and returns the words in its rows.
#[pyfunction]
fn xla_register(
    fingerprint: u64,
    config: &PyConfig,
    start_level: &Bound<PyAny>,
    num_levels: &Bound<PyAny>,
) -> PyResult<usize> {
    let start = natural("start_level", start_level)?;
    let count = optional_natural("num_levels", num_levels)?;
    let operations = either!(map &config.config, config => {
        Operations::new(config.clone(), LevelSource::range(&config.world, start, count)?)
    });
    let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    registered.entry(fingerprint).or_insert_with(|| Arc::new(operations));
    Ok(either!(&config.config, config => config.row_len()))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(xla_handler, module)?)?;
    module.add_function(wrap_pyfunction!(xla_register, module)?)
}
