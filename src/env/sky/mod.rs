//! The endless game as a [`World`].

mod advance;
pub mod observation;
mod resolve;
mod saved;
mod stack;

use fearless_simd::Simd;
use std::ops::Range;
use std::sync::Arc;

use super::chicks::{Chicks, Pose};
use super::lanes::{LANES, Lanes};
use super::vanished::Vanished;
use super::world::BlockStep;
use super::{Batch, World};
use crate::error::Result;
use crate::game::level::Generator;
use crate::game::motion::{CLOUD_HEIGHT_PX, HALF_BOARD_PX};
use crate::game::{Chick, Cloud, Outcome, Rules};
use crate::render::Scene;
use stack::{Stack, WINDOW};

/// The endless sky of `CloudHop-v0` and `CloudHopHard-v0`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sky;

/// A block of endless games. What every step reads comes first, one array a quantity.
#[derive(Clone)]
#[repr(C)]
pub struct SkyState {
    chicks: Chicks,
    /// The origin's altitude for difficulty, in vertical units, capped where it is full.
    altitude: Lanes<i32>,
    /// The top of the highest cloud made so far.
    ceiling: Lanes<i32>,
    /// The slot of the first cloud above the chick's feet.
    cursor: Lanes<u32>,
    /// The lowest storm above the chick's feet that is neither gone nor below the board.
    storm: Lanes<Cloud>,
    /// One bit for each slot that holds a storm that is not gone.
    storm_slots: Lanes<u64>,
    /// A copy of the eight clouds round the cursor, so that most steps leave the stack cold.
    windows: Lanes<[Cloud; WINDOW]>,
    deferred: advance::Deferred,
    stacks: Lanes<Stack>,
    growth: Lanes<Growth>,
}

/// What a game needs only when its level grows, or a cloud goes.
#[derive(Clone)]
struct Growth {
    generator: Generator,
    origin_px: i64,
    /// The slot after the highest cloud.
    end: usize,
    vanished: Vanished,
}

impl Batch<Sky> {
    /// A game's true state: its chick, and in rising order the clouds that it keeps, gone ones too.
    ///
    /// They cover the board and may go beyond it. Heights are measured from one moving origin.
    #[inline]
    pub fn surroundings(&self, index: usize) -> (Chick, &[Cloud]) {
        let (state, lane) = (&self.blocks[index / LANES].state, index % LANES);
        (state.chicks.get(lane), &state.stacks[lane].0[stack::BOTTOM..state.growth[lane].end])
    }
}

impl World for Sky {
    const NAME: &'static str = "endless";
    const HOT_BYTES: usize = std::mem::offset_of!(SkyState, stacks);
    type Rules = Rules;
    type State = SkyState;
    type Saved = saved::Saved;

    fn action_count(&self) -> u8 {
        3
    }

    fn observation_len(&self) -> usize {
        observation::LEN
    }

    fn level_count(&self) -> Option<u64> {
        None
    }

    fn empty(&self, rules: &Rules) -> SkyState {
        let growth = Growth {
            generator: Generator::new(0, rules.layout()),
            origin_px: 0,
            end: stack::BOTTOM,
            vanished: Vanished::default(),
        };
        SkyState {
            chicks: Chicks::EMPTY,
            altitude: [0; LANES],
            ceiling: [0; LANES],
            cursor: [stack::BOTTOM as u32; LANES],
            storm: [Cloud::FAR_ABOVE; LANES],
            storm_slots: [0; LANES],
            deferred: advance::Deferred::default(),
            windows: [[Cloud::FAR_ABOVE; WINDOW]; LANES],
            stacks: [Stack::EMPTY; LANES],
            growth: std::array::from_fn(|_| growth.clone()),
        }
    }

    #[inline(always)]
    fn start(&self, state: &mut SkyState, lane: usize, level: u64, rules: &Rules) {
        state.chicks.place(lane, Pose::new(Chick::at_start(rules.physics())), rules.physics());
        state.start_level(lane, level, rules.layout());
    }

    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, state: &mut SkyState, step: BlockStep<Rules>) {
        state.advance(simd, step);
    }

    #[inline(always)]
    fn prefetch(&self, state: &SkyState, restarting: u64, rules: &Lanes<Arc<Rules>>) {
        state.prefetch(restarting, rules);
    }

    #[inline(always)]
    fn finish_step(&self, state: &mut SkyState, rules: &Lanes<Arc<Rules>>) {
        state.finish_step(rules);
    }

    #[inline(always)]
    fn observe<S: Simd>(&self, simd: S, state: &SkyState, lanes: Range<usize>, out: &mut [f32]) {
        state.observe(simd, lanes, out);
    }

    fn describe(&self, state: &SkyState, lane: usize, rules: &Rules, scene: &mut Scene) {
        let growth = &state.growth[lane];
        scene.cloud_width_px = rules.cloud_width_px();
        scene.altitude_px += i64::from(rules.layout().start_height_px);
        let lowest_px = scene.camera_px - HALF_BOARD_PX;
        let highest_px = scene.camera_px + HALF_BOARD_PX + CLOUD_HEIGHT_PX;
        let mut add = |cloud: Cloud| {
            if (lowest_px + 1..highest_px).contains(&cloud.top_px()) {
                scene.add_cloud(cloud);
            }
        };
        state.stacks[lane].0[stack::BOTTOM..growth.end].iter().copied().for_each(&mut add);
        // A cloud just above the board hangs into view before the game has any need of it.
        if growth.generator.white.top_px() < highest_px {
            let row = growth.generator.clone().next_row(rules.layout());
            row.has_between.then_some(row.between).into_iter().chain([row.white]).for_each(add);
        }
        scene.add_remnants(&growth.vanished);
    }

    fn chicks(state: &SkyState) -> &Chicks {
        &state.chicks
    }

    fn origin_px(state: &SkyState, lane: usize) -> i64 {
        state.growth[lane].origin_px
    }

    fn save(&self, state: &SkyState, lane: usize) -> saved::Saved {
        state.save(lane)
    }

    fn check(&self, saved: &saved::Saved, _: u64, rules: &Rules, outcome: Outcome) -> Result<()> {
        saved.check(rules, outcome)
    }

    fn load(&self, state: &mut SkyState, lane: usize, saved: &saved::Saved, _: u64, rules: &Rules) {
        state.load(lane, saved, rules);
    }
}
