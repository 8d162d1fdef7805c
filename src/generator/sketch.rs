//! A map while it is being drawn, and the random choices that draw it.

use crate::game::random::{Draws, nth};
use crate::game::tiles::COLUMNS;

/// Difficulty runs from 0 to this.
pub const HARDEST: i32 = 1000;
/// Tiles across the board.
pub const WIDTH: i32 = COLUMNS as i32;
const EMPTY: u8 = b'.';

/// A run of tiles in one row. Its columns may lie beyond the edges, which join.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub row: i32,
    pub left: i32,
    pub width: i32,
}

impl Span {
    pub fn tile(row: i32, column: i32) -> Self {
        Self { row, left: column, width: 1 }
    }

    pub fn whole_row(row: i32) -> Self {
        Self { row, left: 0, width: WIDTH }
    }

    /// The column `distance` past its left end (`side` is -1) or its right end (1).
    pub fn beyond(self, side: i32, distance: i32) -> i32 {
        if side < 0 { self.left - distance } else { self.left + self.width - 1 + distance }
    }

    /// A span `rise` rows higher, which starts `distance` past one end and leads away from it.
    pub fn next(self, rise: i32, side: i32, distance: i32, width: i32) -> Self {
        let near = self.beyond(side, distance);
        Self { row: self.row + rise, left: if side < 0 { near - width + 1 } else { near }, width }
    }

    pub fn raised(self, rows: i32) -> Self {
        Self { row: self.row + rows, ..self }
    }

    /// With `columns` more at each end.
    pub fn widened(self, columns: i32) -> Self {
        Self { left: self.left - columns, width: self.width + 2 * columns, ..self }
    }
}

pub struct Sketch {
    /// From the bottom.
    rows: Vec<[u8; COLUMNS]>,
    key: u64,
    draws: u64,
    pub difficulty: i32,
}

impl Sketch {
    /// `key` must be well mixed.
    pub fn new(key: u64, difficulty: i32) -> Self {
        Self { rows: Vec::new(), key, draws: 0, difficulty }
    }

    /// A draw from `low..=high`.
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        self.draws += 1;
        Draws(nth(self.key, self.draws)).between(low, high)
    }

    /// -1 for left, or 1 for right.
    pub fn side(&mut self) -> i32 {
        2 * self.between(0, 1) - 1
    }

    /// A number that goes from `easy` to `hard` with the difficulty, rounded up or down at random.
    pub fn graded(&mut self, easy: i32, hard: i32) -> i32 {
        let exact = easy * HARDEST + (hard - easy) * self.difficulty;
        (exact + self.between(0, HARDEST - 1)).div_euclid(HARDEST)
    }

    /// True with a chance, in percent, that goes from `easy` to `hard` with the difficulty.
    pub fn chance(&mut self, easy: i32, hard: i32) -> bool {
        self.between(0, 99) < self.graded(easy, hard)
    }

    /// Draws tiles over whatever is there.
    pub fn paint(&mut self, span: Span, symbol: u8) {
        self.change(span, |_| symbol);
    }

    /// Draws tiles where there are none.
    pub fn fill(&mut self, span: Span, symbol: u8) {
        self.change(span, |old| if old == EMPTY { symbol } else { old });
    }

    pub fn erase(&mut self, span: Span) {
        self.paint(span, EMPTY);
    }

    fn change(&mut self, span: Span, new: impl Fn(u8) -> u8) {
        let row = span.row as usize;
        if self.rows.len() <= row {
            self.rows.resize(row + 1, [EMPTY; COLUMNS]);
        }
        for column in span.left..span.left + span.width {
            let tile = &mut self.rows[row][column.rem_euclid(WIDTH) as usize];
            *tile = new(*tile);
        }
    }

    /// The map, top row first.
    pub fn text(&self) -> String {
        let lines: Vec<_> =
            self.rows.iter().rev().map(|row| String::from_utf8_lossy(row)).collect();
        lines.join("\n")
    }
}
