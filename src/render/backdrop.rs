//! Fills a frame with a theme's backdrop: layers of one colour each, over a plain sky.
//!
//! A layer has only 16 levels of opacity, so one shuffle of a 16-byte table gives what it adds to
//! a channel for a whole vector of pixels, with no multiplication.

use fearless_simd::{prelude::*, u8x16};

use super::blit::Paint;

/// How many layers a backdrop has.
pub const LAYERS: usize = 3;
/// The opacity of a layer that hides all behind it.
pub const OPAQUE: u8 = 15;
/// The most pixels that a vector holds. A layer is padded by this much.
pub const WIDEST_VECTOR: usize = 64;

/// A layer's opacity at each pixel of the frame.
#[derive(Clone, Copy)]
pub struct Opacity<'a> {
    /// A frame's worth of pixels, and then the first vector again.
    pub bytes: &'a [u8],
    /// The one that falls on the frame's next pixel.
    pub at: usize,
}

impl Opacity<'_> {
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S) -> S::u8s {
        let (next, len) = (self.at + S::u8s::LEN, self.bytes.len() - WIDEST_VECTOR);
        let vector = S::u8s::from_slice(simd, &self.bytes[self.at..next]);
        self.at = if next < len { next } else { next - len };
        vector
    }
}

/// Fills a frame of `N` channels. The layers and their paints go from back to front.
#[inline(always)]
pub fn fill<S: Simd, const N: usize>(
    simd: S,
    frame: &mut [u8],
    sky: Paint,
    paints: [Paint; LAYERS],
    mut layers: [Opacity; LAYERS],
) {
    let mut tables = [[S::u8s::splat(simd, 0); LAYERS]; N];
    for channel in 0..N {
        for layer in 0..LAYERS {
            tables[channel][layer] = table(simd, sky[channel], paints[layer][channel]);
        }
        tables[channel][0] += sky[channel];
    }
    let mut groups = frame.chunks_exact_mut(N * S::u8s::LEN);
    for group in &mut groups {
        mix(simd, group, &tables, &mut layers);
    }
    let rest = groups.into_remainder();
    if !rest.is_empty() {
        let mut group = [0; 3 * WIDEST_VECTOR];
        mix(simd, &mut group, &tables, &mut layers);
        rest.copy_from_slice(&group[..rest.len()]);
    }
}

/// What a layer adds to the sky's value at each opacity, wrapping. It is rounded toward zero, so a
/// sum of three stays within 2 of the range of their colours.
#[inline(always)]
fn table<S: Simd>(simd: S, sky: u8, layer: u8) -> S::u8s {
    let mut sizes = [0; OPAQUE as usize + 1];
    for (opacity, size) in (0..).zip(&mut sizes) {
        *size = (opacity * u16::from(sky.abs_diff(layer)) / u16::from(OPAQUE)) as u8;
    }
    let negative = u8::from(layer < sky).wrapping_neg();
    S::u8s::block_splat((u8x16::simd_from(simd, sizes) ^ negative) - negative)
}

/// Writes one vector of pixels.
#[inline(always)]
fn mix<S: Simd, const N: usize>(
    simd: S,
    group: &mut [u8],
    tables: &[[S::u8s; LAYERS]; N],
    [back, middle, front]: &mut [Opacity; LAYERS],
) {
    // What is in front takes its share first, so the three never add up to more than opaque.
    let front = front.next(simd);
    let middle = middle.next(simd).saturating_sub(front);
    let back = back.next(simd).saturating_sub(front + middle);
    let mut planes = [front; N];
    for (plane, table) in planes.iter_mut().zip(tables) {
        *plane = table[0].swizzle_dyn_within_blocks(back.to_bytes())
            + table[1].swizzle_dyn_within_blocks(middle.to_bytes())
            + table[2].swizzle_dyn_within_blocks(front.to_bytes());
    }
    match planes[..] {
        [red, green, blue] => interleave(simd, [red, green, blue], group),
        _ => planes[0].store_slice(&mut group[..S::u8s::LEN]),
    }
}

/// Writes three planes as three vectors of pixels.
///
/// No two bytes of a channel land in the same lane, since the number of lanes is not a multiple of
/// three. So one shuffle puts each plane's bytes in their lanes, and each vector picks among those.
#[inline(always)]
fn interleave<S: Simd>(simd: S, mut planes: [S::u8s; 3], bytes: &mut [u8]) {
    /// Three times this leaves 1 when divided by any number of lanes.
    const INVERSE_OF_THREE: usize = 43;
    let lanes = S::u8s::LEN;
    for (channel, plane) in planes.iter_mut().enumerate() {
        let pixel_in = |lane: usize| ((lane + lanes - channel) * INVERSE_OF_THREE % lanes) as u8;
        *plane = plane.swizzle_dyn(S::u8s::from_fn(simd, pixel_in).to_bytes());
    }
    for first in [0, lanes, 2 * lanes] {
        let channels = S::u8s::from_fn(simd, |lane| ((first + lane) % 3) as u8);
        let picked = channels.simd_eq(1).select(planes[1], planes[2]);
        channels.simd_eq(0).select(planes[0], picked).store_slice(&mut bytes[first..][..lanes]);
    }
}
