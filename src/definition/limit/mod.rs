//! A model at points where its formula has no value, but has a limit.
//!
//! - At a [`removable`] point, such as shape 0 of the extreme values, one of the formula's [`divisors`] vanishes.
//!   The [`filler`] replaces each quotient 0/0 by its Taylor polynomial. That comes from the [`expansion`] in a
//!   Laurent [`series`], whose poles are proved to cancel.
//! - At an end of a range, such as a probability of 0, the limit is from one side and may hold powers such as pᵏ. It
//!   comes from the [`leading`] term, and gives the [`member`] of the family that lies there.
//! - At an end of a support, a log density may be [`logarithmic`], with a constant term beside the leading one.
//! - A [`nearby`] point needs no limit, only a spelling that does not cancel.
//!
//! A *locus* is a surface `symbol = place` on which a divisor vanishes, and ε is `symbol − place`. An expression is
//! *regular* if it divides by nothing that is zero at the point, and to *fill* one is to make it so.
//!
//! All [`signs`] are proved. No limit is read off neighbouring points, so no narrow feature can be mistaken for
//! a limit.

mod divisors;
mod expansion;
mod filler;
mod leading;
mod logarithmic;
mod member;
mod nearby;
mod removable;
mod series;
mod signs;

pub(crate) use divisors::Divisors;
pub(crate) use leading::{Approach, Limit};
pub(crate) use signs::Signs;
