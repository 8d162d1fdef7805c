//! A game as keywords define it, and what can be asked of it without playing.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use super::arrays::array_of;
use super::convert::{bytes_of, natural, number, optional_natural, rule_changes};
use super::interrupt::list_of_each;
use super::maps::PyMap;
use super::{Either, either};
use crate::env::{Config, Objective, Settings, Sky, Tiles, View, World, check_level};
use crate::error::{Error, ensure, try_collect};
use crate::game::motion::METRE_PX;
use crate::game::rules::varied;
use crate::game::tiles::TileRules;
use crate::game::{RuleSet, RuleValues, Rules, level};
use crate::policy::{solve, solve_map};
use crate::render::{Camera, Colour};

/// About two million clouds.
const HIGHEST_LISTING_METRES: f64 = 1e7;

/// A world, its rules and settings, and how it is observed.
#[pyclass(name = "Config", module = "cloudhop._core", frozen)]
pub struct PyConfig {
    pub(super) config: Either<Config<Sky>, Config<Tiles>>,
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

/// The keywords that are not rules. Python has filled in their defaults, and checked their choices.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Keywords<'py> {
    frame_skip: Bound<'py, PyAny>,
    time_limit: Option<Bound<'py, PyAny>>,
    repeat_action_probability: Bound<'py, PyAny>,
    max_episode_steps: Bound<'py, PyAny>,
    obs_type: String,
    image_size: (usize, usize),
    frame_stack: usize,
    channels_first: bool,
    flash_ticks: Bound<'py, PyAny>,
    rule_sets: Option<Bound<'py, PyAny>>,
    theme: String,
    objective: String,
}

impl Keywords<'_> {
    fn config<W: World>(&self, world: W, rules: W::Rules) -> PyResult<Config<W>> {
        let settings = Settings::new(
            natural("frame_skip", &self.frame_skip)?.try_into().unwrap_or(i64::MAX),
            self.time_limit.as_ref().map(|limit| number("time_limit", limit)).transpose()?,
            number("repeat_action_probability", &self.repeat_action_probability)?,
        )?;
        let colour = match self.obs_type.as_str() {
            "rgb" => Some(Colour::Rgb),
            "grayscale" => Some(Colour::Gray),
            _ => None,
        };
        let camera = colour.map(|colour| Camera::new(self.image_size.0, self.image_size.1, colour));
        let view = View::new(camera.transpose()?, self.frame_stack, self.channels_first)?;
        let mut config = Config::new(world, rules, settings).with_view(view);
        config.max_episode_steps = optional_natural("max_episode_steps", &self.max_episode_steps)?;
        ensure!(
            config.max_episode_steps != Some(0),
            "max_episode_steps must be at least 1, or None"
        );
        Ok(config)
    }

    fn endless(&self, rules: &Bound<PyDict>) -> PyResult<Config<Sky>> {
        let overrides = rule_changes(&Rules::default(), rules)?;
        let mut config = self.config(Sky::default(), Rules::default())?;
        if let Some(ticks) = optional_natural("flash_ticks", &self.flash_ticks)? {
            config.world = config.world.at_night(ticks, config.settings.frame_skip())?;
        }
        if self.theme == "level" {
            config.world = config.world.themed();
        }
        let Some(sets) = &self.rule_sets else {
            config.rules = config.rules.with(&overrides)?;
            return Ok(config);
        };
        let sets = match sets.cast::<PyList>() {
            Ok(list) => &list.iter().map(|set| rule_set(&set)).collect::<PyResult<Vec<_>>>()?,
            Err(_) => varied(),
        };
        Ok(config.with_rule_sets(Rules::of_sets(sets, &overrides)?)?)
    }

    fn tiles(
        &self,
        rules: &Bound<PyDict>,
        maps: &[PyRef<PyMap>],
        auto_jump: bool,
    ) -> PyResult<Config<Tiles>> {
        let objective = if self.objective == "goal" { Objective::Goal } else { Objective::Height };
        let maps = try_collect(maps.iter().map(|map| map.0.clone()), "the maps")?;
        let defaults = TileRules::default();
        let rules = defaults.with(&rule_changes(&defaults, rules)?)?;
        self.config(Tiles::new(maps, auto_jump)?.with_objective(objective), rules)
    }
}

