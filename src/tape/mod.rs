//! Numbers from expressions.
//!
//! An [`Expr`](crate::Expr) is compiled into a [`Graph`], which shares equal operations, and whose nodes are [`Wire`]s.
//! A [`Differentiator`] adds their derivatives to the same graph. The operations that some wires need are then copied
//! out as a [`Tape`], which is evaluated:
//!
//! - at one point and in any precision, which [`escalate`] raises along a [`Ladder`] until the result is accurate;
//! - again and again with some inputs fixed, by a [`Runner`];
//! - at many points at once, in [`batch`], and over whole regions, in [`enclosure`].
//!
//! Integrals and sums are operations too, which [`binder`] evaluates.
//!
//! [`dual`] takes another way, straight from the tree to dual numbers, which shares none of that.

pub(crate) mod batch;
mod binder;
mod differentiator;
pub(crate) mod dual;
pub(crate) mod enclosure;
mod graph;
mod jets;
mod limit;
mod nodes;
mod op;
mod precision;
mod program;
mod rules;
mod runner;
#[cfg(test)]
pub(crate) mod tests;
mod values;

pub(crate) use batch::{Batch, LANES, UNCACHED_DOUBLES};
pub(crate) use differentiator::{Differentiator, MAX_ACTIVE};
pub use dual::{CompiledExpr, SpecialFunctions};
pub(crate) use graph::{Graph, Wire};
pub(crate) use limit::{NoLimit, limit};
pub(crate) use op::Kind;
pub(crate) use precision::{
    Ladder, MAX_WORK, TOLERANCE, Task, escalate, has_cancelled, inaccurate, settle, settle_within,
};
pub(crate) use program::Tape;
pub(crate) use runner::Runner;
pub(crate) use values::{constant_sign, constant_value, datum, formula_values};
