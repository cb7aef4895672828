//! Factors of primitive polynomials.
//!
//! The methods are cheap ones, and may leave a product unsplit. That costs a cancellation, and never correctness.

use dashu_base::{SquareRoot, UnsignedAbs};
use dashu_int::IBig;

use super::gcd::{Factoring, MAX_DEGREE};
use super::monomial::{AtomId, Monomial, Power};
use super::polynomial::{Poly, Term};

/// A longer polynomial is taken for irreducible.
const MAX_TERMS: usize = 1500;
/// A discriminant is formed only for fewer terms than this, since its square root takes cubic time.
const MAX_QUADRATIC_TERMS: usize = 100;
/// Rational roots are tried with a numerator and a denominator up to this.
const MAX_ROOT_HEIGHT: i32 = 24;

/// The degree of a polynomial in the [step](Poly::step) of an atom.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Degree {
    degree: i32,
    atom: AtomId,
}

impl Factoring<'_> {
    /// The factors, with repeats.
    pub(in crate::algebra) fn factors(&self, poly: &Poly) -> Vec<Poly> {
        if let Some(part) = self.find_divisor(poly)
            && part.len() > 1
            && part != *poly
            && let Some(rest) = poly.divide(&part, self.spend)
        {
            return [self.factors(&part), self.factors(&rest)].concat();
        }
        vec![poly.clone()]
    }

    /// Tries in turn: a content, a repeated factor, a quadratic's factor, and a rational root.
    fn find_divisor(&self, poly: &Poly) -> Option<Poly> {
        if poly.len() > MAX_TERMS || !(self.spend)(poly.len()) {
            return None;
        }

        let in_steps = |power: Power| Degree {
            degree: power.exponent / poly.step(power.base),
            atom: power.base,
        };
        let mut degrees: Vec<Degree> = poly.degrees().iter().map(in_steps).collect();
        degrees.sort_unstable();
        let lowest = *degrees.first()?;

        // If it is linear in an atom, all its factors but one are free of that atom, and so lie in its content.
        if lowest.degree == 1 {
            return self.content(poly, lowest.atom);
        }
        if let Some(content) = degrees.iter().find_map(|own| self.content(poly, own.atom)) {
            return Some(content);
        }

        // A repeated factor f² of p leaves f in both p and x ∂p/∂x.
        let repeated = self.gcd(poly, &poly.euler_derivative(lowest.atom).into_primitive());
        if repeated.len() > 1 {
            return Some(repeated);
        }

        if poly.len() < MAX_QUADRATIC_TERMS {
            for Degree { degree, atom } in degrees.into_iter().filter(|own| own.degree % 2 == 0) {
                let half = degree / 2 * poly.step(atom);
                if let Some(factor) = self.quadratic_factor(poly, atom, half) {
                    return Some(factor);
                }
            }
        }

        let linear = self.linear_factor(poly, lowest.atom)?;
        (lowest.degree > 2).then_some(linear)
    }

    /// The common divisor of the coefficients of the powers of `atom`, unless it is 1.
    fn content(&self, poly: &Poly, atom: AtomId) -> Option<Poly> {
        let groups = poly.group_by_atom(atom).into_iter();
        let mut coefficients: Vec<Poly> = groups.map(|group| group.coefficient).collect();
        coefficients.sort_by_key(Poly::len);

        let mut shortest_first = coefficients.into_iter().map(Poly::into_primitive);
        let mut common = shortest_first.next()?;
        for coefficient in shortest_first {
            common = self.gcd(&common, &coefficient);
            if common.len() < 2 {
                return None;
            }
        }
        Some(common)
    }

    /// A factor of a·z² + b·z + c, for z the power `step` of `atom`, if the discriminant is a square.
    fn quadratic_factor(&self, poly: &Poly, atom: AtomId, step: i32) -> Option<Poly> {
        let groups = poly.group_by_atom(atom);
        if groups
            .iter()
            .any(|group| group.monomial.exponent(atom) % step != 0)
        {
            return None;
        }
        let coefficient = |degree: i32| {
            let mut groups = groups.iter();
            let group = groups.find(|group| group.monomial.exponent(atom) == degree * step)?;
            Some(group.coefficient.clone())
        };
        let a = coefficient(2)?;
        let b = coefficient(1).unwrap_or_default();
        let c = coefficient(0)?;

        // 2a·z + b + √(b² − 4ac) is a factor times a divisor of 2a, which is its content.
        let root = square_root(&Poly::discriminant(&a, &b, &c))?;
        let leading: Poly = a.scaled(&2.into(), &Monomial::of(atom, step)).collect();
        let multiple = leading.plus_multiple(1, &b.plus_multiple(1, &root));
        let multiple = multiple.into_primitive();

        match self.content(&multiple, atom) {
            Some(content) => multiple.divide(&content, self.spend),
            None => Some(multiple),
        }
    }

    /// A factor q·z + p of a polynomial in one atom. By the rational root theorem, q divides its first coefficient and
    /// p its last.
    fn linear_factor(&self, poly: &Poly, atom: AtomId) -> Option<Poly> {
        let step = poly.step(atom);
        let first = poly.terms.first()?;
        let last = poly.terms.last()?;
        if poly.degrees().powers.len() > 1 || first.monomial.exponent(atom) > MAX_DEGREE * step {
            return None;
        }

        let constants = small_divisors(&last.coefficient);
        for slope in small_divisors(&first.coefficient) {
            for constant in constants.iter().flat_map(|size| [*size, -size]) {
                let candidate = Poly::binomial(constant, slope, Monomial::of(atom, step));
                if self.quotient(poly, &candidate).is_some() {
                    return Some(candidate);
                }
            }
        }
        None
    }
}

/// The positive divisors of `number`, up to `MAX_ROOT_HEIGHT`.
fn small_divisors(number: &IBig) -> Vec<i32> {
    (1..=MAX_ROOT_HEIGHT).filter(|k| number % k == 0).collect()
}

/// The polynomial whose square this is, found term by term from the highest.
pub(super) fn square_root(poly: &Poly) -> Option<Poly> {
    let lead = poly.terms.first()?;
    let is_even = |power: Power| power.exponent % (2 * poly.step(power.base)) == 0;
    if lead.is_negative() || !lead.monomial.iter().all(is_even) {
        return None;
    }

    let first = Term::new(
        (&lead.coefficient).unsigned_abs().sqrt(),
        lead.monomial.merge(&Monomial::one(), |own, _| own / 2),
    );
    let doubled = &first.coefficient * 2_u8;
    let mut root: Poly = [first.clone()].into_iter().collect();

    // The highest term that is still unexplained is twice the first term of the root times its next.
    for _ in 0..=poly.len() {
        let unexplained = poly.plus_multiple(-1, &root.times(&root));
        let Some(highest) = unexplained.terms.first() else {
            return Some(root);
        };

        let next = highest.monomial.over(&first.monomial);
        let is_in_order = next < root.terms.last()?.monomial;
        if next.has_negative() || !is_in_order || !(&highest.coefficient % &doubled).is_zero() {
            return None;
        }
        root.terms
            .push(Term::new(&highest.coefficient / &doubled, next));
    }
    None
}
