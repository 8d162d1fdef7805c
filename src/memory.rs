//! Hints for batches that do not fit the cache. They change no result.

use fearless_simd::Simd;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch, _mm_sfence, _mm256_loadu_ps, _mm256_stream_ps};

const LINE_BYTES: usize = 64;

/// Starts loading `len` bytes. The address need not be valid.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch(start: *const u8, len: usize) {
    for offset in (0..len).step_by(LINE_BYTES) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 has SSE.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(offset).cast());
        }
    }
}

/// Starts loading a value, which may straddle cache lines.
#[inline(always)]
pub fn prefetch_all<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    prefetch(start, size_of::<T>());
    if size_of::<T>() > align_of::<T>() && align_of::<T>() < LINE_BYTES {
        prefetch(start.wrapping_add(size_of::<T>() - 1), 1);
    }
}

/// Asks for huge pages, as NumPy does, so that a large batch fits the processor's page cache.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE_BYTES: usize = 2 << 20;
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE_BYTES;
        let len = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
        if len > 0 {
            // SAFETY: the pages lie within `memory`, and this advice changes no contents. If it
            // is refused, ordinary pages do.
            unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
}

/// Hands out a buffer piece by piece. If it streams, each piece is staged and then written past
/// the cache, so that it does not push the games out.
pub struct RowWriter<'a> {
    rest: &'a mut [f32],
    /// Empty unless it streams.
    staging: Vec<f32>,
    staged: std::ops::Range<usize>,
}

impl<'a> RowWriter<'a> {
    /// `piece` is the most floats that are asked for at once.
    #[inline(always)]
    pub fn new(buffer: &'a mut [f32], piece: usize, streams: bool) -> Self {
        let staging = if streams { vec![0.0; piece + LINE_BYTES] } else { Vec::new() };
        let start = staging.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<f32>();
        Self { rest: buffer, staging, staged: start..start }
    }

    /// Where to write the next floats, unless the buffer has no room for them.
    #[inline(always)]
    pub fn next(&mut self, len: usize) -> Option<&mut [f32]> {
        if self.staging.is_empty() {
            return self.rest.split_off_mut(..len);
        }
        self.staged.end = self.staged.start + len;
        Some(&mut self.staging[self.staged.clone()])
    }

    /// Follows each piece.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn commit<S: Simd>(&mut self, simd: S) {
        if self.staging.is_empty() {
            return;
        }
        let values = &self.staging[self.staged.clone()];
        let Some(target) = self.rest.split_off_mut(..values.len()) else { return };
        #[cfg(target_arch = "x86_64")]
        if simd.level().as_avx2().is_some()
            && target.as_ptr().addr().is_multiple_of(32)
            && values.len().is_multiple_of(8)
        {
            for (to, from) in
                target.as_chunks_mut::<8>().0.iter_mut().zip(values.as_chunks::<8>().0)
            {
                // SAFETY: the processor has AVX, both hold eight floats, and `to` is aligned to
                // 32 bytes. It stays borrowed until this is dropped, which fences.
                unsafe { _mm256_stream_ps(to.as_mut_ptr(), _mm256_loadu_ps(from.as_ptr())) };
            }
            return;
        }
        target.copy_from_slice(values);
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for RowWriter<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.staging.is_empty() {
            // SAFETY: every x86-64 has SSE.
            unsafe {
                _mm_sfence();
            }
        }
    }
}
