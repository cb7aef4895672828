//! The coordinates in which the optimiser steps.

use nalgebra::DVector;

use crate::definition::{Domain, Stretch};
use crate::inference::point::moved;

/// One place, in the optimiser's coordinates and as a point of the model.
pub(crate) struct Position {
    pub coordinates: DVector<f64>,
    /// The parameters and then the constants.
    pub point: Vec<f64>,
    /// The derivative of each parameter in its coordinate: the diagonal of the Jacobian.
    pub jacobian: DVector<f64>,
}

impl Position {
    /// Whether this change in one coordinate is too small to change its parameter as a double.
    pub(super) fn is_below_rounding(&self, axis: usize, change: f64) -> bool {
        (change * self.jacobian[axis]).abs() < 2.0 * f64::EPSILON * self.point[axis].abs()
    }
}

/// One coordinate for each parameter of a domain.
pub(crate) struct Coordinates<'a> {
    domain: &'a Domain,
    /// The map from each coordinate to its parameter, unless they are the same.
    stretches: Option<Vec<Stretch>>,
}

impl<'a> Coordinates<'a> {
    /// The parameters themselves. A step may then leave the ranges, and must be shortened.
    pub(crate) fn own(domain: &'a Domain) -> Self {
        Self {
            domain,
            stretches: None,
        }
    }

    /// The logarithm or the logit of each bounded parameter, so that the ends of its range are infinitely far.
    pub(crate) fn stretched(domain: &'a Domain) -> Self {
        Self {
            domain,
            stretches: Some(domain.stretches()),
        }
    }

    /// Whether this coordinate is a logarithm or a logit. It then has no unit, so its changes compare with 1.
    pub(super) fn is_stretched(&self, axis: usize) -> bool {
        let stretches = self.stretches.as_ref();
        stretches.is_some_and(|stretches| !stretches[axis].is_none())
    }

    /// The size of `vector` in the stretched coordinates alone.
    pub(super) fn stretched_size(&self, vector: &DVector<f64>) -> f64 {
        (0..vector.len())
            .filter(|axis| self.is_stretched(*axis))
            .map(|axis| vector[axis].abs())
            .fold(0.0, f64::max)
    }

    /// The position of `point`, which must have a value for each of the domain's symbols.
    pub(super) fn locate(&self, point: &[f64]) -> Position {
        let n = self.domain.dimension;
        let Some(stretches) = &self.stretches else {
            return self.unstretched(point.into());
        };

        let coordinates = DVector::from_fn(n, |axis, _| stretches[axis].inverse(point[axis]));
        self.through(stretches, coordinates, &point[n..])
    }

    /// The end of `step`.
    pub(super) fn after(&self, from: &Position, step: &DVector<f64>) -> Position {
        let Some(stretches) = &self.stretches else {
            return self.unstretched(moved(self.domain, &from.point, step));
        };

        let constants = &from.point[self.domain.dimension..];
        self.through(stretches, &from.coordinates + step, constants)
    }

    fn unstretched(&self, point: Vec<f64>) -> Position {
        let n = self.domain.dimension;
        Position {
            coordinates: DVector::from_column_slice(&point[..n]),
            point,
            jacobian: DVector::repeat(n, 1.0),
        }
    }

    /// The position to which `stretches` map these coordinates.
    fn through(
        &self,
        stretches: &[Stretch],
        coordinates: DVector<f64>,
        constants: &[f64],
    ) -> Position {
        let mut point = Vec::with_capacity(stretches.len());
        let mut jacobian = DVector::zeros(coordinates.len());
        for (axis, coordinate) in coordinates.iter().enumerate() {
            let [value, slope, _] = stretches[axis].jet(*coordinate);
            point.push(value);
            jacobian[axis] = slope;
        }
        point.extend(constants);

        Position {
            coordinates,
            point: self.domain.wrapped(point),
            jacobian,
        }
    }
}
