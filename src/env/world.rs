//! What the episode driver needs from a kind of game.

use fearless_simd::Simd;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::ops::Range;
use std::sync::Arc;

use super::chicks::Chicks;
use super::lanes::Lanes;
use crate::error::Result;
use crate::game::{Outcome, RuleSet};
use crate::render::Scene;

/// One step of a block's games.
pub struct BlockStep<'a, R> {
    /// How many lanes hold games.
    pub len: usize,
    /// The frame skip.
    pub ticks: i32,
    /// Each lane's action, after stickiness.
    pub actions: &'a Lanes<i32>,
    /// Each lane's rules.
    pub rules: &'a Lanes<Arc<R>>,
    /// Only games that are playing move. The world records how they end.
    pub outcomes: &'a mut Lanes<Outcome>,
    /// Takes the rise of each best height, in vertical units.
    pub rises: &'a mut Lanes<i32>,
}

/// A kind of game. It moves chicks and observes them; the driver owns all else about episodes.
pub trait World: Clone + Send + Sync + 'static {
    /// Names the world in snapshots and messages.
    const NAME: &'static str;
    /// How much of the start of [`World::State`] every step reads.
    const HOT_BYTES: usize;
    /// What `set_rules` changes.
    type Rules: RuleSet;
    /// The state of a block of games.
    type State: Clone + Send + Sync;
    /// One game's state in a snapshot.
    type Saved: Serialize + DeserializeOwned;

    /// Actions are `0..action_count`.
    fn action_count(&self) -> u8;
    /// Floats in one observation.
    fn observation_len(&self) -> usize;
    /// How many levels there are, unless any id makes one.
    fn level_count(&self) -> Option<u64>;

    /// A block in which no game has started.
    fn empty(&self, rules: &Self::Rules) -> Self::State;
    /// Starts a level in one lane.
    fn start(&self, state: &mut Self::State, lane: usize, level: u64, rules: &Self::Rules);
    /// Plays one step.
    fn advance<S: Simd>(&self, simd: S, state: &mut Self::State, step: BlockStep<Self::Rules>);
    /// Starts loading what `finish_step` will touch, and what `start` will for the `restarting` lanes.
    fn prefetch(&self, _state: &Self::State, _restarting: u64, _rules: &Lanes<Arc<Self::Rules>>) {}
    /// The part of a step that reads cold memory, which the driver runs a little later.
    fn finish_step(&self, _state: &mut Self::State, _rules: &Lanes<Arc<Self::Rules>>) {}
    /// Writes the observations of `lanes`, one after another.
    fn observe<S: Simd>(&self, simd: S, state: &Self::State, lanes: Range<usize>, out: &mut [f32]);

    /// Adds all but the chick to a lane's scene.
    fn describe(&self, state: &Self::State, lane: usize, rules: &Self::Rules, scene: &mut Scene);

    /// The block's chicks.
    fn chicks(state: &Self::State) -> &Chicks;
    /// How far above the start lies the origin that a lane's heights are measured from.
    fn origin_px(state: &Self::State, lane: usize) -> i64;

    /// One lane's state.
    fn save(&self, state: &Self::State, lane: usize) -> Self::Saved;
    /// Refuses a state that no play could have produced.
    fn check(
        &self,
        saved: &Self::Saved,
        level: u64,
        rules: &Self::Rules,
        outcome: Outcome,
    ) -> Result<()>;
    /// Puts a checked state into a lane.
    fn load(
        &self,
        state: &mut Self::State,
        lane: usize,
        saved: &Self::Saved,
        level: u64,
        rules: &Self::Rules,
    );
}
