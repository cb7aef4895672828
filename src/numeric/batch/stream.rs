//! Stores that bypass the cache. An ordinary store first reads the memory that it overwrites, which nearly doubles
//! the cost of an output too large to stay there.

/// Outputs of more doubles than this are taken to outgrow the cache.
pub(crate) const UNCACHED_DOUBLES: usize = 6 << 20;

/// Runs `work` with a copy whose targets it must not touch again.
#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "the standard library has no safe streaming store")]
pub(super) fn with_copy<T>(work: impl FnOnce(fn(&mut [f64], &[f64])) -> T) -> T {
    use std::arch::x86_64::{__m128d, _mm_set_pd, _mm_sfence, _mm_stream_pd};

    fn copy(target: &mut [f64], source: &[f64]) {
        // SAFETY: any two doubles are a valid `__m128d`, and the reverse.
        let (head, pairs, tail) = unsafe { target.align_to_mut::<__m128d>() };
        let (first, rest) = source.split_at(head.len());
        let (middle, last) = rest.split_at(2 * pairs.len());
        head.copy_from_slice(first);
        tail.copy_from_slice(last);
        for (slot, [low, high]) in pairs.iter_mut().zip(middle.as_chunks().0) {
            // SAFETY: every x86-64 has SSE2, the slot is aligned, and the fence below comes before its next use.
            unsafe { _mm_stream_pd(std::ptr::from_mut(slot).cast(), _mm_set_pd(*high, *low)) };
        }
    }

    let result = work(copy);
    // SAFETY: every x86-64 has SSE.
    unsafe { _mm_sfence() };
    result
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn with_copy<T>(work: impl FnOnce(fn(&mut [f64], &[f64])) -> T) -> T {
    work(<[f64]>::copy_from_slice)
}
