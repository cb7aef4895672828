//! The symbolic route: the simplified model, differentiated with exact coefficients.
//!
//! A [`Symbolic`] is one derivation under way. It works out the [`primitives`] as they are needed, as exact values in
//! its algebra, with a [`root_series`] in place of a divergence that has a square root on the diagonal. [`derivation`]
//! makes the other arrays from them, and writes all out as [`derived`] formulas, which outlive the algebra.

mod derivation;
pub(super) mod derived;
mod primitives;
mod root_series;

pub(crate) use derivation::needs_cubic;
pub(crate) use primitives::{Symbolic, work_limit};

// FORWARDER: use `geometry::Derived` for formulas, and `engine::Verified` for what an engine returns.
pub(crate) use crate::engine::Verified as Derived;

// FORWARDER: use `Symbolic::with` or `Symbolic::with_two_points`.
pub(crate) fn with_symbolic<T>(
    definition: &crate::definition::Definition,
    is_paired: bool,
    work: impl FnOnce(&Symbolic<'_>) -> crate::error::Result<T>,
) -> crate::error::Result<T> {
    if is_paired {
        Symbolic::with_two_points(definition, work)
    } else {
        Symbolic::with(definition, work)
    }
}
