//! Tensors, connections and curvature, by two routes that check each other.
//!
//! A [`recipe`] differentiates a model into its primitive tensors. The [`numeric`] route runs it on numbers, with
//! [`moments`] from quadrature; the [`symbolic`] route runs it on exact values, with closed-form expectations.
//! [`connection`] derives the rest on either, [`verify`] compares them, and an [`Engine`] chooses between them.

mod connection;
mod degeneracy;
mod differences;
pub(crate) mod dual;
pub(crate) mod evaluate;
pub(crate) mod moments;
pub(crate) mod numeric;
pub(crate) mod quantity;
pub(crate) mod rank;
pub(crate) mod recipe;
pub(crate) mod symbolic;
mod tensor;
mod witness;

pub(crate) use differences::Differences;

pub(crate) use evaluate::{Query, Values};
pub use quantity::Quantity;
pub(crate) use quantity::{Indices, Part, Symmetry};
pub use tensor::Tensor;
