//! Where a flight can go, for every way of steering at once.
//!
//! Steering does not change the height of a flight, so one arc and a set of `x` stand for all
//! action sequences. Between steps a chick can only be on a ring of evenly spaced spots.

use super::spots::Spots;
use crate::game::motion::{BOARD_WIDTH_PX, distance, wrap};
use crate::game::tick::{STORM_DEPTH, TOLERANCE, comes_down_on, has_fallen, level_with_storm};
use crate::game::{Chick, Cloud, Kind, Physics};

/// For each action, the spots from which it is being taken in this step.
pub type Fan<const WORDS: usize> = [Spots<WORDS>; 3];

/// Something that happens to some of the chicks of a flight.
#[derive(Clone, Copy)]
pub struct Event<const WORDS: usize> {
    /// The index of the cloud that launches them. Without one, they are at a new best height.
    pub cloud: Option<usize>,
    /// Which of the fans they belong to, and their action.
    pub fan: usize,
    pub action: usize,
    /// Where they were at the start of the step.
    pub spots: Spots<WORDS>,
    /// The tick of the step, from 1.
    pub tick: i32,
    /// The best height before any launch.
    pub best: i32,
}

/// The geometry of one set of rules.
pub struct Reach<const WORDS: usize> {
    pub physics: Physics,
    pub ticks: i32,
    count: usize,
    /// The spots that one step to the right moves.
    stride: usize,
    ring: Spots<WORDS>,
    /// The spots that are over a cloud, by its distance to the right of spot 0.
    over: Vec<Spots<WORDS>>,
}

/// How many spots the ring has.
pub fn spot_count(physics: Physics, ticks: i32) -> usize {
    let step_px = physics.stride_px * ticks;
    (1..BOARD_WIDTH_PX).take_while(|steps| steps * step_px % BOARD_WIDTH_PX != 0).count() + 1
}

/// Evaluates `$body` with `$words` as a constant that is large enough for `$count` spots.
macro_rules! with_words {
    ($count:expr, $words:ident => $body:expr) => {
        match $count {
            ..=64 => {
                const $words: usize = 1;
                $body
            }
            65..=128 => {
                const $words: usize = 2;
                $body
            }
            _ => {
                const $words: usize = 6;
                $body
            }
        }
    };
}
pub(super) use with_words;

impl<const WORDS: usize> Reach<WORDS> {
    pub fn new(physics: Physics, ticks: i32) -> Self {
        let count = spot_count(physics, ticks);
        let spacing_px = BOARD_WIDTH_PX / count as i32;
        let over = (0..BOARD_WIDTH_PX).map(|x| {
            let is_over = |spot: &usize| distance(*spot as i32 * spacing_px, x) <= physics.reach_px;
            Spots::of((0..count).filter(is_over))
        });
        let stride = (physics.stride_px * ticks / spacing_px) as usize;
        Self { physics, ticks, count, stride, ring: Spots::of(0..count), over: over.collect() }
    }

    /// Where `spots` are after a step of `action`.
    #[inline(always)]
    pub fn moved(&self, spots: Spots<WORDS>, action: usize) -> Spots<WORDS> {
        match action {
            0 => spots.turned(self.count - self.stride, self.count).within(self.ring),
            1 => spots,
            _ => spots.turned(self.stride, self.count).within(self.ring),
        }
    }

    /// Where a fan's chicks are at the end of its step.
    #[inline(always)]
    pub fn gathered(&self, fan: &Fan<WORDS>) -> Spots<WORDS> {
        self.moved(fan[0], 0).union(fan[1]).union(self.moved(fan[2], 2))
    }

    /// Flies one step. Chicks that are launched or die leave their fan.
    ///
    /// `arc.x` is spot 0, and stays. `clouds` are white or storms, in rising order, at most 64.
    #[inline(always)]
    pub fn step<const FANS: usize>(
        &self,
        arc: &mut Chick,
        fans: &mut [Fan<WORDS>; FANS],
        clouds: &[Cloud],
        mut report: impl FnMut(Event<WORDS>),
    ) {
        let clouds_near = self.in_range(*arc, clouds);
        for tick in 1..=self.ticks {
            let from_y = arc.y;
            *arc = arc.flown(self.physics, 0, 1);
            let best = arc.best;
            for index in clouds_near.clone().rev() {
                let (cloud, top) = (clouds[index], clouds[index].top());
                if comes_down_on(top, from_y, arc.y) && arc.board_holds(top) {
                    self.take(fans, arc.x, cloud, tick, |fan, action, spots| {
                        report(Event { cloud: Some(index), fan, action, spots, tick, best });
                    });
                }
            }
            for &cloud in &clouds[clouds_near.clone()] {
                let top = cloud.top();
                if cloud.is(Kind::Storm) & level_with_storm(top, arc.y) && arc.board_holds(top) {
                    self.take(fans, arc.x, cloud, tick, |_, _, _| {});
                }
            }
            if arc.y > best {
                arc.best = arc.y;
                for (fan, spots) in fans.iter().enumerate() {
                    if let Some(action) = spots.iter().position(|spots| !spots.is_empty()) {
                        let (spots, best) = (spots[action], arc.y);
                        report(Event { cloud: None, fan, action, spots, tick, best });
                    }
                }
            }
        }
        // No cloud on the board is low enough to catch a fallen chick, so once a step is enough.
        if has_fallen(*arc) {
            *fans = [[Spots::NONE; 3]; FANS];
        }
    }

    /// The clouds whose height could matter in the next step.
    #[inline(always)]
    fn in_range(&self, arc: Chick, clouds: &[Cloud]) -> std::ops::Range<usize> {
        let low = arc.y + self.physics.rise(arc.v, self.ticks).min(0);
        let high = arc.y + self.ticks * arc.v.max(0) + TOLERANCE;
        let (mut start, mut end) = (0, 0);
        for (index, cloud) in clouds.iter().enumerate() {
            let depth = if cloud.is(Kind::Storm) { STORM_DEPTH } else { 0 };
            start += usize::from(cloud.top() < low);
            end = if cloud.top() - depth <= high { index + 1 } else { end };
        }
        start..end
    }

    /// Takes the chicks that are over a cloud at `tick` out of their fans.
    #[inline(always)]
    fn take<const FANS: usize>(
        &self,
        fans: &mut [Fan<WORDS>; FANS],
        anchor_x: i32,
        cloud: Cloud,
        tick: i32,
        mut taken: impl FnMut(usize, usize, Spots<WORDS>),
    ) {
        let to_the_right = wrap(cloud.x() - anchor_x);
        for action in 0..3 {
            let steered_px = (action as i32 - 1) * self.physics.stride_px * tick;
            let over = self.over[wrap(to_the_right - steered_px) as usize];
            for (number, fan) in fans.iter_mut().enumerate() {
                let spots = fan[action].within(over);
                fan[action] = fan[action].without(over);
                if !spots.is_empty() {
                    taken(number, action, spots);
                }
            }
        }
    }
}
