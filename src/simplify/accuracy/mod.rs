//! Forms of a formula that keep their digits in double precision, chosen as Herbie does (Panchekha and others, 2015).
//!
//! A [`gauge`] measures the rounding error of any tree at sample points. Where a formula fails, a [`search`] enters it
//! in an e-graph, in which rules and a few transformations make their [`offers`] for the parts that lose digits.
//! Extraction costs each tree by its error at the points in [`focus`], and then by its [`price`]. Forms that each serve
//! a part of the points are joined into [`regimes`].
//!
//! The points only choose among forms that are equal, so a poor sample costs accuracy and never gives another function.
#![allow(dead_code)]

pub(crate) mod conditioning;
mod focus;
mod gauge;
mod logarithm;
mod offers;
mod price;
mod regimes;
mod search;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use self::focus::Focus;
use self::gauge::Gauge;
use self::price::Computed;
use self::search::{Improved, Search};
use crate::algebra::Algebra;
use crate::budget::{self, Meter};
use crate::expr::{Expr, Func, Name, Node};
#[allow(unused_imports)]
pub(crate) use logarithm::expanded_log;

/// The steps of work on all the formulas of one stabiliser, and on each. A step is about a microsecond.
const WORK: u64 = 200_000;
const WORK_PER_FORMULA: u64 = 40_000;
/// A formula with more distinct parts, or more levels, is left as it is.
const MAX_PARTS: usize = 1500;
const MAX_DEPTH: usize = 60;

/// The most forms of one formula.
const MAX_FORMS: usize = 4;
/// The first form may cost a fifth more than the formula as given, and this many multiplications.
const SHARE_OF_PRICE: u64 = 5;
const FREE_PRICE: u64 = 2;

/// Finds the forms of formulas that are the most accurate at some points.
pub(crate) struct Stabiliser<'a> {
    search: Search<'a>,
    /// The parts of the first forms so far, which the code of a tensor shares.
    computed: RefCell<Computed>,
}

impl<'a> Stabiliser<'a> {
    /// `algebra` holds the assumptions, and each point has a value for each name.
    pub(crate) fn new(algebra: &'a Algebra, names: &[Name], points: &[Vec<f64>]) -> Self {
        Self {
            search: Search::new(algebra, Gauge::new(names, points, Meter::new(WORK))),
            computed: RefCell::default(),
        }
    }

    /// Equal forms of `formula`, without markers. The first costs little more than the formula. The second is the most
    /// accurate at any price, and each after the first is accurate at points where those before are not.
    pub(crate) fn forms(&self, formula: &Expr) -> Vec<Expr> {
        self.forms_within(formula, &0.into())
    }

    /// As [`Stabiliser::forms`], where an error that is small beside `scale` does not count.
    pub(crate) fn forms_within(&self, formula: &Expr, scale: &Expr) -> Vec<Expr> {
        let formula = without_markers(formula);
        let gauge = &self.search.gauge;
        if !self.can_afford(&formula) {
            return vec![formula];
        }

        let focus = Focus::whole(gauge, scale);
        let contest = Contest {
            gauge,
            given: &formula,
            focus: &focus,
        };
        let forms = if contest.failures(&formula).is_empty() {
            vec![formula.clone()]
        } else {
            contest.winners(&self.improve(&formula, &focus), &self.computed.borrow())
        };
        self.computed.borrow_mut().add(&forms[0]);
        forms
    }

    /// The form that loses least, whatever its price. Where none is accurate, it may still be free of overflow.
    pub(crate) fn safest(&self, formula: &Expr) -> Expr {
        if !self.can_afford(formula) {
            return formula.clone();
        }

        let focus = Focus::whole(&self.search.gauge, &0.into());
        let safe = self.improve(formula, &focus).safe;
        if self.search.gauge.agree(&safe, formula) {
            safe
        } else {
            formula.clone()
        }
    }

    fn can_afford(&self, formula: &Expr) -> bool {
        let is_small = formula.depth() <= MAX_DEPTH && formula.subexpressions().len() <= MAX_PARTS;
        is_small && !self.search.gauge.work.is_spent()
    }

    fn improve(&self, formula: &Expr, focus: &Focus) -> Improved {
        let gauge = &self.search.gauge;
        let improve = || self.search.improve_fully(formula, focus);
        gauge.work.within(budget::scaled(WORK_PER_FORMULA), improve)
    }
}

/// `tree` without the markers that only tapes need.
pub(crate) fn without_markers(tree: &Expr) -> Expr {
    tree.transform(|part| match part.node() {
        Node::Call(Func::Estimate | Func::Frozen, inner) => Some(inner[0].clone()),
        _ => None,
    })
}

/// The last choice among the forms of a whole formula.
struct Contest<'c> {
    gauge: &'c Gauge,
    given: &'c Expr,
    focus: &'c Focus,
}

impl Contest<'_> {
    fn failures(&self, form: &Expr) -> Vec<usize> {
        self.focus.failures(self.gauge, form)
    }

    /// Whether `form` mends two thirds of what `best` does. A lesser gain is not worth what it spoils of the parts that
    /// a tensor's entries share, since another form must follow anyway.
    fn mends_most(&self, form: &Expr, best: &Expr) -> bool {
        let given = self.failures(self.given).len();
        let mended_by = |form: &Expr| given.saturating_sub(self.failures(form).len());
        3 * mended_by(form) >= (2 * mended_by(best)).max(1)
    }

    /// Whether `form` is better at some point, and neither worse at another nor dearer, as `log1p` often is.
    fn is_free_gain(&self, form: &Expr) -> bool {
        let [own, given] = [form, self.given].map(|tree| self.focus.losses(self.gauge, tree));
        let is_no_worse = own
            .iter()
            .zip(given.iter())
            .all(|(own, given)| own <= given);
        let is_no_dearer = self.gauge.read(form).price <= self.gauge.read(self.given).price;
        is_no_worse && own != given && is_no_dearer
    }

    fn winners(&self, improved: &Improved, computed: &Computed) -> Vec<Expr> {
        let mut entrants = vec![self.given, &improved.quick, &improved.safe];
        entrants.extend(&improved.others);
        entrants.retain(|form| self.gauge.agree(form, self.given));

        let given_price = computed.price_of(self.given);
        let most_price = given_price + given_price / SHARE_OF_PRICE + FREE_PRICE;
        let first = (entrants.iter().copied())
            .filter(|form| computed.price_of(form) <= most_price)
            .filter(|form| self.mends_most(form, &improved.safe) || self.is_free_gain(form))
            .min_by_key(|form| self.failures(form).len())
            .unwrap_or(self.given);

        let mut forms = vec![first.clone()];
        let mut unserved = self.failures(first);
        while forms.len() < MAX_FORMS {
            let left_by = |form: &Expr| {
                let mut failures = self.failures(form);
                failures.retain(|point| unserved.contains(point));
                failures
            };

            // Another entry of a tensor may call for this form at any point, so the fewest failures of all come first.
            let useful = entrants
                .iter()
                .filter(|form| left_by(form).len() < unserved.len());
            let Some(next) = useful.min_by_key(|form| self.failures(form).len()) else {
                break;
            };
            unserved = left_by(next);
            forms.push((*next).clone());
        }
        forms
    }
}
