//! Maximum likelihood, with its Cramér–Rao errors, its bias, and Firth's estimate.
//!
//! A [`Fitting`] checks the data and the density, and takes the [`sample`] of rows that have weight. The [`search`] finds
//! the maximum, first on a subsample if the rows are many. [`firth`] may go on from there to an estimate with no bias.
//! The result is a [`Fit`].

mod firth;
mod fitting;
mod result;
mod sample;
mod search;

pub(crate) use fitting::Fitting;
pub(crate) use result::Estimator;
pub use result::Fit;
