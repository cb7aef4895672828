//! Modified Bessel functions of any real order, as a logarithmic scale and a factor so that they need not overflow.

use std::f64::consts::LOG2_E;

use super::bessel_order;
use super::gamma::{is_gamma_negative, lgamma};
use super::series::{LEAST_LOG2_ERROR, add_asymptotic, ratio_series};
use super::taylor::Taylor;
use crate::real::Real;

/// The smallest term of Hankel's expansion is about exp(−2x), so each bit needs (log 2)/2 of x. This is a little more.
const ARGUMENT_PER_BIT: f64 = 0.4;

/// The number `exp(log_scale) × factor`.
pub(crate) struct Scaled<R> {
    log_scale: R,
    factor: R,
}

impl<R: Real> Scaled<R> {
    pub(crate) fn value(self) -> R {
        self.log_scale.exp() * self.factor
    }

    pub(crate) fn ln(self) -> R {
        self.log_scale + self.factor.ln()
    }
}

/// Whether Hankel's expansion reaches full precision. Beyond ν²/2 its terms fall from the first.
pub(super) fn is_asymptotic<R: Real>(order: &R, x: &R) -> bool {
    x.mid() > ARGUMENT_PER_BIT * R::bits() as f64 + order.mid().powi(2) / 2.0
}

/// Hankel's expansion Σₖ aₖ(ν) `step`ᵏ, where `step` is −1/x for I and 1/x for K (DLMF 10.40.1 and 10.40.2). Here a₀ =
/// 1, and aₖ = aₖ₋₁ (ν² − (k − 1/2)²)/(2k).
fn hankel<R: Real>(order: &R, step: R) -> R {
    let square = order.square();
    let mut term = R::exact(1.0);
    let terms = (1..2 * R::bits()).map(|k| {
        let k = k as f64;
        term = term.clone() * &step * (square.clone() - (k - 0.5) * (k - 0.5)) / (2.0 * k);
        term.clone()
    });
    add_asymptotic(R::exact(1.0), terms)
}

/// I_ν(x). A negative x needs a whole order.
pub(crate) fn bessel_i<R: Real>(order: &R, x: &R) -> Scaled<R> {
    let Some(whole) = order.integer() else {
        return bessel_i_unreflected(order, x);
    };

    // I₋ₙ(x) = Iₙ(x), and Iₙ(−x) = (−1)ⁿ Iₙ(x).
    let mut value = bessel_i_unreflected(&order.abs(), &x.abs());
    if x.mid_sign().is_lt() {
        value.factor = value.factor * if whole % 2 == 0 { 1.0 } else { -1.0 };
    }
    value
}

/// I_ν(x) exp(−|x|).
pub(crate) fn scaled_bessel_i<R: Real>(order: &R, x: &R) -> R {
    let Scaled { log_scale, factor } = bessel_i(order, x);
    // Far out the scale is |x| itself, and subtracting it would only double its radius.
    if is_asymptotic(order, &x.abs()) {
        factor
    } else {
        (log_scale - x.abs()).exp() * factor
    }
}

/// I_ν(x) for x ≥ 0, where ν is not a negative whole number.
fn bessel_i_unreflected<R: Real>(order: &R, x: &R) -> Scaled<R> {
    if is_asymptotic(order, x) {
        // The expansion leaves out a part of relative size exp(−2x).
        let log2_left_out = (-2.0 * LOG2_E * x.mid()).max(LEAST_LOG2_ERROR);
        let series = hankel(order, x.recip() * -1.0).widened(log2_left_out);
        return Scaled {
            log_scale: x.clone(),
            factor: series / (R::pi() * x * 2.0).sqrt(),
        };
    }

    // The power series (x/2)^ν/Γ(ν + 1) · Σₖ (x/2)²ᵏ/(k! (ν + 1)…(ν + k)), DLMF 10.25.2.
    let half = x.clone() * 0.5;
    let square = half.square();
    let series = ratio_series(0.0, |k| square.clone() / ((order.clone() + k) * k));

    let next = order.clone() + 1.0;
    if x.is_zero() || order.is_zero() {
        return Scaled {
            log_scale: -lgamma(&next),
            factor: series * half.power(order),
        };
    }
    Scaled {
        log_scale: half.ln() * order - lgamma(&next),
        factor: series * if is_gamma_negative(&next) { -1.0 } else { 1.0 },
    }
}

/// K_ν(x), for x > 0.
pub(crate) fn bessel_k<R: Real>(order: &R, x: &R) -> Scaled<R> {
    let Scaled { log_scale, factor } = k_times_exp(order, x);
    Scaled {
        log_scale: log_scale - x,
        factor,
    }
}

/// K_ν(x) exp(x), for x > 0.
pub(crate) fn scaled_bessel_k<R: Real>(order: &R, x: &R) -> R {
    let scaled = k_times_exp(order, x);
    if scaled.log_scale.is_zero() {
        scaled.factor
    } else {
        scaled.value()
    }
}

/// K_ν(x) exp(x): √(π/(2x)) times Hankel's expansion far out, and otherwise by quadrature.
fn k_times_exp<R: Real>(order: &R, x: &R) -> Scaled<R> {
    if is_asymptotic(order, x) {
        return Scaled {
            log_scale: R::exact(0.0),
            factor: hankel(order, x.recip() * 1.0) * (R::pi() / x * 0.5).sqrt(),
        };
    }

    let by_rule = bessel_order::scaled_k(&Taylor::constant(order.clone()), x);
    Scaled {
        log_scale: by_rule.log_scale.value().clone(),
        factor: by_rule.factor.value().clone(),
    }
}
