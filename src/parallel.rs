//! Work on all cores, or on the calling thread without the `threads` feature. The results are the same.

#[cfg(feature = "threads")]
use rayon::prelude::*;

use crate::budget::Inherited;
use crate::error::Result;

/// `work` on each item, in order, under the caller's budget.
pub(crate) fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let budget = Inherited::from_this_thread();
    #[cfg(feature = "threads")]
    let items = items.par_iter();
    #[cfg(not(feature = "threads"))]
    let items = items.iter();

    items.map(|item| budget.run(|| work(item))).collect()
}

/// `work` on each item, under the caller's budget, up to the first in order that fails.
pub(crate) fn try_for_each<T: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let budget = Inherited::from_this_thread();
    let failure = |item: T| budget.run(|| work(item)).err();

    #[cfg(feature = "threads")]
    let first = items.into_par_iter().find_map_first(failure);
    #[cfg(not(feature = "threads"))]
    let first = items.into_iter().find_map(failure);
    first.map_or(Ok(()), Err)
}

/// The results of two tasks, under the caller's budget.
#[cfg(feature = "csv")]
pub(crate) fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let budget = Inherited::from_this_thread();
    let first = || budget.run(first);
    let second = || budget.run(second);

    #[cfg(feature = "threads")]
    return rayon::join(first, second);
    #[cfg(not(feature = "threads"))]
    (first(), second())
}
