//! Entropy, which needs no metric.

use super::{Engine, Method};
use crate::definition::{Functional, Point, Site, Source};
use crate::error::{ErrorKind, Result};
use crate::geometry::{Part, Query, Values};

impl Engine {
    /// The entropy alone, with the rank of the metric if that is wanted and comes cheaply.
    pub(super) fn entropy(
        &self,
        query: &Query<'_>,
        method: Method,
        is_interior: bool,
    ) -> Result<Values> {
        let mut values = self
            .entropy_inside(query, method, is_interior)
            .or_else(|error| {
                let member = self.member(query.point).ok_or_else(|| error.clone())?;
                member.numeric_values(query, None).or(Err(error))
            })?;

        let has_metric = values.units.len() == self.definition.domain.dimension;
        if !has_metric {
            let metric = Query {
                parts: &[Part::METRIC],
                is_rough: true,
                ..query.clone()
            };
            let found = query
                .needs_rank
                .then(|| self.by_method(&metric, method, is_interior).ok())
                .flatten();
            values.signature = found.map(|metric| metric.signature).unwrap_or_default();
        }
        Ok(values)
    }

    fn entropy_inside(
        &self,
        query: &Query<'_>,
        method: Method,
        is_interior: bool,
    ) -> Result<Values> {
        let frozen = |method: Method| self.frozen().by_method(query, method, is_interior);
        // The formulas of an exponential family come from its scores, and so need the parameters to move.
        let by_formula = || self.formula_values(&*self.formulas_at(query, is_interior)?, query);
        match method {
            Method::Numeric => frozen(method),
            Method::Auto if !self.prefers_formulas() => {
                frozen(Method::Numeric).or_else(|error| match error.kind() {
                    ErrorKind::NotComputed => by_formula().or(Err(error)),
                    _ => Err(error),
                })
            }
            _ => by_formula().or_else(|_| frozen(method)),
        }
    }

    /// The one distribution at `point`, where some outcomes have no probability and 0 log 0 must be left out.
    fn member(&self, point: &Point) -> Option<Self> {
        let site = Site::new(&self.definition, point);
        let ends = self.definition.domain.ends(point).ok()?;
        let mut member = site.member(self.definition.distribution()?, &ends).ok()??;
        match &mut member.probabilities {
            Some(list) => list
                .iter_mut()
                .filter(|p| site.vanishes(p))
                .for_each(|p| *p = 0.into()),
            None if ends.is_empty() => return None,
            None => {}
        }

        let definition = self
            .frozen()
            .definition
            .with_source(Source::Distribution(member, Functional::kl()));
        Some(Self::new(definition))
    }

    /// The same model with its parameters for constants, in which nothing is differentiated and no support moves.
    pub(crate) fn frozen(&self) -> &Self {
        self.frozen.get_or_init(|| {
            let mut definition = (*self.definition).clone();
            definition.domain = definition.domain.frozen();
            Box::new(Self::new(definition))
        })
    }
}
