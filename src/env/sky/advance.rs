//! A step of a block, in passes that keep branches out of the common case.
//!
//! Most chicks meet nothing in a step, and fly in closed form. A vector pass *selects* the rest,
//! and the one `tick` decides what happens to them.

use fearless_simd::prelude::*;

use super::stack::{BOTTOM, WINDOW};
use super::state::{Deferred, SkyState};
use crate::env::lanes::{self, GROUP, LANES, Lanes, Vector, bits, load, store};
use crate::env::world::{BlockStep, Tuning};
use crate::game::int::{Int, select};
use crate::game::motion::{HALF_BOARD_PX, PX, distance, metres, wrap};
use crate::game::tick::{STORM_DEPTH, TOLERANCE, has_fallen};
use crate::game::{Chick, Cloud, Outcome, Physics, Rules};
use crate::memory;

/// What the first pass hands on.
struct Candidates<S: Simd> {
    /// The top of each column of each group's windows.
    tops: [[Vector<S>; WINDOW]; LANES / GROUP],
    /// The cloud that each chick might meet, or a filler if it might only fall off the board.
    clouds: Lanes<Cloud>,
    /// The games that might meet one thing, and those that might meet more.
    busy: u64,
    crowded: u64,
}

impl Tuning<Rules> for SkyState {
    const HOT_BYTES: usize = std::mem::offset_of!(Self, stacks);

    #[inline(always)]
    fn prefetch(&self, restarting: u64) {
        for lane in lanes::each(self.deferred.copy_window) {
            let cursor = self.cursor[lane] as usize;
            let slots = self.stacks[lane].0.as_ptr();
            memory::prefetch(slots.wrapping_add(cursor).wrapping_sub(BOTTOM).cast(), 1);
            memory::prefetch(slots.wrapping_add(cursor + BOTTOM - 1).cast(), 1);
        }
        for lane in lanes::each(self.deferred.grow | restarting) {
            memory::prefetch_all(&self.stacks[lane]);
            memory::prefetch_all(&self.growth[lane]);
        }
    }

    #[inline(always)]
    fn finish_step<'a>(&mut self, rules_of_lane: impl Fn(usize) -> &'a Rules) {
        for lane in lanes::each(self.deferred.grow) {
            self.grow(lane, rules_of_lane(lane).layout());
        }
        for lane in lanes::each(self.deferred.copy_window | self.deferred.grow) {
            self.copy_window(lane);
        }
        for lane in lanes::each(self.deferred.search) {
            self.relocate(lane);
        }
    }
}

impl SkyState {
    #[inline(always)]
    pub(super) fn advance<S: Simd>(&mut self, simd: S, mut step: BlockStep) {
        let best_before = self.chicks.best;
        let mut candidates = Candidates {
            tops: [[Vector::splat(simd, 0); WINDOW]; LANES / GROUP],
            clouds: [Cloud::FAR_ABOVE; LANES],
            busy: 0,
            crowded: 0,
        };
        // Fly: move the chicks that can meet nothing.
        for group in lanes::groups(step.len) {
            self.chicks.take_actions(simd, group, step.outcomes, step.actions, step.ticks);
            self.fly(simd, group, &step, &mut candidates);
        }
        // Resolve: tick the others.
        for lane in lanes::each(candidates.crowded) {
            self.tick_alone(lane, &mut step);
        }
        while candidates.busy != 0 {
            candidates.busy =
                self.tick_together(simd, candidates.busy, &candidates.clouds, &mut step);
        }
        // Follow: note whose window has moved, or whose board needs rows.
        self.deferred = Deferred::default();
        for group in lanes::groups(step.len) {
            self.follow(simd, group, &candidates.tops[group], lanes::first(step.len));
        }
        // Pay.
        for ((reward, best), before) in
            step.rewards.iter_mut().zip(&self.chicks.best).zip(&best_before)
        {
            *reward = metres((best - before).into());
        }
    }

