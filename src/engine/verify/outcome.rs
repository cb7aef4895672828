//! What a comparison showed.

use std::fmt::Display;

use rustc_hash::FxHashSet;

use super::branches::Signs;
use super::evidence::Evidence;
use super::space::{SIGN_BUDGET, Space};
use super::survey::Survey;
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::{Condition, Expr};

/// A condition is multiplied out if that adds no more than this many nodes.
const MAX_EXPANSION: usize = 2;

/// A point at which the test did not pass.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub error: Error,
    /// The point, as `a = 1, b = 2`.
    pub place: String,
    pub(super) signs: Signs,
}

impl Failure {
    /// Whether the metric is singular or indefinite there, which is no fault of a formula.
    pub(crate) fn is_degenerate(&self) -> bool {
        self.error.cause() == Some(Cause::Singular)
    }

    /// The error, with the place before it.
    pub(crate) fn located(&self) -> Error {
        let context = format!("at {}", self.place);
        self.error.clone().in_context(context)
    }
}

/// The points of a comparison, by how the test ended at each.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// The signs of the switches at each point where the test passed.
    pub(super) agreed: Vec<Signs>,
    /// A point where the two sides differ. The comparison ends there.
    pub refutation: Option<Failure>,
    /// Points where one side does not exist.
    pub absences: Vec<Failure>,
    /// One point of each branch in which the numbers could not be had at all.
    pub unreached: Vec<Failure>,
}

impl Outcome {
    /// At how many points the test passed.
    pub(crate) fn points(&self) -> usize {
        self.agreed.len()
    }

    /// In how many branches it passed.
    pub(crate) fn branches(&self) -> usize {
        let clear = self.agreed.iter().filter(|signs| !signs.contains(&None));
        clear.collect::<FxHashSet<_>>().len().max(1)
    }

    /// Refuses a refutation, and a comparison that passed nowhere. `what` is the formula's name.
    pub(crate) fn require_agreement(&self, what: impl Display) -> Result<()> {
        if let Some(failure) = &self.refutation {
            return Err(failure.error.clone());
        }
        if self.points() > 0 {
            return Ok(());
        }
        if let Some(failure) = self.absences.first() {
            return Err(failure.located());
        }

        let unverified = format!("{what} could not be verified");
        Err(match self.unreached.first() {
            Some(failure) if failure.error.kind() == ErrorKind::Limit => failure.located(),
            Some(failure) => failure.error.clone().in_context(unverified),
            None => Error::not_computed(unverified),
        })
    }

    /// The evidence for a formula that was tested against an independent computation.
    pub(crate) fn evidence(&self) -> Evidence {
        if self.points() > 0 && self.unreached.is_empty() {
            Evidence::Compared
        } else {
            Evidence::Consistent
        }
    }

    /// A condition that holds wherever the test passed and not at `failure`, if the sign of one switch is that. Of
    /// several such switches, the shortest is taken.
    pub(crate) fn excluding_condition(
        &self,
        survey: &Survey<'_>,
        failure: &Failure,
    ) -> Option<Condition> {
        if self.points() == 0 {
            return None;
        }

        let mut separating = Vec::new();
        for (index, switch) in survey.branches.switches.iter().enumerate() {
            let Some(kept) = failure.signs[index].map(|sign| sign.reverse()) else {
                continue;
            };
            if self.agreed.iter().all(|signs| signs[index] == Some(kept)) {
                separating.push((switch, kept));
            }
        }

        let (switch, kept) = separating
            .into_iter()
            .min_by_key(|(switch, _)| switch.size())?;
        let excess = switch * kept as i32;
        let plain = multiplied_out(survey.space, &excess).unwrap_or(excess);
        Some(Condition::positive(&plain))
    }
}

/// `expr` as a sum of terms, unless that is longer.
fn multiplied_out(space: &Space, expr: &Expr) -> Option<Expr> {
    let algebra = space.algebra();
    let terms = algebra.afresh(SIGN_BUDGET, || algebra.import(expr).terms())?;
    let terms = terms.into_iter().map(|term| term.to_expr());

    let sum = Expr::sum(terms.collect::<Option<Vec<Expr>>>()?);
    (sum.size() <= expr.size() + MAX_EXPANSION).then_some(sum)
}
