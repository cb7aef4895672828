//! The comparison of a model's formulas with its numbers.
//!
//! Where the model itself fails on a part of its ranges, the comparison proposes a condition that excludes that part,
//! and is repeated within what is left.

use super::agreement::{Candidates, disagreement};
use super::compare::{Effort, compare};
use super::evidence::{Basis, Evidence, Verification, Verified};
use super::outcome::{Failure, Outcome};
use super::reference::{Entry, Reference};
use super::space::Space;
use super::survey::Survey;
use super::trial::Trial;
use crate::budget;
use crate::definition::{Definition, Source};
use crate::engine::NumericEngine;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Condition, Expr};
use crate::geometry::symbolic::{Completion, Symbolic};
use crate::geometry::{Derived, Part, Quantity};
use crate::real::{Ball, Real};
use crate::tape::{Tape, inaccurate};

/// How often the ranges may be narrowed by conditions, and the comparison repeated.
const MAX_NARROWINGS: usize = 4;

/// Verifies the formulas that were `derived` for `parts`. If that adds conditions, they are derived anew under those,
/// and so without the branches that those exclude. The new ones replace the old if they are confirmed too.
pub(crate) fn confirm(
    engine: &NumericEngine,
    derived: &Derived,
    parts: &[Part],
    alpha: &Expr,
    completion: Completion,
) -> Result<Verified> {
    let verified = verify(engine, derived.clone(), alpha)?;
    let added = verified.added_conditions();
    if added.is_empty() {
        return Ok(verified);
    }

    let mut narrowed = (*engine.definition).clone();
    narrowed.domain = narrowed.domain.narrowed(added.iter().cloned());
    let again = Symbolic::formulas(&narrowed, completion, parts, alpha).and_then(|mut again| {
        again.conditions.extend_from_slice(added);
        verify(engine, again, alpha)
    });
    Ok(again.unwrap_or(verified))
}

/// As [`confirm`], for formulas that may hold integrals. Those may diverge, or be out of quadrature's reach, which must
/// not cost the closed forms. So where they fail, ever more entries are left open, down to all but the metric's. Failing that
/// the answer is `None`.
pub(crate) fn confirm_integrals(
    engine: &NumericEngine,
    derived: &Derived,
    parts: &[Part],
    alpha: &Expr,
    completion: Completion,
) -> Result<Option<Verified>> {
    let whole = confirm(engine, derived, parts, alpha, completion);
    let is_sound = |verified: &Verified| verified.require_sound().is_ok();
    let is_closed = !derived.has_integrals() && derived.in_parts.unexpanded.is_empty();
    if whole.as_ref().is_ok_and(is_sound) || is_closed {
        return whole.map(Some);
    }
    budget::check()?;

    let valueless = valueless_entries(engine, derived, alpha);
    let mut candidates = vec![derived.without_integrals(|_, formula| valueless.contains(formula))];

    // One more attempt would take a second where the density itself is an integral.
    let distribution = engine.definition.distribution();
    if !distribution.is_some_and(|own| own.is_nested()) {
        candidates.push(derived.without_integrals(|part, _| !part.is_primitive()));
    }
    candidates.extend([
        derived.without_integrals(|part, _| !matches!(part, Part::METRIC | Part::CUBIC)),
        derived.without_integrals(|part, _| part != Part::METRIC),
    ]);

    let mut tried = derived.count_integral_entries();
    for candidate in candidates {
        let count = candidate.count_integral_entries();
        if count == 0 || count >= tried {
            continue;
        }
        tried = count;

        let verified = verify(engine, candidate, alpha);
        budget::check()?;
        if let Some(verified) = verified.ok().filter(is_sound) {
            return Ok(Some(verified));
        }
    }
    Ok(None)
}

/// The formulas that have no value in double precision at the ordinary point.
fn valueless_entries(engine: &NumericEngine, derived: &Derived, alpha: &Expr) -> Vec<Expr> {
    let domain = &engine.definition.domain;
    let space = Space::new(
        &domain.narrowed(derived.conditions.iter().cloned()),
        alpha,
        &[],
    );
    let Ok(survey) = Survey::new(&space, Vec::new()) else {
        return Vec::new();
    };

    let entries = written_entries(derived, domain.dimension);
    let formulas: Vec<Expr> = entries.map(|(_, formula)| formula).collect();
    let values = Tape::compile(&formulas, &space.names()).eval(&survey.first().balls());
    let valueless = formulas
        .into_iter()
        .zip(values)
        .filter(|(_, value)| !value.is_valid());
    valueless.map(|(formula, _)| formula).collect()
}

