//! How much work one integration may take.

use super::failure::{Failure, Outcome};
use crate::budget::{self, Meter, Stage, Task};

/// The steps of arithmetic for one variable, for two, and for more. A thousand million take about two seconds.
const STEPS_IN_ONE_VARIABLE: u64 = 200_000_000;
const STEPS_IN_TWO_VARIABLES: u64 = 500_000_000;
const STEPS_IN_MORE_VARIABLES: u64 = 1_000_000_000;
/// A tape may run in tens of nanoseconds, so the meter is charged only after this many steps: a few milliseconds.
/// Most integrals end sooner, and so never report progress.
const STEPS_PER_CHARGE: u64 = 1 << 21;

/// The meter of one integration. It counts all the arithmetic that its thread does.
pub(super) struct Work {
    meter: Meter,
    /// The thread's count of steps when the meter was last charged.
    charged_at: u64,
    /// The steps after that at which it is charged again.
    interval: u64,
    task: Option<Task>,
}

impl Work {
    pub(super) fn new(variables: usize) -> Self {
        let meter = Meter::new(match variables {
            0 | 1 => STEPS_IN_ONE_VARIABLE,
            2 => STEPS_IN_TWO_VARIABLES,
            _ => STEPS_IN_MORE_VARIABLES,
        });
        Self {
            interval: meter.left().min(STEPS_PER_CHARGE),
            meter,
            charged_at: budget::so_far(),
            task: None,
        }
    }

    /// Counts `steps` beyond those that count themselves. It fails, for good, once the work is spent or stopped.
    #[inline]
    pub(super) fn spend(&mut self, steps: usize) -> Outcome<()> {
        budget::spend(steps);
        let uncharged = budget::so_far().wrapping_sub(self.charged_at);
        if uncharged < self.interval {
            return Ok(());
        }
        self.charge(uncharged)
    }

    #[cold]
    fn charge(&mut self, steps: u64) -> Outcome<()> {
        self.meter.charge(steps);
        self.charged_at = self.charged_at.wrapping_add(steps);
        self.interval = self.meter.left().min(STEPS_PER_CHARGE);
        if self.interval == 0 {
            return Err(Failure::Exhausted);
        }

        let begin = || Task::begin(Stage::Integrating, self.meter.limit());
        self.task
            .get_or_insert_with(begin)
            .reach(self.meter.spent());
        Ok(())
    }
}
