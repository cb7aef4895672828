//! An algebra and its values, and how forms and atoms are entered in its tables.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use dashu_base::{BitTest, UnsignedAbs};

use super::atom::{Atom, AtomInfo};
use super::form::{Form, Id, Unknown};
use super::poly::{AtomId, Monomial, Poly, UNIT};
use super::tables::{Operation, Tables};
use super::work::Work;
use crate::expr::{Constant, Func, Name};
use crate::real::Rational;

/// A form with a larger stored exponent is given up, so that the sum of two exponents cannot overflow an `i32`.
const MAX_EXPONENT: i32 = 1 << 29;
/// So is one whose number has more bits, in its numerator and denominator together.
const MAX_NUMBER_BITS: usize = 1 << 14;
/// The work that is counted for any operation that is not remembered, beside that on its terms.
const WORK_PER_OPERATION: usize = 4;

/// The assumptions and tables of one derivation, and the work that it may still do.
///
/// Its limits are in operations on terms. Each is scaled here by the caller's effort, and a negative one is zero.
pub(crate) struct Algebra {
    pub(super) tables: RefCell<Tables>,
    pub(super) work: Work,
    /// The polynomial 1, which most forms share.
    pub(super) one: Rc<Poly>,
    /// How many values were given up for their size or their cost.
    abandoned: Cell<usize>,
}

/// A formula in normal form, or else [`Unknown`]. Any operation on an unknown value gives an unknown one.
#[derive(Clone, Copy)]
pub(crate) struct Exact<'a> {
    pub(crate) algebra: &'a Algebra,
    pub(super) id: Id,
}

fn unsigned(limit: i64) -> u64 {
    limit.max(0).unsigned_abs()
}

/// Work, and its limits.
impl Algebra {
    pub(crate) fn new(limit: i64) -> Self {
        let algebra = Self {
            tables: RefCell::default(),
            work: Work::new(unsigned(limit)),
            one: Rc::new(Poly::one()),
            abandoned: Cell::new(0),
        };

        // In the places that `Id` expects them.
        let dummy = Form {
            poly: Rc::default(),
            ..algebra.form_of(Rational::ZERO)
        };
        let first = [dummy, algebra.form_of(Rational::ZERO), algebra.unit_form()];
        algebra.tables.borrow_mut().forms.extend(first.map(Rc::new));
        algebra
    }

    /// Counts operations that are about to be done, and says whether they may be.
    pub(crate) fn spend(&self, operations: usize) -> bool {
        self.work.spend(operations)
    }

    /// The operations so far, under all limits together.
    pub(crate) fn work_done(&self) -> u64 {
        self.work.done()
    }

    /// Runs `task` on at most `limit` of what is left.
    pub(crate) fn within<T>(&self, limit: i64, task: impl FnOnce() -> T) -> T {
        self.work.within(unsigned(limit), task)
    }

    /// As [`Algebra::within`], for a task whose result is needed. To run out before there is one is to give up.
    pub(crate) fn attempt<T>(&self, limit: i64, task: impl FnOnce() -> Option<T>) -> Option<T> {
        self.within(limit, || {
            let result = task();
            if result.is_none() && self.work.is_spent() {
                self.give_up();
            }
            result
        })
    }

    /// Runs `task` with a limit of its own.
    pub(crate) fn afresh<T>(&self, limit: i64, task: impl FnOnce() -> T) -> T {
        self.work.afresh(unsigned(limit), task)
    }

    /// Records that a value was given up for its size or its cost, although it may have a closed form.
    pub(crate) fn give_up(&self) -> Exact<'_> {
        self.abandoned.set(self.abandoned.get() + 1);
        self.beyond_limits()
    }

    /// How many values have been given up.
    pub(crate) fn abandoned(&self) -> usize {
        self.abandoned.get()
    }

    /// Whether a search may have failed only because of a limit: a value was given up, or the present work is spent.
    pub(crate) fn has_reached_limit(&self) -> bool {
        self.abandoned() > 0 || self.work.is_spent()
    }
}

