//! Lays sprites over a frame, a vector of bytes at a time, whatever the channels mean.

use fearless_simd::{prelude::*, u8x32, u16x16};
use std::ops::Range;

/// Bytes that one blend takes. A sprite's planes are padded by this much.
pub const CHUNK: usize = 32;

/// One sub-pixel position of a sprite: two planes with rows of `row_len` bytes.
#[derive(Clone, Copy)]
pub struct Planes<'a> {
    /// Premultiplied.
    pub colour: &'a [u8],
    /// How much of what is behind each byte shows, from 0 to 255.
    pub clear: &'a [u8],
    pub row_len: usize,
    pub rows: usize,
}

/// Draws with the top left at `row` and byte `left`. Rows are clipped, and bytes wrap round.
#[inline(always)]
pub fn blit<S: Simd>(
    simd: S,
    frame: &mut [u8],
    line: usize,
    lines: usize,
    sprite: Planes,
    row: i32,
    left: usize,
) {
    let rows = (-row).max(0) as usize..(lines as i32 - row).clamp(0, sprite.rows as i32) as usize;
    let (mut from, mut to) = (0, left);
    while from < sprite.row_len {
        let count = CHUNK.min(sprite.row_len - from).min(line - to);
        let first = (row + rows.start as i32) as usize * line + to;
        strip(simd, frame, first, line, sprite, rows.clone(), from, count);
        from += count;
        to = if to + count == line { 0 } else { to + count };
    }
}

/// Blends `count` bytes of each row, from byte `from` of the sprite and `at` of the frame.
#[inline(always)]
#[allow(clippy::too_many_arguments, reason = "it is one loop, cut out of `blit` to name it")]
fn strip<S: Simd>(
    simd: S,
    frame: &mut [u8],
    mut at: usize,
    line: usize,
    sprite: Planes,
    rows: Range<usize>,
    from: usize,
    count: usize,
) {
    let inside = u8x32::from_fn(simd, |index| index as u8).simd_lt(count as u8);
    for row in rows {
        let source = row * sprite.row_len + from;
        let colour = u8x32::from_slice(simd, &sprite.colour[source..source + CHUNK]);
        let clear = u8x32::from_slice(simd, &sprite.clear[source..source + CHUNK]);
        if let Some(target) = frame.get_mut(at..at + CHUNK) {
            let behind = u8x32::from_slice(simd, target);
            inside.select(over(colour, clear, behind), behind).store_slice(target);
        } else {
            let mut behind = u8x32::splat(simd, 0);
            behind.as_mut_slice()[..count].copy_from_slice(&frame[at..at + count]);
            frame[at..at + count].copy_from_slice(&over(colour, clear, behind).as_slice()[..count]);
        }
        at += line;
    }
}

/// Even and odd bytes are scaled in place, as halves of 16-bit lanes, which needs no shuffle.
#[inline(always)]
fn over<S: Simd>(colour: u8x32<S>, clear: u8x32<S>, behind: u8x32<S>) -> u8x32<S> {
    let (clear, behind): (u16x16<S>, u16x16<S>) = (clear.bitcast(), behind.bitcast());
    let even = ((behind & 0xff) * ((clear & 0xff) + 1)) >> 8;
    let odd = ((behind >> 8) * ((clear >> 8) + 1)) & 0xff00;
    colour.saturating_add((even | odd).bitcast::<u8x32<S>>())
}
