//! Each rule's name, unit and range, and its place in [`RuleValues`].

use std::ops::RangeInclusive;

use super::{FASTEST_STRIDE_PX, RuleValues, WIDEST_CLOUD_PX};
use crate::game::level::SMALLEST_GAP_PX;
use crate::game::motion::{HALF_BOARD_PX, TICKS_PER_SECOND};

/// One field of [`RuleValues`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Gravity,
    JumpSpeed,
    SteerSpeed,
    CloudWidth,
    MinGap,
    MaxGap,
    GrayChance,
    StormChance,
    StartHeight,
}

impl Rule {
    pub const ALL: [Self; 9] = [
        Self::Gravity,
        Self::JumpSpeed,
        Self::SteerSpeed,
        Self::CloudWidth,
        Self::MinGap,
        Self::MaxGap,
        Self::GrayChance,
        Self::StormChance,
        Self::StartHeight,
    ];
    /// The rules that every world has.
    pub const MOTION: &[Self] = Self::ALL.split_at(3).0;
    /// The rules that the guarantee ties together. Any other may take every value in its range.
    pub const LINKED: &[Self] = Self::ALL.split_at(6).0;

    /// The keyword, the unit with a space before it, and the range.
    #[inline(always)]
    fn facts(self) -> (&'static str, &'static str, RangeInclusive<i32>) {
        match self {
            Self::Gravity => ("gravity", " px/s²", 200..=6000),
            Self::JumpSpeed => ("jump_speed", " px/s", 100..=2000),
            Self::SteerSpeed => ("steer_speed", " px/s", 60..=60 * FASTEST_STRIDE_PX),
            Self::CloudWidth => ("cloud_width", " px", 2..=WIDEST_CLOUD_PX),
            Self::MinGap => ("min_gap", " px", SMALLEST_GAP_PX..=HALF_BOARD_PX),
            Self::MaxGap => ("max_gap", " px", SMALLEST_GAP_PX..=HALF_BOARD_PX),
            Self::GrayChance => ("gray_chance", "", 0..=1),
            Self::StormChance => ("storm_chance", "", 0..=1),
            Self::StartHeight => ("start_height", " m", 0..=1_000_000),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn unit(self) -> &'static str {
        self.facts().1
    }

    /// No value outside this is valid, whatever the other rules are.
    #[inline(always)]
    pub fn range(self) -> RangeInclusive<i32> {
        self.facts().2
    }

    /// The distance between neighbouring values of a rule that is a whole number.
    pub fn spacing(self) -> i32 {
        if self == Self::SteerSpeed { TICKS_PER_SECOND } else { 1 }
    }

    /// Whether [`Rule::set`] keeps this number as it is.
    pub fn can_hold(self, value: f64) -> bool {
        matches!(self, Self::GrayChance | Self::StormChance)
            || (value.fract() == 0.0 && value.abs() <= f64::from(i32::MAX))
    }

    #[inline(always)]
    pub fn get(self, values: &RuleValues) -> f64 {
        match self {
            Self::Gravity => values.gravity.into(),
            Self::JumpSpeed => values.jump_speed.into(),
            Self::SteerSpeed => values.steer_speed.into(),
            Self::CloudWidth => values.cloud_width.into(),
            Self::MinGap => values.min_gap.into(),
            Self::MaxGap => values.max_gap.into(),
            Self::GrayChance => values.gray_chance,
            Self::StormChance => values.storm_chance,
            Self::StartHeight => values.start_height.into(),
        }
    }

    pub fn set(self, values: &mut RuleValues, value: f64) {
        match self {
            Self::Gravity => values.gravity = value as i32,
            Self::JumpSpeed => values.jump_speed = value as i32,
            Self::SteerSpeed => values.steer_speed = value as i32,
            Self::CloudWidth => values.cloud_width = value as i32,
            Self::MinGap => values.min_gap = value as i32,
            Self::MaxGap => values.max_gap = value as i32,
            Self::GrayChance => values.gray_chance = value,
            Self::StormChance => values.storm_chance = value,
            Self::StartHeight => values.start_height = value as i32,
        }
    }

    /// `values` with this rule at `value`.
    pub fn replaced(self, mut values: RuleValues, value: f64) -> RuleValues {
        self.set(&mut values, value);
        values
    }

    /// `values` with this rule as it is in `CloudHop-v0`.
    pub fn at_default(self, values: RuleValues) -> RuleValues {
        self.replaced(values, self.get(&RuleValues::DEFAULT))
    }
}
