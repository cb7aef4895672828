//! The coefficients of a series: sums of raised-precision numbers times whole powers of atoms.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::real::{Big, Field, Real};

/// A ball around zero is taken for zero if its radius is this many bits below the terms that cancelled.
pub(super) const CANCELLED_BITS: f64 = 80.0;
/// A number is recognised as a fraction whose numerator and denominator are at most this.
const MAX_FRACTION_PART: f64 = 1e7;

/// The place of an atom in [`Atoms`](super::atoms::Atoms).
pub(super) type AtomId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Power {
    pub atom: AtomId,
    pub exponent: i64,
}

/// A product of powers, in the order of their atoms. No exponent is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Monomial(SmallVec<[Power; 2]>);

impl Monomial {
    pub(super) fn of(atom: AtomId, exponent: i64) -> Self {
        Self::from_iter([Power { atom, exponent }])
    }

    pub(super) fn powers(&self) -> &[Power] {
        &self.0
    }

    pub(super) fn is_one(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn exponent(&self, atom: AtomId) -> i64 {
        let power = self.0.iter().find(|power| power.atom == atom);
        power.map_or(0, |power| power.exponent)
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        if other.is_one() {
            return self.clone();
        }
        self.merge(other, |own, theirs| own + theirs)
    }

    pub(super) fn over(&self, other: &Self) -> Self {
        self.merge(other, |own, theirs| own - theirs)
    }

    pub(super) fn pow(&self, exponent: i64) -> Self {
        self.merge(self, |own, _| own * exponent)
    }

    pub(super) fn without(&self, atom: AtomId) -> Self {
        self.filter(|power| power.atom != atom)
    }

    pub(super) fn filter(&self, keep: impl Fn(&Power) -> bool) -> Self {
        self.0.iter().copied().filter(keep).collect()
    }

    /// Applies `operation` to the two exponents of each atom that either has.
    pub(super) fn merge(&self, other: &Self, operation: impl Fn(i64, i64) -> i64) -> Self {
        let all = self.0.iter().chain(&other.0);
        let mut atoms: SmallVec<[AtomId; 8]> = all.map(|power| power.atom).collect();
        atoms.sort_unstable();
        atoms.dedup();

        let merged = |atom| Power {
            atom,
            exponent: operation(self.exponent(atom), other.exponent(atom)),
        };
        atoms.into_iter().map(merged).collect()
    }
}

impl FromIterator<Power> for Monomial {
    /// The powers must be in the order of their atoms.
    fn from_iter<I: IntoIterator<Item = Power>>(powers: I) -> Self {
        let kept = powers.into_iter().filter(|power| power.exponent != 0);
        Self(kept.collect())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub number: Big,
    pub monomial: Monomial,
}

/// A sum of terms, in the order of their monomials, which are distinct.
#[derive(Clone, Debug, Default)]
pub(super) struct Polynomial(Vec<Term>);

impl From<Term> for Polynomial {
    fn from(term: Term) -> Self {
        let mut polynomial = Self::default();
        polynomial.add_term(term);
        polynomial
    }
}

impl From<Big> for Polynomial {
    fn from(number: Big) -> Self {
        let monomial = Monomial::default();
        Term { number, monomial }.into()
    }
}

impl From<f64> for Polynomial {
    fn from(number: f64) -> Self {
        Big::exact(number).into()
    }
}

impl From<Monomial> for Polynomial {
    fn from(monomial: Monomial) -> Self {
        let number = Big::exact(1.0);
        Term { number, monomial }.into()
    }
}

impl Polynomial {
    pub(super) fn terms(&self) -> &[Term] {
        &self.0
    }

    pub(super) fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn as_number(&self) -> Option<Big> {
        match self.terms() {
            [] => Some(Big::exact(0.0)),
            [term] if term.monomial.is_one() => Some(term.number.clone()),
            _ => None,
        }
    }

    pub(super) fn as_fraction(&self) -> Option<Fraction> {
        Fraction::of(&self.as_number()?)
    }

    pub(super) fn as_integer(&self) -> Option<i64> {
        let fraction = self.as_fraction()?;
        (fraction.denominator == 1).then_some(fraction.numerator)
    }

