//! How far to go along a direction: the one line search, and the rules that it is used with.
//!
//! [`Backtracking`] tries shorter and shorter steps until the caller accepts one. To lower a function, the test is
//! [`meets_armijo`]. To stay in a domain, it is whether the function has a value. [`trust_factor`] bounds the first
//! step, and [`secant_length`] improves the accepted one. Nocedal and Wright (2006), chapter 3, describe them all.
//!
//! A step's *length* is a multiple of the direction, so Newton's own step has the length 1.

use crate::budget;

/// The share of the predicted fall that a step must achieve. It is small so that a full Newton step passes.
const SUFFICIENT_DECREASE: f64 = 1e-4;

/// A schedule of trial steps, each a fixed share of the one before (Armijo, 1966).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Backtracking {
    /// That share, between 0 and 1.
    pub shrink: f64,
    /// The most steps to try.
    pub trials: u8,
}

/// One step of a schedule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trial {
    pub length: f64,
    /// How many longer steps were rejected before it.
    pub rejections: u8,
}

/// What the caller makes of a trial.
pub(crate) enum Verdict<T> {
    /// Take this step. It carries whatever was computed at its end, so that nothing is computed twice.
    Accept(T),
    /// Try a shorter step.
    Reject,
    /// No shorter step is worth trying, as when the work is spent or the step is lost in rounding.
    Abandon,
}

/// The step that a search ended on.
#[derive(Debug, PartialEq)]
pub(crate) struct Accepted<T> {
    pub trial: Trial,
    /// What the caller computed at its end.
    pub end: T,
}

impl Backtracking {
    /// The first step, from `longest` down, that `judge` accepts. There is none once the work is cancelled.
    pub(crate) fn search<T>(
        self,
        longest: f64,
        mut judge: impl FnMut(Trial) -> Verdict<T>,
    ) -> Option<Accepted<T>> {
        for rejections in 0..self.trials {
            if budget::is_stopped() {
                break;
            }

            let length = longest * self.shrink.powi(rejections.into());
            let trial = Trial { length, rejections };
            match judge(trial) {
                Verdict::Accept(end) => return Some(Accepted { trial, end }),
                Verdict::Reject => {}
                Verdict::Abandon => break,
            }
        }
        None
    }

    /// The first step, from `longest` down, for whose length `attempt` gives something.
    pub(crate) fn find_map<T>(
        self,
        longest: f64,
        mut attempt: impl FnMut(f64) -> Option<T>,
    ) -> Option<Accepted<T>> {
        self.search(longest, |trial| {
            attempt(trial.length).map_or(Verdict::Reject, Verdict::Accept)
        })
    }
}

/// Armijo's condition: whether a function fell enough in going from the value `before` to `after`.
///
/// `predicted` is the change to first order, gradient · step, which is negative. `slack` is added to the highest value
/// that passes: a positive one forgives rounding, and a negative one asks for a fall that rounding cannot explain.
pub(crate) fn meets_armijo(before: f64, after: f64, predicted: f64, slack: f64) -> bool {
    after <= before + SUFFICIENT_DECREASE * predicted + slack
}

/// The length at which the slope along a line vanishes, if it changes linearly from `first_slope` at the length 0 to
/// `slope` at `length`. For a quadratic that is its minimum. It is negative or infinite where the line is not convex.
pub(crate) fn secant_length(first_slope: f64, length: f64, slope: f64) -> f64 {
    length * first_slope / (first_slope - slope)
}

/// The factor, at most 1, that brings a step of this `size` within a trust region's `radius`.
pub(crate) fn trust_factor(size: f64, radius: f64) -> f64 {
    (radius / size).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::error::Error;

    const HALVING: Backtracking = Backtracking {
        shrink: 0.5,
        trials: 10,
    };

    #[test]
    fn armijo_rejects_a_step_that_only_crosses_the_valley() {
        // For x² at 1, the direction −8 has the slope −16. The length 1/4 ends at −1, which is no lower.
        let accepted = HALVING.find_map(1.0, |length| {
            let x = 1.0 - 8.0 * length;
            meets_armijo(1.0, x * x, -16.0 * length, 0.0).then_some(x)
        });

        let trial = Trial {
            length: 0.125,
            rejections: 3,
        };
        assert_eq!(accepted, Some(Accepted { trial, end: 0.0 }));
    }

    #[test]
    fn slack_forgives_rounding_or_rules_it_out() {
        assert!(meets_armijo(1.0, 1.0 + 1e-15, -1e-20, 1e-14));
        assert!(!meets_armijo(1.0, 1.0 - 1e-15, -1e-20, -1e-14));
        assert!(!meets_armijo(1.0, f64::NAN, -1.0, 1.0));
    }

    #[test]
    fn a_search_ends_with_its_schedule_or_when_abandoned() {
        let mut lengths = Vec::new();
        let exhausted = HALVING.find_map(4.0, |length| {
            lengths.push(length);
            None::<()>
        });
        assert_eq!(exhausted, None);
        assert_eq!(lengths.len(), 10);
        assert_eq!(lengths[..3], [4.0, 2.0, 1.0]);

        let abandoned = HALVING.search(1.0, |trial| match trial.rejections {
            0 => Verdict::Reject,
            1 => Verdict::Abandon,
            _ => Verdict::Accept(()),
        });
        assert_eq!(abandoned, None);
    }

    #[test]
    fn a_cancelled_search_tries_no_more() {
        let budget = Budget::new();
        let mut tried = 0;
        let result = budget.run(|| {
            HALVING.find_map(1.0, |_| {
                tried += 1;
                budget.canceller().cancel();
                None::<()>
            });
            Ok::<(), Error>(())
        });

        assert!(result.is_err());
        assert_eq!(tried, 1);
    }

    #[test]
    fn the_secant_finds_the_minimum_of_a_quadratic() {
        // (t − 3)² has the slope −6 at 0, and −4 at 1.
        assert_eq!(secant_length(-6.0, 1.0, -4.0), 3.0);
        assert!(secant_length(-6.0, 1.0, -8.0) < 0.0);
    }

    #[test]
    fn only_a_step_beyond_the_radius_is_cut() {
        assert_eq!(trust_factor(8.0, 2.0), 0.25);
        assert_eq!(trust_factor(1.0, 2.0), 1.0);
        assert_eq!(trust_factor(0.0, 2.0), 1.0);
    }
}
