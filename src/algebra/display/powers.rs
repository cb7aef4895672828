//! A value as a product of the powers that a reader would write.
//!
//! The normal form holds xᵃ as exp(a·log x), and 1 − p as −(p − 1). Here those are undone.

use std::cmp::Ordering;

use super::writer::{MAX_SEARCHED_TERMS, Writer};
use crate::algebra::atom::Atom;
use crate::algebra::exact::Exact;
use crate::algebra::form::Form;
use crate::algebra::functions::Trigonometry;
use crate::algebra::poly::UNIT;
use crate::real::Rational;

/// Once the algebra's search is used up, only polynomials of up to this many terms are factored.
const ALWAYS_FACTORED_TERMS: usize = 8;

/// `base^exponent`, or `|base|^exponent`.
#[derive(Clone, Copy)]
pub(super) struct Factor<'a> {
    pub base: Exact<'a>,
    pub exponent: Exact<'a>,
    pub is_of_magnitude: bool,
}

impl Factor<'_> {
    fn changes_sign_with_base(&self) -> bool {
        !self.is_of_magnitude
            && self
                .exponent
                .as_integer()
                .is_some_and(|whole| whole % 2 != 0)
    }
}

/// `number × factors × exp(exponent)`.
pub(super) struct Powers<'a> {
    pub number: Rational,
    pub factors: Vec<Factor<'a>>,
    pub exponent: Exact<'a>,
}

impl<'a> Powers<'a> {
    /// Multiplies by `factor`, which goes at `place` unless its base is there already.
    fn include(&mut self, place: usize, factor: Factor<'a>) {
        let same_base = self.factors.iter_mut().find(|other| {
            other.base == factor.base && other.is_of_magnitude == factor.is_of_magnitude
        });
        match same_base {
            Some(other) => other.exponent = other.exponent + factor.exponent,
            None => self.factors.insert(place, factor),
        }
    }

    /// Joins (a − b)(a + b) into a² − b², and that into the square of a sine where it is one.
    pub(super) fn join_conjugates(&mut self) {
        while let Some(([earlier, later], product)) = self.find_conjugates() {
            let joined = Factor {
                base: product,
                ..self.factors.remove(later)
            };
            self.factors.remove(earlier);
            self.include(earlier, as_power_of_sine(joined).unwrap_or(joined));
        }
    }

    /// The places of two binomials with the same exponent whose product is a binomial, and that product.
    fn find_conjugates(&self) -> Option<([usize; 2], Exact<'a>)> {
        let is_binomial = |value: Exact<'a>| value.weight() == 2;

        for (later, a) in self.factors.iter().enumerate() {
            for (earlier, b) in self.factors[..later].iter().enumerate() {
                let are_alike = a.exponent == b.exponent && a.is_of_magnitude == b.is_of_magnitude;
                if are_alike && is_binomial(a.base) && is_binomial(b.base) {
                    let product = (a.base * b.base).canonical();
                    if is_binomial(product) {
                        return Some(([earlier, later], product));
                    }
                }
            }
        }
        None
    }

    /// Moves a leading minus into a difference of unknown sign, so that −(a − b) reads b − a.
    pub(super) fn absorb_minus(&mut self) {
        if self.number >= Rational::ZERO {
            return;
        }

        let can_take_minus = |factor: &&mut Factor<'a>| {
            let is_difference = factor
                .base
                .form()
                .poly
                .terms
                .iter()
                .any(|term| term.is_negative());
            let is_above_line = factor.exponent.as_integer().is_some_and(|whole| whole > 0);
            is_difference
                && is_above_line
                && factor.changes_sign_with_base()
                && factor.base.sign().is_none()
        };
        if let Some(factor) = self.factors.iter_mut().find(can_take_minus) {
            factor.base = -factor.base;
            self.number *= Rational::NEG_ONE;
        }
    }
}

