//! The store behind a graph. It keeps one copy of each operation (hash-consing), and folds trivial ones away.
//!
//! Minus signs are moved outwards, and the operands of sums and products are sorted, so that more nodes are equal.

use dashu_base::{Abs, BitTest, UnsignedAbs};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::op::{Id, Kind, MINUS_ONE, ONE, Op, Slots, ZERO};
use crate::expr::{BinderKind, Comparison, Func};
use crate::real::Rational;

/// Larger exact numbers are left to the evaluator, since folding could double their length at each step.
const MAX_FOLDED_BITS: usize = 512;

/// What becomes of [`Func::Frozen`] and [`Func::Vanishing`], which only direct differentiation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Markers {
    /// They stay, for a graph that is yet to be differentiated.
    Kept,
    /// They are replaced by their values.
    Folded,
}

pub(super) struct Nodes {
    pub ops: IndexSet<Op, FxBuildHasher>,
    pub numbers: IndexSet<Rational, FxBuildHasher>,
    markers: Markers,
}

impl Nodes {
    pub(super) fn new(markers: Markers) -> Self {
        let mut nodes = Self {
            ops: IndexSet::default(),
            numbers: IndexSet::default(),
            markers,
        };
        for value in [Rational::ZERO, Rational::ONE, Rational::NEG_ONE] {
            nodes.number(value);
        }
        nodes
    }

    /// The node of this very operation, with nothing folded.
    pub(super) fn intern(&mut self, kind: Kind, slots: Slots) -> Id {
        let (id, _) = self.ops.insert_full(Op { kind, slots });
        id as Id
    }

    pub(super) fn number(&mut self, value: Rational) -> Id {
        let (index, _) = self.numbers.insert_full(value);
        self.intern(Kind::Number(index as u32), Slots::default())
    }

    /// The number that `id` is, if it is one and is short enough to fold.
    pub(super) fn small_number(&self, id: Id) -> Option<&Rational> {
        let Kind::Number(index) = self.ops[id as usize].kind else {
            return None;
        };

        let value = &self.numbers[index as usize];
        let bits = value.numerator().unsigned_abs().bit_len() + value.denominator().bit_len();
        (bits < MAX_FOLDED_BITS).then_some(value)
    }

    /// The argument of `id`, if it is an operation of this kind.
    fn inside(&self, kind: Kind, id: Id) -> Option<Id> {
        let op = self.ops[id as usize];
        (op.kind == kind).then_some(op.slots[0])
    }

    /// The node of an operation that has operands.
    pub(super) fn make(&mut self, kind: Kind, slots: Slots) -> Id {
        let [a, b, ..] = slots;
        if let Some(value) = self.folded_number(kind, a, b) {
            return self.number(value);
        }

        let simpler = match kind {
            Kind::Add => Some(self.sum(a, b)),
            Kind::Sub => self.simpler_difference(a, b),
            Kind::Mul => Some(self.product(a, b)),
            Kind::Neg => self.inside(Kind::Neg, a),
            Kind::Recip => self
                .inside(Kind::Neg, a)
                .map(|x| self.negated(kind, x, ZERO)),
            Kind::Call(function, arity) => self.simpler_call(function, arity, a),
            Kind::Select(comparison) => self.settled_choice(comparison, slots),
            Kind::Input(_) | Kind::Number(_) | Kind::Constant(_) | Kind::Variable(_) => None,
            Kind::Binder => {
                let is_root = matches!(self.ops[a as usize].kind, Kind::Variable(bound) if bound.kind == BinderKind::Root);
                (b == ZERO && !is_root).then_some(ZERO)
            }
        };
        simpler.unwrap_or_else(|| self.intern(kind, slots))
    }

    /// The exact result, if the operands are numbers and it is a fraction.
    fn folded_number(&self, kind: Kind, a: Id, b: Id) -> Option<Rational> {
        let x = self.small_number(a)?;
        match kind {
            Kind::Add => Some(x + self.small_number(b)?),
            Kind::Sub => Some(x - self.small_number(b)?),
            Kind::Mul => Some(x * self.small_number(b)?),
            Kind::Neg => Some(-x),
            Kind::Recip if !x.is_zero() => Some(Rational::ONE / x),
            Kind::Call(Func::Abs, _) => Some(x.clone().abs()),
            Kind::Call(Func::Sign, _) => Some((x.cmp(&Rational::ZERO) as i8).into()),
            Kind::Call(Func::Frozen | Func::Estimate, _) => Some(x.clone()),
            _ => None,
        }
    }

