//! The adjustable rules, and the checks that keep every level climbable.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

use super::level::{Chance, Layout, SMALLEST_GAP_PX};
use super::motion::{
    BOARD_WIDTH_PX, FOOT_OFFSET_PX, HALF_BOARD_PX, MAX_FRAME_SKIP, METRE_PX, PX, Physics,
    TICKS_PER_SECOND,
};
use crate::error::{Error, Result, ensure};

/// The greatest `cloud_width`.
pub const WIDEST_CLOUD_PX: i32 = 150;

/// Rules that can be read and changed by name. Deserialising checks them.
pub trait RuleSet: Clone + PartialEq + Send + Sync + Serialize + DeserializeOwned {
    /// Each rule's name and value.
    fn values(&self) -> Vec<(&'static str, f64)>;

    /// These rules with some values replaced, if the result is valid.
    fn with(&self, changes: &[(&str, f64)]) -> Result<Self>;
}

/// The rules as users state them, not yet checked.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RuleValues {
    /// In px/s².
    pub gravity: i32,
    /// In px/s.
    pub jump_speed: i32,
    /// In px/s.
    pub steer_speed: i32,
    /// In px.
    pub cloud_width: i32,
    /// The least height between white clouds, in px.
    pub min_gap: i32,
    /// The greatest height between white clouds, in px.
    pub max_gap: i32,
    /// The chance of a gray cloud in a gap, at full difficulty.
    pub gray_chance: f64,
    /// The chance of a storm over a white cloud, at full difficulty.
    pub storm_chance: f64,
    /// The height whose difficulty the level starts at, in m.
    pub start_height: i32,
}

impl RuleValues {
    /// The rules of `CloudHop-v0`.
    pub const DEFAULT: Self = Self {
        gravity: 1500,
        jump_speed: 800,
        steer_speed: 300,
        cloud_width: 60,
        min_gap: 55,
        max_gap: 150,
        gray_chance: 0.5,
        storm_chance: 0.5,
        start_height: 0,
    };

    /// The rules of `CloudHopHard-v0`.
    pub const HARD: Self = Self {
        cloud_width: 32,
        start_height: 780,
        gray_chance: 1.0,
        storm_chance: 1.0,
        ..Self::DEFAULT
    };

    fn check_ranges(&self) -> Result<()> {
        check_motion(self.gravity, self.jump_speed, self.steer_speed)?;
        check_range("cloud_width", self.cloud_width, 2..=WIDEST_CLOUD_PX, "px")?;
        check_range("min_gap", self.min_gap, SMALLEST_GAP_PX..=HALF_BOARD_PX, "px")?;
        check_range("start_height", self.start_height, 0..=1_000_000, "m")?;
        for (name, chance) in
            [("gray_chance", self.gray_chance), ("storm_chance", self.storm_chance)]
        {
            ensure!((0.0..=1.0).contains(&chance), "{name} must be from 0 to 1, not {chance}");
        }
        let Self { min_gap, max_gap, .. } = self;
        ensure!(min_gap <= max_gap, "min_gap {min_gap} px is more than max_gap {max_gap} px");
        Ok(())
    }
}

/// Rules under which every level is climbable.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "RuleValues", into = "RuleValues")]
pub struct Rules {
    values: RuleValues,
    physics: Physics,
    layout: Layout,
}

impl Rules {
    /// Checks the values, and names the figure that fails.
    pub fn new(values: RuleValues) -> Result<Self> {
        values.check_ranges()?;
        let RuleValues { gravity, jump_speed, steer_speed, cloud_width, max_gap, .. } = values;
        let physics = Physics::new(gravity, jump_speed, steer_speed, cloud_width);
        let rise = |ticks| physics.rise(physics.launch, ticks);
        let stride = physics.stride_px;
        // Twice the reach, which is whole for odd widths too.
        let span = cloud_width + 2 * FOOT_OFFSET_PX;

        let peak_tick = TICKS_PER_SECOND * jump_speed / gravity;
        let jump_px = rise(peak_tick) / PX;
        ensure!(
            max_gap <= jump_px,
            "max_gap {max_gap} px is more than a jump of {jump_px} px can reach"
        );
        ensure!(
            4 * stride <= span,
            "steer_speed {steer_speed} px/s moves {} px a step, which can stride over the {span} px \
             in which a cloud of cloud_width {cloud_width} px holds the chick",
            4 * stride
        );
        let mut last_tick = peak_tick;
        while rise(last_tick + 1) >= max_gap * PX {
            last_tick += 1;
        }
        let sideways = stride * (last_tick - 2);
        ensure!(
            2 * sideways >= BOARD_WIDTH_PX - span,
            "steer_speed {steer_speed} px/s covers {sideways} px in a jump of max_gap {max_gap} px, \
             but the farthest cloud is {} px away",
            f64::from(BOARD_WIDTH_PX - span) / 2.0
        );
        let dodge_ticks = span / (2 * stride) + MAX_FRAME_SKIP;
        let clearance_px = (span + MAX_FRAME_SKIP * stride)
            .max(BOARD_WIDTH_PX - stride * (dodge_ticks + last_tick - MAX_FRAME_SKIP));
        ensure!(
            clearance_px <= BOARD_WIDTH_PX / 2,
            "cloud_width {cloud_width} px with steer_speed {steer_speed} px/s needs a clearance of \
             {clearance_px} px round a storm, and the board has room for 180"
        );

        let layout = Layout {
            min_gap_px: values.min_gap,
            max_gap_px: max_gap,
            start_height_px: values.start_height * METRE_PX,
            gray_chance: Chance::new(values.gray_chance),
            storm_chance: Chance::new(values.storm_chance),
            lowest_storm_px: (rise(dodge_ticks.min(peak_tick)) + PX - 1) / PX + 70,
            storm_offset_px: physics.reach_px,
            clearance_px,
        };
        Ok(Self { values, physics, layout })
    }

