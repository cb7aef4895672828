//! A count of the arithmetic done on this thread, by which a long search is bounded without a clock.

use std::cell::Cell;

thread_local! {
    static STEPS: Cell<u64> = const { Cell::new(0) };
}

/// A step is one operation in double precision.
#[inline]
pub(crate) fn spend(steps: usize) {
    STEPS.set(STEPS.get().wrapping_add(steps as u64));
}

/// The steps that this thread has taken.
pub(crate) fn so_far() -> u64 {
    STEPS.get()
}

/// The result of `work`, and the steps that it took.
pub(crate) fn counted<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before = STEPS.get();
    (work(), STEPS.get().wrapping_sub(before))
}
