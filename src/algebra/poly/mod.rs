//! Sparse polynomials with integer coefficients, in numbered atoms.
//!
//! A [`Poly`] is a sorted list of [`Term`]s, each a coefficient times a [`Monomial`]. [`Factoring`] divides them, and
//! finds their common divisors ([`gcd`]) and their factors ([`factor`]), after quick tests on [`modular`] images.

mod factor;
mod gcd;
mod modular;
mod monomial;
mod polynomial;
#[cfg(test)]
mod tests;

pub(super) use gcd::Factoring;
pub(super) use monomial::{AtomId, Monomial, Power, UNIT, exponent_value};
pub(super) use polynomial::{ATOMS_PER_TERM, Poly, Term};
