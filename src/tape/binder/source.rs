//! The operations of the outer tape that a body is made from, and their relation to its variable.

use std::collections::BTreeMap;

use crate::expr::BinderKind;
use crate::real::Rational;
use crate::tape::op::{Id, Kind, Op};
use crate::tape::program::Tape;

/// The most additions and subtractions that are looked through, for a sum that is a distance from an end.
const MAX_UNFOLDED: usize = 16;

/// The tape that a body is taken from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub outer: &'a Tape,
    pub is_open: &'a [bool],
    pub variable: Id,
}

/// A sum of operations with whole coefficients, and a number.
#[derive(Default, PartialEq)]
pub(super) struct Terms {
    pub multiples: BTreeMap<Id, i32>,
    number: Rational,
}

impl Source<'_> {
    pub(super) fn op(&self, id: Id) -> Op {
        self.outer.ops()[id as usize]
    }

    pub(super) fn is_number(&self, id: Id, value: i32) -> bool {
        matches!(self.op(id).kind, Kind::Number(index) if *self.outer.number(index) == value.into())
    }

    /// Whether the variable is continuous, and runs over (0, 1).
    pub(super) fn is_unit_range(&self) -> bool {
        let [low, high, ..] = self.op(self.variable).slots;
        let bound = self.outer.bound(self.variable);
        bound.kind != BinderKind::Sum
            && bound.is_finite == [true; 2]
            && self.is_number(low, 0)
            && self.is_number(high, 1)
    }

    pub(super) fn is_negated_variable(&self, id: Id) -> bool {
        self.op(id).kind == Kind::Neg && self.op(id).slots[0] == self.variable
    }

    /// The sum of these multiples of operations, with its additions and subtractions undone.
    pub(super) fn terms(&self, mut pending: Vec<(Id, i32)>) -> Terms {
        let mut terms = Terms::default();
        let mut unfolded = 0;
        while let Some((id, sign)) = pending.pop() {
            let Op { kind, slots } = self.op(id);
            unfolded += 1;
            match kind {
                Kind::Number(index) => {
                    terms.number += self.outer.number(index) * Rational::from(sign)
                }
                Kind::Add if unfolded < MAX_UNFOLDED => {
                    pending.extend([(slots[0], sign), (slots[1], sign)])
                }
                Kind::Sub if unfolded < MAX_UNFOLDED => {
                    pending.extend([(slots[0], sign), (slots[1], -sign)])
                }
                Kind::Neg if unfolded < MAX_UNFOLDED => pending.push((slots[0], -sign)),
                _ => *terms.multiples.entry(id).or_default() += sign,
            }
        }
        terms.multiples.retain(|_, multiple| *multiple != 0);
        terms
    }

    /// Whether operation `id` is `sign` times the variable less its end number `end`.
    pub(super) fn is_offset_from(&self, id: Id, sign: i32, end: usize) -> bool {
        let place = self.op(self.variable).slots[end];
        self.outer.bound(self.variable).is_finite[end]
            && self.terms(vec![(id, sign), (self.variable, -1), (place, 1)]) == Terms::default()
    }
}
