//! An exhaustive search for launch states from which no steering climbs alive.

use cloudhop::game::level::{Layout, clouds};
use cloudhop::game::motion::{PX, wrap};
use cloudhop::game::rules::varied;
use cloudhop::game::tick::tick;
use cloudhop::game::{Chick, Cloud, Kind, Outcome, Physics, RuleValues, Rules};

use crate::common::{hard, random_rules};

const HARD: [(&str, f64); 4] =
    [("cloud_width", 32.0), ("start_height", 780.0), ("gray_chance", 1.0), ("storm_chance", 1.0)];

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
    // Every other varied set is taken under Hard, whose first rows already hold storms.
    let varied = varied().iter().zip([&[][..], &HARD].into_iter().cycle()).take(rule_sets as usize);
    let varied = varied.map(|(set, overrides)| Rules::new(set.with(overrides).unwrap()).unwrap());
    let others = (0..rule_sets).map(random_rules).chain(varied).map(|rules| (rules, 1, 60));
    let mut total = 0;
    for (rules, levels, rows) in fixed.chain(others) {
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

#[test]
fn the_varied_sets_are_distinct_and_frozen() {
    let stored = |set| postcard::to_stdvec(set).unwrap();
    let all: Vec<_> = varied().iter().map(stored).collect();
    assert_eq!(all.iter().collect::<std::collections::HashSet<_>>().len(), 4096);
    assert_eq!(crc32fast::hash(&all.concat()), 570_337_703);
}

#[test]
fn every_varied_set_takes_hard_and_the_common_overrides() {
    assert_eq!(RuleValues::DEFAULT.with(&HARD), Ok(RuleValues::HARD));
    let ranges = [
        ("cloud_width", 32..=80, 1),
        ("gravity", 1500..=1500, 1),
        ("jump_speed", 800..=800, 1),
        ("steer_speed", 300..=780, 60),
        ("min_gap", 48..=90, 1),
        ("max_gap", 120..=150, 1),
    ];
    Rules::of_sets(varied(), &HARD).unwrap();
    for (name, range, spacing) in ranges {
        for value in range.step_by(spacing) {
            Rules::of_sets(varied(), &[(name, value.into())]).unwrap();
        }
    }
}

#[test]
fn a_refused_override_names_the_values_that_suit_every_set() {
    let with_width = |width: i32| Rules::of_sets(varied(), &[("cloud_width", width.into())]);
    let refusal = with_width(2).unwrap_err().to_string();
    assert!(refusal.ends_with("To suit every set, cloud_width can be 32 to 110 px"), "{refusal}");
    assert_eq!(
        [31, 32, 110, 111].map(|width| with_width(width).is_ok()),
        [false, true, true, false]
    );
}
