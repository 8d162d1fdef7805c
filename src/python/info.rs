//! A vector environment's infos: one array a key, and a mask for each under `_key`.

use numpy::{Element, PyArray1};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::arrays::Recycler;
use super::observations::ObservationArray;
use crate::env::{Autoreset, Batch, EpisodeStats, Sky, Status, World};
use crate::error::try_with_capacity;

/// For fewer games, the infos are too small to be worth setting aside before a step.
const RESERVED_FROM_GAMES: usize = 2048;

struct Column<T> {
    values: Recycler<T>,
    masks: Recycler<bool>,
    keys: [Py<PyString>; 2],
}

impl<T: Element + Copy + Default> Column<T> {
    fn new(py: Python, key: &str, games: usize) -> Self {
        let keys = [key, &format!("_{key}")].map(|key| PyString::intern(py, key).unbind());
        Self {
            values: Recycler::new(py, &[games], false),
            masks: Recycler::new(py, &[games], false),
            keys,
        }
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

    fn make_room(&mut self, py: Python) -> PyResult<()> {
        self.values.take(py).and(self.masks.take(py)).map(drop)
    }
}

/// Keys are there only if some game has them, as in Gymnasium's own vector environments.
pub struct Infos {
    level: Column<i64>,
    height: Column<f64>,
    outcome: Column<i64>,
    final_level: Column<i64>,
    final_masks: [Recycler<bool>; 2],
    listed: Vec<usize>,
    games: usize,
}

impl Infos {
    pub fn new(py: Python, games: usize) -> PyResult<Self> {
        Ok(Self {
            level: Column::new(py, "level", games),
            height: Column::new(py, "height", games),
            outcome: Column::new(py, "outcome", games),
            final_level: Column::new(py, "level", games),
            final_masks: [(); 2].map(|()| Recycler::new(py, &[games], false)),
            listed: try_with_capacity(2 * games + Batch::<Sky>::LIST_SLACK, "this many games")?,
            games,
        })
    }

    /// Leaves a free array of each kind with its recycler, so that a step cannot fail after it.
    #[inline]
    pub fn make_room(&mut self, py: Python) -> PyResult<()> {
        if self.games >= RESERVED_FROM_GAMES {
            self.height.make_room(py)?;
            for column in [&mut self.level, &mut self.outcome, &mut self.final_level] {
                column.make_room(py)?;
            }
            self.final_masks.iter_mut().try_for_each(|masks| masks.take(py).map(drop))?;
        }
        Ok(())
    }

    /// Adds the episodes that began in the last call, and those that ended and were not restarted.
    #[inline]
    pub fn add(&mut self, info: &Bound<PyDict>, batch: &Batch<impl World>) -> PyResult<()> {
        self.listed.clear();
        if batch.autoreset() != Autoreset::SameStep {
            batch.list(Status::JustEnded, &mut self.listed);
        }
        if !self.listed.is_empty() {
            let ended = self.listed.iter().map(|&index| (index, batch.stats(index)));
            self.height.add(info, ended.clone().map(|(index, stats)| (index, stats.height)))?;
            self.outcome.add(info, ended.map(|(index, stats)| (index, stats.outcome as i64)))?;
        }
        batch.list(Status::JustStarted, &mut self.listed);
        if self.listed.is_empty() {
            return Ok(());
        }
        self.level.add(info, self.listed.iter().map(|&index| (index, batch.level(index) as i64)))
    }

    /// Adds `final_obs` and `final_info`. `slots` is empty, with room for one object a game.
    pub fn add_finals(
        &mut self,
        info: &Bound<PyDict>,
        restarted: &[(usize, EpisodeStats)],
        observations: &mut ObservationArray,
        mut slots: Vec<Py<PyAny>>,
    ) -> PyResult<()> {
        if restarted.is_empty() {
            return Ok(());
        }
        let (py, ended, finals) = (info.py(), restarted.iter().copied(), PyDict::new(info.py()));
        self.height.add(&finals, ended.clone().map(|(index, stats)| (index, stats.height)))?;
        self.outcome
            .add(&finals, ended.clone().map(|(index, stats)| (index, stats.outcome as i64)))?;
        self.final_level.add(&finals, ended.map(|(index, stats)| (index, stats.level as i64)))?;
        slots.resize_with(self.games, || py.None());
        for &(index, _) in restarted {
            slots[index] = observations.bytes.row(index)?.unbind();
        }
        info.set_item(intern!(py, "final_obs"), PyArray1::from_vec(py, slots))?;
        info.set_item(intern!(py, "final_info"), finals)?;
        let keys = [intern!(py, "_final_obs"), intern!(py, "_final_info")];
        for (key, masks) in keys.into_iter().zip(&mut self.final_masks) {
            let mut mask = masks.take(py)?;
            mask.values().fill(false);
            for &(index, _) in restarted {
                mask.values()[index] = true;
            }
            info.set_item(key, mask.finish())?;
        }
        Ok(())
    }
}
