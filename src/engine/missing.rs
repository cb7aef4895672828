//! Why an entry of a table has no formula.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::verify::{Effort, Space, Survey, Trial, compare};
use crate::definition::Source;
use crate::error::{Cause, Error, Hint, Result};
use crate::expr::Expr;
use crate::geometry::moments::Moments;
use crate::geometry::recipe::Moment;
use crate::geometry::symbolic::{Derived, needs_cubic};
use crate::geometry::{Part, Quantity, Query};
use crate::integrate::exact::Weight;
use crate::real::Ball;
use crate::tape::Ladder;

/// Only convergence is in question, so any accuracy will do.
const ROUGH: f64 = 1e-3;

/// The reason for a missing formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Obstacle {
    /// Every method was tried, and none gave a closed form. There may still be one.
    NotFound,
    /// The algebra reached its limit on work.
    Limit,
    /// An integral that defines it diverges.
    Diverges,
}

impl Obstacle {
    /// In a few words.
    pub fn text(self) -> &'static str {
        match self {
            Self::NotFound => "no closed form found",
            Self::Limit => "limit on work reached",
            Self::Diverges => "diverges",
        }
    }

    /// The refusal of a request that needs every entry of `what`.
    pub(crate) fn refusal(self, what: impl std::fmt::Display) -> Error {
        match self {
            Self::NotFound => Error::not_computed(format!(
                "no closed form was found for some entries of `{what}`"
            )),
            Self::Limit => Error::not_computed(format!(
                "the algebra reached its limit on work in deriving `{what}`"
            )),
            Self::Diverges => {
                Error::nonexistent(format!("an integral that defines `{what}` diverges"))
            }
        }
    }
}

/// An entry that has no formula. Those that repeat it by symmetry are not listed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Missing {
    /// The array that it belongs to.
    pub quantity: Quantity,
    /// Its indices, as the names of parameters.
    pub indices: Vec<String>,
    /// Why it has none.
    pub reason: Obstacle,
    /// A point at which it was shown to diverge. It converged at no point that was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

/// The array of plain expectations without which `part` does not exist.
fn defining_integral(part: Part, alpha: &Expr) -> Part {
    match part {
        Part::ENTROPY => part,
        _ if needs_cubic(part, alpha) => Part::CUBIC,
        _ => Part::METRIC,
    }
}

/// A point of the survey at which `test` meets a divergent integral, unless it passes at another.
fn divergence_of(survey: &Survey<'_>, test: impl Fn(&Trial<'_>) -> Result<()>) -> Option<String> {
    let first = survey.first();
    if test(&first).err()?.cause() != Some(Cause::Diverges) {
        return None;
    }

    // Divergence counts as a pass, so that the far points are tried too.
    let mut converges = false;
    compare(survey, Effort::ROUTINE, |trial| {
        converges = converges || (trial.inputs != first.inputs && test(trial).is_ok());
        Ok(())
    });
    (!converges).then(|| first.place())
}

impl Engine {
    /// The expectation of a product of scores by quadrature, if the model is a density under KL.
    pub(crate) fn score_moment(
        &self,
        indices: &[usize],
        trial: &Trial<'_>,
    ) -> Option<Result<Ball>> {
        let Source::Distribution(distribution, functional) = &self.definition.source else {
            return None;
        };
        if !functional.is_kl() || distribution.probabilities.is_some() {
            return None;
        }

        let moment = Moment {
            weight: Weight::unit(),
            scores: indices.iter().map(|index| vec![*index]).collect(),
        };
        let moments = Moments::new(&self.definition.domain, distribution, vec![moment]);
        Some(moments.and_then(|moments| Ok(moments.eval(&trial.model_inputs())?[0])))
    }

    /// The entries of `parts` that have no formula, each with the reason.
    pub(crate) fn missing(
        &self,
        derived: &Derived,
        parts: &[Part],
        alpha: &Expr,
    ) -> Result<Vec<Missing>> {
        let domain = &self.definition.domain;
        let is_partial = |part: &&Part| {
            derived
                .part(**part)
                .is_some_and(|tensor| tensor.entries().contains(&None))
        };
        let partial: Vec<Part> = parts.iter().filter(is_partial).copied().collect();
        if partial.is_empty() {
            return Ok(Vec::new());
        }

        let space = Space::new(
            &domain.narrowed(derived.conditions.iter().cloned()),
            alpha,
            &[],
        );
        let survey = Survey::new(&space, Vec::new())?;
        // Quadrature in several variables is too dear for a note.
        let is_integral = self
            .definition
            .distribution()
            .is_some_and(|own| own.probabilities.is_none() && own.variables.len() == 1);
        let divergence = |integral: Part| {
            let parts = [integral];
            let test = |trial: &Trial<'_>| {
                let engine = if integral == Part::ENTROPY {
                    self.frozen()
                } else {
                    self
                };
                engine
                    .numeric_values(
                        &Query {
                            tolerance: ROUGH,
                            ..trial.query(&parts)
                        },
                        Some(Ladder::DOUBLE),
                    )
                    .map(drop)
            };
            is_integral.then(|| divergence_of(&survey, test)).flatten()
        };

        let mut divergences: FxHashMap<Part, Option<String>> = FxHashMap::default();
        let mut found = Vec::new();
        for (part, tensor) in derived
            .parts
            .iter()
            .filter(|(part, _)| partial.contains(part))
        {
            let integral = defining_integral(*part, alpha);
            let whole = divergences
                .entry(integral)
                .or_insert_with(|| divergence(integral));
            for indices in part
                .shape()
                .distinct(domain.dimension)
                .filter(|at| tensor.get(at).is_none())
            {
                let at = whole
                    .as_ref()
                    .and_then(|place| self.entry_divergence(&survey, *part, &indices, place));
                found.push(Missing {
                    quantity: part.quantity(),
                    indices: indices
                        .iter()
                        .map(|index| domain.symbols[*index].name.to_string())
                        .collect(),
                    reason: if at.is_some() {
                        Obstacle::Diverges
                    } else {
                        derived.obstacle(*part)
                    },
                    at,
                });
            }
        }
        Ok(found)
    }

    /// Where one entry diverges, given that its array does at `place`. Under KL an entry of T, Γ or Γ̃ stands or
    /// falls with one expectation. Any other is refused with its array.
    fn entry_divergence(
        &self,
        survey: &Survey<'_>,
        part: Part,
        indices: &[usize],
        place: &str,
    ) -> Option<String> {
        let is_fisher = matches!(&self.definition.source, Source::Distribution(_, functional) if functional.is_kl());
        if !is_fisher || !matches!(part, Part::CUBIC | Part::GAMMA | Part::GAMMA_DUAL) {
            return Some(place.into());
        }
        divergence_of(survey, |trial| {
            self.score_moment(indices, trial)
                .map_or(Ok(()), |value| value.map(drop))
        })
    }

    /// The refusal of a request that needs every entry of `part`, some of which have no formula.
    pub(crate) fn refuse_missing(&self, derived: &Derived, part: Part, alpha: &Expr) -> Error {
        let missing = self.missing(derived, &[part], alpha).unwrap_or_default();
        match missing.iter().find_map(|entry| entry.at.as_ref()) {
            Some(place) => Obstacle::Diverges
                .refusal(part.quantity())
                .in_context(format_args!("at {place}")),
            None => derived
                .obstacle(part)
                .refusal(part.quantity())
                .with_hint(Hint::AskForNumbers),
        }
    }
}
