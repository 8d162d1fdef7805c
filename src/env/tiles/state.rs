//! A block of games on maps, and how their tiles are fetched for a vector pass.

use fearless_simd::{i32x8, i32x16, mask32x16, prelude::*};

use crate::env::chicks::Chicks;
use crate::env::lanes::{GROUP, LANES, Lanes, Vector, columns_of_pairs, load, store};
use crate::env::vanished::Vanished;
use crate::env::world::{BlockState, Tuning};
use crate::game::int::Int;
use crate::game::tiles::{Climber, GONE_ROWS, Map, Row, TILE_PX, TileRules};

/// Sixty-four [`Climber`]s, and what they need of their maps.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TileState {
    pub(super) chicks: Chicks,
    /// Where in the world's table the map is.
    pub(super) slot: Lanes<u32>,
    pub(super) origin_row: Lanes<i32>,
    /// 0 or 1.
    pub(super) standing: Lanes<i32>,
    gone: [Lanes<i32>; GONE_ROWS],
    /// The map's rows from the start's up.
    pub(super) row_count: Lanes<i32>,
    /// On a map with no goal, a row that is never reached.
    pub(super) lowest_goal_row: Lanes<i32>,
    pub(super) vanished: Lanes<Vanished>,
}

impl Default for TileState {
    fn default() -> Self {
        Self {
            chicks: Chicks::EMPTY,
            slot: [0; LANES],
            origin_row: [0; LANES],
            standing: [0; LANES],
            gone: [[0; LANES]; GONE_ROWS],
            row_count: [1; LANES],
            lowest_goal_row: [0; LANES],
            vanished: [Vanished::default(); LANES],
        }
    }
}

impl BlockState for TileState {
    fn chicks(&self) -> &Chicks {
        &self.chicks
    }

    fn origin_px(&self, lane: usize) -> i64 {
        (self.origin_row[lane] * TILE_PX).into()
    }
}

impl Tuning<TileRules> for TileState {
    const HOT_BYTES: usize = std::mem::offset_of!(Self, vanished);
}

impl TileState {
    #[inline(always)]
    pub(super) fn set_map(&mut self, lane: usize, slot: u32, map: &Map) {
        self.slot[lane] = slot;
        self.row_count[lane] = map.rows().end;
        self.lowest_goal_row[lane] = map.lowest_goal_row().unwrap_or(i32::MAX);
    }

    #[inline(always)]
    pub(super) fn climber(&self, lane: usize) -> Climber {
        let mut gone = [0; GONE_ROWS];
        for depth in 0..GONE_ROWS {
            gone[depth] = self.gone[depth][lane] as u16;
        }
        let (origin_row, standing) = (self.origin_row[lane], self.standing[lane] != 0);
        Climber { chick: self.chicks.get(lane), origin_row, standing, gone }
    }

    #[inline(always)]
    pub(super) fn set_climber(&mut self, lane: usize, climber: Climber) {
        self.chicks.set(lane, climber.chick);
        self.origin_row[lane] = climber.origin_row;
        self.standing[lane] = climber.standing.into();
        for depth in 0..GONE_ROWS {
            self.gone[depth][lane] = climber.gone[depth].into();
        }
    }

    /// For each lane of a group, the tiles that are left in `N` rows, from its `lowest` up.
    /// That is counted from the origin's row, and is from -15 to 0. `N` is at most 16.
    #[inline(always)]
    pub(super) fn rows<S: Simd, const N: usize>(
        &self,
        simd: S,
        maps: &[Map],
        group: usize,
        lowest: Vector<S>,
    ) -> [Row<Vector<S>>; N] {
        let first = (load(simd, &self.origin_row, group) + lowest).to_array();
        let (slots, zero) = (&self.slot[group * GROUP..][..GROUP], i32x16::splat(simd, 0));
        let mut halves = [[zero; GROUP / 2]; 2];
        for pair in 0..GROUP / 2 {
            let (even, odd) = (2 * pair, 2 * pair + 1);
            let even = halves_of(&maps[slots[even] as usize], first[even]);
            let odd = halves_of(&maps[slots[odd] as usize], first[odd]);
            for half in 0..N.div_ceil(8) {
                halves[half][pair] = i32x8::load_array_ref(simd, &even[half])
                    .combine(i32x8::load_array_ref(simd, &odd[half]));
            }
        }
        let mut rows = [Row(zero); N];
        for half in 0..N.div_ceil(8) {
            let columns = columns_of_pairs(halves[half]);
            for number in 8 * half..N.min(8 * half + 8) {
                rows[number] = Row(columns[number % 8]);
            }
        }

        // From row -15 up, so that a shift by `lowest + 15` lines it up with `rows`.
        let mut gone = [zero; 16];
        for depth in 0..GONE_ROWS {
            gone[15 - depth] = load(simd, &self.gone[depth], group);
        }
        if self.has_gone_tiles(simd, group).any_true() {
            shift_down(&mut gone, lowest + 15);
            for number in 0..N {
                rows[number] = rows[number].without(gone[number]);
            }
        }
        rows
    }

    #[inline(always)]
    pub(super) fn has_gone_tiles<S: Simd>(&self, simd: S, group: usize) -> mask32x16<S> {
        let mut all = i32x16::splat(simd, 0);
        for depth in 0..GONE_ROWS {
            all |= load(simd, &self.gone[depth], group);
        }
        all.simd_ne(0)
    }

    /// Moves each origin of a group up by its number of `rows`, from 0 to 15.
    #[inline(always)]
    pub(super) fn raise_origins<S: Simd>(&mut self, simd: S, group: usize, rows: Vector<S>) {
        store(load(simd, &self.origin_row, group) + rows, &mut self.origin_row, group);
        let mut rising = [rows; GONE_ROWS];
        for depth in 0..GONE_ROWS {
            rising[GONE_ROWS - 1 - depth] = load(simd, &self.gone[depth], group);
        }
        shift_down(&mut rising, rows);
        for depth in 0..GONE_ROWS {
            store(rising[GONE_ROWS - 1 - depth], &mut self.gone[depth], group);
        }
    }
}

/// Sixteen rows of a map, from `lowest` up.
#[inline(always)]
fn halves_of(map: &Map, lowest: i32) -> &[[i32; 8]; 2] {
    bytemuck::cast_ref(map.run::<16>(lowest))
}

/// In each lane, moves the values down the array by that lane's count, from 0 to 15. Zeros follow.
///
/// Lanes cannot index an array each in their own way, so this takes one select for each bit.
#[inline(always)]
fn shift_down<S: Simd, const N: usize>(values: &mut [Vector<S>; N], counts: Vector<S>) {
    #[inline(always)]
    fn by<S: Simd, const N: usize, const STEP: usize>(
        values: &mut [Vector<S>; N],
        counts: Vector<S>,
    ) {
        let (moves, zero) = (counts.has(STEP as i32), counts.constant(0));
        for index in 0..N {
            let next = if index + STEP < N { values[index + STEP] } else { zero };
            values[index] = moves.select(next, values[index]);
        }
    }
    by::<S, N, 8>(values, counts);
    by::<S, N, 4>(values, counts);
    by::<S, N, 2>(values, counts);
    by::<S, N, 1>(values, counts);
}
