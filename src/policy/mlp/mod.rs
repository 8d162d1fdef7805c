//! A multilayer perceptron that runs inside the rollout loop.

mod dense;
mod file;
mod kernel;

use fearless_simd::{Level as SimdLevel, dispatch};
use std::str::FromStr;

use super::{Policy, Turn};
use crate::env::{Config, World};
use crate::error::{Error, Result, ensure, try_zeros};
use crate::game::random::Draws;
use dense::Dense;

const MOST_LAYERS: usize = 64;
/// No sum may be able to exceed this on inputs in [-1, 1], so that none overflows.
const LARGEST_SUM: f32 = 1e30;

/// What follows every layer but the last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    /// The hyperbolic tangent, to within 3e-7.
    Tanh,
    /// `max(0, x)`
    Relu,
}

impl Activation {
    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        if self == Self::Tanh { "tanh" } else { "relu" }
    }
}

impl FromStr for Activation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = [Self::Tanh, Self::Relu].into_iter().find(|known| known.name() == name);
        known.ok_or_else(|| {
            Error::Invalid(format!("activation must be 'tanh' or 'relu', not '{name}'"))
        })
    }
}

/// One layer's parameters.
#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// One row an output, as PyTorch has them.
    pub weights: Vec<f32>,
    /// One an output.
    pub biases: Vec<f32>,
}

/// A network from observations to one score an action.
///
/// Each sum is taken in a fixed order with fused multiply-adds, so a row's scores are the same
/// bits in any batch and on any instruction set.
#[derive(Clone)]
pub struct Mlp {
    layers: Vec<Dense>,
    activation: Activation,
    /// The instruction set. The default is the best that the CPU has.
    pub simd: SimdLevel,
}

impl Mlp {
    /// Checks that the layers fit together, and that they cannot give NaN or infinity.
    pub fn new(layers: &[Layer], activation: Activation) -> Result<Self> {
        let count = layers.len();
        ensure!(
            (1..=MOST_LAYERS).contains(&count),
            "a network has 1 to {MOST_LAYERS} layers, not {count}"
        );
        let (mut dense, mut bound): (Vec<Dense>, f32) = (Vec::new(), 1.0);
        for (number, layer @ Layer { weights, biases }) in layers.iter().enumerate() {
            ensure!(
                !weights.is_empty() && !biases.is_empty() && weights.len() % biases.len() == 0,
                "layer {number} has {} weights for {} biases",
                weights.len(),
                biases.len()
            );
            let inputs = weights.len() / biases.len();
            if let Some(given) = dense.last().map(|layer| layer.outputs) {
                ensure!(
                    inputs == given,
                    "layer {number} takes {inputs} inputs, but is given {given}"
                );
            }
            // Magnitudes order as their bits do, with infinity and NaN above all others.
            let magnitudes = weights.iter().chain(biases).map(|value| value.abs().to_bits());
            let largest = f32::from_bits(magnitudes.fold(0, u32::max));
            ensure!(largest.is_finite(), "layer {number} holds NaN or infinite parameters");
            let gains =
                weights.chunks(inputs).map(|row| row.iter().map(|weight| weight.abs()).sum());
            bound = gains.fold(0.0, f32::max) * bound + largest;
            ensure!(
                bound <= LARGEST_SUM,
                "layer {number} has parameters so large that it could overflow"
            );
            if activation == Activation::Tanh {
                bound = 1.0;
            }
            dense.push(Dense::new(layer, number + 1 == count)?);
        }
        Ok(Self { layers: dense, activation, simd: SimdLevel::new() })
    }

    /// The parameters, as they were given.
    pub fn layers(&self) -> Vec<Layer> {
        self.layers.iter().map(Dense::layer).collect()
    }

    /// What follows every layer but the last.
    pub fn activation(&self) -> Activation {
        self.activation
    }

