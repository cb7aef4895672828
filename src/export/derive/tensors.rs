//! The quantities of a model as it was typed, the derivatives of its metric, and Jeffreys' prior.

use super::conditions::{definite, kinks, off};
use super::scales::{scales, units};
use super::slope::{special_cases, without_special_cases};
use super::targets::targets;
use super::verify::verify;
use super::{Formulas, rows, unexportable};
use crate::definition::{Definition, Point, Source};
use crate::engine::verify::Candidates;
use crate::engine::{Engine, Evidence, Verified, refuse_missing};
use crate::error::Result;
use crate::export::functions::Function;
use crate::expr::{Condition, Expr};
use crate::geometry::symbolic::{Completion, Symbolic};
use crate::geometry::{Part, Quantity, Tensor};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The points on a kink at which formulas must be right, for it not to be excluded.
const POINTS_ON_A_KINK: usize = 2;
/// The draws in which those are sought.
const DRAWS: u64 = 6;
/// No more kinks than this are examined, since each costs some evaluations of the model.
const MAX_EXAMINED_KINKS: usize = 8;

/// The formulas of a `function` of the parameters. Any covariates are those of one row.
pub(super) fn formulas(
    engine: &Engine,
    function: Function,
    alpha: &Expr,
    completion: Completion,
) -> Result<Formulas> {
    let part = Part::Quantity(function.basis());
    let closed = engine.shown_formulas(&[part], alpha)?;
    if let Some((entries, evidence)) = whole_entries(engine, &closed, function)? {
        return Ok(completed(
            engine, &closed, function, alpha, &entries, evidence,
        ));
    }

    let in_integrals = || {
        let complete = engine.completed_formulas(&[part], alpha, completion)?;
        if function == function.basis().into()
            && let Some((entries, evidence)) = whole_entries(engine, &complete, function)?
        {
            return Ok(completed(
                engine, &complete, function, alpha, &entries, evidence,
            ));
        }
        Err(unexportable(
            function,
            refuse_missing(engine, &complete, part, alpha),
        ))
    };
    if !part.inverts_metric() && function != Function::MetricDerivatives {
        return in_integrals();
    }

    // What is too long to simplify can still be computed, and unreduced integrals would not simplify.
    let unsimplified = || rows::unsimplified(engine, function, alpha, completion);
    if function != function.basis().into() || completion == Completion::Products {
        unsimplified()
    } else if closed.entries(&[Part::METRIC]).is_some() {
        unsimplified().or_else(|_| in_integrals())
    } else {
        in_integrals().or_else(|error| unsimplified().or(Err(error)))
    }
}

/// The `entries` of `function` with their scales and conditions, which come from the formulas of its `basis`.
fn completed(
    engine: &Engine,
    basis: &Verified,
    function: Function,
    alpha: &Expr,
    entries: &Tensor<Expr>,
    evidence: Evidence,
) -> Formulas {
    let definition = &*engine.definition;
    let typed = definition.source.cloned_expressions();
    let gaps = special_cases(&typed, &definition.domain.parameters());
    let general = |entry: &Expr| without_special_cases(entry, &gaps);
    let metric = metric(definition, basis).map(|own| own.map(|entry| entry.as_ref().map(general)));
    let whole_metric = metric.as_ref().and_then(Tensor::complete);
    let entries = match &whole_metric {
        Some(metric) if function == Quantity::Metric.into() => metric.clone(),
        _ => entries.map(general),
    };

    let mut conditions = basis.conditions.clone();
    conditions.extend(off_harmful_kinks(engine, basis, function, &entries, alpha));
    if let Some(metric) = &whole_metric {
        conditions.extend(definite(definition, &basis.conditions, metric, function));
    }

    let units = metric.map_or_else(Vec::new, |metric| units(&definition.domain, &metric));
    Formulas {
        scales: scales(function, &entries, &units),
        entries,
        conditions,
        counts: Vec::new(),
        evidence,
        rows: None,
        factors: None,
    }
}

/// The verified entries of `function`, if they and those of its `basis` all have formulas.
fn whole_entries(
    engine: &Engine,
    basis: &Verified,
    function: Function,
) -> Result<Option<(Tensor<Expr>, Evidence)>> {
    let part = Part::Quantity(function.basis());
    let Some(of_basis) = basis.part(part).and_then(Tensor::complete) else {
        return Ok(None);
    };
    let evidence = basis.verification.evidence(part);
    let evidence = evidence.unwrap_or(Evidence::Consistent);

    let sources = match function {
        Function::Quantity(_) => return Ok(Some((of_basis, evidence))),
        Function::MetricDerivatives => of_basis.entries().to_vec(),
        _ => vec![of_basis[[]].log()],
    };
    let Some(entries) = new_entries(engine, function)? else {
        return Ok(None);
    };
    let own = verify(engine, function, &entries, &basis.conditions, &sources)?;
    Ok(Some((entries, evidence.min(own))))
}

