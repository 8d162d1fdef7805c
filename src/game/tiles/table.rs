//! The types of tile.

use crate::game::Kind;

/// What a tile does to the chick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Blocks from every side.
    Solid,
    /// Acts as a cloud of the endless game, as wide as the tile and level with its top.
    Cloud(Kind),
    /// Ends the episode when touched.
    Goal,
}

/// One type of tile.
#[derive(Debug, Clone, Copy)]
pub struct Tile {
    /// How a map spells it.
    pub symbol: char,
    /// What it does.
    pub role: Role,
}

/// Every type but the empty tile and the start, in the order of the observation's planes.
pub const TILES: [Tile; 5] = [
    Tile { symbol: '#', role: Role::Solid },
    Tile { symbol: '=', role: Role::Cloud(Kind::White) },
    Tile { symbol: '~', role: Role::Cloud(Kind::Gray) },
    Tile { symbol: '!', role: Role::Cloud(Kind::Storm) },
    Tile { symbol: '*', role: Role::Goal },
];
