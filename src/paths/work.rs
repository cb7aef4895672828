//! The limit on the work of finding a path. It is counted in steps of arithmetic, so it is the same on every machine.

use std::cell::Cell;

use crate::error::{Cause, Error, Result};

/// About a quarter of a minute of one core.
const MOST: u64 = 2_000_000_000;
/// About two seconds, within which a search among few parameters gives up.
const QUICK: u64 = 250_000_000;
const FEW_PARAMETERS: usize = 3;
/// Where points are so costly that fewer than this would be sampled, a quick search would find nothing.
const LEAST_POINTS: u64 = 2000;
/// The shortest path takes two steps on one element, each with a difference along every axis at each node.
const LEAST_NODES: u64 = 24;
/// A path that has been found may take this many times the limit to get all its digits.
const FINISHING: u64 = 4;

pub(crate) struct Work {
    spent: Cell<u64>,
    limit: Cell<u64>,
    /// The limit for the whole search.
    whole: u64,
}

impl Work {
    /// For a model with `n` parameters, whose connection takes `point_cost` steps at an ordinary point.
    pub(crate) fn new(n: usize, point_cost: u64) -> Self {
        let limit = if n > FEW_PARAMETERS {
            MOST
        } else {
            point_cost.saturating_mul(LEAST_POINTS).clamp(QUICK, MOST)
        };
        Self {
            spent: Cell::new(0),
            limit: Cell::new(limit),
            whole: limit,
        }
    }

    /// Refuses a model so large that not even the shortest path could be found within the limit.
    pub(crate) fn check_size(n: usize, point_cost: u64) -> Result<()> {
        if n <= FEW_PARAMETERS || point_cost.saturating_mul(LEAST_NODES * (n as u64 + 1)) <= MOST {
            return Ok(());
        }
        Err(Error::limit(format!(
            "a path in these {n} parameters is past the limit on work, since the Christoffel symbols have no closed form"
        )))
    }

    pub(crate) fn spent(&self) -> u64 {
        self.spent.get()
    }

    pub(super) fn whole(&self) -> u64 {
        self.whole
    }

    pub(crate) fn left(&self) -> u64 {
        self.limit.get().saturating_sub(self.spent.get())
    }

    /// Each attempt leaves a share of the work for the next, so a search ends with a little unspent.
    pub(super) fn is_nearly_spent(&self) -> bool {
        self.left() < self.whole / 4
    }

    pub(crate) fn charge(&self, steps: u64) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(steps));
        self.afford(0)
    }

    /// Refuses work that is known beforehand to be past the limit.
    pub(crate) fn afford(&self, steps: u64) -> Result<()> {
        if steps < self.left() {
            return Ok(());
        }
        Err(Error::not_computed("the limit on work was reached").caused_by(Cause::Exhausted))
    }

    /// Runs a task that may spend at most `steps`, so that others get their turn.
    pub(crate) fn within<T>(&self, steps: u64, task: impl FnOnce() -> T) -> T {
        self.up_to(self.spent() + steps.min(self.left()), task)
    }

    /// Runs a short task that must be done even if the search has spent everything.
    pub(super) fn besides<T>(&self, steps: u64, task: impl FnOnce() -> T) -> T {
        self.finishing(|| self.within(steps, task))
    }

    /// Runs a task that only adds digits to a path that has been found, and so is unlikely to end in a refusal.
    pub(super) fn finishing<T>(&self, task: impl FnOnce() -> T) -> T {
        self.up_to(FINISHING * self.whole, task)
    }

    fn up_to<T>(&self, limit: u64, task: impl FnOnce() -> T) -> T {
        let before = self.limit.replace(limit);
        let result = task();
        self.limit.set(before);
        result
    }
}
