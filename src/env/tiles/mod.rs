//! Tile maps as a [`World`]. A level is the index of a map.

mod observation;
mod saved;

use fearless_simd::Simd;
use std::ops::Range;
use std::sync::Arc;

use super::World;
use super::chicks::{Chicks, Pose};
use super::lanes::{self, LANES, Lanes};
use super::vanished::Vanished;
use super::world::{BlockState, BlockStep, Tuning};
use crate::error::{Result, ensure};
use crate::game::Physics;
use crate::game::motion::{HALF_BOARD_PX, PX, metres};
use crate::game::tiles::{Climber, GONE_ROWS, Map, Role, TILE_PX, TileRules};
use crate::render::{Look, Posture, Scene};

/// The maps of `CloudHopTiles-v0`, and how the chick jumps on them.
#[derive(Debug, Clone)]
pub struct Tiles {
    maps: Arc<[Map]>,
    auto_jump: bool,
    /// What the reward is for.
    pub objective: Objective,
}

/// What the reward on a map is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Objective {
    /// Height alone, as in `CloudHopTiles-v0`.
    Height,
    /// Reaching a goal.
    Goal,
}

/// A block of games on maps.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TileState {
    chicks: Chicks,
    progress: Lanes<Progress>,
    vanished: Lanes<Vanished>,
}

/// A [`Climber`] without its chick, and its map.
#[derive(Clone, Copy, Default)]
struct Progress {
    map: u32,
    origin_row: i32,
    standing: bool,
    gone: [u16; GONE_ROWS],
}

impl TileState {
    #[inline(always)]
    fn climber(&self, lane: usize) -> Climber {
        let Progress { origin_row, standing, gone, .. } = self.progress[lane];
        Climber { chick: self.chicks.get(lane), origin_row, standing, gone }
    }

    #[inline(always)]
    fn set(
        &mut self,
        lane: usize,
        map: u32,
        Climber { chick, origin_row, standing, gone }: Climber,
    ) {
        self.chicks.set(lane, chick);
        self.progress[lane] = Progress { map, origin_row, standing, gone };
    }
}

impl Tiles {
    /// With `auto_jump` every landing is a launch. Without it, actions 3 to 5 jump.
    pub fn new(maps: Vec<Map>, auto_jump: bool) -> Result<Self> {
        ensure!(!maps.is_empty(), "map must hold at least one map");
        Ok(Self { maps: maps.into(), auto_jump, objective: Objective::Height })
    }

    /// The same maps, with another reward.
    pub fn with_objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// What [`Climber::step`] needs to play a level.
    #[inline(always)]
    pub(crate) fn stage(&self, level: u32, physics: Physics) -> (&Map, Physics, bool) {
        (&self.maps[level as usize], physics, self.auto_jump)
    }

    #[inline(always)]
    fn map(&self, state: &TileState, lane: usize) -> &Map {
        &self.maps[state.progress[lane].map as usize]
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
        Some(self.maps.len() as u64)
    }

    fn start(&self, state: &mut TileState, lane: usize, level: u64, rules: &TileRules) {
        let (map, physics, auto_jump) = self.stage(level as u32, rules.physics());
        let climber = Climber::at_start(map, physics, auto_jump);
        state.chicks.place(lane, Pose::new(climber.chick), physics);
        state.set(lane, level as u32, climber);
        state.vanished[lane] = Vanished::default();
    }

    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, state: &mut TileState, step: BlockStep) {
        for group in lanes::groups(step.len) {
            state.chicks.take_actions(simd, group, step.outcomes, step.actions, step.ticks);
        }
        step.rewards.fill(0.0);
        for lane in
            lanes::each(!lanes::nonzero(simd, step.outcomes, step.len) & lanes::first(step.len))
        {
            let (mut climber, level) = (state.climber(lane), state.progress[lane].map);
            let (vanished, clock) = (&mut state.vanished[lane], state.chicks.pose(lane).clock);
            let course = self.stage(level, state.chicks.physics(lane));
            let (outcome, shift_px) =
                climber.step(course, step.actions[lane], step.ticks, |cloud| {
                    vanished.push(cloud, clock);
                });
            if shift_px > 0 {
                vanished.lower(shift_px);
            }
            step.outcomes[lane] = outcome;
            let rise = climber.chick.best + shift_px * PX - state.chicks.best[lane];
            step.rewards[lane] = metres(rise.into());
            state.set(lane, level, climber);
        }
    }

    #[inline(always)]
    fn observe<S: Simd>(&self, simd: S, state: &TileState, lanes: Range<usize>, out: &mut [f32]) {
        self.write_observations(simd, state, lanes, out);
    }

    fn describe(&self, state: &TileState, lane: usize, _: u64, _: &TileRules, scene: &mut Scene) {
        const ROWS_IN_VIEW: i32 = HALF_BOARD_PX / TILE_PX + 1;
        let (climber, map) = (state.climber(lane), self.map(state, lane));
        scene.cloud_width_px = TILE_PX;
        if climber.standing && scene.posture != Posture::Struck {
            scene.posture = Posture::Standing;
        }
        for number in -ROWS_IN_VIEW..=ROWS_IN_VIEW {
            let row = climber.row(map, number);
            for column in lanes::each(row.columns(|_| true).into()) {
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

impl Default for TileState {
    fn default() -> Self {
        Self {
            chicks: Chicks::EMPTY,
            progress: [Progress::default(); LANES],
            vanished: [Vanished::default(); LANES],
        }
    }
}

impl BlockState for TileState {
    fn chicks(&self) -> &Chicks {
        &self.chicks
    }

    fn origin_px(&self, lane: usize) -> i64 {
        (self.progress[lane].origin_row * TILE_PX).into()
    }
}

impl Tuning<TileRules> for TileState {
    const HOT_BYTES: usize = std::mem::offset_of!(Self, vanished);
}
