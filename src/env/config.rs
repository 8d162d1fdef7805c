//! What all games of a batch share.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

use super::{Sky, World};
use crate::error::{Result, ensure};
use crate::game::Rules;
use crate::game::motion::{MAX_FRAME_SKIP, TICKS_PER_SECOND};

const LONGEST_TIME_LIMIT_SECONDS: f64 = 1e12;

/// How steps are timed and actions applied. A snapshot only loads under the settings that made it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub(crate) frame_skip: i32,
    pub(crate) time_limit_ticks: Option<u64>,
    pub(crate) repeat_action_probability: f64,
}

impl Settings {
    /// `time_limit` is in seconds of game time; `None` is endless.
    pub fn new(
        frame_skip: i64,
        time_limit: Option<f64>,
        repeat_action_probability: f64,
    ) -> Result<Self> {
        ensure!(
            (1..=MAX_FRAME_SKIP.into()).contains(&frame_skip),
            "frame_skip must be from 1 to {MAX_FRAME_SKIP}, not {frame_skip}"
        );
        if let Some(seconds) = time_limit {
            ensure!(
                seconds > 0.0 && seconds <= LONGEST_TIME_LIMIT_SECONDS,
                "time_limit must be above 0 and at most 1e12 s, or None for endless, not {seconds}"
            );
        }
        ensure!(
            (0.0..=1.0).contains(&repeat_action_probability),
            "repeat_action_probability must be from 0 to 1, not {repeat_action_probability}"
        );
        // The allowance keeps 4.15 s, which is stored as a hair more, at 249 ticks.
        let ticks = |seconds: f64| (seconds * f64::from(TICKS_PER_SECOND) - 1e-6).ceil().max(1.0);
        Ok(Self {
            frame_skip: frame_skip as i32,
            time_limit_ticks: time_limit.map(|seconds| ticks(seconds) as u64),
            repeat_action_probability,
        })
    }

    /// Ticks in a step.
    pub fn frame_skip(&self) -> i32 {
        self.frame_skip
    }

    /// The chance that a step repeats the last action.
    pub fn repeat_action_probability(&self) -> f64 {
        self.repeat_action_probability
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(4, Some(60.0), 0.0).expect("the default settings are valid")
    }
}

/// A game as an environment id and its keywords define it.
#[derive(Clone)]
pub struct Config<W: World> {
    /// The kind of game.
    pub world: W,
    /// The rules that episodes start under, until they are changed.
    pub rules: Arc<W::Rules>,
    /// Timing and stickiness.
    pub settings: Settings,
    /// A second limit on an episode's length.
    pub max_episode_steps: Option<u64>,
}

impl<W: World> Config<W> {
    /// A game with no limit but that of the settings.
    pub fn new(world: W, rules: W::Rules, settings: Settings) -> Self {
        Self { world, rules: Arc::new(rules), settings, max_episode_steps: None }
    }

    /// The rules that a level is played under, unless `set_rules` changes them.
    pub fn rules_of(&self, _level: u64) -> &W::Rules {
        &self.rules
    }

    /// The steps after which an episode is truncated, if any.
    pub fn step_limit(&self) -> Option<u64> {
        let Settings { frame_skip, time_limit_ticks, .. } = self.settings;
        let by_time = time_limit_ticks.map(|ticks| ticks.div_ceil(frame_skip as u64));
        by_time.into_iter().chain(self.max_episode_steps).min()
    }
}

impl Default for Config<Sky> {
    /// `CloudHop-v0`.
    fn default() -> Self {
        Self::new(Sky, Rules::default(), Settings::default())
    }
}
