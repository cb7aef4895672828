//! The user's loss, on all the rows or on one mini-batch after another.

use nalgebra::{DMatrix, DVector};

use super::settings::{Direction, Settings};
use crate::data::{Design, Rows, ValueAndGradient};
use crate::definition::{Domain, Point};
use crate::engine::{Engine, Method};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::{Part, Quantity, Query, Tensor};
use crate::inference::maximum::{OrthonormalFrame, is_attracting};
use crate::inference::optimiser::{Iterate, Loss};
use crate::inference::point::{along_axis, moved, rough_metric};
use crate::numeric::Random;

/// The length of the central differences that give the Hessian. It is near the cube root of the spacing of doubles,
/// where their truncation and their rounding balance.
const DIFFERENCE: f64 = 1e-5;

/// A loss at a point, as a mean over rows that have this design.
pub(super) type RowFunction<'a> =
    dyn Fn(&[f64], &Rows<'_>, &Design) -> Result<ValueAndGradient> + 'a;

/// A [`RowFunction`] with the rows that it is now taken on, in a model's metric.
pub(super) struct RowLoss<'a> {
    engine: &'a Engine,
    function: &'a RowFunction<'a>,
    settings: Settings,
    rows: Rows<'a>,
    design: Design,
    batches: Option<Batches<'a>>,
}

/// Draws mini-batches with replacement.
struct Batches<'a> {
    all: Rows<'a>,
    size: usize,
    random: Random,
}

impl<'a> Batches<'a> {
    fn draw(&mut self) -> Rows<'a> {
        let indices: Vec<usize> = (0..self.size)
            .map(|_| self.random.index(self.all.count))
            .collect();
        self.all.select(&indices)
    }
}

impl<'a> RowLoss<'a> {
    pub(super) fn new(
        engine: &'a Engine,
        function: &'a RowFunction<'a>,
        settings: Settings,
        mut rows: Rows<'a>,
    ) -> Result<Self> {
        let mut batches = None;
        if let Some(size) = settings.batch
            && size < rows.count
        {
            let source = batches.insert(Batches {
                all: rows,
                size,
                random: Random::new(6),
            });
            rows = source.draw();
        }

        Ok(Self {
            engine,
            function,
            settings,
            design: rows.design(engine.definition.domain.covariates.len())?,
            rows,
            batches,
        })
    }

    fn domain(&self) -> &Domain {
        &self.engine.definition.domain
    }

    pub(super) fn has_batches(&self) -> bool {
        self.batches.is_some()
    }

    fn gradient_beside(&self, point: &[f64], offset: &DVector<f64>) -> Result<DVector<f64>> {
        Ok(self.at(&moved(self.domain(), point, offset))?.gradient)
    }

    /// Whether `point` is shown to be a strict local minimum, as a fit's maximum is.
    pub(super) fn is_minimum(&self, point: &[f64], metric: DMatrix<f64>) -> bool {
        let downhill = |offset: &DVector<f64>| Some(-self.gradient_beside(point, offset).ok()?);
        let frame = OrthonormalFrame::new(metric, point);
        frame.is_some_and(|frame| is_attracting(&frame, &downhill))
    }

    /// ∂²L, from central differences of the gradient.
    fn second_derivatives(&self, point: &[f64], metric: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let n = metric.nrows();
        let mut columns = Vec::new();

        for axis in 0..n {
            // Where the metric nearly vanishes, its unit of length is far too long a step.
            let unit = metric[(axis, axis)].sqrt().recip();
            let change = DIFFERENCE * unit.min(point[axis].abs().max(1.0));
            let offset = along_axis(n, axis, change);

            let ahead = self.gradient_beside(point, &offset)?;
            let behind = self.gradient_beside(point, &-offset)?;
            columns.push((ahead - behind) / (2.0 * change));
        }

        let differences = DMatrix::from_columns(&columns);
        Ok((&differences + differences.transpose()) / 2.0)
    }

    /// The Christoffel symbols of the α-connection, with the upper index last.
    fn christoffel(&self, point: &[f64], alpha: f64) -> Result<Tensor<f64>> {
        let alpha: Expr = alpha.to_string().parse()?;
        let point = Point::new(point);
        let query = Query {
            alpha: &alpha,
            design: Some(&self.design),
            ..Query::new(&[Part::Quantity(Quantity::Christoffel)], &point)
        };

        let mut values = self.engine.values(&query, Method::Auto)?;
        Ok(values.tensors.swap_remove(0))
    }
}

impl Loss for RowLoss<'_> {
    fn at(&self, point: &[f64]) -> Result<ValueAndGradient> {
        self.domain().check(&Point::new(point))?;
        let found = (self.function)(point, &self.rows, &self.design)?;
        if !found.is_finite() {
            return Err(Error::outside("the loss or its gradient is not finite"));
        }
        Ok(found)
    }

    fn metric(&self, point: &[f64]) -> Result<DMatrix<f64>> {
        if self.settings.needs_metric() {
            return rough_metric(self.engine, point, Some(&self.design));
        }
        let n = self.domain().dimension;
        Ok(DMatrix::identity(n, n))
    }

    /// The covariant Hessian ∂²L − Γ·∇L, which unlike ∂²L does not depend on the coordinates.
    fn hessian(&self, here: &Iterate, metric: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let point = &here.position.point;
        let plain = self.second_derivatives(point, metric)?;
        let Direction::Newton { alpha } = self.settings.direction else {
            return Ok(plain);
        };

        let n = metric.nrows();
        let symbols = self.christoffel(point, alpha)?;
        let contracted = |i, j| (0..n).map(|k| symbols[[i, j, k]] * here.gradient[k]).sum();
        Ok(plain - DMatrix::<f64>::from_fn(n, n, contracted))
    }

    fn resample(&mut self) -> Result<bool> {
        let Some(batches) = &mut self.batches else {
            return Ok(false);
        };
        self.rows = batches.draw();
        self.design = self.rows.design(self.domain().covariates.len())?;
        Ok(true)
    }
}
