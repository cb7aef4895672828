//! The rational normal form, and the numbers by which forms are known.

use std::rc::Rc;

use dashu_int::IBig;

use super::poly::{AtomId, Monomial, Poly};
use crate::real::Rational;

/// `number × monomial × poly × factors`.
///
/// A denominator is always a product of factors from one shared table. So a sum cancels by trial division, and a
/// polynomial is factored only when it first enters the table. A value is zero exactly when its number is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub number: Rational,
    /// Powers of atoms, which may be negative or fractional. The exponents are in fixed point, where `UNIT` is 1.
    pub monomial: Monomial,
    /// Primitive (no number or atom divides all its terms), and not divisible by a factor with a negative power.
    pub poly: Rc<Poly>,
    /// Powers of the table's factors. Their exponents are plain integers, and not in fixed point.
    pub factors: Monomial,
}

impl Form {
    pub(super) fn is_number(&self) -> bool {
        self.monomial.is_one() && self.poly.is_one() && self.factors.is_one()
    }

    /// The atom that this is, to the first power.
    pub(super) fn as_atom(&self) -> Option<AtomId> {
        let atom = self.monomial.as_atom()?;
        (self.number.is_one() && self.poly.is_one() && self.factors.is_one()).then_some(atom)
    }

    /// `multiple × monomial × poly`, as one polynomial.
    pub(super) fn multiplied_out(&self, multiple: &IBig) -> Poly {
        self.poly.scaled(multiple, &self.monomial).collect()
    }
}

/// Why a value has no form. Where several reasons meet, the first in this list is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unknown {
    /// It does not exist, as 1/0 and log(−1) do not.
    Undefined,
    /// It may exist, but no formula was found, or the normal form cannot hold it.
    Inexpressible,
    /// It is too large, or the work ran out. It may well have a formula.
    BeyondLimits,
}

/// A stored form, or one of the reasons for having none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(u32);

impl Id {
    const REASONS: [Unknown; 3] = [
        Unknown::Undefined,
        Unknown::Inexpressible,
        Unknown::BeyondLimits,
    ];
    /// An id less this is its place in the table. Ids 0 to 2 are the reasons, and share place 0, which holds a dummy.
    const OFFSET: u32 = Self::REASONS.len() as u32 - 1;

    pub(super) const ZERO: Self = Self::at(1);
    pub(super) const ONE: Self = Self::at(2);

    pub(super) const fn at(place: usize) -> Self {
        Self(place as u32 + Self::OFFSET)
    }

    pub(super) fn unknown(reason: Unknown) -> Self {
        Self(reason as u32)
    }

    /// Its place in the table of forms.
    pub(super) fn place(self) -> usize {
        self.0.saturating_sub(Self::OFFSET) as usize
    }

    pub(super) fn is_known(self) -> bool {
        self >= Self::ZERO
    }

    pub(super) fn why_unknown(self) -> Option<Unknown> {
        Self::REASONS.get(self.0 as usize).copied()
    }
}
