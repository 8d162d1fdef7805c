//! What there is to see in one game: the renderer's whole input.

use super::chicks::Pose;
use super::lanes::LANES;
use super::vanished::Vanished;
use super::{Batch, World};
use crate::game::motion::{METRE_PX, PX};
use crate::game::{Cloud, Kind, Outcome};

/// How long a cloud is seen to come apart.
pub const REMNANT_TICKS: u32 = 24;

/// How a prop looks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// A cloud that is there.
    Cloud(Kind),
    /// A cloud that went this many ticks ago.
    Remnant(Kind, u32),
    /// A solid tile.
    Solid,
    /// A goal tile.
    Goal,
}

/// Something other than the chick.
#[derive(Debug, Clone, Copy)]
pub struct Prop {
    /// What to draw.
    pub look: Look,
    /// Its centre.
    pub x: i32,
    /// Its top, above the middle of the board.
    pub top_px: i32,
}

/// What the chick is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Posture {
    /// On its way up.
    #[default]
    Rising,
    /// On its way down.
    Falling,
    /// At rest on a tile.
    Standing,
    /// Killed by a storm.
    Struck,
}

/// One game, in whole pixels.
#[derive(Debug, Clone, Default)]
pub struct Scene {
    /// Back to front.
    pub props: Vec<Prop>,
    /// The width of every cloud.
    pub cloud_width_px: i32,
    /// The chick's centre.
    pub chick_x: i32,
    /// Its feet, above the middle of the board.
    pub chick_y_px: i32,
    /// What it is doing.
    pub posture: Posture,
    /// Which way it looks.
    pub faces_left: bool,
    /// Ticks since the start, wrapping.
    pub clock: u32,
    /// The best height, in whole metres.
    pub height: u64,
    /// The middle of the board above the ground, with the start height.
    pub altitude_px: i64,
    /// The middle of the board above the game's origin.
    pub(super) camera_px: i32,
}

impl Scene {
    fn begin(&mut self, Pose { chick, facing, clock, .. }: Pose, outcome: Outcome, origin_px: i64) {
        let nearest_px = |height: i32| (height + PX / 2).div_euclid(PX);
        self.props.clear();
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
        for remnant in vanished.0.iter().flatten() {
            let age = self.clock.wrapping_sub(remnant.clock);
            if age < REMNANT_TICKS {
                self.add(Look::Remnant(remnant.kind, age), remnant.x.into(), remnant.top_px);
            }
        }
    }
}

impl<W: World> Batch<W> {
    /// Overwrites `scene` with a game's.
    pub fn describe(&self, index: usize, scene: &mut Scene) {
        let (block, lane) = (&self.blocks[index / LANES], index % LANES);
        let pose = W::chicks(&block.state).pose(lane);
        scene.begin(pose, block.outcomes[lane], W::origin_px(&block.state, lane));
        self.config.world.describe(&block.state, lane, &block.rules[lane], scene);
    }
}
