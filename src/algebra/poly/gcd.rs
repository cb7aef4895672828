//! Exact division and greatest common divisors of primitive polynomials.

use dashu_int::IBig;
use num_bigint::BigInt;
use num_rational::BigRational;

use super::modular::Image;
use super::monomial::{AtomId, Monomial, Power, UNIT};
use super::polynomial::{Poly, Term};

/// Beyond this degree in any atom, no divisor is sought.
pub(super) const MAX_DEGREE: i32 = 64;
/// A modular image of this many terms costs as much as one operation on exact ones.
const IMAGE_TERMS_PER_OPERATION: usize = 4;
/// The work that is counted for Zippel's algorithm: to start it, and for each term and atom.
const ZIPPEL_WORK: usize = 500;
const ZIPPEL_WORK_PER_EXPONENT: usize = 40;

/// Division and factoring, with their work counted.
pub(in crate::algebra) struct Factoring<'a> {
    /// Is told of operations on terms before they are done, and says whether they may be.
    pub spend: &'a dyn Fn(usize) -> bool,
}

impl Factoring<'_> {
    /// Exact division by a polynomial of two terms or more, after tests that turn most failures away cheaply.
    pub(in crate::algebra) fn quotient(&self, dividend: &Poly, divisor: &Poly) -> Option<Poly> {
        let [first, .., last] = dividend.terms.as_slice() else {
            return None;
        };
        let lead = &divisor.terms.first()?.monomial;
        let trail = &divisor.terms.last()?.monomial;
        if !lead.divides(&first.monomial) || !trail.divides(&last.monomial) {
            return None;
        }

        let atom = lead.bases().next()?;
        let step = divisor.step(atom);
        if !(self.spend)(dividend.len() / IMAGE_TERMS_PER_OPERATION) {
            return None;
        }
        if let Some(image) = Image::of(dividend, atom, step)
            && let Some(image_of_divisor) = Image::of(divisor, atom, step)
            && !image.divides_exactly_by(&image_of_divisor)
        {
            return None;
        }
        dividend.divide(divisor, self.spend)
    }

    /// The greatest common divisor, or 1 if that is too costly to find.
    pub(super) fn gcd(&self, a: &Poly, b: &Poly) -> Poly {
        if a.len() < 2 || b.len() < 2 || !may_have_common_factor(a, b) {
            return Poly::one();
        }

        if self.quotient(a, b).is_some() {
            b.clone()
        } else if self.quotient(b, a).is_some() {
            a.clone()
        } else {
            self.zippel(a, b).unwrap_or_else(Poly::one)
        }
    }

    /// By sparse modular interpolation (Zippel, 1979).
    fn zippel(&self, a: &Poly, b: &Poly) -> Option<Poly> {
        // Not in order, which its degrees and steps do not need.
        let both: Poly = a.terms.iter().chain(&b.terms).cloned().collect();

        let mut variables = Vec::new();
        for degree in both.degrees().iter() {
            let step = both.step(degree.base);
            if degree.exponent / step > MAX_DEGREE {
                return None;
            }
            variables.push(Variable {
                atom: degree.base,
                step,
            });
        }

        let exponents = both.len().saturating_mul(variables.len());
        let work = ZIPPEL_WORK_PER_EXPONENT.saturating_mul(exponents);
        if !(self.spend)(work.saturating_add(ZIPPEL_WORK)) {
            return None;
        }

        let gcd = zippel_gcd::zippel(&to_foreign(a, &variables), &to_foreign(b, &variables));
        Some(from_foreign(&gcd, &variables).into_primitive())
    }
}

/// `false` only if the modular images prove that there is no common factor in any atom that the two share.
fn may_have_common_factor(a: &Poly, b: &Poly) -> bool {
    let shared = a.degrees().gcd(&b.degrees());
    shared.bases().any(
        |atom| match (Image::of(a, atom, UNIT), Image::of(b, atom, UNIT)) {
            (Some(a), Some(b)) => a.has_common_factor_with(b),
            _ => true,
        },
    )
}

/// A polynomial of the crate that has Zippel's algorithm.
type Foreign = polycore::Poly<BigRational>;

/// One of its variables, which is the power `step` of `atom`.
struct Variable {
    atom: AtomId,
    step: i32,
}

/// `poly` in that crate's type, where each exponent counts steps of its variable.
fn to_foreign(poly: &Poly, variables: &[Variable]) -> Foreign {
    let convert = |term: &Term| {
        let degree = |own: &Variable| (term.monomial.exponent(own.atom) / own.step) as u32;
        let degrees: Vec<u32> = variables.iter().map(degree).collect();
        let coefficient = BigInt::from_signed_bytes_le(&term.coefficient.to_le_bytes());
        (polycore::Monomial::new(degrees), coefficient.into())
    };
    let terms = poly.terms.iter().map(convert).collect();
    Foreign::new(terms, variables.len(), polycore::Order::Lex)
}

/// A multiple of `poly` with whole coefficients.
fn from_foreign(poly: &Foreign, variables: &[Variable]) -> Poly {
    // This becomes the least common multiple of the denominators.
    let mut scale = BigRational::from(BigInt::from(1));
    for (_, coefficient) in &poly.terms {
        scale *= (coefficient * &scale).denom();
    }

    let mut terms = Vec::new();
    for (degrees, coefficient) in &poly.terms {
        let powers = variables
            .iter()
            .zip(degrees.exps())
            .map(|(own, degree)| Power {
                base: own.atom,
                exponent: *degree as i32 * own.step,
            });
        let monomial: Monomial = powers.filter(|power| power.exponent != 0).collect();

        let bytes = (coefficient * &scale).numer().to_signed_bytes_le();
        terms.push(Term::new(IBig::from_le_bytes(&bytes), monomial));
    }
    Poly::from_terms(terms)
}
