//! A game on a map in a snapshot or a row, and the checks that it could have come about.

use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;
use serde::{Deserialize, Serialize};

use super::{TileState, Tiles};
use crate::env::chicks::{Pose, PoseRow};
use crate::env::vanished::Vanished;
use crate::env::world::{Arrival, Storage};
use crate::error::{Error, Result, ensure};
use crate::game::motion::HALF_BOARD_PX;
use crate::game::tiles::{Climber, Course, GONE_ROWS, Role, TILE, TILE_PX, TileRules, row_at};
use crate::game::{Kind, Outcome};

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

/// The same in words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TileRow {
    fingerprint: u32,
    auto_jump: u16,
    standing: u16,
    pose: PoseRow,
    origin_row: i32,
    gone: [u16; GONE_ROWS],
    vanished: Vanished,
}

impl From<&TileRow> for Saved {
    #[inline(always)]
    fn from(row: &TileRow) -> Self {
        let TileRow { fingerprint, origin_row, gone, vanished, .. } = *row;
        let (auto_jump, standing) = (row.auto_jump != 0, row.standing != 0);
        Self { fingerprint, auto_jump, pose: row.pose.into(), origin_row, standing, gone, vanished }
    }
}

impl Storage<Tiles> for TileState {
    const NAME: &'static str = "tile";
    type Saved = Saved;
    type Row = TileRow;

    fn save(&self, tiles: &Tiles, lane: usize) -> Saved {
        Saved::new(tiles, self, lane)
    }

    fn check(tiles: &Tiles, saved: &Saved, game: &Arrival<TileRules>) -> Result<()> {
        let slot = tiles.maps.find(game.level, saved.fingerprint);
        let slot = slot.ok_or_else(|| Error::Invalid("it was made on another map".into()))?;
        saved.check(tiles.course(slot, game.rules.physics()), game.outcome)
    }

    fn load(&mut self, tiles: &Tiles, lane: usize, saved: &Saved, game: &Arrival<TileRules>) {
        let slot = tiles.maps.find(game.level, saved.fingerprint).expect("the game was checked");
        self.chicks.place(lane, saved.pose, game.rules.physics());
        self.set_map(lane, slot, tiles.maps.get(slot));
        self.set_climber(lane, saved.climber());
        self.vanished[lane] = saved.vanished;
    }

    fn write_row(&self, tiles: &Tiles, lane: usize, row: &mut TileRow) {
        let Saved { fingerprint, auto_jump, pose, origin_row, standing, gone, vanished } =
            self.save(tiles, lane);
        let (auto_jump, standing) = (auto_jump.into(), standing.into());
        *row = TileRow {
            fingerprint,
            auto_jump,
            standing,
            pose: pose.into(),
            origin_row,
            gone,
            vanished,
        };
    }

    fn check_row<S: Simd>(
        _: S,
        tiles: &Tiles,
        row: &TileRow,
        game: &Arrival<TileRules>,
    ) -> Result<()> {
        Self::check(tiles, &row.into(), game)
    }

    fn read_row<S: Simd>(
        &mut self,
        _: S,
        tiles: &Tiles,
        lane: usize,
        row: &TileRow,
        game: &Arrival<TileRules>,
    ) {
        self.load(tiles, lane, &row.into(), game);
    }
}

impl Saved {
    fn new(tiles: &Tiles, state: &TileState, lane: usize) -> Self {
        let Climber { origin_row, standing, gone, .. } = state.climber(lane);
        Self {
            fingerprint: tiles.maps.get(state.slot[lane]).fingerprint(),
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

    fn check(&self, Course { map, physics, auto_jump }: Course, outcome: Outcome) -> Result<()> {
        ensure!(self.auto_jump == auto_jump, "it was made under another auto_jump");
        self.pose.check(physics, outcome, TILE - 1)?;
        self.vanished.check(HALF_BOARD_PX)?;
        let highest_row = map.rows().end + HALF_BOARD_PX / TILE_PX + 1;
        ensure!((0..=highest_row).contains(&self.origin_row), "its height is out of range");
        let climber = self.climber();
        ensure!(!climber.is_in_solid(map), "the chick is inside a solid tile");
        let Climber { chick, standing, .. } = climber;
        let below = map.row(self.origin_row + row_at(chick.y) - 1);
        ensure!(
            !standing
                || !auto_jump
                    && chick.v == 0
                    && chick.y % TILE == 0
                    && below.bearing_columns() != 0,
            "the chick stands on nothing"
        );
        for (depth, gone) in (0..).zip(self.gone) {
            let row = map.row(self.origin_row - depth);
            let frail =
                row.columns(Role::Cloud(Kind::Gray)) | row.columns(Role::Cloud(Kind::Storm));
            ensure!(i32::from(gone) & !frail == 0, "a tile is gone that cannot go");
        }
        Ok(())
    }
}
