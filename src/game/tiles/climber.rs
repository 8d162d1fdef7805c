//! One chick on a map, and the tiles that it has used up.

use super::patch::{Corner, Move, PATCH_COLUMNS, PATCH_ROWS, is_in_solid};
use super::{COLUMNS, Map, Role, Row, TILE, TILE_PX, column_at, row_at};
use crate::game::motion::{FOOT_OFFSET_PX, MAX_FRAME_SKIP, wrap};
use crate::game::{Chick, Cloud, Kind, Outcome, Physics};

/// How many rows, from the origin's down, remember their gone tiles: all that can be on the board.
pub const GONE_ROWS: usize = 10;

/// All that stays the same in a game on a map.
#[derive(Debug, Clone, Copy)]
pub struct Course<'a> {
    /// The tiles.
    pub map: &'a Map,
    /// What moves the chick.
    pub physics: Physics,
    /// Whether every landing is a launch. If not, actions 3 to 5 jump.
    pub auto_jump: bool,
}

/// All that changes in a game on a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Climber {
    /// Measured from the bottom of `origin_row`.
    pub chick: Chick,
    /// The row that holds the best height.
    pub origin_row: i32,
    /// Whether it is at rest on a tile, and so can jump.
    pub standing: bool,
    /// The columns whose tile is gone, from `origin_row` down.
    pub gone: [u16; GONE_ROWS],
}

impl Climber {
    /// On the floor of the start tile. If that bears it, it stands there or is launched.
    #[inline(always)]
    pub fn at_start(Course { map, physics, auto_jump }: Course) -> Self {
        let column = map.start_column();
        let borne = map.row(-1).bearing_columns() >> column & 1 != 0;
        let v = if borne && auto_jump { physics.launch } else { 0 };
        let chick = Chick { x: column as i32 * TILE_PX + TILE_PX / 2, y: 0, v, best: 0 };
        Self { chick, origin_row: 0, standing: borne && !auto_jump, gone: [0; GONE_ROWS] }
    }

    /// The tiles that are left in a row, counted from the origin's.
    #[inline(always)]
    pub fn row(&self, map: &Map, row: i32) -> Row {
        map.row(self.origin_row + row).without(self.gone_in(row))
    }

    #[inline(always)]
    fn gone_in(&self, row: i32) -> i32 {
        self.gone.get(-row as usize).copied().unwrap_or(0).into()
    }

    /// The tiles that are left in the rows of a patch.
    #[inline(always)]
    fn rows_from(&self, map: &Map, lowest: i32) -> [Row; PATCH_ROWS] {
        let mut rows = *map.run(self.origin_row + lowest);
        if self.gone != [0; GONE_ROWS] {
            for (number, row) in (lowest..).zip(&mut rows) {
                *row = row.without(self.gone_in(number));
            }
        }
        rows
    }

    /// Whether the chick overlaps a solid tile, which no play brings about.
    pub fn is_in_solid(&self, map: &Map) -> bool {
        let Chick { x, y, .. } = self.chick;
        let corner = Corner { row: row_at(y), column: column_at(wrap(x - FOOT_OFFSET_PX)) };
        is_in_solid(x, y, corner, &self.rows_from(map, corner.row))
    }

    /// Plays a step of `action`, and tells `went` of each cloud that goes, as it was.
    ///
    /// Returns the outcome, and how many pixels the origin then moved up.
    ///
    /// # Panics
    /// If `ticks` is more than a step may last.
    #[inline(always)]
    pub fn step(
        &mut self,
        Course { map, physics, auto_jump }: Course,
        action: i32,
        ticks: i32,
        mut went: impl FnMut(Cloud),
    ) -> (Outcome, i32) {
        assert!(ticks <= MAX_FRAME_SKIP, "a step lasts at most {MAX_FRAME_SKIP} ticks");
        let Self { chick, standing, .. } = *self;
        let step = Move { chick, standing, action, physics, auto_jump, ticks };
        let corner = step.corner();
        let moved = step.play(corner, &self.rows_from(map, corner.row), |gone, chick_column| {
            if gone != 0 {
                self.use_up(map, corner, gone, chick_column, &mut went);
            }
        });
        let rows = moved.chick.best / TILE;
        let (y, best) = (moved.chick.y - rows * TILE, moved.chick.best - rows * TILE);
        (self.chick, self.standing) = (Chick { y, best, ..moved.chick }, moved.standing);
        self.origin_row += rows;
        if rows > 0 {
            self.gone = std::array::from_fn(|depth| self.gone_in(rows - depth as i32) as u16);
        }
        (outcome_of(moved.outcome), rows * TILE_PX)
    }

    /// Notes that the clouds at some bits of a patch, all in one row, are gone.
    ///
    /// That row is never above the origin's: a step is too short to rise to the next row's top and
    /// come down on it.
    #[cold]
    fn use_up(
        &mut self,
        map: &Map,
        corner: Corner<i32>,
        bits: i32,
        chick_column: i32,
        went: &mut impl FnMut(Cloud),
    ) {
        let row_in_patch = bits.trailing_zeros() as usize / PATCH_COLUMNS;
        let (columns, row) =
            (bits >> (row_in_patch * PATCH_COLUMNS), corner.row + row_in_patch as i32);
        // Pictures show the clouds that went in their order, and the nearer one goes last.
        for offset in [chick_column - 1, chick_column + 1, chick_column] {
            if offset < 0 || offset >= PATCH_COLUMNS as i32 || columns >> offset & 1 == 0 {
                continue;
            }
            let column = (corner.column + offset) as usize % COLUMNS;
            let is_storm = self.row(map, row).role(column) == Some(Role::Cloud(Kind::Storm));
            let kind = if is_storm { Kind::Storm } else { Kind::Gray };
            let centre = column as i32 * TILE_PX + TILE_PX / 2;
            went(Cloud::new(kind, centre, (row + 1) * TILE_PX).touched());
            if let Some(gone) = self.gone.get_mut(-row as usize) {
                *gone |= 1 << column;
            }
        }
    }
}

/// The outcome that a step among tiles gave as a number.
#[inline(always)]
pub(crate) fn outcome_of(code: i32) -> Outcome {
    if code == Outcome::Goal as i32 { Outcome::Goal } else { Outcome::from_code(code) }
}
