//! The interpreter: each instruction is one loop over a block, which the compiler vectorises.

use std::ops::Range;

use multiversion::multiversion;

use super::{Action, Instruction, Register, ULP};
use crate::expr::Func;
use crate::real::{Ball, Field, Real};
use crate::special::{branchless, polygamma};

/// The doubles in a cache line.
const LINE: usize = 8;

/// Working memory for one thread: a block for each register, starting on a cache line.
pub(crate) struct Registers {
    memory: Vec<f64>,
    first: usize,
    stride: usize,
    /// How many points a block holds.
    pub lanes: usize,
    /// Whether the outputs bypass the cache.
    pub is_streamed: bool,
}

impl Registers {
    pub(super) fn new(count: Register, lanes: usize, constants: &[(Register, f64)]) -> Self {
        // The spare line keeps the blocks from competing for the same places in the cache.
        let stride = lanes.next_multiple_of(LINE) + LINE;
        let memory = vec![0.0; count as usize * stride + LINE];
        let mut registers = Self {
            first: memory.as_ptr().align_offset(8 * LINE) % LINE,
            memory,
            stride,
            lanes,
            is_streamed: false,
        };
        for (register, value) in constants {
            let block = registers.block(*register, lanes);
            registers.memory[block].fill(*value);
        }
        registers
    }

    #[inline(always)]
    fn block(&self, register: Register, length: usize) -> Range<usize> {
        let start = self.first + register as usize * self.stride;
        start..start + length
    }

    #[inline(always)]
    fn read(&self, register: Register, length: usize) -> &[f64] {
        &self.memory[self.block(register, length)]
    }

    /// Writes `function` of the blocks `reads`, lane by lane, to another block.
    #[inline(always)]
    fn map<const N: usize>(
        &mut self,
        instruction: &Instruction,
        length: usize,
        function: impl Fn([f64; N]) -> f64,
    ) {
        let own = self.block(instruction.writes[0], length);
        let starts: [usize; N] =
            std::array::from_fn(|index| self.block(instruction.reads[index], 0).start);
        let (before, rest) = self.memory.split_at_mut(own.start);
        let (target, after) = rest.split_at_mut(length);
        let mut sources: [&[f64]; N] = [&[]; N];
        for (source, start) in sources.iter_mut().zip(starts) {
            *source = &(if start < own.start {
                &before[start..]
            } else {
                &after[start - own.end..]
            })[..length];
        }
        for (lane, slot) in target.iter_mut().enumerate() {
            let mut arguments = [0.0; N];
            for index in 0..N {
                arguments[index] = sources[index][lane];
            }
            *slot = function(arguments);
        }
    }
}

#[inline(always)]
fn flag(flagged: &mut Vec<usize>, block: &[f64], is_fine: impl Fn(f64) -> bool) {
    let mut faults = 0;
    for value in block {
        faults |= u64::from(!is_fine(*value));
    }
    if faults != 0 {
        flagged.extend((0..block.len()).filter(|lane| !is_fine(block[*lane])));
    }
}

/// Returns the flagged lanes, in any order and with repeats.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(super) fn execute(
    instructions: &[Instruction],
    registers: &mut Registers,
    inputs: &[&[f64]],
    outputs: &mut [&mut [f64]],
    rows: Range<usize>,
    copy: fn(&mut [f64], &[f64]),
) -> Vec<usize> {
    let (length, mut flagged) = (rows.len(), Vec::new());
    for instruction in instructions {
        let Instruction {
            action,
            reads,
            writes,
        } = instruction;
        match *action {
            Action::Load(column) => {
                let block = registers.block(writes[0], length);
                registers.memory[block].copy_from_slice(&inputs[column][rows.clone()]);
            }
            Action::Store(column) => copy(
                &mut outputs[column][rows.clone()],
                registers.read(reads[0], length),
            ),
            Action::Add => registers.map(instruction, length, |[a, b]| a + b),
            Action::Sub => registers.map(instruction, length, |[a, b]| a - b),
            Action::Mul => registers.map(instruction, length, |[a, b]| a * b),
            Action::Scale(factor) => registers.map(instruction, length, |[a]| factor * a),
            Action::Recip => registers.map(instruction, length, |[a]| 1.0 / a),
            Action::Sqrt => registers.map(instruction, length, |[a]| a.sqrt()),
            Action::Abs => registers.map(instruction, length, |[a]| a.abs()),
            Action::Sign => registers.map(instruction, length, |[a]| {
                f64::from(a > 0.0) - f64::from(a < 0.0)
            }),
            Action::Exp => registers.map(instruction, length, |[a]| branchless::exp(a)),
            Action::Log => registers.map(instruction, length, |[a]| branchless::ln(a)),
            Action::Amplified(own, 1) => registers.map(instruction, length, |[slack, size]| {
                (slack + own) * size.abs()
            }),
            Action::Amplified(own, _) => registers.map(instruction, length, |[slack, size]| {
                (slack + own) / size.abs()
            }),
            Action::Cancellation(first, second) => {
                registers.map(instruction, length, |[sum, a, b, slack_a, slack_b]| {
                    let error = (slack_a + first) * a.abs() + (slack_b + second) * b.abs();
                    if error == 0.0 { 0.0 } else { error / sum.abs() }
                })
            }
            Action::Select(comparison) => registers.map(instruction, length, |[test, yes, no]| {
                test.partial_cmp(&0.0).map_or(f64::NAN, |sign| {
                    if comparison.holds(sign) { yes } else { no }
                })
            }),
            Action::Span(low, high, allows_zero) => {
                flag(&mut flagged, registers.read(reads[0], length), |x| {
                    ((x.abs() >= low) | (allows_zero & (x == 0.0))) & (x.abs() <= high)
                })
            }
            Action::Positive => flag(&mut flagged, registers.read(reads[0], length), |x| x > 0.0),
            Action::Polygammas => {
                let blocks = [reads[0], writes[0], writes[1], writes[2]]
                    .map(|own| registers.block(own, length));
                let [arguments, first, second, third] = registers
                    .memory
                    .get_disjoint_mut(blocks)
                    .expect("results never share an operand's register");
                for lane in 0..length {
                    [first[lane], second[lane], third[lane]] =
                        polygamma::polygammas(arguments[lane]);
                }
            }
            Action::Call(function, slacks) => {
                call(function, slacks, registers, instruction, length)
            }
        }
    }
    flagged
}

fn call(
    function: Func,
    slacks: [f64; 3],
    registers: &mut Registers,
    instruction: &Instruction,
    length: usize,
) {
    let Instruction { reads, writes, .. } = instruction;
    let (arity, [values, errors]) = (
        reads.len() / 2,
        [0, 1].map(|index| registers.block(writes[index], 0).start),
    );
    for lane in 0..length {
        let arguments: [Ball; 3] = std::array::from_fn(|index| {
            let read =
                |offset: usize| registers.read(reads[index.min(arity - 1) + offset], length)[lane];
            Ball::new(read(0), read(0).abs() * (read(arity) + slacks[index]) * ULP)
        });
        let value = function.value(&arguments.each_ref()[..arity]);
        registers.memory[values + lane] = value.mid();
        registers.memory[errors + lane] = if value.is_zero() {
            0.0
        } else {
            value.radius() / (value.mid().abs() * ULP)
        };
    }
}
