//! How much work one path may take, and how the parts of a search share it.

use crate::budget::{self, Meter, Stage, Task};
use crate::error::{Cause, Error, Result};

/// The limit for a large or costly model: about a quarter of a minute of one core.
const MOST_STEPS: u64 = 2_000_000_000;
/// About two seconds, within which a search among few parameters gives up.
const QUICK_STEPS: u64 = 250_000_000;
const FEW_PARAMETERS: usize = 3;
/// Where points are so costly that fewer than this would be sampled, a quick search would find nothing.
const LEAST_POINTS: u64 = 2000;
/// The cheapest search takes two Newton steps on one element, and so samples about this many nodes. Each also needs a
/// difference along every axis.
const LEAST_NODES: u64 = 24;
/// A path that has been found may take this many times the limit to get all its digits.
const FINISHING: u64 = 4;
/// Progress is reported about every ten milliseconds.
const STEPS_PER_REPORT: u64 = 1 << 20;

/// The meter of one search.
pub(super) struct Work {
    meter: Meter,
    /// The limit for the whole search. The meter's own changes with the part that is under way.
    whole: u64,
    /// The same, but no less than at the usual effort. Less effort must not weaken the checks on an answer.
    whole_for_checks: u64,
    task: Task,
}

impl Work {
    /// For a model with `n` parameters, whose connection takes `point_cost` steps at an ordinary point.
    pub(super) fn new(n: usize, point_cost: u64) -> Self {
        let usual = if n > FEW_PARAMETERS {
            MOST_STEPS
        } else {
            let for_points = point_cost.saturating_mul(LEAST_POINTS);
            for_points.clamp(QUICK_STEPS, MOST_STEPS)
        };

        let meter = Meter::new(usual);
        let whole = meter.limit();
        Self {
            meter,
            whole,
            whole_for_checks: whole.max(usual),
            task: Task::begin(Stage::Searching, whole),
        }
    }

    /// Refuses a model so large that not even the shortest path could be found within the limit.
    pub(super) fn check_size(n: usize, point_cost: u64) -> Result<()> {
        let least_steps = point_cost.saturating_mul(LEAST_NODES * (n as u64 + 1));
        if n <= FEW_PARAMETERS || least_steps <= budget::scaled(MOST_STEPS) {
            return Ok(());
        }
        Err(Error::limit(format!(
            "a path in these {n} parameters is past the limit on work, since the Christoffel symbols have no closed form"
        )))
    }

    pub(super) fn spent(&self) -> u64 {
        self.meter.spent()
    }

    pub(super) fn left(&self) -> u64 {
        self.meter.left()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.meter.is_spent()
    }

    /// Each attempt leaves a share of the work for the next, so a search ends with a little unspent.
    pub(super) fn is_nearly_spent(&self) -> bool {
        self.left() < self.whole / 4
    }

    /// Counts work that has been done, and fails if none is left.
    pub(super) fn charge(&self, steps: u64) -> Result<()> {
        let reports = self.spent() / STEPS_PER_REPORT;
        self.meter.charge(steps);
        if self.spent() / STEPS_PER_REPORT > reports {
            self.task.reach(self.spent());
        }
        self.afford(0)
    }

    /// Refuses work that is known beforehand to be past the limit.
    pub(super) fn afford(&self, steps: u64) -> Result<()> {
        if steps < self.left() {
            return Ok(());
        }
        Err(Error::not_computed("the limit on work was reached").caused_by(Cause::Exhausted))
    }

    /// Runs a task that may spend at most `steps`, so that others get their turn.
    pub(super) fn within<T>(&self, steps: u64, task: impl FnOnce() -> T) -> T {
        self.meter.within(steps, task)
    }

    /// Runs a task that only adds digits to a path that has been found, and so is unlikely to end in a refusal.
    pub(super) fn finishing<T>(&self, task: impl FnOnce() -> T) -> T {
        self.meter.up_to(FINISHING * self.whole, task)
    }

    /// Runs a check of at most `steps`, which must be made even if the search has spent everything.
    pub(super) fn checking<T>(&self, steps: u64, task: impl FnOnce() -> T) -> T {
        let limit = FINISHING * self.whole_for_checks;
        self.meter.up_to(limit, || self.within(steps, task))
    }

    /// The steps that a check gets if it may be a good part of a whole search.
    pub(super) fn long_check(&self) -> u64 {
        self.whole_for_checks / 4
    }
}
