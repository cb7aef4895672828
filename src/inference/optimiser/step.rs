//! How far to step. Here a *multiple* is of the direction.

use nalgebra::DVector;

use super::state::{Iterate, Loss, State};
use crate::numeric::line_search::{
    Accepted, Backtracking, Trial, Verdict, meets_armijo, secant_length, trust_factor,
};

/// Sixty halvings take a step below the spacing of doubles.
const HALVING: Backtracking = Backtracking {
    shrink: 0.5,
    trials: 60,
};
/// A loss may rise by this share of itself from rounding alone.
const RELATIVE_ROUNDING: f64 = 1e-14;
/// A secant step goes at most this many times as far as the step that it extrapolates from.
const MAX_EXTRAPOLATION: f64 = 8.0;

/// Forty of these shrink a step nearly as far as sixty halvings do, with fewer evaluations.
const WOLFE_BACKTRACKING: Backtracking = Backtracking {
    shrink: 0.4,
    trials: 40,
};
/// This many trials are made whatever they cost.
const FREE_TRIALS: u8 = 2;
/// The greatest step in a stretched coordinate. It changes a scale by a factor of e².
const TRUST_RADIUS: f64 = 2.0;
/// How far the slope may reverse over a step, as a share of the slope before it.
const OVERSHOOT: f64 = 0.8;
/// The error of a mean over rows or an integral, as a share of 1 + its size.
const VALUE_NOISE: f64 = 1e-12;

/// The change in a mean log-likelihood near `value` that means nothing.
pub(crate) fn noise_in(value: f64) -> f64 {
    VALUE_NOISE * (1.0 + value.abs())
}

/// How far to go along a direction. Every rule shortens a step until the loss has a value at its end.
#[derive(Clone, Copy)]
pub(crate) enum StepRule {
    /// This multiple.
    Rate(f64),
    /// So that the divergence between the two ends, which is about half the squared length, is this.
    Divergence(f64),
    /// Backtracking until Armijo's condition holds, and then one secant step towards the minimum on the line.
    ArmijoSecant,
    /// Backtracking until Armijo's condition holds, or else the slopes show that it would if the values had no noise.
    /// That is after the approximate Wolfe conditions of Hager and Zhang (2005). It lets the gradient fall to the
    /// level of its own rounding, where the values alone would stop at the square root of theirs.
    ApproximateWolfe,
}

/// A step that was accepted.
pub(super) struct Step {
    pub change: DVector<f64>,
    pub end: Iterate,
}

impl StepRule {
    /// A step along `direction`, if there is a good one. `is_overdrawn` says when a costly search should give up.
    pub(super) fn along(
        self,
        state: &State<'_, impl Loss>,
        direction: DVector<f64>,
        is_overdrawn: impl Fn() -> bool,
    ) -> Option<Step> {
        let line = Line::new(state, self.trusted(state, direction));
        let accepted = match self {
            Self::Rate(rate) => line.longest_defined(rate),
            Self::Divergence(divergence) => {
                let squared_length = state.squared_length(&line.direction);
                line.longest_defined((2.0 * divergence / squared_length).sqrt())
            }
            Self::ArmijoSecant => line.armijo_secant(),
            Self::ApproximateWolfe => line.approximate_wolfe(is_overdrawn),
        }?;

        Some(Step {
            change: line.direction * accepted.trial.length,
            end: accepted.end,
        })
    }

    /// `direction`, cut down to the trust radius if this rule has one.
    fn trusted(self, state: &State<'_, impl Loss>, direction: DVector<f64>) -> DVector<f64> {
        let Self::ApproximateWolfe = self else {
            return direction;
        };
        let size = state.coordinates.stretched_size(&direction);
        direction * trust_factor(size, TRUST_RADIUS)
    }
}

/// The loss along one direction from the current iterate.
struct Line<'a, L> {
    state: &'a State<'a, L>,
    direction: DVector<f64>,
    /// The loss at the multiple 0, and its slope there, which is negative.
    value: f64,
    slope: f64,
}

impl<'a, L: Loss> Line<'a, L> {
    fn new(state: &'a State<'a, L>, direction: DVector<f64>) -> Self {
        Self {
            state,
            value: state.here.value,
            slope: state.here.gradient.dot(&direction),
            direction,
        }
    }

    fn at(&self, multiple: f64) -> Option<Iterate> {
        self.state.try_step(&(&self.direction * multiple))
    }

    fn slope_at(&self, end: &Iterate) -> f64 {
        end.gradient.dot(&self.direction)
    }

    fn longest_defined(&self, longest: f64) -> Option<Accepted<Iterate>> {
        HALVING.find_map(longest, |multiple| self.at(multiple))
    }

    fn armijo_secant(&self) -> Option<Accepted<Iterate>> {
        let rounding = RELATIVE_ROUNDING * self.value.abs();
        let low_enough = |multiple: f64| {
            let end = self.at(multiple)?;
            meets_armijo(self.value, end.value, multiple * self.slope, rounding).then_some(end)
        };
        let mut accepted = HALVING.find_map(1.0, low_enough)?;

        // Directions stay conjugate only if each step ends near the minimum on its line.
        let first = accepted.trial.length;
        let secant = secant_length(self.slope, first, self.slope_at(&accepted.end));
        let second = secant.min(MAX_EXTRAPOLATION * first);
        if second > 0.0
            && let Some(end) = low_enough(second)
            && end.value <= accepted.end.value + rounding
        {
            accepted.trial.length = second;
            accepted.end = end;
        }
        Some(accepted)
    }

    fn approximate_wolfe(&self, is_overdrawn: impl Fn() -> bool) -> Option<Accepted<Iterate>> {
        let accepted = WOLFE_BACKTRACKING.search(1.0, |Trial { length, rejections }| {
            if rejections >= FREE_TRIALS && is_overdrawn() {
                return Verdict::Abandon;
            }
            match self.at(length) {
                Some(end) if self.meets_approximate_wolfe(length, &end) => Verdict::Accept(end),
                _ => Verdict::Reject,
            }
        })?;

        // A step that is lost in rounding meets the conditions, and achieves nothing.
        let has_moved = accepted.end.position.point != self.state.here.position.point;
        has_moved.then_some(accepted)
    }

    fn meets_approximate_wolfe(&self, multiple: f64, end: &Iterate) -> bool {
        let noise = noise_in(self.value);
        let has_clearly_fallen = meets_armijo(self.value, end.value, multiple * self.slope, -noise);
        let has_not_risen = end.value <= self.value + noise;
        has_clearly_fallen || (has_not_risen && self.slope_at(end) <= -OVERSHOOT * self.slope)
    }
}
