//! Exponentials, logarithms and powers.
//!
//! An exponential is a product over the terms of its argument, and a logarithm is a sum over the primes of its own.
//! A power that is not whole is the exponential of a logarithm.

use std::cmp::Ordering;

use dashu_base::{Abs, UnsignedAbs};
use dashu_int::UBig;

use crate::algebra::atom::Atom;
use crate::algebra::exact::Exact;
use crate::algebra::poly::{Monomial, UNIT};
use crate::algebra::tables::Operation;
use crate::expr::Func;
use crate::real::{Field, Rational};

/// exp(c·u) is the power c of the atom exp(u) up to this |c|. A larger c stays inside, so exponents cannot overflow.
const MAX_EXPONENT: i32 = 2000;
/// Numbers are factored by trial division up to this.
const MAX_TRIAL_DIVISOR: u8 = 199;

/// `value` in fixed point, if it is exactly that and not too large.
fn fixed_point(value: &Rational) -> Option<i32> {
    let scaled = value * Rational::from(UNIT);
    let stored = i32::try_from(scaled.numerator()).ok()?;
    let range = -MAX_EXPONENT * UNIT..=MAX_EXPONENT * UNIT;
    (scaled.is_int() && range.contains(&stored)).then_some(stored)
}

/// Small prime factors with their multiplicities, and whatever is left as if it were one.
fn prime_factors(mut number: UBig) -> Vec<(UBig, i32)> {
    let mut factors = Vec::new();
    for divisor in 2..=MAX_TRIAL_DIVISOR {
        let mut count = 0;
        while !number.is_zero() && &number % divisor == 0 {
            number /= divisor;
            count += 1;
        }
        if count > 0 {
            factors.push((divisor.into(), count));
        }
        if number.is_one() {
            return factors;
        }
    }
    factors.push((number, 1));
    factors
}

impl Exact<'_> {
    pub(crate) fn exp(self) -> Self {
        let algebra = self.algebra;
        algebra.remembered(Operation::Exp(self.id), || match self.terms() {
            Some(terms) => algebra.product(terms.into_iter().map(Self::exp_of_term)),
            None => self.failure(),
        })
    }

    /// exp(c·u) is the power c of the atom exp(u), or of |p| if u is log |p|.
    fn exp_of_term(self) -> Self {
        let algebra = self.algebra;
        let (number, unit) = self.split_number();
        let Some(exponent) = fixed_point(&number) else {
            let sign = number.cmp(&Rational::ZERO) as i32;
            return algebra.atom_power(Atom::Exp(unit.scaled(&number.abs())), sign * UNIT);
        };

        match unit.as_atom() {
            Some(Atom::Log(prime)) => prime.magnitude_power(exponent),
            _ => algebra.atom_power(Atom::Exp(unit), exponent),
        }
    }

    /// |p| to the power `exponent`/`UNIT`, where this is the prime p.
    fn magnitude_power(self, exponent: i32) -> Self {
        let algebra = self.algebra;
        let has_relation = |atom| algebra.tables.borrow().info(atom).relation.is_some();

        if let Some(atom) = self.as_atom_id()
            && !has_relation(atom)
            && self.is_positive()
        {
            algebra.monomial(Monomial::of(atom, exponent))
        } else if exponent % UNIT == 0 {
            self.abs().powi(exponent / UNIT)
        } else {
            algebra.atom_power(Atom::Base(self), exponent)
        }
    }

    /// The logarithm of the magnitude.
    pub(crate) fn log(self) -> Self {
        let algebra = self.algebra;
        algebra.remembered(Operation::Log(self.id), || {
            if self.is_zero() {
                return algebra.undefined();
            }
            let Some((number, primes)) = self.primes() else {
                return self.failure();
            };

            let mut powers = Vec::new();
            for (prime, count) in prime_factors(number.numerator().unsigned_abs()) {
                powers.push((algebra.number(prime), count.into()));
            }
            for (prime, count) in prime_factors(number.denominator().clone()) {
                powers.push((algebra.number(prime), (-count).into()));
            }
            powers.extend(primes);

            let logarithm = |(prime, power): (Self, Rational)| prime.log_of_prime().scaled(&power);
            algebra.sum(powers.into_iter().map(logarithm))
        })
    }

    fn log_of_prime(self) -> Self {
        match self.as_atom() {
            Some(Atom::Exp(exponent)) => exponent,
            Some(Atom::Call(Func::Sign, _)) => self.algebra.number(0),
            _ => self.algebra.atom_power(Atom::Log(self), UNIT),
        }
    }

    /// A base of unknown sign is taken by its magnitude, unless the exponent is a whole number.
    pub(crate) fn pow(self, exponent: Self) -> Self {
        let sign = self.sign();
        if let Some(whole) = exponent.as_integer() {
            return self.powi(whole);
        }

        let is_huge_integer = exponent.as_number().is_some_and(|power| power.is_int());
        match sign {
            Some(Ordering::Equal) if exponent.is_positive() => self,
            // The sign of a negative base would be lost in its logarithm.
            None | Some(Ordering::Less) if is_huge_integer => self.algebra.give_up(),
            Some(Ordering::Less) => self.algebra.unknown(),
            _ => (exponent * self.log()).exp(),
        }
    }

    pub(crate) fn sqrt(self) -> Self {
        self.pow(self.ratio(1, 2))
    }
}
