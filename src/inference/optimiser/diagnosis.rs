//! The stopping rule for a loss that may have no minimum.
//!
//! The *natural step* is −g⁻¹∇loss, for the metric g.
//!
//! A short natural step does not show convergence. Where a scale runs to zero or a slope to infinity, the model
//! hardly changes, so steps are short in the metric while they stay long in the coordinates. The rules here compare the
//! two. They decide whether a user is told that there is no estimate, and which way the search was going.

use nalgebra::DVector;

use super::iteration::{Ending, Stopped, StoppingRule};
use super::state::{Loss, State};
use super::step::noise_in;
use crate::error::Result;
use crate::inference::point::along_axis;
use crate::inference::work::{RunLimit, SearchLimit};

/// At a stationary point the natural step is short both in the metric and in the coordinates.
struct Convergence {
    /// The step's length in the metric at which to stop.
    metric_length: f64,
    /// The length that is accepted once rounding keeps it from falling further.
    stalled_length: f64,
    coordinate_step: f64,
    /// The length is still falling if it has halved within this many iterations.
    patience: usize,
}

const CONVERGENCE: Convergence = Convergence {
    metric_length: 1e-11,
    stalled_length: 2e-9,
    coordinate_step: 1e-5,
    patience: 3,
};

/// On a plateau the natural step is short in the metric but long in the coordinates.
struct Plateau {
    metric_length: f64,
    coordinate_step: f64,
    /// The run ends after more iterations in a row than this.
    patience: usize,
}

const PLATEAU: Plateau = Plateau {
    metric_length: 1e-5,
    coordinate_step: 1e-2,
    patience: 4,
};

/// A run that is heading for the edge of the domain keeps moving one way.
struct Escape {
    /// The share of the drift that is kept at each step, so that it sums about the last ten.
    drift_memory: f64,
    /// A drift of more than this size is notable.
    drift: f64,
    /// No stretched coordinate may pass this, where a scale is 10⁸⁷ and its square still far from overflow.
    farthest: f64,
    /// A distribution is collapsing onto a point if a step of this length is too small to change a double.
    collapsed_length: f64,
}

const ESCAPE: Escape = Escape {
    drift_memory: 0.9,
    drift: 1.0,
    farthest: 200.0,
    collapsed_length: 1e-2,
};

/// Far out on a plateau the gradient underflows, and the run seems to have converged.
struct Underflow {
    /// It is suspected along an axis if a long step outwards has less than this length.
    metric_length: f64,
    /// It is confirmed if the loss rises over that step by less than this share of its noise.
    noise_share: f64,
}

const UNDERFLOW: Underflow = Underflow {
    metric_length: 1e-3,
    noise_share: 0.1,
};

/// The natural step of one iteration, measured in both ways.
struct Stride {
    metric_length: f64,
    /// Its largest component. One that is not stretched is divided by the largest coordinate, if that is above 1.
    coordinate_step: f64,
}

impl Stride {
    fn of(state: &State<'_, impl Loss>) -> Result<Self> {
        let step = state.representable_step()?;
        let scale = state.here.position.coordinates.amax().max(1.0);
        let stretched_size = state.coordinates.stretched_size(&step);

        Ok(Self {
            metric_length: state.length(&step),
            coordinate_step: stretched_size.max(step.amax() / scale),
        })
    }

    fn is_long_in_coordinates(&self) -> bool {
        self.coordinate_step > PLATEAU.coordinate_step
    }

    fn is_on_plateau(&self) -> bool {
        self.metric_length < PLATEAU.metric_length && self.is_long_in_coordinates()
    }

    fn is_nearly_stationary(&self) -> bool {
        self.metric_length < CONVERGENCE.stalled_length
            && self.coordinate_step < CONVERGENCE.coordinate_step
    }
}

/// The latest iteration at which the natural step's length halved.
struct Halving {
    length: f64,
    iteration: usize,
}

/// How a run ended, and which way it was going.
pub(crate) struct Conclusion {
    pub ending: Ending,
    /// How far each coordinate moved in the later steps. If the run stalled, how far each stretched one moved in all.
    pub drift: DVector<f64>,
}

/// Follows one run, and tells convergence from escape and from a stall.
pub(crate) struct Diagnosis<'a> {
    max_iterations: usize,
    limit: RunLimit<'a>,
    halving: Halving,
    /// The iterations in a row that were on a plateau.
    plateau_iterations: usize,
    /// The sum of the steps, with the earlier ones fading.
    drift: DVector<f64>,
    /// The sum of all the steps.
    travel: DVector<f64>,
    /// The ending if the run can go no further than it has.
    provisional: Ending,
}

impl<'a> Diagnosis<'a> {
    pub(crate) fn new(dimension: usize, max_iterations: usize, limit: &'a SearchLimit) -> Self {
        Self {
            max_iterations,
            limit: RunLimit::new(limit),
            halving: Halving {
                length: f64::INFINITY,
                iteration: 0,
            },
            plateau_iterations: 0,
            drift: DVector::zeros(dimension),
            travel: DVector::zeros(dimension),
            provisional: Ending::Stalled,
        }
    }

