//! A chick on a map. Solid tiles and the goal are decided here; clouds and death by [`tick`].
//!
//! No valid rules move a chick as far as a tile in one tick, so a move can enter only the next
//! column or row, and nothing is tunnelled through.

use serde::{Deserialize, Serialize};
use std::hint::select_unpredictable as select;

use super::{COLUMNS, Map, Role, Row, TILE_PX};
use crate::game::motion::{CHICK_SIZE_PX, FOOT_OFFSET_PX, MAX_FRAME_SKIP, PX, wrap};
use crate::game::tick::{self, Outcome};
use crate::game::{Chick, Cloud, Kind, Physics};

/// How many rows, from the origin's down, remember their gone tiles: all that can be on the board.
pub const GONE_ROWS: usize = 10;
/// A step's longest fall, its highest launch and the chick's own height span no more.
const MOST_ROWS_IN_A_STEP: usize = 9;
const TILE: i32 = TILE_PX * PX;
const CHICK_HEIGHT: i32 = CHICK_SIZE_PX * PX;

/// All that changes in a game on a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// The row, from the origin's, that holds a height.
#[inline(always)]
pub(crate) fn row_at(y: i32) -> i32 {
    // Unsigned division rounds down, and is the cheaper kind.
    const LIFT: i32 = 32;
    ((y + LIFT * TILE) as u32 / TILE as u32) as i32 - LIFT
}

/// The column that holds an `x`, which may be off the board's edge.
#[inline(always)]
fn column_at(x: i32) -> usize {
    (wrap(x) as u32 / TILE_PX as u32) as usize
}

/// The columns that a chick overlaps. It is as wide as its feet.
#[inline(always)]
fn body_columns(x: i32) -> u16 {
    1 << column_at(x - FOOT_OFFSET_PX) | 1 << column_at(x + FOOT_OFFSET_PX - 1)
}

impl Climber {
    /// On the floor of the start tile. If that bears it, it stands there or is launched.
    pub fn at_start(map: &Map, physics: Physics, auto_jump: bool) -> Self {
        let column = map.start_column();
        let borne =
            matches!(map.row(-1).role(column), Some(Role::Solid | Role::Cloud(Kind::White)));
        let v = if borne && auto_jump { physics.launch } else { 0 };
        let chick = Chick { x: column as i32 * TILE_PX + TILE_PX / 2, y: 0, v, best: 0 };
        Self { chick, origin_row: 0, standing: borne && !auto_jump, gone: [0; GONE_ROWS] }
    }

    /// The tiles that are left in a row, counted from the origin's.
    #[inline(always)]
    pub fn row(&self, map: &Map, row: i32) -> Row {
        self.left_of(map.row(self.origin_row + row), row)
    }

    /// What is left of `tiles`, which are the map's in that row.
    #[inline(always)]
    pub fn left_of(&self, tiles: Row, row: i32) -> Row {
        tiles.without(self.gone.get(-row as usize).copied().unwrap_or(0))
    }

    /// Whether the chick overlaps a tile of this role.
    #[inline(always)]
    pub fn touches(&self, map: &Map, role: Role) -> bool {
        let Chick { x, y, .. } = self.chick;
        let rows = [y, y + CHICK_HEIGHT - 1].map(|y| map.row(self.origin_row + row_at(y)));
        let columns = Row(rows[0].0 | rows[1].0).columns(|other| other == role);
        columns != 0 && columns & body_columns(x) != 0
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
        (map, physics, auto_jump): (&Map, Physics, bool),
        action: i32,
        ticks: i32,
        mut went: impl FnMut(Cloud),
    ) -> (Outcome, i32) {
        assert!(ticks <= MAX_FRAME_SKIP, "a step lasts at most {MAX_FRAME_SKIP} ticks");
        let (mut outcome, mut shift_px) = (Outcome::Playing, 0);
        let steer = action % 3 - 1;
        let nearby = self.nearby(map, physics, steer, ticks);
        for _ in 0..ticks {
            if self.standing && action >= 3 {
                self.chick.v = physics.launch;
            }
            let mut went = |cloud: Cloud| went(cloud.lowered(-shift_px));
            outcome = if nearby.0 == 0 && !self.standing {
                tick::tick(&mut self.chick, physics, steer, &mut []).into()
            } else {
                self.tick((map, physics, auto_jump), nearby, steer, &mut went)
            };
            if self.chick.best >= TILE {
                self.raise_origin();
                shift_px += TILE_PX;
            }
            if outcome != Outcome::Playing {
                break;
            }
        }
        (outcome, shift_px)
    }

    /// The tiles that could matter in a step, with all their rows laid over each other.
    #[inline(always)]
    fn nearby(&self, map: &Map, physics: Physics, steer: i32, ticks: i32) -> Row {
        let (start, end) = (self.chick, self.chick.flown(physics, steer, ticks));
        let leftmost = wrap(select(steer < 0, end.x, start.x) - FOOT_OFFSET_PX - 1);
        let width_px = 2 * FOOT_OFFSET_PX + 1 + steer.abs() * physics.stride_px * ticks;
        let count = (leftmost % TILE_PX + width_px) / TILE_PX + 1;
        let columns = ((1u16 << count) - 1) << column_at(leftmost);
        let within = |low: i32, high: i32| {
            let lowest = row_at(low - 1);
            let count = row_at(high + CHICK_HEIGHT) + 1 - lowest;
            let rows = (0..).zip(map.run::<MOST_ROWS_IN_A_STEP>(self.origin_row + lowest));
            let all = rows.fold(0, |all, (number, row)| all | select(number < count, row.0, 0));
            Row(all).without(!(columns | columns >> COLUMNS) & 0x1ff)
        };
        let in_flight = within(start.y.min(end.y), start.y + ticks * start.v.max(0));
        let passable = Row::planes(|role| matches!(role, Role::Cloud(Kind::White | Kind::Gray)));
        if (in_flight.0 & !select(end.v >= 0, passable, 0) == 0) & !self.standing {
            return Row(0);
        }
        // Whatever it meets may stop it or launch it.
        let fall = physics.rise(start.v.min(0), ticks);
        within(start.y + fall, start.y + tick::TOLERANCE + ticks * physics.launch)
    }

