//! Writes observations of every kind: floats or pixels, alone or stacked.

use fearless_simd::dispatch;
use std::ops::Range;
use std::sync::Mutex;

use super::block::Block;
use super::frame_stack::{FrameStack, Push};
use super::lanes::LANES;
use super::view::as_floats;
use super::{Batch, Observations, Workers, World};
use crate::error::{Result, ensure, try_zeros};
use crate::memory::{SHARED_CACHE_BYTES, prefer_huge_pages};
use crate::render::Camera;

/// A picture costs about as much as this many more bytes would.
const PICTURE_OVERHEAD_BYTES: usize = 12 << 10;
/// With less work each, waking a thread costs more than it saves.
const BYTES_PER_THREAD: usize = 7 << 18;
const BYTES_PER_TASK: usize = 128 << 10;

/// Every game's stack of frames.
#[derive(Clone)]
pub(super) struct Stacks {
    pub layout: FrameStack,
    pub bytes: Vec<u8>,
    /// Room for new frames, of which only as much is touched as the threads need at once. It is
    /// words, so that floats are aligned.
    new_frames: Vec<u32>,
}

impl Stacks {
    pub fn new(layout: FrameStack, games: usize) -> Result<Self> {
        let mut bytes = try_zeros(games.saturating_mul(layout.stack_bytes()), "the frame stacks")?;
        prefer_huge_pages(&mut bytes);
        let new_frames = try_zeros((games * layout.frame_bytes()).div_ceil(4), "the frame stacks")?;
        Ok(Self { layout, bytes, new_frames })
    }

    /// Where one game's stack is in `bytes`.
    pub fn of(&self, index: usize) -> Range<usize> {
        index * self.layout.stack_bytes()..(index + 1) * self.layout.stack_bytes()
    }
}

impl<W: World> Batch<W> {
    /// Writes every game's observation.
    pub fn observe(&mut self, observations: Observations) -> Result<()> {
        self.observe_games(0..self.len(), observations)
    }

    /// Writes the observations of some games.
    pub fn observe_games(&mut self, games: Range<usize>, observations: Observations) -> Result<()> {
        self.check_begun()?;
        self.check_index(games.end.saturating_sub(1))?;
        let out = self.checked_bytes(observations, games.len())?;
        if !out.is_empty() {
            // A true stack is kept up to date by whatever moves a game.
            let redraws = self.config.view().frame_stack() == 1;
            self.write_observations(games, out, |_, _| redraws.then_some(Push::Replace));
        }
        Ok(())
    }

    /// Draws one frame for each of `games` with any camera, on the batch's threads.
    pub fn draw(&mut self, camera: &Camera, games: &[usize], frames: &mut [u8]) -> Result<()> {
        self.check_begun()?;
        games.iter().try_for_each(|&index| self.check_index(index))?;
        let (frame_len, given) = (camera.frame_len(), frames.len());
        let needed = games.len() * frame_len;
        ensure!(given == needed, "the frames take {needed} bytes, not {given}");
        let (per_task, threads) = share(games.len(), frame_len + PICTURE_OVERHEAD_BYTES);
        let tasks = games.chunks(per_task).zip(frames.chunks_mut(per_task * frame_len));
        self.on_threads(threads, tasks, |batch, (games, frames)| {
            camera.draw_all(batch.simd, frames, &|n, scene| batch.describe(games[n], scene));
        });
        Ok(())
    }

