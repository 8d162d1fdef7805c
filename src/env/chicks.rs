//! The chicks of one block, which every world has.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, prelude::*};
use serde::{Deserialize, Serialize};

use super::lanes::{LANES, Lanes, Vector, load, store};
use crate::error::{Result, ensure};
use crate::game::motion::{BOARD_WIDTH_PX, PX};
use crate::game::tick::{FATAL_FALL, TOLERANCE};
use crate::game::{Chick, Outcome, Physics};

/// More than a chick moves in one tick under any valid rules.
pub const TICK_TRAVEL_BOUND: i32 = 38 * PX;

/// Each lane's chick, and a copy of its physics, so that vector passes need no gather.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Chicks {
    pub x: Lanes<i32>,
    pub y: Lanes<i32>,
    pub v: Lanes<i32>,
    pub best: Lanes<i32>,
    /// The steering last applied: -1, 0 or 1.
    pub steer: Lanes<i32>,
    /// The last steering that was not 0.
    facing: Lanes<i32>,
    /// Ticks since the start, wrapping. Only animations read it.
    clock: Lanes<u32>,
    gravity: Lanes<i32>,
    launch: Lanes<i32>,
    stride_px: Lanes<i32>,
    reach_px: Lanes<i32>,
    /// Turns `v` into its observation.
    speed_scale: Lanes<f32>,
}

/// All that is known of one chick.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Pose {
    pub chick: Chick,
    pub steer: i32,
    pub facing: i32,
    pub clock: u32,
}

/// A [`Pose`] in a row.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct PoseRow([i32; 7]);

impl From<Pose> for PoseRow {
    #[inline(always)]
    fn from(Pose { chick: Chick { x, y, v, best }, steer, facing, clock }: Pose) -> Self {
        Self([x, y, v, best, steer, facing, clock as i32])
    }
}

impl From<PoseRow> for Pose {
    #[inline(always)]
    fn from(PoseRow([x, y, v, best, steer, facing, clock]): PoseRow) -> Self {
        Self { chick: Chick { x, y, v, best }, steer, facing, clock: clock as u32 }
    }
}

impl Pose {
    pub fn new(chick: Chick) -> Self {
        Self { chick, steer: 0, facing: 1, clock: 0 }
    }

    /// Refuses a loaded chick that no play could have produced. `highest` bounds its `best`.
    #[inline(always)]
    pub fn check(&self, physics: Physics, outcome: Outcome, highest: i32) -> Result<()> {
        let Chick { x, y, v, best } = self.chick;
        ensure!((0..BOARD_WIDTH_PX).contains(&x), "the chick is off the board");
        ensure!((0..=highest).contains(&best), "the best height is out of range");
        // Without branches on the outcome or the direction, which vary from game to game.
        let (fell, struck) = (outcome == Outcome::Fell, outcome == Outcome::Storm);
        let lowest = best - FATAL_FALL - i32::from(fell | struck) * TICK_TRAVEL_BOUND;
        let highest =
            best + i32::from(struck) * TICK_TRAVEL_BOUND - i32::from(fell) * (FATAL_FALL + 1);
        ensure!((lowest..=highest).contains(&y), "the chick's height does not fit its best height");
        let fall_energy = 4 * i64::from(physics.gravity) * i64::from(best - y + TOLERANCE);
        ensure!(
            v <= physics.launch && i64::from(v.min(0)).pow(2) <= fall_energy.max(0),
            "the chick is faster than its jump or fall allows"
        );
        ensure!(
            (self.facing.unsigned_abs() == 1) & ((self.steer == 0) | (self.steer == self.facing)),
            "the steering is out of range"
        );
        Ok(())
    }
}

