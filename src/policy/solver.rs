//! The highest climb of a level within the time limit, exactly.
//!
//! It is a breadth-first search over the game's states just after a launch, with all spots of one
//! state handled at once. Its one cut is safe: a state that was reached before is not searched
//! again, because whatever can follow it now could follow it then, with more time left.

use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};

use super::reach::{Event, Fan, Reach, spot_count, with_words};
use super::spots::Spots;
use crate::env::{Config, Sky, check_level};
use crate::error::{Error, Result, ensure};
use crate::game::level::{self, LevelCloud};
use crate::game::motion::{HALF_BOARD_PX, PX, metres};
use crate::game::tick::{STORM_DEPTH, TOLERANCE};
use crate::game::{Chick, Cloud, Kind};

/// Memory grows with the limit, by about a kilobyte a step.
const MOST_STEPS: u64 = 250_000;
/// A board holds fewer white and storm clouds than this on either side of any one.
const NEIGHBOURS: usize = 32;

/// The best that can be done on a level.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    /// In metres.
    pub height: f64,
    /// Played from a reset, these reach that height by their last step.
    pub actions: Vec<u8>,
}

/// Solves a level, as if actions never stuck. Raising `stop` ends the call with an error.
pub fn solve(config: &Config<Sky>, level: u64, stop: &AtomicBool) -> Result<Solution> {
    check_level(&config.world, level)?;
    let steps = config.step_limit().unwrap_or(u64::MAX);
    ensure!(steps <= MOST_STEPS, "solve needs a time limit of at most {MOST_STEPS} steps");
    let (physics, ticks) = (config.rules.physics(), config.settings.frame_skip());
    let clouds =
        level::clouds(level, config.rules.layout()).filter(|cloud| cloud.kind != Kind::Gray);
    with_words!(spot_count(physics, ticks), WORDS => {
        let reach = Reach::<WORDS>::new(physics, ticks);
        Search { reach, clouds: Vec::new(), steps: steps as u32, flights: Vec::new(), arrivals: Vec::new() }
            .run(clouds, stop)
    })
}

/// A state at the end of a step that held a launch, but for `x`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Launch {
    cloud: usize,
    ticks_ago: i32,
    /// The best height as it will be at this flight's peak, above the cloud. Until then nothing
    /// below the chick matters, so states that differ only in the present best height are one.
    best: i32,
    /// The stomped storms on the board, with this cloud at bit [`NEIGHBOURS`].
    gone: u64,
}

/// The spots that reached a launch for the first time at the end of step `step`.
struct Flight<const WORDS: usize> {
    launch: Launch,
    step: u32,
    spots: Spots<WORDS>,
    /// The last of the arrivals that they came by.
    arrival: Option<u32>,
}

/// An event of a flight, from which the actions can be traced back.
#[derive(Clone, Copy)]
struct Arrival<const WORDS: usize> {
    flight: u32,
    /// The step that holds the event, from 1.
    step: u32,
    action: usize,
    spots: Spots<WORDS>,
    /// Another arrival at the same launch in the same step.
    sibling: Option<u32>,
}

struct Search<const WORDS: usize> {
    reach: Reach<WORDS>,
    clouds: Vec<LevelCloud>,
    steps: u32,
    flights: Vec<Flight<WORDS>>,
    arrivals: Vec<Arrival<WORDS>>,
}

/// A flight's clouds, measured from the one that launched it, and their indices in the level.
#[derive(Default)]
struct Surroundings {
    clouds: Vec<Cloud>,
    indices: Vec<usize>,
}

