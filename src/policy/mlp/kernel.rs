//! The forward pass: tiles of rows by outputs whose sums stay in registers.
//!
//! The loops count with indices, because an iterator adaptor that the compiler does not inline
//! would be compiled without the instruction set that was dispatched to.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::Activation;
use super::dense::{Dense, FEW_OUTPUTS, PANEL, WIDTH};

/// Rows that one tile covers.
const TILE_ROWS: usize = 6;
/// Rows whose dot products are summed together.
const DOT_ROWS: usize = 8;
/// Rows that go through all layers together, while they are in the first-level cache.
const ROWS_AT_ONCE: usize = 24;
/// Bits in a word of a tile's mask, which has a bit for each input that the tile must add.
const MASK_BITS: usize = 64;
/// Beyond this, tanh is ±1 in 32 bits.
const TANH_RANGE: f32 = 8.4;

/// The rows that a layer reads.
#[derive(Clone, Copy)]
struct Source<'a> {
    floats: &'a [f32],
    /// Where each row begins. Past the first `count`, they repeat a row or hold an unused one.
    starts: &'a [usize; ROWS_AT_ONCE],
    count: usize,
    /// Whether it is worth looking for zeros: an observation and ReLU give many, and tanh none.
    is_sparse: bool,
}

impl<'a> Source<'a> {
    #[inline(always)]
    fn rows<const ROWS: usize>(self, first: usize, width: usize) -> [&'a [f32]; ROWS] {
        let mut rows = [self.floats; ROWS];
        for row in 0..ROWS {
            rows[row] = &self.floats[self.starts[first + row]..][..width];
        }
        rows
    }
}

/// How a layer writes its rows.
#[derive(Clone, Copy)]
struct Output {
    /// Floats from one row to the next.
    stride: usize,
    /// No sum is stored below this: ReLU, or the first half of tanh's clamp.
    floor: f32,
}

impl Dense {
    /// Computes one row of `to` for each of `from`. `masks` is room to work in.
    #[inline(always)]
    fn apply_in_tiles<S: Simd>(
        &self,
        simd: S,
        from: Source,
        output: Output,
        to: &mut [f32],
        masks: &mut [u64],
    ) {
        // All masks are made first, so that the tiles' loops know their lengths early.
        let words = self.inputs.div_ceil(MASK_BITS);
        for tile in 0..from.count.div_ceil(TILE_ROWS) {
            self.find_inputs(simd, from, tile * TILE_ROWS, &mut masks[tile * words..][..words]);
        }
        let mut first = 0;
        while first < from.count {
            let mask = &masks[first / TILE_ROWS * words..][..words];
            let to = &mut to[first * output.stride..];
            first += match from.count - first {
                TILE_ROWS.. => self.tiles::<S, TILE_ROWS>(simd, from, first, mask, output, to),
                4.. => self.tiles::<S, 4>(simd, from, first, mask, output, to),
                2.. => self.tiles::<S, 2>(simd, from, first, mask, output, to),
                _ => self.tiles::<S, 1>(simd, from, first, mask, output, to),
            };
        }
    }

    /// Sets a bit of `mask` for each input, but for those that are zero in all rows of a tile.
    #[inline(always)]
    fn find_inputs<S: Simd>(&self, simd: S, from: Source, first: usize, mask: &mut [u64]) {
        for word in 0..mask.len() {
            mask[word] = u64::MAX >> (MASK_BITS * (word + 1)).saturating_sub(self.inputs);
        }
        if !(self.may_skip_zeros & from.is_sparse) {
            return;
        }
        let rows = from.rows::<TILE_ROWS>(first, self.inputs);
        for vector in 0..self.inputs / WIDTH {
            let mut any = u32x16::splat(simd, 0);
            for row in 0..TILE_ROWS {
                let values = f32x16::load_array_ref(simd, &rows[row].as_chunks().0[vector]);
                any |= values.bitcast::<u32x16<S>>();
            }
            let input = vector * WIDTH;
            mask[input / MASK_BITS] &= !(any.simd_eq(0).to_bitmask() << (input % MASK_BITS));
        }
    }

