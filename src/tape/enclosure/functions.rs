//! Each function on any enclosure. Near zero and far out it is written in its leading terms, with a bound on the
//! rest, so that its order of magnitude survives an argument that spans many. Elsewhere the enclosure's own local
//! rule serves.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, PI};

use super::Enclosure;
use crate::expr::Func;
use crate::real::Interval;

/// A series about zero is used for arguments up to this size.
const SMALL: f64 = 0.25;
/// An expansion about infinity is used from this size on.
const LARGE: f64 = 2.0;
/// The most steps of Γ's recurrence that are taken to reach positive arguments.
const MAX_SHIFTS: usize = 40;
/// Levels of Laplace's continued fraction for erfc. From [`LARGE`] on, no denominator can vanish.
const FRACTION_DEPTH: u32 = 7;

/// From here on erfc falls so steeply that only its logarithm is nearly linear on any useful region.
const STEEP_ERFC: f64 = 4.0;

/// A constant that was rounded to a double.
fn rounded<E: Enclosure>(value: f64) -> E {
    E::constant(Interval::around(value, 4.0 * f64::EPSILON * value.abs()).into())
}

fn power<E: Enclosure>(x: E, exponent: u32) -> E {
    (1..exponent).fold(x, |product, _| product * x)
}

fn log<E: Enclosure>(x: E) -> E {
    if x.sign() == Some(Ordering::Greater) {
        x.ln_abs()
    } else {
        E::locally(Func::Log, &[x])
    }
}

fn abs<E: Enclosure>(x: E) -> E {
    match x.sign() {
        Some(Ordering::Less) => -x,
        Some(_) => x,
        None => x.folded(),
    }
}

fn sign<E: Enclosure>(x: E) -> E {
    if let Some(sign) = x.sign() {
        return E::number(f64::from(sign as i8));
    }

    let range = x.real_part();
    let end = |value: f64| E::number(if value == 0.0 { 0.0 } else { value.signum() });
    if range.is_defined() {
        end(range.low()).either(end(range.high()))
    } else {
        E::unknown()
    }
}

fn real_power<E: Enclosure>(base: E, exponent: E) -> E {
    let range = exponent.real_part();
    let is_whole = range.is_point() && range.low().fract() == 0.0;
    match base.sign() {
        Some(Ordering::Equal) if range.low() > 0.0 => base,
        Some(Ordering::Greater) => (exponent * base.ln_abs()).exp(),
        _ if base.real_part().low() >= 0.0 => (exponent * base.ln_abs()).exp(),
        _ if is_whole && range.low() % 2.0 == 0.0 => (exponent * base.ln_abs()).exp(),
        _ if is_whole => sign(base) * (exponent * base.ln_abs()).exp(),
        // A negative base has a value at whole exponents only, as (−1)^k has in a sum.
        _ if E::IS_REAL => {
            E::constant(Interval::within(1.0).defined_if(false).into())
                * (exponent * base.ln_abs()).exp()
        }
        _ => E::unknown(),
    }
}

pub(super) fn apply<E: Enclosure>(function: Func, arguments: &[E]) -> E {
    let first = arguments[0];
    let x = arguments[arguments.len() - 1];
    match function {
        Func::Frozen | Func::Estimate | Func::Grouped => x,
        Func::Vanishing => E::number(0.0),
        Func::Exp => x.exp(),
        Func::Log => log(x),
        Func::LogAbs => x.ln_abs(),
        Func::Abs => abs(x),
        Func::Sign => sign(x),
        Func::Sqrt => match x.sign() {
            Some(Ordering::Equal) => x,
            Some(Ordering::Greater) => (x.ln_abs() * E::number(0.5)).exp(),
            _ => E::locally(function, arguments),
        },
        Func::Power => real_power(x, first),
        Func::Gamma => gamma(x),
        Func::Lgamma | Func::Polygamma => gamma_family(function, arguments),
        Func::LogRising => log_rising(first, x),
        Func::Erf | Func::Erfc | Func::LogErfc
            if let Some(value) = error_function_far_out(function, x) =>
        {
            value
        }
        Func::BesselI => bessel_i(first, x),
        Func::BesselK => apply(Func::LogBesselK, arguments).exp(),
        Func::LogBesselI => log_bessel_i(first, x),
        Func::LogBesselK => log_bessel_k(first, x),
        Func::GammaP | Func::BetaInc
            if let Some(value) = incomplete_by_series(function, arguments) =>
        {
            value
        }
        // The local rule divides sinh by cosh, and both overflow.
        Func::Tanh
            if !E::IS_REAL
                && x.real_part().mignitude() >= LARGE
                && let Some(value) = far_out(function, x) =>
        {
            value
        }
        _ if x.is_wide()
            && let Some(value) = near_zero(function, x).or_else(|| far_out(function, x)) =>
        {
            value
        }
        _ => E::locally(function, arguments),
    }
}

