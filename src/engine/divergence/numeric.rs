//! The value of a divergence, from the model as typed.

use super::between;
use super::pair::Pair;
use super::terms::explicit;
use crate::definition::{Definition, Site, Source};
use crate::engine::NumericEngine;
use crate::error::Result;
use crate::expr::Expr;
use crate::geometry::Query;
use crate::real::Real;
use crate::tape::{Tape, Task, escalate, formula_values, inaccurate, settle};

/// The divergence between the points of `pair`, by no derived formula. It may be infinite.
pub(super) fn numeric_divergence(engine: &NumericEngine, pair: Pair<'_>) -> Result<f64> {
    let definition = &*engine.definition;
    if let Source::Distribution(family, functional) = &definition.source {
        return between::divergence(definition, family, functional, pair);
    }
    let formula = explicit(definition)?.ok_or_else(|| inaccurate("the divergence"))?;

    // A squared distance may divide by zero where the points meet, which no series mends.
    let are_equal = pair.from.exprs() == pair.to.exprs();
    if are_equal && engine.check_soundness(&Query::new(&[], pair.from)).is_ok() {
        return Ok(0.0);
    }
    value_of_formula(definition, &formula, pair)
}

/// The value of a `formula` in both points, or its limit if it divides zero by zero there.
pub(super) fn value_of_formula(
    definition: &Definition,
    formula: &Expr,
    pair: Pair<'_>,
) -> Result<f64> {
    let site = pair.site(definition);
    let formula = site
        .regular_value(formula)
        .unwrap_or_else(|| formula.clone());
    let tape = Tape::compile(
        std::slice::from_ref(&formula),
        &definition.domain.paired().names(),
    );

    let ladder = tape.ladder();
    escalate(
        &FormulaAtPair {
            site,
            formula,
            tape,
            pair,
        },
        ladder,
    )
}

struct FormulaAtPair<'a> {
    site: Site<'a>,
    formula: Expr,
    /// The formula, compiled.
    tape: Tape,
    pair: Pair<'a>,
}

impl Task for FormulaAtPair<'_> {
    type Output = f64;

    fn run<R: Real>(&self, _is_last: bool) -> Result<f64> {
        let value = formula_values(&self.tape, &self.pair.inputs::<R>())?.swap_remove(0);

        // A divergence has no natural size, so it is zero only on proof.
        if value.sign().is_none() && R::is_raised() && self.site.vanishes_regularly(&self.formula) {
            return Ok(0.0);
        }
        settle(&value, f64::NEG_INFINITY, false, "the divergence")
    }
}
