//! A tape run on blocks of points in plain double precision, with vector instructions chosen at run time.
//!
//! Each value carries a bound on its relative error. Through products it is a constant, known beforehand; only after
//! a sum that may cancel, or a function that may amplify, is it computed lane by lane. A lane whose error or
//! magnitude is too large is flagged, for the caller to redo with care.

mod run;
mod stream;

use run::Registers;
use smallvec::SmallVec;

pub(crate) use stream::UNCACHED_DOUBLES;

use super::graph::Kind;
use super::precision::TOLERANCE;
use super::program::Tape;
use crate::expr::{Comparison, Func};
use crate::real::{Ball, Field, Real};
use crate::special::polygamma;

/// Blocks are as long as this, so that outputs are written in long runs, unless together they would outgrow the cache.
pub(crate) const LANES: usize = 2048;
const CACHED_DOUBLES: usize = 1 << 16;
/// Checked values may range over at least this many binary orders on either side of 1.
const LEAST_LOG2_BOUND: f64 = 8.0;
const ULP: f64 = f64::EPSILON / 2.0;

type Register = u32;

/// A bound on a relative error, in units of rounding: a constant, plus the contents of a register.
#[derive(Clone, Copy, Debug, Default)]
struct Slack(f64, Option<Register>);

#[derive(Clone, Copy, Debug)]
enum Action {
    Load(usize),
    Add,
    Sub,
    Mul,
    /// A product with a constant, which then takes no room in the cache.
    Scale(f64),
    Recip,
    Sqrt,
    Abs,
    Sign,
    Exp,
    Log,
    /// An error times this power, 1 or −1, of a value's magnitude.
    Amplified(f64, i8),
    /// ψ′, ψ″ and ψ‴, into three registers.
    Polygammas,
    /// The error of the sum in the first operand, from its two parts and their errors.
    Cancellation(f64, f64),
    /// Any function, through balls: its value and error, from its arguments and their errors.
    Call(Func, [f64; 3]),
    Select(Comparison),
    /// Flags a lane unless its magnitude lies between the bounds, or it is zero and that is allowed.
    Span(f64, f64, bool),
    /// Flags a lane unless it is positive.
    Positive,
    Store(usize),
}

#[derive(Clone, Debug)]
struct Instruction {
    action: Action,
    reads: SmallVec<[Register; 6]>,
    writes: SmallVec<[Register; 3]>,
}

#[derive(Clone, Copy, Debug)]
struct Value {
    register: Register,
    slack: Slack,
    /// Its sign, or zero if that is not known.
    sign: i8,
    /// How many checked values it is a product of. That bounds its exponent.
    degree: f64,
    constant: Option<Ball>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Batch {
    instructions: Vec<Instruction>,
    constants: Vec<(Register, f64)>,
    /// Outputs that are the same at every point.
    uniform: Vec<(usize, f64)>,
    registers: Register,
}

/// Kept apart so that it compiles to `memset`, which need not read the memory first.
#[inline(never)]
fn clear(column: &mut [f64]) {
    for slot in column {
        *slot = 0.0;
    }
}

impl Batch {
    /// The first `stored` outputs of `tape` are written out. The others must be positive.
    /// `signs` has the signs of the inputs where the positive outputs ensure them, and zero elsewhere.
    /// The tape's first inputs are `fixed`, and the rest are the columns, which are exact unless they `are_rounded`.
    pub(crate) fn new(
        tape: &Tape,
        stored: usize,
        fixed: &[f64],
        signs: &[i8],
        are_rounded: bool,
    ) -> Self {
        let mut batch = Self::default();
        let zero = batch.constant(Ball::exact(0.0)).register;
        let load = |(column, sign): (usize, &i8)| {
            let register = batch.emit(Action::Load(column), &[], 1);
            batch.leaf(register, Slack(u8::from(are_rounded).into(), None), *sign)
        };
        let inputs: Vec<Value> = signs.iter().enumerate().map(load).collect();
        let mut uses = vec![Vec::new(); tape.ops().len()];
        tape.outputs()
            .iter()
            .enumerate()
            .for_each(|(column, node)| uses[*node as usize].push(column));
        let (mut values, mut polygammas, mut checked): (
            Vec<Value>,
            Vec<(Register, Register)>,
            Vec<Register>,
        ) = Default::default();
        for (op, columns) in tape.ops().iter().zip(uses) {
            let parts: SmallVec<[Value; 3]> = op
                .operands()
                .iter()
                .map(|operand| values[*operand as usize])
                .collect();
            let value = match op.kind {
                Kind::Input(index) => match (index as usize).checked_sub(fixed.len()) {
                    Some(column) => inputs[column],
                    None => batch.constant(Ball::exact(fixed[index as usize])),
                },
                Kind::Number(index) => batch.constant(Ball::rational(tape.number(index))),
                Kind::Constant(constant) => batch.constant(constant.value()),
                Kind::Call(Func::Polygamma, _)
                    if let Some(order @ 1..=3) =
                        parts[0].constant.and_then(|order| order.integer()) =>
                {
                    batch.polygamma(order as usize, parts[1], &mut polygammas)
                }
                kind => batch.operation(kind, &parts, zero),
            };
            for column in columns {
                match value.constant {
                    Some(ball) if column < stored => batch.uniform.push((column, ball.mid())),
                    _ => drop(batch.emit(
                        if column < stored {
                            Action::Store(column)
                        } else {
                            Action::Positive
                        },
                        &[value.register],
                        0,
                    )),
                }
                if let Some(slack) = value.slack.1.filter(|slack| !checked.contains(slack)) {
                    batch.emit(Action::Span(0.0, 0.5 * TOLERANCE / ULP, true), &[slack], 0);
                    checked.push(slack);
                }
                if value.slack.0.is_nan() || value.slack.0 > 0.5 * TOLERANCE / ULP {
                    batch.emit(Action::Positive, &[zero], 0);
                }
            }
            values.push(value);
        }
        let log2_bound = 900.0 / values.iter().map(|value| value.degree).fold(1.0, f64::max);
        if log2_bound < LEAST_LOG2_BOUND {
            batch.emit(Action::Positive, &[zero], 0);
        }
        let bound = log2_bound.exp2();
        for instruction in &mut batch.instructions {
            if let Action::Span(low, high @ f64::INFINITY, _) = &mut instruction.action {
                (*low, *high) = (low.max(bound.recip()), bound);
            }
        }
        batch.reuse_registers();
        batch
    }

