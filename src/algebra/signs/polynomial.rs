//! The sign of a polynomial: from the ranges of its atoms, from the assumed facts, or from its discriminant.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::rc::Rc;

use dashu_base::Abs;
use dashu_int::IBig;

use crate::algebra::atom::Bounds;
use crate::algebra::exact::Algebra;
use crate::algebra::poly::{AtomId, Monomial, Poly, Power, Term, UNIT};
use crate::real::{Rational, Real};

/// No atom's range is substituted into a polynomial of more terms, or of a higher degree in that atom.
const MAX_TERMS: usize = 400;
const MAX_DEGREE: i32 = 24;
/// No discriminant is formed of a polynomial of more terms.
const MAX_QUADRATIC_TERMS: usize = 12;
/// A linear polynomial is tried as a sum of multiples of up to this many facts (polynomials assumed positive).
const MAX_CHAIN: usize = 3;
/// Those are drawn from the first this many linear facts that relate several atoms.
const MAX_LINKS: usize = 6;
/// Of the terms that a polynomial shares with a fact, this many are tried for cancelling.
const MAX_SHARED_TERMS: usize = 3;

/// Where a sign is claimed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The value may touch zero, as a² and 1 − cos a do.
    AlmostEverywhere,
    Everywhere,
}

pub(super) fn sign_of_product(a: Ordering, b: Ordering) -> Ordering {
    (a as i8 * b as i8).cmp(&0)
}

fn sign_of_coefficient(term: &Term) -> Ordering {
    term.coefficient.cmp(&IBig::ZERO)
}

/// The product of the signs of the atoms that have odd powers. An atom with a fractional power is positive.
pub(super) fn sign_of_monomial(
    monomial: &Monomial,
    sign_of_atom: impl Fn(AtomId) -> Option<Ordering>,
) -> Option<Ordering> {
    let mut sign = Greater;
    for power in monomial.iter() {
        if power.exponent.rem_euclid(2 * UNIT) == UNIT {
            sign = sign_of_product(sign, sign_of_atom(power.base)?);
        }
    }
    Some(sign)
}

/// The sign that all terms share. For it to hold everywhere, one term at least must never vanish.
fn sign_of_terms(
    poly: &Poly,
    extent: Extent,
    sign_of_atom: impl Fn(AtomId) -> Option<Ordering>,
) -> Option<Ordering> {
    let never_vanishes = |term: &Term| {
        term.monomial
            .bases()
            .all(|atom| sign_of_atom(atom).is_some())
    };
    if extent == Extent::Everywhere && !poly.terms.iter().any(never_vanishes) {
        return None;
    }

    let mut signs = poly.terms.iter().map(|term| {
        let of_monomial = sign_of_monomial(&term.monomial, &sign_of_atom)?;
        Some(sign_of_product(sign_of_coefficient(term), of_monomial))
    });
    let first = signs.next().unwrap_or(Some(Equal))?;
    signs.all(|sign| sign == Some(first)).then_some(first)
}

fn is_linear(poly: &Poly) -> bool {
    let is_linear = |term: &Term| term.monomial.is_one() || term.monomial.as_atom().is_some();
    poly.terms.iter().all(is_linear)
}

/// A Möbius map from (0, ∞) onto an atom's range. Its denominator is positive.
struct RangeMap {
    numerator: Poly,
    denominator: Poly,
}

impl RangeMap {
    /// With the bounds a/b below and c/d above, it is (a + ct)/(b + dt). With only one, it is (a + t)/b or (c − t)/d.
    /// `None` if the range is (0, ∞) already, or the whole line.
    fn onto(bounds: &Bounds, t: &Monomial) -> Option<Self> {
        let line = |constant: IBig, slope: IBig| Poly::binomial(constant, slope, t.clone());
        let top = |bound: &Rational| bound.numerator().clone();
        let bottom = |bound: &Rational| IBig::from(bound.denominator().clone());

        match (&bounds.low, &bounds.high) {
            (None, None) => None,
            (Some(low), None) if low.is_zero() => None,
            (Some(low), None) => Some(Self {
                numerator: line(top(low), IBig::ONE),
                denominator: line(bottom(low), IBig::ZERO),
            }),
            (None, Some(high)) => Some(Self {
                numerator: line(top(high), IBig::NEG_ONE),
                denominator: line(bottom(high), IBig::ZERO),
            }),
            (Some(low), Some(high)) => Some(Self {
                numerator: line(top(low), top(high)),
                denominator: line(bottom(low), bottom(high)),
            }),
        }
    }
}

impl Algebra {
    /// The sign almost everywhere, which is remembered.
    pub(super) fn poly_sign(&self, poly: &Rc<Poly>) -> Option<Ordering> {
        if let Some(known) = self.tables.borrow().signs.get(poly) {
            return *known;
        }

        let sign = self.prove_sign(poly, Extent::AlmostEverywhere);
        if !self.work.was_stopped() {
            self.tables.borrow_mut().signs.insert(poly.clone(), sign);
        }
        sign
    }

    /// Tries the atoms' ranges. Then a constant is evaluated, and anything else goes to the facts and the
    /// discriminant.
    pub(super) fn prove_sign(&self, poly: &Poly, extent: Extent) -> Option<Ordering> {
        if let Some(sign) = self.sign_by_ranges(poly, extent) {
            return Some(sign);
        }

        if poly
            .degrees()
            .bases()
            .all(|atom| self.is_constant_atom(atom))
        {
            return self.polynomial(poly.clone()).ball()?.sign();
        }
        self.sign_by_facts(poly)
            .or_else(|| self.sign_by_discriminant(poly, extent))
    }

