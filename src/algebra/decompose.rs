//! Taking a value apart: into primes, into terms, and by what its parts depend on.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::atom::Atom;
use super::exact::{Exact, symbol_ids};
use super::form::Form;
use super::poly::{AtomId, Monomial, Term, UNIT, exponent_value};
use crate::real::{Field, Rational};

/// A longer division is given up. It may never end, since a relation such as √(1 + a²)² = 1 + a² can bring back
/// the term that the step before took away.
const MAX_QUOTIENT_TERMS: usize = 64;
/// Coefficients are listed densely, so a polynomial of higher degree is not taken for one.
const MAX_DEGREE: i32 = 64;

impl Exact<'_> {
    /// Its number, and the atoms and irreducible polynomials that it is a product of, each with its exponent.
    pub(crate) fn primes(self) -> Option<(Rational, Vec<(Self, Rational)>)> {
        let algebra = self.algebra;
        let form = self.factored().known()?.form();

        let mut primes = Vec::new();
        for power in form.monomial.iter() {
            let prime = match algebra.atom(power.base) {
                Atom::Base(prime) => prime,
                _ => algebra.atom_value(power.base),
            };
            primes.push((prime, exponent_value(power.exponent)));
        }
        for power in form.factors.iter() {
            let prime = algebra.product_of_factors(Monomial::of(power.base, 1));
            primes.push((prime, power.exponent.into()));
        }
        Some((form.number.clone(), primes))
    }

    /// Its primes alone. An unknown value has none.
    pub(super) fn prime_values(self) -> impl Iterator<Item = Self> {
        let primes = self.primes().into_iter().flat_map(|(_, primes)| primes);
        primes.map(|(prime, _)| prime)
    }

    /// The atoms and polynomials that it is divided by. Its numerator is not factored to find them.
    pub(crate) fn denominator_primes(self) -> Vec<Self> {
        let algebra = self.algebra;
        let form = self.form();
        let denominator = algebra.intern(Form {
            monomial: form.monomial.negative_powers(),
            factors: form.factors.negative_powers(),
            ..algebra.unit_form()
        });
        denominator.prime_values().collect()
    }

    /// The product of its number and of all its factors that are free of `symbol`.
    pub(crate) fn factor_free_of(self, symbol: Self) -> Self {
        let algebra = self.algebra;
        let Some(factored) = self.factored().known() else {
            return self.failure();
        };

        let symbols = symbol_ids(&[symbol]);
        let is_fixed = |atom: AtomId| !algebra.atom_depends_on(atom, &symbols);
        let is_fixed_factor = |index| algebra.factor(index).degrees().bases().all(is_fixed);
        let form = factored.form();
        algebra.intern(Form {
            monomial: form.monomial.filter(is_fixed),
            factors: form.factors.filter(is_fixed_factor),
            ..algebra.form_of(form.number.clone())
        })
    }

    /// Its number, and what that multiplies.
    pub(crate) fn split_number(self) -> (Rational, Self) {
        let number = self.form().number.clone();
        if number.is_zero() {
            return (number, self);
        }

        let rest = self.scaled(&(Rational::ONE / &number));
        (number, rest)
    }

    /// Its terms, once the numerator is multiplied out and divided by the denominator as far as it goes.
    pub(crate) fn terms(self) -> Option<Vec<Self>> {
        let mut quotient = Vec::new();
        let mut remainder = self;
        while let Some(term) = remainder.leading_quotient() {
            if quotient.len() == MAX_QUOTIENT_TERMS {
                return self.undivided_terms();
            }
            quotient.push(term);
            remainder = remainder - term;
        }

        quotient.extend(remainder.undivided_terms()?);
        Some(quotient)
    }

    /// Each term of the numerator, over the whole denominator.
    fn undivided_terms(self) -> Option<Vec<Self>> {
        if self.is_zero() {
            return Some(Vec::new());
        }

        let form = self.canonical().known()?.form();
        let over_denominator = |term: &Term| {
            let alone = [term.clone()].into_iter().collect();
            self.algebra.with_polynomial((*form).clone(), alone)
        };
        Some(form.poly.terms.iter().map(over_denominator).collect())
    }

    /// The first term that long division of the numerator by the denominator gives, if it gives any.
    fn leading_quotient(self) -> Option<Self> {
        let algebra = self.algebra;
        let form = self.canonical().known()?.form();
        if form.factors.is_one() {
            return None;
        }

        let denominator = algebra.expand(algebra.one.clone(), &form.factors.pow(-1))?;
        let lead = &denominator.terms[0];
        let whole_monomial = |term: &Term| term.monomial.times(&form.monomial);
        let mut terms = form.poly.terms.iter();
        let divisible = terms.find(|term| lead.monomial.divides(&whole_monomial(term)))?;

        let monomial = algebra.monomial(whole_monomial(divisible).over(&lead.monomial));
        Some(monomial.scaled(&(&form.number * &divisible.coefficient / &lead.coefficient)))
    }

    /// Its term that is a number.
    pub(crate) fn constant_term(self) -> Rational {
        let mut terms = self.terms().into_iter().flatten();
        terms.find_map(Self::as_number).unwrap_or(Rational::ZERO)
    }

    /// The atoms and table factors in it, at any depth, that depend on `symbol`. Inner ones come later.
    pub(crate) fn parts_in(self, symbol: Self) -> Vec<Self> {
        let algebra = self.algebra;
        let symbols = symbol_ids(&[symbol]);
        let mut parts = Vec::new();
        let mut pending = VecDeque::from([self]);

        while let Some(value) = pending.pop_front() {
            let value = value.factored();
            let form = value.form();
            let atoms = value
                .atom_ids()
                .into_iter()
                .map(|atom| algebra.atom_value(atom));
            let indices = form.factors.bases();
            let factors = indices.map(|index| algebra.product_of_factors(Monomial::of(index, 1)));

            for part in atoms.chain(factors) {
                if part.depends_on_ids(&symbols) && !parts.contains(&part) {
                    parts.push(part);
                    pending.extend(part.as_atom().iter().flat_map(Atom::arguments));
                }
            }
        }
        parts
    }

    /// Whether `test` passes every atom in it, at any depth, that depends on `symbol`. Nothing is factored.
    pub(crate) fn has_only(self, symbol: Self, test: &dyn Fn(&Atom<Self>) -> bool) -> bool {
        let algebra = self.algebra;
        let symbols = symbol_ids(&[symbol]);
        let mut seen = FxHashSet::default();
        let mut pending = self.atom_ids();

        while let Some(id) = pending.pop() {
            if !algebra.atom_depends_on(id, &symbols) || !seen.insert(id) {
                continue;
            }
            let atom = algebra.atom(id);
            if !test(&atom) {
                return false;
            }
            pending.extend(atom.arguments().iter().flat_map(|own| own.atom_ids()));
        }
        true
    }

    /// Writes it as Σ uᵢ·cᵢ and gives the pairs (uᵢ, cᵢ). Each part uᵢ holds what depends on `symbols`, and has one
    /// term for its numerator. Each coefficient cᵢ is free of them.
    pub(crate) fn separate(self, symbols: &[Self]) -> Option<Vec<(Self, Self)>> {
        let algebra = self.algebra;
        let form = self.known()?.form();
        if self.is_zero() {
            return Some(Vec::new());
        }

        let symbols = symbol_ids(symbols);
        let varies = |atom: AtomId| algebra.atom_depends_on(atom, &symbols);
        let factor_varies = |index| algebra.factor(index).degrees().bases().any(varies);
        let varying_factors = form.factors.filter(factor_varies);
        let varying_monomial = form.monomial.filter(varies);

        let numerator = algebra.expand(form.poly.clone(), &varying_factors)?;
        let over_denominator = algebra.product_of_factors(varying_factors.negative_powers());
        let fixed = Form {
            monomial: form.monomial.over(&varying_monomial),
            factors: form.factors.over(&varying_factors),
            ..(*form).clone()
        };

        let mut products = Vec::new();
        for group in numerator.group_by(varies) {
            let part = algebra.monomial(group.monomial.times(&varying_monomial)) * over_denominator;
            let coefficient = algebra.with_polynomial(fixed.clone(), group.coefficient);
            products.push((part.known()?, coefficient.known()?));
        }
        Some(products)
    }

    /// Its coefficients, lowest first, if it is a polynomial in `symbol`.
    pub(crate) fn coefficients(self, symbol: Self) -> Option<Vec<Self>> {
        let zero = self.algebra.number(0);
        let mut coefficients = Vec::new();

        for (part, coefficient) in self.separate(&[symbol])? {
            let degree = part.form().monomial.exponent(symbol.as_atom_id()?) / UNIT;
            if !(0..=MAX_DEGREE).contains(&degree) || part != symbol.powi(degree) {
                return None;
            }

            let place = degree as usize;
            coefficients.resize(coefficients.len().max(place + 1), zero);
            coefficients[place] = coefficient;
        }
        Some(coefficients)
    }
}

/// Whether a prime with this exponent passes its sign on. A fractional power is one of its magnitude.
pub(super) fn is_odd(exponent: &Rational) -> bool {
    exponent.is_int() && exponent.numerator() % 2_i8 != 0
}
