//! Games as rows of 32-bit words, for callers that keep the state in arrays of their own.
//!
//! Copying allocates nothing and takes no checksum. A row means something only under the config
//! and the release that wrote it; snapshots are the format to store.

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;

use super::block::{Custom, Seeding};
use super::lanes::LANES;
use super::world::{Arrival, Storage};
use super::{Batch, Config, World};
use crate::error::{Error, Result, ensure};
use crate::game::Outcome;

/// A 64-bit number as its low and high words, so that a row needs no more than their alignment.
pub(super) type Wide = [u32; 2];

#[inline(always)]
pub(super) fn split(value: u64) -> Wide {
    [value as u32, (value >> 32) as u32]
}

#[inline(always)]
pub(super) fn join([low, high]: Wide) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// The driver's part of a row. The world's follows, and then the stack of frames if there is one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    level: Wide,
    seed: Wide,
    episodes: Wide,
    noise: Wide,
    steps: Wide,
    held: u32,
    outcome: u32,
}

type WorldRow<W> = <<W as World>::State as Storage<W>>::Row;

const HEAD_LEN: usize = size_of::<Head>() / 4;

impl<W: World> Config<W> {
    /// Words in one game's row.
    pub fn row_len(&self) -> usize {
        HEAD_LEN + (size_of::<WorldRow<W>>() + self.history_bytes()).div_ceil(4)
    }

    #[inline(always)]
    fn arrival(&self, head: &Head) -> Option<Arrival<'_, W::Rules>> {
        use Outcome::{Fell, Goal, Playing, Storm, Time};
        let outcome = *[Playing, Fell, Storm, Time, Goal].get(head.outcome as usize)?;
        let level = join(head.level);
        let in_range = head.held < self.world.action_count().into() && head.steps[1] >> 31 == 0;
        in_range.then(|| Arrival { level, rules: self.rules_of(level), outcome })
    }
}

#[inline(always)]
fn parts<W: World>(row: &[u32]) -> (&Head, &WorldRow<W>, &[u8]) {
    let (head, rest) = bytemuck::cast_slice::<_, u8>(row).split_at(size_of::<Head>());
    let (game, frames) = rest.split_at(size_of::<WorldRow<W>>());
    (bytemuck::from_bytes(head), bytemuck::from_bytes(game), frames)
}

impl<W: World> Batch<W> {
    /// Copies games from `first` on into `rows`, each of [`Config::row_len`] words.
    ///
    /// A row takes its rules from the config, so a game that a curriculum has changed is refused.
    pub fn write_rows(&self, first: usize, rows: &mut [u32]) -> Result<()> {
        self.check_begun()?;
        for index in self.games_of_rows(first, rows)? {
            let custom = self.blocks[index / LANES].custom.get(index % LANES);
            ensure!(
                custom.is_none_or(Custom::is_empty),
                "game {index} has rules or a next level of its own, which only a snapshot holds"
            );
        }
        dispatch!(self.simd, _ => {
            for (index, row) in (first..).zip(rows.chunks_exact_mut(self.config.row_len())) {
                let (block, lane) = (&self.blocks[index / LANES], index % LANES);
                let (head, rest) = bytemuck::cast_slice_mut::<_, u8>(row).split_at_mut(size_of::<Head>());
                let (game, frames) = rest.split_at_mut(size_of::<WorldRow<W>>());
                let Seeding { seed, count, level } = block.seeding[lane];
                *bytemuck::from_bytes_mut(head) = Head {
                    level: split(level),
                    seed: split(seed),
                    episodes: split(count),
                    noise: split(block.noise[lane]),
                    steps: split(block.steps[lane]),
                    held: block.held_action(lane).into(),
                    outcome: block.outcomes[lane] as u32,
                };
                block.state.write_row(&self.config.world, lane, bytemuck::from_bytes_mut(game));
                if !frames.is_empty() {
                    let (frames, padding) = frames.split_at_mut(self.config.history_bytes());
                    frames.copy_from_slice(self.history(index));
                    padding.fill(0);
                }
            }
        });
        Ok(())
    }

    /// Copies `rows` into the games from `first` on. If any row is refused, none is copied.
    ///
    /// Whatever a row holds, it is refused or gives a game that is safe to play.
    pub fn read_rows(&mut self, first: usize, rows: &[u32]) -> Result<()> {
        let games = self.games_of_rows(first, rows)?;
        if games.len() < self.len() {
            self.check_begun()?;
        }
        let (config, history_bytes) = (&self.config, self.config.history_bytes());
        let rows = rows.chunks_exact(config.row_len());
        dispatch!(self.simd, simd => {
            for row in rows.clone() {
                let (head, game, _) = parts::<W>(row);
                let Some(arrival) = config.arrival(head) else {
                    return Err(not_a_game(&"its outcome, action or clock is out of range"));
                };
                if let Err(cause) = W::State::check_row(simd, &config.world, game, &arrival) {
                    return Err(not_a_game(&cause));
                }
            }
            for (index, row) in games.zip(rows) {
                let (block, lane) = (&mut self.blocks[index / LANES], index % LANES);
                let (head, game, frames) = parts::<W>(row);
                let Some(arrival) = config.arrival(head) else { continue };
                block.state.read_row(simd, &config.world, lane, game, &arrival);
                block.seeding[lane] =
                    Seeding { seed: join(head.seed), count: join(head.episodes), level: arrival.level };
                block.noise[lane] = join(head.noise);
                block.steps[lane] = join(head.steps);
                block.held[lane] = head.held as i32;
                block.set_outcome(lane, arrival.outcome);
                if let Some(custom) = block.custom.get_mut(lane) {
                    *custom = Custom::NONE;
                }
                if let Some(stacks) = &mut self.stacks && history_bytes > 0 {
                    let stack = stacks.of(index);
                    stacks.bytes[stack].copy_from_slice(&frames[..history_bytes]);
                }
            }
            Ok(())
        })?;
        self.begun = true;
        Ok(())
    }

    fn games_of_rows(&self, first: usize, rows: &[u32]) -> Result<std::ops::Range<usize>> {
        let (words, row_len) = (rows.len(), self.config.row_len());
        ensure!(words.is_multiple_of(row_len), "{words} words are not whole rows of {row_len}");
        let end = first.saturating_add(words / row_len);
        self.check_index(end.saturating_sub(1)).map(|()| first..end)
    }
}

#[cold]
fn not_a_game(cause: &dyn std::fmt::Display) -> Error {
    Error::Invalid(format!("the state is not a game of this environment: {cause}"))
}
