//! The part of a level that a game keeps: it grows at the top and is dropped at the bottom.

use std::hint::select_unpredictable as select;

use super::state::{Growth, SkyState};
use crate::env::chicks::TICK_TRAVEL_BOUND;
use crate::env::vanished::Vanished;
use crate::game::level::{FULL_DIFFICULTY_PX, Generator, Layout};
use crate::game::motion::{HALF_BOARD_PX, PX};
use crate::game::tick::FATAL_FALL;
use crate::game::{Cloud, Kind};

/// Clouds in the window round the chick: four up to its feet, and four above.
pub const WINDOW: usize = 8;
/// The lowest cloud's slot. Fillers lie below it and above `TOP`, so every window is whole.
pub const BOTTOM: usize = WINDOW / 2;
/// One past the last slot that a cloud may take.
pub const TOP: usize = SLOTS - 3;
/// Clouds this far below the best height can never again be in the window's upper half.
pub const KEPT_DEPTH: i32 = FATAL_FALL + TICK_TRAVEL_BOUND;
/// Fewer would visit the stack more often, and more would make rows that are never seen. There is
/// always room: under 670 px are kept, which hold at most 28 clouds, and a row adds at most two.
const ROWS_AT_ONCE: usize = 4;
/// Where no storm can cut it short, the first jump needs about this many, so they are made at once.
const CALM_FIRST_ROWS: usize = 8;
pub const SLOTS: usize = 48;
/// A full stack at the widest gaps stays below this.
pub const HIGHEST_TOP_PX: i32 = (TOP as i32) * HALF_BOARD_PX;

/// Clouds in rising order.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Stack(pub [Cloud; SLOTS]);

impl Stack {
    pub const EMPTY: Self = {
        let mut slots = [Cloud::FAR_ABOVE; SLOTS];
        *slots.first_chunk_mut().unwrap() = [Cloud::FAR_BELOW; BOTTOM];
        Self(slots)
    };

    /// The slot of the first cloud whose top is above `y`, sought from `cursor`.
    pub fn seek(&self, cursor: u32, y: i32) -> usize {
        let mut slot = cursor as usize;
        while self.0[slot].top() <= y {
            slot += 1;
        }
        while self.0[slot - 1].top() > y {
            slot -= 1;
        }
        slot
    }
}

impl SkyState {
    /// The clouds that a game keeps, gone ones too.
    #[inline(always)]
    pub(super) fn clouds(&self, lane: usize) -> &[Cloud] {
        &self.stacks[lane].0[BOTTOM..self.growth[lane].end]
    }

    /// Lays out the bottom of a level.
    #[inline(always)]
    pub(super) fn start_level(&mut self, lane: usize, level: u64, layout: &Layout) {
        self.stacks[lane] = Stack::EMPTY;
        self.growth[lane] = Growth {
            generator: Generator::new(level, layout),
            origin_px: 0,
            end: BOTTOM + 1,
            vanished: Vanished::default(),
        };
        self.stacks[lane].0[BOTTOM] = self.growth[lane].generator.white();
        self.set_altitude(lane);
        self.ceiling[lane] = 0;
        self.storm_slots[lane] = 0;
        self.cursor[lane] = BOTTOM as u32 + 1;
        let is_calm = layout.start_height_px == 0;
        self.add_rows(lane, layout, if is_calm { CALM_FIRST_ROWS } else { ROWS_AT_ONCE });
        self.grow(lane, layout);
        self.copy_window(lane);
    }

    /// Makes rows until the board is full.
    #[inline(always)]
    pub(super) fn grow(&mut self, lane: usize, layout: &Layout) {
        while self.ceiling[lane] < self.chicks.best[lane] + HALF_BOARD_PX * PX {
            if self.growth[lane].end + 2 * ROWS_AT_ONCE > TOP {
                self.drop_bottom(lane);
            }
            self.add_rows(lane, layout, ROWS_AT_ONCE);
        }
    }

    #[inline(always)]
    fn add_rows(&mut self, lane: usize, layout: &Layout, count: usize) {
        let (growth, slots) = (&mut self.growth[lane], &mut self.stacks[lane].0);
        let mut generator = growth.generator;
        let (mut end, mut storm_slots) = (growth.end, self.storm_slots[lane]);
        for _ in 0..count {
            let row = generator.next_row(layout);
            let pair = &mut slots[end.min(TOP)..][..2];
            // Without a cloud between, the white one overwrites it.
            pair[0] = row.between;
            pair[usize::from(row.has_between)] = row.white;
            storm_slots |= u64::from(row.between.is(Kind::Storm)) << end;
            end += 1 + usize::from(row.has_between);
        }
        self.ceiling[lane] = generator.white_top_px * PX;
        self.storm_slots[lane] = storm_slots;
        (growth.generator, growth.end) = (generator, end);
    }

