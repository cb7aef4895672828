//! The light simplification that a derivation does, before and after the normal form.
//!
//! It shares only its rules with the [`Simplifier`](super::Simplifier). It runs on every formula of a table, so it
//! takes only small trees, and matches with egg's own patterns in a graph of [`pairs`]. Conditions need hold only
//! almost everywhere, as all else in a derivation does.

mod pairs;

use std::cmp::Ordering;
use std::sync::LazyLock;

use egg::Id;

use self::pairs::{PairGraph, PairPattern, function_of};
use super::built_in;
use super::shape::{has_lazy_parts, is_small};
use crate::algebra::{Algebra, Exact};
use crate::expr::{Condition, Expr, Func};

/// A tree with this many nodes is left as it is. Nobody will read it.
const MAX_SIZE: usize = 4800;
/// The most rounds of one saturation, and below, its most e-nodes. A fresh one then starts from the shortest tree.
const MAX_ROUNDS: usize = 4;
const MAX_NODES: usize = 600;
/// The operations on terms, for one condition.
const PROOF_WORK: i64 = 20_000;

struct Rule {
    left: PairPattern,
    right: Expr,
    /// What must be positive.
    guards: Vec<Expr>,
    /// The functions that must occur for it to apply, with repeats.
    needs: Vec<Func>,
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let compile = |statement: built_in::Statement| Rule {
        left: PairPattern::new(&statement.left),
        right: statement.right,
        guards: statement.conditions.iter().map(Condition::excess).collect(),
        needs: functions_in(&statement.left),
    };
    built_in::for_derivations().map(compile).collect()
});

impl Exact<'_> {
    /// As [`Exact::to_expr`], and then shortened by the rules.
    pub(crate) fn to_formula(self) -> Option<Expr> {
        Some(self.algebra.simplify(&self.to_expr()?))
    }
}

impl Algebra {
    /// A tree that is no longer than `expr`, and equal to it almost wherever that is defined under the assumptions.
    pub(crate) fn simplify(&self, expr: &Expr) -> Expr {
        if expr.size() >= MAX_SIZE {
            return expr.clone();
        }
        if !is_small(expr) {
            return expr.map_children(|part| self.simplify(part));
        }
        if !may_match_a_rule(expr) {
            return expr.clone();
        }

        let mut best = self.simplify_branches(expr);
        while may_match_a_rule(&best)
            && let Some(found) = self.saturate(&best)
            && found.length() < best.length()
        {
            best = found;
        }
        if best.length() < expr.length() {
            best
        } else {
            expr.clone()
        }
    }

    /// Simplifies the parts of each `if` on their own, since what is equal in one branch need not be so outside it.
    fn simplify_branches(&self, expr: &Expr) -> Expr {
        if has_lazy_parts(expr) {
            expr.map_children(|part| self.simplify(part))
        } else {
            expr.map_children(|part| self.simplify_branches(part))
        }
    }

    /// Applies the rules for a few rounds, and gives the shortest equal tree. `None` if two different numbers came out
    /// equal.
    fn saturate(&self, expr: &Expr) -> Option<Expr> {
        // egg times its rebuilds, and calibrating the real clock for that takes up to a fifth of a second.
        let (stopped_clock, _) = quanta::Clock::mock();
        quanta::with_clock(&stopped_clock, || {
            let mut graph = PairGraph::default();
            let root = graph.add(expr);
            for _ in 0..MAX_ROUNDS {
                if !self.apply_rules(&mut graph) {
                    break;
                }
            }
            graph.shortest(root)
        })
    }

    /// One round, and whether it found anything new.
    fn apply_rules(&self, graph: &mut PairGraph) -> bool {
        graph.rebuild();
        let mut results: Vec<(Id, Expr)> = Vec::new();
        for rule in RULES.iter() {
            for found in graph.search(&rule.left) {
                let holds = |guard: &Expr| self.is_proved_positive(&found.instantiate(guard));
                if rule.guards.iter().all(holds) {
                    results.push((found.class, found.instantiate(&rule.right)));
                }
            }
        }

        let mut has_changed = false;
        for (class, result) in results {
            if graph.size() < MAX_NODES {
                has_changed |= graph.add_to_class(class, &result);
            }
        }
        has_changed
    }

    fn is_proved_positive(&self, value: &Expr) -> bool {
        self.afresh(PROOF_WORK, || self.import(value).deciding_sign()) == Some(Ordering::Greater)
    }
}

/// The function of each distinct call.
fn functions_in(expr: &Expr) -> Vec<Func> {
    let parts = expr.subexpressions().into_iter();
    parts.filter_map(function_of).collect()
}

/// Whether `expr` has all the functions that some rule needs. Most derived formulas do not, and so cost next to
/// nothing.
fn may_match_a_rule(expr: &Expr) -> bool {
    let present = functions_in(expr);
    // The commonest cases are settled without parsing the rules.
    if present.iter().all(|function| *function == Func::Polygamma) {
        return false;
    }

    let count = |all: &[Func], function: &Func| all.iter().filter(|own| *own == function).count();
    RULES.iter().any(|rule| {
        let is_present = |function| count(&present, function) >= count(&rule.needs, function);
        rule.needs.iter().all(is_present)
    })
}
