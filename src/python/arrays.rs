//! NumPy arrays for Rust to fill, handed out again once nothing else refers to them.

use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes, PyArrayObject_fields, npy_intp};
use numpy::{
    Element, PY_ARRAY_API, PyArrayDescr, PyArrayDescrMethods, PyReadonlyArray1, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::marker::PhantomData;
use std::ptr;

use crate::Error;
use crate::error::try_collect;

/// A caller usually holds the last step's arrays during the next, and may hold one more.
const KEPT: usize = 3;
const CACHE_LINE: usize = 64;
/// Smaller arrays gain less from being aligned to a cache line than it costs.
const ALIGNED_FROM_BYTES: usize = 2048;

/// An array that only this call can reach, or that its owner has agreed to see overwritten.
pub struct Blank<'py, T> {
    array: Bound<'py, PyAny>,
    len: usize,
    element: PhantomData<T>,
}

/// A new flat array. Unlike the `numpy` crate's constructors, it raises where memory is short.
pub fn array_of<T: Element>(
    py: Python<'_>,
    items: impl ExactSizeIterator<Item = T>,
) -> PyResult<Bound<'_, PyAny>> {
    let mut array = Blank::new(py, &[items.len()])?;
    array.values().iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
    Ok(array.finish())
}

/// A copy that no other thread can change.
pub fn copied<T: Element + Copy>(array: &PyReadonlyArray1<T>) -> PyResult<Vec<T>> {
    Ok(try_collect(array.as_array().iter().copied(), "a copy of an argument")?)
}

pub fn indices_or_all(indices: Option<PyReadonlyArray1<u64>>, len: usize) -> PyResult<Vec<usize>> {
    Ok(match indices {
        Some(given) => {
            try_collect(given.as_array().iter().map(|&index| index as usize), "the indices")
        }
        None => try_collect(0..len, "the indices"),
    }?)
}

impl<'py> Blank<'py, u8> {
    /// One row as an array of its own; or as a view, if there is no memory for that.
    pub fn row(&mut self, index: usize) -> PyResult<Bound<'py, PyAny>> {
        let whole = self.array.cast::<PyUntypedArray>()?;
        let Ok(mut row) = Blank::<u8>::of_type(whole.dtype(), &whole.shape()[1..]) else {
            return self.array.get_item(index);
        };
        let len = row.len;
        row.values().copy_from_slice(&self.values()[index * len..][..len]);
        Ok(row.finish())
    }
}

impl<'py, T: Element> Blank<'py, T> {
    /// A new array of zeros.
    pub fn new(py: Python<'py>, shape: &[usize]) -> PyResult<Self> {
        Self::of_type(T::get_dtype(py), shape)
    }

    /// `element` must be `T`'s type, or with `u8` any type of plain numbers.
    fn of_type(element: Bound<'py, PyArrayDescr>, shape: &[usize]) -> PyResult<Self> {
        let bytes =
            shape.iter().try_fold(element.itemsize(), |bytes, &side| bytes.checked_mul(side));
        let bytes = bytes.filter(|&bytes| bytes < usize::MAX / 4);
        let bytes =
            bytes.ok_or_else(|| Error::OutOfMemory(format!("an array of shape {shape:?}")))?;
        let array = if bytes < ALIGNED_FROM_BYTES {
            zeros(element, shape)?
        } else {
            aligned(element, shape, bytes)?
        };
        Ok(Self { array, len: bytes / size_of::<T>(), element: PhantomData })
    }

    pub fn py(&self) -> Python<'py> {
        self.array.py()
    }

    pub fn values(&mut self) -> &mut [T] {
        // SAFETY: the array is contiguous and holds `len` values of `T`: it was made so, and
        // `Recycler` checks that it still is. It outlives the slice, and no other Rust reference to
        // its data exists.
        unsafe { std::slice::from_raw_parts_mut(fields(&self.array).data.cast(), self.len) }
    }

    pub fn finish(self) -> Bound<'py, PyAny> {
        self.array
    }
}

/// # Safety
/// `array` must be a NumPy array, and no Python code may run while the result is in use.
pub unsafe fn fields<'a>(array: &'a Bound<PyAny>) -> &'a PyArrayObject_fields {
    // SAFETY: by the caller's promise.
    unsafe { &(*array.as_ptr().cast::<npyffi::PyArrayObject>()).fields }
}

