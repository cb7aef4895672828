//! Raising the precision until a result is accurate (Ziv, 1991), and the test of whether it is.

use std::cmp::Ordering;
use std::f64::consts::LOG10_2;
use std::fmt::Display;

use super::op::Kind;
use super::program::Tape;
use crate::budget;
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::Func;
use crate::real::{Ball, Big, Real};

/// The error bound, relative to a value or its natural size, at which it is accepted. The promise is 10⁻⁹.
pub(crate) const TOLERANCE: f64 = 2e-10;

/// The steps that one task may take in all its precisions, before the caller's effort. It is two seconds or so.
pub(crate) const MAX_WORK: f64 = 3e8;
/// The time of a step, and the number of nodes or terms, grow with the precision. Work grows as this power of it.
const WORK_GROWTH: f64 = 2.5;
/// If the limit on work cuts a ladder short, the precision reached still counts as the last if it has this many bits.
pub(super) const AMPLE_BITS: usize = 1024;
/// In the last precision, a ball about zero counts as zero once this share of the bits has cancelled.
const CANCELLED_SHARE: f64 = 0.25;
/// A tape with more calls than this is not given the deep ladder, where functions cost far more than they are charged.
const MAX_DEEP_CALLS: usize = 40;

/// The precisions, in bits, that are tried after double precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ladder(pub &'static [usize]);

impl Ladder {
    pub(crate) const FORMULAS: Self = Self(&[128, 320, 1024, 2048]);
    /// For cheap tapes. 8192 bits resolve e^(−1600) beside 1, and four orders of cancellation at 10⁻³⁰⁰.
    const DEEP: Self = Self(&[128, 320, 1024, 2048, 4608, 8192]);
    /// The number of nodes grows with the precision, so this one is short.
    pub(crate) const QUADRATURE: Self = Self(&[128, 256, 448]);
    /// Double precision alone.
    pub(crate) const DOUBLE: Self = Self(&[]);
}

impl Tape {
    /// The precisions that this tape can afford.
    pub(crate) fn ladder(&self) -> Ladder {
        use Func::*;
        const LONG_SERIES: [Func; 17] = [
            LogReducedBesselK,
            ScaledBesselI,
            ScaledBesselK,
            BesselI,
            BesselK,
            BetaInc,
            GammaP,
            LogBesselI,
            LogBesselK,
            ZetaDerivative,
            GammaQ,
            Expint,
            ScaledExpint,
            HurwitzZeta,
            Polylog,
            Hyp1f1,
            Hyp2f1,
        ];

        let mut calls = 0;
        for op in self.ops() {
            if let Kind::Call(function, _) = op.kind {
                calls += 1;
                if calls > MAX_DEEP_CALLS || LONG_SERIES.contains(&function.split().0) {
                    return Ladder::FORMULAS;
                }
            }
        }
        Ladder::DEEP
    }
}

/// Work that can be done in any precision. Failing with [`ErrorKind::NotComputed`] asks for more.
pub(crate) trait Task {
    type Output;

    /// `is_last` says that no higher precision will follow, so that a ball which still holds zero may be taken for zero.
    fn run<R: Real>(&self, is_last: bool) -> Result<Self::Output>;

    /// How many times the ordinary limit on work it is allowed, for its many parameters or rows.
    fn size(&self) -> f64 {
        1.0
    }
}

/// The outcome of a task in one precision.
struct Attempt<T> {
    result: Result<T>,
    bits: usize,
    steps: f64,
}

impl<T> Attempt<T> {
    fn new(bits: usize, run: impl FnOnce() -> Result<T>) -> Self {
        let (result, steps) = budget::counted(run);
        Self {
            result,
            bits,
            steps: steps as f64,
        }
    }

    fn asks_for_more_bits(&self) -> bool {
        self.result.as_ref().is_err_and(|error| {
            error.kind() == ErrorKind::NotComputed && error.cause() != Some(Cause::Exhausted)
        })
    }

    /// The steps that the same task is expected to take with `bits`.
    fn forecast(&self, bits: usize) -> f64 {
        self.steps * (bits as f64 / self.bits as f64).powf(WORK_GROWTH)
    }
}

