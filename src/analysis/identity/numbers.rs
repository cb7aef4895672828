//! Tests of the identities at one point. They use the numeric route, so that no derived formula enters them.

use nalgebra::DMatrix;

use super::residuals::{self, CONNECTIONS, Curvature, Residual};
use crate::analysis::survey::{RIEMANN, SCALAR, as_balls};
use crate::definition::Point;
use crate::engine::Engine;
use crate::engine::verify::Trial;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::expr::printer::{decimal, rounded};
use crate::geometry::{Part, Query, Tensor, Values};
use crate::real::{Ball, Real};

/// How far from zero a residual may be, against its natural size. It allows for the error of finite differences.
const RESIDUAL: f64 = 1e-6;
/// The significant digits with which a larger one is reported.
const DIGITS: usize = 3;
/// The step of a finite difference, against the scale of its coordinate. Its truncation error is about STEP⁴, and it
/// magnifies the metric's own error by 1/STEP.
const STEP: f64 = 1e-3;
/// A coordinate's size counts as at least this in its scale, so that the step does not vanish near zero.
const LEAST_SIZE: f64 = 0.1;

pub(super) fn soundness(engine: &Engine, trial: &Trial<'_>) -> Result<()> {
    engine
        .check_soundness(&trial.query(&[]))
        .map_err(as_refutation)
}

/// Quadrature refuses a connection unless Bartlett's identities hold, so it is enough to ask for one.
pub(super) fn bartlett(engine: &Engine, trial: &Trial<'_>) -> Result<()> {
    values_at(engine, trial, &[Part::GAMMA]).map_err(as_refutation)?;
    Ok(())
}

pub(super) fn definiteness(engine: &Engine, trial: &Trial<'_>) -> Result<()> {
    let values = values_at(engine, trial, &[Part::METRIC])?;
    values.signature.require_definite().map_err(as_refutation)
}

/// Tests ∂_i g_jk = Γ_ijk + Γ̃_ikj, with the left side from finite differences.
pub(super) fn duality(engine: &Engine, trial: &Trial<'_>) -> Result<()> {
    let values = values_at(engine, trial, &CONNECTIONS)?;

    // A coordinate's scale is the change that has unit length, or its own size if that is less.
    let mut slopes = Vec::new();
    for axis in 0..engine.definition.domain.dimension {
        let unit_length = (-values.units[axis]).exp2();
        let size = trial.point.values[axis].abs().max(LEAST_SIZE);
        let step = STEP * unit_length.min(size);
        slopes.push(metric_slope(engine, trial, axis, step)?);
    }

    let [gamma, dual, _] = as_balls(&values);
    let slope = |i: usize, j: usize, k: usize| Ball::exact(slopes[i][(j, k)]);
    require_small(&residuals::duality(&gamma, &dual, slope), &values)
}

pub(super) fn cubic_symmetry(engine: &Engine, trial: &Trial<'_>) -> Result<()> {
    let values = values_at(engine, trial, &CONNECTIONS)?;
    let [gamma, dual, cubic] = as_balls(&values);
    require_small(&residuals::cubic_symmetry(&gamma, &dual, &cubic), &values)
}

/// At α = ±1/2. At 0 the two connections are the same, and at ±1 both are often flat.
pub(super) fn dual_curvature(engine: &Engine, trial: &Trial<'_>) -> Result<()> {
    let at_alpha = |alpha: Expr| {
        let query = Query {
            alpha: &alpha,
            ..trial.query(&[RIEMANN, SCALAR])
        };
        engine.numeric_values(&query, trial.ladder())
    };
    let curvature = |values: &Values| {
        let [riemann, scalar] = as_balls(values);
        Curvature { riemann, scalar }
    };

    let own = at_alpha(Expr::fraction(1, 2))?;
    let dual = at_alpha(Expr::fraction(-1, 2))?;
    let residuals = residuals::dual_curvature(&curvature(&own), &curvature(&dual));
    require_small(&residuals, &own)
}

fn values_at(engine: &Engine, trial: &Trial<'_>, parts: &[Part]) -> Result<Values> {
    engine.numeric_values(&trial.query(parts), trial.ladder())
}

/// Where the statement is that something exists, a proof that it does not is a counterexample.
fn as_refutation(error: Error) -> Error {
    if error.kind() == ErrorKind::DoesNotExist {
        Error::new(ErrorKind::Disagreement, error.message())
    } else {
        error
    }
}

/// Refutes the identity if a residual is large against both its natural size and the entries of `values`.
fn require_small(residuals: &[Residual<Ball>], values: &Values) -> Result<()> {
    let entries = values.tensors.iter().flat_map(Tensor::entries);
    let largest = entries.fold(0.0, |largest: f64, entry| largest.max(entry.abs()));

    for Residual { value, indices } in residuals {
        let log2_size: f64 = indices.iter().map(|index| values.units[*index]).sum();
        if value.mid().abs() > RESIDUAL * log2_size.exp2().max(largest) {
            let message = format!("it fails by {}", decimal(rounded(value.mid(), DIGITS)));
            return Err(Error::new(ErrorKind::Disagreement, message));
        }
    }
    Ok(())
}

/// The derivative of the metric along one axis, by central differences of fourth order: (8 (g₁ − g₋₁) − (g₂ −
/// g₋₂))/(12 h), where g_k is the metric k steps h away.
fn metric_slope(
    engine: &Engine,
    trial: &Trial<'_>,
    axis: usize,
    step: f64,
) -> Result<DMatrix<f64>> {
    let metric = |steps: f64| -> Result<DMatrix<f64>> {
        let mut moved = trial.point.values.clone();
        moved[axis] += steps * step;
        let query = Query {
            point: &Point::new(moved),
            ..trial.query(&[Part::METRIC])
        };
        Ok(engine.numeric_values(&query, trial.ladder())?.tensors[0].matrix())
    };
    Ok(((metric(1.0)? - metric(-1.0)?) * 8.0 - metric(2.0)? + metric(-2.0)?) / (12.0 * step))
}
