//! Evaluation: whole rollouts for players that run in Rust, and single steps for those that don't.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use std::sync::Mutex;

use super::arrays::Blank;
use super::config::PyConfig;
use super::convert::exclusive;
use super::eyes::Eyes;
use super::interrupt::interruptible;
use super::mlp::PyMlp;
use super::{Either, actions, either};
use crate::env::sky::observation::LEN;
use crate::env::{EpisodeStats, Sky, Status, Tiles, Workers, World};
use crate::error::ensure;
use crate::policy::{self, Expert, Greedy, MlpPolicy, Policy, Random};
use crate::render::Camera;
use crate::rollout::{self, Episode, Rollout};
use pyo3::exceptions::PyValueError;

/// The height, steps and outcome of each episode.
type Columns<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i8>>);

fn columns<'py>(py: Python<'py>, results: &[EpisodeStats]) -> Columns<'py> {
    (
        PyArray1::from_iter(py, results.iter().map(|stats| stats.height)),
        PyArray1::from_iter(py, results.iter().map(|stats| stats.steps as i64)),
        PyArray1::from_iter(py, results.iter().map(|stats| stats.outcome as i8)),
    )
}

fn episodes(levels: &PyReadonlyArray1<i64>, seeds: &PyReadonlyArray1<u64>) -> Vec<Episode> {
    let (levels, seeds) = (levels.as_array(), seeds.as_array());
    levels.iter().zip(seeds).map(|(&level, &seed)| Episode { level: level as u64, seed }).collect()
}

/// The seed of each episode of an evaluation. `repeats` counts earlier plays of the same level.
#[pyfunction]
pub fn episode_seeds<'py>(
    seed: u64,
    levels: PyReadonlyArray1<'py, i64>,
    repeats: PyReadonlyArray1<i64>,
) -> Bound<'py, PyArray1<u64>> {
    let (py, levels, repeats) = (levels.py(), levels.as_array(), repeats.as_array());
    let seeds = levels
        .iter()
        .zip(repeats)
        .map(|(&level, &repeat)| Episode::new(seed, level as u64, repeat as u64).seed);
    PyArray1::from_iter(py, seeds)
}

#[derive(Clone, Copy)]
enum BuiltIn {
    Random,
    Greedy,
    Expert,
}

/// A built-in player for one game.
#[pyclass(name = "Player", module = "cloudhop._core", frozen)]
pub struct PyPlayer {
    player: BuiltIn,
    config: Py<PyConfig>,
}

#[pymethods]
impl PyPlayer {
    #[new]
    fn new(name: &str, config: Py<PyConfig>) -> PyResult<Self> {
        let player = match name {
            "random" => BuiltIn::Random,
            "greedy" => config.get().endless(name).map(|_| BuiltIn::Greedy)?,
            _ => config.get().endless(name).map(|_| BuiltIn::Expert)?,
        };
        Ok(Self { player, config })
    }

    /// The actions for rows of observations, each with a random word.
    fn act<'py>(
        &self,
        observations: PyReadonlyArray2<'py, f32>,
        noise: PyReadonlyArray1<u64>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let (py, config) = (observations.py(), self.config.get());
        let choose = match self.player {
            BuiltIn::Random => {
                let choose = |&word| Random::choose(word, config.action_count()).into();
                return Ok(PyArray1::from_iter(py, noise.as_array().iter().map(choose)));
            }
            BuiltIn::Greedy => Greedy::from_observation,
            BuiltIn::Expert => Expert::from_observation,
        };
        let (config, observations) = (config.endless("the player")?, observations.as_array());
        let width = observations.ncols();
        ensure!(width == LEN, "an observation has {LEN} floats, not {width}");
        let observations = observations.as_standard_layout();
        let rows = observations.as_slice().unwrap_or_default().as_chunks().0;
        let act = |row| choose(&config.rules, config.settings.frame_skip(), row).into();
        Ok(PyArray1::from_vec(py, py.detach(|| rows.iter().map(act).collect())))
    }
}

/// The built-in players that can play a world.
trait Players: World {
    fn player(player: BuiltIn) -> Option<&'static dyn Policy<Self>>;
}

impl Players for Sky {
    fn player(player: BuiltIn) -> Option<&'static dyn Policy<Self>> {
        Some(match player {
            BuiltIn::Random => &Random,
            BuiltIn::Greedy => &Greedy,
            BuiltIn::Expert => &Expert,
        })
    }
}

impl Players for Tiles {
    fn player(player: BuiltIn) -> Option<&'static dyn Policy<Self>> {
        matches!(player, BuiltIn::Random).then_some(&Random)
    }
}

fn policies<'a, W: Players>(
    players: &[Bound<PyAny>],
    networks: &'a [Option<MlpPolicy>],
) -> PyResult<Vec<&'a dyn Policy<W>>> {
    let policy = |(player, network): (&Bound<PyAny>, &'a Option<MlpPolicy>)| match network {
        Some(network) => Ok(network as &dyn Policy<W>),
        None => W::player(player.cast::<PyPlayer>()?.get().player)
            .ok_or_else(|| PyValueError::new_err("the player cannot play a map")),
    };
    players.iter().zip(networks).map(policy).collect()
}

