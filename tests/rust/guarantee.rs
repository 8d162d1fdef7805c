//! An exhaustive search for launch states from which no steering climbs alive.

use cloudhop::game::level::{Layout, clouds};
use cloudhop::game::motion::{PX, wrap};
use cloudhop::game::tick::tick;
use cloudhop::game::{Chick, Cloud, Kind, Outcome, Physics, Rules};

use crate::common::{hard, random_rules};

/// The flights from one cloud, whose top is at 0.
struct Jump {
    physics: Physics,
    clouds: Vec<Cloud>,
    frame_skip: usize,
    /// By ticks since the launch and `x`, whether a chick that is about to decide can climb.
    known: Vec<Option<bool>>,
}

impl Jump {
    /// Holds `steer` for `ticks`, and then steers as well as can be.
    fn climbs(&mut self, mut chick: Chick, age: usize, steer: i32, ticks: usize) -> bool {
        for _ in 0..ticks {
            let mut clouds = [Cloud::new(Kind::White, 0, 0); 16];
            let clouds = &mut clouds[..self.clouds.len()];
            clouds.copy_from_slice(&self.clouds);
            let outcome: Outcome = tick(&mut chick, self.physics, steer, clouds).into();
            if outcome != Outcome::Playing || chick.v == self.physics.launch || chick.y < -5 * PX {
                return outcome == Outcome::Playing && chick.y > 0;
            }
        }
        let (age, skip) = (age + ticks, self.frame_skip);
        let state = age * 360 + chick.x as usize;
        self.known.resize(self.known.len().max(state + 1), None);
        let climbs = self.known[state].unwrap_or_else(|| {
            [0, -1, 1].into_iter().any(|steer| self.climbs(chick, age, steer, skip))
        });
        self.known[state] = Some(climbs);
        climbs
    }
}

/// How many launch states there are in the first `rows` of a level, and how many are traps.
fn search(physics: Physics, layout: &Layout, level: u64, rows: usize) -> (u64, u64) {
    let all = clouds(level, layout).filter(|cloud| cloud.kind != Kind::Gray);
    let all: Vec<_> = all.take(rows + 16).collect();
    let (mut states, mut traps) = (0, 0);
    for from in &all[..rows] {
        let near = all.iter().filter(|cloud| (0..=365).contains(&(cloud.top_px - from.top_px)));
        let left = near.filter(|cloud| *cloud != from || from.kind == Kind::White);
        let left: Vec<_> =
            left.map(|c| Cloud::new(c.kind, c.x, (c.top_px - from.top_px) as i32)).collect();
        for frame_skip in 1..=4 {
            let mut jump = Jump { physics, clouds: left.clone(), frame_skip, known: Vec::new() };
            for dx in -physics.reach_px..=physics.reach_px {
                let chick = Chick { x: wrap(from.x + dx), ..Chick::at_start(physics) };
                for (held, ticks) in
                    (-1..=1).flat_map(|held| (0..frame_skip).map(move |t| (held, t)))
                {
                    states += 1;
                    traps += u64::from(!jump.climbs(chick, 0, held, ticks));
                }
            }
        }
    }
    (states, traps)
}

fn assert_no_traps(levels: u64, rule_sets: u64) {
    let fixed = [Rules::default(), hard()].into_iter().map(|rules| (rules, levels, 200));
    let mut total = 0;
    for (rules, levels, rows) in fixed.chain((0..rule_sets).map(|seed| (random_rules(seed), 1, 60)))
    {
        for level in 0..levels {
            let (states, traps) = search(rules.physics(), rules.layout(), level, rows);
            assert_eq!(traps, 0, "level {level} of {rules:?}");
            total += states;
        }
    }
    println!("no trap in {total} launch states");
    assert!(total > 500_000 * levels);
}

#[test]
fn no_launch_is_a_trap() {
    assert_no_traps(3, 30);
}

#[test]
#[ignore = "takes minutes: make guarantee"]
fn no_launch_is_a_trap_in_a_long_search() {
    assert_no_traps(200, 1000);
}

#[test]
fn the_storm_figures_follow_from_the_rules() {
    for (rules, figures) in [(Rules::default(), (200, 41, 102)), (hard(), (174, 27, 90))] {
        let Layout { lowest_storm_px, storm_offset_px, clearance_px, .. } = *rules.layout();
        assert_eq!((lowest_storm_px, storm_offset_px, clearance_px), figures);
    }
}

#[test]
fn the_search_finds_traps_once_the_figures_are_cut() {
    let rules = Rules::default();
    let layout = *rules.layout();
    for cut in [Layout { clearance_px: 97, ..layout }, Layout { lowest_storm_px: 181, ..layout }] {
        assert!((0..400).any(|level| search(rules.physics(), &cut, level, 200).1 > 0), "{cut:?}");
    }
}
