//! Hints for batches that do not fit the cache. They change no result.

use bytemuck::allocation::try_zeroed_vec;
use fearless_simd::Simd;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{
    _MM_HINT_T0, _mm_prefetch, _mm_sfence, _mm256_loadu_si256, _mm256_stream_si256,
};
use std::marker::PhantomData;

const LINE_BYTES: usize = 64;
/// Work that touches more than this at every step does not stay in the shared cache.
pub const SHARED_CACHE_BYTES: usize = 20 << 20;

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

/// Copies output past the cache, so that it pushes nothing out and its old contents are not read.
#[derive(Default)]
pub struct Streamer<'a> {
    has_streamed: bool,
    targets: PhantomData<&'a mut [u8]>,
}

impl<'a> Streamer<'a> {
    /// `to` stays borrowed until this is dropped, since only then is it safe to read.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn copy<S: Simd>(&mut self, simd: S, from: &[u8], to: &'a mut [u8]) {
        self.has_streamed = true;
        #[cfg(target_arch = "x86_64")]
        if simd.level().as_avx2().is_some() {
            let unaligned = (to.as_ptr().addr().wrapping_neg() % LINE_BYTES).min(to.len());
            let (head, to) = to.split_at_mut(unaligned);
            let (chunks, tail) = to.as_chunks_mut::<32>();
            let (sources, last) = from[unaligned..].as_chunks::<32>();
            for (to, from) in chunks.iter_mut().zip(sources) {
                // SAFETY: the processor has AVX, both hold 32 bytes, and `to` is aligned to that.
                // Nothing else can reach it before the fence in `drop`.
                unsafe {
                    _mm256_stream_si256(
                        to.as_mut_ptr().cast(),
                        _mm256_loadu_si256(from.as_ptr().cast()),
                    );
                };
            }
            if head.len() + tail.len() > 0 {
                head.copy_from_slice(&from[..unaligned]);
                tail.copy_from_slice(last);
            }
            return;
        }
        to.copy_from_slice(from);
    }
}

impl Drop for Streamer<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        if self.has_streamed {
            // SAFETY: every x86-64 has SSE.
            unsafe { _mm_sfence() };
        }
    }
}

/// Hands out a buffer piece by piece. If it streams, each piece is first written to a staging area.
pub struct RowWriter<'a> {
    rest: &'a mut [f32],
    /// Empty unless it streams.
    staging: Vec<f32>,
    staged: std::ops::Range<usize>,
    streamer: Streamer<'a>,
}

impl<'a> RowWriter<'a> {
    /// `piece` is the most floats that are asked for at once. Short of memory, it does not stream.
    #[inline(always)]
    pub fn new(buffer: &'a mut [f32], piece: usize, streams: bool) -> Self {
        let streams = streams && !buffer.is_empty();
        let staging = streams.then(|| try_zeroed_vec(piece + LINE_BYTES).ok()).flatten();
        let staging: Vec<f32> = staging.unwrap_or_default();
        let start = staging.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<f32>();
        Self { rest: buffer, staging, staged: start..start, streamer: Streamer::default() }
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
    pub fn commit<S: Simd>(&mut self, simd: S) {
        if !self.staging.is_empty()
            && let Some(target) = self.rest.split_off_mut(..self.staged.len())
        {
            let values = bytemuck::cast_slice(&self.staging[self.staged.clone()]);
            self.streamer.copy(simd, values, bytemuck::cast_slice_mut(target));
        }
    }
}
