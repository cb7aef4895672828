//! What stands behind a formula.
//!
//! A [`Space`] holds a formula's inputs and their ranges. Its [`switches`] cut it into [`branches`], on each of which
//! the formula is analytic, and a [`Survey`] has points in every branch and far along every range. [`compare()`] runs a
//! test on a [`Trial`] at each, and returns the [`Outcome`]. The usual test is whether some [`Candidates`] meet their
//! [`Target`]s.
//!
//! [`tensors`] does that for a model's arrays, and states the result as [`Evidence`]. Their targets come from
//! [`mod@reference`], which mostly asks the numeric route. That route shares a differentiator with the formulas, so
//! [`hyperdual`] checks it in turn, with hyper-dual numbers on the typed tree.

mod agreement;
mod binders;
mod branches;
mod compare;
mod cubature;
mod evidence;
mod finite;
mod hyperdual;
mod outcome;
mod reference;
mod search;
mod space;
mod survey;
mod switches;
mod tensors;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use agreement::{ALLOWED, Candidates, Mismatch, Target, disagreement};
pub(crate) use compare::{Effort, compare};
pub use evidence::Evidence;
pub(crate) use evidence::Verified;
pub(crate) use outcome::Outcome;
pub(crate) use space::Space;
pub(crate) use survey::Survey;
pub(crate) use tensors::confirm_total;
pub(super) use tensors::{confirm, confirm_integrals};
pub(crate) use trial::{Precision, Trial};
