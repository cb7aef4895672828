//! From a tape to instructions, with the checks that flag a lane which may have lost its digits.
//!
//! Relative error bounds hold only while nothing overflows or underflows. To check every product for that would double
//! the work. So only the factors are checked: inputs, functions' values, and sums that may cancel. If no product has
//! more than d of them, each may use a d-th of the range of exponents.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::instruction::{
    Action, Bounds, ConstantRegister, Instruction, MAX_ARITY, Program, ROUNDOFF, Register,
    UniformOutput, relative_error,
};
use super::value::{KnownSign, RelativeError, Value};
use crate::expr::{Comparison, Func};
use crate::real::{Ball, Field, Real};
use crate::special::{branchless, polygamma};
use crate::tape::op::Kind;
use crate::tape::precision::TOLERANCE;
use crate::tape::program::Tape;

/// The largest relative error of an output, in unit roundoffs. The bounds are to first order, so they are given only
/// half of the tolerance.
const MAX_ERROR: f64 = 0.5 * TOLERANCE / ROUNDOFF;
/// The binary exponent that a product may reach. A double's ends at 1022, and sums need some room.
const MAX_EXPONENT: f64 = 900.0;
/// If factors may not have even this binary exponent, hardly a point would pass, and all are flagged.
const LEAST_FACTOR_EXPONENT: f64 = 8.0;

/// What a tape's inputs and outputs are.
pub(crate) struct Signature<'a> {
    /// The values of the first inputs, which are the same at every point. The others are the columns.
    pub fixed: &'a [f64],
    /// For each column, the sign that the outputs which must be positive ensure.
    pub signs: &'a [KnownSign],
    pub columns: Columns,
    /// How many of the first outputs are written out. The others must be positive, or the lane is flagged.
    pub stored: usize,
}

/// What the doubles in the input columns stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Columns {
    /// Themselves.
    Exact,
    /// Numbers that round to them.
    Rounded,
}

/// The program for `tape`, in which every value has a register of its own.
pub(super) fn compile(tape: &Tape, signature: &Signature<'_>) -> Program {
    let mut compiler = Compiler::new();
    let columns = compiler.load_columns(signature);

    let mut outputs_of = vec![Vec::new(); tape.ops().len()];
    for (output, node) in tape.outputs().iter().enumerate() {
        outputs_of[*node as usize].push(output);
    }

    let mut values: Vec<Value> = Vec::with_capacity(tape.ops().len());
    for (op, outputs) in tape.ops().iter().zip(outputs_of) {
        let operands: SmallVec<[Value; MAX_ARITY]> = op
            .operands()
            .iter()
            .map(|id| values[*id as usize])
            .collect();
        let value = match op.kind {
            Kind::Input(index) => match signature.fixed.get(index as usize) {
                Some(fixed) => compiler.constant(Ball::exact(*fixed)),
                None => columns[index as usize - signature.fixed.len()],
            },
            Kind::Number(index) => compiler.constant(Ball::rational(tape.number(index))),
            Kind::Constant(constant) => compiler.constant(constant.value()),
            Kind::Add => compiler.add(operands[0], operands[1]),
            Kind::Sub => compiler.subtract(operands[0], operands[1]),
            Kind::Mul => compiler.multiply(operands[0], operands[1]),
            Kind::Neg => compiler.negate(operands[0]),
            Kind::Recip => compiler.reciprocal(operands[0]),
            Kind::Select(comparison) => {
                compiler.select(comparison, operands[0], operands[1], operands[2])
            }
            Kind::Call(function, _) => compiler.call(function, &operands),
        };

        // An output is written as soon as it is known, which frees its register.
        for output in outputs {
            if output < signature.stored {
                compiler.store(value, output);
            } else {
                compiler.emit(Action::CheckPositive, &[value.register]);
            }
            compiler.check_error(value.error);
        }
        values.push(value);
    }

    let highest_degree = values.iter().map(|value| value.degree).fold(1.0, f64::max);
    compiler.bound_factors(MAX_EXPONENT / highest_degree);
    compiler.program
}

struct Compiler {
    program: Program,
    /// A register of zeros.
    zero: Register,
    /// For each argument whose polygammas are computed, the first of their three registers.
    polygammas: FxHashMap<Register, Register>,
    /// The registers of errors that are already compared with `MAX_ERROR`.
    checked_errors: FxHashSet<Register>,
}

/// Registers, constants and checks.
impl Compiler {
    fn new() -> Self {
        let mut compiler = Self {
            program: Program::default(),
            zero: 0,
            polygammas: FxHashMap::default(),
            checked_errors: FxHashSet::default(),
        };
        compiler.zero = compiler.constant(Ball::exact(0.0)).register;
        compiler
    }

