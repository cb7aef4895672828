//! Polygamma functions of positive arguments in plain double precision, for the fast paths.

use std::ops::Range;

pub(crate) const HIGHEST_ORDER: usize = 6;
/// Arguments for which no power below overflows.
pub(crate) const RANGE: Range<f64> = 1e-30..1e30;
/// Every argument is shifted by this much, so that there is no branch to stop vectorisation.
const SHIFT: usize = 10;
const BERNOULLI: [f64; 12] = [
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

/// `SERIES[n][k]` multiplies z^−(n + 2k + 2) in the expansion of ζ(n + 1, z).
const SERIES: [[f64; 12]; HIGHEST_ORDER + 1] = {
    let mut table = [[0.0; 12]; HIGHEST_ORDER + 1];
    let mut order = 0;
    while order <= HIGHEST_ORDER {
        let (mut k, mut factor) = (0, 1.0);
        while k < 12 {
            let (n, m) = (order as f64, (2 * k + 2) as f64);
            factor *= if k == 0 {
                n + 1.0
            } else {
                (n + m - 1.0) * (n + m - 2.0)
            } / (m * (m - 1.0));
            table[order][k] = BERNOULLI[k] * factor;
            k += 1;
        }
        order += 1;
    }
    table
};
const SIGNED_FACTORIAL: [f64; HIGHEST_ORDER + 1] = [-1.0, 1.0, -2.0, 6.0, -24.0, 120.0, -720.0];

pub(crate) fn relative_error(order: usize) -> f64 {
    (4 + 2 * order) as f64 * f64::EPSILON
}

/// ψ′(x) to ψ⁽ᴺ⁾(x) in one pass.
#[inline(always)]
pub(crate) fn polygammas<const N: usize>(x: f64) -> [f64; N] {
    let inverse = 1.0 / (x + SHIFT as f64);
    let square = inverse * inverse;
    let mut sums = [0.0; N];
    let mut power = 1.0;
    for (sum, order) in sums.iter_mut().zip(1..) {
        power *= inverse;
        let series = super::branchless::polynomial(&SERIES[order], square) * square;
        *sum = power * (series + 0.5 * inverse + 1.0 / order as f64);
    }
    for pair in (0..SHIFT / 2).rev() {
        // One division gives two reciprocals.
        let (near, far) = (x + (2 * pair) as f64, x + (2 * pair + 1) as f64);
        let both = 1.0 / (near * far);
        let (a, b) = (both * near, both * far);
        let (mut power_a, mut power_b) = (a, b);
        for sum in &mut sums {
            (power_a, power_b) = (power_a * a, power_b * b);
            *sum += power_a + power_b;
        }
    }
    for index in 0..N {
        sums[index] *= SIGNED_FACTORIAL[index + 1];
    }
    sums
}

pub(crate) fn polygamma(order: usize, x: f64) -> f64 {
    if order <= 3 {
        polygammas::<3>(x)[order - 1]
    } else {
        polygammas::<HIGHEST_ORDER>(x)[order - 1]
    }
}
