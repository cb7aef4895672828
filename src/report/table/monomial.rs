//! A product as its bases with their exponents, so that one product can be divided by another as a reader would.

use indexmap::IndexMap;

use crate::expr::{Constant, Expr, Func, Node};

#[derive(Clone, Default)]
pub(super) struct Monomial {
    /// The exponent of each base. All the exponentials are one power of e.
    pub powers: IndexMap<Expr, Expr>,
}

pub(super) fn e() -> Expr {
    Expr::from(1).exp()
}

/// Whether it is a positive number, π, or a power of either, and so may be taken out of a root.
fn is_positive_constant(factor: &Expr) -> bool {
    match factor.node() {
        Node::Number(number) => !number.is_negative(),
        Node::Power([base, _]) => is_positive_constant(base),
        node => *node == Node::Constant(Constant::Pi),
    }
}

impl Monomial {
    pub(super) fn of(product: &Expr) -> Self {
        let mut monomial = Self::default();
        monomial.multiply(product, &1.into());
        monomial
    }

    /// Multiplies it by a power of `factor`.
    pub(super) fn multiply(&mut self, factor: &Expr, exponent: &Expr) {
        let is_whole = exponent.as_integer().is_some();
        match factor.node() {
            Node::Call(Func::Exp, inner) => self.add(e(), &inner[0] * exponent),
            Node::Power([base, inner]) if is_whole || is_positive_constant(base) => {
                self.multiply(base, &(inner * exponent));
            }
            Node::Product(factors) => {
                let comes_out = |own: &Expr| is_whole || is_positive_constant(own);
                let (apart, together): (Vec<Expr>, Vec<Expr>) =
                    factors.iter().cloned().partition(comes_out);
                for own in &apart {
                    self.multiply(own, exponent);
                }
                self.add(Expr::product(together), exponent.clone());
            }
            _ => self.add(factor.clone(), exponent.clone()),
        }
    }

    fn add(&mut self, base: Expr, exponent: Expr) {
        match self.powers.get_mut(&base) {
            Some(own) if *own == -&exponent => *own = 0.into(),
            Some(own) if own.as_number().is_some() && exponent.as_number().is_some() => {
                *own = &*own + exponent
            }
            Some(own) => *own = (&*own + exponent).simplify(),
            None => drop(self.powers.insert(base, exponent)),
        }
    }

    pub(super) fn product(&self) -> Expr {
        Expr::product(
            self.powers
                .iter()
                .map(|(base, exponent)| base.pow(exponent)),
        )
    }
}

/// `dividend` divided by a power of `divisor`, with their common bases cancelled.
pub(super) fn quotient(dividend: &Expr, divisor: &Expr, power: i64) -> Expr {
    let mut monomial = Monomial::of(dividend);
    monomial.multiply(divisor, &(-power).into());
    monomial.product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bases_cancel_however_they_are_grouped() {
        for (dividend, divisor, expected) in [
            ("z*exp(-z^2*(2*a + 1)/2)", "exp(-z^2/2)", "z*exp(-z^2*a)"),
            ("sqrt(2)*z/pi^(3/2)", "2/sqrt(2*pi)", "z/pi"),
            ("z^(c + 1)*sqrt(a*b)", "z^c*sqrt(a)", "z*sqrt(a*b)/sqrt(a)"),
        ] {
            let found = quotient(&dividend.parse().unwrap(), &divisor.parse().unwrap(), 1);
            assert_eq!(found.to_string(), expected);
        }
    }
}