/// A power of 1 − cos² or cosh² − 1, as one of the sine.
fn as_power_of_sine(factor: Factor<'_>) -> Option<Factor<'_>> {
    let algebra = factor.base.algebra;
    let [atom] = factor.base.atom_ids()[..] else {
        return None;
    };
    let Atom::Call(function, angle) = algebra.atom(atom) else {
        return None;
    };

    let sine = algebra.call_atom(Trigonometry::of_cosine(function)?.sine(), &angle);
    if !factor.base.equals(sine.powi(2)) {
        return None;
    }

    let exponent = factor.exponent * 2;
    let is_even = exponent.as_integer().is_some_and(|whole| whole % 2 == 0);
    Some(Factor {
        base: sine,
        exponent,
        is_of_magnitude: !is_even && !sine.is_positive(),
    })
}

/// The x of a term c·log |x|, if it has no other logarithm.
fn base_of_logarithm(term: Exact<'_>) -> Option<Exact<'_>> {
    let mut base = None;
    for power in term.form().monomial.iter() {
        if let Atom::Log(inner) = term.algebra.atom(power.base) {
            if base.is_some() || power.exponent != UNIT {
                return None;
            }
            base = Some(inner);
        }
    }
    base
}

impl<'a> Writer<'a> {
    /// `value` as powers of its primes. Each exp(c·log |x|) becomes |x|ᶜ, and the other exponentials are joined in
    /// one.
    pub(super) fn powers(&self, value: Exact<'a>) -> Option<Powers<'a>> {
        let algebra = self.algebra;
        let (number, primes) = self.primes_to_write(value)?;
        let mut powers = Powers {
            number,
            factors: Vec::new(),
            exponent: algebra.number(0),
        };

        for (prime, power) in primes {
            let Some(Atom::Exp(term)) = prime.as_atom() else {
                let factor = Factor {
                    base: prime,
                    is_of_magnitude: !power.is_int(),
                    exponent: algebra.number(power),
                };
                self.multiply(&mut powers, factor);
                continue;
            };

            match base_of_logarithm(term) {
                Some(base) => {
                    let factor = Factor {
                        base,
                        exponent: term.scaled(&power) / base.log(),
                        is_of_magnitude: true,
                    };
                    self.multiply(&mut powers, factor);
                }
                None => powers.exponent = powers.exponent + term.scaled(&power),
            }
        }
        Some(powers)
    }

    /// As [`Exact::primes`], but a polynomial that is not worth factoring counts as one.
    fn primes_to_write(&self, value: Exact<'a>) -> Option<(Rational, Vec<(Exact<'a>, Rational)>)> {
        let algebra = self.algebra;
        let form = value.form();
        let most_terms = || {
            if self.algebra_may_search() {
                MAX_SEARCHED_TERMS
            } else {
                ALWAYS_FACTORED_TERMS
            }
        };
        if self.searches() && form.poly.len() <= most_terms() {
            return value.primes();
        }

        let without_poly = algebra.intern(Form {
            poly: algebra.one.clone(),
            ..(*form).clone()
        });
        let (number, mut primes) = without_poly.primes()?;
        if !form.poly.is_one() {
            let poly = algebra.intern(Form {
                poly: form.poly.clone(),
                ..algebra.unit_form()
            });
            primes.push((poly, Rational::ONE));
        }
        Some((number, primes))
    }

    /// Includes `factor`, with its base made positive if its sign is known.
    fn multiply(&self, powers: &mut Powers<'a>, mut factor: Factor<'a>) {
        let mut sign = None;
        if self.searches() || factor.is_of_magnitude {
            sign = factor.base.sign();
        }

        // A negative atom, or a sum of such, reads best as it is, unless it is its magnitude that is meant.
        let is_difference = || {
            let form = factor.base.canonical().form();
            form.poly.terms.iter().any(|term| term.is_negative())
        };
        if sign == Some(Ordering::Less) && (factor.is_of_magnitude || is_difference()) {
            factor.base = -factor.base;
            if factor.changes_sign_with_base() {
                powers.number *= Rational::NEG_ONE;
            }
        }

        factor.base = factor.base.canonical();
        factor.is_of_magnitude &= sign.is_none();
        powers.include(powers.factors.len(), factor);
    }
}
