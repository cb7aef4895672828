//! The expression language.
//!
//! An [`Expr`] is a shared [`tree`] of [`Node`]s, and a [`Condition`] compares two of them. Trees come from the
//! constructors in [`build`], [`operators`] and [`calls`], and are searched and rebuilt by [`walk`]. An
//! integral or a sum over a bound name is a [`binder`].
//!
//! Text becomes tokens ([`lexer`]), then [`Syntax`] that remembers where it was typed ([`parser`]). A [`Resolver`]
//! gives its names the meanings of a [`Scope`], and so makes an `Expr`. A caller's [`Input`] is text or a tree, and a
//! tree joins that road at the resolver. The [`printer`] and [`latex`] lead back to text.
//!
//! [`Func`] names a function, and [`functions`] has the record of each. A [`Requirement`] says where one has a value.

mod binder;
mod bindings;
mod build;
mod calculus;
mod calls;
mod choice;
mod condition;
pub(crate) mod functions;
pub(crate) mod greek;
mod input;
mod inversion;
pub(crate) mod latex;
mod length;
mod lexer;
mod name;
mod number;
mod operators;
mod parser;
pub(crate) mod printer;
mod requirement;
mod resolve;
mod scope;
pub(crate) mod sharing;
mod source;
mod syntax;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod walk;

pub use binder::Closure;
pub use condition::Condition;
pub use functions::{Comparison, Derivative, Func};
pub use input::{Input, ToInput};
pub use number::Number;
pub use tree::{Constant, Expr, Node};

pub(crate) use binder::{Binder, BinderKind};
pub(crate) use choice::Choice;
pub(crate) use input::Built;
pub(crate) use inversion::Inversion;
pub(crate) use length::Lengths;
pub(crate) use lexer::is_name;
pub(crate) use name::written_out;
pub(crate) use number::bit_length;
pub(crate) use parser::Parser;
pub(crate) use requirement::{Need, Requirement};
pub(crate) use resolve::Resolver;
pub(crate) use scope::{Scope, loose, loose_name};
pub(crate) use source::SourceText;
pub(crate) use syntax::{Syntax, SyntaxKind};
pub(crate) use tree::{Name, rational};
