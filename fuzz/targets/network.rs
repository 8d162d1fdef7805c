//! Any bytes are refused, or are a network that gives finite scores and saves as it loaded.
#![no_main]

use cloudhop::policy::Mlp;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(network) = Mlp::from_safetensors(bytes) {
        network
            .score(&vec![-1.0; network.inputs()], &[0], &mut Vec::new(), |_, scores| {
                assert!(scores.iter().all(|score| score.is_finite()));
            })
            .unwrap();
        assert_eq!(
            Mlp::from_safetensors(&network.to_safetensors()).unwrap().layers(),
            network.layers()
        );
    }
});
