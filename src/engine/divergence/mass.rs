//! The total of one distribution: to divide by, or to check that it is 1.

use std::cmp::Ordering;

use super::overlap::cells;
use super::pair::Pair;
use crate::definition::{Distribution, Site};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::moments::{SAFETY_FACTOR, SLACK, unnormalised_density};
use crate::geometry::numeric::{describe_total, unnormalised_list};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::Real;
use crate::tape::{Ladder, TOLERANCE, Tape, Task, escalate, inaccurate};

/// The total mass of the distribution at one point of a pair.
pub(super) struct Mass<'a> {
    /// The sum over the outcomes that stand alone.
    outcomes: Tape,
    /// The integral over each of the other cells.
    ranges: Vec<Normaliser>,
    /// Whether the model is a list of probabilities, as a refusal must know.
    is_list: bool,
    pair: Pair<'a>,
}

impl<'a> Mass<'a> {
    /// `member` is written in the symbols of `site`, which is that of `pair`.
    pub(super) fn new(site: &Site<'_>, member: &Distribution, pair: Pair<'a>) -> Result<Self> {
        let domain = site.domain().paired().frozen();
        let mut outcomes = Vec::new();
        let mut ranges = Vec::new();

        for cell in cells(site, [member, member])? {
            let [Some(density), _] = &cell.densities else {
                continue;
            };

            if !cell.is_single_outcome() {
                let restricted = cell.distribution(member, density.clone());
                ranges.push(Normaliser::new(&domain, &restricted, 0)?);
            } else if site.sign(density) == Some(Ordering::Less) {
                let outcome = cell.restrict(&Expr::symbol(&member.variables[0].name));
                return Err(Error::nonexistent(format!(
                    "the probability of outcome {outcome} is negative"
                )));
            } else {
                outcomes.push(density.clone());
            }
        }

        if outcomes.is_empty() && ranges.is_empty() {
            return Err(Error::nonexistent("the density is zero everywhere"));
        }
        Ok(Self {
            outcomes: Tape::compile(&[Expr::sum(outcomes)], &domain.names()),
            ranges,
            is_list: member.probabilities.is_some(),
            pair,
        })
    }

    fn is_integrated(&self) -> bool {
        !self.ranges.is_empty()
    }

    /// The logarithm of the total.
    pub(super) fn log<R: Real>(&self) -> Result<R> {
        let inputs = self.pair.inputs::<R>();

        let mut logs = Vec::new();
        for range in &self.ranges {
            logs.push(range.eval(&inputs)?.swap_remove(0));
        }
        let outcomes = self.outcomes.eval(&inputs).swap_remove(0);
        if !outcomes.is_zero() {
            logs.push(outcomes.ln());
        }
        Ok(log_sum_exp(logs))
    }

    /// Refuses a total that is not 1, or could not be shown to be.
    pub(super) fn check_is_one(&self) -> Result<()> {
        let ladder = if self.is_integrated() {
            Ladder::QUADRATURE
        } else {
            Ladder::FORMULAS
        };
        escalate(self, ladder)
    }
}

/// The check that the total is 1.
impl Task for Mass<'_> {
    type Output = ();

    fn run<R: Real>(&self, _is_last: bool) -> Result<()> {
        let gap = self.log::<R>()?.exp_m1();
        let slack = if self.is_integrated() { SLACK } else { 0.0 };

        if gap.is_valid() && gap.mid().abs() > SAFETY_FACTOR * gap.radius() + slack {
            return Err(if self.is_list {
                unnormalised_list(gap.mid())
            } else {
                unnormalised_density(&describe_total(gap.mid()))
            });
        }
        if gap.is_valid() && gap.radius() < TOLERANCE {
            Ok(())
        } else {
            Err(inaccurate("the total of the density"))
        }
    }
}

/// log Σ exp, with the largest term taken out so that none overflows.
fn log_sum_exp<R: Real>(mut logs: Vec<R>) -> R {
    if logs.len() == 1 {
        return logs.swap_remove(0);
    }

    let largest = R::exact(logs.iter().map(Real::mid).fold(f64::NEG_INFINITY, f64::max));
    let scaled = logs.into_iter().map(|log| (log - &largest).exp());
    largest.total(scaled).ln() + largest
}
