//! A game on a map in a snapshot, and the checks that it could have come about.

use serde::{Deserialize, Serialize};

use super::{TileState, Tiles};
use crate::env::chicks::Pose;
use crate::env::vanished::Vanished;
use crate::error::{Result, ensure};
use crate::game::motion::{HALF_BOARD_PX, PX};
use crate::game::tiles::{Climber, GONE_ROWS, Map, Role, TILE_PX, row_at};
use crate::game::{Kind, Outcome, Physics};

/// The map itself is not saved, only what tells it from others.
#[derive(Serialize, Deserialize)]
pub struct Saved {
    fingerprint: u32,
    auto_jump: bool,
    pose: Pose,
    origin_row: i32,
    standing: bool,
    gone: [u16; GONE_ROWS],
    vanished: Vanished,
}

impl Saved {
    pub(super) fn new(tiles: &Tiles, state: &TileState, lane: usize) -> Self {
        let Climber { origin_row, standing, gone, .. } = state.climber(lane);
        Self {
            fingerprint: tiles.map(state, lane).fingerprint(),
            auto_jump: tiles.auto_jump,
            pose: state.chicks.pose(lane),
            origin_row,
            standing,
            gone,
            vanished: state.vanished[lane],
        }
    }

    fn climber(&self) -> Climber {
        let Self { origin_row, standing, gone, .. } = *self;
        Climber { chick: self.pose.chick, origin_row, standing, gone }
    }

    pub(super) fn load(&self, state: &mut TileState, lane: usize, level: u32, physics: Physics) {
        state.chicks.place(lane, self.pose, physics);
        state.set(lane, level, self.climber());
        state.vanished[lane] = self.vanished;
    }

    pub(super) fn check(
        &self,
        (map, physics, auto_jump): (&Map, Physics, bool),
        outcome: Outcome,
    ) -> Result<()> {
        ensure!(self.fingerprint == map.fingerprint(), "it was made on another map");
        ensure!(self.auto_jump == auto_jump, "it was made under another auto_jump");
        self.pose.check(physics, outcome, TILE_PX * PX - 1)?;
        self.vanished.check(HALF_BOARD_PX)?;
        let highest_row = map.rows().end + HALF_BOARD_PX / TILE_PX + 1;
        ensure!((0..=highest_row).contains(&self.origin_row), "its height is out of range");
        let climber = self.climber();
        ensure!(!climber.touches(map, Role::Solid), "the chick is inside a solid tile");
        let Climber { chick, standing, .. } = climber;
        let below = map.row(self.origin_row + row_at(chick.y) - 1);
        let bears = |role| matches!(role, Role::Solid | Role::Cloud(Kind::White));
        ensure!(
            !standing
                || !auto_jump
                    && chick.v == 0
                    && chick.y % (TILE_PX * PX) == 0
                    && below.columns(bears) != 0,
            "the chick stands on nothing"
        );
        for (depth, gone) in (0..).zip(self.gone) {
            let can_go = |role| matches!(role, Role::Cloud(Kind::Gray | Kind::Storm));
            let frail = map.row(self.origin_row - depth).columns(can_go);
            ensure!(gone & !frail == 0, "a tile is gone that cannot go");
        }
        Ok(())
    }
}
