//! Riemann's zeta function and its derivatives, by Euler–Maclaurin summation on power series in the argument.

use super::gamma::{add_asymptotic, asymptotic_start, bernoulli};
use crate::real::Real;

/// About the steps of arithmetic that each order takes in double precision.
const STEPS: usize = 1500;

/// The `order`-th derivative of ζ at `s`.
pub(crate) fn zeta<R: Real>(order: usize, s: &R) -> R {
    if !s.is_valid() || s.mid() < -20.0 {
        return R::invalid();
    }
    crate::budget::spend(STEPS * (order + 1));

    // Taylor coefficients in h of k^−(s + h).
    let power = |k: f64| {
        let log = -R::exact(k).ln();
        let mut series = vec![(log.clone() * s).exp()];
        (1..=order).for_each(|m| series.push(series[m - 1].clone() * &log / m as f64));
        series
    };
    let times_linear = |series: &[R], constant: R| -> Vec<R> {
        let term = |m: usize| {
            series[m].clone() * &constant
                + if m == 0 {
                    R::exact(0.0)
                } else {
                    series[m - 1].clone()
                }
        };
        (0..=order).map(term).collect()
    };
    let cut = asymptotic_start::<R>();
    let at_cut = power(cut);
    let head = s.total((1..cut as usize).map(|k| power(k as f64).swap_remove(order)));
    let integral = at_cut.iter().fold(R::exact(0.0), |previous, term| {
        (term.clone() * cut - previous) / (s.clone() - 1.0)
    });
    let leading = head + integral + at_cut[order].clone() * 0.5;
    let (mut series, mut factor) = (times_linear(&at_cut, s.clone()), R::exact(cut));
    let terms = bernoulli::<R>().zip(1..).map(|(b, k)| {
        let m = f64::from(2 * k);
        factor = factor.clone() / (m * (m - 1.0) * cut * cut);
        let term = b * &factor * &series[order];
        series = times_linear(&times_linear(&series, s.clone() + (m - 1.0)), s.clone() + m);
        term
    });
    (1..=order).fold(add_asymptotic(leading, terms), |value, m| value * m as f64)
}
