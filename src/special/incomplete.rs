//! The error function and the regularised incomplete gamma and beta functions, from series of positive terms.

use std::f64::consts::{LN_2, LOG2_E};

use super::double;
use super::gamma::lgamma;
use super::series::{LEAST_LOG2_ERROR, add_asymptotic, ratio_series};
use crate::real::Real;

/// Below this, erf(x) is about a half or less, so 1 − erf(x) does not cancel.
const ERFC_CANCELS: f64 = 0.5;
/// Bits carried beyond those that 1 − erf(x) is expected to lose.
const GUARD_BITS: usize = 16;

/// Whether erfc's asymptotic series reaches full precision at x. Its smallest term is about exp(−x²).
fn is_far_out<R: Real>(x: &R) -> bool {
    x.mid() * x.mid() > R::bits() as f64
}

/// erf(x) = (2/√π) x exp(−x²) Σₖ x²ᵏ/((3/2)(5/2)…(k + 1/2)), DLMF 7.6.2.
pub(crate) fn erf<R: Real>(x: &R) -> R {
    if let Some(value) = double::shortcut(x, |x| Some(double::erf(x))) {
        return value;
    }
    if is_far_out(x) {
        return -ln_erfc(&x.abs()).exp_m1() * x.mid().signum();
    }

    // The series grows as the exponential falls, so a radius carried through both would be far too large.
    let centre = x.centre();
    let square = centre.square();
    let series = ratio_series(0.0, |k| square.clone() / (k + 0.5));
    let value = series * (-square).exp() * centre * 2.0 / R::pi().sqrt();

    // The slope is below 2 exp(−t²).
    let nearest_zero = (x.mid().abs() - x.radius()).max(0.0);
    value.widened(x.log2_radius() + 1.0 - nearest_zero.powi(2) * LOG2_E)
}

/// log erfc(x): from 1 − erf(x), with extra bits where that cancels, and far out from the asymptotic series.
pub(crate) fn ln_erfc<R: Real>(x: &R) -> R {
    let mid = x.mid();
    if mid < ERFC_CANCELS || mid.is_nan() {
        return (-erf(x)).ln_1p();
    }
    if let Some(value) = double::shortcut(x, |x| Some(double::ln_erfc(x))) {
        return value;
    }

    if !is_far_out(x) {
        // erfc(x) is about exp(−x²), which is how much the subtraction loses. The slope is below 2t + 2.
        let lost = (mid * mid * LOG2_E) as usize + GUARD_BITS;
        let value = R::with_guard_bits(lost, || (R::exact(1.0) - erf(&x.centre())).ln());
        return value.widened(x.log2_radius() + (2.0 * (mid + x.radius()) + 2.0).log2());
    }

    scaled_erfc_far_out(x).ln() - x.square()
}

/// erfc(x) exp(x²).
pub(crate) fn scaled_erfc<R: Real>(x: &R) -> R {
    if x.mid() > 0.0 && is_far_out(x) {
        scaled_erfc_far_out(x)
    } else {
        (ln_erfc(x) + x.square()).exp()
    }
}

/// The asymptotic series erfc(x) exp(x²) ~ 1/(x√π) · Σₖ (1/2)(3/2)…(k − 1/2)/(−x²)ᵏ, DLMF 7.12.1.
fn scaled_erfc_far_out<R: Real>(x: &R) -> R {
    let step = -x.recip().square();
    let mut term = R::exact(1.0);
    let terms = (1..R::bits()).map(|k| {
        term = term.clone() * &step * (k as f64 - 0.5);
        term.clone()
    });
    add_asymptotic(R::exact(1.0), terms) / x / R::pi().sqrt()
}

/// P(a, x) = xᵃ exp(−x)/Γ(a + 1) · Σₖ xᵏ/((a + 1)(a + 2)…(a + k)), DLMF 8.7.1.
pub(crate) fn gamma_p<R: Real>(a: &R, x: &R) -> R {
    if x.is_zero() {
        return R::exact(0.0);
    }
    let log_front = a.clone() * x.ln() - x - lgamma(&(a.clone() + 1.0));

    // Past a + 1, the complement 1 − P is below the front factor times a.
    let log_complement = (log_front.clone() + a.ln()).mid();
    if x.mid() > a.mid() + 1.0 && log_complement < -(R::bits() as f64) * LN_2 {
        return R::exact(1.0).widened((log_complement * LOG2_E).max(LEAST_LOG2_ERROR) + 1.0);
    }

    let series = ratio_series(0.0, |k| x.clone() / (a.clone() + k));
    (series.ln() + log_front).exp()
}

/// Iₓ(a, b), from the tail on whichever side of the bulk x lies: Iₓ(a, b) = 1 − I₁₋ₓ(b, a).
pub(crate) fn beta_inc<R: Real>(a: &R, b: &R, x: &R) -> R {
    let complement = R::exact(1.0) - x;
    if x.mid() * (a.mid() + b.mid() + 2.0) < a.mid() + 1.0 {
        beta_lower_tail(a, b, x, &complement)
    } else {
        R::exact(1.0) - beta_lower_tail(b, a, &complement, x)
    }
}

/// Iₓ(a, b) = xᵃ (1 − x)ᵇ/(a B(a, b)) · F(a + b, 1; a + 1; x), DLMF 8.17.8. `complement` is 1 − x.
fn beta_lower_tail<R: Real>(a: &R, b: &R, x: &R, complement: &R) -> R {
    if x.is_zero() {
        return R::exact(0.0);
    }

    // Outside the domain the series may diverge, and would take all its terms to find that out.
    if x.mid_sign().is_lt() {
        return R::invalid();
    }

    let sum = a.clone() + b;
    let log_powers = a.clone() * x.ln() + b.clone() * complement.ln();
    let log_front = log_powers + lgamma(&sum) - lgamma(a) - lgamma(b) - a.ln();

    let series = ratio_series(x.mid(), |k| {
        x.clone() * (sum.clone() + (k - 1.0)) / (a.clone() + k)
    });
    log_front.exp() * series
}
