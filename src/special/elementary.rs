//! Hyperbolic and inverse functions, in forms that do not cancel, and so keep their relative accuracy.

use crate::real::Real;

/// Applies an odd function through its values on the positive side.
fn odd<R: Real>(x: &R, function: impl Fn(R) -> R) -> R {
    let value = function(x.abs());
    if x.mid_sign().is_lt() { -value } else { value }
}

pub(crate) fn sinh<R: Real>(x: &R) -> R {
    odd(x, |x| (x.exp_m1() - (-x).exp_m1()) * 0.5)
}

pub(crate) fn cosh<R: Real>(x: &R) -> R {
    (x.exp() + (-x.clone()).exp()) * 0.5
}

/// (1 − e⁻²ˣ)/(1 + e⁻²ˣ), which does not overflow for positive x.
pub(crate) fn tanh<R: Real>(x: &R) -> R {
    odd(x, |x| {
        let decay = (x * -2.0).exp_m1();
        -decay.clone() / (decay + 2.0)
    })
}

/// By the half angle: tan(θ/2) = sin θ/(1 + cos θ).
pub(crate) fn asin<R: Real>(x: &R) -> R {
    let cosine = ((R::exact(1.0) - x) * (x.clone() + 1.0)).sqrt();
    (x.clone() / (cosine + 1.0)).atan() * 2.0
}

/// By the half angle: tan²(θ/2) = (1 − cos θ)/(1 + cos θ).
pub(crate) fn acos<R: Real>(x: &R) -> R {
    if x.mid_sign().is_lt() {
        return R::pi() - acos(&x.abs());
    }
    ((R::exact(1.0) - x) / (x.clone() + 1.0)).sqrt().atan() * 2.0
}

/// log(x + √(x² + 1)), where √(x² + 1) − 1 is x²/(√(x² + 1) + 1).
pub(crate) fn asinh<R: Real>(x: &R) -> R {
    odd(x, |x| {
        let root_less_one = x.square() / ((x.square() + 1.0).sqrt() + 1.0);
        (root_less_one + x).ln_1p()
    })
}

/// log(x + √(x² − 1)), in terms of x − 1.
pub(crate) fn acosh<R: Real>(x: &R) -> R {
    let excess = x.clone() - 1.0;
    (excess.sqrt() * (x.clone() + 1.0).sqrt() + excess).ln_1p()
}

pub(crate) fn atanh<R: Real>(x: &R) -> R {
    (x.ln_1p() - (-x.clone()).ln_1p()) * 0.5
}
