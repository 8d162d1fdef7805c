//! The highest climb of a level within the time limit, exactly.
//!
//! It is a breadth-first search over the game's states just after a launch, with all spots of one
//! state handled at once. Its one cut is safe: it skips a state that an earlier one makes needless,
//! as [`Visited`] explains.

mod course;
mod visited;

use std::sync::atomic::{AtomicBool, Ordering};

use super::reach::{ByAction, Descent, Flock, LONGEST_FLIGHT_TICKS, Ring, with_words};
use super::spots::Spots;
use crate::env::{Config, Sky, check_level};
use crate::error::{Error, Result, ensure};
use crate::game::level;
use crate::game::motion::metres;
use crate::game::{Kind, Rules};
use course::{Course, Launch, Takeoff};
use visited::Visited;

/// Memory grows with the limit, by about 120 bytes a step under the default rules.
const MOST_STEPS: u64 = 250_000;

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
    let (rules, frame_skip): (&Rules, _) = (config.rules_of(level), config.settings.frame_skip());
    let clouds = level::clouds(level, rules.layout()).filter(|cloud| cloud.kind != Kind::Gray);
    let course = Course::new(rules.physics(), frame_skip);
    with_words!(Ring::of(rules.physics().stride_px * frame_skip), WORDS => {
        Search::<WORDS>::new(course, steps as i32)?.run(clouds, stop)
    })
}

/// Adds an item, or gives an error where `push` would abort.
#[inline(always)]
fn try_push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    if items.len() == items.capacity() {
        std::hint::cold_path();
        items.try_reserve(16).map_err(|_| Error::OutOfMemory("the solver's search".into()))?;
    }
    items.push(item);
    Ok(())
}

/// The spots that reached a launch for the first time at the end of step `step`.
#[derive(Clone, Copy)]
struct Flight<const WORDS: usize> {
    launch: Launch,
    step: i32,
    spots: Spots<WORDS>,
    /// The last of the arrivals that they came by.
    arrival: Option<u32>,
}

/// Chicks of a flight that land or reach a record, from which their actions can be traced back.
#[derive(Clone, Copy)]
struct Arrival<const WORDS: usize> {
    flight: u32,
    /// The ticks of that flight before the step in which they arrive.
    step_start: i32,
    spots: ByAction<WORDS>,
    /// Another arrival at the same launch in the same step.
    sibling: Option<u32>,
}

struct Search<const WORDS: usize> {
    course: Course,
    steps: i32,
    visited: Visited<WORDS>,
    flights: Vec<Flight<WORDS>>,
    arrivals: Vec<Arrival<WORDS>>,
    /// The landings to come, in a ring that is indexed by their step.
    agenda: Vec<Vec<(Launch, Arrival<WORDS>)>>,
    /// The greatest height so far, and who reached it.
    record: (i64, Arrival<WORDS>),
}

impl<const WORDS: usize> Search<WORDS> {
    fn new(course: Course, steps: i32) -> Result<Self> {
        let mut agenda = Vec::new();
        for _ in 0..course.longest_flight_steps().next_power_of_two() {
            try_push(&mut agenda, Vec::new())?;
        }
        let nobody = Arrival { flight: 0, step_start: 0, spots: [Spots::NONE; 3], sibling: None };
        let (visited, flights, arrivals) = (Visited::default(), Vec::new(), Vec::new());
        Ok(Self { course, steps, visited, flights, arrivals, agenda, record: (0, nobody) })
    }

    fn run(
        mut self,
        mut level: impl Iterator<Item = level::LevelCloud>,
        stop: &AtomicBool,
    ) -> Result<Solution> {
        let (launch, spots) = (self.course.start(), Spots::first(1));
        try_push(&mut self.flights, Flight { launch, step: 0, spots, arrival: None })?;
        let mut explored = 0;
        for step in 1..=self.steps {
            if stop.load(Ordering::Relaxed) {
                return Err(Error::Stopped);
            }
            for flight in explored..self.flights.len() {
                self.course.extend(self.flights[flight].launch, &mut level)?;
                self.visited.extend(self.course.cloud_count())?;
                self.explore(flight)?;
            }
            explored = self.flights.len();
            self.begin_flights(step)?;
        }
        let (height, arrival) = self.record;
        Ok(Solution { height: metres(height as f64), actions: self.trace(arrival)? })
    }

