//! Plays the step, tick by tick, of the chicks that might meet something.

use fearless_simd::prelude::*;

use super::state::SkyState;
use crate::env::lanes::{self, GROUP, LANES, Lanes, Vector};
use crate::env::world::BlockStep;
use crate::game::int::{Int, select};
use crate::game::tick::{STORM_DEPTH, TOLERANCE, tick};
use crate::game::{Chick, Cloud, Outcome, Physics};

/// Games from all over a block, packed so that they fill one vector.
#[derive(Default)]
#[repr(C, align(64))]
struct Gathered {
    x: [i32; GROUP],
    y: [i32; GROUP],
    v: [i32; GROUP],
    best: [i32; GROUP],
    cloud: [i32; GROUP],
    gravity: [i32; GROUP],
    launch: [i32; GROUP],
    /// Signed by the steering.
    stride_px: [i32; GROUP],
    reach_px: [i32; GROUP],
}

impl Gathered {
    #[inline(always)]
    fn chick(&self, slot: usize) -> Chick {
        Chick { x: self.x[slot], y: self.y[slot], v: self.v[slot], best: self.best[slot] }
    }

    #[inline(always)]
    fn set(&mut self, slot: usize, chick: Chick, physics: Physics, cloud: Cloud) {
        self.x[slot] = chick.x;
        self.y[slot] = chick.y;
        self.v[slot] = chick.v;
        self.best[slot] = chick.best;
        self.cloud[slot] = cloud.0;
        self.gravity[slot] = physics.gravity;
        self.launch[slot] = physics.launch;
        self.stride_px[slot] = physics.stride_px;
        self.reach_px[slot] = physics.reach_px;
    }

    /// Returns each member's outcome as a code, and the mask of those whose cloud went.
    #[inline(always)]
    fn play<S: Simd>(&mut self, simd: S, ticks: i32) -> ([i32; GROUP], u64) {
        let mut chick = Chick {
            x: Vector::load_array(simd, self.x),
            y: Vector::load_array(simd, self.y),
            v: Vector::load_array(simd, self.v),
            best: Vector::load_array(simd, self.best),
        };
        let physics = Physics {
            gravity: Vector::load_array(simd, self.gravity),
            launch: Vector::load_array(simd, self.launch),
            stride_px: Vector::load_array(simd, self.stride_px),
            reach_px: Vector::load_array(simd, self.reach_px),
        };
        let whole = Vector::load_array(simd, self.cloud);
        let (mut clouds, mut outcome) = ([Cloud(whole)], whole.constant(Outcome::Playing as i32));
        let (mut last, mut last_cloud) = (chick, whole);
        // The dead fly on unrecorded, so that no tick waits for the verdict on the one before.
        for _ in 0..ticks {
            let deaths = tick(&mut chick, physics, whole.constant(1), &mut clouds);
            let alive = outcome.simd_eq(Outcome::Playing as i32);
            last = Chick::select(alive, chick, last);
            last_cloud = select(alive, clouds[0].0, last_cloud);
            outcome = select(alive, deaths.code(whole), outcome);
        }
        (self.x, self.y, self.v, self.best) = (*last.x, *last.y, *last.v, *last.best);
        (*outcome, last_cloud.simd_ne(whole).to_bitmask())
    }
}

impl SkyState {
    /// Plays up to sixteen of the `pending` games, each against its one cloud. Returns the rest.
    #[inline(always)]
    pub(super) fn tick_together<S: Simd>(
        &mut self,
        simd: S,
        mut pending: u64,
        clouds: &Lanes<Cloud>,
        step: &mut BlockStep,
    ) -> u64 {
        let (mut gathered, mut lanes_taken, mut count) = (Gathered::default(), [0u8; GROUP], 0);
        while pending != 0 && count < GROUP {
            let lane = pending.trailing_zeros() as usize;
            pending &= pending - 1;
            let mut physics = self.chicks.physics(lane);
            physics.stride_px *= self.chicks.steer[lane];
            gathered.set(count, self.chicks.get(lane), physics, clouds[lane]);
            lanes_taken[count] = lane as u8;
            count += 1;
        }
        let (outcomes, touched) = gathered.play(simd, step.ticks);
        for slot in 0..count {
            let lane = usize::from(lanes_taken[slot]) % LANES;
            self.chicks.set(lane, gathered.chick(slot));
            step.outcomes[lane] = Outcome::from_code(outcomes[slot]);
        }
        for slot in lanes::each(touched) {
            let lane = usize::from(lanes_taken[slot]);
            let stack = &self.stacks[lane];
            // A white cloud may stand level with a storm, in the slot after it.
            let last = stack.seek(self.cursor[lane], clouds[lane].top()) - 1;
            self.remove(lane, last - usize::from(stack.0[last] != clouds[lane]));
        }
        pending
    }

    /// Plays one game against every cloud in its vertical range.
    #[inline(never)]
    pub(super) fn tick_alone(&mut self, lane: usize, step: &mut BlockStep) {
        let (mut chick, physics) = (self.chicks.get(lane), self.chicks.physics(lane));
        let (mut stack, cursor) = (self.stacks[lane], self.cursor[lane]);
        let lowest = chick.y + physics.rise(chick.v, step.ticks).min(0);
        let highest = chick.y + TOLERANCE + step.ticks * physics.launch + STORM_DEPTH;
        let slots = stack.seek(cursor, lowest - 1)..stack.seek(cursor, highest);
        for _ in 0..step.ticks {
            let clouds = &mut stack.0[slots.clone()];
            step.outcomes[lane] = tick(&mut chick, physics, self.chicks.steer[lane], clouds).into();
            if step.outcomes[lane] != Outcome::Playing {
                break;
            }
        }
        self.chicks.set(lane, chick);
        for slot in slots.rev() {
            if stack.0[slot] != self.stacks[lane].0[slot] {
                self.remove(lane, slot);
            }
        }
    }
}
