//! Products of powers of numbered things.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::expr::rational;
use crate::real::Rational;

/// An atom's index in the algebra's table of atoms.
pub(in crate::algebra) type AtomId = u32;

/// The exponents of atoms are in fixed point, and this stands for 1. It is 2⁴·3²·5²·7, so that a positive atom can
/// have any of the usual roots.
pub(in crate::algebra) const UNIT: i32 = 25_200;

/// The exponent that a fixed-point one stands for.
pub(in crate::algebra) fn exponent_value(exponent: i32) -> Rational {
    rational(exponent.into(), UNIT.unsigned_abs().into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::algebra) struct Power {
    /// An atom, or in the factors of a form, an index into the table of factors.
    pub base: u32,
    pub exponent: i32,
}

/// Powers in increasing order of their bases. No exponent is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::algebra) struct Monomial {
    pub powers: SmallVec<[Power; 4]>,
}

/// The exponent of `base` at the front of `powers`, which is then stepped over.
#[inline]
fn take_exponent(powers: &mut &[Power], base: u32) -> i32 {
    match *powers {
        [first, rest @ ..] if first.base == base => {
            *powers = rest;
            first.exponent
        }
        _ => 0,
    }
}

impl Monomial {
    pub(in crate::algebra) fn one() -> Self {
        Self::default()
    }

    pub(in crate::algebra) fn of(base: u32, exponent: i32) -> Self {
        let mut monomial = Self::one();
        if exponent != 0 {
            monomial.powers.push(Power { base, exponent });
        }
        monomial
    }

    pub(in crate::algebra) fn iter(&self) -> impl Iterator<Item = Power> + Clone {
        self.powers.iter().copied()
    }

    pub(in crate::algebra) fn bases(&self) -> impl Iterator<Item = u32> {
        self.iter().map(|power| power.base)
    }

    pub(in crate::algebra) fn exponent(&self, base: u32) -> i32 {
        let power = self.iter().find(|power| power.base == base);
        power.map_or(0, |power| power.exponent)
    }

    /// The atom that this is, to the first power.
    pub(in crate::algebra) fn as_atom(&self) -> Option<AtomId> {
        match self.powers.as_slice() {
            [only] if only.exponent == UNIT => Some(only.base),
            _ => None,
        }
    }

    pub(in crate::algebra) fn is_one(&self) -> bool {
        self.powers.is_empty()
    }

    pub(in crate::algebra) fn has_negative(&self) -> bool {
        self.iter().any(|power| power.exponent < 0)
    }

    pub(in crate::algebra) fn divides(&self, other: &Self) -> bool {
        self.iter()
            .all(|power| other.exponent(power.base) >= power.exponent)
    }

    /// Combines the two exponents of each base that occurs in either.
    #[inline]
    pub(in crate::algebra) fn merge(
        &self,
        other: &Self,
        combine: impl Fn(i32, i32) -> i32,
    ) -> Self {
        let next_base = |powers: &[Power]| powers.first().map_or(u32::MAX, |power| power.base);
        let mut left = self.powers.as_slice();
        let mut right = other.powers.as_slice();
        let mut powers = SmallVec::new();

        while !left.is_empty() || !right.is_empty() {
            let base = next_base(left).min(next_base(right));
            let exponent = combine(
                take_exponent(&mut left, base),
                take_exponent(&mut right, base),
            );
            if exponent != 0 {
                powers.push(Power { base, exponent });
            }
        }
        Self { powers }
    }

    /// Exponents saturate, and a form with one so large is then given up.
    pub(in crate::algebra) fn times(&self, other: &Self) -> Self {
        self.merge(other, i32::saturating_add)
    }

    pub(in crate::algebra) fn over(&self, other: &Self) -> Self {
        self.merge(other, i32::saturating_sub)
    }

    pub(in crate::algebra) fn pow(&self, exponent: i32) -> Self {
        self.merge(&Self::one(), |own, _| own.saturating_mul(exponent))
    }

    /// The lower exponent of each base.
    pub(in crate::algebra) fn gcd(&self, other: &Self) -> Self {
        self.merge(other, i32::min)
    }

    /// Only its powers with negative exponents, which stay negative.
    pub(in crate::algebra) fn negative_powers(&self) -> Self {
        self.gcd(&Self::one())
    }

    pub(in crate::algebra) fn filter(&self, keep: impl Fn(u32) -> bool) -> Self {
        self.iter().filter(|power| keep(power.base)).collect()
    }
}

/// The powers must be in order already.
impl FromIterator<Power> for Monomial {
    fn from_iter<I: IntoIterator<Item = Power>>(powers: I) -> Self {
        Self {
            powers: powers.into_iter().collect(),
        }
    }
}

impl Ord for Monomial {
    /// Lexicographic, with earlier atoms weighing more.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let mut left = &self.powers[..];
        let mut right = &other.powers[..];
        while let ([a, after_a @ ..], [b, after_b @ ..]) = (left, right)
            && a == b
        {
            left = after_a;
            right = after_b;
        }

        // A base that only one of them has, has the exponent 0 in the other.
        match (left.first(), right.first()) {
            (Some(a), Some(b)) if a.base == b.base => a.exponent.cmp(&b.exponent),
            (Some(a), b) if b.is_none_or(|b| a.base < b.base) => a.exponent.cmp(&0),
            (_, Some(b)) => 0.cmp(&b.exponent),
            _ => Ordering::Equal,
        }
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
