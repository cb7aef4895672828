//! The expression language.
//!
//! Text becomes tokens ([`lexer`]), then a [`Syntax`] tree that remembers its spans ([`parser`]); resolving its
//! names gives an [`Expr`], which prints back as text ([`printer`]). [`Func`] is the table of primitive functions,
//! and [`Requirement`] says where each has a value.

mod calculus;
mod condition;
pub(crate) mod conditioning;
pub(crate) mod functions;
pub(crate) mod greek;
pub(crate) mod latex;
mod lexer;
mod number;
mod parser;
pub(crate) mod printer;
mod requirement;
mod resolve;
pub(crate) mod sharing;
#[cfg(test)]
mod tests;
mod tree;

pub use condition::Condition;
pub use functions::{Comparison, Func};
pub(crate) use lexer::is_name;
pub use number::Number;
pub(crate) use parser::{Parser, Shape, Source, Syntax};
pub(crate) use requirement::{Need, Requirement};
pub(crate) use resolve::{Resolver, Scope};
pub use tree::{Constant, Expr, Node};
pub(crate) use tree::{Name, rational};