fn zeros<'py>(element: Bound<'py, PyArrayDescr>, shape: &[usize]) -> PyResult<Bound<'py, PyAny>> {
    let py = element.py();
    let (rank, sides) = (shape.len() as i32, shape.as_ptr().cast::<npy_intp>().cast_mut());
    // SAFETY: NumPy only reads `rank` sides, takes over the type's reference, and returns a new
    // reference or null with an error set. The safe constructor panics where memory is short.
    unsafe {
        let array = PY_ARRAY_API.PyArray_Zeros(py, rank, sides, element.into_dtype_ptr(), 0);
        Bound::from_owned_ptr_or_err(py, array)
    }
}

fn aligned<'py>(
    element: Bound<'py, PyArrayDescr>,
    shape: &[usize],
    bytes: usize,
) -> PyResult<Bound<'py, PyAny>> {
    let py = element.py();
    let memory = zeros(u8::get_dtype(py), &[bytes + CACHE_LINE])?;
    // Views of the array refer to its base in place of it, unless that base is not an array.
    let base = PyTuple::new(py, [&memory])?;
    let (rank, sides) = (shape.len() as i32, shape.as_ptr().cast::<npy_intp>().cast_mut());
    // SAFETY: `memory` is an array with room for `bytes` from its first aligned address, and the
    // new array keeps it alive through `base`. Both calls take over the references given to them.
    unsafe {
        let start = fields(&memory).data;
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            element.into_dtype_ptr(),
            rank,
            sides,
            ptr::null_mut(),
            start.add(start.addr().wrapping_neg() % CACHE_LINE).cast(),
            NPY_ARRAY_WRITEABLE,
            ptr::null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array)?;
        if PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), base.into_ptr()) < 0 {
            return Err(PyErr::fetch(py));
        }
        Ok(array)
    }
}

/// What a caller could change in place: the data's address, the type and the flags.
type Stamp = (usize, usize, i32);

fn stamp(fields: &PyArrayObject_fields) -> Stamp {
    (fields.data.addr(), fields.descr.addr(), fields.flags)
}

/// Gives arrays of one shape and type, with whatever they held last.
pub struct Recycler<T> {
    element_type: Py<PyArrayDescr>,
    shape: Vec<usize>,
    len: usize,
    /// Whether to write over an array that the caller still holds.
    overwrites: bool,
    kept: Vec<(Py<PyAny>, Stamp)>,
    element: PhantomData<fn() -> T>,
}

impl Recycler<u8> {
    /// Arrays of any type of plain numbers, which Rust sees as bytes.
    pub fn of_type(element: Bound<PyArrayDescr>, shape: &[usize], overwrites: bool) -> Self {
        let bytes = Self::new(element.py(), shape, overwrites);
        Self { len: bytes.len * element.itemsize(), element_type: element.unbind(), ..bytes }
    }
}

impl<T: Element> Recycler<T> {
    pub fn new(py: Python, shape: &[usize], overwrites: bool) -> Self {
        let (element_type, len) = (T::get_dtype(py).unbind(), shape.iter().product());
        let (shape, kept) = (shape.to_vec(), Vec::with_capacity(KEPT));
        Self { element_type, shape, len, overwrites, kept, element: PhantomData }
    }

    #[inline]
    pub fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Blank<'py, T>> {
        if let Some((array, _)) =
            self.kept.iter().find(|(array, made)| self.is_free(array.bind(py), *made))
        {
            return Ok(Blank {
                array: array.bind(py).clone(),
                len: self.len,
                element: PhantomData,
            });
        }
        let blank = Blank::of_type(self.element_type.bind(py).clone(), &self.shape)?;
        if self.kept.len() == KEPT {
            self.kept.remove(0);
        }
        // SAFETY: it is an array, and the fields are read at once.
        self.kept.push((blank.array.clone().unbind(), stamp(unsafe { fields(&blank.array) })));
        Ok(blank)
    }

    #[inline]
    fn is_free(&self, array: &Bound<PyAny>, made: Stamp) -> bool {
        // SAFETY: it is a live array, whose `dimensions` holds `nd` sides. No Python code runs here.
        unsafe {
            let fields = fields(array);
            let unseen = pyo3::ffi::Py_REFCNT(array.as_ptr()) == 1 && fields.weakreflist.is_null();
            (unseen || self.overwrites)
                && stamp(fields) == made
                && fields.nd as usize == self.shape.len()
                && self
                    .shape
                    .iter()
                    .enumerate()
                    .all(|(axis, &side)| *fields.dimensions.add(axis) as usize == side)
        }
    }
}
