//! The exponential and the logarithm without branches or tables, so that loops over them vectorise.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Their relative error is at most this many roundings.
pub(crate) const ROUNDINGS: f64 = 6.0;
/// log 2 in two parts, of which the first multiplies any exponent exactly.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;
/// Adding this leaves a small number's nearest integer in the low bits.
const SHIFTER: f64 = 6_755_399_441_055_744.0;
const MANTISSA_BITS: u32 = 52;

/// The series of 2 atanh, from its second term.
const ATANH: [f64; 10] = [
    2.0 / 3.0,
    2.0 / 5.0,
    2.0 / 7.0,
    2.0 / 9.0,
    2.0 / 11.0,
    2.0 / 13.0,
    2.0 / 15.0,
    2.0 / 17.0,
    2.0 / 19.0,
    2.0 / 21.0,
];
const INVERSE_FACTORIALS: [f64; 14] = {
    let (mut table, mut k) = ([1.0; 14], 1);
    while k < table.len() {
        table[k] = table[k - 1] / k as f64;
        k += 1;
    }
    table
};

/// The coefficients start from the constant. An indexed loop is sure to be unrolled in place, as a fold is not.
#[inline(always)]
pub(super) fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let mut sum = coefficients[N - 1];
    for index in 1..N {
        sum = sum * x + coefficients[N - 1 - index];
    }
    sum
}

/// Arguments beyond ±705 are taken as that.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    let x = x.clamp(-705.0, 705.0);
    let shifted = x * LOG2_E + SHIFTER;
    let rest = x - (shifted - SHIFTER) * LN_2_HIGH - (shifted - SHIFTER) * LN_2_LOW;
    polynomial(&INVERSE_FACTORIALS, rest)
        * f64::from_bits(shifted.to_bits().wrapping_add(1023) << MANTISSA_BITS)
}

/// For positive normal numbers.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    let exponent = x
        .to_bits()
        .wrapping_sub(FRAC_1_SQRT_2.to_bits())
        .cast_signed()
        >> MANTISSA_BITS;
    let mantissa = f64::from_bits(
        x.to_bits()
            .wrapping_sub((exponent << MANTISSA_BITS).cast_unsigned()),
    );
    let whole = f64::from_bits(SHIFTER.to_bits().wrapping_add_signed(exponent)) - SHIFTER;
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = polynomial(&ATANH, ratio * ratio) * (ratio * ratio);
    whole * LN_2_HIGH + (2.0 * ratio + (ratio * series + whole * LN_2_LOW))
}
