//! Expressions and their types.

use std::sync::Arc;

use crate::expr::Comparison;

/// The functions that every language is asked to have, by their names in `primitives.py`.
const PRIMITIVES: &str = "abs min max floor sqrt exp exp2 expm1 log log2 log1p sin cos tan asin acos atan \
    sinh cosh tanh asinh acosh atanh";

/// The primitive of this name, if there is one.
pub(in crate::export::code) fn primitive(name: &str) -> Option<&'static str> {
    PRIMITIVES.split_whitespace().find(|own| *own == name)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::export::code) enum Type {
    Number,
    Truth,
    Record(Arc<Record>),
    /// A column of a design.
    Column,
}

/// A type that is made of named numbers.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::export::code) struct Record {
    pub name: String,
    pub comment: String,
    pub fields: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::export::code) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    /// It is false if either side is NaN.
    Compare(Comparison),
    And,
    Or,
}

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::export::code) enum Term {
    Number(f64),
    Truth(bool),
    Variable(String),
    /// The value of a column in the current turn of a loop over rows.
    Element {
        column: String,
        row: String,
    },
    /// The whole column that the file stores under this private name.
    Stored(String),
    Negation(Box<Term>),
    Not(Box<Term>),
    Binary(Operator, Box<[Term; 2]>),
    /// A test, the value where it holds, and the value elsewhere.
    Choice(Box<[Term; 3]>),
    Call(Callee, Vec<Term>),
    /// A record, from a value for each field.
    Construct(Arc<Record>, Vec<Term>),
    Field {
        of: Box<Term>,
        name: String,
        index: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::export::code) enum Callee {
    Primitive(&'static str),
    /// A function that the file defines, by its name without the language's prefix.
    Private(String),
    /// A function of the language's own library.
    Native(&'static str),
    /// Code of the language, where `{0}`, `{1}` and `{2}` stand for the arguments.
    Pattern(&'static str),
}

impl Term {
    pub(in crate::export::code) fn variable(name: &str) -> Self {
        Self::Variable(name.into())
    }

    pub(in crate::export::code) fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    pub(in crate::export::code) fn choice(test: Self, yes: Self, no: Self) -> Self {
        Self::Choice(Box::new([test, yes, no]))
    }

    pub(in crate::export::code) fn private(name: &str, arguments: Vec<Self>) -> Self {
        Self::Call(Callee::Private(name.into()), arguments)
    }

    pub(in crate::export::code) fn native(name: &'static str, argument: Self) -> Self {
        Self::Call(Callee::Native(name), vec![argument])
    }

    pub(in crate::export::code) fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// That all of `tests` hold.
    pub(in crate::export::code) fn all(tests: impl IntoIterator<Item = Self>) -> Self {
        let both = |left, right| Self::binary(Operator::And, left, right);
        tests.into_iter().reduce(both).unwrap_or(Self::Truth(true))
    }

    fn operands(&self) -> &[Self] {
        match self {
            Self::Negation(only) | Self::Not(only) | Self::Field { of: only, .. } => {
                std::slice::from_ref(only)
            }
            Self::Binary(_, sides) => &sides[..],
            Self::Choice(parts) => &parts[..],
            Self::Call(_, arguments) | Self::Construct(_, arguments) => arguments,
            _ => &[],
        }
    }

    pub(in crate::export::code) fn operands_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Negation(only) | Self::Not(only) | Self::Field { of: only, .. } => {
                std::slice::from_mut(only)
            }
            Self::Binary(_, sides) => &mut sides[..],
            Self::Choice(parts) => &mut parts[..],
            Self::Call(_, arguments) | Self::Construct(_, arguments) => arguments,
            _ => &mut [],
        }
    }

    pub(in crate::export::code) fn has_call(&self) -> bool {
        matches!(self, Self::Call(..) | Self::Binary(Operator::Power, _))
            || self.operands().iter().any(Self::has_call)
    }

    /// Whether it is made of literals and operators alone.
    pub(in crate::export::code) fn is_literal(&self) -> bool {
        match self {
            Self::Number(_) | Self::Truth(_) => true,
            Self::Negation(_) | Self::Binary(..) => self.operands().iter().all(Self::is_literal),
            _ => false,
        }
    }

    /// Shows `visit` the name of each variable that it reads.
    pub(in crate::export::code) fn each_name<'t>(&'t self, visit: &mut dyn FnMut(&'t str)) {
        match self {
            Self::Variable(name) | Self::Element { column: name, .. } => visit(name),
            _ => self.operands().iter().for_each(|own| own.each_name(visit)),
        }
    }
}
