//! The two points of a divergence.

use crate::definition::{Definition, Domain, Point, Site};
use crate::error::{Error, Result};
use crate::real::Real;

/// Two points that share their constants.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub from: &'a Point,
    pub to: &'a Point,
    /// How many of each point's values are parameters.
    pub dimension: usize,
}

impl<'a> Pair<'a> {
    /// Refuses points that differ in their constants, and a model with covariates.
    pub(super) fn checked(domain: &Domain, from: &'a Point, to: &'a Point) -> Result<Self> {
        domain.check_constants(from, to)?;
        require_no_covariates(domain)?;
        Ok(Self {
            from,
            to,
            dimension: domain.dimension,
        })
    }

    /// The values of the names of [`Domain::paired`]: the first point's, and then the second's parameters.
    pub(super) fn inputs<R: Real>(self) -> Vec<R> {
        let mut inputs = self.from.get();
        inputs.extend(self.to.get().into_iter().take(self.dimension));
        inputs
    }

    /// The same values, as doubles.
    pub(super) fn as_one_point(self) -> Point {
        Point::new([&self.from.values[..], &self.to.values[..self.dimension]].concat())
    }

    pub(super) fn site(self, definition: &'a Definition) -> Site<'a> {
        Site::between(definition, self.from, self.to)
    }
}

pub(super) fn require_no_covariates(domain: &Domain) -> Result<()> {
    if !domain.covariates.is_empty() {
        return Err(Error::input("this needs a model without covariates")
            .with_hint("declare them as constants"));
    }
    Ok(())
}
