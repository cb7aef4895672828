//! Repeated evaluation of a tape, as at the nodes of a quadrature.

use std::cell::OnceCell;
use std::sync::Arc;

use super::enclosure::Enclosure;
use super::jets::Jets;
use super::op::{Id, Kind};
use super::program::Tape;
use crate::budget;
use crate::real::{Real, WideInterval};

/// Evaluates a tape many times while its first inputs stay fixed, redoing only what depends on the others.
pub(crate) struct Runner<R> {
    tape: Arc<Tape>,
    /// Of every operation, from the last run.
    values: Vec<R>,
    jets: Jets<R>,
    /// The operations that each run redoes, in order.
    varying: Vec<Id>,
    fixed_inputs: usize,
    /// Whether an integral or a sum is among them, so that the tape must be evaluated as a whole.
    has_varying_binder: bool,
    /// The fixed values that the varying ones and the outputs need, once an enclosure asks for them.
    constants: OnceCell<Vec<(Id, WideInterval)>>,
}

impl<R: Real> Runner<R> {
    /// Evaluates all that depends only on the `fixed` inputs.
    pub(crate) fn new(tape: Arc<Tape>, fixed: &[R]) -> Self {
        let mut values = Vec::with_capacity(tape.ops().len());
        let mut does_vary: Vec<bool> = Vec::with_capacity(tape.ops().len());
        let mut varying = Vec::new();
        let mut jets = tape.jets();

        for (id, op) in (0..).zip(tape.ops()) {
            let varies = match op.kind {
                Kind::Input(index) => index as usize >= fixed.len(),
                _ => op.operands().iter().any(|own| does_vary[*own as usize]),
            };
            does_vary.push(varies);

            if varies {
                varying.push(id);
                values.push(R::exact(0.0));
            } else {
                values.push(tape.value(op, &values, fixed, &mut jets));
            }
        }

        if tape.has_binder() {
            values = tape.values(fixed);
        }
        let is_binder = |id: &Id| tape.ops()[*id as usize].kind == Kind::Binder;

        Self {
            has_varying_binder: varying.iter().any(is_binder),
            tape,
            values,
            jets,
            varying,
            fixed_inputs: fixed.len(),
            constants: OnceCell::new(),
        }
    }

    /// Evaluates the rest. `inputs` begins with the fixed ones.
    pub(crate) fn run(&mut self, inputs: &[R]) {
        if self.has_varying_binder {
            self.values = self.tape.values(inputs);
            return;
        }

        budget::spend(self.varying.len());
        let tape = &*self.tape;
        let ops = tape.ops();

        // With the lengths seen to be equal, one check of bounds serves both.
        let values = &mut self.values[..ops.len()];
        for id in &self.varying {
            values[*id as usize] = tape.value(&ops[*id as usize], values, inputs, &mut self.jets);
        }
    }

    /// The operations that each run redoes.
    pub(crate) fn varying_kinds(&self) -> impl ExactSizeIterator<Item = Kind> {
        let ops = self.tape.ops();
        self.varying.iter().map(|id| ops[*id as usize].kind)
    }

    /// An output of the last run.
    pub(crate) fn output(&self, index: usize) -> &R {
        &self.values[self.tape.outputs()[index] as usize]
    }

    pub(crate) fn outputs(&self) -> impl ExactSizeIterator<Item = &R> {
        self.outputs_from(0)
    }

    pub(crate) fn outputs_from(&self, first: usize) -> impl ExactSizeIterator<Item = &R> {
        let values = &self.values[..];
        let outputs = self.tape.outputs()[first..].iter();
        outputs.map(move |id| &values[*id as usize])
    }

    /// Each output over a region of the inputs that are not fixed. What is fixed keeps the accuracy that it has here.
    pub(crate) fn enclose<E: Enclosure>(&self, varying_inputs: &[E]) -> Vec<E> {
        budget::spend(self.varying.len() * E::COST);
        let mut values = vec![E::unknown(); self.values.len()];
        for (id, constant) in self.constants.get_or_init(|| self.needed_constants()) {
            values[*id as usize] = E::constant(*constant);
        }

        for id in &self.varying {
            let op = &self.tape.ops()[*id as usize];
            values[*id as usize] = match op.kind {
                Kind::Input(input) => varying_inputs[input as usize - self.fixed_inputs],
                _ => self.tape.enclose_op(op, &values, &[]),
            };
        }

        let outputs = self.tape.outputs().iter();
        outputs.map(|id| values[*id as usize]).collect()
    }

    fn needed_constants(&self) -> Vec<(Id, WideInterval)> {
        let mut needed = self.tape.outputs().to_vec();
        for id in &self.varying {
            needed.extend(self.tape.ops()[*id as usize].operands());
        }
        needed.retain(|id| self.varying.binary_search(id).is_err());
        needed.sort_unstable();
        needed.dedup();

        let with_value = |id: Id| (id, WideInterval::of(&self.values[id as usize]));
        needed.into_iter().map(with_value).collect()
    }
}
