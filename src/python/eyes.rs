//! Observations as arrays: floats from the step itself, or pixels drawn after it.

use pyo3::prelude::*;
use std::sync::Arc;

use super::arrays::{Blank, Recycler};
use crate::env::{Batch, World};
use crate::render::Camera;

/// Releasing the interpreter costs more than writing fewer bytes than this.
const DETACHED_FROM_BYTES: usize = 64 << 10;

/// Makes the arrays of one batch's observations.
pub enum Eyes {
    Floats(Recycler<f32>, usize),
    Pixels(Recycler<u8>, Arc<Camera>),
}

/// An array of observations that is being filled.
pub enum View<'py, 'a> {
    Floats(Blank<'py, f32>, usize),
    Pixels(Blank<'py, u8>, &'a Camera),
}

/// A view's data, which other threads may fill.
pub enum Rows<'a> {
    Floats(&'a mut [f32], usize),
    Pixels(&'a mut [u8], &'a Camera),
}

impl Eyes {
    /// `games` is the leading side of each array, if it has one.
    pub fn new(
        world: &impl World,
        camera: Option<Arc<Camera>>,
        games: Option<usize>,
        overwrites: bool,
    ) -> Self {
        let shape = |row: &[usize]| games.iter().chain(row).copied().collect::<Vec<_>>();
        let width = world.observation_len();
        match camera {
            Some(camera) => {
                Self::Pixels(Recycler::new(&shape(&camera.shape()), overwrites), camera)
            }
            None => Self::Floats(Recycler::new(&shape(&[width]), overwrites), width),
        }
    }

    #[inline]
    pub fn view<'py>(&mut self, py: Python<'py>) -> PyResult<View<'py, '_>> {
        Ok(match self {
            Self::Floats(arrays, width) => View::Floats(arrays.take(py)?, *width),
            Self::Pixels(arrays, camera) => View::Pixels(arrays.take(py)?, camera),
        })
    }
}

impl<'py> View<'py, '_> {
    /// Runs `work` on the data, and lets other Python threads run meanwhile if there is much of it.
    #[inline]
    pub fn fill<R: Send>(&mut self, py: Python, work: impl FnOnce(Rows) -> R + Send) -> R {
        let (bytes, rows) = match self {
            Self::Floats(blank, width) => {
                (size_of_val(blank.values()), Rows::Floats(blank.values(), *width))
            }
            Self::Pixels(blank, camera) => {
                (blank.values().len(), Rows::Pixels(blank.values(), camera))
            }
        };
        if bytes < DETACHED_FROM_BYTES { work(rows) } else { py.detach(|| work(rows)) }
    }

    /// One game's row, as an array of its own.
    pub fn copy_row(&mut self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyAny>> {
        fn copy<'py, T: numpy::Element + Copy>(
            py: Python<'py>,
            all: &mut Blank<T>,
            shape: &[usize],
            index: usize,
        ) -> PyResult<Bound<'py, PyAny>> {
            let (mut row, len) = (Blank::new(py, shape)?, shape.iter().product());
            row.values().copy_from_slice(&all.values()[index * len..][..len]);
            Ok(row.finish())
        }
        match self {
            Self::Floats(blank, width) => copy(py, blank, &[*width], index),
            Self::Pixels(blank, camera) => copy(py, blank, &camera.shape(), index),
        }
    }

    pub fn finish(self) -> Bound<'py, PyAny> {
        match self {
            Self::Floats(blank, _) => blank.finish(),
            Self::Pixels(blank, _) => blank.finish(),
        }
    }
}

impl Rows<'_> {
    /// What a step should write.
    pub fn floats(&mut self) -> Option<&mut [f32]> {
        match self {
            Self::Floats(floats, _) => Some(floats),
            Self::Pixels(..) => None,
        }
    }

    /// Writes what a step did not.
    pub fn draw(&mut self, batch: &mut Batch<impl World>) {
        if let Self::Pixels(frames, camera) = self {
            batch.draw(camera, 0, frames);
        }
    }

    /// Writes the rows of some games.
    pub fn observe(&mut self, batch: &mut Batch<impl World>, games: std::ops::Range<usize>) {
        match self {
            Self::Floats(floats, width) => {
                batch.observe(games.start, &mut floats[games.start * *width..games.end * *width]);
            }
            Self::Pixels(frames, camera) => {
                let len = camera.frame_len();
                batch.draw(camera, games.start, &mut frames[games.start * len..games.end * len]);
            }
        }
    }
}
