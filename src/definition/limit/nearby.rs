//! Points very near a removable one, where the numerator cancels for every value of the variables.
//!
//! Raised precision mends that at the nodes of a quadrature, but not in the bounds between them. So the difference
//! is written with `expm1`, which is the same function.

use crate::definition::distribution::Distribution;
use crate::definition::site::Site;
use crate::expr::{Expr, Func, Name, Node};
use crate::tape::constant_value;

/// Two terms nearly cancel if the logarithm of their ratio is below this.
const NEARLY_EQUAL: f64 = 1e-2;
/// Trial values for the variables, one of each sign, so that the powers in a term likely have a value at one of them.
const PLACES: [f64; 2] = [1.625, -0.625];

/// A term as `number` × exp(`exponent`).
struct Exponential {
    number: Expr,
    exponent: Expr,
}

impl Exponential {
    /// `None` unless `term` is a product of a number, exponentials and real powers.
    fn of(term: &Expr) -> Option<Self> {
        let mut number = Expr::from(1);
        let mut logarithms = Vec::new();
        for factor in term.factors() {
            match factor.node() {
                Node::Number(_) => number = factor.clone(),
                Node::Call(Func::Exp, arguments) => logarithms.push(arguments[0].clone()),
                Node::Power([base, exponent]) if exponent.as_number().is_none() => {
                    logarithms.push(exponent * base.log());
                }
                _ => return None,
            }
        }

        let exponent = Expr::sum(logarithms);
        Some(Self { number, exponent })
    }
}

impl Site<'_> {
    /// The density with each difference of exponentials that nearly cancels here as a product.
    pub(crate) fn without_cancellation(&self, distribution: &Distribution) -> Expr {
        let continuous: Vec<Name> = distribution
            .variables
            .iter()
            .filter(|variable| !variable.is_discrete)
            .map(|variable| variable.name.clone())
            .collect();

        distribution.density.transform(|part| match part.terms() {
            [first, second] if part.mentions_any(&continuous) => {
                self.as_product(first, second, &continuous)
            }
            _ => None,
        })
    }

    /// `first + second` with `expm1`, if they are exponentials of opposite signs that nearly cancel.
    fn as_product(&self, first: &Expr, second: &Expr, variables: &[Name]) -> Option<Expr> {
        let own = Exponential::of(first)?;
        let other = Exponential::of(second)?;
        if own.number != -other.number {
            return None;
        }

        let log_ratio = &other.exponent - &own.exponent;
        let typical = self.typical_value(&log_ratio, variables)?;
        if typical.abs() >= NEARLY_EQUAL {
            return None;
        }

        // With r = `log_ratio`, second = −first·eʳ. So the sum is −first·expm1(r), and also −second·expm1(−r).
        let taking_out_first = |log_ratio: Expr| -first * log_ratio.expm1();
        let taking_out_second = |log_ratio: Expr| -second * (-log_ratio).expm1();
        // A plain number is taken out whatever its size. Otherwise the larger term is, to leave a bounded factor.
        Some(if own.exponent.is_zero() {
            taking_out_first(log_ratio)
        } else if other.exponent.is_zero() {
            taking_out_second(log_ratio)
        } else if typical < 0.0 {
            taking_out_first(self.simplified(&log_ratio)?)
        } else {
            taking_out_second(self.simplified(&log_ratio)?)
        })
    }

    /// The value of `expr` here, with all the `variables` at the first of [`PLACES`] at which it has one.
    fn typical_value(&self, expr: &Expr, variables: &[Name]) -> Option<f64> {
        PLACES.into_iter().find_map(|place| {
            let at_place = expr.replace_all(variables.iter().map(|name| (&**name, place)));
            constant_value(&self.bind(&at_place)).ok()
        })
    }
}
