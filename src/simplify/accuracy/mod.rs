//! Forms of a formula that keep their digits in double precision, chosen as Herbie does (Panchekha and others, 2015).
//!
//! A [`gauge`] measures the rounding error of any tree at sample points. Where a formula fails, a [`search`] enters it
//! in an e-graph, in which rules and a few transformations make their [`offers`] for the parts that lose digits.
//! Extraction costs each tree by its error at the points in [`focus`], and then by its [`price`]. Forms that each serve
//! a part of the points are joined into [`regimes`], and a last [`contest`] puts the forms in order. The points only
//! choose among forms that are equal, so a poor sample costs accuracy and never gives another function.
//!
//! Two things here need no points. [`conditioning`] has the identities that help everywhere, which are offered to the
//! e-graph and which quadrature applies directly. [`logarithm`] takes a density apart before its forms are sought.

pub(crate) mod conditioning;
mod contest;
mod focus;
mod gauge;
mod logarithm;
mod offers;
mod price;
mod regimes;
mod search;
mod tails;
#[cfg(test)]
mod tests;

use self::contest::{Contest, first_forms};
use self::focus::Focus;
use self::gauge::Gauge;
use self::search::{Improved, Search};
use crate::algebra::Algebra;
use crate::budget::{self, Meter};
use crate::expr::{Expr, Func, Name, Node};
pub(crate) use logarithm::expanded_log;
pub(crate) use offers::as_log1p_rest;
pub(crate) use tails::{Tail, in_tail};

/// The steps of work on all the formulas of one stabiliser, and on each. Some thousands make a millisecond.
const WORK: u64 = 200_000;
const WORK_PER_FORMULA: u64 = 40_000;
/// A formula with more distinct parts, or more levels, is left as it is.
const MAX_PARTS: usize = 1500;
const MAX_DEPTH: usize = 60;

/// A formula, and the size beside which an error in it does not count. A scale of 0 is none.
pub(crate) struct Goal {
    pub formula: Expr,
    pub scale: Expr,
}

/// Finds the forms of formulas that are the most accurate at some points.
pub(crate) struct Stabiliser<'a> {
    search: Search<'a>,
}

impl<'a> Stabiliser<'a> {
    /// `algebra` holds the assumptions, and each point has a value for each name.
    pub(crate) fn new(algebra: &'a Algebra, names: &[Name], points: &[Vec<f64>]) -> Self {
        Self {
            search: Search::new(algebra, Gauge::new(names, points, Meter::new(WORK))),
        }
    }

    /// Equal forms of `formula`. The first costs little more than the formula. The second is the most
    /// accurate at any price, and each after the first is accurate at points where those before are not.
    ///
    /// An `if` between equal forms has the marker `Estimate` on its left side. They have no other marker but `Grouped`.
    pub(crate) fn forms(&self, formula: &Expr) -> Vec<Expr> {
        self.forms_within(formula, &0.into())
    }

    /// As [`Stabiliser::forms`], where an error that is small beside `scale` does not count.
    pub(crate) fn forms_within(&self, formula: &Expr, scale: &Expr) -> Vec<Expr> {
        let goal = Goal {
            formula: formula.clone(),
            scale: scale.clone(),
        };
        self.forms_of_all(&[goal]).swap_remove(0)
    }

    /// The forms of formulas that are computed together. The limit on price is for all their first forms, which share
    /// their parts.
    pub(crate) fn forms_of_all(&self, goals: &[Goal]) -> Vec<Vec<Expr>> {
        let gauge = &self.search.gauge;
        let contest = |goal: &Goal| {
            let formula = without_markers(&goal.formula);
            let none = 0.into();
            let scale = if is_affordable(&goal.scale) {
                &goal.scale
            } else {
                &none
            };

            let focus = Focus::whole(gauge, scale);
            let found = self.improve(&formula, &focus);
            Contest::new(gauge, focus, formula, found)
        };

        let contests: Vec<Contest<'_>> = goals.iter().map(contest).collect();
        let firsts = first_forms(&contests);
        contests
            .iter()
            .zip(firsts)
            .map(|(own, first)| own.beginning_with(first))
            .collect()
    }

    /// The form that loses least, whatever its price. Where none is accurate, it may still be free of overflow.
    pub(crate) fn safest(&self, formula: &Expr) -> Expr {
        let gauge = &self.search.gauge;
        match self.improve(formula, &Focus::whole(gauge, &0.into())) {
            Some(found) if gauge.agree(&found.safe, formula) => found.safe,
            _ => formula.clone(),
        }
    }

    /// `None` if `formula` fails nowhere, or cannot be afforded.
    fn improve(&self, formula: &Expr, focus: &Focus) -> Option<Improved> {
        let gauge = &self.search.gauge;
        if gauge.work.is_spent()
            || !is_affordable(formula)
            || focus.failures(gauge, formula).is_empty()
        {
            return None;
        }

        let improve = || self.search.improve_fully(formula, focus);
        Some(gauge.work.within(budget::scaled(WORK_PER_FORMULA), improve))
    }
}

fn is_affordable(tree: &Expr) -> bool {
    tree.depth() <= MAX_DEPTH && tree.subexpressions().len() <= MAX_PARTS
}

/// `tree` without the markers that only tapes need.
pub(crate) fn without_markers(tree: &Expr) -> Expr {
    tree.transform(|part| match part.node() {
        Node::Call(Func::Estimate | Func::Frozen, inner) => Some(inner[0].clone()),
        _ => None,
    })
}
