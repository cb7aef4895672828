//! Writing a value as a product.

use dashu_base::{Abs, UnsignedAbs};

use super::powers::Factor;
use super::writer::{Writer, tidy_sum};
use crate::algebra::atom::Atom;
use crate::algebra::exact::Exact;
use crate::expr::{Expr, Func, Node, rational};
use crate::real::Rational;

/// An exponential is multiplied into a sum of up to this many terms.
const MAX_ABSORBING_TERMS: usize = 3;

/// The order in which the factors of a product are written.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Number,
    Constant,
    Symbol,
    Polynomial,
    Function,
}

fn rank(base: Exact<'_>) -> Rank {
    match base.as_atom() {
        None if base.as_number().is_some() => Rank::Number,
        None => Rank::Polynomial,
        Some(Atom::Constant(_)) => Rank::Constant,
        Some(atom) if atom.is_plain_symbol() => Rank::Symbol,
        Some(_) => Rank::Function,
    }
}

/// Bases that are written under one exponent, as in (x/s)ᵏ and √(2π).
struct SharedExponent<'a> {
    exponent: Exact<'a>,
    bases: Vec<Expr>,
}

/// Adds a power to the group with its exponent. Only square roots and symbolic exponents are shared.
fn add_to_group<'a>(groups: &mut Vec<SharedExponent<'a>>, base: Expr, exponent: Exact<'a>) {
    let number = exponent.as_number();
    let is_symbolic = number.is_none();

    if number.is_none_or(|number| number.abs() == rational(1, 2)) {
        for group in groups.iter_mut() {
            if group.exponent == exponent {
                return group.bases.push(base);
            }
            if is_symbolic && group.exponent == -exponent {
                return group.bases.push(base.pow(-1));
            }
        }
    }
    groups.push(SharedExponent {
        exponent,
        bases: vec![base],
    });
}

fn is_reciprocal(factor: &Expr) -> bool {
    matches!(factor.node(), Node::Power([_, exponent]) if exponent.looks_negative())
}

/// Writes −(a − b) as b − a.
fn distribute_minus(product: Expr) -> Expr {
    match product.factors() {
        [sign, sum]
            if sign.as_integer() == Some(-1) && sum.terms().iter().any(Expr::looks_negative) =>
        {
            tidy_sum(sum.terms().iter().map(|term| -term).collect())
        }
        _ => product,
    }
}

impl<'a> Writer<'a> {
    /// `value` as a number, times the powers of its primes, times one exponential.
    pub(super) fn product(&self, value: Exact<'a>) -> Option<Expr> {
        let mut powers = self.powers(value)?;
        if self.searches() {
            powers.join_conjugates();
            powers.absorb_minus();
        }
        powers.factors.sort_by_key(|factor| rank(factor.base));

        let mut number = powers.number;
        let mut groups = Vec::new();
        for mut factor in powers.factors {
            // √2/2 is written 1/√2.
            if let Some(prime) = factor.base.as_number()
                && let Some(exponent) = factor.exponent.as_number()
                && (number.denominator() % prime.numerator().unsigned_abs()).is_zero()
            {
                number *= prime;
                factor.exponent = self.algebra.number(exponent - Rational::ONE);
            }

            let mut base = self.prime(factor.base)?;
            if factor.is_of_magnitude {
                base = base.apply(Func::Abs);
            }
            add_to_group(&mut groups, base, factor.exponent);
        }

        let written = groups.into_iter().map(|group| self.shared_power(group));
        let factors = Expr::product(written.collect::<Option<Vec<_>>>()?);
        let exponential = self.value(powers.exponent)?.exp();
        Some(distribute_minus(Expr::product([
            Expr::number(number),
            factors,
            exponential,
        ])))
    }

    fn shared_power(&self, group: SharedExponent<'a>) -> Option<Expr> {
        let exponent = self.value(group.exponent)?;
        let has_several = group.bases.len() > 1;
        let base = Expr::product(group.bases);

        // (s/x)⁻ᵏ is written (x/s)ᵏ.
        if has_several && exponent.looks_negative() && base.factors().iter().any(is_reciprocal) {
            Some(base.pow(-1).pow(-exponent))
        } else {
            Some(base.pow(exponent))
        }
    }

    /// With its exponential factor taken into a short sum of exponentials, as in 1 + exp(−(x − 5)²).
    pub(super) fn with_exponential_absorbed(&self, value: Exact<'a>) -> Option<Expr> {
        let has_exponential = |own: Exact<'a>| own.has_atom(|atom| matches!(atom, Atom::Exp(_)));
        if !has_exponential(value) {
            return None;
        }
        let powers = self.powers(value)?;
        if powers.exponent.weight() <= 1 {
            return None;
        }

        let is_short_sum = |factor: &&Factor<'a>| {
            !factor.is_of_magnitude
                && (2..=MAX_ABSORBING_TERMS).contains(&factor.base.weight())
                && has_exponential(factor.base)
        };
        let sum = powers.factors.iter().find(is_short_sum)?;
        let exponent = Expr::number(sum.exponent.as_number()?);

        let share = (powers.exponent / sum.exponent).exp();
        let terms: Vec<Exact<'a>> = sum
            .base
            .terms()?
            .into_iter()
            .map(|term| term * share)
            .collect();
        let rest = (value / sum.base.pow(sum.exponent) / powers.exponent.exp()).known()?;
        Some(self.product(rest)? * self.sum(&terms)?.pow(exponent))
    }
}
