//! Series that differ from one side of a condition to the other: a branch of the formula, or the sign of h.

use super::laurent::{Obstacle, Outcome};
use super::truncate::Search;
use super::{Site, Truncated};
use crate::expr::Condition;

/// At most this many conditions are split on, one inside another.
const MAX_SPLITS: usize = 4;

/// A condition, with whether it is taken to hold.
#[derive(Clone)]
pub(super) struct Assumption {
    pub condition: Condition,
    pub holds: bool,
}

/// One side of a site, or both, with the branches that are taken.
pub(super) struct Case<'a> {
    pub site: &'a Site,
    pub assumptions: &'a [Assumption],
}

impl Case<'_> {
    pub(super) fn decide(&self, condition: Condition) -> Outcome<bool> {
        match self
            .assumptions
            .iter()
            .find(|own| own.condition == condition)
        {
            Some(assumption) => Ok(assumption.holds),
            None => Err(Obstacle::Undecided(condition)),
        }
    }

    /// Whether h ≥ 0. Once that is decided, t is h or −h, whichever is not negative.
    pub(super) fn is_above(&self) -> Outcome<bool> {
        if self.site.is_one_sided {
            return Ok(true);
        }
        self.decide(self.site.variable.at_least(0))
    }
}

impl Search<'_> {
    /// The series where `assumptions` hold, with a branch for each further condition that it depends on.
    pub(super) fn in_cases(&self, assumptions: &[Assumption]) -> Option<Truncated> {
        let case = Case {
            site: self.site,
            assumptions,
        };
        // The series is in this root of h. It only rises, and a series in too high a root is given up.
        let mut root = 1;
        loop {
            match self.in_root(&case, root) {
                Ok(truncated) => return Some(truncated),
                Err(Obstacle::Root(higher)) => root = higher,
                Err(Obstacle::Undecided(condition)) if assumptions.len() < MAX_SPLITS => {
                    return self.split(assumptions, &condition);
                }
                Err(_) => return None,
            }
        }
    }

    fn split(&self, assumptions: &[Assumption], condition: &Condition) -> Option<Truncated> {
        let [yes, no] = [true, false].map(|holds| {
            let condition = condition.clone();
            self.in_cases(&[assumptions, &[Assumption { condition, holds }]].concat())
        });
        if yes.is_none() && no.is_none() {
            return None;
        }

        // A branch without a series has the formula itself.
        let [yes, no] = [yes, no].map(|branch| {
            branch.unwrap_or_else(|| Truncated {
                value: self.formula.clone(),
                remainder: 0.into(),
                radius: 1.0,
                region: Vec::new(),
            })
        });

        Some(Truncated {
            value: condition.if_else(yes.value, no.value),
            remainder: condition.if_else(yes.remainder, no.remainder),
            radius: yes.radius.min(no.radius),
            region: joined_regions(condition, &yes.region, &no.region),
        })
    }
}

/// Conditions that are those of `yes` where `test` holds, and those of `no` elsewhere. Each says that its left side is
/// less than its right, and so is made 0 < 1 in a branch that does not need it.
fn joined_regions(test: &Condition, yes: &[Condition], no: &[Condition]) -> Vec<Condition> {
    let mut joined = Vec::new();
    for own in yes {
        joined.push(if no.contains(own) {
            own.clone()
        } else {
            Condition::new(
                test.if_else(&own.left, 0),
                own.comparison,
                test.if_else(&own.right, 1),
            )
        });
    }
    for own in no.iter().filter(|own| !yes.contains(own)) {
        joined.push(Condition::new(
            test.if_else(0, &own.left),
            own.comparison,
            test.if_else(1, &own.right),
        ));
    }
    joined
}
