//! Stores that bypass the cache. An ordinary store first reads the memory that it overwrites, which nearly doubles
//! the cost of an output too large to stay there.

/// Outputs of more doubles than this are taken to outgrow the cache.
pub(crate) const UNCACHED_DOUBLES: usize = 6 << 20;

/// How many doubles are streamed at a time to fill a column.
const FILL_LENGTH: usize = 2048;

/// Copies its second argument to its first.
pub(super) type CopyOut = fn(&mut [f64], &[f64]);

/// How outputs are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stores {
    /// Through the cache, as usual.
    Cached,
    /// Past it.
    Streamed,
}

impl Stores {
    /// Runs `work` with a copy whose targets it must not touch again.
    pub(super) fn with_copy<T>(self, work: impl FnOnce(CopyOut) -> T) -> T {
        match self {
            Self::Cached => work(<[f64]>::copy_from_slice),
            Self::Streamed => with_streaming_copy(work),
        }
    }

    pub(super) fn fill(self, column: &mut [f64], value: f64) {
        match self {
            Self::Cached if value == 0.0 => clear(column),
            Self::Cached => column.fill(value),
            Self::Streamed => with_streaming_copy(|copy| {
                let source = [value; FILL_LENGTH];
                for block in column.chunks_mut(FILL_LENGTH) {
                    copy(block, &source[..block.len()]);
                }
            }),
        }
    }
}

/// Kept apart so that it compiles to `memset`, which need not read the memory first.
#[inline(never)]
fn clear(column: &mut [f64]) {
    for slot in column {
        *slot = 0.0;
    }
}

#[cfg(target_arch = "x86_64")]
#[expect(
    unsafe_code,
    reason = "the standard library has no safe streaming store"
)]
fn with_streaming_copy<T>(work: impl FnOnce(CopyOut) -> T) -> T {
    use std::arch::x86_64::{__m256d, _mm_sfence, _mm256_set_pd, _mm256_stream_pd};

    #[target_feature(enable = "avx")]
    fn copy(target: &mut [f64], source: &[f64]) {
        // SAFETY: any four doubles are a valid `__m256d`, and the reverse.
        let (head, slots, tail) = unsafe { target.align_to_mut::<__m256d>() };
        let (first, rest) = source.split_at(head.len());
        let (middle, last) = rest.split_at(4 * slots.len());
        head.copy_from_slice(first);
        tail.copy_from_slice(last);
        for (slot, [a, b, c, d]) in slots.iter_mut().zip(middle.as_chunks().0) {
            // SAFETY: the slot is aligned, and the fence below comes before its next use.
            unsafe {
                _mm256_stream_pd(
                    std::ptr::from_mut(slot).cast(),
                    _mm256_set_pd(*d, *c, *b, *a),
                )
            };
        }
    }

    if !is_x86_feature_detected!("avx") {
        return work(<[f64]>::copy_from_slice);
    }
    // SAFETY: the processor has AVX.
    let result = work(|target, source| unsafe { copy(target, source) });
    // SAFETY: every x86-64 has SSE.
    unsafe { _mm_sfence() };
    result
}

#[cfg(not(target_arch = "x86_64"))]
fn with_streaming_copy<T>(work: impl FnOnce(CopyOut) -> T) -> T {
    work(<[f64]>::copy_from_slice)
}
