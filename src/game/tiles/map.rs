//! A map, and how it is read from text.

use super::{COLUMNS, Role, TILES};
use crate::error::{Error, Result, ensure};

/// The most rows in a map.
pub const MAX_ROWS: usize = 100_000;
/// Empty rows below and above a map, so that a run of up to this many needs only one check.
const PADDING: usize = 16;
const EMPTY: char = '.';
const START: char = '@';
const ALL_COLUMNS: u64 = (1 << COLUMNS) - 1;

/// One row: for each type of tile in turn, one bit a column.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Row(pub u64);

impl Row {
    /// The columns that hold a tile whose role passes the test.
    #[inline(always)]
    pub fn columns(self, test: impl Fn(Role) -> bool) -> u16 {
        let bits = self.0 & Self::planes(test);
        (0..TILES.len())
            .fold(0, |all, plane| all | (bits >> (plane * COLUMNS) & ALL_COLUMNS) as u16)
    }

    /// Every bit of the types whose role passes the test.
    #[inline(always)]
    pub fn planes(test: impl Fn(Role) -> bool) -> u64 {
        let planes = TILES.iter().enumerate().filter(|(_, tile)| test(tile.role));
        planes.fold(0, |all, (plane, _)| all | ALL_COLUMNS << (plane * COLUMNS))
    }

    /// The role of the tile in a column.
    #[inline]
    pub fn role(self, column: usize) -> Option<Role> {
        let planes = self.0 >> column & Self::spread(1);
        TILES.get(planes.trailing_zeros() as usize / COLUMNS).map(|tile| tile.role)
    }

    /// This row with some columns emptied.
    #[inline(always)]
    pub fn without(self, columns: u16) -> Self {
        Self(self.0 & !Self::spread(columns.into()))
    }

    /// This row as seen from `column`, which becomes the first.
    #[inline(always)]
    pub fn turned(self, column: usize) -> Self {
        let stays = Self::spread(ALL_COLUMNS >> column);
        let wraps = Self::spread(ALL_COLUMNS) & !stays;
        Self(self.0 >> column & stays | self.0 << (COLUMNS - column) & wraps)
    }

    /// The same columns in every plane.
    #[inline(always)]
    fn spread(columns: u64) -> u64 {
        columns * (0..TILES.len()).fold(0, |ones, plane| ones | 1 << (plane * COLUMNS))
    }
}

/// A grid of tiles with a start. Rows are numbered upward, from 0 at the start's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Map {
    /// From the bottom, between two paddings.
    rows: Vec<Row>,
    start_row: i32,
    start_column: usize,
    fingerprint: u32,
}

impl Map {
    /// Reads a map, top row first. Errors name the line and the column.
    ///
    /// A byte-order mark, white space round a row and blank lines round the map are ignored.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').trim_end();
        let lines = (1..).zip(text.lines()).skip_while(|(_, line)| line.trim().is_empty());
        let (mut rows, mut start) = (Vec::new(), None);
        for (number, line) in lines {
            ensure!(rows.len() < MAX_ROWS, "line {number}: a map has at most {MAX_ROWS} rows");
            let indent = line.chars().take_while(|symbol| symbol.is_whitespace()).count();
            let fault = |column: usize, what: String| {
                Error::Invalid(format!("line {number}, column {}: {what}", indent + column + 1))
            };
            let (mut row, mut width) = (Row(0), 0);
            for (column, symbol) in line.trim().chars().enumerate() {
                let plane = TILES.iter().position(|tile| tile.symbol == symbol);
                if plane.is_none() && symbol != EMPTY && symbol != START {
                    let known: String = TILES.iter().flat_map(|tile| [' ', tile.symbol]).collect();
                    let what = format!("unknown tile {symbol:?}; tiles are {EMPTY}{known} {START}");
                    return Err(fault(column, what));
                } else if column == COLUMNS {
                    return Err(fault(column, format!("the row has more than {COLUMNS} tiles")));
                } else if symbol == START
                    && let Some((_, _, first)) = start.replace((rows.len(), column, number))
                {
                    return Err(fault(
                        column,
                        format!("a second start; the first is on line {first}"),
                    ));
                }
                row.0 |= plane.map_or(0, |plane| 1 << (plane * COLUMNS + column));
                width += 1;
            }
            if width < COLUMNS {
                return Err(fault(width, format!("the row has {width} tiles, not {COLUMNS}")));
            }
            rows.push(row);
        }
        let Some((from_top, start_column, _)) = start else {
            let last = text.lines().count().max(1);
            let what = format!("line {last}, column 1: the map ends with no start ({START})");
            return Err(Error::Invalid(what));
        };
        rows.reverse();
        let start_row = (rows.len() - 1 - from_top) as i32;
        let words = rows.iter().map(|row| row.0).chain([start_row as u64, start_column as u64]);
        let fingerprint = crc32fast::hash(&words.flat_map(u64::to_le_bytes).collect::<Vec<_>>());
        let padding = [Row(0); PADDING];
        let rows = [&padding, &rows[..], &padding].concat();
        Ok(Self { rows, start_row, start_column, fingerprint })
    }

    /// A row. Outside the map it is empty.
    #[inline(always)]
    pub fn row(&self, row: i32) -> Row {
        self.run::<1>(row)[0]
    }

    /// `N` rows from `lowest` up.
    #[inline(always)]
    pub fn run<const N: usize>(&self, lowest: i32) -> [Row; N] {
        const { assert!(N <= PADDING) };
        // Below the padding the index wraps, and so is beyond it too.
        let first = (lowest + self.start_row + PADDING as i32) as usize;
        self.rows.get(first..).and_then(<[Row]>::first_chunk).copied().unwrap_or([Row(0); N])
    }

    /// The numbers of the map's rows.
    pub fn rows(&self) -> std::ops::Range<i32> {
        -self.start_row..(self.rows.len() - 2 * PADDING) as i32 - self.start_row
    }

    /// The start's column.
    pub fn start_column(&self) -> usize {
        self.start_column
    }

    /// Tells this map from others in a snapshot.
    pub fn fingerprint(&self) -> u32 {
        self.fingerprint
    }
}
