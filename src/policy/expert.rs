//! A player that never dies: it looks ahead to the highest landing that it can reach alive.
//!
//! Under most rules it looks only at the clouds that the observation shows, so it plays the same
//! from a game's state as from the observation. Where those clouds may not be enough, it looks at
//! the whole board.

use super::reach::{
    Airspace, Descent, Flock, LONGEST_FLIGHT_TICKS, MOST_CLOUDS_IN_A_FLIGHT, Parabola, with_words,
};
use super::spots::Spots;
use super::{Policy, Turn};
use crate::env::Sky;
use crate::env::sky::observation::{LEN, Sighting};
use crate::error::{Result, ensure};
use crate::game::motion::{BOARD_WIDTH_PX, HALF_BOARD_PX, PX, distance, wrap};
use crate::game::tick::STORM_DEPTH;
use crate::game::{Chick, Cloud, Kind, Physics, RuleValues, Rules};

/// The observation shows this many clouds above the feet, and as many up to them.
const COLUMNS_A_SIDE: usize = 4;
/// Of equally good actions, the first is taken.
const PREFERENCE: [usize; 3] = [1, 0, 2];

/// The expert. It keeps no state.
pub struct Expert;

impl Expert {
    /// Its action in a game with these rules. `clouds` rise in order, and cover the board.
    #[inline]
    pub fn from_state(rules: &Rules, frame_skip: i32, chick: Chick, clouds: &[Cloud]) -> u8 {
        let parabola = Parabola::new(rules.physics(), chick);
        let mut seen = Seen::default();
        if observation_suffices(rules, frame_skip) {
            seen.add_observed(&parabola, chick, clouds);
        } else {
            clouds.iter().for_each(|&cloud| seen.add(&parabola, cloud, true));
        }
        choose(rules.physics(), frame_skip, chick.x, &parabola, seen.clouds())
    }

    /// Its action from an observation alone, under rules that [`Expert::check_observation`] accepts.
    pub fn from_observation(rules: &Rules, frame_skip: i32, observation: &[f32; LEN]) -> u8 {
        let sighting = Sighting::new(observation, rules.physics());
        let parabola = Parabola::new(rules.physics(), sighting.chick);
        choose(rules.physics(), frame_skip, sighting.chick.x, &parabola, sighting.clouds())
    }

    /// Refuses rules under which the observation can hide every cloud that the chick could reach.
    pub fn check_observation(rules: &Rules, frame_skip: i32) -> Result<()> {
        let RuleValues { steer_speed, min_gap, .. } = (*rules).into();
        ensure!(
            observation_suffices(rules, frame_skip),
            "the expert cannot play these rules from observations alone: with min_gap {min_gap} px, \
             a cloud can come into view too late for steer_speed {steer_speed} px/s to reach it. \
             In evaluate() and expert_actions() it sees the whole board"
        );
        Ok(())
    }
}

impl Policy<Sky> for Expert {
    fn needs_observations(&self) -> bool {
        false
    }

    fn act(&self, turn: &Turn<Sky>, actions: &mut [u8], _: &mut Vec<f32>) {
        let frame_skip = turn.batch.config().settings.frame_skip();
        for &row in turn.rows {
            let (chick, clouds) = turn.batch.surroundings(row);
            actions[row] = Self::from_state(turn.batch.rules(row), frame_skip, chick, clouds);
        }
    }
}

#[inline(always)]
fn observation_suffices(rules: &Rules, frame_skip: i32) -> bool {
    let Physics { gravity, launch, stride_px, reach_px } = rules.physics();
    let (gravity, launch) = (i64::from(gravity), i64::from(launch));
    let gap = i64::from(rules.layout().min_gap_px * PX);
    let farthest_px = i64::from(BOARD_WIDTH_PX / 2 - reach_px + frame_skip * stride_px);
    let is_low = launch * launch < 4 * gravity * 3 * gap;
    is_low | (746 * gap * i64::from(stride_px.pow(2)) >= 100 * gravity * farthest_px.pow(2))
}

/// The white and storm clouds that a flight can meet, in rising order.
struct Seen {
    clouds: [Cloud; MOST_CLOUDS_IN_A_FLIGHT],
    count: usize,
}

impl Default for Seen {
    fn default() -> Self {
        Self { clouds: [Cloud::FAR_ABOVE; MOST_CLOUDS_IN_A_FLIGHT], count: 0 }
    }
}

impl Seen {
    #[inline(always)]
    fn add(&mut self, parabola: &Parabola, cloud: Cloud, is_visible: bool) {
        let in_range = (parabola.lowest_top..parabola.peak + STORM_DEPTH).contains(&cloud.top());
        self.clouds[self.count % MOST_CLOUDS_IN_A_FLIGHT] = cloud;
        self.count += usize::from(is_visible & in_range & cloud.launches());
    }

