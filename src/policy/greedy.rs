//! A player that steers for the highest white cloud in reach, blind to storms.

use super::{Policy, Turn};
use crate::env::Sky;
use crate::env::sky::observation::{LEN, Sighting};
use crate::error::Result;
use crate::game::motion::offset;
use crate::game::{Chick, Cloud, Kind, Physics, Rules};

/// The greedy player.
pub struct Greedy;

impl Greedy {
    /// Its action from an observation, in a game with these rules.
    pub fn from_observation(rules: &Rules, frame_skip: i32, observation: &[f32; LEN]) -> u8 {
        Aim { physics: rules.physics(), frame_skip }.choose(observation)
    }
}

struct Aim {
    physics: Physics,
    frame_skip: i32,
}

impl Aim {
    /// Whether the flight passes above the cloud's top, and leaves time to get over it.
    fn reaches(&self, chick: Chick, cloud: Cloud) -> bool {
        let (v, gravity) = (f64::from(chick.v), f64::from(self.physics.gravity));
        let room = v * v - 4.0 * gravity * f64::from(cloud.top() - chick.y);
        let ticks = (v + room.sqrt()) / (2.0 * gravity);
        let missing_px = offset(chick.x, cloud.x()).abs() - self.physics.reach_px;
        ticks >= 0.0 && f64::from(missing_px) <= ticks.ceil() * f64::from(self.physics.stride_px)
    }

    fn choose(&self, observation: &[f32; LEN]) -> u8 {
        let sighting = Sighting::new(observation, self.physics);
        let mut whites = sighting.clouds().iter().filter(|cloud| cloud.is(Kind::White));
        let Some(target) = whites.rfind(|&&cloud| self.reaches(sighting.chick, cloud)) else {
            return 1;
        };
        let dx = offset(sighting.chick.x, target.x());
        let worth_a_step = 2 * dx.abs() > self.physics.stride_px * self.frame_skip;
        (1 + i32::from(worth_a_step) * dx.signum()) as u8
    }
}

impl Policy<Sky> for Greedy {
    fn act(&self, turn: &Turn<Sky>, actions: &mut [u8], _: &mut Vec<f32>) -> Result<()> {
        let observations = turn.observations.as_chunks().0;
        let frame_skip = turn.batch.config().settings.frame_skip();
        for &row in turn.rows {
            actions[row] =
                Self::from_observation(turn.batch.rules(row), frame_skip, &observations[row]);
        }
        Ok(())
    }
}
