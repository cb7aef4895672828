//! Where each variable is declared, for the languages that scope by blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Binding, Operator, Statement, Term, Type, Variable, names_read, targets};
use crate::expr::Comparison;

/// Sets the binding of each assignment in `body`, and declares what outlives the `if` that first assigns it.
pub(super) fn declare(parameters: &[Variable], body: &mut Vec<Statement>) {
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for target in targets(body) {
        *counts.entry(target.name.clone()).or_default() += 1;
    }

    let mut visible = parameters.iter().map(|own| own.name.clone()).collect();
    declare_in(body, &counts, &mut visible);
}

fn declare_in(
    block: &mut Vec<Statement>,
    counts: &FxHashMap<String, usize>,
    visible: &mut FxHashSet<String>,
) {
    let mut own_names = Vec::new();
    let mut rest = std::mem::take(block).into_iter();

    while let Some(mut statement) = rest.next() {
        if let Statement::Assign {
            target, binding, ..
        } = &mut statement
        {
            *binding = match visible.insert(target.name.clone()) {
                false => Binding::Again,
                true if counts[&target.name] == 1 => Binding::Constant,
                true => Binding::Variable,
            };
            if *binding != Binding::Again {
                own_names.push(target.name.clone());
            }
        }

        if matches!(statement, Statement::If { .. }) {
            for target in targets(std::slice::from_ref(&statement)) {
                if !visible.contains(&target.name)
                    && names_read(rest.as_slice()).contains(&*target.name)
                {
                    visible.insert(target.name.clone());
                    own_names.push(target.name.clone());
                    block.push(Statement::Declare(target.clone()));
                }
            }
        }

        for inner in statement.blocks_mut() {
            declare_in(inner, counts, visible);
        }
        block.push(statement);
    }

    for name in own_names {
        visible.remove(&name);
    }
}

/// Rewrites each `Steps` as a `While`, for the languages whose own loops count only in integers.
pub(super) fn count_by_hand(block: &mut Vec<Statement>) {
    for mut statement in std::mem::take(block) {
        statement.blocks_mut().into_iter().for_each(count_by_hand);
        let Statement::Steps {
            counter,
            first,
            last,
            mut body,
        } = statement
        else {
            block.push(statement);
            continue;
        };

        let current = Term::variable(&counter);
        let next = Term::binary(Operator::Add, current.clone(), Term::Number(1.0));
        body.push(Statement::assign(&counter, Type::Number, next));

        let test = Term::binary(Operator::Compare(Comparison::AtMost), current, last);
        block.push(Statement::assign(&counter, Type::Number, first));
        block.push(Statement::While { test, body });
    }
}
