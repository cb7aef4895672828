//! The error that each precision allows.

use crate::real::Real;
pub(super) use crate::tape::enclosure::{WIDENING, log2_rule_error, log2_sum, nodes_for};

/// log₂ of the relative error that one cell may add, in an integral over so many variables.
///
/// Nested integrals raise the precision for the sake of rounding, and cannot afford many more nodes as well.
pub(crate) fn log2_tolerance<R: Real>(variables: usize) -> f64 {
    let [single, nested] = match R::bits() {
        ..=64 => [-43.0, -40.0],
        65..=192 => [-76.0, -48.0],
        193..=320 => [-116.0, -72.0],
        _ => [-224.0, -140.0],
    };
    if variables > 1 { nested } else { single }
}
