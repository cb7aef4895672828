//! The terms that a divergence's integrand is made of.

use crate::algebra::{Atom, Exact};
use crate::definition::Functional;
use crate::expr::{Expr, Name};
use crate::real::Field;

/// p^`power` q^`second_power` `rest`, where p and q are the densities at the two points of a divergence.
///
/// The powers are kept apart because they decide where the integrand has its mass, and so how it is integrated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Weight {
    pub power: Expr,
    pub second_power: Expr,
    /// A function of the variables and of [`Weight::LOGS`].
    pub rest: Expr,
}

impl Weight {
    /// The symbols that stand for log p and log q.
    pub(crate) const LOGS: [&str; 2] = ["#log_p", "#log_q"];

    /// The density p itself.
    pub(crate) fn unit() -> Self {
        Self {
            power: 1.into(),
            second_power: 0.into(),
            rest: 1.into(),
        }
    }

    /// Writes a function of P, Q and `variables` as a sum of weights, each with a coefficient that is free of them.
    pub(crate) fn split(function: Exact<'_>, variables: &[Name]) -> Option<Vec<(Self, Expr)>> {
        let algebra = function.algebra;
        let densities = [Functional::P, Functional::Q].map(|name| algebra.symbol(name));
        let logs = Self::LOGS.map(|name| algebra.symbol(name));
        let pointwise: Vec<Exact<'_>> = variables
            .iter()
            .map(|name| algebra.symbol(name))
            .chain(logs)
            .collect();

        let in_logs = function.substitute(&densities, &logs.map(Exact::exp));
        let mut terms = Vec::new();
        for (part, coefficient) in in_logs.separate(&pointwise)? {
            terms.push((Self::of_term(part, logs)?, coefficient.to_expr()?));
        }
        Some(terms)
    }

    /// Takes the powers of the densities out of a term in which they are written as exponentials of `logs`.
    fn of_term<'a>(term: Exact<'a>, logs: [Exact<'a>; 2]) -> Option<Self> {
        let exponent = exponent_of(term)?;
        let [power, second_power] = logs.map(|log| {
            let slope = exponent.derivative(log);
            if slope.depends_on(&logs) {
                term.ratio(0, 1)
            } else {
                slope
            }
        });

        let [log_p, log_q] = logs;
        let rest = term / (power * log_p + second_power * log_q).exp();
        Some(Self {
            power: power.to_expr()?,
            second_power: second_power.to_expr()?,
            rest: rest.to_expr()?,
        })
    }

    /// The whole weight, as a function of the variables and of [`Weight::LOGS`].
    pub(crate) fn to_expr(&self) -> Expr {
        let [log_p, log_q] = Self::LOGS.map(Expr::symbol);
        (&self.power * log_p + &self.second_power * log_q).exp() * &self.rest
    }
}

/// The sum of the arguments of the exponentials among the factors of `term`.
fn exponent_of(term: Exact<'_>) -> Option<Exact<'_>> {
    let (_, primes) = term.primes()?;
    let arguments = primes
        .into_iter()
        .filter_map(|(prime, power)| match prime.as_atom() {
            Some(Atom::Exp(argument)) => Some(argument.scaled(&power)),
            _ => None,
        });
    Some(term.algebra.sum(arguments))
}
