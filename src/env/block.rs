//! The episodes of 64 games: all that a game is made of, and the driver's passes over it.

use fearless_simd::{mask64x8, prelude::*, u64x8};
use serde::{Deserialize, Serialize};
use std::mem::offset_of;

use super::lanes::{self, GROUP, LANES, Lanes, bits, load};
use super::world::Tuning;
use super::{Config, LevelSource, World};
use crate::error::{Result, try_with_capacity};
use crate::game::Outcome;
use crate::game::random::{hash, nth};
use crate::memory;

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

/// What a curriculum has asked of one game's next episodes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Orders<R> {
    /// The config's rules with the changes, if there are any.
    pub rules: Option<R>,
    /// One bit for each rule that was changed. Under rule sets, just those go over each level's.
    pub changed: u16,
    /// The level to play next, once.
    pub level: Option<u64>,
}

impl<R> Orders<R> {
    pub const NONE: Self = Self { rules: None, changed: 0, level: None };
}

/// How one game departs from its config.
#[derive(Clone, Copy)]
pub struct Custom<R> {
    /// The rules of this episode, if they are not its level's.
    pub rules: Option<R>,
    pub orders: Orders<R>,
}

impl<R> Custom<R> {
    pub const NONE: Self = Self { rules: None, orders: Orders::NONE };

    pub fn is_empty(&self) -> bool {
        self.rules.is_none() && self.orders.rules.is_none() && self.orders.level.is_none()
    }
}

/// Every quantity of 64 games. What every step reads comes first, up to and into `state`.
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
    /// One entry a lane; or none, to save the memory, while every game follows the config.
    pub custom: Vec<Custom<W::Rules>>,
    /// The world's part: chicks, clouds and levels.
    pub state: W::State,
    /// Keys the sticky-action noise of each episode.
    pub noise: Lanes<u64>,
    pub seeding: Lanes<Seeding>,
}

const _: () = assert!(size_of::<Block<super::Sky>>() <= 512 * LANES, "a game must fit 512 bytes");

impl<W: World> Block<W> {
    pub fn new(len: usize) -> Self {
        Self {
            outcomes: [Outcome::Time; LANES],
            steps: [0; LANES],
            held: [NO_STEERING; LANES],
            len,
            over: lanes::first(len),
            just_ended: 0,
            just_started: 0,
            custom: Vec::new(),
            state: W::State::default(),
            noise: [0; LANES],
            seeding: [Seeding::default(); LANES],
        }
    }

    /// Makes room for games that depart from the config. It changes no game.
    pub fn allow_custom(&mut self) -> Result<()> {
        if self.custom.is_empty() {
            self.custom = try_with_capacity(self.len, "the games' own rules and levels")?;
            self.custom.resize(self.len, Custom::NONE);
        }
        Ok(())
    }

    /// The rules of a lane's episode.
    #[inline(always)]
    pub fn rules<'a>(&'a self, config: &'a Config<W>, lane: usize) -> &'a W::Rules {
        rules_in(config, &self.custom, &self.seeding, lane)
    }

    pub fn orders(&self, lane: usize) -> Orders<W::Rules> {
        self.custom.get(lane).map_or(Orders::NONE, |custom| custom.orders)
    }

    /// The action to store. A game that is over still takes actions, and must save the same.
    #[inline(always)]
    pub fn held_action(&self, lane: usize) -> u8 {
        if self.outcomes[lane] == Outcome::Playing { self.held[lane] as u8 } else { 0 }
    }

    #[inline(always)]
    pub fn set_outcome(&mut self, lane: usize, outcome: Outcome) {
        self.outcomes[lane] = outcome;
        self.over = self.over & !(1 << lane) | u64::from(outcome != Outcome::Playing) << lane;
    }

