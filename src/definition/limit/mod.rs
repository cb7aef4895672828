//! A model at points where its formula has no value, but has a limit.
//!
//! - At a [`removable`] point, such as shape 0 of the extreme values, each quotient 0/0 is replaced by its Taylor
//!   polynomial. That comes from a Laurent [`series`], whose poles are proved to cancel.
//! - At an end of a range, such as a probability of 0, the limit is from one side and may hold powers such as pᵏ. It
//!   comes from the [`leading`] term, and gives the [`member`] of the family that lies there.
//! - A [`nearby`] point needs no limit, only a spelling that does not cancel.
//!
//! No limit is read off neighbouring points, so no narrow feature can be mistaken for a limit.

mod leading;
mod member;
mod nearby;
mod removable;
mod series;

pub(crate) use leading::{Approach, Limit};
pub(crate) use removable::Divisors;
