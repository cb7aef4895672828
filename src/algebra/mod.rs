//! Exact formulas.
//!
//! An [`Algebra`] holds the assumptions and tables of one derivation. An [`Exact`] is a value in it, in a rational
//! normal form over atoms ([`form`]), whose polynomials ([`poly`], [`factor`]) do the cancelling. Functions become
//! atoms in [`elementary`] and [`higher`]; [`sign`], [`zeros`] and [`parts`] prove signs; [`display`] turns a value back into a short
//! [`Expr`](crate::Expr). The e-graph ([`egraph`], [`rules`]) simplifies trees, before and after.

mod atom;
mod calculus;
mod display;
mod elementary;
mod factor;
mod form;
mod higher;
mod import;
mod parts;
mod poly;
mod sign;
#[cfg(test)]
mod tests;
mod work;
mod zeros;

pub(crate) use atom::Atom;
pub(crate) use form::{Algebra, Exact};
