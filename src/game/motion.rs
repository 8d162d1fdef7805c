//! The board's measures and the chick's exact motion.
//!
//! Across, everything is in whole pixels. Up, the unit is 1/7200 px, in which a tick of
//! constant acceleration is a whole number. Names that end in `_px` hold pixels.

use serde::{Deserialize, Serialize};

use super::int::{Int, select};

/// Ticks in a second of game time.
pub const TICKS_PER_SECOND: i32 = 60;
/// The most ticks that one step may last.
pub const MAX_FRAME_SKIP: i32 = 4;
/// Vertical units in a pixel.
pub const PX: i32 = 2 * TICKS_PER_SECOND * TICKS_PER_SECOND;
/// Units a tick in one pixel a second.
pub const PX_PER_SECOND: i32 = PX / TICKS_PER_SECOND;
/// Pixels in a metre.
pub const METRE_PX: i32 = 10;
/// The board's width. Its left and right edges join.
pub const BOARD_WIDTH_PX: i32 = 360;
/// How far the board extends above and below the best height.
pub const HALF_BOARD_PX: i32 = 300;
/// The chick's width and height.
pub const CHICK_SIZE_PX: i32 = 32;
/// From the chick's centre to either foot.
pub const FOOT_OFFSET_PX: i32 = 11;
/// A cloud's thickness.
pub const CLOUD_HEIGHT_PX: i32 = 28;

/// Brings an `x` that is less than one board out of range back into `0..360`.
#[inline(always)]
pub fn wrap<N: Int>(x: N) -> N {
    let x = x.lesser_unsigned(x + BOARD_WIDTH_PX);
    x.lesser_unsigned(x - BOARD_WIDTH_PX)
}

/// The short way round from one `x` to another, in `-180..180`.
#[inline(always)]
pub fn offset<N: Int>(from: N, to: N) -> N {
    offset_from_anchor(anchor(from), to)
}

/// The same place as `x`, in `180..540`. From there every offset needs only one correction.
#[inline(always)]
pub fn anchor<N: Int>(x: N) -> N {
    select(x.below(x.constant(BOARD_WIDTH_PX / 2)), x + BOARD_WIDTH_PX, x)
}

/// [`offset`], from an [`anchor`].
#[inline(always)]
pub fn offset_from_anchor<N: Int>(anchor: N, to: N) -> N {
    let dx = to - anchor;
    select(dx.below(dx.constant(-BOARD_WIDTH_PX / 2)), dx + BOARD_WIDTH_PX, dx)
}

/// The length of [`offset`].
#[inline(always)]
pub fn distance<N: Int>(a: N, b: N) -> N {
    let apart = (a - b).magnitude();
    apart.lesser(apart.constant(BOARD_WIDTH_PX) - apart)
}

/// A height in vertical units, as metres.
#[inline(always)]
pub fn metres(units: f64) -> f64 {
    units / f64::from(PX * METRE_PX)
}

/// What moves the chick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Physics<N = i32> {
    /// In px/s², which is also the units that gravity takes from one tick's rise.
    pub gravity: N,
    /// The speed of a launch, in units a tick.
    pub launch: N,
    /// One tick of steering.
    pub stride_px: N,
    /// The chick is over a cloud whose centre is at most this far from its own.
    pub reach_px: N,
}

impl Physics {
    /// From rules in px/s², px/s and px.
    pub fn new(gravity: i32, jump_speed: i32, steer_speed: i32, cloud_width: i32) -> Self {
        Self {
            gravity,
            launch: jump_speed * PX_PER_SECOND,
            stride_px: steer_speed / TICKS_PER_SECOND,
            reach_px: cloud_width / 2 + FOOT_OFFSET_PX,
        }
    }

    /// The highest that a chick at speed `v` will be at the end of any tick, above where it is.
    pub fn rise_to_peak(self, v: i32) -> i32 {
        self.rise(v, ((v + self.gravity) / (2 * self.gravity)).max(0))
    }
}

impl<N: Int> Physics<N> {
    /// How far a chick at speed `v` rises in `ticks` of free flight.
    #[inline(always)]
    pub fn rise(self, v: N, ticks: i32) -> N {
        (v - self.gravity * ticks) * ticks
    }

    /// Whether a chick at speed `v` was launched fewer than `ticks` ago. Only gravity changes a
    /// speed between launches in the endless game, so there the speed tells the time.
    #[inline(always)]
    pub fn launched_within(self, v: N, ticks: i32) -> N::Mask {
        (self.launch - v).below(self.gravity * (2 * ticks))
    }
}

/// Where the chick is, in units above some origin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Chick<N = i32> {
    /// Its centre, in pixels.
    pub x: N,
    /// Its feet.
    pub y: N,
    /// Its upward speed, in units a tick.
    pub v: N,
    /// The highest `y` so far.
    pub best: N,
}

impl Chick {
    /// Just launched from the start cloud.
    pub fn at_start(physics: Physics) -> Self {
        Self { x: BOARD_WIDTH_PX / 2, y: 0, v: physics.launch, best: 0 }
    }
}

impl<N: Int> Chick<N> {
    /// After `ticks` in which it meets nothing. `steer` is -1, 0 or 1. `best` is left as it was.
    #[inline(always)]
    pub fn flown(self, physics: Physics<N>, steer: N, ticks: i32) -> Self {
        Self {
            x: wrap(self.x + steer * physics.stride_px * ticks),
            y: self.y + physics.rise(self.v, ticks),
            v: self.v - physics.gravity * (2 * ticks),
            best: self.best,
        }
    }

    /// Whether a cloud's top is on the board, which is centred on `best`.
    #[inline(always)]
    pub fn board_holds(self, top: N) -> N::Mask {
        (top - self.best).magnitude().at_most(top.constant(HALF_BOARD_PX * PX))
    }

    /// `if_set` in the lanes where `mask` holds, and `if_clear` in the others.
    #[inline(always)]
    pub fn select(mask: N::Mask, if_set: Self, if_clear: Self) -> Self {
        Self {
            x: select(mask, if_set.x, if_clear.x),
            y: select(mask, if_set.y, if_clear.y),
            v: select(mask, if_set.v, if_clear.v),
            best: select(mask, if_set.best, if_clear.best),
        }
    }
}
