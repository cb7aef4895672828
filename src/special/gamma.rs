//! Γ and its logarithmic derivatives in any precision: recurrence up to a large argument, then Stirling's series.

use std::sync::LazyLock;

use dashu_int::{IBig, UBig};

use crate::real::{Rational, Real};

/// B₂, B₄, …, from the tangent numbers, which need only integer arithmetic.
pub(crate) fn even_bernoulli(count: usize) -> Vec<Rational> {
    let mut tangent = vec![UBig::ONE; count];
    for k in 1..count {
        tangent[k] = &tangent[k - 1] * k;
    }
    for k in 1..count {
        for j in k..count {
            tangent[j] = &tangent[j - 1] * (j - k) + &tangent[j] * (j - k + 2);
        }
    }
    let bernoulli = |(index, tangent): (usize, UBig)| {
        let power = UBig::ONE << (2 * index + 2);
        let magnitude = Rational::from_parts(
            IBig::from(tangent * (2 * index + 2)),
            (&power - 1u8) * power,
        );
        if index % 2 == 0 {
            magnitude
        } else {
            -magnitude
        }
    };
    tangent.into_iter().enumerate().map(bernoulli).collect()
}

/// As many of B₂, B₄, … as a series at [`asymptotic_start`] needs.
pub(crate) fn bernoulli<R: Real>() -> impl Iterator<Item = R> {
    static FEW: LazyLock<Vec<Rational>> = LazyLock::new(|| even_bernoulli(48));
    static MANY: LazyLock<Vec<Rational>> = LazyLock::new(|| even_bernoulli(320));
    if R::bits() <= 340 {
        FEW.iter()
    } else {
        MANY.iter()
    }
    .map(R::rational)
}

pub(crate) fn asymptotic_start<R: Real>() -> f64 {
    (R::bits() / 2) as f64
}

/// Adds terms of an asymptotic series until one is negligible, and counts that one as the error.
pub(crate) fn add_asymptotic<R: Real>(mut sum: R, terms: impl Iterator<Item = R>) -> R {
    let mut last = f64::INFINITY;
    for term in terms {
        last = term.log2_bound();
        sum = sum + term;
        if last.is_nan() || last < sum.log2_bound() - R::bits() as f64 - 2.0 {
            break;
        }
    }
    sum.widened(last)
}

/// The least whole shift that takes `x` to where the series converge. Far-negative arguments are not served.
fn shift<R: Real>(x: &R, order: usize) -> Option<usize> {
    let steps = (asymptotic_start::<R>() + order as f64 - x.mid()).ceil();
    (x.is_valid() && steps < 20_000.0).then_some(steps.max(0.0) as usize)
}

pub(crate) fn lgamma<R: Real>(x: &R) -> R {
    let Some(steps) = shift(x, 0) else {
        return R::invalid();
    };
    let rising = (0..steps).fold(R::exact(1.0), |product, k| product * (x.clone() + k as f64));
    let z = x.clone() + steps as f64;
    let leading = (z.clone() - 0.5) * z.ln() - &z + (R::pi() * 2.0).ln() * 0.5;
    add_asymptotic(leading, stirling_terms(z)) - rising.abs().ln()
}

/// The terms that follow Stirling's formula for log Γ(z).
fn stirling_terms<R: Real>(z: R) -> impl Iterator<Item = R> {
    let step = z.square().recip();
    let mut power = z;
    bernoulli::<R>().zip(1..).map(move |(b, k)| {
        power = power.clone() * &step;
        b * &power / f64::from(2 * k * (2 * k - 1))
    })
}

/// log Γ(x + shift) − log Γ(x), which keeps its digits where x is large.
pub(crate) fn log_rising<R: Real>(x: &R, shift: &R) -> R {
    /// Below this, the plain difference loses few digits and is faster.
    const CANCELLING: f64 = 100.0;

    let end = x.clone() + shift;
    if shift.is_zero() {
        return shift.clone();
    }
    if x.mid().min(end.mid()) < asymptotic_start::<R>().max(CANCELLING) {
        return end.lgamma() - x.lgamma();
    }

    let leading =
        shift.clone() * x.ln() + ((end.clone() - 0.5) * (shift.clone() / x).ln_1p() - shift);
    let at_end = add_asymptotic(leading, stirling_terms(end));
    add_asymptotic(at_end, stirling_terms(x.clone()).map(|term| -term))
}

pub(crate) fn gamma<R: Real>(x: &R) -> R {
    let magnitude = x.lgamma().exp();
    if x.mid_sign().is_lt() && x.mid().floor() % 2.0 != 0.0 {
        -magnitude
    } else {
        magnitude
    }
}

fn integer_power<R: Real>(x: &R, exponent: usize) -> R {
    (0..exponent).fold(R::exact(1.0), |product, _| product * x)
}

pub(crate) fn polygamma<R: Real>(order: usize, x: &R) -> R {
    shift(x, order).map_or_else(R::invalid, |steps| expansion(order, x, steps, true))
}

/// ψ⁽ⁿ⁾(x) + (n − 1)!/(−x)ⁿ, for n > 0.
pub(crate) fn polygamma_rest<R: Real>(order: usize, x: &R) -> R {
    if shift(x, order) == Some(0) {
        return expansion(order, x, 0, false);
    }
    x.polygamma(order)
        + (1..order).fold(integer_power(&-x.recip(), order), |term, k| term * k as f64)
}

fn expansion<R: Real>(order: usize, x: &R, steps: usize, has_integral: bool) -> R {
    let z = x.clone() + steps as f64;
    let (inverse, n) = (z.recip(), order as f64);
    let mut power = integer_power(&inverse, order);
    // With the factor (−1)^(n+1) n! left out, this is the Hurwitz zeta function ζ(n + 1, x).
    let integral = match order {
        _ if !has_integral => R::exact(0.0),
        0 => -z.ln(),
        _ => power.clone() / n,
    };
    let head =
        x.total((0..steps).map(|k| integer_power(&(x.clone() + k as f64).recip(), order + 1)));
    let leading = head + integral + power.clone() * &inverse * 0.5;
    let step = inverse.square();
    let terms = bernoulli::<R>().zip(1..).map(|(b, k)| {
        let m = f64::from(2 * k);
        let rising = if k == 1 {
            n + 1.0
        } else {
            (n + m - 1.0) * (n + m - 2.0)
        };
        power = power.clone() * &step * rising / (m * (m - 1.0));
        b * &power
    });
    (1..=order).fold(-add_asymptotic(leading, terms), |value, k| {
        value * -(k as f64)
    })
}
