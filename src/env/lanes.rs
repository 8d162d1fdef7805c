//! Blocks of 64 games, stored as one array a quantity, and bit masks that pick games out.

use bytemuck::{NoUninit, Pod};
use fearless_simd::{f32x16, i32x16, mask8x64, mask32x16, prelude::*, u8x64};
use std::ops::Range;

/// Games in a block: one for each bit of a mask.
pub const LANES: usize = 64;
/// Lanes that a vector pass takes together.
pub const GROUP: usize = 16;

/// One value for each game of a block.
pub type Lanes<T> = [T; LANES];

/// One quantity of a group.
pub type Vector<S> = i32x16<S>;

/// The groups that hold the first `len` lanes.
#[inline(always)]
pub fn groups(len: usize) -> Range<usize> {
    0..len.div_ceil(GROUP).min(LANES / GROUP)
}

/// One group of an array of 32-bit values.
#[inline(always)]
pub fn load<S: Simd, T: NoUninit>(simd: S, values: &Lanes<T>, group: usize) -> Vector<S> {
    i32x16::from_slice(simd, &bytemuck::cast_slice(values)[group * GROUP..][..GROUP])
}

/// The reverse of [`load`].
#[inline(always)]
pub fn store<S: Simd, T: Pod>(vector: Vector<S>, values: &mut Lanes<T>, group: usize) {
    vector.store_slice(&mut bytemuck::cast_slice_mut(values)[group * GROUP..][..GROUP]);
}

/// A group's flags, as its part of a block's mask.
#[inline(always)]
pub fn bits<S: Simd>(flags: mask32x16<S>, group: usize) -> u64 {
    flags.to_bitmask() << (group * GROUP)
}

/// The mask of the first `len` lanes, for `len` from 1 to 64.
#[inline(always)]
pub fn first(len: usize) -> u64 {
    u64::MAX >> (LANES - len)
}

/// The mask of those among the first `len` lanes whose 32-bit value is not zero.
#[inline(always)]
pub fn nonzero<S: Simd, T: NoUninit>(simd: S, values: &Lanes<T>, len: usize) -> u64 {
    let mut mask = 0;
    for group in groups(len) {
        mask |= bits(load(simd, values, group).simd_ne(0), group);
    }
    mask & first(len)
}

/// A mask as one flag a lane.
#[inline(always)]
pub fn expand_mask<S: Simd>(simd: S, mask: u64, flags: &mut [bool]) {
    let bytes =
        mask8x64::from_bitmask(simd, mask).select(u8x64::splat(simd, 1), u8x64::splat(simd, 0));
    for (flag, &byte) in flags.iter_mut().zip(bytes.as_array()) {
        *flag = byte != 0;
    }
}

/// Appends `first` plus each lane of a mask. It goes in fours, since a loop that ends at the last
/// lane is mispredicted for nearly every mask.
#[inline(always)]
pub fn append(mut mask: u64, first: usize, indices: &mut Vec<usize>) {
    let len = indices.len() + mask.count_ones() as usize;
    loop {
        indices.extend(std::array::from_fn::<_, 4, _>(|_| {
            let lane = mask.trailing_zeros() as usize;
            mask &= mask.wrapping_sub(1);
            first + lane
        }));
        if mask == 0 {
            return indices.truncate(len);
        }
    }
}

/// The lanes of a mask, in order.
#[inline(always)]
pub fn each(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (mask != 0).then(|| {
            let lane = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            lane
        })
    })
}

/// Eight quantities of a group, as one row a game, two rows to a vector.
#[inline(always)]
pub fn rows_of<S: Simd>(mut vectors: [f32x16<S>; 8]) -> [f32x16<S>; 8] {
    for _ in 0..3 {
        let before = vectors;
        for pair in 0..4 {
            (vectors[2 * pair], vectors[2 * pair + 1]) = before[pair].interleave(before[pair + 4]);
        }
    }
    vectors
}

/// A group's rows of eight, as one vector a column.
#[inline(always)]
pub fn columns_of<S: Simd>(simd: S, rows: &Lanes<[i32; 8]>, group: usize) -> [Vector<S>; 8] {
    let mut vectors = [i32x16::splat(simd, 0); 8];
    let words = rows[group * GROUP..][..GROUP].as_flattened().as_chunks().0;
    for (vector, two_rows) in vectors.iter_mut().zip(words) {
        *vector = i32x16::load_array_ref(simd, two_rows);
    }
    columns_of_pairs(vectors)
}

/// The same, of rows that come two to a vector.
#[inline(always)]
pub fn columns_of_pairs<S: Simd>(mut vectors: [Vector<S>; 8]) -> [Vector<S>; 8] {
    for _ in 0..3 {
        let before = vectors;
        for pair in 0..4 {
            (vectors[pair], vectors[pair + 4]) =
                before[2 * pair].deinterleave(before[2 * pair + 1]);
        }
    }
    vectors
}
