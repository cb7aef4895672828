//! Sums of convergent and asymptotic series, with the error of stopping, and the Bernoulli numbers that many need.

use std::sync::LazyLock;

use dashu_int::{IBig, UBig};

use crate::budget;
use crate::real::{Rational, Real};

/// A series that needs more terms than this has arguments too large to serve.
pub(super) const MAX_TERMS: u32 = 100_000;
/// The work of one term of [`ratio_series`], in steps of arithmetic.
pub(super) const STEPS_PER_TERM: usize = 16;
/// An asymptotic series stops at a term this many bits below the last place of its sum.
const GUARD_BITS: f64 = 2.0;

/// An error is taken to be at least 2 to this power, so that its logarithm stays in the range of a `Big`.
pub(super) const LEAST_LOG2_ERROR: f64 = -1e15;

/// Whether a long sum should give up at its term number `k`, because the caller has stopped the work.
pub(super) fn is_stopped_at(k: u32) -> bool {
    /// Most sums are shorter than this, and so never ask.
    const TERMS_BETWEEN_CHECKS: u32 = 256;

    k.is_multiple_of(TERMS_BETWEEN_CHECKS) && budget::is_stopped()
}

/// 1 + r(1) + r(1)r(2) + …, for ratios that end up below 1 and move steadily towards `limit`.
pub(super) fn ratio_series<R: Real>(limit: f64, ratio: impl Fn(f64) -> R) -> R {
    let mut sum = R::exact(1.0);
    let mut term = R::exact(1.0);

    for k in 1..MAX_TERMS {
        budget::spend(STEPS_PER_TERM);
        let ratio = ratio(k.into());
        let greatest_later_ratio = ratio.mid().abs().max(limit);
        term = term * ratio;
        sum = sum + &term;
        if !sum.is_valid() || is_stopped_at(k) {
            break;
        }

        // A geometric series bounds the tail. While the terms still grow this is NaN, and the sum goes on.
        let log2_tail = term.log2_bound() - (1.0 - greatest_later_ratio).log2();
        if log2_tail < sum.log2_bound() - R::bits() as f64 {
            return sum.widened(log2_tail);
        }
    }
    R::invalid()
}

/// Adds terms of an asymptotic series to `sum` until one is negligible, and counts that one as the error.
pub(super) fn add_asymptotic<R: Real>(mut sum: R, terms: impl Iterator<Item = R>) -> R {
    let mut log2_last = f64::INFINITY;
    for term in terms {
        log2_last = term.log2_bound();
        sum = sum + term;
        if log2_last.is_nan() || log2_last < sum.log2_bound() - R::bits() as f64 - GUARD_BITS {
            break;
        }
    }
    sum.widened(log2_last)
}

/// The least argument at which the series in Bernoulli numbers are used. Their smallest term at z is about
/// exp(−2πz), so from here on they reach full precision long before they diverge.
pub(super) fn asymptotic_start<R: Real>() -> f64 {
    (R::bits() / 2) as f64
}

/// The pairs (2k, B₂ₖ) from k = 1, as many as a series at [`asymptotic_start`] needs.
pub(super) fn bernoulli<R: Real>() -> impl Iterator<Item = (f64, R)> {
    /// The short table serves up to this precision. The long one takes some milliseconds to make.
    const SHORT_TABLE_BITS: usize = 340;
    static SHORT: LazyLock<Vec<Rational>> = LazyLock::new(|| even_bernoulli(48));
    static LONG: LazyLock<Vec<Rational>> = LazyLock::new(|| even_bernoulli(320));

    let table: &[Rational] = if R::bits() <= SHORT_TABLE_BITS {
        &SHORT
    } else {
        &LONG
    };
    (1..)
        .zip(table)
        .map(|(k, number)| (f64::from(2 * k), R::rational(number)))
}

/// The first `count` of B₂, B₄, …, from the tangent numbers, which need only integers (Brent and Harvey, 2011).
pub(crate) fn even_bernoulli(count: usize) -> Vec<Rational> {
    let mut tangent = vec![UBig::ONE; count];
    for k in 1..count {
        tangent[k] = &tangent[k - 1] * k;
    }
    for k in 1..count {
        for j in k..count {
            tangent[j] = &tangent[j - 1] * (j - k) + &tangent[j] * (j - k + 2);
        }
    }

    // B₂ₖ = (−1)^(k−1) 2k Tₖ / (4ᵏ (4ᵏ − 1)).
    let from_tangent = |(k, tangent): (usize, UBig)| {
        let power = UBig::ONE << (2 * k);
        let magnitude = Rational::from_parts(IBig::from(tangent * (2 * k)), (&power - 1u8) * power);
        if k % 2 == 1 { magnitude } else { -magnitude }
    };
    (1..).zip(tangent).map(from_tangent).collect()
}
