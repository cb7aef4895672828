//! Densities as a sign and a logarithm, which neither overflow nor underflow.
//!
//! [`rewrite`] turns an expression into a [`Scaled`], which is a mantissa times the exponential of a scale. That gives
//! its logarithm and its sign as expressions. [`mixture`] uses the scales to find the components of a mixture.
//!
//! The form holds on the whole range and takes no search, as quadrature needs. Where sample points can say which terms
//! dominate, [`accuracy`](super::accuracy) offers its e-graph a [`Scaled`] whose scales cancel as formulas.

mod mixture;
mod rewrite;
mod scaled;
#[cfg(test)]
mod tests;

pub(crate) use mixture::bumps;
pub(crate) use rewrite::with_safe_logs;
pub(super) use rewrite::with_switch_outermost;
pub(crate) use scaled::Scaled;
