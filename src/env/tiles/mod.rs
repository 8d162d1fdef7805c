//! Tile maps as a [`World`]. A level is the index of a map.

mod observation;
mod saved;
mod state;
mod step;
mod table;

use fearless_simd::Simd;
use std::ops::Range;
use std::sync::Arc;

use super::World;
use super::chicks::Pose;
use super::lanes;
use super::vanished::Vanished;
use super::world::BlockStep;
use crate::error::Result;
use crate::game::Physics;
use crate::game::motion::HALF_BOARD_PX;
use crate::game::tiles::{Climber, Course, Map, Role, TILE_PX, TileRules};
use crate::render::{Look, Posture, Scene};
use state::TileState;
use table::MapTable;

/// What touching a goal pays under [`Objective::Goal`], beyond the height.
pub const GOAL_BONUS: i32 = 50;

/// The maps of a game, how the chick jumps on them, and what it is paid for.
#[derive(Debug, Clone)]
pub struct Tiles {
    maps: Arc<MapTable>,
    auto_jump: bool,
    /// What the reward is for.
    pub objective: Objective,
}

/// What the reward on a map is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Objective {
    /// Each metre of height pays 1, and a goal pays nothing, as in `CloudHopTiles-v0`.
    Height,
    /// Height pays only up to the floor of the lowest goal. Touching any goal pays what is left of
    /// that, and [`GOAL_BONUS`]. A map with no goal pays for all height.
    ///
    /// Up to the highest goal, a low one would have to pay the whole distance between them at once.
    /// This way no reward grows with the size of the map.
    Goal,
}

impl Tiles {
    /// With `auto_jump` every landing is a launch. Without it, actions 3 to 5 jump.
    ///
    /// The reward is for height, until [`Tiles::with_objective`] says otherwise.
    pub fn new(maps: Vec<Map>, auto_jump: bool) -> Result<Self> {
        Ok(Self { maps: Arc::new(MapTable::new(maps)?), auto_jump, objective: Objective::Height })
    }

    /// The same maps, with another reward.
    pub fn with_objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// What [`Climber::step`] needs to play the map in a slot. A level's slot is its number.
    #[inline(always)]
    pub(crate) fn course(&self, slot: u32, physics: Physics) -> Course<'_> {
        Course { map: self.maps.get(slot), physics, auto_jump: self.auto_jump }
    }
}

impl World for Tiles {
    type Rules = TileRules;
    type State = TileState;

    fn action_count(&self) -> u8 {
        if self.auto_jump { 3 } else { 6 }
    }

    fn observation_len(&self) -> usize {
        observation::LEN
    }

    fn level_count(&self) -> Option<u64> {
        Some(self.maps.levels().len() as u64)
    }

    #[inline(always)]
    fn start(&self, state: &mut TileState, lane: usize, level: u64, rules: &TileRules) {
        let course = self.course(level as u32, rules.physics());
        let climber = Climber::at_start(course);
        state.chicks.place(lane, Pose::new(climber.chick), course.physics);
        state.set_map(lane, level as u32, course.map);
        state.set_climber(lane, climber);
        state.vanished[lane] = Vanished::default();
    }

    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, state: &mut TileState, mut step: BlockStep) {
        self.step_block(simd, state, &mut step);
    }

    #[inline(always)]
    fn observe<S: Simd>(&self, simd: S, state: &TileState, lanes: Range<usize>, out: &mut [f32]) {
        self.write_observations(simd, state, lanes, out);
    }

    fn describe(&self, state: &TileState, lane: usize, _: u64, _: &TileRules, scene: &mut Scene) {
        const ROWS_IN_VIEW: i32 = HALF_BOARD_PX / TILE_PX + 1;
        let (climber, map) = (state.climber(lane), self.maps.get(state.slot[lane]));
        scene.cloud_width_px = TILE_PX;
        if climber.standing && scene.posture != Posture::Struck {
            scene.posture = Posture::Standing;
        }
        for number in -ROWS_IN_VIEW..=ROWS_IN_VIEW {
            let row = climber.row(map, number);
            for column in lanes::each(row.filled_columns() as u64) {
                let look = match row.role(column) {
                    Some(Role::Cloud(kind)) => Look::Cloud(kind),
                    Some(Role::Goal) => Look::Goal,
                    _ => Look::Solid,
                };
                scene.add(look, column as i32 * TILE_PX + TILE_PX / 2, (number + 1) * TILE_PX);
            }
        }
        scene.add_remnants(&state.vanished[lane]);
    }
}
