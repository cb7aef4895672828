//! Points very near a removable one, where the numerator cancels for every value of the variables.
//!
//! Raised precision mends that at the nodes of a quadrature, but not in the bounds between them. So the difference
//! is written with `expm1`, which is the same function.

use crate::definition::Distribution;
use crate::definition::site::Site;
use crate::expr::{Expr, Func, Node};
use crate::tape::constant_value;

/// Two terms nearly cancel if the logarithm of their ratio is below this.
const NEARLY_EQUAL: f64 = 1e-2;
/// Values for the variables, of which one is likely to lie where a power has a value.
const PLACES: [(i64, i64); 2] = [(13, 8), (-5, 8)];

/// A term as its number and the logarithm of the rest, if that is a product of exponentials and real powers.
fn as_exponential(term: &Expr) -> Option<(Expr, Expr)> {
    let mut number = Expr::from(1);
    let mut logs = Vec::new();
    for factor in term.factors() {
        match factor.node() {
            Node::Number(_) => number = factor.clone(),
            Node::Call(Func::Exp, arguments) => logs.push(arguments[0].clone()),
            Node::Power([base, exponent]) if exponent.as_number().is_none() => {
                logs.push(exponent * base.log())
            }
            _ => return None,
        }
    }
    Some((number, Expr::sum(logs)))
}

impl Site<'_> {
    /// The density with each difference of exponentials that nearly cancels here as a product.
    pub(crate) fn without_cancellation(&self, distribution: &Distribution) -> Expr {
        let continuous = distribution
            .variables
            .iter()
            .filter(|variable| !variable.is_discrete);
        let variables: Vec<_> = continuous.map(|variable| variable.name.clone()).collect();
        let value = |expr: &Expr| {
            PLACES.iter().find_map(|(above, below)| {
                let place = |name: &str| {
                    variables
                        .iter()
                        .any(|own| **own == *name)
                        .then(|| Expr::fraction(*above, *below))
                };
                constant_value(&self.bind(&expr.substitute(place))).ok()
            })
        };

        distribution
            .density
            .rewrite(&mut |part| match part.terms() {
                [first, second] if part.mentions_any(&variables) => {
                    self.difference(first, second, &value).unwrap_or(part)
                }
                _ => part,
            })
    }

    fn difference(
        &self,
        first: &Expr,
        second: &Expr,
        value: &dyn Fn(&Expr) -> Option<f64>,
    ) -> Option<Expr> {
        let (first_number, first_log) = as_exponential(first)?;
        let (second_number, second_log) = as_exponential(second)?;
        if first_number != -second_number {
            return None;
        }

        let gap = &second_log - &first_log;
        let size = value(&gap).filter(|size| size.abs() < NEARLY_EQUAL)?;
        let has_number = first_log.is_zero() || second_log.is_zero();
        let gap = if has_number {
            gap
        } else {
            self.simplified(&gap)?
        };

        // Taking out the larger term leaves a bounded factor. A plain number is taken out whatever its size.
        let keeps_first = if has_number {
            first_log.is_zero()
        } else {
            size < 0.0
        };
        Some(if keeps_first {
            -first * gap.apply(Func::Expm1)
        } else {
            -second * (-gap).apply(Func::Expm1)
        })
    }
}
