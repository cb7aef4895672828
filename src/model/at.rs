//! A model at one point.

use nalgebra::{DMatrix, DVector};

use super::Model;
use crate::data::Data;
use crate::data::Design;
use crate::definition::Point;
use crate::definition::stored::Version;
use crate::engine::Method;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::{Quantity, Query, Tensor, Values};
use crate::report::Evaluation;

/// A model at a point inside its ranges. It computes only what is asked for.
#[derive(Clone, Debug)]
#[must_use]
pub struct At<'a> {
    pub(crate) model: &'a Model,
    pub(crate) point: Point,
    pub(crate) alpha: Expr,
    pub(crate) method: Method,
    pub(crate) design: Option<Design>,
}

impl<'a> At<'a> {
    pub(crate) fn new(model: &'a Model, point: Point) -> Result<Self> {
        model.domain().check(&point)?;
        Ok(Self { model, point, alpha: 0.into(), method: Method::Auto, design: None })
    }

    /// Chooses the α-connection. The default is 0, Levi-Civita.
    pub fn alpha(self, alpha: impl ToString) -> Result<Self> {
        Ok(Self { alpha: self.model.read_alpha(&alpha.to_string(), false)?, ..self })
    }

    /// Chooses the route.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Gives the covariates. Tensors are means over the rows.
    pub fn data(self, data: &Data) -> Result<Self> {
        Ok(Self { design: Some(data.design(&self.model.domain().covariates)?), ..self })
    }

    /// The parameters and then the constants.
    pub fn point(&self) -> &[f64] {
        &self.point.values
    }

    /// The tensors of `quantities`, in order, with what is known of the first one's metric.
    pub(crate) fn values(&self, quantities: &[Quantity], needs_rank: bool) -> Result<Values> {
        let (mut first, mut tensors) = (None, indexmap::IndexMap::new());
        for group in self.model.groups(quantities)? {
            let query = Query {
                alpha: &self.alpha,
                design: self.design.as_ref(),
                needs_rank,
                ..Query::new(&group.parts, &self.point)
            };
            let mut values = group.engine.values(&query, self.method)?;
            tensors.extend(group.parts.iter().map(|part| part.quantity()).zip(std::mem::take(&mut values.tensors)));
            first.get_or_insert(values);
        }
        let values = first.ok_or_else(|| Error::input("no quantity was asked for"))?;
        Ok(Values { tensors: quantities.iter().map(|quantity| tensors[quantity].clone()).collect(), ..values })
    }

    /// Several quantities at once, with the rank of the metric.
    pub fn evaluate(&self, quantities: &[Quantity]) -> Result<Evaluation> {
        let Values { tensors, signature, is_symbolic, .. } = self.values(quantities, true)?;
        let is_rank_known = signature.is_known(self.model.domain().dimension);
        Ok(Evaluation {
            format: Version,
            parameters: self.model.parameters(),
            point: self
                .model
                .domain()
                .symbols
                .iter()
                .map(|symbol| symbol.name.to_string())
                .zip(self.point.values.iter().copied())
                .collect(),
            alpha: self.alpha.clone(),
            rank: signature.rank,
            known_rank: is_rank_known.then_some(signature.rank),
            null_directions: signature.null_directions,
            method: if is_symbolic { Method::Symbolic } else { Method::Numeric },
            quantities: quantities.iter().copied().zip(tensors).collect(),
        })
    }

    /// One quantity.
    pub fn get(&self, quantity: Quantity) -> Result<Tensor<f64>> {
        Ok(self.values(&[quantity], false)?.tensors.swap_remove(0))
    }

    /// g_ij.
    pub fn metric(&self) -> Result<DMatrix<f64>> {
        Ok(self.get(Quantity::Metric)?.matrix())
    }

    pub(crate) fn vector(&self, components: &[f64]) -> Result<DVector<f64>> {
        let n = self.model.domain().dimension;
        if components.len() != n || !components.iter().all(|component| component.is_finite()) {
            return Err(Error::input(format!("a vector needs {n} finite components, one for each parameter")));
        }
        Ok(DVector::from_column_slice(components))
    }

    /// R(X, Y, Y, X)/(|X|²|Y|² − ⟨X, Y⟩²), for the chosen α.
    pub fn sectional_curvature(&self, x: &[f64], y: &[f64]) -> Result<f64> {
        let (x, y, values) =
            (self.vector(x)?, self.vector(y)?, self.values(&[Quantity::Metric, Quantity::Riemann], false)?);
        let (metric, riemann) = (values.tensors[0].matrix(), &values.tensors[1]);
        let inner = |a: &DVector<f64>, b: &DVector<f64>| a.dot(&(&metric * b));
        let area = inner(&x, &x) * inner(&y, &y) - inner(&x, &y).powi(2);
        if area <= 1e-6 * inner(&x, &x) * inner(&y, &y) {
            return Err(Error::input("the two vectors are parallel, or nearly so, and span no plane"));
        }
        let term = |at: crate::geometry::Indices| {
            riemann.get(&at) * (x[at[0]] * y[at[1]] - x[at[1]] * y[at[0]]) * y[at[2]] * x[at[3]]
        };
        Ok(Quantity::Riemann.shape().distinct(x.len()).map(term).sum::<f64>() / area)
    }

    /// D(this‖`to`), which may be infinite. [`Model::divergence`] accepts the ends of the ranges too.
    pub fn divergence(&self, to: &At<'_>) -> Result<f64> {
        self.model.engine().divergence(&self.point, &to.point)
    }
}
