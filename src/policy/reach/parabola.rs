//! When a flight is at which height. Steering does not change that, so it is worked out once.

use crate::game::motion::{HALF_BOARD_PX, PX};
use crate::game::tick::{STORM_DEPTH, TOLERANCE, has_fallen};
use crate::game::{Chick, Cloud, Kind, Physics};

/// A chick's free flight. Tick 0 is now, and tick 1 is the first that it flies.
#[derive(Clone, Copy)]
pub struct Parabola {
    pub physics: Physics,
    pub chick: Chick,
    /// The last tick on which it does not fall.
    pub peak_tick: i32,
    /// Its height then.
    pub peak: i32,
    /// The lowest top that is still on the board after the peak.
    pub lowest_top: i32,
}

impl Parabola {
    #[inline(always)]
    pub fn new(physics: Physics, chick: Chick) -> Self {
        let peak_tick = ((chick.v + physics.gravity) / (2 * physics.gravity)).max(0);
        let peak = chick.y + physics.rise(chick.v, peak_tick);
        let lowest_top = chick.best.max(peak) - HALF_BOARD_PX * PX;
        Self { physics, chick, peak_tick, peak, lowest_top }
    }

    /// The height of its feet after `tick`.
    #[inline(always)]
    pub fn y(&self, tick: i32) -> i32 {
        self.chick.y + self.physics.rise(self.chick.v, tick)
    }

    /// Whether it has left the board at the bottom by `tick`.
    pub fn has_fallen(&self, tick: i32) -> bool {
        has_fallen(Chick { y: self.y(tick), best: self.chick.best.max(self.peak), ..self.chick })
    }

    /// The first and the last tick on which its feet are at `height` or above.
    ///
    /// `height` must be no more than the peak. A tick of 0 or less stands for any in the past.
    /// The terms of the quadratic are whole numbers far below 2⁵³, so its roots round correctly.
    #[inline(always)]
    pub fn ticks_above(&self, height: i32) -> (i32, i32) {
        let (v, gravity) = (i64::from(self.chick.v), i64::from(self.physics.gravity));
        let square = v * v - 4 * gravity * i64::from(height - self.chick.y);
        let (root, divisor) = ((square as f64).sqrt(), 2 * self.physics.gravity);
        // Dividing by a whole number, it is enough to know the root's whole part.
        let root = root as i32;
        ((self.chick.v - root + divisor - 1) / divisor, (self.chick.v + root) / divisor)
    }

    /// The runs of ticks on which it is level with the body of a storm: on the way up and on the
    /// way down, or just one if it peaks there. A run may be empty.
    #[inline(always)]
    pub fn hazards(&self, storm: Cloud, mut found: impl FnMut(Hazard)) {
        let (top, x) = (storm.top(), storm.x());
        if !storm.is(Kind::Storm) | (top - STORM_DEPTH >= self.peak) | (top < self.lowest_top) {
            return;
        }
        let (first, last) = self.ticks_above(top - STORM_DEPTH + 1);
        if top > self.peak {
            return found(Hazard { x, first, last });
        }
        let (cleared, last_clear) = self.ticks_above(top);
        if cleared > 1 {
            found(Hazard { x, first, last: cleared - 1 });
        }
        found(Hazard { x, first: last_clear + 1, last });
    }
}

/// The ticks from `first` to `last` kill a chick that is over a storm at `x`.
#[derive(Clone, Copy, Default)]
pub struct Hazard {
    pub x: i32,
    pub first: i32,
    pub last: i32,
}

/// The ticks on which a flight comes down on the top of a cloud, in the order that the game meets
/// them. A slow chick meets one top on several ticks.
pub struct Descent<'a> {
    /// The clouds that it has not yet fallen past, in rising order.
    clouds: &'a [Cloud],
    tick: i32,
    y: i32,
    /// How many of `clouds` this tick may still meet.
    unmet: usize,
}

impl<'a> Descent<'a> {
    #[inline(always)]
    pub fn new(parabola: &Parabola, clouds: &'a [Cloud]) -> Self {
        Self { clouds, tick: parabola.peak_tick, y: parabola.peak, unmet: 0 }
    }

    /// The next tick and cloud's index, unless it comes after `last_tick`. It can be asked again.
    #[inline(always)]
    pub fn next(&mut self, parabola: &Parabola, last_tick: i32) -> Option<(i32, usize)> {
        if self.unmet == 0 || self.clouds[self.unmet - 1].top() < self.y.max(parabola.lowest_top) {
            while let [lower @ .., highest] = self.clouds
                && highest.top() - TOLERANCE > self.y
            {
                self.clouds = lower;
            }
            self.unmet = 0;
            let top = self.clouds.last()?.top();
            if (self.tick >= last_tick) | (top < parabola.lowest_top.max(parabola.y(last_tick))) {
                return None;
            }
            let last_above = if top < self.y { parabola.ticks_above(top + 1).1 } else { self.tick };
            (self.tick, self.y) = (last_above + 1, parabola.y(last_above + 1));
            self.unmet = self.clouds.len();
        }
        self.unmet -= 1;
        Some((self.tick, self.unmet))
    }
}