/// Actions from rows of scores: the highest, or with one random word a row, a draw.
#[pyfunction]
pub fn choose<'py>(
    logits: PyReadonlyArray2<'py, f32>,
    noise: Option<PyReadonlyArray1<u64>>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (py, logits) = (logits.py(), logits.as_array());
    let noise = noise.as_ref().map(PyReadonlyArray1::as_slice).transpose()?.unwrap_or_default();
    let ordered = logits.as_standard_layout();
    let rows = ordered.as_slice().unwrap_or_default().chunks(logits.ncols().max(1));
    // Minus infinity masks an action, but one must be left.
    let usable = |row: &[f32]| {
        row.iter().all(|&score| score < f32::INFINITY) && row.iter().any(|score| score.is_finite())
    };
    ensure!(rows.clone().all(usable), "its logits hold NaN or infinity");
    let choices =
        rows.enumerate().map(|(row, scores)| policy::choose(scores, noise.get(row).copied()));
    Ok(PyArray1::from_iter(py, choices.map(i64::from)))
}

/// Plays every episode with each `Player` or `Mlp`, one after another in the result.
#[pyfunction]
pub fn play<'py>(
    config: &PyConfig,
    players: Vec<Bound<'py, PyAny>>,
    levels: PyReadonlyArray1<'py, i64>,
    seeds: PyReadonlyArray1<u64>,
    deterministic: bool,
    num_threads: usize,
) -> PyResult<Columns<'py>> {
    let networks = players.iter().map(|player| {
        player.cast::<PyMlp>().ok().map(|network| MlpPolicy::new(&network.get().0, deterministic))
    });
    let networks: Vec<_> = networks.collect();
    let (episodes, mut workers) = (episodes(&levels, &seeds), Workers::new(num_threads)?);
    let results = either!(&config.config, config => {
        let policies = policies(&players, &networks)?;
        interruptible(levels.py(), |stop| rollout::run(config, &policies, &episodes, &mut workers, stop))?
    });
    Ok(columns(levels.py(), &results))
}

struct State {
    rollout: Either<Rollout<Sky>, Rollout<Tiles>>,
    eyes: Eyes,
    actions: Vec<u8>,
}

/// A rollout that Python steps.
#[pyclass(name = "Rollout", module = "cloudhop._core", frozen)]
pub struct PyRollout {
    state: Mutex<State>,
    action_count: u8,
}

#[pymethods]
impl PyRollout {
    #[new]
    fn new(
        config: &PyConfig,
        levels: PyReadonlyArray1<i64>,
        seeds: PyReadonlyArray1<u64>,
        rows: usize,
        num_threads: usize,
    ) -> PyResult<Self> {
        let episodes = episodes(&levels, &seeds);
        let rows = rows.min(episodes.len());
        let mut rollout =
            either!(map &config.config, config => Rollout::new(config.clone(), episodes, rows)?);
        either!(&mut rollout, rollout => rollout.batch_mut().workers = Workers::new(num_threads)?);
        let eyes = either!(&config.config, inner => Eyes::new(&inner.world, config.camera.clone(), Some(rows), false));
        Ok(Self {
            state: Mutex::new(State { rollout, eyes, actions: vec![0; rows] }),
            action_count: config.action_count(),
        })
    }

    fn observe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let State { rollout, eyes, actions } = &mut *exclusive(&self.state)?;
        let mut view = eyes.view(py)?;
        either!(rollout, rollout => view.fill(py, |mut rows| rows.observe(rollout.batch_mut(), 0..actions.len())));
        Ok(view.finish())
    }

    /// Returns the next observations, or `None` when every episode has ended.
    fn step<'py>(&self, actions: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = actions.py();
        let State { rollout, eyes, actions: bytes } = &mut *exclusive(&self.state)?;
        let mut view = eyes.view(py)?;
        either!(rollout, rollout => {
            actions::read(actions, self.action_count, rollout.batch().simd, bytes)?;
            view.fill(py, |mut rows| rollout.step(bytes, rows.floats()).map(|()| rows.draw(rollout.batch_mut())))?;
            Ok(rollout.results().is_none().then(|| view.finish()))
        })
    }

    /// Which rows have just begun an episode.
    fn started<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let state = exclusive(&self.state)?;
        let mut mask = Blank::new(py, &[state.actions.len()])?;
        let mut rows = Vec::new();
        either!(&state.rollout, rollout => rollout.batch().list(Status::JustStarted, &mut rows));
        for row in rows {
            mask.values()[row] = true;
        }
        Ok(mask.finish())
    }

    /// A random word for each row's next choice, from its episode's own stream.
    fn noise<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u64>>> {
        let state = exclusive(&self.state)?;
        let rows = 0..state.actions.len();
        Ok(
            either!(&state.rollout, rollout => PyArray1::from_iter(py, rows.map(|row| rollout.batch().policy_noise(row)))),
        )
    }

    #[getter]
    fn ended(&self) -> PyResult<usize> {
        Ok(either!(&exclusive(&self.state)?.rollout, rollout => rollout.ended()))
    }

    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Columns<'py>> {
        Ok(
            either!(&exclusive(&self.state)?.rollout, rollout => columns(py, rollout.results().unwrap_or_default())),
        )
    }

    /// The canvas of the first row.
    fn render<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut canvas = Blank::new(py, &Camera::CANVAS_SHAPE)?;
        either!(&mut exclusive(&self.state)?.rollout, rollout => {
            rollout.batch_mut().draw(Camera::canvas(), 0, canvas.values());
        });
        Ok(canvas.finish())
    }
}
