//! The instructions for functions. The commonest are vectorised, and the rest run on one ball at a time.

use super::Compiler;
use crate::expr::Func;
use crate::real::{Ball, Real};
use crate::special::{branchless, polygamma};
use crate::tape::batch::instruction::{Action, Bounds, MAX_ARITY, ROUNDOFF, Register};
use crate::tape::batch::value::{KnownSign, RelativeError, Value};

impl Compiler {
    pub(super) fn call(&mut self, function: Func, arguments: &[Value]) -> Value {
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
