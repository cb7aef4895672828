//! Γ, its logarithm and the polygamma functions, on any enclosure.

use std::f64::consts::PI;

use super::elementary::{LARGE, is_positive, log, power, rounded, sign, smooth};
use crate::expr::Func;
use crate::tape::enclosure::traits::Enclosure;

/// The recurrence moves an argument past this, which is safely beyond 1, where Stirling's formula is first used.
const RECURRENCE_GOAL: f64 = 1.5;
/// The most steps of the recurrence that are taken.
const MAX_STEPS: f64 = 40.0;

/// log Γ, or one of its derivatives.
#[derive(Clone, Copy)]
pub(in crate::tape::enclosure) enum LogGammaDerivative<E> {
    Lgamma,
    /// With its order, which is a whole constant.
    Polygamma(E),
}

impl<E: Enclosure> LogGammaDerivative<E> {
    pub(super) fn of(self, x: E) -> E {
        let least = x.real_part().low();
        if least < 1.0 && (x.is_wide() || least < 0.0) {
            return self.by_recurrence(x);
        }

        match self {
            Self::Lgamma if x.is_wide() => stirling(x),
            Self::Lgamma => E::locally(Func::Lgamma, &[x]),
            Self::Polygamma(order) if x.is_wide() => polygamma_far_out(whole(order), x),
            Self::Polygamma(order) => E::locally(Func::Polygamma, &[order, x]),
        }
    }

    /// From its value further right, by Γ(x + 1) = x Γ(x).
    pub(in crate::tape::enclosure) fn by_recurrence(self, x: E) -> E {
        let least = x.real_part().low();
        let steps = (RECURRENCE_GOAL - least).ceil();
        if !(1.0..=MAX_STEPS).contains(&steps) {
            return E::unknown();
        }

        // A loose range may not move with its argument, and the recurrence would then never end.
        let moved = x + E::number(steps);
        if moved.real_part().low() < least + steps / 2.0 {
            return E::unknown();
        }

        let mut value = self.of(moved) - self.rise_from(x);
        for k in 1..steps as u32 {
            value = value - self.rise_from(x + E::number(k.into()));
        }
        value
    }

    /// Its value at x + 1 less that at x, which is the same derivative of log x.
    fn rise_from(self, x: E) -> E {
        match self {
            Self::Lgamma => x.ln_abs(),
            Self::Polygamma(order) => {
                let n = whole(order);
                -power(-x.recip(), n + 1) * rounded(factorial(n))
            }
        }
    }
}

fn whole<E: Enclosure>(order: E) -> u32 {
    order.real_part().mid().round() as u32
}

fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// log |Γ(x)|.
pub(super) fn lgamma<E: Enclosure>(x: E) -> E {
    LogGammaDerivative::Lgamma.of(x)
}

/// Γ(x), which left of zero has the sign of sin πx.
pub(super) fn gamma<E: Enclosure>(x: E) -> E {
    let magnitude = lgamma(x).exp();
    if is_positive(x) || x.real_part().low() >= 0.0 {
        magnitude
    } else {
        magnitude * sign(smooth(Func::Sin, x * rounded(PI)))
    }
}

/// log Γ(x) by Stirling's formula (DLMF §5.11), for a real part of 1 or more.
fn stirling<E: Enclosure>(x: E) -> E {
    stirling_formula(x) + binet(x)
}

fn stirling_formula<E: Enclosure>(x: E) -> E {
    (x - E::number(0.5)) * log(x) - x + rounded((2.0 * PI).ln() / 2.0)
}

/// log Γ(x) less Stirling's formula.
pub(super) fn lgamma_rest<E: Enclosure>(x: E) -> E {
    if x.real_part().low() >= LARGE {
        binet(x)
    } else {
        lgamma(x) - stirling_formula(x)
    }
}

/// Binet's function, log Γ less Stirling's formula: its first term, and the second as a bound on the rest.
fn binet<E: Enclosure>(x: E) -> E {
    x.recip() * rounded(1.0 / 12.0) + power(x.within_reciprocal(), 3) * rounded(1.0 / 360.0)
}

/// ψ⁽ⁿ⁾(x) = (−1)^(n+1) ((n − 1)!/xⁿ + n!/(2xⁿ⁺¹) + (n + 1)!/(12xⁿ⁺²) + …), with the third term as a bound on the rest
/// (DLMF §5.15). For n = 0 the first is −log x.
fn polygamma_far_out<E: Enclosure>(n: u32, x: E) -> E {
    let leading = if n == 0 {
        -x.ln_abs()
    } else {
        power(x.recip(), n) * rounded(factorial(n - 1))
    };
    let second = power(x.recip(), n + 1) * rounded(factorial(n) / 2.0);
    let rest = power(x.within_reciprocal(), n + 2) * rounded(factorial(n + 1) / 12.0);

    let sum = leading + second + rest;
    if n % 2 == 1 { sum } else { -sum }
}

/// log Γ(x + shift) − log Γ(x). For large x, the leading terms of Stirling's formula are cancelled beforehand.
pub(super) fn log_rising<E: Enclosure>(x: E, shift: E) -> E {
    let end = x + shift;
    if x.real_part().low() < 2.0 * shift.modulus().high() + LARGE {
        return lgamma(end) - lgamma(x);
    }

    let log_ratio = smooth(Func::Log1p, shift * x.recip());
    shift * x.ln_abs() + ((end - E::number(0.5)) * log_ratio - shift) + binet(end) - binet(x)
}
