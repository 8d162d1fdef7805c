//! A batch of games behind one Gymnasium environment, single or vector.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};
use pyo3::{IntoPyObjectExt, intern};
use std::sync::Mutex;

use super::arrays::{Blank, Recycler};
use super::config::PyConfig;
use super::convert::{exclusive, natural, optional_natural, rule_changes};
use super::eyes::Eyes;
use super::info::Infos;
use super::seeds::Seeds;
use super::{Either, actions, either};
use crate::env::{
    Autoreset, Batch, ChickView, LevelSource, Reset, Sky, Status, StepOutput, Tiles, Workers,
    World, usable_cores,
};
use crate::error::{ensure, try_with_capacity};
use crate::game::RuleSet;
use crate::render::Camera;

/// The arrays and buffers of one environment.
struct Outputs {
    eyes: Eyes,
    rewards: Recycler<f64>,
    terminated: Recycler<bool>,
    truncated: Recycler<bool>,
    canvases: Recycler<u8>,
    infos: Infos,
    actions: Vec<u8>,
}

struct State {
    batch: Either<Batch<Sky>, Batch<Tiles>>,
    outputs: Outputs,
}

/// Without `num_envs` it is a single environment, whose arrays have no leading side.
#[pyclass(name = "Batch", module = "cloudhop._core", frozen)]
pub struct PyBatch {
    state: Mutex<State>,
    len: usize,
    single: bool,
    action_count: u8,
    finished: Autoreset,
    same_step: bool,
}

fn listed(indices: Option<PyReadonlyArray1<u64>>, len: usize) -> Vec<usize> {
    match indices {
        Some(indices) => indices.as_array().iter().map(|&index| index as usize).collect(),
        None => (0..len).collect(),
    }
}

type Step<'py, Reward = Bound<'py, PyAny>, Mask = Bound<'py, PyAny>> =
    (Bound<'py, PyAny>, Reward, Mask, Mask, Bound<'py, PyDict>);

impl PyBatch {
    fn step_all<'py, W: World>(
        &self,
        py: Python<'py>,
        batch: &mut Batch<W>,
        outputs: &mut Outputs,
    ) -> PyResult<Step<'py>> {
        // Every large array is in hand before any game moves.
        let mut view = outputs.eyes.view(py)?;
        let mut rewards = outputs.rewards.take(py)?;
        let (mut terminated, mut truncated) =
            (outputs.terminated.take(py)?, outputs.truncated.take(py)?);
        let output = StepOutput {
            rewards: rewards.values(),
            terminated: terminated.values(),
            truncated: truncated.values(),
        };
        view.fill(py, |mut rows| {
            batch
                .step(&outputs.actions, self.finished, rows.floats(), output)
                .map(|()| rows.draw(batch))
        })?;
        let info = PyDict::new(py);
        if self.same_step && batch.first_over().is_some() {
            outputs.infos.add_finals(&info, batch, |index| view.copy_row(py, index))?;
            view.fill(py, |mut rows| {
                let mut finished = Vec::new();
                batch.list(Status::Over, &mut finished);
                batch.restart_over();
                for index in finished {
                    rows.observe(batch, index..index + 1);
                }
            });
        }
        outputs.infos.add(&info, batch, !self.same_step)?;
        Ok((view.finish(), rewards.finish(), terminated.finish(), truncated.finish(), info))
    }
}

