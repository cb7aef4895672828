//! The interpreter: each instruction is one loop over a block, which the compiler vectorises.

use multiversion::multiversion;

use super::{Action, Block, Instruction, LANES, ULP};
use crate::expr::Func;
use crate::special::{Ball, Field, Real, branchless, polygamma};

/// Writes `function` of the blocks `reads`, lane by lane, to another block.
#[inline(always)]
fn map<const N: usize>(
    blocks: &mut [Block],
    Instruction { reads, writes, .. }: &Instruction,
    function: impl Fn([f64; N]) -> f64,
) {
    let (before, rest) = blocks.split_at_mut(writes[0] as usize);
    let Some((target, after)) = rest.split_first_mut() else { return };
    let sources: [&Block; N] = std::array::from_fn(|index| {
        let register = reads[index] as usize;
        if register < before.len() { &before[register] } else { &after[register - before.len() - 1] }
    });
    for lane in 0..LANES {
        let mut arguments = [0.0; N];
        for index in 0..N {
            arguments[index] = sources[index].0[lane];
        }
        target.0[lane] = function(arguments);
    }
}

#[inline(always)]
fn flag(flags: &mut [u64; LANES], block: &Block, is_fine: impl Fn(f64) -> bool) {
    for (flag, value) in flags.iter_mut().zip(&block.0) {
        *flag |= u64::from(!is_fine(*value));
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(super) fn execute(
    instructions: &[Instruction],
    blocks: &mut [Block],
    inputs: &[&[f64]],
    outputs: &mut [&mut [f64]],
    rows: std::ops::Range<usize>,
    flags: &mut [u64; LANES],
) {
    for instruction in instructions {
        let Instruction { action, reads, writes } = instruction;
        match *action {
            Action::Load(column) => {
                blocks[writes[0] as usize].0[..rows.len()].copy_from_slice(&inputs[column][rows.clone()])
            }
            Action::Store(column) => {
                outputs[column][rows.clone()].copy_from_slice(&blocks[reads[0] as usize].0[..rows.len()])
            }
            Action::Add => map(blocks, instruction, |[a, b]| a + b),
            Action::Sub => map(blocks, instruction, |[a, b]| a - b),
            Action::Mul => map(blocks, instruction, |[a, b]| a * b),
            Action::Neg => map(blocks, instruction, |[a]| -a),
            Action::Recip => map(blocks, instruction, |[a]| 1.0 / a),
            Action::Sqrt => map(blocks, instruction, |[a]| a.sqrt()),
            Action::Abs => map(blocks, instruction, |[a]| a.abs()),
            Action::Sign => map(blocks, instruction, |[a]| f64::from(a > 0.0) - f64::from(a < 0.0)),
            Action::Exp => map(blocks, instruction, |[a]| branchless::exp(a)),
            Action::Log => map(blocks, instruction, |[a]| branchless::ln(a)),
            Action::Amplified(own, 1) => map(blocks, instruction, |[slack, size]| (slack + own) * size.abs()),
            Action::Amplified(own, _) => map(blocks, instruction, |[slack, size]| (slack + own) / size.abs()),
            Action::Cancellation(first, second) => map(blocks, instruction, |[sum, a, b, slack_a, slack_b]| {
                let error = (slack_a + first) * a.abs() + (slack_b + second) * b.abs();
                if error == 0.0 { 0.0 } else { error / sum.abs() }
            }),
            Action::Select(comparison) => {
                map(blocks, instruction, |[test, yes, no]| {
                    test.partial_cmp(&0.0).map_or(f64::NAN, |sign| if comparison.holds(sign) { yes } else { no })
                });
            }
            Action::Span(low, high, allows_zero) => {
                flag(flags, &blocks[reads[0] as usize], |x| {
                    ((x.abs() >= low) | (allows_zero & (x == 0.0))) & (x.abs() <= high)
                });
            }
            Action::Positive => flag(flags, &blocks[reads[0] as usize], |x| x > 0.0),
            Action::Polygammas => {
                let (arguments, mut results) = (blocks[reads[0] as usize], [Block([0.0; LANES]); 3]);
                for lane in 0..LANES {
                    [results[0].0[lane], results[1].0[lane], results[2].0[lane]] =
                        polygamma::polygammas(arguments.0[lane]);
                }
                writes.iter().zip(&results).for_each(|(register, result)| blocks[*register as usize] = *result);
            }
            Action::Call(function, slacks) => call(function, slacks, blocks, instruction, rows.len()),
        }
    }
}

fn call(
    function: Func,
    slacks: [f64; 3],
    blocks: &mut [Block],
    Instruction { reads, writes, .. }: &Instruction,
    lanes: usize,
) {
    let arity = reads.len() / 2;
    for lane in 0..lanes {
        let arguments: [Ball; 3] = std::array::from_fn(|index| {
            let read = |offset: usize| blocks[reads[index.min(arity - 1) + offset] as usize].0[lane];
            Ball::new(read(0), read(0).abs() * (read(arity) + slacks[index]) * ULP)
        });
        let value = function.value(&arguments.each_ref()[..arity]);
        blocks[writes[0] as usize].0[lane] = value.mid();
        blocks[writes[1] as usize].0[lane] =
            if value.is_zero() { 0.0 } else { value.radius() / (value.mid().abs() * ULP) };
    }
}
