//! The coordinates in which a path is computed.
//!
//! A *point* has the model's own parameters. A *place* is the same point in a chart: it has each [`Axis`]'s stretched
//! coordinate, except that a [`Pole`]'s radius and angle give way to a plane.

use nalgebra::DVector;

use super::axis::{Axis, Side};
use super::pole::Pole;
use super::value::Value;
use crate::definition::Domain;
use crate::error::Result;
use crate::expr::printer::{decimal, rounded};
use crate::tape::enclosure::Enclosure;

/// Within this share of an end's size, a double has too few digits of the gap, so points are written out exactly.
const NEAR_END: f64 = 1e-5;
/// The same in a chart with a pole, near which the connection is a small difference of large terms.
const NEAR_POLE: f64 = 1e-2;
/// The most copies of a set of places that lies across seams. Past this, the set is better divided.
const MAX_COPIES: usize = 64;
/// The significant digits of a place in a message.
const DESCRIBED_DIGITS: usize = 6;

/// An axis for each parameter. With a `pole`, two of them are taken as polar coordinates of a plane.
#[derive(Clone, Debug)]
pub(super) struct Chart {
    pub axes: Vec<Axis>,
    pub pole: Option<Pole>,
}

/// A point with its periodic parameters brought back into their ranges.
pub(super) fn wrapped(domain: &Domain, mut point: Vec<Value>) -> Result<Vec<Value>> {
    for (value, symbol) in point.iter_mut().zip(&domain.symbols) {
        if symbol.is_periodic {
            *value = Axis::new(symbol, value.clone(), None)?.wrap(value.clone())?;
        }
    }
    Ok(point)
}

impl Chart {
    /// The chart that starts at `origin`, and has room for `end`.
    pub(super) fn new(domain: &Domain, origin: &[Value], end: Option<&[Value]>) -> Result<Self> {
        let axis = |k: usize| {
            Axis::new(
                &domain.symbols[k],
                origin[k].clone(),
                end.map(|end| &end[k]),
            )
        };
        Ok(Self {
            axes: (0..domain.dimension).map(axis).collect::<Result<_>>()?,
            pole: None,
        })
    }

    pub(super) fn dimension(&self) -> usize {
        self.axes.len()
    }

    pub(super) fn has_pole(&self) -> bool {
        self.pole.is_some()
    }

    fn is_radius(&self, axis: usize) -> bool {
        self.pole.as_ref().is_some_and(|pole| pole.radius == axis)
    }

    /// Whether this coordinate is a logarithm, which has a natural unit whatever the metric.
    fn is_logarithmic(&self, axis: usize) -> bool {
        self.axes[axis].is_stretched() && !self.is_radius(axis)
    }

    /// The largest component of `change` along a logarithmic coordinate.
    pub(super) fn largest_log_change(&self, change: &[f64]) -> f64 {
        (0..change.len())
            .filter(|axis| self.is_logarithmic(*axis))
            .fold(0.0, |largest, axis| change[axis].abs().max(largest))
    }

    /// Whether stretched coordinates are so near an end of a range that a double loses the digits of the gap.
    pub(super) fn is_near_end(&self, stretched: &[f64]) -> bool {
        let share = if self.has_pole() { NEAR_POLE } else { NEAR_END };
        let mut coordinates = self.axes.iter().zip(stretched);
        coordinates.any(|(axis, u)| axis.is_near_end(*u, share))
    }

    /// An end of a range, as `name = value`, towards which `place` lies beyond both the origin and `other` by more
    /// than `margin` in a logarithmic coordinate.
    pub(super) fn edge_near(
        &self,
        place: &DVector<f64>,
        other: &DVector<f64>,
        margin: f64,
    ) -> Option<String> {
        let has_run = |axis: usize| {
            let other_reach = (place[axis].signum() * other[axis]).max(0.0);
            place[axis].abs() > other_reach + margin
        };
        (0..place.len())
            .filter(|axis| self.is_logarithmic(*axis) && has_run(*axis))
            .find_map(|axis| self.axes[axis].describe_end(Side::of(place[axis])))
    }

    /// The stretched coordinates of places that lie one after another.
    pub(super) fn stretched(&self, places: &[f64]) -> Vec<f64> {
        let mut stretched = places.to_vec();
        if let Some(pole) = &self.pole {
            for place in stretched.chunks_mut(self.dimension()) {
                pole.to_polar(place);
            }
        }
        stretched
    }

    fn place_of_stretched(&self, mut stretched: Vec<f64>) -> DVector<f64> {
        if let Some(pole) = &self.pole {
            pole.to_plane(&mut stretched);
        }
        stretched.into()
    }