    /// Appends an instruction, and returns the first of the new registers that it writes.
    fn emit(&mut self, action: Action, reads: &[Register]) -> Register {
        let first = self.program.register_count;
        self.program.register_count += action.results();

        let writes = (first..self.program.register_count).collect();
        self.program.instructions.push(Instruction {
            action,
            reads: reads.into(),
            writes,
        });
        first
    }

    fn constant(&mut self, ball: Ball) -> Value {
        let register = self.program.register_count;
        self.program.register_count += 1;
        self.program.constants.push(ConstantRegister {
            register,
            value: ball.mid(),
        });

        // It counts for as many factors as could make up its exponent.
        let degree = if ball.is_zero() {
            0.0
        } else {
            ball.log2_size().abs() / LEAST_FACTOR_EXPONENT
        };
        Value {
            register,
            error: RelativeError::fixed(relative_error(ball)),
            sign: KnownSign::of(ball.sign()),
            degree,
            constant: Some(ball),
        }
    }

    fn load_columns(&mut self, signature: &Signature<'_>) -> Vec<Value> {
        let error = match signature.columns {
            Columns::Exact => RelativeError::fixed(0.0),
            Columns::Rounded => RelativeError::fixed(1.0),
        };

        let mut columns = Vec::with_capacity(signature.signs.len());
        for (column, sign) in signature.signs.iter().enumerate() {
            let register = self.emit(Action::Load { column }, &[]);
            columns.push(self.factor(register, error, *sign));
        }
        columns
    }

    fn store(&mut self, value: Value, column: usize) {
        if let Some(ball) = value.constant {
            self.program.uniform_outputs.push(UniformOutput {
                column,
                value: ball.mid(),
            });
        } else {
            self.emit(Action::Store { column }, &[value.register]);
        }
    }

    /// A value whose exponent is checked, against bounds that [`Compiler::bound_factors`] sets at the end.
    fn factor(&mut self, register: Register, error: RelativeError, sign: KnownSign) -> Value {
        let open = Bounds {
            least: 0.0,
            most: f64::INFINITY,
            allows_zero: sign == KnownSign::Unknown,
        };
        self.emit(Action::CheckExponent(open), &[register]);
        Value {
            register,
            error,
            sign,
            degree: 1.0,
            constant: None,
        }
    }

    /// Sets every factor's check to magnitudes from 2^−`exponent` to 2^`exponent`.
    fn bound_factors(&mut self, exponent: f64) {
        if exponent < LEAST_FACTOR_EXPONENT {
            self.flag_all();
        }

        let most = exponent.exp2();
        for instruction in &mut self.program.instructions {
            if let Action::CheckExponent(bounds) = &mut instruction.action {
                bounds.least = most.recip();
                bounds.most = most;
            }
        }
    }

    /// Flags the lanes in which either part of an output's error is above `MAX_ERROR`.
    fn check_error(&mut self, error: RelativeError) {
        if let Some(register) = error.per_lane
            && self.checked_errors.insert(register)
        {
            let allowed = Bounds {
                least: 0.0,
                most: MAX_ERROR,
                allows_zero: true,
            };
            self.emit(Action::CheckMagnitude(allowed), &[register]);
        }
        if error.fixed.is_nan() || error.fixed > MAX_ERROR {
            self.flag_all();
        }
    }

    fn require_positive(&mut self, x: Value) {
        if x.sign != KnownSign::Positive {
            self.emit(Action::CheckPositive, &[x.register]);
        }
    }

    /// Flags every lane, by a check that zero is positive.
    fn flag_all(&mut self) {
        self.emit(Action::CheckPositive, &[self.zero]);
    }

    /// The register with the part of `x`'s error that varies.
    fn error_register(&self, x: Value) -> Register {
        x.error.per_lane.unwrap_or(self.zero)
    }

    /// Both errors and one more rounding, as in a product, or in a sum that does not cancel.
    fn accumulate(&mut self, a: RelativeError, b: RelativeError) -> RelativeError {
        let per_lane = match (a.per_lane, b.per_lane) {
            (Some(first), Some(second)) => Some(self.emit(Action::Add, &[first, second])),
            (first, second) => first.or(second),
        };
        RelativeError {
            fixed: a.fixed + b.fixed + 1.0,
            per_lane,
        }
    }
}

/// Arithmetic.
impl Compiler {
    fn add(&mut self, a: Value, b: Value) -> Value {
        match a.constant.zip(b.constant) {
            Some((a, b)) => self.constant(a + b),
            None => self.sum(Action::Add, a, b),
        }
    }

