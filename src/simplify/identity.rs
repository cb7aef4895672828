//! A rule as the simplifier holds it.

use super::pattern::{Bindings, Pattern};
use super::proof::{Prove, domain};
use super::shape::is_small;
use crate::expr::{Condition, Expr, Func, Name, Node, Requirement};

/// Wherever `left` is defined and the conditions hold, `right` is defined and equal to it. Every name is a variable.
#[derive(Debug)]
pub(super) struct Identity {
    pub name: String,
    pub left: Expr,
    pub right: Expr,
    pub conditions: Vec<Condition>,
    pub pattern: Pattern,
    /// What must be proved before it is applied: that the conditions are defined, and hold.
    goals: Vec<Requirement>,
    /// The variables that the left side uses only in branches, so that it can be defined where they are not.
    branch_variables: Vec<Name>,
}

impl Identity {
    pub(super) fn new(name: String, left: Expr, right: Expr, conditions: Vec<Condition>) -> Self {
        let mut goals = Vec::new();
        for condition in &conditions {
            goals.extend(domain::sufficient(&condition.excess()));
            goals.extend(domain::of_condition(condition));
        }

        let mut branch_variables = left.symbols();
        branch_variables.retain(|name| !always_evaluates(&left, name));

        Self {
            name,
            pattern: Pattern::new(&left),
            left,
            right,
            conditions,
            goals,
            branch_variables,
        }
    }

    /// Whether it is proved to hold with these trees for its variables.
    pub(super) fn holds_for(&self, bindings: &Bindings, prover: &dyn Prove) -> bool {
        let is_met =
            |goal: &Requirement| prover.proves(&goal.need.of(bindings.instantiate(&goal.value)));
        let is_defined = |name: &Name| {
            let value = bindings.instantiate(&Expr::symbol(name));
            is_small(&value)
                && domain::sufficient(&value)
                    .iter()
                    .all(|goal| prover.proves(goal))
        };
        self.goals.iter().all(is_met) && self.branch_variables.iter().all(is_defined)
    }
}

/// Whether `name` occurs outside the branches of every `if`.
fn always_evaluates(tree: &Expr, name: &Name) -> bool {
    let evaluated = match tree.node() {
        Node::Symbol(own) => return own == name,
        Node::Call(Func::If(_), parts) => &parts[..2],
        _ => tree.children(),
    };
    evaluated.iter().any(|part| always_evaluates(part, name))
}