    fn negation(&mut self, a: Id) -> Id {
        self.make(Kind::Neg, [a, ZERO, ZERO, ZERO])
    }

    /// The negation of an operation on `a` and `b`.
    fn negated(&mut self, kind: Kind, a: Id, b: Id) -> Id {
        let inner = self.make(kind, [a, b, ZERO, ZERO]);
        self.negation(inner)
    }

    fn commutative(&mut self, kind: Kind, a: Id, b: Id) -> Id {
        self.intern(kind, [a.min(b), a.max(b), ZERO, ZERO])
    }

    fn sum(&mut self, a: Id, b: Id) -> Id {
        if b == ZERO {
            a
        } else if a == ZERO {
            b
        } else if let Some(subtracted) = self.inside(Kind::Neg, b) {
            self.make(Kind::Sub, [a, subtracted, ZERO, ZERO])
        } else if let Some(subtracted) = self.inside(Kind::Neg, a) {
            self.make(Kind::Sub, [b, subtracted, ZERO, ZERO])
        } else {
            self.commutative(Kind::Add, a, b)
        }
    }

    fn simpler_difference(&mut self, a: Id, b: Id) -> Option<Id> {
        if b == ZERO {
            Some(a)
        } else if a == b {
            Some(ZERO)
        } else if a == ZERO {
            Some(self.negation(b))
        } else if let Some(added) = self.inside(Kind::Neg, b) {
            Some(self.make(Kind::Add, [a, added, ZERO, ZERO]))
        } else {
            let minus_a = self.inside(Kind::Neg, a)?;
            Some(self.negated(Kind::Add, minus_a, b))
        }
    }

    fn product(&mut self, a: Id, b: Id) -> Id {
        if a == ZERO || b == ZERO {
            ZERO
        } else if a == ONE {
            b
        } else if b == ONE {
            a
        } else if let Some(minus_a) = self.inside(Kind::Neg, a) {
            self.negated(Kind::Mul, minus_a, b)
        } else if let Some(minus_b) = self.inside(Kind::Neg, b) {
            self.negated(Kind::Mul, a, minus_b)
        } else if a == MINUS_ONE {
            self.negation(b)
        } else if b == MINUS_ONE {
            self.negation(a)
        } else if self.inside(Kind::Recip, a.max(b)) == Some(a.min(b)) {
            ONE
        } else {
            self.commutative(Kind::Mul, a, b)
        }
    }

    /// Only functions of one argument, `a`, are folded.
    fn simpler_call(&mut self, function: Func, arity: u8, a: Id) -> Option<Id> {
        use Func::{Cos, Cosh, Exp, Expm1, Frozen, Log, Log1p, LogAbs, Sin, Sinh, Sqrt, Vanishing};

        match function {
            Vanishing if self.markers == Markers::Folded => Some(ZERO),
            Frozen if self.markers == Markers::Folded => Some(a),
            Exp | Cos | Cosh if a == ZERO => Some(ONE),
            Expm1 | Log1p | Sin | Sinh | Sqrt if a == ZERO => Some(ZERO),
            Log | LogAbs if a == ONE => Some(ZERO),
            LogAbs | Func::Abs if let Some(minus_a) = self.inside(Kind::Neg, a) => {
                Some(self.make(Kind::Call(function, arity), [minus_a, ZERO, ZERO, ZERO]))
            }
            Log | LogAbs => self.inside(Kind::Call(Exp, 1), a),
            _ => None,
        }
    }

    /// The branch of a choice, if its condition is a number or its branches are the same.
    fn settled_choice(&self, comparison: Comparison, slots: Slots) -> Option<Id> {
        let [condition, yes, no, _] = slots;
        match self.small_number(condition) {
            Some(value) if comparison.holds(value.cmp(&Rational::ZERO)) => Some(yes),
            Some(_) => Some(no),
            None => (yes == no).then_some(yes),
        }
    }
}
