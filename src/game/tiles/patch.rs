//! A step among tiles, written once for one chick or sixteen.
//!
//! No valid rules move a chick as far as a tile in one tick, so nothing is tunnelled through, and a
//! whole step stays within eight rows and four columns. That patch of the map fits one word for
//! each role, with four bits a row. So does the chick's body, and one `&` tells whether they meet.

use super::row::Layers;
use super::{Bits, Role, Row, TILE, TILE_PX, column_at, row_at};
use crate::game::int::select;
use crate::game::motion::{CHICK_SIZE_PX, FOOT_OFFSET_PX, PX, wrap};
use crate::game::tick::{Deaths, Outcome, comes_down_on, has_fallen, level_with_storm};
use crate::game::{Chick, Kind, Physics};

/// A step's longest fall is 148 px. Three ticks of the fastest launch and the tile above the feet
/// add 128 px, and those 276 px lie in at most this many rows.
pub const PATCH_ROWS: usize = 8;
/// A step's longest run is 88 px, and the feet reach 23 px further.
pub const PATCH_COLUMNS: usize = 4;
const LOWEST_ROW: i32 = 0xf;
const LEFTMOST_COLUMN: i32 = 0x1111_1111;
const CHICK_HEIGHT: i32 = CHICK_SIZE_PX * PX;

/// All that decides a step, but for the tiles.
#[derive(Clone, Copy)]
pub struct Move<N: Bits> {
    pub chick: Chick<N>,
    /// Whether the chick is at rest on a tile.
    pub standing: N::Mask,
    /// From 0 to 5.
    pub action: N,
    pub physics: Physics<N>,
    pub auto_jump: bool,
    pub ticks: i32,
}

/// How a step has left the chick.
#[derive(Clone, Copy)]
pub struct Moved<N: Bits> {
    pub chick: Chick<N>,
    pub standing: N::Mask,
    /// An [`Outcome`], as a number.
    pub outcome: N,
}

/// The lowest and leftmost tile of a patch. Its row is counted from the origin's.
#[derive(Clone, Copy)]
pub struct Corner<N> {
    pub row: N,
    pub column: N,
}

impl<N: Bits> Move<N> {
    #[inline(always)]
    fn jumps(&self) -> N::Mask {
        self.action.constant(3).at_most(self.action)
    }

    #[inline(always)]
    fn steer(&self) -> N {
        select(self.jumps(), self.action - 4, self.action - 1)
    }

    /// Where the patch begins that holds every tile which the step could meet.
    #[inline(always)]
    pub fn corner(&self) -> Corner<N> {
        let (Chick { x, y, v, .. }, zero) = (self.chick, self.action.constant(0));
        let fall = self.physics.rise(v.lesser(zero), self.ticks);
        let run = self.steer().lesser(zero) * self.physics.stride_px * self.ticks;
        Corner { row: row_at(y + fall - 1), column: column_at(wrap(x + run - FOOT_OFFSET_PX - 1)) }
    }

    /// Plays the step on the `rows` from the corner's up.
    ///
    /// After each tick, `went` is given the patch's bits of the clouds that went in it, and the
    /// chick's column in the patch.
    #[inline(always)]
    pub fn play(
        &self,
        corner: Corner<N>,
        rows: &[Row<N>; PATCH_ROWS],
        mut went: impl FnMut(N, N),
    ) -> Moved<N> {
        let mut patch = Patch::new(corner.column, rows);
        let (left, bottom) = (corner.column * TILE_PX, corner.row * TILE);
        let Chick { x, y, v, best } = self.chick;
        let chick = Chick { x: wrap(x - left), y: y - bottom, v, best: best - bottom };
        let playing = x.constant(Outcome::Playing as i32);
        let mut now = Moved { chick, standing: self.standing, outcome: playing };
        for _ in 0..self.ticks {
            let goes_on = !now.outcome.has(!0);
            if !N::in_any_lane(goes_on) {
                break;
            }
            let (next, gone) = patch.tick(self, now.chick, now.standing);
            went(select(goes_on, gone, x.constant(0)), column_at(next.chick.x));
            now = Moved {
                chick: Chick::select(goes_on, next.chick, now.chick),
                standing: goes_on & next.standing | !goes_on & now.standing,
                outcome: select(goes_on, next.outcome, now.outcome),
            };
        }
        let Chick { x, y, v, best } = now.chick;
        Moved { chick: Chick { x: wrap(x + left), y: y + bottom, v, best: best + bottom }, ..now }
    }
}

