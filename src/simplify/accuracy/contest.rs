//! The last choice among the forms of whole formulas: which comes first, and which follow it.

use super::focus::Focus;
use super::gauge::{FAILURE, Gauge, Loss};
use super::price::price_of_all;
use super::search::Improved;
use crate::expr::{Expr, Func, Node};

/// The most forms of one formula.
const MAX_FORMS: usize = 4;
/// The first forms may cost a fifth more than the formulas as given, and this many multiplications.
const SHARE_OF_PRICE: u64 = 5;
const FREE_PRICE: u64 = 2;
/// Where they cannot all change, only this many formulas are tried one by one, since each trial prices them all.
const MAX_CHANGES: usize = 32;
/// Two spellings of one operation can differ by this many bits in their bounds, for no good reason.
const NOISE: Loss = 2;

/// The forms that were found of one formula.
pub(super) struct Contest<'c> {
    gauge: &'c Gauge,
    focus: Focus,
    given: Expr,
    /// The formula as given is the first. It is the only one if nothing was sought.
    entrants: Vec<Expr>,
}

impl<'c> Contest<'c> {
    pub(super) fn new(
        gauge: &'c Gauge,
        focus: Focus,
        given: Expr,
        found: Option<Improved>,
    ) -> Self {
        let found = found
            .into_iter()
            .flat_map(|own| [own.quick, own.safe].into_iter().chain(own.others));
        let mut entrants = vec![given.clone()];
        entrants.extend(found.filter(|form| *form != given && gauge.agree(form, &given)));
        Self {
            gauge,
            focus,
            given,
            entrants,
        }
    }

    fn failures(&self, form: &Expr) -> Vec<usize> {
        self.focus.failures(self.gauge, form)
    }

    /// The forms that are worth running at ordinary points in place of the given one, with the best first.
    fn fit_to_be_first(&self) -> Vec<&Expr> {
        let [_, others @ ..] = self.entrants.as_slice() else {
            return Vec::new();
        };
        let Some(fewest) = others.iter().map(|form| self.failures(form).len()).min() else {
            return Vec::new();
        };

        // Another form must follow one that mends less than two thirds of what can be, so it gains little.
        let given = self.failures(&self.given).len();
        let mends_most = |form: &Expr| {
            let mended = given.saturating_sub(self.failures(form).len());
            mended > 0 && 3 * mended >= 2 * given.saturating_sub(fewest)
        };

        // On arrays both branches of a choice are computed, and so are the checks of both.
        let choices = count_choices(&self.given);
        let mut fit: Vec<&Expr> = others
            .iter()
            .filter(|form| count_choices(form) <= choices)
            .collect();
        fit.retain(|form| mends_most(form) || self.is_free_gain(form));
        fit.sort_by_cached_key(|form| self.failures(form).len());
        fit
    }

    /// Whether `form` is better on the whole, and neither worse at any point nor dearer, as `log1p` often is.
    fn is_free_gain(&self, form: &Expr) -> bool {
        let [own, given] = [form, &self.given].map(|tree| self.focus.losses(self.gauge, tree));
        let is_no_worse = |(own, given): (&Loss, &Loss)| own % FAILURE <= given % FAILURE + NOISE;

        own.iter().zip(given.iter()).all(is_no_worse)
            && own.iter().sum::<Loss>() < given.iter().sum()
            && self.gauge.read(form).price <= self.gauge.read(&self.given).price
    }

    /// `first`, and then forms that are each accurate at points where those before are not.
    pub(super) fn beginning_with(&self, first: Expr) -> Vec<Expr> {
        if self.entrants.len() == 1 {
            return vec![first];
        }

        let mut unserved = self.failures(&first);
        let mut forms = vec![first];
        while forms.len() < MAX_FORMS {
            let left_by = |form: &Expr| {
                let mut failures = self.failures(form);
                failures.retain(|point| unserved.contains(point));
                failures
            };

            // Another entry of a tensor may call for this form at any point, so the fewest failures of all come first.
            let useful = self
                .entrants
                .iter()
                .filter(|form| left_by(form).len() < unserved.len());
            let Some(next) = useful.min_by_key(|form| self.failures(form).len()) else {
                break;
            };
            unserved = left_by(next);
            forms.push(next.clone());
        }
        forms
    }
}

fn count_choices(tree: &Expr) -> usize {
    let is_choice = |part: &&Expr| matches!(part.node(), Node::Call(Func::If(_), _));
    tree.subexpressions().into_iter().filter(is_choice).count()
}

/// A first form of each formula, such that together they cost little more than the formulas as given.
///
/// The formulas share their parts, so it may pay to change all of them where it would not pay to change one.
pub(super) fn first_forms(contests: &[Contest<'_>]) -> Vec<Expr> {
    let mut forms: Vec<&Expr> = contests.iter().map(|own| &own.given).collect();
    let fit: Vec<Vec<&Expr>> = contests.iter().map(Contest::fit_to_be_first).collect();
    if fit.iter().all(Vec::is_empty) {
        return forms.into_iter().cloned().collect();
    }

    let given_price = price_of_all(&forms);
    let most_price = given_price + given_price / SHARE_OF_PRICE + FREE_PRICE;
    let best = fit
        .iter()
        .zip(&forms)
        .map(|(fit, given)| *fit.first().unwrap_or(given));
    let best: Vec<&Expr> = best.collect();
    if price_of_all(&best) <= most_price {
        return best.into_iter().cloned().collect();
    }

    let changes = fit.iter().enumerate().filter(|(_, fit)| !fit.is_empty());
    for (place, fit) in changes.take(MAX_CHANGES) {
        for form in fit.iter().take(MAX_FORMS) {
            let given = std::mem::replace(&mut forms[place], form);
            if price_of_all(&forms) <= most_price {
                break;
            }
            forms[place] = given;
        }
    }
    forms.into_iter().cloned().collect()
}
