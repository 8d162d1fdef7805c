//! The episode driver: any number of games of one world, stepped together.

use fearless_simd::{Level as SimdLevel, dispatch};
use rand::TryRng;

use super::block::{Block, Seeding};
use super::frame_stack::{FrameStack, Push};
use super::lanes::{self, LANES};
use super::levels::check_level;
use super::observe::Stacks;
use super::world::BlockState;
use super::{Config, LevelSource, Workers, World};
use crate::error::{Error, Result, ensure, try_collect, try_with_capacity};
use crate::game::Outcome;
use crate::game::motion::{PX, PX_PER_SECOND, metres};
use crate::game::random::hash;
use crate::memory;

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

/// What becomes of a game whose episode is over.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Autoreset {
    /// The next step starts its next episode, with no reward, and ignores the action.
    #[default]
    NextStep,
    /// The step that ends an episode also starts the next, and gives that one's first observation.
    SameStep,
    /// It waits for a reset, and until then every step is refused.
    Disabled,
    /// It waits for a reset, and until then steps leave it as it is: no reward, and its flags up.
    Freeze,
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

impl Status {
    #[inline(always)]
    fn mask<W: World>(self, block: &Block<W>) -> u64 {
        match self {
            Self::JustEnded => block.just_ended,
            Self::JustStarted => block.just_started,
            Self::Over => block.over,
            Self::Playing => !block.over & lanes::first(block.len),
        }
    }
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
    autoreset: Autoreset,
    /// Only if the view rearranges frames.
    pub(super) stacks: Option<Stacks>,
    /// See [`Batch::restarted`].
    pub(super) restarted: Vec<(usize, EpisodeStats)>,
    /// The threads for large batches. The default is none.
    pub workers: Workers,
    /// The instruction set, which changes no result. The default is the best that the CPU has.
    pub simd: SimdLevel,
}

