//! A batch of games behind one Gymnasium environment, single or vector.

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};
use std::sync::Mutex;

use super::arrays::{Blank, Recycler, array_of, copied, indices_or_all};
use super::config::PyConfig;
use super::convert::{Seeds, bytes_of, exclusive, natural, optional_natural, rule_name};
use super::info::Infos;
use super::observations::{ObservationArray, ObservationArrays, fill};
use super::{Either, actions, either};
use crate::env::{
    Autoreset, Batch, ChickView, LevelSource, Reset, Sky, StepOutput, Tiles, Workers, usable_cores,
};
use crate::error::{ensure, try_collect, try_with_capacity, try_zeros};
use crate::game::RuleSet;
use crate::policy::{self, Expert};
use crate::render::Camera;

type Indices<'py> = Option<PyReadonlyArray1<'py, u64>>;
type Step<'py, Reward = Bound<'py, PyAny>, Flag = Bound<'py, PyAny>> =
    (Bound<'py, PyAny>, Reward, Flag, Flag, Bound<'py, PyDict>);

struct State {
    batch: Either<Batch<Sky>, Batch<Tiles>>,
    actions: Vec<u8>,
    observations: ObservationArrays,
    final_observations: Option<ObservationArrays>,
    rewards: Recycler<f64>,
    flags: [Recycler<bool>; 2],
    canvases: Recycler<u8>,
    infos: Infos,
}

/// Without `num_envs` it is a single environment, whose arrays have no leading side.
#[pyclass(name = "Batch", module = "cloudhop._core", frozen)]
pub struct PyBatch {
    state: Mutex<State>,
    config: Py<PyConfig>,
    len: usize,
    single: bool,
}

impl PyBatch {
    /// Lends the batch, if its games are on maps.
    pub(super) fn with_tiles<T>(
        &self,
        work: impl FnOnce(&mut Batch<Tiles>) -> PyResult<T>,
    ) -> PyResult<T> {
        match &mut exclusive(&self.state)?.batch {
            Either::Tiles(batch) => work(batch),
            Either::Sky(_) => Err(PyValueError::new_err("the endless game has no maps")),
        }
    }
}

#[pymethods]
impl PyBatch {
    #[new]
    #[pyo3(signature = (config, *, num_envs, num_threads, start_level, num_levels, autoreset, copy))]
    fn new(
        config: Bound<PyConfig>,
        num_envs: &Bound<PyAny>,
        num_threads: &Bound<PyAny>,
        start_level: &Bound<PyAny>,
        num_levels: &Bound<PyAny>,
        autoreset: &str,
        copy: bool,
    ) -> PyResult<Self> {
        let (py, games) = (config.py(), optional_natural("num_envs", num_envs)?);
        let (len, games) = (games.unwrap_or(1) as usize, games.map(|count| count as usize));
        let threads = optional_natural("num_threads", num_threads)?;
        let workers = Workers::new(threads.map_or_else(usable_cores, |threads| threads as usize))?;
        let (start, count) =
            (natural("start_level", start_level)?, optional_natural("num_levels", num_levels)?);
        let autoreset = match autoreset {
            "next_step" => Autoreset::NextStep,
            "same_step" => Autoreset::SameStep,
            "freeze" => Autoreset::Freeze,
            _ => Autoreset::Disabled,
        };
        let batch = either!(map &config.get().config, config => {
            let levels = LevelSource::range(&config.world, start, count)?;
            let mut batch = py.detach(|| Batch::new(config.clone(), len, autoreset))?;
            batch.set_levels(levels);
            batch.workers = workers;
            batch
        });
        let arrays = |overwrites| ObservationArrays::new(&config, games, overwrites);
        let state = State {
            batch,
            actions: try_zeros(len, "this many games")?,
            observations: arrays(!copy),
            final_observations: (autoreset == Autoreset::SameStep).then(|| arrays(false)),
            rewards: Recycler::new(py, &[len], !copy),
            flags: [(); 2].map(|()| Recycler::new(py, &[len], !copy)),
            canvases: Recycler::new(py, &[&[len][..], &Camera::CANVAS_SHAPE].concat(), false),
            infos: Infos::new(py, len)?,
        };
        Ok(Self { state: Mutex::new(state), config: config.unbind(), len, single: games.is_none() })
    }