/// The tiles of each role. In its methods, places are measured from its corner.
struct Patch<N> {
    solid: N,
    white: N,
    gray: N,
    storm: N,
    goal: N,
}

impl<N: Bits> Patch<N> {
    #[inline(always)]
    fn new(column: N, rows: &[Row<N>; PATCH_ROWS]) -> Self {
        let mut tiles = Layers([column.constant(0); 3]);
        for number in 0..PATCH_ROWS {
            let row = rows[number].rotated(column).layers();
            for layer in 0..3 {
                let bits = (row.0[layer] & LOWEST_ROW) << (number * PATCH_COLUMNS) as u32;
                tiles.0[layer] = tiles.0[layer] | bits;
            }
        }
        Self {
            solid: tiles.of(Role::Solid),
            white: tiles.of(Role::Cloud(Kind::White)),
            gray: tiles.of(Role::Cloud(Kind::Gray)),
            storm: tiles.of(Role::Cloud(Kind::Storm)),
            goal: tiles.of(Role::Goal),
        }
    }

    /// One tick. Also gives the bits of the clouds that went.
    #[inline(always)]
    fn tick(&mut self, step: &Move<N>, from: Chick<N>, standing: N::Mask) -> (Moved<N>, N) {
        let (launch, steer, zero) = (step.physics.launch, step.steer(), from.x.constant(0));
        let v = select(standing & step.jumps(), launch, from.v);
        let mut chick = Chick { v, ..from }.flown(step.physics, steer, 1);

        let mut landed = zero.never();
        if N::in_any_lane(self.solid.has(!0)) {
            chick.x = self.stop_at_wall(chick.x, from.y, steer);
            landed = self.stop_at_floor_or_ceiling(&mut chick, from.y);
        }

        let (mut stomped, mut struck, mut gone) = (zero.never(), zero.never(), zero);
        if N::in_any_lane((self.white | self.gray | self.storm).has(!0)) {
            // Feet reach a cloud that they only touch at its very edge.
            let under_feet = columns_from(chick.x - FOOT_OFFSET_PX - 1, chick.x + FOOT_OFFSET_PX);
            // A fall of one tick can come down on no top but the first at or above its end.
            let row = row_at(chick.y - 1);
            let (top, over) = ((row + 1) * TILE, under_feet & row_bits(row));
            let touches = !landed & comes_down_on(top, from.y, chick.y) & chick.board_holds(top);
            let met = select(touches, over, zero);
            let bounced = self.white.meets(met);
            stomped = !bounced & self.storm.meets(met);
            gone = select(bounced, zero, self.frail_clouds_that_go(met, chick.x));
            (self.storm, self.gray) = (self.storm & !gone, self.gray & !gone);
            chick.y = select(bounced | stomped, top, chick.y);
            landed = landed | bounced | stomped;
            struck = self.strikes(chick, over, top)
                | self.strikes(chick, over << PATCH_COLUMNS as u32, top + TILE);
        }

        let standing = if step.auto_jump { zero.never() } else { landed & !stomped };
        chick.v = select(landed, select(standing, zero, launch), chick.v);
        chick.best = select(struck, chick.best, chick.best.greater(chick.y));
        let mut outcome = Deaths { struck, fell: has_fallen(chick) }.code(zero);
        if N::in_any_lane(self.goal.has(!0)) {
            let arrived = !outcome.has(!0) & self.goal.meets(body(chick.x, chick.y));
            outcome = select(arrived, zero.constant(Outcome::Goal as i32), outcome);
        }
        (Moved { chick, standing, outcome }, gone)
    }

