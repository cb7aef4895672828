//! The test of a maximum at a kink, such as a median. The gradient does not vanish there, and there is no Hessian.
//!
//! All lengths are in the metric of one observation.

use nalgebra::{DMatrix, DVector};

use super::candidate::{Candidate, Maximum};
use super::information::OrthonormalFrame;
use super::objective::Objective;
use crate::inference::optimiser::noise_in;

/// The distances at which a kink is probed. A median can be level as far as the next datum.
const PROBES: [f64; 7] = [1e-7, 1e-5, 1e-3, 0.03, 0.3, 1.5, 6.0];
/// Where the spacing of doubles is longer than this, what looks like a kink may be a spike that falls between them.
const MAX_RESOLUTION: f64 = 1e-4;

/// The radius of the ball in which the ellipsoid method starts.
const BALL_RADIUS: f64 = 0.05;
/// If it ends further than this from the centre, the maximum may lie outside the ball.
const BALL_INTERIOR: f64 = 0.04;
/// Each axis shrinks by a factor of e in 2n(n + 1) cuts, so this many times n(n + 1) reach the spacing of doubles.
const CUTS: usize = 70;

/// The maximum at or beside `candidate`, if the objective falls from there on both sides of each axis of `frame`.
pub(super) fn maximum_at_kink(
    objective: &Objective<'_>,
    candidate: &Candidate,
    frame: &OrthonormalFrame,
) -> Option<Maximum> {
    if frame.resolution > MAX_RESOLUTION {
        return None;
    }

    let point = if candidate.has_converged() {
        candidate.point.clone()
    } else {
        ellipsoid_method(objective, &candidate.point, frame)?
    };
    let value = objective.value_at(&point)?;
    if value < candidate.value - noise_in(value) {
        return None;
    }

    for axis in frame.axes.column_iter() {
        for side in [1.0, -1.0] {
            if !falls_along(objective, &point, value, &(axis * side)) {
                return None;
            }
        }
    }
    Some(Maximum {
        point,
        value,
        residue: Vec::new(),
    })
}

/// Whether the objective falls from its `value` at `point` along `direction`, without first rising.
fn falls_along(
    objective: &Objective<'_>,
    point: &[f64],
    value: f64,
    direction: &DVector<f64>,
) -> bool {
    for probe in PROBES {
        let Some(there) = objective.value_at(&objective.moved(point, &(direction * probe))) else {
            break;
        };
        if (there - value).abs() > noise_in(value) {
            return there < value;
        }
    }
    false
}

/// The maximum in a small ball about `point`, by the ellipsoid method (Yudin and Nemirovski, 1976; Shor, 1977).
///
/// Where the objective is concave, it is lower everywhere behind the gradient at the centre. Each cut discards that
/// half of the ellipsoid, and takes the least ellipsoid around the other half.
fn ellipsoid_method(
    objective: &Objective<'_>,
    point: &[f64],
    frame: &OrthonormalFrame,
) -> Option<Vec<f64>> {
    let dimension = frame.dimension();
    let n = dimension as f64;
    let factor_along_cut = n / (n + 1.0);
    let factor_across_cut = if dimension == 1 {
        1.0
    } else {
        n / (n * n - 1.0).sqrt()
    };

    // In the frame, the ellipsoid is `centre` + `shape` × the unit ball.
    let mut centre = DVector::zeros(dimension);
    let mut shape = DMatrix::identity(dimension, dimension) * BALL_RADIUS;
    let point_at = |centre: &DVector<f64>| objective.moved(point, &(&frame.axes * centre));

    for _ in 0..CUTS * dimension * (dimension + 1) {
        let gradient = frame.components(&objective.at(&point_at(&centre))?.gradient);
        let Some(normal) = shape.tr_mul(&gradient).try_normalize(0.0) else {
            break;
        };

        let reach = &shape * &normal;
        centre += &reach / (n + 1.0);
        shape = &shape * factor_across_cut
            + reach * normal.transpose() * (factor_along_cut - factor_across_cut);
    }
    (centre.norm() < BALL_INTERIOR).then(|| point_at(&centre))
}
