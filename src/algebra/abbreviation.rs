//! Changes of variable that leave polynomials with fewer terms.
//!
//! A polynomial that depends on t and u mostly through t + λu begins as a·tᵈ + dλ·a·u·tᵈ⁻¹ + …, which gives the
//! [`Shift`] away. A longer sum that has a name is divided out instead, as in a change of base.

use std::rc::Rc;

use dashu_base::{Gcd, Sign};
use dashu_int::IBig;
use indexmap::{IndexMap, IndexSet};

use super::exact::{Algebra, Exact, symbol_ids};
use super::form::Form;
use super::poly::{AtomId, Monomial, Poly, Term, UNIT};
use crate::real::{Field, Rational};

/// Of the shifts that polynomials suggest, this many of the best supported are tried.
const MAX_SHIFTS_TRIED: usize = 5;
/// A shift is made in polynomials of up to this degree in its atom.
const MAX_DEGREE: i32 = 12;
/// How many terms of a named sum are tried as the one to eliminate.
const MAX_LEADS_TRIED: usize = 4;

/// The combination `scale·atom + multiple·other`, in lowest terms and with a positive scale.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Shift {
    pub atom: AtomId,
    scale: IBig,
    multiple: IBig,
    /// 1, or a power of one atom.
    other: Monomial,
}

/// A shift, and how many terms it saves.
pub(super) struct Saving {
    pub shift: Shift,
    pub terms: usize,
}

/// `variable + addend` is a better variable than `variable`.
pub(crate) struct Combination<'a> {
    pub variable: Exact<'a>,
    pub addend: Exact<'a>,
    /// How many terms it saves.
    pub saving: usize,
}

/// The degree of `poly` in `atom`, if that has only whole powers and is not too high.
fn degree_in(poly: &Poly, atom: AtomId) -> Option<i32> {
    let exponents = poly.terms.iter().map(|term| term.monomial.exponent(atom));
    let degree = exponents.max()? / UNIT;
    (poly.step(atom) == UNIT && degree <= MAX_DEGREE).then_some(degree)
}

impl Shift {
    /// Those that account for the second highest power of `atom` in `poly`, each with the number of terms that it
    /// accounts for.
    fn suggested_by(poly: &Poly, atom: AtomId, degree: i32) -> Vec<(Self, usize)> {
        let with_degree = |degree: i32| {
            let terms = poly.terms.iter();
            terms.filter(move |term| term.monomial.exponent(atom) == degree * UNIT)
        };
        let highest: Vec<&Term> = with_degree(degree).collect();
        let lowered = |term: &Term| term.monomial.over(&Monomial::of(atom, UNIT));
        let lead = lowered(highest[0]);

        let mut shifts = Vec::new();
        for next in with_degree(degree - 1) {
            if !lead.divides(&next.monomial) {
                continue;
            }
            let other = next.monomial.over(&lead);
            if other.powers.len() > 1 {
                continue;
            }

            let shift = Self::new(atom, &highest[0].coefficient * degree, next, other);
            let is_matched = |term: &&Term| {
                let monomial = lowered(term).times(&shift.other);
                let place = poly
                    .terms
                    .binary_search_by(|own| monomial.cmp(&own.monomial));
                place.is_ok_and(|place| {
                    &poly.terms[place].coefficient * &shift.scale
                        == &term.coefficient * &shift.multiple * degree
                })
            };
            if highest.iter().all(is_matched) {
                shifts.push((shift, highest.len() * degree as usize));
            }
        }
        shifts
    }

    fn new(atom: AtomId, scale: IBig, next: &Term, other: Monomial) -> Self {
        let sign: Sign = scale.sign();
        let divisor = IBig::from_parts(sign, (&scale).gcd(&next.coefficient));
        Self {
            atom,
            scale: scale / &divisor,
            multiple: &next.coefficient / divisor,
            other,
        }
    }

