//! The operations that some outputs need, in order, and their evaluation in any precision.

use std::cell::OnceCell;

use super::enclosure::Enclosure;
use super::graph::{Graph, Id, Kind, Op, Wire};
use crate::budget;
use crate::expr::{Constant, Expr, Func, Name};
use crate::real::{Rational, Real, WideInterval};

#[derive(Clone, Debug)]
pub(crate) struct Tape {
    ops: Vec<Op>,
    numbers: Vec<Rational>,
    outputs: Vec<Id>,
}

impl Graph {
    pub(crate) fn tape(&self, outputs: &[Wire]) -> Tape {
        let nodes = self.0.borrow();
        let mut is_live = vec![false; nodes.ops.len()];
        outputs
            .iter()
            .for_each(|output| is_live[output.id as usize] = true);
        for (id, op) in nodes.ops.iter().enumerate().rev() {
            if is_live[id] {
                op.operands()
                    .iter()
                    .for_each(|operand| is_live[*operand as usize] = true);
            }
        }
        let (mut places, mut ops, mut numbers) = (vec![0; is_live.len()], Vec::new(), Vec::new());
        for (id, op) in nodes.ops.iter().enumerate().filter(|(id, _)| is_live[*id]) {
            let mut op = Op {
                kind: op.kind,
                slots: op.slots.map(|slot| places[slot as usize]),
            };
            if let Kind::Number(index) = &mut op.kind {
                numbers.push(nodes.numbers[*index as usize].clone());
                *index = numbers.len() as u32 - 1;
            }
            places[id] = ops.len() as Id;
            ops.push(op);
        }
        Tape {
            ops,
            numbers,
            outputs: outputs
                .iter()
                .map(|output| places[output.id as usize])
                .collect(),
        }
    }
}

impl Tape {
    /// The tape of `exprs`, whose inputs are `names`.
    pub(crate) fn compile(exprs: &[Expr], names: &[Name]) -> Self {
        Self::compile_in(&Graph::new(), exprs, names)
    }

    pub(super) fn compile_keeping_markers(exprs: &[Expr], names: &[Name]) -> Self {
        let graph = Graph::new();
        graph.0.borrow_mut().keeps_markers = true;
        Self::compile_in(&graph, exprs, names)
    }

    fn compile_in(graph: &Graph, exprs: &[Expr], names: &[Name]) -> Self {
        graph.tape(&graph.compile(exprs, names, &graph.inputs(names.len())))
    }

    pub(crate) fn ops(&self) -> &[Op] {
        &self.ops
    }

    pub(crate) fn outputs(&self) -> &[Id] {
        &self.outputs
    }

    pub(crate) fn first_outputs(&self, count: usize) -> Self {
        Self {
            outputs: self.outputs[..count].to_vec(),
            ..self.clone()
        }
    }

    pub(crate) fn number(&self, index: u32) -> &Rational {
        &self.numbers[index as usize]
    }

    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Vec<R> {
        let values = self.values(inputs);
        self.outputs
            .iter()
            .map(|output| values[*output as usize].clone())
            .collect()
    }

    /// Whether some step overflows, which leaves all that follows from it undefined.
    pub(crate) fn overflows<R: Real>(&self, inputs: &[R]) -> bool {
        self.values(inputs).iter().any(Real::has_overflowed)
    }

    fn values<R: Real>(&self, inputs: &[R]) -> Vec<R> {
        budget::spend(self.ops.len());
        let mut values = Vec::with_capacity(self.ops.len());
        for op in &self.ops {
            values.push(self.value(op, &values, inputs));
        }
        values
    }

    #[inline(always)]
    fn value<R: Real>(&self, op: &Op, values: &[R], inputs: &[R]) -> R {
        let operand = |index: usize| &values[op.slots[index] as usize];
        match op.kind {
            Kind::Add => operand(0).clone() + operand(1),
            Kind::Sub => operand(0).clone() - operand(1),
            Kind::Mul => operand(0).clone() * operand(1),
            Kind::Neg => -operand(0).clone(),
            Kind::Recip => operand(0).recip(),
            Kind::Input(index) => inputs
                .get(index as usize)
                .cloned()
                .unwrap_or_else(R::invalid),
            Kind::Number(index) => R::rational(self.number(index)),
            Kind::Constant(constant) => constant.value(),
            Kind::Call(Func::Exp, _) => operand(0).exp(),
            Kind::Call(function, arity) => {
                let last = arity as usize - 1;
                function.value(&[operand(0), operand(last.min(1)), operand(last)][..=last])
            }
            Kind::Select(comparison) => match operand(0).sign() {
                Some(sign) => operand(if comparison.holds(sign) { 1 } else { 2 }).clone(),
                // Too close to the switch to tell: either branch may be the one.
                None if operand(0).is_valid() => operand(1)
                    .clone()
                    .widened((operand(1).clone() - operand(2)).log2_bound()),
                None => R::invalid(),
            },
        }
    }
}

