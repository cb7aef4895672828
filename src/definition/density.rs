//! The one safe logarithm of a density.

use super::distribution::Distribution;
use crate::expr::Expr;
use crate::simplify::accuracy::conditioning::well_conditioned;
use crate::simplify::logspace::Scaled;

impl Distribution {
    /// The density as mantissa·exp(log scale), spelt so that it keeps its digits in the tails.
    pub(crate) fn scaled_density(&self) -> Scaled {
        Scaled::of(&well_conditioned(&self.density))
    }

    /// The logarithm of the density as typed, which neither overflows nor underflows where the density does.
    pub(crate) fn log_density(&self) -> Expr {
        self.scaled_density().log()
    }
}
