//! Sparse polynomials with integer coefficients and fixed-point exponents.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use dashu_base::{BitTest, DivRem, Gcd, Sign, UnsignedAbs};
use dashu_int::{IBig, UBig};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) type AtomId = u32;

/// The stored exponent of a first power. Positive atoms may have fractional powers that divide it.
pub(super) const UNIT: i32 = 25_200;

/// Work is counted in terms. One with this many atoms costs twice as much as a short one.
pub(super) const ATOMS_PER_TERM: usize = 16;
/// So does the product of two coefficients of this many bits.
const BITS_PER_TERM: usize = 512;

/// Atoms in increasing order, with exponents that are not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Monomial(pub SmallVec<[(AtomId, i32); 4]>);

impl Monomial {
    pub(super) fn of(atom: AtomId, exponent: i32) -> Self {
        Self(
            (exponent != 0)
                .then_some((atom, exponent))
                .into_iter()
                .collect(),
        )
    }

    pub(super) fn exponent(&self, atom: AtomId) -> i32 {
        self.0
            .iter()
            .find(|power| power.0 == atom)
            .map_or(0, |power| power.1)
    }

    #[inline]
    pub(super) fn merge(&self, other: &Self, combine: impl Fn(i32, i32) -> i32) -> Self {
        let (mut merged, mut a, mut b) = (SmallVec::new(), self.0.as_slice(), other.0.as_slice());
        while !a.is_empty() || !b.is_empty() {
            let atom = a
                .first()
                .map_or(AtomId::MAX, |power| power.0)
                .min(b.first().map_or(AtomId::MAX, |power| power.0));
            let take = |side: &mut &[(AtomId, i32)]| match *side {
                [(first, exponent), rest @ ..] if *first == atom => {
                    *side = rest;
                    *exponent
                }
                _ => 0,
            };
            let exponent = combine(take(&mut a), take(&mut b));
            if exponent != 0 {
                merged.push((atom, exponent));
            }
        }
        Self(merged)
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        self.merge(other, i32::saturating_add)
    }

    pub(super) fn over(&self, other: &Self) -> Self {
        self.merge(other, i32::saturating_sub)
    }

    pub(super) fn pow(&self, exponent: i32) -> Self {
        self.merge(&Self::default(), |own, _| own.saturating_mul(exponent))
    }

    pub(super) fn filter(&self, keep: impl Fn(AtomId) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .filter(|power| keep(power.0))
                .copied()
                .collect(),
        )
    }

    pub(super) fn is_one(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has_negative(&self) -> bool {
        self.0.iter().any(|power| power.1 < 0)
    }
}