    pub(super) fn atoms(&self) -> impl Iterator<Item = AtomId> {
        let powers = self.0.iter().flat_map(|term| term.monomial.powers());
        powers.map(|power| power.atom)
    }

    pub(super) fn add_term(&mut self, term: Term) {
        if term.number.is_zero() {
            return;
        }

        let place = self
            .0
            .binary_search_by(|own| own.monomial.cmp(&term.monomial));
        match place {
            Err(place) => self.0.insert(place, term),
            Ok(place) => {
                let size = term.number.log2_size();
                let sum = term.number + &self.0[place].number;
                if has_cancelled(&sum, size) {
                    self.0.remove(place);
                } else {
                    self.0[place].number = sum;
                }
            }
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        for term in other.terms() {
            self.add_term(term.clone());
        }
    }

    pub(super) fn add_product(&mut self, first: &Self, second: &Self) {
        for left in first.terms() {
            for right in second.terms() {
                self.add_term(Term {
                    number: left.number.clone() * &right.number,
                    monomial: left.monomial.times(&right.monomial),
                });
            }
        }
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add(other);
        sum
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        let mut product = Self::default();
        product.add_product(self, other);
        product
    }

    pub(super) fn scaled(&self, factor: &Big) -> Self {
        self.times(&factor.clone().into())
    }

    /// This times `numerator/denominator`.
    pub(super) fn times_ratio(&self, numerator: i64, denominator: i64) -> Self {
        self.scaled(&(Big::exact(numerator as f64) / denominator as f64))
    }

    /// Whether the two have the same terms.
    pub(super) fn equals(&self, other: &Self) -> bool {
        let is_same = |(own, theirs): (&Term, &Term)| {
            own.monomial == theirs.monomial && are_equal(&own.number, &theirs.number)
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_same)
    }
}

/// Whether `sum`, of terms of about 2^`log2_size`, is zero as far as the precision tells.
pub(super) fn has_cancelled(sum: &Big, log2_size: f64) -> bool {
    let is_near_zero = sum.is_valid() && sum.sign().is_none_or(Ordering::is_eq);
    is_near_zero && (sum.is_zero() || sum.log2_radius() < log2_size - CANCELLED_BITS)
}

pub(super) fn are_equal(first: &Big, second: &Big) -> bool {
    has_cancelled(&(first.clone() - second), first.log2_size())
}

/// A whole power, by squaring.
pub(super) fn whole_power(base: &Big, exponent: i64) -> Big {
    match exponent {
        ..0 => whole_power(&base.recip(), -exponent),
        0 => Big::exact(1.0),
        1 => base.clone(),
        _ if exponent % 2 == 0 => whole_power(base, exponent / 2).square(),
        _ => whole_power(base, exponent - 1) * base,
    }
}

/// A short fraction in lowest terms, with a positive denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fraction {
    pub numerator: i64,
    pub denominator: i64,
}

impl Fraction {
    /// The convergent of the continued fraction of `number` that equals it, if one does.
    pub(super) fn of(number: &Big) -> Option<Self> {
        let target = number.mid();
        let mut rest = target;
        let mut numerators = [0.0, 1.0];
        let mut denominators = [1.0, 0.0];

        loop {
            let whole = rest.round();
            numerators = [numerators[1], whole * numerators[1] + numerators[0]];
            denominators = [denominators[1], whole * denominators[1] + denominators[0]];
            rest = (rest - whole).recip();

            let numerator = numerators[1] * denominators[1].signum();
            let denominator = denominators[1].abs();
            let is_short = numerator.abs() <= MAX_FRACTION_PART && denominator <= MAX_FRACTION_PART;
            if !is_short {
                return None;
            }
            if numerator / denominator == target {
                let is_it = are_equal(&(number.clone() * denominator), &Big::exact(numerator));
                return is_it.then_some(Self {
                    numerator: numerator as i64,
                    denominator: denominator as i64,
                });
            }
        }
    }

    pub(super) fn value(self) -> Big {
        Big::exact(self.numerator as f64) / self.denominator as f64
    }
}
