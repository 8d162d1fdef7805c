//! One tick: landing, storms and falling.

use serde::{Deserialize, Serialize};

use super::cloud::{Cloud, Kind};
use super::int::{Int, select};
use super::motion::{CHICK_SIZE_PX, CLOUD_HEIGHT_PX, Chick, HALF_BOARD_PX, PX, Physics, distance};

/// A falling chick still lands on a top this far above its feet.
pub const TOLERANCE: i32 = 5 * PX;
/// A storm is deadly to feet less than this far below its top.
pub const STORM_DEPTH: i32 = (CHICK_SIZE_PX + CLOUD_HEIGHT_PX) * PX;
/// Feet more than this far below the best height have left the board.
pub const FATAL_FALL: i32 = (HALF_BOARD_PX + CHICK_SIZE_PX) * PX;

/// How an episode stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, bytemuck::NoUninit)]
#[repr(i32)]
pub enum Outcome {
    /// It has not ended.
    Playing,
    /// The chick fell off the board.
    Fell,
    /// The chick flew into a storm.
    Storm,
    /// The time ran out.
    Time,
    /// The chick touched a map's goal.
    Goal,
}

/// The two ways to die in a tick. A storm comes first.
#[derive(Clone, Copy)]
pub struct Deaths<N: Int> {
    /// It is inside a storm.
    pub struck: N::Mask,
    /// It is below the board.
    pub fell: N::Mask,
}

impl<N: Int> Deaths<N> {
    /// The [`Outcome`] as a number. `like` only gives the type.
    #[inline(always)]
    pub fn code(self, like: N) -> N {
        let unstruck = select(
            self.fell,
            like.constant(Outcome::Fell as i32),
            like.constant(Outcome::Playing as i32),
        );
        select(self.struck, like.constant(Outcome::Storm as i32), unstruck)
    }
}

impl Outcome {
    /// The outcome with this number, which [`Deaths::code`] gave.
    #[inline(always)]
    pub fn from_code(code: i32) -> Self {
        match code {
            0 => Self::Playing,
            1 => Self::Fell,
            _ => Self::Storm,
        }
    }
}

impl From<Deaths<i32>> for Outcome {
    #[inline(always)]
    fn from(deaths: Deaths<i32>) -> Self {
        Self::from_code(deaths.code(0))
    }
}

/// Whether feet that move from `y` to `next_y` come down on `top`.
#[inline(always)]
pub fn comes_down_on<N: Int>(top: N, y: N, next_y: N) -> N::Mask {
    next_y.below(y) & next_y.at_most(top) & (top - TOLERANCE).at_most(y)
}

/// Whether a chick with its feet at `y` is level with the body of a storm.
#[inline(always)]
pub fn level_with_storm<N: Int>(top: N, y: N) -> N::Mask {
    y.below(top) & (top - STORM_DEPTH).below(y)
}

/// Whether a chick has left the board at the bottom.
#[inline(always)]
pub fn has_fallen<N: Int>(chick: Chick<N>) -> N::Mask {
    chick.y.below(chick.best - FATAL_FALL)
}

#[inline(always)]
fn is_over<N: Int>(chick: Chick<N>, physics: Physics<N>, cloud: Cloud<N>) -> N::Mask {
    distance(chick.x, cloud.x()).at_most(physics.reach_px) & chick.board_holds(cloud.top())
}

/// One-way landing, for a chick that has just flown from `from_y`. `clouds` rise in order.
///
/// Puts the chick on the highest cloud that launches it, and returns whether there was one.
/// Gray clouds on the way, and a stomped storm, are gone.
#[inline(always)]
pub fn land<N: Int>(
    chick: &mut Chick<N>,
    from_y: N,
    physics: Physics<N>,
    clouds: &mut [Cloud<N>],
) -> N::Mask {
    let mut landed = from_y.never();
    for cloud in clouds.iter_mut().rev() {
        let touches = !landed
            & is_over(*chick, physics, *cloud)
            & comes_down_on(cloud.top(), from_y, chick.y);
        let stops = touches & cloud.launches();
        chick.y = select(stops, cloud.top(), chick.y);
        *cloud = cloud.touched_if(touches);
        landed = landed | stops;
    }
    landed
}

/// Ends a tick: a storm kills, or else the camera follows and a chick below the board has fallen.
#[inline(always)]
pub fn judge<N: Int>(chick: &mut Chick<N>, physics: Physics<N>, clouds: &[Cloud<N>]) -> Deaths<N> {
    let mut struck = chick.y.never();
    for &cloud in clouds {
        struck = struck
            | cloud.is(Kind::Storm)
                & is_over(*chick, physics, cloud)
                & level_with_storm(cloud.top(), chick.y);
    }
    chick.best = select(struck, chick.best, chick.best.greater(chick.y));
    Deaths { struck, fell: has_fallen(*chick) }
}

/// One tick of the endless game. `clouds` rise in order, and `steer` is -1, 0 or 1.
#[inline(always)]
pub fn tick<N: Int>(
    chick: &mut Chick<N>,
    physics: Physics<N>,
    steer: N,
    clouds: &mut [Cloud<N>],
) -> Deaths<N> {
    let from_y = chick.y;
    *chick = chick.flown(physics, steer, 1);
    let landed = land(chick, from_y, physics, clouds);
    chick.v = select(landed, physics.launch, chick.v);
    judge(chick, physics, clouds)
}
