//! The interpreter: each instruction is one loop over a block, which the compiler vectorises.

use std::ops::Range;

use multiversion::multiversion;

use super::instruction::{Action, Instruction, MAX_ARITY, ROUNDOFF, relative_error};
use super::stream::CopyOut;
use super::workspace::Workspace;
use crate::expr::Func;
use crate::real::{Ball, Real};
use crate::special::{branchless, polygamma};

/// Runs the points in `rows`, and returns the flagged lanes, in any order and with repeats.
///
/// It is compiled once for each set of vector instructions, so all that it calls on a block must be inlined.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(super) fn execute(
    instructions: &[Instruction],
    workspace: &mut Workspace,
    inputs: &[&[f64]],
    outputs: &mut [&mut [f64]],
    rows: Range<usize>,
    copy_out: CopyOut,
) -> Vec<usize> {
    let length = rows.len();
    let mut flagged = Vec::new();

    for instruction in instructions {
        let Instruction {
            action,
            reads,
            writes,
        } = instruction;
        match *action {
            Action::Load { column } => {
                workspace
                    .write(writes[0], length)
                    .copy_from_slice(&inputs[column][rows.clone()]);
            }
            Action::Store { column } => {
                copy_out(
                    &mut outputs[column][rows.clone()],
                    workspace.read(reads[0], length),
                );
            }

            Action::Add => workspace.map(instruction, length, |[a, b]| a + b),
            Action::Sub => workspace.map(instruction, length, |[a, b]| a - b),
            Action::Mul => workspace.map(instruction, length, |[a, b]| a * b),
            Action::Scale(factor) => workspace.map(instruction, length, |[x]| factor * x),
            Action::Recip => workspace.map(instruction, length, |[x]| 1.0 / x),
            Action::Sqrt => workspace.map(instruction, length, |[x]| x.sqrt()),
            Action::Abs => workspace.map(instruction, length, |[x]| x.abs()),
            Action::Sign => workspace.map(instruction, length, |[x]| {
                f64::from(x > 0.0) - f64::from(x < 0.0)
            }),
            Action::Exp => workspace.map(instruction, length, |[x]| branchless::exp(x)),
            Action::Log => workspace.map(instruction, length, |[x]| branchless::ln(x)),
            Action::Select(comparison) => workspace.map(instruction, length, |[test, yes, no]| {
                match test.partial_cmp(&0.0) {
                    Some(sign) if comparison.holds(sign) => yes,
                    Some(_) => no,
                    None => f64::NAN,
                }
            }),
            Action::Polygammas => {
                let registers = [reads[0], writes[0], writes[1], writes[2]];
                let [x, first, second, third] = workspace.disjoint(registers, length);
                for lane in 0..length {
                    [first[lane], second[lane], third[lane]] = polygamma::polygammas(x[lane]);
                }
            }
            Action::Call {
                function,
                fixed_errors,
            } => call(function, fixed_errors, workspace, instruction, length),

            Action::ErrorOfExp { fixed_error } => {
                workspace.map(instruction, length, |[error, x]| {
                    (error + fixed_error) * x.abs()
                });
            }
            Action::ErrorOfLog { fixed_error } => {
                workspace.map(instruction, length, |[error, log]| {
                    (error + fixed_error) / log.abs()
                });
            }
            Action::ErrorOfSum {
                fixed_error_of_a,
                fixed_error_of_b,
            } => {
                workspace.map(
                    instruction,
                    length,
                    |[sum, a, b, error_of_a, error_of_b]| {
                        let absolute = (error_of_a + fixed_error_of_a) * a.abs()
                            + (error_of_b + fixed_error_of_b) * b.abs();
                        if absolute == 0.0 {
                            0.0
                        } else {
                            absolute / sum.abs()
                        }
                    },
                );
            }

            Action::CheckMagnitude(bounds) | Action::CheckExponent(bounds) => {
                flag(&mut flagged, workspace.read(reads[0], length), |x| {
                    bounds.admits(x)
                });
            }
            Action::CheckPositive => {
                flag(&mut flagged, workspace.read(reads[0], length), |x| x > 0.0)
            }
        }
    }
    flagged
}

/// Adds the lanes of `block` that do not pass. Usually all do, so the first loop has no branch.
#[inline(always)]
fn flag(flagged: &mut Vec<usize>, block: &[f64], passes: impl Fn(f64) -> bool) {
    let mut failures = 0;
    for value in block {
        failures |= u64::from(!passes(*value));
    }

    if failures != 0 {
        flagged.extend((0..block.len()).filter(|lane| !passes(block[*lane])));
    }
}

/// A function that has no vectorised form, on one ball after another.
fn call(
    function: Func,
    fixed_errors: [f64; MAX_ARITY],
    workspace: &mut Workspace,
    instruction: &Instruction,
    length: usize,
) {
    let arity = instruction.reads.len() / 2;
    let (values, errors) = instruction.reads.split_at(arity);
    let mut arguments = [Ball::exact(0.0); MAX_ARITY];

    for lane in 0..length {
        for index in 0..arity {
            let value = workspace.read(values[index], length)[lane];
            let error = workspace.read(errors[index], length)[lane] + fixed_errors[index];
            arguments[index] = Ball::new(value, value.abs() * error * ROUNDOFF);
        }

        let result = function.value(&arguments.each_ref()[..arity]);
        workspace.write(instruction.writes[0], length)[lane] = result.mid();
        workspace.write(instruction.writes[1], length)[lane] = relative_error(result);
    }
}