/// The conditions under which a density is one, where no formula was `derived`. Unless the algebra proved that it is,
/// numbers look for the places where it is negative or its total is not 1.
pub(crate) fn confirm_total(engine: &NumericEngine, derived: Derived) -> Result<Vec<Condition>> {
    if derived.is_proved {
        return Ok(derived.conditions);
    }

    let verified = verify(engine, derived, &0.into())?;
    verified.require_sound()?;
    Ok(verified.conditions.clone())
}

/// Compares the formulas with the numbers, and adds the conditions that this shows them to need.
pub(super) fn verify(
    engine: &NumericEngine,
    mut derived: Derived,
    alpha: &Expr,
) -> Result<Verified> {
    let definition = &*engine.definition;
    check_simplification(definition, &derived)?;

    let mut pass = Pass::run(engine, &derived, alpha)?;
    for _ in 0..MAX_NARROWINGS {
        if pass.narrowings.is_empty() || pass.outcome.refutation.is_some() {
            break;
        }
        derived.conditions.append(&mut pass.narrowings);
        pass = Pass::run(engine, &derived, alpha)?;
    }

    let verification = pass.conclude(definition, &derived)?;
    derived.is_proved &= verification.flaw.is_none();
    Ok(Verified::new(derived, verification))
}

/// Compares the simplified input with the typed one: off the diagonal too, and across the support.
fn check_simplification(definition: &Definition, derived: &Derived) -> Result<()> {
    let typed = definition.source.expressions();
    let simplified = derived.simplified.expressions();
    if typed == simplified {
        return Ok(());
    }

    let domain = definition
        .domain
        .narrowed(derived.conditions.iter().cloned());
    let space = match &definition.source {
        Source::Divergence(_) => Space::of(&domain.paired()),
        Source::Distribution(distribution, _) => {
            Space::new(&domain, &0.into(), &distribution.variables)
        }
        Source::Potential(_) | Source::Metric(_) => Space::of(&domain),
    };
    let both: Vec<Expr> = typed.iter().copied().chain(simplified).cloned().collect();
    let tape = Tape::compile(&both, &space.names());

    let survey = Survey::new(&space, space.switches(&both))?;
    let outcome = compare(&survey, Effort::ROUTINE, |trial| {
        let values = tape.eval(&trial.balls());
        let (before, after) = values.split_at(typed.len());
        require_equal(before, after, trial)
    });

    // Every formula is compared with the input as typed, so only a refutation matters here.
    match outcome.refutation {
        Some(failure) => Err(failure.error),
        None => Ok(()),
    }
}

/// Refuses a simplified value whose ball is disjoint from the typed one's. An undefined value gives no verdict.
fn require_equal(typed: &[Ball], simplified: &[Ball], trial: &Trial<'_>) -> Result<()> {
    for (a, b) in typed.iter().zip(simplified) {
        if (*a - *b).sign().is_some_and(|sign| sign.is_ne()) {
            return Err(disagreement(
                "the simplified input",
                &trial.place(),
                a.mid(),
                b.mid(),
            ));
        }
    }

    if !typed.iter().chain(simplified).all(Real::is_valid) {
        return Err(inaccurate("the input"));
    }
    Ok(())
}

/// One pass over the ranges, as far as the conditions leave them.
struct Pass {
    outcome: Outcome,
    basis: Basis,
    /// Conditions that would exclude the places where the formulas could not be confirmed.
    narrowings: Vec<Condition>,
}

impl Pass {
    fn run(engine: &NumericEngine, derived: &Derived, alpha: &Expr) -> Result<Self> {
        let definition = &*engine.definition;
        let (entries, formulas): (Vec<Entry>, Vec<Expr>) =
            written_entries(derived, definition.domain.dimension).unzip();
        let domain = definition
            .domain
            .narrowed(derived.conditions.iter().cloned());
        let space = Space::new(&domain, alpha, &[]);

        // With no part at all, it is the model that is tested.
        let is_of_model = derived.parts.is_empty();
        let is_idle = formulas.is_empty() && !is_of_model;

        let switches = if is_idle {
            Vec::new()
        } else {
            space.model_switches(definition, &formulas)
        };
        let mut survey = Survey::new(&space, switches)?;
        let effort = if is_idle {
            Effort::ORDINARY
        } else if definition.distribution().is_some_and(|own| own.is_nested()) {
            Effort::FRUGAL
        } else if derived.is_proved {
            Effort::ROUTINE
        } else {
            survey = with_suspect_places(survey, definition, derived);
            Effort::WARY
        };

        // Quadrature leaves little work for far points, and a lost sign would show at no ordinary one.
        if derived.has_integrals() {
            survey = survey.with_opposite_signs();
        }

        let reference = Reference::new(engine, derived, &entries);
        let candidates = Candidates::new(formulas, space.names());
        let outcome = compare(&survey, effort, |trial| {
            if is_of_model {
                reference.require_sound(trial)
            } else {
                reference.test(&candidates, trial)
            }
        });

        Ok(Self {
            narrowings: narrowings(&outcome, &survey, derived, alpha),
            outcome,
            basis: reference.basis.get(),
        })
    }

