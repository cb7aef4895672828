//! The incomplete gamma and beta functions as Taylor polynomials in their shapes.
//!
//! Each is found from whichever tail is the smaller, so that derivatives keep their digits where the value is near 1.

use super::taylor::{Taylor, continued_fraction, term_ratio_series};
use crate::real::Real;

/// Legendre's fraction takes about bits²/(32x) levels, and the series that stands in for it loses about 1.5x bits.
/// They meet at this x for each bit.
const FRACTION_START_PER_BIT: f64 = 1.0 / 16.0;

/// The smaller of the two tails of a distribution, or one that is not far below 1.
pub(crate) enum Tail<R> {
    Lower(Taylor<R>),
    Upper(Taylor<R>),
}

impl<R: Real> Tail<R> {
    pub(crate) fn lower(self) -> Taylor<R> {
        match self {
            Self::Lower(tail) => tail,
            Self::Upper(tail) => -tail + 1.0,
        }
    }
}

fn is_positive<R: Real>(shape: &Taylor<R>) -> bool {
    shape.value().sign().is_some_and(|sign| sign.is_gt())
}

/// P(a, x) by its series (DLMF 8.7.1), or Q(a, x) by the even part of Legendre's fraction (8.9.2).
pub(crate) fn incomplete_gamma<R: Real>(a: &Taylor<R>, x: &R) -> Tail<R> {
    if !is_positive(a) || x.mid_sign().is_lt() {
        return Tail::Lower(Taylor::invalid());
    }
    if x.is_zero() {
        return Tail::Lower(Taylor::exact(0.0));
    }

    // xᵃ exp(−x)/Γ(a + 1), which has no pole at a = 0.
    let log_front = a.clone().scaled(&x.ln()).shifted(&-x.clone()) - (a.clone() + 1.0).lgamma();
    let fraction_start = FRACTION_START_PER_BIT * R::bits() as f64;
    if x.mid() < fraction_start.max(a.value().mid() + 1.0) {
        let series = term_ratio_series(0.0, |k| Taylor::constant(x.clone()) / (a.clone() + k));
        return Tail::Lower(log_front.exp() * series);
    }

    let excess = (-a.clone()).shifted(x) + 1.0;
    let fraction = continued_fraction(excess.clone(), |k| {
        [(a.clone() - k) * k, excess.clone() + 2.0 * k]
    });
    Tail::Upper(log_front.exp() * a * fraction)
}

/// Iₓ(a, b), or its complement I₁₋ₓ(b, a).
pub(crate) fn incomplete_beta<R: Real>(a: &Taylor<R>, b: &Taylor<R>, x: &R) -> Tail<R> {
    if !is_positive(a) || !is_positive(b) {
        return Tail::Lower(Taylor::invalid());
    }

    let complement = R::exact(1.0) - x;
    let first = a.value().mid() + 1.0;
    if x.mid() * (first + b.value().mid() + 1.0) < first {
        Tail::Lower(beta_lower_tail(a, b, x, &complement))
    } else {
        Tail::Upper(beta_lower_tail(b, a, &complement, x))
    }
}

/// Iₓ(a, b) = xᵃ (1 − x)ᵇ/(a B(a, b)) · 1/(1 + d₁/(1 + d₂/(1 + …))), DLMF 8.17.22, two levels at a time.
fn beta_lower_tail<R: Real>(a: &Taylor<R>, b: &Taylor<R>, x: &R, complement: &R) -> Taylor<R> {
    if x.is_zero() {
        return Taylor::exact(0.0);
    }
    if x.mid_sign().is_lt() {
        return Taylor::invalid();
    }

    let sum = a.clone() + b;
    let log_complement = if x.mid() < 0.5 {
        (-x.clone()).ln_1p()
    } else {
        complement.ln()
    };
    let log_powers = a.clone().scaled(&x.ln()) + b.clone().scaled(&log_complement);
    // a B(a, b) = Γ(a + 1) Γ(b + 1)/(b Γ(a + b)), and Γ(a + b) is raised too, so that small shapes meet no pole.
    let log_gamma = |shape: &Taylor<R>| (shape.clone() + 1.0).lgamma();
    let front = (log_powers + log_gamma(&sum) - log_gamma(a) - log_gamma(b)).exp() * b / &sum;

    // Minus d₂ₘ₊₁.
    let mut odd = sum.clone().scaled(x) / (a.clone() + 1.0);
    let fraction = continued_fraction(-odd.clone() + 1.0, |m| {
        let middle = a.clone() + 2.0 * m;
        let even = ((b.clone() - m) * m).scaled(x) / &middle / (middle.clone() - 1.0);
        let numerator = odd.clone() * &even;

        odd = ((a.clone() + m) * (sum.clone() + m)).scaled(x) / &middle / (middle + 1.0);
        [numerator, even - &odd + 1.0]
    });
    front * fraction
}