#[pymethods]
impl PyBatch {
    #[new]
    #[pyo3(signature = (config, *, num_envs, num_threads, start_level, num_levels, autoreset, copy))]
    fn new(
        config: &PyConfig,
        num_envs: Option<&Bound<PyAny>>,
        num_threads: &Bound<PyAny>,
        start_level: &Bound<PyAny>,
        num_levels: &Bound<PyAny>,
        autoreset: &str,
        copy: bool,
    ) -> PyResult<Self> {
        let py = num_threads.py();
        let games = num_envs
            .map(|count| natural("num_envs", count))
            .transpose()?
            .map(|count| count as usize);
        let threads = optional_natural("num_threads", num_threads)?;
        let workers = Workers::new(threads.map_or_else(usable_cores, |threads| threads as usize))?;
        let (start, count) =
            (natural("start_level", start_level)?, optional_natural("num_levels", num_levels)?);
        let len = games.unwrap_or(1);
        let batch = either!(map &config.config, config => {
            let levels = LevelSource::range(&config.world, start, count)?;
            let mut batch = py.detach(|| Batch::new(config.clone(), len))?;
            batch.set_levels(levels);
            batch.workers = workers;
            batch
        });
        let canvases: Vec<_> = games.into_iter().chain(Camera::CANVAS_SHAPE).collect();
        let mut actions = try_with_capacity(len, "this many games")?;
        actions.resize(len, 0);
        let outputs = Outputs {
            eyes: either!(&config.config, inner => Eyes::new(&inner.world, config.camera.clone(), games, !copy)),
            rewards: Recycler::new(&[len], !copy),
            terminated: Recycler::new(&[len], !copy),
            truncated: Recycler::new(&[len], !copy),
            canvases: Recycler::new(&canvases, false),
            infos: Infos::new(py, len),
            actions,
        };
        let finished = match autoreset {
            "next_step" => Autoreset::NextStep,
            "same_step" | "freeze" => Autoreset::Freeze,
            _ => Autoreset::Disabled,
        };
        Ok(Self {
            state: Mutex::new(State { batch, outputs }),
            len,
            single: games.is_none(),
            action_count: config.action_count(),
            finished,
            same_step: autoreset == "same_step",
        })
    }

