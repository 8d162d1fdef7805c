//! The solver, against trying every sequence of actions in the game itself.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cloudhop::Error;
use cloudhop::env::{Autoreset, Config, Sky};
use cloudhop::game::level::clouds;
use cloudhop::game::rules::varied;
use cloudhop::game::tick::tick;
use cloudhop::game::{Chick, Cloud, Kind, Outcome, RuleValues, Rules};
use cloudhop::policy::solve;

use crate::common::{Harness, hard, random_rules, sky};

/// Sequences are merged only where they lead to the very same state at the very same step.
fn brute_force(config: &Config<Sky>, level: u64) -> f64 {
    let physics = config.rules.physics();
    let all = clouds(level, config.rules.layout()).filter(|cloud| cloud.kind != Kind::Gray);
    let all: Vec<_> = all.take(40).map(|c| Cloud::new(c.kind, c.x, c.top_px as i32)).collect();
    let (mut states, mut highest) = (HashSet::from([(Chick::at_start(physics), 0u64)]), 0);
    for _ in 0..config.step_limit().unwrap() {
        let mut next = HashSet::new();
        for (&(mut chick, gone), steer) in
            states.iter().flat_map(|state| (-1..=1).map(move |s| (state, s)))
        {
            let left = |(index, cloud): (usize, &Cloud)| {
                if gone >> index & 1 == 1 { cloud.touched() } else { *cloud }
            };
            let mut clouds: Vec<_> = all.iter().enumerate().map(left).collect();
            let alive = (0..config.settings.frame_skip()).all(|_| {
                Outcome::from(tick(&mut chick, physics, steer, &mut clouds)) == Outcome::Playing
            });
            highest = highest.max(chick.best);
            if alive {
                next.insert((
                    chick,
                    clouds.iter().rev().fold(0, |gone, c| gone << 1 | u64::from(!c.is_present())),
                ));
            }
        }
        states = next;
    }
    assert!(highest < all[all.len() - 1].top(), "the search ran out of clouds");
    f64::from(highest) / 72_000.0
}

fn replay(config: &Config<Sky>, level: u64, actions: &[u8]) -> f64 {
    let mut games = Harness::on_level(config, level, Autoreset::Disabled);
    for &action in actions {
        games.step(&[action]);
    }
    games.batch.stats(0).height
}

#[test]
#[allow(clippy::float_cmp, reason = "heights are exact")]
fn it_equals_brute_force_on_short_limits() {
    let named =
        (0..30).map(|level| (if level % 3 == 0 { Rules::default() } else { hard() }, 4, level));
    let others = (0..24).map(|seed| (random_rules(seed), 1 + seed as i64 % 4, seed));
    for (rules, frame_skip, level) in named.chain(others) {
        let seconds = if frame_skip == 4 { 3.0 } else { 1.2 } + level as f64 / 40.0;
        let config = sky(rules, frame_skip, Some(seconds));
        let solution = solve(&config, level, &AtomicBool::new(false)).unwrap();
        assert_eq!(
            solution.height,
            brute_force(&config, level),
            "level {level} of {:?}",
            config.rules
        );
    }
}

#[test]
#[allow(clippy::float_cmp, reason = "heights are exact")]
fn its_actions_replay_to_its_height() {
    for seed in 0..120 {
        let rules = [Rules::default(), hard(), random_rules(seed)][seed as usize % 3];
        let config = sky(rules, 4 - seed as i64 / 3 % 4, Some(20.0));
        let solution = solve(&config, seed, &AtomicBool::new(false)).unwrap();
        assert_eq!(replay(&config, seed, &solution.actions), solution.height, "{:?}", config.rules);
    }
}

#[test]
#[allow(clippy::float_cmp, reason = "heights are exact")]
fn it_plans_under_each_levels_own_rules() {
    let sets = Rules::of_sets(varied(), &[]).unwrap();
    let config = sky(Rules::default(), 4, Some(20.0)).with_rule_sets(sets).unwrap();
    for level in 0..20 {
        let solution = solve(&config, level, &AtomicBool::new(false)).unwrap();
        let alone = sky(*config.rules_of(level), 4, Some(20.0));
        assert_eq!(solution, solve(&alone, level, &AtomicBool::new(false)).unwrap());
        assert_eq!(replay(&config, level, &solution.actions), solution.height);
    }
}

#[test]
fn it_stops_in_the_middle_of_a_long_search() {
    // These rules give the most spots, so the whole search would take about a second.
    let rules = Rules::new(RuleValues { steer_speed: 420, ..RuleValues::DEFAULT }).unwrap();
    let (config, stop) = (sky(rules, 2, Some(8000.0)), AtomicBool::new(false));
    let result = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(10));
            stop.store(true, Ordering::Relaxed);
        });
        solve(&config, 0, &stop).map(|solution| solution.height)
    });
    assert_eq!(result, Err(Error::Stopped));
}
