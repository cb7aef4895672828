//! Natural optimisers for any loss.

use nalgebra::{DMatrix, DVector};

use super::ascent::damped_solve;
use super::fit::rough_metric;
use super::maximum::{Frame, is_attracting};
use crate::data::Design;
use crate::data::rows::{Rows, Sloped};
use crate::definition::Point;
use crate::definition::stored::Version;
use crate::engine::{Engine, Method};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::{Part, Quantity, Query};
use crate::numeric::Random;

/// Which way an optimiser steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Direction {
    /// −∇L, for comparison. It depends on the coordinates.
    Gradient,
    /// −g⁻¹∇L.
    NaturalGradient,
    /// Natural gradients made conjugate, by Polak and Ribière's rule in the metric.
    ConjugateGradient,
    /// Newton's method, with the Hessian ∂²L − Γ^(α)·∇L of the α-connection.
    Newton {
        /// The α of the connection.
        alpha: f64,
    },
}

/// How far it steps. Any step is halved until it stays inside the model.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StepSize {
    /// As far as makes the loss fall enough.
    LineSearch,
    /// This multiple of the direction.
    Rate(f64),
    /// So that the divergence from the old point to the new is about this.
    Divergence(f64),
}

/// The course of an optimiser.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Descent {
    format: Version,
    /// The parameters at the start and after each step.
    pub path: Vec<Vec<f64>>,
    /// The loss at each of those, on the mini-batch if there is one.
    pub losses: Vec<f64>,
    /// Whether the gradient's length fell below the tolerance.
    pub converged: bool,
    /// Whether the last point was also shown to be a strict local minimum, and not a saddle or a plateau.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_minimum: bool,
}

impl Descent {
    /// The last point.
    pub fn point(&self) -> &[f64] {
        self.path.last().map_or(&[], Vec::as_slice)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub direction: Direction,
    pub step: StepSize,
    pub damping: f64,
    pub iterations: usize,
    pub tolerance: f64,
    pub batch: Option<usize>,
}

pub(crate) type Objective<'a> = dyn Fn(&[f64], &Rows<'_>, &Design) -> Result<Sloped> + 'a;

/// The loss on one batch of rows.
struct Stage<'a> {
    engine: &'a Engine,
    loss: &'a Objective<'a>,
    rows: &'a Rows<'a>,
    design: &'a Design,
}

impl Stage<'_> {
    fn at(&self, point: &[f64]) -> Result<Sloped> {
        self.engine.definition.domain.check(&Point::new(point))?;
        let (value, gradient) = (self.loss)(point, self.rows, self.design)?;
        if value.is_finite() && gradient.sum().is_finite() {
            Ok((value, gradient))
        } else {
            Err(Error::outside("the loss or its gradient is not finite"))
        }
    }

    fn moved(&self, point: &[f64], step: &DVector<f64>) -> Vec<f64> {
        self.engine.definition.domain.wrapped(
            point
                .iter()
                .enumerate()
                .map(|(k, value)| value + step.get(k).unwrap_or(&0.0))
                .collect(),
        )
    }

    /// The covariant Hessian, from differences of the gradient.
    fn hessian(
        &self,
        point: &[f64],
        gradient: &DVector<f64>,
        metric: &DMatrix<f64>,
        alpha: f64,
    ) -> Result<DMatrix<f64>> {
        let n = gradient.len();
        let column = |k: usize| {
            let nudge = DVector::from_fn(n, |axis, _| {
                if axis == k {
                    1e-5 * metric[(k, k)].sqrt().recip().min(point[k].abs().max(1.0))
                } else {
                    0.0
                }
            });
            Ok(
                (self.at(&self.moved(point, &nudge))?.1 - self.at(&self.moved(point, &-&nudge))?.1)
                    / (2.0 * nudge[k]),
            )
        };
        let (plain, alpha, at) = (
            DMatrix::from_columns(&(0..n).map(column).collect::<Result<Vec<_>>>()?),
            alpha.to_string().parse::<Expr>()?,
            Point::new(point),
        );
        let query = Query {
            alpha: &alpha,
            design: Some(self.design),
            ..Query::new(&[Part::Is(Quantity::Christoffel)], &at)
        };
        let symbols = self
            .engine
            .values(&query, Method::Auto)?
            .tensors
            .swap_remove(0);
        Ok(DMatrix::from_fn(n, n, |i, j| {
            (plain[(i, j)] + plain[(j, i)]) / 2.0
                - (0..n)
                    .map(|k| symbols[[i, j, k]] * gradient[k])
                    .sum::<f64>()
        }))
    }

    fn is_minimum(&self, point: &[f64], metric: DMatrix<f64>) -> bool {
        let downhill = |offset: &DVector<f64>| {
            self.at(&self.moved(point, offset))
                .ok()
                .map(|(_, gradient)| -gradient)
        };
        Frame::new(metric, point).is_some_and(|frame| is_attracting(&frame, &downhill))
    }

    /// The multiple of `direction` to take, if any helps.
    fn search(
        &self,
        point: &[f64],
        (value, gradient): &Sloped,
        direction: &DVector<f64>,
    ) -> Option<f64> {
        let (fall, noise) = (gradient.dot(direction), 1e-14 * value.abs());
        let trial = |share: f64| {
            self.at(&self.moved(point, &(direction * share)))
                .ok()
                .filter(|next| next.0 <= value + 1e-4 * share * fall + noise)
                .map(|next| (share, next))
        };
        let (share, (next, slope)) = (0..60).find_map(|k| trial(0.5f64.powi(k)))?;
        // One secant step on the slope comes near the line's minimum, as conjugate directions need.
        let better = (share * fall / (fall - slope.dot(direction))).min(8.0 * share);
        Some(
            trial(better)
                .filter(|other| better > 0.0 && other.1.0 <= next + noise)
                .map_or(share, |other| other.0),
        )
    }
}