    /// Adds those in the observation's columns, and the lowest storm above the feet.
    #[inline(always)]
    fn add_observed(&mut self, parabola: &Parabola, chick: Chick, clouds: &[Cloud]) {
        let feet = clouds.partition_point(|cloud| cloud.top() <= chick.y);
        let (columns, beyond) = clouds.split_at(clouds.len().min(feet + COLUMNS_A_SIDE));
        let mut has_storm_above = false;
        for &cloud in &columns[feet.saturating_sub(COLUMNS_A_SIDE)..] {
            let is_visible = (cloud.top() - chick.y).abs() < HALF_BOARD_PX * PX;
            self.add(parabola, cloud, is_visible);
            has_storm_above |= is_visible & cloud.is(Kind::Storm) & (cloud.top() > chick.y);
        }
        let _ = beyond;
        let top = parabola.peak + STORM_DEPTH;
        let storm = clouds[feet..]
            .iter()
            .take_while(|cloud| cloud.top() < top)
            .find(|cloud| cloud.is(Kind::Storm));
        if let Some(&storm) = storm {
            self.add(parabola, storm, !has_storm_above & chick.board_holds(storm.top()));
        }
    }

    #[inline(always)]
    fn clouds(&self) -> &[Cloud] {
        &self.clouds[..self.count]
    }
}

/// The first action on a way to the first step with a landing, and to the highest cloud of that step.
#[inline(always)]
fn choose(physics: Physics, frame_skip: i32, x: i32, parabola: &Parabola, clouds: &[Cloud]) -> u8 {
    let mut airspace = Airspace::new(physics, frame_skip, x);
    for &cloud in clouds {
        airspace.add(parabola, cloud);
    }
    with_words!(airspace.ring, WORDS => search::<WORDS>(physics, frame_skip, x, &airspace, parabola, clouds))
}

#[inline(always)]
fn search<const WORDS: usize>(
    physics: Physics,
    frame_skip: i32,
    x: i32,
    airspace: &Airspace,
    parabola: &Parabola,
    clouds: &[Cloud],
) -> u8 {
    // One group of chicks for each first action.
    let (none, here) = (Spots::NONE, Spots::<WORDS>::first(1));
    let start = Flock::new([[here, none, none], [none, here, none], [none, none, here]]);
    let (mut flock, mut descent) = (start, Descent::new(parabola, clouds));
    let (mut target, mut lands, mut last_tick) = (None, [false; 3], LONGEST_FLIGHT_TICKS);
    let steered =
        |action: usize, ticks: i32| wrap(x + (action as i32 - 1) * physics.stride_px * ticks);
    while let Some((tick, index)) = descent.next(parabola, last_tick) {
        let cloud = clouds[index];
        let landed: [bool; 3] = if tick <= airspace.first_hazard {
            // A step cannot stride over a cloud, so only the distance matters.
            let held = tick.min(frame_skip);
            let range_px = physics.reach_px + physics.stride_px * (tick - held);
            std::array::from_fn(|action| distance(steered(action, held), cloud.x()) <= range_px)
        } else {
            let landed = flock.land(airspace, tick, cloud);
            std::array::from_fn(|action| landed.has(action))
        };
        if landed != [false; 3] && Some(index) >= target {
            let same = target == Some(index);
            lands = std::array::from_fn(|action| landed[action] | (same & lands[action]));
            (target, last_tick) =
                (Some(index), (tick as u32).next_multiple_of(frame_skip as u32) as i32);
        }
    }
    let Some(target) = target else {
        return survive_longest(airspace, frame_skip, parabola, start);
    };
    let miss = |action: usize| distance(steered(action, frame_skip), clouds[target].x());
    let rank = |(place, action): (usize, usize)| {
        (i32::from(!lands[action]) << 16 | miss(action) << 4 | (place as i32) << 2) | action as i32
    };
    (PREFERENCE.into_iter().enumerate().map(rank).fold(i32::MAX, i32::min) & 3) as u8
}

/// With no landing in sight, the first action of the chick that outlives the others.
#[cold]
fn survive_longest<const WORDS: usize>(
    airspace: &Airspace,
    frame_skip: i32,
    parabola: &Parabola,
    mut flock: Flock<WORDS, 3>,
) -> u8 {
    let mut survivor = 1;
    for tick in (frame_skip..).step_by(frame_skip as usize) {
        flock.fly_through(airspace, tick);
        let action = PREFERENCE.into_iter().find(|&action| flock.has(action));
        let Some(action) = action.filter(|_| !parabola.has_fallen(tick)) else { break };
        survivor = action;
    }
    survivor as u8
}