    /// Begins a lane's next episode: on `level`, or the one ordered, or one drawn from `levels`.
    #[inline(always)]
    pub fn start(
        &mut self,
        config: &Config<W>,
        lane: usize,
        levels: &LevelSource,
        level: Option<u64>,
    ) {
        let seeding = &mut self.seeding[lane];
        let (level_word, noise) = Seeding::words(seeding.seed, seeding.count);
        seeding.count = seeding.count.wrapping_add(1);
        seeding.level = level.unwrap_or_else(|| levels.pick(level_word));
        if let Some(Custom { rules, orders }) = self.custom.get_mut(lane) {
            seeding.level = level.or(orders.level.take()).unwrap_or(seeding.level);
            *rules = config.ordered_rules(orders, seeding.level);
        }
        let level = seeding.level;
        let rules = rules_in(config, &self.custom, &self.seeding, lane);
        config.world.start(&mut self.state, lane, level, rules);
        self.noise[lane] = noise;
        self.steps[lane] = 0;
        self.held[lane] = NO_STEERING;
        self.set_outcome(lane, Outcome::Playing);
        self.just_started |= 1 << lane;
    }

    /// Applies the actions, except where the last one sticks.
    #[inline(always)]
    pub fn hold_actions(&mut self, actions: &[u8], repeat_probability: f64) {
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

    /// After the world's step: advances the clocks of the games that moved, ends those that are
    /// out of time, and brings the masks up to date. If `restarts`, the games that were over
    /// already count as started.
    #[inline(always)]
    pub fn count_time<S: Simd>(&mut self, simd: S, step_limit: u64, restarts: bool) {
        let (were_over, mut late) = (self.over, 0);
        self.over = lanes::nonzero(simd, &self.outcomes, self.len);
        for (eighth, steps) in
            self.steps.as_chunks_mut::<8>().0.iter_mut().enumerate().take(self.len.div_ceil(8))
        {
            let before = u64x8::load_array_ref(simd, steps);
            let after = mask64x8::from_bitmask(simd, were_over >> (8 * eighth) & 0xff)
                .select(before, before + 1);
            after.store_array(steps);
            late |= after.simd_ge(step_limit).to_bitmask() << (8 * eighth);
        }
        for lane in lanes::each(late & !self.over & lanes::first(self.len)) {
            self.set_outcome(lane, Outcome::Time);
        }
        self.just_ended = self.over & !were_over;
        self.just_started = if restarts { were_over } else { 0 };
        self.over &= !self.just_started;
    }

    #[inline(always)]
    pub fn write_flags<S: Simd>(&self, simd: S, terminated: &mut [bool], truncated: &mut [bool]) {
        let mut timed_out = 0;
        for group in lanes::groups(self.len) {
            timed_out |=
                bits(load(simd, &self.outcomes, group).simd_eq(Outcome::Time as i32), group);
        }
        lanes::expand_mask(simd, self.over & !timed_out, terminated);
        lanes::expand_mask(simd, self.over & timed_out, truncated);
    }

    /// The part of the world's step that it put off.
    #[inline(always)]
    pub fn finish_step(&mut self, config: &Config<W>) {
        let (custom, seeding) = (&self.custom, &self.seeding);
        self.state.finish_step(|lane| rules_in(config, custom, seeding, lane));
    }

    /// Starts loading what finishing the step and restarting will touch.
    #[inline(always)]
    pub fn prefetch_cold(&self) {
        for lane in lanes::each(self.just_started) {
            memory::prefetch_all(&self.seeding[lane]);
            memory::prefetch_all(&self.noise[lane]);
        }
        self.state.prefetch(self.just_started);
    }

    /// Starts loading one of `parts` parts of what the step of the block two on will read.
    #[inline(always)]
    pub fn prefetch_ahead(&self, part: usize, parts: usize) {
        let next = std::ptr::from_ref(self).wrapping_add(2).cast::<u8>();
        let len = (offset_of!(Self, state) + W::State::HOT_BYTES).div_ceil(parts);
        memory::prefetch(next.wrapping_add(part * len), len);
    }
}

/// [`Block::rules`], for when the block's state is borrowed.
#[inline(always)]
fn rules_in<'a, W: World>(
    config: &'a Config<W>,
    custom: &'a [Custom<W::Rules>],
    seeding: &Lanes<Seeding>,
    lane: usize,
) -> &'a W::Rules {
    match custom.get(lane) {
        Some(Custom { rules: Some(own), .. }) => own,
        _ => config.rules_of(seeding[lane].level),
    }
}
