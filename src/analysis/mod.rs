//! What follows from the tensors: identities, structure, priors and bias.

mod bias;
pub(crate) mod claim;
mod explain;
mod flat;
pub(crate) mod identity;
mod jeffreys;
mod structure;

pub use explain::Step;
pub use flat::AffineCoordinates;
pub use jeffreys::{Jeffreys, PriorEvidence};
pub use structure::{Property, Structure};
