//! One exported file: the functions that were asked for, under a header that says what they promise.

use indexmap::IndexMap;

use super::code::{self, Language};
use super::derive::{self, Formulas, unexportable};
use super::functions::Function;
use super::plan;
use super::routine::Routine;
use crate::budget;
use crate::data::Design;
use crate::definition::{Domain, ModelFile};
use crate::engine::{Engine, Engines, Evidence};
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, Func};
use crate::geometry::symbolic::Completion;

/// One function of the file.
struct Exported {
    function: Function,
    formulas: Formulas,
}

/// The source code of `functions` of the model that `engines` and `file` describe. `alpha` is a number or a name.
pub(crate) fn export(
    engines: &Engines,
    file: &ModelFile,
    alpha: &Expr,
    design: Option<&Design>,
    language: Language,
    functions: &[Function],
) -> Result<String> {
    if functions.is_empty() {
        return Err(Error::input("no function was asked for"));
    }

    let mut exported: Vec<Exported> = Vec::new();
    let mut routines: Vec<Routine> = Vec::new();
    for &function in functions {
        if exported.iter().any(|done| done.function == function) {
            continue;
        }
        let engine = engine_for(engines, function)?;
        let planned = |completion: Completion| -> Result<(Formulas, Routine)> {
            let formulas = derive::formulas(engine, function, alpha, design, completion)?;
            let routine = plan::routine(&engine.definition, function, alpha, &formulas);
            let routine = routine.map_err(|error| unexportable(function, error))?;
            Ok((formulas, routine))
        };
        let (formulas, mut routine) = planned(Completion::Integrals)?;

        // The fewest integrals are the quickest, but their formulas may cancel where products of scores do not.
        if routine.has_quadrature()
            && !function.takes_variables()
            && let Ok((unreduced, other)) = planned(Completion::Products)
            && unreduced.entries != formulas.entries
            && unreduced.evidence >= formulas.evidence
        {
            plan::add_unreduced(&mut routine, other);
        }
        budget::check()?;

        routines.push(routine);
        exported.push(Exported { function, formulas });
    }

    let header = header(file, engines.domain(), alpha, &exported);
    Ok(code::source(language, &header, &routines))
}

fn engine_for(engines: &Engines, function: Function) -> Result<&Engine> {
    match function {
        Function::Quantity(quantity) => engines.engine_for(quantity),
        Function::LogDensity | Function::Score => engines.statistical(format_args!("`{function}`")),
        Function::MetricDerivatives => Ok(engines.engine()),
        Function::LogJeffreys | Function::LogJeffreysGradient => Ok(engines.prior_engine()),
    }
}

/// The lines of the comment that opens the file.
fn header(file: &ModelFile, domain: &Domain, alpha: &Expr, exported: &[Exported]) -> Vec<String> {
    let version = env!("CARGO_PKG_VERSION");
    let standing = match exported.iter().map(|own| own.formulas.evidence).min() {
        Some(weakest @ Evidence::Consistent) => {
            format!("Some formulas were {}.", weakest.meaning())
        }
        _ => "Each formula was verified numerically.".into(),
    };
    let mut lines = vec![
        format!("Written by divgeo {version}. {standing}"),
        String::new(),
    ];
    lines.extend(file.name.iter().chain(&file.description).cloned());

    let parameters = domain.parameters().join(", ");
    lines.push(format!(
        "Indices run over {parameters}; an upper index, or a derivative's, is last."
    ));
    if exported.iter().any(|own| own.function.depends_on_alpha()) {
        lines.push(format!("The connection has alpha = {alpha}."));
    }
    lines.extend(conditions(domain, exported));

    lines.push(String::new());
    lines.push(
        "Each result is within 1e-9 of the truth, or it is NaN. The error is relative to the value, or to its size in \
         an orthonormal frame, or to 1 for a logarithm. Outside the conditions the result is NaN."
            .into(),
    );
    if exported
        .iter()
        .any(|own| own.function == Function::LogDensity)
    {
        lines.push("Outside the support the log density is minus infinity.".into());
    }
    lines
}

/// The model's conditions, and then each further set of them with the functions that need it.
fn conditions(domain: &Domain, exported: &[Exported]) -> Vec<String> {
    let listed = |conditions: &[&Condition]| {
        let texts: Vec<String> = conditions.iter().map(ToString::to_string).collect();
        texts.join(", ")
    };
    // One on the rows of a design has no spelling that a user would know.
    let is_further = |condition: &&Condition| {
        let is_on_rows = condition.excess().calls(|own| own == Func::Integral);
        !is_on_rows && !domain.inequalities.contains(condition)
    };

    let mut lines = Vec::new();
    if !domain.inequalities.is_empty() {
        let all: Vec<&Condition> = domain.inequalities.iter().collect();
        lines.push(format!("Conditions: {}.", listed(&all)));
    }

    let mut users: IndexMap<String, Vec<String>> = IndexMap::new();
    for Exported { function, formulas } in exported {
        let further: Vec<&Condition> = formulas.conditions.iter().filter(is_further).collect();
        if !further.is_empty() {
            users
                .entry(listed(&further))
                .or_default()
                .push(function.to_string());
        }
    }
    for (further, functions) in users {
        lines.push(format!(
            "Conditions of {}: {further}.",
            functions.join(", ")
        ));
    }
    lines
}
