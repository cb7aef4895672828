//! The rational normal form: number × monomial × polynomial × powers of factors from one shared table.
//!
//! Denominators are always products of table factors, so a sum cancels by trial division, and a polynomial is
//! factored only when it first enters the table. A value is zero exactly when its number is.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::convert::identity;
use std::rc::Rc;

use dashu_base::{BitTest, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::atom::{Atom, AtomInfo};
use super::factor::Factoring;
use super::poly::{ATOMS_PER_TERM, AtomId, Monomial, Poly, UNIT};
use super::work::Work;
use crate::expr::{Expr, rational};
use crate::real::{Field, Rational, arithmetic};

pub(super) type Id = u32;
pub(super) const UNKNOWN: Id = 0;
const ZERO: Id = 1;
const ONE: Id = 2;
const MAX_EXPONENT: i32 = 1 << 29;
const MAX_NUMBER_BITS: usize = 1 << 14;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub number: Rational,
    pub monomial: Monomial,
    /// Primitive, and not divisible by a factor with a negative power.
    pub poly: Rc<Poly>,
    /// Plain integer powers of table factors.
    pub factors: Monomial,
}

/// The work of a sum beyond that of its terms. Over the common denominator each term takes every atom of that.
fn cost_of_long_monomials(forms: &[Rc<Form>]) -> usize {
    let powers = || forms.iter().flat_map(|form| &form.monomial.0);
    if powers().count() < ATOMS_PER_TERM {
        return 0;
    }

    let below: FxHashSet<AtomId> = powers()
        .filter(|power| power.1 < 0)
        .map(|power| power.0)
        .collect();
    let cost = |form: &Rc<Form>| {
        form.poly.len()
            * ((below.len() + form.monomial.0.len() + form.poly.width()) / ATOMS_PER_TERM)
    };
    forms.iter().map(cost).sum()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Add,
    Mul,
    Factor,
    Derivative,
    Exp,
    Log,
    Canonical,
}

#[derive(Default)]
pub(super) struct Tables {
    pub forms: IndexSet<Rc<Form>, FxBuildHasher>,
    pub atoms: IndexSet<Atom<Id>, FxBuildHasher>,
    pub info: Vec<AtomInfo>,
    pub factors: IndexSet<Rc<Poly>, FxBuildHasher>,
    /// Each factor's degree in each atom.
    pub degrees: Vec<Monomial>,
    /// How many terms the search for short forms has looked at.
    pub searched: i64,
    pub results: FxHashMap<(Operation, Id, Id), Id>,
    /// Polynomials that are assumed positive.
    pub facts: Vec<Poly>,
    /// The primes of what is assumed positive.
    pub non_zero: FxHashSet<Id>,
    /// Those that do vanish on a closed end of a range, though it is the inside that is assumed.
    pub edges: Vec<Id>,
    pub signs: FxHashMap<Rc<Poly>, Option<Ordering>>,
    pub shown: FxHashMap<Id, Expr>,
    /// For arguments of Γ that differ by whole numbers: how far above the key lies the one that stands for them.
    pub lifts: FxHashMap<Id, i32>,
    /// Symbols whose hyperbolic functions are written with exponentials.
    pub exponential: Vec<AtomId>,
    /// Symbols that are summed over, so that each single value counts.
    pub discrete: Vec<AtomId>,
}

/// The assumptions and tables of one derivation, and the work that it may still do.
pub(crate) struct Algebra {
    pub(super) tables: RefCell<Tables>,
    pub(super) unit: Rc<Poly>,
    pub(super) work: Work,
    abandoned: Cell<usize>,
}

/// A formula in normal form, or else unknown: undefined, not expressible, or beyond a limit.
/// [`Algebra::has_reached_limit`] tells whether the last can be the reason.
#[derive(Clone, Copy)]
pub(crate) struct Exact<'a> {
    pub(crate) algebra: &'a Algebra,
    pub(super) id: Id,
}

impl Algebra {
    /// `budget` counts operations on terms.
    pub(crate) fn new(budget: i64) -> Self {
        let algebra = Self {
            tables: RefCell::default(),
            unit: Rc::new(Poly::one()),
            work: Work::new(budget.max(0) as u64),
            abandoned: Cell::new(0),
        };
        let placeholder = Form {
            poly: Rc::default(),
            ..algebra.plain(Rational::ZERO)
        };
        let first = [
            placeholder,
            algebra.plain(Rational::ZERO),
            algebra.plain(Rational::ONE),
        ];
        algebra.tables.borrow_mut().forms.extend(first.map(Rc::new));
        algebra
    }

