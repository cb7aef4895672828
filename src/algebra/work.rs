//! The limit on an algebra's work, which is counted in operations on the terms of polynomials.

use std::cell::{Cell, RefCell};

use crate::budget::{self, Meter};

/// The caller's budget is told of the work, and asked whether to stop, once in this many operations.
const POLL_INTERVAL: u64 = 2048;

pub(super) struct Work {
    /// The limit on the task at hand.
    meter: RefCell<Meter>,
    /// What all tasks have done, up to the last poll and since.
    reported: Cell<u64>,
    unreported: Cell<u64>,
    /// Whether the caller had stopped the work at the last poll.
    was_stopped: Cell<bool>,
}

/// What is left of a meter. Unlike [`Meter::left`] it does not poll, which would be too slow for every operation.
fn remaining(meter: &Meter) -> u64 {
    meter.limit().saturating_sub(meter.spent())
}

impl Work {
    pub(super) fn new(limit: u64) -> Self {
        Self {
            meter: RefCell::new(Meter::new(limit)),
            reported: Cell::new(0),
            unreported: Cell::new(0),
            was_stopped: Cell::new(false),
        }
    }

    /// Counts operations that are about to be done, and says whether they may be.
    #[inline]
    pub(super) fn spend(&self, operations: usize) -> bool {
        let meter = self.meter.borrow();
        meter.charge(operations as u64);
        if remaining(&meter) == 0 {
            return false;
        }

        self.unreported
            .set(self.unreported.get() + operations as u64);
        let is_poll_due = self.unreported.get() >= POLL_INTERVAL || self.was_stopped.get();
        if is_poll_due && self.poll() {
            meter.charge(u64::MAX);
            return false;
        }
        true
    }

    /// Reports the work since the last poll, and says whether the caller has stopped it.
    #[cold]
    fn poll(&self) -> bool {
        self.report();
        self.was_stopped.set(budget::is_stopped());
        self.was_stopped.get()
    }

    fn report(&self) {
        let operations = self.unreported.take();
        self.reported.set(self.reported.get() + operations);
        budget::spend_on_terms(operations);
    }

    pub(super) fn is_spent(&self) -> bool {
        remaining(&self.meter.borrow()) == 0
    }

    /// While this holds, a failure says nothing about the question, and must not be remembered.
    pub(super) fn was_stopped(&self) -> bool {
        self.was_stopped.get()
    }

    pub(super) fn done(&self) -> u64 {
        self.reported.get() + self.unreported.get()
    }

    /// Runs `task` on at most `limit` of what is left.
    pub(super) fn within<T>(&self, limit: u64, task: impl FnOnce() -> T) -> T {
        let share = budget::scaled(limit).min(remaining(&self.meter.borrow()));
        let outer = self.meter.replace(Meter::exactly(share));
        let result = task();

        // An operation that was refused for its size was not done, so it costs the others nothing.
        let inner = self.meter.replace(outer);
        self.meter.borrow().charge(inner.spent().min(share));
        result
    }

    /// Runs `task` with a limit of its own, and charges nothing to the present one.
    pub(super) fn afresh<T>(&self, limit: u64, task: impl FnOnce() -> T) -> T {
        let outer = self.meter.replace(Meter::new(limit));
        let result = task();
        self.meter.replace(outer);
        result
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.report();
    }
}
