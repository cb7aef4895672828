//! The memory that holds the registers.

use std::ops::Range;

use super::instruction::{Instruction, Program, Register};
use super::stream::Stores;

/// The most points in a block. Long blocks write their outputs in long runs.
pub(crate) const LANES: usize = 2048;
/// With fewer than this, choosing each instruction would take longer than running it.
const LEAST_LANES: usize = 64;
/// Blocks are shortened until all the registers fit in this many doubles, which a second-level cache holds.
const CACHED_DOUBLES: usize = 1 << 16;
/// The doubles in a cache line.
const LINE: usize = 8;

/// Working memory for one thread: a block for each register, starting on a cache line.
pub(crate) struct Workspace {
    memory: Vec<f64>,
    /// Where the first block starts.
    origin: usize,
    /// The distance from one block to the next.
    stride: usize,
    /// How many points a block holds.
    pub lanes: usize,
    pub(super) stores: Stores,
}

impl Workspace {
    /// For `count` points in all.
    pub(super) fn new(program: &Program, count: usize, stores: Stores) -> Self {
        let registers = program.register_count as usize;
        let cached_lanes = (CACHED_DOUBLES / registers).clamp(LEAST_LANES, LANES);
        let lanes = cached_lanes.next_multiple_of(LINE).min(count.max(1));

        // The spare line keeps the blocks from competing for the same places in the cache.
        let stride = lanes.next_multiple_of(LINE) + LINE;
        let memory = vec![0.0; registers * stride + LINE];
        let origin = memory.as_ptr().align_offset(size_of::<f64>() * LINE) % LINE;

        let mut workspace = Self {
            memory,
            origin,
            stride,
            lanes,
            stores,
        };
        for constant in &program.constants {
            workspace
                .write(constant.register, lanes)
                .fill(constant.value);
        }
        workspace
    }

    #[inline(always)]
    fn block(&self, register: Register, length: usize) -> Range<usize> {
        let start = self.origin + register as usize * self.stride;
        start..start + length
    }

    /// The first `length` lanes of a register.
    #[inline(always)]
    pub(super) fn read(&self, register: Register, length: usize) -> &[f64] {
        &self.memory[self.block(register, length)]
    }

    #[inline(always)]
    pub(super) fn write(&mut self, register: Register, length: usize) -> &mut [f64] {
        let block = self.block(register, length);
        &mut self.memory[block]
    }

    /// Several different registers at once.
    #[inline(always)]
    pub(super) fn disjoint<const N: usize>(
        &mut self,
        registers: [Register; N],
        length: usize,
    ) -> [&mut [f64]; N] {
        let blocks = registers.map(|register| self.block(register, length));
        self.memory
            .get_disjoint_mut(blocks)
            .expect("results never share an operand's register")
    }

    /// Writes `function` of an instruction's operands to its result, lane by lane.
    #[inline(always)]
    pub(super) fn map<const N: usize>(
        &mut self,
        instruction: &Instruction,
        length: usize,
        function: impl Fn([f64; N]) -> f64,
    ) {
        let result = self.block(instruction.writes[0], length);
        let starts: [usize; N] =
            std::array::from_fn(|index| self.block(instruction.reads[index], 0).start);

        // Operands may be the same register, so the memory is split only around the result.
        let (before, rest) = self.memory.split_at_mut(result.start);
        let (target, after) = rest.split_at_mut(length);
        let mut operands: [&[f64]; N] = [&[]; N];
        for (operand, start) in operands.iter_mut().zip(starts) {
            let onwards = if start < result.start {
                &before[start..]
            } else {
                &after[start - result.end..]
            };
            *operand = &onwards[..length];
        }

        for (lane, slot) in target.iter_mut().enumerate() {
            let mut arguments = [0.0; N];
            for index in 0..N {
                arguments[index] = operands[index][lane];
            }
            *slot = function(arguments);
        }
    }
}
