//! The form of an expression in one symbol, its roots where operations can be undone, and its switches.

use crate::expr::functions::Func;
use crate::expr::tree::{Expr, Name, Node};

/// Each absolute value or power that is undone doubles the roots, so only this many may be nested.
const MAX_DOUBLINGS: u32 = 6;
/// A power with this exponent or more is not treated as a polynomial: no caller could use so high a degree.
const EXPONENT_LIMIT: i64 = 50;
/// Nor is one of this degree or more.
const DEGREE_LIMIT: i64 = 100;
/// A larger expression, were nothing shared, is not solved: each use of a shared factor would give its roots again.
const MAX_SOLVED_SIZE: usize = 200_000;

/// How an expression depends on some symbols.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dependence {
    Constant,
    /// As a polynomial of at most this degree.
    Polynomial(i64),
    Other,
}

impl Dependence {
    const LINEAR: Self = Self::Polynomial(1);

    /// That of `expr`, from those of its operands.
    fn of(expr: &Expr, operands: &[Self]) -> Self {
        if operands.iter().all(|operand| *operand == Self::Constant) {
            return Self::Constant;
        }

        let mut degrees = operands.iter().map(|operand| operand.degree());
        let degree = match expr.node() {
            Node::Sum(_) => degrees.try_fold(0, |most, degree| Some(most.max(degree?))),
            Node::Product(_) => degrees.try_fold(0i64, |sum, degree| sum.checked_add(degree?)),
            Node::Power([_, exponent]) => degree_of_power(operands[0], exponent),
            _ => None,
        };
        degree.map_or(Self::Other, Self::Polynomial)
    }

    fn degree(self) -> Option<i64> {
        match self {
            Self::Constant => Some(0),
            Self::Polynomial(degree) => Some(degree),
            Self::Other => None,
        }
    }
}

fn degree_of_power(base: Dependence, exponent: &Expr) -> Option<i64> {
    let exponent = exponent.as_integer()?;
    if !(0..EXPONENT_LIMIT).contains(&exponent) {
        return None;
    }
    let degree = base.degree()?.checked_mul(exponent)?;
    (degree < DEGREE_LIMIT).then_some(degree)
}

impl Expr {
    fn dependence(&self, is_variable: impl Fn(&Name) -> bool) -> Dependence {
        self.fold(|part, operands| match part.as_symbol() {
            Some(name) if is_variable(name) => Dependence::LINEAR,
            _ => Dependence::of(part, &operands),
        })
    }

    /// Whether this is of the form a + b × `name`.
    pub(crate) fn is_linear_in(&self, name: &str) -> bool {
        let dependence = self.dependence(|own| **own == *name);
        matches!(dependence, Dependence::Constant | Dependence::LINEAR)
    }

    /// A bound on its degree, if it is a polynomial in `variables`.
    pub(crate) fn degree(&self, variables: &[Name]) -> Option<i64> {
        self.dependence(|own| variables.contains(own)).degree()
    }

    /// The values of `name` at which this may equal `target`, found by undoing one operation after another.
    /// Some may be undefined. `None` if it cannot be undone.
    pub(crate) fn solve(&self, name: &str, target: Self) -> Option<Vec<Self>> {
        if self.size() > MAX_SOLVED_SIZE && !self.is_linear_in(name) {
            return None;
        }

        let solver = Solver {
            name,
            doublings_left: MAX_DOUBLINGS,
        };
        solver.roots(self, target)
    }

    /// Its switches: the expressions at whose change of sign it may have a kink or a jump, as x − m is for |x − m|.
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
    /// The candidates for `name` in `expr` = `target`. Each step moves the outermost operation to the other side.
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

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Expr {
        text.parse().unwrap()
    }

    #[test]
    fn the_degree_is_that_of_the_form_as_written() {
        let variables = [Name::from("x"), Name::from("y")];
        for (text, degree) in [
            ("exp(a)", Some(0)),
            ("a*(x + 1) - y", Some(1)),
            ("(x*y + 1)^3*x", Some(7)),
            ("1/x", None),
            ("2^x", None),
            ("abs(x)", None),
        ] {
            assert_eq!(parse(text).degree(&variables), degree, "{text}");
        }
        assert!(parse("y*(x + 1) - exp(y)").is_linear_in("x"));
        assert!(!parse("x*(x + 1)").is_linear_in("x"));
    }

    #[test]
    fn equations_are_solved_by_undoing_them() {
        let roots = |text: &str, target: i32| -> Option<Vec<f64>> {
            let roots = parse(text).solve("x", target.into())?;
            Some(roots.iter().map(|root| root.eval(&[]).unwrap()).collect())
        };
        assert_eq!(roots("abs(2*x - 1)", 3), Some(vec![-1.0, 2.0]));
        assert_eq!(roots("log(x - 1)*(x + 4)", 0), Some(vec![2.0, -4.0]));
        assert_eq!(roots("1/x", 0), Some(Vec::new()));
        assert_eq!(roots("x + exp(x)", 1), None);
    }

    #[test]
    fn a_shared_graph_is_walked_once() {
        let tower =
            |step: fn(Expr) -> Expr| (0..100).fold(Expr::symbol("x"), |inner, _| step(inner));

        let linear = tower(|inner| &inner * Expr::symbol("a") + inner * Expr::symbol("b"));
        assert!(linear.is_linear_in("x"));

        let of_huge_degree = tower(|inner| (&inner + 1) * (inner + 2));
        assert_eq!(of_huge_degree.degree(&["x".into()]), None);

        let of_many_factors = tower(|inner| inner.pow(2) * inner.sqrt());
        assert_eq!(of_many_factors.solve("x", 0.into()), None);
        assert_eq!(of_many_factors.vanishing_factors(), [Expr::symbol("x")]);
    }
}
