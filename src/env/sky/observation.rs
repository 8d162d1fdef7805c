//! The 48 floats that describe the chick and the clouds near it, and the way back from them.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};
use std::ops::Range;

use super::stack::WINDOW;
use super::state::SkyState;
use crate::env::chicks::{fraction, ratio, speed_range};
use crate::env::lanes::{GROUP, LANES, load, rows_of};
use crate::game::level::FULL_DIFFICULTY_PX;
use crate::game::motion::{
    BOARD_WIDTH_PX, HALF_BOARD_PX, PX, anchor, offset, offset_from_anchor, wrap,
};
use crate::game::tick::FATAL_FALL;
use crate::game::{Chick, Cloud, Kind, Physics};

/// Floats in an observation.
pub const LEN: usize = HEAD + 5 * WINDOW;
/// Floats before the cloud columns.
const HEAD: usize = 8;
const DX_RANGE_PX: i32 = BOARD_WIDTH_PX / 2;
const DY_RANGE: i32 = HALF_BOARD_PX * PX;
const STORM_DY_RANGE: i32 = 2 * DY_RANGE;

impl SkyState {
    #[inline(always)]
    pub(super) fn observe<S: Simd>(
        &self,
        simd: S,
        lanes: Range<usize>,
        flash_ticks: Option<i32>,
        out: &mut [f32],
    ) {
        let rows = out.as_chunks_mut::<LEN>().0;
        for group in lanes.start / GROUP..lanes.end.div_ceil(GROUP).min(LANES / GROUP) {
            let (first, mut chick) = (group * GROUP, self.chicks.group(simd, group));
            let altitude = load(simd, &self.altitude, group) + chick.best;
            if let Some(ticks) = flash_ticks {
                // In the dark, look at a board that is far from every cloud.
                let lit = self.chicks.group_physics(simd, group).launched_within(chick.v, ticks);
                chick.best = lit.select(chick.best, i32x16::splat(simd, -(1 << 30)));
            }
            let heads = self.heads(simd, group, chick, altitude);
            let chicks = Chick { x: *anchor(chick.x), y: *chick.y, v: *chick.v, best: *chick.best };
            // From memory, a value is spread over a vector by a load, which spares a shuffle.
            let chicks = std::hint::black_box(&chicks);
            if let Some(whole) = rows
                .get_mut(first.wrapping_sub(lanes.start)..)
                .and_then(|rows| rows.first_chunk_mut::<GROUP>())
            {
                for (pair, [left, right]) in whole.as_chunks_mut().0.iter_mut().enumerate() {
                    let vectors = self.pair(simd, first + 2 * pair, chicks, heads[pair]);
                    write_row(left, &vectors, false);
                    write_row(right, &vectors, true);
                }
                continue;
            }
            for lane in lanes.start.max(first)..lanes.end.min(first + GROUP) {
                let vectors = self.pair(simd, lane & !1, chicks, heads[lane % GROUP / 2]);
                write_row(&mut rows[lane - lanes.start], &vectors, lane % 2 == 1);
            }
        }
    }

    /// The floats before the columns, for each two games of a group.
    #[inline(always)]
    fn heads<S: Simd>(
        &self,
        simd: S,
        group: usize,
        chick: Chick<i32x16<S>>,
        altitude: i32x16<S>,
    ) -> [f32x16<S>; GROUP / 2] {
        let storm = Cloud(load(simd, &self.storm, group));
        let [speed, depth, steer, x] = self.chicks.observe(simd, group);
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        let seen = chick.board_holds(storm.top());
        rows_of([
            speed,
            depth,
            ratio(altitude, FULL_DIFFICULTY_PX * PX),
            steer,
            x,
            seen.select(one, zero),
            seen.select(fraction(offset(chick.x, storm.x()), DX_RANGE_PX), zero),
            seen.select(ratio(storm.top() - chick.y, STORM_DY_RANGE), zero),
        ])
    }

