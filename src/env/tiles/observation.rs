//! The chick's state, and a window of the tiles round it.
//!
//! All but the first eight values are 0 or 1. They are worked out as bits, for sixteen games at a
//! time, and only then spread into each game's floats.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};
use std::ops::Range;

use super::{TileState, Tiles};
use crate::env::lanes::{GROUP, Vector, load, rows_of};
use crate::game::tiles::{COLUMNS, TILE, TILE_PX, TILES, column_at, row_at};

/// Floats in an observation: the head, the chick's column one-hot, and the window.
pub const LEN: usize = HEAD + COLUMNS + ROWS * TILES.len() * COLUMNS;
const HEAD: usize = 8;
const ROWS_BELOW: usize = 4;
const ROWS: usize = 11;
const WORDS: usize = LEN / 32;

impl Tiles {
    #[inline(always)]
    pub(super) fn write_observations<S: Simd>(
        &self,
        simd: S,
        state: &TileState,
        lanes: Range<usize>,
        out: &mut [f32],
    ) {
        const { assert!(LEN == 32 * WORDS) };
        let mut targets = out.as_chunks_mut::<LEN>().0.iter_mut();
        for group in lanes.start / GROUP..lanes.end.div_ceil(GROUP) {
            let heads: [[f32; HEAD]; GROUP] = bytemuck::cast(heads(simd, state, group));
            let bits = self.bits(simd, state, group);
            let members = lanes.start.max(group * GROUP)..lanes.end.min((group + 1) * GROUP);
            for (lane, target) in members.zip(&mut targets) {
                expand(simd, &bits, lane % GROUP, target);
                target[..HEAD].copy_from_slice(&heads[lane % GROUP]);
            }
        }
    }

    /// A group's observations as bits, with zeros for the head.
    #[inline(always)]
    fn bits<S: Simd>(&self, simd: S, state: &TileState, group: usize) -> [[i32; GROUP]; WORDS] {
        let (chick, zero) = (state.chicks.group(simd, group), i32x16::splat(simd, 0));
        let (column, lowest) = (column_at(chick.x), row_at(chick.y) - ROWS_BELOW as i32);
        let half = COLUMNS as i32 / 2;
        let leftmost = column.simd_lt(half).select(column + COLUMNS as i32, column) - half;
        let mut rows = state.rows::<S, ROWS>(simd, self.maps.slots(), group, lowest);
        for number in 0..ROWS {
            let mut is_shown = chick.board_holds((lowest + (number as i32 + 1)) * TILE);
            if number == ROWS - 1 {
                // It is above the board only once a fast chick has risen into a storm. The ids fix
                // that it is then hidden only if some tile is gone.
                is_shown |= !state.has_gone_tiles(simd, group);
            }
            let hidden = is_shown.select(zero, rows[number].layers().clouds());
            rows[number] = rows[number].without(hidden);
        }

        let mut words = [zero; WORDS + 1];
        put(&mut words, HEAD, i32x16::splat(simd, 1) << column);
        for below in 0..ROWS {
            let layers = rows[ROWS - 1 - below].rotated(leftmost).layers();
            // A word has room for three planes.
            let mut planes = [zero; 2];
            for plane in 0..TILES.len() {
                planes[plane / 3] |= layers.of(TILES[plane].role) << (plane % 3 * COLUMNS) as u32;
            }
            let first = HEAD + COLUMNS + below * TILES.len() * COLUMNS;
            put(&mut words, first, planes[0]);
            put(&mut words, first + 3 * COLUMNS, planes[1]);
        }
        let mut arrays = [[0; GROUP]; WORDS];
        for word in 0..WORDS {
            words[word].store_array(&mut arrays[word]);
        }
        arrays
    }
}

/// Writes up to 31 bits into the words, from bit `first` on.
#[inline(always)]
fn put<S: Simd>(words: &mut [Vector<S>; WORDS + 1], first: usize, bits: Vector<S>) {
    let (word, shift) = (first / 32, (first % 32) as u32);
    words[word] |= bits << shift;
    words[word + 1] |= bits >> (32 - shift).min(31);
}

/// The first values of a group's observations, game after game.
#[inline(always)]
fn heads<S: Simd>(simd: S, state: &TileState, group: usize) -> [[f32; 2 * HEAD]; GROUP / 2] {
    #[inline(always)]
    fn float<S: Simd>(value: Vector<S>) -> f32x16<S> {
        value.to_float()
    }
    let chick = state.chicks.group(simd, group);
    let [speed, depth, steering, x] = state.chicks.observe(simd, group);
    let (origin_row, row_count) =
        (load(simd, &state.origin_row, group), load(simd, &state.row_count, group));
    let pairs = rows_of([
        speed,
        depth,
        (float(origin_row) / float(row_count)).min(1.0),
        steering,
        x,
        float(chick.x - column_at(chick.x) * TILE_PX - TILE_PX / 2) / (TILE_PX / 2) as f32,
        float(chick.y - row_at(chick.y) * TILE) / TILE as f32,
        float(load(simd, &state.standing, group)),
    ]);
    let mut arrays = [[0.0; 2 * HEAD]; GROUP / 2];
    for pair in 0..GROUP / 2 {
        pairs[pair].store_array(&mut arrays[pair]);
    }
    arrays
}

/// Writes each bit of one member of a group as 0 or 1.
#[inline(always)]
fn expand<S: Simd>(simd: S, bits: &[[i32; GROUP]; WORDS], member: usize, floats: &mut [f32; LEN]) {
    let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
    let floats = floats.as_chunks_mut::<16>().0;
    for part in 0..2 * WORDS {
        let word = bits[part / 2][member];
        let flags = mask32x16::from_bitmask(simd, ((word >> (part % 2 * 16)) as u16).into());
        flags.select(one, zero).store_array(&mut floats[part]);
    }
}
