//! Raising the precision until a result is accurate, and the test of whether it is.

use std::cmp::Ordering;

use super::graph::Kind;
use super::program::Tape;
use crate::budget;
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::{Expr, Func};
use crate::numeric::Random;
use crate::real::{Ball, Big, Real};

/// The error bound, relative to a value or its natural size, at which it is accepted. The promise is 10⁻⁹.
pub(crate) const TOLERANCE: f64 = 2e-10;

/// The steps that one task may take in all its precisions. It is two seconds or so.
pub(crate) const MAX_WORK: f64 = 3e8;
/// The time of a step, and the number of nodes or terms, grow with the precision. Work grows as this power of it.
const GROWTH: f64 = 2.5;
/// A ladder that the limit on work cuts short still has a last precision, if that is at least this.
const AMPLE_BITS: usize = 1024;

/// The precisions, in bits, that are tried after double precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ladder(pub &'static [usize]);

impl Ladder {
    pub(crate) const FORMULAS: Self = Self(&[128, 320, 1024, 2048]);
    /// It resolves e^(−1600), and four orders of cancellation at 10⁻³⁰⁰.
    const DEEP: Self = Self(&[128, 320, 1024, 2048, 4608, 8192]);
    pub(crate) const QUADRATURE: Self = Self(&[128, 256, 448]);
    pub(crate) const DOUBLE: Self = Self(&[]);
}

/// Work that can be done in any precision. Failing with [`ErrorKind::NotComputed`] asks for more.
pub(crate) trait Task {
    type Output;

    /// At the last precision, a ball that still holds zero is taken for zero.
    fn run<R: Real>(&self, is_last: bool) -> Result<Self::Output>;

    /// How many times the ordinary limit on work it is allowed, for its many parameters or rows.
    fn size(&self) -> f64 {
        1.0
    }
}

/// Runs `task` in each precision in turn. One whose work is forecast to pass the limit is not begun.
pub(crate) fn escalate<T: Task>(task: &T, Ladder(rungs): Ladder) -> Result<T::Output> {
    let (mut result, mut work) = budget::counted(|| task.run::<Ball>(false));
    let mut allowance = MAX_WORK * task.size();
    let mut reached = Ball::bits();

    for (index, &bits) in rungs.iter().enumerate() {
        let may_be_mended = |error: &Error| {
            error.kind() == ErrorKind::NotComputed && error.cause() != Some(Cause::Exhausted)
        };
        allowance -= work as f64;
        let is_affordable =
            |bits: usize| work as f64 * (bits as f64 / reached as f64).powf(GROWTH) <= allowance;
        if !result.as_ref().is_err_and(may_be_mended) || !is_affordable(bits) {
            break;
        }

        let is_last = rungs
            .get(index + 1)
            .is_none_or(|next| bits >= AMPLE_BITS && !is_affordable(*next));
        (result, work) = budget::counted(|| Big::with_bits(bits, || task.run::<Big>(is_last)));
        reached = bits;
    }
    result
}

pub(crate) fn inaccurate(what: impl std::fmt::Display) -> Error {
    Error::not_computed(format!(
        "{what} could not be computed to the promised accuracy, even in raised precision"
    ))
    .caused_by(Cause::Rounding)
}

/// `value` as a double, if it is accurate relative to itself or to 2^`log2_scale`.
pub(crate) fn settle<R: Real>(
    value: &R,
    log2_scale: f64,
    is_last: bool,
    what: impl std::fmt::Display,
) -> Result<f64> {
    settle_within(TOLERANCE, value, log2_scale, is_last, what)
}

pub(crate) fn settle_within<R: Real>(
    tolerance: f64,
    value: &R,
    log2_scale: f64,
    is_last: bool,
    what: impl std::fmt::Display,
) -> Result<f64> {
    if value.mid().is_normal()
        && value.is_valid()
        && value.radius() <= tolerance * value.mid().abs()
    {
        return Ok(value.mid());
    }
    let (size, radius) = (value.log2_size(), value.log2_radius());
    let holds_zero = value.sign().is_none_or(Ordering::is_eq);
    let is_accurate = radius <= size.max(log2_scale) + tolerance.log2()
        || (is_last
            && holds_zero
            && log2_scale == f64::NEG_INFINITY
            && radius < -(R::bits() as f64) / 4.0);
    match value.mid() {
        _ if value.is_valid() && !is_accurate && holds_zero && radius < TOLERANCE.log2() => {
            let bound = format!(
                "1e{:.0}",
                (value.log2_bound() * std::f64::consts::LOG10_2).ceil()
            );
            let message = format!(
                "{what} could not be computed to the promised accuracy: it is below {bound}, too small to resolve"
            );
            Err(Error::not_computed(message).caused_by(Cause::Rounding))
        }
        _ if !value.is_valid() || !is_accurate => Err(inaccurate(what)),
        _ if holds_zero => Ok(0.0),
        mid if mid.is_normal() => Ok(mid),
        _ if size < 0.0 && size < log2_scale + TOLERANCE.log2() => Ok(0.0),
        _ => {
            let verb = if size > 0.0 {
                "overflows"
            } else {
                "underflows"
            };
            let digits = size * std::f64::consts::LOG10_2;
            Err(Error::limit(format!(
                "{what} {verb} double precision: it is about 1e{digits:.0}"
            ))
            .caused_by(Cause::Range))
        }
    }
}

