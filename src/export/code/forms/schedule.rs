//! The operations of a graph as statements, each just before it is first needed.

use rustc_hash::FxHashMap;

use super::graph::{Action, Id, Operation};
use super::placement::{Arm, Choices, Placement, is_test, place};
use super::quadrature::results;
use super::signature::Signature;
use crate::export::code::identifiers::Identifiers;
use crate::export::code::tree::{Operator, Statement, Term, Type};
use crate::expr::Name;

/// The most tests in one statement.
pub(super) const TESTS_AT_ONCE: usize = 6;

/// The body of one function, as it is being written.
pub(super) struct Schedule<'a> {
    operations: &'a [Operation],
    placements: Vec<Placement>,
    signature: &'a Signature<'a>,
    choices: Choices,
    pub identifiers: Identifiers<'a>,
    /// The counter of the loop over rows.
    row: String,
    /// The variables of the operations that have been computed.
    names: FxHashMap<Id, String>,
    pub body: Vec<Statement>,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(
        operations: &'a [Operation],
        roots: &[Id],
        signature: &'a Signature<'a>,
        choices: Choices,
    ) -> Self {
        let columns = signature.column_names();
        Self::in_loop(operations, roots, signature, &columns, choices)
    }

    /// For a loop in which the `varying` inputs change from turn to turn.
    pub(super) fn in_loop(
        operations: &'a [Operation],
        roots: &[Id],
        signature: &'a Signature<'a>,
        varying: &[Name],
        choices: Choices,
    ) -> Self {
        let mut identifiers = signature.identifiers.clone();
        Self {
            operations,
            placements: place(operations, roots, varying, choices),
            signature,
            choices,
            row: identifiers.claim("row"),
            identifiers,
            names: FxHashMap::default(),
            body: Vec::new(),
        }
    }

    /// The value of one of the roots, after the statements that it needs.
    pub(super) fn value(&mut self, root: Id) -> Term {
        self.prepare(root);
        self.term(root)
    }

    /// The statements so far, and those for all else that is the same at every turn of the loop.
    pub(super) fn take_invariants(&mut self) -> Vec<Statement> {
        for id in 0..self.operations.len() {
            let placement = &self.placements[id];
            if placement.uses > 0 && placement.is_named && !placement.is_per_row {
                self.prepare(id);
            }
        }
        std::mem::take(&mut self.body)
    }

    /// Computes `tests` in turn, and adds the statement that `conclude` makes from the conjunction of each run of them
    /// that needs nothing new to be computed.
    pub(super) fn test(&mut self, tests: &[Id], mut conclude: impl FnMut(Term) -> Statement) {
        let mut run: Vec<Term> = Vec::new();
        for &test in tests {
            let place = self.body.len();
            let term = self.value(test);
            if !run.is_empty() && (self.body.len() > place || run.len() == TESTS_AT_ONCE) {
                self.body.insert(place, conclude(Term::all(run.drain(..))));
            }
            run.push(term);
        }
        if !run.is_empty() {
            self.body.push(conclude(Term::all(run)));
        }
    }

    /// Defines each named operation that `root` needs.
    fn prepare(&mut self, root: Id) {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            if self.names.contains_key(&id) {
                pending.pop();
                continue;
            }

            let waiting = pending.len();
            if self.is_loop(id) {
                self.sum_over_rows();
                continue;
            }
            self.push_undefined(id, &mut pending);
            if self.placements[id].is_named {
                let tests = self.placements[id].arms.iter().map(|arm| arm.test);
                pending.extend(tests.filter(|test| !self.names.contains_key(test)));
            }

            if pending.len() == waiting {
                pending.pop();
                if self.placements[id].is_named {
                    self.define(id);
                }
            }
        }
    }

    /// Whether it is a sum that the language finds by a loop.
    fn is_loop(&self, id: Id) -> bool {
        self.operations[id].action == Action::SumOverRows && self.choices == Choices::Lazy
    }

    /// Pushes the named operations that the expression of `id` reads and that are not yet defined, the first last.
    fn push_undefined(&self, id: Id, pending: &mut Vec<Id>) {
        for &operand in self.operations[id].operands.iter().rev() {
            if !self.placements[operand].is_named {
                self.push_undefined(operand, pending);
            } else if !self.names.contains_key(&operand) {
                pending.push(operand);
            }
        }
    }

    fn define(&mut self, id: Id) {
        let mut value = self.expression(id);
        let kind = match self.operations[id].action {
            Action::Quadrature { count, .. } => Type::Record(results(count)),
            _ if is_test(&self.operations[id]) => Type::Truth,
            _ => Type::Number,
        };

        // What is not needed is not computed: it may be slow, and in Stan a NaN that is dropped spoils the gradient.
        let arms = &self.placements[id].arms;
        if !arms.is_empty() {
            let is_taken = |&Arm { test, holds }: &Arm| {
                if holds {
                    self.term(test)
                } else {
                    self.term(test).not()
                }
            };
            let is_needed = Term::all(arms.iter().map(is_taken));
            value = match kind {
                Type::Truth => Term::all([is_needed, value]),
                _ => Term::choice(is_needed, value, Term::Number(0.0)),
            };
        }

        let name = self.identifiers.temporary();
        self.body.push(Statement::assign(&name, kind, value));
        self.names.insert(id, name);
    }

    fn term(&self, id: Id) -> Term {
        self.names
            .get(&id)
            .map_or_else(|| self.expression(id), |name| Term::variable(name))
    }

    fn expression(&self, id: Id) -> Term {
        let Operation { action, operands } = &self.operations[id];
        let operand = |place: usize| self.term(operands[place]);
        match action {
            Action::Number(bits) => Term::Number(f64::from_bits(*bits)),
            Action::Input(name) => self
                .signature
                .read(name, (self.choices == Choices::Lazy).then_some(&self.row)),
            Action::Negation => Term::Negation(Box::new(operand(0))),
            Action::Binary(operator) => Term::binary(*operator, operand(0), operand(1)),
            Action::Choice => Term::choice(operand(0), operand(1), operand(2)),
            Action::Call(callee) => {
                Term::Call(callee.clone(), (0..operands.len()).map(operand).collect())
            }
            Action::Quadrature { name, .. } => {
                Term::private(name, (0..operands.len()).map(operand).collect())
            }
            Action::Field { index, count } => Term::Field {
                of: Box::new(operand(0)),
                name: results(*count).fields[*index].clone(),
                index: *index,
            },
            Action::SumOverRows => Term::private(
                "sum_over_rows",
                vec![operand(0), Term::variable(self.signature.first_column())],
            ),
        }
    }

    /// Finds all the sums in one loop, by Kahan's summation, whose error does not grow with the number of rows.
    fn sum_over_rows(&mut self) {
        let used: Vec<Id> = (0..self.operations.len())
            .filter(|id| self.placements[*id].uses > 0)
            .collect();
        let sums: Vec<Id> = used
            .iter()
            .copied()
            .filter(|id| self.is_loop(*id))
            .collect();

        for &id in &used {
            if self.placements[id].is_per_row || self.is_loop(id) {
                let tests = self.placements[id].arms.iter().map(|arm| arm.test);
                let mut needed: Vec<Id> = tests
                    .chain(self.operations[id].operands.iter().copied())
                    .collect();
                needed.retain(|own| {
                    self.placements[*own].is_named && !self.placements[*own].is_per_row
                });
                needed.into_iter().for_each(|own| self.prepare(own));
            }
        }

        let mut before = std::mem::take(&mut self.body);
        for (number, &sum) in (1..).zip(&sums) {
            let [total, excess, term, next] = ["sum", "excess", "term", "next"]
                .map(|stem| self.identifiers.claim(&format!("{stem}{number}")));
            let set = |name: &str, value| Statement::assign(name, Type::Number, value);
            let less =
                |left, right: &str| Term::binary(Operator::Subtract, left, Term::variable(right));
            before.extend([&total, &excess].map(|name| set(name, Term::Number(0.0))));

            let value = self.value(self.operations[sum].operands[0]);
            self.body.extend([
                set(&term, less(value, &excess)),
                set(
                    &next,
                    Term::binary(Operator::Add, Term::variable(&total), Term::variable(&term)),
                ),
                set(&excess, less(less(Term::variable(&next), &total), &term)),
                set(&total, Term::variable(&next)),
            ]);
            self.names.insert(sum, total);
        }

        let body = std::mem::replace(&mut self.body, before);
        let column = self.signature.first_column().into();
        self.body.push(Statement::Comment(
            "Sums over the rows, with Kahan's compensation.".into(),
        ));
        self.body.push(Statement::Rows {
            row: self.row.clone(),
            column,
            body,
        });
    }
}

/// Puts `tests` in the order in which they can be made, as the operations before `first_of_tests` are done in turn.
pub(super) fn sort_by_readiness(operations: &[Operation], first_of_tests: Id, tests: &mut [Id]) {
    let mut ready: Vec<Id> = Vec::with_capacity(operations.len());
    for (id, operation) in operations.iter().enumerate() {
        let latest = operation.operands.iter().map(|own| ready[*own]).max();
        ready.push(latest.map_or(0, |latest| if id < first_of_tests { id } else { latest }));
    }
    tests.sort_by_key(|test| ready[*test]);
}
