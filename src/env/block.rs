//! The episodes of one block: their clocks, random streams, sticky actions and endings.

use fearless_simd::{mask64x8, prelude::*, u64x8};
use serde::{Deserialize, Serialize};
use std::mem::offset_of;
use std::sync::Arc;

use super::lanes::{self, GROUP, LANES, Lanes, bits, load};
use super::world::BlockStep;
use super::{Config, LevelSource, World, memory};
use crate::game::Outcome;
use crate::game::motion::metres;
use crate::game::random::{hash, nth};

const NO_STEERING: i32 = 1;

/// Where a game is in its sequence of episodes.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Seeding {
    pub seed: u64,
    /// Episodes started since the seed was set.
    pub count: u64,
    pub level: u64,
}

impl Seeding {
    /// The words that pick the level and key the noise of episode `count`.
    #[inline(always)]
    pub fn words(seed: u64, count: u64) -> (u64, u64) {
        let episode = hash(seed, count);
        (nth(episode, 0), nth(episode, 1))
    }
}

/// Where a step writes its rewards and flags, one entry a game.
pub struct StepOutput<'a> {
    /// The rise of the best height, in metres.
    pub rewards: &'a mut [f64],
    /// Death, or the goal.
    pub terminated: &'a mut [bool],
    /// The time limit.
    pub truncated: &'a mut [bool],
}

impl StepOutput<'_> {
    #[inline(always)]
    pub(super) fn chunks(
        &mut self,
        games: usize,
    ) -> impl DoubleEndedIterator<Item = StepOutput<'_>> + ExactSizeIterator {
        let flags = self.terminated.chunks_mut(games).zip(self.truncated.chunks_mut(games));
        let chunks = self.rewards.chunks_mut(games).zip(flags);
        chunks.map(|(rewards, (terminated, truncated))| StepOutput {
            rewards,
            terminated,
            truncated,
        })
    }
}

/// What every step reads comes first, up to and into `games`.
#[derive(Clone)]
#[repr(C)]
pub struct Block<W: World> {
    pub outcomes: Lanes<Outcome>,
    pub steps: Lanes<u64>,
    /// The action last applied.
    pub held: Lanes<i32>,
    /// How many lanes hold games.
    pub len: usize,
    /// Games whose episode is over.
    pub over: u64,
    /// Games whose episode ended in the last step.
    pub just_ended: u64,
    /// Games whose episode began in the last step, or since.
    pub just_started: u64,
    pub state: W::State,
    /// Keys the sticky-action noise of each episode.
    pub noise: Lanes<u64>,
    pub seeding: Lanes<Seeding>,
    pub rules: Lanes<Arc<W::Rules>>,
    pub next_rules: Lanes<Arc<W::Rules>>,
}

const _: () = assert!(size_of::<Block<super::Sky>>() <= 512 * LANES, "a game must fit 512 bytes");

impl<W: World> Block<W> {
    pub fn new(config: &Config<W>, len: usize) -> Self {
        Self {
            state: config.world.empty(&config.rules),
            outcomes: [Outcome::Time; LANES],
            steps: [0; LANES],
            held: [NO_STEERING; LANES],
            len,
            over: lanes::first(len),
            just_ended: 0,
            just_started: 0,
            noise: [0; LANES],
            seeding: [Seeding::default(); LANES],
            rules: std::array::from_fn(|_| config.rules.clone()),
            next_rules: std::array::from_fn(|_| config.rules.clone()),
        }
    }

    /// Begins a lane's next episode, on `level` or else on one drawn from `levels`.
    #[inline(always)]
    pub fn start(&mut self, world: &W, lane: usize, levels: &LevelSource, level: Option<u64>) {
        let seeding = &mut self.seeding[lane];
        let (level_word, noise) = Seeding::words(seeding.seed, seeding.count);
        seeding.count = seeding.count.wrapping_add(1);
        seeding.level = level.unwrap_or_else(|| levels.pick(level_word));
        if !Arc::ptr_eq(&self.rules[lane], &self.next_rules[lane]) {
            self.rules[lane] = self.next_rules[lane].clone();
        }
        world.start(&mut self.state, lane, seeding.level, &self.rules[lane]);
        self.noise[lane] = noise;
        self.outcomes[lane] = Outcome::Playing;
        self.steps[lane] = 0;
        self.held[lane] = NO_STEERING;
        self.over &= !(1 << lane);
        self.just_started |= 1 << lane;
    }

