//! Hints for batches that do not fit the cache. They change no result.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{_MM_HINT_T1, _mm_loadu_ps, _mm_prefetch, _mm_sfence, _mm_stream_ps};

const LINE_BYTES: usize = 64;

/// Starts loading `len` bytes. The address need not be valid.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch(start: *const u8, len: usize) {
    for offset in (0..len).step_by(LINE_BYTES) {
        #[cfg(target_arch = "x86_64")]
        #[allow(unused_unsafe, reason = "older compilers require it")]
        // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 has SSE.
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(offset).cast());
        }
    }
}

/// Writes floats past the cache, so that they do not push the games out of it.
pub struct Stream<'a>(&'a mut [f32]);

impl<'a> Stream<'a> {
    /// The stream must be dropped, not forgotten, before `target` is read.
    #[inline(always)]
    pub fn new(target: &'a mut [f32]) -> Self {
        Self(target)
    }

    /// Writes the next floats.
    #[inline(always)]
    pub fn write(&mut self, values: &[f32]) {
        let (target, rest) = std::mem::take(&mut self.0).split_at_mut(values.len());
        self.0 = rest;
        #[cfg(target_arch = "x86_64")]
        if target.as_ptr().addr().is_multiple_of(16) && values.len().is_multiple_of(4) {
            for (to, from) in
                target.as_chunks_mut::<4>().0.iter_mut().zip(values.as_chunks::<4>().0)
            {
                // SAFETY: both hold four floats, and `to` is aligned to 16 bytes. Nothing can read
                // `to` until the stream is dropped, which fences.
                unsafe { _mm_stream_ps(to.as_mut_ptr(), _mm_loadu_ps(from.as_ptr())) };
            }
            return;
        }
        target.copy_from_slice(values);
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for Stream<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[allow(unused_unsafe, reason = "older compilers require it")]
        // SAFETY: every x86-64 has SSE.
        unsafe {
            _mm_sfence();
        }
    }
}
