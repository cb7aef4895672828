//! The inputs of a routine, as identifiers.

use crate::export::code::dialect::Dialect;
use crate::export::code::identifiers::Identifiers;
use crate::export::code::tree::{Term, Type, Variable};
use crate::export::routine::{Routine, Rows};
use crate::expr::Name;

/// The columns that a file holds, each once.
#[derive(Default)]
pub(in crate::export::code) struct StoredColumns(Vec<Vec<f64>>);

impl StoredColumns {
    /// The private name of the column that has these values.
    fn name_of(&mut self, values: &[f64]) -> String {
        let place = self
            .0
            .iter()
            .position(|own| own == values)
            .unwrap_or_else(|| {
                self.0.push(values.to_vec());
                self.0.len() - 1
            });
        Self::name_at(place)
    }

    fn name_at(place: usize) -> String {
        format!("column_{}", place + 1)
    }

    pub(in crate::export::code) fn named(&self) -> impl Iterator<Item = (String, &[f64])> {
        self.0
            .iter()
            .enumerate()
            .map(|(place, values)| (Self::name_at(place), &values[..]))
    }
}

/// An argument or a column.
pub(super) struct Input {
    /// The user's name for it.
    pub name: Name,
    pub variable: Variable,
    /// What the public function has for it: its own parameter, or a stored column.
    pub source: Term,
}

pub(super) struct Signature<'a> {
    /// The arguments, and then the columns.
    pub inputs: Vec<Input>,
    /// With those of the inputs taken.
    pub identifiers: Identifiers<'a>,
}

impl<'a> Signature<'a> {
    pub(super) fn of(
        routine: &Routine,
        dialect: &'a dyn Dialect,
        stored: &mut StoredColumns,
    ) -> Self {
        let mut identifiers = Identifiers::new(dialect);
        let mut input = |name: &Name, kind: Type, stored_as: Option<String>| {
            let variable = Variable {
                name: identifiers.claim(name),
                kind,
            };
            let source = stored_as.map_or_else(|| Term::variable(&variable.name), Term::Stored);
            Input {
                name: name.clone(),
                variable,
                source,
            }
        };

        let mut inputs: Vec<Input> = routine
            .arguments
            .iter()
            .map(|own| input(own, Type::Number, None))
            .collect();
        match &routine.rows {
            None => {}
            Some(Rows::Arguments(names)) => {
                inputs.extend(names.iter().map(|own| input(own, Type::Column, None)))
            }
            Some(Rows::Stored { names, columns }) => {
                for (name, values) in names.iter().zip(columns) {
                    inputs.push(input(name, Type::Column, Some(stored.name_of(values))));
                }
            }
        }
        Self {
            inputs,
            identifiers,
        }
    }

    /// That of a helper that takes these numbers.
    pub(super) fn of_numbers(names: &[Name], dialect: &'a dyn Dialect) -> Self {
        let mut signature = Self {
            inputs: Vec::new(),
            identifiers: Identifiers::new(dialect),
        };
        names.iter().for_each(|own| signature.add_number(own, own));
        signature
    }

    /// Adds the number that formulas call `name`, with an identifier like `spelling`.
    pub(super) fn add_number(&mut self, name: &str, spelling: &str) {
        let identifier = self.identifiers.claim(spelling);
        self.inputs.push(Input {
            name: name.into(),
            variable: Variable::new(&identifier, Type::Number),
            source: Term::variable(&identifier),
        });
    }

    pub(super) fn of_kind(&self, kind: Type) -> impl Iterator<Item = &Input> {
        self.inputs
            .iter()
            .filter(move |own| own.variable.kind == kind)
    }

    pub(super) fn column_names(&self) -> Vec<Name> {
        self.of_kind(Type::Column)
            .map(|own| own.name.clone())
            .collect()
    }

    /// The identifier of the column that tells how many rows there are.
    pub(super) fn first_column(&self) -> &str {
        let first = self.of_kind(Type::Column).next();
        &first
            .expect("a routine that sums has a column")
            .variable
            .name
    }

    /// The value of the input that the user calls `name`. For a column it is that in `row`, if one is given.
    pub(super) fn read(&self, name: &str, row: Option<&str>) -> Term {
        let input = self.inputs.iter().find(|own| *own.name == *name);
        match (input.map(|own| &own.variable), row) {
            (
                Some(Variable {
                    name,
                    kind: Type::Column,
                }),
                Some(row),
            ) => Term::Element {
                column: name.clone(),
                row: row.into(),
            },
            (Some(variable), _) => Term::variable(&variable.name),
            (None, _) => Term::Number(f64::NAN),
        }
    }

    pub(super) fn variables(&self) -> Vec<Variable> {
        self.inputs.iter().map(|own| own.variable.clone()).collect()
    }

    /// The parameters of the public function.
    pub(super) fn public_variables(&self) -> Vec<Variable> {
        let passed = self
            .inputs
            .iter()
            .filter(|own| !matches!(own.source, Term::Stored(_)));
        passed.map(|own| own.variable.clone()).collect()
    }
}
