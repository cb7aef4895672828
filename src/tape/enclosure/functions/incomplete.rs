//! The error function and the incomplete gamma and beta functions, on any enclosure.

use std::f64::consts::PI;

use super::elementary::{LARGE, is_positive, log, rounded, smooth};
use super::gamma::{lgamma, log_rising};
use crate::expr::Func;
use crate::real::Interval;
use crate::tape::enclosure::traits::Enclosure;

/// Levels of Laplace's continued fraction for erfc. From [`LARGE`] on, no denominator can vanish.
const FRACTION_DEPTH: u32 = 7;
/// From here on erfc falls so steeply that only its logarithm is nearly linear on any useful region.
const STEEP_ERFC: f64 = 4.0;

/// erf, erfc or log erfc.
pub(super) fn error_function<E: Enclosure>(function: Func, x: E) -> E {
    let range = x.real_part();
    let is_steep = function == Func::LogErfc && range.low() > STEEP_ERFC;
    let is_far_out = range.mignitude() >= LARGE && range.is_defined();
    if !(is_far_out && (x.is_wide() || is_steep)) {
        return smooth(function, x);
    }

    let is_right_tail = range.low() > 0.0;
    let log_tail = log_erfc_far_out(if is_right_tail { x } else { -x });
    let erfc = if is_right_tail {
        log_tail.exp()
    } else {
        E::number(2.0) - log_tail.exp()
    };
    match function {
        Func::LogErfc if is_right_tail => log_tail,
        Func::LogErfc => erfc.ln_abs(),
        Func::Erfc => erfc,
        Func::Erf => E::number(1.0) - erfc,
        _ => E::unknown(),
    }
}

/// log erfc by Laplace's continued fraction (DLMF §7.9), whose remainder has a positive real part:
/// √π exp(x²) erfc(x) = 1/(x + (1/2)/(x + (2/2)/(x + (3/2)/(x + …)))).
fn log_erfc_far_out<E: Enclosure>(x: E) -> E {
    let numerator = |level: u32| E::number(f64::from(level) / 2.0);

    let mut fraction = numerator(FRACTION_DEPTH) * x.within_reciprocal();
    for level in (1..FRACTION_DEPTH).rev() {
        fraction = numerator(level) * (x + fraction).recip();
    }
    -x.square() - (x + fraction).ln_abs() - rounded(PI.ln() / 2.0)
}

/// P(a, x), whose series starts with xᵃ exp(−x)/Γ(a + 1), and falls at least as fast as powers of x/(a + 1).
pub(super) fn gamma_p<E: Enclosure>(a: E, x: E) -> E {
    if needs_series(a, x) {
        let next = a + E::number(1.0);
        let log_first = a * x.ln_abs() - x - lgamma(next);
        if let Some(value) = from_first_term(log_first, x.modulus() * next.recip().modulus()) {
            return value;
        }
    }
    E::locally(Func::GammaP, &[a, x])
}

/// Iₓ(a, b), whose series starts with xᵃ (1 − x)ᵇ/(a B(a, b)), and falls at least as fast as powers of
/// x (1 + b/(a + 1)).
pub(super) fn beta_inc<E: Enclosure>(a: E, b: E, x: E) -> E {
    if needs_series(a, x) {
        let one = E::number(1.0);
        let log_powers = a * x.ln_abs() + b * log(one - x);
        let log_first = log_powers + log_rising(a, b) - lgamma(b) - a.ln_abs();
        let ratio = x.modulus() * (Interval::ONE + (b * (a + one).recip()).modulus());
        if let Some(value) = from_first_term(log_first, ratio) {
            return value;
        }
    }
    E::locally(Func::BetaInc, &[a, b, x])
}

/// Whether the shape or the argument varies too much for a local rule, and both are positive.
fn needs_series<E: Enclosure>(shape: E, x: E) -> bool {
    (x.is_wide() || shape.is_wide()) && shape.real_part().low() > 0.0 && is_positive(x)
}

/// A series whose terms fall by `ratio` or faster, as its first term and a geometric bound on the rest.
fn from_first_term<E: Enclosure>(log_first: E, ratio: Interval) -> Option<E> {
    let ratio = ratio.high();
    (ratio < 1.0).then(|| log_first.exp() * (E::number(1.0) + E::within(ratio / (1.0 - ratio))))
}
