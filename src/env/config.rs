//! What all games of a batch share.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

use super::frame_stack::stacked_shape;
use super::{Sky, View, World};
use crate::error::{Result, ensure};
use crate::game::motion::{MAX_FRAME_SKIP, TICKS_PER_SECOND};
use crate::game::random::{Draws, hash};
use crate::game::{RuleSet, Rules};
use crate::render::Camera;

const LONGEST_TIME_LIMIT_SECONDS: f64 = 1e12;
/// Which word of a level's stream picks its rules. The first two seed its clouds.
const RULE_SET_WORD: u64 = 2;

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
    /// The rules of every level. With rule sets, ask [`Config::rules_of`]: this is just the first.
    pub rules: W::Rules,
    /// Timing and stickiness.
    pub settings: Settings,
    /// A second limit on an episode's length.
    pub max_episode_steps: Option<u64>,
    /// Empty unless levels differ in their rules.
    pub(super) rule_sets: Arc<[W::Rules]>,
    rule_sets_fingerprint: u32,
    view: View,
}

impl<W: World> Config<W> {
    /// A game with one set of rules, the default view, and no limit but that of the settings.
    pub fn new(world: W, rules: W::Rules, settings: Settings) -> Self {
        let (rule_sets, view) = (Arc::default(), View::default());
        Self {
            world,
            rules,
            settings,
            max_episode_steps: None,
            rule_sets,
            rule_sets_fingerprint: 0,
            view,
        }
    }

    /// The same game, in which each level has one of these sets of rules, by a hash of its id.
    pub fn with_rule_sets(self, sets: Vec<W::Rules>) -> Result<Self> {
        ensure!(!sets.is_empty(), "rule_sets must hold at least one set of rules");
        let mut fingerprint = crc32fast::Hasher::new();
        for (_, value) in sets.iter().flat_map(RuleSet::values) {
            fingerprint.update(&value.to_le_bytes());
        }
        let rule_sets_fingerprint = fingerprint.finalize();
        Ok(Self { rules: sets[0], rule_sets: sets.into(), rule_sets_fingerprint, ..self })
    }

    /// The same game, observed in another way.
    pub fn with_view(self, view: View) -> Self {
        Self { view, ..self }
    }

    /// How the game is observed.
    #[inline]
    pub fn view(&self) -> &View {
        &self.view
    }

    /// The sets of rules that levels have. It is empty if all have `rules`.
    pub fn rule_sets(&self) -> &[W::Rules] {
        &self.rule_sets
    }

    /// The rules that a level is played under, unless `set_rules` changes them.
    #[inline(always)]
    pub fn rules_of(&self, level: u64) -> &W::Rules {
        if self.rule_sets.is_empty() {
            return &self.rules;
        }
        &self.rule_sets
            [Draws(hash(level, RULE_SET_WORD)).below(self.rule_sets.len() as u64) as usize]
    }

    pub(super) fn rule_sets_fingerprint(&self) -> Option<u32> {
        (!self.rule_sets.is_empty()).then_some(self.rule_sets_fingerprint)
    }

    /// The shape of one frame, with its channels last.
    pub fn frame_shape(&self) -> Vec<usize> {
        self.view
            .camera()
            .map_or_else(|| vec![self.world.observation_len()], |camera| camera.shape().to_vec())
    }

    /// The shape of one observation.
    pub fn observation_shape(&self) -> Vec<usize> {
        stacked_shape(&self.frame_shape(), self.view.frame_stack(), self.view.channels_first())
    }

    /// Floats, or bytes of pixels, in one observation.
    #[inline]
    pub fn observation_len(&self) -> usize {
        let frame_len = self.view.camera().map_or(self.world.observation_len(), Camera::frame_len);
        frame_len * self.view.frame_stack()
    }

    /// Bytes in one observation.
    #[inline]
    pub fn observation_bytes(&self) -> usize {
        self.observation_len() * self.view.element_bytes()
    }

    /// Bytes of past frames that are part of a game's state.
    #[inline]
    pub(super) fn history_bytes(&self) -> usize {
        if self.view.frame_stack() > 1 { self.observation_bytes() } else { 0 }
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
        Self::new(Sky::default(), Rules::default(), Settings::default())
    }
}