/// A function that vanishes at zero, as its first two terms. The rest is at most |x| times the second.
fn near_zero<E: Enclosure>(function: Func, x: E) -> Option<E> {
    let (degree, coefficient) = match function {
        Func::Expm1 => (2, 0.5),
        Func::Log1p => (2, -0.5),
        Func::Sin | Func::Asinh => (3, -1.0 / 6.0),
        Func::Sinh | Func::Asin => (3, 1.0 / 6.0),
        Func::Tanh | Func::Atan | Func::Erf => (3, -1.0 / 3.0),
        Func::Atanh => (3, 1.0 / 3.0),
        _ => return None,
    };
    if x.modulus().high() > SMALL {
        return None;
    }

    let second = power(x, degree) * rounded(coefficient) * (E::number(1.0) + x * E::within(1.0));
    Some(if function == Func::Erf {
        (x + second) * rounded(FRAC_2_SQRT_PI)
    } else {
        x + second
    })
}

/// An elementary function in terms of exponentials and logarithms, where those do not cancel.
fn far_out<E: Enclosure>(function: Func, x: E) -> Option<E> {
    let one = E::number(1.0);
    let side = x.sign().map(|sign| E::number(f64::from(sign as i8)));
    let is_large = x.modulus().low() >= LARGE;
    match function {
        Func::Expm1 if x.modulus().low() > 0.0 && x.real_part().mignitude() >= SMALL => {
            Some(x.exp() - one)
        }
        Func::Log1p if x.modulus().low() >= SMALL || !x.modulus().is_bounded() => {
            Some(log(one + x))
        }
        Func::Cosh if x.modulus().high() > LARGE => Some((x.exp() + (-x).exp()) * E::number(0.5)),
        Func::Sinh if is_large => Some((x.exp() - (-x).exp()) * E::number(0.5)),
        Func::Tanh if x.real_part().mignitude() >= SMALL => {
            let decay = (abs(x) * E::number(-2.0)).exp();
            Some(side? * (one - E::number(2.0) * decay * (one + decay).recip()))
        }
        Func::Atan if is_large => {
            Some(side? * rounded(FRAC_PI_2) - apply(Func::Atan, &[x.recip()]))
        }
        Func::Asinh | Func::Acosh if is_large => {
            let shift = if function == Func::Asinh {
                x.recip().square()
            } else {
                -x.recip().square()
            };
            let magnitude = x.ln_abs() + log(one + apply(Func::Sqrt, &[one + shift]));
            (function == Func::Asinh || x.sign()?.is_gt()).then_some(side? * magnitude)
        }
        _ => None,
    }
}

/// log erfc by Laplace's continued fraction, whose remainder has a positive real part.
fn log_erfc_far_out<E: Enclosure>(x: E) -> E {
    let numerator = |level: u32| E::number(f64::from(level) / 2.0);
    let deepest = numerator(FRACTION_DEPTH) * x.within_reciprocal();
    let fraction = (1..FRACTION_DEPTH)
        .rev()
        .fold(deepest, |tail, level| numerator(level) * (x + tail).recip());

    -x.square() - (x + fraction).ln_abs() - rounded(PI.ln() / 2.0)
}

fn error_function_far_out<E: Enclosure>(function: Func, x: E) -> Option<E> {
    let range = x.real_part();
    let is_needed = x.is_wide() || (function == Func::LogErfc && range.low() > STEEP_ERFC);
    if !is_needed || range.mignitude() < LARGE || !range.is_defined() {
        return None;
    }

    let is_positive = range.low() > 0.0;
    let log_tail = log_erfc_far_out(if is_positive { x } else { -x });
    let erfc = if is_positive {
        log_tail.exp()
    } else {
        E::number(2.0) - log_tail.exp()
    };
    Some(match function {
        Func::LogErfc if is_positive => log_tail,
        Func::LogErfc => erfc.ln_abs(),
        Func::Erfc => erfc,
        _ => E::number(1.0) - erfc,
    })
}

