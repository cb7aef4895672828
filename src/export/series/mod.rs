//! Expansions of a formula about the places where it cancels.

use crate::algebra::Algebra;
use crate::budget::Meter;
use crate::expr::{Condition, Expr, Name};

/// A place where formulas may cancel.
pub(super) struct Site {
    /// The small quantity h, which is zero there.
    pub variable: Expr,
    /// As "near b = 2", or "for large nu".
    pub description: String,
}

/// The first terms of a series.
pub(super) struct Truncated {
    pub value: Expr,
    /// A bound on the distance of the formula from `value`.
    pub remainder: Expr,
    /// The bound needs |h| to be at most this, which is at most 1.
    pub radius: f64,
    /// Whatever else the bound needs.
    pub region: Vec<Condition>,
}

/// The places where `formulas` may cancel. A point has one coordinate for each of `names`.
pub(super) fn sites(_formulas: &[Expr], _algebra: &Algebra, _names: &[Name]) -> Vec<Site> {
    Vec::new()
}

impl Site {
    /// `point`, moved so that the variable is `h`.
    pub(super) fn onto(&self, _point: &[f64], _h: f64) -> Option<Vec<f64>> {
        None
    }

    /// The series of `formula` here.
    pub(super) fn expand(
        &self,
        _formula: &Expr,
        _algebra: &Algebra,
        _work: &Meter,
    ) -> Option<Truncated> {
        None
    }
}
