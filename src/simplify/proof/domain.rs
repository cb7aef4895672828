//! Conditions, and the domains of trees, as requirements.

use rustc_hash::FxHashSet;

use crate::expr::{Comparison, Condition, Expr, Func, Need, Node, Requirement};

/// The requirements that together say the same as `condition`.
pub(in crate::simplify) fn of_condition(condition: &Condition) -> Vec<Requirement> {
    let excess = condition.excess();
    if condition.is_strict() {
        vec![Need::Positive.of(excess)]
    } else if condition.comparison == Comparison::Equal {
        let sides = [-&excess, excess];
        sides.map(|side| Need::NonNegative.of(side)).into()
    } else {
        vec![Need::NonNegative.of(excess)]
    }
}

/// The requirement that `condition` fail.
pub(in crate::simplify) fn of_negation(condition: &Condition) -> Requirement {
    let need = if condition.is_strict() {
        Need::NonNegative
    } else if condition.comparison == Comparison::Equal {
        Need::NonZero
    } else {
        Need::Positive
    };
    need.of(-condition.excess())
}

/// What holds wherever `tree` is defined.
pub(in crate::simplify) fn necessary(tree: &Expr) -> Vec<Requirement> {
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![tree];
    while let Some(node) = pending.pop() {
        if !seen.insert(node) {
            continue;
        }

        if !has_values_beyond_its_requirements(node) {
            found.extend(node.requirements());
        }
        match node.node() {
            Node::Call(Func::If(_), parts) => pending.extend(&parts[..2]),
            _ => pending.extend(node.children()),
        }
    }

    // The requirements of the inner parts are the simplest, and help to read those of the outer.
    found.reverse();
    found
}

/// What makes sure that `tree` is defined.
pub(in crate::simplify) fn sufficient(tree: &Expr) -> Vec<Requirement> {
    let is_sign = |node: &Expr| matches!(node.node(), Node::Call(Func::Sign, _));
    let nodes = tree.subexpressions().into_iter();
    nodes
        .filter(|node| !is_sign(node))
        .flat_map(Expr::requirements)
        .collect()
}

/// Whether it can have a value where its requirements fail: sign(x) at 0, or x^y and besseli(y, x) for x < 0, y whole.
fn has_values_beyond_its_requirements(node: &Expr) -> bool {
    match node.node() {
        Node::Power([_, exponent]) => exponent.as_number().is_none(),
        Node::Call(function, _) => matches!(function, Func::Sign | Func::BesselI),
        _ => false,
    }
}
