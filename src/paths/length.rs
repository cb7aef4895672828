//! The length of any curve, by adaptive quadrature.

use super::audit::Allowance;
use super::curve::Curve;
use super::element::{Element, Span};
use super::newton::max_elements;
use super::space::Space;
use crate::error::{Error, Result};

/// The speed may vary by this factor on one element. A zero or a pole always makes it vary by more.
const CONTRAST: f64 = 4.0;
/// An element shorter than this share of the curve's time is at the limit of a double.
const NARROWEST: f64 = 1e-13;

struct Piece {
    element: Element,
    is_audited: bool,
}

impl Space<'_> {
    /// `curve` in pieces whose speeds give its length to this share of itself.
    pub(super) fn measured(&self, curve: &Curve, accuracy: f64) -> Result<Curve> {
        // Halving would reach a jump or a pole too, but slowly.
        self.check_smooth(curve)?;

        let mut pieces = self.pieces(curve.0.clone())?;
        loop {
            let total: f64 = pieces.iter().map(|piece| piece.element.length()).sum();
            let is_coarse = |element: &Element| {
                element.length_defect() > accuracy * f64::max(10.0 * element.length(), 0.01 * total)
                    || element.speeds.max() > CONTRAST * element.speeds.min()
            };
            let is_resolved = !pieces.iter().any(|piece| is_coarse(&piece.element));
            if is_resolved && pieces.iter().all(|piece| piece.is_audited) {
                return Ok(Curve(
                    pieces.into_iter().map(|piece| piece.element).collect(),
                ));
            }

            let allowance = Allowance {
                length: 0.1 * accuracy * total,
                carried: None,
            };
            let is_crowded = pieces.len() > 4 * max_elements(self.chart.dimension());
            for Piece {
                element,
                is_audited,
            } in std::mem::take(&mut pieces)
            {
                let parts = match is_coarse(&element) {
                    true => Some(Span::WHOLE.halves().into()),
                    false if is_resolved && !is_audited => self.audit(&element, allowance)?,
                    false => None,
                };
                match parts {
                    None => pieces.push(Piece {
                        element,
                        is_audited: is_audited || is_resolved,
                    }),
                    Some(_) if is_crowded || element.width < NARROWEST => {
                        return Err(self.unresolved(&element));
                    }
                    Some(parts) => pieces.extend(self.pieces(element.parts(&parts))?),
                }
            }
        }
    }

    fn pieces(&self, mut elements: Vec<Element>) -> Result<Vec<Piece>> {
        self.measure(&mut elements)?;
        Ok(elements
            .into_iter()
            .map(|element| Piece {
                element,
                is_audited: false,
            })
            .collect())
    }

    fn unresolved(&self, element: &Element) -> Error {
        Error::not_computed(format!(
            "near {} the metric is singular, or changes faster than double precision can follow",
            self.chart.describe(&element.base)
        ))
    }
}