impl<const WORDS: usize> Search<WORDS> {
    fn run(
        mut self,
        mut level: impl Iterator<Item = LevelCloud>,
        stop: &AtomicBool,
    ) -> Result<Solution> {
        let physics = self.reach.physics;
        let start =
            Launch { cloud: 0, ticks_ago: 0, best: physics.rise_to_peak(physics.launch), gone: 0 };
        let mut seen = FxHashMap::from_iter([(start, Spots::of([0]))]);
        self.flights.push(Flight { launch: start, step: 0, spots: Spots::of([0]), arrival: None });
        let mut agenda: VecDeque<Vec<(Launch, Arrival<WORDS>)>> = VecDeque::new();
        let (mut record, mut flown) = (None, 0);
        let (mut near, mut merged) = (Surroundings::default(), FxHashMap::default());
        for step in 1..=self.steps {
            if stop.load(Ordering::Relaxed) {
                return Err(Error::Stopped);
            }
            for flight in flown..self.flights.len() {
                let wanted = self.flights[flight].launch.cloud + NEIGHBOURS;
                self.clouds.extend(level.by_ref().take(wanted.saturating_sub(self.clouds.len())));
                self.explore(flight, &mut near, &mut record, |launch, arrival, spots| {
                    if seen.get(&launch).is_none_or(|&seen| !spots.without(seen).is_empty()) {
                        let ahead = (arrival.step - step) as usize;
                        agenda.resize_with(agenda.len().max(ahead + 1), Vec::new);
                        agenda[ahead].push((launch, arrival));
                    }
                });
            }
            flown = self.flights.len();
            merged.clear();
            for (launch, arrival) in agenda.pop_front().unwrap_or_default() {
                let seen = seen.entry(launch).or_insert(Spots::NONE);
                let new = self.reach.moved(arrival.spots, arrival.action).without(*seen);
                if !new.is_empty() {
                    *seen = seen.union(new);
                    let index = *merged.entry(launch).or_insert(self.flights.len());
                    if index == self.flights.len() {
                        self.flights.push(Flight {
                            launch,
                            step,
                            spots: Spots::NONE,
                            arrival: None,
                        });
                    }
                    let flight = &mut self.flights[index];
                    flight.spots = flight.spots.union(new);
                    let sibling = flight.arrival.replace(self.arrivals.len() as u32);
                    self.arrivals.push(Arrival { sibling, ..arrival });
                }
            }
        }
        let (height, arrival) = record.expect("the first step rises");
        Ok(Solution { height: metres(height as f64), actions: self.trace(arrival) })
    }

    /// The chick at a launch state, from its cloud's top, and the clouds that its flight can meet.
    fn take_off(&self, launch: Launch, near: &mut Surroundings) -> Chick {
        let floor_px = self.clouds[launch.cloud].top_px;
        near.clouds.clear();
        near.indices.clear();
        for index in launch.cloud.saturating_sub(NEIGHBOURS)..launch.cloud + NEIGHBOURS {
            let LevelCloud { kind, x, top_px } = self.clouds[index];
            let cloud = Cloud::new(kind, x, (top_px - floor_px) as i32);
            let in_reach = launch.best - HALF_BOARD_PX * PX..=launch.best + STORM_DEPTH + TOLERANCE;
            if in_reach.contains(&cloud.top())
                && launch.gone >> (index + NEIGHBOURS - launch.cloud) & 1 == 0
            {
                near.clouds.push(cloud);
                near.indices.push(index);
            }
        }
        let chick =
            Chick::at_start(self.reach.physics).flown(self.reach.physics, 0, launch.ticks_ago);
        // Just short of the truth while it rises to a new best, so that those ticks are reported.
        let rises = launch.best == self.reach.physics.rise_to_peak(self.reach.physics.launch);
        Chick { best: if rises { chick.y } else { launch.best }, ..chick }
    }

