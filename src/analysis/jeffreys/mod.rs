//! The Jeffreys prior √det g (Jeffreys, 1946), and its integral over the domain.
//!
//! Given the prior's formula, [`total`] settles that integral. It asks [`ends`] for a proof that it is infinite, writes
//! the domain as nested [`ranges`], and integrates over them in [`closed`] form or by [`quadrature`]. Without a
//! formula, [`length`] still serves a density with one parameter. What none of them settles is left unknown.

mod closed;
mod ends;
mod length;
mod quadrature;
mod ranges;
mod total;

use serde::{Deserialize, Serialize};

use super::survey::if_computed;
use crate::budget;
use crate::definition::stored::Version;
use crate::engine::{Engine, Evidence, exclusions};
use crate::error::{Error, Hint, Result};
use crate::expr::{Condition, Expr};
use crate::geometry::{Obstacle, Part, Quantity};
use total::Total;

const VOLUME: Part = Part::Quantity(Quantity::Volume);

/// The Jeffreys prior of a model, from [`Model::jeffreys`](crate::Model::jeffreys).
///
/// ```
/// use divgeo::Model;
///
/// let prior = Model::from_catalogue("bernoulli")?.jeffreys()?;
/// assert_eq!(prior.density.unwrap().to_string(), "1/sqrt(p*(1 - p))");
/// assert_eq!(prior.normalizer_formula.unwrap().to_string(), "pi");
///
/// let prior = Model::from_catalogue("poisson")?.jeffreys()?;
/// assert_eq!(prior.proper, Some(false));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Jeffreys {
    format: Version,
    /// √det g, if it has a closed form.
    pub density: Option<Expr>,
    /// Why it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<Obstacle>,
    /// Whether its integral is finite, if either was shown.
    pub proper: Option<bool>,
    /// The integral, if it is a finite number.
    pub normalizer: Option<f64>,
    /// The integral in closed form, which may use the model's constants.
    pub normalizer_formula: Option<Expr>,
    /// What the density's formula requires, beyond the model's ranges.
    pub conditions: Vec<String>,
    /// What stands behind the two formulas.
    #[serde(default, skip_serializing_if = "PriorEvidence::is_empty")]
    pub evidence: PriorEvidence,
}

/// What stands behind each formula that a [`Jeffreys`] prior has.
///
/// ```
/// use divgeo::{Evidence, Model};
///
/// // This prior is improper, so only its density has a formula.
/// let evidence = Model::from_catalogue("poisson")?.jeffreys()?.evidence;
/// assert_eq!(evidence.density, Some(Evidence::Compared));
/// assert_eq!(evidence.normalizer, None);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PriorEvidence {
    /// For [`Jeffreys::density`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub density: Option<Evidence>,
    /// For [`Jeffreys::normalizer_formula`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normalizer: Option<Evidence>,
}

impl PriorEvidence {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The prior's formula, and as much as can be shown of its integral.
pub(crate) fn jeffreys_prior(engine: &Engine) -> Result<Jeffreys> {
    let domain = &engine.definition.domain;
    if !domain.covariates.is_empty() {
        let error = Error::input("with covariates the prior depends on the data");
        return Err(error.with_hint(Hint::EvaluateVolume));
    }

    let Some(derived) = if_computed(engine.shown_formulas(&[VOLUME], &0.into()))? else {
        return Jeffreys::without_formula(engine, Obstacle::NotFound, &[]);
    };
    let conditions = &derived.conditions;
    let Some(density) = derived.entries(&[VOLUME]).and_then(|mut only| only.pop()) else {
        return Jeffreys::without_formula(engine, derived.obstacle(VOLUME), conditions);
    };
    if density.is_zero() {
        return Err(Error::nonexistent(
            "there is no Jeffreys prior, because the metric is singular at every point",
        ));
    }

    let total = total::of_formula(domain, &density, conditions)?;
    let excluded = exclusions(&engine.definition, &derived, &[VOLUME], conditions);
    budget::check()?;

    let mut prior = Jeffreys::unsettled(conditions);
    prior.density = Some(density);
    prior.evidence.density = derived.verification.evidence(VOLUME);
    prior
        .conditions
        .extend(excluded.into_iter().map(String::from));
    Ok(prior.with_total(total))
}

impl Jeffreys {
    /// A prior of which nothing is known yet but its `conditions`.
    fn unsettled(conditions: &[Condition]) -> Self {
        Self {
            format: Version,
            density: None,
            missing: None,
            proper: None,
            normalizer: None,
            normalizer_formula: None,
            conditions: conditions.iter().map(ToString::to_string).collect(),
            evidence: PriorEvidence::default(),
        }
    }

    fn without_formula(
        engine: &Engine,
        obstacle: Obstacle,
        conditions: &[Condition],
    ) -> Result<Self> {
        let total = length::total(engine);
        budget::check()?;

        let mut prior = Self::unsettled(conditions);
        prior.missing = Some(obstacle);
        Ok(prior.with_total(total))
    }

    fn with_total(mut self, total: Total) -> Self {
        match total {
            Total::Unknown => {}
            Total::Infinite => self.proper = Some(false),
            Total::Finite { value, closed } => {
                self.proper = Some(true);
                self.normalizer = value;
                if let Some(closed) = closed {
                    self.normalizer_formula = Some(closed.formula);
                    // The integral of a formula is no surer than the formula.
                    self.evidence.normalizer = self.evidence.density.min(Some(closed.evidence));
                }
            }
        }
        self
    }
}
