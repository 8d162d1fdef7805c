//! The endless game as a [`World`].

mod advance;
pub mod observation;
mod resolve;
mod row;
mod saved;
mod stack;
mod state;

use fearless_simd::Simd;
use std::ops::Range;

use super::chicks::Pose;
use super::lanes::LANES;
use super::world::{Arrival, BlockStep, Storage};
use super::{Batch, World};
use crate::error::{Result, ensure};
use crate::game::motion::{CLOUD_HEIGHT_PX, HALF_BOARD_PX};
use crate::game::{Chick, Cloud, Rules};
use crate::render::Scene;
use row::SkyRow;
use saved::Saved;
use state::SkyState;

/// Longer than any flight, and short enough for 32-bit speeds.
const LONGEST_FLASH_TICKS: u64 = 10_000;

/// The endless sky. The default is that of `CloudHop-v0`: always lit, with one look.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sky {
    flash_ticks: Option<i32>,
    themed: bool,
}

impl Sky {
    /// The clouds show only while fewer than `flash_ticks` have passed since the last launch.
    /// A flash must last a step of `frame_skip` ticks, so that each one is seen.
    pub fn at_night(self, flash_ticks: u64, frame_skip: i32) -> Result<Self> {
        ensure!(
            flash_ticks >= frame_skip as u64,
            "flash_ticks must be at least frame_skip, which is {frame_skip}, not {flash_ticks}: a \
             shorter flash could fall between two observations"
        );
        Ok(Self { flash_ticks: Some(flash_ticks.min(LONGEST_FLASH_TICKS) as i32), ..self })
    }

    /// Each level has a look of its own.
    pub fn themed(self) -> Self {
        Self { themed: true, ..self }
    }

    /// How long the clouds show after a launch, if not always.
    pub fn flash_ticks(&self) -> Option<i32> {
        self.flash_ticks
    }
}

impl Batch<Sky> {
    /// A game's true state: its chick, and in rising order the clouds that it keeps, gone ones too.
    ///
    /// They cover the board and may go beyond it. Heights are measured from one moving origin.
    #[inline]
    pub fn surroundings(&self, index: usize) -> (Chick, &[Cloud]) {
        let (state, lane) = (&self.blocks[index / LANES].state, index % LANES);
        (state.chicks.get(lane), state.clouds(lane))
    }

    /// What a game's observation is made from, even in the dark: the eight clouds round the chick,
    /// and the lowest storm above its feet. Where there is none, a cloud is not present.
    #[inline]
    pub fn nearby(&self, index: usize) -> (&[Cloud; stack::WINDOW], Cloud) {
        let (state, lane) = (&self.blocks[index / LANES].state, index % LANES);
        (&state.windows[lane], state.storm[lane])
    }
}

impl World for Sky {
    type Rules = Rules;
    type State = SkyState;

    fn action_count(&self) -> u8 {
        3
    }

    fn observation_len(&self) -> usize {
        observation::LEN
    }

    fn level_count(&self) -> Option<u64> {
        None
    }

    #[inline(always)]
    fn start(&self, state: &mut SkyState, lane: usize, level: u64, rules: &Rules) {
        state.chicks.place(lane, Pose::new(Chick::at_start(rules.physics())), rules.physics());
        state.start_level(lane, level, rules.layout());
    }

    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, state: &mut SkyState, step: BlockStep) {
        state.advance(simd, step);
    }

    #[inline(always)]
    fn observe<S: Simd>(&self, simd: S, state: &SkyState, lanes: Range<usize>, out: &mut [f32]) {
        state.observe(simd, lanes, self.flash_ticks, out);
    }

    fn describe(
        &self,
        state: &SkyState,
        lane: usize,
        level: u64,
        rules: &Rules,
        scene: &mut Scene,
    ) {
        let growth = &state.growth[lane];
        scene.cloud_width_px = rules.cloud_width_px();
        scene.altitude_px += i64::from(rules.layout().start_height_px);
        scene.theme = self.themed.then_some(level);
        let (v, physics) = (state.chicks.v[lane], rules.physics());
        scene.dark = self.flash_ticks.is_some_and(|ticks| !physics.launched_within(v, ticks));
        if scene.dark {
            return;
        }
        let lowest_px = scene.camera_px - HALF_BOARD_PX;
        let highest_px = scene.camera_px + HALF_BOARD_PX + CLOUD_HEIGHT_PX;
        let mut add = |cloud: Cloud| {
            if (lowest_px + 1..highest_px).contains(&cloud.top_px()) {
                scene.add_cloud(cloud);
            }
        };
        state.clouds(lane).iter().copied().for_each(&mut add);
        // A cloud just above the board hangs into view before the game has any need of it.
        let mut generator = growth.generator;
        if generator.white_top_px < highest_px {
            let row = generator.next_row(rules.layout());
            row.has_between.then_some(row.between).into_iter().chain([row.white]).for_each(add);
        }
        scene.add_remnants(&growth.vanished);
    }
}

impl Storage<Sky> for SkyState {
    const NAME: &'static str = "endless";
    type Saved = Saved;
    type Row = SkyRow;

    fn save(&self, _: &Sky, lane: usize) -> Saved {
        Saved::new(self, lane)
    }

    fn check(_: &Sky, saved: &Saved, game: &Arrival<Rules>) -> Result<()> {
        saved.check(game)
    }

    fn load(&mut self, _: &Sky, lane: usize, saved: &Saved, game: &Arrival<Rules>) {
        let slots = saved.slots();
        let baseline = fearless_simd::Level::baseline();
        fearless_simd::dispatch!(baseline, simd => self.restore(simd, lane, &saved.restored(&slots), game.rules));
    }

    #[inline(always)]
    fn write_row(&self, _: &Sky, lane: usize, row: &mut SkyRow) {
        row.write(self, lane);
    }

    #[inline(always)]
    fn check_row<S: Simd>(simd: S, _: &Sky, row: &SkyRow, game: &Arrival<Rules>) -> Result<()> {
        row.check(simd, game)
    }

    #[inline(always)]
    fn read_row<S: Simd>(
        &mut self,
        simd: S,
        _: &Sky,
        lane: usize,
        row: &SkyRow,
        game: &Arrival<Rules>,
    ) {
        self.restore(simd, lane, &row.restored(), game.rules);
    }
}
