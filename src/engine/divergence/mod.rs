//! The divergence between two points of a model, as a number and as a formula.
//!
//! A [`pair`] of points has a [`numeric`] value. For a distribution, the two supports are cut into [`cell`]s by their
//! [`overlap`], each [`mass`] is checked or divided out, each [`integral`] is summed over the cells, and the divergence
//! [`between`] the two is a function of those integrals.
//!
//! The algebra gives a [`draft`] of a closed form, which is compared with those numbers to become a [`formula`]. That
//! gives the value in turn, where quadrature cannot. Both start from the model's [`terms`].

mod between;
mod cell;
mod draft;
mod formula;
mod integral;
mod mass;
mod numeric;
mod overlap;
mod pair;
mod terms;

pub(crate) use draft::draft_divergence;
pub use formula::DivergenceFormula;
pub(crate) use formula::divergence_formula;

use self::numeric::{numeric_divergence, value_of_formula};
use self::pair::Pair;
use super::Engine;
use crate::definition::{Point, Source};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::geometry::Query;

/// D(from‖to), which may be infinite. A point may be at an end of the ranges, if a distribution exists there.
pub(crate) fn divergence(engine: &Engine, from: &Point, to: &Point) -> Result<f64> {
    let definition = &*engine.definition;
    let domain = &definition.domain;
    for point in [from, to] {
        if definition.distribution().is_none() {
            domain.check(point)?;
        }
        domain.active_inequalities(point)?;
    }
    let pair = Pair::checked(domain, from, to)?;
    for point in [from, to] {
        if domain.is_interior(point) {
            check_is_divergence(engine, point)?;
        }
    }

    let value = match numeric_divergence(engine, pair) {
        Err(error) if matches!(error.kind(), ErrorKind::NotComputed | ErrorKind::Limit) => {
            by_formula(engine, pair).unwrap_or(Err(error))?
        }
        found => found?,
    };

    if value < 0.0 && matches!(definition.source, Source::Potential(_)) {
        return Err(Error::nonexistent(
            "the potential is not convex between these points, so it has no divergence",
        ));
    }
    Ok(value)
}

/// Refuses two points that are outside the ranges or differ in their constants, and a model with covariates.
pub(crate) fn check_pair(engine: &Engine, from: &Point, to: &Point) -> Result<()> {
    let domain = &engine.definition.domain;
    domain.check(from)?;
    domain.check(to)?;
    Pair::checked(domain, from, to).map(drop)
}

/// Refuses a formula that is shown to be no divergence at `point`. KL is known to be one.
fn check_is_divergence(engine: &Engine, point: &Point) -> Result<()> {
    let is_rough = match &engine.definition.source {
        Source::Distribution(_, functional) if functional.is_kl() => return Ok(()),
        Source::Distribution(..) => true,
        _ => false,
    };
    let query = Query {
        is_rough,
        ..Query::new(&[], point)
    };

    match engine.check_soundness(&query) {
        Err(error) if error.cause() == Some(Cause::NoDivergence) => Err(error),
        _ => Ok(()),
    }
}

/// The value of the closed form, if there is one that holds at these points.
fn by_formula(engine: &Engine, pair: Pair<'_>) -> Option<Result<f64>> {
    let definition = &*engine.definition;
    let domain = &definition.domain;
    let is_regular =
        |point: &Point| domain.is_interior(point) && definition.filled_at(point).is_ok();
    if !is_regular(pair.from) || !is_regular(pair.to) {
        return None;
    }

    let closed = divergence_formula(engine).ok()??;
    let where_it_holds = domain
        .paired()
        .narrowed(closed.inequalities().iter().cloned());
    where_it_holds.check(&pair.as_one_point()).ok()?;
    Some(value_of_formula(definition, &closed.formula, pair))
}