    /// Flies one flight to its end or to the time limit. Reports its launches and their spots.
    fn explore(
        &self,
        flight: usize,
        near: &mut Surroundings,
        record: &mut Option<(i64, Arrival<WORDS>)>,
        mut launched: impl FnMut(Launch, Arrival<WORDS>, Spots<WORDS>),
    ) {
        let Flight { launch, step: first, mut spots, .. } = self.flights[flight];
        let mut arc = self.take_off(launch, near);
        let floor = self.clouds[launch.cloud].top_px * i64::from(PX);
        let physics = self.reach.physics;
        for step in first + 1..=self.steps {
            let mut fans = [[spots; 3]];
            self.reach.step(&mut arc, &mut fans, &near.clouds, |event| {
                let Event { action, spots, mut best, .. } = event;
                let arrival = Arrival { flight: flight as u32, step, action, spots, sibling: None };
                if let Some(cloud) = event.cloud {
                    let (top, ticks_ago) =
                        (near.clouds[cloud].top(), self.reach.ticks - event.tick);
                    let next = self.relaunch(launch, near.indices[cloud], ticks_ago, best - top);
                    launched(next, arrival, self.reach.moved(spots, action));
                    best = best.max(top + physics.rise(physics.launch, ticks_ago));
                }
                if record.is_none_or(|(height, _)| floor + i64::from(best) > height) {
                    *record = Some((floor + i64::from(best), arrival));
                }
            });
            spots = self.reach.gathered(&fans[0]);
            if spots.is_empty() {
                break;
            }
        }
    }

    /// The state after a flight from `from` is launched by `cloud`, with `best` above its top.
    fn relaunch(&self, from: Launch, cloud: usize, ticks_ago: i32, best: i32) -> Launch {
        let best = best.max(self.reach.physics.rise_to_peak(self.reach.physics.launch));
        let mut gone = u64::from(self.clouds[cloud].kind == Kind::Storm) << NEIGHBOURS;
        let mut before = from.gone;
        while before != 0 {
            let storm = from.cloud + before.trailing_zeros() as usize - NEIGHBOURS;
            before &= before - 1;
            let top = (self.clouds[storm].top_px - self.clouds[cloud].top_px) as i32 * PX;
            if top >= best - HALF_BOARD_PX * PX {
                gone |= 1 << (storm + NEIGHBOURS - cloud);
            }
        }
        Launch { cloud, ticks_ago, best, gone }
    }

    /// The actions that lead to an arrival, found by flying each flight on the way again.
    fn trace(&self, mut arrival: Arrival<WORDS>) -> Vec<u8> {
        let reach = &self.reach;
        let (mut actions, mut near) = (Vec::new(), Surroundings::default());
        let mut wanted = arrival.spots;
        loop {
            let flight = &self.flights[arrival.flight as usize];
            let mut arc = self.take_off(flight.launch, &mut near);
            let mut survivors: Vec<Fan<WORDS>> = Vec::new();
            for _ in flight.step + 1..arrival.step {
                let mut fans =
                    [[survivors.last().map_or(flight.spots, |fan| reach.gathered(fan)); 3]];
                reach.step(&mut arc, &mut fans, &near.clouds, |_| {});
                survivors.push(fans[0]);
            }
            // Every spot that is still wanted leads on by the same actions.
            let origins = |spots: Spots<WORDS>, action: usize, wanted| {
                let spots = spots.within(reach.moved(wanted, 2 - action));
                (!spots.is_empty()).then_some((action, spots))
            };
            actions.push(arrival.action as u8);
            for fan in survivors.iter().rev() {
                let found =
                    [1, 0, 2].into_iter().find_map(|action| origins(fan[action], action, wanted));
                let (action, spots) = found.expect("a spot was reached from some spot");
                actions.push(action as u8);
                wanted = spots;
            }
            let at = |index: Option<u32>| Some(self.arrivals[index? as usize]);
            let earlier = std::iter::successors(at(flight.arrival), |arrival| at(arrival.sibling))
                .find_map(|arrival| {
                    Some((arrival, origins(arrival.spots, arrival.action, wanted)?.1))
                });
            let Some(earlier) = earlier else { break };
            (arrival, wanted) = earlier;
        }
        actions.reverse();
        actions
    }
}
