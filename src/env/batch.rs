//! The episode driver: any number of games of one world, stepped together.

use fearless_simd::{Level as SimdLevel, dispatch};
use rand::TryRng;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::block::{Block, Seeding};
use super::lanes::{self, LANES};
use super::levels::check_level;
use super::{Config, LevelSource, Workers, World, memory};
use crate::error::{Error, Result, ensure, try_with_capacity};
use crate::game::motion::{PX, PX_PER_SECOND, metres};
use crate::game::random::hash;
use crate::game::{Outcome, RuleSet};

/// The most games in one batch.
pub const MAX_GAMES: usize = 1 << 24;

/// How one game is reset.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reset {
    /// Starts the game's sequence of episodes afresh.
    pub seed: Option<u64>,
    /// This episode's level, in place of a drawn one.
    pub level: Option<u64>,
}

impl Reset {
    /// Gives game `index` a stream of its own from a seed for the whole batch.
    pub fn spread(seed: u64, index: usize) -> Self {
        // Inverted, so that no game's seed is also the key of one of `seed`'s own episodes.
        Self { seed: Some(hash(!seed, index as u64)), level: None }
    }
}

/// Games, by how their episode stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// It ended in the last step.
    JustEnded,
    /// It began in the last step or reset, or since.
    JustStarted,
    /// It is over.
    Over,
    /// It is not over.
    Playing,
}

/// An episode so far, or whole once it is over.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EpisodeStats {
    /// Its level.
    pub level: u64,
    /// Its best height, in metres.
    pub height: f64,
    /// Its length.
    pub steps: u64,
    /// How it ended, or `Playing`.
    pub outcome: Outcome,
}

/// A chick in pixels and pixels a second, measured from the start.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ChickView {
    /// Its centre.
    pub x: f64,
    /// Its feet.
    pub y: f64,
    /// Its upward speed.
    pub vy: f64,
    /// The highest `y` so far.
    pub best: f64,
}

/// Games that are stepped together. A single environment is a batch of one.
#[derive(Clone)]
pub struct Batch<W: World> {
    pub(super) config: Config<W>,
    pub(super) blocks: Vec<Block<W>>,
    /// Whether every game has had a first reset or a state loaded. It is all or none.
    pub(super) begun: bool,
    len: usize,
    /// Whether the next step starts from the last game.
    pub(super) backward: bool,
    pub(super) levels: LevelSource,
    /// The threads for large batches. The default is none.
    pub workers: Workers,
    /// The instruction set, which changes no result. The default is the best that the CPU has.
    pub simd: SimdLevel,
}

