//! Routines as the text of a program.
//!
//! All code is first a small syntax [`tree`], which has two makers: [`forms`] makes functions from a
//! [`Routine`](super::routine::Routine), and [`subset`] parses those of the [library](super::library). Both take
//! their [`identifiers`] from the language, and leave [`scopes`] to say where each variable is declared.
//!
//! Each of the [`languages`] is a [`dialect`], which says only how it departs from the common way to write the tree.
//! [`lines`] indents and breaks the text. [`source`](mod@source) adds what the text calls, from the library and from the
//! language's own file in `support/`, and puts all in order.

mod dialect;
mod forms;
mod identifiers;
mod language;
mod languages;
mod lines;
mod scopes;
mod source;
mod subset;
#[cfg(test)]
mod tests;
mod tree;

pub use language::Language;
pub(super) use source::source;
