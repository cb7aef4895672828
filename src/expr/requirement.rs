//! What each operation requires of its operands, if it is to have a value.

use super::functions::{Func, power_domain};
pub(crate) use super::functions::{Need, Requirement};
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
            Node::Call(Func::Abs | Func::Sign, inner) => inner[0].vanishing_factors(),
            Node::Call(Func::Exp | Func::Gamma | Func::Cosh, _) => Vec::new(),
            _ => vec![self.clone()],
        }
    }
}
