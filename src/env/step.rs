//! Steps a whole batch: checks the call, cuts it into tasks, and writes the observations.

use fearless_simd::{Simd, dispatch};

use super::block::{Block, StepOutput};
use super::lanes::{self, GROUP, LANES};
use super::memory::RowWriter;
use super::{Batch, Config, LevelSource, World};
use crate::error::{Error, Result, ensure};

/// With fewer games each, waking a thread costs more than it saves.
const GAMES_PER_THREAD: usize = 6144;
/// Threads hand work over in runs of this many games.
const TASK: usize = 8 * LANES;
/// More games than this do not stay in a core's own cache from step to step.
const PREFETCHED_GAMES: usize = 8192;
/// More than this, of games and of two steps' observations, does not stay in the shared cache.
const STREAMED_BYTES: usize = 20 << 20;

/// What a step does with a game whose episode is over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Autoreset {
    /// Starts its next episode, with no reward, and ignores the action.
    NextStep,
    /// Leaves it as it is, with no reward and its flags up.
    Freeze,
    /// Refuses the whole step.
    Disabled,
}

struct Task<'a, W: World> {
    blocks: &'a mut [Block<W>],
    actions: &'a [u8],
    /// Empty if no observations are wanted.
    rows: &'a mut [f32],
    output: StepOutput<'a>,
}

impl<W: World> Batch<W> {
    /// Refuses a step that cannot be taken.
    #[inline]
    fn check_step(&self, actions: &[u8], autoreset: Autoreset) -> Result<()> {
        self.check_begun()?;
        ensure!(actions.len() == self.len(), "{} actions for {} games", actions.len(), self.len());
        let largest = actions.iter().fold(0, |largest, &action| action.max(largest));
        let count = self.config.world.action_count();
        ensure!(largest < count, "action {largest} is not from 0 to {}", count - 1);
        if autoreset == Autoreset::Disabled
            && let Some(index) = self.first_over()
        {
            let which = if self.len() == 1 { String::new() } else { format!(" of game {index}") };
            return Err(Error::ResetNeeded(format!("the episode{which} is over: call reset()")));
        }
        Ok(())
    }

    /// Plays one step of every game, and writes one row of `observations` a game, if given.
    pub fn step(
        &mut self,
        actions: &[u8],
        autoreset: Autoreset,
        observations: Option<&mut [f32]>,
        mut output: StepOutput,
    ) -> Result<()> {
        self.check_step(actions, autoreset)?;
        let (len, width) = (self.len(), self.config.world.observation_len());
        ensure!(
            [output.rewards.len(), output.terminated.len(), output.truncated.len()] == [len; 3]
                && observations.as_ref().is_none_or(|rows| rows.len() == len * width),
            "the output does not have one entry or row for each of {len} games"
        );
        let rows = observations.unwrap_or_default();
        let plan = Plan {
            config: &self.config,
            levels: &self.levels,
            restarts: autoreset == Autoreset::NextStep,
            prefetches: len >= PREFETCHED_GAMES,
            streams: size_of_val(&*self.blocks) + 2 * size_of_val(rows) > STREAMED_BYTES,
        };
        let simd = self.simd;
        let run = |task: Task<W>| dispatch!(simd, simd => task.run(simd, &plan));
        if len <= TASK {
            run(Task { blocks: &mut self.blocks, actions, rows, output });
            return Ok(());
        }
        let mut rows = rows.chunks_mut(TASK * width);
        let inputs = self.blocks.chunks_mut(TASK / LANES).zip(actions.chunks(TASK));
        let tasks = inputs.zip(output.chunks(TASK)).map(|((blocks, actions), output)| Task {
            blocks,
            actions,
            rows: rows.next().unwrap_or_default(),
            output,
        });
        let (mut tasks, threads): (Vec<_>, _) = (tasks.collect(), len / GAMES_PER_THREAD);
        // Turning round at each step starts on the games that are still in the cache. Among
        // threads it would pass games to and fro between their caches.
        self.backward ^= self.workers.threads_for(threads) == 1;
        if self.backward {
            tasks.reverse();
        }
        self.workers.for_each(threads, tasks, run);
        Ok(())
    }

    /// Writes the observations of as many games from `first` on as `out` has rows.
    ///
    /// # Panics
    /// If `out` has rows beyond the last game.
    pub fn observe(&self, first: usize, mut out: &mut [f32]) {
        let world = &self.config.world;
        let width = world.observation_len();
        let (mut index, end) = (first, first + out.len() / width);
        assert!(end <= self.len(), "more rows than games");
        while index < end {
            let lanes = index % LANES..LANES.min(index % LANES + end - index);
            let (rows, rest) = out.split_at_mut(lanes.len() * width);
            let state = &self.blocks[index / LANES].state;
            (index, out) = (index + lanes.len(), rest);
            dispatch!(self.simd, simd => world.observe(simd, state, lanes, rows));
        }
    }
}

/// What all tasks of a step share.
struct Plan<'a, W: World> {
    config: &'a Config<W>,
    levels: &'a LevelSource,
    restarts: bool,
    /// Whether the games are too many for a core's own cache.
    prefetches: bool,
    streams: bool,
}

impl<W: World> Task<'_, W> {
    /// Each block is completed only after the next is begun, by when its memory has arrived.
    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S, plan: &Plan<W>) {
        let world = &plan.config.world;
        let mut rows = RowWriter::new(self.rows, GROUP * world.observation_len(), plan.streams);
        let mut inputs = self.actions.chunks(LANES).zip(self.output.chunks(LANES));
        for number in 0..=self.blocks.len() {
            if let Some((actions, output)) = inputs.next() {
                self.blocks[number].step(simd, plan.config, plan.restarts, actions, output);
                if plan.prefetches {
                    self.blocks[number].prefetch(world);
                }
            }
            let Some(block) = self.blocks.get_mut(number.wrapping_sub(1)) else { continue };
            block.finish_step(world, plan.levels);
            for group in lanes::groups(block.len) {
                if plan.prefetches {
                    block.prefetch_ahead(group, LANES / GROUP);
                }
                let lanes = group * GROUP..block.len.min((group + 1) * GROUP);
                if let Some(target) = rows.next(lanes.len() * world.observation_len()) {
                    world.observe(simd, &block.state, lanes, target);
                    rows.commit(simd);
                }
            }
        }
    }
}