    fn subtract(&mut self, a: Value, b: Value) -> Value {
        match a.constant.zip(b.constant) {
            Some((a, b)) => self.constant(a - b),
            None => self.sum(Action::Sub, a, Value { sign: -b.sign, ..b }),
        }
    }

    /// a ± b, where `b` has the sign with which it enters.
    fn sum(&mut self, action: Action, a: Value, b: Value) -> Value {
        let register = self.emit(action, &[a.register, b.register]);

        let may_cancel = a.sign == KnownSign::Unknown || a.sign != b.sign;
        if !may_cancel {
            let error = self.accumulate(a.error, b.error);
            return Value {
                register,
                error,
                sign: a.sign,
                degree: a.degree.max(b.degree),
                constant: None,
            };
        }

        // Cancellation magnifies the parts' errors, if they have any, and can leave any exponent.
        let mut error = RelativeError::fixed(1.0);
        if !(a.error.is_zero() && b.error.is_zero()) {
            let action = Action::ErrorOfSum {
                fixed_error_of_a: a.error.fixed,
                fixed_error_of_b: b.error.fixed,
            };
            let reads = [
                register,
                a.register,
                b.register,
                self.error_register(a),
                self.error_register(b),
            ];
            error.per_lane = Some(self.emit(action, &reads));
        }
        self.factor(register, error, KnownSign::Unknown)
    }

    fn multiply(&mut self, a: Value, b: Value) -> Value {
        let register = match (a.constant, b.constant) {
            (Some(a), Some(b)) => return self.constant(a * b),
            (Some(factor), None) => self.emit(Action::Scale(factor.mid()), &[b.register]),
            (None, Some(factor)) => self.emit(Action::Scale(factor.mid()), &[a.register]),
            (None, None) => self.emit(Action::Mul, &[a.register, b.register]),
        };

        let error = self.accumulate(a.error, b.error);
        Value {
            register,
            error,
            sign: a.sign * b.sign,
            degree: a.degree + b.degree,
            constant: None,
        }
    }

    fn negate(&mut self, x: Value) -> Value {
        if let Some(ball) = x.constant {
            return self.constant(-ball);
        }

        let register = self.emit(Action::Scale(-1.0), &[x.register]);
        Value {
            register,
            sign: -x.sign,
            ..x
        }
    }

    fn reciprocal(&mut self, x: Value) -> Value {
        if let Some(ball) = x.constant {
            return self.constant(ball.recip());
        }

        if x.sign == KnownSign::Unknown {
            let normal = Bounds {
                least: f64::MIN_POSITIVE,
                most: f64::MAX,
                allows_zero: false,
            };
            self.emit(Action::CheckMagnitude(normal), &[x.register]);
        }
        self.well_conditioned(Action::Recip, x)
    }

    /// A correctly rounded function of `x` that keeps its sign, and enlarges neither its error nor its exponent.
    fn well_conditioned(&mut self, action: Action, x: Value) -> Value {
        let register = self.emit(action, &[x.register]);
        let error = RelativeError {
            fixed: x.error.fixed + 1.0,
            ..x.error
        };
        Value {
            register,
            error,
            ..x
        }
    }

    fn select(&mut self, comparison: Comparison, test: Value, yes: Value, no: Value) -> Value {
        if let Some(sign) = test.constant.and_then(|ball| ball.sign()) {
            return if comparison.holds(sign) { yes } else { no };
        }

        // The test's error counts too, so that a lane is flagged where rounding may have chosen the branch.
        let mut error = RelativeError::default();
        for operand in [test, yes, no] {
            error = self.accumulate(error, operand.error);
        }

        let register = self.emit(
            Action::Select(comparison),
            &[test.register, yes.register, no.register],
        );
        Value {
            register,
            error,
            sign: KnownSign::Unknown,
            degree: yes.degree.max(no.degree),
            constant: None,
        }
    }
}

/// Functions.
impl Compiler {
    fn call(&mut self, function: Func, arguments: &[Value]) -> Value {
        let x = arguments[0];
        if function == Func::Polygamma
            && let Some(order @ 1..=3) = x.constant.and_then(|order| order.integer())
        {
            return self.polygamma(order as u32, arguments[1]);
        }

        let constants: Option<Vec<&Ball>> = arguments
            .iter()
            .map(|argument| argument.constant.as_ref())
            .collect();
        if let Some(constants) = constants {
            return self.constant(function.value(&constants));
        }

        match function {
            Func::Estimate => Value {
                error: RelativeError::default(),
                ..x
            },
            Func::Abs => self.abs(x),
            Func::Sign => self.sign(x),
            Func::Sqrt => self.sqrt(x),
            Func::Exp => self.exp(x),
            Func::Log => self.log(x),
            Func::LogAbs => {
                let magnitude = if x.sign == KnownSign::Positive {
                    x
                } else {
                    self.abs(x)
                };
                self.log(magnitude)
            }
            // This is right for every function, and the cases above are only faster.
            _ => self.call_on_balls(function, arguments),
        }
    }