    /// The width of the input and of each layer.
    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.inputs()).chain(self.layers.iter().map(|layer| layer.outputs))
    }

    /// Floats in an input row.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    /// Scores in an output row.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs
    }

    /// Calls `scored` with the position in `rows` and the scores of each of those rows of `inputs`.
    ///
    /// It refuses inputs that are not whole rows of the network's width, or that lack one of `rows`.
    #[inline]
    pub fn score(
        &self,
        inputs: &[f32],
        rows: &[usize],
        scratch: &mut Vec<f32>,
        scored: impl FnMut(usize, &[f32]),
    ) -> Result<()> {
        let (floats, width) = (inputs.len(), self.inputs());
        ensure!(
            floats % width == 0,
            "it takes rows of {width} inputs, and {floats} floats are not"
        );
        let count = floats / width;
        ensure!(rows.iter().all(|&row| row < count), "a row is beyond the {count} that were given");
        let needed = kernel::scratch_len(&self.layers);
        if scratch.len() < needed {
            *scratch = try_zeros(needed, "the network's activations")?;
        }
        dispatch!(self.simd, simd => {
            kernel::forward(simd, &self.layers, self.activation, inputs, rows, scratch, scored);
        });
        Ok(())
    }
}

/// A network as a player.
pub struct MlpPolicy<'a> {
    network: &'a Mlp,
    deterministic: bool,
}

impl<'a> MlpPolicy<'a> {
    /// Takes the highest-scoring action if `deterministic`, and else samples.
    pub fn new(network: &'a Mlp, deterministic: bool) -> Self {
        Self { network, deterministic }
    }
}

impl<W: World> Policy<W> for MlpPolicy<'_> {
    fn check(&self, config: &Config<W>) -> Result<()> {
        let (inputs, floats) = (self.network.inputs(), config.world.observation_len());
        ensure!(inputs == floats, "it takes {inputs} inputs, but an observation has {floats}");
        let (outputs, actions) = (self.network.outputs(), config.world.action_count());
        ensure!(outputs == usize::from(actions), "it has {outputs} outputs for {actions} actions");
        Ok(())
    }

    fn needs_noise(&self) -> bool {
        !self.deterministic
    }

    fn act(&self, turn: &Turn<W>, actions: &mut [u8], scratch: &mut Vec<f32>) -> Result<()> {
        self.network.score(
            turn.observations,
            turn.rows,
            scratch,
            #[inline(always)]
            |position, scores| {
                let noise = (!self.deterministic).then(|| turn.noise[position]);
                actions[turn.rows[position]] = match scores.as_array::<3>() {
                    // With its length known, the choice among the endless game's actions has no loop.
                    Some(scores) => choose(scores, noise),
                    None => choose(scores, noise),
                };
            },
        )
    }
}

/// The first action with the highest score; or, given noise, a draw from the scores' softmax.
#[inline(always)]
pub fn choose(scores: &[f32], noise: Option<u64>) -> u8 {
    let (mut chosen, mut highest) = (0, scores[0]);
    for (action, &score) in scores.iter().enumerate().skip(1) {
        chosen = std::hint::select_unpredictable(score > highest, action, chosen);
        highest = if score > highest { score } else { highest };
    }
    noise.map_or(chosen, |word| sample(scores, highest, word)) as u8
}

fn sample(scores: &[f32], highest: f32, word: u64) -> usize {
    // The platform's own `exp` differs in the last bit from system to system.
    let weights = scores.iter().map(|score| f64::from(libm::expf(score - highest)));
    let (mut draws, mut total, mut chosen) = (Draws(word).fraction(), 0.0, 0);
    // Each action takes over with its share of the weight so far, and the draw is rescaled.
    for (action, weight) in weights.enumerate().filter(|&(_, weight)| weight > 0.0) {
        let before = total;
        total += weight;
        let point = draws * total;
        (chosen, draws) = if point < before {
            (chosen, point / before)
        } else {
            (action, (point - before) / weight)
        };
    }
    chosen
}
