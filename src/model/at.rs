//! A model at one point.

use nalgebra::DMatrix;

use super::Model;
use crate::analysis::sectional_curvature;
use crate::data::Data;
use crate::definition::Point;
use crate::engine::{Method, Request, divergence};
use crate::error::Result;
use crate::geometry::{Quantity, Tensor};
use crate::report::Evaluation;

/// A model at a point inside its ranges. It computes only what is asked for.
///
/// ```
/// use divgeo::{Method, Model, Quantity};
///
/// let at = Model::from_catalogue("normal")?.at(&[0.0, 2.0])?;
/// assert!((at.metric()?[(1, 1)] - 0.5).abs() < 1e-9);
/// assert!((at.sectional_curvature(&[1.0, 0.0], &[0.0, 1.0])? + 0.5).abs() < 1e-9);
///
/// // The e-connection of an exponential family is flat.
/// let exponential = at.alpha(1)?.method(Method::Numeric);
/// assert!(exponential.get(Quantity::ScalarCurvature)?[[]].abs() < 1e-9);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// Each method that gives numbers can fail in these ways:
///
/// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist), if an integral diverges, the model is not one here, or the
///   metric is singular where its inverse is needed.
/// - [`NotComputed`](crate::ErrorKind::NotComputed), if the promised accuracy was not reached.
/// - [`Limit`](crate::ErrorKind::Limit), if the model is too large, or a value is beyond the range of a double.
/// - [`Input`](crate::ErrorKind::Input), if the model has covariates and no [data](At::data) were given.
#[derive(Clone, Debug)]
#[must_use]
pub struct At {
    pub(super) request: Request,
}

impl At {
    pub(super) fn new(model: &Model, point: Point) -> Result<Self> {
        Ok(Self {
            request: Request::new(model.engines(), point)?,
        })
    }

    /// Chooses the α-connection. The default is 0, Levi-Civita.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if it is not a finite number or a constant expression.
    pub fn alpha(mut self, alpha: impl ToString) -> Result<Self> {
        self.request.alpha = self.request.engines.numeric_alpha(&alpha.to_string())?;
        Ok(self)
    }

    /// Chooses the route.
    pub fn method(mut self, method: Method) -> Self {
        self.request.method = method;
        self
    }

    /// Gives the covariates. Tensors are means over the rows.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if a covariate has no column.
    pub fn data(mut self, data: &Data) -> Result<Self> {
        self.request.design = Some(data.design(&self.request.engines.domain().covariates)?);
        Ok(self)
    }

    /// The parameters and then the constants.
    pub fn point(&self) -> &[f64] {
        &self.request.point.values
    }

    /// Several quantities at once, with the rank of the metric.
    ///
    /// # Errors
    ///
    /// Those of [any numbers](At#errors).
    pub fn evaluate(&self, quantities: &[Quantity]) -> Result<Evaluation> {
        Evaluation::compute(&self.request, quantities)
    }

    /// One quantity.
    ///
    /// # Errors
    ///
    /// Those of [any numbers](At#errors).
    pub fn get(&self, quantity: Quantity) -> Result<Tensor<f64>> {
        Ok(self.request.tensors(&[quantity])?.swap_remove(0))
    }

    /// g_ij.
    ///
    /// # Errors
    ///
    /// Those of [any numbers](At#errors).
    pub fn metric(&self) -> Result<DMatrix<f64>> {
        Ok(self.get(Quantity::Metric)?.matrix())
    }

    /// R(X, Y, Y, X)/(|X|²|Y|² − ⟨X, Y⟩²), for the chosen α.
    ///
    /// # Errors
    ///
    /// Those of [any numbers](At#errors), and [`Input`](crate::ErrorKind::Input) unless the vectors span a plane.
    pub fn sectional_curvature(&self, x: &[f64], y: &[f64]) -> Result<f64> {
        sectional_curvature(&self.request, x, y)
    }

    /// D(this‖`to`), which may be infinite. [`Model::divergence`] accepts the ends of the ranges too.
    ///
    /// # Errors
    ///
    /// As [`Model::divergence`].
    pub fn divergence(&self, to: &At) -> Result<f64> {
        divergence(
            self.request.engines.engine(),
            &self.request.point,
            self.request.point_of(&to.request)?,
        )
    }
}
