//! Numbers that know their own error, and the special functions on them.
//!
//! [`Real`] is a midpoint with a radius. [`Ball`] holds it in double precision and [`Big`] in any precision;
//! every function is written once over `Real`, and `Ball` replaces the common ones by faster versions.
//! An [`Interval`] holds all the values of a quantity over a set, however wide.

pub(crate) mod bessel;
pub(crate) mod branchless;
pub(crate) mod elementary;
pub(crate) mod gamma;
pub(crate) mod incomplete;
pub(crate) mod polygamma;
#[cfg(test)]
mod tests;
pub(crate) mod zeta;
