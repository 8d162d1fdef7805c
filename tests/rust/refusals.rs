//! The Rust interface refuses what Python's does, and does not panic or go on in silence.

use cloudhop::Error;
use cloudhop::env::{
    Autoreset, Batch, Config, Observations, Reset, Sky, StepOutput, View, Workers,
};
use cloudhop::policy::{Activation, Layer, Mlp, MlpPolicy, Random};
use cloudhop::render::{Camera, Colour};
use cloudhop::rollout::{Episode, replay, run, run_keeping_actions};
use std::assert_matches;

fn begun(config: Config<Sky>) -> Batch<Sky> {
    let mut batch = Batch::new(config, 2, Autoreset::NextStep).unwrap();
    batch.reset(|index| Some(Reset::spread(0, index))).unwrap();
    batch
}

#[test]
fn buffers_must_be_of_the_right_size_and_kind() {
    let (mut batch, camera) = (begun(Config::default()), Camera::new(4, 4, Colour::Gray).unwrap());
    for len in [0, 48, 95, 97] {
        assert_matches!(
            batch.observe(Observations::Floats(&mut vec![0.0; len])),
            Err(Error::Invalid(_))
        );
    }
    assert_matches!(batch.observe(Observations::Pixels(&mut [0; 96])), Err(Error::Invalid(_)));
    assert_matches!(
        batch.observe_games(1..3, Observations::Floats(&mut [0.0; 96])),
        Err(Error::Invalid(_))
    );
    assert_matches!(batch.draw(&camera, &[0], &mut [0; 15]), Err(Error::Invalid(_)));
    assert_matches!(batch.draw(&camera, &[2], &mut [0; 16]), Err(Error::Invalid(_)));
    assert_matches!(batch.write_rows(0, &mut [0; 7]), Err(Error::Invalid(_)));

    let before = batch.save(0);
    assert_matches!(batch.step(&[1, 1], StepOutput::default()), Err(Error::Invalid(_)));
    assert_eq!(batch.save(0), before);

    let mut pixels = begun(Config::default().with_view(View::new(Some(camera), 3, true).unwrap()));
    assert_matches!(pixels.observe(Observations::Floats(&mut [0.0; 96])), Err(Error::Invalid(_)));
    assert_matches!(pixels.observe(Observations::Pixels(&mut [0; 96])), Ok(()));
}

#[test]
fn a_batch_is_observed_only_after_a_reset() {
    let mut batch = Batch::new(Config::default(), 1, Autoreset::NextStep).unwrap();
    assert_matches!(
        batch.observe(Observations::Floats(&mut [0.0; 48])),
        Err(Error::ResetNeeded(_))
    );
}

#[test]
fn a_game_with_rules_of_its_own_has_no_row() {
    let mut batch = begun(Config::default());
    let mut row = vec![0; batch.config().row_len()];
    batch.set_rules(&[1], &[("gravity", &[1200.0])]).unwrap();
    assert_matches!(batch.write_rows(0, &mut row), Ok(()));
    assert_matches!(batch.write_rows(1, &mut row), Err(Error::Invalid(_)));
}

#[test]
fn a_network_of_the_wrong_width_is_refused() {
    let layer = Layer { weights: vec![0.0; 47 * 3], biases: vec![0.0; 3] };
    let network = Mlp::new(&[layer], Activation::Tanh).unwrap();
    let (policy, episodes) = (MlpPolicy::new(&network, true), [Episode::new(0, 0, 0)]);
    let played = run(
        &Config::default(),
        &[&policy],
        &episodes,
        &mut Workers::new(1).unwrap(),
        &false.into(),
    );
    assert_matches!(played, Err(Error::Invalid(cause)) if cause.contains("47 inputs"));
}

#[test]
fn a_replay_must_end_with_its_actions() {
    let (config, episodes) = (Config::default(), [Episode::new(0, 0, 0)]);
    let (mut workers, stop) = (Workers::NONE, false.into());
    let played = run_keeping_actions(&config, &[&Random], &episodes, &mut workers, &stop).unwrap();
    let mut replayed = |actions: &[u8]| {
        replay::<_, f32>(&config, &episodes, (&[actions.len()], actions), &mut workers, &stop)
            .map(|all| all.rewards.sum())
    };
    assert_matches!(replayed(&played.actions), Ok(height) if (height - played.results[0].height).abs() < 1e-9);
    assert_matches!(replayed(&played.actions[..played.actions.len() - 1]), Err(Error::Invalid(_)));
    assert_matches!(replayed(&[&played.actions[..], &[1]].concat()), Err(Error::Invalid(_)));
}
