//! Elementary functions in fixed point, which is several times faster than general big floats.
//!
//! A number is an integer times 2^−`bits`. Results are within a few thousand units, so callers add guard bits. The
//! methods are the usual ones (Brent and Zimmermann, *Modern Computer Arithmetic*, chapter 4).

use std::sync::LazyLock;

use dashu_int::IBig;

/// The most bits that are served.
pub(super) const MAX_BITS: usize = 4096;
/// log 2 is stored to this many more, which is enough for any multiple of it that a binary exponent can be.
const EXPONENT_BITS: usize = 64;

/// log 2 = 2 atanh(1/3) = Σ 2/(k 3ᵏ), over odd k.
static LN_2: LazyLock<IBig> = LazyLock::new(|| {
    /// Each of the terms, which are fewer than 2¹⁶, is cut off by up to a unit.
    const GUARD_BITS: usize = 16;

    let mut power = (IBig::from(2) << (MAX_BITS + EXPONENT_BITS + GUARD_BITS)) / 3u8;
    let mut sum = IBig::ZERO;
    let mut k = 1u32;
    while !power.is_zero() {
        sum += &power / k;
        power /= 9u8;
        k += 2;
    }
    sum >> GUARD_BITS
});

/// `multiple` × log 2.
pub(super) fn ln_2(multiple: isize, bits: usize) -> IBig {
    ((&*LN_2 >> (MAX_BITS - bits)) * multiple) >> EXPONENT_BITS
}

/// exp(x) − 1, for |x| below 1.
pub(super) fn exp_m1(x: &IBig, bits: usize) -> IBig {
    // Read with `halvings` more bits, the same integer is x/2^halvings, on which the series converges faster.
    let halvings = bits.isqrt() / 2;
    let finer = bits + halvings;

    let mut term = x.clone();
    let mut sum = x.clone();
    for k in 2u32.. {
        term = ((term * x) >> finer) / k;
        if term.is_zero() {
            break;
        }
        sum += &term;
    }

    // If u = exp(t) − 1, then exp(2t) − 1 = u² + 2u.
    for _ in 0..halvings {
        sum = IBig::from(sum.sqr() >> finer) + (sum << 1);
    }
    sum >> halvings
}

#[derive(Clone, Copy)]
pub(super) enum Wave {
    Sine,
    Cosine,
}

/// The sine or the cosine by its Taylor series, for |x| up to about π.
pub(super) fn wave(x: &IBig, wave: Wave, bits: usize) -> IBig {
    let square = IBig::from(x.sqr() >> bits);
    let (mut term, next_degree) = match wave {
        Wave::Sine => (x.clone(), 3u32),
        Wave::Cosine => (IBig::ONE << bits, 2),
    };

    let mut sum = term.clone();
    for k in (next_degree..).step_by(2) {
        term = -((term * &square) >> bits) / (k * (k - 1));
        if term.is_zero() {
            break;
        }
        sum += &term;
    }
    sum
}

/// log(1 + x), for x between −1/2 and 1, by correcting a `guess` that is right to double precision.
pub(super) fn ln_1p(x: &IBig, guess: f64, bits: usize) -> IBig {
    /// The guess is cut to this many bits, which an `i64` holds.
    const GUESS_BITS: usize = 60;
    /// The guess is right to about 50 bits, so each term of the correction surely gains this many.
    const BITS_PER_TERM: usize = 45;

    let guess = IBig::from((guess * (1u64 << GUESS_BITS) as f64) as i64) << (bits - GUESS_BITS);

    // (1 + x) exp(−guess) = 1 + rest, and log(1 + rest) is the correction.
    let undone = exp_m1(&-&guess, bits);
    let rest = x + &undone + ((x * &undone) >> bits);

    let mut power = rest.clone();
    let mut sum = guess + &rest;
    for k in 2..bits / BITS_PER_TERM + 2 {
        power = -((power * &rest) >> bits);
        sum += &power / k;
    }
    sum
}
