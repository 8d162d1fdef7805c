//! Makes tile maps at random, and keeps those that the solver can finish.
//!
//! Everything that shapes a map is whole-number arithmetic, so a seed gives the same maps on every
//! platform.

mod sections;
mod sketch;

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicBool;

use crate::env::{Config, Settings, Tiles};
use crate::error::{Result, ensure};
use crate::game::random::{Draws, hash};
use crate::game::tiles::{Map, TileRules};
use crate::policy::{Verdict, search_map};
use sketch::{HARDEST, Sketch};

/// A sketch that the solver has not finished within this many states is dropped.
const MOST_STATES: usize = 20_000;

/// An endless list of maps, each of which can be finished under the default rules and time limit.
#[derive(Debug, Clone)]
pub struct MapGenerator {
    seed: u64,
    auto_jump: bool,
    difficulty: RangeInclusive<i32>,
}

impl MapGenerator {
    /// Each map's difficulty is drawn evenly from the given part of `0.0..=1.0`.
    pub fn new(seed: u64, auto_jump: bool, difficulty: RangeInclusive<f64>) -> Result<Self> {
        let (low, high) = difficulty.into_inner();
        ensure!(
            0.0 <= low && low <= high && high <= 1.0,
            "difficulty must be from 0 to 1, with the lower end first, not ({low}, {high})"
        );
        let [low, high] = [low, high].map(|end| (end * f64::from(HARDEST)).round() as i32);
        Ok(Self { seed, auto_jump, difficulty: low..=high })
    }

    /// The text of the map at `index` in the list. Raising `stop` ends the call with an error.
    pub fn map(&self, index: u64, stop: &AtomicBool) -> Result<String> {
        let key = hash(self.seed, index);
        // It is drawn once for all attempts, or easy maps would crowd out the hard ones.
        let difficulty = Draws(key).between(*self.difficulty.start(), *self.difficulty.end());
        let mut attempt = 0;
        loop {
            let mut sketch = Sketch::new(hash(key, attempt), difficulty);
            sections::draw(&mut sketch);
            let text = sketch.text();
            if self.can_be_finished(&text, stop)? {
                return Ok(text);
            }
            attempt += 1;
        }
    }

    fn can_be_finished(&self, text: &str, stop: &AtomicBool) -> Result<bool> {
        let world = Tiles::new(vec![Map::parse(text)?], self.auto_jump)?;
        let config = Config::new(world, TileRules::default(), Settings::default());
        Ok(search_map(&config, 0, MOST_STATES, stop)?.0 == Verdict::Reached)
    }
}
