//! The numeric route: the typed model's [`Recipe`], run on numbers. It uses no derived formula.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use super::moments::Moments;
use super::quantity::Part;
use super::recipe::{Check, Moment, Recipe, not_smooth};
use crate::budget;
use crate::definition::{Definition, Source};
use crate::error::{Cause, Error, Result};
use crate::expr::printer::{decimal, rounded};
use crate::real::Real;
use crate::tape::{NoLimit, Tape, inaccurate, limit};

/// Lost digits and slow limits look like a *break*: a value that depends on the side from which the point is neared.
/// From this precision on, a plain difference between two sides is taken for one.
const BITS_TO_TRUST_A_BREAK: usize = 320;
/// From this precision on, values that are undefined beside the point are not put down to lost digits.
const BITS_TO_TRUST_NO_VALUE: usize = 1024;

/// The digits of a number in a message.
const SHOWN_DIGITS: usize = 10;
/// A total that is nearer to 1 than this is written as 1 and the gap.
const SMALL_GAP: f64 = 1e-7;

/// Gives some primitive parts of one model at any point, and checks there that the model is sound.
pub(crate) struct NumericRoute {
    pub definition: Arc<Definition>,
    pub parts: Vec<Part>,
    recipe: Recipe,
    /// `None` unless the model is a density.
    expectations: Option<Expectations>,
    /// The same derivatives with the two points apart, for a divergence whose pieces are singular where they meet.
    apart: OnceLock<Result<Recipe>>,
}

/// Those of a recipe's moments that its tape reads.
struct Expectations {
    moments: Moments,
    /// The place of each among the recipe's.
    places: Vec<usize>,
}

impl Expectations {
    fn of(definition: &Definition, recipe: &Recipe) -> Result<Option<Self>> {
        let density = match definition.distribution() {
            Some(distribution) if distribution.probabilities.is_none() => distribution,
            _ => return Ok(None),
        };

        let places = recipe.live_moments(definition.domain.names().len());
        let wanted = places
            .iter()
            .map(|place| recipe.moments[*place].clone())
            .collect();
        let moments = Moments::new(&definition.domain, density, wanted)?;
        Ok(Some(Self { moments, places }))
    }
}

impl NumericRoute {
    pub(crate) fn new(definition: Arc<Definition>, parts: &[Part]) -> Result<Self> {
        let recipe = Recipe::new(&definition.domain, &definition.source, parts)?;
        Ok(Self {
            parts: parts.to_vec(),
            expectations: Expectations::of(&definition, &recipe)?,
            recipe,
            apart: OnceLock::new(),
            definition,
        })
    }

    /// Whether it needs adaptive quadrature or summation.
    pub(crate) fn is_adaptive(&self) -> bool {
        self.expectations
            .as_ref()
            .is_some_and(|expectations| expectations.moments.is_adaptive())
    }

    /// The tape whose first outputs are the distinct entries of each part, unless they need integrals.
    pub(super) fn exact_tape(&self) -> Option<&Tape> {
        match self.expectations {
            Some(_) => None,
            None => Some(&self.recipe.tape),
        }
    }

    /// The distinct entries of each part.
    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let mut outputs = self.recipe.tape.eval(&self.with_moments(inputs)?);

        // Probabilities that are wrong are a plainer cause than a singular formula, so they come first.
        for (check, value) in self.recipe.checked(&outputs) {
            if matches!(check, Check::Total | Check::Probability(_)) {
                self.require(check, value)?;
            }
        }
        if !outputs.iter().all(Real::is_valid) {
            outputs = self.limit(inputs)?;
        }
        for (check, value) in self.recipe.checked(&outputs) {
            self.require(check, value)?;
        }

