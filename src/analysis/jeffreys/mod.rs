//! The Jeffreys prior: the volume element, and its integral over the domain.
//!
//! [`ends`] proves the integral of a formula infinite, and [`total`] takes it where it is finite. [`length`] does
//! without a formula, in one parameter. What none of them settles is left unknown.

mod ends;
mod length;
mod total;

use serde::{Deserialize, Serialize};

use crate::algebra::{Algebra, Exact};
use crate::definition::stored::Version;
use crate::definition::{Domain, Inequality};
use crate::engine::{Engine, Evidence, Obstacle};
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::expr::Expr;
use crate::geometry::symbolic::budget;
use crate::geometry::{Part, Quantity};
use crate::numeric::Random;
use crate::tape::constant_value;
use length::finite_length;
use total::{Quadrature, closed_total, nested_ranges};

const VOLUME: Part = Part::Is(Quantity::Volume);

/// The Jeffreys prior of a model.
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

/// Whether the symbol at `axis` enters `density` only through a factor that is free of the other parameters.
fn is_factor(domain: &Domain, algebra: &Algebra, density: &Expr, axis: usize) -> bool {
    let symbol = |axis: usize| algebra.symbol(&domain.symbols[axis].name);
    let others: Vec<Exact<'_>> = (0..domain.dimension)
        .filter(|other| *other != axis)
        .map(symbol)
        .collect();
    let rate = algebra.afresh(budget(0), || {
        algebra
            .import(&density.log())
            .derivative(symbol(axis))
            .known()
    });
    rate.is_some_and(|rate| !rate.depends_on(&others))
}

/// Whether some inequality ties the symbol at `axis` to a parameter other than itself.
fn is_tied(domain: &Domain, axis: usize) -> bool {
    let name = &domain.symbols[axis].name;
    let others: Vec<_> = domain
        .parameters()
        .into_iter()
        .filter(|other| other != name)
        .collect();
    domain
        .inequalities
        .iter()
        .map(Inequality::excess)
        .any(|excess| excess.mentions(name) && excess.mentions_any(&others))
}

impl Jeffreys {
    /// Settles what can be settled of the integral of `density`, which holds on `domain`. That is the model's whole
    /// domain unless there are conditions.
    fn integrate(&mut self, domain: &Domain, density: &Expr) -> Result<()> {
        let n = domain.dimension;
        let algebra = domain.algebra(budget(n), false);
        let point = domain.sample(&mut Random::new(2), 1.0)?.values;

        // What holds at one value of such a symbol holds at all.
        let is_separate =
            |axis: usize| !is_tied(domain, axis) && is_factor(domain, &algebra, density, axis);
        let binding: Vec<usize> = (n..point.len())
            .filter(|axis| !is_separate(*axis))
            .collect();
        if ends::has_infinite_end(domain, density, &point, &binding) {
            self.proper = Some(false);
            return Ok(());
        }

        let Some(ranges) = nested_ranges(domain, &algebra) else {
            return Ok(());
        };
        let is_whole = self.conditions.is_empty();
        if is_whole
            && let Some((formula, evidence)) = closed_total(domain, &algebra, density, &ranges)?
        {
            self.proper = Some(true);
            self.normalizer = formula
                .symbols()
                .is_empty()
                .then(|| constant_value(&formula))
                .transpose()?;
            self.normalizer_formula = Some(formula.avoiding(&domain.names()));
            self.evidence.normalizer = self.evidence.density.min(Some(evidence));
            return Ok(());
        }
        if !binding.is_empty() {
            return Ok(());
        }

        // Divergence along one line shows nothing, unless the integral along every parallel line is a multiple of it.
        let over = |variables| {
            Quadrature::new(domain, density, variables)
                .and_then(|own| own.at(&point))
                .ok()
        };
        let mut separate = (0..n).filter(|axis| n > 1 && is_separate(*axis));
        if separate.any(|axis| over(&ranges[axis..=axis]) == Some(f64::INFINITY)) {
            self.proper = Some(false);
            return Ok(());
        }

        match over(&ranges) {
            Some(f64::INFINITY) if n == 1 => self.proper = Some(false),
            Some(total) if total.is_finite() && is_whole => {
                self.proper = Some(true);
                self.normalizer = (point.len() == n).then_some(total);
            }
            _ => {}
        }
        Ok(())
    }
}

pub(crate) fn jeffreys(engine: &Engine) -> Result<Jeffreys> {
    let domain = &engine.definition.domain;
    if !domain.covariates.is_empty() {
        return Err(
            Error::input("with covariates the prior depends on the data")
                .with_hint(Hint::EvaluateVolume),
        );
    }

    let derived = match engine.shown_formulas(&[VOLUME], &0.into()) {
        Err(error) if error.kind() != ErrorKind::NotComputed => return Err(error),
        derived => derived.ok(),
    };
    let derived = derived.as_deref();
    let conditions = derived.map_or(&[][..], |derived| &derived.conditions);
    let density = derived.and_then(|derived| derived.entries(&[VOLUME])?.pop());
    let mut prior = Jeffreys {
        format: Version,
        density: density.clone(),
        missing: None,
        proper: None,
        normalizer: None,
        normalizer_formula: None,
        conditions: conditions.iter().map(Inequality::to_string).collect(),
        evidence: PriorEvidence::default(),
    };

    match density {
        Some(density) if density.is_zero() => {
            return Err(Error::nonexistent(
                "there is no Jeffreys prior, because the metric is singular at every point",
            ));
        }
        Some(density) => {
            prior.evidence.density =
                derived.and_then(|derived| derived.verification.evidence(VOLUME));
            prior.integrate(&domain.narrowed(conditions.iter().cloned()), &density)?;

            let exclusions = derived
                .iter()
                .flat_map(|derived| engine.exclusions(derived, &[VOLUME], conditions));
            prior.conditions.extend(exclusions.map(String::from));
        }
        None => {
            prior.missing =
                Some(derived.map_or(Obstacle::NotFound, |derived| derived.obstacle(VOLUME)));
            if let Some(length) = finite_length(engine) {
                prior.proper = Some(true);
                prior.normalizer = length.value;
            }
        }
    }
    Ok(prior)
}
