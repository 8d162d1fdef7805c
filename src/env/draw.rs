//! Describes games as scenes, and draws them.

use super::chicks::Pose;
use super::lanes::LANES;
use super::vanished::Vanished;
use super::{Batch, Workers, World};
use crate::game::motion::{METRE_PX, PX};
use crate::game::{Cloud, Outcome};
use crate::render::{Camera, Look, Posture, Prop, REMNANT_TICKS, Scene};

/// A frame costs about as much as this many more bytes would.
const FRAME_OVERHEAD_BYTES: usize = 12 << 10;
/// With less work each, waking a thread costs more than it saves.
const BYTES_PER_THREAD: usize = 7 << 18;
const BYTES_PER_TASK: usize = 128 << 10;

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

    /// Draws as many games from `first` on as `frames` holds, on the batch's threads.
    ///
    /// # Panics
    /// If `frames` reaches beyond the last game.
    pub fn draw(&mut self, camera: &Camera, first: usize, frames: &mut [u8]) {
        let frame_len = camera.frame_len();
        let (count, cost) = (frames.len() / frame_len, frame_len + FRAME_OVERHEAD_BYTES);
        assert!(first + count <= self.len(), "more frames than games");
        let mut workers = std::mem::replace(&mut self.workers, Workers::NONE);
        let per_task = BYTES_PER_TASK.div_ceil(cost);
        let tasks = (first..).step_by(per_task).zip(frames.chunks_mut(per_task * frame_len));
        workers.for_each(count * cost / BYTES_PER_THREAD, tasks.collect(), |(first, frames)| {
            camera
                .draw_all(self.simd, frames, &|number, scene| self.describe(first + number, scene));
        });
        self.workers = workers;
    }
}
