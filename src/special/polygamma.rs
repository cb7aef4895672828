//! Polygamma functions of positive arguments in plain double precision, for the fast paths.
//!
//! ψ⁽ⁿ⁾(x) = (−1)^(n+1) n! Σₖ (x + k)^−(n+1). A fixed number of terms is added up, and the Euler–Maclaurin formula gives
//! the rest (DLMF §5.15).

use std::ops::Range;

use super::branchless::polynomial;

/// The highest order that is served.
pub(crate) const HIGHEST_ORDER: usize = 6;
/// The orders that curvature needs of log Γ. They have a shorter loop of their own.
const COMMON_ORDERS: usize = 3;
/// Arguments for which no power below overflows.
pub(crate) const RANGE: Range<f64> = 1e-30..1e30;

/// The terms that are added up. It is the same for every argument, so that there is no branch to stop vectorisation.
const SHIFT: usize = 10;
/// The Euler–Maclaurin corrections that reach double precision from [`SHIFT`] on.
const TERMS: usize = 12;

/// B₂, B₄, ….
const BERNOULLI: [f64; TERMS] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43867.0 / 798.0,
    -174611.0 / 330.0,
    854513.0 / 138.0,
    -236364091.0 / 2730.0,
];

/// `SERIES[n][k]` multiplies z^−(n + m) in Σⱼ (z + j)^−(n+1), where m = 2k + 2. It is Bₘ (n + 1)…(n + m − 1)/m!.
const SERIES: [[f64; TERMS]; HIGHEST_ORDER + 1] = {
    let mut table = [[0.0; TERMS]; HIGHEST_ORDER + 1];
    let mut order = 0;
    while order <= HIGHEST_ORDER {
        table[order] = series_of_order(order as f64);
        order += 1;
    }
    table
};

const fn series_of_order(n: f64) -> [f64; TERMS] {
    let mut series = [0.0; TERMS];
    let mut weight = 1.0;
    let mut k = 0;
    while k < TERMS {
        let m = (2 * k + 2) as f64;
        let new_factors = if k == 0 {
            n + 1.0
        } else {
            (n + m - 1.0) * (n + m - 2.0)
        };
        weight *= new_factors / (m * (m - 1.0));
        series[k] = BERNOULLI[k] * weight;
        k += 1;
    }
    series
}

/// (−1)^(n+1) n!.
const SIGNED_FACTORIAL: [f64; HIGHEST_ORDER + 1] = [-1.0, 1.0, -2.0, 6.0, -24.0, 120.0, -720.0];

/// A bound on the relative error. All the terms are of one sign, and each order adds a factor to every power.
pub(crate) fn relative_error(order: usize) -> f64 {
    (4 + 2 * order) as f64 * f64::EPSILON
}

/// ψ′(x) to ψ⁽ᴺ⁾(x) in one pass.
#[inline(always)]
pub(crate) fn polygammas<const N: usize>(x: f64) -> [f64; N] {
    // The sums from x + SHIFT on.
    let inverse = 1.0 / (x + SHIFT as f64);
    let square = inverse * inverse;
    let mut sums = [0.0; N];
    let mut power = 1.0;
    for (sum, order) in sums.iter_mut().zip(1..) {
        power *= inverse;
        let series = polynomial(&SERIES[order], square) * square;
        *sum = power * (series + 0.5 * inverse + 1.0 / order as f64);
    }

    // The terms before that, smallest first. They go in pairs, since one division gives two reciprocals.
    for pair in (0..SHIFT / 2).rev() {
        let near = x + (2 * pair) as f64;
        let far = x + (2 * pair + 1) as f64;
        let over_both = 1.0 / (near * far);
        let over_far = over_both * near;
        let over_near = over_both * far;

        let mut far_power = over_far;
        let mut near_power = over_near;
        for sum in &mut sums {
            far_power *= over_far;
            near_power *= over_near;
            *sum += far_power + near_power;
        }
    }

    for index in 0..N {
        sums[index] *= SIGNED_FACTORIAL[index + 1];
    }
    sums
}

/// ψ⁽ⁿ⁾(x), for an order from 1 to [`HIGHEST_ORDER`].
pub(crate) fn polygamma(order: usize, x: f64) -> f64 {
    if order <= COMMON_ORDERS {
        polygammas::<COMMON_ORDERS>(x)[order - 1]
    } else {
        polygammas::<HIGHEST_ORDER>(x)[order - 1]
    }
}
