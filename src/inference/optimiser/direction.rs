//! Which way to step.

use std::collections::VecDeque;

use nalgebra::{DMatrix, DVector};

use super::state::{Iterate, Loss, State, singular_metric};
use crate::error::Result;
use crate::numeric::linear::damped_solve;

/// The steps that L-BFGS remembers.
const MEMORY: usize = 12;
/// Where the natural step is longer than this, the curvature seen so far says nothing of the next step.
const FAR: f64 = 0.5;
/// The multiples of the metric that are added to a Hessian, in turn, until it is positive definite.
const HESSIAN_SHIFTS: [f64; 5] = [0.0, 0.1, 1.0, 10.0, 1e3];

/// How the natural step becomes a direction, with what the method remembers of earlier steps.
pub(crate) enum DirectionRule {
    /// −∇L, which here also stands in for the natural step.
    Gradient,
    NaturalGradient,
    Conjugate(Option<Previous>),
    Newton,
    Lbfgs(Lbfgs),
}

impl DirectionRule {
    /// Conjugate gradients by the rule of Polak and Ribière (1969), with the metric as the preconditioner.
    pub(crate) fn conjugate() -> Self {
        Self::Conjugate(None)
    }

    /// L-BFGS (Nocedal, 1980), with the inverse metric as the first guess at the inverse Hessian. It corrects the
    /// natural step where the observed information is far from the expected.
    pub(crate) fn lbfgs() -> Self {
        Self::Lbfgs(Lbfgs::default())
    }

    /// A direction in which the loss falls.
    pub(super) fn choose(&mut self, state: &State<'_, impl Loss>) -> Result<DVector<f64>> {
        let natural = state.natural_step()?;
        let gradient = &state.here.gradient;
        let or_natural = |direction: Option<DVector<f64>>| match direction {
            Some(direction) if direction.dot(gradient) < 0.0 => direction,
            _ => natural.clone(),
        };

        match self {
            Self::Gradient | Self::NaturalGradient => Ok(natural.clone()),
            Self::Newton => Ok(or_natural(newton(state)?)),
            Self::Lbfgs(lbfgs) => lbfgs.direction(state),
            Self::Conjugate(previous) => {
                let conjugate = previous
                    .as_ref()
                    .map(|own| own.conjugate(gradient, natural));
                let direction = or_natural(conjugate);
                *previous = Some(Previous {
                    gradient: gradient.clone(),
                    natural_step: natural.clone(),
                    direction: direction.clone(),
                });
                Ok(direction)
            }
        }
    }

    /// Learns from the `step` that led from `before` to `after`.
    pub(super) fn learn(&mut self, step: &DVector<f64>, before: &Iterate, after: &Iterate) {
        if let Self::Lbfgs(lbfgs) = self {
            lbfgs.remember(SecantPair {
                step: step.clone(),
                gradient_change: &after.gradient - &before.gradient,
            });
        }
    }

    /// Forgets the curvature that led to a direction with no good step. Says whether there was any to forget.
    pub(super) fn restart(&mut self) -> bool {
        match self {
            Self::Lbfgs(lbfgs) => !std::mem::take(&mut lbfgs.pairs).is_empty(),
            _ => false,
        }
    }
}

/// Newton's step, if enough of the metric can be added to make the Hessian positive definite.
fn newton(state: &State<'_, impl Loss>) -> Result<Option<DVector<f64>>> {
    let hessian = state.loss.hessian(&state.here, &state.metric)?;
    let factor = HESSIAN_SHIFTS
        .into_iter()
        .find_map(|shift| (&hessian + &state.metric * shift).cholesky());
    Ok(factor.map(|factor| -factor.solve(&state.here.gradient)))
}

/// The last iteration of conjugate gradients.
pub(crate) struct Previous {
    gradient: DVector<f64>,
    natural_step: DVector<f64>,
    direction: DVector<f64>,
}

impl Previous {
    /// The next direction, n + β × the last one, for the natural step n. Here β = ∇L·(n − n′)/(∇L′·n′), where a prime
    /// marks the last iteration. A negative β is taken as zero, which restarts the method.
    fn conjugate(&self, gradient: &DVector<f64>, natural_step: &DVector<f64>) -> DVector<f64> {
        let change = natural_step - &self.natural_step;
        let share = gradient.dot(&change) / self.gradient.dot(&self.natural_step);
        &self.direction * share.max(0.0) + natural_step
    }
}

/// A step, and the change in the gradient over it.
struct SecantPair {
    step: DVector<f64>,
    gradient_change: DVector<f64>,
}

impl SecantPair {
    /// The product sᵀy of the step and the gradient's change. It is positive where the loss is convex along the step.
    fn curvature(&self) -> f64 {
        self.step.dot(&self.gradient_change)
    }
}

/// The memory of L-BFGS.
#[derive(Default)]
pub(crate) struct Lbfgs {
    /// Newest first.
    pairs: VecDeque<SecantPair>,
    /// Whether the latest direction was chosen [`FAR`] from a minimum.
    is_far: bool,
}

impl Lbfgs {
    fn direction(&mut self, state: &State<'_, impl Loss>) -> Result<DVector<f64>> {
        let natural = state.representable_step()?;
        self.is_far = state.length(&natural) > FAR;
        if self.is_far {
            return Ok(natural);
        }

        self.solve(&state.metric, -&state.here.gradient)
            .ok_or_else(singular_metric)
    }

    /// The estimate of the inverse Hessian times `vector`, by the two-loop recursion.
    fn solve(&self, metric: &DMatrix<f64>, mut vector: DVector<f64>) -> Option<DVector<f64>> {
        let mut shares = Vec::with_capacity(self.pairs.len());
        for pair in &self.pairs {
            let share = pair.step.dot(&vector) / pair.curvature();
            vector -= &pair.gradient_change * share;
            shares.push(share);
        }

        let mut solution = damped_solve(metric, &vector, 0.0)?;
        for (pair, share) in self.pairs.iter().zip(shares).rev() {
            let correction = share - pair.gradient_change.dot(&solution) / pair.curvature();
            solution += &pair.step * correction;
        }
        Some(solution)
    }

    /// Only pairs of positive curvature keep the estimate positive definite.
    fn remember(&mut self, pair: SecantPair) {
        if self.is_far {
            self.pairs.clear();
        } else if pair.curvature() > 0.0 {
            self.pairs.push_front(pair);
            self.pairs.truncate(MEMORY);
        }
    }
}