    /// Flies one flight to its end or to the time limit, and puts its landings on the agenda.
    fn explore(&mut self, index: usize) -> Result<()> {
        let flight = self.flights[index];
        let frame_skip = self.course.frame_skip;
        let last_tick = ((self.steps - flight.step) * frame_skip).min(LONGEST_FLIGHT_TICKS);
        let takeoff = self.course.take_off(flight.launch);
        let Takeoff { parabola, airspace, .. } = &takeoff;
        let arrival = |flock: Flock<WORDS, 1>| Arrival {
            flight: index as u32,
            step_start: flock.step_start,
            spots: flock.groups[0],
            sibling: None,
        };
        let mut flock = Flock::new([[flight.spots; 3]]);

        // The last tick of its rise that any chick survives may be a record.
        for tick in (1..=parabola.peak_tick.min(last_tick)).rev() {
            let height = takeoff.floor + i64::from(parabola.y(tick));
            if height <= self.record.0 {
                break;
            }
            let mut rising = flock;
            rising.fly_through(airspace, tick);
            if rising.has(0) {
                self.record = (height, arrival(rising));
            }
        }

        let mut descent = Descent::new(parabola, takeoff.clouds());
        while let Some((tick, near)) = descent.next(parabola, last_tick) {
            let cloud = takeoff.clouds()[near];
            if !cloud.launches() {
                continue;
            }
            let landed = flock.land(airspace, tick, cloud);
            let ticks_ago = landed.step_start + frame_skip - tick;
            let launch = self.course.relaunch(&takeoff, near, ticks_ago);
            let spots = airspace.ring.gathered(&landed.groups[0]);
            if self.visited.unvisited(launch, spots).is_empty() {
                continue;
            }
            let step = flight.step + landed.step_start / frame_skip + 1;
            let slot = step as usize & (self.agenda.len() - 1);
            try_push(&mut self.agenda[slot], (launch, arrival(landed)))?;
            // The chick is already rising again when the step ends.
            let height = self.course.height(launch);
            if height > self.record.0 {
                self.record = (height, arrival(landed));
            }
        }
        Ok(())
    }

    /// Turns the landings of `step` that reach new spots into flights, one for each launch.
    fn begin_flights(&mut self, step: i32) -> Result<()> {
        let (slot, first) = (step as usize & (self.agenda.len() - 1), self.flights.len());
        for (launch, arrival) in self.agenda[slot].drain(..) {
            let spots = self.visited.unvisited(launch, self.course.ring.gathered(&arrival.spots));
            if spots.is_empty() {
                continue;
            }
            self.visited.visit(launch, spots)?;
            let sibling = Some(self.arrivals.len() as u32);
            let twin = self.flights[first..].iter_mut().find(|flight| flight.launch == launch);
            let sibling = if let Some(flight) = twin {
                flight.spots = flight.spots.union(spots);
                std::mem::replace(&mut flight.arrival, sibling)
            } else {
                try_push(&mut self.flights, Flight { launch, step, spots, arrival: sibling })?;
                None
            };
            try_push(&mut self.arrivals, Arrival { sibling, ..arrival })?;
        }
        Ok(())
    }

    /// The actions that lead to an arrival, found by flying each flight on the way again.
    fn trace(&self, last: Arrival<WORDS>) -> Result<Vec<u8>> {
        let ring = self.course.ring;
        let (mut actions, mut history) = (Vec::new(), Vec::new());
        // Every spot that is still wanted leads on by the same actions.
        let mut wanted = Spots::first(ring.count);
        let mut next = Some(last);
        while let Some(arrival) = next {
            let flight = &self.flights[arrival.flight as usize];
            history.clear();
            self.replay(flight, arrival.step_start, &mut history)?;
            for spots in history.iter().chain([&arrival.spots]).rev() {
                let origins =
                    |action: usize| (action, spots[action].within(ring.moved(wanted, 2 - action)));
                let found = [1, 0, 2].into_iter().map(origins).find(|(_, spots)| !spots.is_empty());
                let (action, spots) = found.expect("a spot was reached from some spot");
                try_push(&mut actions, action as u8)?;
                wanted = spots;
            }
            let at = |index: Option<u32>| Some(self.arrivals[index? as usize]);
            next = std::iter::successors(at(flight.arrival), |arrival| at(arrival.sibling))
                .find(|arrival| !ring.gathered(&arrival.spots).within(wanted).is_empty());
        }
        actions.reverse();
        Ok(actions)
    }

    /// Lists the chicks that stay in the air through each step of a flight's first `ticks`.
    fn replay(
        &self,
        flight: &Flight<WORDS>,
        ticks: i32,
        history: &mut Vec<ByAction<WORDS>>,
    ) -> Result<()> {
        let takeoff = self.course.take_off(flight.launch);
        let Takeoff { parabola, airspace, .. } = &takeoff;
        let mut flock = Flock::new([[flight.spots; 3]]);
        let mut descent = Descent::new(parabola, takeoff.clouds());
        for step in 1..=ticks / self.course.frame_skip {
            let step_end = step * self.course.frame_skip;
            while let Some((tick, near)) = descent.next(parabola, step_end) {
                if takeoff.clouds()[near].launches() {
                    flock.land(airspace, tick, takeoff.clouds()[near]);
                }
            }
            flock.fly_through(airspace, step_end);
            try_push(history, flock.groups[0])?;
        }
        Ok(())
    }
}
