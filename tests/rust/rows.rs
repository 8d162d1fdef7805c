//! Games as rows of words: every game continues from one, and no row does harm.

use cloudhop::env::{Autoreset, Batch, Config, Observations, Reset, Sky, StepOutput, View, World};
use cloudhop::game::Rules;
use cloudhop::game::random::hash;
use cloudhop::game::rules::varied;
use cloudhop::policy::{Expert, Policy, Random};
use cloudhop::render::{Camera, Colour};

use crate::common::{Harness, hard, random_rules, sky, tiles};

fn harness<W: World>(config: &Config<W>, len: usize, seed: u64) -> Harness<W> {
    Harness::new(config, len, Autoreset::NextStep, |index| Reset::spread(seed, index))
}

fn assert_rows_continue<W: World>(config: &Config<W>, player: &dyn Policy<W>, slip: u64) {
    let (mut games, mut twins) = (harness(config, 5, slip), harness(config, 5, 0));
    let mut rows = vec![u32::MAX; 5 * config.row_len()];
    for step in 0..400 {
        games.batch.write_rows(0, &mut rows).unwrap();
        twins.batch.read_rows(0, &rows).unwrap();
        twins.batch.observe(Observations::Floats(&mut twins.observations)).unwrap();
        assert_eq!(twins.observations, games.observations);
        let actions = games.actions(player, slip, step);
        games.step(&actions);
        twins.step(&actions);
        assert!((0..5).all(|index| twins.batch.save(index) == games.batch.save(index)));
    }
}

#[test]
fn every_game_continues_from_its_row() {
    for (number, rules) in
        (0..).zip([Rules::default(), hard()].into_iter().chain((0..60).map(random_rules)))
    {
        assert_rows_continue(&sky(rules, 4, Some(20.0)), &Expert, 2 + number % 5 * 9);
    }
    let sets = Rules::of_sets(varied(), &[]).unwrap();
    assert_rows_continue(&Config::default().with_rule_sets(sets).unwrap(), &Expert, 9);
    assert_rows_continue(
        &Config::default().with_view(View::new(None, 3, false).unwrap()),
        &Random,
        2,
    );
    assert_rows_continue(&tiles(true), &Random, 2);
    assert_rows_continue(&tiles(false), &Random, 2);
}

fn assert_forgeries_do_no_harm<W: World>(config: &Config<W>, player: &dyn Policy<W>) {
    let (mut source, mut target) = (harness(config, 1, 1), harness(config, 1, 2));
    let (camera, mut row) = (Camera::new(20, 20, Colour::Gray).unwrap(), vec![0; config.row_len()]);
    assert!(target.batch.read_rows(0, &row).is_err(), "a row of zeros was taken");
    let mut refused = 0;
    for trial in 0..20_000 {
        source.step(&source.actions(player, 20, trial));
        source.batch.write_rows(0, &mut row).unwrap();
        for change in 0..=trial % 3 {
            let word = hash(trial, change);
            let place = &mut row[(word >> 40) as usize % config.row_len()];
            *place =
                [word as u32, *place ^ 1 << (word % 32), 0, 1 << 31][(word >> 32) as usize % 4];
        }
        let before = target.batch.save(0).unwrap();
        if target.batch.read_rows(0, &row).is_err() {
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
    assert!((5000..19_000).contains(&refused), "{refused} were refused");
}

#[test]
fn forged_rows_are_refused_or_harmless() {
    assert_forgeries_do_no_harm(&Config::default(), &Expert);
    assert_forgeries_do_no_harm(&sky(hard(), 4, None), &Expert);
    assert_forgeries_do_no_harm(&tiles(false), &Random);
}

#[test]
fn a_row_that_is_crammed_with_clouds_still_grows() {
    let config: Config<Sky> = Config::default();
    let (mut games, mut row) = (harness(&config, 1, 0), vec![0; config.row_len()]);
    games.batch.write_rows(0, &mut row).unwrap();
    let (head, slots) = row.split_at_mut(config.row_len() - 48);
    let start_cloud = slots[4];
    for (number, slot) in (0..).zip(&mut slots[4..45]) {
        *slot = start_cloud | (number * 8) << 16;
    }
    *head.last_mut().unwrap() = 45;
    games.batch.read_rows(0, &row).unwrap();
    for _ in 0..300 {
        games.step(&[1]);
        assert!(games.batch.surroundings(0).1.len() <= 41);
    }
}

#[test]
fn a_frozen_game_from_a_row_shows_its_own_picture() {
    let view = View::new(Some(Camera::new(8, 8, Colour::Rgb).unwrap()), 1, true).unwrap();
    let config = sky(hard(), 4, Some(0.01)).with_view(view);
    let mut row = vec![0; config.row_len()];
    let pictures = [0, 1].map(|seed| {
        let mut batch = Batch::new(config.clone(), 1, Autoreset::Freeze).unwrap();
        batch.reset(|_| Some(Reset::spread(seed, 0))).unwrap();
        if seed == 1 {
            batch.read_rows(0, &row).unwrap();
        }
        let mut pixels = [0; 192];
        let output = StepOutput {
            observations: Observations::Pixels(&mut pixels),
            rewards: &mut [0.0],
            terminated: &mut [false],
            truncated: &mut [false],
            ..StepOutput::default()
        };
        batch.step(&[1], output).unwrap();
        batch.write_rows(0, &mut row).unwrap();
        pixels
    });
    assert_eq!(pictures[0], pictures[1]);
}
