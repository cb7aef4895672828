//! Images of polynomials in one variable modulo a prime, for quick proofs that one does not divide another.
//!
//! Taking an image respects products. So if the images have no common factor, and neither has lost its leading term,
//! the polynomials have no common factor in that variable.

use dashu_int::IBig;

use super::monomial::{AtomId, UNIT};
use super::polynomial::Poly;
use crate::numeric::Random;

/// Small enough for a product and a sum of residues to fit 64 bits.
const PRIME: u64 = (1 << 31) - 1;
/// An image is dense, so it is not formed beyond this degree.
const MAX_DEGREE: i32 = 256;

/// `base`^`exponent` modulo the prime, by repeated squaring.
fn power(base: u64, exponent: u64) -> u64 {
    match exponent {
        0 => 1,
        1 => base,
        _ if exponent.is_multiple_of(2) => power(base * base % PRIME, exponent / 2),
        _ => power(base * base % PRIME, exponent / 2) * base % PRIME,
    }
}

/// `number` modulo the prime, from 0 up.
fn residue(number: &IBig) -> Option<u64> {
    let small = i64::try_from(number).or_else(|_| i64::try_from(number % IBig::from(PRIME)));
    Some(small.ok()?.rem_euclid(PRIME as i64) as u64)
}

/// The pseudo-random value that an atom is given.
fn value_of(atom: AtomId) -> u64 {
    Random::new(atom.into()).bits() % PRIME
}

/// Coefficients from the lowest power up. The last is not zero.
#[derive(Clone)]
pub(super) struct Image(Vec<u64>);

impl Image {
    /// `poly` in the power `step` of `atom`, with fixed values for the other atoms. `None` if one of those has a
    /// fractional power, the degree is too high, or the leading coefficient vanishes.
    pub(super) fn of(poly: &Poly, atom: AtomId, step: i32) -> Option<Self> {
        let mut dense: Vec<u64> = Vec::new();
        for term in &poly.terms {
            let mut value = residue(&term.coefficient)?;
            let mut degree = 0;
            for own in term.monomial.iter() {
                if own.base == atom && own.exponent % step == 0 && own.exponent / step <= MAX_DEGREE
                {
                    degree = usize::try_from(own.exponent / step).ok()?;
                } else if own.base != atom && own.exponent % UNIT == 0 {
                    value = value * power(value_of(own.base), (own.exponent / UNIT) as u64) % PRIME;
                } else {
                    return None;
                }
            }

            dense.resize(dense.len().max(degree + 1), 0);
            dense[degree] = (dense[degree] + value) % PRIME;
        }
        (*dense.last()? != 0).then_some(Self(dense))
    }

    pub(super) fn divides_exactly_by(self, divisor: &Self) -> bool {
        self.pseudo_remainder(divisor).0.is_empty()
    }

    /// Whether their greatest common divisor has a positive degree, by Euclid's algorithm.
    pub(super) fn has_common_factor_with(self, other: Self) -> bool {
        let mut dividend = self;
        let mut divisor = other;
        while !divisor.0.is_empty() {
            let remainder = dividend.pseudo_remainder(&divisor);
            dividend = std::mem::replace(&mut divisor, remainder);
        }
        dividend.0.len() > 1
    }

    /// A multiple of the remainder, which needs no inverse of the leading coefficient.
    fn pseudo_remainder(self, Self(divisor): &Self) -> Self {
        let Self(mut dividend) = self;
        let lead = divisor[divisor.len() - 1];

        while dividend.len() >= divisor.len() || dividend.last() == Some(&0) {
            let top = dividend.pop().unwrap_or(0);
            if top == 0 {
                continue;
            }

            // dividend ← lead·dividend − top·x^offset·divisor, in which the term that was popped cancels.
            let offset = dividend.len() + 1 - divisor.len();
            for value in &mut dividend {
                *value = *value * lead % PRIME;
            }
            for (value, own) in dividend[offset..].iter_mut().zip(divisor) {
                *value = (*value + (PRIME - top) * own) % PRIME;
            }
        }
        Self(dividend)
    }
}
