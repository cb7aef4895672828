//! What each operation requires of its operands, if it is to have a value.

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
            | Node::Sum(_)
            | Node::Product(_) => Vec::new(),
        }
    }

    /// The parts of which one must vanish for it to.
    pub(crate) fn vanishing_factors(&self) -> Vec<Self> {
        match self.node() {
            Node::Product(factors) => factors.iter().flat_map(Self::vanishing_factors).collect(),
            Node::Power([_, exponent])
                if exponent.as_number().is_some() && exponent.looks_negative() =>
            {
                Vec::new()
            }
            Node::Power([inner, _]) => inner.vanishing_factors(),
            Node::Call(function, arguments) => match function.record().behaviour.zeros {
                Zeros::Nowhere => Vec::new(),
                Zeros::OnlyAtZero => arguments[arguments.len() - 1].vanishing_factors(),
                Zeros::Unknown => vec![self.clone()],
            },
            _ => vec![self.clone()],
        }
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
