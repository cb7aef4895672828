//! The value of a tree at a rational point: exact where it can be, and otherwise a ball in raised precision.
//!
//! A tape will not do here. It folds x/x and log(exp(x)), and it cannot tell "undefined" from "too hard".

use std::cmp::Ordering;

use dashu_base::Abs;
use rustc_hash::FxHashMap;

use crate::algebra::Algebra;
use crate::expr::{Expr, Func, Name, Need, Node, Requirement};
use crate::real::{Big, Field, Rational, Real};

/// Whole powers up to this are multiplied out, which also works for a ball around zero.
const MAX_MULTIPLIED_POWER: u64 = 16;
/// The operations on terms for showing that a constant is exactly zero.
const ZERO_TEST_WORK: i64 = 2000;

/// Why a tree has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::simplify) enum Failure {
    Undefined,
    /// It overflowed, or is too near a singularity or a switch to tell.
    Unresolved,
}

#[derive(Clone)]
pub(in crate::simplify) struct Value {
    pub exact: Option<Rational>,
    pub ball: Big,
}

impl Value {
    fn exactly(number: &Rational) -> Self {
        Self {
            exact: Some(number.clone()),
            ball: Big::rational(number),
        }
    }

    fn sign(&self) -> Option<Ordering> {
        match &self.exact {
            Some(number) => Some(number.cmp(&Rational::ZERO)),
            None => self.ball.sign(),
        }
    }

    /// Whether it is shown not to be a whole number.
    fn is_surely_fractional(&self) -> bool {
        match &self.exact {
            Some(number) => !number.is_int(),
            None => {
                let distance = self.ball.clone() - self.ball.mid().round();
                distance.sign().is_some_and(Ordering::is_ne) && distance.mid().abs() <= 0.5
            }
        }
    }
}

/// One side of an `if`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::simplify) struct Branch {
    pub of: Expr,
    pub test_holds: bool,
}

/// Trees at one point, in the present precision of [`Big`].
pub(in crate::simplify) struct Evaluation {
    known: FxHashMap<Expr, Result<Value, Failure>>,
    /// The branches that were taken.
    pub branches: Vec<Branch>,
}

impl Evaluation {
    pub(in crate::simplify) fn at(names: &[Name], point: &[Rational]) -> Self {
        let entry = |(name, value): (&Name, _)| (Expr::symbol(name), Ok(Value::exactly(value)));
        Self {
            known: names.iter().zip(point).map(entry).collect(),
            branches: Vec::new(),
        }
    }

    pub(in crate::simplify) fn value(&mut self, tree: &Expr) -> Result<Value, Failure> {
        if let Some(known) = self.known.get(tree) {
            return known.clone();
        }

        let value = match tree.node() {
            Node::Number(number) => Ok(Value::exactly(number.rational())),
            Node::Call(Func::If(comparison), parts) => {
                let test_holds = comparison.holds(self.sign(&(&parts[0] - &parts[1]))?);
                self.branches.push(Branch {
                    of: tree.clone(),
                    test_holds,
                });
                self.value(&parts[if test_holds { 2 } else { 3 }])
            }
            Node::Call(function, parts) if let Some(definition) = function.definition(parts) => {
                self.value(&definition)
            }
            _ => self.operation(tree),
        };
        self.known.insert(tree.clone(), value.clone());
        value
    }

    /// Whether a requirement is met. `None` if that cannot be told.
    pub(super) fn meets(&mut self, requirement: &Requirement) -> Option<bool> {
        let sign = self.sign(&requirement.value).ok()?;
        match requirement.need {
            Need::Positive => Some(sign.is_gt()),
            Need::NonNegative => Some(sign.is_ge()),
            Need::NonZero => Some(sign.is_ne()),
            Need::OffPoles if sign.is_gt() => Some(true),
            Need::OffPoles => Some(!self.value(&requirement.value).ok()?.exact?.is_int()),
        }
    }

    /// No ball shows that 1 − cos(0) is exactly zero, so the algebra is asked where the ball leaves the sign open.
    fn sign(&mut self, tree: &Expr) -> Result<Ordering, Failure> {
        if let Some(sign) = self.value(tree)?.sign() {
            return Ok(sign);
        }

        let constant = tree.substitute(|name| {
            let value = self.known.get(&Expr::symbol(name))?.as_ref().ok()?;
            value.exact.clone().map(Expr::number)
        });
        if Algebra::new(ZERO_TEST_WORK).import(&constant).is_zero() {
            Ok(Ordering::Equal)
        } else {
            Err(Failure::Unresolved)
        }
    }

    /// The outermost operation: exactly, or else as a ball. With neither, it is `Undefined` only if a requirement is
    /// shown to fail.
    fn operation(&mut self, tree: &Expr) -> Result<Value, Failure> {
        let operands = tree.children().iter().map(|part| self.value(part));
        let operands: Vec<Value> = operands.collect::<Result<_, _>>()?;
        if let Some(number) = exact_result(tree, &operands) {
            return Ok(Value::exactly(&number));
        }

        let ball = approximate_result(tree, &operands);
        if ball.is_valid() {
            return Ok(Value { exact: None, ball });
        }

        let may_be_whole_power = matches!(tree.node(), Node::Power(_))
            && operands[0].sign() == Some(Ordering::Less)
            && !operands[1].is_surely_fractional();
        let is_broken = |requirement: &Requirement| self.meets(requirement) == Some(false);
        if !may_be_whole_power && tree.requirements().iter().any(is_broken) {
            Err(Failure::Undefined)
        } else {
            Err(Failure::Unresolved)
        }
    }
}

/// The outermost operation of `tree` on `operands`, where that is seen to be rational.
fn exact_result(tree: &Expr, operands: &[Value]) -> Option<Rational> {
    match tree.node() {
        Node::Call(Func::Abs, _) => operands[0].exact.clone().map(Abs::abs),
        Node::Call(Func::Sign, _) => Some((operands[0].sign()? as i8).into()),
        _ => {
            let numbers = operands
                .iter()
                .map(|own| own.exact.clone().map(Expr::number));
            let folded = tree.with_children(numbers.collect::<Option<_>>()?);
            folded.as_number().cloned()
        }
    }
}

fn approximate_result(tree: &Expr, operands: &[Value]) -> Big {
    let balls: Vec<&Big> = operands.iter().map(|operand| &operand.ball).collect();
    let product = |factors: &[&Big]| {
        factors
            .iter()
            .fold(Big::exact(1.0), |all, next| all * *next)
    };

    match tree.node() {
        Node::Number(number) => Big::rational(number.rational()),
        Node::Symbol(_) | Node::Binder(..) => Big::invalid(),
        Node::Constant(constant) => constant.value(),
        Node::Sum(_) => balls.iter().fold(Big::exact(0.0), |all, next| all + *next),
        Node::Product(_) => product(&balls),
        Node::Power([_, exponent]) => match exponent.as_integer() {
            Some(whole) if whole.unsigned_abs() <= MAX_MULTIPLIED_POWER => {
                let power = product(&vec![balls[0]; whole.unsigned_abs() as usize]);
                if whole < 0 { power.recip() } else { power }
            }
            _ => balls[0].power(balls[1]),
        },
        Node::Call(function, _) => function.value(&balls),
    }
}
