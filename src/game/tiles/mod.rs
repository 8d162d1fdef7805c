//! Hand-made levels: maps of tiles, and a chick's tick among them.

mod climber;
mod map;
mod rules;
mod table;

pub(crate) use climber::row_at;
pub use climber::{Climber, GONE_ROWS};
pub use map::{MAX_ROWS, Map, Row};
pub use rules::TileRules;
pub use table::{Role, TILES, Tile};

/// A tile's side.
pub const TILE_PX: i32 = 40;
/// Tiles across the board.
pub const COLUMNS: usize = 9;
