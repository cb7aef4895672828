//! The operations that some outputs need, in order, and their evaluation in any precision.

use std::sync::{Arc, OnceLock};

use super::binder::{Bound, Plan};
use super::graph::{Graph, Wire};
use super::jets::{JetPlan, Jets};
use super::nodes::Markers;
use super::op::{Id, Kind, Op};
use crate::budget;
use crate::expr::{Comparison, Constant, Expr, Func, Name};
use crate::real::{Rational, Real, WideReal};
use crate::special::gamma::euler_gamma;

/// A straight-line program: each operation uses only earlier ones. Unlike its graph, it is fixed and can be shared.
#[derive(Clone, Debug)]
pub(crate) struct Tape {
    ops: Vec<Op>,
    numbers: Vec<Rational>,
    outputs: Vec<Id>,
    /// If it has binders, the order of its evaluation, once that is needed.
    plan: Option<Arc<OnceLock<Plan>>>,
    jet_plan: JetPlan,
}

impl Graph {
    /// The part of the graph that `outputs` need.
    pub(crate) fn tape(&self, outputs: &[Wire]) -> Tape {
        let nodes = self.nodes();
        let is_needed = self.needed_by(outputs);
        let mut tape = Tape {
            ops: Vec::new(),
            numbers: Vec::new(),
            outputs: Vec::new(),
            plan: None,
            jet_plan: JetPlan::default(),
        };

        let mut places: Vec<Id> = vec![0; is_needed.len()];
        for (id, op) in nodes.ops.iter().enumerate() {
            if !is_needed[id] {
                continue;
            }

            let mut kind = op.kind;
            if let Kind::Number(index) = kind {
                kind = Kind::Number(tape.numbers.len() as u32);
                tape.numbers.push(nodes.numbers[index as usize].clone());
            }
            if kind == Kind::Binder {
                tape.plan.get_or_insert_default();
            }
            let slots = op.slots.map(|slot| places[slot as usize]);
            places[id] = tape.ops.len() as Id;
            tape.ops.push(Op { kind, slots });
        }

        tape.jet_plan = JetPlan::of(&tape.ops);
        tape.outputs = outputs
            .iter()
            .map(|wire| places[wire.id as usize])
            .collect();
        tape
    }

    /// For each node, whether any of `outputs` depends on it.
    fn needed_by(&self, outputs: &[Wire]) -> Vec<bool> {
        let nodes = self.nodes();
        let mut is_needed = vec![false; nodes.ops.len()];
        for output in outputs {
            is_needed[output.id as usize] = true;
        }

        for (id, op) in nodes.ops.iter().enumerate().rev() {
            if is_needed[id] {
                for operand in op.operands() {
                    is_needed[*operand as usize] = true;
                }
            }
        }
        is_needed
    }
}

impl Tape {
    /// The tape of `exprs`, whose inputs are `names`.
    pub(crate) fn compile(exprs: &[Expr], names: &[Name]) -> Self {
        Self::compile_in(&Graph::new(), exprs, names)
    }

    /// As [`Tape::compile`], for expressions that are yet to be differentiated.
    pub(super) fn compile_keeping_markers(exprs: &[Expr], names: &[Name]) -> Self {
        Self::compile_in(&Graph::with(Markers::Kept), exprs, names)
    }

    fn compile_in(graph: &Graph, exprs: &[Expr], names: &[Name]) -> Self {
        let inputs = graph.inputs(names.len());
        graph.tape(&graph.compile(exprs, names, &inputs))
    }

    pub(crate) fn ops(&self) -> &[Op] {
        &self.ops
    }

    pub(crate) fn outputs(&self) -> &[Id] {
        &self.outputs
    }

    /// Whether it holds an integral or a sum.
    pub(crate) fn has_binder(&self) -> bool {
        self.plan.is_some()
    }

    pub(super) fn plan(&self) -> Option<&Plan> {
        Some(self.plan.as_ref()?.get_or_init(|| Plan::new(self)))
    }

    /// What the operation `variable` runs over.
    pub(crate) fn bound(&self, variable: Id) -> Bound {
        match self.ops[variable as usize].kind {
            Kind::Variable(bound) => bound,
            _ => unreachable!("the first operand of a binder is a variable"),
        }
    }

