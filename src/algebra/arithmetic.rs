//! Sums, products and whole powers, and the cancelling that keeps their forms normal.

use std::convert::identity;
use std::rc::Rc;

use dashu_base::Gcd;
use dashu_int::{IBig, UBig};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::atom::Relation;
use super::exact::{Algebra, Exact};
use super::form::{Form, Id};
use super::poly::{ATOMS_PER_TERM, AtomId, Factoring, Monomial, Poly, Term};
use super::tables::{Operation, Tables};
use crate::expr::{Expr, rational};
use crate::real::{Field, Rational, arithmetic};

/// To compare a polynomial's degrees with those of this many factors costs one operation.
const FACTORS_PER_OPERATION: usize = 8;

/// The extra work of a sum whose terms have many atoms. Over a common denominator, each term may gain all its atoms.
fn cost_of_long_monomials(forms: &[Rc<Form>]) -> usize {
    let powers = || forms.iter().flat_map(|form| form.monomial.iter());
    if powers().count() < ATOMS_PER_TERM {
        return 0;
    }

    let negative = powers().filter(|power| power.exponent < 0);
    let in_denominator: FxHashSet<AtomId> = negative.map(|power| power.base).collect();
    let cost = |form: &Rc<Form>| {
        let atoms = in_denominator.len() + form.monomial.powers.len() + form.poly.width();
        form.poly.len().saturating_mul(atoms / ATOMS_PER_TERM)
    };
    forms.iter().map(cost).fold(0, usize::saturating_add)
}

fn lcm(a: UBig, b: &UBig) -> UBig {
    &a / (&a).gcd(b) * b
}

/// The first atom that has a relation aⁿ = v, and occurs in `form` to a power outside [0, n).
fn reducible_atom(form: &Form, tables: &Tables) -> Option<(AtomId, Relation)> {
    let if_reducible = |atom: AtomId, exponent_in_poly: i32| {
        let relation = tables.info(atom).relation?;
        let exponent = exponent_in_poly + form.monomial.exponent(atom);
        (!(0..relation.exponent).contains(&exponent)).then_some((atom, relation))
    };

    let mut in_terms = form.poly.terms.iter().flat_map(|term| term.monomial.iter());
    in_terms
        .find_map(|power| if_reducible(power.base, power.exponent))
        .or_else(|| form.monomial.bases().find_map(|atom| if_reducible(atom, 0)))
}

/// Making a form normal.
impl Algebra {
    pub(super) fn monomial(&self, monomial: Monomial) -> Exact<'_> {
        self.reduce(Form {
            monomial,
            ..self.unit_form()
        })
    }

    pub(super) fn polynomial(&self, poly: Poly) -> Exact<'_> {
        self.with_polynomial(self.unit_form(), poly)
    }

    /// The normal form of `form` with `poly`, which need not be primitive, in place of its own polynomial.
    pub(super) fn with_polynomial(&self, form: Form, poly: Poly) -> Exact<'_> {
        let content = poly.into_content();
        let mut factors = form.factors.clone();
        let poly = self.cancel(Rc::new(content.primitive), &mut factors, &form.factors);

        self.reduce(Form {
            number: form.number * content.number,
            monomial: form.monomial.times(&content.monomial),
            poly,
            factors,
        })
    }

    /// Divides `poly` by the factors in the denominator of `candidates`, for as long as they divide it and are in the
    /// denominator of `factors`, from which they are removed.
    fn cancel(
        &self,
        mut poly: Rc<Poly>,
        factors: &mut Monomial,
        candidates: &Monomial,
    ) -> Rc<Poly> {
        let factoring = Factoring {
            spend: &|work| self.spend(work),
        };

        for candidate in candidates.iter().filter(|power| power.exponent < 0) {
            let index = candidate.base;
            while factors.exponent(index) < 0
                && let Some(quotient) = factoring.quotient(&poly, &self.factor(index))
            {
                poly = Rc::new(quotient);
                *factors = factors.times(&Monomial::of(index, 1));
            }
        }
        poly
    }

    /// Applies the atoms' relations, such as sin² = 1 − cos², and recognises a polynomial that is in the table.
    fn reduce(&self, mut form: Form) -> Exact<'_> {
        let reducible = reducible_atom(&form, &self.tables.borrow());
        if let Some((atom, relation)) = reducible {
            return self.apply_relation(&form, atom, relation);
        }

        if let Some(index) = self.tables.borrow().factors.get_index_of(&form.poly) {
            form.poly = self.one.clone();
            form.factors = form.factors.times(&Monomial::of(index as u32, 1));
        }
        self.intern(form)
    }

    /// With the relation aⁿ = v of the atom a, writes each power a^(qn + r) as v^q·a^r, where 0 ≤ r < n.
    fn apply_relation(&self, form: &Form, atom: AtomId, relation: Relation) -> Exact<'_> {
        let other_atoms = form.monomial.filter(|other| other != atom);

        let mut parts = Vec::new();
        for group in form.poly.group_by_atom(atom) {
            let exponent = group.monomial.exponent(atom) + form.monomial.exponent(atom);
            let kept = Monomial::of(atom, exponent.rem_euclid(relation.exponent));
            let lowered = Form {
                monomial: other_atoms.times(&kept),
                ..form.clone()
            };

            let rest = self.with_polynomial(lowered, group.coefficient);
            let replaced = self
                .exact(relation.value)
                .powi(exponent.div_euclid(relation.exponent));
            parts.push(rest * replaced);
        }
        self.sum(parts)
    }

    /// `poly` times the positive powers among `factors`. `None` if the work runs out.
    pub(super) fn expand(&self, mut poly: Rc<Poly>, factors: &Monomial) -> Option<Rc<Poly>> {
        for power in factors.iter() {
            for _ in 0..power.exponent {
                poly = self.multiply(poly, self.factor(power.base))?;
            }
        }
        Some(poly)
    }

    fn multiply(&self, a: Rc<Poly>, b: Rc<Poly>) -> Option<Rc<Poly>> {
        if a.is_one() {
            Some(b)
        } else if b.is_one() {
            Some(a)
        } else if self.spend(a.cost_of_product(&b)) {
            Some(Rc::new(a.times(&b)))
        } else {
            None
        }
    }

    /// A primitive polynomial as powers of the table's factors, to which any new ones are added.
    fn factorise(&self, mut poly: Rc<Poly>) -> Monomial {
        let factoring = Factoring {
            spend: &|work| self.spend(work),
        };
        let known = self.tables.borrow().factors.len();
        self.spend(known / FACTORS_PER_OPERATION);

        // Trial division by the known factors comes first, since it is cheap and usually enough.
        let mut found = Monomial::one();
        let mut degrees = poly.degrees();
        for index in 0..known {
            while self.tables.borrow().factor_degrees[index].divides(&degrees)
                && let Some(quotient) = factoring.quotient(&poly, &self.factor(index as u32))
            {
                degrees = quotient.degrees();
                poly = Rc::new(quotient);
                found = found.times(&Monomial::of(index as u32, 1));
            }
        }
        if poly.is_one() {
            return found;
        }

        for factor in factoring.factors(&poly) {
            let mut tables = self.tables.borrow_mut();
            let degrees = factor.degrees();
            let (index, is_new) = tables.factors.insert_full(Rc::new(factor));
            if is_new {
                tables.factor_degrees.push(degrees);
            }
            found = found.times(&Monomial::of(index as u32, 1));
        }
        found
    }
}

