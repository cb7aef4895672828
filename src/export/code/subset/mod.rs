//! The subset of Python in which the library is written, as syntax trees.
//!
//! - A file has functions, constants, and `NamedTuple` classes of floats. Imports are skipped, and names are shared
//!   by all files. A docstring or a comment on a line of its own is kept.
//! - The types are `float`, `bool` and those classes. There are no integers. A tuple of floats can only be a constant
//!   that a loop runs over.
//! - An expression has `+ - * / **`, comparisons, `and`, `or`, `not`, `a if test else b`, fields, `inf`, `nan`, `pi`,
//!   and calls of primitives and of earlier functions.
//! - A statement is an assignment, `return`, `for k in steps(first, last)`, `for c in CONSTANT`, or `if test: break`.
//!   What is first assigned in a loop is not seen after it.
//! - Scalar code may also have any `if`, `while`, and an early `return`.
//! - Elementwise code also runs on arrays. There both arms of a choice are computed, a loop's bounds must be the same
//!   for all elements, and it may go on for one element while another needs it.
//!
//! [`tokens`] splits the text, [`parser`] reads definitions and statements, and [`terms`] reads expressions.
//! [`horner`] writes out the loops that evaluate polynomials.

mod horner;
mod parser;
mod terms;
mod tokens;

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::identifiers::Identifiers;
use super::tree::{Function, Mode, Record, Role, Statement, Term, Type};
use crate::export::library;

/// Why a text is not in the subset.
type Parsed<T> = Result<T, String>;

/// The definitions of some files.
#[derive(Default)]
pub(super) struct Library {
    /// Each begins by defining the constants that it uses, since Stan has no global ones.
    functions: Vec<Function>,
    records: Vec<Arc<Record>>,
    /// An assignment or a table for each.
    constants: Vec<Statement>,
}

impl Library {
    /// That of `export/library/`.
    pub(super) fn standard() -> &'static Self {
        static STANDARD: LazyLock<Library> = LazyLock::new(|| {
            Library::read(library::ELEMENTWISE, library::SCALAR)
                .expect("the library is in the subset")
        });
        &STANDARD
    }

    pub(super) fn read(elementwise: &[&str], scalar: &[&str]) -> Parsed<Self> {
        let mut library = Self::default();
        for (files, mode) in [(elementwise, Mode::Elementwise), (scalar, Mode::Scalar)] {
            for text in files {
                parser::read(text, mode, &mut library)?;
            }
        }
        Ok(library)
    }

    pub(super) fn functions(&self) -> &[Function] {
        &self.functions
    }

    pub(super) fn records(&self) -> &[Arc<Record>] {
        &self.records
    }

    pub(super) fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|own| own.name == name)
    }

    /// The type that the function of this name returns.
    pub(super) fn result_of(&self, name: &str) -> Option<&Type> {
        match &self.function(name)?.role {
            Role::Helper(kind) => Some(kind),
            _ => None,
        }
    }

    fn record(&self, name: &str) -> Option<&Arc<Record>> {
        self.records.iter().find(|own| own.name == name)
    }

    fn constant(&self, name: &str) -> Option<&Statement> {
        self.constants.iter().rfind(|own| defined_name(own) == name)
    }

    /// `function`, with the variables renamed that `dialect` reserves.
    pub(super) fn localised(&self, function: &Function, dialect: &dyn Dialect) -> Function {
        let mut identifiers = Identifiers::new(dialect);
        let mut known: FxHashMap<String, String> = FxHashMap::default();
        let mut rename = |name: &mut String| {
            let identifier = known
                .entry(name.clone())
                .or_insert_with(|| identifiers.claim(name));
            name.clone_from(identifier);
        };

        let mut function = function.clone();
        function
            .parameters
            .iter_mut()
            .for_each(|own| rename(&mut own.name));
        rename_in_block(&mut function.body, &mut rename);
        function
    }
}

/// The name of a constant.
fn defined_name(constant: &Statement) -> &str {
    match constant {
        Statement::Assign { target, .. } => &target.name,
        Statement::Table { name, .. } => name,
        _ => "",
    }
}

fn rename_in_block(block: &mut [Statement], rename: &mut dyn FnMut(&mut String)) {
    for statement in block {
        match statement {
            Statement::Assign { target, value, .. } => {
                rename(&mut target.name);
                rename_in_term(value, rename);
            }
            Statement::Table { name, .. } => rename(name),
            Statement::Return(term)
            | Statement::If { test: term, .. }
            | Statement::While { test: term, .. } => {
                rename_in_term(term, rename);
            }
            Statement::Steps {
                counter,
                first,
                last,
                ..
            } => {
                rename(counter);
                rename_in_term(first, rename);
                rename_in_term(last, rename);
            }
            Statement::Each { item, table, .. } => {
                rename(item);
                rename(table);
            }
            _ => {}
        }
        for inner in statement.blocks_mut() {
            rename_in_block(inner, rename);
        }
    }
}

fn rename_in_term(term: &mut Term, rename: &mut dyn FnMut(&mut String)) {
    if let Term::Variable(name) = term {
        rename(name);
    }
    for operand in term.operands_mut() {
        rename_in_term(operand, rename);
    }
}
