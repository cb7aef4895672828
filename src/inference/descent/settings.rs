//! What the user chooses of an optimiser.

use crate::definition::Domain;
use crate::error::{Error, Result};
use crate::inference::optimiser::{Coordinates, DirectionRule, Scheme, StepRule};

/// Which way an [`Optimiser`](crate::Optimiser) steps.
///
/// ```
/// use divgeo::{Direction, Model};
///
/// let model = Model::from_catalogue("normal")?;
/// let steps = |direction| {
///     let optimiser = model.optimiser().direction(direction).tolerance(1e-6);
///     optimiser.minimise("(mu - 3)^2 + 20*log(sigma)^2", &[0.0, 2.0]).map(|descent| descent.path.len())
/// };
/// assert!(steps(Direction::ConjugateGradient)? < steps(Direction::Gradient)?);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Direction {
    /// −∇L, for comparison. It depends on the coordinates.
    Gradient,
    /// −g⁻¹∇L (Amari, 1998).
    NaturalGradient,
    /// Natural gradients made conjugate, by the rule of Polak and Ribière (1969) in the metric.
    ConjugateGradient,
    /// Newton's method, with the Hessian ∂²L − Γ^(α)·∇L of the α-connection.
    Newton {
        /// The α of the connection.
        alpha: f64,
    },
}

/// How far an [`Optimiser`](crate::Optimiser) steps. Any step is halved until it stays inside the model.
///
/// ```
/// use divgeo::{Model, StepSize};
///
/// let model = Model::from_catalogue("normal")?;
/// let optimiser = model.optimiser().step(StepSize::Divergence(0.02)).iterations(1);
/// let descent = optimiser.minimise("-mu", &[0.0, 1.0])?;
/// assert!((model.divergence(&descent.path[0], descent.point())? - 0.02).abs() < 1e-12);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StepSize {
    /// As far as makes the loss fall enough, by the condition of Armijo (1966).
    LineSearch,
    /// This multiple of the direction.
    Rate(f64),
    /// So that the divergence from the old point to the new is about this.
    Divergence(f64),
}

/// [`Optimiser`](crate::Optimiser) has a method for each of these, which says what it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub direction: Direction,
    pub step: StepSize,
    pub damping: f64,
    pub iterations: usize,
    pub tolerance: f64,
    pub batch: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            direction: Direction::NaturalGradient,
            step: StepSize::LineSearch,
            damping: 0.0,
            iterations: 200,
            tolerance: 1e-9,
            batch: None,
        }
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<()> {
        let is_step_valid = match self.step {
            StepSize::LineSearch => true,
            StepSize::Rate(size) | StepSize::Divergence(size) => size > 0.0 && size.is_finite(),
        };
        let is_damping_valid = self.damping >= 0.0 && self.damping.is_finite();

        if is_step_valid && is_damping_valid && self.batch != Some(0) {
            return Ok(());
        }
        Err(Error::input(
            "the step and the batch must be positive, and the damping must not be negative",
        ))
    }

    /// The plain gradient needs no metric, unless its steps are measured in that.
    pub(super) fn needs_metric(&self) -> bool {
        self.direction != Direction::Gradient || matches!(self.step, StepSize::Divergence(_))
    }

    /// These choices in the optimiser's terms.
    pub(super) fn scheme<'a>(&self, domain: &'a Domain) -> Scheme<'a> {
        let direction = match self.direction {
            Direction::Gradient => DirectionRule::Gradient,
            Direction::NaturalGradient => DirectionRule::NaturalGradient,
            Direction::ConjugateGradient => DirectionRule::conjugate(),
            Direction::Newton { .. } => DirectionRule::Newton,
        };
        let step = match self.step {
            StepSize::LineSearch => StepRule::ArmijoSecant,
            StepSize::Rate(rate) => StepRule::Rate(rate),
            StepSize::Divergence(divergence) => StepRule::Divergence(divergence),
        };

        Scheme {
            coordinates: Coordinates::own(domain),
            direction,
            step,
            damping: self.damping,
        }
    }
}
