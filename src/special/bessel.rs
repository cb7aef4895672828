//! Modified Bessel functions of any real order, as a logarithmic scale and a factor so that they need not overflow.

use std::f64::consts::{LN_2, LOG2_E, PI};

use super::gamma::add_asymptotic;
use super::incomplete::ratio_series;
use crate::real::Real;

/// The number `exp(log_scale) × factor`.
pub(crate) struct Scaled<R> {
    log_scale: R,
    factor: R,
}

impl<R: Real> Scaled<R> {
    pub(crate) fn value(self) -> R {
        self.log_scale.exp() * self.factor
    }

    pub(crate) fn over_exp(self, exponent: &R) -> R {
        (self.log_scale - exponent).exp() * self.factor
    }

    pub(crate) fn ln(self) -> R {
        self.log_scale + self.factor.ln()
    }
}

fn is_asymptotic<R: Real>(order: &R, x: &R) -> bool {
    x.mid() > 0.4 * R::bits() as f64 + order.mid().powi(2) / 2.0
}

/// Hankel's expansion: `sign` is −1 for I and +1 for K.
fn hankel<R: Real>(order: &R, x: &R, sign: f64) -> R {
    let (square, step, mut term) = (order.square(), x.recip() * sign, R::exact(1.0));
    let terms = (1..2 * R::bits()).map(|k| {
        let k = k as f64;
        term = term.clone() * &step * (square.clone() - (k - 0.5) * (k - 0.5)) / (2.0 * k);
        term.clone()
    });
    add_asymptotic(R::exact(1.0), terms)
}

pub(crate) fn bessel_i<R: Real>(order: &R, x: &R) -> Scaled<R> {
    let whole = order.integer();
    let order = &if whole.is_some() {
        order.abs()
    } else {
        order.clone()
    };
    if let (Some(n), true) = (whole, x.mid_sign().is_lt()) {
        let positive = bessel_i(order, &x.abs());
        return Scaled {
            factor: positive.factor * if n % 2 == 0 { 1.0 } else { -1.0 },
            ..positive
        };
    }
    if is_asymptotic(order, x) {
        // The expansion leaves out a part of relative size exp(−2x).
        let series = hankel(order, x, -1.0).widened((-2.0 * LOG2_E * x.mid()).max(-1e15));
        return Scaled {
            log_scale: x.clone(),
            factor: series / (R::pi() * x * 2.0).sqrt(),
        };
    }
    let (half, next) = (x.clone() * 0.5, order.clone() + 1.0);
    let square = half.square();
    let series = ratio_series(0.0, |k| square.clone() / ((order.clone() + k) * k));
    let sign = if next.mid() < 0.0 && next.mid().floor() % 2.0 != 0.0 {
        -1.0
    } else {
        1.0
    };
    if x.is_zero() || order.is_zero() {
        return Scaled {
            log_scale: -next.lgamma(),
            factor: series * half.power(order),
        };
    }
    Scaled {
        log_scale: half.ln() * order - next.lgamma(),
        factor: series * sign,
    }
}

/// The trapezoidal rule on ∫₀^∞ exp(−x cosh t) cosh(νt) dt, with a step that makes its error negligible.
pub(crate) fn bessel_k<R: Real>(order: &R, x: &R) -> Scaled<R> {
    let log_scale = -x.clone();
    if is_asymptotic(order, x) {
        return Scaled {
            log_scale,
            factor: hankel(order, x, 1.0) * (R::pi() / x * 0.5).sqrt(),
        };
    }
    let failed = Scaled {
        log_scale: R::invalid(),
        factor: R::invalid(),
    };
    if x.sign() != Some(std::cmp::Ordering::Greater) {
        return failed;
    }
    let (order, digits) = (order.abs(), R::bits() as f64 * LN_2 + 8.0);
    // On the strip |Im t| < 1 the integrand grows by less than exp(0.7 (x + ν)).
    let step = (2.0 * PI / (digits + 0.7 * (x.mid() + order.mid())))
        .log2()
        .floor()
        .exp2();
    let mut sum = R::exact(0.5);
    for k in 1..50_000 {
        crate::budget::spend(40);
        let t = R::exact(f64::from(k) * step);
        let rise = t.exp_m1();
        let decay = x.clone() * rise.square() / (rise + 1.0) * 0.5;
        let angle = order.clone() * t;
        let term = ((angle.clone() - &decay).exp() + (-angle - decay).exp()) * 0.5;
        sum = sum + &term;
        let negligible = sum.log2_size() - R::bits() as f64;
        if !sum.is_valid() || term.log2_bound() < negligible - 8.0 {
            return Scaled {
                log_scale,
                factor: sum.widened(negligible) * step,
            };
        }
    }
    failed
}
