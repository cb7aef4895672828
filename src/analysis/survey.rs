//! Where the analyses look for counterexamples, and how they ask for numbers there.

use crate::budget;
use crate::engine::verify::{Precision, Space, Survey, Trial};
use crate::engine::{Engine, Method};
use crate::error::{ErrorKind, Result};
use crate::expr::Expr;
use crate::geometry::{Part, Quantity, Query, Tensor, Values};
use crate::real::{Ball, Real};

pub(super) const RIEMANN: Part = Part::Quantity(Quantity::Riemann);
pub(super) const SCALAR: Part = Part::Quantity(Quantity::ScalarCurvature);

/// The relative accuracy of [`rough_query`]. It is far finer than any difference that its numbers are asked to tell.
const ROUGH_TOLERANCE: f64 = 1e-8;

/// `None` for what could not be computed, where an analysis can do without it. Any other refusal stands, since it is
/// about the model or the caller.
pub(super) fn if_computed<T>(result: Result<T>) -> Result<Option<T>> {
    budget::check()?;
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == ErrorKind::NotComputed => Ok(None),
        Err(error) => Err(error),
    }
}

/// The part of the ranges where the metric and the connections have integrals that converge, as far as is known.
pub(super) fn regular_space(engine: &Engine) -> Space {
    let conditions = match engine.formulas(&Quantity::DEFAULT.map(Part::Quantity), &0.into()) {
        Ok(derived) => derived.conditions[..derived.integral_conditions].to_vec(),
        Err(_) => Vec::new(),
    };
    Space::of(&engine.definition.domain.narrowed(conditions))
}

/// Points of `space` in every branch of the model, beside its narrow features, and where its density may be negative.
pub(super) fn model_survey<'s>(engine: &Engine, space: &'s Space) -> Result<Survey<'s>> {
    let definition = &engine.definition;
    let typed = definition.source.cloned_expressions();

    let survey = Survey::new(space, space.model_switches(definition, &[]))?.near_centres(&typed);
    Ok(match definition.distribution() {
        Some(distribution) => survey.with_negative_density(distribution),
        None => survey,
    })
}

/// A query for a search, which can try another point sooner than pay for more precision.
pub(super) fn rough_query<'q>(trial: &'q Trial<'_>, parts: &'q [Part]) -> Query<'q> {
    Query {
        is_rough: trial.precision == Precision::Double,
        tolerance: ROUGH_TOLERANCE,
        ..trial.query(parts)
    }
}

/// Rough numbers for one part, by whichever route is faster.
pub(super) fn rough_values(
    engine: &Engine,
    trial: &Trial<'_>,
    part: Part,
    alpha: &Expr,
) -> Result<Values> {
    let parts = [part];
    let query = Query {
        alpha,
        ..rough_query(trial, &parts)
    };
    engine.values(&query, Method::Auto)
}

/// The `N` tensors of `values` as balls, so that formulas over any field apply to them.
pub(super) fn as_balls<const N: usize>(values: &Values) -> [Tensor<Ball>; N] {
    std::array::from_fn(|index| values.tensors[index].map(|value| Ball::exact(*value)))
}
