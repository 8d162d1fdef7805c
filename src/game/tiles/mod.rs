//! Levels that are drawn: maps of tiles, and a chick's step among them.

mod bits;
mod climber;
mod map;
pub(crate) mod patch;
mod row;
mod rules;
mod table;

use super::motion::PX;

pub use bits::Bits;
pub(crate) use climber::outcome_of;
pub use climber::{Climber, Course, GONE_ROWS};
pub use map::{MAX_ROWS, Map};
pub use row::{Layers, Row};
pub(crate) use row::{column_at, row_at};
pub use rules::TileRules;
pub use table::{Role, TILES, Tile};

/// A tile's side.
pub const TILE_PX: i32 = 40;
/// A tile's side, in vertical units.
pub const TILE: i32 = TILE_PX * PX;
/// Tiles across the board.
pub const COLUMNS: usize = 9;
