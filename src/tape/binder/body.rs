//! The bodies of a family as a tape of their own, in the coordinate of a cell.
//!
//! Integrands are singular at their ends, where a difference such as 1 − z or 1 − exp(−z) would have no digit left.
//! Those are written so as not to cancel.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::compile::Bound;
use super::gamma_ratios::GammaRatios;
use crate::expr::functions::MAX_ARITY;
use crate::expr::{BinderKind, Func, rational};
use crate::real::{Field, Rational};
use crate::tape::graph::{Graph, Wire};
use crate::tape::op::{Id, Kind, Op};
use crate::tape::program::Tape;

/// The most additions and subtractions that are looked through, for a sum that is a distance from an end.
const MAX_UNFOLDED: usize = 16;
/// The most levels of products and powers that are looked through, for a logarithm.
const MAX_FACTOR_DEPTH: usize = 6;
/// From this u on, 1/(eᵘ + c) is written in e⁻ᵘ.
const FAR_EXPONENT: i32 = 2;

/// The inputs of its tapes are the `arguments`, and then a [`Place`](super::cell::Place). Their outputs are the bodies
/// times the Jacobian of its coordinate.
#[derive(Debug)]
pub(super) struct Body {
    pub bound: Bound,
    /// The operations of the outer tape that it uses. The first two are the ends.
    pub arguments: Vec<Id>,
    pub tape: Arc<Tape>,
    /// A form that keeps its digits far out along the range, and may have no value elsewhere.
    pub far_tape: Option<Arc<Tape>>,
}

impl Body {
    /// For the operations `bodies` of `outer`. `is_open` marks those that depend on a variable.
    pub(super) fn new(outer: &Tape, is_open: &[bool], variable: Id, bodies: &[Id]) -> Self {
        let ends = &outer.ops()[variable as usize].slots[..2];
        let mut is_used = vec![false; is_open.len()];
        let mut pending = bodies.to_vec();
        while let Some(id) = pending.pop() {
            let was_used = std::mem::replace(&mut is_used[id as usize], true);
            if !was_used && is_open[id as usize] && id != variable {
                pending.extend(outer.ops()[id as usize].operands());
            }
        }

        let used = (0..).zip(is_used).filter_map(|(id, is)| is.then_some(id));
        let (open, fixed): (Vec<Id>, Vec<Id>) = used.partition(|id| is_open[*id as usize]);
        let arguments = [ends, &fixed].concat();
        let source = Source {
            outer,
            is_open,
            variable,
        };

        let mut rewriter = Rewriter::new(source, &arguments);
        for id in &open {
            rewriter.add(*id);
        }
        let tape = rewriter.tape(bodies.iter().map(|id| rewriter.wires[id].clone()));

        let bound = outer.bound(variable);
        let far_tape = (!bound.is_finite[1])
            .then(|| GammaRatios::rewrite(&rewriter, &open, bodies))
            .flatten();
        Self {
            bound,
            arguments,
            tape,
            far_tape: far_tape.map(|wires| rewriter.tape(wires.into_iter())),
        }
    }
}

/// The tape that a body is taken from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub outer: &'a Tape,
    pub is_open: &'a [bool],
    pub variable: Id,
}

/// A sum of operations with whole coefficients, and a number.
#[derive(Default, PartialEq)]
struct Terms {
    multiples: BTreeMap<Id, i32>,
    number: Rational,
}

impl Source<'_> {
    pub(super) fn op(&self, id: Id) -> Op {
        self.outer.ops()[id as usize]
    }

    fn is_number(&self, id: Id, value: i32) -> bool {
        matches!(self.op(id).kind, Kind::Number(index) if *self.outer.number(index) == value.into())
    }

    /// The sum of these multiples of operations, with its additions and subtractions undone.
    fn terms(&self, mut pending: Vec<(Id, i32)>) -> Terms {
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
    fn is_offset_from(&self, id: Id, sign: i32, end: usize) -> bool {
        let place = self.op(self.variable).slots[end];
        self.outer.bound(self.variable).is_finite[end]
            && self.terms(vec![(id, sign), (self.variable, -1), (place, 1)]) == Terms::default()
    }
}

/// Builds a body's graph.
pub(super) struct Rewriter<'a> {
    pub source: Source<'a>,
    pub graph: Graph,
    /// For each operation of the outer tape that has been copied.
    pub wires: FxHashMap<Id, Wire>,
    /// Positive where the place is measured from the low end.
    side: Wire,
    /// The variable less its low end, and less its high end.
    offsets: [Wire; 2],
    jacobian: Wire,
}