impl<W: World> Batch<W> {
    /// `len` games that draw from the training levels, and wait for a reset.
    pub fn new(config: Config<W>, len: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_GAMES).contains(&len),
            "num_envs must be from 1 to {MAX_GAMES}, not {len}"
        );
        let mut blocks = try_with_capacity(len.div_ceil(LANES), "this many games")?;
        memory::prefer_huge_pages(blocks.spare_capacity_mut());
        let firsts = (0..len).step_by(LANES);
        blocks.extend(firsts.map(|first| Block::new(&config, LANES.min(len - first))));
        let levels = LevelSource::range(&config.world, 0, None)?;
        let (workers, simd) = (Workers::NONE, SimdLevel::new());
        Ok(Self { config, blocks, begun: false, backward: false, len, levels, workers, simd })
    }

    /// How many games there are.
    #[allow(clippy::len_without_is_empty, reason = "a batch is never empty")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// What is being played.
    pub fn config(&self) -> &Config<W> {
        &self.config
    }

    /// Changes what later episodes draw their level from.
    pub fn set_levels(&mut self, levels: LevelSource) {
        self.levels = levels;
    }

    /// Changes the rules of the given games, from each one's next episode.
    pub fn set_rules(&mut self, indices: &[usize], changes: &[(&str, f64)]) -> Result<()> {
        indices.iter().try_for_each(|&index| self.check_index(index))?;
        // Games that shared their rules go on sharing them.
        let mut successors: FxHashMap<_, Arc<W::Rules>> = FxHashMap::default();
        let mut all = try_with_capacity(indices.len(), "the new rules")?;
        for &index in indices {
            let old = &self.blocks[index / LANES].next_rules[index % LANES];
            all.push(match successors.entry(Arc::as_ptr(old)) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(slot) => slot.insert(Arc::new(old.with(changes)?)).clone(),
            });
        }
        for (&index, rules) in indices.iter().zip(all) {
            self.blocks[index / LANES].next_rules[index % LANES] = rules;
        }
        Ok(())
    }

    /// The rules of a game's current episode.
    pub fn rules(&self, index: usize) -> &W::Rules {
        &self.blocks[index / LANES].rules[index % LANES]
    }

    /// Begins a new episode in each game for which `plan` gives a [`Reset`].
    ///
    /// The first reset must cover every game, and takes entropy from the system where no seed is.
    pub fn reset(&mut self, plan: impl Fn(usize) -> Option<Reset>) -> Result<()> {
        for index in 0..self.len {
            match plan(index) {
                Some(Reset { level: Some(level), .. }) => check_level(&self.config.world, level)?,
                None if !self.begun => {
                    return Err(Error::ResetNeeded("the first reset must cover every game".into()));
                }
                _ => {}
            }
        }
        let entropy = if self.begun { None } else { Some(system_entropy()?) };
        self.blocks.iter_mut().for_each(|block| (block.just_started, block.just_ended) = (0, 0));
        for index in 0..self.len {
            if let Some(Reset { seed, level }) = plan(index) {
                let seed = seed.or_else(|| Reset::spread(entropy?, index).seed);
                self.reset_one(index, Reset { seed, level });
            }
        }
        self.begun = true;
        Ok(())
    }

    /// Resets one game of a batch that has begun, on a level that is known to be valid.
    pub(crate) fn reset_one(&mut self, index: usize, Reset { seed, level }: Reset) {
        let (block, lane) = (&mut self.blocks[index / LANES], index % LANES);
        if let Some(seed) = seed {
            block.seeding[lane] = Seeding { seed, count: 0, level: 0 };
        }
        block.start(&self.config.world, lane, &self.levels, level);
    }

    /// Begins the next episode in every finished game. After a step, this is same-step autoreset.
    pub fn restart_over(&mut self) {
        for block in &mut self.blocks {
            for lane in lanes::each(block.over) {
                block.start(&self.config.world, lane, &self.levels, None);
            }
        }
    }

    /// Appends the indices of some games.
    #[inline]
    pub fn list(&self, status: Status, indices: &mut Vec<usize>) {
        dispatch!(self.simd, _ => {
            for (number, block) in self.blocks.iter().enumerate() {
                let mask = match status {
                    Status::JustEnded => block.just_ended,
                    Status::JustStarted => block.just_started,
                    Status::Over => block.over,
                    Status::Playing => !block.over & lanes::first(block.len),
                };
                lanes::append(mask, number * LANES, indices);
            }
        });
    }

    /// The first game whose episode is over.
    #[inline]
    pub fn first_over(&self) -> Option<usize> {
        let (number, block) = self.blocks.iter().enumerate().find(|(_, block)| block.over != 0)?;
        Some(number * LANES + block.over.trailing_zeros() as usize)
    }

    /// A game's level.
    pub fn level(&self, index: usize) -> u64 {
        self.blocks[index / LANES].seeding[index % LANES].level
    }

    /// A game's episode so far.
    pub fn stats(&self, index: usize) -> EpisodeStats {
        let (block, lane) = (&self.blocks[index / LANES], index % LANES);
        EpisodeStats {
            level: block.seeding[lane].level,
            height: metres(self.above_start(index, W::chicks(&block.state).best[lane])),
            steps: block.steps[lane],
            outcome: block.outcomes[lane],
        }
    }

    /// A game's chick.
    pub fn chick(&self, index: usize) -> ChickView {
        let chick = W::chicks(&self.blocks[index / LANES].state).get(index % LANES);
        ChickView {
            x: chick.x.into(),
            y: self.above_start(index, chick.y) / f64::from(PX),
            vy: f64::from(chick.v) / f64::from(PX_PER_SECOND),
            best: self.above_start(index, chick.best) / f64::from(PX),
        }
    }

    fn above_start(&self, index: usize, height: i32) -> f64 {
        let origin_px = W::origin_px(&self.blocks[index / LANES].state, index % LANES);
        origin_px as f64 * f64::from(PX) + f64::from(height)
    }

    /// A random word for a policy's next choice in a game, apart from its sticky-action noise.
    #[inline]
    pub fn policy_noise(&self, index: usize) -> u64 {
        let (block, lane) = (&self.blocks[index / LANES], index % LANES);
        crate::game::random::nth(!block.noise[lane], block.steps[lane])
    }

    /// Refuses a batch that was never reset.
    #[inline]
    pub fn check_begun(&self) -> Result<()> {
        if self.begun { Ok(()) } else { Err(Error::ResetNeeded("call reset() first".into())) }
    }

    /// Refuses an index that is not a game's.
    pub fn check_index(&self, index: usize) -> Result<()> {
        ensure!(index < self.len, "indices must be from 0 to {}, not {index}", self.len - 1);
        Ok(())
    }
}

/// Straight from the system, since a thread's generator would repeat itself after a fork.
fn system_entropy() -> Result<u64> {
    let failed =
        |error| Error::Invalid(format!("the system gave no entropy ({error}): pass a seed"));
    rand::rngs::SysRng.try_next_u64().map_err(failed)
}
