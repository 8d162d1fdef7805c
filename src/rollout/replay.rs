//! Plays known actions again, to collect what was observed and earned.
//!
//! A policy's episodes have no length until they are played. Once they have, their observations
//! can go straight into arrays of exactly the right size, and a second play is cheap.

use bytemuck::Pod;
use ndarray::{Array1, ArrayD};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Episode, Rollout, check};
use crate::env::{Config, Observations, Workers, World};
use crate::error::{Error, Result, ensure, try_zeros};
use crate::memory::prefer_huge_pages;

const WHAT: &str = "the trajectories";
/// The observations of one step stay in the first-level cache, on their way to their episodes.
const BYTES_AT_ONCE: usize = 16 << 10;
const ENDS_ELSEWHERE: &str = "an episode does not end with its last action";
const MOST_EPISODES_PER_TASK: usize = 1024;

/// Episodes, one after another.
pub struct Trajectories<T> {
    /// An episode of `n` steps has `n + 1`, from its reset's to its last.
    pub observations: ArrayD<T>,
    /// One for each step.
    pub rewards: Array1<f64>,
}

/// Some episodes, with their part of the input and the output.
struct Part<'a> {
    episodes: &'a [Episode],
    steps: &'a [usize],
    actions: &'a [u8],
    observations: &'a mut [u8],
    rewards: &'a mut [f64],
}

/// Plays `episodes`, of which the n-th takes the next `steps[n]` of `actions` and must then end.
///
/// `T` is `f32`, or `u8` if the config's view has a camera.
pub fn replay<W: World, T: Pod>(
    config: &Config<W>,
    episodes: &[Episode],
    (steps, actions): (&[usize], &[u8]),
    workers: &mut Workers,
    stop: &AtomicBool,
) -> Result<Trajectories<T>> {
    check(config, episodes)?;
    let (row_len, row_bytes) = (config.observation_len(), config.observation_bytes());
    ensure!(row_len * size_of::<T>() == row_bytes, "the observations are of another type");
    let total = steps.iter().fold(0, |total, &steps| steps.saturating_add(total));
    ensure!(
        steps.len() == episodes.len() && total == actions.len() && !steps.contains(&0),
        "the steps do not share {} actions out among {} episodes",
        actions.len(),
        episodes.len()
    );
    let rows = total + episodes.len();
    let mut observations: Vec<T> = try_zeros(rows.saturating_mul(row_len), WHAT)?;
    let mut rewards = try_zeros(total, WHAT)?;
    prefer_huge_pages(&mut observations);
    prefer_huge_pages(&mut rewards);

    let per_task = episodes.len().div_ceil(4 * workers.threads_for(usize::MAX));
    let per_task = per_task.min(MOST_EPISODES_PER_TASK);
    let mut rest = (actions, bytemuck::cast_slice_mut::<T, u8>(&mut observations), &mut *rewards);
    let parts = episodes.chunks(per_task).zip(steps.chunks(per_task)).map(|(episodes, steps)| {
        let total: usize = steps.iter().sum();
        Part {
            episodes,
            steps,
            actions: rest.0.split_off(..total).unwrap_or_default(),
            observations: rest
                .1
                .split_off_mut(..(total + steps.len()) * row_bytes)
                .unwrap_or_default(),
            rewards: rest.2.split_off_mut(..total).unwrap_or_default(),
        }
    });
    workers.try_for_each(parts, |part| part.play(config, stop))?;

    let shape = [vec![rows], config.observation_shape()].concat();
    let observations = ArrayD::from_shape_vec(shape, observations);
    let observations = observations.map_err(|error| Error::Invalid(error.to_string()))?;
    Ok(Trajectories { observations, rewards: rewards.into() })
}

/// How far a row is in its episode. Steps are counted through all episodes of a part.
struct Cursor {
    row: usize,
    episode: usize,
    step: usize,
    end: usize,
}

impl Part<'_> {
    fn play<W: World>(self, config: &Config<W>, stop: &AtomicBool) -> Result<()> {
        let (row_bytes, is_pixels) = (config.observation_bytes(), config.view().camera().is_some());
        let rows = (BYTES_AT_ONCE / row_bytes).clamp(1, 64).min(self.episodes.len());
        let mut rollout = Rollout::new(config.clone(), self.episodes, rows, false)?;
        let mut words: Vec<u32> = try_zeros((rows * row_bytes).div_ceil(4), WHAT)?;
        let seen = &mut bytemuck::cast_slice_mut(&mut words)[..rows * row_bytes];

        let (mut playing, mut actions) = (Vec::with_capacity(rows), vec![0; rows]);
        let (mut begun, mut end) = (0, 0);
        let mut next_episode = |row: usize| {
            let (episode, first) = (begun, end);
            (begun, end) = (begun + 1, end + self.steps[episode]);
            Cursor { row, episode, step: first, end }
        };
        let mut keep = |seen: &[u8], cursor: &Cursor| {
            let place = (cursor.step + cursor.episode) * row_bytes;
            let place = &mut self.observations[place..][..row_bytes];
            place.copy_from_slice(&seen[cursor.row * row_bytes..][..row_bytes]);
        };
        rollout.batch.observe(Observations::from_bytes(seen, is_pixels))?;
        for row in 0..rows {
            let cursor = next_episode(row);
            keep(seen, &cursor);
            actions[row] = self.actions[cursor.step];
            playing.push(cursor);
        }
        while !playing.is_empty() {
            (!stop.load(Ordering::Relaxed)).ok_or(Error::Stopped)?;
            rollout.advance(&actions, Observations::from_bytes(seen, is_pixels))?;
            let mut out_of_actions = 0;
            for cursor in &mut playing {
                self.rewards[cursor.step] = rollout.rewards[cursor.row];
                cursor.step += 1;
                keep(seen, cursor);
                actions[cursor.row] = self.actions.get(cursor.step).copied().unwrap_or(0);
                out_of_actions += usize::from(cursor.step == cursor.end);
            }
            ensure!(out_of_actions == rollout.just_ended.len(), "{ENDS_ELSEWHERE}");
            if out_of_actions == 0 {
                continue;
            }
            let mut waiting = self.episodes.len() - rollout.begun;
            rollout.refill(Observations::from_bytes(seen, is_pixels))?;
            // Both lists are in the order of the rows, in which they also take new episodes.
            let mut ended = rollout.just_ended.iter();
            for cursor in playing.iter_mut().filter(|cursor| cursor.step == cursor.end) {
                ensure!(ended.next() == Some(&cursor.row), "{ENDS_ELSEWHERE}");
                if waiting > 0 {
                    waiting -= 1;
                    *cursor = next_episode(cursor.row);
                    keep(seen, cursor);
                    actions[cursor.row] = self.actions[cursor.step];
                }
            }
            playing.retain(|cursor| cursor.step < cursor.end);
        }
        Ok(())
    }
}