    /// Steps the games that are playing. If `restarts`, the others count as started.
    #[inline(always)]
    pub fn step<S: Simd>(
        &mut self,
        simd: S,
        config: &Config<W>,
        restarts: bool,
        actions: &[u8],
        mut out: StepOutput,
    ) {
        let len = self.len.min(LANES);
        let waiting = self.over;
        self.hold(actions, config.settings.repeat_action_probability);

        let mut rises = [0; LANES];
        let step = BlockStep {
            len,
            ticks: config.settings.frame_skip,
            actions: &self.held,
            rules: &self.rules,
            outcomes: &mut self.outcomes,
            rises: &mut rises,
        };
        config.world.advance(simd, &mut self.state, step);

        self.over = lanes::nonzero(simd, &self.outcomes, len);
        self.count_step(simd, waiting, config.step_limit().unwrap_or(u64::MAX));
        self.just_ended = self.over & !waiting;
        self.just_started = if restarts { waiting } else { 0 };
        self.over &= !self.just_started;
        self.report(simd, &rises, &mut out);
    }

    /// Starts loading what [`Block::finish_step`] will touch.
    #[inline(always)]
    pub fn prefetch(&self, world: &W) {
        for lane in lanes::each(self.just_started) {
            memory::prefetch_all(&self.seeding[lane]);
            memory::prefetch_all(&self.noise[lane]);
            memory::prefetch_all(&self.next_rules[lane]);
        }
        world.prefetch(&self.state, self.just_started, &self.rules);
    }

    /// Completes a step.
    #[inline(always)]
    pub fn finish_step(&mut self, world: &W, levels: &LevelSource) {
        world.finish_step(&mut self.state, &self.rules);
        for lane in lanes::each(self.just_started) {
            self.start(world, lane, levels, None);
        }
    }

    /// Applies the actions, except where the last one sticks.
    #[inline(always)]
    fn hold(&mut self, actions: &[u8], repeat_probability: f64) {
        if repeat_probability == 0.0 {
            for (held, actions) in
                self.held.as_chunks_mut::<GROUP>().0.iter_mut().zip(actions.chunks(GROUP))
            {
                match <[u8; GROUP]>::try_from(actions) {
                    Ok(actions) => *held = actions.map(i32::from),
                    Err(_) => held.iter_mut().zip(actions).for_each(|(held, &a)| *held = a.into()),
                }
            }
            return;
        }
        let threshold = (repeat_probability * (1u64 << 53) as f64) as u64;
        for lane in 0..actions.len().min(LANES) {
            let sticks = nth(self.noise[lane], self.steps[lane]) >> 11 < threshold;
            let (held, action) = (self.held[lane], actions[lane].into());
            self.held[lane] = if sticks { held } else { action };
        }
    }

    /// Advances the clocks of all games but the `waiting`, and ends those that are out of time.
    #[inline(always)]
    fn count_step<S: Simd>(&mut self, simd: S, waiting: u64, step_limit: u64) {
        let mut late = 0;
        for (eighth, steps) in
            self.steps.as_chunks_mut::<8>().0.iter_mut().enumerate().take(self.len.div_ceil(8))
        {
            let before = u64x8::load_array_ref(simd, steps);
            let after = mask64x8::from_bitmask(simd, waiting >> (8 * eighth) & 0xff)
                .select(before, before + 1);
            after.store_array(steps);
            late |= after.simd_ge(step_limit).to_bitmask() << (8 * eighth);
        }
        for lane in lanes::each(late & !self.over & lanes::first(self.len)) {
            self.outcomes[lane] = Outcome::Time;
            self.over |= 1 << lane;
        }
    }

    #[inline(always)]
    fn report<S: Simd>(&self, simd: S, rises: &Lanes<i32>, out: &mut StepOutput) {
        for (reward, &rise) in out.rewards.iter_mut().zip(rises) {
            *reward = metres(rise.into());
        }
        let mut timed_out = 0;
        for group in lanes::groups(self.len) {
            timed_out |=
                bits(load(simd, &self.outcomes, group).simd_eq(Outcome::Time as i32), group);
        }
        lanes::expand_mask(simd, self.over & !timed_out, out.terminated);
        lanes::expand_mask(simd, self.over & timed_out, out.truncated);
    }

    /// Starts loading one of `parts` parts of what the block two on will read.
    #[inline(always)]
    pub fn prefetch_ahead(&self, part: usize, parts: usize) {
        let next = std::ptr::from_ref(self).wrapping_add(2).cast::<u8>();
        let len = (offset_of!(Self, state) + W::HOT_BYTES).div_ceil(parts);
        memory::prefetch(next.wrapping_add(part * len), len);
    }
}