    fn raise_origin(&mut self) {
        self.chick.y -= TILE;
        self.chick.best -= TILE;
        self.origin_row += 1;
        self.gone.copy_within(..GONE_ROWS - 1, 1);
        self.gone[0] = 0;
    }

    #[inline(always)]
    fn tick(
        &mut self,
        (map, physics, auto_jump): (&Map, Physics, bool),
        nearby: Row,
        steer: i32,
        went: &mut impl FnMut(Cloud),
    ) -> Outcome {
        let from_y = self.chick.y;
        let flown = self.chick.flown(physics, steer, 1);
        let is_near = |role| nearby.0 & Row::planes(|other| other == role) != 0;
        let mut landed = false;
        if is_near(Role::Solid) {
            self.walk(map, flown.x, steer);
            landed = self.rise_or_fall(map, flown);
        } else {
            self.chick = flown;
        }

        let has_clouds = nearby.0 & Row::planes(|role| matches!(role, Role::Cloud(_))) != 0;
        let (mut clouds, count) =
            if has_clouds { self.clouds_near(map) } else { ([Cloud::FAR_ABOVE; 4], 0) };
        let clouds = &mut clouds[..count];
        let mut stomped = false;
        if count > 0 && !landed {
            landed = tick::land(&mut self.chick, from_y, physics, clouds);
            for &cloud in clouds.iter().filter(|cloud| !cloud.is_present()) {
                self.gone[(1 - cloud.top_px() / TILE_PX) as usize] |= 1 << column_at(cloud.x());
                stomped |= cloud.kind() == Kind::Storm;
                went(cloud);
            }
        }
        self.standing = landed && !auto_jump && !stomped;
        if landed {
            self.chick.v = if self.standing { 0 } else { physics.launch };
        }
        match tick::judge(&mut self.chick, physics, clouds).into() {
            Outcome::Playing if is_near(Role::Goal) && self.touches(map, Role::Goal) => {
                Outcome::Goal
            }
            outcome => outcome,
        }
    }

    /// Moves across to `x`, or as far as a wall allows.
    #[inline(always)]
    fn walk(&mut self, map: &Map, x: i32, steer: i32) {
        self.chick.x = x;
        if self.touches(map, Role::Solid) {
            let wall = column_at(x + steer * FOOT_OFFSET_PX - i32::from(steer > 0)) as i32;
            self.chick.x =
                wrap(wall * TILE_PX + TILE_PX / 2 - steer * (TILE_PX / 2 + FOOT_OFFSET_PX));
        }
    }

    /// Moves to the flight's height, or as far as a ceiling or floor allows. True on a floor.
    #[inline(always)]
    fn rise_or_fall(&mut self, map: &Map, flown: Chick) -> bool {
        let falling = flown.y < self.chick.y;
        // Feet that come down exactly on a floor land there, as they do on a cloud.
        self.chick.y = flown.y - i32::from(falling);
        if !self.touches(map, Role::Solid) {
            (self.chick.y, self.chick.v) = (flown.y, flown.v);
            return false;
        }
        self.chick.v = 0;
        self.chick.y = if falling {
            (row_at(flown.y - 1) + 1) * TILE
        } else {
            row_at(flown.y + CHICK_HEIGHT - 1) * TILE - CHICK_HEIGHT
        };
        falling
    }

    /// The cloud tiles that the chick could land on or fly into, in rising order.
    ///
    /// Within a row the last is met first: a white one, a storm, a gray one; of equals, the nearer.
    #[inline(always)]
    fn clouds_near(&self, map: &Map) -> ([Cloud; 4], usize) {
        let Chick { x, y, .. } = self.chick;
        let near = column_at(x);
        let side = if x % TILE_PX < TILE_PX / 2 { COLUMNS - 1 } else { 1 };
        let columns = [(near + side) % COLUMNS, near];
        let (mut clouds, mut count) = ([Cloud::FAR_ABOVE; 4], 0);
        let lowest = row_at(y - 1);
        for number in [lowest, lowest + 1] {
            let row = self.row(map, number);
            if row.columns(|role| matches!(role, Role::Cloud(_))) & (1 << columns[0] | 1 << near)
                == 0
            {
                continue;
            }
            let first = count;
            for column in columns {
                if let Some(Role::Cloud(kind)) = row.role(column) {
                    let centre = column as i32 * TILE_PX + TILE_PX / 2;
                    clouds[count] = Cloud::new(kind, centre, (number + 1) * TILE_PX);
                    count += 1;
                }
            }
            let rank = |cloud: Cloud| (cloud.launches(), cloud.is(Kind::White));
            if count == first + 2 && rank(clouds[first]) > rank(clouds[first + 1]) {
                clouds.swap(first, first + 1);
            }
        }
        (clouds, count)
    }
}
