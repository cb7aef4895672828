//! The questions that a limit asks about its coefficients.

use std::cmp::Ordering;

use crate::algebra::{Algebra, Exact};
use crate::definition::site::{Site, exact_sign};
use crate::expr::Expr;
use crate::real::Field;

/// The work allowed for one question to an algebra.
const BUDGET: i64 = 100_000;

/// What is proved about expressions: at one point by a [`Site`], or on a whole domain by an [`Algebra`].
pub(crate) trait Signs {
    /// The sign, if it is the same for all values of the symbols that are free.
    fn sign(&self, expr: &Expr) -> Option<Ordering>;

    /// Whether it is zero at every point of the model.
    fn vanishes_everywhere(&self, expr: &Expr) -> bool;

    /// Whether it has a value at a general point.
    fn has_value(&self, expr: &Expr) -> bool;

    fn vanishes(&self, expr: &Expr) -> bool {
        self.sign(expr) == Some(Ordering::Equal)
    }

    /// The sign, if it is known and not zero.
    fn strict_sign(&self, expr: &Expr) -> Option<Ordering> {
        self.sign(expr).filter(|sign| sign.is_ne())
    }
}

impl Signs for Site<'_> {
    fn sign(&self, expr: &Expr) -> Option<Ordering> {
        Site::sign(self, expr)
    }

    fn vanishes_everywhere(&self, expr: &Expr) -> bool {
        Site::vanishes_everywhere(self, expr)
    }

    fn has_value(&self, expr: &Expr) -> bool {
        Site::has_value(self, expr)
    }
}

fn ask<T>(algebra: &Algebra, expr: &Expr, question: impl FnOnce(Exact<'_>) -> T) -> T {
    algebra.afresh(BUDGET, || question(algebra.import(expr)))
}

impl Signs for Algebra {
    fn sign(&self, expr: &Expr) -> Option<Ordering> {
        if expr.symbols().is_empty() {
            return exact_sign(expr);
        }
        ask(self, expr, |value| value.strict_sign())
    }

    fn vanishes_everywhere(&self, expr: &Expr) -> bool {
        ask(self, expr, |value| value.is_zero())
    }

    fn has_value(&self, expr: &Expr) -> bool {
        ask(self, expr, |value| value.is_known())
    }
}
