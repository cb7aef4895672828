//! What a table for people shows where no quantity is named.

use crate::definition::Domain;
use crate::error::{ErrorKind, Result};
use crate::geometry::Quantity;

/// With more parameters than this, Christoffel symbols and curvature are too long to show unless they are asked for.
const FEW_PARAMETERS: usize = 2;

/// What `derive` makes of the four tensors, the Christoffel symbols and the scalar curvature, for a small model. For any
/// other, or if that is refused, what it makes of the `plain` quantities.
pub(crate) fn with_curvature_if_small<T>(
    domain: &Domain,
    plain: &[Quantity],
    derive: impl Fn(&[Quantity]) -> Result<T>,
) -> Result<T> {
    if domain.dimension <= FEW_PARAMETERS {
        let more = [Quantity::Christoffel, Quantity::ScalarCurvature];
        match derive(&[&Quantity::DEFAULT[..], &more].concat()) {
            // An extra that was not asked for must not cost the rest, as it would where the metric is singular. But a
            // disagreement shows a fault, and is never passed over.
            Err(error) if error.kind() != ErrorKind::Disagreement => {}
            result => return result,
        }
    }
    derive(plain)
}
