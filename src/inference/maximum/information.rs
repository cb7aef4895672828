//! The observed information, which is minus the Hessian, from differences of the gradient.
//!
//! The gradient is taken a short way to either side, along each axis of a frame that is orthonormal in the metric. The
//! two sides give the information twice, and how far they differ is the estimate of its error. All lengths are in the
//! metric of one observation.

use nalgebra::{DMatrix, DVector};

/// The distances at which the gradient is probed: the usual one, one for a sharp bend, and one for a noisy gradient.
const PROBES: [f64; 3] = [1e-5, 1e-7, 1e-3];
/// The information is trusted only within this share of the distance that was probed.
const TRUSTED_SHARE: f64 = 0.1;
/// The least observed information, as a share of the expected, that tells a maximum from a level ridge.
const MIN_INFORMATION: f64 = 1e-7;
/// An eigenvalue's sign is settled if it is this many times the estimated error.
const ERROR_MARGIN: f64 = 2.0;

/// Axes that are orthonormal in the metric at a point. In them, the expected information is the identity.
pub(crate) struct OrthonormalFrame {
    /// Each column is one axis, as a change of the parameters. It is L⁻ᵀ, for the Cholesky factor L of the metric.
    pub(super) axes: DMatrix<f64>,
    /// The length of the spacing of doubles there.
    pub(super) resolution: f64,
}

impl OrthonormalFrame {
    /// There is none unless the metric is positive definite.
    pub(crate) fn new(metric: DMatrix<f64>, point: &[f64]) -> Option<Self> {
        let resolution = resolution(&metric, point);
        let axes = metric.cholesky()?.l().transpose().try_inverse()?;
        let is_finite = axes.iter().all(|entry| entry.is_finite());
        is_finite.then_some(Self { axes, resolution })
    }

    pub(super) fn dimension(&self) -> usize {
        self.axes.nrows()
    }

    /// The slopes along the axes.
    pub(super) fn components(&self, gradient: &DVector<f64>) -> DVector<f64> {
        self.axes.tr_mul(gradient)
    }

    /// A gradient's length in the inverse metric, √(∇ᵀg⁻¹∇).
    pub(crate) fn length(&self, gradient: &DVector<f64>) -> f64 {
        self.components(gradient).norm()
    }

    /// The greatest length of a gradient whose components are within `bounds` of zero.
    pub(crate) fn greatest_length(&self, bounds: &DVector<f64>) -> f64 {
        self.axes.abs().tr_mul(bounds).norm()
    }
}

/// The length in the metric of the spacing of doubles at `point`, bounded as ε Σ √g_ii |θ_i|.
pub(super) fn resolution(metric: &DMatrix<f64>, point: &[f64]) -> f64 {
    let spacing =
        |axis: usize| metric[(axis, axis)].abs().sqrt() * point[axis].abs() * f64::EPSILON;
    (0..metric.nrows()).map(spacing).sum()
}

/// The gradient at an offset from some point, if there is one.
pub(super) type GradientNearby<'a> = dyn Fn(&DVector<f64>) -> Option<DVector<f64>> + 'a;

/// What the information at a point is estimated from.
pub(super) struct Differences<'a> {
    pub frame: &'a OrthonormalFrame,
    pub gradient: &'a GradientNearby<'a>,
    /// The gradient at no offset.
    pub centre: &'a DVector<f64>,
    /// The length by which rounding may change an offset.
    pub resolution: f64,
}

/// The observed information in an [`OrthonormalFrame`].
pub(super) struct ObservedInformation {
    pub matrix: DMatrix<f64>,
    /// The estimated norm of its error.
    pub error: f64,
    /// The least eigenvalue of its symmetric part.
    pub least_eigenvalue: f64,
    pub least_eigenvector: DVector<f64>,
    /// How far from the point it is trusted.
    pub trusted_length: f64,
}

impl Differences<'_> {
    /// The information from the first distance that settles the sign of its least eigenvalue.
    pub(super) fn information(&self) -> Option<ObservedInformation> {
        let is_settled = |found: &ObservedInformation| {
            found.least_eigenvalue.abs() > ERROR_MARGIN * found.error + MIN_INFORMATION
        };
        let mut estimates = PROBES.into_iter().filter_map(|probe| self.central(probe));
        estimates.find(is_settled)
    }

    /// Minus the Hessian in the frame, by a difference of the gradient over this signed `distance` along each axis.
    fn one_sided(&self, distance: f64) -> Option<DMatrix<f64>> {
        let mut columns = Vec::new();
        for axis in self.frame.axes.column_iter() {
            let fall = self.centre - (self.gradient)(&(axis * distance))?;
            columns.push(self.frame.components(&fall) / distance);
        }
        Some(DMatrix::from_columns(&columns))
    }

    /// The mean of the forward and backward differences. Its error is their disagreement, plus the offsets' rounding.
    fn central(&self, probe: f64) -> Option<ObservedInformation> {
        let forward = self.one_sided(probe)?;
        let backward = self.one_sided(-probe)?;

        let matrix = (&forward + &backward) / 2.0;
        let error = (forward - backward).norm() + matrix.norm() * self.resolution / probe;
        if !error.is_finite() {
            return None;
        }

        let eigen = ((&matrix + matrix.transpose()) / 2.0).symmetric_eigen();
        let (index, least_eigenvalue) = eigen.eigenvalues.argmin();
        Some(ObservedInformation {
            matrix,
            error,
            least_eigenvalue,
            least_eigenvector: eigen.eigenvectors.column(index).into(),
            trusted_length: TRUSTED_SHARE * probe,
        })
    }
}

/// Whether `gradient` has a zero beside no offset, and points towards it from all sides, as it does at a maximum.
pub(crate) fn is_attracting(frame: &OrthonormalFrame, gradient: &GradientNearby<'_>) -> bool {
    let Some(centre) = gradient(&DVector::zeros(frame.dimension())) else {
        return false;
    };
    let differences = Differences {
        frame,
        gradient,
        centre: &centre,
        resolution: frame.resolution,
    };

    // Newton's step is no longer than the gradient over the least eigenvalue.
    differences.information().is_some_and(|found| {
        found.least_eigenvalue > 0.0
            && frame.length(&centre) < found.trusted_length * found.least_eigenvalue
    })
}

#[cfg(test)]
mod tests {
    use nalgebra::{dmatrix, dvector};

    use super::*;

    #[test]
    fn only_a_strict_maximum_attracts() {
        let frame = OrthonormalFrame::new(dmatrix![4.0, 1.0; 1.0, 2.0], &[1.0, 1.0]).unwrap();
        let attracts = |gradient: fn(f64, f64) -> DVector<f64>| {
            is_attracting(&frame, &|offset| Some(gradient(offset[0], offset[1])))
        };

        assert!(attracts(|x, y| dvector![-x, -3.0 * y]));
        assert!(!attracts(|x, y| dvector![-x, y]), "a saddle");
        assert!(!attracts(|x, y| dvector![-x - y, -x - y]), "a ridge");
        assert!(!attracts(|x, y| dvector![-x, -y * y]), "an inflection");
        assert!(!attracts(|x, y| dvector![0.01 - x, -y]), "a slope");
    }
}