impl<W: World> Batch<W> {
    /// `len` games that draw from the training levels, and wait for a reset.
    pub fn new(config: Config<W>, len: usize, autoreset: Autoreset) -> Result<Self> {
        ensure!(
            (1..=MAX_GAMES).contains(&len),
            "num_envs must be from 1 to {MAX_GAMES}, not {len}"
        );
        let mut blocks = try_with_capacity(len.div_ceil(LANES), "this many games")?;
        memory::prefer_huge_pages(blocks.spare_capacity_mut());
        let firsts = (0..len).step_by(LANES);
        blocks.extend(firsts.map(|first| Block::new(LANES.min(len - first))));
        let levels = LevelSource::range(&config.world, 0, None)?;
        let view = config.view();
        let stacks = view.rearranges().then(|| {
            let (depth, channels_first) = (view.frame_stack(), view.channels_first());
            Stacks::new(
                FrameStack::new(
                    &config.frame_shape(),
                    view.element_bytes(),
                    depth,
                    channels_first,
                )?,
                len,
            )
        });
        let most_restarts = if autoreset == Autoreset::SameStep { len } else { 0 };
        let (workers, simd) = (Workers::NONE, SimdLevel::new());
        Ok(Self {
            config,
            blocks,
            begun: false,
            backward: false,
            len,
            levels,
            autoreset,
            stacks: stacks.transpose()?,
            restarted: try_with_capacity(most_restarts, "this many games")?,
            workers,
            simd,
        })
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

    /// What becomes of games whose episode is over.
    #[inline]
    pub fn autoreset(&self) -> Autoreset {
        self.autoreset
    }

    /// The rules of a game's current episode.
    #[inline]
    pub fn rules(&self, index: usize) -> &W::Rules {
        self.blocks[index / LANES].rules(&self.config, index % LANES)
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
                self.start(index, Reset { seed, level });
            }
        }
        self.begun = true;
        self.restarted.clear();
        let how =
            |block: &Block<W>, lane| (block.just_started >> lane & 1 == 1).then_some(Push::First);
        self.push_frames(0..self.len, how);
        Ok(())
    }

    /// Resets one game of a batch that has begun, on a level that is known to be valid.
    pub(crate) fn reset_one(&mut self, index: usize, reset: Reset) {
        self.start(index, reset);
        self.push_frames(index..index + 1, |_, _| Some(Push::First));
    }

    fn start(&mut self, index: usize, Reset { seed, level }: Reset) {
        let (block, lane) = (&mut self.blocks[index / LANES], index % LANES);
        if let Some(seed) = seed {
            block.seeding[lane] = Seeding { seed, count: 0, level: 0 };
        }
        block.start(&self.config, lane, &self.levels, level);
    }

    /// Under [`Autoreset::SameStep`], the games that the last step restarted, each with the episode
    /// that it ended. In the other modes, [`Batch::stats`] still has that episode.
    pub fn restarted(&self) -> &[(usize, EpisodeStats)] {
        &self.restarted
    }

    /// With room for this many more than it appends, [`Batch::list`] allocates nothing.
    pub const LIST_SLACK: usize = 4;

    /// Appends the indices of the games that have a status.
    #[inline]
    pub fn list(&self, status: Status, indices: &mut Vec<usize>) {
        dispatch!(self.simd, _ => {
            for (number, block) in self.blocks.iter().enumerate() {
                lanes::append(status.mask(block), number * LANES, indices);
            }
        });
    }

    /// Whether a game has a status.
    #[inline]
    pub fn is(&self, index: usize, status: Status) -> bool {
        status.mask(&self.blocks[index / LANES]) >> (index % LANES) & 1 == 1
    }

    /// The first game whose episode is over.
    #[inline]
    pub fn first_over(&self) -> Option<usize> {
        let mut blocks = self.blocks.iter().enumerate();
        blocks.find_map(|(number, block)| Some(number * LANES + block.over.lowest_one()? as usize))
    }

    /// A game's level.
    #[inline]
    pub fn level(&self, index: usize) -> u64 {
        self.blocks[index / LANES].seeding[index % LANES].level
    }

    /// A game's episode so far.
    #[inline]
    pub fn stats(&self, index: usize) -> EpisodeStats {
        let (block, lane) = (&self.blocks[index / LANES], index % LANES);
        EpisodeStats {
            level: block.seeding[lane].level,
            height: metres(self.above_start(index, block.state.chicks().best[lane])),
            steps: block.steps[lane],
            outcome: block.outcomes[lane],
        }
    }

    /// A game's chick.
    pub fn chick(&self, index: usize) -> ChickView {
        let chick = self.blocks[index / LANES].state.chicks().get(index % LANES);
        ChickView {
            x: chick.x.into(),
            y: self.above_start(index, chick.y) / f64::from(PX),
            vy: f64::from(chick.v) / f64::from(PX_PER_SECOND),
            best: self.above_start(index, chick.best) / f64::from(PX),
        }
    }

    fn above_start(&self, index: usize, height: i32) -> f64 {
        let origin_px = self.blocks[index / LANES].state.origin_px(index % LANES);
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
        self.begun.ok_or_else(|| Error::ResetNeeded("call reset() first".into()))
    }

    /// A game's stack of frames, if that is part of its state.
    pub(super) fn history(&self, index: usize) -> &[u8] {
        let stacks = self.stacks.as_ref().filter(|_| self.config.history_bytes() > 0);
        stacks.map_or(&[], |stacks| &stacks.bytes[stacks.of(index)])
    }

    /// Refuses indices that are not those of different games.
    pub(super) fn check_distinct(&self, indices: &[usize]) -> Result<()> {
        indices.iter().try_for_each(|&index| self.check_index(index))?;
        let mut sorted = try_collect(indices.iter().copied(), "the indices")?;
        sorted.sort_unstable();
        match sorted.array_windows().find(|[a, b]| a == b) {
            Some([twice, _]) => Err(Error::Invalid(format!("indices holds game {twice} twice"))),
            None => Ok(()),
        }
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
