//! Divisibility, common divisors and factors of primitive polynomials.
//!
//! Factoring is by cheap methods, and may leave a product unsplit. That costs a cancellation, never correctness.

use dashu_base::{SquareRoot, UnsignedAbs};
use dashu_int::IBig;
use num_rational::BigRational;

use super::poly::{AtomId, Monomial, Poly, UNIT};
use crate::numeric::Random;

const PRIME: u64 = (1 << 31) - 1;
/// Beyond these, nothing is tried.
const MAX_DEGREE: i32 = 64;
const MAX_TERMS: usize = 1500;

fn power(base: u64, exponent: u64) -> u64 {
    match exponent {
        0 => 1,
        1 => base,
        _ => power(base * base % PRIME, exponent / 2) * [1, base][exponent as usize % 2] % PRIME,
    }
}

/// The polynomial in the power `step` of `atom`, modulo a prime, when the other atoms have fixed random values.
/// `None` if another atom has a fractional power.
fn image(poly: &Poly, atom: AtomId, step: i32) -> Option<Vec<u64>> {
    let mut dense: Vec<u64> = Vec::new();
    for (monomial, coefficient) in &poly.0 {
        let small = i64::try_from(coefficient)
            .or_else(|_| i64::try_from(coefficient % IBig::from(PRIME)))
            .ok()?;
        let (mut value, mut degree) = (small.rem_euclid(PRIME as i64) as u64, 0);
        for (other, exponent) in &monomial.0 {
            match *other == atom {
                true if exponent % step == 0 && exponent / step <= 4 * MAX_DEGREE => {
                    degree = (exponent / step) as usize
                }
                false if exponent % UNIT == 0 => {
                    value = value
                        * power(
                            Random::new((*other).into()).bits() % PRIME,
                            (exponent / UNIT) as u64,
                        )
                        % PRIME;
                }
                _ => return None,
            }
        }
        dense.resize(dense.len().max(degree + 1), 0);
        dense[degree] = (dense[degree] + value) % PRIME;
    }
    dense.last().is_some_and(|lead| *lead != 0).then_some(dense)
}

/// A multiple of the remainder, which needs no inverse.
fn remainder(mut dividend: Vec<u64>, divisor: &[u64]) -> Vec<u64> {
    let lead = divisor[divisor.len() - 1];
    while dividend.len() >= divisor.len() || dividend.last() == Some(&0) {
        let top = dividend.pop().unwrap_or(0);
        if top != 0 {
            let offset = dividend.len() + 1 - divisor.len();
            dividend
                .iter_mut()
                .for_each(|value| *value = *value * lead % PRIME);
            dividend[offset..]
                .iter_mut()
                .zip(divisor)
                .for_each(|(value, term)| *value = (*value + (PRIME - top) * term) % PRIME);
        }
    }
    dividend
}

/// Polynomial work that is charged to a budget.
pub(super) struct Factoring<'a>(pub &'a dyn Fn(usize) -> bool);

