//! Sums over whole numbers: short ones term by term, and the rest as [hypergeometric](super::hypergeometric),
//! [`dirichlet`] or [`lagrange`] series.

use super::axis::Axis;
use super::conditions::Conditions;
use super::hypergeometric::Summand;
use super::scope::Scope;
use super::{dirichlet, lagrange};
use crate::algebra::{Atom, Exact};
use crate::expr::Func;
use crate::real::Field;

/// The most terms that are added one by one. A longer formula would be of no use.
const MAX_WRITTEN_OUT: i32 = 200;
/// A series must follow one rule from some term before this one. A zero-inflated density has one exception.
const MAX_EXCEPTIONS: i32 = 6;
/// By how many terms a series may run on past the support, before it ends of itself.
const MAX_OVERRUN: i32 = 6;
/// The symbol that counts the terms of a series, from 0.
const INDEX: &str = "#index";

/// The sum of `density` times the product of `factors`.
pub(super) fn sum<'a>(
    density: Exact<'a>,
    factors: &[Exact<'a>],
    axis: Axis<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let terms = Terms {
        density,
        factors,
        x: axis.x,
        first: axis.lower?,
    };
    let total = match axis.width().and_then(Exact::as_integer) {
        Some(last) if last < MAX_WRITTEN_OUT => terms.sum_of_first(last + 1).known(),
        _ => terms.as_series(axis.width(), conditions),
    };

    // A sum of a known number of terms has a closed form, so it is missing only because of the limit.
    let width = axis.width().and_then(Exact::as_number);
    if total.is_none() && width.is_some_and(|width| width >= MAX_WRITTEN_OUT.into()) {
        density.algebra.give_up();
    }
    total
}

/// The terms of a sum over x = `first`, `first` + 1, ….
struct Terms<'f, 'a> {
    density: Exact<'a>,
    factors: &'f [Exact<'a>],
    x: Exact<'a>,
    first: Exact<'a>,
}

impl<'a> Terms<'_, 'a> {
    /// The term at x = `value`. Where the density is zero the factors do not count, and need not be defined.
    fn at(&self, value: Exact<'a>) -> Exact<'a> {
        let mass = self.density.at(self.x, value);
        if mass.is_zero() {
            return mass;
        }
        let factors = self.factors.iter().map(|factor| factor.at(self.x, value));
        mass * self.x.algebra.product(factors)
    }

    fn sum_of_first(&self, count: i32) -> Exact<'a> {
        let terms = (0..count).map(|k| self.at(self.first + k));
        self.x.algebra.sum(terms)
    }

    /// The sum up to x = `first` + `width`, or without end: a few exceptional terms, and then a series.
    fn as_series(
        &self,
        width: Option<Exact<'a>>,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        if !Scope::Series.covers(self.density, self.factors, self.x) {
            return None;
        }

        let algebra = self.x.algebra;
        let j = algebra.symbol(INDEX);
        // The algebra takes only strict bounds, and for a whole number j > −1/2 says that j ≥ 0.
        algebra.assume(j * 2 + 1);
        algebra.sum_over(j);

        let exceptions = (0..MAX_EXCEPTIONS).find(|count| {
            let rest = self.density.at(self.x, self.first + *count + j);
            !has_branch(rest, j)
        })?;
        let general = self.at(self.first + exceptions + j);
        let last = width.map(|width| width - exceptions);

        let classical = || match last {
            None => infinite(general, j, conditions),
            Some(last) => {
                terminating(general, j, last, conditions).or_else(|| without_tail(general, j, last))
            }
        };
        // Sums of ₁F₁ and ₂F₁ do not cancel, so one is taken only for the density's own total.
        let as_one_function = || {
            if !self.factors.is_empty() {
                return None;
            }
            conditions.if_found(|needed| Summand::undivided(general, j)?.sum(last, needed))
        };
        let series = classical().or_else(as_one_function);
        (self.sum_of_first(exceptions) + series?).known()
    }
}

/// Whether `value` still chooses between formulas by the value of `j`.
fn has_branch<'a>(value: Exact<'a>, j: Exact<'a>) -> bool {
    let is_branch = |part: &Exact<'a>| matches!(part.as_atom(), Some(Atom::Call(Func::If(_), _)));
    value.parts_in(j).iter().any(is_branch)
}

/// The sum of `general` over all j ≥ 0. Only the conditions of the method that finds it are kept.
fn infinite<'a>(
    general: Exact<'a>,
    j: Exact<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    conditions
        .if_found(|needed| Summand::read(general, j)?.sum(None, needed))
        .or_else(|| conditions.if_found(|needed| dirichlet::sum(general, j, needed)))
        .or_else(|| lagrange::sum(general, j, conditions))
}

/// The sum of `general` from j = 0 to `last`, if its series ends of itself there, as the binomial does.
/// It may also end a few terms later, and those are then taken away.
fn terminating<'a>(
    general: Exact<'a>,
    j: Exact<'a>,
    last: Exact<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let summand = Summand::read(general, j)?;
    (0..=MAX_OVERRUN).find_map(|overrun| {
        let whole = summand.sum(Some(last + overrun), conditions)?;
        let surplus = (1..=overrun).map(|k| general.at(j, last + k));
        Some(whole - j.algebra.sum(surplus))
    })
}

/// The sum of `general` from j = 0 to `last`, as an infinite series less its tail. A finite sum is analytic in the
/// parameters, so the difference holds beyond where the two converge, and their conditions are dropped.
fn without_tail<'a>(general: Exact<'a>, j: Exact<'a>, last: Exact<'a>) -> Option<Exact<'a>> {
    let sum = |terms: Exact<'a>| infinite(terms, j, &Conditions::default());
    Some(sum(general)? - sum(general.at(j, j + last + 1))?)
}
