//! A function of z as a sum of terms, in a form that equal functions mostly share.
//!
//! A term is a product of atoms over a product of polynomials. Its numerator is divided by those as far as it goes, so
//! z²/(1 + z²) becomes 1 − 1/(1 + z²). Where two equal functions still differ, a relation is missed and no more.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::algebra::Exact;
use crate::real::{Field, Rational};

/// A function with more terms than this is named whole.
const MAX_TERMS: usize = 200;
/// The longest chain of divisions. Relations among atoms could otherwise make one endless.
const MAX_DEPTH: usize = 40;
/// A factor of the denominator counts this many times one of the numerator.
const DENOMINATOR_WEIGHT: f64 = 2.0;

/// Terms, each with a coefficient that is free of z.
pub(super) type Sum<'a> = IndexMap<Exact<'a>, Exact<'a>>;

/// Adds `amount` to the coefficient of `key`, which is dropped if that leaves zero.
pub(super) fn accumulate<'a, K: std::hash::Hash + Eq + Copy>(
    sum: &mut IndexMap<K, Exact<'a>>,
    key: K,
    amount: Exact<'a>,
) -> Option<()> {
    let total = sum.get(&key).map_or(amount, |old| *old + amount).known()?;
    if total.is_zero() {
        sum.shift_remove(&key);
    } else {
        sum.insert(key, total);
    }
    Some(())
}

/// Splits functions into terms, and remembers what it has found of each term.
#[derive(Default)]
pub(super) struct Splitter<'a> {
    divided: RefCell<FxHashMap<Exact<'a>, Rc<Sum<'a>>>>,
    lengths: RefCell<FxHashMap<Exact<'a>, usize>>,
}

impl<'a> Splitter<'a> {
    pub(super) fn terms(&self, function: Exact<'a>, z: Exact<'a>) -> Option<Sum<'a>> {
        self.terms_within(function, z, MAX_DEPTH)
    }

    fn terms_within(&self, function: Exact<'a>, z: Exact<'a>, depth: usize) -> Option<Sum<'a>> {
        let separate = function.separate(&[z])?;
        if separate.len() > MAX_TERMS {
            return None;
        }

        let mut sum = Sum::new();
        for (part, coefficient) in separate {
            for (term, multiple) in self.divided(part, z, depth)?.iter() {
                accumulate(&mut sum, *term, *multiple * coefficient)?;
            }
        }
        (sum.len() <= MAX_TERMS).then_some(sum)
    }

    /// `part`, whose numerator has one term, once that is divided by its denominator.
    fn divided(&self, part: Exact<'a>, z: Exact<'a>, depth: usize) -> Option<Rc<Sum<'a>>> {
        if let Some(known) = self.divided.borrow().get(&part) {
            return Some(known.clone());
        }

        let sum = match self.one_division(part, z) {
            None => Sum::from([(part, part.ratio(1, 1))]),
            Some(summands) => {
                let mut sum = Sum::new();
                for summand in summands {
                    for (term, multiple) in self.terms_within(summand, z, depth.checked_sub(1)?)? {
                        accumulate(&mut sum, term, multiple)?;
                    }
                }
                sum
            }
        };

        let sum = Rc::new(sum);
        self.divided.borrow_mut().insert(part, sum.clone());
        Some(sum)
    }

    /// Simpler summands of `part`, if the leading term of a polynomial in its denominator divides its numerator.
    fn one_division(&self, part: Exact<'a>, z: Exact<'a>) -> Option<Vec<Exact<'a>>> {
        let (_, primes) = part.primes()?;
        let has_power = |(atom, power): &(Exact<'a>, Rational)| {
            let mut own = primes.iter();
            own.any(|(other, held)| other == atom && held >= power)
        };

        for (divisor, power) in &primes {
            if divisor.as_atom().is_some() || *power >= Rational::ZERO {
                continue;
            }
            let Some((lead, coefficient)) = self.leading_term(*divisor, z) else {
                continue;
            };
            if lead.primes()?.1.iter().all(has_power) {
                let cofactor = part / (lead * coefficient);
                let rest = *divisor - lead * coefficient;
                return Some(vec![cofactor * *divisor, -cofactor * rest]);
            }
        }
        None
    }

    /// The term of `polynomial` that is heavier than all others, with its coefficient, if that is never zero.
    fn leading_term(&self, polynomial: Exact<'a>, z: Exact<'a>) -> Option<(Exact<'a>, Exact<'a>)> {
        let mut terms = polynomial.separate(&[z])?;
        terms.sort_by(|a, b| self.heaviness(b.0).total_cmp(&self.heaviness(a.0)));

        let [(lead, coefficient), (next, _), ..] = terms[..] else {
            return None;
        };
        coefficient.strict_sign()?;
        (self.heaviness(lead) > self.heaviness(next)).then_some((lead, coefficient))
    }

    /// How involved a term is: the lengths of its factors, each as often as it occurs.
    pub(super) fn heaviness(&self, term: Exact<'a>) -> f64 {
        let primes = term.primes().into_iter().flat_map(|(_, primes)| primes);
        let weigh = |(prime, power): (Exact<'a>, Rational)| {
            let power = power.to_f64().value();
            let count = power.max(-power * DENOMINATOR_WEIGHT);
            count * self.length(prime) as f64
        };
        primes.map(weigh).sum()
    }

    fn length(&self, prime: Exact<'a>) -> usize {
        let measure = || prime.to_plain_expr().map_or(1, |tree| tree.length());
        *self
            .lengths
            .borrow_mut()
            .entry(prime)
            .or_insert_with(measure)
    }
}

/// The factors of the denominator of `value` that may be zero within the ranges.
pub(super) fn poles(value: Exact<'_>) -> Option<Vec<Exact<'_>>> {
    let below = value.known()?.denominator_primes().into_iter();
    Some(
        below
            .filter(|prime| prime.strict_sign().is_none())
            .collect(),
    )
}
