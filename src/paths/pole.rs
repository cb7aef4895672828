//! A pole of the user's coordinates: an end of one range at which a periodic coordinate's circle shrinks to a point.
//!
//! The model may be smooth there, as a sphere is. A path that passes over or near it is followed in a plane, in which
//! the radius and the angle are polar coordinates. As a complex number z, the plane has the path's start at 0 and the
//! pole at −1, and log(1 + z) gives the stretched coordinates.

use nalgebra::{Complex, DMatrix};

use super::axis::{Axis, Side};
use crate::expr::Func;
use crate::tape::enclosure::Enclosure;

/// A set of places is taken to meet the pole if it misses by this share of its size. A smooth pole does no more harm
/// to a curve that just misses it than to one that meets it.
const NEAR_MISS: f64 = 0.01;

/// What the distance from the end of the range measures.
#[derive(Clone, Copy, Debug)]
pub(super) enum Gap {
    Radius,
    /// The square of a radius, as an area or an energy is.
    Area,
}

impl Gap {
    /// The power of it that is a radius.
    pub(super) fn power(self) -> f64 {
        match self {
            Self::Radius => 1.0,
            Self::Area => 0.5,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Pole {
    /// The axis that acts as a radius. In the plane it holds Re z.
    pub radius: usize,
    /// The periodic axis. In the plane it holds Im z.
    pub angle: usize,
    /// The end of the radius's range at which the pole lies.
    pub side: Side,
    pub gap: Gap,
    /// The periodic parameter's change in one radian.
    pub radian: f64,
}

impl Pole {
    pub(super) fn holds(&self, axis: usize) -> bool {
        axis == self.radius || axis == self.angle
    }

    /// The change of the stretched radius when Re log(1 + z) grows by one.
    fn radial_scale(&self) -> f64 {
        -self.side.sign() / self.gap.power()
    }

    /// The part of a vector that lies in the plane.
    fn complex(&self, vector: &[f64]) -> Complex<f64> {
        Complex::new(vector[self.radius], vector[self.angle])
    }

    /// 1 + z.
    fn offset_from_pole(&self, place: &[f64]) -> Complex<f64> {
        self.complex(place) + 1.0
    }

    /// Turns a place in the plane into stretched coordinates.
    pub(super) fn to_polar(&self, place: &mut [f64]) {
        let w = self.offset_from_pole(place);
        place[self.radius] = self.radial_scale() * w.re.hypot(w.im).ln();
        place[self.angle] = self.radian * w.im.atan2(w.re);
    }

    /// The inverse of [`Pole::to_polar`].
    pub(super) fn to_plane(&self, stretched: &mut [f64]) {
        let modulus = (stretched[self.radius] / self.radial_scale()).exp();
        let (sine, cosine) = (stretched[self.angle] / self.radian).sin_cos();
        stretched[self.radius] = modulus * cosine - 1.0;
        stretched[self.angle] = modulus * sine;
    }

    /// `matrix`, with its block in the plane replaced by multiplication by `factor`.
    fn with_block(&self, mut matrix: DMatrix<f64>, factor: Complex<f64>) -> DMatrix<f64> {
        matrix[(self.radius, self.radius)] = factor.re;
        matrix[(self.radius, self.angle)] = -factor.im;
        matrix[(self.angle, self.radius)] = factor.im;
        matrix[(self.angle, self.angle)] = factor.re;
        matrix
    }

    /// The derivatives of the stretched coordinates in those of the plane.
    pub(super) fn jacobian(&self, place: &[f64]) -> DMatrix<f64> {
        let identity = DMatrix::identity(place.len(), place.len());
        let mut jacobian = self.with_block(identity, self.offset_from_pole(place).inv());
        for column in [self.radius, self.angle] {
            jacobian[(self.radius, column)] *= self.radial_scale();
            jacobian[(self.angle, column)] *= self.radian;
        }
        jacobian
    }

    pub(super) fn inverse_jacobian(&self, place: &[f64]) -> DMatrix<f64> {
        let identity = DMatrix::identity(place.len(), place.len());
        let mut inverse = self.with_block(identity, self.offset_from_pole(place));
        for row in [self.radius, self.angle] {
            inverse[(row, self.radius)] *= self.radial_scale().recip();
            inverse[(row, self.angle)] *= self.radian.recip();
        }
        inverse
    }

    /// What the change of coordinates adds to Γ_ij^k v^i, where v is `direction`: multiplication by −v/(1 + z), since
    /// the second derivative of log(1 + z) over its first is −1/(1 + z).
    pub(super) fn connection_form(&self, place: &[f64], direction: &[f64]) -> DMatrix<f64> {
        let zeros = DMatrix::zeros(place.len(), place.len());
        self.with_block(
            zeros,
            -self.complex(direction) / self.offset_from_pole(place),
        )
    }

    /// Turns a set of places in the plane into the radial parameter itself and the stretched angle.
    pub(super) fn enclose<E: Enclosure>(&self, place: &mut [E], axes: &[Axis]) {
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
        place[self.radius] = axes[self.radius].enclose_by_gap(self.side, share);

        // The angle is measured from that of the set's middle, to keep clear of the arctangent's cuts.
        let middle = y.real_part().mid().atan2(x.real_part().mid());
        let sine = E::number(middle.sin());
        let cosine = E::number(middle.cos());
        let tangent = (y * cosine - x * sine) * (x * cosine + y * sine).recip();
        place[self.angle] =
            (E::number(middle) + E::apply(Func::Atan, &[tangent])) * E::number(self.radian);
    }
}
