//! The arithmetic of polynomials.

use std::collections::BTreeMap;

use dashu_base::{BitTest, DivRem, Gcd, Sign, UnsignedAbs};
use dashu_int::{IBig, UBig};
use rustc_hash::FxHashMap;

use super::monomial::{AtomId, Monomial, UNIT};

/// Work is counted in terms. One with this many atoms costs twice as much as a short one.
pub(in crate::algebra) const ATOMS_PER_TERM: usize = 16;
/// So does the product of two coefficients of this many bits.
const BITS_PER_TERM: usize = 512;
/// A product is one sorted run of terms for each term of the shorter side. Up to this many, merging beats hashing.
const MAX_MERGED_RUNS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::algebra) struct Term {
    pub monomial: Monomial,
    pub coefficient: IBig,
}

impl Term {
    pub(in crate::algebra) fn new(coefficient: impl Into<IBig>, monomial: Monomial) -> Self {
        Self {
            monomial,
            coefficient: coefficient.into(),
        }
    }

    pub(in crate::algebra) fn is_negative(&self) -> bool {
        self.coefficient.sign() == Sign::Negative
    }
}

/// Terms in decreasing order of their monomials. No coefficient is zero, so zero has no terms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::algebra) struct Poly {
    pub terms: Vec<Term>,
}

/// A polynomial as `number × monomial × primitive`.
pub(in crate::algebra) struct Content {
    pub number: IBig,
    pub monomial: Monomial,
    /// No number or atom divides all its terms, and its first coefficient is positive.
    pub primitive: Poly,
}

/// The terms that have the same powers of some chosen atoms.
pub(in crate::algebra) struct Group {
    pub monomial: Monomial,
    /// In the other atoms.
    pub coefficient: Poly,
}

/// The terms must be in order already.
impl FromIterator<Term> for Poly {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Self {
        Self {
            terms: terms.into_iter().collect(),
        }
    }
}

impl Poly {
    pub(in crate::algebra) fn one() -> Self {
        Self {
            terms: vec![Term::new(1, Monomial::one())],
        }
    }

    /// The sum of terms in any order.
    pub(in crate::algebra) fn from_terms(mut terms: Vec<Term>) -> Self {
        // The stable sort merges runs that are already in order.
        terms.sort_by(|a, b| b.monomial.cmp(&a.monomial));
        terms.dedup_by(|later, kept| {
            let is_like = later.monomial == kept.monomial;
            if is_like {
                kept.coefficient += &later.coefficient;
            }
            is_like
        });
        terms.retain(|term| !term.coefficient.is_zero());
        Self { terms }
    }

    /// `constant + slope × monomial`.
    pub(in crate::algebra) fn binomial(
        constant: impl Into<IBig>,
        slope: impl Into<IBig>,
        monomial: Monomial,
    ) -> Self {
        Self::from_terms(vec![
            Term::new(constant, Monomial::one()),
            Term::new(slope, monomial),
        ])
    }

    pub(in crate::algebra) fn len(&self) -> usize {
        self.terms.len()
    }

    pub(in crate::algebra) fn is_one(&self) -> bool {
        matches!(self.terms.as_slice(), [only] if only.monomial.is_one() && only.coefficient.is_one())
    }

    /// The most atoms in one term.
    pub(in crate::algebra) fn width(&self) -> usize {
        let widths = self.terms.iter().map(|term| term.monomial.powers.len());
        widths.max().unwrap_or(0)
    }

    fn longest_coefficient_bits(&self) -> usize {
        let bits = self.terms.iter().map(|term| term.coefficient.bit_len());
        bits.max().unwrap_or(0)
    }

    /// The operations counted for a product: one for each pair of terms, and more for long coefficients or many atoms.
    pub(in crate::algebra) fn cost_of_product(&self, other: &Self) -> usize {
        let words = |poly: &Self| 1 + poly.longest_coefficient_bits() / BITS_PER_TERM;
        let for_numbers = words(self).saturating_mul(words(other));
        let for_atoms = (self.width() + other.width()) / ATOMS_PER_TERM;

        let pairs = self.len().saturating_mul(other.len());
        pairs.saturating_mul(for_numbers.saturating_add(for_atoms))
    }

