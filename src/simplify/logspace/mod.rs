//! Densities as a sign and a logarithm, which neither overflow nor underflow.
//!
//! [`rewrite`] turns an expression into a [`Scaled`], which is a mantissa times the exponential of a scale. That gives
//! its logarithm and its sign as expressions. [`mixture`] uses the scales to find the components of a mixture.

mod mixture;
mod rewrite;
mod scaled;
#[cfg(test)]
mod tests;

pub(crate) use mixture::bumps;
pub(crate) use rewrite::with_safe_logs;
pub(super) use rewrite::with_switch_outermost;
pub(crate) use scaled::Scaled;
