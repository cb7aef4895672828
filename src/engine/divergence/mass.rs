//! The total of one distribution: to divide by, or to check that it is 1.

use std::cmp::Ordering;

use super::Pair;
use super::overlap::cells;
use crate::definition::{Distribution, Site};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::numeric::describe_total;
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::Real;
use crate::tape::{Ladder, TOLERANCE, Tape, Task, escalate, inaccurate};

/// How far an integrated total may be from 1, beyond the quadrature's own error.
const SLACK: f64 = 2e-11;

pub(super) struct Mass<'a> {
    /// The sum over the outcomes that stand alone.
    outcomes: Tape,
    ranges: Vec<Normaliser>,
    is_list: bool,
    pair: Pair<'a>,
}

impl<'a> Mass<'a> {
    pub(super) fn new(site: &Site<'_>, member: &Distribution, pair: Pair<'a>) -> Result<Self> {
        let domain = site.domain().paired().frozen();
        let mut outcomes = Vec::new();
        let mut ranges = Vec::new();

        for cell in cells(site, [member, member])? {
            let [Some(density), _] = &cell.densities else {
                continue;
            };
            if !cell.variables.is_empty() {
                let part = Distribution {
                    variables: cell.variables.clone(),
                    density: density.clone(),
                    ..member.clone()
                };
                ranges.push(Normaliser::new(&domain, &part, 0)?);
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
        let outcomes = Tape::compile(&[Expr::sum(outcomes)], &domain.names());
        Ok(Self {
            outcomes,
            ranges,
            is_list: member.probabilities.is_some(),
            pair,
        })
    }

    pub(super) fn is_integrated(&self) -> bool {
        !self.ranges.is_empty()
    }

    /// The logarithm of the total.
    pub(super) fn log<R: Real>(&self) -> Result<R> {
        let inputs = self.pair.inputs::<R>();
        let mut logs = self
            .ranges
            .iter()
            .map(|range| Ok(range.eval(&inputs)?.swap_remove(0)))
            .collect::<Result<Vec<R>>>()?;
        logs.extend(
            self.outcomes
                .eval(&inputs)
                .iter()
                .filter(|sum| !sum.is_zero())
                .map(Real::ln),
        );
        if logs.len() == 1 {
            return Ok(logs.swap_remove(0));
        }

        let largest = R::exact(logs.iter().map(Real::mid).fold(f64::NEG_INFINITY, f64::max));
        Ok(largest
            .total(logs.into_iter().map(|log| (log - &largest).exp()))
            .ln()
            + largest)
    }

    pub(super) fn check_is_one(&self) -> Result<()> {
        escalate(
            self,
            if self.is_integrated() {
                Ladder::QUADRATURE
            } else {
                Ladder::FORMULAS
            },
        )
    }
}

impl Task for Mass<'_> {
    type Output = ();

    fn run<R: Real>(&self, _: bool) -> Result<()> {
        let gap = self.log::<R>()?.exp_m1();
        let slack = if self.is_integrated() { SLACK } else { 0.0 };
        if !gap.is_valid() || gap.mid().abs() <= 4.0 * gap.radius() + slack {
            let is_accurate = gap.is_valid() && gap.radius() < TOLERANCE;
            return if is_accurate {
                Ok(())
            } else {
                Err(inaccurate("the total of the density"))
            };
        }

        let total = describe_total(gap.mid());
        Err(if self.is_list {
            Error::nonexistent(format!(
                "the probabilities are not normalised: they sum to {total}, not 1"
            ))
        } else {
            Error::nonexistent(format!(
                "the density is not normalised: its total is {total}, not 1"
            ))
            .with_hint("mend its constant or its support, or set `normalize = true`")
        })
    }
}