        outputs.truncate(self.recipe.entries);
        Ok(outputs)
    }

    /// The distinct entries of each part of a density's geometry, if its moments had the given values.
    pub(crate) fn entries_from_moments<R: Real>(
        &self,
        inputs: &[R],
        moment: impl FnMut(&Moment) -> R,
    ) -> Vec<R> {
        let mut all = inputs.to_vec();
        all.extend(self.recipe.moments.iter().map(moment));

        let mut outputs = self.recipe.tape.eval(&all);
        outputs.truncate(self.recipe.entries);
        outputs
    }

    /// The inputs of the recipe's tape.
    fn with_moments<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let mut all = inputs.to_vec();
        if let Some(Expectations { moments, places }) = &self.expectations {
            all.resize(inputs.len() + self.recipe.moments.len(), R::exact(0.0));
            for (place, value) in places.iter().zip(moments.eval(inputs)?) {
                all[inputs.len() + place] = value;
            }
        }
        Ok(all)
    }

    /// The recipe with the two points as separate inputs. It is built when it is first needed.
    fn recipe_apart(&self) -> Result<&Recipe> {
        let kept = match self.apart.get() {
            Some(kept) => kept,
            None => {
                let Definition { domain, source, .. } = &*self.definition;
                let recipe = Recipe::apart(domain, source, &self.parts);
                // What was built after the work was stopped must not be kept.
                budget::check()?;
                self.apart.get_or_init(|| recipe)
            }
        };
        kept.as_ref().map_err(Error::clone)
    }

    /// The entries and checks at a point where the recipe is singular, as their limits when the two points draw
    /// together there.
    fn limit<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        if !R::is_raised() || self.expectations.is_some() {
            return Err(inaccurate("a derivative of the divergence"));
        }

        let n = self.definition.domain.dimension;
        let recipe = self.recipe_apart()?;
        let tape = recipe
            .tape
            .first_outputs(recipe.entries + recipe.checks.len());
        let both_points = [&inputs[..n], inputs].concat();

        limit(&tape, &both_points, 2 * n).map_err(|failure| {
            if tape.overflows(&both_points) {
                Error::limit(
                    "the model's values are too large: they overflow even the raised precision",
                )
            } else {
                no_limit::<R>(&self.definition.source, failure)
            }
        })
    }

    /// Refuses a model for which `value` surely fails `check`.
    fn require<R: Real>(&self, check: Check, value: &R) -> Result<()> {
        let Some(sign @ (Ordering::Less | Ordering::Greater)) = value.sign() else {
            return Ok(());
        };
        let name = |index: usize| &self.definition.domain.symbols[index].name;
        let shown = || decimal(rounded(value.mid(), SHOWN_DIGITS));
        let no_divergence =
            |message: String| Error::nonexistent(message).caused_by(Cause::NoDivergence);

        Err(match check {
            Check::Continuous => return Ok(()),
            Check::Probability(_) if sign.is_gt() => return Ok(()),
            Check::Probability(outcome) => Error::nonexistent(format!(
                "the probability of outcome {outcome} is negative: it is {}",
                shown()
            )),
            Check::Total => unnormalised_list(value.mid()),
            Check::Diagonal => no_divergence(format!(
                "the divergence must be zero where its two points meet, but it is {}",
                shown()
            )),
            Check::Slope(index) => no_divergence(format!(
                "the divergence has no minimum where its two points meet: its first derivative in {} is {}, \
                 so it is negative nearby",
                name(index),
                shown()
            )),
            Check::Symmetry(i, j) => Error::nonexistent(format!(
                "the metric is not symmetric: its two entries for {} and {} differ",
                name(i),
                name(j)
            )),
        })
    }
}

/// The refusal of a point at which no limit was found. It says that there is none only if the precision is enough.
fn no_limit<R: Real>(source: &Source, failure: NoLimit) -> Error {
    if source.expressions().iter().any(|expr| expr.has_binder()) {
        return Error::not_computed(
            "no value was found at this point: the model is not smooth here, or an integral or a sum in it diverges or could not be settled",
        );
    }

    let is_conclusive = match failure {
        NoLimit::Breaks => R::bits() >= BITS_TO_TRUST_A_BREAK,
        NoLimit::Undefined => R::bits() >= BITS_TO_TRUST_NO_VALUE,
        NoLimit::Unsettled => false,
    };
    if !is_conclusive {
        return Error::not_computed(
            "the model's formula is singular at this point, and no limit of its derivatives was found",
        );
    }

    match source {
        Source::Divergence(_) => not_smooth(),
        Source::Distribution(..) => Error::nonexistent(
            "a probability is zero or not smooth at this point, so the information or its derivatives diverge",
        ),
        Source::Potential(_) | Source::Metric(_) => {
            Error::nonexistent("the model is undefined or not smooth at this point")
        }
    }
}

/// The refusal of probabilities whose sum is `gap` more than 1.
pub(crate) fn unnormalised_list(gap: f64) -> Error {
    Error::nonexistent(format!(
        "the probabilities are not normalised: they sum to {}, not 1",
        describe_total(gap)
    ))
}

/// A total that is `gap` more than 1, written so that it does not read as 1.
pub(crate) fn describe_total(gap: f64) -> String {
    if gap.abs() > SMALL_GAP {
        return decimal(rounded(1.0 + gap, SHOWN_DIGITS));
    }

    let sign = if gap < 0.0 { '-' } else { '+' };
    format!("1 {sign} {}", decimal(rounded(gap.abs(), 2)))
}
