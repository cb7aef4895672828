//! The instructions for arithmetic, and how each operation carries the errors, signs and degrees of its operands.

use super::Compiler;
use crate::expr::Comparison;
use crate::real::Real;
use crate::tape::batch::instruction::{Action, Bounds};
use crate::tape::batch::value::{KnownSign, RelativeError, Value};

impl Compiler {
    pub(super) fn add(&mut self, a: Value, b: Value) -> Value {
        match a.constant.zip(b.constant) {
            Some((a, b)) => self.constant(a + b),
            None => self.sum(Action::Add, a, b),
        }
    }

    pub(super) fn subtract(&mut self, a: Value, b: Value) -> Value {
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

    pub(super) fn multiply(&mut self, a: Value, b: Value) -> Value {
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

    pub(super) fn negate(&mut self, x: Value) -> Value {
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

    pub(super) fn reciprocal(&mut self, x: Value) -> Value {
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
    pub(super) fn well_conditioned(&mut self, action: Action, x: Value) -> Value {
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

    pub(super) fn select(
        &mut self,
        comparison: Comparison,
        test: Value,
        yes: Value,
        no: Value,
    ) -> Value {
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
