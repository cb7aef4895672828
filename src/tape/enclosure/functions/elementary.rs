//! The elementary functions, on any enclosure.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2};

use crate::expr::Func;
use crate::expr::functions::Parity;
use crate::real::Interval;
use crate::tape::enclosure::traits::Enclosure;

/// A series about zero is used for arguments up to this size.
pub(super) const SMALL: f64 = 0.25;
/// An expansion about infinity is used from this size on.
pub(super) const LARGE: f64 = 2.0;
/// The relative error of a constant that took a few operations in double precision.
const CONSTANT_ERROR: f64 = 4.0 * f64::EPSILON;

/// A constant that was rounded to a double.
pub(super) fn rounded<E: Enclosure>(value: f64) -> E {
    E::constant(Interval::around(value, CONSTANT_ERROR * value.abs()).into())
}

/// A whole power, from the first on.
pub(super) fn power<E: Enclosure>(x: E, exponent: u32) -> E {
    (1..exponent).fold(x, |product, _| product * x)
}

pub(super) fn is_positive<E: Enclosure>(x: E) -> bool {
    x.sign() == Some(Ordering::Greater)
}

/// Whether `range` is one whole number.
pub(super) fn is_whole(range: Interval) -> bool {
    range.is_point() && range.low().fract() == 0.0
}

pub(super) fn log<E: Enclosure>(x: E) -> E {
    if is_positive(x) {
        x.ln_abs()
    } else {
        E::locally(Func::Log, &[x])
    }
}

pub(super) fn abs<E: Enclosure>(x: E) -> E {
    match x.sign() {
        Some(Ordering::Less) => -x,
        Some(_) => x,
        None => x.folded(),
    }
}

/// The sign as a constant, if it is the same throughout.
fn fixed_sign<E: Enclosure>(x: E) -> Option<E> {
    x.sign().map(|sign| E::number(f64::from(sign as i8)))
}

pub(super) fn sign<E: Enclosure>(x: E) -> E {
    if let Some(sign) = fixed_sign(x) {
        return sign;
    }

    let range = x.real_part();
    let at_end = |end: f64| E::number(if end == 0.0 { 0.0 } else { end.signum() });
    if range.is_defined() {
        at_end(range.low()).either(at_end(range.high()))
    } else {
        E::unknown()
    }
}

pub(super) fn sqrt<E: Enclosure>(x: E) -> E {
    match x.sign() {
        Some(Ordering::Equal) => x,
        Some(Ordering::Greater) => (x.ln_abs() * E::number(0.5)).exp(),
        _ => E::locally(Func::Sqrt, &[x]),
    }
}

pub(super) fn real_power<E: Enclosure>(base: E, exponent: E) -> E {
    let exponents = exponent.real_part();
    let base_sign = base.sign();
    if base_sign == Some(Ordering::Equal) && exponents.low() > 0.0 {
        return base;
    }

    let magnitude = (exponent * base.ln_abs()).exp();
    if base_sign == Some(Ordering::Greater) || base.real_part().low() >= 0.0 {
        magnitude
    } else if is_whole(exponents) {
        let is_even = exponents.low() % 2.0 == 0.0;
        if is_even {
            magnitude
        } else {
            sign(base) * magnitude
        }
    } else if E::IS_REAL {
        // A negative base has a value at whole exponents only, as (−1)ᵏ has in a sum.
        let sign_if_defined = Interval::within(1.0).defined_if(false);
        E::constant(sign_if_defined.into()) * magnitude
    } else {
        E::unknown()
    }
}

/// A function of one argument that is analytic inside its domain.
pub(super) fn smooth<E: Enclosure>(function: Func, x: E) -> E {
    // A disc's local rule divides sinh by cosh, and both overflow.
    let would_overflow =
        function == Func::Tanh && !E::IS_REAL && x.real_part().mignitude() >= LARGE;
    if would_overflow && let Some(value) = far_out(function, x) {
        return value;
    }

    if x.is_wide()
        && let Some(value) = near_zero(function, x).or_else(|| far_out(function, x))
    {
        return value;
    }
    E::locally(function, &[x])
}

/// A function that vanishes at zero, as the first two terms of its Maclaurin series, if x is small and the series is
/// listed here. The rest is at most |x| times the second term.
fn near_zero<E: Enclosure>(function: Func, x: E) -> Option<E> {
    let second_coefficient = match function {
        Func::Expm1 => 0.5,
        Func::Log1p => -0.5,
        Func::Sin | Func::Asinh => -1.0 / 6.0,
        Func::Sinh | Func::Asin => 1.0 / 6.0,
        Func::Tanh | Func::Atan | Func::Erf => -1.0 / 3.0,
        Func::Atanh => 1.0 / 3.0,
        _ => return None,
    };
    if x.modulus().high() > SMALL {
        return None;
    }

    let is_odd = function.record().behaviour.parity == Parity::Odd;
    let second = power(x, if is_odd { 3 } else { 2 }) * rounded(second_coefficient);
    let series = x + second * (E::number(1.0) + x * E::within(1.0));

    // The others have a slope of 1 at zero.
    Some(if function == Func::Erf {
        series * rounded(FRAC_2_SQRT_PI)
    } else {
        series
    })
}

/// A function in terms of exponentials and logarithms, if it has such a form and that does not cancel.
fn far_out<E: Enclosure>(function: Func, x: E) -> Option<E> {
    let one = E::number(1.0);
    let half = E::number(0.5);
    let modulus = x.modulus();
    let is_large = modulus.low() >= LARGE;
    let is_off_imaginary_axis = || x.real_part().mignitude() >= SMALL;

    match function {
        Func::Expm1 if modulus.low() > 0.0 && is_off_imaginary_axis() => Some(x.exp() - one),
        Func::Log1p if modulus.low() >= SMALL || !modulus.is_bounded() => Some(log(one + x)),
        Func::Cosh if modulus.high() > LARGE => Some((x.exp() + (-x).exp()) * half),
        Func::Sinh if is_large => Some((x.exp() - (-x).exp()) * half),
        Func::Tanh if is_off_imaginary_axis() => {
            let decay = (abs(x) * E::number(-2.0)).exp();
            Some(fixed_sign(x)? * (one - E::number(2.0) * decay * (one + decay).recip()))
        }
        Func::Atan if is_large => {
            Some(fixed_sign(x)? * rounded(FRAC_PI_2) - smooth(Func::Atan, x.recip()))
        }
        Func::Asinh if is_large => inverse_hyperbolic(x, x.recip().square()),
        Func::Acosh if is_large && is_positive(x) => inverse_hyperbolic(x, -x.recip().square()),
        _ => None,
    }
}

/// ±(log |x| + log(1 + √(1 + `shift`))), which is asinh x where the shift is 1/x², and acosh x where it is −1/x².
fn inverse_hyperbolic<E: Enclosure>(x: E, shift: E) -> Option<E> {
    let one = E::number(1.0);
    let magnitude = x.ln_abs() + log(one + sqrt(one + shift));
    Some(fixed_sign(x)? * magnitude)
}