    /// The bytes of a buffer that is right for `games` observations. `None` has no bytes.
    #[inline]
    pub(super) fn checked_bytes<'a>(
        &self,
        buffer: Observations<'a>,
        games: usize,
    ) -> Result<&'a mut [u8]> {
        let has_camera = self.config.view().camera().is_some();
        let (is_pixels, given, bytes) = match buffer {
            Observations::None => return Ok(&mut []),
            Observations::Floats(floats) => (false, floats.len(), bytemuck::cast_slice_mut(floats)),
            Observations::Pixels(pixels) => (true, pixels.len(), pixels),
        };
        let kind = |is_pixels| if is_pixels { "bytes of pixels" } else { "floats" };
        let needed = games * self.config.observation_len();
        ensure!(
            (is_pixels, given) == (has_camera, needed),
            "the observations of {games} games are {needed} {}, not {given} {}",
            kind(has_camera),
            kind(is_pixels)
        );
        Ok(bytes)
    }

    /// Writes the observations of `games` to `out`, unless that is empty. If there are stacks,
    /// `how` says for a block and lane how that game's present frame goes on to its stack.
    pub(super) fn write_observations(
        &mut self,
        games: Range<usize>,
        out: &mut [u8],
        how: impl Fn(&Block<W>, usize) -> Option<Push> + Sync,
    ) {
        if self.config.view().is_plain() {
            return self.write_floats(games.start, as_floats(out));
        }
        let row_len = self.config.observation_bytes();
        let overhead = self.config.view().camera().map_or(0, |_| PICTURE_OVERHEAD_BYTES);
        let (per_task, threads) = share(games.len(), row_len + overhead);
        let firsts = games.clone().step_by(per_task);
        let (out_len, mut outs) = (out.len(), out.chunks_mut(per_task * row_len));
        let Some(mut stacks) = self.stacks.take() else {
            let write = |batch: &Self, (first, out)| batch.write_frames(first, out);
            return self.on_threads(threads, firsts.zip(outs), write);
        };
        let Stacks { layout, bytes, new_frames } = &mut stacks;
        let frame_len = layout.frame_bytes();
        let streams = bytes.len() + 2 * out_len > SHARED_CACHE_BYTES;
        // A task takes the first room that is free, so the same few stay in the cache.
        let rooms = bytemuck::cast_slice_mut(new_frames)
            .chunks_exact_mut(per_task.min(self.len()) * frame_len);
        let rooms: Vec<_> = rooms.take(self.workers.threads_for(threads)).map(Mutex::new).collect();
        let parts =
            bytes[games.start * row_len..games.end * row_len].chunks_mut(per_task * row_len);
        let tasks = firsts.zip(parts).map(|task| (task, outs.next().unwrap_or_default()));
        self.on_threads(rooms.len(), tasks, |batch, ((first, stacks), out)| {
            let how = |n: usize| how(&batch.blocks[(first + n) / LANES], (first + n) % LANES);
            let count = stacks.len() / row_len;
            let Some(mut room) = rooms.iter().cycle().find_map(|room| room.try_lock().ok()) else {
                return;
            };
            let frames = &mut room[..count * frame_len];
            // After a partial reset, most frames are not needed.
            if (0..count).all(|n| how(n).is_some()) {
                batch.write_frames(first, frames);
            } else {
                for n in (0..count).filter(|&n| how(n).is_some()) {
                    batch.write_frames(first + n, &mut frames[n * frame_len..][..frame_len]);
                }
            }
            layout.push_all(batch.simd, frames, stacks, (out, streams), &how);
        });
        self.stacks = Some(stacks);
    }

    /// Brings the stacks of `games` up to date, if there are any.
    pub(super) fn push_frames(
        &mut self,
        games: Range<usize>,
        how: impl Fn(&Block<W>, usize) -> Option<Push> + Sync,
    ) {
        if self.config.view().frame_stack() > 1 {
            self.write_observations(games, &mut [], how);
        }
    }

    /// Fills `out` with the present frame of each game from `first` on.
    fn write_frames(&self, first: usize, out: &mut [u8]) {
        match self.config.view().camera() {
            Some(camera) => {
                camera.draw_all(self.simd, out, &|n, scene| self.describe(first + n, scene));
            }
            None => self.write_floats(first, as_floats(out)),
        }
    }

    /// Fills `out` with the world's own observation of each game from `first` on, whatever the view.
    pub(crate) fn write_floats(&self, first: usize, mut out: &mut [f32]) {
        let world = &self.config.world;
        let width = world.observation_len();
        let (mut index, end) = (first, first + out.len() / width);
        while index < end {
            let lanes = index % LANES..LANES.min(index % LANES + end - index);
            let (rows, rest) = out.split_at_mut(lanes.len() * width);
            let state = &self.blocks[index / LANES].state;
            (index, out) = (index + lanes.len(), rest);
            dispatch!(self.simd, simd => world.observe(simd, state, lanes, rows));
        }
    }

    /// Lends the batch, unchanged, to each of its own threads.
    fn on_threads<T: Send>(
        &mut self,
        threads: usize,
        tasks: impl Iterator<Item = T>,
        work: impl Fn(&Self, T) + Sync,
    ) {
        let mut workers = std::mem::replace(&mut self.workers, Workers::NONE);
        workers.for_each(threads, tasks, |task| work(self, task));
        self.workers = workers;
    }
}

/// The games in a task, and the threads that are worth waking, for games of this cost in bytes.
fn share(games: usize, cost: usize) -> (usize, usize) {
    (BYTES_PER_TASK.div_ceil(cost), games * cost / BYTES_PER_THREAD)
}
