//! The last resort of an exported function: its formulas in wide numbers, which carry their own error.
//!
//! The numbers and their functions are in `library/extended*.py`. Here [`graph`] turns formulas into calls of those,
//! with [`functions`] to say which, and [`schedule`] puts the calls in order as the statements of a [`Program`].

mod differences;
mod functions;
mod graph;
mod schedule;
#[cfg(test)]
mod tests;

use crate::expr::{Expr, Name, Node};
use graph::Graph;

/// Straight-line code, apart from sums over rows. A choice between branches is a call like any other.
pub(super) struct Program {
    pub steps: Vec<Step>,
    /// The entries as doubles. The form accepts them if none is NaN.
    pub entries: Vec<Term>,
}

pub(super) enum Step {
    /// Gives a wide number to a variable, which may have had another. Variables are counted from 0.
    Assign { variable: usize, value: Term },
    /// Runs once for each row. A variable that is first assigned inside is not used outside. Loops are never nested.
    OverRows(Vec<Step>),
}

#[derive(Clone, Debug)]
pub(super) enum Term {
    Variable(usize),
    /// An argument, or a column's value in this row, as a double.
    Input(Name),
    /// It may be NaN.
    Float(f64),
    /// A function of the library.
    Call(&'static str, Vec<Term>),
}

/// Whether the library has every function that `formula` calls.
pub(super) fn can_write(formula: &Expr) -> bool {
    !formula.contains(&|part| {
        matches!(part.node(), Node::Call(..)) && functions::spelling(part).is_none()
    })
}

/// The code for `entries`, each with its scale. What [`can_write`] refuses is a number of which nothing is known.
///
/// `columns` are the names that change from row to row.
pub(super) fn program(entries: &[Expr], scales: &[Expr], columns: &[Name]) -> Program {
    let mut graph = Graph::default();
    let results: Vec<graph::Id> = entries
        .iter()
        .zip(scales)
        .map(|(entry, scale)| graph.result(entry, scale))
        .collect();
    schedule::schedule(&graph, &results, columns)
}
