//! How much work a search may do: a policy on top of a [`Meter`].
//!
//! A search makes several runs of an iterative method, and a [`SearchLimit`] bounds them together. But one iteration
//! on a million rows can cost as much as the whole limit, so a run that has begun has a [`RunLimit`] with some grace.

use std::rc::Rc;

use crate::budget::{self, Meter, Stage, Task};

/// The steps of arithmetic that a search in up to three unknowns may take: about a second's worth.
const STEPS: u64 = 80_000_000;

/// What a run may still take once the search's steps are spent.
#[derive(Clone, Copy)]
struct Grace {
    /// It may reach this many iterations.
    iterations: u64,
    /// But it may not cost more than this many of its cheapest, as it would if they came to need raised precision.
    cheapest_iterations: u64,
}

const USUAL_GRACE: Grace = Grace {
    iterations: 20,
    cheapest_iterations: 100,
};
const BRIEF_GRACE: Grace = Grace {
    iterations: 2,
    cheapest_iterations: 4,
};

/// A search in more unknowns takes more iterations, and each costs more.
fn steps_for(unknowns: usize) -> u64 {
    let excess = (unknowns as u64).saturating_sub(2).max(1);
    STEPS.saturating_mul(excess.saturating_pow(2))
}

/// The limit on the work of one search. What is charged to it is also reported as progress.
pub(super) struct SearchLimit {
    meter: Meter,
    grace: Grace,
    unknowns: usize,
    /// Shared with the limits on the later stages of the same search.
    progress: Rc<Task>,
}

impl SearchLimit {
    pub(super) fn begin(unknowns: usize) -> Self {
        Self::begin_costly(unknowns, 0)
    }

    /// For a search in which one evaluation takes `cost` steps. The limit is the same, but the progress that is
    /// reported allows for the grace.
    pub(super) fn begin_costly(unknowns: usize, cost: u64) -> Self {
        let meter = Meter::new(steps_for(unknowns));

        // A second stage may take as much again.
        let of_stages = meter.limit().saturating_mul(2);
        let total = of_stages.saturating_add(cost.saturating_mul(USUAL_GRACE.iterations));
        Self {
            meter,
            grace: USUAL_GRACE,
            unknowns,
            progress: Rc::new(Task::begin(Stage::Searching, total)),
        }
    }

    fn next_stage(&self, meter: Meter, grace: Grace) -> Self {
        Self {
            meter,
            grace,
            unknowns: self.unknowns,
            progress: Rc::clone(&self.progress),
        }
    }

    /// For a stage with a whole limit of its own.
    pub(super) fn renewed(&self) -> Self {
        self.next_stage(Meter::new(steps_for(self.unknowns)), USUAL_GRACE)
    }

    /// For the last few steps of a search, which are of use only if it is near its end.
    pub(super) fn for_finishing(&self) -> Self {
        self.next_stage(Meter::new(steps_for(self.unknowns)), BRIEF_GRACE)
    }

    /// For a stage that may take as long as this one has, and at least as long as the smallest search.
    pub(super) fn as_much_again(&self) -> Self {
        let wanted = self.meter.spent().max(budget::scaled(STEPS));
        self.next_stage(Meter::exactly(wanted.min(self.meter.limit())), self.grace)
    }

    /// Does `work`, and charges its arithmetic.
    pub(super) fn measure<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.meter.spent();
        let result = self.meter.measure(work);
        self.progress.advance(self.meter.spent() - before);
        result
    }

    /// Whether no new run should begin.
    pub(super) fn is_spent(&self) -> bool {
        self.meter.is_spent()
    }
}

/// What one run of an iterative method may take of a [`SearchLimit`].
pub(super) struct RunLimit<'a> {
    search: &'a SearchLimit,
    iterations: u64,
    /// What the search had spent when the run began.
    spent_before_run: u64,
    /// And when the current iteration began.
    spent_before_iteration: u64,
    cheapest_iteration: u64,
}

impl<'a> RunLimit<'a> {
    pub(super) fn new(search: &'a SearchLimit) -> Self {
        let spent = search.meter.spent();
        Self {
            search,
            iterations: 0,
            spent_before_run: spent,
            spent_before_iteration: spent,
            cheapest_iteration: u64::MAX,
        }
    }

    pub(super) fn end_iteration(&mut self) {
        let spent = self.search.meter.spent();
        let cost = spent - self.spent_before_iteration;
        self.cheapest_iteration = self.cheapest_iteration.min(cost);
        self.spent_before_iteration = spent;
        self.iterations += 1;
    }

    /// Whether even the current iteration should be cut short. A caller who has cancelled gives no grace.
    pub(super) fn is_overdrawn(&self) -> bool {
        let SearchLimit { meter, grace, .. } = self.search;
        let spent = meter.spent() - self.spent_before_run;
        let allowed = grace
            .cheapest_iterations
            .saturating_mul(self.cheapest_iteration);
        meter.is_spent() && (spent > allowed || budget::is_stopped())
    }

    /// Whether no new iteration should begin.
    pub(super) fn is_over(&self) -> bool {
        let is_past_grace = self.iterations >= self.search.grace.iterations;
        self.is_overdrawn() || (self.search.is_spent() && is_past_grace)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::error::Error;

    /// How many iterations a run is allowed, if `cost` gives the steps of each.
    fn iterations_allowed(cost: impl Fn(u64) -> u64) -> u64 {
        let search = SearchLimit::begin(1);
        let mut run = RunLimit::new(&search);
        while !run.is_over() {
            search.measure(|| budget::spend(cost(run.iterations) as usize));
            run.end_iteration();
        }
        run.iterations
    }

    #[test]
    fn a_run_has_grace_only_if_its_iterations_are_evenly_costly() {
        assert_eq!(iterations_allowed(|_| STEPS / 50), 50);
        assert_eq!(iterations_allowed(|_| STEPS), USUAL_GRACE.iterations);
        assert_eq!(iterations_allowed(|done| 1 + done * STEPS), 2);
    }

    #[test]
    fn the_limit_follows_the_effort() {
        let work = || Ok::<_, Error>(iterations_allowed(|_| STEPS / 50));
        assert_eq!(Budget::new().effort(2.0).run(work), Ok(100));
    }
}
