//! Actions in whatever form they come, as bytes, checked before any game moves.

use fearless_simd::{Level as SimdLevel, dispatch};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::ops::BitOr;

use super::arrays::fields;
use super::convert::natural;

/// One action from `0..count`.
#[inline]
pub fn one(action: &Bound<PyAny>, count: u8) -> PyResult<u8> {
    match natural("action", action)? {
        valid if valid < count.into() => Ok(valid as u8),
        other => {
            Err(PyValueError::new_err(format!("action {other} is not from 0 to {}", count - 1)))
        }
    }
}

/// Fills `out` with one action from `0..count` a game.
#[inline]
pub fn read(actions: &Bound<PyAny>, count: u8, simd: SimdLevel, out: &mut [u8]) -> PyResult<()> {
    if let Ok(array) = actions.cast::<PyUntypedArray>() {
        return read_array(array, count, simd, out);
    }
    if let Ok(list) = actions.cast_exact::<PyList>()
        && list.len() == out.len()
        && read_plain_list(list, count, out)
    {
        return Ok(());
    }
    let py = actions.py();
    let array = py.import(intern!(py, "numpy"))?.call_method1(intern!(py, "asarray"), (actions,));
    let array = array.map_err(|error| {
        PyTypeError::new_err(format!("actions must be an array of integers: {error}"))
    })?;
    read_array(array.cast()?, count, simd, out)
}

/// The common list, of nothing but valid `int`s. Any other goes through NumPy.
fn read_plain_list(list: &Bound<PyList>, count: u8, out: &mut [u8]) -> bool {
    out.iter_mut().enumerate().all(|(index, out)| {
        // SAFETY: the index is within the list, and the borrowed item stays alive because nothing
        // here runs Python code. An exact `int` converts without an error, or sets `overflow`.
        let action = unsafe {
            let item = pyo3::ffi::PyList_GetItem(list.as_ptr(), index as isize);
            let mut overflow = 0;
            let is_int = pyo3::ffi::PyLong_CheckExact(item) != 0;
            if is_int { pyo3::ffi::PyLong_AsLongAndOverflow(item, &raw mut overflow) } else { -1 }
        };
        *out = action as u8;
        (0..count.into()).contains(&action)
    })
}

fn read_array(
    array: &Bound<PyUntypedArray>,
    count: u8,
    simd: SimdLevel,
    out: &mut [u8],
) -> PyResult<()> {
    if array.shape() != [out.len()] {
        let shape = array.getattr("shape")?;
        return Err(PyValueError::new_err(format!(
            "actions must have shape ({},), not {shape}",
            out.len()
        )));
    }
    let dtype = array.dtype();
    if !matches!(dtype.kind(), b'i' | b'u') {
        return Err(PyTypeError::new_err(format!("actions must be integers, not {dtype}")));
    }
    if dtype.is_native_byteorder() == Some(false) {
        let native = array
            .py()
            .import("numpy")?
            .call_method1("asarray", (array, dtype.call_method1("newbyteorder", ("=",))?))?;
        return read_array(native.cast()?, count, simd, out);
    }
    // SAFETY: the array has `out.len()` integers of this size, `stride` bytes apart. Read as
    // unsigned, a negative one is out of range like any other.
    let valid = unsafe {
        let (data, stride) = (fields(array).data.cast::<u8>().cast_const(), array.strides()[0]);
        match dtype.itemsize() {
            1 => narrow::<u8>(data, stride, count, simd, out),
            2 => narrow::<u16>(data, stride, count, simd, out),
            4 => narrow::<u32>(data, stride, count, simd, out),
            _ => narrow::<u64>(data, stride, count, simd, out),
        }
    };
    if valid {
        return Ok(());
    }
    let values =
        array.py().import("numpy")?.call_method1("asarray", (array,))?.call_method0("tolist")?;
    let values: Vec<i128> = values.extract()?;
    let index = values.iter().position(|value| !(0..count.into()).contains(value)).unwrap_or(0);
    let message =
        format!("action {} of game {index} is not from 0 to {}", values[index], count - 1);
    Err(PyValueError::new_err(message))
}

/// Copies the low bytes, and says whether every value is below `count`.
///
/// # Safety
/// `data` must lead to `out.len()` readable values of `T`, `stride` bytes apart.
unsafe fn narrow<T>(
    data: *const u8,
    stride: isize,
    count: u8,
    simd: SimdLevel,
    out: &mut [u8],
) -> bool
where
    T: Copy + Default + BitOr<Output = T> + Into<u64>,
{
    let mut all_bits = T::default();
    if stride == size_of::<T>() as isize && data.cast::<T>().is_aligned() {
        // SAFETY: by the caller's promise, and they are aligned and adjacent.
        let values = unsafe { std::slice::from_raw_parts(data.cast::<T>(), out.len()) };
        return dispatch!(simd, _ => {
            let all_bits = values.iter().fold(T::default(), |all, &value| all | value);
            out.iter_mut().zip(values).for_each(|(out, &value)| *out = value.into() as u8);
            are_below(count, all_bits.into(), out)
        });
    }
    for (index, out) in out.iter_mut().enumerate() {
        // SAFETY: by the caller's promise.
        let value = unsafe { data.offset(index as isize * stride).cast::<T>().read_unaligned() };
        all_bits = all_bits | value;
        *out = value.into() as u8;
    }
    are_below(count, all_bits.into(), out)
}

#[inline(always)]
fn are_below(count: u8, all_bits: u64, low_bytes: &[u8]) -> bool {
    all_bits <= 0xff && low_bytes.iter().fold(0, |largest, &action| action.max(largest)) < count
}
