//! Expectations under a density: [`exact`] finds closed forms, [`named`] writes the rest in a few standard integrals,
//! and [`numeric`] finds bounded quadratures and sums.
//!
//! A divergence's integrand is a sum of [`Weight`]s, which either route can integrate.

pub(crate) mod exact;
pub(crate) mod named;
pub(crate) mod numeric;
pub(crate) mod trapezoid;
mod weight;

pub(crate) use weight::Weight;
