//! The chick's state, and a window of the tiles round it.

use fearless_simd::{f32x16, mask32x16, prelude::*};
use std::ops::Range;

use super::{Climbs, Tiles};
use crate::env::lanes::GROUP;
use crate::game::motion::PX;
use crate::game::tiles::{COLUMNS, Role, TILE_PX, TILES};

/// Floats in an observation.
pub const LEN: usize = HEAD + (ROWS_ABOVE + 1 + ROWS_BELOW) as usize * ROW_LEN;
const HEAD: usize = 8;
const ROWS_ABOVE: i32 = 6;
const ROWS_BELOW: i32 = 4;
const ROW_LEN: usize = TILES.len() * COLUMNS;
const TILE: i32 = TILE_PX * PX;

impl Tiles {
    #[inline(always)]
    pub(super) fn write_observations<S: Simd>(
        &self,
        simd: S,
        games: &Climbs,
        lanes: Range<usize>,
        out: &mut [f32],
    ) {
        let mut shared = games.chicks.observe(simd, lanes.start / GROUP);
        for (lane, out) in lanes.zip(out.as_chunks_mut::<LEN>().0) {
            if lane % GROUP == 0 {
                shared = games.chicks.observe(simd, lane / GROUP);
            }
            let (climber, map) = (games.climber(lane), self.map(games, lane));
            let (chick, member) = (climber.chick, lane % GROUP);
            out[..HEAD].copy_from_slice(&[
                shared[0][member],
                shared[1][member],
                (climber.origin_row as f32 / map.rows().end as f32).min(1.0),
                shared[2][member],
                shared[3][member],
                (chick.x % TILE_PX - TILE_PX / 2) as f32 / (TILE_PX / 2) as f32,
                chick.y.rem_euclid(TILE) as f32 / TILE as f32,
                f32::from(u8::from(climber.standing)),
            ]);
            let leftmost = ((chick.x / TILE_PX) as usize + COLUMNS - COLUMNS / 2) % COLUMNS;
            let top_row = chick.y.div_euclid(TILE) + ROWS_ABOVE;
            for (below, floats) in (0..).zip(out[HEAD..].as_chunks_mut::<ROW_LEN>().0) {
                let mut row = climber.row(map, top_row - below);
                if !chick.board_holds((top_row - below + 1) * TILE) {
                    row = row.without(row.columns(|role| matches!(role, Role::Cloud(_))));
                }
                spell(simd, row.turned(leftmost).0, floats);
            }
        }
    }
}

/// Writes each bit as 0 or 1. The last vector overlaps the one before.
#[inline(always)]
fn spell<S: Simd>(simd: S, bits: u64, floats: &mut [f32; ROW_LEN]) {
    let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
    for vector in 0..ROW_LEN.div_ceil(16) {
        let first = (16 * vector).min(ROW_LEN - 16);
        let flags = mask32x16::from_bitmask(simd, bits >> first & 0xffff);
        flags.select(one, zero).store_slice(&mut floats[first..first + 16]);
    }
}
