//! The optimiser's loop.

use nalgebra::DVector;

use super::coordinates::Coordinates;
use super::direction::DirectionRule;
use super::state::{Loss, State};
use super::step::{Step, StepRule};
use crate::budget;
use crate::error::Result;
use crate::numeric::linear::damped_solve;

/// Why the optimiser stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The gradient has vanished, which it also does at a saddle.
    Converged,
    /// The loss keeps falling towards the edge of the domain.
    Escaping,
    /// No step helps, or the iterations or the work have run out.
    Stalled,
}

/// Watches a run, and says when it is over.
pub(crate) trait StoppingRule {
    /// Called once the metric and the natural step are known. An error ends the run with no result.
    fn before_step(&mut self, state: &State<'_, impl Loss>) -> Result<Option<Ending>>;

    /// Called at the end of an iteration, with its step. It has none if it only restarted the [`DirectionRule`].
    fn after_iteration(
        &mut self,
        _state: &State<'_, impl Loss>,
        _step: Option<&DVector<f64>>,
    ) -> Option<Ending> {
        None
    }

    /// The ending if no step helps.
    fn without_step(&self) -> Ending {
        Ending::Stalled
    }

    /// Whether even a line search that has begun should be given up.
    fn is_overdrawn(&self) -> bool {
        false
    }
}

/// The choices that make one method of the optimiser.
pub(crate) struct Scheme<'a> {
    pub coordinates: Coordinates<'a>,
    pub direction: DirectionRule,
    pub step: StepRule,
    /// What is added to the metric's diagonal before it is inverted. A singular metric is damped in any case.
    pub damping: f64,
}

/// The end of a run.
pub(crate) struct Stopped<'a, L> {
    pub ending: Ending,
    pub state: State<'a, L>,
}

/// Lowers `loss` from `start` until `stopping` says that the run is over, or no step helps.
///
/// It fails if the loss has no value at the start, if the metric cannot be inverted, or if the work is cancelled.
pub(crate) fn minimise<'a, L: Loss>(
    loss: L,
    start: &[f64],
    scheme: Scheme<'a>,
    stopping: &mut impl StoppingRule,
) -> Result<Stopped<'a, L>> {
    let mut directions = scheme.direction;
    let mut state = State::new(loss, scheme.coordinates, start)?;

    let ending = loop {
        budget::check()?;
        state.update_metric();
        let downhill = -&state.here.gradient;
        state.natural_step = match directions {
            DirectionRule::Gradient => Some(downhill),
            _ => damped_solve(&state.metric, &downhill, scheme.damping),
        };
        if let Some(ending) = stopping.before_step(&state)? {
            break ending;
        }

        let direction = directions.choose(&state)?;
        let is_overdrawn = || stopping.is_overdrawn();
        let taken = match scheme.step.along(&state, direction, is_overdrawn) {
            Some(Step { change, end }) => {
                directions.learn(&change, &state.here, &end);
                state.here = end;
                Some(change)
            }
            None if directions.restart() => None,
            None => break stopping.without_step(),
        };

        state.iterations += 1;
        if let Some(ending) = stopping.after_iteration(&state, taken.as_ref()) {
            break ending;
        }
        state.resample()?;
    };

    budget::check()?;
    Ok(Stopped { ending, state })
}
