//! Forms of a body's operations that keep their digits and their bounds.
//!
//! Integrands are singular at their ends, where a difference such as 1 − z or 1 − exp(−z) would have no digit left.

use super::body::Rewriter;
use super::source::Source;
use crate::expr::{BinderKind, Func};
use crate::real::Field;
use crate::tape::graph::Wire;
use crate::tape::op::{Id, Kind, Op};

/// The most levels of products and powers that are looked through, for a logarithm.
const MAX_FACTOR_DEPTH: usize = 6;
/// From this u on, 1/(eᵘ + c) is written in e⁻ᵘ.
const FAR_EXPONENT: i32 = 2;

impl Rewriter<'_> {
    /// A form of operation `id` that cancels less, if one is known.
    pub(super) fn steadier(&self, id: Id, op: Op) -> Option<Wire> {
        match op.kind {
            Kind::Add | Kind::Sub => self.as_offset(id).or_else(|| self.as_complement(op)),
            Kind::Call(Func::Log | Func::LogAbs, _) if op.slots[0] == self.source.variable => {
                self.log_of_variable()
            }
            Kind::Recip => self.as_decay(op.slots[0]),
            Kind::Call(Func::Log | Func::LogAbs, _)
                if self.source.is_unit_range()
                    && self.source.is_offset_from(op.slots[0], -1, 1) =>
            {
                Some(self.log_of_complement())
            }
            Kind::Call(Func::Log1p, _)
                if self.source.is_unit_range() && self.source.is_negated_variable(op.slots[0]) =>
            {
                Some(self.log_of_complement())
            }
            Kind::Call(Func::Log, _) => self.as_log_1p(op.slots[0]),
            _ => None,
        }
    }

    fn as_offset(&self, id: Id) -> Option<Wire> {
        let choices = [(1, 0), (-1, 0), (1, 1), (-1, 1)].into_iter();
        let mut matching =
            choices.filter(|(sign, end)| self.source.is_offset_from(id, *sign, *end));
        let (sign, end) = matching.next()?;
        Some(self.offsets[end].clone() * self.side.ratio(sign, 1))
    }

    /// 1 − u and u − 1.
    fn as_complement(&self, op: Op) -> Option<Wire> {
        let [first, second, ..] = op.slots;
        let is_number = |id, value| self.source.is_number(id, value);
        match op.kind {
            Kind::Sub if is_number(first, 1) => self.complement(second),
            Kind::Sub if is_number(second, 1) => Some(-self.complement(first)?),
            Kind::Add if is_number(first, -1) => Some(-self.complement(second)?),
            Kind::Add if is_number(second, -1) => Some(-self.complement(first)?),
            _ => None,
        }
    }

    /// 1 less operation `id`.
    fn complement(&self, id: Id) -> Option<Wire> {
        let source = self.source;
        let Op { kind, slots } = source.op(id);
        let [low, high, ..] = source.op(source.variable).slots;
        let half = self.side.ratio(1, 2);

        match (kind, &slots[..2]) {
            _ if !source.is_open[id as usize] => None,
            (Kind::Call(Func::Erf, _), [x, _]) => Some(self.wires[x].apply(Func::Erfc)),
            (Kind::Mul, [factor, call] | [call, factor])
                if self.wires[factor].id == half.id
                    && let Kind::Call(Func::Erfc, _) = source.op(*call).kind =>
            {
                let x = &self.wires[&source.op(*call).slots[0]];
                Some((-x.clone()).apply(Func::Erfc) * half)
            }
            (Kind::Mul, factors)
                if factors == [source.variable; 2]
                    && source.is_number(low, -1)
                    && source.is_number(high, 1) =>
            {
                Some(-(self.offsets[0].clone() * &self.offsets[1]))
            }
            _ => Some(-self.logarithm(id, MAX_FACTOR_DEPTH)?.apply(Func::Expm1)),
        }
    }

    /// The logarithm of operation `id`, if it is made of exponentials and of powers of a variable that has one.
    fn logarithm(&self, id: Id, depth: usize) -> Option<Wire> {
        let Op { kind, slots } = self.source.op(id);
        let of = |operand: usize| self.logarithm(slots[operand], depth.checked_sub(1)?);
        match kind {
            _ if !self.source.is_open[id as usize] => None,
            _ if id == self.source.variable => self.log_of_variable(),
            Kind::Call(Func::Exp, _) => Some(self.wires[&slots[0]].clone()),
            Kind::Call(Func::Power, _) => Some(of(1)? * &self.wires[&slots[0]]),
            Kind::Call(Func::Sqrt, _) => Some(of(0)? * self.side.ratio(1, 2)),
            Kind::Recip => Some(-of(0)?),
            Kind::Mul => Some(of(0)? + of(1)?),
            _ => None,
        }
    }

    /// The logarithm of the variable of an integral over (0, 1) or (1, ∞), with all its digits beside 1.
    fn log_of_variable(&self) -> Option<Wire> {
        let Source {
            outer, variable, ..
        } = self.source;
        let low = self.source.op(variable).slots[0];
        let bound = outer.bound(variable);
        let [beside_low, beside_high] = self.offsets.each_ref().map(|own| own.apply(Func::Log1p));

        match bound.is_finite {
            _ if bound.kind == BinderKind::Sum => None,
            [true, false] if self.source.is_number(low, 1) => Some(beside_low),
            _ if self.source.is_unit_range() => {
                let plain = self.wires[&variable].apply(Func::Log);
                Some(self.side.if_positive(&plain, &beside_high))
            }
            _ => None,
        }
    }

    /// log(1 − z) on (0, 1), with all its digits at both ends.
    fn log_of_complement(&self) -> Wire {
        let [beside_low, beside_high] = self.offsets.clone().map(|offset| -offset);
        self.side.if_positive(
            &beside_low.apply(Func::Log1p),
            &beside_high.apply(Func::Log),
        )
    }

    /// log(1 + v), for that `argument`. If v is eᵘ, it is u + log(1 + e⁻ᵘ) for a positive u.
    fn as_log_1p(&self, argument: Id) -> Option<Wire> {
        let op = self.source.op(argument);
        if op.kind != Kind::Add || self.steadier(argument, op).is_some() {
            return None;
        }
        let one = (0..2).find(|place| self.source.is_number(op.slots[*place], 1))?;
        let other = self.source.op(op.slots[1 - one]);
        let plain = self.wires[&op.slots[1 - one]].apply(Func::Log1p);
        if other.kind != Kind::Call(Func::Exp, 1)
            || !self.source.is_open[op.slots[1 - one] as usize]
        {
            return Some(plain);
        }

        let u = &self.wires[&other.slots[0]];
        let far = (-u.clone()).apply(Func::Exp).apply(Func::Log1p) + u;
        Some(u.apply(Func::Estimate).if_positive(&far, &plain))
    }

    /// 1/(eᵘ + c), for that `divisor`, in e⁻ᵘ where u is large. Far out, eᵘ has an upper bound but no lower one.
    fn as_decay(&self, divisor: Id) -> Option<Wire> {
        let source = self.source;
        let exponent = |id: Id| {
            let op = source.op(id);
            (op.kind == Kind::Call(Func::Exp, 1) && source.is_open[id as usize])
                .then(|| self.wires[&op.slots[0]].clone())
        };
        if let Some(u) = exponent(divisor) {
            return Some((-u).apply(Func::Exp));
        }

        let Op { kind, slots } = source.op(divisor);
        let (u, other) = match kind {
            Kind::Add => (0..2).find_map(|own| Some((exponent(slots[own])?, slots[1 - own])))?,
            _ => return None,
        };
        if source.is_open[other as usize] {
            return None;
        }

        let decay = (-u.clone()).apply(Func::Exp);
        let far = decay.clone() / (decay * &self.wires[&other] + u.ratio(1, 1));
        let is_far = (u.clone() - u.ratio(FAR_EXPONENT, 1)).apply(Func::Estimate);
        Some(is_far.if_positive(&far, &self.wires[&divisor].recip()))
    }
}
