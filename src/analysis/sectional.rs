//! The curvature of one tangent plane.

use nalgebra::DVector;

use crate::engine::Request;
use crate::error::{Error, Result};
use crate::geometry::Quantity;

/// The least squared sine of the angle between the vectors. Their area comes from a difference, which below this has
/// lost too many digits.
const LEAST_SQUARED_SINE: f64 = 1e-6;

/// R(X, Y, Y, X)/(|X|²|Y|² − ⟨X, Y⟩²), for the request's α.
pub(crate) fn sectional_curvature(request: &Request, x: &[f64], y: &[f64]) -> Result<f64> {
    let x = request.vector(x)?;
    let y = request.vector(y)?;
    let tensors = request.tensors(&[Quantity::Metric, Quantity::Riemann])?;
    let metric = tensors[0].matrix();
    let riemann = &tensors[1];

    let inner = |a: &DVector<f64>, b: &DVector<f64>| a.dot(&(&metric * b));
    let squared_lengths = inner(&x, &x) * inner(&y, &y);
    let squared_area = squared_lengths - inner(&x, &y).powi(2);
    if squared_area <= LEAST_SQUARED_SINE * squared_lengths {
        return Err(Error::input(
            "the two vectors are parallel, or nearly so, and span no plane",
        ));
    }

    // R is antisymmetric in its first two indices, so each pair i < j stands for both orders.
    let mut total = 0.0;
    for at in Quantity::Riemann.shape().distinct(x.len()) {
        let [i, j, k, l] = [at[0], at[1], at[2], at[3]];
        total += riemann.get(&at) * (x[i] * y[j] - x[j] * y[i]) * y[k] * x[l];
    }
    Ok(total / squared_area)
}
