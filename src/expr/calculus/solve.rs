//! The form of an expression in one symbol, its roots where operations can be undone, and its switches.

use crate::expr::functions::Func;
use crate::expr::tree::{Expr, Name, Node};

/// Each absolute value or power that is undone doubles the roots, so only this many may be nested.
const MAX_DOUBLINGS: u32 = 6;
/// A power with this exponent or more is not treated as a polynomial: no caller could use so high a degree.
const EXPONENT_LIMIT: i64 = 50;
/// Nor is one of this degree or more, which also keeps nested powers from overflowing.
const DEGREE_LIMIT: i64 = 100;

impl Expr {
    /// Whether this is of the form a + b × `name`.
    pub(crate) fn is_linear_in(&self, name: &str) -> bool {
        let mut dependent = self.children().iter().filter(|child| child.mentions(name));
        match self.node() {
            Node::Sum(_) => dependent.all(|term| term.is_linear_in(name)),
            Node::Product(_) => match dependent.next() {
                Some(factor) => factor.is_linear_in(name) && dependent.next().is_none(),
                None => true,
            },
            _ => dependent.next().is_none(),
        }
    }

    /// A bound on its degree, if it is a polynomial in `variables`.
    pub(crate) fn degree(&self, variables: &[Name]) -> Option<i64> {
        if !self.mentions_any(variables) {
            return Some(0);
        }

        let mut degrees = self.children().iter().map(|child| child.degree(variables));
        match self.node() {
            Node::Symbol(_) => Some(1),
            Node::Sum(_) => degrees.try_fold(0, |most, degree| Some(most.max(degree?))),
            Node::Product(_) => degrees.sum(),
            Node::Power([base, exponent]) => {
                let exponent = exponent.as_integer()?;
                if !(0..EXPONENT_LIMIT).contains(&exponent) {
                    return None;
                }
                let degree = base.degree(variables)? * exponent;
                (degree < DEGREE_LIMIT).then_some(degree)
            }
            _ => None,
        }
    }

    /// The values of `name` at which this may equal `target`, found by undoing one operation after another.
    /// Some may be undefined. `None` if it cannot be undone.
    pub(crate) fn solve(&self, name: &str, target: Self) -> Option<Vec<Self>> {
        let solver = Solver {
            name,
            doublings_left: MAX_DOUBLINGS,
        };
        solver.roots(self, target)
    }

    /// The expressions whose change of sign is a kink or a jump of this one.
    pub(crate) fn switches(&self) -> Vec<Self> {
        let parts = self.subexpressions();
        parts.into_iter().filter_map(own_switch).collect()
    }
}

/// Isolates the symbol `name` in an equation.
#[derive(Clone, Copy)]
struct Solver<'a> {
    name: &'a str,
    doublings_left: u32,
}

impl Solver<'_> {
    fn roots(self, expr: &Expr, target: Expr) -> Option<Vec<Expr>> {
        if expr.is_linear_in(self.name) {
            let intercept = expr.replace(self.name, &0.into());
            let slope = expr.derivative_or_undefined(self.name);
            return Some(vec![(target - intercept) / slope]);
        }

        let operands = expr.children().iter().cloned();
        let (dependent, fixed): (Vec<Expr>, Vec<Expr>) =
            operands.partition(|operand| operand.mentions(self.name));

        match (expr.node(), dependent.as_slice()) {
            (Node::Sum(_), [term]) => self.roots(term, target - Expr::sum(fixed)),
            (Node::Product(_), [factor]) => self.roots(factor, target / Expr::product(fixed)),
            (Node::Product(_), factors) if target.is_zero() => self.zeros_of_any(factors),
            (Node::Power([base, exponent]), [inner]) if base != inner => {
                self.roots(exponent, target.log() / base.log())
            }
            (Node::Power([base, exponent]), [_]) => self.roots_of_power(base, exponent, target),
            (Node::Call(Func::Abs, _), [argument]) => self.with_either_sign(argument, target),
            (Node::Call(function, _), [argument]) => {
                let inverse = function.record().behaviour.inverse?;
                self.roots(argument, target.apply(inverse))
            }
            _ => None,
        }
    }

    fn zeros_of_any(self, factors: &[Expr]) -> Option<Vec<Expr>> {
        let mut zeros = Vec::new();
        for factor in factors {
            zeros.extend(self.roots(factor, 0.into())?);
        }
        Some(zeros)
    }

    /// Solves `base`^`exponent` = `target`, where the exponent is fixed.
    fn roots_of_power(self, base: &Expr, exponent: &Expr, target: Expr) -> Option<Vec<Expr>> {
        if target.is_zero() {
            return if exponent.looks_negative() {
                Some(Vec::new())
            } else {
                self.roots(base, target)
            };
        }

        match exponent.as_integer() {
            Some(-1) | None => self.roots(base, target.pow(exponent.pow(-1))),
            Some(_) => self.with_either_sign(base, target.apply(Func::Abs).pow(exponent.pow(-1))),
        }
    }

    /// Solves `expr` = ±`magnitude`.
    fn with_either_sign(self, expr: &Expr, magnitude: Expr) -> Option<Vec<Expr>> {
        let solver = Self {
            doublings_left: self.doublings_left.checked_sub(1)?,
            ..self
        };
        let mut roots = solver.roots(expr, -&magnitude)?;
        roots.extend(solver.roots(expr, magnitude)?);
        Some(roots)
    }
}

/// The expression whose change of sign is a kink or a jump of the outermost operation.
fn own_switch(expr: &Expr) -> Option<Expr> {
    match expr.node() {
        Node::Call(Func::Abs | Func::Sign, parts) => Some(parts[0].clone()),
        Node::Call(Func::If(_) | Func::Min | Func::Max, parts) => Some(&parts[0] - &parts[1]),
        // A root of a square is an absolute value.
        Node::Power([base, exponent]) if exponent.as_integer().is_none() => {
            let squared: Vec<Expr> = base.factors().iter().filter_map(base_of_square).collect();
            (!squared.is_empty()).then(|| Expr::product(squared))
        }
        _ => None,
    }
}

/// The base, if `factor` is a positive even power.
fn base_of_square(factor: &Expr) -> Option<Expr> {
    let Node::Power([base, exponent]) = factor.node() else {
        return None;
    };
    let exponent = exponent.as_integer()?;
    (exponent > 0 && exponent % 2 == 0).then(|| base.clone())
}
