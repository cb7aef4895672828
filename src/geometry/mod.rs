//! Tensors, connections and curvature, by two routes that check each other.
//!
//! A [`recipe`] differentiates a model into its primitive tensors. The [`numeric`] route runs it on numbers, with
//! [`moments`] from quadrature; the [`symbolic`] route runs it on exact values, with closed-form expectations.
//! [`connection`] derives the rest on either, [`verify`] compares them, and an [`Engine`] chooses between them.

mod connection;
mod divergence;
mod engine;
mod evaluate;
mod explain;
pub(crate) mod identity;
pub(crate) mod integral;
pub(crate) mod moments;
mod numeric;
mod quantity;
pub(crate) mod rank;
mod recipe;
mod symbolic;
mod tensor;
mod verify;

pub(crate) use engine::Engine;
pub use engine::Method;
pub(crate) use evaluate::{Design, Query, Values};
pub use explain::Step;
pub use quantity::Quantity;
pub(crate) use quantity::{Indices, Part, Symmetry};
pub(crate) use symbolic::Derived;
pub use tensor::Tensor;