    /// Computes all outputs of `ROWS` rows, and returns that number.
    #[inline(always)]
    fn tiles<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        from: Source,
        first: usize,
        mask: &[u64],
        output: Output,
        to: &mut [f32],
    ) -> usize {
        let rows = from.rows::<ROWS>(first, self.inputs);
        let mut vector = 0;
        while vector < self.biases.len() {
            if S::f32s::LEN == WIDTH && vector + PANEL <= self.biases.len() {
                self.tile::<S, ROWS, PANEL>(simd, &rows, mask, vector, output, to);
                vector += PANEL;
            } else {
                self.tile::<S, ROWS, 1>(simd, &rows, mask, vector, output, to);
                vector += 1;
            }
        }
        ROWS
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        rows: &[&[f32]; ROWS],
        mask: &[u64],
        vector: usize,
        Output { stride, floor }: Output,
        to: &mut [f32],
    ) {
        let first = vector / PANEL * PANEL;
        let panel = if VECTORS == PANEL { PANEL } else { PANEL.min(self.biases.len() - first) };
        let weights = &self.weights[first * self.inputs + vector - first..];
        let mut sums = [[f32x16::splat(simd, 0.0); VECTORS]; ROWS];
        for row in 0..ROWS {
            for column in 0..VECTORS {
                sums[row][column] = f32x16::load_array_ref(simd, &self.biases[vector + column].0);
            }
        }
        for word in 0..mask.len() {
            let mut bits = mask[word];
            while bits != 0 {
                let input = MASK_BITS * word + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                for column in 0..VECTORS {
                    let line = &weights[input * panel..][..VECTORS][column];
                    let weights = f32x16::load_array_ref(simd, &line.0);
                    for row in 0..ROWS {
                        let value = f32x16::splat(simd, rows[row][input]);
                        sums[row][column] = weights.mul_add_precise(value, sums[row][column]);
                    }
                }
            }
        }
        for row in 0..ROWS {
            let to = &mut to[row * stride + vector * WIDTH..][..VECTORS * WIDTH];
            for column in 0..VECTORS {
                sums[row][column].max(floor).store_slice(&mut to[column * WIDTH..][..WIDTH]);
            }
        }
    }

    /// Computes one row of `to` for each of `from`, whose rows are padded to whole vectors.
    #[inline(always)]
    fn apply_by_dot_products<S: Simd>(&self, simd: S, from: Source, to: &mut [[f32; FEW_OUTPUTS]]) {
        let vectors = self.inputs.div_ceil(WIDTH);
        for group in 0..from.count.div_ceil(DOT_ROWS) {
            let rows = from.rows::<DOT_ROWS>(group * DOT_ROWS, vectors * WIDTH);
            let to = &mut to.as_chunks_mut::<DOT_ROWS>().0[group];
            for output in 0..self.outputs.min(FEW_OUTPUTS) {
                let weights = &self.weights[output * vectors..][..vectors];
                let mut sums = [f32x16::splat(simd, 0.0); DOT_ROWS];
                for vector in 0..vectors {
                    let weights = f32x16::load_array_ref(simd, &weights[vector].0);
                    for row in 0..DOT_ROWS {
                        let values = f32x16::load_array_ref(simd, &rows[row].as_chunks().0[vector]);
                        sums[row] = weights.mul_add_precise(values, sums[row]);
                    }
                }
                let low = fold(fold(sums[0], sums[1]), fold(sums[2], sums[3]));
                let both = fold(low, fold(fold(sums[4], sums[5]), fold(sums[6], sums[7])));
                let scores = fold(both, both) + self.biases[0].0[output];
                for row in 0..DOT_ROWS {
                    to[row][output] = scores[row];
                }
            }
        }
    }
}

/// Adds neighbouring lanes: those of `low` in the first half, and of `high` in the second.
#[inline(always)]
fn fold<S: Simd>(low: f32x16<S>, high: f32x16<S>) -> f32x16<S> {
    let (even, odd) = low.deinterleave(high);
    even + odd
}

