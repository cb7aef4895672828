//! A function to maximise, and one ascent of it.

use nalgebra::{DMatrix, DVector};

use super::candidate::Candidate;
use crate::budget;
use crate::data::ValueAndGradient;
use crate::definition::{Domain, Point};
use crate::error::{Error, Result};
use crate::inference::optimiser::{
    Coordinates, Diagnosis, DirectionRule, Loss, Scheme, StepRule, minimise,
};
use crate::inference::point::moved;
use crate::inference::work::SearchLimit;

/// Most ascents converge in a few dozen iterations, and one along a curved ridge in a few hundred.
const MAX_ITERATIONS: usize = 400;

/// A mean log-likelihood on a domain, with the metric that steers its ascents and the limit on their work.
#[derive(Clone, Copy)]
pub(crate) struct Objective<'a> {
    pub domain: &'a Domain,
    /// It takes the parameters and then the constants.
    pub function: &'a dyn Fn(&[f64]) -> Result<ValueAndGradient>,
    pub metric: &'a dyn Fn(&[f64]) -> Result<DMatrix<f64>>,
    pub limit: &'a SearchLimit,
}

impl Objective<'_> {
    /// Whether `point` is in the domain, and not on its boundary.
    pub(super) fn is_inside(&self, point: &[f64]) -> bool {
        self.domain.is_interior(&Point::new(point))
    }

    /// The value and gradient, if `point` is inside and they are finite. The work is charged to the limit.
    pub(crate) fn at(&self, point: &[f64]) -> Option<ValueAndGradient> {
        if budget::is_stopped() || !self.is_inside(point) {
            return None;
        }
        let found = self.limit.measure(|| (self.function)(point));
        found.ok().filter(ValueAndGradient::is_finite)
    }

    pub(super) fn value_at(&self, point: &[f64]) -> Option<f64> {
        Some(self.at(point)?.value)
    }

    pub(crate) fn moved(&self, point: &[f64], step: &DVector<f64>) -> Vec<f64> {
        moved(self.domain, point, step)
    }

    /// Ascends from `start`. There is no candidate if the objective has no value there, or the metric no inverse.
    pub(crate) fn ascend(&self, start: &[f64]) -> Option<Candidate> {
        self.ascend_for(MAX_ITERATIONS, start)
    }

    /// The same, for at most so many `iterations`.
    pub(super) fn ascend_for(&self, iterations: usize, start: &[f64]) -> Option<Candidate> {
        let scheme = Scheme {
            coordinates: Coordinates::stretched(self.domain),
            direction: DirectionRule::lbfgs(),
            step: StepRule::ApproximateWolfe,
            damping: 0.0,
        };
        let mut diagnosis = Diagnosis::new(self.domain.dimension, iterations, self.limit);
        let stopped = minimise(Negated(self), start, scheme, &mut diagnosis).ok()?;
        let conclusion = diagnosis.conclude(&stopped);

        let end = stopped.state.here;
        Some(Candidate {
            point: end.position.point,
            value: -end.value,
            ending: conclusion.ending,
            drift: conclusion.drift,
        })
    }
}

/// Minus an objective, since the optimiser minimises.
struct Negated<'a>(&'a Objective<'a>);

impl Loss for Negated<'_> {
    fn at(&self, point: &[f64]) -> Result<ValueAndGradient> {
        let Self(objective) = self;
        match objective.at(point) {
            Some(found) => Ok(-found),
            None => Err(Error::outside("the objective has no finite value there")),
        }
    }

    fn metric(&self, point: &[f64]) -> Result<DMatrix<f64>> {
        let Self(objective) = self;
        objective.limit.measure(|| (objective.metric)(point))
    }
}
