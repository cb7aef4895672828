//! The choice among the forms of a value, and the limits on the search.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::algebra::exact::{Algebra, Exact};
use crate::algebra::tables::Written;
use crate::budget::{self, Meter};
use crate::expr::Expr;

/// How many terms the search may look at for one formula.
const TERMS_PER_FORMULA: u64 = 600;
/// And for its forms in squares, which must not cost the others their share.
const TERMS_FOR_SQUARES: u64 = 200;
/// And for all the formulas of one algebra. After that they are only factored, if they are small.
const TERMS_PER_ALGEBRA: u64 = 6000;
/// Longer sums are written out as they are.
pub(super) const MAX_SEARCHED_TERMS: usize = 160;
/// The operations on terms for writing one formula, with a search and without.
const SEARCH_WORK: i64 = 400_000;
const PLAIN_WORK: i64 = 4_000_000;
/// The most nodes of one formula. Nested functions can double it at each level, as tanh = sinh/cosh does.
const MAX_SIZE: usize = 100_000;
/// A fraction that is no longer than this is not split.
const SHORT_LENGTH: usize = 7;
/// A form that is longer than the best by up to one part in this many may yet win, once its parts have names.
const RUNNER_UP_MARGIN: usize = 2;

impl Exact<'_> {
    /// A short tree. `None` if it is unknown, or needs a function that the language does not have.
    pub(crate) fn to_expr(self) -> Option<Expr> {
        let algebra = self.algebra;
        let writer = Writer::new(algebra, Some(Meter::new(TERMS_PER_FORMULA)));
        let searched = algebra.afresh(SEARCH_WORK, || writer.value(self));
        searched.or_else(|| self.to_plain_expr())
    }

    /// A tree for evaluating, with no search for a short one.
    pub(crate) fn to_plain_expr(self) -> Option<Expr> {
        let algebra = self.known()?.algebra;
        let writer = Writer::new(algebra, None);
        algebra.afresh(PLAIN_WORK, || {
            algebra.attempt(PLAIN_WORK, || writer.value(self))
        })
    }
}

impl Algebra {
    /// From now on, the forms that are passed over in writing a value are kept, if they are not much longer.
    pub(crate) fn keep_runners_up(&self) {
        self.tables.borrow_mut().runners_up = Some(Vec::new());
    }

    /// Those forms, of values and of their parts. Outer ones come first.
    pub(crate) fn take_runners_up(&self) -> Vec<Expr> {
        let mut forms = self
            .tables
            .borrow_mut()
            .runners_up
            .take()
            .unwrap_or_default();
        forms.reverse();
        forms
    }
}

/// A sum that starts with a positive term, if it has one.
pub(super) fn tidy_sum(terms: Vec<Expr>) -> Expr {
    let mut terms = Expr::sum(terms).terms().to_vec();
    if let Some(first) = terms.iter().position(|term| !term.looks_negative()) {
        terms[..=first].rotate_right(1);
    }
    Expr::sum(terms)
}

/// Writes one formula.
pub(super) struct Writer<'a> {
    pub algebra: &'a Algebra,
    /// Counts the terms that the search looks at. `None` if there is to be no search.
    search: Option<Meter>,
    /// The same for the forms that are searched [aside](Writer::aside).
    search_aside: Meter,
    /// What was written with no search, and so is not kept in the algebra.
    plain: RefCell<FxHashMap<Written, Expr>>,
}

impl<'a> Writer<'a> {
    fn new(algebra: &'a Algebra, search: Option<Meter>) -> Self {
        Self {
            algebra,
            search,
            search_aside: Meter::new(TERMS_FOR_SQUARES),
            plain: RefCell::default(),
        }
    }

    /// What `write` gives with a writer whose search is counted apart from this one's.
    pub(super) fn aside(&self, write: impl FnOnce(&Self) -> Option<Expr>) -> Option<Expr> {
        let left = self.search_aside.left();
        if left == 0 {
            return None;
        }

        let writer = Self {
            search_aside: Meter::exactly(left / 2),
            ..Self::new(self.algebra, Some(Meter::exactly(left)))
        };
        let tree = write(&writer);
        let spent = writer
            .search
            .iter()
            .chain([&writer.search_aside])
            .map(Meter::spent);
        self.search_aside.charge(1 + spent.sum::<u64>());
        tree
    }

