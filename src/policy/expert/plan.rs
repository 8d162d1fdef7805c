//! The expert's choice among the three actions.

use std::hint::select_unpredictable;

use super::view::View;
use crate::game::motion::{distance, wrap};
use crate::policy::reach::{Airspace, Descent, Flock, LONGEST_FLIGHT_TICKS, Parabola, with_words};
use crate::policy::spots::Spots;

/// Of equally good actions, the first is taken.
const PREFERENCE: [usize; 3] = [1, 0, 2];

/// The first action on a way to the earliest step with a landing, and to the highest cloud of that
/// step. Where several actions begin such a way, it is the one that ends nearest to the cloud.
#[inline(always)]
pub fn choose(parabola: &Parabola, frame_skip: i32, view: &View) -> u8 {
    let mut airspace = Airspace::new(parabola, frame_skip);
    for storm in view.storms() {
        airspace.add(parabola, storm);
    }
    with_words!(airspace.ring, WORDS => search::<WORDS>(parabola, &airspace, view)) as u8
}

#[inline(always)]
fn search<const WORDS: usize>(parabola: &Parabola, airspace: &Airspace, view: &View) -> usize {
    let (physics, frame_skip) = (parabola.physics, airspace.frame_skip);
    let steered = |action: usize, ticks: i32| {
        wrap(parabola.chick.x + (action as i32 - 1) * physics.stride_px * ticks)
    };
    let (mut flock, mut descent) =
        (by_first_action::<WORDS>(), Descent::new(parabola, view.clouds()));
    // A bit for each first action that can lead to the target.
    let (mut target, mut leads_there) = (None, 0);
    let mut last_tick = LONGEST_FLIGHT_TICKS;
    while let Some((tick, index)) = descent.next(parabola, last_tick) {
        let cloud = view.clouds()[index];
        // A step cannot stride over a cloud, so but for storms only the distance matters.
        let held = tick.min(frame_skip);
        let range_px = physics.reach_px + physics.stride_px * (tick - held);
        let mut lands = bits(|action| distance(steered(action, held), cloud.x()) <= range_px);
        if (lands != 0) & (airspace.first_hazard < tick) {
            let landed = flock.land(airspace, tick, cloud);
            lands = bits(|action| landed.has(action));
        }
        if lands != 0 && Some(index) >= target {
            leads_there = lands | if Some(index) == target { leads_there } else { 0 };
            target = Some(index);
            last_tick = (tick as u32).next_multiple_of(frame_skip as u32) as i32;
        }
    }
    let Some(target) = target else { return survive_longest::<WORDS>(parabola, airspace) };
    let cost = |action: usize| {
        let miss_px = distance(steered(action, frame_skip), view.clouds()[target].x());
        select_unpredictable(leads_there >> action & 1 == 1, miss_px, i32::MAX)
    };
    let better = |a: usize, b: usize| select_unpredictable(cost(b) < cost(a), b, a);
    better(better(PREFERENCE[0], PREFERENCE[1]), PREFERENCE[2])
}

#[inline(always)]
fn bits(holds: impl Fn(usize) -> bool) -> u8 {
    u8::from(holds(0)) | u8::from(holds(1)) << 1 | u8::from(holds(2)) << 2
}

/// A group of one chick for each first action.
#[inline(always)]
fn by_first_action<const WORDS: usize>() -> Flock<WORDS, 3> {
    let (none, here) = (Spots::NONE, Spots::first(1));
    Flock::new([[here, none, none], [none, here, none], [none, none, here]])
}

/// With no landing in sight, the first action of the chick that outlives the others.
#[cold]
fn survive_longest<const WORDS: usize>(parabola: &Parabola, airspace: &Airspace) -> usize {
    let (mut flock, mut survivor) = (by_first_action::<WORDS>(), 1);
    let step_ends = (airspace.frame_skip..).step_by(airspace.frame_skip as usize);
    for tick in step_ends.take_while(|&tick| !parabola.has_fallen(tick)) {
        flock.fly_through(airspace, tick);
        survivor = PREFERENCE.into_iter().find(|&action| flock.has(action)).unwrap_or(survivor);
    }
    survivor
}
