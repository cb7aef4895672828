//! Numbers that know their own error.

mod ball;
mod big;
mod fixed;
mod interval;
mod traits;
pub(crate) mod wide;

pub(crate) use ball::Ball;
pub(crate) use big::Big;
pub(crate) use interval::Interval;
pub(crate) use traits::{Field, Rational, Real, arithmetic};
pub(crate) use wide::WideInterval;
