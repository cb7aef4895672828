//! The expression language.
//!
//! Text becomes tokens ([`lexer`]), then a [`Syntax`] tree that remembers its spans ([`parser`]); resolving its
//! names gives an [`Expr`], which prints back as text ([`printer`]). [`Func`] is the table of primitive functions,
//! and [`Requirement`] says where each has a value.

mod calculus;
pub(crate) mod conditioning;
mod function;
pub(crate) mod greek;
mod lexer;
mod parser;
pub(crate) mod printer;
mod requirement;
mod resolve;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use function::{Comparison, Func};
pub(crate) use lexer::is_name;
pub(crate) use parser::{Parser, Shape, Source, Syntax};
pub(crate) use requirement::{Need, Requirement};
pub(crate) use resolve::{Printed, Resolver, Scope};
pub use tree::Expr;
pub(crate) use tree::{Constant, Name, Node, rational};
