//! A point of a model, with the choices under which numbers are asked for there.

use indexmap::IndexMap;
use nalgebra::DVector;

use super::{Engines, Method};
use crate::data::Design;
use crate::definition::Point;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::{Quantity, Query, Tensor, Values};

/// A point at which numbers are asked for. Unlike a [`Query`], it owns what it holds, and may need both of a model's
/// engines.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub engines: Engines,
    pub point: Point,
    pub alpha: Expr,
    pub method: Method,
    pub design: Option<Design>,
}

/// Whether the rank of the metric is wanted for its own sake. See [`Query::needs_rank`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rank {
    Wanted,
    IfNeeded,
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

    /// The arrays of `quantities`, in order.
    pub(crate) fn tensors(&self, quantities: &[Quantity]) -> Result<Vec<Tensor<f64>>> {
        Ok(self.answer(quantities, Rank::IfNeeded)?.tensors)
    }

    /// The same, with the rank and all else that is known of the first one's metric.
    pub(crate) fn values_with_rank(&self, quantities: &[Quantity]) -> Result<Values> {
        self.answer(quantities, Rank::Wanted)
    }

    fn answer(&self, quantities: &[Quantity], rank: Rank) -> Result<Values> {
        let mut first = None;
        let mut tensors = IndexMap::new();

        for group in self.engines.groups(quantities)? {
            let query = Query {
                alpha: &self.alpha,
                design: self.design.as_ref(),
                needs_rank: rank == Rank::Wanted,
                ..Query::new(&group.parts, &self.point)
            };
            let mut values = group.engine.values(&query, self.method)?;

            let answered = group.parts.iter().map(|part| part.quantity());
            tensors.extend(answered.zip(std::mem::take(&mut values.tensors)));
            first.get_or_insert(values);
        }

        Ok(Values {
            tensors: quantities
                .iter()
                .map(|quantity| tensors[quantity].clone())
                .collect(),
            ..first.expect("there is at least one group")
        })
    }

    /// `components` as a tangent vector at the point.
    pub(crate) fn vector(&self, components: &[f64]) -> Result<DVector<f64>> {
        self.engines.domain().check_vector(components)?;
        Ok(DVector::from_column_slice(components))
    }

    /// The point of `other`, unless its model has other coordinates or constants than this one.
    pub(crate) fn point_of<'o>(&self, other: &'o Self) -> Result<&'o Point> {
        let own = self.engines.domain().symbol_names();
        let given = other.engines.domain().symbol_names();
        if given != own {
            return Err(Error::input(format!(
                "the second point belongs to another model: it has {}, and not {}",
                given.join(", "),
                own.join(", ")
            )));
        }
        Ok(&other.point)
    }
}
