//! The exponential and the logarithm without branches or tables, so that loops over them vectorise.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Their relative error is at most this many roundings.
pub(crate) const ROUNDINGS: f64 = 6.0;
/// log 2 in two parts, of which the first multiplies any exponent exactly.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;
/// 1.5 × 2⁵². Adding it leaves a small number's nearest integer in the low bits.
const SHIFTER: f64 = 6_755_399_441_055_744.0;
const MANTISSA_BITS: u32 = 52;
const EXPONENT_BIAS: u64 = 1023;
/// Up to this, an exponential and its reciprocal are both normal numbers.
const LARGEST_ARGUMENT: f64 = 705.0;

/// The coefficients of r³, r⁵, … in 2 atanh r = 2r + 2r³/3 + 2r⁵/5 + ….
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
/// The series of exp, as far as it matters for an argument of (log 2)/2.
const INVERSE_FACTORIALS: [f64; 14] = {
    let mut table = [1.0; 14];
    let mut k = 1;
    while k < table.len() {
        table[k] = table[k - 1] / k as f64;
        k += 1;
    }
    table
};

/// Horner's rule, for coefficients that start from the constant. An indexed loop is sure to be unrolled in place, as a
/// fold is not.
#[inline(always)]
pub(super) fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let mut sum = coefficients[N - 1];
    for index in 1..N {
        sum = sum * x + coefficients[N - 1 - index];
    }
    sum
}

/// exp(x) = 2ᵏ exp(r), where r = x − k log 2 is at most (log 2)/2 in size (Cody and Waite, 1980).
///
/// Arguments beyond ±[`LARGEST_ARGUMENT`] are taken as that.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    let x = x.clamp(-LARGEST_ARGUMENT, LARGEST_ARGUMENT);
    let k_in_low_bits = x * LOG2_E + SHIFTER;
    let k = k_in_low_bits - SHIFTER;
    let rest = x - k * LN_2_HIGH - k * LN_2_LOW;

    let biased = k_in_low_bits.to_bits().wrapping_add(EXPONENT_BIAS);
    polynomial(&INVERSE_FACTORIALS, rest) * f64::from_bits(biased << MANTISSA_BITS)
}

/// log x = k log 2 + 2 atanh((m − 1)/(m + 1)), where x = 2ᵏ m and m is from 1/√2 to √2.
///
/// It is for positive normal numbers.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    let bits = x.to_bits();
    let exponent = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> MANTISSA_BITS;
    let mantissa = f64::from_bits(bits.wrapping_sub((exponent << MANTISSA_BITS).cast_unsigned()));
    // This is `exponent as f64`, for which many processors have no vector instruction.
    let k = f64::from_bits(SHIFTER.to_bits().wrapping_add_signed(exponent)) - SHIFTER;

    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = polynomial(&ATANH, ratio * ratio) * (ratio * ratio);
    k * LN_2_HIGH + (2.0 * ratio + (ratio * series + k * LN_2_LOW))
}