impl Factoring<'_> {
    /// Exact division, after tests that turn most failures away cheaply.
    pub(super) fn quotient(&self, dividend: &Poly, divisor: &Poly) -> Option<Poly> {
        let ends_divide = |a: &Monomial, b: &Monomial| {
            b.0.iter()
                .all(|(atom, exponent)| a.exponent(*atom) >= *exponent)
        };
        if dividend.len() < 2
            || !ends_divide(&dividend.0[0].0, &divisor.0[0].0)
            || !ends_divide(&dividend.0.last()?.0, &divisor.0.last()?.0)
        {
            return None;
        }
        let atom = divisor.0[0].0.0.first()?.0;
        let step = divisor.step(atom);
        let images = image(dividend, atom, step).zip(image(divisor, atom, step));
        if !self.0(dividend.len() / 4) || images.is_some_and(|(a, b)| !remainder(a, &b).is_empty())
        {
            return None;
        }
        dividend.divide(divisor, self.0)
    }

    fn gcd(&self, a: &Poly, b: &Poly) -> Poly {
        let shares_factor_in = |(atom, _): &(AtomId, i32)| {
            let Some((mut x, mut y)) = image(a, *atom, UNIT).zip(image(b, *atom, UNIT)) else {
                return true;
            };
            while !y.is_empty() {
                (x, y) = (y.clone(), remainder(x, &y));
            }
            x.len() > 1
        };
        if a.len() < 2
            || b.len() < 2
            || !a
                .degrees()
                .merge(&b.degrees(), i32::min)
                .0
                .iter()
                .any(shares_factor_in)
        {
            return Poly::one();
        }
        match [(a, b), (b, a)]
            .into_iter()
            .find(|(long, short)| self.quotient(long, short).is_some())
        {
            Some((_, short)) => short.clone(),
            None => self.zippel(a, b).unwrap_or_else(Poly::one),
        }
    }

    fn zippel(&self, a: &Poly, b: &Poly) -> Option<Poly> {
        let both = Poly(a.0.iter().chain(&b.0).cloned().collect());
        let degrees = both.degrees();
        let axes: Vec<(AtomId, i32)> = degrees
            .0
            .iter()
            .map(|(atom, _)| (*atom, both.step(*atom)))
            .collect();
        if axes
            .iter()
            .any(|(atom, step)| degrees.exponent(*atom) / step > MAX_DEGREE)
            || !self.0(500 + 40 * both.len() * axes.len())
        {
            return None;
        }
        let export = |poly: &Poly| {
            let term = |(monomial, coefficient): &(Monomial, IBig)| {
                let exponents: Vec<u32> = axes
                    .iter()
                    .map(|(atom, step)| (monomial.exponent(*atom) / step) as u32)
                    .collect();
                (
                    polycore::Monomial::new(exponents),
                    BigRational::from(num_bigint::BigInt::from_signed_bytes_le(
                        &coefficient.to_le_bytes(),
                    )),
                )
            };
            polycore::Poly::new(
                poly.0.iter().map(term).collect(),
                axes.len(),
                polycore::Order::Lex,
            )
        };
        let gcd: polycore::Poly<BigRational> = zippel_gcd::zippel(&export(a), &export(b));
        let scale = gcd
            .terms
            .iter()
            .fold(num_bigint::BigInt::from(1), |scale, term| {
                (term.1.clone() * BigRational::from(scale.clone())).denom() * scale
            });
        let term = |(monomial, coefficient): &(polycore::Monomial, BigRational)| {
            let powers = axes
                .iter()
                .zip(monomial.exps())
                .filter(|(_, exponent)| **exponent != 0);
            let monomial = Monomial(
                powers
                    .map(|((atom, step), exponent)| (*atom, *exponent as i32 * step))
                    .collect(),
            );
            (
                monomial,
                IBig::from_le_bytes(
                    &(coefficient * BigRational::from(scale.clone()))
                        .numer()
                        .to_signed_bytes_le(),
                ),
            )
        };
        Some(
            Poly::from_terms(gcd.terms.iter().map(term).collect())
                .primitive()
                .2,
        )
    }

    /// The factors, with repeats.
    pub(super) fn factors(&self, poly: &Poly) -> Vec<Poly> {
        let split = self
            .divisor(poly)
            .filter(|part| part.len() > 1 && part != poly);
        match split.and_then(|part| Some((poly.divide(&part, self.0)?, part))) {
            Some((rest, part)) => [self.factors(&part), self.factors(&rest)].concat(),
            None => vec![poly.clone()],
        }
    }

    fn content(&self, poly: &Poly, atom: AtomId) -> Option<Poly> {
        let mut parts: Vec<Poly> = poly
            .collect(|other| other == atom)
            .into_iter()
            .map(|group| group.1)
            .collect();
        parts.sort_by_key(Poly::len);
        let mut parts = parts.into_iter().map(|part| part.primitive().2);
        let first = parts.next()?;
        parts.try_fold(first, |common, part| {
            Some(self.gcd(&common, &part)).filter(|common| common.len() > 1)
        })
    }

    fn divisor(&self, poly: &Poly) -> Option<Poly> {
        if poly.len() > MAX_TERMS || !self.0(poly.len()) {
            return None;
        }
        let degrees = poly
            .degrees()
            .0
            .into_iter()
            .map(|(atom, degree)| (degree / poly.step(atom), atom));
        let mut atoms: Vec<(i32, AtomId)> = degrees.collect();
        atoms.sort_unstable();
        let (degree, atom) = *atoms.first()?;
        if degree == 1 {
            return self.content(poly, atom);
        }
        if let Some(content) = atoms.iter().find_map(|(_, atom)| self.content(poly, *atom)) {
            return Some(content);
        }
        let repeated = self.gcd(poly, &poly.weighted_by(atom).primitive().2);
        if repeated.len() > 1 {
            return Some(repeated);
        }
        let quadratic = atoms
            .iter()
            .filter(|(degree, _)| degree % 2 == 0 && poly.len() < 100);
        let mut quadratic = quadratic.filter_map(|(degree, atom)| {
            self.quadratic_factor(poly, *atom, degree / 2 * poly.step(*atom))
        });
        quadratic
            .next()
            .or_else(|| self.linear_factor(poly, atom).filter(|_| degree > 2))
    }

    /// A factor of A z² + B z + C, for z the power `step` of `atom`, if the discriminant is a square.
    fn quadratic_factor(&self, poly: &Poly, atom: AtomId, step: i32) -> Option<Poly> {
        let groups = poly.collect(|other| other == atom);
        if groups
            .iter()
            .any(|group| group.0.exponent(atom) % step != 0)
        {
            return None;
        }
        let part = |power: i32| {
            groups
                .iter()
                .find(|group| group.0.exponent(atom) == power * step)
                .map(|group| group.1.clone())
        };
        let (a, b, c) = (part(2)?, part(1).unwrap_or_default(), part(0)?);
        let root = square_root(&b.times(&b).plus(-4, &a.times(&c)))?;
        let candidate = Poly(a.scaled(&Monomial::of(atom, step), &2.into()).collect())
            .plus(1, &b.plus(1, &root))
            .primitive()
            .2;
        self.content(&candidate, atom)
            .map_or(Some(candidate.clone()), |content| {
                candidate.divide(&content, self.0)
            })
    }

    /// A factor q z + p with small p and q, of a polynomial in one atom.
    fn linear_factor(&self, poly: &Poly, atom: AtomId) -> Option<Poly> {
        if poly.degrees().0.len() > 1 || poly.0[0].0.exponent(atom) > MAX_DEGREE * poly.step(atom) {
            return None;
        }
        let divisors = |end: &IBig| (1..=24).filter(|k| end % k == 0).collect::<Vec<i32>>();
        let (leads, constants) = (divisors(&poly.0[0].1), divisors(&poly.0.last()?.1));
        let pairs = leads
            .iter()
            .flat_map(|q| constants.iter().flat_map(move |p| [(*p, *q), (-p, *q)]));
        let mut candidates =
            pairs.map(|(p, q)| Poly::binomial(p, q, Monomial::of(atom, poly.step(atom))));
        candidates.find(|candidate| self.quotient(poly, candidate).is_some())
    }
}

/// The polynomial whose square this is, found term by term.
fn square_root(poly: &Poly) -> Option<Poly> {
    let lead = poly
        .0
        .first()
        .filter(|lead| !Poly::is_negative_term(lead))?;
    let halves = lead.0.0.iter().map(|(atom, exponent)| {
        (exponent % (2 * poly.step(*atom)) == 0).then_some((*atom, exponent / 2))
    });
    let (first, size) = (
        Monomial(halves.collect::<Option<_>>()?),
        IBig::from((&lead.1).unsigned_abs().sqrt()),
    );
    let mut root = Poly(vec![(first.clone(), size.clone())]);
    for _ in 0..=poly.len() {
        let rest = poly.plus(-1, &root.times(&root));
        let Some((monomial, coefficient)) = rest.0.first() else {
            return Some(root);
        };
        let next = monomial.over(&first);
        if next.has_negative()
            || next >= root.0.last()?.0
            || !(coefficient % (&size * 2u8)).is_zero()
        {
            return None;
        }
        root.0.push((next, coefficient / (&size * 2u8)));
    }
    None
}
