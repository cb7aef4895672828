//! Verified formulas for the primitive parts, as a tape for one point at a time.

use std::slice;
use std::sync::Arc;

use super::conditions::guards;
use crate::budget;
use crate::definition::{Definition, Domain, Point, Source};
use crate::error::{Cause, Error, Hint, Result};
use crate::expr::{Condition, Expr};
use crate::geometry::evaluate::evaluate;
use crate::geometry::recipe::Recipe;
use crate::geometry::{Derived, Part, Query, Route, Values};
use crate::real::{Ball, Real};
use crate::simplify::accuracy::Stabiliser;
use crate::tape::Tape;

/// The algebra's work on taking in a model's ranges.
const ASSUMING_WORK: i64 = 100_000;

/// The formulas that connections and curvature are made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Foundation {
    /// Those of Γ and Γ̃, which serve every α.
    Connections,
    /// That of g alone, which serves α = 0 even where the cubic tensor diverges.
    Metric,
}

impl Foundation {
    /// The parts whose formulas give `primitives`.
    pub(super) fn parts(self, primitives: &[Part]) -> &[Part] {
        match self {
            Self::Connections => primitives,
            Self::Metric => &[Part::METRIC],
        }
    }
}

/// Verified formulas as a tape, with the *guards*: the conditions that a point must meet for them to hold there.
pub(super) struct Compiled {
    /// Gives the distinct entries of the primitive parts.
    tape: Arc<Tape>,
    /// What the tape was made from.
    formulas: Formulas,
    /// Where the formulas hold.
    guards: Vec<Condition>,
    /// Gives a number for each guard, which is positive where it holds.
    excesses: Tape,
    /// Whether the model is proved sound. If not, that must be checked at each point.
    pub is_proved: bool,
}

/// The distinct entries of a foundation's parts, and the primitives that are wanted of them.
#[derive(Clone)]
struct Formulas {
    entries: Vec<Expr>,
    foundation: Foundation,
    primitives: Vec<Part>,
}

impl Formulas {
    fn tape(&self, domain: &Domain) -> Result<Tape> {
        match self.foundation {
            Foundation::Connections => Ok(Tape::compile(&self.entries, &domain.names())),
            Foundation::Metric => levi_civita_tape(domain, self.entries.clone(), &self.primitives),
        }
    }

    /// The tape of the forms that lose least at `point`, unless those are the same.
    fn stable_tape(&self, domain: &Domain, point: &Point) -> Option<Tape> {
        let algebra = domain.algebra_of_point(ASSUMING_WORK);
        let stabiliser = Stabiliser::new(&algebra, &domain.names(), slice::from_ref(&point.values));
        let stable = Self {
            entries: self
                .entries
                .iter()
                .map(|entry| stabiliser.safest(entry))
                .collect(),
            ..self.clone()
        };
        if stable.entries == self.entries {
            return None;
        }
        stable.tape(domain).ok()
    }
}

/// The refusal of the symbolic route, where it lacks a formula.
pub(super) fn incomplete() -> Error {
    Error::not_computed("some entries have no closed form").with_hint(Hint::UseNumericMethod)
}

impl Compiled {
    /// `primitives`, from the `derived` formulas for the parts of `foundation`.
    pub(super) fn new(
        definition: &Definition,
        derived: &Derived,
        primitives: &[Part],
        foundation: Foundation,
    ) -> Result<Self> {
        let domain = &definition.domain;
        let names = domain.names();

        let entries = derived
            .entries(foundation.parts(primitives))
            .ok_or_else(incomplete)?;
        let formulas = Formulas {
            entries,
            foundation,
            primitives: primitives.to_vec(),
        };

        let guards = guards(definition, derived);
        let excesses: Vec<Expr> = guards.iter().map(Condition::excess).collect();
        Ok(Self {
            tape: Arc::new(formulas.tape(domain)?),
            formulas,
            guards,
            excesses: Tape::compile(&excesses, &names),
            is_proved: derived.is_proved,
        })
    }

    /// Refuses a query unless every guard surely holds, at each of its rows.
    pub(super) fn check_guards(&self, query: &Query<'_>) -> Result<()> {
        for row in query.rows::<Ball>() {
            for (guard, excess) in self.guards.iter().zip(self.excesses.eval(&row.inputs)) {
                if !excess.sign().is_some_and(|sign| sign.is_gt()) {
                    return Err(Error::not_computed(format!(
                        "the closed form requires {guard}"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Answers `query`. Formulas are cheap, so even a rough query has every precision. Where none is enough, as when
    /// exp(λ) overflows them all, other forms are sought for this point.
    pub(super) fn values(&self, definition: &Definition, query: &Query<'_>) -> Result<Values> {
        let by = |tape: Arc<Tape>| {
            let ladder = tape.ladder();
            evaluate(definition, &Route::Formulas(tape), query, ladder)
        };

        by(self.tape.clone()).or_else(|error| {
            let is_for_precision = matches!(error.cause(), Some(Cause::Rounding | Cause::Range));
            if !is_for_precision || query.is_rough || query.design.is_some() {
                return Err(error);
            }

            let stable = self.formulas.stable_tape(&definition.domain, query.point);
            let values = stable.and_then(|tape| by(Arc::new(tape)).ok());
            budget::check()?;
            values.ok_or(error)
        })
    }
}

/// The `primitives` of Levi-Civita's connection, from the distinct entries of a metric.
fn levi_civita_tape(domain: &Domain, entries: Vec<Expr>, primitives: &[Part]) -> Result<Tape> {
    let mut entries = entries.into_iter();
    let next = |_: &[usize]| entries.next().unwrap_or_else(|| 0.into());
    let metric = Part::METRIC
        .shape()
        .fill(domain.dimension, next, |_| 0.into());

    let recipe = Recipe::new(domain, &Source::Metric(metric.rows()), primitives)?;
    Ok(recipe.tape.first_outputs(recipe.entries))
}
