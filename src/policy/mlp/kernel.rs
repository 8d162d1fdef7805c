//! The forward pass: tiles of rows by outputs whose sums stay in registers.

use fearless_simd::{f32x16, prelude::*};

use super::{Activation, Layer};

/// Floats in a vector. Rows of activations are padded to whole vectors, with zeros.
const WIDTH: usize = 16;
/// Vectors of outputs that one tile covers, where there are registers for it.
const PANEL: usize = 4;
/// Rows that go through all layers together, while they are in the first-level cache.
const ROWS_AT_ONCE: usize = 24;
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
                let (line, lane) = dense.place(output, input);
                dense.weights[line].0[lane] = weight;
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

    /// Computes `count` rows, which lie `stride` floats apart in both buffers.
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, pass: Pass, count: usize, from: &[f32], to: &mut [f32]) {
        let mut row = 0;
        while row < count {
            let (from, to) = (&from[row * pass.stride..], &mut to[row * pass.stride..]);
            row += match count - row {
                _ if self.by_dot_products => self.dot_products(simd, from, to),
                6.. => self.rows::<S, 6>(simd, pass, from, to),
                4.. => self.rows::<S, 4>(simd, pass, from, to),
                2.. => self.rows::<S, 2>(simd, pass, from, to),
                _ => self.rows::<S, 1>(simd, pass, from, to),
            };
        }
    }

    #[inline(always)]
    fn rows<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        pass: Pass,
        from: &[f32],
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
        Pass { stride, activation }: Pass,
        vector: usize,
        from: &[f32],
        to: &mut [f32],
    ) {
        let first = vector / PANEL * PANEL;
        let panel = if VECTORS == PANEL { PANEL } else { PANEL.min(self.biases.len() - first) };
        let within = if VECTORS == PANEL { 0 } else { vector - first };
        let weights =
            self.weights[first * self.inputs..][..panel * self.inputs].chunks_exact(panel);
        let mut rows = [from; ROWS];
        let mut sums = [[f32x16::splat(simd, 0.0); VECTORS]; ROWS];
        for row in 0..ROWS {
            rows[row] = &from[row * stride..][..self.inputs];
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
                sums[row][column].store_slice(&mut to[column * WIDTH..][..WIDTH]);
            }
        }
        for row in 0..ROWS {
            for sums in to[row * stride + vector * WIDTH..][..VECTORS * WIDTH].as_chunks_mut().0 {
                let vector = f32x16::load_array_ref(simd, sums);
                match activation {
                    Some(Activation::Tanh) => tanh(vector).store_array(sums),
                    Some(Activation::Relu) => vector.max(0.0).store_array(sums),
                    None => {}
                }
            }
        }
    }

    #[inline(always)]
    fn dot_products<S: Simd>(&self, simd: S, from: &[f32], to: &mut [f32]) -> usize {
        let rows = self.weights.chunks_exact(self.inputs.div_ceil(WIDTH));
        for ((weights, score), bias) in rows.zip(to).zip(self.biases[0].0) {
            let mut sum = f32x16::splat(simd, 0.0);
            for (line, values) in weights.iter().zip(from.as_chunks().0) {
                let values = f32x16::load_array_ref(simd, values);
                sum = f32x16::load_array_ref(simd, &line.0).mul_add_precise(values, sum);
            }
            // Spelled out, since a library's reduction may add in any order.
            let (low, high) = sum.split();
            let (low, high) = (low + high).split();
            let [a, b, c, d] = *(low + high);
            *score = (a + c) + (b + d) + bias;
        }
        1
    }
}

#[derive(Clone, Copy)]
struct Pass {
    stride: usize,
    activation: Option<Activation>,
}

/// A minimax fit of `x · P(x²) / Q(x²)` on the range in which the result is not yet ±1.
#[inline(always)]
fn tanh<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    const P: [f32; 5] = [1.443_839e-8, 2.136_547_1e-5, 3.540_736_4e-3, 0.134_188_35, 1.0];
    const Q: [f32; 5] = [8.211_922_6e-7, 3.359_994_4e-4, 2.604_808e-2, 0.467_521_6, 1.0];
    let x = x.min(8.4).max(-8.4);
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
        for (&row, padded) in rows.iter().zip(from.chunks_exact_mut(stride)) {
            let (whole, rest) = inputs[row * width..][..width].as_chunks::<WIDTH>();
            let padded = padded.as_chunks_mut::<WIDTH>().0;
            for (to, from) in padded.iter_mut().zip(whole) {
                f32x16::load_array_ref(simd, from).store_array(to);
            }
            if !rest.is_empty() {
                padded[whole.len()] = [0.0; WIDTH];
                padded[whole.len()][..rest.len()].copy_from_slice(rest);
            }
        }
        for (number, layer) in layers.iter().enumerate() {
            let pass = Pass { stride, activation: (number < last).then_some(activation) };
            layer.apply(simd, pass, rows.len(), from, to);
            std::mem::swap(&mut from, &mut to);
        }
        for (position, scores) in from.chunks_exact(stride).take(rows.len()).enumerate() {
            scored(batch * ROWS_AT_ONCE + position, &scores[..layers[last].outputs]);
        }
    }
}