    /// Writes each bounded atom in a new variable t > 0 that covers its range. If all terms then have one sign, that
    /// is the polynomial's, as in Descartes' rule. For 0 < p < 1, p = t/(1 + t) turns p − p² into t/(1 + t)².
    pub(super) fn sign_by_ranges(&self, poly: &Poly, extent: Extent) -> Option<Ordering> {
        let sign_of_atom = |atom: AtomId| match extent {
            Extent::AlmostEverywhere => self.atom_sign(atom),
            Extent::Everywhere => self.strict_atom_bounds(atom).sign(),
        };
        if let Some(sign) = sign_of_terms(poly, extent, sign_of_atom) {
            return Some(sign);
        }

        let mut mapped = poly.clone();
        let mut mapped_atoms = Vec::new();
        for degree in poly.degrees().iter() {
            let atom = degree.base;
            let step = poly.step(atom);
            let bounds = match extent {
                Extent::AlmostEverywhere => self.atom_bounds(atom),
                Extent::Everywhere => self.strict_atom_bounds(atom),
            };

            // A root of the atom has the same bounds only if they are 0 and 1.
            let mut ends = bounds.low.iter().chain(&bounds.high);
            let bounds_apply = step == UNIT || ends.all(|end| end.is_zero() || end.is_one());
            let is_affordable = degree.exponent / step <= MAX_DEGREE && mapped.len() <= MAX_TERMS;
            if bounds_apply
                && is_affordable
                && self.spend(mapped.len())
                && let Some(map) = RangeMap::onto(&bounds, &Monomial::of(atom, step))
            {
                mapped = mapped.compose(atom, step, &map.numerator, &map.denominator);
                mapped_atoms.push(atom);
            }
        }

        sign_of_terms(&mapped, extent, |atom| {
            if mapped_atoms.contains(&atom) {
                Some(Greater)
            } else {
                sign_of_atom(atom)
            }
        })
    }

    /// The sign from one assumed fact, or for a linear `poly` from a few. Facts are strict, so it holds everywhere.
    fn sign_by_facts(&self, poly: &Poly) -> Option<Ordering> {
        let facts = self.tables.borrow().facts.clone();
        // A fact of one term is in its atom's bounds.
        let mut sums: Vec<&Poly> = facts.iter().filter(|fact| fact.len() > 1).collect();
        let by_one = self.sign_by_chain(poly, &sums, 1);
        if by_one.is_some() || !is_linear(poly) {
            return by_one;
        }

        sums.retain(|fact| is_linear(fact) && fact.degrees().powers.len() > 1);
        sums.truncate(MAX_LINKS);
        if sums.len() < 2 {
            return None;
        }
        self.sign_by_chain(poly, &sums, MAX_CHAIN)
    }

    /// Tries `poly` as a sum of multiples of `facts`, at most `length` of them, as c − a is of b − a and c − b. What is
    /// left over must have the same sign by the ranges.
    pub(super) fn sign_by_chain(
        &self,
        poly: &Poly,
        facts: &[&Poly],
        length: usize,
    ) -> Option<Ordering> {
        let shorter = length.checked_sub(1)?;
        for (place, fact) in facts.iter().enumerate() {
            let shared = fact.terms.iter().filter_map(|of_fact| {
                let own = poly
                    .terms
                    .iter()
                    .find(|own| own.monomial == of_fact.monomial)?;
                Some((of_fact, own))
            });

            for (of_fact, own) in shared.take(MAX_SHARED_TERMS) {
                // A positive multiple of `poly`, less the multiple of the fact that cancels this term.
                let rest = Poly::default()
                    .plus_multiple(of_fact.coefficient.clone().abs(), poly)
                    .plus_multiple(-&own.coefficient * of_fact.coefficient.signum(), fact);
                let sign_of_rest = self
                    .sign_by_ranges(&rest, Extent::AlmostEverywhere)
                    .or_else(|| self.sign_by_chain(&rest, &facts[place + 1..], shorter));

                let sign = sign_of_product(sign_of_coefficient(of_fact), sign_of_coefficient(own));
                if sign_of_rest.is_some_and(|of_rest| of_rest != sign.reverse()) {
                    return Some(sign);
                }
            }
        }
        None
    }

    /// A quadratic in an atom keeps its sign if it has no real root, as (x − m)² + s² does once multiplied out.
    fn sign_by_discriminant(&self, poly: &Poly, extent: Extent) -> Option<Ordering> {
        if !(3..=MAX_QUADRATIC_TERMS).contains(&poly.len()) {
            return None;
        }
        let is_quadratic = |degree: &Power| {
            degree.exponent == 2 * UNIT
                && poly.step(degree.base) == UNIT
                && self.atom_sign(degree.base).is_none()
        };
        let atom = poly.degrees().iter().find(is_quadratic)?.base;

        let groups = poly.group_by_atom(atom);
        let [constant, linear, square] = groups.as_slice() else {
            return None;
        };
        let sign = self.sign_by_ranges(&square.coefficient, extent)?;
        if !constant.monomial.is_one() {
            return None;
        }

        let discriminant = Poly::discriminant(
            &square.coefficient,
            &linear.coefficient,
            &constant.coefficient,
        );
        let has_no_root = self.spend(discriminant.len())
            && self.sign_by_ranges(&discriminant, extent) == Some(Less);
        has_no_root.then_some(sign)
    }
}
