//! What the numeric route gives for an exported function, at one point.

use crate::data::Design;
use crate::definition::Point;
use crate::engine::verify::{ALLOWED, Target};
use crate::engine::{Engine, Method};
use crate::error::{Error, Result};
use crate::export::functions::Function;
use crate::expr::Expr;
use crate::geometry::{Indices, Part, Quantity, Query};

/// The accuracy asked of the numbers, which leaves room for a sum of them to be within what a formula may be off by.
const TOLERANCE: f64 = 1e-8;

/// The distinct entries of a `function` of the parameters alone, for a number `alpha`.
///
/// Derivatives come from Levi-Civita's connection: ∂_k g_ij = Γ_kij + Γ_kji, and ∂_k log √det g = Γ_kj^j.
pub(super) fn targets(
    engine: &Engine,
    function: Function,
    alpha: &Expr,
    point: &Point,
    design: Option<&Design>,
) -> Result<Vec<Target>> {
    let levi_civita = Expr::from(0);
    let (quantity, alpha) = match function {
        Function::MetricDerivatives => (Quantity::GammaAlpha, &levi_civita),
        Function::LogJeffreysGradient => (Quantity::Christoffel, &levi_civita),
        _ => (function.basis(), alpha),
    };
    let parts = [Part::Quantity(quantity)];
    let query = Query {
        alpha,
        design,
        tolerance: TOLERANCE,
        ..Query::new(&parts, point)
    };
    let values = engine.values(&query, Method::Numeric)?;

    let n = engine.definition.domain.dimension;
    let tensor = &values.tensors[0];
    let target = |at: Indices| {
        let value = match (function, &at[..]) {
            (Function::MetricDerivatives, &[i, j, k]) => tensor[[k, i, j]] + tensor[[k, j, i]],
            (Function::LogJeffreysGradient, &[k]) => (0..n).map(|j| tensor[[k, j, j]]).sum(),
            (Function::LogJeffreys, _) => tensor[[]].ln(),
            _ => *tensor.get(&at),
        };
        Target::within(ALLOWED, value, function.natural_size(&at, &values.units))
    };

    let targets: Vec<Target> = function.shape().distinct(n).map(target).collect();
    if targets.iter().any(|target| !target.value.is_finite()) {
        return Err(Error::nonexistent(format!(
            "`{function}` does not exist, because the metric is singular"
        )));
    }
    Ok(targets)
}
