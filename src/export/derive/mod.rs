//! The formulas of one exported function.

mod scales;
mod verify;

use self::scales::{scales, units};
use self::verify::verify;
use super::functions::Function;
use super::routine::Rows;
use super::stable::logarithm;
use crate::algebra::Exact;
use crate::data::Design;
use crate::definition::Distribution;
use crate::engine::{Engine, Evidence, refuse_missing};
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, Func, Node};
use crate::geometry::symbolic::Symbolic;
use crate::geometry::{Obstacle, Part, Quantity, Tensor};

/// The formulas of a function, with what they require and what stands behind them.
pub(super) struct Formulas {
    pub entries: Tensor<Expr>,
    /// The size of each entry in an orthonormal frame, or 0 if it has none. An error counts against the larger of the
    /// entry and this.
    #[allow(dead_code)]
    pub scales: Tensor<Expr>,
    /// What they need beyond the model's own inequalities. A removable singularity is not excluded.
    pub conditions: Vec<Condition>,
    pub evidence: Evidence,
    /// What `Func::Integral` sums over, in any of these. If there are rows, the covariates are no plain arguments.
    pub rows: Option<Rows>,
}

/// The refusal of `function`, for the reason `error`.
pub(super) fn unexportable(function: Function, error: Error) -> Error {
    error.in_context(format_args!("`{function}` cannot be exported"))
}

/// The verified formulas of `function`, which must all have closed forms.
pub(super) fn formulas(
    engine: &Engine,
    function: Function,
    alpha: &Expr,
    _design: Option<&Design>,
) -> Result<Formulas> {
    let part = Part::Quantity(function.basis());
    let basis = engine.shown_formulas(&[part], alpha)?;
    let conditions = basis.conditions.clone();
    let units = match basis.part(Part::METRIC) {
        Some(metric) => units(&engine.definition.domain, metric),
        None => Vec::new(),
    };

    if let Some(distribution) = engine.definition.distribution()
        && function.takes_variables()
    {
        let entries = new_entries(engine, function)?;
        let evidence = verify(
            engine,
            function,
            &entries,
            &conditions,
            &[distribution.log_density()],
        )?;
        return Ok(Formulas {
            scales: scales(function, &entries, &units),
            rows: None,
            entries,
            // The log density and the score need no expectation to converge.
            conditions: basis.added_conditions().to_vec(),
            evidence,
        });
    }

    let of_basis = basis
        .verification
        .evidence(part)
        .unwrap_or(Evidence::Consistent);
    let Some(basis_entries) = basis.part(part).and_then(Tensor::complete) else {
        return Err(unexportable(
            function,
            refuse_missing(engine, &basis, part, alpha),
        ));
    };

    let sources = match function {
        Function::Quantity(_) => {
            return Ok(Formulas {
                scales: scales(function, &basis_entries, &units),
                rows: None,
                entries: basis_entries,
                conditions,
                evidence: of_basis,
            });
        }
        Function::MetricDerivatives => basis_entries.entries().to_vec(),
        _ => vec![basis_entries[[]].log()],
    };
    let entries = new_entries(engine, function)?;
    let own = verify(engine, function, &entries, &conditions, &sources)?;
    Ok(Formulas {
        scales: scales(function, &entries, &units),
        rows: None,
        entries,
        conditions,
        evidence: of_basis.min(own),
    })
}

/// The entries of a function that is no quantity, not yet verified.
fn new_entries(engine: &Engine, function: Function) -> Result<Tensor<Expr>> {
    Symbolic::with(&engine.definition, |symbolic| {
        entries(symbolic, function, engine.definition.distribution())
            .ok_or_else(|| unexportable(function, Obstacle::NotFound.refusal(function)))
    })
}

fn entries<'a>(
    symbolic: &Symbolic<'a>,
    function: Function,
    distribution: Option<&Distribution>,
) -> Option<Tensor<Expr>> {
    let fill = |entry: &dyn Fn(&[usize]) -> Option<Expr>| {
        let shape = function.shape();
        shape
            .fill(symbolic.domain.dimension, entry, |_| None)
            .complete()
    };
    let slope = |value: Exact<'a>, index: usize| {
        symbolic.write(value.derivative(symbolic.parameter(index)))
    };

    match function {
        Function::Quantity(_) => None,
        Function::LogDensity => {
            let log_density = log_density(symbolic, distribution?)?;
            fill(&|_| Some(log_density.clone()))
        }
        Function::Score => {
            let log_density = log_density(symbolic, distribution?)?;
            fill(&|at| score(symbolic, &log_density, at[0]))
        }
        Function::MetricDerivatives => {
            let metric = symbolic.primitive(Part::METRIC);
            fill(&|at| slope(*metric.get(&at[..2]), at[2]))
        }
        Function::LogJeffreys => {
            let volume = volume(symbolic)?;
            fill(&|_| symbolic.write(volume.log()))
        }
        Function::LogJeffreysGradient => {
            let volume = volume(symbolic)?;
            fill(&|at| slope(volume.log(), at[0]))
        }
    }
}

fn volume<'a>(symbolic: &Symbolic<'a>) -> Option<Exact<'a>> {
    let tensors = symbolic.tensors(&[Part::Quantity(Quantity::Volume)], &0.into());
    Some(tensors.ok()?[0][[]])
}

/// The logarithm of the density as typed, less that of its total if it is to be normalised.
fn log_density(symbolic: &Symbolic<'_>, distribution: &Distribution) -> Option<Expr> {
    let log_total = if !distribution.normalize {
        0.into()
    } else if let Some(family) = &symbolic.family {
        let unnormalised = symbolic.algebra.import(&distribution.density.log());
        symbolic.write(unnormalised - family.log_density)?
    } else {
        Expr::sum(distribution.probabilities.clone()?).log()
    };
    Some(logarithm(symbolic.algebra, &distribution.density) - log_total)
}

/// The derivative of `log_density` in the parameter `index`: in the normal form, unless that is longer or less safe.
fn score(symbolic: &Symbolic<'_>, log_density: &Expr, index: usize) -> Option<Expr> {
    let plain = log_density
        .derivative(&symbolic.domain.symbols[index].name)
        .ok()?;

    if let Some(reduced) = symbolic.write(symbolic.algebra.import(&plain))
        && reduced.length() <= plain.length()
        && !reduced.contains(&may_overflow)
    {
        return Some(reduced);
    }
    (!plain.calls(Func::is_internal)).then_some(plain)
}

/// The normal form takes (x/s)^k and exp(x − m) apart, into factors of these kinds, which overflow where they do not.
fn may_overflow(part: &Expr) -> bool {
    match part.node() {
        Node::Call(Func::Exp, _) => true,
        Node::Power([_, exponent]) => exponent.as_number().is_none(),
        _ => false,
    }
}
