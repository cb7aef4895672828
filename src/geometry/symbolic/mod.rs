//! The symbolic route: the simplified model, differentiated with exact coefficients.
//!
//! A [`Symbolic`] is one derivation under way. It works out the [`primitives`] as they are needed, as exact values in
//! its algebra, with a [`root_series`] in place of a divergence that has a square root on the diagonal. [`derivation`]
//! takes the other arrays from their [`geometries`], and writes all out as [`derived`] formulas, which outlive the algebra.
//! Those that would be long are also built [`in_parts`], from [`minors`] and [`unexpanded`] derivatives, in [`staged`]
//! arithmetic.

mod derivation;
pub(super) mod derived;
mod geometries;
pub(super) mod in_parts;
mod length_limit;
mod minors;
mod parametric;
mod primitives;
mod root_series;
mod staged;
mod unexpanded;

pub(crate) use derivation::needs_cubic;
pub(crate) use primitives::{Completion, Symbolic, work_limit};