    pub(crate) fn spend(&self, work: usize) -> bool {
        self.work.spend(work)
    }

    pub(crate) fn work_done(&self) -> u64 {
        self.work.done()
    }

    /// Records that a value was given up for its size or its cost, although it may have a closed form.
    pub(crate) fn give_up(&self) -> Exact<'_> {
        self.abandoned.set(self.abandoned.get() + 1);
        self.unknown()
    }

    /// Whether a value may be unknown only because of a limit: one was given up, or the present budget is spent.
    pub(crate) fn has_reached_limit(&self) -> bool {
        self.abandoned() > 0 || !self.spend(0)
    }

    /// As [`Algebra::within`], for work whose result is needed. To run out before there is one is to give up.
    pub(crate) fn attempt<T>(&self, limit: i64, work: impl FnOnce() -> Option<T>) -> Option<T> {
        self.within(limit, || {
            let result = work();
            if result.is_none() && !self.spend(0) {
                self.give_up();
            }
            result
        })
    }

    /// Runs `work` on at most `limit` of the remaining budget.
    pub(crate) fn within<T>(&self, limit: i64, work: impl FnOnce() -> T) -> T {
        self.work.within(limit.max(0) as u64, work)
    }

    /// How many values have been given up.
    pub(crate) fn abandoned(&self) -> usize {
        self.abandoned.get()
    }

    /// Runs `work` on a budget of its own.
    pub(crate) fn afresh<T>(&self, budget: i64, work: impl FnOnce() -> T) -> T {
        self.work.afresh(budget.max(0) as u64, work)
    }

    pub(super) fn exact(&self, id: Id) -> Exact<'_> {
        Exact { algebra: self, id }
    }

    pub(crate) fn unknown(&self) -> Exact<'_> {
        self.exact(UNKNOWN)
    }

    pub(super) fn plain(&self, number: Rational) -> Form {
        Form {
            number,
            monomial: Monomial::default(),
            poly: self.unit.clone(),
            factors: Monomial::default(),
        }
    }

    pub(crate) fn number(&self, number: impl Into<Rational>) -> Exact<'_> {
        self.intern(self.plain(number.into()))
    }

    pub(super) fn intern(&self, form: Form) -> Exact<'_> {
        let powers = form
            .poly
            .0
            .iter()
            .flat_map(|term| &term.0.0)
            .chain(&form.monomial.0)
            .chain(&form.factors.0);
        let bits =
            form.number.numerator().unsigned_abs().bit_len() + form.number.denominator().bit_len();
        if form.number.is_zero() {
            return self.exact(ZERO);
        }
        if bits > MAX_NUMBER_BITS
            || powers
                .into_iter()
                .any(|power| power.1.saturating_abs() > MAX_EXPONENT)
        {
            return self.give_up();
        }
        let mut tables = self.tables.borrow_mut();
        let id = tables
            .forms
            .get_index_of(&form)
            .unwrap_or_else(|| tables.forms.insert_full(Rc::new(form)).0);
        self.exact(id as Id)
    }

    pub(super) fn remembered<'a>(
        &'a self,
        key: (Operation, Id, Id),
        compute: impl FnOnce() -> Exact<'a>,
    ) -> Exact<'a> {
        if let Some(known) = self.tables.borrow().results.get(&key) {
            return self.exact(*known);
        }
        let result = if self.spend(4) {
            compute()
        } else {
            self.unknown()
        };
        // Work that ran out of budget may have missed a cancellation.
        if self.work.is_spent() {
            return self.unknown();
        }
        self.tables.borrow_mut().results.insert(key, result.id);
        result
    }

    pub(super) fn factor(&self, index: u32) -> Rc<Poly> {
        self.tables.borrow().factors[index as usize].clone()
    }

    pub(super) fn monomial(&self, monomial: Monomial) -> Exact<'_> {
        self.reduce(Form {
            monomial,
            ..self.plain(Rational::ONE)
        })
    }

    pub(super) fn polynomial(&self, poly: Poly) -> Exact<'_> {
        self.assemble(self.plain(Rational::ONE), poly)
    }

    /// Divides `poly` by those of `candidates` that have negative powers in `factors`, as often as it goes.
    fn cancel(
        &self,
        mut poly: Rc<Poly>,
        factors: &mut Monomial,
        candidates: &Monomial,
    ) -> Rc<Poly> {
        for (index, _) in candidates.0.iter().filter(|power| power.1 < 0) {
            while factors.exponent(*index) < 0
                && let Some(quotient) =
                    Factoring(&|work| self.spend(work)).quotient(&poly, &self.factor(*index))
            {
                (poly, *factors) = (Rc::new(quotient), factors.times(&Monomial::of(*index, 1)));
            }
        }
        poly
    }

    /// `frame` with any polynomial in place of its own.
    pub(super) fn assemble(&self, frame: Form, poly: Poly) -> Exact<'_> {
        let (content, common, poly) = poly.primitive();
        let mut factors = frame.factors.clone();
        let poly = self.cancel(Rc::new(poly), &mut factors, &frame.factors);
        self.reduce(Form {
            number: frame.number * content,
            monomial: frame.monomial.times(&common),
            poly,
            factors,
        })
    }

    /// Applies the atoms' relations, such as sin² = 1 − cos².
    fn reduce(&self, mut form: Form) -> Exact<'_> {
        let tables = self.tables.borrow();
        let relation = |atom: AtomId| tables.info[atom as usize].relation;
        let is_reducible = |(atom, exponent): (AtomId, i32)| {
            relation(atom).is_some_and(|(period, _)| !(0..period).contains(&exponent))
        };
        let in_terms = form
            .poly
            .0
            .iter()
            .flat_map(|term| &term.0.0)
            .filter(|power| relation(power.0).is_some());
        let mut powers = in_terms
            .map(|(atom, exponent)| (*atom, exponent + form.monomial.exponent(*atom)))
            .chain(form.monomial.0.iter().copied());
        let reducible = powers
            .find(|power| is_reducible(*power))
            .and_then(|(atom, _)| Some((atom, relation(atom)?)));
        if reducible.is_none()
            && let Some(index) = tables.factors.get_index_of(&form.poly)
        {
            (form.poly, form.factors) = (
                self.unit.clone(),
                form.factors.times(&Monomial::of(index as u32, 1)),
            );
        }
        drop(tables);
        let Some((atom, (period, replacement))) = reducible else {
            return self.intern(form);
        };
        let others = form.monomial.filter(|other| other != atom);
        let parts =
            form.poly
                .collect(|other| other == atom)
                .into_iter()
                .map(|(power, coefficient)| {
                    let exponent = power.exponent(atom) + form.monomial.exponent(atom);
                    let monomial = others.times(&Monomial::of(atom, exponent.rem_euclid(period)));
                    self.assemble(
                        Form {
                            monomial,
                            ..form.clone()
                        },
                        coefficient,
                    ) * self.exact(replacement).powi(exponent.div_euclid(period))
                });
        self.sum(parts)
    }

    /// `poly` times the given powers of table factors.
    pub(super) fn expand(&self, poly: Rc<Poly>, factors: &Monomial) -> Option<Rc<Poly>> {
        let mut repeated = factors
            .0
            .iter()
            .flat_map(|(index, power)| std::iter::repeat_n(*index, (*power).max(0) as usize));
        repeated.try_fold(poly, |product, index| {
            self.multiply(product, self.factor(index))
        })
    }

    fn multiply(&self, a: Rc<Poly>, b: Rc<Poly>) -> Option<Rc<Poly>> {
        match (a.is_one(), b.is_one()) {
            (true, _) => Some(b),
            (_, true) => Some(a),
            _ => self
                .spend(a.cost_of_product(&b))
                .then(|| Rc::new(a.times(&b))),
        }
    }

    /// Sums over one common denominator, and cancels once.
    pub(crate) fn sum<'a>(&'a self, terms: impl IntoIterator<Item = Exact<'a>>) -> Exact<'a> {
        let terms: Vec<Exact<'a>> = terms.into_iter().filter(|term| term.id != ZERO).collect();
        match terms.as_slice() {
            [] => self.exact(ZERO),
            _ if terms.iter().any(|term| !term.is_known()) => self.unknown(),
            [only] => *only,
            [a, b] => self.remembered((Operation::Add, a.id.min(b.id), a.id.max(b.id)), || {
                self.add_all(&terms)
            }),
            _ if self.spend(terms.len()) => self.add_all(&terms),
            _ => self.unknown(),
        }
    }

    fn add_all(&self, terms: &[Exact<'_>]) -> Exact<'_> {
        let forms: Vec<Rc<Form>> = terms.iter().map(|term| term.form()).collect();
        if !self.spend(cost_of_long_monomials(&forms)) {
            return self.unknown();
        }

        let common = forms[1..]
            .iter()
            .fold(forms[0].factors.clone(), |common, form| {
                common.merge(&form.factors, i32::min)
            });
        let lcm = |all: UBig, form: &Rc<Form>| {
            &all / (&all).gcd(form.number.denominator()) * form.number.denominator()
        };
        let denominator = forms.iter().fold(UBig::ONE, lcm);
        // Terms with the same factors are added first, so that those are multiplied out once.
        let mut groups: indexmap::IndexMap<Monomial, Vec<(Monomial, IBig)>, FxBuildHasher> =
            Default::default();
        for form in &forms {
            let multiple = form.number.numerator() * (&denominator / form.number.denominator());
            groups
                .entry(form.factors.over(&common))
                .or_default()
                .extend(form.poly.scaled(&form.monomial, &multiple));
        }
        let mut all = Vec::new();
        for (factors, terms) in groups {
            let expanded = self
                .spend(terms.len())
                .then(|| self.expand(Rc::new(Poly::from_terms(terms)), &factors))
                .flatten();
            let Some(expanded) = expanded else {
                return self.unknown();
            };
            all.append(&mut Rc::unwrap_or_clone(expanded).0);
        }
        self.assemble(
            Form {
                factors: common,
                ..self.plain(Rational::from_parts(IBig::ONE, denominator))
            },
            Poly::from_terms(all),
        )
    }

    pub(crate) fn product<'a>(&'a self, factors: impl IntoIterator<Item = Exact<'a>>) -> Exact<'a> {
        factors
            .into_iter()
            .fold(self.exact(ONE), |product, factor| product * factor)
    }

    /// Enters the factors of a primitive polynomial in the table.
    fn enter(&self, mut poly: Rc<Poly>) -> Monomial {
        let (factoring, mut found) = (Factoring(&|work| self.spend(work)), Monomial::default());
        let count = self.tables.borrow().factors.len() as u32;
        self.spend(count as usize / 8);
        let mut degrees = poly.degrees();
        for index in 0..count {
            let could_divide = |degrees: &Monomial| {
                self.tables.borrow().degrees[index as usize]
                    .0
                    .iter()
                    .all(|(atom, degree)| degrees.exponent(*atom) >= *degree)
            };
            while could_divide(&degrees)
                && let Some(quotient) = factoring.quotient(&poly, &self.factor(index))
            {
                degrees = quotient.degrees();
                (poly, found) = (Rc::new(quotient), found.times(&Monomial::of(index, 1)));
            }
        }
        let parts = if poly.is_one() {
            Vec::new()
        } else {
            factoring.factors(&poly)
        };
        let mut tables = self.tables.borrow_mut();
        parts.into_iter().fold(found, |found, part| {
            let degrees = part.degrees();
            let (index, is_new) = tables.factors.insert_full(Rc::new(part));
            tables.degrees.extend(is_new.then_some(degrees));
            found.times(&Monomial::of(index as u32, 1))
        })
    }
}

impl<'a> Exact<'a> {
    pub(super) fn form(self) -> Rc<Form> {
        self.algebra.tables.borrow().forms[self.id as usize].clone()
    }

    pub(crate) fn is_known(self) -> bool {
        self.id != UNKNOWN
    }

    pub(crate) fn known(self) -> Option<Self> {
        self.is_known().then_some(self)
    }

    pub(crate) fn is_one(self) -> bool {
        self.id == ONE
    }

    /// Whether the two are provably equal.
    pub(crate) fn equals(self, other: Self) -> bool {
        (self - other).is_zero()
    }

    pub(crate) fn as_number(self) -> Option<Rational> {
        let form = self.form();
        (form.monomial.is_one() && form.poly.is_one() && form.factors.is_one())
            .then(|| form.number.clone())
    }

    /// The whole number that it is, if that leaves room for arithmetic.
    pub(crate) fn as_integer(self) -> Option<i32> {
        let whole = self.as_number().filter(Rational::is_int)?;
        whole
            .numerator()
            .try_into()
            .ok()
            .filter(|whole| (-MAX_EXPONENT..=MAX_EXPONENT).contains(whole))
    }

    /// The atom that this is, to the first power.
    pub(crate) fn as_atom(self) -> Option<Atom<Self>> {
        self.as_atom_id().map(|id| self.algebra.atom(id))
    }

    pub(super) fn as_atom_id(self) -> Option<AtomId> {
        let form = self.form();
        match form.monomial.0.as_slice() {
            [(atom, UNIT)]
                if form.number.is_one() && form.poly.is_one() && form.factors.is_one() =>
            {
                Some(*atom)
            }
            _ => None,
        }
    }

    /// The atoms that it is a rational function of.
    pub(super) fn atom_ids(self) -> Vec<AtomId> {
        let form = self.form();
        let polys = form
            .factors
            .0
            .iter()
            .map(|power| self.algebra.factor(power.0))
            .chain([form.poly.clone()]);
        let all = polys.fold(
            form.monomial.merge(&Monomial::default(), |_, _| 1),
            |all, poly| all.merge(&poly.degrees(), |_, _| 1),
        );
        all.0.iter().map(|power| power.0).collect()
    }

    /// A measure of its size.
    pub(crate) fn weight(self) -> usize {
        let form = self.form();
        form.poly.len()
            + form
                .factors
                .0
                .iter()
                .map(|power| self.algebra.factor(power.0).len())
                .sum::<usize>()
    }

    /// How good a pivot it is: small ones keep an elimination small.
    pub(crate) fn pivot_merit(&self) -> Option<f64> {
        (self.is_known() && !self.is_zero()).then(|| -(self.weight() as f64))
    }

    /// The same value with its numerator multiplied out, which is the same however it was reached.
    pub(super) fn canonical(self) -> Self {
        let form = self.form();
        if form.factors.0.iter().all(|power| power.1 < 0) {
            return self;
        }
        self.algebra
            .remembered((Operation::Canonical, self.id, 0), || {
                let below = form.factors.merge(&Monomial::default(), i32::min);
                let expanded = self.algebra.expand(form.poly.clone(), &form.factors);
                expanded.map_or(self.algebra.unknown(), |poly| {
                    self.algebra.intern(Form {
                        poly,
                        factors: below,
                        ..(*form).clone()
                    })
                })
            })
    }

    /// The same value with its polynomial among the table's factors.
    pub(super) fn factored(self) -> Self {
        let form = self.form();
        if form.poly.is_one() || !self.is_known() {
            return self;
        }
        self.algebra
            .remembered((Operation::Factor, self.id, 0), || {
                let factors = form.factors.times(&self.algebra.enter(form.poly.clone()));
                self.algebra.intern(Form {
                    poly: self.algebra.unit.clone(),
                    factors,
                    ..(*form).clone()
                })
            })
    }

    pub(crate) fn powi(self, exponent: i32) -> Self {
        match (self.id, exponent) {
            (UNKNOWN, _) | (_, 1) | (ZERO, 1..) => return self,
            (_, 0) => return self.algebra.exact(ONE),
            (ZERO, _) => return self.algebra.unknown(),
            _ => {}
        }
        let Some(form) = self.factored().known().map(Self::form) else {
            return self.algebra.unknown();
        };
        let Some(number) = Expr::number(form.number.clone())
            .pow(exponent)
            .as_number()
            .cloned()
        else {
            return self.algebra.give_up();
        };
        self.algebra.reduce(Form {
            number,
            monomial: form.monomial.pow(exponent),
            poly: form.poly.clone(),
            factors: form.factors.pow(exponent),
        })
    }

    fn plus(self, other: &Self) -> Self {
        self.algebra.sum([self, *other])
    }

    fn minus(self, other: &Self) -> Self {
        self.plus(&-*other)
    }

    fn times(self, other: &Self) -> Self {
        let (algebra, low, high) = (self.algebra, self.id.min(other.id), self.id.max(other.id));
        match low {
            UNKNOWN | ZERO => algebra.exact(low),
            ONE => algebra.exact(high),
            _ => algebra.remembered((Operation::Mul, low, high), || {
                let (a, b) = (self.form(), other.form());
                let mut factors = a.factors.times(&b.factors);
                let left = algebra.cancel(a.poly.clone(), &mut factors, &b.factors);
                let right = algebra.cancel(b.poly.clone(), &mut factors, &a.factors);
                let Some(poly) = algebra.multiply(left, right) else {
                    return algebra.unknown();
                };
                algebra.reduce(Form {
                    number: &a.number * &b.number,
                    monomial: a.monomial.times(&b.monomial),
                    poly,
                    factors,
                })
            }),
        }
    }

    fn over(self, other: &Self) -> Self {
        self.times(&other.powi(-1))
    }

    pub(crate) fn scaled(self, factor: &Rational) -> Self {
        let form = self.form();
        if self.is_known() {
            self.algebra.intern(Form {
                number: &form.number * factor,
                ..(*form).clone()
            })
        } else {
            self
        }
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
        self.id == ZERO
    }

    fn total(&self, terms: impl Iterator<Item = Self>) -> Self {
        self.algebra.sum(terms)
    }
}

/// Identity of the stored form. Equal values can differ in it; see [`Exact::equals`].
impl PartialEq for Exact<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Exact<'_> {}

impl std::hash::Hash for Exact<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl std::fmt::Debug for Exact<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", self.to_expr())
    }
}
