//! Formulas as the text of a program.
//!
//! A [`Routine`] is an array of formulas with its name and arguments. Its names become [`identifiers`] of the
//! [`Language`], its formulas [`expression`]s, and the whole a function definition, in [`routine`]. A special function
//! that the language lacks is defined by one of the [`helpers`]. [`source`](mod@source) puts all these in one file.

mod expression;
mod helpers;
mod identifiers;
mod language;
mod routine;
mod source;
#[cfg(test)]
mod tests;

pub use language::Language;
pub(super) use source::source;