    /// Forgets the clouds far below the board, and moves the origin up to the best height.
    fn drop_bottom(&mut self, lane: usize) {
        let (growth, slots) = (&mut self.growth[lane], &mut self.stacks[lane].0);
        let lowest_kept = self.chicks.best[lane] - KEPT_DEPTH;
        let dropped = slots[BOTTOM..].iter().filter(|cloud| cloud.top() < lowest_kept).count();
        // Play never keeps too many to make room, but a forged row might.
        let dropped = dropped.max((growth.end + 2 * ROWS_AT_ONCE).saturating_sub(TOP));
        let shift_px = self.chicks.best[lane] / PX;
        growth.end -= dropped;
        slots.copy_within(BOTTOM + dropped.., BOTTOM);
        for (slot, cloud) in slots.iter_mut().enumerate().skip(BOTTOM) {
            *cloud = if slot < growth.end { cloud.lowered(shift_px) } else { Cloud::FAR_ABOVE };
        }
        growth.origin_px += i64::from(shift_px);
        growth.generator.raise_origin(shift_px);
        growth.vanished.lower(shift_px);
        self.storm_slots[lane] = self.storm_slots[lane] >> dropped >> BOTTOM << BOTTOM;
        self.cursor[lane] = self.cursor[lane].saturating_sub(dropped as u32).max(BOTTOM as u32);
        self.ceiling[lane] -= shift_px * PX;
        self.chicks.y[lane] -= shift_px * PX;
        self.chicks.best[lane] -= shift_px * PX;
        self.set_altitude(lane);
    }

    #[inline(always)]
    pub(super) fn set_altitude(&mut self, lane: usize) {
        let altitude_px = self.growth[lane].generator.altitude_px;
        self.altitude[lane] = altitude_px.min(FULL_DIFFICULTY_PX) * PX;
    }

    /// The lowest storm at or above a slot that is not gone.
    #[inline(always)]
    fn storm_from(&self, lane: usize, slot: u32) -> Cloud {
        let above = self.storm_slots[lane].wrapping_shr(slot);
        // With no storm, read a slot that is in the cache anyway.
        let slot = slot + select(above == 0, 0, above.trailing_zeros());
        select(above == 0, Cloud::FAR_ABOVE, self.stacks[lane].0[(slot as usize).min(SLOTS - 1)])
    }

    /// Refreshes the window and the storm above from the cursor.
    #[inline(always)]
    pub(super) fn copy_window(&mut self, lane: usize) {
        let first = (self.cursor[lane] as usize).wrapping_sub(BOTTOM).min(SLOTS - WINDOW);
        self.windows[lane].copy_from_slice(&self.stacks[lane].0[first..first + WINDOW]);
        self.storm[lane] = self.storm_from(lane, self.cursor[lane]);
    }

    /// Finds the cursor and the storm above for a chick that moved far or is leaving the board.
    #[cold]
    pub(super) fn relocate(&mut self, lane: usize) {
        let Self { chicks, stacks, .. } = &*self;
        let cursor = stacks[lane].seek(self.cursor[lane], chicks.y[lane]) as u32;
        let below_board = chicks.best[lane] - HALF_BOARD_PX * PX - 1;
        let unseen = stacks[lane].seek(cursor, below_board) as u32;
        self.place_cursor(lane, cursor, unseen);
    }

    /// Sets the cursor and what follows from it. `unseen` slots hold what is below the board.
    #[inline(always)]
    pub(super) fn place_cursor(&mut self, lane: usize, cursor: u32, unseen: u32) {
        self.cursor[lane] = cursor;
        self.copy_window(lane);
        self.storm[lane] = self.storm_from(lane, cursor.max(unseen));
    }

    /// Records that the cloud in a slot is gone.
    pub(super) fn remove(&mut self, lane: usize, slot: usize) {
        let cloud = self.stacks[lane].0[slot].touched();
        self.stacks[lane].0[slot] = cloud;
        self.storm_slots[lane] &= !(1 << slot);
        self.copy_window(lane);
        self.growth[lane].vanished.push(cloud, self.chicks.pose(lane).clock);
    }
}
