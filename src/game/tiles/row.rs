//! Tiles as bits, and the rows and columns that hold a place.

use super::{Bits, COLUMNS, Role, TILE, TILE_PX, TILES};
use crate::game::Kind;

const ALL_COLUMNS: i32 = (1 << COLUMNS) - 1;
const LAYER_SHIFT: u32 = COLUMNS as u32;

/// The row, counted from the origin's, that holds a height. It must be from -16 to 14.
#[inline(always)]
pub fn row_at<N: Bits>(y: N) -> N {
    // Vectors cannot divide, so this multiplies by 2²⁵/1125, where a tile is 1125 · 2⁸ units high.
    const { assert!(TILE == 1125 << 8) };
    ((((y + 16 * TILE) >> 8u32) * 29_827) >> 25u32) - 16
}

/// The column that holds an `x` on the board.
#[inline(always)]
pub fn column_at<N: Bits>(x: N) -> N {
    const { assert!(TILE_PX == 40) };
    (x * 205) >> 13u32
}

/// Some tiles, as three sets of bits. A tile's role is told by which of them hold its bit.
#[derive(Clone, Copy)]
pub struct Layers<N>(pub [N; 3]);

/// Which layers hold a tile of this role. The middle one holds the clouds, and nothing else.
#[inline(always)]
const fn layers_of(role: Role) -> [bool; 3] {
    match role {
        Role::Solid => [true, false, false],
        Role::Cloud(Kind::Gray) => [true, true, false],
        Role::Cloud(Kind::White) => [false, true, false],
        Role::Cloud(Kind::Storm) => [false, true, true],
        Role::Goal => [false, false, true],
    }
}

impl<N: Bits> Layers<N> {
    /// The bits of the tiles that have this role.
    #[inline(always)]
    pub fn of(self, role: Role) -> N {
        let ([a, b, c], [in_a, in_b, in_c]) = (self.0, layers_of(role));
        (if in_a { a } else { !a }) & (if in_b { b } else { !b }) & (if in_c { c } else { !c })
    }

    /// The bits of the clouds of every kind.
    #[inline(always)]
    pub fn clouds(self) -> N {
        self.0[1]
    }
}

/// One row of a map: three [`Layers`] side by side, each with one bit a column.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Row<N = i32>(pub N);

impl<N: Bits> Row<N> {
    /// Its layers, each with column 0 in the lowest bit.
    #[inline(always)]
    pub fn layers(self) -> Layers<N> {
        let (middle, last) = (self.0 >> LAYER_SHIFT, self.0 >> (2 * LAYER_SHIFT));
        Layers([self.0 & ALL_COLUMNS, middle & ALL_COLUMNS, last])
    }

    /// The columns that hold a tile of this role.
    #[inline(always)]
    pub fn columns(self, role: Role) -> N {
        self.layers().of(role)
    }

    /// This row with some columns emptied.
    #[inline(always)]
    pub fn without(self, columns: N) -> Self {
        Self(self.0 & !in_every_layer(columns))
    }

    /// This row as seen from `column`, which becomes the first.
    #[inline(always)]
    pub fn rotated(self, column: N) -> Self {
        let all = column.constant(ALL_COLUMNS);
        let stays = in_every_layer(all >> column);
        let wrapped = self.0 << (column.constant(COLUMNS as i32) - column);
        Self((self.0 >> column) & stays | wrapped & in_every_layer(all) & !stays)
    }
}

impl Row {
    /// This row with a tile in a column that was empty.
    pub(super) fn with(self, column: usize, role: Role) -> Self {
        let layers = (0..).zip(layers_of(role));
        Self(layers.fold(self.0, |row, (layer, holds)| {
            row | i32::from(holds) << (layer * COLUMNS + column)
        }))
    }

    /// The columns that hold any tile.
    #[inline(always)]
    pub fn filled_columns(self) -> i32 {
        let Layers([a, b, c]) = self.layers();
        a | b | c
    }

    /// The columns that a chick can stand on.
    #[inline(always)]
    pub fn bearing_columns(self) -> i32 {
        self.columns(Role::Solid) | self.columns(Role::Cloud(Kind::White))
    }

    /// The role of the tile in a column.
    #[inline]
    pub fn role(self, column: usize) -> Option<Role> {
        TILES.iter().map(|tile| tile.role).find(|&role| self.columns(role) >> column & 1 != 0)
    }
}

#[inline(always)]
fn in_every_layer<N: Bits>(columns: N) -> N {
    columns | columns << LAYER_SHIFT | columns << (2 * LAYER_SHIFT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_multiplications_divide() {
        assert!((0..360).all(|x| column_at(x) == x / TILE_PX));
        assert!((-16 * TILE..15 * TILE).all(|y| row_at(y) == y.div_euclid(TILE)));
    }
}
