//! Evaluation: whole rollouts for players that run in Rust, and single steps for those that don't.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use std::sync::Mutex;

use super::arrays::{Blank, array_of, copied};
use super::config::PyConfig;
use super::convert::exclusive;
use super::interrupt::interruptible;
use super::mlp::PyMlp;
use super::observations::{ObservationArrays, fill};
use super::players::PyPlayer;
use super::{Either, actions, either};
use crate::env::{Config, EpisodeStats, Sky, Status, Tiles, Workers, World};
use crate::error::{try_collect, try_zeros};
use crate::policy::{HasPlayers, MlpPolicy, Policy};
use crate::render::Camera;
use crate::rollout::{self, Episode, Played, Rollout};

type Array<'py> = Bound<'py, PyAny>;
/// The height, steps and outcome of each episode.
type Columns<'py> = (Array<'py>, Array<'py>, Array<'py>);

fn columns<'py>(py: Python<'py>, results: &[EpisodeStats]) -> PyResult<Columns<'py>> {
    Ok((
        array_of(py, results.iter().map(|stats| stats.height))?,
        array_of(py, results.iter().map(|stats| stats.steps as i64))?,
        array_of(py, results.iter().map(|stats| stats.outcome as i8))?,
    ))
}

fn episodes(
    levels: &PyReadonlyArray1<i64>,
    seeds: &PyReadonlyArray1<u64>,
) -> PyResult<Vec<Episode>> {
    let (levels, seeds) = (levels.as_array(), seeds.as_array());
    let episodes =
        levels.iter().zip(&seeds).map(|(&level, &seed)| Episode { level: level as u64, seed });
    Ok(try_collect(episodes, "the episodes")?)
}

/// The seed of each episode of an evaluation. `repeats` counts earlier plays of the same level.
#[pyfunction]
pub fn episode_seeds<'py>(
    seed: u64,
    levels: PyReadonlyArray1<'py, i64>,
    repeats: PyReadonlyArray1<i64>,
) -> PyResult<Array<'py>> {
    let (py, levels, repeats) = (levels.py(), levels.as_array(), repeats.as_array());
    let episodes = levels.iter().zip(&repeats);
    array_of(
        py,
        episodes.map(|(&level, &repeat)| Episode::new(seed, level as u64, repeat as u64).seed),
    )
}

fn run<W: HasPlayers>(
    py: Python,
    config: &Config<W>,
    (players, deterministic): (&[Bound<PyAny>], bool),
    episodes: &[Episode],
    mut workers: Workers,
    keep_actions: bool,
) -> PyResult<Played> {
    let networks = players.iter().map(|player| {
        player.cast::<PyMlp>().ok().map(|network| MlpPolicy::new(&network.get().0, deterministic))
    });
    let (networks, mut policies): (Vec<_>, Vec<&dyn Policy<W>>) = (networks.collect(), Vec::new());
    for (player, network) in players.iter().zip(&networks) {
        policies.push(match network {
            Some(network) => network,
            None => W::player(player.cast::<PyPlayer>()?.get().player)?,
        });
    }
    interruptible(py, |stop| {
        if keep_actions {
            return rollout::run_keeping_actions(config, &policies, episodes, &mut workers, stop);
        }
        let results = rollout::run(config, &policies, episodes, &mut workers, stop)?;
        Ok(Played { results, actions: Vec::new() })
    })
}

/// Plays every episode with each `Player` or `Mlp`, one after another in the result. With
/// `keep_actions`, it also gives all of their actions in that order.
#[pyfunction]
pub fn play<'py>(
    config: &PyConfig,
    players: Vec<Bound<'py, PyAny>>,
    levels: PyReadonlyArray1<'py, i64>,
    seeds: PyReadonlyArray1<u64>,
    deterministic: bool,
    num_threads: usize,
    keep_actions: bool,
) -> PyResult<(Columns<'py>, Bound<'py, PyArray1<u8>>)> {
    let (py, episodes, workers) =
        (levels.py(), episodes(&levels, &seeds)?, Workers::new(num_threads)?);
    let players = (&players[..], deterministic);
    let played = either!(&config.config, config => run(py, config, players, &episodes, workers, keep_actions))?;
    Ok((columns(py, &played.results)?, played.actions.into_pyarray(py)))
}

