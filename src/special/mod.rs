//! Numbers that know their own error, and the special functions on them.
//!
//! [`Real`] is a midpoint with a radius. [`Ball`] holds it in double precision and [`Big`] in any precision;
//! every function is written once over `Real`, and `Ball` replaces the common ones by faster versions.
//! An [`Interval`] holds all the values of a quantity over a set, however wide.

mod ball;
pub(crate) mod bessel;
mod big;
pub(crate) mod branchless;
pub(crate) mod effort;
pub(crate) mod elementary;
mod fixed;
pub(crate) mod gamma;
pub(crate) mod incomplete;
mod interval;
pub(crate) mod polygamma;
mod real;
#[cfg(test)]
mod tests;
pub(crate) mod wide;
pub(crate) mod zeta;

pub(crate) use ball::Ball;
pub(crate) use big::Big;
pub(crate) use interval::Interval;
pub(crate) use real::{Field, Rational, Real, arithmetic};
pub(crate) use wide::WideInterval;
