//! Special functions, each with a bound on its error.
//!
//! Every function is written once over [`Real`](crate::real::Real), and so runs in any precision: the [`elementary`]
//! ones, the [`gamma`] family, the [`incomplete`] integrals, the [`bessel`] functions and [`zeta`]. They share the
//! summation of [`series`]. The commonest take a faster way in [`double`] precision. [`branchless`] and [`polygamma`]
//! work on plain doubles, with a stated relative error, for loops that must vectorise.
//!
//! Derivatives in an order or a shape come from [`taylor`] polynomials, in [`bessel_order`] and [`shapes`].
//!
//! The exponential integral ([`expint`]), the [`lerch`] sums and the [`hypergeometric`] functions are written once
//! over [`smooth`] numbers, which may be such polynomials, with the series of [`scaled`]. [`lambert`] has Lambert's W.
//!
//! DLMF is the NIST Digital Library of Mathematical Functions.

pub(crate) mod bessel;
pub(crate) mod bessel_order;
pub(crate) mod branchless;
mod double;
pub(crate) mod elementary;
pub(crate) mod expint;
pub(crate) mod gamma;
pub(crate) mod hypergeometric;
pub(crate) mod incomplete;
pub(crate) mod lambert;
pub(crate) mod lerch;
pub(crate) mod polygamma;
mod scaled;
mod series;
pub(crate) mod shapes;
pub(crate) mod smooth;
pub(crate) mod taylor;
#[cfg(test)]
mod tests;
pub(crate) mod zeta;