    fn emit(&mut self, action: Action, reads: &[Register], results: Register) -> Register {
        let first = self.registers;
        self.registers += results;
        self.instructions.push(Instruction {
            action,
            reads: reads.into(),
            writes: (first..self.registers).collect(),
        });
        first
    }

    fn constant(&mut self, ball: Ball) -> Value {
        self.constants.push((self.registers, ball.mid()));
        self.registers += 1;
        let slack = if ball.is_zero() {
            0.0
        } else {
            ball.radius() / (ball.mid().abs() * ULP)
        };
        let degree = if ball.is_zero() {
            0.0
        } else {
            ball.log2_size().abs() / LEAST_LOG2_BOUND
        };
        let sign = ball.sign().map_or(0, |sign| sign as i8);
        Value {
            register: self.registers - 1,
            slack: Slack(slack, None),
            sign,
            degree,
            constant: Some(ball),
        }
    }

    /// A value whose magnitude is checked against bounds that are filled in at the end.
    fn leaf(&mut self, register: Register, slack: Slack, sign: i8) -> Value {
        self.emit(Action::Span(0.0, f64::INFINITY, sign == 0), &[register], 0);
        Value {
            register,
            slack,
            sign,
            degree: 1.0,
            constant: None,
        }
    }

    fn combined(&mut self, Slack(a, first): Slack, Slack(b, second): Slack) -> Slack {
        Slack(
            a + b + 1.0,
            first
                .zip(second)
                .map(|(x, y)| self.emit(Action::Add, &[x, y], 1))
                .or(first)
                .or(second),
        )
    }

    fn polygamma(&mut self, order: usize, x: Value, done: &mut Vec<(Register, Register)>) -> Value {
        let first = done
            .iter()
            .find(|(argument, _)| *argument == x.register)
            .map(|(_, first)| *first)
            .unwrap_or_else(|| {
                self.emit(Action::Positive, &[x.register], 0);
                self.emit(
                    Action::Span(polygamma::RANGE.start, polygamma::RANGE.end, false),
                    &[x.register],
                    0,
                );
                done.push((x.register, self.emit(Action::Polygammas, &[x.register], 3)));
                done[done.len() - 1].1
            });
        // The relative slope of ψ⁽ⁿ⁾ is at most n + 1.
        let own = Slack(polygamma::relative_error(order) / ULP, None);
        let slack = (0..=order).fold(own, |slack, _| self.combined(slack, x.slack));
        self.leaf(
            first + order as Register - 1,
            slack,
            if order % 2 == 1 { 1 } else { -1 },
        )
    }

