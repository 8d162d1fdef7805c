//! Where a flight can go, for every way of steering at once.
//!
//! Steering does not change the height of a flight, so one parabola and a set of `x` stand for all
//! sequences of actions. Nothing is prepared for a set of rules, so every game may have its own.

mod parabola;
mod ring;

use super::spots::Spots;
use crate::game::motion::offset;
use crate::game::{Cloud, Physics};
use parabola::Hazard;
pub use parabola::{Descent, Parabola};
pub use ring::Ring;
pub(super) use ring::with_words;

/// A flight meets clouds within 360 px of height: at most eight white ones and four storms.
pub const MOST_CLOUDS_IN_A_FLIGHT: usize = 16;
/// No flight lasts this long.
pub const LONGEST_FLIGHT_TICKS: i32 = 500;
/// Storms are over 100 px apart, so a flight passes at most four going up and three coming down.
const MOST_HAZARDS: usize = 8;

/// For each action, the spots from which it is being taken in this step.
pub type ByAction<const WORDS: usize> = [Spots<WORDS>; 3];

/// What lies across a flight's way, and how its chick steers.
pub struct Airspace {
    physics: Physics,
    pub frame_skip: i32,
    pub ring: &'static Ring,
    /// Where spot 0 is.
    origin_x: i32,
    hazards: [Hazard; MOST_HAZARDS],
    hazard_count: usize,
    /// No storm can strike before this tick.
    pub first_hazard: i32,
}

impl Airspace {
    /// With no storm in it.
    #[inline(always)]
    pub fn new(parabola: &Parabola, frame_skip: i32) -> Self {
        let (physics, origin_x) = (parabola.physics, parabola.chick.x);
        Self {
            physics,
            frame_skip,
            ring: Ring::of(physics.stride_px * frame_skip),
            origin_x,
            hazards: [Hazard::default(); MOST_HAZARDS],
            hazard_count: 0,
            first_hazard: i32::MAX,
        }
    }

    /// Adds a cloud, if it is a storm that can strike the flight.
    #[inline(always)]
    pub fn add(&mut self, parabola: &Parabola, cloud: Cloud) {
        parabola.hazards(cloud, |hazard| {
            // Only an observation that no game gives can hold more.
            if let Some(free) = self.hazards.get_mut(self.hazard_count) {
                *free = hazard;
                self.hazard_count += 1;
                self.first_hazard = self.first_hazard.min(hazard.first);
            }
        });
    }

    /// The spots from which each action is over a cloud at `x` on any of a step's ticks from
    /// `first` to `last`, counted from 1.
    #[inline(always)]
    fn over<const WORDS: usize>(&self, x: i32, first: i32, last: i32) -> ByAction<WORDS> {
        let Physics { stride_px, reach_px, .. } = self.physics;
        let dx = offset(self.origin_x, x);
        let (left, right, near, far) =
            (dx - reach_px, dx + reach_px, stride_px * first, stride_px * last);
        [
            self.ring.between(left + near, right + far),
            self.ring.between(left, right),
            self.ring.between(left - far, right - near),
        ]
    }
}

/// The chicks of a flight that are still in the air, in groups that are followed apart.
#[derive(Clone, Copy)]
pub struct Flock<const WORDS: usize, const GROUPS: usize> {
    pub groups: [ByAction<WORDS>; GROUPS],
    /// The ticks before the present step.
    pub step_start: i32,
}

impl<const WORDS: usize, const GROUPS: usize> Flock<WORDS, GROUPS> {
    #[inline(always)]
    pub fn new(groups: [ByAction<WORDS>; GROUPS]) -> Self {
        Self { groups, step_start: 0 }
    }

    /// Flies on into the step that holds `tick`. Chicks that a storm strikes before it are dropped.
    #[inline(always)]
    pub fn fly_to(&mut self, airspace: &Airspace, tick: i32) {
        while self.step_start + airspace.frame_skip < tick {
            self.strike(airspace, self.step_start + airspace.frame_skip);
            for group in &mut self.groups {
                *group = [airspace.ring.gathered(group); 3];
            }
            self.step_start += airspace.frame_skip;
        }
        self.strike(airspace, tick - 1);
    }

    /// The same, and drops those that a storm strikes on `tick` too.
    #[inline(always)]
    pub fn fly_through(&mut self, airspace: &Airspace, tick: i32) {
        self.fly_to(airspace, tick);
        self.strike(airspace, tick);
    }

    /// Flies to a tick of the [`Descent`], and takes out and returns the chicks that land on it.
    #[inline(always)]
    pub fn land(&mut self, airspace: &Airspace, tick: i32, cloud: Cloud) -> Self {
        self.fly_to(airspace, tick);
        let within_step = tick - self.step_start;
        let over = airspace.over(cloud.x(), within_step, within_step);
        let mut landed = *self;
        for group in &mut landed.groups {
            *group = std::array::from_fn(|action| group[action].within(over[action]));
        }
        self.remove(&over);
        landed
    }

    /// Whether a group has any chick.
    #[inline(always)]
    pub fn has(&self, group: usize) -> bool {
        let [left, stay, right] = self.groups[group];
        !left.union(stay).union(right).is_empty()
    }

    /// Drops the chicks that a storm strikes in this step, up to and on `last_tick`.
    #[inline(always)]
    fn strike(&mut self, airspace: &Airspace, last_tick: i32) {
        for hazard in &airspace.hazards[..airspace.hazard_count] {
            let first = (hazard.first - self.step_start).max(1);
            let last = hazard.last.min(last_tick) - self.step_start;
            if first <= last {
                self.remove(&airspace.over(hazard.x, first, last));
            }
        }
    }

    #[inline(always)]
    fn remove(&mut self, spots: &ByAction<WORDS>) {
        for group in &mut self.groups {
            *group = std::array::from_fn(|action| group[action].without(spots[action]));
        }
    }
}