    pub(super) fn searches(&self) -> bool {
        self.search.is_some()
    }

    pub(super) fn algebra_may_search(&self) -> bool {
        self.algebra.tables.borrow().terms_searched < budget::scaled(TERMS_PER_ALGEBRA)
    }

    /// Whether other forms of something with so many terms may be tried. If so, they are counted.
    pub(super) fn may_search(&self, terms: usize) -> bool {
        let Some(meter) = &self.search else {
            return false;
        };
        if terms > MAX_SEARCHED_TERMS || !self.algebra_may_search() || meter.is_spent() {
            return false;
        }

        meter.charge(terms as u64);
        self.algebra.tables.borrow_mut().terms_searched += terms as u64;
        true
    }

    /// The earliest of the shortest.
    pub(super) fn shortest(
        &self,
        first: Expr,
        others: impl IntoIterator<Item = Option<Expr>>,
    ) -> Expr {
        let mut best = first;
        for mut other in others.into_iter().flatten() {
            let mut lengths = [best.length(), other.length()];
            if lengths[1] < lengths[0] {
                std::mem::swap(&mut best, &mut other);
                lengths.reverse();
            }

            if let Some(runners_up) = &mut self.algebra.tables.borrow_mut().runners_up
                && lengths[1] <= lengths[0] + lengths[0] / RUNNER_UP_MARGIN
            {
                runners_up.push(other);
            }
        }
        best
    }

    /// What `write` gives, once for each key, unless that is too large.
    pub(super) fn remembered(
        &self,
        key: Written,
        write: impl FnOnce() -> Option<Expr>,
    ) -> Option<Expr> {
        let tables = &self.algebra.tables;
        if let Some(known) = tables.borrow().written.get(&key) {
            return Some(known.clone());
        }
        if let Some(known) = self.plain.borrow().get(&key) {
            return Some(known.clone());
        }

        let tree = write()?;
        if tree.size() > MAX_SIZE {
            self.algebra.give_up();
            return None;
        }

        if self.searches() && !self.algebra.work.was_stopped() {
            tables.borrow_mut().written.insert(key, tree.clone());
        } else {
            self.plain.borrow_mut().insert(key, tree.clone());
        }
        Some(tree)
    }

    /// The shortest tree that is found for `value`, which is remembered.
    pub(super) fn value(&self, value: Exact<'a>) -> Option<Expr> {
        if let Some(number) = value.known()?.as_number() {
            return Some(Expr::number(number));
        }
        self.remembered(Written::Value(value.id), || self.shortest_form(value))
    }

    pub(super) fn sum(&self, parts: &[Exact<'a>]) -> Option<Expr> {
        let terms = parts.iter().map(|part| self.value(*part));
        Some(tidy_sum(terms.collect::<Option<_>>()?))
    }

    /// The shortest of the product, its other forms in exponentials, and the splits into simpler fractions.
    fn shortest_form(&self, value: Exact<'a>) -> Option<Expr> {
        let product = self.product(value)?;
        if !self.searches() {
            return Some(product);
        }
        let with_exponentials = [
            self.with_exponential_absorbed(value),
            self.with_hyperbolic_functions(value),
        ];
        let best = self.shortest(product, with_exponentials);

        let form = value.form();
        let has_denominator = form.factors.has_negative() || form.monomial.has_negative();
        let has_sum_above = form.poly.len() > 1 || form.factors.iter().any(|own| own.exponent > 0);
        if has_denominator
            && has_sum_above
            && best.length() > SHORT_LENGTH
            && self.may_search(value.weight())
        {
            let splits = value.splits();
            return Some(self.shortest(best, splits.iter().map(|parts| self.sum(parts))));
        }
        Some(best)
    }
}
