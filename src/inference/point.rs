//! Points of a model as a search holds them: the parameters and then the constants, as doubles.

use nalgebra::{DMatrix, DVector};

use crate::data::Design;
use crate::definition::{Domain, Point};
use crate::engine::{Engine, Method};
use crate::error::Result;
use crate::expr::printer::rounded;
use crate::geometry::{Part, Query};

/// A metric that only steers a search needs no smaller relative error than this.
const ROUGH_TOLERANCE: f64 = 1e-5;
/// The significant digits in which a message gives the place where a search ended.
pub(super) const SHOWN_DIGITS: usize = 6;

/// `point` after `step` in its parameters, with periodic ones brought back into their ranges.
pub(super) fn moved(domain: &Domain, point: &[f64], step: &DVector<f64>) -> Vec<f64> {
    let changes = step.iter().chain(std::iter::repeat(&0.0));
    let sums = point.iter().zip(changes).map(|(own, change)| own + change);
    domain.wrapped(sums.collect())
}

/// The vector of `dimension` components that is `size` along `axis`, and zero along the others.
pub(super) fn along_axis(dimension: usize, axis: usize, size: f64) -> DVector<f64> {
    let mut vector = DVector::zeros(dimension);
    vector[axis] = size;
    vector
}

/// A point at which a search ended, in as many digits as are worth reading.
pub(super) fn describe(domain: &Domain, point: &[f64]) -> String {
    let shown = point.iter().map(|value| rounded(*value, SHOWN_DIGITS));
    domain.describe(&shown.collect::<Vec<_>>())
}

/// The metric at `point`, accurately enough to steer by.
pub(super) fn rough_metric(
    engine: &Engine,
    point: &[f64],
    design: Option<&Design>,
) -> Result<DMatrix<f64>> {
    let point = Point::new(point);
    let query = Query {
        design,
        is_rough: true,
        tolerance: ROUGH_TOLERANCE,
        ..Query::new(&[Part::METRIC], &point)
    };
    Ok(engine.values(&query, Method::Auto)?.tensors[0].matrix())
}