impl Algebra {
    /// Sums over one common denominator, and cancels once.
    pub(crate) fn sum<'a>(&'a self, terms: impl IntoIterator<Item = Exact<'a>>) -> Exact<'a> {
        let terms: Vec<Exact<'a>> = terms.into_iter().filter(|term| !term.is_zero()).collect();
        let Some(lowest) = terms.iter().map(|term| term.id).min() else {
            return self.exact(Id::ZERO);
        };
        if terms.len() == 1 || !lowest.is_known() {
            return self.exact(lowest);
        }

        let add = || self.add_all(&terms).unwrap_or(self.beyond_limits());
        match terms.as_slice() {
            [a, b] => self.remembered(Operation::Add(lowest, a.id.max(b.id)), add),
            _ if self.spend(terms.len()) => add(),
            _ => self.beyond_limits(),
        }
    }

    /// Takes out the lowest power of each table factor, multiplies out what is left of each term, and adds the
    /// results. `None` if the work runs out.
    fn add_all(&self, terms: &[Exact<'_>]) -> Option<Exact<'_>> {
        let forms: Vec<Rc<Form>> = terms.iter().map(|term| term.form()).collect();
        if !self.spend(cost_of_long_monomials(&forms)) {
            return None;
        }

        let mut common_factors = forms[0].factors.clone();
        let mut denominator = forms[0].number.denominator().clone();
        for form in &forms[1..] {
            common_factors = common_factors.gcd(&form.factors);
            denominator = lcm(denominator, form.number.denominator());
        }

        // Terms with the same factors are added first, so that those are multiplied out once.
        let mut by_factors: IndexMap<Monomial, Vec<Term>, FxBuildHasher> = IndexMap::default();
        for form in &forms {
            let multiple = form.number.numerator() * (&denominator / form.number.denominator());
            let group = by_factors
                .entry(form.factors.over(&common_factors))
                .or_default();
            group.extend(form.poly.scaled(&multiple, &form.monomial));
        }

        let mut numerator = Vec::new();
        for (factors, group) in by_factors {
            if !self.spend(group.len()) {
                return None;
            }
            let expanded = self.expand(Rc::new(Poly::from_terms(group)), &factors)?;
            numerator.append(&mut Rc::unwrap_or_clone(expanded).terms);
        }

        let common = Form {
            factors: common_factors,
            ..self.form_of(Rational::from_parts(IBig::ONE, denominator))
        };
        Some(self.with_polynomial(common, Poly::from_terms(numerator)))
    }

    pub(crate) fn product<'a>(&'a self, factors: impl IntoIterator<Item = Exact<'a>>) -> Exact<'a> {
        let factors = factors.into_iter();
        factors.fold(self.exact(Id::ONE), |product, factor| product * factor)
    }

    /// The product of two forms. Each is in lowest terms, so a polynomial can cancel only against the other's
    /// denominator.
    fn multiply_forms(&self, a: &Form, b: &Form) -> Exact<'_> {
        let mut factors = a.factors.times(&b.factors);
        let left = self.cancel(a.poly.clone(), &mut factors, &b.factors);
        let right = self.cancel(b.poly.clone(), &mut factors, &a.factors);
        let Some(poly) = self.multiply(left, right) else {
            return self.beyond_limits();
        };

        self.reduce(Form {
            number: &a.number * &b.number,
            monomial: a.monomial.times(&b.monomial),
            poly,
            factors,
        })
    }
}

impl Exact<'_> {
    /// Whether the two are provably equal.
    pub(crate) fn equals(self, other: Self) -> bool {
        (self - other).is_zero()
    }

