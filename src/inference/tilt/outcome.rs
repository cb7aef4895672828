//! How the search for a tilt can end.

use nalgebra::DVector;

/// What is known of the least divergence under some constraints.
pub(crate) enum Outcome {
    /// It is reached by these multipliers, or in the limit as the infinite ones grow.
    Found {
        multipliers: Vec<f64>,
        divergence: f64,
    },
    /// The constraint does not hold, and no tilt towards it can be normalised. A little mass far out meets it, so
    /// the divergence comes as near zero as one likes.
    NotAttained,
    /// Its infimum is this, where the tail is too heavy to tilt further.
    AtHeavyTail(f64),
    /// No distribution on the support meets the constraints.
    Infeasible,
}

impl Outcome {
    /// Rounding may leave the divergence just below zero, and adding 0 turns −0 into 0.
    pub(super) fn found(multipliers: &DVector<f64>, divergence: f64) -> Self {
        Self::Found {
            multipliers: multipliers.iter().map(|t| t + 0.0).collect(),
            divergence: divergence.max(0.0) + 0.0,
        }
    }

    /// The infimum of the divergence, which is the exponent in Sanov's theorem.
    pub(crate) fn exponent(&self) -> f64 {
        match self {
            Self::Found { divergence, .. } => *divergence,
            Self::NotAttained => 0.0,
            Self::AtHeavyTail(least) => *least,
            Self::Infeasible => f64::INFINITY,
        }
    }
}
