//! The part of XLA's foreign function interface that a handler on the CPU needs.
//!
//! The structs mirror the leading fields of those in `xla/ffi/api/c_api.h`, which jaxlib ships.
//! XLA checks the version that a handler reports, and only ever adds fields at a struct's end.

use std::ffi::{CString, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use crate::error::{Error, Result, ensure};

const API_VERSION: [c_int; 2] = [0, 3];
const METADATA_EXTENSION: c_int = 1;
const SCALAR_ATTRIBUTE: c_int = 3;
const STRING_ATTRIBUTE: c_int = 4;
const INVALID_ARGUMENT: c_int = 3;

/// The bytes in one element of each of XLA's types, up to `f64`, or 0 for those that are not used.
const ELEMENT_BYTES: [usize; 13] = [0, 1, 0, 0, 4, 0, 1, 0, 4, 8, 0, 4, 0];

#[repr(C)]
struct Header {
    size: usize,
    extension: *const Extension,
}

#[repr(C)]
struct Extension {
    size: usize,
    kind: c_int,
    next: *const Extension,
    /// Only in the metadata extension.
    metadata: *mut Metadata,
}

#[repr(C)]
struct Version {
    header: Header,
    numbers: [c_int; 2],
}

#[repr(C)]
struct Metadata {
    size: usize,
    version: Version,
    traits: u32,
}

#[repr(C)]
struct Api {
    header: Header,
    version: Version,
    internal: *const c_void,
    create_error: unsafe extern "C" fn(*mut NewError) -> *mut c_void,
}

#[repr(C)]
struct NewError {
    header: Header,
    message: *const c_char,
    code: c_int,
}

#[repr(C)]
struct Buffer {
    header: Header,
    element_type: c_int,
    data: *mut u8,
    rank: i64,
    sides: *const i64,
}

#[repr(C)]
struct Buffers {
    header: Header,
    len: i64,
    kinds: *const c_int,
    items: *const *const Buffer,
}

#[repr(C)]
struct Attributes {
    header: Header,
    len: i64,
    kinds: *const c_int,
    names: *const *const Text,
    values: *const *const c_void,
}

#[repr(C)]
struct Text {
    start: *const u8,
    len: usize,
}

#[repr(C)]
struct Scalar {
    element_type: c_int,
    value: *const u64,
}

/// What XLA gives a handler.
#[repr(C)]
pub struct CallFrame {
    header: Header,
    api: *const Api,
    context: *const c_void,
    stage: c_int,
    arguments: Buffers,
    results: Buffers,
    attributes: Attributes,
}

/// One call's arrays, each of which can be taken once, in order.
pub struct Call<'a> {
    /// The first attribute: names what is played.
    pub fingerprint: u64,
    /// The second attribute.
    pub operation: &'a [u8],
    arguments: &'a [*const Buffer],
    results: &'a [*const Buffer],
}

/// A slice from C, where an empty one may have no address.
///
/// # Safety
/// Unless `len` is 0, the conditions of [`slice::from_raw_parts`].
unsafe fn borrowed<'a, T>(start: *const T, len: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if len == 0 { &[] } else { unsafe { slice::from_raw_parts(start, len) } }
}

/// Where the next of `buffers` starts, and how many values of `T` it holds.
fn take<T>(buffers: &mut &[*const Buffer]) -> Result<(*mut T, usize)> {
    let missing = || Error::Invalid("the call has too few arrays".into());
    // SAFETY: a `Call` only holds buffers that XLA keeps alive for as long.
    let buffer = unsafe { &**buffers.split_off_first().ok_or_else(missing)? };
    // SAFETY: XLA gives `rank` sides.
    let sides = unsafe { borrowed(buffer.sides, buffer.rank as usize) };
    let element_bytes = ELEMENT_BYTES.get(buffer.element_type as usize).copied().unwrap_or(0);
    let bytes = sides.iter().product::<i64>() as usize * element_bytes;
    let start = if bytes == 0 { ptr::dangling_mut() } else { buffer.data.cast::<T>() };
    ensure!(element_bytes != 0 && start.is_aligned(), "the call has an array of the wrong type");
    Ok((start, bytes / size_of::<T>()))
}

