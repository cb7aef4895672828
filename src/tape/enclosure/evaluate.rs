//! A tape's operations on enclosures.

use std::cmp::Ordering;

use super::traits::Enclosure;
use crate::budget;
use crate::expr::{Comparison, Func};
use crate::real::{Ball, Real, WideInterval};
use crate::tape::op::{Id, Kind, Op, Slots};
use crate::tape::program::Tape;

/// A node of a tape, or its negative.
#[derive(Clone, Copy)]
struct Signed {
    node: Id,
    is_negated: bool,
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

    /// One operation, given the `values` of those before it.
    #[inline(always)]
    pub(in crate::tape) fn enclose_op<E: Enclosure>(
        &self,
        op: &Op,
        values: &[E],
        inputs: &[E],
    ) -> E {
        let operand = |index: usize| values[op.slots[index] as usize];
        let constant = |value: Ball| E::constant(WideInterval::of(&value));
        match op.kind {
            Kind::Add => operand(0) + operand(1),
            Kind::Sub => operand(0) - operand(1),
            Kind::Mul if op.slots[0] == op.slots[1] => operand(0).square(),
            Kind::Mul => operand(0) * operand(1),
            Kind::Neg => -operand(0),
            Kind::Recip => operand(0).recip(),
            Kind::Input(index) => match inputs.get(index as usize) {
                Some(input) => *input,
                None => E::unknown(),
            },
            Kind::Number(index) => constant(Ball::rational(self.number(index))),
            Kind::Constant(named) => constant(named.value()),
            // An enclosure may be large, so a lone argument is not copied.
            Kind::Call(function, 1) => {
                let argument = &values[op.slots[0] as usize];
                E::apply(function, std::slice::from_ref(argument))
            }
            Kind::Call(function, arity) => {
                E::apply(function, &[0, 1, 2, 3].map(operand)[..arity as usize])
            }
            Kind::Variable(_) | Kind::Binder => E::unknown(),
            Kind::Select(comparison) => self.enclose_choice(comparison, op.slots, values),
        }
    }

    /// `yes` where `test` compares so with zero, and `no` elsewhere.
    fn enclose_choice<E: Enclosure>(
        &self,
        comparison: Comparison,
        [test, yes, no, _]: Slots,
        values: &[E],
    ) -> E {
        let value = |id: Id| values[id as usize];

        // An estimate picks between two forms of one value.
        let estimated = self.argument_of(Kind::Call(Func::Estimate, 1), test);
        let sign = match estimated {
            Some(_) => value(test).preferred_sign(),
            None => value(test).sign(),
        };
        if let Some(sign) = sign {
            return value(if comparison.holds(sign) { yes } else { no });
        }
        if self.is_moving_switch(test) {
            return E::unknown();
        }

        // A branch that is the test itself, as in max(x, 0), is taken on one side of zero only, and so has one sign.
        let tested = self.signed(estimated.unwrap_or(test));
        let branch = |id: Id, is_taken_above: bool| {
            let branch = self.signed(id);
            if branch.node != tested.node || comparison == Comparison::Equal {
                return value(id);
            }
            let magnitude = value(branch.node).folded();
            let is_positive = is_taken_above == (branch.is_negated == tested.is_negated);
            if is_positive { magnitude } else { -magnitude }
        };

        let holds_above = comparison.holds(Ordering::Greater);
        let either = branch(yes, holds_above).either(branch(no, !holds_above));
        if value(test).real_part().is_defined() {
            either
        } else {
            either.either(E::unknown())
        }
    }

    /// The differentiator writes a switch that moves with the parameters as 1/sign, which has no value at zero.
    fn is_moving_switch(&self, test: Id) -> bool {
        self.argument_of(Kind::Recip, test)
            .and_then(|divisor| self.argument_of(Kind::Call(Func::Sign, 1), divisor))
            .is_some()
    }

    /// The first operand of node `id`, if it is of this kind.
    fn argument_of(&self, kind: Kind, id: Id) -> Option<Id> {
        let op = &self.ops()[id as usize];
        (op.kind == kind).then_some(op.slots[0])
    }

    fn signed(&self, id: Id) -> Signed {
        let negated = self.argument_of(Kind::Neg, id);
        Signed {
            node: negated.unwrap_or(id),
            is_negated: negated.is_some(),
        }
    }
}