/// Forms.
impl Algebra {
    pub(super) fn exact(&self, id: Id) -> Exact<'_> {
        Exact { algebra: self, id }
    }

    /// A value for which no formula was found.
    pub(crate) fn unknown(&self) -> Exact<'_> {
        self.exact(Id::unknown(Unknown::Inexpressible))
    }

    pub(super) fn undefined(&self) -> Exact<'_> {
        self.exact(Id::unknown(Unknown::Undefined))
    }

    pub(super) fn beyond_limits(&self) -> Exact<'_> {
        self.exact(Id::unknown(Unknown::BeyondLimits))
    }

    pub(crate) fn number(&self, number: impl Into<Rational>) -> Exact<'_> {
        self.intern(self.form_of(number.into()))
    }

    pub(super) fn form_of(&self, number: Rational) -> Form {
        Form {
            number,
            monomial: Monomial::one(),
            poly: self.one.clone(),
            factors: Monomial::one(),
        }
    }

    pub(super) fn unit_form(&self) -> Form {
        self.form_of(Rational::ONE)
    }

    /// The handle on a form that is normal already, which is entered in the table if it is new. One too large is given
    /// up.
    pub(super) fn intern(&self, form: Form) -> Exact<'_> {
        if form.number.is_zero() {
            return self.exact(Id::ZERO);
        }
        if is_too_large(&form) {
            return self.give_up();
        }

        let forms = &mut self.tables.borrow_mut().forms;
        let place = match forms.get_index_of(&form) {
            Some(place) => place,
            None => forms.insert_full(Rc::new(form)).0,
        };
        self.exact(Id::at(place))
    }

    /// A monomial as it stands, with no relation of its atoms applied.
    pub(super) fn unreduced(&self, monomial: Monomial) -> Exact<'_> {
        self.intern(Form {
            monomial,
            ..self.unit_form()
        })
    }

    /// A product of powers of the table's factors.
    pub(super) fn product_of_factors(&self, factors: Monomial) -> Exact<'_> {
        self.intern(Form {
            factors,
            ..self.unit_form()
        })
    }

    /// The polynomial at `index` in the table of factors.
    pub(super) fn factor(&self, index: u32) -> Rc<Poly> {
        self.tables.borrow().factors[index as usize].clone()
    }

    /// The result of `operation`, which is computed only the first time.
    pub(super) fn remembered<'a>(
        &'a self,
        operation: Operation,
        compute: impl FnOnce() -> Exact<'a>,
    ) -> Exact<'a> {
        if let Some(known) = self.tables.borrow().results.get(&operation) {
            return self.exact(*known);
        }
        if !self.spend(WORK_PER_OPERATION) {
            return self.beyond_limits();
        }

        let result = compute();
        // Work that ran out may have missed a cancellation.
        if self.work.is_spent() {
            return self.beyond_limits();
        }
        self.tables
            .borrow_mut()
            .results
            .insert(operation, result.id);
        result
    }
}

fn is_too_large(form: &Form) -> bool {
    let number = &form.number;
    let bits = number.numerator().unsigned_abs().bit_len() + number.denominator().bit_len();

    let of_terms = form.poly.terms.iter().map(|term| &term.monomial);
    let monomials = of_terms.chain([&form.monomial, &form.factors]);
    let mut powers = monomials.flat_map(Monomial::iter);
    bits > MAX_NUMBER_BITS || powers.any(|power| power.exponent.saturating_abs() > MAX_EXPONENT)
}

