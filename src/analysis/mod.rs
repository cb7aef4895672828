//! What follows from the tensors: identities, structure, priors and bias.

pub(crate) mod bias;
pub(crate) mod claim;
pub(crate) mod explain;
mod flat;
pub(crate) mod identity;
pub(crate) mod jeffreys;
pub(crate) mod structure;

pub use explain::Step;
pub use flat::AffineCoordinates;
pub use jeffreys::{Jeffreys, PriorEvidence};
pub use structure::{Property, Structure};