    /// Moves the chicks of a group that can meet nothing, and notes what the others might meet.
    #[inline(always)]
    fn fly<S: Simd>(
        &mut self,
        simd: S,
        group: usize,
        step: &BlockStep,
        candidates: &mut Candidates<S>,
    ) {
        let (chick, physics) =
            (self.chicks.group(simd, group), self.chicks.group_physics(simd, group));
        let sweep = Sweep::new(chick, physics, load(simd, &self.chicks.steer, group), step.ticks);
        let window = lanes::columns_of(simd, bytemuck::cast_ref(&self.windows), group);
        let tops = &mut candidates.tops[group];
        for column in 0..WINDOW {
            tops[column] = Cloud(window[column]).top();
        }

        let (mut met, mut any) = (chick.x.constant(Cloud::FAR_ABOVE.0), chick.x.never());
        let mut several = sweep.low.at_most(tops[0]) | tops[BOTTOM + 1].at_most(sweep.high);
        #[allow(clippy::range_plus_one, reason = "a loop over an inclusive range is not unrolled")]
        for column in 1..BOTTOM + 1 {
            let swept = sweep.low.at_most(tops[column]) & tops[column].at_most(sweep.high);
            let meets = swept & sweep.is_near(Cloud(window[column]));
            several |= any & meets;
            (met, any) = (select(meets, window[column], met), any | meets);
        }
        (any, several) = (any & sweep.falls, several & sweep.falls);

        // Storms lie more than a step apart, so of those above the feet only the lowest matters.
        let storm = Cloud(load(simd, &self.storm, group));
        let highest = select(any, sweep.high + physics.launch * step.ticks, sweep.high);
        let meets = (storm.top() - STORM_DEPTH).below(highest) & sweep.is_near(storm);
        several |= any & meets & met.simd_ne(storm.0);
        store(select(meets, storm.0, met), &mut candidates.clouds, group);

        let playing = load(simd, step.outcomes, group).simd_eq(Outcome::Playing as i32);
        let eventful = any | several | meets | has_fallen(sweep.end);
        candidates.busy |= bits(playing & eventful & !several, group);
        candidates.crowded |= bits(playing & several, group);
        self.chicks.set_group(group, Chick::select(playing & !eventful, sweep.end, chick));
    }

    /// Moves a group's cursors, and notes what must then be done in the `present` lanes.
    #[inline(always)]
    fn follow<S: Simd>(&mut self, simd: S, group: usize, tops: &[Vector<S>; WINDOW], present: u64) {
        let Chick { y, best, .. } = self.chicks.group(simd, group);
        let mut passed = y.constant(BOTTOM as i32);
        for &top in tops {
            passed += (y - top) >> 31;
        }
        store(load(simd, &self.cursor, group) + passed, &mut self.cursor, group);
        let moved = passed.simd_ne(0);
        let bottom = best - HALF_BOARD_PX * PX;
        let storm = Cloud(load(simd, &self.storm, group));
        let storm_may_be_unseen = storm.top().below(bottom) | y.below(bottom) & moved;
        let short = load(simd, &self.ceiling, group).below(best + HALF_BOARD_PX * PX);
        let left_window = passed.abs().simd_eq(BOTTOM as i32);
        self.deferred.copy_window |= bits(moved, group) & present;
        self.deferred.grow |= bits(short, group) & present;
        self.deferred.search |= bits(left_window | storm_may_be_unseen, group) & present;
    }
}

/// A step's free flight, and a box round it.
struct Sweep<N: Int> {
    end: Chick<N>,
    /// Whether the last tick is downward.
    falls: N::Mask,
    /// The lowest and highest top that the feet might come down on.
    low: N,
    high: N,
    middle_x: N,
    reach_px: N,
}

impl<N: Int> Sweep<N> {
    #[inline(always)]
    fn new(start: Chick<N>, physics: Physics<N>, steer: N, ticks: i32) -> Self {
        let flown = start.flown(physics, steer, ticks);
        let (mut peak, mut on_the_way) = (start.y.greater(flown.y), start);
        for _ in 1..ticks {
            on_the_way = on_the_way.flown(physics, steer, 1);
            peak = peak.greater(on_the_way.y);
        }
        let stride_px = steer * physics.stride_px;
        Self {
            end: Chick { best: start.best.greater(peak), ..flown },
            falls: flown.y.below(on_the_way.y),
            low: start.y.lesser(flown.y),
            high: peak + TOLERANCE,
            middle_x: wrap(start.x + ((stride_px * (ticks + 1)) >> 1)),
            reach_px: physics.reach_px + ((stride_px.magnitude() * (ticks - 1) + 1) >> 1),
        }
    }

    #[inline(always)]
    fn is_near(&self, cloud: Cloud<N>) -> N::Mask {
        distance(self.middle_x, cloud.x()).at_most(self.reach_px)
    }
}
