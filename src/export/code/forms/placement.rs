//! Which operations of a graph get a name, and under which tests each is needed.

use rustc_hash::FxHashMap;

use super::graph::{Action, Id, Operation};
use crate::export::code::language::Language;
use crate::export::code::tree::Operator;
use crate::expr::Name;

/// An expression of more operations and leaves than this gets a name, so that statements stay short and shallow.
const LARGEST_INLINE: usize = 24;
/// A part that is nested in more choices than this is computed whatever the inner ones choose.
const DEEPEST_ARM: usize = 8;

/// One arm of the choices that have this test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Arm {
    pub test: Id,
    pub holds: bool,
}

/// What is known of one operation.
#[derive(Clone, Default)]
pub(super) struct Placement {
    /// How many times its value is used. It is not computed if there is none.
    pub uses: usize,
    pub is_named: bool,
    /// Whether it has a value for each row.
    pub is_per_row: bool,
    /// The arms that all its uses are in, from the outermost.
    pub arms: Vec<Arm>,
}

/// Whether a choice computes only the arm that it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choices {
    Lazy,
    Eager,
}

impl Choices {
    pub(super) fn of(language: Language) -> Self {
        if language.has_arrays() {
            Self::Eager
        } else {
            Self::Lazy
        }
    }
}

/// The placement of each of `operations`, of which `roots` are wanted, each as often as it is listed.
pub(super) fn place(
    operations: &[Operation],
    roots: &[Id],
    columns: &[Name],
    choices: Choices,
) -> Vec<Placement> {
    let mut placements = vec![Placement::default(); operations.len()];
    for (id, operation) in operations.iter().enumerate() {
        placements[id].is_per_row = match &operation.action {
            Action::Input(name) => columns.contains(name),
            Action::SumOverRows => false,
            _ => operation
                .operands
                .iter()
                .any(|own| placements[*own].is_per_row),
        };
    }

    for root in roots {
        placements[*root].uses += 1;
    }
    for id in (0..operations.len()).rev() {
        if placements[id].uses > 0 {
            note_uses(id, &operations[id], &mut placements, choices);
        }
    }

    choose_names(operations, &mut placements);
    placements
}

/// Notes that the operation at `id`, all of whose own uses are known, uses its operands.
fn note_uses(id: Id, operation: &Operation, placements: &mut [Placement], choices: Choices) {
    // One loop finds all the sums, and what is the same for all rows is found before it.
    if !placements[id].is_per_row {
        let arms = &placements[id].arms;
        let outside_loop = arms
            .iter()
            .take_while(|arm| !placements[arm.test].is_per_row)
            .count();
        placements[id].arms.truncate(outside_loop);
    }
    if matches!(
        operation.action,
        Action::SumOverRows | Action::Quadrature { .. }
    ) {
        placements[id].arms.clear();
    }

    for (place, &operand) in operation.operands.iter().enumerate() {
        let mut arms = placements[id].arms.clone();
        if operation.action == Action::Choice
            && choices == Choices::Lazy
            && place > 0
            && arms.len() < DEEPEST_ARM
        {
            arms.push(Arm {
                test: operation.operands[0],
                holds: place == 1,
            });
        }

        let placement = &mut placements[operand];
        if placement.uses > 0 {
            let shared = arms
                .iter()
                .zip(&placement.arms)
                .take_while(|(new, old)| new == old);
            arms.truncate(shared.count());
        }
        placement.arms = arms;
        placement.uses += 1;
    }
}

fn choose_names(operations: &[Operation], placements: &mut [Placement]) {
    let mut sizes: FxHashMap<Id, usize> = FxHashMap::default();
    let is_leaf = |id: &Id| operations[*id].operands.is_empty();

    for (id, operation) in operations.iter().enumerate() {
        if placements[id].uses == 0 || is_leaf(&id) {
            continue;
        }

        // What is the same for all rows is not computed again for each.
        if placements[id].is_per_row || operation.action == Action::SumOverRows {
            for operand in operation.operands.iter().filter(|own| !is_leaf(own)) {
                placements[*operand].is_named |= !placements[*operand].is_per_row;
            }
        }

        let size_of = |own: &Id| {
            sizes
                .get(own)
                .filter(|_| !placements[*own].is_named)
                .copied()
                .unwrap_or(1)
        };
        let size = 1 + operation.operands.iter().map(size_of).sum::<usize>();
        sizes.insert(id, size);

        placements[id].is_named = placements[id].uses > 1
            || (size > LARGEST_INLINE && !is_test(operation))
            || matches!(
                operation.action,
                Action::SumOverRows | Action::Quadrature { .. }
            );
    }

    // The tests of a named part's arms are written again where it is defined.
    for id in (0..operations.len()).filter(|id| !is_leaf(id)) {
        if placements[id].is_named {
            for Arm { test, .. } in placements[id].arms.clone() {
                placements[test].is_named = true;
            }
        }
    }
}

/// Whether the value of `operation` is a truth.
pub(super) fn is_test(operation: &Operation) -> bool {
    matches!(operation.action, Action::Binary(Operator::Compare(_)))
}
