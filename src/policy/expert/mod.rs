//! A player that never dies: it looks ahead to the highest landing that it can reach alive.
//!
//! Under most rules it looks only at the clouds that the observation shows, so it plays the same
//! from a game's state as from the observation. Where those clouds may not be enough, it looks at
//! the whole board.

mod plan;
mod view;

use super::reach::Parabola;
use super::{Policy, Turn};
use crate::env::Sky;
use crate::env::sky::observation::{LEN, Sighting};
use crate::error::{Result, ensure};
use crate::game::{RuleValues, Rules};
use view::{View, observation_suffices};

/// The expert. It keeps no state.
pub struct Expert;

impl Expert {
    /// Its action from an observation alone, under rules that [`Expert::check_observation`] accepts.
    pub fn from_observation(rules: &Rules, frame_skip: i32, observation: &[f32; LEN]) -> u8 {
        let sighting = Sighting::new(observation, rules.physics());
        let parabola = Parabola::new(rules.physics(), sighting.chick);
        plan::choose(&parabola, frame_skip, &View::of_all(&parabola, sighting.clouds()))
    }

    /// Refuses rules under which the observation can hide every cloud that the chick could reach.
    pub fn check_observation(rules: &Rules, frame_skip: i32) -> Result<()> {
        let RuleValues { steer_speed, min_gap, .. } = (*rules).into();
        ensure!(
            observation_suffices(rules, frame_skip),
            "with clouds as close as min_gap {min_gap} px, an observation can show the expert a \
             cloud too late for steer_speed {steer_speed} px/s to reach it"
        );
        Ok(())
    }
}

impl Policy<Sky> for Expert {
    fn needs_observations(&self) -> bool {
        false
    }

    fn act(&self, turn: &Turn<Sky>, actions: &mut [u8], _: &mut Vec<f32>) -> Result<()> {
        let frame_skip = turn.batch.config().settings.frame_skip();
        for &row in turn.rows {
            let (rules, (chick, clouds)) = (turn.batch.rules(row), turn.batch.surroundings(row));
            let parabola = Parabola::new(rules.physics(), chick);
            let view = if observation_suffices(rules, frame_skip) {
                let (columns, storm) = turn.batch.nearby(row);
                View::of_observed(&parabola, columns, storm)
            } else {
                View::of_all(&parabola, clouds)
            };
            actions[row] = plan::choose(&parabola, frame_skip, &view);
        }
        Ok(())
    }
}
