//! A tape run on blocks of points in plain double precision, with vector instructions chosen at run time.
//!
//! The [`compiler`] turns a [`Tape`] into [`instruction`]s on registers, each of which holds one value for a whole
//! block of points, a point to a lane. It adds instructions for a running error analysis (Wilkinson 1963; Higham 2002,
//! §3.3). Through products a relative error bound is a constant, known beforehand; only after a sum that may cancel,
//! or a function that may amplify, is it computed lane by lane. [`allocate`] packs the registers so that they stay in
//! the cache, and the [`interpreter`] runs the instructions in a [`Workspace`].
//!
//! A lane whose error or magnitude is too large is flagged, for the caller to redo with care.

mod allocate;
mod compiler;
mod instruction;
mod interpreter;
mod stream;
#[cfg(test)]
mod tests;
mod value;
mod workspace;

use std::ops::Range;

pub(crate) use compiler::{Columns, Computed, Signature};
pub(crate) use stream::{Stores, UNCACHED_DOUBLES};
pub(crate) use value::KnownSign;
pub(crate) use workspace::LANES;

use super::program::Tape;
use instruction::{Program, UniformOutput};
use workspace::Workspace;

#[derive(Clone, Debug)]
pub(crate) struct Batch {
    program: Program,
}

impl Batch {
    pub(crate) fn compile(tape: &Tape, signature: &Signature<'_>) -> Self {
        let mut program = compiler::compile(tape, signature);
        allocate::reuse_registers(&mut program);
        Self { program }
    }

    /// Room for a run over `count` points, a block at a time.
    pub(crate) fn workspace(&self, count: usize, stores: Stores) -> Workspace {
        Workspace::new(&self.program, count, stores)
    }

    /// Writes the outputs that never change, which [`Batch::run`] leaves alone. Whole columns fill fastest.
    pub(crate) fn fill_uniform(&self, workspace: &Workspace, outputs: &mut [&mut [f64]]) {
        for UniformOutput { column, value } in &self.program.uniform_outputs {
            workspace.stores.fill(outputs[*column], *value);
        }
    }

    /// Runs the points in `rows`, which must fit one block, and returns those that are flagged, in order.
    pub(crate) fn run(
        &self,
        workspace: &mut Workspace,
        inputs: &[&[f64]],
        outputs: &mut [&mut [f64]],
        rows: Range<usize>,
    ) -> Vec<usize> {
        let instructions = &self.program.instructions;
        let mut lanes = workspace.stores.with_copy(|copy| {
            interpreter::execute(instructions, workspace, inputs, outputs, rows.clone(), copy)
        });

        lanes.sort_unstable();
        lanes.dedup();
        lanes.into_iter().map(|lane| rows.start + lane).collect()
    }
}
