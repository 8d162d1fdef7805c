//! The forward pass: tiles of rows by outputs whose sums stay in registers.

use fearless_simd::{f32x16, prelude::*};

use super::{Activation, Layer};

/// Floats in a vector. Rows of activations are padded to whole vectors, with zeros.
const WIDTH: usize = 16;
/// Vectors of outputs that one tile covers, where there are registers for it.
const PANEL: usize = 4;
/// Rows that go through all layers together, while they are in the first-level cache.
const ROWS_AT_ONCE: usize = 24;
/// Beyond this, tanh is ±1 in 32 bits.
const TANH_RANGE: f32 = 8.4;
/// A last layer with this few outputs takes dot products, rather than fill a vector with padding.
const FEW_OUTPUTS: usize = 8;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([f32; WIDTH]);

/// A layer, laid out for its kernel.
#[derive(Clone)]
pub struct Dense {
    inputs: usize,
    outputs: usize,
    by_dot_products: bool,
    weights: Vec<Line>,
    biases: Vec<Line>,
}

impl Dense {
    pub fn new(Layer { weights, biases }: &Layer, is_last: bool) -> Self {
        let (inputs, outputs) = (weights.len() / biases.len(), biases.len());
        let by_dot_products = is_last && outputs <= FEW_OUTPUTS;
        let lines = if by_dot_products {
            outputs * inputs.div_ceil(WIDTH)
        } else {
            inputs * outputs.div_ceil(WIDTH)
        };
        let zeros = |count| vec![Line([0.0; WIDTH]); count];
        let mut dense = Self {
            inputs,
            outputs,
            by_dot_products,
            weights: zeros(lines),
            biases: zeros(outputs.div_ceil(WIDTH)),
        };
        for (output, row) in weights.chunks(inputs).enumerate() {
            dense.biases[output / WIDTH].0[output % WIDTH] = biases[output];
            for (input, &weight) in row.iter().enumerate() {
                let (vector, lane) = dense.place(output, input);
                dense.weights[vector].0[lane] = weight;
            }
        }
        dense
    }

    /// Where a weight is: in rows for dot products, and else in panels, input by input.
    #[inline(always)]
    fn place(&self, output: usize, input: usize) -> (usize, usize) {
        if self.by_dot_products {
            return (output * self.inputs.div_ceil(WIDTH) + input / WIDTH, input % WIDTH);
        }
        let (vector, vectors) = (output / WIDTH, self.biases.len());
        let first = vector / PANEL * PANEL;
        (first * self.inputs + input * PANEL.min(vectors - first) + vector - first, output % WIDTH)
    }

    pub fn layer(&self) -> Layer {
        let places = (0..self.outputs)
            .flat_map(|output| (0..self.inputs).map(move |input| self.place(output, input)));
        Layer {
            weights: places.map(|(line, lane)| self.weights[line].0[lane]).collect(),
            biases: self.biases.iter().flat_map(|line| line.0).take(self.outputs).collect(),
        }
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// Computes one row of `to` for each of `from`.
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, pass: Pass, mut from: &[&[f32]], mut to: &mut [f32]) {
        while !from.is_empty() {
            let done = match from.len() {
                _ if self.by_dot_products => self.dot_products(simd, pass, from, to),
                6.. => self.rows::<S, 6>(simd, pass, from, to),
                4.. => self.rows::<S, 4>(simd, pass, from, to),
                2.. => self.rows::<S, 2>(simd, pass, from, to),
                _ => self.rows::<S, 1>(simd, pass, from, to),
            };
            (from, to) = (&from[done..], &mut to[done * pass.stride..]);
        }
    }

