//! Numbers that know their own error.
//!
//! A [`Real`] is a midpoint with a radius, as in ball arithmetic (Johansson, 2017). [`Ball`] holds one in double
//! precision, and [`Big`] in any precision, with its elementary functions in [`fixed`] point. Code that is generic over
//! `Real` is tried with the first, and again with the second if the radius comes out too large.
//!
//! An [`Interval`] holds all the values of a quantity over a set, however wide, and a [`WideInterval`] does so beyond
//! the range of a double. A [`Field`] has only the four operations, and so may also be an exact formula.

mod ball;
mod big;
mod double;
mod fixed;
mod interval;
#[cfg(test)]
mod tests;
mod traits;
pub(crate) mod wide;
mod wide_real;

pub(crate) use ball::Ball;
pub(crate) use big::Big;
pub(crate) use interval::Interval;
pub(crate) use traits::{Field, Rational, Real, arithmetic};
pub(crate) use wide::WideInterval;
pub(crate) use wide_real::WideReal;
