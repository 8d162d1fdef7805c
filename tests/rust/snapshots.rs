//! Every state that play reaches loads; no other bytes do harm.

use cloudhop::env::{Autoreset, Config, Observations, Reset, World};
use cloudhop::game::Rules;
use cloudhop::game::random::hash;
use cloudhop::policy::{Expert, Policy, Random};
use cloudhop::render::{Camera, Colour};

use crate::common::{Harness, hard, random_rules, sky, tiles};

/// Plays two batches, of which one is reloaded from the other before every step.
fn assert_every_state_continues<W: World>(config: &Config<W>, player: &dyn Policy<W>, slip: u64) {
    let mut games =
        Harness::new(config, 8, Autoreset::NextStep, |index| Reset::spread(slip, index));
    let mut twins = Harness::new(config, 8, Autoreset::NextStep, |index| Reset::spread(0, index));
    for step in 0..400 {
        let states: Vec<_> = (0..8).map(|index| games.batch.save(index).unwrap()).collect();
        let states: Vec<_> = states.iter().map(Vec::as_slice).collect();
        twins.batch.load(&[0, 1, 2, 3, 4, 5, 6, 7], &states, |_| None).unwrap();
        twins.batch.observe(Observations::Floats(&mut twins.observations)).unwrap();
        assert_eq!(twins.observations, games.observations);
        let actions = games.actions(player, slip, step);
        games.step(&actions);
        twins.step(&actions);
        assert!((0..8).all(|index| twins.batch.save(index) == games.batch.save(index)));
    }
}

#[test]
fn every_state_of_the_endless_game_continues() {
    for (number, rules) in
        (0..).zip([Rules::default(), hard()].into_iter().chain((0..200).map(random_rules)))
    {
        assert_every_state_continues(&sky(rules, 4, Some(20.0)), &Expert, 2 + number % 5 * 9);
    }
}

#[test]
fn every_state_on_a_map_continues() {
    for seed in 0..20 {
        assert_every_state_continues(&tiles(true), &Random, 2 + seed);
        assert_every_state_continues(&tiles(false), &Random, 2 + seed);
    }
}

/// Changes bytes and mends the checksum. What still loads must play, draw and save again.
fn assert_forgeries_do_no_harm<W: World>(config: &Config<W>, player: &dyn Policy<W>) {
    let (mut source, mut target) = (
        Harness::on_level(config, 0, Autoreset::NextStep),
        Harness::on_level(config, 0, Autoreset::NextStep),
    );
    let camera = Camera::new(20, 20, Colour::Gray).unwrap();
    let mut refused = 0;
    for trial in 0..20_000 {
        source.step(&source.actions(player, 20, trial));
        let mut state = source.batch.save(0).unwrap();
        let body = state.len() - 4;
        for change in 0..=trial % 3 {
            let word = hash(trial, change);
            state[(word >> 8) as usize % body] = word as u8;
        }
        let checksum = crc32fast::hash(&state[..body]);
        state[body..].copy_from_slice(&checksum.to_le_bytes());
        let before = target.batch.save(0).unwrap();
        if target.batch.load(&[0], &[&state], |_| None).is_err() {
            assert_eq!(target.batch.save(0).unwrap(), before);
            refused += 1;
            continue;
        }
        for step in 0..30 {
            target.step(&target.actions(player, 20, step));
            assert!(target.observations.iter().all(|value| value.abs() <= 1.0));
        }
        target.batch.draw(&camera, &[0], &mut [0; 400]).unwrap();
    }
    assert!((10_000..20_000).contains(&refused), "{refused} were refused");
}

#[test]
fn forged_states_are_refused_or_harmless() {
    assert_forgeries_do_no_harm(&Config::default(), &Expert);
    assert_forgeries_do_no_harm(&tiles(false), &Random);
}
