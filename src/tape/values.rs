//! Accurate values of formulas, of constants and of data.

use std::cmp::Ordering;

use super::limit::limit;
use super::precision::{Ladder, Task, escalate, inaccurate, settle, settle_within};
use super::program::Tape;
use crate::error::{Error, Result};
use crate::expr::written_out;
use crate::expr::{Expr, Name};
use crate::real::{Ball, Real};

/// The relative accuracy of [`Expr::eval`].
const EVAL_TOLERANCE: f64 = 1e-14;
/// A typed constant keeps all the bits of a double, but for the rounding of the last.
const CONSTANT_BITS: f64 = 52.5;
/// A constant that cancels by more than this is refused.
const CONSTANT_LADDER: Ladder = Ladder(&[128, 512]);
/// A multiple of 1/64 has at most six decimal places. Below this size it has 15 digits, and is its own shortest decimal.
const SHORT_DECIMAL_LIMIT: f64 = 1e9;
const SHORT_DECIMAL_DENOMINATOR: f64 = 64.0;

/// The outputs of a tape of formulas, through their removable singularities.
pub(crate) fn formula_values<R: Real>(tape: &Tape, inputs: &[R]) -> Result<Vec<R>> {
    let values = tape.eval(inputs);
    if values.iter().all(Real::is_valid) {
        return Ok(values);
    }

    // A limit needs guard bits, which double precision does not have. It is slow, and no cure for overflow.
    if R::bits() > Ball::bits()
        && !tape.overflows(inputs)
        && let Ok(limits) = limit(tape, inputs, inputs.len())
    {
        return Ok(limits);
    }
    Err(inaccurate("a formula"))
}

/// The arguments of [`Tape::accurately_within`].
struct AccurateOutputs<'a> {
    tape: &'a Tape,
    tolerance: f64,
    inputs: &'a [f64],
    log2_scale: &'a dyn Fn(usize) -> f64,
}

impl Task for AccurateOutputs<'_> {
    type Output = Vec<f64>;

    fn run<R: Real>(&self, is_last: bool) -> Result<Vec<f64>> {
        let inputs: Vec<R> = self.inputs.iter().copied().map(R::exact).collect();
        let values = formula_values(self.tape, &inputs)?;

        let settled = |(index, value): (usize, &R)| {
            let scale = (self.log2_scale)(index);
            settle_within(self.tolerance, value, scale, is_last, "a formula")
        };
        values.iter().enumerate().map(settled).collect()
    }
}

impl Tape {
    /// The outputs, each accurate relative to itself or to 2^`log2_scale(index)`.
    pub(crate) fn accurately_within(
        &self,
        tolerance: f64,
        inputs: &[f64],
        log2_scale: &dyn Fn(usize) -> f64,
    ) -> Result<Vec<f64>> {
        let task = AccurateOutputs {
            tape: self,
            tolerance,
            inputs,
            log2_scale,
        };
        escalate(&task, Ladder::FORMULAS)
    }
}

impl Expr {
    /// Its value, to fourteen digits, when each name has the given value. The precision is raised where the formula
    /// cancels, and a removable singularity has its limit.
    ///
    /// ```
    /// let formula: divgeo::Expr = "a*trigamma(a) - 1".parse()?;
    /// assert!((formula.eval(&[("a", 1e12)])? - 5e-13).abs() < 1e-22);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`Input`](crate::ErrorKind::Input) if a symbol is given no value, or NaN.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if the formula is undefined there, or cancels too much.
    /// - [`Limit`](crate::ErrorKind::Limit) if no double holds the value, or the tree is nested too deeply.
    pub fn eval(&self, values: &[(&str, f64)]) -> Result<f64> {
        self.check_depth()?;
        let names: Vec<Name> = values
            .iter()
            .map(|(name, _)| Name::from(written_out(name)))
            .collect();
        let inputs: Vec<f64> = values.iter().map(|(_, value)| *value).collect();
        for symbol in self.symbols() {
            match names
                .iter()
                .rposition(|name| *name == symbol)
                .map(|index| inputs[index])
            {
                None => return Err(Error::input(format!("no value is given for `{symbol}`"))),
                Some(value) if value.is_nan() => {
                    return Err(Error::input(format!("the value of `{symbol}` is NaN")));
                }
                Some(_) => {}
            }
        }

        let tape = Tape::compile(std::slice::from_ref(self), &names);
        let outputs = tape.accurately_within(EVAL_TOLERANCE, &inputs, &|_| f64::NEG_INFINITY)?;
        Ok(outputs[0])
    }
}

/// An expression without symbols.
struct ConstantExpr<'a> {
    expr: &'a Expr,
    tape: Tape,
}

impl<'a> ConstantExpr<'a> {
    fn new(expr: &'a Expr) -> Self {
        let tape = Tape::compile(std::slice::from_ref(expr), &[]);
        Self { expr, tape }
    }

    fn value<R: Real>(&self) -> R {
        self.tape.eval(&[]).swap_remove(0)
    }
}

impl Task for ConstantExpr<'_> {
    type Output = f64;

    fn run<R: Real>(&self, is_last: bool) -> Result<f64> {
        let expr = self.expr;
        let value: R = self.value();
        if is_last && !value.is_valid() {
            let message = format!("`{expr}` is not a finite real number, or is too large");
            return Err(Error::input(message));
        }
        if !is_last && value.log2_radius() > value.log2_size() - CONSTANT_BITS {
            return Err(inaccurate(expr));
        }
        settle(&value, f64::NEG_INFINITY, is_last, format_args!("`{expr}`"))
    }
}

/// The value of an expression without symbols, to the last digit of a double.
pub(crate) fn constant_value(expr: &Expr) -> Result<f64> {
    escalate(&ConstantExpr::new(expr), CONSTANT_LADDER)
}

/// The sign of an expression without symbols, if double precision settles it.
pub(crate) fn constant_sign(expr: &Expr) -> Option<Ordering> {
    ConstantExpr::new(expr).value::<Ball>().sign()
}

/// A number from a table of data. If it was typed, it stands for its shortest decimal.
pub(crate) fn datum<R: Real>(value: f64, is_typed: bool) -> R {
    let is_short_decimal =
        value.abs() < SHORT_DECIMAL_LIMIT && (SHORT_DECIMAL_DENOMINATOR * value).fract() == 0.0;
    if !is_typed || is_short_decimal || value.fract() == 0.0 {
        return R::exact(value);
    }

    if R::bits() > Ball::bits()
        && let Ok(decimal) = format!("{value:e}").parse::<Expr>()
        && let Some(decimal) = decimal.as_number()
    {
        return R::rational(decimal);
    }
    let log2_half_ulp = value.abs().log2() - f64::from(f64::MANTISSA_DIGITS);
    R::exact(value).widened(log2_half_ulp)
}