    /// The same operations, with only the first `count` outputs.
    pub(crate) fn first_outputs(&self, count: usize) -> Self {
        let mut tape = self.clone();
        tape.outputs.truncate(count);
        tape
    }

    /// The number that a [`Kind::Number`] refers to.
    pub(crate) fn number(&self, index: u32) -> &Rational {
        &self.numbers[index as usize]
    }

    /// The outputs, with their error bounds. One that is undefined, or lacks an input, is invalid.
    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Vec<R> {
        let values = self.values(inputs);
        let outputs = self.outputs.iter();
        outputs.map(|id| values[*id as usize].clone()).collect()
    }

    /// Whether some step overflows, which leaves all that follows from it undefined.
    pub(crate) fn overflows<R: Real>(&self, inputs: &[R]) -> bool {
        self.values(inputs).iter().any(Real::has_overflowed)
    }

    /// The value of every operation.
    pub(super) fn values<R: Real>(&self, inputs: &[R]) -> Vec<R> {
        if self.has_binder() {
            let inputs: Vec<WideReal<R>> = inputs.iter().cloned().map(WideReal::from).collect();
            return self
                .wide_values(&inputs)
                .iter()
                .map(WideReal::narrowed)
                .collect();
        }

        budget::spend(self.ops.len());
        let mut values = Vec::with_capacity(self.ops.len());
        let mut jets = self.jets();
        for op in &self.ops {
            values.push(self.value(op, &values, inputs, &mut jets));
        }
        values
    }

    /// Room for what calls of [`Tape::value`] share.
    pub(super) fn jets<R: Real>(&self) -> Jets<R> {
        self.jet_plan.jets()
    }

    /// The value of `op`, given the `values` of those before it.
    #[inline(always)]
    pub(super) fn value<R: Real>(
        &self,
        op: &Op,
        values: &[R],
        inputs: &[R],
        jets: &mut Jets<R>,
    ) -> R {
        let operand = |index: usize| &values[op.slots[index] as usize];
        match op.kind {
            Kind::Add => operand(0).clone() + operand(1),
            Kind::Sub => operand(0).clone() - operand(1),
            Kind::Mul => operand(0).clone() * operand(1),
            Kind::Neg => -operand(0).clone(),
            Kind::Recip => operand(0).recip(),
            Kind::Input(index) => match inputs.get(index as usize) {
                Some(input) => input.clone(),
                None => R::invalid(),
            },
            Kind::Number(index) => R::rational(self.number(index)),
            Kind::Constant(constant) => constant.value(),
            // Every node of a quadrature takes an exponential, so it skips the table of functions.
            Kind::Call(Func::Exp, _) => operand(0).exp(),
            Kind::Call(function, arity) => {
                let padded = [operand(0), operand(1), operand(2), operand(3)];
                self.call(function, op, &padded[..arity.into()], jets)
            }
            Kind::Select(comparison) => choose(comparison, operand(0), operand(1), operand(2)),
            // A tape that has binders is evaluated by its plan.
            Kind::Variable(_) | Kind::Binder => R::invalid(),
        }
    }

    /// The value of `op`, which calls `function` on these `arguments`.
    #[inline(always)]
    pub(super) fn call<R: Real>(
        &self,
        function: Func,
        op: &Op,
        arguments: &[&R],
        jets: &mut Jets<R>,
    ) -> R {
        if self.jet_plan.is_empty() {
            function.value(arguments)
        } else {
            self.jet_plan.value(function, op.slots, arguments, jets)
        }
    }
}

/// `yes` if `excess` compares so with zero, and otherwise `no`.
fn choose<R: Real>(comparison: Comparison, excess: &R, yes: &R, no: &R) -> R {
    match excess.sign() {
        Some(sign) if comparison.holds(sign) => yes.clone(),
        Some(_) => no.clone(),
        // Too close to the switch to tell: either branch may be the one.
        None if excess.is_valid() => yes.clone().widened((yes.clone() - no).log2_bound()),
        None => R::invalid(),
    }
}

impl Constant {
    pub(crate) fn value<R: Real>(self) -> R {
        match self {
            Self::Pi => R::pi(),
            Self::EulerGamma => euler_gamma(),
            Self::Infinity => R::invalid(),
        }
    }
}
