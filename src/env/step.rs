//! Steps a whole batch. [`Task::run`] names the passes in order.

use fearless_simd::{Simd, dispatch};

use super::block::Block;
use super::frame_stack::Push;
use super::lanes::{self, GROUP, LANES};
use super::view::as_floats;
use super::world::BlockStep;
use super::{Autoreset, Batch, Config, LevelSource, Observations, World};
use crate::error::{Error, Result, ensure, try_collect};
use crate::memory::{RowWriter, SHARED_CACHE_BYTES};

/// With fewer games each, waking a thread costs more than it saves.
const GAMES_PER_THREAD: usize = 6144;
/// Threads hand work over in runs of this many games.
const TASK: usize = 8 * LANES;
/// More games than this do not stay in a core's own cache from step to step.
const PREFETCHED_GAMES: usize = 3000;
/// From this many on, the processor no longer foresees even what every step reads.
const PREFETCHED_AHEAD_GAMES: usize = 8192;

/// Where a step writes, one entry or row a game.
#[derive(Default)]
pub struct StepOutput<'a> {
    /// What each game shows after the step.
    pub observations: Observations<'a>,
    /// In the endless game, the rise of the best height in metres.
    pub rewards: &'a mut [f64],
    /// Death, or the goal.
    pub terminated: &'a mut [bool],
    /// The time limit.
    pub truncated: &'a mut [bool],
    /// Under [`Autoreset::SameStep`], takes the last observation of each episode that ends. The
    /// rows of other games are left as they are.
    pub final_observations: Observations<'a>,
}

/// What all tasks of a step share.
struct Shared<'a, W: World> {
    config: &'a Config<W>,
    levels: &'a LevelSource,
    autoreset: Autoreset,
    /// Whether the games are too many for a core's own cache.
    prefetches: bool,
    prefetches_ahead: bool,
    /// Whether they are too many for the shared cache too, so that observations are written past it.
    streams: bool,
}

/// Some blocks, with their part of the step's input and output.
struct Task<'a, W: World> {
    blocks: &'a mut [Block<W>],
    actions: &'a [u8],
    /// Empty unless the observations are the world's floats, as they are.
    floats: &'a mut [f32],
    rewards: &'a mut [f64],
    terminated: &'a mut [bool],
    truncated: &'a mut [bool],
}

impl<W: World> Task<'_, W> {
    /// The step. Its second half runs one block behind its first, so that in a large batch the
    /// memory that the first half asks for has time to arrive.
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, shared: &Shared<W>) {
        let Shared { config, levels, autoreset, prefetches, prefetches_ahead, streams } = *shared;
        let (world, settings) = (&config.world, config.settings);
        let step_limit = config.step_limit().unwrap_or(u64::MAX);
        let mut floats = RowWriter::new(self.floats, GROUP * world.observation_len(), streams);
        for number in 0..=self.blocks.len() {
            if let Some(block) = self.blocks.get_mut(number) {
                let len = block.len.min(LANES);
                let games = number * LANES..number * LANES + len;

                // 1. Take the actions.
                block
                    .hold_actions(&self.actions[games.clone()], settings.repeat_action_probability);

                // 2. Move the chicks, and pay the rewards.
                let step = BlockStep {
                    len,
                    ticks: settings.frame_skip,
                    actions: &block.held,
                    outcomes: &mut block.outcomes,
                    rewards: &mut self.rewards[games.clone()],
                };
                world.step(simd, &mut block.state, step);

                // 3. Count time, and say which episodes have ended.
                block.count_time(simd, step_limit, autoreset == Autoreset::NextStep);
                let terminated = &mut self.terminated[games.clone()];
                block.write_flags(simd, terminated, &mut self.truncated[games]);
                if prefetches {
                    block.prefetch_cold();
                }
            }
            if let Some(block) = self.blocks.get_mut(number.wrapping_sub(1)) {
                // 4. Grow the levels.
                block.finish_step(config);

                // 5. Restart the games that were over before this step.
                for lane in lanes::each(block.just_started) {
                    block.start(config, lane, levels, None);
                }

                // 6. Observe.
                for group in lanes::groups(block.len) {
                    if prefetches_ahead {
                        block.prefetch_ahead(group, LANES / GROUP);
                    }
                    let lanes = group * GROUP..block.len.min((group + 1) * GROUP);
                    if let Some(target) = floats.next(lanes.len() * world.observation_len()) {
                        world.observe(simd, &block.state, lanes, target);
                        floats.commit(simd);
                    }
                }
            }
        }
    }

    /// Takes the first `TASK` games, or all that are left.
    fn split_off(&mut self, floats_per_game: usize) -> Self {
        Self {
            blocks: self
                .blocks
                .split_off_mut(..self.blocks.len().min(TASK / LANES))
                .unwrap_or_default(),
            actions: self.actions.split_off(..TASK.min(self.actions.len())).unwrap_or_default(),
            floats: self
                .floats
                .split_off_mut(..self.floats.len().min(TASK * floats_per_game))
                .unwrap_or_default(),
            rewards: self.rewards.split_off_mut(..self.rewards.len().min(TASK)).unwrap_or_default(),
            terminated: self
                .terminated
                .split_off_mut(..self.terminated.len().min(TASK))
                .unwrap_or_default(),
            truncated: self
                .truncated
                .split_off_mut(..self.truncated.len().min(TASK))
                .unwrap_or_default(),
        }
    }
}

