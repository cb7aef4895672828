//! Γ and its logarithmic derivatives in any precision.
//!
//! The recurrence Γ(x + 1) = x Γ(x) moves the argument to the right (DLMF §5.5), until Stirling's series (§5.11) or
//! its derivatives (§5.15) reach full precision.

use super::double;
pub(crate) use super::series::even_bernoulli;
use super::series::{add_asymptotic, asymptotic_start, bernoulli};
use crate::real::Real;

/// An argument that needs this many steps of the recurrence is too far to the left to serve.
const MAX_STEPS: f64 = 20_000.0;

/// The Euler–Mascheroni constant, which is −ψ(1).
pub(crate) fn euler_gamma<R: Real>() -> R {
    if R::IS_DOUBLE {
        double::euler_gamma()
    } else {
        -polygamma(0, &R::exact(1.0))
    }
}

/// The steps of the recurrence that take `x` to where the series for a derivative of this order serves.
fn steps_to_series<R: Real>(x: &R, order: usize) -> Option<usize> {
    let steps = (asymptotic_start::<R>() + order as f64 - x.mid()).ceil();
    (x.is_valid() && steps < MAX_STEPS).then_some(steps.max(0.0) as usize)
}

/// log |Γ(x)| = log Γ(x + n) − log |x (x + 1) ⋯ (x + n − 1)|, with n large enough for Stirling's series at x + n.
pub(crate) fn lgamma<R: Real>(x: &R) -> R {
    if let Some(value) = double::shortcut(x, double::lgamma) {
        return value;
    }
    let Some(steps) = steps_to_series(x, 0) else {
        return R::invalid();
    };

    let rising = (0..steps).fold(R::exact(1.0), |product, k| product * (x.clone() + k as f64));
    let z = x.clone() + steps as f64;
    add_asymptotic(stirling(&z), stirling_terms(z)) - rising.abs().ln()
}

/// log Γ(x) less Stirling's formula, for x > 0.
pub(crate) fn lgamma_rest<R: Real>(x: &R) -> R {
    if steps_to_series(x, 0) != Some(0) {
        return lgamma(x) - stirling(x);
    }

    let mut terms = stirling_terms(x.clone());
    let first = terms.next().unwrap_or_else(R::invalid);
    add_asymptotic(first, terms)
}

/// Stirling's formula for log Γ(z).
fn stirling<R: Real>(z: &R) -> R {
    (z.clone() - 0.5) * z.ln() - z + (R::pi() * 2.0).ln() * 0.5
}

/// The terms B₂ₖ/(2k (2k − 1) z^(2k−1)) that follow Stirling's formula for log Γ(z).
fn stirling_terms<R: Real>(z: R) -> impl Iterator<Item = R> {
    let inverse_square = z.square().recip();
    let mut power = z;
    bernoulli::<R>().map(move |(m, bernoulli)| {
        power = power.clone() * &inverse_square;
        bernoulli * &power / (m * (m - 1.0))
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
        return lgamma(&end) - lgamma(x);
    }

    // The difference of Stirling's formula at the two places, with x log x cancelled.
    let log_ratio = (shift.clone() / x).ln_1p();
    let leading = shift.clone() * x.ln() + ((end.clone() - 0.5) * log_ratio - shift);
    let with_end = add_asymptotic(leading, stirling_terms(end));
    add_asymptotic(with_end, stirling_terms(x.clone()).map(|term| -term))
}

/// Whether Γ(x) is negative, as it is on (−1, 0), (−3, −2), and so on.
pub(super) fn is_gamma_negative<R: Real>(x: &R) -> bool {
    if !x.mid_sign().is_lt() {
        return false;
    }

    // Beside a pole, the nearest double to x may be the pole itself, so the side is found in x's own precision.
    let pole = x.mid().round();
    let is_left_of_pole = (x.centre() - pole).mid_sign().is_lt();
    let is_pole_even = pole % 2.0 == 0.0;
    is_left_of_pole == is_pole_even
}

/// Γ(x), as ±exp(log |Γ(x)|).
pub(crate) fn gamma<R: Real>(x: &R) -> R {
    let magnitude = lgamma(x).exp();
    if is_gamma_negative(x) {
        -magnitude
    } else {
        magnitude
    }
}

fn whole_power<R: Real>(x: &R, exponent: usize) -> R {
    (0..exponent).fold(R::exact(1.0), |product, _| product * x)
}

/// ψ⁽ⁿ⁾(x), where n is `order`.
pub(crate) fn polygamma<R: Real>(order: usize, x: &R) -> R {
    if let Some(value) = double::shortcut(x, |x| double::polygamma(order, x)) {
        return value;
    }
    match steps_to_series(x, order) {
        Some(steps) => euler_maclaurin(order, x, steps, Integral::Included),
        None => R::invalid(),
    }
}

/// The polygamma function less its leading term at large x: ψ(x) − log x, and ψ⁽ⁿ⁾(x) + (n − 1)!/(−x)ⁿ for n > 0.
pub(crate) fn polygamma_rest<R: Real>(order: usize, x: &R) -> R {
    if steps_to_series(x, order) == Some(0) {
        return euler_maclaurin(order, x, 0, Integral::LeftOut);
    }
    if order == 0 {
        return polygamma(0, x) - x.ln();
    }

    let power = whole_power(&-x.recip(), order);
    polygamma(order, x) + (1..order).fold(power, |term, k| term * k as f64)
}

/// Whether a sum by the Euler–Maclaurin formula has its integral, which is its leading term.
#[derive(Clone, Copy)]
enum Integral {
    Included,
    LeftOut,
}

/// ψ⁽ⁿ⁾(x) = (−1)^(n+1) n! Σₖ (x + k)^−(n+1). The first `steps` terms are added up, and the Euler–Maclaurin formula
/// gives the rest. For n = 0 the sum diverges, and −log z in place of the integral makes it ψ.
fn euler_maclaurin<R: Real>(order: usize, x: &R, steps: usize, integral: Integral) -> R {
    let n = order as f64;
    let z = x.clone() + steps as f64;
    let inverse = z.recip();
    let mut power = whole_power(&inverse, order);

    let integral = match integral {
        Integral::LeftOut => R::exact(0.0),
        Integral::Included if order == 0 => -z.ln(),
        Integral::Included => power.clone() / n,
    };
    let term = |k: usize| whole_power(&(x.clone() + k as f64).recip(), order + 1);
    let head = x.total((0..steps).map(term));
    let leading = head + integral + power.clone() * &inverse * 0.5;

    // The correction with Bₘ is Bₘ (n + 1)(n + 2)…(n + m − 1)/(m! z^(n+m)).
    let inverse_square = inverse.square();
    let corrections = bernoulli::<R>().map(|(m, bernoulli)| {
        let new_factors = if m == 2.0 {
            n + 1.0
        } else {
            (n + m - 1.0) * (n + m - 2.0)
        };
        power = power.clone() * &inverse_square * new_factors / (m * (m - 1.0));
        bernoulli * &power
    });

    let sum = add_asymptotic(leading, corrections);
    (1..=order).fold(-sum, |value, k| value * -(k as f64))
}