/// Why no limit was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NoLimit {
    /// Right beside the point, an output has no value, or has lost all its digits.
    Undefined,
    /// Right beside the point, an output depends plainly on the side.
    Breaks,
    /// The paths differ only slightly, as they would if the limit were approached slowly.
    Unsettled,
}

/// log₂ of the least difference between two paths that counts as plain.
const LOG2_PLAIN_GAP: f64 = -8.0;
/// The most bits by which a model's own scales bring the paths closer.
const MAX_SCALE_BITS: f64 = 1100.0;

/// How many bits from 1 the smallest or largest of the tape's numbers and inputs is. No feature is much narrower.
fn scale_bits<R: Real>(tape: &Tape, inputs: &[R]) -> usize {
    let numbers = tape.ops().iter().filter_map(|op| match op.kind {
        Kind::Number(index) => Some(R::rational(tape.number(index))),
        _ => None,
    });
    let sizes = numbers
        .chain(inputs.iter().cloned())
        .map(|value| value.log2_size().abs());
    sizes
        .filter(|size| size.is_finite())
        .fold(0.0, f64::max)
        .min(MAX_SCALE_BITS) as usize
}

/// The limit of a tape's outputs at a point where they are undefined, if it is the same along three paths.
pub(crate) fn limit<R: Real>(
    tape: &Tape,
    inputs: &[R],
    moved: usize,
) -> std::result::Result<Vec<R>, NoLimit> {
    let depth = (R::bits() / 2).min(AMPLE_BITS);
    let closeness = depth + scale_bits(tape, inputs);

    // Each order of a removable pole loses `closeness` bits.
    let probes = R::with_guard_bits(10 * closeness, || {
        let step = R::exact(0.5).power(&R::exact(closeness as f64)).centre();
        [(1, 1.0), (1, -1.0), (2, 1.0 / 64.0)].map(|(seed, scale)| {
            let mut random = Random::new(seed);
            let mut shifted = |(index, input): (usize, &R)| {
                let unit = if input.sign().is_none_or(Ordering::is_eq) {
                    R::exact(1.0)
                } else {
                    input.centre()
                };
                input.centre()
                    + unit
                        * &step
                        * if index < moved {
                            random.between(-1.0, 1.0) * scale
                        } else {
                            0.0
                        }
            };
            tape.eval(
                &inputs
                    .iter()
                    .enumerate()
                    .map(&mut shifted)
                    .collect::<Vec<_>>(),
            )
        })
    });

    let spread = |(index, value): (usize, &R)| {
        (value.clone() - &probes[0][index]).abs() + (value.clone() - &probes[1][index]).abs()
    };
    let spreads: Vec<R> = probes[2].iter().enumerate().map(spread).collect();
    let allowed = probes[0]
        .iter()
        .map(Real::log2_size)
        .fold(0.0, f64::max)
        .min(depth as f64 / 4.0)
        - depth as f64 / 3.0;
    let agreed = |(value, spread): (&R, &R)| {
        let is_small = spread.is_valid()
            && spread.log2_bound() < allowed.max(value.log2_size() - depth as f64 / 3.0);
        is_small.then(|| value.clone().widened(spread.log2_bound()))
    };

    let is_plain = |spread: &R| spread.sign().is_some() && spread.log2_size() > LOG2_PLAIN_GAP;
    probes[2]
        .iter()
        .zip(&spreads)
        .map(agreed)
        .collect::<Option<Vec<R>>>()
        .ok_or_else(|| {
            if spreads.iter().any(is_plain) {
                NoLimit::Breaks
            } else if spreads.iter().all(Real::is_valid) {
                NoLimit::Unsettled
            } else {
                NoLimit::Undefined
            }
        })
}

/// A tape of formulas, through their removable singularities.
pub(crate) fn formula_values<R: Real>(tape: &Tape, inputs: &[R]) -> Result<Vec<R>> {
    let values = tape.eval(inputs);
    if values.iter().all(Real::is_valid) {
        return Ok(values);
    }
    (R::bits() > 53)
        .then(|| limit(tape, inputs, inputs.len()).ok())
        .flatten()
        .ok_or_else(|| inaccurate("a formula"))
}

struct Outputs<'a>(&'a Tape, &'a [f64], &'a dyn Fn(usize) -> f64, f64);

