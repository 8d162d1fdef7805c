//! Tile maps as Python objects: parsing, checking, generating and replacing them.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString, PyTuple};
use std::sync::atomic::AtomicBool;

use super::Either;
use super::batch::PyBatch;
use super::config::PyConfig;
use super::convert::bytes_of;
use super::interrupt::list_of_each;
use crate::env::World;
use crate::error::{ensure, try_with_capacity};
use crate::game::tiles::Map;
use crate::generator::MapGenerator;
use crate::policy::{MOST_MAP_STATES, Verdict, search_map};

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
        let name = match verdict {
            Verdict::Reached => "reached",
            Verdict::Unreachable => "unreachable",
            Verdict::OutOfTime => "out_of_time",
            Verdict::Undecided => "undecided",
        };
        Ok((name, solution.height, bytes_of(py, &solution.actions)?))
    })
}

/// Makes `maps`, a tuple, the levels of a batch.
#[pyfunction]
fn set_maps(batch: &PyBatch, maps: &Bound<PyTuple>) -> PyResult<()> {
    let mut given = try_with_capacity(maps.len(), "the maps")?;
    for map in maps {
        given.push(map.cast::<PyMap>()?.get().0.clone());
    }
    batch.with_tiles(|batch| Ok(batch.set_maps(given)?))
}

/// The level and text of each map that a game was playing at the last `set_maps`.
#[pyfunction]
fn retired_maps<'py>(py: Python<'py>, batch: &PyBatch) -> PyResult<Bound<'py, PyList>> {
    let list = PyList::empty(py);
    batch.with_tiles(|batch| {
        batch.retired_maps().try_for_each(|(level, map)| {
            list.append((level, PyString::from_bytes(py, map.to_string().as_bytes())?))
        })
    })?;
    Ok(list)
}

/// Gives a new batch what `retired_maps` gave of another.
#[pyfunction]
fn set_retired_maps(batch: &PyBatch, retired: &Bound<PyList>) -> PyResult<()> {
    let mut given = try_with_capacity(retired.len(), "the maps")?;
    for item in retired {
        let (level, text): (u64, PyBackedStr) = item.extract()?;
        given.push((level, Map::parse(&text)?));
    }
    batch.with_tiles(|batch| Ok(batch.set_retired_maps(given)?))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyMap>()?;
    module.add_function(wrap_pyfunction!(generate_maps, module)?)?;
    module.add_function(wrap_pyfunction!(set_maps, module)?)?;
    module.add_function(wrap_pyfunction!(retired_maps, module)?)?;
    module.add_function(wrap_pyfunction!(set_retired_maps, module)?)?;
    module.add_function(wrap_pyfunction!(search_maps, module)?)
}