    fn is_drifting(&self) -> bool {
        self.drift.amax() > ESCAPE.drift
    }

    fn record(&mut self, stride: &Stride, iteration: usize) {
        if stride.metric_length < 0.5 * self.halving.length {
            self.halving = Halving {
                length: stride.metric_length,
                iteration,
            };
        }

        if stride.is_on_plateau() {
            self.plateau_iterations += 1;
        } else {
            self.plateau_iterations = 0;
        }
    }

    /// The last word on a run that has stopped.
    pub(crate) fn conclude(self, stopped: &Stopped<'_, impl Loss>) -> Conclusion {
        let Stopped { ending, state } = stopped;
        let axes = 0..self.drift.len();

        if *ending == Ending::Converged
            && let Some(step) = axes.clone().rev().find_map(|axis| level_step(state, axis))
        {
            return Conclusion {
                ending: Ending::Escaping,
                drift: step,
            };
        }

        let mut drift = self.drift;
        if *ending == Ending::Stalled {
            for axis in axes {
                let is_stretched = state.coordinates.is_stretched(axis);
                drift[axis] = if is_stretched { self.travel[axis] } else { 0.0 };
            }
        }
        Conclusion {
            ending: *ending,
            drift,
        }
    }
}

impl StoppingRule for Diagnosis<'_> {
    fn before_step(&mut self, state: &State<'_, impl Loss>) -> Result<Option<Ending>> {
        // An earlier metric will do to step by, but not to judge by.
        let has_metric = state.metric_failure.is_none();
        if has_metric && self.is_drifting() && has_collapsed(state) {
            return Ok(Some(Ending::Escaping));
        }

        let stride = Stride::of(state)?;
        self.record(&stride, state.iterations);
        let is_closing_in = state.iterations <= self.halving.iteration + CONVERGENCE.patience;
        let is_near = has_metric && stride.is_nearly_stationary();

        if is_near && (stride.metric_length < CONVERGENCE.metric_length || !is_closing_in) {
            return Ok(Some(Ending::Converged));
        }
        if self.plateau_iterations > PLATEAU.patience {
            return Ok(Some(Ending::Escaping));
        }

        self.provisional = if is_near {
            Ending::Converged
        } else if stride.is_long_in_coordinates() && self.is_drifting() {
            Ending::Escaping
        } else {
            Ending::Stalled
        };

        // A run that is about to converge may finish, whatever it has cost.
        let may_finish = is_closing_in && !stride.is_long_in_coordinates();
        let must_stop = !may_finish && self.limit.is_over();
        Ok(must_stop.then_some(self.provisional))
    }

    fn after_iteration(
        &mut self,
        state: &State<'_, impl Loss>,
        step: Option<&DVector<f64>>,
    ) -> Option<Ending> {
        self.limit.end_iteration();
        if let Some(step) = step {
            self.drift = &self.drift * ESCAPE.drift_memory + step;
            self.travel += step;
        }

        let coordinates = &state.here.position.coordinates;
        if state.coordinates.stretched_size(coordinates) > ESCAPE.farthest {
            Some(Ending::Escaping)
        } else if state.iterations >= self.max_iterations {
            Some(Ending::Stalled)
        } else {
            None
        }
    }

    fn without_step(&self) -> Ending {
        self.provisional
    }

    fn is_overdrawn(&self) -> bool {
        self.limit.is_overdrawn()
    }
}

/// Whether the distribution is so narrow that the metric resolves the spacing of doubles along some axis.
fn has_collapsed(state: &State<'_, impl Loss>) -> bool {
    (0..state.metric.nrows()).any(|axis| {
        let change = ESCAPE.collapsed_length / state.metric[(axis, axis)].sqrt();
        state.here.position.is_below_rounding(axis, change)
    })
}

/// A long step outwards along `axis` over which the loss does not rise, if there is one. See [`Underflow`].
fn level_step(state: &State<'_, impl Loss>, axis: usize) -> Option<DVector<f64>> {
    // It multiplies a scale by e, and doubles a parameter that has no bounds.
    let coordinates = &state.here.position.coordinates;
    let change = if state.coordinates.is_stretched(axis) {
        coordinates[axis].signum()
    } else {
        coordinates[axis]
    };

    // A parameter that has no effect at all is left to be reported with the singular metric.
    let length = change.abs() * state.metric[(axis, axis)].sqrt();
    if change.abs() < 1.0 || length >= UNDERFLOW.metric_length || length == 0.0 {
        return None;
    }

    let step = along_axis(coordinates.len(), axis, change);
    let highest = state.here.value + UNDERFLOW.noise_share * noise_in(state.here.value);
    (state.try_step(&step)?.value <= highest).then_some(step)
}
