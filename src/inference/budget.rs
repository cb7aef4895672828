//! The limit on the work of one search.

use std::cell::Cell;

use crate::budget::counted;

/// The steps of arithmetic that a search in up to three unknowns may take: about a second's worth.
const STEPS: u64 = 80_000_000;

/// What a method that has begun may still take once its budget is spent.
#[derive(Clone, Copy)]
struct Grace {
    /// One iteration on many rows can cost a whole budget, so it gets this many.
    iterations: usize,
    /// But not if together they cost more than this many of its cheapest, as those that need raised precision do.
    cheap_iterations: u64,
}

const USUAL: Grace = Grace {
    iterations: 20,
    cheap_iterations: 100,
};
const BRIEF: Grace = Grace {
    iterations: 2,
    cheap_iterations: 4,
};

pub(super) struct Budget {
    limit: u64,
    grace: Grace,
    spent: Cell<u64>,
}

impl Budget {
    /// A search in more unknowns takes more iterations, and each costs more.
    pub(super) fn for_unknowns(count: usize) -> Self {
        let factor = (count as u64).saturating_sub(2).max(1).pow(2);
        Self {
            limit: STEPS * factor,
            grace: USUAL,
            spent: Cell::new(0),
        }
    }

    /// For the last few steps of a search, which are of use only if it is near its end.
    pub(super) fn for_finishing(count: usize) -> Self {
        Self {
            grace: BRIEF,
            ..Self::for_unknowns(count)
        }
    }

    /// For a second search, which may take as long as this one has.
    pub(super) fn as_much_again(&self) -> Self {
        Self {
            limit: self.spent.get().clamp(STEPS, self.limit),
            grace: self.grace,
            spent: Cell::new(0),
        }
    }

    pub(super) fn charge<T>(&self, work: impl FnOnce() -> T) -> T {
        let (result, steps) = counted(work);
        self.spent.set(self.spent.get() + steps);
        result
    }

    pub(super) fn is_spent(&self) -> bool {
        self.spent.get() > self.limit
    }
}

/// What one run of an iterative method may take of a budget.
pub(super) struct Allowance<'a> {
    budget: &'a Budget,
    iterations: usize,
    /// What had been spent when the run began, and when its current iteration did.
    at_start: u64,
    at_iteration: u64,
    cheapest: u64,
}

impl<'a> Allowance<'a> {
    pub(super) fn new(budget: &'a Budget) -> Self {
        let spent = budget.spent.get();
        Self {
            budget,
            iterations: 0,
            at_start: spent,
            at_iteration: spent,
            cheapest: u64::MAX,
        }
    }

    pub(super) fn end_iteration(&mut self) {
        let spent = self.budget.spent.get();
        self.cheapest = self.cheapest.min(spent - self.at_iteration);
        self.at_iteration = spent;
        self.iterations += 1;
    }

    /// Whether even the current iteration should be cut short.
    pub(super) fn is_overdrawn(&self) -> bool {
        let spent = self.budget.spent.get() - self.at_start;
        self.budget.is_spent()
            && spent
                > self
                    .cheapest
                    .saturating_mul(self.budget.grace.cheap_iterations)
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_overdrawn()
            || (self.budget.is_spent() && self.iterations >= self.budget.grace.iterations)
    }
}