    /// The combination itself.
    pub(super) fn value<'a>(&self, algebra: &'a Algebra) -> Exact<'a> {
        algebra.polynomial(Poly::from_terms(vec![
            Term::new(self.scale.clone(), Monomial::of(self.atom, UNIT)),
            Term::new(self.multiple.clone(), self.other.clone()),
        ]))
    }

    /// `poly` times the scale to its degree, with the atom `name` standing for the combination.
    fn composed(&self, poly: &Poly, name: AtomId) -> Poly {
        let numerator = Poly::from_terms(vec![
            Term::new(1, Monomial::of(name, UNIT)),
            Term::new(-&self.multiple, self.other.clone()),
        ]);
        let denominator = Poly::from_terms(vec![Term::new(self.scale.clone(), Monomial::one())]);
        poly.compose(self.atom, UNIT, &numerator, &denominator)
    }

    /// `poly`, with the symbol `name` standing for the combination.
    pub(super) fn applied<'a>(&self, poly: &Poly, name: Exact<'a>) -> Option<Exact<'a>> {
        let degree = degree_in(poly, self.atom)?;
        let composed = self.composed(poly, name.as_atom_id()?);
        let divisor =
            Rational::from_parts(IBig::ONE, self.scale.pow(degree as usize).try_into().ok()?);
        name.algebra.polynomial(composed).scaled(&divisor).known()
    }
}

impl Algebra {
    /// The shift that saves the most terms in all of `polys`. `admits` is asked about an atom with its degree, and
    /// `may_add` about the atom that is added to it.
    pub(super) fn best_shift(
        &self,
        polys: &[&Poly],
        admits: impl Fn(AtomId, i32) -> bool,
        may_add: impl Fn(AtomId) -> bool,
    ) -> Option<Saving> {
        let mut support: IndexMap<Shift, usize> = IndexMap::new();
        for poly in polys {
            for atom in poly.degrees().bases() {
                if let Some(degree) = degree_in(poly, atom)
                    && degree > 0
                    && admits(atom, degree)
                    && self.tables.borrow().info(atom).relation.is_none()
                    && self.spend(poly.len())
                {
                    for (shift, terms) in Shift::suggested_by(poly, atom, degree) {
                        *support.entry(shift).or_default() += terms;
                    }
                }
            }
        }
        support.retain(|shift, _| shift.other.bases().all(&may_add));
        support.sort_by(|_, first, _, second| second.cmp(first));

        let tried = support.into_keys().take(MAX_SHIFTS_TRIED);
        let savings = tried.filter_map(|shift| {
            let terms = self.terms_saved(&shift, polys)?;
            Some(Saving { shift, terms })
        });
        savings.min_by_key(|saving| std::cmp::Reverse(saving.terms))
    }

    /// `None` if it adds terms, or the work runs out.
    fn terms_saved(&self, shift: &Shift, polys: &[&Poly]) -> Option<usize> {
        let mut before = 0;
        let mut after = 0;
        for poly in polys {
            let degree = degree_in(poly, shift.atom)?;
            if degree == 0 {
                continue;
            }
            if !self.spend(poly.len() * degree as usize) {
                return None;
            }
            before += poly.len();
            after += shift.composed(poly, shift.atom).len();
        }
        before.checked_sub(after)
    }

    /// The change of one of the symbols `variables` that saves the most terms in `values`. What it adds is a number, or
    /// a multiple of a power of a constant or of one of the symbols `addends`.
    pub(crate) fn best_combination<'a>(
        &'a self,
        values: &[Exact<'a>],
        variables: &[Exact<'a>],
        addends: &[Exact<'a>],
    ) -> Option<Combination<'a>> {
        let polys: IndexSet<Rc<Poly>> = values.iter().flat_map(|value| value.sums()).collect();
        let polys: Vec<&Poly> = polys.iter().map(Rc::as_ref).collect();

        // One that is a factor by itself would become a sum.
        let is_factor = |atom| {
            let mut forms = values.iter().map(|value| value.form());
            forms.any(|form| form.monomial.exponent(atom) < 0)
        };
        let mut movable = symbol_ids(variables);
        movable.retain(|atom| !is_factor(*atom));
        let addends = symbol_ids(addends);

        let Saving { shift, terms } = self.best_shift(
            &polys,
            |atom, _| movable.contains(&atom),
            |atom| addends.contains(&atom) || self.is_constant_atom(atom),
        )?;
        let ratio = Rational::from(shift.multiple) / Rational::from(shift.scale);
        Some(Combination {
            variable: self.atom_value(shift.atom),
            addend: self.monomial(shift.other).scaled(&ratio),
            saving: terms,
        })
    }

    /// `poly` as a polynomial in `name`, which stands for `divisor`, with no term that `lead` divides.
    fn in_powers_of<'a>(
        &'a self,
        poly: &Poly,
        divisor: &Poly,
        lead: &Term,
        name: Exact<'a>,
    ) -> Exact<'a> {
        // The lead is (name − rest)/coefficient, and the rest has lower powers of some atom, so this ends.
        let rest: Poly = divisor
            .terms
            .iter()
            .filter(|term| *term != lead)
            .cloned()
            .collect();
        let inverse = Rational::ONE / Rational::from(lead.coefficient.clone());

