//! From the user's constraints to their projection.

use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use super::problem::Tilt;
use super::solve::solve;
use crate::definition::stored::Version;
use crate::definition::{Distribution, Point};
use crate::engine::{Engine, Engines, check_pair};
use crate::error::{Error, Result};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Condition, Input};
use crate::inference::soundness::require_sound;

/// What an error calls a constraint.
const LABEL: &str = "the mean";

/// The nearest distribution, in KL(Q‖P), that meets some constraints on its means.
/// It comes from [`At::project`](crate::At::project).
///
/// ```
/// let normal = divgeo::Model::from_catalogue("normal")?.at(&[0.0, 1.0])?;
///
/// // The nearest distribution with a mean of 2 is the normal shifted there.
/// let projection = normal.project(&["x >= 2"])?;
/// assert!((projection.multipliers[0] - 2.0).abs() < 1e-9);
/// assert!((projection.divergence - 2.0).abs() < 1e-9);
///
/// // A constraint that holds already needs no tilt.
/// assert_eq!(normal.project(&["x <= 2"])?.multipliers, [0.0]);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Projection {
    format: Version,
    /// The constraints, as they were typed or as their trees print.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<String>,
    /// t in Q = P·exp(t·f − A(t)), where each f is a constraint's left side less its right.
    /// They are infinite where Q has a smaller support than P.
    #[serde(with = "crate::definition::stored::extended_list")]
    pub multipliers: Vec<f64>,
    /// KL(Q‖P), which is Sanov's exponent. It is within 10⁻⁹ of itself, or 10⁻¹².
    pub divergence: f64,
}

fn read_constraint(
    input: &Input,
    engine: &Engine,
    distribution: &Distribution,
) -> Result<Condition> {
    let constraint = input.read_condition(LABEL, &engine.definition.vocabulary)?;
    let variables = distribution.names();
    if constraint.excess().mentions_any(&variables) {
        return Ok(constraint);
    }

    let message = format!("a constraint on a mean must use {}", variables.join(" or "));
    Err(input.blame(LABEL, Error::input(message)))
}

/// The i-projection of a model's distribution at `point` onto constraints on `means`.
pub(crate) fn project(engines: &Engines, point: &Point, means: &[Input]) -> Result<Projection> {
    let (engine, distribution) = engines.distribution("a projection")?;
    let constraints: Vec<Condition> = means
        .iter()
        .map(|mean| read_constraint(mean, engine, distribution))
        .collect::<Result<_>>()?;
    check_pair(engine, point, point)?;
    require_sound(engine, point)?;

    let tilt = Tilt::new(distribution, &constraints, &engines.domain().names())?;
    match solve(&tilt, point)? {
        Outcome::Found {
            multipliers,
            divergence,
        } => Ok(Projection {
            format: Version,
            constraints: means.iter().map(ToString::to_string).collect(),
            multipliers,
            divergence,
        }),
        Outcome::Infeasible => Err(Error::nonexistent(
            "the constraints are not feasible: no distribution on this support meets them",
        )),
        Outcome::NotAttained => Err(Error::nonexistent(
            "the projection does not exist: the tail is too heavy to tilt, so the least divergence, 0, is approached but not reached",
        )),
        Outcome::AtHeavyTail(least) => Err(Error::not_computed(format!(
            "the projection did not converge: the tail is too heavy to tilt further, and the divergence has the infimum {}",
            decimal(rounded(least, 9))
        ))),
    }
}
