//! What the episode driver needs from a kind of game.

use fearless_simd::Simd;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::ops::Range;

use super::chicks::Chicks;
use super::lanes::Lanes;
use crate::error::Result;
use crate::game::{Outcome, RuleSet};
use crate::render::Scene;

/// A kind of game. It moves chicks and observes them; the driver owns all else about episodes.
pub trait World: Clone + Send + Sync + 'static {
    /// What `set_rules` changes.
    type Rules: RuleSet + Copy;
    /// The state of a block of games.
    type State: BlockState + Storage<Self> + Tuning<Self::Rules>;

    /// Actions are `0..action_count`.
    fn action_count(&self) -> u8;
    /// Floats in one observation.
    fn observation_len(&self) -> usize;
    /// How many levels there are, unless any id makes one.
    fn level_count(&self) -> Option<u64>;

    /// Starts a level in one lane.
    fn start(&self, state: &mut Self::State, lane: usize, level: u64, rules: &Self::Rules);
    /// Plays one step of every game that is not over.
    fn step<S: Simd>(&self, simd: S, state: &mut Self::State, step: BlockStep);
    /// Writes the observations of `lanes`, one after another.
    fn observe<S: Simd>(&self, simd: S, state: &Self::State, lanes: Range<usize>, out: &mut [f32]);
    /// Adds all but the chick to a lane's scene.
    fn describe(
        &self,
        state: &Self::State,
        lane: usize,
        level: u64,
        rules: &Self::Rules,
        scene: &mut Scene,
    );
}

/// What goes into one step of a block's games, and what comes out.
pub struct BlockStep<'a> {
    /// How many lanes hold games.
    pub len: usize,
    /// The frame skip.
    pub ticks: i32,
    /// Each lane's action, after stickiness.
    pub actions: &'a Lanes<i32>,
    /// Only games that are playing move. The world records how they end.
    pub outcomes: &'a mut Lanes<Outcome>,
    /// Takes each game's reward, which is 0 for one that was over.
    pub rewards: &'a mut [f64],
}

/// Plain data for 64 games. In the default, no game has started.
pub trait BlockState: Copy + Default + Send + Sync {
    /// The block's chicks.
    fn chicks(&self) -> &Chicks;
    /// How far above the start lies the origin that a lane's heights are measured from.
    fn origin_px(&self, lane: usize) -> i64;
}

/// What the driver knows of a game that is being loaded.
pub struct Arrival<'a, R> {
    /// Its level, which the world must check.
    pub level: u64,
    /// The rules of its episode.
    pub rules: &'a R,
    /// How its episode stands.
    pub outcome: Outcome,
}

/// The two ways in which one game leaves a block and comes back.
///
/// A snapshot is a stored format, and is refused unless play could have produced it. A row is
/// scratch data of one release, and is only checked until nothing in it can do harm.
pub trait Storage<W: World>: Sized {
    /// Names the world in snapshots and messages.
    const NAME: &'static str;
    /// One game in a snapshot.
    type Saved: Serialize + DeserializeOwned;
    /// One game in a row: nothing but 32-bit words.
    type Row: bytemuck::Pod;

    /// One lane's game.
    fn save(&self, world: &W, lane: usize) -> Self::Saved;
    /// Refuses a game that no play could have produced.
    fn check(world: &W, saved: &Self::Saved, game: &Arrival<W::Rules>) -> Result<()>;
    /// Puts a checked game into a lane.
    fn load(&mut self, world: &W, lane: usize, saved: &Self::Saved, game: &Arrival<W::Rules>);

    /// Copies one lane's game into a row.
    fn write_row(&self, world: &W, lane: usize, row: &mut Self::Row);
    /// Refuses a row that could make a step panic or hang.
    fn check_row<S: Simd>(
        simd: S,
        world: &W,
        row: &Self::Row,
        game: &Arrival<W::Rules>,
    ) -> Result<()>;
    /// Copies a checked row into a lane.
    fn read_row<S: Simd>(
        &mut self,
        simd: S,
        world: &W,
        lane: usize,
        row: &Self::Row,
        game: &Arrival<W::Rules>,
    );
}

/// Hooks that make large batches faster. A world is right without any of them.
pub trait Tuning<R> {
    /// How much of the start of the state every step reads, for the driver to prefetch.
    const HOT_BYTES: usize = 0;

    /// Starts loading what `finish_step` will touch, and what `start` will in `restarting` lanes.
    fn prefetch(&self, _restarting: u64) {}

    /// A part of the step that reads cold memory. The driver first steps the next block, by when
    /// that memory has arrived, and calls this before it observes or restarts any game.
    fn finish_step<'a>(&mut self, _rules_of_lane: impl Fn(usize) -> &'a R)
    where
        R: 'a,
    {
    }
}