/// Runs `task` in each precision in turn. One whose work is forecast to pass the limit is not begun.
pub(crate) fn escalate<T: Task>(task: &T, Ladder(rungs): Ladder) -> Result<T::Output> {
    let mut attempt = Attempt::new(Ball::bits(), || task.run::<Ball>(false));
    if !attempt.asks_for_more_bits() {
        return attempt.result;
    }

    let mut allowance = MAX_WORK * budget::effort() * task.size();
    for (index, &bits) in rungs.iter().enumerate() {
        allowance -= attempt.steps;
        let is_affordable = |bits: usize| attempt.forecast(bits) <= allowance;
        if !attempt.asks_for_more_bits() || !is_affordable(bits) {
            break;
        }
        budget::check()?;

        let is_last = match rungs.get(index + 1) {
            Some(next) => bits >= AMPLE_BITS && !is_affordable(*next),
            None => true,
        };
        attempt = Attempt::new(bits, || Big::with_bits(bits, || task.run::<Big>(is_last)));
    }
    attempt.result
}

/// The error that asks for more precision, worded for when there is no more.
pub(crate) fn inaccurate(what: impl Display) -> Error {
    Error::not_computed(format!(
        "{what} could not be computed to the promised accuracy, even in raised precision"
    ))
    .caused_by(Cause::Rounding)
}

/// `value` as a double, if it is accurate relative to itself or to 2^`log2_scale`. `what` names it in an error.
pub(crate) fn settle<R: Real>(
    value: &R,
    log2_scale: f64,
    is_last: bool,
    what: impl Display,
) -> Result<f64> {
    settle_within(TOLERANCE, value, log2_scale, is_last, what)
}

/// As [`settle`], with another tolerance.
pub(crate) fn settle_within<R: Real>(
    tolerance: f64,
    value: &R,
    log2_scale: f64,
    is_last: bool,
    what: impl Display,
) -> Result<f64> {
    // The usual case needs no logarithm.
    let mid = value.mid();
    if mid.is_normal() && value.is_valid() && value.radius() <= tolerance * mid.abs() {
        return Ok(mid);
    }
    if !value.is_valid() {
        return Err(inaccurate(what));
    }

    // A narrow enough ball about zero counts as 0, and so does a value that underflows far below the scale.
    let log2_size = value.log2_size();
    let log2_radius = value.log2_radius();
    let holds_zero = value.sign().is_none_or(Ordering::is_eq);
    let is_accurate = log2_radius <= log2_size.max(log2_scale) + tolerance.log2();
    let has_no_scale = log2_scale == f64::NEG_INFINITY;

    if holds_zero && (is_accurate || (is_last && has_no_scale && has_cancelled(value))) {
        Ok(0.0)
    } else if holds_zero && log2_radius < TOLERANCE.log2() {
        Err(too_small(value.log2_bound(), what))
    } else if !is_accurate {
        Err(inaccurate(what))
    } else if mid.is_normal() {
        Ok(mid)
    } else if log2_size < 0.0 && log2_size < log2_scale + TOLERANCE.log2() {
        Ok(0.0)
    } else {
        Err(out_of_range(log2_size, what))
    }
}

/// Whether a ball about zero is so narrow, for its precision, that terms of ordinary size must have cancelled exactly.
pub(crate) fn has_cancelled<R: Real>(value: &R) -> bool {
    value.log2_radius() < -(R::bits() as f64) * CANCELLED_SHARE
}

fn too_small(log2_bound: f64, what: impl Display) -> Error {
    let exponent = (log2_bound * LOG10_2).ceil();
    Error::not_computed(format!(
        "{what} could not be computed to the promised accuracy: it is below 1e{exponent:.0}, too small to resolve"
    ))
    .caused_by(Cause::Rounding)
}

fn out_of_range(log2_size: f64, what: impl Display) -> Error {
    let verb = if log2_size > 0.0 {
        "overflows"
    } else {
        "underflows"
    };
    let exponent = log2_size * LOG10_2;
    Error::limit(format!(
        "{what} {verb} double precision: it is about 1e{exponent:.0}"
    ))
    .caused_by(Cause::Range)
}
