//! The network kernel, against plain sums in double precision.

use cloudhop::game::random::{Draws, hash};
use cloudhop::policy::{Activation, Layer, Mlp, choose};

use crate::common::instruction_sets;

fn values(seed: u64, count: usize, scale: f32) -> Vec<f32> {
    (0..count as u64)
        .map(|index| (Draws(hash(seed, index)).fraction() as f32 * 2.0 - 1.0) * scale)
        .collect()
}

fn plain(layers: &[Layer], activation: Activation, input: &[f32]) -> Vec<f64> {
    let mut row: Vec<f64> = input.iter().copied().map(f64::from).collect();
    for (number, Layer { weights, biases }) in layers.iter().enumerate() {
        if number > 0 {
            row = row
                .iter()
                .map(|x| if activation == Activation::Tanh { x.tanh() } else { x.max(0.0) })
                .collect();
        }
        let dot =
            |weights: &[f32]| weights.iter().zip(&row).map(|(&w, x)| f64::from(w) * x).sum::<f64>();
        row = weights
            .chunks(row.len())
            .zip(biases)
            .map(|(w, &bias)| dot(w) + f64::from(bias))
            .collect();
    }
    row
}

fn scores(network: &Mlp, inputs: &[f32], rows: &[usize]) -> Vec<Vec<f32>> {
    let mut all = Vec::new();
    network.score(inputs, rows, &mut Vec::new(), |_, scores| all.push(scores.to_vec())).unwrap();
    all
}

#[test]
fn any_shape_is_accurate_and_the_same_bits_everywhere() {
    let shapes: [&[usize]; 5] =
        [&[48, 64, 64, 3], &[48, 3], &[5, 1, 9], &[503, 100, 17, 6], &[33, 150, 70]];
    for (sizes, activation) in
        shapes.into_iter().flat_map(|s| [(s, Activation::Tanh), (s, Activation::Relu)])
    {
        let layer = |(seed, pair): (u64, &[usize])| Layer {
            weights: values(seed, pair[0] * pair[1], 3.0 / (pair[0] as f32).sqrt()),
            biases: values(seed + 100, pair[1], 1.0),
        };
        let layers: Vec<_> = (0..).zip(sizes.windows(2)).map(layer).collect();
        let mut network = Mlp::new(&layers, activation).unwrap();
        assert_eq!(Mlp::from_safetensors(&network.to_safetensors()).unwrap().layers(), layers);

        let (inputs, rows) = (values(9, 59 * sizes[0], 1.0), (0..59).collect::<Vec<_>>());
        let expected = scores(&network, &inputs, &rows);
        for (scores, input) in expected.iter().zip(inputs.chunks(sizes[0])) {
            let mut errors = scores.iter().zip(plain(&layers, activation, input));
            assert!(
                errors.all(|(&ours, exact)| (f64::from(ours) - exact).abs() < 2e-5),
                "{sizes:?}"
            );
        }
        for simd in instruction_sets() {
            network.simd = simd;
            for count in [1, 2, 3, 5, 59] {
                assert_eq!(scores(&network, &inputs, &rows[59 - count..]), expected[59 - count..]);
            }
        }
    }
}

#[test]
fn tanh_is_within_3e_7_everywhere() {
    let identity = Layer { weights: vec![1.0], biases: vec![0.0] };
    let network = Mlp::new(&[identity.clone(), identity], Activation::Tanh).unwrap();
    let inputs: Vec<f32> = (-120_000..120_000).map(|step| step as f32 / 10_000.0).collect();
    for (scores, &x) in
        scores(&network, &inputs, &(0..inputs.len()).collect::<Vec<_>>()).iter().zip(&inputs)
    {
        assert!((f64::from(scores[0]) - f64::from(x).tanh()).abs() < 3e-7, "at {x}");
    }
}

#[test]
fn sampling_follows_the_softmax() {
    let shares = [0.1f32, 0.0, 0.6, 0.05, 0.25];
    let (scores, mut counts) = (shares.map(|share| share.ln() + 40.0), [0.0; 5]);
    for draw in 0..400_000 {
        counts[usize::from(choose(&scores, Some(hash(3, draw))))] += 1.0;
    }
    for (count, share) in counts.into_iter().zip(shares) {
        assert!(
            (count - 400_000.0 * share).abs() <= 4.0 * (400_000.0 * share).sqrt(),
            "{counts:?}"
        );
    }
    assert_eq!(choose(&[1.0, 2.0, 2.0], None), 1);
}

#[test]
fn skipping_zeros_changes_no_bit() {
    let bits = |scores: &[f32]| scores.iter().map(|score| score.to_bits()).collect::<Vec<_>>();
    // One layer is a chain of fused multiply-adds in the order of its inputs.
    // Inputs after the last whole vector are never skipped, and would hide a lost sign of zero.
    for (bias, width) in [(0.25, 150), (0.0, 150), (-0.0, 150), (-0.0, 144)] {
        let layer = Layer { weights: values(1, width * 20, 1.0), biases: vec![bias; 20] };
        let mut network = Mlp::new(std::slice::from_ref(&layer), Activation::Relu).unwrap();
        let mut inputs = values(2, 31 * width, 1.0);
        for (index, input) in inputs.iter_mut().enumerate() {
            if index < 6 * width || !hash(3, index as u64).is_multiple_of(8) {
                *input = 0.0;
            }
        }
        for simd in instruction_sets() {
            network.simd = simd;
            let all = scores(&network, &inputs, &(0..31).collect::<Vec<_>>());
            for (scores, input) in all.iter().zip(inputs.chunks(width)) {
                let chain = |weights: &[f32]| {
                    weights.iter().zip(input).fold(bias, |sum, (w, &x)| w.mul_add(x, sum))
                };
                let expected: Vec<_> = layer.weights.chunks(width).map(chain).collect();
                assert_eq!(bits(scores), bits(&expected));
            }
        }
    }
}

#[test]
fn inputs_of_the_wrong_width_are_an_error() {
    let layer = Layer { weights: vec![1.0; 15], biases: vec![0.0; 3] };
    let network = Mlp::new(&[layer], Activation::Relu).unwrap();
    let score = |floats, row| network.score(&vec![0.0; floats], &[row], &mut Vec::new(), |_, _| {});
    assert_eq!(score(10, 1), Ok(()));
    assert!(score(48, 0).unwrap_err().to_string().contains("rows of 5 inputs"));
    assert!(score(10, 2).unwrap_err().to_string().contains("beyond the 2"));
}