impl Task for Outputs<'_> {
    type Output = Vec<f64>;

    fn run<R: Real>(&self, is_last: bool) -> Result<Vec<f64>> {
        let values = formula_values(
            self.0,
            &self
                .1
                .iter()
                .map(|input| R::exact(*input))
                .collect::<Vec<_>>(),
        )?;
        values
            .iter()
            .enumerate()
            .map(|(index, value)| settle_within(self.3, value, self.2(index), is_last, "a formula"))
            .collect()
    }
}

impl Tape {
    /// Functions cost far more than their count in the deepest precisions, so only a tape with few light ones goes there.
    pub(crate) fn ladder(&self) -> Ladder {
        use Func::{BesselI, BesselK, BetaInc, GammaP, LogBesselI, LogBesselK, ZetaDerivative};
        const FEW_CALLS: usize = 40;

        let calls = || {
            self.ops().iter().filter_map(|op| {
                if let Kind::Call(function, _) = op.kind {
                    Some(function)
                } else {
                    None
                }
            })
        };
        let is_long_series = |function| {
            matches!(
                function,
                ZetaDerivative | BesselI | BesselK | LogBesselI | LogBesselK | GammaP | BetaInc
            )
        };
        if calls().count() <= FEW_CALLS && !calls().any(is_long_series) {
            Ladder::DEEP
        } else {
            Ladder::FORMULAS
        }
    }

    /// The outputs, each accurate relative to itself or to 2^`log2_scale(index)`.
    pub(crate) fn accurately_within(
        &self,
        tolerance: f64,
        inputs: &[f64],
        log2_scale: &dyn Fn(usize) -> f64,
    ) -> Result<Vec<f64>> {
        escalate(
            &Outputs(self, inputs, log2_scale, tolerance),
            Ladder::FORMULAS,
        )
    }
}

struct Constant<'a>(&'a Expr, Tape);

impl Task for Constant<'_> {
    type Output = f64;

    fn run<R: Real>(&self, is_last: bool) -> Result<f64> {
        let value = self.1.eval::<R>(&[]).swap_remove(0);
        if is_last && !value.is_valid() {
            return Err(Error::input(format!(
                "`{}` is not a finite real number, or is too large",
                self.0
            )));
        }
        // A plain ball would pass with ten digits, and a typed value should keep all of its own.
        if !is_last && value.log2_radius() > value.log2_size() - 52.5 {
            return Err(inaccurate(self.0));
        }
        settle(
            &value,
            f64::NEG_INFINITY,
            is_last,
            format_args!("`{}`", self.0),
        )
    }
}

/// The value of an expression without symbols.
pub(crate) fn constant_value(expr: &Expr) -> Result<f64> {
    escalate(
        &Constant(expr, Tape::compile(std::slice::from_ref(expr), &[])),
        Ladder(&[128, 512]),
    )
}

/// A number from a table of data. If it was typed, it stands for its shortest decimal.
pub(crate) fn datum<R: Real>(value: f64, is_typed: bool) -> R {
    // Small multiples of 1/64 are short decimals themselves.
    let is_exact = value.abs() < 1e9 && (64.0 * value).fract() == 0.0;
    if !is_typed || is_exact || value.fract() == 0.0 {
        return R::exact(value);
    }

    let decimal = || {
        format!("{value:e}")
            .parse::<Expr>()
            .ok()?
            .as_number()
            .map(R::rational)
    };
    let half_ulp = || R::exact(value).widened(value.abs().log2() - f64::from(f64::MANTISSA_DIGITS));
    if R::bits() > Ball::bits() {
        decimal().unwrap_or_else(half_ulp)
    } else {
        half_ulp()
    }
}

/// The sign of an expression without symbols, if double precision settles it.
pub(crate) fn constant_sign(expr: &Expr) -> Option<Ordering> {
    Tape::compile(std::slice::from_ref(expr), &[]).eval::<Ball>(&[])[0].sign()
}

impl Expr {
    /// Its value, to fourteen digits, when each name has the given value.
    ///
    /// ```
    /// let formula: divgeo::Expr = "a*trigamma(a) - 1".parse()?;
    /// assert!((formula.eval(&[("a", 1e12)])? - 5e-13).abs() < 1e-22);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn eval(&self, values: &[(&str, f64)]) -> Result<f64> {
        let (names, inputs): (Vec<crate::expr::Name>, Vec<f64>) = values
            .iter()
            .map(|(name, value)| ((*name).into(), *value))
            .unzip();
        if let Some(missing) = self.symbols().iter().find(|name| !names.contains(name)) {
            return Err(Error::input(format!("no value is given for `{missing}`")));
        }
        Ok(
            Tape::compile(std::slice::from_ref(self), &names).accurately_within(
                1e-14,
                &inputs,
                &|_| f64::NEG_INFINITY,
            )?[0],
        )
    }
}