impl<W: World> Batch<W> {
    /// Plays one step of every game.
    pub fn step(&mut self, actions: &[u8], output: StepOutput) -> Result<()> {
        let StepOutput { observations, rewards, terminated, truncated, final_observations } =
            output;
        self.check_step(actions, [rewards.len(), terminated.len(), truncated.len()])?;
        let observations = self.checked_bytes(observations, self.len())?;
        let finals = self.checked_bytes(final_observations, self.len())?;
        ensure!(finals.len() <= observations.len(), "final observations need observations too");

        let is_plain = self.config.view().is_plain();
        let floats = if is_plain { as_floats(observations) } else { &mut [] };
        self.step_blocks(Task {
            blocks: &mut [],
            actions,
            floats,
            rewards,
            terminated,
            truncated,
        })?;
        if !is_plain {
            // A frozen game keeps its stack. One frame is no part of a state, so it is drawn again.
            let redraws = self.config.view().frame_stack() == 1;
            self.write_observations(0..self.len(), observations, |block, lane| {
                let has = |mask: u64| mask >> lane & 1 == 1;
                let moved = redraws || !has(block.over & !block.just_ended);
                moved.then_some(if has(block.just_started) { Push::First } else { Push::Next })
            });
        }
        if self.autoreset() == Autoreset::SameStep {
            self.restart_at_once(observations, finals);
        }
        Ok(())
    }

    #[inline]
    fn check_step(&self, actions: &[u8], output_lens: [usize; 3]) -> Result<()> {
        self.check_begun()?;
        let len = self.len();
        ensure!(actions.len() == len, "{} actions for {len} games", actions.len());
        ensure!(
            output_lens == [len; 3],
            "rewards and flags need one entry for each of {len} games"
        );
        let largest = actions.iter().fold(0, |largest, &action| action.max(largest));
        let count = self.config.world.action_count();
        ensure!(largest < count, "action {largest} is not from 0 to {}", count - 1);
        if self.autoreset() == Autoreset::Disabled
            && let Some(index) = self.first_over()
        {
            let which = if len == 1 { String::new() } else { format!(" of game {index}") };
            return Err(Error::ResetNeeded(format!("the episode{which} is over: call reset()")));
        }
        Ok(())
    }

    /// Shares the blocks out among threads. `whole` has all of the step but them.
    #[inline]
    fn step_blocks(&mut self, whole: Task<W>) -> Result<()> {
        let (len, simd) = (self.len(), self.simd);
        let shared = Shared {
            config: &self.config,
            levels: &self.levels,
            autoreset: self.autoreset(),
            prefetches: len >= PREFETCHED_GAMES,
            prefetches_ahead: len >= PREFETCHED_AHEAD_GAMES,
            streams: size_of_val(&*self.blocks) + 2 * size_of_val(whole.floats)
                > SHARED_CACHE_BYTES,
        };
        let run = |task: Task<W>| dispatch!(simd, simd => task.run(simd, &shared));
        let mut whole = Task { blocks: &mut self.blocks, ..whole };
        if len <= TASK {
            run(whole);
            return Ok(());
        }
        let width = self.config.world.observation_len();
        let tasks = (0..len.div_ceil(TASK)).map(|_| whole.split_off(width));
        let (mut tasks, threads) = (try_collect(tasks, "the step")?, len / GAMES_PER_THREAD);
        // Turning round at each step starts on the games that are still in the cache. Among
        // threads it would pass games to and fro between their caches.
        self.backward ^= self.workers.threads_for(threads) == 1;
        if self.backward {
            tasks.reverse();
        }
        self.workers.for_each(threads, tasks, run);
        Ok(())
    }

    /// Same-step autoreset: sets each ended episode's results aside, and starts the next.
    fn restart_at_once(&mut self, observations: &mut [u8], finals: &mut [u8]) {
        let row_len = observations.len() / self.len();
        self.restarted.clear();
        for number in 0..self.blocks.len() {
            for lane in lanes::each(self.blocks[number].over) {
                let index = number * LANES + lane;
                let row = index * row_len..(index + 1) * row_len;
                if let Some(target) = finals.get_mut(row.clone()) {
                    target.copy_from_slice(&observations[row.clone()]);
                }
                self.restarted.push((index, self.stats(index)));
                self.blocks[number].start(&self.config, lane, &self.levels, None);
                let first = |_: &Block<W>, _| Some(Push::First);
                self.write_observations(index..index + 1, &mut observations[row], first);
            }
        }
    }
}
