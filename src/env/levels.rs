//! Which levels episodes draw from.

use super::World;
use crate::error::{Result, ensure, try_collect};
use crate::game::random::Draws;

/// Ids from here up are the test levels, which training never draws by default.
pub const FIRST_TEST_LEVEL: u64 = 1_000_000_000;
/// The greatest level id.
pub const MAX_LEVEL: u64 = i64::MAX as u64;

/// A distribution over level ids.
#[derive(Debug, Clone)]
pub struct LevelSource(Source);

#[derive(Debug, Clone)]
enum Source {
    Range { start: u64, count: u64 },
    Listed(Vec<u64>),
    Weighted { ids: Vec<u64>, running_totals: Vec<f64> },
}

impl LevelSource {
    /// `count` ids from `start`. Without a count: the rest of the training levels or of the maps,
    /// or 10⁹ test levels.
    pub fn range(world: &impl World, start: u64, count: Option<u64>) -> Result<Self> {
        check_level(world, start)?;
        let training_end = (start < FIRST_TEST_LEVEL).then_some(FIRST_TEST_LEVEL);
        let end = world.level_count().or(training_end).unwrap_or(MAX_LEVEL + 1);
        let count = count.unwrap_or((end - start).min(FIRST_TEST_LEVEL));
        ensure!(
            (1..=FIRST_TEST_LEVEL).contains(&count),
            "num_levels must be from 1 to 1,000,000,000, not {count}"
        );
        check_level(world, start + count - 1)?;
        ensure!(
            start + count <= end,
            "start_level {start} with num_levels {count} straddles 1,000,000,000, where the test \
             levels begin"
        );
        Ok(Self(Source::Range { start, count }))
    }

    /// The given ids, evenly or in proportion to `weights`.
    pub fn listed(world: &impl World, ids: Vec<u64>, weights: Option<&[f64]>) -> Result<Self> {
        ensure!(!ids.is_empty(), "ids must hold at least one level");
        ids.iter().try_for_each(|&id| check_level(world, id))?;
        let Some(weights) = weights else { return Ok(Self(Source::Listed(ids))) };
        ensure!(weights.len() == ids.len(), "{} weights for {} ids", weights.len(), ids.len());
        for weight in weights {
            ensure!(
                weight.is_finite() && *weight >= 0.0,
                "weights must be finite and not negative, not {weight}"
            );
        }
        let largest = weights.iter().copied().fold(0.0, f64::max);
        ensure!(largest > 0.0, "weights must not all be zero");
        let mut total = 0.0;
        let running_totals = weights.iter().map(|weight| {
            total += weight / largest;
            total
        });
        Ok(Self(Source::Weighted {
            ids,
            running_totals: try_collect(running_totals, "the weights")?,
        }))
    }

    /// The level that a random word picks.
    #[inline]
    pub fn pick(&self, word: u64) -> u64 {
        match &self.0 {
            Source::Range { start, count } => start + Draws(word).below(*count),
            Source::Listed(ids) => ids[Draws(word).below(ids.len() as u64) as usize],
            Source::Weighted { ids, running_totals } => {
                let target = Draws(word).fraction() * running_totals[ids.len() - 1];
                ids[running_totals.partition_point(|&total| total <= target)]
            }
        }
    }
}

/// Refuses an id that the world does not have.
pub(crate) fn check_level(world: &impl World, level: u64) -> Result<()> {
    let last = world.level_count().map_or(MAX_LEVEL, |count| count - 1);
    ensure!(level <= last, "level must be from 0 to {last}, not {level}");
    Ok(())
}
