//! A map, and how it is read from text.

use std::fmt::{self, Write};
use std::sync::Arc;

use super::{COLUMNS, Role, Row, TILES};
use crate::error::{Error, Result, ensure, try_with_capacity};

/// The most rows in a map.
pub const MAX_ROWS: usize = 100_000;
/// Empty rows below and above a map, so that any run of up to this many is a slice.
const PADDING: usize = 16;
const EMPTY: char = '.';
const START: char = '@';

/// A grid of tiles with a start. Rows are numbered upward, from 0 at the start's.
///
/// Clones share their rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Map {
    /// From the bottom, between two paddings.
    rows: Arc<[Row]>,
    start_row: i32,
    start_column: u8,
    lowest_goal_row: Option<i32>,
    fingerprint: u32,
}

impl Map {
    /// Reads a map, top row first. Errors name the line and the column.
    ///
    /// A byte-order mark, white space round a row and blank lines round the map are ignored.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').trim_end();
        let lines = (1..).zip(text.lines()).skip_while(|(_, line)| line.trim().is_empty());
        let most_rows = MAX_ROWS.min(text.len() / COLUMNS);
        let (mut rows, mut start) = (try_with_capacity(most_rows + 2 * PADDING, "a map")?, None);
        for (number, line) in lines {
            ensure!(rows.len() < MAX_ROWS, "line {number}: a map has at most {MAX_ROWS} rows");
            let indent = line.chars().take_while(|symbol| symbol.is_whitespace()).count();
            let fault = |column: usize, what: String| {
                Error::Invalid(format!("line {number}, column {}: {what}", indent + column + 1))
            };
            let (mut row, mut width) = (Row(0), 0);
            for (column, symbol) in line.trim().chars().enumerate() {
                let tile = TILES.iter().find(|tile| tile.symbol == symbol);
                if tile.is_none() && symbol != EMPTY && symbol != START {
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
                row = tile.map_or(row, |tile| row.with(column, tile.role));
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
        let fingerprint = fingerprint(&rows, start_row, start_column);
        let lowest_goal = rows.iter().position(|row| row.columns(Role::Goal) != 0);
        rows.extend([Row(0); 2 * PADDING]);
        rows.rotate_right(PADDING);
        Ok(Self {
            rows: rows.into(),
            start_row,
            start_column: start_column as u8,
            lowest_goal_row: lowest_goal.map(|row| row as i32 - start_row),
            fingerprint,
        })
    }

    /// A row. Outside the map it is empty.
    #[inline(always)]
    pub fn row(&self, row: i32) -> Row {
        self.run::<1>(row)[0]
    }

    /// `N` rows from `lowest` up.
    #[inline(always)]
    pub fn run<const N: usize>(&self, lowest: i32) -> &[Row; N] {
        const { assert!(N <= PADDING) };
        // Below the padding the index wraps, and so is beyond it too.
        let first = (lowest + self.start_row + PADDING as i32) as usize;
        self.rows.get(first..).and_then(<[Row]>::first_chunk).unwrap_or(const { &[Row(0); N] })
    }

    /// The numbers of the map's rows.
    pub fn rows(&self) -> std::ops::Range<i32> {
        -self.start_row..(self.rows.len() - 2 * PADDING) as i32 - self.start_row
    }

    /// The start's column.
    pub fn start_column(&self) -> usize {
        self.start_column.into()
    }

    /// The lowest row that holds a goal, if any does.
    pub fn lowest_goal_row(&self) -> Option<i32> {
        self.lowest_goal_row
    }

    /// Tells this map from others in a snapshot.
    pub fn fingerprint(&self) -> u32 {
        self.fingerprint
    }
}

/// The text that [`Map::parse`] reads.
impl fmt::Display for Map {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        for number in self.rows().rev() {
            for column in 0..COLUMNS {
                let role = self.row(number).role(column);
                let tile = TILES.iter().find(|tile| Some(tile.role) == role);
                let is_start = (number, column) == (0, self.start_column());
                text.write_char(if is_start {
                    START
                } else {
                    tile.map_or(EMPTY, |tile| tile.symbol)
                })?;
            }
            text.write_char('\n')?;
        }
        Ok(())
    }
}

/// Stored states hold this, so it must not change with the way that rows are kept. Each row counts
/// as a word with nine bits for each type of tile.
fn fingerprint(rows: &[Row], start_row: i32, start_column: usize) -> u32 {
    let word = |row: &Row| {
        TILES.iter().rev().fold(0, |word, tile| word << COLUMNS | row.columns(tile.role) as u64)
    };
    let mut hasher = crc32fast::Hasher::new();
    for word in rows.iter().map(word).chain([start_row as u64, start_column as u64]) {
        hasher.update(&word.to_le_bytes());
    }
    hasher.finalize()
}
