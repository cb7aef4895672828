//! The numeric route: the typed model, differentiated by hyper-dual numbers. It uses no derived formula.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use super::moments::Moments;
use super::quantity::Part;
use super::recipe::{Check, Recipe, not_smooth};
use crate::definition::{Definition, Source};
use crate::error::{Cause, Error, Result};
use crate::expr::printer::{decimal, rounded};
use crate::real::Real;
use crate::tape::{NoLimit, Tape, inaccurate, limit};

pub(crate) struct NumericRoute {
    pub definition: Arc<Definition>,
    pub parts: Vec<Part>,
    recipe: Recipe,
    /// With the place of each among the recipe's.
    moments: Option<(Moments, Vec<usize>)>,
    /// The same derivatives with the two points apart, for a divergence whose pieces are singular where they meet.
    apart: OnceLock<Result<Recipe>>,
}

impl NumericRoute {
    pub(crate) fn new(definition: Arc<Definition>, parts: &[Part]) -> Result<Self> {
        let (domain, recipe) = (
            &definition.domain,
            Recipe::new(&definition.domain, &definition.source, parts, false)?,
        );
        let density = definition
            .distribution()
            .filter(|distribution| distribution.probabilities.is_none());
        let live = recipe.live_moments(domain.names().len());
        let moments = density
            .map(|density| {
                Moments::new(
                    domain,
                    density,
                    live.iter()
                        .map(|index| recipe.moments[*index].clone())
                        .collect(),
                )
            })
            .transpose()?;
        Ok(Self {
            parts: parts.to_vec(),
            recipe,
            moments: moments.map(|moments| (moments, live)),
            apart: OnceLock::new(),
            definition,
        })
    }

    /// Whether it needs adaptive quadrature or summation.
    pub(crate) fn is_adaptive(&self) -> bool {
        self.moments
            .as_ref()
            .is_some_and(|(moments, _)| !moments.is_cheap())
    }

    /// The tape whose first outputs are the distinct entries of each part, unless they need integrals.
    pub(crate) fn exact_tape(&self) -> Option<&Tape> {
        self.moments.is_none().then_some(&self.recipe.tape)
    }

    /// The distinct entries of each part.
    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let mut all = inputs.to_vec();
        if let Some((moments, places)) = &self.moments {
            all.resize(inputs.len() + self.recipe.moments.len(), R::exact(0.0));
            places
                .iter()
                .zip(moments.eval(inputs)?)
                .for_each(|(place, value)| all[inputs.len() + place] = value);
        }
        let mut values = self.recipe.tape.eval(&all);
        let entries = self.recipe.entries;
        let is_singular = !values.iter().all(Real::is_valid);
        let outcomes = self
            .recipe
            .checks
            .iter()
            .zip(&values[entries..])
            .filter(|(check, _)| matches!(check, Check::Total | Check::Probability(_)));
        outcomes
            .into_iter()
            .try_for_each(|(check, value)| self.judge(*check, value))?;
        if is_singular {
            values = self.limit(inputs)?;
        }
        self.recipe
            .checks
            .iter()
            .zip(&values[entries..])
            .try_for_each(|(check, value)| self.judge(*check, value))?;
        values.truncate(entries);
        Ok(values)
    }

    fn limit<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let Definition { domain, source, .. } = &*self.definition;
        if R::bits() <= 53 || self.moments.is_some() {
            return Err(inaccurate("a derivative of the divergence"));
        }
        let recipe = self
            .apart
            .get_or_init(|| Recipe::new(domain, source, &self.parts, true))
            .as_ref()
            .map_err(Error::clone)?;
        let (tape, both): (Tape, _) = (
            recipe
                .tape
                .first_outputs(recipe.entries + recipe.checks.len()),
            [&inputs[..domain.dimension], inputs].concat(),
        );
        limit(&tape, &both, 2 * domain.dimension).map_err(|failure| {
            let verdict_bits = if failure == NoLimit::Breaks { 320 } else { 1024 };
            match (source, tape.overflows(&both)) {
                (_, true) => Error::limit("the model's values are too large: they overflow even the raised precision"),
                // Lost digits and slow limits look the same as a break, until the precision is high enough.
                _ if failure == NoLimit::Unsettled || R::bits() < verdict_bits => Error::not_computed(
                    "the model's formula is singular at this point, and no limit of its derivatives was found",
                ),
                (Source::Divergence(_), _) => not_smooth(),
                (Source::Distribution(..), _) => Error::nonexistent(
                    "a probability is zero or not smooth at this point, so the information or its derivatives diverge",
                ),
                _ => Error::nonexistent("the model is undefined or not smooth at this point"),
            }
        })
    }

    fn judge<R: Real>(&self, check: Check, value: &R) -> Result<()> {
        let name = |index: usize| &self.definition.domain.symbols[index].name;
        let text = |value: f64| decimal(rounded(value, 10));
        let message = match (check, value.sign()) {
            (_, None | Some(Ordering::Equal))
            | (Check::Probability(_), Some(Ordering::Greater))
            | (Check::Continuous, _) => return Ok(()),
            (Check::Probability(outcome), _) => {
                format!(
                    "the probability of outcome {outcome} is negative: it is {}",
                    text(value.mid())
                )
            }
            (Check::Total, _) => {
                format!(
                    "the probabilities are not normalised: they sum to {}, not 1",
                    describe_total(value.mid())
                )
            }
            (Check::Diagonal, _) => {
                format!(
                    "the divergence must be zero where its two points meet, but it is {}",
                    text(value.mid())
                )
            }
            (Check::Slope(index), _) => {
                format!(
                    "the divergence has no minimum where its two points meet: its first derivative in {} is {}, so it is negative nearby",
                    name(index),
                    text(value.mid())
                )
            }
            (Check::Symmetry(i, j), _) => {
                format!(
                    "the metric is not symmetric: its two entries for {} and {} differ",
                    name(i),
                    name(j)
                )
            }
        };
        let error = Error::nonexistent(message);
        Err(if matches!(check, Check::Diagonal | Check::Slope(_)) {
            error.caused_by(Cause::NoDivergence)
        } else {
            error
        })
    }
}

/// A total that is `gap` more than 1, written so that it does not read as 1.
pub(crate) fn describe_total(gap: f64) -> String {
    if gap.abs() > 1e-7 {
        return decimal(rounded(1.0 + gap, 10));
    }
    format!(
        "1 {} {}",
        if gap < 0.0 { '-' } else { '+' },
        decimal(rounded(gap.abs(), 2))
    )
}
