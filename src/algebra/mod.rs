//! Exact formulas, in a rational normal form that makes cancellation automatic.
//!
//! An [`Algebra`] holds the assumptions and [`tables`] of one derivation, and limits its [`work`]. A tree is
//! [imported](import) as an [`Exact`], which is a handle on a [`form`]: a rational function of [`Atom`]s, which are
//! symbols, values of functions, and [`binders`]. Its [`poly`]nomials do the cancelling in [`arithmetic`], and [`functions`] picks
//! atoms that are independent, so that equal values get equal forms.
//!
//! A value can be differentiated ([`derivative`]), substituted into ([`substitution`]) and taken apart
//! ([`decompose`]). [`signs`] proves what sign it has, and [`display`] writes it as a short tree again.
//! [`roots`] cancels what only the relation of a square root shows, and [`abbreviation`] finds better variables.
//!
//! A *prime*, here, is what a value is a product of: a prime number, an atom, or a polynomial that could not be
//! factored. It has nothing to do with the prime of θ′. Work is counted in *operations on terms* of polynomials.
//!
//! Equalities hold almost everywhere: x/x is 1, and so is sign(x)². Where there is no form, the value is unknown, and
//! [`Unknown`](form::Unknown) says why.

mod abbreviation;
mod arithmetic;
mod atom;
mod binders;
mod decompose;
mod derivative;
mod display;
mod exact;
mod form;
mod functions;
mod import;
mod poly;
mod roots;
mod signs;
mod substitution;
mod tables;
#[cfg(test)]
mod tests;
mod work;

pub(crate) use atom::Atom;
pub(crate) use exact::{Algebra, Exact};
