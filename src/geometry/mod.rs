//! Tensors, connections and curvature, by two routes that check each other.
//!
//! A [`recipe`] differentiates a model into its primitive tensors. The [`numeric`] route runs it on numbers, with
//! [`moments`] from quadrature; the [`symbolic`] route runs it on exact values, with closed-form expectations.
//! [`connection`] derives the rest on either, [`verify`] compares them, and an [`Engine`] chooses between them.

mod bias;
pub(crate) mod claim;
mod connection;
mod degeneracy;
mod divergence;
mod divergence_formula;
mod engine;
mod evaluate;
mod exclusions;
mod explain;
mod flat;
pub(crate) mod functions;
pub(crate) mod identity;
pub(crate) mod integral;
mod jeffreys;
mod missing;
pub(crate) mod moments;
mod numeric;
pub(crate) mod path;
mod quantity;
pub(crate) mod rank;
mod recipe;
mod structure;
mod symbolic;
mod tensor;
mod verify;
mod witness;

pub use divergence_formula::DivergenceFormula;
pub use engine::Method;
pub(crate) use engine::{Engine, Memo};
pub(crate) use evaluate::{Design, Query, Values};
pub use explain::Step;
pub use flat::AffineCoordinates;
pub use jeffreys::{Jeffreys, PriorEvidence};
pub use missing::{Missing, Obstacle};
pub use quantity::Quantity;
pub(crate) use quantity::{Indices, Part, Symmetry};
pub use structure::{Property, Structure};
pub use tensor::Tensor;
pub use verify::Evidence;