fn gamma<E: Enclosure>(x: E) -> E {
    let magnitude = apply(Func::Lgamma, &[x]).exp();
    let is_positive = x.sign() == Some(Ordering::Greater) || x.real_part().low() >= 0.0;
    if is_positive {
        magnitude
    } else {
        magnitude * sign(apply(Func::Sin, &[x * rounded(PI)]))
    }
}

/// The order of a polygamma function, or −1 for log Γ.
fn gamma_order<E: Enclosure>(function: Func, arguments: &[E]) -> i32 {
    if function == Func::Lgamma {
        -1
    } else {
        arguments[0].real_part().mid().round() as i32
    }
}

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// log Γ or a polygamma function from its value one step further right, as often as it takes to pass 1.
pub(super) fn by_recurrence<E: Enclosure>(function: Func, arguments: &[E]) -> E {
    let order = gamma_order(function, arguments);
    let mut shifted = arguments.to_vec();
    let x = arguments[arguments.len() - 1];
    let steps = (1.5 - x.real_part().low()).ceil();
    if !(1.0..=MAX_SHIFTS as f64).contains(&steps) {
        return E::unknown();
    }

    let step = |k: usize| {
        let x = if k == 0 { x } else { x + E::number(k as f64) };
        match order {
            -1 => x.ln_abs(),
            _ => -power(-x.recip(), order as u32 + 1) * rounded(factorial(order)),
        }
    };
    let moved = x + E::number(steps);
    // A loose range may not move with its argument, and the recurrence would then never end.
    if moved.real_part().low() < x.real_part().low() + steps / 2.0 {
        return E::unknown();
    }
    shifted[arguments.len() - 1] = moved;
    (0..steps as usize).fold(gamma_family(function, &shifted), |value, k| value - step(k))
}

/// Binet's function, log Γ less Stirling's formula.
fn binet<E: Enclosure>(x: E) -> E {
    x.recip() * rounded(1.0 / 12.0) + power(x.within_reciprocal(), 3) * rounded(1.0 / 360.0)
}

fn gamma_family<E: Enclosure>(function: Func, arguments: &[E]) -> E {
    let x = arguments[arguments.len() - 1];
    let least = x.real_part().low();
    if least < 1.0 && (x.is_wide() || least < 0.0) {
        return by_recurrence(function, arguments);
    }
    if !x.is_wide() {
        return E::locally(function, arguments);
    }

    let half = E::number(0.5);
    match gamma_order(function, arguments) {
        -1 => (x - half) * x.ln_abs() - x + rounded((2.0 * PI).ln() / 2.0) + binet(x),
        order => {
            let n = order as u32;
            let leading = if n == 0 {
                -x.ln_abs()
            } else {
                power(x.recip(), n) * rounded(factorial(order - 1))
            };
            let next = power(x.recip(), n + 1) * rounded(factorial(order) / 2.0);
            let rest = power(x.within_reciprocal(), n + 2) * rounded(factorial(order + 1) / 12.0);
            if n % 2 == 1 {
                leading + next + rest
            } else {
                -(leading + next + rest)
            }
        }
    }
}

/// log Γ(x + shift) − log Γ(x), in which the leading terms of Stirling's formula are cancelled by hand.
fn log_rising<E: Enclosure>(x: E, shift: E) -> E {
    let end = x + shift;
    if x.real_part().low() < 2.0 * shift.modulus().high() + LARGE {
        return apply(Func::Lgamma, &[end]) - apply(Func::Lgamma, &[x]);
    }

    let growth = apply(Func::Log1p, &[shift * x.recip()]);
    shift * x.ln_abs() + ((end - E::number(0.5)) * growth - shift) + binet(end) - binet(x)
}

