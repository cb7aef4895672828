//! The statements of a form in wide numbers.

use rustc_hash::FxHashMap;

use super::signature::Signature;
use crate::export::code::identifiers::Identifiers;
use crate::export::code::subset::Library;
use crate::export::code::tree::{Operator, Outcome, Shape, Statement, Term, Type};
use crate::export::extended::{self, Program, Step};
use crate::expr::Comparison;

/// The body that runs `program`. It gives the entries of the program that `layout` lists, unless one is NaN.
pub(super) fn body(
    program: &Program,
    layout: &[usize],
    shape: Shape,
    signature: &Signature,
    library: &Library,
) -> Vec<Statement> {
    let mut identifiers = signature.identifiers.clone();
    let mut writer = Writer {
        signature,
        library,
        row: identifiers.claim("row"),
        identifiers,
        variables: FxHashMap::default(),
    };
    let mut body = writer.block(&program.steps);

    let mut entries = Vec::new();
    let mut tests = Vec::new();
    for entry in &program.entries {
        let value = writer.term(entry);
        if matches!(value, Term::Number(number) if !number.is_nan()) {
            entries.push(value);
            continue;
        }

        let name = writer.identifiers.temporary();
        body.push(Statement::assign(&name, Type::Number, value));
        entries.push(Term::variable(&name));

        // Only NaN fails this.
        let sides = [Term::variable(&name), Term::Number(f64::INFINITY)];
        tests.push(Term::Binary(
            Operator::Compare(Comparison::AtMost),
            Box::new(sides),
        ));
    }

    for run in tests.chunks(super::schedule::TESTS_AT_ONCE) {
        let refuse = Statement::Finish(Outcome::Refuse(shape));
        body.push(Statement::when(Term::all(run.to_vec()).not(), refuse));
    }
    let entries = layout.iter().map(|entry| entries[*entry].clone()).collect();
    body.push(Statement::Finish(Outcome::Accept(shape, entries)));
    body
}

struct Writer<'a> {
    signature: &'a Signature<'a>,
    library: &'a Library,
    identifiers: Identifiers<'a>,
    row: String,
    variables: FxHashMap<usize, String>,
}

impl Writer<'_> {
    fn block(&mut self, steps: &[Step]) -> Vec<Statement> {
        steps.iter().map(|step| self.statement(step)).collect()
    }

    fn statement(&mut self, step: &Step) -> Statement {
        match step {
            Step::Assign { variable, value } => {
                let kind = self
                    .library
                    .result_of("wide")
                    .expect("the library has wide numbers");
                let value = self.term(value);
                let name = self
                    .variables
                    .entry(*variable)
                    .or_insert_with(|| self.identifiers.temporary());
                Statement::assign(name, kind.clone(), value)
            }
            Step::OverRows(steps) => Statement::Rows {
                row: self.row.clone(),
                column: self.signature.first_column().into(),
                body: self.block(steps),
            },
        }
    }

    fn term(&self, term: &extended::Term) -> Term {
        match term {
            extended::Term::Variable(variable) => Term::variable(&self.variables[variable]),
            extended::Term::Input(name) => self.signature.read(name, Some(&self.row)),
            extended::Term::Float(value) => Term::Number(*value),
            extended::Term::Call(name, arguments) => {
                Term::private(name, arguments.iter().map(|own| self.term(own)).collect())
            }
        }
    }
}