    #[inline(always)]
    fn rows<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        pass: Pass,
        from: &[&[f32]],
        to: &mut [f32],
    ) -> usize {
        let mut vector = 0;
        while vector < self.biases.len() {
            if S::f32s::LEN == WIDTH && vector + PANEL <= self.biases.len() {
                self.tile::<S, ROWS, PANEL>(simd, pass, vector, from, to);
                vector += PANEL;
            } else {
                self.tile::<S, ROWS, 1>(simd, pass, vector, from, to);
                vector += 1;
            }
        }
        ROWS
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        Pass { stride, floor }: Pass,
        vector: usize,
        from: &[&[f32]],
        to: &mut [f32],
    ) {
        let first = vector / PANEL * PANEL;
        let panel = if VECTORS == PANEL { PANEL } else { PANEL.min(self.biases.len() - first) };
        let within = if VECTORS == PANEL { 0 } else { vector - first };
        let weights =
            self.weights[first * self.inputs..][..panel * self.inputs].chunks_exact(panel);
        let mut rows = [from[0]; ROWS];
        let mut sums = [[f32x16::splat(simd, 0.0); VECTORS]; ROWS];
        for row in 0..ROWS {
            rows[row] = &from[row][..self.inputs];
            for column in 0..VECTORS {
                sums[row][column] = f32x16::load_array_ref(simd, &self.biases[vector + column].0);
            }
        }
        for (input, lines) in (0..self.inputs).zip(weights) {
            for row in 0..ROWS {
                let value = f32x16::splat(simd, rows[row][input]);
                for column in 0..VECTORS {
                    let weights = f32x16::load_array_ref(simd, &lines[within + column].0);
                    sums[row][column] = weights.mul_add_precise(value, sums[row][column]);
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

    /// Takes eight rows, repeating the last if there are fewer, and folds their sums together.
    #[inline(always)]
    fn dot_products<S: Simd>(&self, simd: S, pass: Pass, from: &[&[f32]], to: &mut [f32]) -> usize {
        const ROWS: usize = 8;
        let (vectors, count) = (self.inputs.div_ceil(WIDTH), from.len().min(ROWS));
        let mut rows: [&[[f32; WIDTH]]; ROWS] = [&[]; ROWS];
        for row in 0..ROWS {
            rows[row] = &from[row.min(count - 1)].as_chunks().0[..vectors];
        }
        for (output, weights) in self.weights.chunks_exact(vectors).enumerate() {
            let mut sums = [f32x16::splat(simd, 0.0); ROWS];
            for vector in 0..vectors {
                let weights = f32x16::load_array_ref(simd, &weights[vector].0);
                for row in 0..ROWS {
                    let values = f32x16::load_array_ref(simd, &rows[row][vector]);
                    sums[row] = weights.mul_add_precise(values, sums[row]);
                }
            }
            let low = fold(fold(sums[0], sums[1]), fold(sums[2], sums[3]));
            let both = fold(low, fold(fold(sums[4], sums[5]), fold(sums[6], sums[7])));
            let scores = fold(both, both) + self.biases[0].0[output];
            for row in 0..ROWS {
                to[row * pass.stride + output] = scores[row];
            }
        }
        count
    }
}

/// Adds neighbouring lanes: those of `low` in the first half, and of `high` in the second.
#[inline(always)]
fn fold<S: Simd>(low: f32x16<S>, high: f32x16<S>) -> f32x16<S> {
    let (even, odd) = low.deinterleave(high);
    even + odd
}

#[derive(Clone, Copy)]
struct Pass {
    /// Floats from one row of the result to the next.
    stride: usize,
    /// No sum is stored below this: ReLU, or the first half of tanh's clamp.
    floor: f32,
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

#[inline(always)]
pub fn forward<S: Simd>(
    simd: S,
    layers: &[Dense],
    activation: Activation,
    inputs: &[f32],
    rows: &[usize],
    scratch: &mut Vec<f32>,
    mut scored: impl FnMut(usize, &[f32]),
) {
    let (width, last) = (layers[0].inputs, layers.len() - 1);
    let widest = layers.iter().map(Dense::outputs).fold(width, usize::max);
    // An odd number of cache lines, so that rows do not crowd into the same sets.
    let stride = (widest.div_ceil(WIDTH) | 1) * WIDTH;
    scratch.resize(2 * ROWS_AT_ONCE * stride + WIDTH, 0.0);
    let aligned = scratch.as_ptr().align_offset(64).min(WIDTH);
    let (mut from, mut to) = scratch[aligned..].split_at_mut(ROWS_AT_ONCE * stride);
    for (batch, rows) in rows.chunks(ROWS_AT_ONCE).enumerate() {
        for (number, layer) in layers.iter().enumerate() {
            let mut sources: [&[f32]; ROWS_AT_ONCE] = [&[]; ROWS_AT_ONCE];
            for ((source, &row), buffer) in
                sources.iter_mut().zip(rows).zip(from.chunks_exact_mut(stride))
            {
                let input = &inputs[row * width..][..width];
                if number == 0 && layer.by_dot_products {
                    buffer.fill(0.0);
                    buffer[..width].copy_from_slice(input);
                }
                *source = if number == 0 && !layer.by_dot_products { input } else { buffer };
            }
            let activation = (number < last).then_some(activation);
            let floor = match activation {
                Some(Activation::Tanh) => -TANH_RANGE,
                Some(Activation::Relu) => 0.0,
                None => f32::NEG_INFINITY,
            };
            layer.apply(simd, Pass { stride, floor }, &sources[..rows.len()], to);
            if activation == Some(Activation::Tanh) {
                for row in to.chunks_exact_mut(stride).take(rows.len()) {
                    for sums in &mut row.as_chunks_mut().0[..layer.biases.len()] {
                        tanh(f32x16::load_array_ref(simd, sums)).store_array(sums);
                    }
                }
            }
            std::mem::swap(&mut from, &mut to);
        }
        for (position, scores) in from.chunks_exact(stride).take(rows.len()).enumerate() {
            scored(batch * ROWS_AT_ONCE + position, &scores[..layers[last].outputs]);
        }
    }
}
