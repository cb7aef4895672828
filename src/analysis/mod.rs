//! What follows from the tensors. Each analysis is a function of an [`Engine`](crate::engine::Engine).
//!
//! | Question | Function | Result |
//! |---|---|---|
//! | Does the model obey what every geometry must? | [`check_identities`] | A [`Finding`] for each |
//! | Is the user's formula right? | [`Claim::judge`] | A [`Finding`] |
//! | Is it dually flat, or of constant curvature? | [`classify`] | A [`Structure`] |
//! | In which coordinates is it flat? | [`affine_coordinates`] | [`AffineCoordinates`] |
//! | Has its Jeffreys prior a finite integral? | [`jeffreys_prior`] | [`Jeffreys`] |
//! | How curved is one tangent plane? | [`sectional_curvature`] | A number |
//! | How biased is maximum likelihood? | [`first_order_bias`] | A vector |
//! | How were its formulas derived? | [`derivation_steps`] | [`Step`]s |
//!
//! Most have two halves. A proof runs in the exact algebra, on a [`Symbolic`](crate::geometry::symbolic::Symbolic)
//! derivation. A counterexample is sought in numbers, at the points of a [`survey`]. What neither settles is left open.
//!
//! Work that is stopped by the caller's budget looks like a search that found nothing. So each analysis checks the
//! budget before it reports anything as open.

mod affine;
mod bias;
mod claim;
mod explain;
mod finding;
mod identity;
mod jeffreys;
mod sectional;
mod separation;
mod structure;
mod survey;
#[cfg(test)]
mod tests;

pub use affine::AffineCoordinates;
pub use explain::Step;
pub use finding::{Finding, Verdict};
pub use jeffreys::{Jeffreys, PriorEvidence};
pub use structure::{Property, Structure};

pub(crate) use affine::affine_coordinates;
pub(crate) use bias::first_order_bias;
pub(crate) use claim::Claim;
pub(crate) use explain::{density_letter, derivation_steps, named_expressions};
pub(crate) use identity::check_identities;
pub(crate) use jeffreys::jeffreys_prior;
pub(crate) use sectional::sectional_curvature;
pub(crate) use structure::{classify, has_non_positive_curvature};
