//! Arrays of observations, which are floats or pixels as the config's view decides.

use numpy::PyArrayDescr;
use pyo3::prelude::*;

use super::arrays::{Blank, Recycler};
use super::config::PyConfig;
use crate::env::Observations;

/// Releasing the interpreter costs more than writing fewer bytes than this.
const DETACHED_FROM_BYTES: usize = 64 << 10;

/// Makes the arrays of one batch's observations.
pub struct ObservationArrays {
    arrays: Recycler<u8>,
    is_pixels: bool,
}

/// An array of observations that is being filled.
pub struct ObservationArray<'py> {
    pub bytes: Blank<'py, u8>,
    is_pixels: bool,
}

impl ObservationArrays {
    /// `games` is the leading side of each array, if it has one.
    pub fn new(config: &Bound<PyConfig>, games: Option<usize>, overwrites: bool) -> Self {
        let shape: Vec<_> = games.into_iter().chain(config.get().observation_shape()).collect();
        let is_pixels = config.get().has_pixels();
        let of = if is_pixels { PyArrayDescr::of::<u8> } else { PyArrayDescr::of::<f32> };
        Self { arrays: Recycler::of_type(of(config.py()), &shape, overwrites), is_pixels }
    }

    #[inline]
    pub fn take<'py>(&mut self, py: Python<'py>) -> PyResult<ObservationArray<'py>> {
        Ok(ObservationArray { bytes: self.arrays.take(py)?, is_pixels: self.is_pixels })
    }
}

impl<'py> ObservationArray<'py> {
    #[inline]
    pub fn buffer(&mut self) -> Observations<'_> {
        Observations::from_bytes(self.bytes.values(), self.is_pixels)
    }

    pub fn finish(self) -> Bound<'py, PyAny> {
        self.bytes.finish()
    }
}

/// Runs `work` on the array's data, and lets other Python threads run meanwhile if there is much.
#[inline]
pub fn fill<R: Send>(
    array: &mut ObservationArray,
    work: impl FnOnce(Observations) -> R + Send,
) -> R {
    let (py, is_small) = (array.bytes.py(), array.bytes.values().len() < DETACHED_FROM_BYTES);
    let buffer = array.buffer();
    if is_small { work(buffer) } else { py.detach(|| work(buffer)) }
}