    fn abs(&mut self, x: Value) -> Value {
        let register = self.emit(Action::Abs, &[x.register]);
        Value {
            register,
            sign: x.sign.abs(),
            ..x
        }
    }

    fn sign(&mut self, x: Value) -> Value {
        match x.sign {
            KnownSign::Positive => self.constant(Ball::exact(1.0)),
            KnownSign::Negative => self.constant(Ball::exact(-1.0)),
            KnownSign::Unknown => {
                let register = self.emit(Action::Sign, &[x.register]);
                Value {
                    register,
                    degree: 0.0,
                    ..x
                }
            }
        }
    }

    fn sqrt(&mut self, x: Value) -> Value {
        self.require_positive(x);
        self.well_conditioned(
            Action::Sqrt,
            Value {
                sign: KnownSign::Positive,
                ..x
            },
        )
    }

    fn exp(&mut self, x: Value) -> Value {
        let register = self.emit(Action::Exp, &[x.register]);

        let mut error = RelativeError::fixed(branchless::ROUNDINGS);
        if !x.error.is_zero() {
            let action = Action::ErrorOfExp {
                fixed_error: x.error.fixed,
            };
            error.per_lane = Some(self.emit(action, &[self.error_register(x), x.register]));
        }
        self.factor(register, error, KnownSign::Positive)
    }

    fn log(&mut self, x: Value) -> Value {
        self.require_positive(x);
        let register = self.emit(Action::Log, &[x.register]);

        let mut error = RelativeError::fixed(branchless::ROUNDINGS);
        if !x.error.is_zero() {
            let action = Action::ErrorOfLog {
                fixed_error: x.error.fixed,
            };
            error.per_lane = Some(self.emit(action, &[self.error_register(x), register]));
        }
        self.factor(register, error, KnownSign::Unknown)
    }

    /// ψ⁽ⁿ⁾(x), for an `order` n from 1 to 3. The three share most of their work, and a geometry tends to need them all.
    fn polygamma(&mut self, order: u32, x: Value) -> Value {
        let first = match self.polygammas.get(&x.register) {
            Some(first) => *first,
            None => self.all_polygammas(x.register),
        };

        // The condition number of ψ⁽ⁿ⁾ is at most n + 1.
        let mut error = RelativeError::fixed(polygamma::relative_error(order as usize) / ROUNDOFF);
        for _ in 0..=order {
            error = self.accumulate(error, x.error);
        }

        let sign = if order % 2 == 1 {
            KnownSign::Positive
        } else {
            KnownSign::Negative
        };
        self.factor(first + order - 1, error, sign)
    }

    /// Computes ψ′, ψ″ and ψ‴ into three consecutive registers, and returns the first.
    fn all_polygammas(&mut self, argument: Register) -> Register {
        let range = Bounds {
            least: polygamma::RANGE.start,
            most: polygamma::RANGE.end,
            allows_zero: false,
        };
        self.emit(Action::CheckPositive, &[argument]);
        self.emit(Action::CheckMagnitude(range), &[argument]);

        let first = self.emit(Action::Polygammas, &[argument]);
        self.polygammas.insert(argument, first);
        first
    }

    /// Any function, lane by lane in ball arithmetic. The register after its value's holds its error.
    fn call_on_balls(&mut self, function: Func, arguments: &[Value]) -> Value {
        let mut fixed_errors = [0.0; MAX_ARITY];
        for (slot, argument) in fixed_errors.iter_mut().zip(arguments) {
            *slot = argument.error.fixed;
        }

        let values = arguments.iter().map(|argument| argument.register);
        let errors = arguments
            .iter()
            .map(|argument| self.error_register(*argument));
        let reads: Vec<Register> = values.chain(errors).collect();
        let register = self.emit(
            Action::Call {
                function,
                fixed_errors,
            },
            &reads,
        );

        let error = RelativeError {
            fixed: 0.0,
            per_lane: Some(register + 1),
        };
        let sign = if function == Func::Cosh {
            KnownSign::Positive
        } else {
            KnownSign::Unknown
        };
        self.factor(register, error, sign)
    }
}
