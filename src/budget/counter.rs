//! The count of the work done on this thread.

use std::cell::Cell;

thread_local! {
    static STEPS: Cell<u64> = const { Cell::new(0) };
    static TERMS: Cell<u64> = const { Cell::new(0) };
}

/// An operation on a polynomial's term takes about as long as this many steps.
const STEPS_PER_TERM: u64 = 10;

/// Counts steps of arithmetic. A step is one operation in double precision.
#[inline]
pub(crate) fn spend(steps: usize) {
    STEPS.set(STEPS.get().wrapping_add(steps as u64));
}

/// Counts operations on the terms of exact formulas. They stay out of [`so_far`]: a derivation is done once and kept,
/// so a search that was charged for it would end differently on its second run.
#[inline]
pub(crate) fn spend_on_terms(operations: u64) {
    TERMS.set(TERMS.get().wrapping_add(operations));
}

/// The steps of arithmetic that this thread has taken.
pub(crate) fn so_far() -> u64 {
    STEPS.get()
}

/// All that this thread has done, in steps.
pub(super) fn total() -> u64 {
    STEPS
        .get()
        .wrapping_add(TERMS.get().wrapping_mul(STEPS_PER_TERM))
}

/// The result of `work`, and the steps of arithmetic that it took.
pub(crate) fn counted<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before = STEPS.get();
    let result = work();
    (result, STEPS.get().wrapping_sub(before))
}
