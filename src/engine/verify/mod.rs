//! What stands behind a formula.
//!
//! A [`Space`] holds a formula's inputs and their ranges. Its [`switches`] cut it into branches, on each of which
//! the formula is analytic, and a [`Survey`] has points in every branch and far along every range. [`compare()`] runs
//! a test over a survey, and returns what was shown. [`tensors`] does that for a model's arrays, with [`mod@reference`]
//! for their numbers, and states the result as [`Evidence`].

mod agreement;
mod branches;
mod compare;
mod cubature;
mod evidence;
mod reference;
mod search;
mod space;
mod switches;
mod tensors;
#[cfg(test)]
mod tests;

pub(crate) use agreement::{ALLOWED, Candidates, Mismatch, Target};
pub(crate) use compare::{Effort, Outcome, Precision, Survey, Trial, compare};
pub use evidence::Evidence;
pub(crate) use evidence::Verified;
pub(crate) use space::Space;
pub(super) use tensors::confirm;
