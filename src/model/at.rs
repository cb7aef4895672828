//! A model at one point.

use nalgebra::{DMatrix, DVector};

use super::Model;
use crate::data::Data;
use crate::definition::Point;
use crate::definition::stored::Version;
use crate::engine::{Method, Request};
use crate::error::{Error, Result};
use crate::geometry::{Quantity, Tensor, Values};
use crate::report::Evaluation;

/// A model at a point inside its ranges. It computes only what is asked for.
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
    pub fn alpha(mut self, alpha: impl ToString) -> Result<Self> {
        self.request.alpha = self.request.engines.read_alpha(&alpha.to_string(), false)?;
        Ok(self)
    }

    /// Chooses the route.
    pub fn method(mut self, method: Method) -> Self {
        self.request.method = method;
        self
    }

    /// Gives the covariates. Tensors are means over the rows.
    pub fn data(mut self, data: &Data) -> Result<Self> {
        self.request.design = Some(data.design(&self.request.engines.domain().covariates)?);
        Ok(self)
    }

    /// The parameters and then the constants.
    pub fn point(&self) -> &[f64] {
        &self.request.point.values
    }

    /// Several quantities at once, with the rank of the metric.
    pub fn evaluate(&self, quantities: &[Quantity]) -> Result<Evaluation> {
        let Values {
            tensors,
            signature,
            is_symbolic,
            ..
        } = self.request.values(quantities, true)?;
        let is_rank_known = signature.is_known(self.request.engines.domain().dimension);
        Ok(Evaluation {
            format: Version,
            parameters: super::texts(&self.request.engines.domain().parameters()),
            point: self
                .request
                .engines
                .domain()
                .symbols
                .iter()
                .map(|symbol| symbol.name.to_string())
                .zip(self.request.point.values.iter().copied())
                .collect(),
            alpha: self.request.alpha.clone(),
            rank: signature.rank,
            known_rank: is_rank_known.then_some(signature.rank),
            null_directions: signature.null_directions,
            method: if is_symbolic {
                Method::Symbolic
            } else {
                Method::Numeric
            },
            quantities: quantities.iter().copied().zip(tensors).collect(),
        })
    }

    /// One quantity.
    pub fn get(&self, quantity: Quantity) -> Result<Tensor<f64>> {
        Ok(self
            .request
            .values(&[quantity], false)?
            .tensors
            .swap_remove(0))
    }

    /// g_ij.
    pub fn metric(&self) -> Result<DMatrix<f64>> {
        Ok(self.get(Quantity::Metric)?.matrix())
    }

    /// R(X, Y, Y, X)/(|X|²|Y|² − ⟨X, Y⟩²), for the chosen α.
    pub fn sectional_curvature(&self, x: &[f64], y: &[f64]) -> Result<f64> {
        let (x, y, values) = (
            self.request.vector(x)?,
            self.request.vector(y)?,
            self.request
                .values(&[Quantity::Metric, Quantity::Riemann], false)?,
        );
        let (metric, riemann) = (values.tensors[0].matrix(), &values.tensors[1]);
        let inner = |a: &DVector<f64>, b: &DVector<f64>| a.dot(&(&metric * b));
        let area = inner(&x, &x) * inner(&y, &y) - inner(&x, &y).powi(2);
        if area <= 1e-6 * inner(&x, &x) * inner(&y, &y) {
            return Err(Error::input(
                "the two vectors are parallel, or nearly so, and span no plane",
            ));
        }
        let term = |at: crate::geometry::Indices| {
            riemann.get(&at) * (x[at[0]] * y[at[1]] - x[at[1]] * y[at[0]]) * y[at[2]] * x[at[3]]
        };
        Ok(Quantity::Riemann
            .shape()
            .distinct(x.len())
            .map(term)
            .sum::<f64>()
            / area)
    }

    /// D(this‖`to`), which may be infinite. [`Model::divergence`] accepts the ends of the ranges too.
    pub fn divergence(&self, to: &At) -> Result<f64> {
        self.request
            .engines
            .engine()
            .divergence(&self.request.point, &to.request.point)
    }
}
