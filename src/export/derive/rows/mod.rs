//! The geometry of a model with covariates: of one row, or of a whole design.
//!
//! A design's primitive arrays are means over its rows. [`primitives`] gives each entry at one row, as a weight times
//! covariates, and a [`Mean`] turns that into sums. The inverse and the determinant come from the LDLᵀ factors of the
//! metric, and nothing is simplified from there on. [`check`] compares the result with the numeric route, and
//! [`rank`] refuses a stored design that has no inverse.

mod check;
mod mean;
mod primitives;
mod rank;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::check::compare_on_a_design;
use self::mean::{Mean, is_whole};
use self::primitives::Primitives;
use self::rank::require_independent_columns;
use super::ldl::Ldl;
use super::pullback::Pullback;
use super::scales::scales;
use super::{Formulas, tensors, unexportable};
use crate::budget;
use crate::data::Design;
use crate::engine::{Engine, Evidence};
use crate::error::{Cause, Error, Result};
use crate::export::functions::Function;
use crate::export::operand::grouped;
use crate::expr::Expr;
use crate::geometry::symbolic::Completion;
use crate::geometry::{Geometry, Part, Quantity, Tensor};

/// In more parameters, a contraction with the inverse metric is compared with numbers only through its factors.
const MAX_COMPARED_WHOLE: usize = 6;

/// The formulas of a `function` of the parameters: for `design`, if there is one.
///
/// Without one they are those of a single row, unless the function inverts a metric that is then singular. In that case
/// the caller is to pass the design.
pub(super) fn formulas(
    engine: &Engine,
    function: Function,
    alpha: &Expr,
    design: Option<&Design>,
    completion: Completion,
) -> Result<Formulas> {
    let domain = &engine.definition.domain;
    let inverts_metric = Part::Quantity(function.basis()).inverts_metric();

    Pullback::with(engine, |pullback| {
        let is_smaller = pullback.rank() < domain.dimension;
        if design.is_none()
            && !is_smaller
            && (inverts_metric || std::ptr::eq(pullback.smaller, engine))
            && let Some(formulas) = of_one_row(engine, function, alpha, completion)?
        {
            return Ok(formulas);
        }

        let mean = match design {
            Some(design) => Mean::stored(&engine.definition, design, alpha),
            None if inverts_metric => Ok(Mean::arguments(domain)),
            None => Ok(Mean::one_row(domain)),
        };
        let mean = mean.map_err(|error| unexportable(function, error))?;
        if mean.rows.is_some() {
            require_size(function, domain.dimension)?;
        }
        if inverts_metric && let Some(design) = design {
            require_independent_columns(pullback, design)
                .map_err(|error| unexportable(function, error))?;
        }

        verified(engine, pullback, function, alpha, &mean, design, completion)
    })
}

/// The formulas of a `function` that inverts the metric, by elimination on that with nothing simplified.
pub(super) fn unsimplified(
    engine: &Engine,
    function: Function,
    alpha: &Expr,
    completion: Completion,
) -> Result<Formulas> {
    let domain = &engine.definition.domain;
    require_size(function, domain.dimension)?;
    verified(
        engine,
        &Pullback::itself(engine)?,
        function,
        alpha,
        &Mean::one_row(domain),
        None,
        completion,
    )
}

/// The formulas for the rows of `mean`, once they have been compared with the numeric route.
fn verified(
    engine: &Engine,
    pullback: &Pullback<'_>,
    function: Function,
    alpha: &Expr,
    mean: &Mean,
    stored: Option<&Design>,
    completion: Completion,
) -> Result<Formulas> {
    let primitives = Primitives::derive(pullback, function, alpha, completion)?;
    let mut formulas = assemble(&primitives, function, alpha, mean)?;
    let compare = |own: Function, formulas: &Formulas| {
        compare_on_a_design(engine, &primitives, own, alpha, formulas, stored)
    };

    // On many rows the numeric route may be too slow to give a connection, though it gives the two factors.
    let lower = lowered(function);
    let mut evidence = Evidence::Consistent;
    if lower.is_none() || pullback.whole.dimension <= MAX_COMPARED_WHOLE {
        evidence = compare(function, &formulas)?;
    }
    if let Some(lower) = lower
        && evidence == Evidence::Consistent
    {
        let factor = |own: Function| compare(own, &assemble(&primitives, own, alpha, mean)?);
        evidence = factor(Quantity::InverseMetric.into())?.min(factor(lower)?);
    }

    formulas.evidence = formulas.evidence.min(evidence);
    Ok(formulas)
}

/// The array whose contraction with the inverse metric is `function`, if it is one.
fn lowered(function: Function) -> Option<Function> {
    match function {
        Function::LogJeffreysGradient => Some(Function::MetricDerivatives),
        Function::Quantity(Quantity::Christoffel) => Some(Quantity::GammaAlpha.into()),
        Function::Quantity(Quantity::Bias) => Some(Quantity::GammaDual.into()),
        _ => None,
    }
}

/// The formulas of the model as it was typed, unless they need the inverse of a metric that is always singular.
fn of_one_row(
    engine: &Engine,
    function: Function,
    alpha: &Expr,
    completion: Completion,
) -> Result<Option<Formulas>> {
    if Part::Quantity(function.basis()).inverts_metric() {
        let inverse = [Part::Quantity(Quantity::InverseMetric)];
        match engine.formulas(&inverse, &0.into()) {
            Err(error) if error.cause() == Some(Cause::Singular) => return Ok(None),
            _ => {}
        }
    }
    tensors::formulas(engine, function, alpha, completion).map(Some)
}