impl<'a> Call<'a> {
    /// Whether any argument is left.
    pub fn has_argument(&self) -> bool {
        !self.arguments.is_empty()
    }

    /// The next argument, which no result may alias.
    pub fn argument<T: bytemuck::Pod>(&mut self) -> Result<&'a [T]> {
        let (start, len) = take::<T>(&mut self.arguments)?;
        let aliased = self.results.iter().any(|&result| {
            // SAFETY: as in `take`.
            unsafe { (*result).data == start.cast() }
        });
        ensure!(!aliased, "the call writes over an array that it reads");
        // SAFETY: XLA's buffer is this long, and nothing writes it during the call.
        Ok(unsafe { slice::from_raw_parts(start, len) })
    }

    /// The next result.
    pub fn result<T: bytemuck::Pod>(&mut self) -> Result<&'a mut [T]> {
        let (start, len) = take(&mut self.results)?;
        // SAFETY: XLA's buffer is this long and this call's alone, and `take` gives it out once.
        Ok(unsafe { slice::from_raw_parts_mut(start, len) })
    }

    /// The next argument, which is also the next result.
    pub fn in_place<T: bytemuck::Pod>(&mut self) -> Result<&'a mut [T]> {
        let ((start, len), result) = (take::<T>(&mut self.arguments)?, self.result()?);
        ensure!(len == 0 || start == result.as_mut_ptr(), "the call does not alias its state");
        Ok(result)
    }

    /// # Safety
    /// `frame` must come from XLA.
    unsafe fn of(frame: &'a CallFrame) -> Result<Self> {
        let CallFrame { arguments, results, attributes, .. } = frame;
        // SAFETY: XLA gives each list with its length, and `kinds` says what each attribute is.
        unsafe {
            let kinds = borrowed(attributes.kinds, attributes.len as usize);
            ensure!(kinds == [SCALAR_ATTRIBUTE, STRING_ATTRIBUTE], "the call has other attributes");
            let fingerprint = &*(*attributes.values).cast::<Scalar>();
            let operation = &*(*attributes.values.add(1)).cast::<Text>();
            let bytes = ELEMENT_BYTES.get(fingerprint.element_type as usize);
            ensure!(bytes == Some(&8), "the call's fingerprint does not have 64 bits");
            Ok(Self {
                fingerprint: *fingerprint.value,
                operation: borrowed(operation.start, operation.len),
                arguments: borrowed(arguments.items, arguments.len as usize),
                results: borrowed(results.items, results.len as usize),
            })
        }
    }
}

/// Answers XLA: with this interface's version if that is asked, and else by running `work`.
///
/// # Safety
/// `frame` must be what XLA gave a handler.
pub unsafe fn handle(frame: &CallFrame, work: fn(Call) -> Result<()>) -> *mut c_void {
    let extension = frame.header.extension;
    // SAFETY: every extension starts with its kind, and that of this kind points to metadata.
    unsafe {
        if !extension.is_null() && (*extension).kind == METADATA_EXTENSION {
            let metadata = &mut *(*extension).metadata;
            let header = Header { size: size_of::<Version>(), extension: ptr::null() };
            metadata.version = Version { header, numbers: API_VERSION };
            metadata.traits = 0;
            return ptr::null_mut();
        }
    }
    // SAFETY: the caller's promise.
    let run = AssertUnwindSafe(|| work(unsafe { Call::of(frame) }?));
    let message = match catch_unwind(run) {
        Ok(Ok(())) => return ptr::null_mut(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "a fault in Cloud Hop; its message was printed".into(),
    };
    let message = CString::new(message).unwrap_or_default();
    let header = Header { size: size_of::<NewError>(), extension: ptr::null() };
    let mut error = NewError { header, message: message.as_ptr(), code: INVALID_ARGUMENT };
    // SAFETY: XLA copies the message, and owns the error that it returns.
    unsafe { ((*frame.api).create_error)(&raw mut error) }
}
