//! The i-projection of a distribution P onto constraints on means, which is an exponential tilt (Csiszár, 1975).
//!
//! Each constraint says that the mean of a *statistic* f is zero, or has one sign. The nearest Q in KL(Q‖P) is then
//! P·exp(t·f − A(t)), for the *multipliers* t that minimise the cumulant generating function A, and the divergence is
//! −A(t). So the search is in as many unknowns as there are constraints.
//!
//! A [`Tilt`] holds the problem. [`newton`]'s method minimises A from its [`cumulants`], and watches for multipliers that
//! grow for ever at the [`edge`] of what is feasible. Its [`Outcome`] becomes a [`Projection`]. That there is no tilt is
//! said only on a proof of [`feasibility`], and never because the search failed.

mod cumulants;
mod edge;
mod feasibility;
mod newton;
mod outcome;
mod problem;
mod projection;
mod solve;

pub(super) use cumulants::SymbolValues;
pub(super) use outcome::Outcome;
pub(super) use problem::Tilt;
pub use projection::Projection;
pub(crate) use projection::project;
pub(super) use solve::solve;
