//! A player that never dies: it looks ahead to the highest landing that it can reach alive.

use super::reach::{Reach, spot_count, with_words};
use super::spots::Spots;
use super::{Policy, Turn};
use crate::env::Sky;
use crate::env::sky::observation::{LEN, Sighting};
use crate::game::motion::{distance, wrap};
use crate::game::{Physics, Rules};

/// The expert. It keeps no state.
pub struct Expert;

impl Expert {
    /// Its action from an observation alone, in a game with these rules.
    pub fn from_observation(rules: &Rules, frame_skip: i32, observation: &[f32; LEN]) -> u8 {
        let physics: Physics = rules.physics();
        with_words!(spot_count(physics, frame_skip), WORDS => {
            Search(Reach::<WORDS>::new(physics, frame_skip)).choose(observation)
        })
    }
}

struct Search<const WORDS: usize>(Reach<WORDS>);

impl<const WORDS: usize> Search<WORDS> {
    fn choose(&self, observation: &[f32; LEN]) -> u8 {
        let reach = &self.0;
        let sighting = Sighting::new(observation, reach.physics);
        let (mut arc, clouds) = (sighting.chick, sighting.clouds());
        // One fan for each first action.
        let mut fans = [[Spots::NONE; 3]; 3];
        for action in 0..3 {
            fans[action][action] = Spots::of([0]);
        }
        let mut survivor = 1;
        loop {
            // Clouds rise with their index, and a flight meets the highest first.
            let mut landings = [None; 3];
            reach.step(&mut arc, &mut fans, clouds, |event| {
                landings[event.fan] = landings[event.fan].max(event.cloud);
            });
            if let Some(highest) = landings.into_iter().max().flatten() {
                let step_px = reach.physics.stride_px * reach.ticks;
                let miss = |action: &u8| {
                    let x = wrap(arc.x + (i32::from(*action) - 1) * step_px);
                    distance(x, clouds[highest].x())
                };
                let lands = |action: &u8| landings[usize::from(*action)] == Some(highest);
                return [1, 0, 2].into_iter().filter(lands).min_by_key(miss).unwrap_or(1);
            }
            for fan in &mut fans {
                *fan = [reach.gathered(fan); 3];
            }
            match [1, 0, 2].into_iter().find(|&action| !fans[usize::from(action)][1].is_empty()) {
                Some(action) => survivor = action,
                None => return survivor,
            }
        }
    }
}

impl Policy<Sky> for Expert {
    fn act(&self, turn: &Turn<Sky>, actions: &mut [u8], _: &mut Vec<f32>) {
        let observations = turn.observations.as_chunks().0;
        let frame_skip = turn.batch.config().settings.frame_skip();
        for &row in turn.rows {
            actions[row] =
                Self::from_observation(turn.batch.rules(row), frame_skip, &observations[row]);
        }
    }
}
