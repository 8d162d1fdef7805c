//! A layer's parameters, laid out in the order in which the kernel reads them.

use super::Layer;
use crate::error::{Result, try_zeros};

/// Floats in a vector. Rows of activations are padded to whole vectors, with zeros.
pub const WIDTH: usize = 16;
/// Vectors of outputs that one tile covers, where there are registers for it.
pub const PANEL: usize = 4;
/// A last layer with this few outputs takes dot products, rather than fill a vector with padding.
pub const FEW_OUTPUTS: usize = 8;

/// One vector, on a cache line of its own.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; WIDTH]);

/// A layer, laid out for its kernel.
#[derive(Clone)]
pub struct Dense {
    pub inputs: usize,
    pub outputs: usize,
    pub by_dot_products: bool,
    /// Adding zero leaves every sum as it is, but for -0.0. So this holds unless a bias is that.
    pub may_skip_zeros: bool,
    pub weights: Vec<Line>,
    pub biases: Vec<Line>,
}

impl Dense {
    pub fn new(Layer { weights, biases }: &Layer, is_last: bool) -> Result<Self> {
        let (inputs, outputs) = (weights.len() / biases.len(), biases.len());
        let by_dot_products = is_last && outputs <= FEW_OUTPUTS;
        let lines = if by_dot_products {
            outputs * inputs.div_ceil(WIDTH)
        } else {
            inputs * outputs.div_ceil(WIDTH)
        };
        let zeros = |count| try_zeros(count, "the network");
        let mut dense = Self {
            inputs,
            outputs,
            by_dot_products,
            may_skip_zeros: biases.iter().all(|bias| bias.to_bits() != (-0f32).to_bits()),
            weights: zeros(lines)?,
            biases: zeros(outputs.div_ceil(WIDTH))?,
        };
        for (output, row) in weights.chunks(inputs).enumerate() {
            dense.biases[output / WIDTH].0[output % WIDTH] = biases[output];
            for (input, &weight) in row.iter().enumerate() {
                let (vector, lane) = dense.place(output, input);
                dense.weights[vector].0[lane] = weight;
            }
        }
        Ok(dense)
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
}
