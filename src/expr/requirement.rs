//! What each operation requires of its operands, if it is to have a value.

use rustc_hash::FxHashSet;

pub(crate) use super::functions::{Need, Requirement};
use super::functions::{Zeros, power_domain};
use super::tree::{Expr, Node};

impl Expr {
    /// What its outermost operation requires.
    pub(crate) fn requirements(&self) -> Vec<Requirement> {
        match self.node() {
            Node::Power([base, exponent]) => power_domain(base, exponent).into_iter().collect(),
            Node::Call(function, arguments) => function.domain(arguments),
            Node::Number(_)
            | Node::Symbol(_)
            | Node::Constant(_)
            | Node::Binder(..)
            | Node::Sum(_)
            | Node::Product(_) => Vec::new(),
        }
    }

    /// Its distinct parts, from left to right, such that it can be zero only where one of them is. For x·eʸ·sinh(z)/w
    /// they are x and z.
    pub(crate) fn vanishing_factors(&self) -> Vec<Self> {
        let mut factors = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![self];

        while let Some(part) = pending.pop() {
            if !seen.insert(part) {
                continue;
            }
            match part.node() {
                Node::Product(own) => pending.extend(own.iter().rev()),
                Node::Power([_, exponent])
                    if exponent.as_number().is_some() && exponent.looks_negative() => {}
                Node::Power([base, _]) => pending.push(base),
                Node::Call(function, arguments) => match function.record().behaviour.zeros {
                    Zeros::Nowhere => {}
                    Zeros::OnlyAtZero => pending.extend(arguments.last()),
                    Zeros::Unknown => factors.push(part.clone()),
                },
                _ => factors.push(part.clone()),
            }
        }
        factors
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_factors_that_can_vanish_are_listed() {
        let product: Expr = "abs(a)*exp(b)*sinh(c - 1)^2*cos(d)*erfc(f)/g"
            .parse()
            .unwrap();
        let factors: Vec<String> = product
            .vanishing_factors()
            .iter()
            .map(Expr::to_string)
            .collect();
        assert_eq!(factors, ["a", "c - 1", "cos(d)"]);
    }
}