    fn operation(&mut self, kind: Kind, parts: &[Value], zero: Register) -> Value {
        let (a, b) = (parts[0], parts[parts.len() - 1]);
        let reads: SmallVec<[Register; 6]> = parts.iter().map(|part| part.register).collect();
        let with_slacks = || {
            reads
                .iter()
                .copied()
                .chain(parts.iter().map(|part| part.slack.1.unwrap_or(zero)))
                .collect::<Vec<_>>()
        };
        let balls: Option<Vec<Ball>> = parts.iter().map(|part| part.constant).collect();
        let derived = |register: Register, slack: Slack, sign: i8, degree: f64| Value {
            register,
            slack,
            sign,
            degree,
            constant: None,
        };
        match (kind, balls) {
            (Kind::Call(function, _), Some(balls)) => {
                self.constant(function.value(&balls.iter().collect::<Vec<_>>()))
            }
            (Kind::Add, Some(balls)) => self.constant(balls[0] + balls[1]),
            (Kind::Sub, Some(balls)) => self.constant(balls[0] - balls[1]),
            (Kind::Mul, Some(balls)) => self.constant(balls[0] * balls[1]),
            (Kind::Recip, Some(balls)) => self.constant(balls[0].recip()),
            (Kind::Neg, Some(balls)) => self.constant(-balls[0]),
            (Kind::Select(comparison), _)
                if let Some(sign) = a.constant.and_then(|test| test.sign()) =>
            {
                parts[if comparison.holds(sign) { 1 } else { 2 }]
            }
            (Kind::Call(Func::Estimate, _), _) => Value {
                slack: Slack::default(),
                ..a
            },
            (Kind::Call(Func::Abs, _), _) => derived(
                self.emit(Action::Abs, &reads, 1),
                a.slack,
                a.sign.abs(),
                a.degree,
            ),
            (Kind::Call(Func::Sign, _), _) if a.sign != 0 => {
                self.constant(Ball::exact(a.sign.into()))
            }
            (Kind::Call(Func::Sign, _), _) => {
                derived(self.emit(Action::Sign, &reads, 1), a.slack, 0, 0.0)
            }
            (Kind::Call(Func::LogAbs, _), _) => {
                let magnitude = if a.sign > 0 {
                    a
                } else {
                    self.operation(Kind::Call(Func::Abs, 1), parts, zero)
                };
                self.operation(Kind::Call(Func::Log, 1), &[magnitude], zero)
            }
            (Kind::Call(function @ (Func::Exp | Func::Log), _), _) => {
                let is_exp = function == Func::Exp;
                if !is_exp && a.sign <= 0 {
                    self.emit(Action::Positive, &reads, 0);
                }
                let register = self.emit(if is_exp { Action::Exp } else { Action::Log }, &reads, 1);
                let (power, size) = if is_exp {
                    (1, a.register)
                } else {
                    (-1, register)
                };
                let carried = (a.slack.0 != 0.0 || a.slack.1.is_some()).then(|| {
                    self.emit(
                        Action::Amplified(a.slack.0, power),
                        &[a.slack.1.unwrap_or(zero), size],
                        1,
                    )
                });
                self.leaf(
                    register,
                    Slack(crate::special::branchless::ROUNDINGS, carried),
                    is_exp.into(),
                )
            }
            (Kind::Neg, _) => derived(
                self.emit(Action::Scale(-1.0), &reads, 1),
                a.slack,
                -a.sign,
                a.degree,
            ),
            (Kind::Mul, _) => derived(
                match [(a, b), (b, a)]
                    .into_iter()
                    .find_map(|(own, other)| Some((own.constant?, other)))
                {
                    Some((factor, other)) => {
                        self.emit(Action::Scale(factor.mid()), &[other.register], 1)
                    }
                    None => self.emit(Action::Mul, &reads, 1),
                },
                self.combined(a.slack, b.slack),
                a.sign * b.sign,
                a.degree + b.degree,
            ),
            (Kind::Recip | Kind::Call(Func::Sqrt, _), _) => {
                if a.sign == 0 || (a.sign < 0 && kind != Kind::Recip) {
                    self.emit(
                        if kind == Kind::Recip {
                            Action::Span(f64::MIN_POSITIVE, f64::MAX, false)
                        } else {
                            Action::Positive
                        },
                        &reads,
                        0,
                    );
                }
                let (action, sign) = if kind == Kind::Recip {
                    (Action::Recip, a.sign)
                } else {
                    (Action::Sqrt, 1)
                };
                derived(
                    self.emit(action, &reads, 1),
                    Slack(a.slack.0 + 1.0, a.slack.1),
                    sign,
                    a.degree,
                )
            }
            (Kind::Add | Kind::Sub, _) => {
                let (action, second_sign) = if kind == Kind::Add {
                    (Action::Add, b.sign)
                } else {
                    (Action::Sub, -b.sign)
                };
                let register = self.emit(action, &reads, 1);
                let sign = if a.sign == second_sign { a.sign } else { 0 };
                let is_exact = |part: Value| part.slack.0 == 0.0 && part.slack.1.is_none();
                let slack = if sign != 0 || (is_exact(a) && is_exact(b)) {
                    self.combined(a.slack, b.slack)
                } else {
                    let reads = [&[register][..], &with_slacks()].concat();
                    Slack(
                        1.0,
                        Some(self.emit(Action::Cancellation(a.slack.0, b.slack.0), &reads, 1)),
                    )
                };
                // Cancellation can make a sum far smaller than its parts.
                if sign == 0 {
                    self.leaf(register, slack, 0)
                } else {
                    derived(register, slack, sign, a.degree.max(b.degree))
                }
            }
            (Kind::Select(comparison), _) => {
                let slack = parts.iter().fold(Slack::default(), |slack, part| {
                    self.combined(slack, part.slack)
                });
                derived(
                    self.emit(Action::Select(comparison), &reads, 1),
                    slack,
                    0,
                    parts[1].degree.max(b.degree),
                )
            }
            (kind, _) => {
                let function = if let Kind::Call(function, _) = kind {
                    function
                } else {
                    Func::Frozen
                };
                let slacks =
                    std::array::from_fn(|index| parts.get(index).map_or(0.0, |part| part.slack.0));
                let register = self.emit(Action::Call(function, slacks), &with_slacks(), 2);
                self.leaf(
                    register,
                    Slack(0.0, Some(register + 1)),
                    i8::from(function == Func::Cosh),
                )
            }
        }
    }

