//! Riemann's zeta function and its derivatives, by Euler–Maclaurin summation (DLMF §25.2(iii)).
//!
//! With N the cut,
//!
//! ```text
//! ζ(s) = Σ k⁻ˢ over k < N  +  N¹⁻ˢ/(s − 1)  +  N⁻ˢ/2  +  Σ Bₘ/m! · s(s + 1)…(s + m − 2) N^(1−s−m) over even m.
//! ```
//!
//! For a derivative, s + h is put for s, and each term is carried as a power series in h.

use super::series::{add_asymptotic, asymptotic_start, bernoulli};
use crate::budget;
use crate::real::Real;

/// About the steps of arithmetic that each order takes in double precision.
const STEPS_PER_ORDER: usize = 1500;
/// Further left the terms cancel too much, and the reflection formula would be needed.
const LEAST_ARGUMENT: f64 = -20.0;

/// The `order`-th derivative of ζ at `s`.
pub(crate) fn zeta<R: Real>(order: usize, s: &R) -> R {
    if !s.is_valid() || s.mid() < LEAST_ARGUMENT {
        return R::invalid();
    }
    budget::spend(STEPS_PER_ORDER * (order + 1));

    let cut = asymptotic_start::<R>();
    let at_cut = power_series(cut, s, order);
    let term = |k: usize| power_series(k as f64, s, order).swap_remove(order);
    let head = s.total((1..cut as usize).map(term));

    // Long division by (s − 1) + h gives one coefficient from the one before.
    let integral = at_cut.iter().fold(R::exact(0.0), |previous, coefficient| {
        (coefficient.clone() * cut - previous) / (s.clone() - 1.0)
    });
    let leading = head + integral + at_cut[order].clone() * 0.5;

    let mut rising = times_linear(&at_cut, s.clone());
    let mut weight = R::exact(cut);
    let corrections = bernoulli::<R>().map(|(m, bernoulli)| {
        weight = weight.clone() / (m * (m - 1.0) * cut * cut);
        let correction = bernoulli * &weight * &rising[order];
        rising = times_linear(&times_linear(&rising, s.clone() + (m - 1.0)), s.clone() + m);
        correction
    });

    let coefficient = add_asymptotic(leading, corrections);
    (1..=order).fold(coefficient, |value, m| value * m as f64)
}

/// The Taylor coefficients in h of k^−(s + h), up to `order`.
fn power_series<R: Real>(k: f64, s: &R, order: usize) -> Vec<R> {
    let log = -R::exact(k).ln();
    let mut series = vec![(log.clone() * s).exp()];
    for m in 1..=order {
        series.push(series[m - 1].clone() * &log / m as f64);
    }
    series
}

/// `series` times (`constant` + h), to the same order.
fn times_linear<R: Real>(series: &[R], constant: R) -> Vec<R> {
    let zero = R::exact(0.0);
    let shifted = std::iter::once(&zero).chain(series);
    series
        .iter()
        .zip(shifted)
        .map(|(own, before)| own.clone() * &constant + before)
        .collect()
}
