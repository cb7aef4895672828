//! Which tests need not be made, since others imply them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Action, Id, Operation};
use crate::export::code::tree::{Callee, Operator};
use crate::expr::Comparison;

/// What is known of a graph's values where some checks hold.
pub(super) struct Known<'a> {
    operations: &'a [Operation],
    /// The comparisons of each value with a number.
    bounds: FxHashMap<Id, Vec<(Comparison, f64)>>,
    not_nan: FxHashSet<Id>,
}

impl<'a> Known<'a> {
    pub(super) fn from(operations: &'a [Operation], checks: &[Id]) -> Self {
        let mut known = Self {
            operations,
            bounds: FxHashMap::default(),
            not_nan: FxHashSet::default(),
        };
        for &check in checks {
            if let Some((value, comparison, limit)) = known.as_bound(check) {
                known
                    .bounds
                    .entry(value)
                    .or_default()
                    .push((comparison, limit));
            }
        }

        // A comparison with NaN is false, and these operations pass NaN on.
        let mut pending = checks.to_vec();
        while let Some(id) = pending.pop() {
            let passes_nan = match &operations[id].action {
                Action::Binary(operator) => *operator != Operator::Power,
                Action::Call(Callee::Primitive(name)) => !matches!(*name, "min" | "max"),
                action => *action == Action::Negation,
            };
            if known.not_nan.insert(id) && passes_nan {
                pending.extend(&operations[id].operands);
            }
        }
        known
    }

    /// Whether `test` is sure to hold.
    pub(super) fn implies(&self, test: Id) -> bool {
        use Comparison::{AtLeast, AtMost, Greater, Less};

        let Some((value, wanted, limit)) = self.as_bound(test) else {
            return false;
        };
        if matches!(
            (wanted, limit),
            (AtLeast, f64::NEG_INFINITY) | (AtMost, f64::INFINITY)
        ) {
            return self.not_nan.contains(&value);
        }

        let is_stronger = |&(comparison, own): &(Comparison, f64)| match (comparison, wanted) {
            (Greater | AtLeast, Greater | AtLeast) => own > limit,
            (Less | AtMost, Less | AtMost) => own < limit,
            _ => false,
        };
        self.bounds
            .get(&value)
            .is_some_and(|bounds| bounds.iter().any(is_stronger))
    }

    /// The parts of `test`, if it compares a value with a number.
    fn as_bound(&self, test: Id) -> Option<(Id, Comparison, f64)> {
        let Operation {
            action: Action::Binary(Operator::Compare(comparison)),
            operands,
        } = &self.operations[test]
        else {
            return None;
        };
        let Action::Number(bits) = self.operations[operands[1]].action else {
            return None;
        };
        Some((operands[0], *comparison, f64::from_bits(bits)))
    }
}
