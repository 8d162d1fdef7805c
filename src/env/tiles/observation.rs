//! The chick's state, and a window of the tiles round it.

use fearless_simd::{f32x16, mask32x16, prelude::*};
use std::ops::Range;

use super::{TileState, Tiles};
use crate::env::lanes::GROUP;
use crate::game::motion::PX;
use crate::game::tiles::{COLUMNS, Climber, GONE_ROWS, Map, Role, Row, TILE_PX, TILES, row_at};

/// Floats in an observation: the head, the chick's column one-hot, and the window.
pub const LEN: usize = HEAD + COLUMNS + ROWS * ROW_LEN;
const HEAD: usize = 8;
const ROWS_ABOVE: i32 = 6;
const ROWS: usize = 11;
const ROW_LEN: usize = TILES.len() * COLUMNS;
const TILE: i32 = TILE_PX * PX;

impl Tiles {
    #[inline(always)]
    pub(super) fn write_observations<S: Simd>(
        &self,
        simd: S,
        state: &TileState,
        lanes: Range<usize>,
        out: &mut [f32],
    ) {
        let mut shared = state.chicks.observe(simd, lanes.start / GROUP);
        for (lane, out) in lanes.zip(out.as_chunks_mut::<LEN>().0) {
            if lane % GROUP == 0 {
                shared = state.chicks.observe(simd, lane / GROUP);
            }
            let (climber, map) = (state.climber(lane), self.map(state, lane));
            let (chick, member) = (climber.chick, lane % GROUP);
            let head = [
                shared[0][member],
                shared[1][member],
                (climber.origin_row as f32 / map.rows().end as f32).min(1.0),
                shared[2][member],
                shared[3][member],
                (chick.x % TILE_PX - TILE_PX / 2) as f32 / (TILE_PX / 2) as f32,
                (chick.y - row_at(chick.y) * TILE) as f32 / TILE as f32,
                f32::from(u8::from(climber.standing)),
            ];
            let column = (chick.x / TILE_PX) as usize;
            let leftmost = (column + COLUMNS - COLUMNS / 2) % COLUMNS;
            let mut bits = [0; LEN / 8 + 8];
            // The bits that do not fill a byte yet wait in a register.
            let (mut waiting, mut written) = (1 << (HEAD + column), 0);
            for (below, row) in window(&climber, map).into_iter().rev().enumerate() {
                let first = HEAD + COLUMNS + below * ROW_LEN;
                waiting |= row.turned(leftmost).0 << (first - 8 * written);
                bits[written..written + 8].copy_from_slice(&waiting.to_le_bytes());
                let whole = (first + ROW_LEN) / 8 - written;
                (waiting, written) = (waiting >> (8 * whole), written + whole);
            }
            expand_mask(simd, &bits, out);
            out[..HEAD].copy_from_slice(&head);
        }
    }
}

/// The rows round the chick from the lowest, without the clouds that are gone or below the board.
#[inline(always)]
fn window(climber: &Climber, map: &Map) -> [Row; ROWS] {
    let lowest = row_at(climber.chick.y) + ROWS_ABOVE + 1 - ROWS as i32;
    let mut rows = map.run::<ROWS>(climber.origin_row + lowest);
    if climber.gone != [0; GONE_ROWS] || !climber.chick.board_holds((lowest + 1) * TILE) {
        let clouds = Row::planes(|role| matches!(role, Role::Cloud(_)));
        for (number, row) in (lowest..).zip(&mut rows) {
            let unseen = if climber.chick.board_holds((number + 1) * TILE) { 0 } else { clouds };
            *row = Row(climber.left_of(*row, number).0 & !unseen);
        }
    }
    rows
}

/// Writes each bit as 0 or 1.
#[inline(always)]
fn expand_mask<S: Simd>(simd: S, bits: &[u8], floats: &mut [f32; LEN]) {
    const { assert!(LEN.is_multiple_of(16) && HEAD + COLUMNS + ROW_LEN < 64) };
    let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
    for (floats, &pair) in floats.as_chunks_mut().0.iter_mut().zip(bits.as_chunks().0) {
        let flags = mask32x16::from_bitmask(simd, u16::from_le_bytes(pair).into());
        flags.select(one, zero).store_array(floats);
    }
}
