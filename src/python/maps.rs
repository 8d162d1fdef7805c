//! Tile maps as Python objects: parsing, checking and generating them.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};
use std::sync::atomic::AtomicBool;

use super::Either;
use super::config::PyConfig;
use super::interrupt::interruptible;
use crate::env::{Workers, World};
use crate::error::{Error, Result, ensure};
use crate::game::tiles::Map;
use crate::generator::MapGenerator;
use crate::policy::{MOST_MAP_STATES, Verdict, search_map};

/// Maps that are worked on at once, before their results become Python objects.
const MAPS_AT_ONCE: u64 = 4096;

/// A parsed map.
#[pyclass(name = "Map", module = "cloudhop._core", frozen)]
pub struct PyMap(pub(super) Map);

#[pymethods]
impl PyMap {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self(Map::parse(text)?))
    }
}

/// The texts of the first `count` maps of a seed.
#[pyfunction]
fn generate_maps(
    py: Python<'_>,
    count: u64,
    seed: u64,
    auto_jump: bool,
    difficulty: (f64, f64),
    num_threads: usize,
) -> PyResult<Bound<'_, PyList>> {
    let generator = MapGenerator::new(seed, auto_jump, difficulty.0..=difficulty.1)?;
    let work = |index, stop: &AtomicBool| generator.map(index, stop);
    list_of_each(py, count, num_threads, work, |text| PyString::from_bytes(py, text.as_bytes()))
}

/// For each map of a game: how its search ended, the height, and the actions.
#[pyfunction]
fn search_maps<'py>(
    py: Python<'py>,
    game: &PyConfig,
    num_threads: usize,
) -> PyResult<Bound<'py, PyList>> {
    let Either::Tiles(config) = &game.config else {
        return Err(PyValueError::new_err("the endless game has no maps"));
    };
    ensure!(
        config.settings.repeat_action_probability() == 0.0,
        "a search needs repeat_action_probability=0: no plan replays if actions stick"
    );
    let count = config.world.level_count().unwrap_or(0);
    let work = |level, stop: &AtomicBool| search_map(config, level, MOST_MAP_STATES, stop);
    list_of_each(py, count, num_threads, work, |(verdict, solution)| {
        let word = match verdict {
            Verdict::Reached => "reached",
            Verdict::Unreachable => "unreachable",
            Verdict::OutOfTime => "out_of_time",
            Verdict::Undecided => "undecided",
        };
        let actions = PyBytes::new_with(py, solution.actions.len(), |bytes| {
            bytes.copy_from_slice(&solution.actions);
            Ok(())
        });
        Ok((word, solution.height, actions?))
    })
}

/// Does `work` for each index below `count`, on threads, and lists what `convert` makes of it.
fn list_of_each<'py, T: Clone + Send, Item: IntoPyObject<'py>>(
    py: Python<'py>,
    count: u64,
    num_threads: usize,
    work: impl Fn(u64, &AtomicBool) -> Result<T> + Sync,
    convert: impl Fn(T) -> PyResult<Item>,
) -> PyResult<Bound<'py, PyList>> {
    let (list, mut workers) = (PyList::empty(py), Workers::new(num_threads)?);
    for first in (0..count).step_by(MAPS_AT_ONCE as usize) {
        let results = interruptible(py, |stop| {
            let mut results = vec![Err(Error::Stopped); MAPS_AT_ONCE.min(count - first) as usize];
            let tasks = (first..).zip(&mut results).collect();
            workers.for_each(usize::MAX, tasks, |(index, result)| *result = work(index, stop));
            Ok(results)
        })?;
        py.check_signals()?;
        for result in results {
            list.append(convert(result?)?)?;
        }
    }
    Ok(list)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyMap>()?;
    module.add_function(wrap_pyfunction!(generate_maps, module)?)?;
    module.add_function(wrap_pyfunction!(search_maps, module)?)
}