impl Chicks {
    pub const EMPTY: Self = Self {
        x: [0; LANES],
        y: [0; LANES],
        v: [0; LANES],
        best: [0; LANES],
        steer: [0; LANES],
        facing: [1; LANES],
        clock: [0; LANES],
        gravity: [0; LANES],
        launch: [0; LANES],
        stride_px: [0; LANES],
        reach_px: [0; LANES],
        speed_scale: [0.0; LANES],
    };

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Chick {
        Chick { x: self.x[lane], y: self.y[lane], v: self.v[lane], best: self.best[lane] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, chick: Chick) {
        self.x[lane] = chick.x;
        self.y[lane] = chick.y;
        self.v[lane] = chick.v;
        self.best[lane] = chick.best;
    }

    #[inline(always)]
    pub fn physics(&self, lane: usize) -> Physics {
        Physics {
            gravity: self.gravity[lane],
            launch: self.launch[lane],
            stride_px: self.stride_px[lane],
            reach_px: self.reach_px[lane],
        }
    }

    #[inline(always)]
    pub fn pose(&self, lane: usize) -> Pose {
        Pose {
            chick: self.get(lane),
            steer: self.steer[lane],
            facing: self.facing[lane],
            clock: self.clock[lane],
        }
    }

    #[inline(always)]
    pub fn place(&mut self, lane: usize, pose: Pose, physics: Physics) {
        self.set(lane, pose.chick);
        self.steer[lane] = pose.steer;
        self.facing[lane] = pose.facing;
        self.clock[lane] = pose.clock;
        self.gravity[lane] = physics.gravity;
        self.launch[lane] = physics.launch;
        self.stride_px[lane] = physics.stride_px;
        self.reach_px[lane] = physics.reach_px;
        self.speed_scale[lane] = 1.0 / speed_range(physics);
    }

    /// The chicks of a group.
    #[inline(always)]
    pub fn group<S: Simd>(&self, simd: S, group: usize) -> Chick<Vector<S>> {
        Chick {
            x: load(simd, &self.x, group),
            y: load(simd, &self.y, group),
            v: load(simd, &self.v, group),
            best: load(simd, &self.best, group),
        }
    }

    #[inline(always)]
    pub fn set_group<S: Simd>(&mut self, group: usize, chick: Chick<Vector<S>>) {
        store(chick.x, &mut self.x, group);
        store(chick.y, &mut self.y, group);
        store(chick.v, &mut self.v, group);
        store(chick.best, &mut self.best, group);
    }

    #[inline(always)]
    pub fn group_physics<S: Simd>(&self, simd: S, group: usize) -> Physics<Vector<S>> {
        Physics {
            gravity: load(simd, &self.gravity, group),
            launch: load(simd, &self.launch, group),
            stride_px: load(simd, &self.stride_px, group),
            reach_px: load(simd, &self.reach_px, group),
        }
    }

    /// Takes a step's actions in the games that are playing. Actions 3 to 5 steer as 0 to 2 do.
    #[inline(always)]
    pub fn take_actions<S: Simd>(
        &mut self,
        simd: S,
        group: usize,
        outcomes: &Lanes<Outcome>,
        actions: &Lanes<i32>,
        ticks: i32,
    ) {
        let playing = load(simd, outcomes, group).simd_eq(Outcome::Playing as i32);
        let actions = load(simd, actions, group);
        let steer = actions.simd_lt(3).select(actions - 1, actions - 4);
        let (facing, clock) = (load(simd, &self.facing, group), load(simd, &self.clock, group));
        store(playing.select(steer, load(simd, &self.steer, group)), &mut self.steer, group);
        store((playing & steer.simd_ne(0)).select(steer, facing), &mut self.facing, group);
        store(playing.select(clock + ticks, clock), &mut self.clock, group);
    }

    /// A group's observations of speed, depth below the best height, steering and `x`.
    #[inline(always)]
    pub fn observe<S: Simd>(&self, simd: S, group: usize) -> [f32x16<S>; 4] {
        let chick = self.group(simd, group);
        let scale: f32x16<S> = load(simd, &self.speed_scale, group).bitcast();
        [
            (chick.v.to_float::<f32x16<S>>() * scale).max(-1.0),
            ratio(chick.y - chick.best, FATAL_FALL),
            load(simd, &self.steer, group).to_float(),
            fraction(chick.x - BOARD_WIDTH_PX / 2, BOARD_WIDTH_PX / 2),
        ]
    }
}

/// The speed that is observed as 1.
#[inline(always)]
pub fn speed_range(physics: Physics) -> f32 {
    1.5 * physics.launch as f32
}

/// `value / range` as an observation, for a value that is known to be within it.
#[inline(always)]
pub fn fraction<S: Simd>(value: Vector<S>, range: i32) -> f32x16<S> {
    value.to_float::<f32x16<S>>() * (1.0 / range as f32)
}

/// `value / range` as an observation, clipped.
#[inline(always)]
pub fn ratio<S: Simd>(value: Vector<S>, range: i32) -> f32x16<S> {
    fraction(value.min(range).max(-range), range)
}
