//! The conditions that keep every level climbable, and the storm's figures that follow from them.
//!
//! A condition that fails calls `refuse` with all the rules that it depends on, and its reason.
//! The reason is not yet text, so a search can try thousands of values without allocating.

use std::fmt::Arguments;

use super::rule::Rule::{
    self, CloudWidth, Gravity, GrayChance, JumpSpeed, MaxGap, MinGap, StartHeight, SteerSpeed,
    StormChance,
};
use super::{RuleValues, Rules};
use crate::game::level::{Chance, Layout};
use crate::game::motion::{
    BOARD_WIDTH_PX, FOOT_OFFSET_PX, HALF_BOARD_PX, MAX_FRAME_SKIP, METRE_PX, PX, Physics,
    TICKS_PER_SECOND,
};

/// A storm's top is at least this far above the feet of a chick that has had time to dodge it.
const STORM_MARGIN_PX: i32 = 70;

macro_rules! require {
    ($refuse:ident, $condition:expr, $involved:expr, $($reason:tt)+) => {
        if !$condition {
            std::hint::cold_path();
            return Err($refuse(&$involved, format_args!($($reason)+)));
        }
    };
}

/// Which rules a world has, and so which conditions hold for it.
#[derive(Clone, Copy)]
pub enum Scope {
    /// A map places its own clouds.
    Motion,
    Endless,
}

impl Scope {
    pub fn rules(self) -> &'static [Rule] {
        match self {
            Self::Motion => Rule::MOTION,
            Self::Endless => &Rule::ALL,
        }
    }

    pub fn accepts(self, values: RuleValues) -> bool {
        match self {
            Self::Motion => check_motion(&values, &|_, _| ()).is_ok(),
            Self::Endless => derive(values, |_, _| ()).is_ok(),
        }
    }
}

#[inline(always)]
fn check_range<E>(
    rule: Rule,
    values: &RuleValues,
    refuse: &impl Fn(&[Rule], Arguments) -> E,
) -> Result<(), E> {
    let (value, (low, high)) = (rule.get(values), rule.range().into_inner());
    require!(
        refuse,
        (low.into()..=high.into()).contains(&value),
        [rule],
        "{} must be from {low} to {high}{}, not {value}",
        rule.name(),
        rule.unit()
    );
    Ok(())
}

#[inline(always)]
pub fn check_motion<E>(
    values: &RuleValues,
    refuse: &impl Fn(&[Rule], Arguments) -> E,
) -> Result<(), E> {
    for &rule in Rule::MOTION {
        check_range(rule, values, refuse)?;
    }
    let RuleValues { gravity, jump_speed, steer_speed, .. } = *values;
    require!(
        refuse,
        steer_speed % TICKS_PER_SECOND == 0,
        [SteerSpeed],
        "steer_speed must be a multiple of 60 px/s, not {steer_speed}"
    );
    require!(
        refuse,
        jump_speed * jump_speed <= 2 * gravity * HALF_BOARD_PX,
        [JumpSpeed, Gravity],
        "jump_speed {jump_speed} px/s under gravity {gravity} px/s² jumps {:.1} px, and more than \
         300 would scroll the jump's target off the board",
        f64::from(jump_speed * jump_speed) / f64::from(2 * gravity)
    );
    Ok(())
}

/// Checks every condition, and works out the figures that place storms.
#[inline]
pub fn derive<E>(values: RuleValues, refuse: impl Fn(&[Rule], Arguments) -> E) -> Result<Rules, E> {
    check_motion(&values, &refuse)?;
    for rule in [CloudWidth, MinGap, StartHeight, GrayChance, StormChance] {
        check_range(rule, &values, &refuse)?;
    }
    let RuleValues { gravity, jump_speed, steer_speed, cloud_width, min_gap, max_gap, .. } = values;
    require!(
        refuse,
        min_gap <= max_gap,
        [MinGap, MaxGap],
        "min_gap {min_gap} px is more than max_gap {max_gap} px"
    );

    let physics = Physics::new(gravity, jump_speed, steer_speed, cloud_width);
    let rise = |ticks| physics.rise(physics.launch, ticks);
    let peak_tick = TICKS_PER_SECOND * jump_speed / gravity;
    let jump_px = rise(peak_tick) / PX;
    require!(
        refuse,
        max_gap <= jump_px,
        [MaxGap, JumpSpeed, Gravity],
        "max_gap {max_gap} px is more than a jump of {jump_px} px can reach"
    );

    // The span is twice the reach, which is whole for odd widths too.
    let (stride, span) = (physics.stride_px, cloud_width + 2 * FOOT_OFFSET_PX);
    let step_px = MAX_FRAME_SKIP * stride;
    require!(
        refuse,
        step_px <= span,
        [SteerSpeed, CloudWidth],
        "steer_speed {steer_speed} px/s moves {step_px} px a step, which can stride over the \
         {span} px in which a cloud of cloud_width {cloud_width} px holds the chick"
    );

    let last_tick = last_tick_above(physics, max_gap * PX);
    let sideways = stride * (last_tick - 2);
    let of_a_jump = [SteerSpeed, CloudWidth, MaxGap, JumpSpeed, Gravity];
    require!(
        refuse,
        2 * sideways >= BOARD_WIDTH_PX - span,
        of_a_jump,
        "steer_speed {steer_speed} px/s covers {sideways} px in a jump of max_gap {max_gap} px, \
         but the farthest cloud is {} px away",
        f64::from(BOARD_WIDTH_PX - span) / 2.0
    );

    let dodge_ticks = span / (2 * stride) + MAX_FRAME_SKIP;
    let clearance_px =
        (span + step_px).max(BOARD_WIDTH_PX - stride * (dodge_ticks + last_tick - MAX_FRAME_SKIP));
    require!(
        refuse,
        clearance_px <= BOARD_WIDTH_PX / 2,
        of_a_jump,
        "cloud_width {cloud_width} px with steer_speed {steer_speed} px/s needs a clearance of \
         {clearance_px} px round a storm, and the board has room for 180"
    );

    let layout = Layout {
        min_gap_px: min_gap,
        max_gap_px: max_gap,
        start_height_px: values.start_height * METRE_PX,
        gray_chance: Chance::new(values.gray_chance),
        storm_chance: Chance::new(values.storm_chance),
        lowest_storm_px: (rise(dodge_ticks.min(peak_tick)) + PX - 1) / PX + STORM_MARGIN_PX,
        storm_offset_px: physics.reach_px,
        clearance_px,
    };
    Ok(Rules { values, physics, layout })
}

/// The last tick of a jump at which it is at least `height` up, for a height that it reaches.
///
/// That is the larger root of `(launch - gravity · t) · t = height`, rounded down. The terms are
/// whole numbers below 2³⁶, so the rounded square root has the right whole part.
#[inline(always)]
fn last_tick_above(physics: Physics, height: i32) -> i32 {
    let (launch, gravity) = (f64::from(physics.launch), f64::from(physics.gravity));
    let root = (launch * launch - 4.0 * gravity * f64::from(height)).sqrt() as i32;
    (physics.launch + root) / (2 * physics.gravity)
}
