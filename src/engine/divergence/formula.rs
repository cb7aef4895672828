//! The divergence in closed form, compared with its numbers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::draft::{Draft, draft_divergence, repeat_at_second_point};
use super::numeric::numeric_divergence;
use super::pair::{Pair, require_no_covariates};
use crate::definition::stored::Version;
use crate::definition::{Point, Printout, Source};
use crate::engine::verify::{
    ALLOWED, Candidates, Effort, Evidence, Outcome, Space, Survey, Target, Trial, compare,
};
use crate::engine::{Engine, NumericEngine};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Condition, Expr};
use crate::geometry::{Part, Query};

/// How often the ranges may be narrowed by conditions, and the comparison repeated.
const MAX_NARROWINGS: usize = 3;

/// The divergence between two points of a model, in closed form.
///
/// ```
/// use divgeo::Model;
///
/// let model = Model::from_density("1/t").parameters(["t > 0"]).support("x in (0, t)").build()?;
/// let divergence = model.formulas().divergence_formula()?;
/// assert!(divergence.evidence.is_verified());
///
/// // It is finite only if the first support lies inside the second.
/// assert_eq!(divergence.conditions(), ["t <= t'"]);
/// assert_eq!(divergence.inequalities()[0].to_string(), "t <= t'");
///
/// let value = divergence.formula.eval(&[("t", 1.0), ("t'", 2.0)])?;
/// assert!((value - 2f64.ln()).abs() < 1e-12);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DivergenceFormula {
    format: Version,
    /// D(θ‖θ′), with primes marking the second point.
    pub formula: Expr,
    #[serde(rename = "conditions")]
    inequalities: Vec<Condition>,
    /// What stands behind it.
    pub evidence: Evidence,
}

impl DivergenceFormula {
    /// What the formula requires beyond the ranges.
    pub fn inequalities(&self) -> &[Condition] {
        &self.inequalities
    }

    /// The same, as text in the expression language.
    pub fn conditions(&self) -> Vec<String> {
        self.inequalities.iter().map(ToString::to_string).collect()
    }
}

/// The verified formula for the model's divergence, if a closed form is found.
pub(crate) fn divergence_formula(engine: &Engine) -> Result<Option<DivergenceFormula>> {
    engine
        .cached(|| derive_and_verify(engine))
        .map(Arc::unwrap_or_clone)
}

fn derive_and_verify(engine: &Engine) -> Result<Option<DivergenceFormula>> {
    let domain = &engine.definition.domain;
    require_no_covariates(domain)?;

    let Some(mut draft) = draft_divergence(&engine.definition)? else {
        // If the model is not one, that is the better thing to say.
        check_soundness_somewhere(engine)?;
        return Ok(None);
    };

    let evidence = match verify(engine, &mut draft) {
        // With too many variables for quadrature, its second derivatives are compared with the metric's formula.
        Err(error) if error.kind() == ErrorKind::Limit => {
            let metric = engine.shown_formulas(&[Part::METRIC], &0.into())?;
            let evidence = metric.verification.evidence(Part::METRIC).ok_or(error)?;
            evidence.min(Evidence::Consistent)
        }
        evidence => evidence?,
    };

    let narrowed = domain.paired().narrowed(draft.conditions.iter().cloned());
    let printout = Printout {
        plain: vec![&draft.formula],
        ..Printout::default()
    };
    draft.conditions.extend(narrowed.exclusions(&[], &printout));

    Ok(Some(DivergenceFormula {
        format: Version,
        formula: draft.formula,
        inequalities: draft.conditions,
        evidence,
    }))
}

/// Refuses a model that is shown to be unsound at one ordinary point.
fn check_soundness_somewhere(engine: &NumericEngine) -> Result<()> {
    let space = Space::of(&engine.definition.domain);
    let trial = Survey::new(&space, Vec::new())?.first();
    refute_soundness(engine, &trial.query(&[]))
        .map_err(|error| error.in_context(format_args!("at {}", trial.place())))
}

/// As [`NumericEngine::check_soundness`], but a check that could not be made passes.
fn refute_soundness(engine: &NumericEngine, query: &Query<'_>) -> Result<()> {
    match engine.check_soundness(query) {
        Err(error) if error.kind() == ErrorKind::DoesNotExist => Err(error),
        _ => Ok(()),
    }
}

/// Compares a draft with the numbers, and adds the conditions that this shows it to need.
fn verify(engine: &NumericEngine, draft: &mut Draft) -> Result<Evidence> {
    let definition = &*engine.definition;
    let paired = definition.domain.paired();
    let formulas = [draft.formula.clone()];
    let candidates = Candidates::new(formulas.to_vec(), paired.names());

    let mut narrowings = 0;
    loop {
        let space = Space::of(&paired.narrowed(draft.conditions.iter().cloned()));
        let mut switches = space.model_switches(definition, &formulas);
        if let Source::Divergence(typed) = &definition.source {
            switches.extend(space.switches(std::slice::from_ref(typed)));
        }
        let survey = Survey::new(&space, switches)?;

        let outcome = compare_over(&survey, engine, draft, &candidates);
        outcome.require_agreement("the formula")?;
        let Some(flaw) = outcome.absences.first() else {
            return Ok(outcome.evidence());
        };

        match outcome.excluding_condition(&survey, flaw) {
            Some(condition) if narrowings < MAX_NARROWINGS => draft.conditions.push(condition),
            _ => return Err(flaw.located()),
        }
        repeat_at_second_point(&definition.domain, &mut draft.conditions);
        narrowings += 1;
    }
}

/// Compares the draft with the numeric divergence, to a purely relative tolerance, at the points of `survey`.
fn compare_over(
    survey: &Survey<'_>,
    engine: &NumericEngine,
    draft: &Draft,
    candidates: &Candidates,
) -> Outcome {
    let effort = if draft.is_proved {
        Effort::ROUTINE
    } else {
        Effort::WARY
    };

    compare(survey, effort, |trial| {
        let target = Target::within(
            ALLOWED,
            typed_value(engine, draft, trial)?,
            f64::NEG_INFINITY,
        );
        candidates.require(trial, &[target], |_| "the divergence's formula".to_string())
    })
}

/// The divergence between the two points of `trial`, from the model as typed.
fn typed_value(engine: &NumericEngine, draft: &Draft, trial: &Trial<'_>) -> Result<f64> {
    let dimension = engine.definition.domain.dimension;
    let values = &trial.point.values;
    let (first, second_parameters) = values.split_at(values.len() - dimension);
    let constants = &first[dimension..];

    let from = &Point::new(first);
    let to = &Point::new([second_parameters, constants].concat());
    if !draft.is_proved {
        refute_soundness(engine, &Query::new(&[], from))?;
        refute_soundness(engine, &Query::new(&[], to))?;
    }

    match numeric_divergence(
        engine,
        Pair {
            from,
            to,
            dimension,
        },
    )? {
        f64::INFINITY => Err(Error::nonexistent("the divergence is infinite")),
        value => Ok(value),
    }
}
