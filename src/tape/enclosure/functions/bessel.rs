//! The modified Bessel functions and their logarithms, on any enclosure.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, PI};

use super::elementary::{LARGE, SMALL, abs, is_positive, is_whole, log, rounded, sign};
use super::gamma::lgamma;
use crate::expr::Func;
use crate::real::Interval;
use crate::tape::enclosure::range::is_rounded_zero;
use crate::tape::enclosure::traits::Enclosure;

/// I_ν(x). For a whole order, Iₙ(−x) = (−1)ⁿ Iₙ(x).
pub(super) fn bessel_i<E: Enclosure>(order: E, x: E) -> E {
    let orders = order.real_part();
    if !is_whole(orders) {
        return log_bessel_i(order, x).exp();
    }

    let magnitude = log_bessel_i(order, abs(x)).exp();
    if orders.low() % 2.0 == 0.0 {
        magnitude
    } else {
        sign(x) * magnitude
    }
}

/// What Hankel's expansion (DLMF §10.40) of log I or log K leaves after its leading term, if `x` is far enough out.
fn hankel_remainder<E: Enclosure>(order: E, x: E) -> Option<E> {
    let scale = order.modulus().high().powi(2) + 1.0;
    let is_far_out = x.is_wide() && x.real_part().low() >= LARGE * scale;
    is_far_out.then(|| x.within_reciprocal() * E::number(scale))
}

/// log I_ν(x): about x − log(2πx)/2 far out, by its power series near zero, and otherwise by the local rule.
pub(super) fn log_bessel_i<E: Enclosure>(order: E, x: E) -> E {
    let half = E::number(0.5);
    let orders = order.real_part();
    let is_order_zero = orders == Interval::ZERO;

    // I is even in a whole order, and a negative order that varies is the variable of a sum. I₀ is even in x.
    let takes_whole_values = orders.low().fract() == 0.0 || order.is_wide();
    let order = if takes_whole_values && orders.high() <= -1.0 {
        -order
    } else {
        order
    };
    let x = if is_order_zero && x.sign() == Some(Ordering::Less) {
        -x
    } else {
        x
    };

    if let Some(rest) = hankel_remainder(order, x) {
        return x - (x * rounded(2.0 * PI)).ln_abs() * half + rest;
    }

    // I over its first term is the product of 1 + x²/j² over the zeros j of J, and Σ 1/j² is 1/(4(ν + 1)). So its
    // logarithm is x²/(4(ν + 1)), to within the square of that.
    let next = order + E::number(1.0);
    let second = (x * half).square() * next.recip();
    let has_series = next.real_part().low() > 0.0 && second.modulus().high() <= 2.0 * SMALL;
    let needs_series = x.is_wide() || order.is_wide() || orders.high() < 0.0 || x.sign().is_none();
    if !(has_series && needs_series) {
        return E::locally(Func::LogBesselI, &[order, x]);
    }

    let log_power = if is_order_zero {
        order
    } else {
        order * log(x * half)
    };
    log_power - lgamma(next) + second + second.square() * E::within(1.0)
}

/// log K_ν(x): about −x − log(2x/π)/2 far out, by monotone bounds on a real stretch from zero, and otherwise by the
/// local rule.
pub(super) fn log_bessel_k<E: Enclosure>(order: E, x: E) -> E {
    // A disc has no absolute value across zero.
    let keeps_sign = !E::IS_REAL && is_rounded_zero(order.real_part());
    let order = if keeps_sign { order } else { abs(order) };
    if let Some(rest) = hankel_remainder(order, x) {
        return -x - (x * rounded(2.0 / PI)).ln_abs() * E::number(0.5) + rest;
    }

    let range = x.real_part();
    let is_beyond_local_rule = range.low() == 0.0 || order.is_wide();
    if E::IS_REAL && is_positive(x) && is_beyond_local_rule && range.is_bounded() {
        log_bessel_k_from_zero(order, x, range.high())
    } else {
        E::locally(Func::LogBesselK, &[order, x])
    }
}

/// log K_ν(x) for real x between 0 and `end`, and ν ≥ 0.
///
/// x^ν K_ν(x) falls from its limit at zero, 2^(ν−1) Γ(ν), and no faster than exp(−x) once ν ≥ 1/2.
fn log_bessel_k_from_zero<E: Enclosure>(order: E, x: E, end: f64) -> E {
    let upper = || lgamma(order) - order * (x * E::number(0.5)).ln_abs() - rounded(LN_2);
    if order.real_part().low() >= 0.5 {
        return upper() - x.either(E::number(0.0));
    }

    let end = E::number(end);
    let at_end = E::locally(Func::LogBesselK, &[order, end]);
    if is_positive(order) {
        upper().either(at_end + order * (log(end) - x.ln_abs()))
    } else {
        // K₀(x) + log x rises with x.
        at_end.either(log(at_end.exp() + log(end) - x.ln_abs()))
    }
}
