//! Describes a game as a scene, for the renderer.

use super::chicks::Pose;
use super::lanes::LANES;
use super::vanished::{Remnant, Vanished};
use super::world::BlockState;
use super::{Batch, World};
use crate::game::motion::{METRE_PX, PX};
use crate::game::{Cloud, Outcome};
use crate::render::{Look, Posture, Prop, REMNANT_TICKS, Scene};

impl Scene {
    fn begin(&mut self, Pose { chick, facing, clock, .. }: Pose, outcome: Outcome, origin_px: i64) {
        let nearest_px = |height: i32| (height + PX / 2).div_euclid(PX);
        self.props.clear();
        (self.theme, self.dark) = (None, false);
        self.camera_px = nearest_px(chick.best);
        self.chick_x = chick.x;
        self.chick_y_px = nearest_px(chick.y) - self.camera_px;
        self.posture = match outcome {
            Outcome::Storm => Posture::Struck,
            _ if chick.v > 0 => Posture::Rising,
            _ => Posture::Falling,
        };
        self.faces_left = facing < 0;
        self.clock = clock;
        self.height = ((origin_px + i64::from(chick.best / PX)) / i64::from(METRE_PX)) as u64;
        self.altitude_px = origin_px + i64::from(self.camera_px);
    }

    /// Adds a prop whose top is measured from the game's origin.
    #[inline]
    pub(super) fn add(&mut self, look: Look, x: i32, top_px: i32) {
        self.props.push(Prop { look, x, top_px: top_px - self.camera_px });
    }

    #[inline]
    pub(super) fn add_cloud(&mut self, cloud: Cloud) {
        if cloud.is_present() {
            self.add(Look::Cloud(cloud.kind()), cloud.x(), cloud.top_px());
        }
    }

    pub(super) fn add_remnants(&mut self, vanished: &Vanished) {
        for &Remnant { cloud, clock } in vanished.remnants() {
            let age = self.clock.wrapping_sub(clock);
            if age < REMNANT_TICKS {
                self.add(Look::Remnant(cloud.kind(), age), cloud.x(), cloud.top_px());
            }
        }
    }
}

impl<W: World> Batch<W> {
    /// Overwrites `scene` with a game's.
    pub fn describe(&self, index: usize, scene: &mut Scene) {
        let (block, lane) = (&self.blocks[index / LANES], index % LANES);
        let pose = block.state.chicks().pose(lane);
        scene.begin(pose, block.outcomes[lane], block.state.origin_px(lane));
        let (level, rules) = (block.seeding[lane].level, block.rules(&self.config, lane));
        self.config.world.describe(&block.state, lane, level, rules, scene);
    }
}
