//! Trees evaluated on dual numbers. Nothing here uses the graph's differentiator, so each can check the other.
//!
//! A tree is listed as [`Steps`], which run on any [`Jet`]: a value together with some of its derivatives. A function
//! is lifted to a jet by its Taylor polynomial, whose coefficients [`taylor`] supplies, or [`multivariate`] if an
//! order or a shape varies. There are three jets:
//!
//! - a truncated power series in one variable, from which those coefficients come;
//! - any dual number of a caller's, in [`floating`] point, behind [`CompiledExpr`] and [`SpecialFunctions`];
//! - num-dual's [`Hyper`]-dual numbers over [`Bounded`](bounded::Bounded) parts, which carry their rounding error in any precision.

mod bounded;
mod compiled;
mod floating;
mod hyper;
mod multivariate;
mod special;
mod steps;
mod taylor;
mod underflow;

pub(crate) use bounded::{TieBreak, with_ties};
pub use compiled::CompiledExpr;
pub(crate) use compiled::{Compiled, unzip};
pub(crate) use hyper::{Epsilons, Hyper, HyperJet, part, seeded};
pub use special::SpecialFunctions;
pub(crate) use steps::{Jet, Steps};
