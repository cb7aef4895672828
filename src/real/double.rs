//! The bits of a double.

/// The bits that a double stores of its significand, below its exponent.
pub(super) const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// What is added to an exponent to store it.
const BIAS: i32 = f64::MAX_EXP - 1;
/// The stored exponent of an infinity, which has all its bits set.
const STORED_INFINITY: u16 = 0x7ff;

/// 2 to a whole power, which is zero or infinite beyond the normal doubles.
#[inline]
pub(crate) fn power_of_two(exponent: f64) -> f64 {
    let stored = (exponent + f64::from(BIAS)).clamp(0.0, STORED_INFINITY.into());
    f64::from_bits((stored as u64) << FRACTION_BITS)
}

/// The binary exponent of a finite number.
#[inline(always)]
pub(crate) fn exponent_of(value: f64) -> f64 {
    let stored = value.to_bits() >> FRACTION_BITS & u64::from(STORED_INFINITY);
    f64::from(stored as i32 - BIAS)
}

/// How many of the last bits of the significand are zero. A power of two has [`FRACTION_BITS`].
#[inline(always)]
pub(super) fn spare_bits(value: f64) -> u32 {
    (value.to_bits() | 1 << FRACTION_BITS).trailing_zeros()
}
