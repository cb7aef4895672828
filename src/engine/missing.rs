//! Why an entry of a table has no formula.
//!
//! The algebra knows only that it found none, or ran out of work. That an integral diverges is shown by quadrature,
//! or by the order of the density at an end that moves.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::numeric::NumericEngine;
use super::verify::{Effort, Space, Survey, Trial, compare};
use crate::definition::Source;
use crate::error::{Cause, Error, Hint, Result};
use crate::expr::Expr;
use crate::geometry::symbolic::needs_cubic;
use crate::geometry::{Derived, Obstacle, Part, Quantity, Query};
use crate::tape::Ladder;

/// The relative error allowed in an integral. Only convergence is in question, so it is loose.
const ROUGH_TOLERANCE: f64 = 1e-3;

/// An entry that has no formula. Those that repeat it by symmetry are not listed.
///
/// ```
/// use divgeo::{Model, Quantity};
///
/// // Whether the kink lies inside the support depends on m.
/// let model = Model::from_density("exp(-abs(x - m))/sqrt(1 + x^2)").parameters(["m"]).support("x in (0, inf)");
/// let table = model.normalize().build()?.formulas().table(&[Quantity::Metric])?;
/// let entry = &table.missing[0];
/// assert_eq!((entry.quantity, entry.indices.len()), (Quantity::Metric, 2));
/// println!("{}[{}]: {}", entry.quantity, entry.indices.join(","), entry.reason.text());
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Missing {
    /// The array that it belongs to.
    pub quantity: Quantity,
    /// Its indices, as the names of parameters.
    pub indices: Vec<String>,
    /// Why it has none.
    pub reason: Obstacle,
    /// A point at which it was shown to diverge, unless that was proved for all. It converged at no point that was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

/// The entries of `parts` that have no formula, each with the reason.
pub(crate) fn missing_entries(
    engine: &NumericEngine,
    derived: &Derived,
    parts: &[Part],
    alpha: &Expr,
) -> Result<Vec<Missing>> {
    let partial: Vec<_> = derived
        .parts
        .iter()
        .filter(|(part, tensor)| parts.contains(part) && tensor.entries().contains(&None))
        .collect();
    if partial.is_empty() {
        return Ok(Vec::new());
    }

    let domain = &engine.definition.domain;
    let space = Space::new(
        &domain.narrowed(derived.conditions.iter().cloned()),
        alpha,
        &[],
    );
    let mut test = ConvergenceTest {
        engine,
        survey: Survey::new(&space, Vec::new())?,
        arrays: FxHashMap::default(),
    };

    let mut missing = Vec::new();
    for (part, tensor) in partial {
        for indices in part.shape().distinct(domain.dimension) {
            if tensor.get(&indices).is_some() {
                continue;
            }

            let is_proved = is_proved_divergent(engine, derived, *part, &indices, alpha);
            let at = if is_proved {
                None
            } else {
                test.where_entry_diverges(*part, &indices, alpha)
            };
            missing.push(Missing {
                quantity: part.quantity(),
                indices: indices
                    .iter()
                    .map(|index| domain.symbols[*index].name.to_string())
                    .collect(),
                reason: if is_proved || at.is_some() {
                    Obstacle::Diverges
                } else {
                    derived.obstacle(*part)
                },
                at,
            });
        }
    }
    Ok(missing)
}

/// Whether the algebra has shown that the entry diverges, as [`ConvergenceTest::where_entry_diverges`] judges that.
fn is_proved_divergent(
    engine: &NumericEngine,
    derived: &Derived,
    part: Part,
    indices: &[usize],
    alpha: &Expr,
) -> bool {
    if !is_under_kl(engine) {
        return false;
    }

    let mut sorted = indices.to_vec();
    sorted.sort_unstable();
    let has_any_of_order = |order: usize| derived.divergent.iter().any(|own| own.len() == order);
    match part {
        Part::ENTROPY => false,
        Part::METRIC | Part::CUBIC | Part::GAMMA | Part::GAMMA_DUAL => {
            derived.divergent.contains(&sorted)
        }
        _ if needs_cubic(part, alpha) => has_any_of_order(3),
        _ => has_any_of_order(2),
    }
}

fn is_under_kl(engine: &NumericEngine) -> bool {
    matches!(&engine.definition.source, Source::Distribution(_, functional) if functional.is_kl())
}

/// The refusal of a request that needs every entry of `part`, some of which have no formula.
pub(crate) fn refuse_missing(
    engine: &NumericEngine,
    derived: &Derived,
    part: Part,
    alpha: &Expr,
) -> Error {
    let missing = missing_entries(engine, derived, &[part], alpha).unwrap_or_default();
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

/// Looks for integrals that diverge throughout a survey of the ranges. Its answers are points, in words.
struct ConvergenceTest<'a> {
    engine: &'a NumericEngine,
    survey: Survey<'a>,
    /// The answer for each whole array that has been tried.
    arrays: FxHashMap<Part, Option<String>>,
}

impl ConvergenceTest<'_> {
    /// A point at which the entry diverges, if it is shown to. Under KL an entry ijk of T, Γ or Γ̃ is judged by its
    /// own E\[l_i l_j l_k\]. Any other is taken to diverge if the array that defines it does.
    fn where_entry_diverges(
        &mut self,
        part: Part,
        indices: &[usize],
        alpha: &Expr,
    ) -> Option<String> {
        let integral = defining_integral(part, alpha);
        if !self.arrays.contains_key(&integral) {
            self.arrays
                .insert(integral, self.where_array_diverges(integral));
        }
        let place = self.arrays[&integral].clone()?;

        if !is_under_kl(self.engine)
            || !matches!(part, Part::CUBIC | Part::GAMMA | Part::GAMMA_DUAL)
        {
            return Some(place);
        }
        self.where_diverges(|trial| {
            self.engine
                .score_moment(indices, trial)
                .transpose()
                .map(drop)
        })
    }

    /// A point at which g, T or the entropy diverges, if that is shown. Only a density in one variable is tried.
    fn where_array_diverges(&self, integral: Part) -> Option<String> {
        // Quadrature in several variables is too dear for a note.
        let distribution = self.engine.definition.distribution()?;
        if distribution.probabilities.is_some() || distribution.variables.len() != 1 {
            return None;
        }

        let engine = if integral == Part::ENTROPY {
            self.engine.frozen()
        } else {
            self.engine
        };
        let parts = [integral];
        self.where_diverges(|trial| {
            let query = Query {
                tolerance: ROUGH_TOLERANCE,
                ..trial.query(&parts)
            };
            engine
                .numeric_values(&query, Some(Ladder::DOUBLE))
                .map(drop)
        })
    }

    /// The survey's first point, if `integrate` meets a divergent integral there and succeeds at no other.
    fn where_diverges(&self, integrate: impl Fn(&Trial<'_>) -> Result<()>) -> Option<String> {
        let first = self.survey.first();
        if integrate(&first).err()?.cause() != Some(Cause::Diverges) {
            return None;
        }

        // Every trial counts as a pass, so that the far points are tried too.
        let mut converges = false;
        compare(&self.survey, Effort::ROUTINE, |trial| {
            converges = converges || (trial.inputs != first.inputs && integrate(trial).is_ok());
            Ok(())
        });
        if converges { None } else { Some(first.place()) }
    }
}

/// The array of plain expectations without which `part` does not exist.
fn defining_integral(part: Part, alpha: &Expr) -> Part {
    match part {
        Part::ENTROPY => part,
        _ if needs_cubic(part, alpha) => Part::CUBIC,
        _ => Part::METRIC,
    }
}
