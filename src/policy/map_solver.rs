//! Whether a map's goal can be reached, by a search over the game's own states.

use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::env::{Config, Tiles, World, check_level};
use crate::error::{Error, Result, ensure};
use crate::game::motion::{PX, metres};
use crate::game::tiles::{Climber, Map, Role, TILE_PX};
use crate::game::{Kind, Outcome};

/// About a gigabyte.
const MOST_STATES: usize = 7_000_000;

/// What can be done on a map.
#[derive(Debug, Clone, PartialEq)]
pub struct MapSolution {
    /// Whether the actions reach the goal. If not, nothing does within the time limit.
    pub reaches_goal: bool,
    /// The height that the actions reach, in metres.
    pub height: f64,
    /// To the goal, or else to the greatest height that is possible.
    pub actions: Vec<u8>,
}

/// Solves a map, as if actions never stuck. Raising `stop` ends the call with an error.
pub fn solve_map(config: &Config<Tiles>, level: u64, stop: &AtomicBool) -> Result<MapSolution> {
    check_level(&config.world, level)?;
    let limit = config.step_limit().unwrap_or(u64::MAX);
    // Highest first is quick, but may find a state by a detour. Where that leaves the answer in
    // doubt, earliest first settles it.
    let (solution, out_of_time) = search(config, level as u32, limit, stop, |height, _| -height)?;
    if solution.reaches_goal || !out_of_time {
        return Ok(solution);
    }
    Ok(search(config, level as u32, limit, stop, |_, steps| steps.into())?.0)
}

struct Node {
    climber: Climber,
    parent: u32,
    steps: u32,
    action: u8,
}

fn above_start(climber: &Climber, y: i32) -> i64 {
    i64::from(climber.origin_row * TILE_PX) * i64::from(PX) + i64::from(y)
}

/// Gray tiles never change a flight, so states that differ only in them are one.
fn forget_gray(climber: &mut Climber, map: &Map) {
    for (depth, gone) in (0..).zip(&mut climber.gone).filter(|(_, gone)| **gone != 0) {
        *gone &=
            map.row(climber.origin_row - depth).columns(|role| role != Role::Cloud(Kind::Gray));
    }
}

/// Takes states in the order of `rank(height, steps)`. Also says whether the limit cut any off.
fn search(
    config: &Config<Tiles>,
    level: u32,
    limit: u64,
    stop: &AtomicBool,
    rank: impl Fn(i64, u32) -> i64,
) -> Result<(MapSolution, bool)> {
    let stage @ (map, physics, auto_jump) = config.world.stage(level, config.rules.physics());
    let start = Climber::at_start(map, physics, auto_jump);
    let mut nodes = vec![Node { climber: start, parent: 0, steps: 0, action: 0 }];
    let mut seen = FxHashSet::from_iter([start]);
    let mut open = BinaryHeap::from([Reverse((0, 0))]);
    let (mut highest, mut out_of_time) = ((0, 0), false);
    while let Some(Reverse((_, parent))) = open.pop() {
        if stop.load(Ordering::Relaxed) {
            return Err(Error::Stopped);
        }
        ensure!(nodes.len() < MOST_STATES, "undecided: the map has more than {MOST_STATES} states");
        let Node { climber, steps, .. } = nodes[parent as usize];
        if u64::from(steps) == limit {
            out_of_time = true;
            continue;
        }
        for action in 0..config.world.action_count() {
            let mut climber = climber;
            let (outcome, _) =
                climber.step(stage, action.into(), config.settings.frame_skip(), |_| {});
            forget_gray(&mut climber, map);
            let goes_on = outcome == Outcome::Playing && seen.insert(climber);
            let (index, best) = (nodes.len() as u32, above_start(&climber, climber.chick.best));
            if goes_on || best > highest.0 || outcome == Outcome::Goal {
                nodes.push(Node { climber, parent, steps: steps + 1, action });
            }
            if outcome == Outcome::Goal {
                return Ok((trace(&nodes, index, true), out_of_time));
            } else if best > highest.0 {
                highest = (best, index);
            }
            if goes_on {
                let peak = climber.chick.y + physics.rise_to_peak(climber.chick.v);
                open.push(Reverse((rank(above_start(&climber, peak), steps + 1), index)));
            }
        }
    }
    Ok((trace(&nodes, highest.1, false), out_of_time))
}

fn trace(nodes: &[Node], last: u32, reaches_goal: bool) -> MapSolution {
    let last = &nodes[last as usize];
    let path = std::iter::successors(Some(last), |node| Some(&nodes[node.parent as usize]));
    let mut actions: Vec<u8> = path.take(last.steps as usize).map(|node| node.action).collect();
    actions.reverse();
    let height = metres(above_start(&last.climber, last.climber.chick.best) as f64);
    MapSolution { reaches_goal, height, actions }
}
