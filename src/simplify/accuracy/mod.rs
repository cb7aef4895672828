//! Forms of a formula that keep their digits in double precision.
#![allow(dead_code)]

mod logarithm;
mod respell;

use crate::algebra::Algebra;
use crate::expr::{Expr, Name};
#[allow(unused_imports)]
pub(crate) use logarithm::expanded_log;

/// Finds the forms of formulas that are the most accurate at some points.
pub(crate) struct Stabiliser<'a> {
    algebra: &'a Algebra,
}

impl<'a> Stabiliser<'a> {
    /// `algebra` holds the assumptions, and each point has a value for each name.
    pub(crate) fn new(algebra: &'a Algebra, _names: &[Name], _points: &[Vec<f64>]) -> Self {
        Self { algebra }
    }

    /// Equal forms. The first is the best all round, and each later one is accurate where those before are not.
    pub(crate) fn forms(&self, formula: &Expr) -> Vec<Expr> {
        vec![respell::stable(self.algebra, formula)]
    }
}