    /// What moves the chick.
    #[inline(always)]
    pub fn physics(&self) -> Physics {
        self.physics
    }

    /// What places the clouds.
    #[inline(always)]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// A cloud's width.
    pub fn cloud_width_px(&self) -> i32 {
        self.values.cloud_width
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::new(RuleValues::DEFAULT).expect("the default rules are valid")
    }
}

impl TryFrom<RuleValues> for Rules {
    type Error = Error;

    fn try_from(values: RuleValues) -> Result<Self> {
        Self::new(values)
    }
}

impl From<Rules> for RuleValues {
    fn from(rules: Rules) -> Self {
        rules.values
    }
}

impl RuleSet for Rules {
    fn values(&self) -> Vec<(&'static str, f64)> {
        let values = self.values;
        vec![
            ("gravity", values.gravity.into()),
            ("jump_speed", values.jump_speed.into()),
            ("steer_speed", values.steer_speed.into()),
            ("cloud_width", values.cloud_width.into()),
            ("min_gap", values.min_gap.into()),
            ("max_gap", values.max_gap.into()),
            ("gray_chance", values.gray_chance),
            ("storm_chance", values.storm_chance),
            ("start_height", values.start_height.into()),
        ]
    }

    fn with(&self, changes: &[(&str, f64)]) -> Result<Self> {
        let mut values = self.values;
        for &(name, value) in changes {
            match name {
                "gravity" => values.gravity = whole(name, value)?,
                "jump_speed" => values.jump_speed = whole(name, value)?,
                "steer_speed" => values.steer_speed = whole(name, value)?,
                "cloud_width" => values.cloud_width = whole(name, value)?,
                "min_gap" => values.min_gap = whole(name, value)?,
                "max_gap" => values.max_gap = whole(name, value)?,
                "gray_chance" => values.gray_chance = value,
                "storm_chance" => values.storm_chance = value,
                "start_height" => values.start_height = whole(name, value)?,
                _ => return Err(Error::UnknownKeyword(name.into())),
            }
        }
        Self::new(values)
    }
}

/// A rule's value as a whole number.
pub(crate) fn whole(name: &str, value: f64) -> Result<i32> {
    ensure!(value.fract() == 0.0, "{name} must be a whole number, not {value}");
    ensure!(value.abs() <= f64::from(i32::MAX), "{name} {value:e} is far out of range");
    Ok(value as i32)
}

fn check_range(name: &str, value: i32, range: RangeInclusive<i32>, unit: &str) -> Result<()> {
    let (low, high) = (range.start(), range.end());
    ensure!(range.contains(&value), "{name} must be from {low} to {high} {unit}, not {value}");
    Ok(())
}

/// Checks the rules of motion, which every world shares.
pub(crate) fn check_motion(gravity: i32, jump_speed: i32, steer_speed: i32) -> Result<()> {
    check_range("gravity", gravity, 200..=6000, "px/s²")?;
    check_range("jump_speed", jump_speed, 100..=2000, "px/s")?;
    check_range("steer_speed", steer_speed, 60..=1320, "px/s")?;
    ensure!(
        steer_speed % TICKS_PER_SECOND == 0,
        "steer_speed must be a multiple of 60 px/s, not {steer_speed}"
    );
    ensure!(
        jump_speed * jump_speed <= 2 * gravity * HALF_BOARD_PX,
        "jump_speed {jump_speed} px/s under gravity {gravity} px/s² jumps {:.1} px, and more than \
         300 would scroll the jump's target off the board",
        f64::from(jump_speed * jump_speed) / f64::from(2 * gravity)
    );
    Ok(())
}
