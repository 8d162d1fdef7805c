//! Whether a map's goal can be reached, by a search over the game's own states.

use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::env::{Config, Tiles, World, check_level};
use crate::error::{Error, Result, ensure, try_with_capacity};
use crate::game::motion::{PX, metres};
use crate::game::tiles::{Climber, Course, Map, Role, TILE_PX};
use crate::game::{Kind, Outcome};

/// The states after which [`solve_map`] gives up. They take about a gigabyte.
pub const MOST_MAP_STATES: usize = 7_000_000;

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

/// How the search of a map ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It found a way to the goal.
    Reached,
    /// No way leads to a goal, however long.
    Unreachable,
    /// No way leads to a goal within the time limit, which cut some ways short.
    OutOfTime,
    /// It gave up, so its solution is only the best that it had found.
    Undecided,
}

/// Solves a map, as if actions never stuck. Raising `stop` ends the call with an error.
pub fn solve_map(config: &Config<Tiles>, level: u64, stop: &AtomicBool) -> Result<MapSolution> {
    let (verdict, solution) = search_map(config, level, MOST_MAP_STATES, stop)?;
    ensure!(
        verdict != Verdict::Undecided,
        "undecided: the map has more than {MOST_MAP_STATES} states"
    );
    Ok(solution)
}

/// The search of [`solve_map`], which gives up after `most_states`, and says how it ended.
pub fn search_map(
    config: &Config<Tiles>,
    level: u64,
    most_states: usize,
    stop: &AtomicBool,
) -> Result<(Verdict, MapSolution)> {
    check_level(&config.world, level)?;
    let (level, most_states) = (level as u32, most_states.min(i32::MAX as usize));
    // Highest first is quick, but may find a state by a detour. Where that leaves the answer in
    // doubt, earliest first settles it.
    match search(config, level, most_states, stop, |height, _| -height)? {
        (Verdict::OutOfTime, _) => {
            search(config, level, most_states, stop, |_, steps| steps.into())
        }
        settled => Ok(settled),
    }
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
        *gone &= !map.row(climber.origin_row - depth).columns(Role::Cloud(Kind::Gray)) as u16;
    }
}

/// Takes states in the order of `rank(height, steps)`.
fn search(
    config: &Config<Tiles>,
    level: u32,
    most_states: usize,
    stop: &AtomicBool,
    rank: impl Fn(i64, u32) -> i64,
) -> Result<(Verdict, MapSolution)> {
    let course @ Course { map, physics, .. } = config.world.course(level, config.rules.physics());
    let (step_limit, action_count) = (config.step_limit(), config.world.action_count());
    let start = Climber::at_start(course);
    let mut nodes = vec![Node { climber: start, parent: 0, steps: 0, action: 0 }];
    let mut seen = FxHashSet::from_iter([start]);
    let mut open = BinaryHeap::from([Reverse((0, 0))]);
    let (mut highest, mut highest_node, mut verdict) = (0, 0, Verdict::Unreachable);
    while let Some(Reverse((_, parent))) = open.pop() {
        if stop.load(Ordering::Relaxed) {
            return Err(Error::Stopped);
        } else if nodes.len() >= most_states {
            return trace(&nodes, highest_node, Verdict::Undecided);
        }
        let Node { climber, steps, .. } = nodes[parent as usize];
        if step_limit == Some(steps.into()) {
            verdict = Verdict::OutOfTime;
            continue;
        }
        let room = action_count.into();
        (nodes.try_reserve(room).and(seen.try_reserve(room)).and(open.try_reserve(room)))
            .map_err(|_| Error::OutOfMemory("the states of a map's search".into()))?;
        for action in 0..action_count {
            let mut climber = climber;
            let (outcome, _) =
                climber.step(course, action.into(), config.settings.frame_skip(), |_| {});
            forget_gray(&mut climber, map);
            let goes_on = outcome == Outcome::Playing && seen.insert(climber);
            let (index, best) = (nodes.len() as u32, above_start(&climber, climber.chick.best));
            if goes_on || best > highest || outcome == Outcome::Goal {
                nodes.push(Node { climber, parent, steps: steps + 1, action });
            }
            if outcome == Outcome::Goal {
                return trace(&nodes, index, Verdict::Reached);
            } else if best > highest {
                (highest, highest_node) = (best, index);
            }
            if goes_on {
                let peak = climber.chick.y + physics.rise_to_peak(climber.chick.v);
                open.push(Reverse((rank(above_start(&climber, peak), steps + 1), index)));
            }
        }
    }
    trace(&nodes, highest_node, verdict)
}

/// The way from the start to the node `last`.
fn trace(nodes: &[Node], last: u32, verdict: Verdict) -> Result<(Verdict, MapSolution)> {
    let last = &nodes[last as usize];
    let path = std::iter::successors(Some(last), |node| Some(&nodes[node.parent as usize]));
    let mut actions = try_with_capacity(last.steps as usize, "a map's solution")?;
    actions.extend(path.take(last.steps as usize).map(|node| node.action));
    actions.reverse();
    let height = metres(above_start(&last.climber, last.climber.chick.best) as f64);
    Ok((verdict, MapSolution { reaches_goal: verdict == Verdict::Reached, height, actions }))
}
