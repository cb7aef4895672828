//! The check on exported formulas that are no quantity: each is a derivative of something typed or already verified.

use crate::engine::verify::{ALLOWED, Candidates, Effort, Space, Survey, Target, Trial, compare};
use crate::engine::{Engine, Evidence};
use crate::error::{Error, ErrorKind, Result};
use crate::export::functions::Function;
use crate::expr::{Condition, Expr, Name};
use crate::geometry::{Indices, Tensor};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::Real;
use crate::tape::{Differentiator, Graph, Ladder, Tape, Task, escalate, inaccurate};

/// Compares `entries` with numerical derivatives of `sources`, at points that meet `conditions`.
///
/// The sources are the entries of the metric for its derivatives, and otherwise the one function itself.
pub(super) fn verify(
    engine: &Engine,
    function: Function,
    entries: &Tensor<Expr>,
    conditions: &[Condition],
    sources: &[Expr],
) -> Result<Evidence> {
    let definition = &engine.definition;
    let domain = &definition.domain;
    let distribution = if function.takes_variables() {
        definition.distribution()
    } else {
        None
    };

    let variables = distribution.map_or(&[][..], |own| &own.variables);
    let space = Space::new(
        &domain.narrowed(conditions.iter().cloned()),
        &0.into(),
        variables,
    );
    let names = space.names();

    let places: Vec<Indices> = function.shape().distinct(domain.dimension).collect();
    // A log density is only evaluated, so it need have no derivative, and its support may move.
    let is_log_density = function == Function::LogDensity;
    let active = if is_log_density { 0 } else { domain.dimension };
    let tape = derivative_tape(sources, &places, &names, active)?;
    let normaliser = match distribution {
        Some(own) if own.normalize && is_log_density => {
            Some(Normaliser::new(&domain.frozen(), own, 0)?)
        }
        _ => None,
    };

    let formulas: Vec<Expr> = places.iter().map(|at| entries.get(at).clone()).collect();
    let typed = definition.source.expressions();
    let with_typed: Vec<Expr> = formulas.iter().chain(typed).cloned().collect();
    let survey = Survey::new(&space, space.switches(&with_typed))?;
    let candidates = Candidates::new(formulas, names);

    // A normaliser costs a quadrature at each point.
    let effort = match normaliser {
        Some(_) => Effort::ROUTINE,
        None => Effort::WARY,
    };
    let name = format!("the formula for `{function}`");
    let outcome = compare(&survey, effort, |trial| {
        let derivatives = Derivatives {
            tape: &tape,
            normaliser: normaliser.as_ref(),
            trial,
        };
        let targets = escalate(&derivatives, trial.ladder().unwrap_or(Ladder::QUADRATURE))?;
        candidates.require(trial, &targets, |_| name.clone())
    });

    outcome.require_agreement(&name)?;
    let mut absences = outcome.absences.iter();
    if let Some(undefined) = absences.find(|failure| failure.error.kind() == ErrorKind::Outside) {
        return Err(Error::new(
            ErrorKind::Disagreement,
            undefined.located().message(),
        ));
    }

    // The typed density has no logarithm in a branch where it vanishes, so some branches may go untested.
    Ok(if function.takes_variables() {
        Evidence::Compared
    } else {
        outcome.evidence()
    })
}

/// One output for each of `places`: a derivative of `sources` in the first `dimension` of `names`.
fn derivative_tape(
    sources: &[Expr],
    places: &[Indices],
    names: &[Name],
    dimension: usize,
) -> Result<Tape> {
    let graph = Graph::new();
    let inputs = graph.inputs(names.len());
    let mut differentiator = Differentiator::new(&graph, sources, names, &inputs, dimension)?;

    let derivative = |at: &Indices| match at[..] {
        [i, j, k] => differentiator.derivative(i * dimension + j, &[k]),
        _ => differentiator.derivative(0, at),
    };
    let outputs: Vec<_> = places.iter().map(derivative).collect();
    Ok(graph.tape(&outputs))
}

/// At one trial point, the derivatives of a function's sources, or a log density less that of its total.
struct Derivatives<'a> {
    tape: &'a Tape,
    normaliser: Option<&'a Normaliser>,
    trial: &'a Trial<'a>,
}

impl Task for Derivatives<'_> {
    type Output = Vec<Target>;

    fn run<R: Real>(&self, _: bool) -> Result<Vec<Target>> {
        let inputs: Vec<R> = self.trial.inputs.iter().copied().map(R::exact).collect();
        let Some(normaliser) = self.normaliser else {
            return self.tape.eval(&inputs).iter().map(target).collect();
        };

        let log_total = normaliser.eval(&inputs[..self.trial.model_inputs().len()])?;
        let log_density = self.tape.eval(&inputs).swap_remove(0) - &log_total[0];
        Ok(vec![target(&log_density)?])
    }
}

/// What a formula must match, unless `value` is too inaccurate to judge it by.
fn target<R: Real>(value: &R) -> Result<Target> {
    // A derivative may vanish, so an error that is small against 1 is accepted too.
    let size = value.mid().abs();
    let is_accurate = value.is_valid() && value.radius() <= ALLOWED * size.max(1.0);
    if !is_accurate {
        return Err(inaccurate("a derivative"));
    }
    Ok(Target {
        value: value.mid(),
        slack: 2.0 * value.radius() + ALLOWED * size,
    })
}
