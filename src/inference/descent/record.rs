//! The course of a descent, and the rule that ends it.

use serde::{Deserialize, Serialize};

use crate::budget::{Stage, Task};
use crate::definition::Domain;
use crate::definition::stored::Version;
use crate::error::Result;
use crate::inference::optimiser::{Ending, Loss, State, StoppingRule};

/// The course of an [`Optimiser`](crate::Optimiser).
///
/// ```
/// let optimiser = divgeo::Model::from_catalogue("normal")?.optimiser();
///
/// let bowl = optimiser.minimise("log(sigma)^2 + mu^2", &[1.0, 2.0])?;
/// assert!(bowl.converged && bowl.is_minimum);
/// assert_eq!(bowl.path[0], [1.0, 2.0]);
/// assert!(bowl.point()[0].abs() < 1e-8 && bowl.losses[1] < bowl.losses[0]);
///
/// let saddle = optimiser.minimise("log(sigma)^2 - mu^2", &[0.0, 2.0])?;
/// assert!(saddle.converged && !saddle.is_minimum);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Descent {
    format: Version,
    /// The names of the parameters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<String>,
    /// The parameters at the start and after each step.
    pub path: Vec<Vec<f64>>,
    /// The loss at each of those, on the mini-batch if there is one.
    pub losses: Vec<f64>,
    /// Whether the gradient's length fell below the tolerance.
    pub converged: bool,
    /// Whether the last point was also shown to be a strict local minimum, and not a saddle or a plateau.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_minimum: bool,
}

impl Descent {
    /// The last point.
    pub fn point(&self) -> &[f64] {
        self.path.last().map_or(&[], Vec::as_slice)
    }
}

/// Writes down each iterate, and stops at the user's tolerance or number of iterations.
pub(super) struct Recorder {
    pub descent: Descent,
    /// There is none on mini-batches, where a short gradient is luck.
    tolerance: Option<f64>,
    max_iterations: usize,
    progress: Task,
}

impl Recorder {
    pub(super) fn new(domain: &Domain, tolerance: Option<f64>, max_iterations: usize) -> Self {
        let descent = Descent {
            format: Version,
            parameters: domain.parameter_strings(),
            path: Vec::new(),
            losses: Vec::new(),
            converged: false,
            is_minimum: false,
        };

        Self {
            descent,
            tolerance,
            max_iterations,
            progress: Task::begin(Stage::Searching, max_iterations as u64),
        }
    }
}

impl StoppingRule for Recorder {
    fn before_step(&mut self, state: &State<'_, impl Loss>) -> Result<Option<Ending>> {
        if let Some(error) = &state.metric_failure {
            return Err(error.clone());
        }

        let here = &state.here;
        let parameters = here.position.coordinates.as_slice();
        self.descent.path.push(parameters.into());
        self.descent.losses.push(here.value);
        self.progress.reach(state.iterations as u64);

        let gradient_length = (-state.natural_step()?.dot(&here.gradient)).sqrt();
        if self.tolerance.is_some_and(|most| gradient_length <= most) {
            Ok(Some(Ending::Converged))
        } else if state.iterations >= self.max_iterations {
            Ok(Some(Ending::Stalled))
        } else {
            Ok(None)
        }
    }
}