    /// Each term times `factor × monomial`, which keeps their order.
    pub(in crate::algebra) fn scaled<'p>(
        &'p self,
        factor: &'p IBig,
        monomial: &'p Monomial,
    ) -> impl Iterator<Item = Term> + 'p {
        self.terms
            .iter()
            .map(move |term| Term::new(&term.coefficient * factor, term.monomial.times(monomial)))
    }

    /// `self + factor × other`.
    pub(in crate::algebra) fn plus_multiple(&self, factor: impl Into<IBig>, other: &Self) -> Self {
        let mut terms = Vec::with_capacity(self.len() + other.len());
        terms.extend_from_slice(&self.terms);
        terms.extend(other.scaled(&factor.into(), &Monomial::one()));
        Self::from_terms(terms)
    }

    pub(in crate::algebra) fn times(&self, other: &Self) -> Self {
        let [short, long] = if self.len() < other.len() {
            [self, other]
        } else {
            [other, self]
        };
        let runs = short.terms.iter();
        let products = runs.flat_map(|term| long.scaled(&term.coefficient, &term.monomial));
        if short.len() <= MAX_MERGED_RUNS {
            return Self::from_terms(products.collect());
        }

        let mut sums: FxHashMap<Monomial, IBig> = FxHashMap::default();
        for product in products {
            *sums.entry(product.monomial).or_default() += product.coefficient;
        }
        let terms = sums
            .into_iter()
            .map(|(monomial, sum)| Term::new(sum, monomial));
        Self::from_terms(terms.collect())
    }

    /// The discriminant of `square·z² + linear·z + constant`.
    pub(in crate::algebra) fn discriminant(square: &Self, linear: &Self, constant: &Self) -> Self {
        linear
            .times(linear)
            .plus_multiple(-4, &square.times(constant))
    }

    /// Takes out the number and the monomial that divide every term.
    pub(in crate::algebra) fn into_content(mut self) -> Content {
        let Some((first, others)) = self.terms.split_first() else {
            return Content {
                number: IBig::ZERO,
                monomial: Monomial::one(),
                primitive: Self::one(),
            };
        };

        let mut magnitude: UBig = (&first.coefficient).unsigned_abs();
        let mut monomial = first.monomial.clone();
        for term in others {
            if !magnitude.is_one() {
                magnitude = magnitude.gcd((&term.coefficient).unsigned_abs());
            }
            if !monomial.is_one() || term.monomial.has_negative() {
                monomial = monomial.gcd(&term.monomial);
            }
        }

        let number = IBig::from_parts(first.coefficient.sign(), magnitude);
        if !number.is_one() || !monomial.is_one() {
            for term in &mut self.terms {
                *term = Term::new(&term.coefficient / &number, term.monomial.over(&monomial));
            }
        }
        Content {
            number,
            monomial,
            primitive: self,
        }
    }

    pub(in crate::algebra) fn into_primitive(self) -> Self {
        self.into_content().primitive
    }

    /// The quotient, if `divisor` divides this exactly. `spend` is told of the work, and may call it off.
    pub(super) fn divide(&self, divisor: &Self, spend: &dyn Fn(usize) -> bool) -> Option<Self> {
        let (lead, rest) = divisor.terms.split_first()?;
        let entry = |term: &Term| (term.monomial.clone(), term.coefficient.clone());
        let mut remainder: BTreeMap<Monomial, IBig> = self.terms.iter().map(entry).collect();
        let mut quotient = Vec::new();

        while let Some((highest, coefficient)) = remainder.pop_last() {
            if coefficient.is_zero() {
                continue;
            }
            let monomial = highest.over(&lead.monomial);
            let (coefficient, left_over) = coefficient.div_rem(&lead.coefficient);
            if monomial.has_negative() || !left_over.is_zero() || !spend(divisor.len()) {
                return None;
            }

            for term in rest {
                let slot = remainder.entry(term.monomial.times(&monomial)).or_default();
                *slot -= &term.coefficient * &coefficient;
            }
            quotient.push(Term::new(coefficient, monomial));
        }
        Some(Self { terms: quotient })
    }

    /// The highest power of each atom.
    pub(in crate::algebra) fn degrees(&self) -> Monomial {
        let mut degrees = Monomial::one();
        let highest = &mut degrees.powers;
        for power in self.terms.iter().flat_map(|term| term.monomial.iter()) {
            match highest.binary_search_by_key(&power.base, |own| own.base) {
                Ok(place) => highest[place].exponent = highest[place].exponent.max(power.exponent),
                Err(place) => highest.insert(place, power),
            }
        }
        degrees
    }

    /// The largest exponent that divides [`UNIT`] and every exponent of `atom`. The polynomial is an ordinary one in
    /// that power of the atom, as x + √x is in √x.
    pub(in crate::algebra) fn step(&self, atom: AtomId) -> i32 {
        let mut step = UNIT.unsigned_abs();
        for term in &self.terms {
            let exponent = term.monomial.exponent(atom).unsigned_abs();
            if !exponent.is_multiple_of(step) {
                step = step.gcd(exponent);
            }
        }
        step.cast_signed()
    }

    /// The coefficient of each monomial in the chosen atoms, in increasing order.
    pub(in crate::algebra) fn group_by(&self, is_chosen: impl Fn(AtomId) -> bool) -> Vec<Group> {
        let mut groups: BTreeMap<Monomial, Self> = BTreeMap::new();
        for term in &self.terms {
            let rest = term.monomial.filter(|atom| !is_chosen(atom));
            let group = groups.entry(term.monomial.filter(&is_chosen)).or_default();
            group.terms.push(Term::new(term.coefficient.clone(), rest));
        }

        let group = |(monomial, coefficient)| Group {
            monomial,
            coefficient,
        };
        groups.into_iter().map(group).collect()
    }

    /// The coefficient of each power of `atom`, in increasing order.
    pub(in crate::algebra) fn group_by_atom(&self, atom: AtomId) -> Vec<Group> {
        self.group_by(|other| other == atom)
    }

    /// [`UNIT`] times the Euler operator x ∂/∂x, for x the atom. Unlike the derivative, it keeps coefficients whole.
    pub(in crate::algebra) fn euler_derivative(&self, atom: AtomId) -> Self {
        let weighted = |term: &Term| match term.monomial.exponent(atom) {
            0 => None,
            exponent => Some(Term::new(
                &term.coefficient * exponent,
                term.monomial.clone(),
            )),
        };
        self.terms.iter().filter_map(weighted).collect()
    }

    /// Puts N/D, `numerator` over `denominator`, for z, the power `step` of `atom`, and clears the denominator: Σ cₖ
    /// zᵏ of degree n becomes Σ cₖ Nᵏ Dⁿ⁻ᵏ, by Horner's rule. Any power of the atom below z stays in cₖ.
    pub(in crate::algebra) fn compose(
        &self,
        atom: AtomId,
        step: i32,
        numerator: &Self,
        denominator: &Self,
    ) -> Self {
        let degree_of = |group: &Group| group.monomial.exponent(atom) / step;
        let mut groups = self.group_by_atom(atom);
        let highest = groups.last().map_or(0, degree_of);

        let mut sum = Self::default();
        let mut scale = Self::one();
        for degree in (0..=highest).rev() {
            sum = sum.times(numerator);
            while let Some(group) = groups.pop_if(|group| degree_of(group) == degree) {
                let left_over = Monomial::of(atom, group.monomial.exponent(atom) % step);
                let part = group.coefficient.times(&scale);
                sum = sum.plus_multiple(1, &part.scaled(&IBig::ONE, &left_over).collect());
            }
            scale = scale.times(denominator);
        }
        sum
    }
}
