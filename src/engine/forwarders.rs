//! FORWARDER: methods that have become functions. Each goes when its last caller has moved.

use super::{DivergenceFormula, Engine, Missing};
use crate::definition::Point;
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr};
use crate::geometry::{Derived, Part};

impl Engine {
    pub(crate) fn exclusions(
        &self,
        derived: &Derived,
        parts: &[Part],
        stated: &[Condition],
    ) -> Vec<Condition> {
        super::exclusions(&self.definition, derived, parts, stated)
    }

    pub(crate) fn missing(
        &self,
        derived: &Derived,
        parts: &[Part],
        alpha: &Expr,
    ) -> Result<Vec<Missing>> {
        super::missing_entries(self, derived, parts, alpha)
    }

    pub(crate) fn refuse_missing(&self, derived: &Derived, part: Part, alpha: &Expr) -> Error {
        super::refuse_missing(self, derived, part, alpha)
    }

    pub(crate) fn divergence(&self, from: &Point, to: &Point) -> Result<f64> {
        super::divergence(self, from, to)
    }

    pub(crate) fn closed_divergence(&self) -> Result<Option<DivergenceFormula>> {
        super::divergence_formula(self)
    }
}
