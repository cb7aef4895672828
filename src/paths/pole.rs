//! A pole of the user's chart: an end of one range at which a periodic coordinate's circle shrinks to a point.
//!
//! The model may be smooth there, as a sphere is. A path that passes over or near it is followed in a plane, in which
//! the radius and the angle are polar coordinates. As a complex number z, the plane has the path's start at 0 and the
//! pole at −1, and log(1 + z) gives the stretched coordinates.

use std::f64::consts::TAU;

use nalgebra::{Complex, DMatrix};

use super::chart::{Axis, Chart};
use super::space::Space;
use crate::expr::Func;
use crate::tape::enclosure::Enclosure;

/// An end is examined from these distances, as shares of the origin's or of 1.
const APPROACH: [f64; 2] = [1e-2, 1e-3];
/// How far the power by which the circle shrinks may be from a pole's.
const POWER_SLACK: f64 = 0.05;

/// The metric must be the same this near the pole, from each of these angles.
const TIP: f64 = 1e-8;
const DIRECTIONS: [f64; 3] = [0.0, 1.1, -2.6];

/// A stretch is taken to meet the pole if it misses by this share of its length.
const NEAR_MISS: f64 = 0.01;

/// What the distance from the end of the range measures.
#[derive(Clone, Copy, Debug)]
enum Gap {
    Radius,
    /// Its square, as an area or an energy does.
    Area,
}