pub(crate) fn descend(
    engine: &Engine,
    loss: &Objective<'_>,
    all: &Rows<'_>,
    start: &[f64],
    settings: Settings,
) -> Result<Descent> {
    let (n, covariates) = (
        engine.definition.domain.dimension,
        engine.definition.domain.covariates.len(),
    );
    let (mut point, mut random, whole) = (start.to_vec(), Random::new(6), all.design(covariates));
    let (mut descent, mut previous) = (
        Descent {
            format: Version,
            path: Vec::new(),
            losses: Vec::new(),
            converged: false,
            is_minimum: false,
        },
        None::<[DVector<f64>; 3]>,
    );
    let singular = || Error::not_computed("the metric could not be inverted, even with damping");
    loop {
        let batch = settings.batch.filter(|size| *size < all.count).map(|size| {
            all.select(
                &(0..size)
                    .map(|_| random.index(all.count))
                    .collect::<Vec<_>>(),
            )
        });
        let design = batch.as_ref().map(|rows| rows.design(covariates));
        let stage = Stage {
            engine,
            loss,
            rows: batch.as_ref().unwrap_or(all),
            design: design.as_ref().unwrap_or(&whole),
        };
        let here = stage.at(&point)?;
        descent.path.push(point[..n].into());
        descent.losses.push(here.0);
        let (gradient, is_plain) = (&here.1, settings.direction == Direction::Gradient);
        let metric = if is_plain && !matches!(settings.step, StepSize::Divergence(_)) {
            DMatrix::identity(n, n)
        } else {
            rough_metric(engine, &point, Some(stage.design))?
        };
        let natural = if is_plain {
            gradient.clone()
        } else {
            damped_solve(&metric, gradient, settings.damping).ok_or_else(singular)?
        };
        descent.converged = natural.dot(gradient).sqrt() <= settings.tolerance && batch.is_none();
        if descent.converged || descent.path.len() > settings.iterations {
            descent.is_minimum = descent.converged && stage.is_minimum(&point, metric);
            return Ok(descent);
        }
        let direction = match (settings.direction, &previous) {
            (Direction::ConjugateGradient, Some([old_gradient, old_natural, old_direction])) => {
                Some(
                    old_direction
                        * (gradient.dot(&(&natural - old_natural)) / old_gradient.dot(old_natural))
                            .max(0.0)
                        - &natural,
                )
            }
            // Where the Hessian is not positive definite, enough of the metric is added to make it so.
            (Direction::Newton { alpha }, _) => {
                let hessian = stage.hessian(&point, gradient, &metric, alpha)?;
                [0.0, 0.1, 1.0, 10.0, 1e3]
                    .into_iter()
                    .find_map(|share| (&hessian + &metric * share).cholesky())
                    .map(|factor| -factor.solve(gradient))
            }
            _ => None,
        };
        let direction = direction
            .filter(|direction| direction.dot(gradient) < 0.0)
            .unwrap_or(-&natural);
        let inside = |first: f64| {
            (0..60).map(|k| first * 0.5f64.powi(k)).find(|share| {
                stage
                    .at(&stage.moved(&point, &(&direction * *share)))
                    .is_ok()
            })
        };
        let share = match settings.step {
            StepSize::LineSearch => stage.search(&point, &here, &direction),
            StepSize::Rate(rate) => inside(rate),
            StepSize::Divergence(divergence) => {
                inside((2.0 * divergence / direction.dot(&(&metric * &direction))).sqrt())
            }
        };
        let Some(share) = share else {
            return Ok(descent);
        };
        point = stage.moved(&point, &(&direction * share));
        previous = Some([here.1, natural, direction]);
    }
}