/// A minimax fit of `x · P(x²) / Q(x²)` for an `x` that is at least `-TANH_RANGE`.
#[inline(always)]
fn tanh<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    const P: [f32; 5] = [1.443_839e-8, 2.136_547_1e-5, 3.540_736_4e-3, 0.134_188_35, 1.0];
    const Q: [f32; 5] = [8.211_922_6e-7, 3.359_994_4e-4, 2.604_808e-2, 0.467_521_6, 1.0];
    let x = x.min(TANH_RANGE);
    let square = x * x;
    let (mut above, mut below) = (f32x16::splat(x.simd, P[0]), f32x16::splat(x.simd, Q[0]));
    for power in 1..5 {
        above = above.mul_add_precise(square, P[power]);
        below = below.mul_add_precise(square, Q[power]);
    }
    x * above / below
}

/// Floats from one row of activations to the next. It is an odd number of cache lines, so that
/// rows do not crowd into the same sets.
fn stride(layers: &[Dense]) -> usize {
    let widest = layers.iter().map(|layer| layer.outputs).fold(layers[0].inputs, usize::max);
    (widest.div_ceil(WIDTH) | 1) * WIDTH
}

/// The floats that [`forward`] works in: two sets of rows, one row for masks, and room to align.
pub fn scratch_len(layers: &[Dense]) -> usize {
    (2 * ROWS_AT_ONCE + 1) * stride(layers) + WIDTH
}

/// Calls `scored` with the position in `rows` and the scores of each of those rows of `inputs`.
#[inline(always)]
pub fn forward<S: Simd>(
    simd: S,
    layers: &[Dense],
    activation: Activation,
    inputs: &[f32],
    rows: &[usize],
    scratch: &mut [f32],
    mut scored: impl FnMut(usize, &[f32]),
) {
    let (width, last, stride) = (layers[0].inputs, &layers[layers.len() - 1], stride(layers));
    let aligned = scratch.as_ptr().align_offset(64).min(WIDTH);
    let (masks, buffers) = scratch[aligned..].split_at_mut(stride);
    let masks = bytemuck::cast_slice_mut(masks);
    let (mut from, mut to) = buffers.split_at_mut(ROWS_AT_ONCE * stride);
    let in_buffer: [usize; ROWS_AT_ONCE] = std::array::from_fn(|row| row * stride);
    let score_stride = if last.by_dot_products { FEW_OUTPUTS } else { stride };
    for (batch, rows) in rows.chunks(ROWS_AT_ONCE).enumerate() {
        let count = rows.len();
        let mut in_inputs = [rows[0] * width; ROWS_AT_ONCE];
        for position in 0..count {
            in_inputs[position] = rows[position] * width;
        }
        // Dot products read whole vectors, which a row of the inputs may not fill.
        let is_copied = layers[0].by_dot_products && width % WIDTH != 0;
        if is_copied {
            for position in 0..count {
                let (row, padding) = from[position * stride..][..stride].split_at_mut(width);
                row.copy_from_slice(&inputs[in_inputs[position]..][..width]);
                padding.fill(0.0);
            }
        }
        for number in 0..layers.len() {
            let (layer, is_hidden) = (&layers[number], number + 1 < layers.len());
            let source = if number == 0 && !is_copied {
                Source { floats: inputs, starts: &in_inputs, count, is_sparse: true }
            } else {
                let is_sparse = activation == Activation::Relu;
                Source { floats: from, starts: &in_buffer, count, is_sparse }
            };
            if layer.by_dot_products {
                layer.apply_by_dot_products(simd, source, to.as_chunks_mut().0);
            } else {
                let floor = match activation {
                    _ if !is_hidden => f32::NEG_INFINITY,
                    Activation::Tanh => -TANH_RANGE,
                    Activation::Relu => 0.0,
                };
                layer.apply_in_tiles(simd, source, Output { stride, floor }, to, masks);
            }
            if is_hidden && activation == Activation::Tanh {
                for row in 0..count {
                    for sums in &mut to[row * stride..].as_chunks_mut().0[..layer.biases.len()] {
                        tanh(f32x16::load_array_ref(simd, sums)).store_array(sums);
                    }
                }
            }
            std::mem::swap(&mut from, &mut to);
        }
        for position in 0..count {
            scored(
                batch * ROWS_AT_ONCE + position,
                &from[position * score_stride..][..last.outputs],
            );
        }
    }
}
