//! A tape evaluated on whole sets of inputs, so that nothing can hide between the points that were looked at.
//!
//! Three kinds of [`Enclosure`] share one evaluator, and one set of rules for the [`functions`]:
//!
//! - An [`Interval`] for each input makes a box. [`Tape::enclose`] bounds the outputs on it, and [`sign_over`] divides
//!   it until a sign is settled. Intervals forget that two quantities vary together, so x − x is not 0.
//! - A [`Disc`] is an analytic function of one complex z, for |z| ≤ 1. With inputs such as `Disc::line(centre, radius)`,
//!   a bounded output is proved analytic on the disc: it has no kink, pole or narrow bump there, however faint. Its
//!   bound then limits the error of a polynomial rule on any shorter real stretch (see [`bernstein_ratio`]). Discs
//!   remember dependence on z to first order, so they are also the tighter bound on a short real stretch.
//! - A [`Tail`] is a real function on a stretch that may be endless, by its leading orders of growth. It bounds an
//!   integral out to infinity, or proves it infinite.

mod disc;
mod functions;
mod growth;
mod range;
mod sign;
mod tail;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

pub(crate) use disc::{Disc, bernstein_ratio};
pub(crate) use sign::{SignOver, halves, representative, sign_over};
pub(crate) use tail::Tail;

use super::graph::{Id, Kind, Op};
use super::program::Tape;
use crate::budget;
use crate::expr::{Comparison, Func};
use crate::real::{Ball, Interval, Real, WideInterval};

/// A set of functions on some region, which holds the true one.
pub(crate) trait Enclosure:
    Copy + Neg<Output = Self> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// The work of one operation, in those of a [`Ball`].
    const COST: usize;
    /// Whether the region lies on the real axis.
    const IS_REAL: bool = true;

    fn constant(value: WideInterval) -> Self;
    fn unknown() -> Self;
    /// The range of the real part.
    fn real_part(self) -> Interval;
    /// The range of the absolute value.
    fn modulus(self) -> Interval;
    /// The sign at real places, if it is the same throughout.
    fn sign(self) -> Option<Ordering>;
    /// Whether it varies by so large a factor that only its order of magnitude is worth keeping.
    fn is_wide(self) -> bool;

    fn recip(self) -> Self;
    fn exp(self) -> Self;
    /// The logarithm of the absolute value at real places.
    fn ln_abs(self) -> Self;
    /// A function of arguments that do not vary much.
    fn locally(function: Func, arguments: &[Self]) -> Self;

    /// A function that is `self` at some places and `other` at the rest.
    fn either(self, other: Self) -> Self;
    /// The absolute value, where the sign is open.
    fn folded(self) -> Self;

    /// The sign that picks between two forms of one value, if one form is to serve throughout.
    fn preferred_sign(self) -> Option<Ordering> {
        self.sign()
    }

    fn square(self) -> Self {
        self * self
    }

    fn number(value: f64) -> Self {
        Self::constant(Interval::point(value).into())
    }

    /// Any function whose absolute value is at most `bound`.
    fn within(bound: f64) -> Self {
        Self::constant(Interval::within(bound).into())
    }

    /// Any function whose absolute value is at most the reciprocal of this one's real part, which is positive.
    fn within_reciprocal(self) -> Self {
        self.recip() * Self::within(1.0)
    }

    fn apply(function: Func, arguments: &[Self]) -> Self {
        functions::apply(function, arguments)
    }
}

impl Tape {
    /// Each output over the whole region that the inputs describe.
    pub(crate) fn enclose<E: Enclosure>(&self, inputs: &[E]) -> Vec<E> {
        budget::spend(self.ops().len() * E::COST);
        let mut values = Vec::with_capacity(self.ops().len());
        for op in self.ops() {
            values.push(self.enclose_op(op, &values, inputs));
        }
        self.outputs()
            .iter()
            .map(|output| values[*output as usize])
            .collect()
    }

    #[inline(always)]
    pub(super) fn enclose_op<E: Enclosure>(&self, op: &Op, values: &[E], inputs: &[E]) -> E {
        let operand = |index: usize| values[op.slots[index] as usize];
        match op.kind {
            Kind::Add => operand(0) + operand(1),
            Kind::Sub => operand(0) - operand(1),
            Kind::Mul if op.slots[0] == op.slots[1] => operand(0).square(),
            Kind::Mul => operand(0) * operand(1),
            Kind::Neg => -operand(0),
            Kind::Recip => operand(0).recip(),
            Kind::Input(index) => inputs
                .get(index as usize)
                .copied()
                .unwrap_or_else(E::unknown),
            Kind::Number(index) => {
                E::constant(WideInterval::of(&Ball::rational(self.number(index))))
            }
            Kind::Constant(constant) => E::constant(WideInterval::of(&constant.value::<Ball>())),
            Kind::Call(function, 1) => E::apply(
                function,
                std::slice::from_ref(&values[op.slots[0] as usize]),
            ),
            Kind::Call(function, arity) => {
                E::apply(function, &[0, 1, 2].map(operand)[..arity as usize])
            }
            Kind::Select(comparison) => self.enclose_choice(comparison, op.slots, values),
        }
    }

    fn enclose_choice<E: Enclosure>(
        &self,
        comparison: Comparison,
        [test, yes, no]: [Id; 3],
        values: &[E],
    ) -> E {
        let value = |id: Id| values[id as usize];
        let estimated = self.argument_of(Kind::Call(Func::Estimate, 1), test);
        let sign = if estimated.is_some() {
            value(test).preferred_sign()
        } else {
            value(test).sign()
        };
        if let Some(sign) = sign {
            return value(if comparison.holds(sign) { yes } else { no });
        }

        // The differentiator writes a switch that moves with the parameters as 1/sign, which has no value at zero.
        let reciprocal = self.argument_of(Kind::Recip, test);
        if reciprocal.is_some_and(|id| self.argument_of(Kind::Call(Func::Sign, 1), id).is_some()) {
            return E::unknown();
        }

        // A branch that is the test itself, as in max(x, 0), is taken on one side of zero only.
        let (tested, is_test_negated) = self.without_negation(estimated.unwrap_or(test));
        let branch = |id: Id, is_taken_above: bool| match self.without_negation(id) {
            (bare, is_negated) if bare == tested && comparison != Comparison::Equal => {
                let is_positive = is_taken_above == (is_negated == is_test_negated);
                if is_positive {
                    value(bare).folded()
                } else {
                    -value(bare).folded()
                }
            }
            _ => value(id),
        };
        let holds_above = comparison.holds(Ordering::Greater);
        let either = branch(yes, holds_above).either(branch(no, !holds_above));
        if value(test).real_part().is_defined() {
            either
        } else {
            either.either(E::unknown())
        }
    }

    /// The first operand of node `id`, if it is of this kind.
    fn argument_of(&self, kind: Kind, id: Id) -> Option<Id> {
        let op = &self.ops()[id as usize];
        (op.kind == kind).then_some(op.slots[0])
    }

    /// The node under any leading minus, and whether there was one.
    fn without_negation(&self, id: Id) -> (Id, bool) {
        self.argument_of(Kind::Neg, id)
            .map_or((id, false), |bare| (bare, true))
    }
}
