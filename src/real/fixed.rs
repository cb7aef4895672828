//! Elementary functions in fixed point, which is several times faster than general big floats.
//!
//! A number is an integer times 2^−`bits`. Results are within a few thousand units, so callers add guard bits.

use std::sync::LazyLock;

use dashu_int::IBig;

/// The most bits that are served.
pub(super) const MAX_BITS: usize = 4096;
/// Enough for any multiple of log 2 that a binary exponent can be.
const EXTRA: usize = 64;

/// log 2 = 2 atanh(1/3).
static LN_2: LazyLock<IBig> = LazyLock::new(|| {
    let powers = std::iter::successors(
        Some((IBig::from(2) << (MAX_BITS + EXTRA + 16)) / 3u8),
        |power| Some(power / 9u8),
    );
    powers
        .take_while(|power| !power.is_zero())
        .zip((1u32..).step_by(2))
        .map(|(power, k)| power / k)
        .sum::<IBig>()
        >> 16
});

/// `multiple` × log 2.
pub(super) fn ln_2(multiple: i64, bits: usize) -> IBig {
    ((&*LN_2 >> (MAX_BITS - bits)) * multiple) >> EXTRA
}

/// exp(x) − 1, for |x| below 1.
pub(super) fn exp_m1(x: &IBig, bits: usize) -> IBig {
    // The series runs on x/2^halvings, with that many more bits, and doubling formulas undo it.
    let halvings = bits.isqrt() / 2;
    let (mut term, mut sum, fine) = (x.clone(), x.clone(), bits + halvings);
    for k in 2u32.. {
        term = ((term * x) >> fine) / k;
        if term.is_zero() {
            break;
        }
        sum += &term;
    }
    (0..halvings).fold(sum, |sum, _| IBig::from(sum.sqr() >> fine) + (sum << 1)) >> halvings
}

/// The sine or the cosine, for |x| up to about π.
pub(super) fn wave(x: &IBig, is_sine: bool, bits: usize) -> IBig {
    let (square, mut term) = (
        IBig::from(x.sqr() >> bits),
        if is_sine {
            x.clone()
        } else {
            IBig::ONE << bits
        },
    );
    let mut sum = term.clone();
    for k in (2 + u32::from(is_sine)..).step_by(2) {
        term = -((term * &square) >> bits) / (k * (k - 1));
        if term.is_zero() {
            break;
        }
        sum += &term;
    }
    sum
}

/// log(1 + x), for x between −1/2 and 1, given its value as a double.
pub(super) fn ln_1p(x: &IBig, guess: f64, bits: usize) -> IBig {
    let guess = IBig::from((guess * 2f64.powi(60)) as i64) << (bits - 60);
    let back = exp_m1(&-&guess, bits);
    // (1 + x) exp(−guess) = 1 + rest, which is within 2^−50 of 1.
    let rest = x + &back + ((x * &back) >> bits);
    let (mut power, mut sum) = (rest.clone(), guess + &rest);
    for k in 2..bits as u32 / 45 + 2 {
        power = -((power * &rest) >> bits);
        sum += &power / k;
    }
    sum
}