impl Gap {
    /// The power of it that is a radius.
    fn power(self) -> f64 {
        match self {
            Self::Radius => 1.0,
            Self::Area => 0.5,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Pole {
    pub radius: usize,
    pub angle: usize,
    /// −1 at the lower end of the radius's range, and 1 at the upper.
    side: f64,
    gap: Gap,
    /// The angle's change in one radian.
    radian: f64,
}

impl Pole {
    pub(super) fn holds(&self, axis: usize) -> bool {
        axis == self.radius || axis == self.angle
    }

    /// The stretched coordinates' changes for a unit of the real and the imaginary part of log(1 + z).
    fn scales(&self) -> [f64; 2] {
        [-self.side / self.gap.power(), self.radian]
    }

    fn complex(&self, vector: &[f64]) -> Complex<f64> {
        Complex::new(vector[self.radius], vector[self.angle])
    }

    pub(super) fn to_polar(&self, place: &mut [f64]) {
        let w = self.complex(place) + 1.0;
        place[self.radius] = self.scales()[0] * w.re.hypot(w.im).ln();
        place[self.angle] = self.scales()[1] * w.im.atan2(w.re);
    }

    pub(super) fn to_plane(&self, stretched: &mut [f64]) {
        let modulus = (stretched[self.radius] / self.scales()[0]).exp();
        let (sine, cosine) = (stretched[self.angle] / self.scales()[1]).sin_cos();
        stretched[self.radius] = modulus * cosine - 1.0;
        stretched[self.angle] = modulus * sine;
    }

    /// `matrix` with multiplication by `factor` in the plane, its rows and columns scaled.
    fn with_block(
        &self,
        mut matrix: DMatrix<f64>,
        factor: Complex<f64>,
        rows: [f64; 2],
        columns: [f64; 2],
    ) -> DMatrix<f64> {
        let axes = [self.radius, self.angle];
        let block = [[factor.re, -factor.im], [factor.im, factor.re]];
        for (row, column) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            matrix[(axes[row], axes[column])] = rows[row] * block[row][column] * columns[column];
        }
        matrix
    }

    /// The derivatives of the stretched coordinates in those of the chart.
    pub(super) fn jacobian(&self, place: &[f64]) -> DMatrix<f64> {
        let identity = DMatrix::identity(place.len(), place.len());
        self.with_block(
            identity,
            (self.complex(place) + 1.0).inv(),
            self.scales(),
            [1.0; 2],
        )
    }

    pub(super) fn inverse_jacobian(&self, place: &[f64]) -> DMatrix<f64> {
        let identity = DMatrix::identity(place.len(), place.len());
        self.with_block(
            identity,
            self.complex(place) + 1.0,
            [1.0; 2],
            self.scales().map(f64::recip),
        )
    }

    /// What the change of coordinates adds to Γ_ij^k v^i.
    pub(super) fn turn(&self, place: &[f64], direction: &[f64]) -> DMatrix<f64> {
        let zeros = DMatrix::zeros(place.len(), place.len());
        self.with_block(
            zeros,
            -self.complex(direction) / (self.complex(place) + 1.0),
            [1.0; 2],
            [1.0; 2],
        )
    }

    /// Turns a set of places in the plane into the radial parameter itself and the stretched angle.
    pub(super) fn enclose<E: Enclosure>(&self, place: &mut [E], axes: &[Axis]) {
        // A smooth pole does no more harm to a stretch that just misses it than to one that meets it.
        let extent =
            place[self.radius].real_part().radius() + place[self.angle].real_part().radius();
        let margin = E::within(if E::IS_REAL { NEAR_MISS * extent } else { 0.0 });
        let x = place[self.radius] + E::number(1.0) + margin;
        let y = place[self.angle] + margin;
        let square = x.square() + y.square();
        let share = match self.gap {
            Gap::Radius => E::apply(Func::Sqrt, &[square]),
            Gap::Area => square,
        };

        // The angle is measured from that of the set's middle, to keep clear of the arctangent's cuts.
        let middle = y.real_part().mid().atan2(x.real_part().mid());
        let [sine, cosine] = [middle.sin(), middle.cos()].map(E::number);
        let tangent = (y * cosine - x * sine) * (x * cosine + y * sine).recip();

        place[self.radius] = axes[self.radius].enclose_by_gap(self.side, share);
        place[self.angle] =
            (E::number(middle) + E::apply(Func::Atan, &[tangent])) * E::number(self.radian);
    }
}

impl Space<'_> {
    /// A chart for each end of a range that is a pole of a smooth metric.
    pub(super) fn polar_charts(&self, is_wanted_angle: impl Fn(usize) -> bool) -> Vec<Chart> {
        let n = self.chart.dimension();
        let angles = (0..n)
            .filter(|angle| self.chart.axes[*angle].period().is_some() && is_wanted_angle(*angle));
        let ends = |angle: usize| {
            (0..n).flat_map(move |radius| [-1.0, 1.0].map(|side| (radius, angle, side)))
        };
        angles
            .flat_map(ends)
            .filter_map(|(radius, angle, side)| self.polar_chart(radius, angle, side))
            .collect()
    }

    fn polar_chart(&self, radius: usize, angle: usize, side: f64) -> Option<Chart> {
        let mut chart = self.chart.clone();
        chart.axes[radius] = chart.axes[radius].towards(side);
        let log_gap = chart.axes[radius].gap(side)?.ln();

        let n = chart.dimension();
        let mut places = vec![0.0; 2 * n];
        for (index, share) in APPROACH.iter().enumerate() {
            places[index * n + radius] = side * (log_gap.max(0.0) - share.ln());
        }
        let samples = self.roughened().on(&chart).sample(&places, &[]).ok()?;

        // In stretched coordinates, lengths along the radius and round the circle shrink alike.
        let power = |axis: usize| {
            (samples.unit(0, axis) / samples.unit(1, axis)).log(APPROACH[0] / APPROACH[1])
        };
        let fits = |gap: &Gap| {
            [radius, angle]
                .iter()
                .all(|axis| (power(*axis) - gap.power()).abs() < POWER_SLACK)
        };
        let gap = [Gap::Radius, Gap::Area].into_iter().find(fits)?;

        chart.pole = Some(Pole {
            radius,
            angle,
            side,
            gap,
            radian: chart.axes[angle].period()? / TAU,
        });

        // The tip of a cone looks the same so far, but there the metric depends on the direction of approach.
        let around = |distance: f64| {
            let modulus = (TIP * distance) * (-gap.power() * log_gap.max(0.0)).exp();
            let mut places = vec![0.0; DIRECTIONS.len() * n];
            for (place, direction) in places.chunks_mut(n).zip(DIRECTIONS) {
                place[radius] = modulus * direction.cos() - 1.0;
                place[angle] = modulus * direction.sin();
            }
            places
        };
        self.on(&chart).is_continuous(around).ok()?.then_some(chart)
    }
}
