//! A game as keywords define it, and what can be asked of it without playing.

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::sync::Arc;

use super::convert::{natural, number, optional_natural, rule_changes};
use super::interrupt::interruptible;
use super::maps::PyMap;
use super::{Either, either};
use crate::env::{Config, Settings, Sky, Tiles, Workers, World, check_level};
use crate::error::{Error, ensure};
use crate::game::motion::METRE_PX;
use crate::game::{RuleSet, level};
use crate::policy::{solve, solve_map};
use crate::render::{Camera, Colour};

/// About two million clouds.
const HIGHEST_LISTING_METRES: f64 = 1e7;

/// A world, its rules and settings, and how it is observed.
#[pyclass(name = "Game", module = "cloudhop._core", frozen)]
pub struct PyConfig {
    pub(super) config: Either<Config<Sky>, Config<Tiles>>,
    pub(super) camera: Option<Arc<Camera>>,
}

fn define<W: World<Rules: Default>>(
    world: W,
    rules: &Bound<PyDict>,
    settings: Settings,
    max_episode_steps: Option<u64>,
) -> PyResult<Config<W>> {
    let defaults = W::Rules::default();
    let rules = defaults.with(&rule_changes(&defaults, rules)?)?;
    Ok(Config { max_episode_steps, ..Config::new(world, rules, settings) })
}

impl PyConfig {
    /// The endless game, for what only it has.
    pub(super) fn endless(&self, what: &str) -> PyResult<&Config<Sky>> {
        match &self.config {
            Either::Sky(config) => Ok(config),
            Either::Tiles(_) => Err(PyValueError::new_err(format!(
                "{what} is for the endless game, and cannot play a map"
            ))),
        }
    }
}

type Solved = (f64, Vec<u8>, Option<bool>);
type Listing<'py> =
    (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<u8>>);

#[pymethods]
impl PyConfig {
    #[new]
    #[pyo3(signature = (*, rules, frame_skip, time_limit, repeat_action_probability, max_episode_steps, tiles, image))]
    fn new(
        rules: &Bound<PyDict>,
        frame_skip: &Bound<PyAny>,
        time_limit: &Bound<PyAny>,
        repeat_action_probability: &Bound<PyAny>,
        max_episode_steps: &Bound<PyAny>,
        tiles: Option<(Vec<PyRef<PyMap>>, bool)>,
        image: Option<(Bound<PyAny>, Bound<PyAny>, bool)>,
    ) -> PyResult<Self> {
        let settings = Settings::new(
            natural("frame_skip", frame_skip)?.try_into().unwrap_or(i64::MAX),
            (!time_limit.is_none()).then(|| number("time_limit", time_limit)).transpose()?,
            number("repeat_action_probability", repeat_action_probability)?,
        )?;
        let limit = optional_natural("max_episode_steps", max_episode_steps)?;
        ensure!(limit != Some(0), "max_episode_steps must be at least 1, or None");
        let config = match tiles {
            None => Either::Sky(define(Sky, rules, settings, limit)?),
            Some((maps, auto_jump)) => {
                let world = Tiles::new(maps.iter().map(|map| map.0.clone()).collect(), auto_jump)?;
                Either::Tiles(define(world, rules, settings, limit)?)
            }
        };
        let camera = image.map(|(height, width, gray)| -> PyResult<_> {
            let (height, width) = (natural("image_size", &height)?, natural("image_size", &width)?);
            Ok(Camera::new(
                height as usize,
                width as usize,
                if gray { Colour::Gray } else { Colour::Rgb },
            )?)
        });
        Ok(Self { config, camera: camera.transpose()? })
    }

    #[getter]
    pub(super) fn action_count(&self) -> u8 {
        either!(&self.config, config => config.world.action_count())
    }

    #[getter]
    fn observation_shape(&self) -> Vec<usize> {
        let floats = either!(&self.config, config => config.world.observation_len());
        self.camera.as_ref().map_or(vec![floats], |camera| camera.shape().to_vec())
    }

    #[getter]
    fn has_pixels(&self) -> bool {
        self.camera.is_some()
    }

    #[getter]
    fn map_count(&self) -> Option<u64> {
        either!(&self.config, config => config.world.level_count())
    }

    #[getter]
    fn frame_skip(&self) -> i32 {
        either!(&self.config, config => config.settings.frame_skip())
    }

    #[getter]
    fn step_limit(&self) -> Option<u64> {
        either!(&self.config, config => config.step_limit())
    }

    #[getter]
    fn repeat_action_probability(&self) -> f64 {
        either!(&self.config, config => config.settings.repeat_action_probability())
    }

    #[getter]
    fn rules(&self) -> Vec<(&'static str, f64)> {
        either!(&self.config, config => config.rules.values())
    }

    /// The `x`, `y` and kind of a level's clouds.
    fn clouds<'py>(&self, id: &Bound<'py, PyAny>, up_to: &Bound<PyAny>) -> PyResult<Listing<'py>> {
        let (py, config) = (id.py(), self.endless("level")?);
        let (id, metres) = (natural("level", id)?, number("up_to", up_to)?);
        check_level(&Sky, id)?;
        ensure!(
            (0.0..=HIGHEST_LISTING_METRES).contains(&metres),
            "up_to must be from 0 to {HIGHEST_LISTING_METRES} m, not {metres}"
        );
        let clouds = level::clouds(id, config.rules.layout());
        let (x, y, kind): (Vec<_>, Vec<_>, Vec<_>) = clouds
            .take_while(|cloud| cloud.top_px as f64 / f64::from(METRE_PX) <= metres)
            .map(|cloud| (i64::from(cloud.x), cloud.top_px, cloud.kind as u8))
            .collect();
        Ok((PyArray1::from_vec(py, x), PyArray1::from_vec(py, y), PyArray1::from_vec(py, kind)))
    }

    /// For each level: the height, the actions, and on a map whether they reach the goal.
    fn solve(&self, py: Python, levels: Vec<u64>, num_threads: usize) -> PyResult<Vec<Solved>> {
        let mut workers = Workers::new(num_threads)?;
        interruptible(py, |stop| {
            let mut solutions = vec![Err(Error::Stopped); levels.len()];
            let tasks = levels.into_iter().zip(&mut solutions).collect();
            workers.for_each(usize::MAX, tasks, |(level, solution)| {
                *solution = match &self.config {
                    Either::Sky(config) => {
                        solve(config, level, stop).map(|best| (best.height, best.actions, None))
                    }
                    Either::Tiles(config) => solve_map(config, level, stop)
                        .map(|best| (best.height, best.actions, Some(best.reaches_goal))),
                };
            });
            solutions.into_iter().collect()
        })
    }
}