    /// The six rows of eight floats for two games at once: `pair` and the next. `chicks` are those
    /// of their group, as [`SkyState::observe`] has prepared them.
    #[inline(always)]
    fn pair<S: Simd>(
        &self,
        simd: S,
        pair: usize,
        chicks: &Chick<[i32; GROUP]>,
        heads: f32x16<S>,
    ) -> [f32x16<S>; 6] {
        const ONE: i32 = 1f32.to_bits() as i32;
        let (x, y) = (both(simd, &chicks.x, pair % GROUP), both(simd, &chicks.y, pair % GROUP));
        let chick = Chick { x, y, v: y, best: both(simd, &chicks.best, pair % GROUP) };
        let windows = bytemuck::cast_slice(&self.windows[pair..pair + 2]);
        let clouds = Cloud(i32x16::from_slice(simd, windows));
        let shown = Cloud(chick.board_holds(clouds.top()).select(clouds.0, i32x16::splat(simd, 0)));
        let (visible, zero) = (shown.is_present(), f32x16::splat(simd, 0.0));
        [
            heads,
            visible.select(fraction(offset_from_anchor(x, clouds.x()), DX_RANGE_PX), zero),
            visible.select(ratio(clouds.top() - y, DY_RANGE), zero),
            shown.value_if(Kind::White, ONE).bitcast(),
            shown.value_if(Kind::Gray, ONE).bitcast(),
            shown.value_if(Kind::Storm, ONE).bitcast(),
        ]
    }
}

/// Two lanes' values, each spread over its half of a vector.
#[inline(always)]
fn both<S: Simd>(simd: S, values: &[i32], pair: usize) -> i32x16<S> {
    let (left, right) = (i32x16::splat(simd, values[pair]), i32x16::splat(simd, values[pair + 1]));
    mask32x16::from_bitmask(simd, 0xff).select(left, right)
}

#[inline(always)]
fn write_row<S: Simd>(row: &mut [f32; LEN], pair: &[f32x16<S>; 6], second: bool) {
    for (floats, [a, b]) in row.as_chunks_mut().0.iter_mut().zip(pair.as_chunks().0) {
        let (a, b) = (a.split(), b.split());
        if second { a.1.combine(b.1) } else { a.0.combine(b.0) }.store_array(floats);
    }
}

/// What an observation tells of the game, exactly, from an origin at some whole pixel.
pub struct Sighting {
    /// The chick.
    pub chick: Chick,
    clouds: [Cloud; WINDOW + 1],
    count: usize,
}

impl Sighting {
    /// Reads an observation back. Values that no game gives are clamped into range.
    #[inline]
    pub fn new(observation: &[f32; LEN], physics: Physics) -> Self {
        let x = wrap(scaled(observation[4], DX_RANGE_PX) + DX_RANGE_PX);
        let column = |row: usize, column: usize| observation[HEAD + row * WINDOW + column];
        let mut seen = [(Kind::White, 0, 0); WINDOW + 1];
        let mut count = 0;
        for index in 0..WINDOW {
            let (white, storm) = (column(2, index) > 0.5, column(4, index) > 0.5);
            let kind = if storm { Kind::Storm } else { Kind::White };
            let dy = scaled(column(1, index), DY_RANGE);
            seen[count] = (kind, scaled(column(0, index), DX_RANGE_PX), dy);
            count += usize::from((white | storm) & (dy.abs() < DY_RANGE));
        }
        let storm_dy = scaled(observation[7], STORM_DY_RANGE);
        seen[count] = (Kind::Storm, scaled(observation[6], DX_RANGE_PX), storm_dy);
        let in_columns =
            seen[..count].iter().any(|&(kind, _, dy)| (kind == Kind::Storm) & (dy > 0));
        count += usize::from((observation[5] > 0.5) & !in_columns);

        // Tops are whole pixels, so any one of them gives the chick's fraction of a pixel.
        let y = (-seen[0].2).rem_euclid(PX);
        let v = scaled(observation[0], speed_range(physics) as i32);
        let chick = Chick { x, y, v, best: y - scaled(observation[1], FATAL_FALL).min(0) };
        let clouds = seen
            .map(|(kind, dx, dy)| Cloud::new(kind, wrap(x + dx), (y + dy + PX / 2).div_euclid(PX)));
        Self { chick, clouds, count }
    }

    /// The white and storm clouds in rising order. Gray ones never change a flight.
    #[inline]
    pub fn clouds(&self) -> &[Cloud] {
        &self.clouds[..self.count]
    }
}

/// Undoes [`ratio`], with the same rounded reciprocal.
#[inline(always)]
fn scaled(value: f32, range: i32) -> i32 {
    let exact = f64::from(value) * (1.0 / f64::from(1.0 / range as f32));
    ((exact + 0.5f64.copysign(exact)) as i32).clamp(-range, range)
}