    /// The same value with its numerator multiplied out, which is the same however it was reached.
    pub(super) fn canonical(self) -> Self {
        let algebra = self.algebra;
        let form = self.form();
        if form.factors.iter().all(|power| power.exponent < 0) {
            return self;
        }

        algebra.remembered(Operation::Canonical(self.id), || {
            let Some(poly) = algebra.expand(form.poly.clone(), &form.factors) else {
                return algebra.beyond_limits();
            };
            algebra.intern(Form {
                poly,
                factors: form.factors.negative_powers(),
                ..(*form).clone()
            })
        })
    }

    /// The same value with its polynomial among the table's factors.
    pub(crate) fn factored(self) -> Self {
        let algebra = self.algebra;
        let form = self.form();
        if form.poly.is_one() || !self.is_known() {
            return self;
        }

        algebra.remembered(Operation::Factor(self.id), || {
            algebra.intern(Form {
                poly: algebra.one.clone(),
                factors: form.factors.times(&algebra.factorise(form.poly.clone())),
                ..(*form).clone()
            })
        })
    }

    /// A whole power. The polynomial is factored first, so that only exponents change and nothing is multiplied out.
    pub(crate) fn powi(self, exponent: i32) -> Self {
        let algebra = self.algebra;
        if !self.is_known() || exponent == 1 {
            return self;
        }
        if exponent == 0 {
            return algebra.exact(Id::ONE);
        }
        if self.is_zero() {
            return if exponent > 0 {
                self
            } else {
                algebra.undefined()
            };
        }

        let factored = self.factored();
        if !factored.is_known() {
            return factored;
        }
        let form = factored.form();

        // A tree's power is not folded if the number would be too long.
        let power = Expr::number(form.number.clone()).pow(exponent);
        let Some(number) = power.as_number() else {
            return algebra.give_up();
        };
        algebra.reduce(Form {
            number: number.clone(),
            monomial: form.monomial.pow(exponent),
            poly: form.poly.clone(),
            factors: form.factors.pow(exponent),
        })
    }

    pub(crate) fn scaled(self, factor: &Rational) -> Self {
        if !self.is_known() {
            return self;
        }
        let form = self.form();
        self.algebra.intern(Form {
            number: &form.number * factor,
            ..(*form).clone()
        })
    }

    fn plus(self, other: &Self) -> Self {
        self.algebra.sum([self, *other])
    }

    fn minus(self, other: &Self) -> Self {
        self.plus(&-*other)
    }

    fn times(self, other: &Self) -> Self {
        let algebra = self.algebra;
        let low = self.id.min(other.id);
        let high = self.id.max(other.id);

        // Unknown values have the lowest ids, and then come 0 and 1.
        if low <= Id::ZERO {
            algebra.exact(low)
        } else if low == Id::ONE {
            algebra.exact(high)
        } else {
            let multiply = || algebra.multiply_forms(&self.form(), &other.form());
            algebra.remembered(Operation::Mul(low, high), multiply)
        }
    }

    fn over(self, other: &Self) -> Self {
        self.times(&other.powi(-1))
    }
}

arithmetic!(Exact<'a>, Exact<'a>, identity);
arithmetic!(Exact<'a>, &Exact<'a>, Clone::clone);

macro_rules! with_integer {
    ($($trait:ident $method:ident),*) => {$(
        impl std::ops::$trait<i32> for Exact<'_> {
            type Output = Self;

            fn $method(self, other: i32) -> Self {
                self.$method(self.algebra.number(other))
            }
        }
    )*};
}

with_integer!(Add add, Sub sub, Mul mul, Div div);

impl std::ops::Neg for Exact<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.scaled(&Rational::NEG_ONE)
    }
}

impl Field for Exact<'_> {
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        self.algebra
            .number(rational(numerator.into(), denominator.into()))
    }

    fn is_zero(&self) -> bool {
        self.id == Id::ZERO
    }

    fn total(&self, terms: impl Iterator<Item = Self>) -> Self {
        self.algebra.sum(terms)
    }
}