impl Ord for Monomial {
    /// Lexicographic, with earlier atoms weighing more.
    fn cmp(&self, other: &Self) -> Ordering {
        let common = self
            .0
            .iter()
            .zip(&other.0)
            .take_while(|(a, b)| a == b)
            .count();
        match (self.0.get(common), other.0.get(common)) {
            (Some(a), Some(b)) if a.0 == b.0 => a.1.cmp(&b.1),
            (Some(a), b) if b.is_none_or(|b| a.0 < b.0) => a.1.cmp(&0),
            (_, Some(b)) => 0.cmp(&b.1),
            _ => Ordering::Equal,
        }
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub(super) type Term = (Monomial, IBig);

/// Terms in decreasing order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Poly(pub Vec<Term>);

impl Poly {
    pub(super) fn one() -> Self {
        Self(vec![(Monomial::default(), IBig::ONE)])
    }

    pub(super) fn from_terms(mut terms: Vec<Term>) -> Self {
        // The stable sort merges runs that are already in order.
        terms.sort_by(|a, b| b.0.cmp(&a.0));
        terms.dedup_by(|later, kept| {
            let is_like = later.0 == kept.0;
            if is_like {
                kept.1 += &later.1;
            }
            is_like
        });
        terms.retain(|term| !term.1.is_zero());
        Self(terms)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// The most atoms in one term.
    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|term| term.0.0.len()).max().unwrap_or(0)
    }

    pub(super) fn cost_of_product(&self, other: &Self) -> usize {
        let bits = |poly: &Self| {
            poly.0
                .iter()
                .map(|term| term.1.bit_len())
                .max()
                .unwrap_or(0)
        };
        let for_numbers = (1 + bits(self) / BITS_PER_TERM) * (1 + bits(other) / BITS_PER_TERM);
        let for_atoms = (self.width() + other.width()) / ATOMS_PER_TERM;
        self.len()
            .saturating_mul(other.len())
            .saturating_mul(for_numbers + for_atoms)
    }

    pub(super) fn is_one(&self) -> bool {
        matches!(self.0.as_slice(), [(monomial, coefficient)] if monomial.is_one() && coefficient.is_one())
    }

    pub(super) fn scaled<'p>(
        &'p self,
        monomial: &'p Monomial,
        factor: &'p IBig,
    ) -> impl Iterator<Item = Term> + 'p {
        self.0
            .iter()
            .map(move |term| (term.0.times(monomial), &term.1 * factor))
    }

    pub(super) fn plus(&self, factor: impl Into<IBig>, other: &Self) -> Self {
        Self::from_terms(
            self.0
                .iter()
                .cloned()
                .chain(other.scaled(&Monomial::default(), &factor.into()))
                .collect(),
        )
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        let (short, long) = if self.len() < other.len() {
            (self, other)
        } else {
            (other, self)
        };
        let products = short
            .0
            .iter()
            .flat_map(|term| long.scaled(&term.0, &term.1));
        if short.len() <= 8 {
            return Self::from_terms(products.collect());
        }
        let mut sums: FxHashMap<Monomial, IBig> = FxHashMap::default();
        products
            .for_each(|(monomial, coefficient)| *sums.entry(monomial).or_default() += coefficient);
        Self::from_terms(sums.into_iter().collect())
    }

    /// The integer and the monomial that divide every term, and what is left, whose first coefficient is positive.
    pub(super) fn primitive(mut self) -> (IBig, Monomial, Self) {
        let Some((first, lead)) = self.0.first() else {
            return (IBig::ZERO, Monomial::default(), Self::one());
        };
        let mut size: UBig = lead.unsigned_abs();
        let mut common = first.clone();
        for (monomial, coefficient) in &self.0[1..] {
            if !size.is_one() {
                size = size.gcd(coefficient.unsigned_abs());
            }
            if !common.is_one() || monomial.has_negative() {
                common = common.merge(monomial, i32::min);
            }
        }
        let content = IBig::from_parts(lead.sign(), size);
        if !content.is_one() || !common.is_one() {
            self.0
                .iter_mut()
                .for_each(|term| *term = (term.0.over(&common), &term.1 / &content));
        }
        (content, common, self)
    }

    /// The quotient, if `divisor` divides this exactly. `spend` is told of the work, and may call it off.
    pub(super) fn divide(&self, divisor: &Self, spend: &dyn Fn(usize) -> bool) -> Option<Self> {
        let (lead, rest) = divisor.0.split_first()?;
        let mut remainder: BTreeMap<Monomial, IBig> = self.0.iter().cloned().collect();
        let mut quotient = Vec::new();
        while let Some((monomial, coefficient)) = remainder.pop_last() {
            if coefficient.is_zero() {
                continue;
            }
            let (monomial, (coefficient, left)) =
                (monomial.over(&lead.0), coefficient.div_rem(&lead.1));
            if monomial.has_negative() || !left.is_zero() || !spend(divisor.len()) {
                return None;
            }
            rest.iter().for_each(|term| {
                *remainder.entry(term.0.times(&monomial)).or_default() -= &term.1 * &coefficient
            });
            quotient.push((monomial, coefficient));
        }
        Some(Self(quotient))
    }

    /// The highest power of each atom.
    pub(super) fn degrees(&self) -> Monomial {
        let mut degrees = Monomial::default();
        for (atom, exponent) in self.0.iter().flat_map(|term| &term.0.0) {
            match degrees.0.binary_search_by_key(atom, |power| power.0) {
                Ok(place) => degrees.0[place].1 = degrees.0[place].1.max(*exponent),
                Err(place) => degrees.0.insert(place, (*atom, *exponent)),
            }
        }
        degrees
    }

    /// The largest exponent that divides [`UNIT`] and every exponent of `atom`.
    pub(super) fn step(&self, atom: AtomId) -> i32 {
        let exponents = self
            .0
            .iter()
            .map(|term| term.0.exponent(atom).unsigned_abs());
        exponents.fold(UNIT as u32, |step, exponent| {
            if exponent % step == 0 {
                step
            } else {
                step.gcd(exponent)
            }
        }) as i32
    }

    /// The coefficient of each monomial in the chosen atoms, in increasing order.
    pub(super) fn collect(&self, is_chosen: impl Fn(AtomId) -> bool) -> Vec<(Monomial, Self)> {
        let mut groups: BTreeMap<Monomial, Self> = BTreeMap::new();
        for (monomial, coefficient) in &self.0 {
            let rest = monomial.filter(|atom| !is_chosen(atom));
            groups
                .entry(monomial.filter(&is_chosen))
                .or_default()
                .0
                .push((rest, coefficient.clone()));
        }
        groups.into_iter().collect()
    }

    /// [`UNIT`] times `atom` times the partial derivative in it.
    pub(super) fn weighted_by(&self, atom: AtomId) -> Self {
        let weighted = self.0.iter().filter(|term| term.0.exponent(atom) != 0);
        Self(
            weighted
                .map(|term| (term.0.clone(), &term.1 * term.0.exponent(atom)))
                .collect(),
        )
    }

    /// Puts `top/bottom` for the power `step` of `atom`, and clears the denominator.
    pub(super) fn compose(&self, atom: AtomId, step: i32, top: &Self, bottom: &Self) -> Self {
        let mut groups = self.collect(|other| other == atom);
        let degree = groups
            .last()
            .map_or(0, |group| group.0.exponent(atom) / step);
        let (mut sum, mut scale) = (Self::default(), Self::one());
        for power in (0..=degree).rev() {
            sum = sum.times(top);
            while let Some((monomial, coefficient)) =
                groups.pop_if(|group| group.0.exponent(atom) / step == power)
            {
                let left_over = Monomial::of(atom, monomial.exponent(atom) % step);
                sum = sum.plus(
                    1,
                    &Self(
                        coefficient
                            .times(&scale)
                            .scaled(&left_over, &IBig::ONE)
                            .collect(),
                    ),
                );
            }
            scale = scale.times(bottom);
        }
        sum
    }

    pub(super) fn binomial(
        constant: impl Into<IBig>,
        slope: impl Into<IBig>,
        power: Monomial,
    ) -> Self {
        Self::from_terms(vec![
            (Monomial::default(), constant.into()),
            (power, slope.into()),
        ])
    }

    pub(super) fn is_negative_term(term: &Term) -> bool {
        term.1.sign() == Sign::Negative
    }
}
