//! Firth's estimate: the root of ∇(log-likelihood) = g·bias.

use nalgebra::{DMatrix, DVector};

use super::ascent::{Climb, damped_solve, describe};
use super::budget::Allowance;
use super::maximum::{Frame, is_attracting, shifted};
use crate::analysis::bias::bias;
use crate::data::Design;
use crate::definition::Point;
use crate::engine::Engine;
use crate::error::{Error, Result};

const MAX_STEPS: usize = 200;
/// The length of a scoring step, in the metric, at which to stop, and below which Newton's step is tried.
const CONVERGED: f64 = 1e-10;
const NEAR: f64 = 0.1;
/// The length of the differences that give Newton's step.
const NUDGE: f64 = 1e-6;
/// A scoring step is cut to this length, and to this share of itself.
const MAX_LENGTH: f64 = 0.5;
const DAMPING: f64 = 0.8;
const MAX_HALVINGS: i32 = 30;

/// The step of Fisher scoring from a point.
struct Scoring {
    step: DVector<f64>,
    length: f64,
    metric: DMatrix<f64>,
}

pub(super) struct Firth<'a> {
    pub engine: &'a Engine,
    pub climb: &'a Climb<'a>,
    pub design: &'a Design,
    pub observations: f64,
}

impl Firth<'_> {
    fn scoring(&self, point: &[f64]) -> Option<Scoring> {
        let (_, gradient) = self.climb.at(point)?;
        let metric = self
            .climb
            .budget
            .charge(|| (self.climb.metric)(point))
            .ok()?;
        let bias = self
            .climb
            .budget
            .charge(|| bias(self.engine, &Point::new(point), self.design))
            .ok()?;

        let step = damped_solve(&metric, &gradient, 0.0)? - bias / self.observations;
        Some(Scoring {
            length: step.dot(&(&metric * &step)).sqrt(),
            step,
            metric,
        })
    }

    fn moved(&self, point: &[f64], step: &DVector<f64>) -> Vec<f64> {
        self.climb.domain.wrapped(shifted(point, step))
    }

    /// The end of Newton's step, if it comes much nearer to the root.
    fn newton(&self, point: &[f64], here: &Scoring) -> Option<Vec<f64>> {
        let n = here.step.len();
        let slope = |axis: usize| {
            let mut nudge = DVector::zeros(n);
            nudge[axis] = NUDGE / here.metric[(axis, axis)].sqrt();
            Some((&here.step - self.scoring(&self.moved(point, &nudge))?.step) / nudge[axis])
        };

        let jacobian = DMatrix::from_columns(&(0..n).map(slope).collect::<Option<Vec<_>>>()?);
        let trial = self.moved(point, &jacobian.lu().solve(&here.step)?);
        (self.scoring(&trial)?.length < 0.5 * here.length).then_some(trial)
    }

    fn damped(&self, point: &[f64], here: &Scoring) -> Option<Vec<f64>> {
        let share = (MAX_LENGTH / here.length).min(DAMPING);
        (0..MAX_HALVINGS)
            .map(|halvings| self.moved(point, &(&here.step * (share * 0.5f64.powi(halvings)))))
            .find(|trial| self.scoring(trial).is_some())
    }

    /// Whether the adjusted score behaves about `point` as a gradient does about a maximum. Near a boundary or on a
    /// plateau it is small without that.
    fn is_root(&self, point: &[f64], metric: &DMatrix<f64>) -> bool {
        let score =
            |offset: &DVector<f64>| Some(metric * self.scoring(&self.moved(point, offset))?.step);
        Frame::new(metric.clone(), point).is_some_and(|frame| is_attracting(&frame, &score))
    }

    /// By scoring steps, and near the root by Newton's.
    pub(super) fn solve(&self, mut point: Vec<f64>) -> Result<Vec<f64>> {
        bias(self.engine, &Point::new(&point[..]), self.design)?;

        let mut allowance = Allowance::new(self.climb.budget);
        for _ in 0..MAX_STEPS {
            let Some(here) = self.scoring(&point) else {
                break;
            };
            if here.length < CONVERGED {
                if self.is_root(&point, &here.metric) {
                    return Ok(point);
                }
                break;
            }
            // Near the root Newton's steps finish quickly.
            if allowance.is_over() && here.length > NUDGE {
                break;
            }

            let quick = if here.length < NEAR {
                self.newton(&point, &here)
            } else {
                None
            };
            let Some(next) = quick.or_else(|| self.damped(&point, &here)) else {
                break;
            };
            point = next;
            allowance.end_iteration();
        }
        Err(Error::not_computed(format!(
            "the search for Firth's estimate did not converge, and stopped near {}",
            describe(self.climb.domain, &point)
        )))
    }
}