        let mut terms = Vec::new();
        let mut pending = vec![(poly.clone(), self.number(1))];
        while let Some((poly, multiplier)) = pending.pop() {
            if !self.spend(poly.len() * divisor.len()) {
                return self.beyond_limits();
            }
            let (divisible, remainder): (Vec<Term>, Vec<Term>) = poly
                .terms
                .into_iter()
                .partition(|term| lead.monomial.divides(&term.monomial));
            terms.push(multiplier * self.polynomial(remainder.into_iter().collect()));
            if divisible.is_empty() {
                continue;
            }

            let lowered =
                |term: Term| Term::new(term.coefficient, term.monomial.over(&lead.monomial));
            let quotient: Poly = divisible.into_iter().map(lowered).collect();
            let multiplier = multiplier.scaled(&inverse);
            pending.push((quotient.times(&rest), -multiplier));
            pending.push((quotient, multiplier * name));
        }
        self.sum(terms)
    }
}

/// The terms that can be eliminated by solving for them: each is alone in having the highest power of some atom.
fn leads(poly: &Poly) -> Vec<&Term> {
    let mut leads = Vec::new();
    for degree in poly.degrees().iter() {
        let has_degree = |term: &&Term| term.monomial.exponent(degree.base) == degree.exponent;
        let highest: Vec<&Term> = poly.terms.iter().filter(has_degree).collect();
        if let [only] = highest[..]
            && !leads.contains(&only)
        {
            leads.push(only);
        }
    }
    leads.truncate(MAX_LEADS_TRIED);
    leads
}

impl Exact<'_> {
    /// Its polynomial and its factors, as far as they have several terms.
    fn sums(self) -> Vec<Rc<Poly>> {
        let form = self.form();
        let factors = form.factors.bases().map(|index| self.algebra.factor(index));
        let mut sums: Vec<Rc<Poly>> = factors.chain([form.poly.clone()]).collect();
        sums.retain(|poly| poly.len() > 1);
        sums
    }

    /// The same value, with each of its sums written in `name` if that has fewer terms. `name` stands for `meaning`.
    pub(crate) fn in_terms_of(self, name: Self, meaning: Self) -> Self {
        let algebra = self.algebra;
        let relation = meaning.canonical().form();
        if !self.is_known() || relation.poly.len() < 2 {
            return self;
        }
        let divisor = &relation.poly;
        let name = name / algebra.without_polynomial(&relation);

        let rewritten = |poly: &Poly| {
            let degrees = poly.degrees();
            let leads = leads(divisor).into_iter();
            leads
                .filter(|lead| lead.monomial.divides(&degrees))
                .filter_map(|lead| algebra.in_powers_of(poly, divisor, lead, name).known())
                .map(Self::canonical)
                .filter(|value| value.is_known() && value.weight() < poly.len())
                .min_by_key(|value| value.weight())
        };

        let form = self.form();
        let mut value = self;
        if let Some(numerator) = rewritten(&form.poly) {
            value = algebra.without_polynomial(&form) * numerator;
        }
        for power in form.factors.iter() {
            if let Some(factor) = rewritten(&algebra.factor(power.base)) {
                let old = algebra.product_of_factors(Monomial::of(power.base, -power.exponent));
                value = value * old * factor.powi(power.exponent);
            }
        }
        value.known().unwrap_or(self)
    }

    /// Whether `symbol` is a factor of its denominator.
    pub(crate) fn has_pole_at(self, symbol: Self) -> bool {
        let exponent = |atom| self.form().monomial.exponent(atom);
        symbol.as_atom_id().is_some_and(|atom| exponent(atom) < 0)
    }

    /// Its number times its powers of symbols, and what that multiplies.
    pub(crate) fn split_scale(self) -> (Self, Self) {
        let algebra = self.algebra;
        if !self.is_known() || self.is_zero() {
            return (self, algebra.number(1));
        }

        let form = self.form();
        let symbols = form.monomial.filter(|atom| algebra.atom(atom).is_symbol());
        let rest = Form {
            number: Rational::ONE,
            monomial: form.monomial.over(&symbols),
            ..(*form).clone()
        };
        let scale = algebra.unreduced(symbols).scaled(&form.number);
        (scale, algebra.intern(rest).canonical())
    }
}

impl Algebra {
    fn without_polynomial(&self, form: &Form) -> Exact<'_> {
        self.intern(Form {
            poly: self.one.clone(),
            ..form.clone()
        })
    }
}
