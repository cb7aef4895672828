//! Faster ways to the commonest functions in double precision.
//!
//! Each takes its value from an accurate routine on doubles, mostly of the crate `pxfm`, and carries the argument's
//! radius through a bound on the derivative over the whole ball. Where it gives `None`, the general way is taken.

use std::f64::consts::{EULER_GAMMA, FRAC_2_SQRT_PI};

use super::polygamma;
use crate::real::{Ball, Real};

/// `function` of `x`, if `R` is double precision and the function serves that argument.
#[inline(always)]
pub(super) fn shortcut<R: Real>(x: &R, function: impl FnOnce(Ball) -> Option<Ball>) -> Option<R> {
    if !R::IS_DOUBLE {
        return None;
    }
    let value = function(Ball::new(x.mid(), x.radius()))?;
    Some(R::around(value.mid(), value.radius()))
}

/// The lower end of `x`, if that is positive.
fn positive_end(x: Ball) -> Option<f64> {
    let low = x.positive_end();
    (!low.is_nan()).then_some(low)
}

pub(super) fn euler_gamma<R: Real>() -> R {
    R::around(EULER_GAMMA, f64::EPSILON / 2.0)
}

pub(super) fn lgamma(x: Ball) -> Option<Ball> {
    // |ψ(t)| < 1/t + log(1 + t).
    let slope = positive_end(x)?.recip() + (x.mid() + x.radius()).ln_1p();
    Some(x.mapped(pxfm::f_lgamma(x.mid()), slope))
}

pub(super) fn polygamma(order: usize, x: Ball) -> Option<Ball> {
    let low = positive_end(x)?;
    if order > polygamma::HIGHEST_ORDER || !polygamma::RANGE.contains(&x.mid()) {
        return None;
    }
    if order == 0 {
        // ψ′(t) < 1/t + 1/t².
        return Some(x.mapped(pxfm::f_digamma(x.mid()), (1.0 + low.recip()) / low));
    }

    // Term by term in n! Σ (t + k)^−(n+1), the derivative is at most (n + 1)/t times the function, and the function
    // grows no faster than t^−(n+1) towards the lower end.
    let value = polygamma::polygamma(order, x.mid());
    let slope = value * (order + 1) as f64 / low * (x.mid() / low).powi(order as i32 + 1);
    let own_error = value.abs() * polygamma::relative_error(order);
    Some(Ball::new(value, slope.abs() * x.radius() + own_error))
}

pub(super) fn erf(x: Ball) -> Ball {
    let nearest_zero = (x.mid().abs() - x.radius()).max(0.0);
    let slope = FRAC_2_SQRT_PI * (-nearest_zero * nearest_zero).exp();
    x.mapped(pxfm::f_erf(x.mid()), slope)
}

/// log erfc(x) for x ≥ 1/2, from erfcx(x) = exp(x²) erfc(x), which does not underflow.
pub(super) fn ln_erfc(x: Ball) -> Ball {
    // |erfcx′(t)| < 2 erfcx(t)/(1 + t).
    let scaled = pxfm::f_erfcx(x.mid());
    let slope = scaled * x.exp_of_radius() * 2.0 / (1.0 + x.mid());
    x.mapped(scaled, slope).ln() - x.square()
}