/// The derived metric. If it was typed, each entry is the shorter of the two, since the normal form multiplies out.
fn metric(definition: &Definition, basis: &Verified) -> Option<Tensor<Option<Expr>>> {
    let derived = basis.part(Part::METRIC)?;
    let Source::Metric(typed) = &definition.source else {
        return Some(derived.clone());
    };

    let shorter = |at: &[usize]| {
        let forms = [derived.get(at).as_ref()?, &typed[at[0]][at[1]]];
        forms.into_iter().min_by_key(|form| form.length()).cloned()
    };
    Some(Part::METRIC.shape().fill(typed.len(), shorter, |_| None))
}

/// The conditions that exclude each kink at which `entries` are not shown to be right.
fn off_harmful_kinks(
    engine: &Engine,
    basis: &Verified,
    function: Function,
    entries: &Tensor<Expr>,
    alpha: &Expr,
) -> Vec<Condition> {
    let mut conditions = Vec::new();
    for (index, switch) in kinks(&engine.definition, basis).iter().enumerate() {
        let kink = Kink {
            engine,
            conditions: &basis.conditions,
            switch,
        };
        if index >= MAX_EXAMINED_KINKS || !kink.is_harmless(function, entries, alpha) {
            conditions.push(off(switch));
        }
    }
    conditions
}

/// The entries of a function that is no quantity, not yet verified.
fn new_entries(engine: &Engine, function: Function) -> Result<Option<Tensor<Expr>>> {
    Symbolic::with(&engine.definition, |symbolic| {
        let fill = |entry: &dyn Fn(&[usize]) -> Option<Expr>| {
            function
                .shape()
                .fill(symbolic.domain.dimension, entry, |_| None)
        };

        let entries = if function == Function::MetricDerivatives {
            let metric = symbolic.primitive(Part::METRIC);
            fill(&|at| symbolic.write(metric.get(&at[..2]).derivative(symbolic.parameter(at[2]))))
        } else {
            let volume = symbolic.tensors(&[Part::Quantity(Quantity::Volume)], &0.into())?;
            let log = volume[0][[]].log();
            let differentiated = |at: &[usize]| match at {
                [k] => log.derivative(symbolic.parameter(*k)),
                _ => log,
            };
            fill(&|at| symbolic.write(differentiated(at)))
        };
        Ok(entries.complete())
    })
}

/// The points at which a model changes its formula, as `abs(t)^3` and `if(t == 0, …)` do at t = 0.
struct Kink<'a> {
    engine: &'a Engine,
    conditions: &'a [Condition],
    /// It is zero there.
    switch: &'a Expr,
}

impl Kink<'_> {
    /// Whether `entries`, or their limits, are what the numeric route gives at some points of the kink.
    fn is_harmless(&self, function: Function, entries: &Tensor<Expr>, alpha: &Expr) -> bool {
        let domain = &self.engine.definition.domain;
        if !domain.covariates.is_empty() {
            return false;
        }

        // At this α neither connection drops out.
        let value_of = |name: &str| alpha.mentions(name).then(|| Expr::fraction(1, 2));
        let distinct = function.shape().distinct(domain.dimension);
        let formulas = distinct.map(|at| entries.get(&at).substitute(value_of));
        let candidates = Candidates::new(formulas.collect(), domain.names());
        let alpha = alpha.substitute(value_of);

        let agrees = |point: &Point| {
            targets(self.engine, function, &alpha, point, None)
                .and_then(|targets| candidates.mismatch(&point.values, &targets))
                .is_ok_and(|mismatch| mismatch.is_none())
        };
        let points = self.points();
        !points.is_empty() && points.iter().all(agrees)
    }

    /// Some points that lie exactly on it. There are none unless all its zeros along one axis can be listed.
    fn points(&self) -> Vec<Point> {
        let model = &self.engine.definition.domain;
        let domain = model.narrowed(self.conditions.iter().cloned());
        let names = domain.names();
        let Some(axis) = names
            .iter()
            .position(|name| self.switch.mentions(name) && self.switch.is_linear_in(name))
        else {
            return Vec::new();
        };

        let mut formulas = self
            .switch
            .solve(&names[axis], 0.into())
            .unwrap_or_default();
        formulas.truncate(1);
        formulas.push(self.switch.clone());
        let tape = Tape::compile(&formulas, &names);
        let at = |values: &[f64]| {
            let inputs: Vec<Ball> = values.iter().copied().map(Ball::exact).collect();
            tape.eval(&inputs)
        };

        let on_kink = |seed: u64| {
            let mut values = domain.sample(&mut Random::new(seed), 1.0).ok()?.values;
            values[axis] = at(&values)[0].mid();
            let is_exact = at(&values).last()?.sign().is_some_and(|sign| sign.is_eq());
            let point = Point::new(values);
            (is_exact && domain.is_interior(&point)).then_some(point)
        };
        (1..=DRAWS)
            .filter_map(on_kink)
            .take(POINTS_ON_A_KINK)
            .collect()
    }
}