impl<'a> Rewriter<'a> {
    fn new(source: Source<'a>, arguments: &[Id]) -> Self {
        let graph = Graph::new();
        let mut wires = FxHashMap::default();
        for (index, id) in arguments.iter().enumerate() {
            let wire = match source.op(*id).kind {
                Kind::Number(number) => graph.number(source.outer.number(number).clone()),
                _ => graph.input(index),
            };
            wires.entry(*id).or_insert(wire);
        }
        let [low, high] = [0, 1].map(|end| wires[&arguments[end]].clone());
        let [t, unit, side] = [0, 1, 2].map(|index| graph.input(arguments.len() + index));

        // A sum is continued as the integral from half a step before its next term.
        let bound = source.outer.bound(source.variable);
        let is_sum = bound.kind == BinderKind::Sum;
        let stretched = unit.clone() * t.apply(Func::Exp);
        let lag = graph.number(rational(is_sum.into(), 2));
        let mut distance = unit.if_positive(&(stretched.clone() - lag), &t);
        let mut jacobian = unit.if_positive(&stretched, &t.ratio(1, 1));

        let length = high.clone() - &low;
        if !is_sum && bound.is_finite == [true; 2] {
            distance = distance * &length;
            jacobian = jacobian * &length;
        }

        let side = match bound.is_finite {
            [true, true] if !is_sum => side,
            [false, false] => side,
            [true, _] => side.ratio(1, 1),
            [false, true] => side.ratio(-1, 1),
        };
        let variable = side.if_positive(&(low + &distance), &(high - &distance));
        wires.insert(source.variable, variable);
        let offsets = [
            side.if_positive(&distance, &(length.clone() - &distance)),
            side.if_positive(&(distance.clone() - length), &-distance),
        ];

        Self {
            source,
            graph,
            wires,
            side,
            offsets,
            jacobian,
        }
    }

    fn tape(&self, bodies: impl Iterator<Item = Wire>) -> Arc<Tape> {
        let outputs: Vec<Wire> = bodies.map(|body| body * &self.jacobian).collect();
        Arc::new(self.graph.tape(&outputs))
    }

    /// Copies operation `id`, whose operands have been copied.
    fn add(&mut self, id: Id) {
        if id == self.source.variable {
            return;
        }
        let op = self.source.op(id);
        let wire = self.steadier(id, op).unwrap_or_else(|| {
            let operands = op.operands().iter();
            self.operation(op.kind, operands.map(|own| self.wires[own].clone()))
        });
        self.wires.insert(id, wire);
    }

    pub(super) fn operation(&self, kind: Kind, operands: impl Iterator<Item = Wire>) -> Wire {
        let ids: SmallVec<[Id; MAX_ARITY]> = operands.map(|wire| wire.id).collect();
        self.graph.wire(self.graph.make(kind, &ids))
    }

    /// A form of operation `id` that cancels less, if one is known.
    fn steadier(&self, id: Id, op: Op) -> Option<Wire> {
        match op.kind {
            Kind::Add | Kind::Sub => self.as_offset(id).or_else(|| self.as_complement(op)),
            Kind::Call(Func::Log | Func::LogAbs, _) if op.slots[0] == self.source.variable => {
                self.log_of_variable()
            }
            Kind::Recip => self.as_decay(op.slots[0]),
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
        let [low, high, ..] = self.source.op(variable).slots;
        let bound = outer.bound(variable);
        let [beside_low, beside_high] = self.offsets.each_ref().map(|own| own.apply(Func::Log1p));

        match bound.is_finite {
            _ if bound.kind == BinderKind::Sum => None,
            [true, false] if self.source.is_number(low, 1) => Some(beside_low),
            [true, true] if self.source.is_number(low, 0) && self.source.is_number(high, 1) => {
                let plain = self.wires[&variable].apply(Func::Log);
                Some(self.side.if_positive(&plain, &beside_high))
            }
            _ => None,
        }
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

    /// c, if operation `id` is the variable plus a c that is fixed.
    pub(super) fn shift(&self, id: Id) -> Option<Wire> {
        let terms = self.source.terms(vec![(id, 1), (self.source.variable, -1)]);
        if terms
            .multiples
            .keys()
            .any(|own| self.source.is_open[*own as usize])
        {
            return None;
        }

        // The parts of a fixed sum are not among the arguments, so the sum is taken with the variable at zero.
        Some(self.at_zero(id))
    }

    fn at_zero(&self, id: Id) -> Wire {
        let op = self.source.op(id);
        match op.kind {
            _ if id == self.source.variable => self.graph.zero(),
            Kind::Add | Kind::Sub | Kind::Neg if self.source.is_open[id as usize] => {
                self.operation(op.kind, op.operands().iter().map(|own| self.at_zero(*own)))
            }
            _ => self.wires[&id].clone(),
        }
    }
}
