//! Polynomials in the variable, written in its distances from the ends so that they do not cancel there.

use super::{Anchor, Rewriter, Scaled};
use crate::expr::Expr;
use crate::integrate::trapezoid::VARIABLE;
use crate::integrate::trapezoid::terms::{as_power, collected};

/// A sum with a higher power is taken term by term.
const MAX_DEGREE: usize = 8;

impl Rewriter {
    /// `expr`, if it is linear in the variable, or is a polynomial that vanishes at an end.
    pub(super) fn polynomial(&mut self, expr: &Expr) -> Option<Scaled> {
        let variable = Expr::symbol(VARIABLE);
        if *expr != variable && (expr.terms().len() == 1 || !expr.mentions(VARIABLE)) {
            return None;
        }

        match &coefficients(expr)?[..] {
            [constant] => Some(self.scaled(constant)),
            [offset, slope] => self.linear(offset, slope),
            all => {
                let factored = |anchor: &Anchor| {
                    let quotient = exact_quotient(all, &anchor.end)?;
                    Some((&variable - &anchor.end) * quotient)
                };
                let factored = self.anchors.iter().find_map(factored)?;
                Some(self.scaled(&factored))
            }
        }
    }

    /// `offset + slope × variable`, measured from the end where it is smaller.
    fn linear(&mut self, offset: &Expr, slope: &Expr) -> Option<Scaled> {
        let at_end = |anchor: &Anchor| collected(&(offset + slope * &anchor.end));
        let is_falling = |anchor: &Anchor| (slope * anchor.direction).looks_negative();
        let anchors = self.anchors.iter();
        let anchor = anchors.min_by_key(|own| (!at_end(own).is_zero(), is_falling(own)))?;

        let rise = anchor.distance.clone().times(slope * anchor.direction);
        Some(self.added(vec![rise, Scaled::plain(at_end(anchor))]))
    }
}

/// Those of the powers of the variable from the zeroth, if each term of `sum` is a multiple of one.
fn coefficients(sum: &Expr) -> Option<Vec<Expr>> {
    let variable = Expr::symbol(VARIABLE);
    let mut by_degree: Vec<Vec<Expr>> = Vec::new();
    for term in collected(sum).terms() {
        let factors = term.factors().iter().cloned();
        let (varying, fixed): (Vec<Expr>, Vec<Expr>) =
            factors.partition(|own| own.mentions(VARIABLE));

        let mut degree = 0;
        for (base, power) in varying.iter().map(as_power) {
            degree += usize::try_from(power).ok()?;
            if *base != variable || degree > MAX_DEGREE {
                return None;
            }
        }
        by_degree.resize(by_degree.len().max(degree + 1), Vec::new());
        by_degree[degree].push(Expr::product(fixed));
    }
    Some(by_degree.into_iter().map(Expr::sum).collect())
}

/// The polynomial with these `coefficients` over the variable less `root`, by Horner's rule, if nothing remains.
fn exact_quotient(coefficients: &[Expr], root: &Expr) -> Option<Expr> {
    let mut terms = Vec::new();
    let mut carried = Expr::from(0);
    for (degree, coefficient) in coefficients.iter().enumerate().rev() {
        terms.push(&carried * Expr::symbol(VARIABLE).pow(degree));
        carried = collected(&(carried * root + coefficient));
    }
    carried.is_zero().then(|| Expr::sum(terms))
}
