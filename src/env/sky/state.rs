//! All that the endless world keeps of a block of games, and how one game is put back into it.

use fearless_simd::prelude::*;

use super::stack::{BOTTOM, HIGHEST_TOP_PX, SLOTS, Stack, WINDOW};
use crate::env::chicks::{Chicks, Pose};
use crate::env::lanes::{GROUP, LANES, Lanes, Vector};
use crate::env::levels::MAX_LEVEL;
use crate::env::vanished::Vanished;
use crate::env::world::{Arrival, BlockState};
use crate::error::{Result, ensure};
use crate::game::level::{Generator, STORM_HEADROOM_PX, STORM_SPREAD_PX};
use crate::game::motion::{BOARD_WIDTH_PX, HALF_BOARD_PX, PX};
use crate::game::{Cloud, Kind, Outcome, Rules};

const HIGHEST_ORIGIN_PX: i64 = 1 << 60;

/// A block of endless games. What every step reads comes first, one array a quantity.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SkyState {
    pub(super) chicks: Chicks,
    /// The origin's altitude for difficulty, in vertical units, capped where it is full.
    pub(super) altitude: Lanes<i32>,
    /// The top of the highest cloud made so far.
    pub(super) ceiling: Lanes<i32>,
    /// The slot of the first cloud above the chick's feet.
    pub(super) cursor: Lanes<u32>,
    /// The lowest storm above the chick's feet that is neither gone nor below the board.
    pub(super) storm: Lanes<Cloud>,
    /// One bit for each slot that holds a storm that is not gone.
    pub(super) storm_slots: Lanes<u64>,
    /// A copy of the eight clouds round the cursor, so that most steps leave the stack cold.
    pub(super) windows: Lanes<[Cloud; WINDOW]>,
    pub(super) deferred: Deferred,
    pub(super) stacks: Lanes<Stack>,
    pub(super) growth: Lanes<Growth>,
}

/// The games whose stack must be visited between their step and their observation.
#[derive(Clone, Copy, Default)]
pub(super) struct Deferred {
    /// The window has moved.
    pub copy_window: u64,
    /// The board needs more rows.
    pub grow: u64,
    /// The window is too small to tell where the chick is, or which storm it sees.
    pub search: u64,
}

/// What a game needs only when its level grows, or a cloud goes.
#[derive(Clone, Copy)]
pub(super) struct Growth {
    pub generator: Generator,
    pub origin_px: i64,
    /// The slot after the highest cloud.
    pub end: usize,
    pub vanished: Vanished,
}

impl Default for SkyState {
    fn default() -> Self {
        let generator = Generator::new(0, Rules::default().layout());
        let growth = Growth { generator, origin_px: 0, end: BOTTOM, vanished: Vanished::default() };
        Self {
            chicks: Chicks::EMPTY,
            altitude: [0; LANES],
            ceiling: [0; LANES],
            cursor: [BOTTOM as u32; LANES],
            storm: [Cloud::FAR_ABOVE; LANES],
            storm_slots: [0; LANES],
            windows: [[Cloud::FAR_ABOVE; WINDOW]; LANES],
            deferred: Deferred::default(),
            stacks: [Stack::EMPTY; LANES],
            growth: [growth; LANES],
        }
    }
}

impl BlockState for SkyState {
    #[inline(always)]
    fn chicks(&self) -> &Chicks {
        &self.chicks
    }

    #[inline(always)]
    fn origin_px(&self, lane: usize) -> i64 {
        self.growth[lane].origin_px
    }
}

/// One game from a snapshot or a row. The rest of its state follows from this.
pub(super) struct Restored<'a> {
    pub pose: Pose,
    pub origin_px: i64,
    pub rng_state: u128,
    pub last_storm: Cloud,
    pub vanished: Vanished,
    pub end: usize,
    pub slots: &'a [Cloud; SLOTS],
}

impl Restored<'_> {
    /// Checks all but the clouds themselves, which must be in range already.
    #[inline(always)]
    pub fn check(&self, game: &Arrival<Rules>) -> Result<()> {
        ensure!(game.level <= MAX_LEVEL, "its level is out of range");
        ensure!(game.outcome != Outcome::Goal, "the endless game has no goal");
        ensure!((0..HIGHEST_ORIGIN_PX).contains(&self.origin_px), "its height is out of range");
        ensure!(self.rng_state % 2 == 1, "its level generator is in no reachable state");
        self.pose.check(game.rules.physics(), game.outcome, HIGHEST_TOP_PX * PX)?;
        self.vanished.check(HIGHEST_TOP_PX)?;
        let (first, last) = (self.slots[BOTTOM], self.slots[self.end - 1]);
        let highest_px = last.top_px() + game.rules.layout().lowest_storm_px + STORM_SPREAD_PX;
        let storm = self.last_storm;
        ensure!(
            storm.x() < BOARD_WIDTH_PX
                && (-STORM_HEADROOM_PX..=highest_px).contains(&storm.top_px()),
            "its last storm is out of range"
        );
        let best = self.pose.chick.best;
        ensure!(
            first.top() <= best && last.top() >= best + HALF_BOARD_PX * PX && last.is(Kind::White),
            "its clouds do not fill the board"
        );
        Ok(())
    }
}

impl SkyState {
    #[inline(always)]
    pub(super) fn restore<S: Simd>(
        &mut self,
        simd: S,
        lane: usize,
        game: &Restored,
        rules: &Rules,
    ) {
        let Restored { pose, origin_px, rng_state, last_storm, vanished, end, slots } = *game;
        self.chicks.place(lane, pose, rules.physics());
        self.stacks[lane].0.copy_from_slice(slots);
        let (altitude_px, white) = (rules.layout().altitude_px(origin_px), slots[end - 1]);
        let generator = Generator {
            rng_state,
            altitude_px,
            white_x: white.x(),
            white_top_px: white.top_px(),
            storm: last_storm,
        };
        self.growth[lane] = Growth { generator, origin_px, end, vanished };
        self.ceiling[lane] = white.top();
        self.set_altitude(lane);

        let board_bottom = pose.chick.best - HALF_BOARD_PX * PX;
        let (mut storms, mut passed, mut unseen) = (0, 0, 0);
        for first in (0..SLOTS).step_by(GROUP) {
            let clouds =
                Cloud(Vector::from_slice(simd, bytemuck::cast_slice(&slots[first..][..GROUP])));
            storms |= clouds.is(Kind::Storm).to_bitmask() << first;
            passed |= clouds.top().simd_le(pose.chick.y).to_bitmask() << first;
            unseen |= clouds.top().simd_lt(board_bottom).to_bitmask() << first;
        }
        self.storm_slots[lane] = storms;
        self.place_cursor(lane, passed.count_ones(), unseen.count_ones());
    }
}