/// The observations and rewards of episodes whose actions are known.
#[pyfunction]
pub fn replay<'py>(
    config: &PyConfig,
    levels: PyReadonlyArray1<'py, i64>,
    seeds: PyReadonlyArray1<u64>,
    actions: PyReadonlyArray1<u8>,
    steps: PyReadonlyArray1<i64>,
    num_threads: usize,
) -> PyResult<(Array<'py>, Bound<'py, PyArray1<f64>>)> {
    let (py, episodes, mut workers) =
        (levels.py(), episodes(&levels, &seeds)?, Workers::new(num_threads)?);
    let steps = try_collect(steps.as_array().iter().map(|&steps| steps as usize), "the episodes")?;
    let plans = (&steps[..], &copied(&actions)?[..]);
    macro_rules! replay_as {
        ($element:ty) => {{
            let all = interruptible(py, |stop| {
                either!(&config.config, config => rollout::replay::<_, $element>(config, &episodes, plans, &mut workers, stop))
            })?;
            (all.observations.into_pyarray(py).into_any(), all.rewards.into_pyarray(py))
        }};
    }
    Ok(if config.has_pixels() { replay_as!(u8) } else { replay_as!(f32) })
}

struct State {
    rollout: Either<Rollout<Sky>, Rollout<Tiles>>,
    observations: ObservationArrays,
    actions: Vec<u8>,
}

/// A rollout that Python steps.
#[pyclass(name = "Rollout", module = "cloudhop._core", frozen)]
pub struct PyRollout(Mutex<State>);

impl PyRollout {
    fn mask<'py>(&self, py: Python<'py>, status: Status) -> PyResult<Array<'py>> {
        either!(&exclusive(&self.0)?.rollout, rollout => {
            array_of(py, (0..rollout.batch().len()).map(|row| rollout.batch().is(row, status)))
        })
    }
}

#[pymethods]
impl PyRollout {
    #[new]
    #[pyo3(signature = (config, levels, seeds, rows, num_threads, keep_actions = false))]
    fn new(
        config: &Bound<PyConfig>,
        levels: PyReadonlyArray1<i64>,
        seeds: PyReadonlyArray1<u64>,
        rows: usize,
        num_threads: usize,
        keep_actions: bool,
    ) -> PyResult<Self> {
        let episodes = episodes(&levels, &seeds)?;
        let rows = rows.min(episodes.len());
        let rollout = either!(map &config.get().config, config => {
            let mut rollout = Rollout::new(config.clone(), &episodes, rows, keep_actions)?;
            rollout.batch_mut().workers = Workers::new(num_threads)?;
            rollout
        });
        let observations = ObservationArrays::new(config, Some(rows), false);
        Ok(Self(Mutex::new(State {
            rollout,
            observations,
            actions: try_zeros(rows, "the rollout")?,
        })))
    }

    fn observe<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let State { rollout, observations, .. } = &mut *exclusive(&self.0)?;
        let mut array = observations.take(py)?;
        either!(rollout, rollout => fill(&mut array, |out| rollout.batch_mut().observe(out)))?;
        Ok(array.finish())
    }

    /// Returns the next observations, or `None` when every episode has ended.
    fn step<'py>(&self, actions: &Array<'py>) -> PyResult<Option<Array<'py>>> {
        let State { rollout, observations, actions: bytes } = &mut *exclusive(&self.0)?;
        let mut array = observations.take(actions.py())?;
        either!(rollout, rollout => {
            let batch = rollout.batch();
            actions::read(actions, batch.config().world.action_count(), batch.simd, bytes)?;
            fill(&mut array, |out| rollout.step(bytes, out))?;
            Ok(rollout.results().is_none().then(|| array.finish()))
        })
    }

    /// Which rows have just begun an episode.
    fn started<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        self.mask(py, Status::JustStarted)
    }

    /// Which rows still have an episode.
    fn playing<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        self.mask(py, Status::Playing)
    }

    /// A random word for each row's next choice, from its episode's own stream.
    fn noise<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        either!(&exclusive(&self.0)?.rollout, rollout => {
            array_of(py, (0..rollout.batch().len()).map(|row| rollout.batch().policy_noise(row)))
        })
    }

    #[getter]
    fn ended(&self) -> PyResult<usize> {
        Ok(either!(&exclusive(&self.0)?.rollout, rollout => rollout.ended()))
    }

    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Columns<'py>> {
        either!(&exclusive(&self.0)?.rollout, rollout => columns(py, rollout.results().unwrap_or_default()))
    }

    /// The actions that it kept, episode after episode.
    fn actions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u8>>> {
        Ok(either!(&exclusive(&self.0)?.rollout, rollout => rollout.actions())?.into_pyarray(py))
    }

    /// The canvas of the first row.
    fn render<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let mut canvas = Blank::new(py, &Camera::CANVAS_SHAPE)?;
        either!(&mut exclusive(&self.0)?.rollout, rollout => {
            rollout.batch_mut().draw(Camera::canvas(), &[0], canvas.values())?;
        });
        Ok(canvas.finish())
    }
}