impl Constant {
    pub(crate) fn value<R: Real>(self) -> R {
        match self {
            Self::Pi => R::pi(),
            Self::EulerGamma => R::euler_gamma(),
            Self::Infinity => R::invalid(),
        }
    }
}

/// Evaluates a tape many times while its first inputs stay fixed, redoing only what depends on the others.
pub(crate) struct Runner<R> {
    tape: std::sync::Arc<Tape>,
    values: Vec<R>,
    varying: Vec<u32>,
    fixed_inputs: usize,
    /// The fixed values that the varying ones and the outputs need, once an enclosure asks for them.
    constants: OnceCell<Vec<(Id, WideInterval)>>,
}

impl<R: Real> Runner<R> {
    pub(crate) fn new(tape: std::sync::Arc<Tape>, fixed: &[R]) -> Self {
        let (mut varies, mut values) = (
            Vec::with_capacity(tape.ops.len()),
            Vec::with_capacity(tape.ops.len()),
        );
        for op in &tape.ops {
            let is_free = matches!(op.kind, Kind::Input(index) if index as usize >= fixed.len());
            varies.push(
                is_free
                    || op
                        .operands()
                        .iter()
                        .any(|operand| varies[*operand as usize]),
            );
            values.push(if varies[values.len()] {
                R::exact(0.0)
            } else {
                tape.value(op, &values, fixed)
            });
        }
        let varying = (0..varies.len() as u32)
            .filter(|index| varies[*index as usize])
            .collect();
        Self {
            tape,
            values,
            varying,
            fixed_inputs: fixed.len(),
            constants: OnceCell::new(),
        }
    }

    /// `inputs` begins with the fixed ones.
    pub(crate) fn run(&mut self, inputs: &[R]) {
        budget::spend(self.varying.len());
        let tape = &*self.tape;
        let values = &mut self.values[..tape.ops.len()];
        for index in &self.varying {
            values[*index as usize] = tape.value(&tape.ops[*index as usize], values, inputs);
        }
    }

    /// The operations that each run redoes.
    pub(crate) fn varying_kinds(&self) -> impl ExactSizeIterator<Item = Kind> {
        self.varying
            .iter()
            .map(|index| self.tape.ops[*index as usize].kind)
    }

    fn needed_constants(&self) -> Vec<(Id, WideInterval)> {
        let operands = self
            .varying
            .iter()
            .flat_map(|index| self.tape.ops[*index as usize].operands());
        let mut needed: Vec<Id> = operands.chain(&self.tape.outputs).copied().collect();
        needed.retain(|id| self.varying.binary_search(id).is_err());
        needed.sort_unstable();
        needed.dedup();
        needed
            .into_iter()
            .map(|id| (id, WideInterval::of(&self.values[id as usize])))
            .collect()
    }

    /// Each output over a region of the inputs that are not fixed. What is fixed keeps the accuracy that it has here.
    pub(crate) fn enclose<E: Enclosure>(&self, varying_inputs: &[E]) -> Vec<E> {
        budget::spend(self.varying.len() * E::COST);
        let mut values = vec![E::unknown(); self.values.len()];
        for (id, constant) in self.constants.get_or_init(|| self.needed_constants()) {
            values[*id as usize] = E::constant(*constant);
        }

        for index in &self.varying {
            let op = &self.tape.ops[*index as usize];
            values[*index as usize] = match op.kind {
                Kind::Input(input) => varying_inputs[input as usize - self.fixed_inputs],
                _ => self.tape.enclose_op(op, &values, &[]),
            };
        }
        self.tape
            .outputs
            .iter()
            .map(|output| values[*output as usize])
            .collect()
    }

    pub(crate) fn output(&self, index: usize) -> &R {
        &self.values[self.tape.outputs[index] as usize]
    }

    pub(crate) fn outputs(&self) -> impl ExactSizeIterator<Item = &R> {
        self.outputs_from(0)
    }

    pub(crate) fn outputs_from(&self, first: usize) -> impl ExactSizeIterator<Item = &R> {
        let values = &self.values[..];
        self.tape.outputs[first..]
            .iter()
            .map(move |output| &values[*output as usize])
    }
}