    /// What this pass, the last, has shown. It is an error if the formulas were refuted, or never confirmed.
    fn conclude(&self, definition: &Definition, derived: &Derived) -> Result<Verification> {
        let written: Vec<Part> = derived
            .parts
            .iter()
            .filter(|(_, tensor)| tensor.entries().iter().any(Option::is_some))
            .map(|(part, _)| *part)
            .collect();

        if let Err(error) = self.outcome.require_agreement("the formulas") {
            match error.kind() {
                // With no formula there is nothing to confirm.
                ErrorKind::NotComputed if written.is_empty() => {}
                ErrorKind::Outside => {
                    return Err(Error::new(ErrorKind::Disagreement, error.message()));
                }
                _ => return Err(error),
            }
        }

        let evidence = |part: Part| match self.basis {
            _ if is_zero_by_definition(definition, part) => Evidence::Proved,
            Basis::OwnDivergence => Evidence::Consistent,
            _ => self.outcome.evidence(),
        };
        Ok(Verification {
            basis: self.basis,
            agreed: if written.is_empty() {
                0
            } else {
                self.outcome.points()
            },
            branches: self.outcome.branches(),
            evidence: written
                .iter()
                .map(|part| (*part, evidence(*part)))
                .collect(),
            flaw: flaws(&self.outcome, derived)
                .find_map(|failure| refusal_for(definition, failure)),
        })
    }
}

/// The distinct entries that have formulas, each with its formula.
fn written_entries(derived: &Derived, n: usize) -> impl Iterator<Item = (Entry, Expr)> {
    derived.parts.iter().flat_map(move |(part, tensor)| {
        part.shape().distinct(n).filter_map(|indices| {
            let formula = tensor.get(&indices).clone()?;
            Some((
                Entry {
                    part: *part,
                    indices,
                },
                formula,
            ))
        })
    })
}

/// `survey`, with the places where a model that is not proved sound is most likely to fail: beside narrow features,
/// where its total leaves 1, and where its density is negative.
fn with_suspect_places<'a>(
    mut survey: Survey<'a>,
    definition: &Definition,
    derived: &Derived,
) -> Survey<'a> {
    let typed = definition.source.cloned_expressions();
    survey = survey.near_centres(&typed);

    if let Some(excess) = &derived.excess_of_total {
        survey = survey.with_probe(excess.clone());
    }
    if let Some(distribution) = definition.distribution() {
        survey = survey.with_negative_density(distribution);
    }
    survey
}

/// The places that conditions must exclude, since the model or a formula has no value there. A singular or indefinite
/// metric counts only if the volume √det g is among the formulas.
fn flaws<'a>(outcome: &'a Outcome, derived: &Derived) -> impl Iterator<Item = &'a Failure> {
    let has_volume = derived.part(Part::Quantity(Quantity::Volume)).is_some();
    outcome
        .absences
        .iter()
        .filter(move |failure| has_volume || !failure.is_degenerate())
}

/// Distinct conditions on the model that exclude the places where the formulas were not confirmed.
fn narrowings(
    outcome: &Outcome,
    survey: &Survey<'_>,
    derived: &Derived,
    alpha: &Expr,
) -> Vec<Condition> {
    // Where the algebra has proved the model to be one, numbers that are out of reach do not narrow it.
    let doubts = if derived.is_proved {
        &[]
    } else {
        &outcome.unreached[..]
    };

    let mut conditions = Vec::new();
    for failure in flaws(outcome, derived).chain(doubts) {
        if let Some(condition) = outcome.excluding_condition(survey, failure)
            && !conditions.contains(&condition)
            && !condition.excess().mentions_any(&alpha.symbols())
        {
            conditions.push(condition);
        }
    }
    conditions
}

/// The refusal that a place calls for, where the formulas or the model fail and no condition excludes it.
fn refusal_for(definition: &Definition, failure: &Failure) -> Option<Error> {
    // Which covariates are meant is for the data to say.
    if !definition.domain.covariates.is_empty() {
        return None;
    }

    let error = failure.located();
    Some(if failure.error.kind() == ErrorKind::Outside {
        Error::new(ErrorKind::Disagreement, error.message())
    } else if failure.error.hints().is_empty() {
        error.with_hint("narrow the ranges to where the model holds")
    } else {
        error
    })
}

/// Whether `part` vanishes by the definition of this kind of model.
fn is_zero_by_definition(definition: &Definition, part: Part) -> bool {
    match (&definition.source, part) {
        (Source::Potential(_), Part::GAMMA) | (Source::Metric(_), Part::CUBIC) => true,
        _ => part.quantity().is_curvature() && definition.domain.dimension == 1,
    }
}
