//! The limit on the work of one search or derivation.

use std::cell::Cell;

use super::{counted, is_stopped, scaled};

/// Work done, against a limit. Once the caller's budget is cancelled or used up, no meter has anything left.
#[derive(Debug)]
pub(crate) struct Meter {
    spent: Cell<u64>,
    limit: Cell<u64>,
}

impl Meter {
    /// For one of the library's own limits, which the caller's effort scales.
    pub(crate) fn new(limit: u64) -> Self {
        Self::exactly(scaled(limit))
    }

    /// For a limit that comes from another meter, and so is scaled already.
    pub(crate) fn exactly(limit: u64) -> Self {
        Self {
            spent: Cell::new(0),
            limit: Cell::new(limit),
        }
    }

    pub(crate) fn spent(&self) -> u64 {
        self.spent.get()
    }

    pub(crate) fn limit(&self) -> u64 {
        self.limit.get()
    }

    pub(crate) fn left(&self) -> u64 {
        if is_stopped() {
            return 0;
        }
        self.limit().saturating_sub(self.spent())
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left() == 0
    }

    pub(crate) fn charge(&self, steps: u64) {
        self.spent.set(self.spent().saturating_add(steps));
    }

    /// Runs `work`, and charges the arithmetic that it does on this thread.
    pub(crate) fn measure<T>(&self, work: impl FnOnce() -> T) -> T {
        let (result, steps) = counted(work);
        self.charge(steps);
        result
    }

    /// Runs a task that may spend at most `steps` of what is left, so that others get their turn.
    pub(crate) fn within<T>(&self, steps: u64, task: impl FnOnce() -> T) -> T {
        self.up_to(self.spent() + steps.min(self.left()), task)
    }

    /// Runs a task under another limit on the total.
    pub(crate) fn up_to<T>(&self, limit: u64, task: impl FnOnce() -> T) -> T {
        let before = self.limit.replace(limit);
        let result = task();
        self.limit.set(before);
        result
    }
}