fn rule_set(set: &Bound<PyAny>) -> PyResult<RuleValues> {
    Ok(RuleValues::DEFAULT.with(&rule_changes(&Rules::default(), set.cast()?)?)?)
}

#[pymethods]
impl PyConfig {
    #[new]
    fn new(
        rules: &Bound<PyDict>,
        keywords: Keywords,
        tiles: Option<(Vec<PyRef<PyMap>>, bool)>,
    ) -> PyResult<Self> {
        let config = match tiles {
            None => Either::Sky(keywords.endless(rules)?),
            Some((maps, auto_jump)) => Either::Tiles(keywords.tiles(rules, &maps, auto_jump)?),
        };
        Ok(Self { config })
    }

    #[getter]
    pub(super) fn action_count(&self) -> u8 {
        either!(&self.config, config => config.world.action_count())
    }

    #[getter]
    pub(super) fn observation_shape(&self) -> Vec<usize> {
        either!(&self.config, config => config.observation_shape())
    }

    #[getter]
    pub(super) fn has_pixels(&self) -> bool {
        either!(&self.config, config => config.view().camera().is_some())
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

    /// Under rule sets, those of the first.
    #[getter]
    fn rules(&self) -> Vec<(&'static str, f64)> {
        either!(&self.config, config => config.rules.values())
    }

    fn rules_of(&self, level: u64) -> PyResult<Vec<(&'static str, f64)>> {
        either!(&self.config, config => {
            check_level(&config.world, level)?;
            Ok(config.rules_of(level).values())
        })
    }

    /// The `x`, `y` and kind of a level's clouds.
    fn clouds<'py>(
        &self,
        id: &Bound<'py, PyAny>,
        up_to: &Bound<PyAny>,
    ) -> PyResult<[Bound<'py, PyAny>; 3]> {
        let (py, config) = (id.py(), self.endless("level")?);
        let (id, metres) = (natural("level", id)?, number("up_to", up_to)?);
        check_level(&config.world, id)?;
        ensure!(
            (0.0..=HIGHEST_LISTING_METRES).contains(&metres),
            "up_to must be from 0 to {HIGHEST_LISTING_METRES} m, not {metres}"
        );
        let mut clouds = Vec::new();
        for cloud in level::clouds(id, config.rules_of(id).layout()) {
            if cloud.top_px as f64 / f64::from(METRE_PX) > metres {
                break;
            }
            clouds.try_reserve(1).map_err(|_| Error::OutOfMemory("the clouds".into()))?;
            clouds.push(cloud);
        }
        Ok([
            array_of(py, clouds.iter().map(|cloud| i64::from(cloud.x)))?,
            array_of(py, clouds.iter().map(|cloud| cloud.top_px))?,
            array_of(py, clouds.iter().map(|cloud| cloud.kind as u8))?,
        ])
    }

    /// For each level: the height, the actions, and on a map whether they reach the goal.
    fn solve<'py>(
        &self,
        py: Python<'py>,
        levels: Vec<u64>,
        num_threads: usize,
    ) -> PyResult<Bound<'py, PyList>> {
        list_of_each(
            py,
            levels.len() as u64,
            num_threads,
            |number, stop| match (&self.config, levels[number as usize]) {
                (Either::Sky(config), level) => {
                    solve(config, level, stop).map(|best| (best.height, best.actions, None))
                }
                (Either::Tiles(config), level) => solve_map(config, level, stop)
                    .map(|best| (best.height, best.actions, Some(best.reaches_goal))),
            },
            |(height, actions, reaches_goal)| Ok((height, bytes_of(py, &actions)?, reaches_goal)),
        )
    }
}