    /// `levels` is one integer for a single environment, and else an array.
    fn reset<'py>(
        &self,
        seed: &Bound<'py, PyAny>,
        levels: Option<&Bound<PyAny>>,
        mask: Option<PyReadonlyArray1<bool>>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyDict>)> {
        let py = seed.py();
        let seeds = Seeds::new(seed, self.single, self.len)?;
        let levels = match levels {
            Some(level) if self.single => Some(vec![natural("level", level)?]),
            Some(levels) => Some(levels.extract::<PyReadonlyArray1<u64>>()?.as_array().to_vec()),
            None => None,
        };
        let mask = mask.map(|mask| mask.as_array().to_vec());
        let lens = [levels.as_ref().map(Vec::len), mask.as_ref().map(Vec::len)];
        ensure!(
            lens.iter().flatten().all(|&len| len == self.len),
            "options must have one entry a game"
        );
        let plan = |index: usize| {
            let level = levels.as_ref().map(|levels| levels[index]);
            mask.as_ref()
                .is_none_or(|mask| mask[index])
                .then(|| Reset { seed: seeds.get(index), level })
        };
        let State { batch, outputs } = &mut *exclusive(&self.state)?;
        let (mut view, info) = (outputs.eyes.view(py)?, PyDict::new(py));
        either!(batch, batch => {
            view.fill(py, |mut rows| batch.reset(plan).map(|()| rows.observe(batch, 0..self.len)))?;
            if self.single {
                info.set_item(intern!(py, "level"), batch.level(0))?;
            } else {
                outputs.infos.add(&info, batch, false)?;
            }
        });
        Ok((view.finish(), info))
    }

    /// The step of a vector environment.
    fn step<'py>(&self, actions: &Bound<'py, PyAny>) -> PyResult<Step<'py>> {
        let State { batch, outputs } = &mut *exclusive(&self.state)?;
        either!(batch, batch => {
            actions::read(actions, self.action_count, batch.simd, &mut outputs.actions)?;
            self.step_all(actions.py(), batch, outputs)
        })
    }

    /// The step of a single environment.
    fn step_one<'py>(&self, action: &Bound<'py, PyAny>) -> PyResult<Step<'py, f64, bool>> {
        let (py, action) = (action.py(), actions::one(action, self.action_count)?);
        let State { batch, outputs } = &mut *exclusive(&self.state)?;
        let (mut view, info) = (outputs.eyes.view(py)?, PyDict::new(py));
        let (mut reward, mut terminated, mut truncated) = ([0.0], [false], [false]);
        let output = StepOutput {
            rewards: &mut reward,
            terminated: &mut terminated,
            truncated: &mut truncated,
        };
        either!(batch, batch => {
            view.fill(py, |mut rows| batch.step(&[action], self.finished, rows.floats(), output).map(|()| rows.draw(batch)))?;
            if terminated[0] || truncated[0] {
                let stats = batch.stats(0);
                info.set_item(intern!(py, "level"), stats.level)?;
                info.set_item(intern!(py, "height"), stats.height)?;
                info.set_item(intern!(py, "outcome"), stats.outcome as i32)?;
            }
        });
        Ok((view.finish(), reward[0], terminated[0], truncated[0], info))
    }

    /// Each game's canvas.
    fn render<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let State { batch, outputs } = &mut *exclusive(&self.state)?;
        either!(&batch, batch => batch.check_begun())?;
        let mut canvases = outputs.canvases.take(py)?;
        let frames = canvases.values();
        py.detach(|| either!(batch, batch => batch.draw(Camera::canvas(), 0, frames)));
        Ok(canvases.finish())
    }

    #[getter]
    fn begun(&self) -> PyResult<bool> {
        Ok(either!(&exclusive(&self.state)?.batch, batch => batch.check_begun().is_ok()))
    }

    fn get_states<'py>(
        &self,
        py: Python<'py>,
        indices: Option<PyReadonlyArray1<u64>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let (state, states) = (exclusive(&self.state)?, PyList::empty(py));
        for index in listed(indices, self.len) {
            states.append(PyBytes::new(py, &either!(&state.batch, batch => batch.save(index))?))?;
            py.check_signals()?;
        }
        Ok(states)
    }

    /// Returns every game's observation.
    fn set_states<'py>(
        &self,
        states: Vec<Bound<PyBytes>>,
        indices: Option<PyReadonlyArray1<u64>>,
        seed: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, indices) = (seed.py(), listed(indices, self.len));
        let seeds = Seeds::new(seed, self.single, indices.len())?;
        let states: Vec<&[u8]> = states.iter().map(PyBytesMethods::as_bytes).collect();
        let seed = |position| {
            seeds.get(if matches!(seeds, Seeds::Spread(_)) { indices[position] } else { position })
        };
        let State { batch, outputs } = &mut *exclusive(&self.state)?;
        let mut view = outputs.eyes.view(py)?;
        either!(batch, batch => {
            view.fill(py, |mut rows| batch.load(&indices, &states, seed).map(|()| rows.observe(batch, 0..self.len)))?;
        });
        Ok(view.finish())
    }

    fn set_rules(
        &self,
        indices: Option<PyReadonlyArray1<u64>>,
        rules: &Bound<PyDict>,
    ) -> PyResult<()> {
        either!(&mut exclusive(&self.state)?.batch, batch => {
            let changes = rule_changes(&*batch.config().rules, rules)?;
            Ok(batch.set_rules(&listed(indices, self.len), &changes)?)
        })
    }

    fn set_levels(
        &self,
        ids: PyReadonlyArray1<u64>,
        weights: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<()> {
        let (ids, weights) =
            (ids.as_array().to_vec(), weights.map(|weights| weights.as_array().to_vec()));
        either!(&mut exclusive(&self.state)?.batch, batch => {
            batch.set_levels(LevelSource::listed(&batch.config().world, ids, weights.as_deref())?);
        });
        Ok(())
    }

    /// The value of rule number `rule` in each game's current episode.
    fn rule_values<'py>(&self, py: Python<'py>, rule: usize) -> PyResult<Bound<'py, PyAny>> {
        let state = exclusive(&self.state)?;
        let value = |index| {
            either!(&state.batch, batch => batch.rules(index).values()).get(rule).map(|rule| rule.1)
        };
        (0..self.len).map(value).collect::<Vec<_>>().into_bound_py_any(py)
    }

    /// Each game's `x`, `y`, `vy` and `best`.
    fn chicks<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let state = exclusive(&self.state)?;
        either!(&state.batch, batch => batch.check_begun())?;
        let mut table = Blank::new(py, &[self.len, 4])?;
        for (index, row) in table.values().as_chunks_mut().0.iter_mut().enumerate() {
            let ChickView { x, y, vy, best } = either!(&state.batch, batch => batch.chick(index));
            *row = [x, y, vy, best];
        }
        Ok(table.finish())
    }
}