/// Atoms.
impl Algebra {
    pub(crate) fn symbol(&self, name: &str) -> Exact<'_> {
        self.atom_power(Atom::Symbol(name.into()), UNIT)
    }

    pub(crate) fn constant(&self, constant: Constant) -> Exact<'_> {
        match constant {
            Constant::Infinity => self.unknown(),
            Constant::Pi | Constant::EulerGamma => self.atom_power(Atom::Constant(constant), UNIT),
        }
    }

    pub(crate) fn pi(&self) -> Exact<'_> {
        self.constant(Constant::Pi)
    }

    /// A call as an atom, with no attempt to reduce it to others.
    pub(crate) fn call_atom<'a>(&'a self, function: Func, arguments: &[Exact<'a>]) -> Exact<'a> {
        self.atom_power(Atom::Call(function, arguments.to_vec()), UNIT)
    }

    /// `atom` to the power `exponent`/`UNIT`.
    pub(super) fn atom_power(&self, atom: Atom<Exact<'_>>, exponent: i32) -> Exact<'_> {
        match self.atom_id(atom) {
            Ok(id) => self.monomial(Monomial::of(id, exponent)),
            Err(reason) => self.exact(Id::unknown(reason)),
        }
    }

    /// The number of an atom, which is entered if it is new. It fails if an argument is unknown.
    pub(super) fn atom_id(&self, atom: Atom<Exact<'_>>) -> Result<AtomId, Unknown> {
        let key = atom.map(|argument| argument.canonical().id);
        if let Some(known) = self.tables.borrow().atoms.get_index_of(&key) {
            return Ok(known as AtomId);
        }
        match key.arguments().iter().min().and_then(|id| id.why_unknown()) {
            // An `if` has a value where it takes its other branch.
            Some(Unknown::Undefined) if matches!(key, Atom::Call(Func::If(_), _)) => {
                return Err(Unknown::Inexpressible);
            }
            Some(reason) => return Err(reason),
            None => {}
        }

        // These may enter other atoms, which so come before this one.
        let atom = key.map(|id| self.exact(id));
        let relation = self.relation(&atom);
        let bounds = self.bounds(&atom);
        let mut symbols = self.symbols_of(atom.arguments());

        let mut tables = self.tables.borrow_mut();
        let (index, is_new) = tables.atoms.insert_full(key);
        if is_new {
            if atom.is_symbol() {
                symbols.push(index as AtomId);
            }
            tables.atom_infos.push(AtomInfo {
                symbols,
                relation,
                bounds,
            });
        }
        Ok(index as AtomId)
    }

    /// The symbols that `values` depend on at any depth, in increasing order.
    fn symbols_of(&self, values: &[Exact<'_>]) -> Vec<AtomId> {
        let mut symbols = Vec::new();
        for atom in values.iter().flat_map(|value| value.atom_ids()) {
            symbols.extend_from_slice(&self.tables.borrow().info(atom).symbols);
        }
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    pub(super) fn atom(&self, id: AtomId) -> Atom<Exact<'_>> {
        self.tables.borrow().atoms[id as usize].map(|id| self.exact(id))
    }

    /// The atom itself. A magnitude is not replaced by the value whose magnitude it is.
    pub(super) fn atom_value(&self, id: AtomId) -> Exact<'_> {
        self.unreduced(Monomial::of(id, UNIT))
    }

    pub(super) fn has_atom(&self, atom: Atom<Exact<'_>>) -> bool {
        let key = atom.map(|argument| argument.canonical().id);
        self.tables.borrow().atoms.contains(&key)
    }

    pub(crate) fn has_symbol(&self, name: &str) -> bool {
        self.has_atom(Atom::Symbol(name.into()))
    }

    pub(super) fn is_constant_atom(&self, atom: AtomId) -> bool {
        self.tables.borrow().info(atom).symbols.is_empty()
    }

    pub(super) fn atom_depends_on(&self, atom: AtomId, symbols: &[AtomId]) -> bool {
        let tables = self.tables.borrow();
        let mut own = tables.info(atom).symbols.iter();
        own.any(|symbol| symbols.contains(symbol))
    }
}

/// The atoms' numbers of those values that are single atoms, as symbols are.
pub(super) fn symbol_ids(symbols: &[Exact<'_>]) -> Vec<AtomId> {
    symbols.iter().filter_map(|own| own.as_atom_id()).collect()
}

impl Exact<'_> {
    /// Its stored form. That of an unknown value is a dummy, whose number is zero.
    pub(super) fn form(self) -> Rc<Form> {
        self.algebra.tables.borrow().forms[self.id.place()].clone()
    }

    pub(crate) fn is_known(self) -> bool {
        self.id.is_known()
    }

    pub(crate) fn known(self) -> Option<Self> {
        self.is_known().then_some(self)
    }

    /// `None` if it is known.
    pub(crate) fn why_unknown(self) -> Option<Unknown> {
        self.id.why_unknown()
    }

    /// The result when this could not be taken apart: either it is unknown, or the work ran out.
    pub(super) fn failure(self) -> Self {
        if self.is_known() {
            self.algebra.beyond_limits()
        } else {
            self
        }
    }

    pub(crate) fn is_one(self) -> bool {
        self.id == Id::ONE
    }

    pub(crate) fn as_number(self) -> Option<Rational> {
        let form = self.form();
        form.is_number().then(|| form.number.clone())
    }

    /// The whole number that it is, if that leaves room for arithmetic.
    pub(crate) fn as_integer(self) -> Option<i32> {
        let number = self.as_number().filter(Rational::is_int)?;
        let whole = i32::try_from(number.numerator()).ok()?;
        (-MAX_EXPONENT..=MAX_EXPONENT)
            .contains(&whole)
            .then_some(whole)
    }

    /// The atom that this is, to the first power.
    pub(crate) fn as_atom(self) -> Option<Atom<Self>> {
        Some(self.algebra.atom(self.as_atom_id()?))
    }

    /// The name of the symbol that this is.
    pub(crate) fn symbol_name(self) -> Option<Name> {
        match self.as_atom()? {
            Atom::Symbol(name) => Some(name),
            _ => None,
        }
    }

    pub(super) fn as_atom_id(self) -> Option<AtomId> {
        self.form().as_atom()
    }

    /// The atoms that it is a rational function of, in increasing order.
    pub(super) fn atom_ids(self) -> Vec<AtomId> {
        let form = self.form();
        let tables = self.algebra.tables.borrow();
        let union = |all: &Monomial, more: &Monomial| all.merge(more, |_, _| 1);

        let mut all = union(&form.monomial, &form.poly.degrees());
        for index in form.factors.bases() {
            all = union(&all, &tables.factor_degrees[index as usize]);
        }
        all.bases().collect()
    }

    /// Whether one of [its atoms](Exact::atom_ids) passes `test`.
    pub(super) fn has_atom(self, test: impl Fn(Atom<Self>) -> bool) -> bool {
        let mut atoms = self.atom_ids().into_iter();
        atoms.any(|atom| test(self.algebra.atom(atom)))
    }

    pub(crate) fn depends_on(self, symbols: &[Self]) -> bool {
        self.depends_on_ids(&symbol_ids(symbols))
    }

    pub(super) fn depends_on_ids(self, symbols: &[AtomId]) -> bool {
        let depends = |atom| self.algebra.atom_depends_on(atom, symbols);
        !symbols.is_empty() && self.atom_ids().into_iter().any(depends)
    }

    /// Whether it is known and free of symbols, as π and log 2 are.
    pub(crate) fn is_constant(self) -> bool {
        let is_constant = |atom| self.algebra.is_constant_atom(atom);
        self.is_known() && self.atom_ids().into_iter().all(is_constant)
    }

    /// A measure of size: the number of terms in its polynomial and in each of its distinct factors.
    pub(crate) fn weight(self) -> usize {
        let form = self.form();
        let factors = form.factors.bases();
        let of_factors: usize = factors.map(|index| self.algebra.factor(index).len()).sum();
        form.poly.len() + of_factors
    }

    /// Minus its weight, since small pivots keep an elimination small. `None` if it is zero or unknown.
    pub(crate) fn pivot_merit(&self) -> Option<f64> {
        (self.is_known() && self.id != Id::ZERO).then(|| -(self.weight() as f64))
    }
}

/// Identity of the stored form. Equal values can differ in it; see [`Exact::equals`]. All unknown values are alike.
impl PartialEq for Exact<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id.place() == other.id.place()
    }
}

impl Eq for Exact<'_> {}

impl Hash for Exact<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.id.place() as u32);
    }
}

impl fmt::Debug for Exact<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.why_unknown() {
            Some(reason) => reason.fmt(f),
            None => self.to_expr().fmt(f),
        }
    }
}
