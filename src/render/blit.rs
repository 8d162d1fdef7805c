//! Lays sprites over a frame, a vector of bytes at a time, whatever the channels mean.

use fearless_simd::{prelude::*, u8x32, u16x16, u32x8};
use std::ops::Range;

/// Bytes that one blend takes. A sprite's planes are padded by this much.
pub const CHUNK: usize = 32;

/// A sprite's two planes, with rows of `row_len` bytes.
#[derive(Clone, Copy)]
pub struct Planes<'a> {
    /// Premultiplied.
    pub colour: &'a [u8],
    /// How much of what is behind each byte shows, from 0 to 255.
    pub transparency: &'a [u8],
    pub row_len: usize,
    pub rows: usize,
}

/// The pixels to draw on.
pub struct Frame<'a> {
    pub bytes: &'a mut [u8],
    pub row_len: usize,
    pub rows: usize,
}

/// Red, green, blue and a spare byte. For a gray frame, each of the three is the luma.
pub type Paint = [u8; 4];

/// What a gray sprite's white and black become.
#[derive(Debug, Clone, Copy)]
pub struct Tint {
    pub body: Paint,
    pub marks: Paint,
}

impl Tint {
    /// Leaves any sprite as it is.
    pub const NONE: Self = Self { body: [255; 4], marks: [0; 4] };
}

impl Frame<'_> {
    /// Draws with the top left at `row` and byte `left`. Rows are clipped, and bytes wrap round.
    #[inline(always)]
    pub fn blit<S: Simd>(
        &mut self,
        simd: S,
        sprite: Planes,
        tint: Option<Tint>,
        (row, left): (i32, usize),
    ) {
        let end = (self.rows as i32 - row).clamp(0, sprite.rows as i32);
        let rows = (-row).max(0) as usize..end as usize;
        let first_row = (row + rows.start as i32) as usize * self.row_len;
        let (mut from, mut to) = (0, left);
        while from < sprite.row_len {
            let count = CHUNK.min(sprite.row_len - from).min(self.row_len - to);
            self.blend(simd, first_row + to, sprite, tint, rows.clone(), from..from + count);
            from += count;
            to = if to + count == self.row_len { 0 } else { to + count };
        }
    }

    /// Blends at most a chunk of each row of the sprite, starting at byte `at` of the frame.
    #[inline(always)]
    fn blend<S: Simd>(
        &mut self,
        simd: S,
        mut at: usize,
        sprite: Planes,
        tint: Option<Tint>,
        rows: Range<usize>,
        Range { start: from, end }: Range<usize>,
    ) {
        let count = end - from;
        let inside = u8x32::from_fn(simd, |index| index as u8).simd_lt(count as u8);
        let Tint { body, marks } = tint.unwrap_or(Tint::NONE);
        let (body, marks) = (repeat(simd, body, from), repeat(simd, marks, from));
        for row in rows {
            let source = row * sprite.row_len + from;
            let mut colour = u8x32::from_slice(simd, &sprite.colour[source..source + CHUNK]);
            let transparency =
                u8x32::from_slice(simd, &sprite.transparency[source..source + CHUNK]);
            if tint.is_some() {
                let black = (!transparency).saturating_sub(colour);
                colour = scale(colour, body).saturating_add(scale(black, marks));
            }
            if let Some(target) = self.bytes.get_mut(at..at + CHUNK) {
                let behind = u8x32::from_slice(simd, target);
                let blended = colour.saturating_add(scale(behind, transparency));
                inside.select(blended, behind).store_slice(target);
            } else {
                let target = &mut self.bytes[at..at + count];
                let mut behind = u8x32::splat(simd, 0);
                behind.as_mut_slice()[..count].copy_from_slice(target);
                let blended = colour.saturating_add(scale(behind, transparency));
                target.copy_from_slice(&blended.as_slice()[..count]);
            }
            at += self.row_len;
        }
    }
}

/// A paint over and over, as from byte `first` of a row.
#[inline(always)]
fn repeat<S: Simd>(simd: S, paint: Paint, first: usize) -> u8x32<S> {
    const CHANNELS: [u8; CHUNK + 2] = *[[0, 1, 2]; CHUNK].as_flattened().first_chunk().unwrap();
    let colour: u8x32<S> = u32x8::splat(simd, u32::from_ne_bytes(paint)).bitcast();
    colour.swizzle_dyn_within_blocks(u8x32::from_slice(simd, &CHANNELS[first % 3..][..CHUNK]))
}

/// Each value times its factor, where 255 stands for one. Even and odd bytes are scaled in place,
/// as halves of 16-bit lanes, which needs no shuffle.
#[inline(always)]
fn scale<S: Simd>(values: u8x32<S>, factors: u8x32<S>) -> u8x32<S> {
    let (values, factors): (u16x16<S>, u16x16<S>) = (values.bitcast(), factors.bitcast());
    let even = ((values & 0xff) * ((factors & 0xff) + 1)) >> 8;
    let odd = ((values >> 8) * ((factors >> 8) + 1)) & 0xff00;
    (even | odd).bitcast()
}
