//! The built-in sets of rules of `CloudHopVaried-v0`. They are frozen, like its levels.

use std::sync::LazyLock;

use super::RuleValues;
use super::rule::Rule;
use crate::game::motion::TICKS_PER_SECOND;
use crate::game::random::{Draws, hash};

const SET_COUNT: usize = 4096;
const SEED: u64 = 0;
const NARROWEST_PX: i32 = 32;
const WIDEST_PX: i32 = 80;

/// The 4,096 distinct sets of `rule_sets="varied"`. They differ in motion, cloud width and gaps.
///
/// Each stays valid with any `cloud_width` from 32 to 80, and so under Hard, and with any one rule
/// put back to its default.
pub fn varied() -> &'static [RuleValues] {
    static SETS: LazyLock<Vec<RuleValues>> =
        LazyLock::new(|| (0..).map(candidate).filter(takes_overrides).take(SET_COUNT).collect());
    &SETS
}

fn candidate(index: u64) -> RuleValues {
    let mut draws = Draws(hash(SEED, index));
    RuleValues {
        gravity: draws.between(1070, 2900),
        jump_speed: draws.between(600, 948),
        steer_speed: draws.between(3, 12) * TICKS_PER_SECOND,
        cloud_width: draws.between(NARROWEST_PX, WIDEST_PX),
        min_gap: draws.between(48, 120),
        max_gap: draws.between(90, 250),
        ..RuleValues::DEFAULT
    }
}

fn takes_overrides(&values: &RuleValues) -> bool {
    let widths = [NARROWEST_PX, WIDEST_PX].map(|cloud_width| RuleValues { cloud_width, ..values });
    let defaults = Rule::LINKED.iter().map(|rule| rule.at_default(values));
    widths.into_iter().chain(defaults).all(RuleValues::is_valid)
}
