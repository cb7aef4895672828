//! The one optimiser: natural gradient descent (Amari, 1998) and its variants.
//!
//! [`minimise`] lowers a [`Loss`] in some [`Coordinates`]. Each iteration finds the natural step −g⁻¹∇L in the
//! [`State`], shows it to a [`StoppingRule`], turns it into a direction by a [`DirectionRule`], and goes along that as
//! far as a [`StepRule`] says.
//!
//! | | Fits and projections | [`Optimiser`](crate::Optimiser) |
//! |---|---|---|
//! | Coordinates | Stretched, so that the ranges have no ends | The model's own |
//! | Direction | L-BFGS | The user's choice |
//! | Step | Approximate Wolfe conditions | The user's choice |
//! | Stopping | [`Diagnosis`]: converged, escaping or stalled | The user's tolerance and iterations |
//!
//! Throughout, a vector's *length* is in the metric, and its *size* is its greatest component.

mod coordinates;
mod diagnosis;
mod direction;
mod iteration;
mod state;
mod step;
#[cfg(test)]
mod tests;

pub(super) use coordinates::Coordinates;
pub(super) use diagnosis::Diagnosis;
pub(super) use direction::DirectionRule;
pub(super) use iteration::{Ending, Scheme, Stopped, StoppingRule, minimise};
pub(super) use state::{Iterate, Loss, State};
pub(super) use step::{StepRule, noise_in};
