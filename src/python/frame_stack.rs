//! The core's frame stack, for arrays that a policy's own `transform` has made.

use fearless_simd::Level as SimdLevel;
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use std::sync::Mutex;

use super::arrays::Recycler;
use super::convert::exclusive;
use crate::env::{FrameStack, Push};
use crate::error::{ensure, try_zeros};

#[pyclass(name = "FrameStack", module = "cloudhop._core", frozen)]
pub struct PyFrameStack {
    layout: FrameStack,
    rows: usize,
    stacks: Mutex<(Vec<u8>, Recycler<u8>)>,
}

#[pymethods]
impl PyFrameStack {
    /// For `rows` frames at a time, each of `shape` and `dtype`. The stacks start as zeros.
    #[new]
    fn new(
        rows: usize,
        shape: Vec<usize>,
        dtype: Bound<PyArrayDescr>,
        depth: usize,
        channels_first: bool,
    ) -> PyResult<Self> {
        ensure!(b"biuf".contains(&dtype.kind()), "frames must be numbers, not {dtype}");
        let layout = FrameStack::new(&shape, dtype.itemsize(), depth, channels_first)?;
        let stacks = try_zeros(rows.saturating_mul(layout.stack_bytes()), "the frame stacks")?;
        let arrays = Recycler::of_type(dtype, &[&[rows], layout.shape()].concat(), false);
        Ok(Self { layout, rows, stacks: Mutex::new((stacks, arrays)) })
    }

    /// Takes the bytes of one frame a row, and gives the stacks as an array of their own.
    fn push<'py>(
        &self,
        frames: PyReadonlyArray1<'py, u8>,
        started: PyReadonlyArray1<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (stacks, arrays) = &mut *exclusive(&self.stacks)?;
        let mut out = arrays.take(frames.py())?;
        let (frames, started) = (frames.as_slice()?, started.as_slice()?);
        ensure!(
            (frames.len(), started.len()) == (self.rows * self.layout.frame_bytes(), self.rows),
            "the frames are not of the shape and type that came before"
        );
        let how = |row: usize| Some(if started[row] { Push::First } else { Push::Next });
        self.layout.push_all(SimdLevel::new(), frames, stacks, (out.values(), false), &how);
        Ok(out.finish())
    }
}
