//! Finding the maximum of a mean log-likelihood, for a fit or an m-projection.
//!
//! An ascent of an [`Objective`] ends at a [`Candidate`]. A [`mod@multistart`] search makes several, and a [`Scan`] of each
//! parameter's range looks for a higher peak, with a finer one for each [`Frequency`]. The best candidate becomes a
//! [`Maximum`] only if it passes the [`SecondOrderTest`], which estimates the observed [`information`], or else the
//! test at a [`kink`]. Otherwise it says what the search saw.

mod candidate;
mod frequency;
mod information;
mod kink;
mod multistart;
mod objective;
mod scan;
mod second_order;
mod slice;

pub(super) use candidate::{Candidate, Maximum};
pub(super) use frequency::Frequency;
pub(super) use information::{OrthonormalFrame, is_attracting};
pub(super) use multistart::{Moments, multistart};
pub(super) use objective::Objective;
pub(super) use scan::Scan;
pub(super) use second_order::SecondOrderTest;
