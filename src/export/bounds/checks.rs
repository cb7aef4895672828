//! A list of checks, in which only the tightest of each kind is kept.

use std::cmp::Ordering;

use indexmap::IndexMap;

use super::bounded::power_of_ten;
use crate::export::operand::{grouped, ungrouped};
use crate::expr::{Comparison, Condition, Expr, Node};

/// A check without its limit.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    /// It is at most 10 to the limit.
    Most(Expr),
    /// The same, for an argument. All those are checked at once, by their sum.
    Argument(Expr),
    /// It is at least 10 to minus the limit.
    Least(Expr),
    /// It is at most the limit.
    Radius(Expr),
    /// The magnitude is at most the limit times the size.
    Ratio {
        magnitude: Expr,
        size: Expr,
    },
    Other(Condition),
}

/// Of two limits on one subject, the smaller is the tighter.
#[derive(Default)]
pub(super) struct Checks(IndexMap<Subject, f64>);

impl Checks {
    pub(super) fn at_most(&mut self, size: Expr, decades: f64) {
        self.add(Subject::Most(size), decades);
    }

    pub(super) fn argument_at_most(&mut self, size: Expr, decades: f64) {
        self.add(Subject::Argument(size), decades);
    }

    pub(super) fn at_least(&mut self, size: Expr, decades: f64) {
        self.add(Subject::Least(size), -decades);
    }

    pub(super) fn radius(&mut self, size: Expr, radius: f64) {
        self.add(Subject::Radius(size), radius);
    }

    pub(super) fn ratio(&mut self, magnitude: Expr, size: Expr, limit: f64) {
        // A sum is one operand with or without its grouping, and so the same check.
        let [magnitude, size] = [magnitude, size].map(|side| match ungrouped(&side).node() {
            Node::Sum(_) => ungrouped(&side).clone(),
            _ => side,
        });
        self.add(Subject::Ratio { magnitude, size }, limit);
    }

    pub(super) fn holds(&mut self, condition: Condition) {
        self.add(Subject::Other(condition), 0.0);
    }

    fn add(&mut self, subject: Subject, limit: f64) {
        let kept = self.0.entry(subject).or_insert(limit);
        *kept = kept.min(limit);
    }

    /// Adds the checks of one branch of a choice. `only_there` gives its first argument in that branch, and its second
    /// in the other.
    pub(super) fn add_branch(&mut self, branch: Self, only_there: impl Fn(Expr, Expr) -> Expr) {
        for check in branch.conditions() {
            let (comparison, elsewhere) = match check.comparison {
                Comparison::Equal => (Comparison::Equal, 0),
                strict if !strict.holds(Ordering::Equal) => (Comparison::Greater, 1),
                _ => (Comparison::AtLeast, 0),
            };
            let excess = only_there(check.excess(), elsewhere.into());
            self.holds(Condition::new(excess, comparison, 0.into()));
        }
    }

    pub(super) fn conditions(self) -> Vec<Condition> {
        let mut conditions = Vec::new();
        let mut arguments = Vec::new();
        let mut reach = f64::INFINITY;
        for (subject, limit) in self.0 {
            conditions.push(match subject {
                Subject::Argument(size) => {
                    arguments.push(grouped(&size));
                    reach = reach.min(limit);
                    continue;
                }
                Subject::Most(size) => size.at_most(power_of_ten(limit.floor())),
                Subject::Least(size) => size.at_least(power_of_ten(-limit.floor())),
                Subject::Radius(size) => size.at_most(limit),
                Subject::Ratio { magnitude, size } => magnitude.at_most(one_digit(limit) * size),
                Subject::Other(condition) => condition,
            });
        }

        if !arguments.is_empty() {
            conditions.insert(0, Expr::sum(arguments).at_most(power_of_ten(reach)));
        }
        conditions
    }
}

/// A positive `limit`, rounded down to one significant digit.
fn one_digit(limit: f64) -> Expr {
    let exponent = limit.log10().floor();
    let digit = (limit / 10f64.powf(exponent)).floor().max(1.0);
    power_of_ten(exponent) * Expr::from(digit as i64)
}