    /// Gives a register to another value once its last reader has run, so that a block stays in the cache.
    fn reuse_registers(&mut self) {
        let mut last_use = vec![0; self.registers as usize];
        for (index, instruction) in self.instructions.iter().enumerate() {
            instruction
                .reads
                .iter()
                .chain(&instruction.writes)
                .for_each(|register| last_use[*register as usize] = index);
        }
        let (mut places, mut free) = (vec![0; last_use.len()], Vec::new());
        for (place, (register, _)) in self.constants.iter_mut().enumerate() {
            (places[*register as usize], last_use[*register as usize]) =
                (place as Register, usize::MAX);
            *register = place as Register;
        }
        self.registers = self.constants.len() as Register;
        for (index, Instruction { reads, writes, .. }) in self.instructions.iter_mut().enumerate() {
            for register in writes.iter() {
                places[*register as usize] = free.pop().unwrap_or_else(|| {
                    self.registers += 1;
                    self.registers - 1
                });
            }
            for register in reads.iter_mut().chain(writes) {
                let virtual_register =
                    std::mem::replace(register, places[*register as usize]) as usize;
                if last_use[virtual_register] == index {
                    last_use[virtual_register] = usize::MAX;
                    free.push(*register);
                }
            }
        }
    }

    /// Room for a run over `count` points, a block at a time.
    pub(crate) fn registers(&self, count: usize) -> Registers {
        let lanes = (CACHED_DOUBLES / self.registers as usize)
            .clamp(64, LANES)
            .next_multiple_of(8);
        Registers::new(self.registers, lanes.min(count.max(1)), &self.constants)
    }

    /// Writes the outputs that never change, which [`Batch::run`] leaves alone. Whole columns fill fastest.
    pub(crate) fn fill_uniform(&self, registers: &Registers, outputs: &mut [&mut [f64]]) {
        for (column, value) in &self.uniform {
            match &mut *outputs[*column] {
                column if registers.is_streamed => stream::with_copy(|copy| {
                    let source = [*value; LANES];
                    column
                        .chunks_mut(LANES)
                        .for_each(|block| copy(block, &source[..block.len()]))
                }),
                column if *value == 0.0 => clear(column),
                column => column.fill(*value),
            }
        }
    }

    /// Runs the points in `rows`, which must fit one block, and returns those that are flagged.
    pub(crate) fn run(
        &self,
        registers: &mut Registers,
        inputs: &[&[f64]],
        outputs: &mut [&mut [f64]],
        rows: std::ops::Range<usize>,
    ) -> Vec<usize> {
        let is_streamed = registers.is_streamed;
        let mut execute = |copy| {
            run::execute(
                &self.instructions,
                registers,
                inputs,
                outputs,
                rows.clone(),
                copy,
            )
        };
        let mut flagged = if is_streamed {
            stream::with_copy(execute)
        } else {
            execute(<[f64]>::copy_from_slice)
        };
        flagged.sort_unstable();
        flagged.dedup();
        flagged.into_iter().map(|lane| rows.start + lane).collect()
    }
}
