//! A vector environment's infos: one array a key, and a mask for each under `_key`.

use numpy::{Element, PyArray1};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::arrays::Recycler;
use crate::env::{Batch, Status, World};

struct Column<T> {
    values: Recycler<T>,
    masks: Recycler<bool>,
    keys: [Py<PyString>; 2],
}

impl<T: Element + Copy + Default> Column<T> {
    fn new(py: Python, key: &str, games: usize) -> Self {
        let keys = [key, &format!("_{key}")].map(|key| PyString::intern(py, key).unbind());
        Self { values: Recycler::new(&[games], false), masks: Recycler::new(&[games], false), keys }
    }

    #[inline]
    fn add(
        &mut self,
        info: &Bound<PyDict>,
        entries: impl Iterator<Item = (usize, T)>,
    ) -> PyResult<()> {
        let (mut values, mut mask) = (self.values.take(info.py())?, self.masks.take(info.py())?);
        let (all, present) = (values.values(), mask.values());
        all.fill(T::default());
        present.fill(false);
        for (index, value) in entries {
            (all[index], present[index]) = (value, true);
        }
        info.set_item(&self.keys[0], values.finish())?;
        info.set_item(&self.keys[1], mask.finish())
    }
}

/// Keys are there only if some game has them, as in Gymnasium's own vector environments.
pub struct Infos {
    level: Column<i64>,
    height: Column<f64>,
    outcome: Column<i64>,
    final_level: Column<i64>,
    final_masks: [Recycler<bool>; 2],
    games: Vec<usize>,
}

impl Infos {
    pub fn new(py: Python, games: usize) -> Self {
        Self {
            level: Column::new(py, "level", games),
            height: Column::new(py, "height", games),
            outcome: Column::new(py, "outcome", games),
            final_level: Column::new(py, "level", games),
            final_masks: std::array::from_fn(|_| Recycler::new(&[games], false)),
            games: Vec::new(),
        }
    }

    fn add_endings(&mut self, info: &Bound<PyDict>, batch: &Batch<impl World>) -> PyResult<()> {
        let results = self.games.iter().map(|&index| (index, batch.stats(index)));
        self.height.add(info, results.clone().map(|(index, stats)| (index, stats.height)))?;
        self.outcome.add(info, results.map(|(index, stats)| (index, stats.outcome as i64)))
    }

    /// Adds the episodes that began in the last call and, if `with_endings`, those that ended.
    #[inline]
    pub fn add(
        &mut self,
        info: &Bound<PyDict>,
        batch: &Batch<impl World>,
        with_endings: bool,
    ) -> PyResult<()> {
        self.games.clear();
        if with_endings {
            batch.list(Status::JustEnded, &mut self.games);
        }
        if !self.games.is_empty() {
            self.add_endings(info, batch)?;
        }
        batch.list(Status::JustStarted, &mut self.games);
        if self.games.is_empty() {
            return Ok(());
        }
        self.level.add(info, self.games.iter().map(|&index| (index, batch.level(index) as i64)))
    }

    /// Adds `final_obs` and `final_info` for the episodes that ended, before they are restarted.
    pub fn add_finals<'py>(
        &mut self,
        info: &Bound<'py, PyDict>,
        batch: &Batch<impl World>,
        mut observation: impl FnMut(usize) -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<()> {
        let py = info.py();
        self.games.clear();
        batch.list(Status::Over, &mut self.games);
        let final_info = PyDict::new(py);
        self.add_endings(&final_info, batch)?;
        self.final_level
            .add(&final_info, self.games.iter().map(|&index| (index, batch.level(index) as i64)))?;
        let mut observations: Vec<Py<PyAny>> = (0..batch.len()).map(|_| py.None()).collect();
        for &index in &self.games {
            observations[index] = observation(index)?.unbind();
        }
        info.set_item(intern!(py, "final_obs"), PyArray1::from_vec(py, observations))?;
        info.set_item(intern!(py, "final_info"), final_info)?;
        for (key, masks) in [intern!(py, "_final_obs"), intern!(py, "_final_info")]
            .into_iter()
            .zip(&mut self.final_masks)
        {
            let mut mask = masks.take(py)?;
            mask.values().fill(false);
            self.games.iter().for_each(|&index| mask.values()[index] = true);
            info.set_item(key, mask.finish())?;
        }
        Ok(())
    }
}
