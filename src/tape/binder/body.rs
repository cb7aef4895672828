//! The bodies of a family as a tape of their own, in the coordinate of a cell.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::compile::Bound;
use super::gamma_ratios::GammaRatios;
use super::source::Source;
use crate::expr::functions::MAX_ARITY;
use crate::expr::{BinderKind, Func, rational};
use crate::real::Field;
use crate::tape::graph::{Graph, Wire};
use crate::tape::op::{Id, Kind};
use crate::tape::program::Tape;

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

/// Builds a body's graph.
pub(super) struct Rewriter<'a> {
    pub source: Source<'a>,
    pub graph: Graph,
    /// For each operation of the outer tape that has been copied.
    pub wires: FxHashMap<Id, Wire>,
    /// Positive where the place is measured from the low end.
    pub side: Wire,
    /// The variable less its low end, and less its high end.
    pub offsets: [Wire; 2],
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