/// An incomplete gamma or beta function as the first term of its series, where the later ones fall quickly.
fn incomplete_by_series<E: Enclosure>(function: Func, arguments: &[E]) -> Option<E> {
    let a = arguments[0];
    let x = arguments[arguments.len() - 1];
    let one = E::number(1.0);
    let is_needed = x.is_wide() || a.is_wide();
    if !is_needed || a.real_part().low() <= 0.0 || x.sign() != Some(Ordering::Greater) {
        return None;
    }

    let lgamma = |x: E| apply(Func::Lgamma, &[x]);
    let (log_first, ratio) = if function == Func::GammaP {
        (
            a * x.ln_abs() - x - lgamma(a + one),
            x.modulus() * (a + one).recip().modulus(),
        )
    } else {
        let b = arguments[1];
        let log_first =
            a * x.ln_abs() + b * log(one - x) + log_rising(a, b) - lgamma(b) - a.ln_abs();
        (
            log_first,
            x.modulus() * (Interval::ONE + (b * (a + one).recip()).modulus()),
        )
    };

    let ratio = ratio.high();
    (ratio < 1.0).then(|| log_first.exp() * (one + E::within(ratio / (1.0 - ratio))))
}

fn bessel_i<E: Enclosure>(order: E, x: E) -> E {
    let range = order.real_part();
    let is_whole = range.is_point() && range.low().fract() == 0.0;
    let magnitude = log_bessel_i(order, if is_whole { abs(x) } else { x }).exp();
    if is_whole && range.low() % 2.0 != 0.0 {
        sign(x) * magnitude
    } else {
        magnitude
    }
}

/// What Hankel's expansion of log I or log K leaves after its leading term, if `x` is far enough out.
fn hankel_remainder<E: Enclosure>(order: E, x: E) -> Option<E> {
    let scale = order.modulus().high().powi(2) + 1.0;
    (x.is_wide() && x.real_part().low() >= LARGE * scale)
        .then(|| x.within_reciprocal() * E::number(scale))
}

fn log_bessel_i<E: Enclosure>(order: E, x: E) -> E {
    let half = E::number(0.5);
    let range = order.real_part();
    // I is even in a whole order, and a negative order that varies is the variable of a sum.
    let is_whole = range.low().fract() == 0.0 || order.is_wide();
    let order = if is_whole && range.high() <= -1.0 {
        -order
    } else {
        order
    };
    let x = if range == Interval::ZERO && x.sign() == Some(Ordering::Less) {
        -x
    } else {
        x
    };

    if let Some(rest) = hankel_remainder(order, x) {
        return x - (x * rounded(2.0 * PI)).ln_abs() * half + rest;
    }

    // I over its first term is the product of 1 + x²/j² over the zeros j of J, and Σ 1/j² is 1/(4(ν + 1)).
    let next = order + E::number(1.0);
    let second = (x * half).square() * next.recip();
    let has_series = next.real_part().low() > 0.0 && second.modulus().high() <= 2.0 * SMALL;
    if has_series && (x.is_wide() || order.is_wide() || range.high() < 0.0 || x.sign().is_none()) {
        let leading = if range == Interval::ZERO {
            order
        } else {
            order * log(x * half)
        };
        return leading - apply(Func::Lgamma, &[next]) + second + second.square() * E::within(1.0);
    }
    E::locally(Func::LogBesselI, &[order, x])
}

fn log_bessel_k<E: Enclosure>(order: E, x: E) -> E {
    let half = E::number(0.5);
    let order = abs(order);
    if let Some(rest) = hankel_remainder(order, x) {
        return -x - (x * rounded(2.0 / PI)).ln_abs() * half + rest;
    }

    // On the real axis, x^ν K_ν(x) falls from its limit at zero, and no faster than exp(−x) once ν ≥ 1/2.
    let range = x.real_part();
    if E::IS_REAL
        && x.sign() == Some(Ordering::Greater)
        && (range.low() == 0.0 || order.is_wide())
        && range.is_bounded()
    {
        let limit = |order: E| {
            apply(Func::Lgamma, &[order]) - order * (x * half).ln_abs() - rounded(2f64.ln())
        };
        if order.real_part().low() >= 0.5 {
            return limit(order) - x.either(E::number(0.0));
        }

        let least = E::locally(Func::LogBesselK, &[order, E::number(range.high())]);
        let is_zero = order.sign() != Some(Ordering::Greater);
        return if is_zero {
            // K₀(x) + log x rises with x.
            least.either(log(least.exp() + log(E::number(range.high())) - x.ln_abs()))
        } else {
            limit(order).either(least + order * (log(E::number(range.high())) - x.ln_abs()))
        };
    }
    E::locally(Func::LogBesselK, &[order, x])
}
