//! The estimate of Firth (1993): the root of ∇(log-likelihood) = g·bias, which has no first-order bias itself.
//!
//! In general that equation is not the gradient of anything, so there is no value for a line search to compare. It is
//! solved by damped Fisher scoring, and near the root by Newton's method. Lengths are in the metric of one observation.

use nalgebra::{DMatrix, DVector};

use crate::analysis::first_order_bias;
use crate::data::Design;
use crate::definition::Point;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::inference::maximum::{Objective, OrthonormalFrame, is_attracting};
use crate::inference::point::{along_axis, describe};
use crate::inference::work::RunLimit;
use crate::numeric::line_search::{Backtracking, trust_factor};
use crate::numeric::linear::damped_solve;

const MAX_ITERATIONS: usize = 200;

// These three are lengths of the scoring step.

/// Below this, the root is reached.
const CONVERGED: f64 = 1e-10;
/// Below this, Newton's method will finish in a step or two, so it goes on even if the work is spent.
const CLOSING: f64 = 1e-6;
/// Below this, Newton's step is worth trying.
const NEAR: f64 = 0.1;

/// The length of the differences that give the Jacobian for Newton's step.
const DIFFERENCE: f64 = 1e-6;
/// Newton's step is kept if it shortens the scoring step by this factor.
const CONTRACTION: f64 = 0.5;

/// The longest scoring step.
const TRUST_RADIUS: f64 = 0.5;
/// The greatest share of a scoring step that is taken. Whole steps can circle the root, as they ignore how the bias moves.
const DAMPING: f64 = 0.8;
/// For a step that leaves the model.
const HALVING: Backtracking = Backtracking {
    shrink: 0.5,
    trials: 30,
};

/// The step of Fisher scoring from a point: g⁻¹∇(mean log-likelihood) less the bias. It vanishes at the root.
struct Scoring {
    step: DVector<f64>,
    length: f64,
    metric: DMatrix<f64>,
}

/// Firth's equation for one sample.
pub(super) struct Firth<'a> {
    pub engine: &'a Engine,
    pub objective: &'a Objective<'a>,
    pub design: &'a Design,
    /// The total weight of the rows. The estimate's bias is that from one observation, divided by this.
    pub observations: f64,
}

impl Firth<'_> {
    /// The root that is reached from `point`.
    pub(super) fn solve(&self, mut point: Vec<f64>) -> Result<Vec<f64>> {
        // A model that has no bias is refused for that reason, and not as a search that failed.
        self.bias(&point)?;
        let mut limit = RunLimit::new(self.objective.limit);

        for _ in 0..MAX_ITERATIONS {
            let Some(here) = self.scoring(&point) else {
                break;
            };
            if here.length < CONVERGED {
                if self.is_root(&point, &here.metric) {
                    return Ok(point);
                }
                break;
            }
            if limit.is_over() && here.length > CLOSING {
                break;
            }

            let Some(next) = self.next_point(&point, &here) else {
                break;
            };
            point = next;
            limit.end_iteration();
        }

        Err(Error::not_computed(format!(
            "the search for Firth's estimate did not converge, and stopped near {}",
            describe(self.objective.domain, &point)
        )))
    }

    /// The bias from one observation.
    fn bias(&self, point: &[f64]) -> Result<DVector<f64>> {
        first_order_bias(self.engine, &Point::new(point), self.design)
    }

    fn scoring(&self, point: &[f64]) -> Option<Scoring> {
        let limit = self.objective.limit;
        let gradient = self.objective.at(point)?.gradient;
        let metric = limit.measure(|| (self.objective.metric)(point)).ok()?;
        let bias = limit.measure(|| self.bias(point)).ok()?;

        let step = damped_solve(&metric, &gradient, 0.0)? - bias / self.observations;
        Some(Scoring {
            length: step.dot(&(&metric * &step)).sqrt(),
            step,
            metric,
        })
    }

    fn next_point(&self, point: &[f64], here: &Scoring) -> Option<Vec<f64>> {
        if here.length < NEAR
            && let Some(next) = self.by_newton(point, here)
        {
            return Some(next);
        }
        self.by_scoring(point, here)
    }

    /// The end of Newton's step, if it comes much nearer to the root.
    fn by_newton(&self, point: &[f64], here: &Scoring) -> Option<Vec<f64>> {
        let n = here.step.len();

        // Minus the Jacobian of the scoring step.
        let mut falls = Vec::new();
        for axis in 0..n {
            let change = DIFFERENCE / here.metric[(axis, axis)].sqrt();
            let beside = self.objective.moved(point, &along_axis(n, axis, change));
            falls.push((&here.step - self.scoring(&beside)?.step) / change);
        }

        let step = DMatrix::from_columns(&falls).lu().solve(&here.step)?;
        let next = self.objective.moved(point, &step);
        let has_contracted = self.scoring(&next)?.length < CONTRACTION * here.length;
        has_contracted.then_some(next)
    }

    /// The end of the damped scoring step, shortened until the next one can be computed.
    fn by_scoring(&self, point: &[f64], here: &Scoring) -> Option<Vec<f64>> {
        let longest = trust_factor(here.length, TRUST_RADIUS).min(DAMPING);
        let accepted = HALVING.find_map(longest, |share| {
            let next = self.objective.moved(point, &(&here.step * share));
            self.scoring(&next).map(|_| next)
        })?;
        Some(accepted.end)
    }

    /// Whether the adjusted score behaves about `point` as a gradient does about a maximum. Near a boundary or on a
    /// plateau it is small without that.
    fn is_root(&self, point: &[f64], metric: &DMatrix<f64>) -> bool {
        let adjusted_score = |offset: &DVector<f64>| {
            let scoring = self.scoring(&self.objective.moved(point, offset))?;
            Some(metric * scoring.step)
        };
        let frame = OrthonormalFrame::new(metric.clone(), point);
        frame.is_some_and(|frame| is_attracting(&frame, &adjusted_score))
    }
}
