//! Plain structural calculus on trees, for Taylor coefficients of functions and for solving simple equations.

use super::functions::Func;
use super::tree::{Expr, Name, Node};

/// Each absolute value or power that is undone doubles the roots, so only this many may be nested.
const MAX_DOUBLINGS: u32 = 6;

impl Expr {
    /// The derivative in `name`, which must not occur in an order or shape argument.
    pub(crate) fn derivative(&self, name: &str) -> Self {
        if !self.mentions(name) {
            return 0.into();
        }
        match self.node() {
            Node::Sum(terms) => Self::sum(terms.iter().map(|term| term.derivative(name))),
            Node::Product(factors) => Self::sum((0..factors.len()).map(|varied| {
                let factor = |(index, factor): (usize, &Self)| {
                    if index == varied {
                        factor.derivative(name)
                    } else {
                        factor.clone()
                    }
                };
                Self::product(factors.iter().enumerate().map(factor))
            })),
            Node::Power([base, exponent]) if exponent.mentions(name) => {
                self * (exponent * base.log()).derivative(name)
            }
            Node::Power([base, exponent]) => {
                exponent * base.pow(exponent - 1) * base.derivative(name)
            }
            Node::Call(Func::If(comparison), parts) => Self::branch(
                &parts[0],
                *comparison,
                &parts[1],
                parts[2].derivative(name),
                parts[3].derivative(name),
            ),
            Node::Call(function, arguments) => match function.definition(arguments) {
                Some(definition) => definition.derivative(name),
                None => {
                    function.derivative(arguments) * arguments[arguments.len() - 1].derivative(name)
                }
            },
            _ => 1.into(),
        }
    }

    /// Whether this is of the form a + b × `name`.
    pub(crate) fn is_linear_in(&self, name: &str) -> bool {
        let mut dependent = self.children().iter().filter(|child| child.mentions(name));
        match self.node() {
            Node::Sum(_) => dependent.all(|term| term.is_linear_in(name)),
            Node::Product(_) => {
                dependent
                    .next()
                    .is_none_or(|factor| factor.is_linear_in(name))
                    && dependent.next().is_none()
            }
            _ => dependent.next().is_none(),
        }
    }

    /// A bound on its degree, if it is a polynomial in `variables`.
    pub(crate) fn degree(&self, variables: &[Name]) -> Option<i64> {
        let parts = || self.children().iter().map(|child| child.degree(variables));
        match self.node() {
            _ if !self.mentions_any(variables) => Some(0),
            Node::Symbol(_) => Some(1),
            Node::Sum(_) => parts().try_fold(0, |most, part| Some(most.max(part?))),
            Node::Product(_) => parts().sum(),
            Node::Power([base, exponent]) => Some(
                base.degree(variables)?
                    * exponent
                        .as_integer()
                        .filter(|whole| (0..50).contains(whole))?,
            )
            .filter(|degree| *degree < 100),
            _ => None,
        }
    }

    /// The values of `name` at which this may equal `target`, found by undoing one operation after another.
    /// Some may be undefined. `None` if it cannot be undone.
    pub(crate) fn solve(&self, name: &str, target: Self) -> Option<Vec<Self>> {
        self.roots(name, target, MAX_DOUBLINGS)
    }

    fn roots(&self, name: &str, target: Self, doublings: u32) -> Option<Vec<Self>> {
        if self.is_linear_in(name) {
            return Some(vec![
                (target - self.replace(name, &0.into())) / self.derivative(name),
            ]);
        }
        let (dependent, rest): (Vec<Self>, Vec<Self>) = self
            .children()
            .iter()
            .cloned()
            .partition(|child| child.mentions(name));
        let [inner] = dependent.as_slice() else {
            let is_zero_of_product = matches!(self.node(), Node::Product(_)) && target.is_zero();
            let roots = dependent
                .iter()
                .map(|factor| factor.roots(name, 0.into(), doublings));
            return if is_zero_of_product {
                roots
                    .collect::<Option<Vec<_>>>()
                    .map(|roots| roots.concat())
            } else {
                None
            };
        };
        let solve = |target: Self| inner.roots(name, target, doublings);
        let both_signs = |root: Self| {
            let left = doublings.checked_sub(1)?;
            Some(
                [
                    inner.roots(name, -&root, left)?,
                    inner.roots(name, root, left)?,
                ]
                .concat(),
            )
        };
        match self.node() {
            Node::Sum(_) => solve(target - Self::sum(rest)),
            Node::Product(_) => solve(target / Self::product(rest)),
            Node::Power([base, _]) if base != inner => solve(target.log() / base.log()),
            Node::Power([_, exponent]) if target.is_zero() => {
                if exponent.looks_negative() {
                    Some(Vec::new())
                } else {
                    solve(target)
                }
            }
            Node::Power([_, exponent]) => match exponent.as_integer() {
                Some(-1) => solve(target.pow(-1)),
                Some(_) => both_signs(target.apply(Func::Abs).pow(exponent.pow(-1))),
                None => solve(target.pow(exponent.pow(-1))),
            },
            Node::Call(function, _) => match function {
                Func::Log => solve(target.exp()),
                Func::Exp => solve(target.log()),
                Func::Log1p => solve(target.apply(Func::Expm1)),
                Func::Expm1 => solve(target.apply(Func::Log1p)),
                Func::Sinh => solve(target.apply(Func::Asinh)),
                Func::Asinh => solve(target.apply(Func::Sinh)),
                Func::Tanh => solve(target.apply(Func::Atanh)),
                Func::Atanh => solve(target.apply(Func::Tanh)),
                Func::Abs => both_signs(target),
                _ => None,
            },
            _ => None,
        }
    }

    /// The expressions whose change of sign is a kink or a jump of this one.
    pub(crate) fn switches(&self) -> Vec<Self> {
        let switch = |expr: &Self| match expr.node() {
            Node::Call(Func::Abs | Func::Sign, parts) => Some(parts[0].clone()),
            Node::Call(Func::If(_) | Func::Min | Func::Max, parts) => Some(&parts[0] - &parts[1]),
            // A root of a square is an absolute value.
            Node::Power([base, exponent]) if exponent.as_integer().is_none() => {
                let squared = |factor: &Self| match factor.node() {
                    Node::Power([inner, power])
                        if power.as_integer().is_some_and(|n| n > 0 && n % 2 == 0) =>
                    {
                        Some(inner.clone())
                    }
                    _ => None,
                };
                let roots: Vec<Self> = base.factors().iter().filter_map(squared).collect();
                (!roots.is_empty()).then(|| Self::product(roots))
            }
            _ => None,
        };
        self.subexpressions()
            .into_iter()
            .filter_map(switch)
            .collect()
    }
}
