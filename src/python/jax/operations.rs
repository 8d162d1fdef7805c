//! Pure operations on rows: each reads games into a scratch batch, and writes them back.
//!
//! The order of each one's arrays is that of `Operations` in `cloudhop/jax/native.py`.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::xla::Call;
use crate::env::{Autoreset, Batch, Config, LevelSource, Observations, Reset, StepOutput, World};
use crate::error::{Error, Result, ensure};
use crate::render::Camera;

/// Games that are played at once: one block, which stays in the fastest cache.
const CHUNK: usize = 64;

/// A seed or a level id, with its high word first.
type Words = [u32; 2];

fn join([high, low]: Words) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub struct Operations<W: World> {
    config: Config<W>,
    levels: LevelSource,
    /// Scratch batches that no call is using. A call overwrites all that it reads of one.
    idle: Mutex<Vec<Batch<W>>>,
}

/// Where a call says how each episode stands.
struct Statuses<'a> {
    outcomes: &'a mut [i32],
    heights: &'a mut [f32],
    levels: &'a mut [Words],
}

impl<'a> Statuses<'a> {
    fn of(call: &mut Call<'a>) -> Result<Self> {
        Ok(Self { outcomes: call.result()?, heights: call.result()?, levels: call.result()? })
    }

    fn write(&mut self, batch: &Batch<impl World>, games: Range<usize>) {
        for (lane, game) in games.enumerate() {
            let stats = batch.stats(lane);
            self.outcomes[game] = stats.outcome as i32;
            self.heights[game] = stats.height as f32;
            self.levels[game] = [(stats.level >> 32) as u32, stats.level as u32];
        }
    }
}

impl<W: World> Operations<W> {
    pub fn new(config: Config<W>, levels: LevelSource) -> Self {
        Self { config, levels, idle: Mutex::default() }
    }

    pub fn run(&self, call: Call) -> Result<()> {
        match call.operation {
            b"restart" => self.restart(call),
            b"step" => self.step(call),
            b"observe" => self.observe(call),
            b"render" => self.render(call),
            _ => Err(Error::Invalid("the call names no operation".into())),
        }
    }

    fn restart(&self, mut call: Call) -> Result<()> {
        let (rows, observations) = (call.in_place()?, call.in_place()?);
        let (wanted, seeds) = (call.argument::<u8>()?, call.argument::<Words>()?);
        let levels = call.has_argument().then(|| call.argument::<Words>()).transpose()?;
        self.with_scratch(1, |batch| {
            for game in (0..wanted.len()).filter(|&game| wanted[game] != 0) {
                let level = levels.map(|levels| join(levels[game]));
                ensure!(
                    level.is_none_or(|level| level.cast_signed() >= 0),
                    "level must be 0 or more: ids from 2**31 up need cloudhop.jax.level_words"
                );
                batch.reset(|_| Some(Reset { seed: Some(join(seeds[game])), level }))?;
                batch.observe(self.observations_of(game..game + 1, observations))?;
                batch.write_rows(0, &mut rows[self.words_of(game..game + 1)])?;
            }
            Ok(())
        })
    }

    fn step(&self, mut call: Call) -> Result<()> {
        let (rows, actions) = (call.in_place()?, call.argument::<i32>()?);
        let (observations, rewards) = (call.result()?, call.result::<f32>()?);
        let mut statuses = Statuses::of(&mut call)?;
        self.check_actions(actions)?;
        self.for_chunks(actions.len(), |batch, games| {
            let (len, rows) = (games.len(), &mut rows[self.words_of(games.clone())]);
            let mut observations = self.observations_of(games.clone(), observations);
            batch.read_rows(0, rows)?;
            // A step does not draw a finished game anew, so its last picture must be this game's.
            if batch.first_over().is_some() {
                batch.observe(observations.reborrow())?;
            }
            let mut bytes = [0; CHUNK];
            for (byte, &action) in bytes.iter_mut().zip(&actions[games.clone()]) {
                *byte = action as u8;
            }
            let (mut exact_rewards, [mut terminated, mut truncated]) =
                ([0.0; CHUNK], [[false; CHUNK]; 2]);
            let output = StepOutput {
                observations,
                rewards: &mut exact_rewards[..len],
                terminated: &mut terminated[..len],
                truncated: &mut truncated[..len],
                ..StepOutput::default()
            };
            batch.step(&bytes[..len], output)?;
            for (reward, exact) in rewards[games.clone()].iter_mut().zip(exact_rewards) {
                *reward = exact as f32;
            }
            statuses.write(batch, games);
            batch.write_rows(0, rows)
        })
    }

    fn observe(&self, mut call: Call) -> Result<()> {
        let (rows, observations) = (call.argument()?, call.result()?);
        let mut statuses = Statuses::of(&mut call)?;
        self.for_chunks(rows.len() / self.config.row_len(), |batch, games| {
            batch.read_rows(0, &rows[self.words_of(games.clone())])?;
            statuses.write(batch, games.clone());
            batch.observe(self.observations_of(games, observations))
        })
    }

    fn render(&self, mut call: Call) -> Result<()> {
        let (rows, canvases, camera) = (call.argument()?, call.result()?, Camera::canvas());
        let canvases = canvases.chunks_mut(camera.frame_len());
        self.with_scratch(1, |batch| {
            rows.chunks(self.config.row_len()).zip(canvases).try_for_each(|(row, canvas)| {
                batch.read_rows(0, row)?;
                batch.draw(camera, &[0], canvas)
            })
        })
    }

    /// On all 32 bits, before they are cut to the byte that a batch takes.
    fn check_actions(&self, actions: &[i32]) -> Result<()> {
        let last = u32::from(self.config.world.action_count() - 1);
        let largest = actions.iter().fold(0, |largest, action| action.cast_unsigned().max(largest));
        ensure!(largest <= last, "action {} is not from 0 to {last}", largest.cast_signed());
        Ok(())
    }

    fn words_of(&self, games: Range<usize>) -> Range<usize> {
        games.start * self.config.row_len()..games.end * self.config.row_len()
    }

    fn observations_of<'a>(&self, games: Range<usize>, all: &'a mut [u8]) -> Observations<'a> {
        let (len, is_pixels) =
            (self.config.observation_bytes(), self.config.view().camera().is_some());
        Observations::from_bytes(&mut all[games.start * len..games.end * len], is_pixels)
    }

    /// Runs `work` on each chunk of `count` games, with a scratch batch of the chunk's size.
    fn for_chunks(
        &self,
        count: usize,
        mut work: impl FnMut(&mut Batch<W>, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let whole = count - count % CHUNK;
        for (games, len) in [(0..whole, CHUNK), (whole..count, count % CHUNK)] {
            if !games.is_empty() {
                self.with_scratch(len, |batch| {
                    games.step_by(len).try_for_each(|first| work(batch, first..first + len))
                })?;
            }
        }
        Ok(())
    }

    fn with_scratch(
        &self,
        len: usize,
        work: impl FnOnce(&mut Batch<W>) -> Result<()>,
    ) -> Result<()> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().extract_if(.., |batch| batch.len() == len).next();
        let mut batch = found.map_or_else(|| self.new_scratch(len), Ok)?;
        let result = work(&mut batch);
        idle().push(batch);
        result
    }

    fn new_scratch(&self, len: usize) -> Result<Batch<W>> {
        let mut batch = Batch::new(self.config.clone(), len, Autoreset::Freeze)?;
        batch.set_levels(self.levels.clone());
        Ok(batch)
    }
}
