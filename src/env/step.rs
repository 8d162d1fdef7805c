//! Steps a whole batch: checks the call, cuts it into tasks, and writes the observations.

use fearless_simd::{Simd, dispatch};

use super::block::{Block, Marks};
use super::lanes::{GROUP, LANES};
use super::memory::Stream;
use super::{Batch, Game, LevelSource, World};
use crate::error::{Error, Result, ensure};

/// With fewer games each, waking a thread costs more than it saves.
const GAMES_PER_THREAD: usize = 4096;
/// Threads hand work over in runs of this many games.
const TASK: usize = 8 * LANES;
/// Observations of more bytes than this would push the games out of the last-level cache.
const STREAMED_BYTES: usize = 6 << 20;

/// What a step does with a game whose episode is over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finished {
    /// Starts its next episode, with no reward, and ignores the action.
    Restart,
    /// Leaves it as it is, with no reward and its flags up.
    Freeze,
    /// Refuses the whole step.
    Refuse,
}

struct Task<'a, W: World> {
    blocks: &'a mut [Block<W>],
    actions: &'a [u8],
    /// Empty if no observations are wanted.
    rows: &'a mut [f32],
    marks: Marks<'a>,
}

impl<W: World> Batch<W> {
    /// Refuses a step that cannot be taken.
    #[inline]
    fn check_step(&self, actions: &[u8], finished: Finished) -> Result<()> {
        self.check_begun()?;
        ensure!(actions.len() == self.len(), "{} actions for {} games", actions.len(), self.len());
        let largest = actions.iter().fold(0, |largest, &action| action.max(largest));
        let count = self.game.world.action_count();
        ensure!(largest < count, "action {largest} is not from 0 to {}", count - 1);
        if finished == Finished::Refuse
            && let Some(index) = self.finished().next()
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
        finished: Finished,
        observations: Option<&mut [f32]>,
        mut marks: Marks,
    ) -> Result<()> {
        self.check_step(actions, finished)?;
        let (len, width) = (self.len(), self.game.world.observation_len());
        ensure!(
            [marks.rewards.len(), marks.terminated.len(), marks.truncated.len()] == [len; 3]
                && observations.as_ref().is_none_or(|rows| rows.len() == len * width),
            "the output does not have one entry or row for each of {len} games"
        );
        let rows = observations.unwrap_or_default();
        let streamed = size_of_val(rows) > STREAMED_BYTES;
        let (game, simd) = (&self.game, self.simd);
        let restart = (finished == Finished::Restart).then_some(&self.levels);
        let run = |task: Task<W>| dispatch!(simd, simd => task.run(simd, game, restart, streamed));
        if len <= TASK {
            run(Task { blocks: &mut self.blocks, actions, rows, marks });
            return Ok(());
        }
        let mut rows = rows.chunks_mut(TASK * width);
        let inputs = self.blocks.chunks_mut(TASK / LANES).zip(actions.chunks(TASK));
        let tasks = inputs.zip(marks.chunks(TASK)).map(|((blocks, actions), marks)| Task {
            blocks,
            actions,
            rows: rows.next().unwrap_or_default(),
            marks,
        });
        // Turning round at each step starts on the games that are still in the cache.
        self.backward ^= true;
        self.workers.for_each(len / GAMES_PER_THREAD, tasks.collect(), self.backward, run);
        Ok(())
    }

    /// Writes the observations of as many games from `first` on as `out` has rows.
    ///
    /// # Panics
    /// If `out` has rows beyond the last game.
    pub fn observe(&self, first: usize, mut out: &mut [f32]) {
        let world = &self.game.world;
        let width = world.observation_len();
        let (mut index, end) = (first, first + out.len() / width);
        assert!(end <= self.len(), "more rows than games");
        while index < end {
            let lanes = index % LANES..LANES.min(index % LANES + end - index);
            let (rows, rest) = out.split_at_mut(lanes.len() * width);
            let games = &self.blocks[index / LANES].games;
            (index, out) = (index + lanes.len(), rest);
            dispatch!(self.simd, simd => world.observe(simd, games, lanes, rows));
        }
    }
}

impl<W: World> Task<'_, W> {
    #[inline(always)]
    fn run<S: Simd>(
        mut self,
        simd: S,
        game: &Game<W>,
        restart: Option<&LevelSource>,
        streamed: bool,
    ) {
        let width = game.world.observation_len();
        let mut staging = vec![0.0; if streamed { GROUP * width } else { 0 }];
        let (streamed_rows, mut rows) =
            if streamed { (self.rows, &mut [][..]) } else { (&mut [][..], self.rows) };
        let mut stream = streamed.then(|| Stream::new(streamed_rows));
        let inputs = self.blocks.iter_mut().zip(self.actions.chunks(LANES));
        for ((block, actions), marks) in inputs.zip(self.marks.chunks(LANES)) {
            block.step(simd, game, restart, actions, marks);
            for first in (0..block.len).step_by(GROUP) {
                let lanes = first..block.len.min(first + GROUP);
                let floats = lanes.len() * width;
                let target =
                    if streamed { staging.get_mut(..floats) } else { rows.split_off_mut(..floats) };
                let Some(target) = target else { break };
                game.world.observe(simd, &block.games, lanes, target);
                if let Some(stream) = &mut stream {
                    block.prefetch_next(first / GROUP, LANES / GROUP);
                    stream.write(target);
                }
            }
        }
    }
}