    /// `x`, or as far toward it as a wall allows.
    #[inline(always)]
    fn stop_at_wall(&self, x: N, y: N, steer: N) -> N {
        let leftward = steer.below(x.constant(0));
        let wall = column_at(select(leftward, x - FOOT_OFFSET_PX, x + (FOOT_OFFSET_PX - 1)));
        let (wall_left, wall_right) = (wall * TILE_PX, (wall + 1) * TILE_PX);
        let beside = select(leftward, wall_right + FOOT_OFFSET_PX, wall_left - FOOT_OFFSET_PX);
        select(self.solid.meets(body(x, y)), beside, x)
    }

    /// Cuts short a flight from `from_y` that ends in a solid tile. Returns whether on a floor.
    #[inline(always)]
    fn stop_at_floor_or_ceiling(&self, chick: &mut Chick<N>, from_y: N) -> N::Mask {
        let falling = chick.y.below(from_y);
        // Feet that come down exactly on a floor land there, as they do on a cloud.
        let feet = select(falling, chick.y - 1, chick.y);
        let blocked = self.solid.meets(body(chick.x, feet));
        let on_floor = (row_at(feet) + 1) * TILE;
        let under_ceiling = row_at(feet + (CHICK_HEIGHT - 1)) * TILE - CHICK_HEIGHT;
        chick.y = select(blocked, select(falling, on_floor, under_ceiling), chick.y);
        chick.v = select(blocked, feet.constant(0), chick.v);
        blocked & falling
    }

    /// What goes of the clouds that the feet have `met`, if none is white: the nearer storm, or
    /// else every gray cloud.
    #[inline(always)]
    fn frail_clouds_that_go(&self, met: N, x: N) -> N {
        let storms = self.storm & met;
        let under_centre = storms & column_bits(column_at(x));
        let storm = select(under_centre.has(!0), under_centre, storms);
        select(storms.has(!0), storm, self.gray & met)
    }

    /// Whether a storm among `tiles`, which are in the row under `top`, holds the chick.
    #[inline(always)]
    fn strikes(&self, chick: Chick<N>, tiles: N, top: N) -> N::Mask {
        self.storm.meets(tiles) & level_with_storm(top, chick.y) & chick.board_holds(top)
    }
}

#[inline(always)]
fn row_bits<N: Bits>(row: N) -> N {
    row.constant(LOWEST_ROW) << (row * PATCH_COLUMNS as i32)
}

#[inline(always)]
fn column_bits<N: Bits>(column: N) -> N {
    column.constant(LEFTMOST_COLUMN) << column
}

/// The one or two columns from one `x` to another.
#[inline(always)]
fn columns_from<N: Bits>(left: N, right: N) -> N {
    column_bits(column_at(left)) | column_bits(column_at(right))
}

/// The tiles that a chick overlaps. It is as wide as its feet.
#[inline(always)]
fn body<N: Bits>(x: N, y: N) -> N {
    let rows = row_bits(row_at(y)) | row_bits(row_at(y + (CHICK_HEIGHT - 1)));
    rows & columns_from(x - FOOT_OFFSET_PX, x + (FOOT_OFFSET_PX - 1))
}

/// Whether a chick at `x` and `y` overlaps a solid tile of the `rows` from the corner's up.
pub fn is_in_solid(x: i32, y: i32, corner: Corner<i32>, rows: &[Row; PATCH_ROWS]) -> bool {
    let body = body(wrap(x - corner.column * TILE_PX), y - corner.row * TILE);
    Patch::new(corner.column, rows).solid.meets(body)
}
