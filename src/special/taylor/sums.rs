//! Series and continued fractions of Taylor polynomials.

use super::Taylor;
use crate::budget;
use crate::real::Real;
use crate::special::series::{MAX_TERMS, is_stopped_at};

/// The terms of a derivative are the value's times a polynomial in their number, and so fall a little more slowly.
/// These bits make up for that.
const SLOWER_FALL: f64 = 2.0;
/// The convergents of a continued fraction that is fit for use close in at least by this factor.
const SLOWEST_FRACTION: f64 = 0.9;

/// Adds `terms` to `sum` until one is negligible in every coefficient.
///
/// Each comes with log₂ of a bound on all those after it, in units of itself, which is NaN or infinite while they do not
/// yet fall. For an asymptotic series it is 0. Terms that come to an end are taken to be the whole series.
pub(crate) fn sum_of_terms<R: Real>(
    mut sum: Taylor<R>,
    terms: impl Iterator<Item = (Taylor<R>, f64)>,
) -> Taylor<R> {
    // A coefficient of one term may be zero by chance, so it takes two in a row.
    let mut was_negligible = false;

    for (k, (term, log2_rest)) in (1..).zip(terms) {
        budget::spend(2 * term.terms.len());
        sum = sum + &term;
        if k >= MAX_TERMS || !sum.is_valid() || is_stopped_at(k) {
            return Taylor::invalid();
        }

        let log2_tail = |part: &R| part.log2_bound() + log2_rest + SLOWER_FALL;
        let is_negligible = term.terms.iter().zip(&sum.terms).all(|(part, total)| {
            // A term that has underflowed is all radius, and falls no further.
            let is_nothing = part.mid_sign().is_eq() && part.log2_radius() <= total.log2_radius();
            (is_nothing && log2_rest.is_finite())
                || log2_tail(part) < total.log2_bound() - R::bits() as f64
        });

        if is_negligible && was_negligible {
            for (total, part) in sum.terms.iter_mut().zip(&term.terms) {
                *total = total.clone().widened(log2_tail(part));
            }
            break;
        }
        was_negligible = is_negligible;
    }
    sum
}

/// 1 + r(1) + r(1)r(2) + …, for ratios that end up below 1 and move steadily towards `limit`.
pub(crate) fn term_ratio_series<R: Real>(
    limit: f64,
    mut ratio: impl FnMut(f64) -> Taylor<R>,
) -> Taylor<R> {
    let mut term = Taylor::exact(1.0);
    let terms = (1u32..).map(|k| {
        let ratio = ratio(k.into());
        let greatest_later_ratio = ratio.value().mid().abs().max(limit);
        term = term.clone() * ratio;
        (term.clone(), -(1.0 - greatest_later_ratio).log2())
    });
    sum_of_terms(Taylor::exact(1.0), terms)
}

/// 1/(`first` + a₁/(b₁ + a₂/(b₂ + …))), where `level(k)` is [aₖ, bₖ].
///
/// It is summed as the series of the differences of its convergents (Steed's algorithm), whose errors do not grow.
pub(crate) fn continued_fraction<R: Real>(
    first: Taylor<R>,
    mut level: impl FnMut(f64) -> [Taylor<R>; 2],
) -> Taylor<R> {
    // The ratio of each convergent's denominator to that of the one before.
    let mut growth = first.clone();
    let series = term_ratio_series(SLOWEST_FRACTION, |k| {
        let [numerator, denominator] = level(k);
        let carried = numerator / &growth;
        growth = denominator + &carried;
        -carried / &growth
    });
    series / first
}
