//! A point of a model, with the choices under which numbers are asked for there.

use nalgebra::DVector;

use super::{Engines, Method};
use crate::data::Design;
use crate::definition::Point;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::{Quantity, Query, Values};

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub engines: Engines,
    pub point: Point,
    pub alpha: Expr,
    pub method: Method,
    pub design: Option<Design>,
}

impl Request {
    /// Refuses a point outside the ranges.
    pub(crate) fn new(engines: &Engines, point: Point) -> Result<Self> {
        engines.domain().check(&point)?;
        Ok(Self {
            engines: engines.clone(),
            point,
            alpha: 0.into(),
            method: Method::Auto,
            design: None,
        })
    }

    /// The tensors of `quantities`, in order, with what is known of the first one's metric.
    pub(crate) fn values(&self, quantities: &[Quantity], needs_rank: bool) -> Result<Values> {
        let (mut first, mut tensors) = (None, indexmap::IndexMap::new());
        for group in self.engines.groups(quantities)? {
            let query = Query {
                alpha: &self.alpha,
                design: self.design.as_ref(),
                needs_rank,
                ..Query::new(&group.parts, &self.point)
            };
            let mut values = group.engine.values(&query, self.method)?;
            tensors.extend(
                group
                    .parts
                    .iter()
                    .map(|part| part.quantity())
                    .zip(std::mem::take(&mut values.tensors)),
            );
            first.get_or_insert(values);
        }
        let values = first.ok_or_else(|| Error::input("no quantity was asked for"))?;
        Ok(Values {
            tensors: quantities
                .iter()
                .map(|quantity| tensors[quantity].clone())
                .collect(),
            ..values
        })
    }

    pub(crate) fn vector(&self, components: &[f64]) -> Result<DVector<f64>> {
        let n = self.engines.domain().dimension;
        if components.len() != n || !components.iter().all(|component| component.is_finite()) {
            return Err(Error::input(format!(
                "a vector needs {n} finite components, one for each parameter"
            )));
        }
        Ok(DVector::from_column_slice(components))
    }
}