    /// `levels` is one integer for a single environment, and else an array.
    fn reset<'py>(
        &self,
        seed: &Bound<'py, PyAny>,
        levels: Option<&Bound<PyAny>>,
        mask: Option<PyReadonlyArray1<bool>>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyDict>)> {
        let (py, seeds) = (seed.py(), Seeds::new(seed, self.single, self.len)?);
        let levels = match levels {
            Some(level) if self.single => Some(vec![natural("level", level)?]),
            Some(levels) => Some(copied::<u64>(&levels.extract()?)?),
            None => None,
        };
        let mask = mask.as_ref().map(copied).transpose()?;
        let lens = [levels.as_ref().map(Vec::len), mask.as_ref().map(Vec::len)];
        ensure!(lens.iter().flatten().all(|&len| len == self.len), "options need one entry a game");
        let plan = |index: usize| {
            let level = levels.as_ref().map(|levels| levels[index]);
            let chosen = mask.as_ref().is_none_or(|mask| mask[index]);
            chosen.then(|| Reset { seed: seeds.get(index, index), level })
        };
        let State { batch, observations, infos, .. } = &mut *exclusive(&self.state)?;
        let (mut observations, info) = (observations.take(py)?, PyDict::new(py));
        infos.make_room(py)?;
        either!(batch, batch => {
            fill(&mut observations, |out| batch.reset(plan).and_then(|()| batch.observe(out)))?;
            if self.single {
                info.set_item(intern!(py, "level"), batch.level(0))?;
            } else {
                infos.add(&info, batch)?;
            }
        });
        Ok((observations.finish(), info))
    }

    /// The step of a vector environment.
    fn step<'py>(&self, actions: &Bound<'py, PyAny>) -> PyResult<Step<'py>> {
        let (py, state) = (actions.py(), &mut *exclusive(&self.state)?);
        let simd = either!(&state.batch, batch => batch.simd);
        actions::read(actions, self.config.get().action_count(), simd, &mut state.actions)?;
        // Every large array is in hand before any game moves.
        let (mut observations, mut rewards) =
            (state.observations.take(py)?, state.rewards.take(py)?);
        let (mut terminated, mut truncated) = (state.flags[0].take(py)?, state.flags[1].take(py)?);
        let mut finals = state.final_observations.as_mut().map(|all| all.take(py)).transpose()?;
        let slots = try_with_capacity(finals.as_ref().map_or(0, |_| self.len), "final_obs")?;
        state.infos.make_room(py)?;
        let output = StepOutput {
            rewards: rewards.values(),
            terminated: terminated.values(),
            truncated: truncated.values(),
            final_observations: finals.as_mut().map_or_default(ObservationArray::buffer),
            ..StepOutput::default()
        };
        let info = PyDict::new(py);
        either!(&mut state.batch, batch => {
            fill(&mut observations, |observations| batch.step(&state.actions, StepOutput { observations, ..output }))?;
            if let Some(finals) = &mut finals {
                state.infos.add_finals(&info, batch.restarted(), finals, slots)?;
            }
            state.infos.add(&info, batch)?;
        });
        Ok((observations.finish(), rewards.finish(), terminated.finish(), truncated.finish(), info))
    }

    /// The step of a single environment.
    fn step_one<'py>(&self, action: &Bound<'py, PyAny>) -> PyResult<Step<'py, f64, bool>> {
        let (py, action) = (action.py(), actions::one(action, self.config.get().action_count())?);
        let State { batch, observations, .. } = &mut *exclusive(&self.state)?;
        let (mut observation, info) = (observations.take(py)?, PyDict::new(py));
        let (rewards, terminated, truncated) = (&mut [0.0], &mut [false], &mut [false]);
        let output = StepOutput { rewards, terminated, truncated, ..StepOutput::default() };
        either!(batch, batch => {
            fill(&mut observation, |observations| batch.step(&[action], StepOutput { observations, ..output }))?;
            if terminated[0] || truncated[0] {
                let stats = batch.stats(0);
                info.set_item(intern!(py, "level"), stats.level)?;
                info.set_item(intern!(py, "height"), stats.height)?;
                info.set_item(intern!(py, "outcome"), stats.outcome as i32)?;
            }
        });
        Ok((observation.finish(), rewards[0], terminated[0], truncated[0], info))
    }

    /// The canvases of some games, or of all.
    fn render<'py>(&self, py: Python<'py>, indices: Indices) -> PyResult<Bound<'py, PyAny>> {
        let State { batch, canvases, .. } = &mut *exclusive(&self.state)?;
        either!(&batch, batch => batch.check_begun())?;
        let indices = indices_or_all(indices, self.len)?;
        let mut frames = if indices.len() == self.len {
            canvases.take(py)?
        } else {
            Blank::new(py, &[&[indices.len()][..], &Camera::CANVAS_SHAPE].concat())?
        };
        let pixels = frames.values();
        py.detach(|| either!(batch, batch => batch.draw(Camera::canvas(), &indices, pixels)))?;
        Ok(frames.finish())
    }

    #[getter]
    fn begun(&self) -> PyResult<bool> {
        Ok(either!(&exclusive(&self.state)?.batch, batch => batch.check_begun().is_ok()))
    }

    fn get_states<'py>(&self, py: Python<'py>, indices: Indices) -> PyResult<Bound<'py, PyList>> {
        let (state, states) = (exclusive(&self.state)?, PyList::empty(py));
        for index in indices_or_all(indices, self.len)? {
            states.append(bytes_of(py, &either!(&state.batch, batch => batch.save(index))?)?)?;
            py.check_signals()?;
        }
        Ok(states)
    }

    /// Returns every game's observation.
    fn set_states<'py>(
        &self,
        states: &Bound<PyList>,
        indices: Indices,
        seed: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let indices = indices_or_all(indices, self.len)?;
        let seeds = Seeds::new(seed, self.single, indices.len())?;
        let objects = try_collect(states.iter(), "the states")?;
        let mut states = try_with_capacity(objects.len(), "the states")?;
        for object in &objects {
            states.push(object.cast::<PyBytes>()?.as_bytes());
        }
        let State { batch, observations, .. } = &mut *exclusive(&self.state)?;
        let mut observations = observations.take(seed.py())?;
        let seed = |position| seeds.get(position, indices[position]);
        either!(batch, batch => {
            fill(&mut observations, |out| batch.load(&indices, &states, seed).and_then(|()| batch.observe(out)))?;
        });
        Ok(observations.finish())
    }

    /// What `set_rules` and `queue_levels` have asked for, to pickle a batch that has not begun.
    #[getter]
    fn get_orders<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        bytes_of(py, &either!(&exclusive(&self.state)?.batch, batch => batch.save_orders())?)
    }

    #[setter]
    fn set_orders(&self, orders: &[u8]) -> PyResult<()> {
        Ok(either!(&mut exclusive(&self.state)?.batch, batch => batch.load_orders(orders))?)
    }

    /// Each rule has an array of one value, or of one for each of the games.
    fn set_rules(&self, indices: Indices, rules: &Bound<PyDict>) -> PyResult<()> {
        either!(&mut exclusive(&self.state)?.batch, batch => {
            let mut columns = Vec::new();
            for (name, values) in rules {
                columns.push((rule_name(&batch.config().rules, &name)?, copied::<f64>(&values.extract()?)?));
            }
            let changes: Vec<_> = columns.iter().map(|(name, values)| (*name, &values[..])).collect();
            Ok(batch.set_rules(&indices_or_all(indices, self.len)?, &changes)?)
        })
    }

    fn set_levels(
        &self,
        ids: PyReadonlyArray1<u64>,
        weights: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<()> {
        let (ids, weights) = (copied(&ids)?, weights.as_ref().map(copied).transpose()?);
        either!(&mut exclusive(&self.state)?.batch, batch => {
            batch.set_levels(LevelSource::listed(&batch.config().world, ids, weights.as_deref())?);
        });
        Ok(())
    }

    fn queue_levels(&self, ids: PyReadonlyArray1<u64>, indices: Indices) -> PyResult<()> {
        let (ids, indices) = (copied(&ids)?, indices_or_all(indices, self.len)?);
        Ok(
            either!(&mut exclusive(&self.state)?.batch, batch => batch.queue_levels(&indices, &ids))?,
        )
    }

    /// The value of rule number `rule` in each game's current episode.
    fn rule_values<'py>(&self, py: Python<'py>, rule: usize) -> PyResult<Bound<'py, PyAny>> {
        either!(&exclusive(&self.state)?.batch, batch => {
            let value = |index| batch.rules(index).values().get(rule).map_or(f64::NAN, |rule| rule.1);
            array_of(py, (0..self.len).map(value))
        })
    }

    fn levels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        either!(&exclusive(&self.state)?.batch, batch => {
            batch.check_begun()?;
            array_of(py, (0..self.len).map(|index| batch.level(index) as i64))
        })
    }

    fn expert_actions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let Either::Sky(batch) = &exclusive(&self.state)?.batch else {
            return Err(PyValueError::new_err(
                "the expert is for the endless game, and cannot play a map",
            ));
        };
        let actions = py.detach(|| policy::actions(&Expert, batch))?;
        array_of(py, actions.into_iter().map(i64::from))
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
