//! The length of any curve, by adaptive Clenshaw–Curtis quadrature of its speed.

use super::audit::Allowance;
use super::collocation::max_elements;
use super::curve::Curve;
use super::element::Element;
use super::space::Space;
use super::span::Span;
use crate::error::{Error, Result};

/// The speed may vary by this factor on one element. A zero or a pole always makes it vary by more.
const CONTRAST: f64 = 4.0;
/// The speed's polynomial may be off by this many times the accuracy, since its integral is much closer.
const SPEED_SLACK: f64 = 10.0;
/// A short element's error is judged against this share of the whole length, and not against its own.
const LEAST_SHARE: f64 = 0.01;
/// The audit of one element may take this share of the whole error.
const AUDIT_SHARE: f64 = 0.1;
/// An element shorter than this share of the curve's time is at the limit of a double.
const NARROWEST: f64 = 1e-13;
/// No equations are kept, so there is room for this many times a geodesic's elements.
const ROOM: usize = 4;

/// An element, and whether a finer rule has confirmed its length.
struct Piece {
    element: Element,
    is_audited: bool,
}

/// Whether an element's speeds may miss more than its part of `accuracy` × `total`.
fn is_coarse(element: &Element, accuracy: f64, total: f64) -> bool {
    let scale = f64::max(SPEED_SLACK * element.length(), LEAST_SHARE * total);
    element.length_error() > accuracy * scale
        || element.speeds.max() > CONTRAST * element.speeds.min()
}

impl Space<'_> {
    /// `curve` in elements whose speeds give its length to this share of itself.
    pub(super) fn measured(&self, curve: &Curve, accuracy: f64) -> Result<Curve> {
        // Halving would reach a jump or a pole too, but slowly.
        self.check_smooth(curve)?;

        let mut pieces = self.measured_pieces(curve.elements.clone())?;
        loop {
            let total: f64 = pieces.iter().map(|piece| piece.element.length()).sum();
            let is_coarse = |piece: &Piece| is_coarse(&piece.element, accuracy, total);

            // Audits are costly, so they wait until no element is coarse at its own nodes.
            let is_resolved = !pieces.iter().any(is_coarse);
            if is_resolved && pieces.iter().all(|piece| piece.is_audited) {
                let elements = pieces.into_iter().map(|piece| piece.element);
                return Ok(Curve::new(elements.collect()));
            }

            let allowance = Allowance {
                length: AUDIT_SHARE * accuracy * total,
                carried: None,
            };
            let is_crowded = pieces.len() > ROOM * max_elements(self.chart.dimension());
            for mut piece in std::mem::take(&mut pieces) {
                let parts = if is_coarse(&piece) {
                    Some(Span::WHOLE.halves().into())
                } else if is_resolved && !piece.is_audited {
                    piece.is_audited = true;
                    self.audit(&piece.element, allowance)?
                } else {
                    None
                };

                match parts {
                    None => pieces.push(piece),
                    Some(_) if is_crowded || piece.element.span.width < NARROWEST => {
                        return Err(self.unresolved(&piece.element));
                    }
                    Some(parts) => {
                        pieces.extend(self.measured_pieces(piece.element.parts(&parts))?)
                    }
                }
            }
        }
    }

    fn measured_pieces(&self, mut elements: Vec<Element>) -> Result<Vec<Piece>> {
        self.measure(&mut elements)?;
        let unaudited = |element: Element| Piece {
            element,
            is_audited: false,
        };
        Ok(elements.into_iter().map(unaudited).collect())
    }

    fn unresolved(&self, element: &Element) -> Error {
        Error::not_computed(format!(
            "near {} the metric is singular, or changes faster than double precision can follow",
            self.chart.describe(&element.base)
        ))
    }
}