    /// The place of a point, the short way round each periodic range.
    pub(super) fn nearest_place(&self, point: &[Value]) -> Result<DVector<f64>> {
        let pairs = self.axes.iter().zip(point);
        let stretched = pairs.map(|(axis, value)| axis.nearest_coordinate(value));
        Ok(self.place_of_stretched(stretched.collect::<Result<_>>()?))
    }

    /// The place of a point along a curve, whose periodic coordinates run on past their ends. There a difference that
    /// is too small to resolve is as good as none. A point outside a range has no finite place.
    pub(super) fn place_on_curve(&self, point: &[Value]) -> DVector<f64> {
        let coordinate = |(axis, value): (&Axis, &Value)| {
            axis.coordinate(|other| value.minus(other).or(Ok(0.0)))
                .unwrap_or(f64::NAN)
        };
        self.place_of_stretched(self.axes.iter().zip(point).map(coordinate).collect())
    }

    /// The place of a point that is known only as doubles.
    pub(super) fn place(&self, point: &[f64]) -> DVector<f64> {
        let coordinate = |(axis, value): (&Axis, &f64)| {
            axis.coordinate(|other| Ok(value - other.rounded))
                .unwrap_or(f64::NAN)
        };
        self.place_of_stretched(self.axes.iter().zip(point).map(coordinate).collect())
    }

    /// The parameters at a place. Periodic ones run on past their ends.
    pub(super) fn point(&self, place: &DVector<f64>) -> Vec<f64> {
        let coordinates = self.axes.iter().zip(self.stretched(place.as_slice()));
        coordinates.map(|(axis, u)| axis.value(u)).collect()
    }

    /// A place for a message.
    pub(super) fn describe(&self, place: &DVector<f64>) -> String {
        let mut equations = Vec::new();
        for (axis, value) in self.axes.iter().zip(self.point(place)) {
            let value = decimal(rounded(value, DESCRIBED_DIGITS));
            equations.push(format!("{} = {value}", axis.name));
        }
        equations.join(", ")
    }

    /// The parameters over a whole set of places, once for each side of the seams that it lies across.
    pub(super) fn enclose<E: Enclosure>(&self, mut place: Vec<E>) -> Vec<Vec<E>> {
        if let Some(pole) = &self.pole {
            pole.enclose(&mut place, &self.axes);
        }

        let mut points = vec![Vec::with_capacity(place.len())];
        for (index, (axis, u)) in self.axes.iter().zip(place).enumerate() {
            // The pole has turned its radius into the parameter already.
            let parameter = if self.is_radius(index) {
                u
            } else {
                axis.enclose(u)
            };
            extend_points(&mut points, &axis.copies(parameter));
        }
        points
    }

    /// The derivative of each parameter in its stretched coordinate.
    fn stretching(&self, place: &DVector<f64>) -> DVector<f64> {
        let stretched = self.stretched(place.as_slice());
        DVector::from_fn(self.dimension(), |k, _| {
            self.axes[k].derivatives(stretched[k]).first
        })
    }

    /// A vector at `place` in the model's own coordinates.
    pub(super) fn to_parameters(
        &self,
        place: &DVector<f64>,
        vector: &DVector<f64>,
    ) -> DVector<f64> {
        let stretched = match &self.pole {
            Some(pole) => pole.jacobian(place.as_slice()) * vector,
            None => vector.clone(),
        };
        stretched.component_mul(&self.stretching(place))
    }

    /// The inverse of [`Chart::to_parameters`].
    pub(super) fn to_chart(&self, place: &DVector<f64>, vector: &DVector<f64>) -> DVector<f64> {
        let stretched = vector.component_div(&self.stretching(place));
        match &self.pole {
            Some(pole) => pole.inverse_jacobian(place.as_slice()) * stretched,
            None => stretched,
        }
    }

    /// The least change of a coordinate that still shows once its parameter is rounded to a double.
    pub(super) fn resolution(&self, axis: usize, u: f64) -> f64 {
        if self.pole.as_ref().is_some_and(|pole| pole.holds(axis)) {
            return f64::EPSILON * (1.0 + u.abs());
        }

        let axis = &self.axes[axis];
        let mut roundings = (axis.value(u) / axis.derivatives(u).first).abs();
        if axis.is_stretched() {
            // Any nearer to an end, a place is not rounded.
            roundings = roundings.min(1.0 / NEAR_END);
        }
        f64::EPSILON * roundings
    }
}

/// Gives each of `points` one more parameter, once for each of that parameter's `copies`.
fn extend_points<E: Enclosure>(points: &mut Vec<Vec<E>>, copies: &[E]) {
    let only = match copies {
        [only] => *only,
        _ if points.len() >= MAX_COPIES => E::unknown(),
        _ => {
            let mut extended = Vec::new();
            for copy in copies {
                extended.extend(points.iter().map(|point| [&point[..], &[*copy]].concat()));
            }
            *points = extended;
            return;
        }
    };
    for point in points {
        point.push(only);
    }
}