/// Refuses a `function` that would be too long in `n` parameters.
fn require_size(function: Function, n: usize) -> Result<()> {
    // At each of these the code has a few megabytes, which take a compiler minutes to optimise.
    let most = match function {
        Function::Quantity(Quantity::Metric | Quantity::Entropy) => 100,
        Function::Quantity(Quantity::InverseMetric | Quantity::Volume) | Function::LogJeffreys => {
            40
        }
        Function::Quantity(Quantity::Christoffel) => 12,
        Function::Quantity(Quantity::Ricci | Quantity::ScalarCurvature) => 8,
        Function::Quantity(Quantity::Riemann) => 7,
        _ => 24,
    };
    if n <= most {
        return Ok(());
    }

    let message = format!("for a design it is limited to {most} parameters, and the model has {n}");
    Err(unexportable(function, Error::limit(message)))
}

/// The formulas of `function`, from the means of the primitive arrays.
fn assemble(
    primitives: &Primitives<'_>,
    function: Function,
    alpha: &Expr,
    mean: &Mean,
) -> Result<Formulas> {
    let n = primitives.pullback.whole.dimension;
    let metric = primitives.metric(mean);
    let inverts_metric = Part::Quantity(function.basis()).inverts_metric();
    let factors = inverts_metric.then(|| Ldl::of(&metric));

    let entries = match (function, &factors) {
        (Function::Quantity(Quantity::Volume), Some(own)) => {
            scalar(Expr::product(own.pivots.iter().map(Expr::sqrt)))
        }
        (Function::LogJeffreys, Some(own)) => {
            scalar(Expr::sum(own.pivots.iter().map(Expr::log)) / 2)
        }
        (Function::LogJeffreysGradient, Some(own)) => {
            half_trace(&own.inverse, &primitives.metric_derivatives(mean)?)
        }
        (Function::MetricDerivatives, _) => primitives.metric_derivatives(mean)?,
        _ => quantity(primitives, function.basis(), alpha, mean, factors.as_ref())?,
    };

    let metric = factors.as_ref().map_or(&metric, |own| &own.matrix);
    let unit = |i: usize| match &metric[[i, i]] {
        entry if entry.is_zero() => entry.clone(),
        entry => entry.sqrt(),
    };
    let units: Vec<Expr> = (0..n).map(unit).collect();

    let mut conditions = primitives.conditions.clone();
    let mut counts = primitives.pullback.counts();
    if mean.rows.is_some() {
        conditions.extend(counts.drain(..).map(|name| is_whole(&name)));
    }
    Ok(Formulas {
        scales: scales(function, &entries, &units),
        entries,
        conditions: conditions
            .iter()
            .map(|own| mean.at_every_row(own))
            .collect(),
        counts,
        evidence: primitives.evidence,
        rows: mean.rows.clone(),
        factors,
    })
}

fn scalar(value: Expr) -> Tensor<Expr> {
    let shape = Quantity::Volume.shape();
    shape.fill_field(1, &value, |_| value.clone())
}

/// ½ g^ij ∂_k g_ij, with each pair of indices taken once.
fn half_trace(inverse: &Tensor<Expr>, slopes: &Tensor<Expr>) -> Tensor<Expr> {
    let n = inverse.dimension();
    let entry = |at: &[usize]| {
        let term = |i: usize, j: usize| &inverse[[i, j]] * grouped(&slopes[[i, j, at[0]]]);
        let diagonal = Expr::sum((0..n).map(|i| term(i, i)));
        let pairs = (0..n).flat_map(|i| (0..i).map(move |j| (i, j)));
        diagonal / 2 + Expr::sum(pairs.map(|(i, j)| term(i, j)))
    };
    let shape = Function::LogJeffreysGradient.shape();
    shape.fill_field(n, &0.into(), entry)
}

/// Any quantity but the volume.
fn quantity(
    primitives: &Primitives<'_>,
    quantity: Quantity,
    alpha: &Expr,
    mean: &Mean,
    factors: Option<&Ldl>,
) -> Result<Tensor<Expr>> {
    let part = Part::Quantity(quantity);
    if part.is_primitive() {
        return primitives.array(part, mean);
    }

    let mut arrays: FxHashMap<Part, Rc<Tensor<Expr>>> = FxHashMap::default();
    for own in Part::primitives(&[part]) {
        let array = primitives.array(own, mean)?;
        arrays.insert(own, Rc::new(array.map(grouped)));
    }

    // Where both connections are Levi-Civita's every α gives the same, and α = 1 does so with the fewest operations.
    let alpha = if primitives.is_self_dual {
        1.into()
    } else {
        alpha.clone()
    };
    let primitive = |own: Part| Rc::clone(&arrays[&own]);
    let mut geometry = Geometry::new(primitives.pullback.whole.dimension, alpha, &primitive);
    if let Some(factors) = factors {
        let determinant = Expr::product(factors.pivots.clone());
        geometry = geometry.with_inversion(factors.inverse.clone(), determinant);
    }

    let tensor = geometry.part(part);
    budget::check()?;
    Ok(tensor.expect("the inverse was given, and the work was not stopped"))
}
