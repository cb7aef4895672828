//! The error function and the regularised incomplete gamma and beta functions, from series of positive terms.

use std::f64::consts::{LN_2, LOG2_E};

use super::gamma::add_asymptotic;
use crate::real::Real;

const MAX_TERMS: u32 = 100_000;

/// 1 + r(1) + r(1)r(2) + …, for ratios that end up below 1 and move steadily towards `limit`.
pub(crate) fn ratio_series<R: Real>(limit: f64, ratio: impl Fn(f64) -> R) -> R {
    let (mut sum, mut term) = (R::exact(1.0), R::exact(1.0));
    for k in 1..MAX_TERMS {
        crate::budget::spend(16);
        let ratio = ratio(k.into());
        let rate = ratio.mid().abs().max(limit);
        term = term * ratio;
        sum = sum + &term;
        if !sum.is_valid() {
            break;
        }
        let tail = term.log2_bound() - (1.0 - rate).log2();
        if tail < sum.log2_bound() - R::bits() as f64 {
            return sum.widened(tail);
        }
    }
    R::invalid()
}

pub(crate) fn erf<R: Real>(x: &R) -> R {
    if x.mid().powi(2) > R::bits() as f64 {
        return -ln_erfc(&x.abs()).exp_m1() * x.mid().signum();
    }
    let (centre, square) = (x.centre(), x.centre().square());
    let series = ratio_series(0.0, |k| square.clone() / (k + 0.5));
    let value = series * (-square).exp() * centre * 2.0 / R::pi().sqrt();
    value.widened(x.log2_radius() + 1.0 - (x.mid().abs() - x.radius()).max(0.0).powi(2) * LOG2_E)
}

pub(crate) fn ln_erfc<R: Real>(x: &R) -> R {
    let mid = x.mid();
    if mid < 0.5 || mid.is_nan() {
        return (-x.erf()).ln_1p();
    }
    if mid * mid <= R::bits() as f64 {
        let lost = (mid * mid * LOG2_E) as usize + 16;
        let value = R::with_guard_bits(lost, || (R::exact(1.0) - x.centre().erf()).ln());
        return value.widened(x.log2_radius() + (2.0 * (mid + x.radius()) + 2.0).log2());
    }
    let (step, mut term) = (-x.square().recip(), R::exact(1.0));
    let terms = (1..R::bits()).map(|k| {
        term = term.clone() * &step * (k as f64 - 0.5);
        term.clone()
    });
    (add_asymptotic(R::exact(1.0), terms) / x / R::pi().sqrt()).ln() - x.square()
}

pub(crate) fn gamma_p<R: Real>(a: &R, x: &R) -> R {
    if x.is_zero() {
        return R::exact(0.0);
    }
    let log_front = a.clone() * x.ln() - x - (a.clone() + 1.0).lgamma();
    // Past a + 1 the complement is below the front factor times a.
    let log_complement = (log_front.clone() + a.ln()).mid();
    if x.mid() > a.mid() + 1.0 && log_complement < -(R::bits() as f64) * LN_2 {
        return R::exact(1.0).widened((log_complement * LOG2_E).max(-1e15) + 1.0);
    }
    (ratio_series(0.0, |k| x.clone() / (a.clone() + k)).ln() + log_front).exp()
}

pub(crate) fn beta_inc<R: Real>(a: &R, b: &R, x: &R) -> R {
    let lower_tail = |a: &R, b: &R, x: &R, rest: &R| {
        if x.is_zero() {
            return R::exact(0.0);
        }
        let sum = a.clone() + b;
        let series = ratio_series(x.mid(), |k| {
            x.clone() * (sum.clone() + (k - 1.0)) / (a.clone() + k)
        });
        (a.clone() * x.ln() + b.clone() * rest.ln() + sum.lgamma()
            - a.lgamma()
            - b.lgamma()
            - a.ln())
        .exp()
            * series
    };
    let rest = R::exact(1.0) - x;
    if x.mid() * (a.mid() + b.mid() + 2.0) < a.mid() + 1.0 {
        lower_tail(a, b, x, &rest)
    } else {
        R::exact(1.0) - lower_tail(b, a, &rest, x)
    }
}
