//! Maximising a mean log-likelihood by natural gradient, inside the ranges.
//!
//! Steps are taken in stretched coordinates. The inverse metric is corrected by the last few steps, as in L-BFGS,
//! which matters where the observed information is far from the expected.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use nalgebra::{DMatrix, DVector};

use super::budget::{Allowance, Budget};
use crate::data::rows::Sloped;
use crate::definition::{Domain, Point, Stretch};
use crate::error::{Error, Result};
use crate::expr::printer::{decimal, rounded};

const MAX_ITERATIONS: usize = 400;
const MEMORY: usize = 12;

// Lengths are in the metric, and strides in the stretched coordinates.

/// The length of the natural gradient at which to stop, and the most that is accepted when rounding stalls it.
const CONVERGED: f64 = 1e-11;
const STALLED: f64 = 2e-9;
const SETTLED_STRIDE: f64 = 1e-5;
/// A climb is closing in if that length has halved within this many iterations.
const PATIENCE: usize = 3;
/// Beyond this length the curvature seen so far says nothing of the next step.
const FAR: f64 = 0.5;
/// An axis is faint if a long step along it has less than this length.
const FAINT: f64 = 1e-3;
/// A distribution has collapsed if a step of this length is lost in rounding.
const COLLAPSED: f64 = 1e-2;

/// The longest step in a coordinate that has a bound, and the farthest that one may go.
const MAX_STEP: f64 = 2.0;
const FARTHEST: f64 = 200.0;
/// The share of the drift that is kept at each step.
const DRIFT_MEMORY: f64 = 0.9;
/// A search that has gone this far in such a coordinate was running towards its end.
const LONG_TRAVEL: f64 = 10.0;

/// Each trial step is this share of the one before.
const BACKTRACK: f64 = 0.4;
const MAX_TRIALS: i32 = 40;
/// This many are made whatever they cost.
const MIN_TRIALS: i32 = 2;
const ARMIJO: f64 = 1e-4;
/// How far the slope may reverse over a step, as a share of the slope before it.
const OVERSHOOT: f64 = 0.8;
const VALUE_NOISE: f64 = 1e-12;

/// On a plateau a step is short in the metric but long in the coordinates.
struct Plateau {
    length: f64,
    stride: f64,
    patience: usize,
}

const PLATEAU: Plateau = Plateau {
    length: 1e-5,
    stride: 1e-2,
    patience: 4,
};

/// Solves `metric × step = slope`, adding a little to the diagonal if the metric is singular.
pub(super) fn damped_solve(
    metric: &DMatrix<f64>,
    slope: &DVector<f64>,
    least_damping: f64,
) -> Option<DVector<f64>> {
    let floor = (1e-24 * metric.diagonal().amax()).max(1e-280);
    let diagonal = metric.diagonal().map(|entry| entry.abs().max(floor));
    [0.0, 1e-10, 1e-6, 1e-2, 1.0, 1e2]
        .into_iter()
        .find_map(|damping: f64| {
            let damped = metric
                + DMatrix::from_diagonal(&diagonal.map(|entry| entry * damping + least_damping));
            let factor = damped.cholesky().filter(|factor| {
                factor
                    .l_dirty()
                    .diagonal()
                    .iter()
                    .zip(&diagonal)
                    .all(|(pivot, entry)| pivot * pivot > 1e-14 * entry)
            })?;
            Some(factor.solve(slope))
        })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// The gradient has vanished, which does not yet make it a maximum.
    Converged,
    /// The objective keeps rising towards the edge of the domain.
    Escaping,
    Stuck,
}

/// Where a climb ended.
#[derive(Clone)]
pub(super) struct Summit {
    pub point: Vec<f64>,
    pub value: f64,
    pub ending: Ending,
    /// How far each stretched coordinate moved in the later steps, or in all of them if the climb is stuck.
    drift: DVector<f64>,
}

pub(super) struct Climb<'a> {
    pub domain: &'a Domain,
    pub objective: &'a dyn Fn(&[f64]) -> Result<Sloped>,
    pub metric: &'a dyn Fn(&[f64]) -> Result<DMatrix<f64>>,
    pub budget: &'a Budget,
}

impl Climb<'_> {
    pub(super) fn is_inside(&self, point: &[f64]) -> bool {
        self.domain
            .check(&Point::new(point))
            .is_ok_and(|is_interior| is_interior)
    }

    pub(super) fn at(&self, point: &[f64]) -> Option<Sloped> {
        self.is_inside(point).then_some(())?;
        let (value, gradient) = self.budget.charge(|| (self.objective)(point)).ok()?;
        (value.is_finite() && gradient.sum().is_finite()).then_some((value, gradient))
    }

    pub(super) fn run(&self, start: &[f64]) -> Option<Summit> {
        self.run_for(MAX_ITERATIONS, start)
    }

    pub(super) fn run_for(&self, iterations: usize, start: &[f64]) -> Option<Summit> {
        let mut ascent = Ascent::new(self, start)?;
        while ascent.iteration < iterations {
            if let ControlFlow::Break(ending) = ascent.iterate()? {
                return Some(ascent.finish(ending));
            }
            ascent.iteration += 1;
            ascent.allowance.end_iteration();
        }
        Some(ascent.finish(Ending::Stuck))
    }
}

/// The state of one climb, in stretched coordinates.
struct Ascent<'a> {
    climb: &'a Climb<'a>,
    stretches: Vec<Stretch>,
    constants: &'a [f64],
    origin: DVector<f64>,
    place: DVector<f64>,
    value: f64,
    gradient: DVector<f64>,
    metric: DMatrix<f64>,
    /// Recent steps with the fall of the gradient over each, newest first.
    history: VecDeque<[DVector<f64>; 2]>,
    drift: DVector<f64>,
    iteration: usize,
    /// The natural gradient's length when it last halved, and the iteration at which it did.
    shortest: f64,
    last_halving: usize,
    /// The iterations in a row that were on a plateau.
    idle: usize,
    allowance: Allowance<'a>,
}

impl<'a> Ascent<'a> {
    fn new(climb: &'a Climb<'a>, start: &'a [f64]) -> Option<Self> {
        let n = climb.domain.dimension;
        let stretches = climb.domain.stretches();
        let place = DVector::from_fn(n, |k, _| stretches[k].inverse(start[k]));

        let mut ascent = Self {
            climb,
            stretches,
            constants: &start[n..],
            origin: place.clone(),
            place,
            value: 0.0,
            gradient: DVector::zeros(n),
            metric: DMatrix::identity(n, n),
            history: VecDeque::new(),
            drift: DVector::zeros(n),
            iteration: 0,
            shortest: f64::INFINITY,
            last_halving: 0,
            idle: 0,
            allowance: Allowance::new(climb.budget),
        };
        (ascent.value, ascent.gradient) = ascent.sample(&ascent.place)?;
        Some(ascent)
    }

    fn point_at(&self, place: &DVector<f64>) -> Vec<f64> {
        let parameters = place
            .iter()
            .zip(&self.stretches)
            .map(|(u, stretch)| stretch.value(*u));
        self.climb
            .domain
            .wrapped(parameters.chain(self.constants.iter().copied()).collect())
    }

    /// The derivative of each parameter in its stretched coordinate.
    fn slopes(&self, place: &DVector<f64>) -> DVector<f64> {
        DVector::from_fn(place.len(), |k, _| self.stretches[k].jet(place[k])[1])
    }

    fn sample(&self, place: &DVector<f64>) -> Option<Sloped> {
        let (value, gradient) = self.climb.at(&self.point_at(place))?;
        Some((value, gradient.component_mul(&self.slopes(place))))
    }

    /// The greatest component of `vector` among the coordinates that have a bound.
    fn bounded_size(&self, vector: &DVector<f64>) -> f64 {
        let bounded = vector
            .iter()
            .zip(&self.stretches)
            .filter(|(_, stretch)| !stretch.is_none());
        bounded
            .map(|(component, _)| component.abs())
            .fold(0.0, f64::max)
    }

    /// The size of a step in the coordinates. A free coordinate's is relative to the place.
    fn stride(&self, step: &DVector<f64>) -> f64 {
        self.bounded_size(step)
            .max(step.amax() / self.place.amax().max(1.0))
    }

    /// Takes one step, or gives the ending. It fails if the metric cannot be inverted even with damping.
    fn iterate(&mut self) -> Option<ControlFlow<Ending>> {
        let point = self.point_at(&self.place);
        let slopes = self.slopes(&self.place);
        let metric = self.climb.budget.charge(|| (self.climb.metric)(&point));
        let is_fresh = metric
            .map(|own| self.metric = own.component_mul(&(&slopes * slopes.transpose())))
            .is_ok();
        let is_drifting = self.drift.amax() > 1.0;

        // A step too small to change a double is no step, unless the metric resolves even that: then the
        // distribution is collapsing onto a point.
        let is_below_rounding =
            |k: usize, step: f64| (step * slopes[k]).abs() < 2.0 * f64::EPSILON * point[k].abs();
        let has_collapsed =
            (0..slopes.len()).any(|k| is_below_rounding(k, COLLAPSED / self.metric[(k, k)].sqrt()));
        if is_fresh && has_collapsed && is_drifting {
            return Some(ControlFlow::Break(Ending::Escaping));
        }
        let natural = damped_solve(&self.metric, &self.gradient, 0.0)?;
        let natural = natural.map_with_location(|k, _, step| {
            if is_below_rounding(k, step) {
                0.0
            } else {
                step
            }
        });

        let length = natural.dot(&(&self.metric * &natural)).abs().sqrt();
        let stride = self.stride(&natural);
        let is_striding = stride > PLATEAU.stride;
        if length < 0.5 * self.shortest {
            self.shortest = length;
            self.last_halving = self.iteration;
        }
        self.idle = if length < PLATEAU.length && is_striding {
            self.idle + 1
        } else {
            0
        };

        let is_closing_in = self.iteration <= self.last_halving + PATIENCE;
        let is_near = is_fresh && length < STALLED && stride < SETTLED_STRIDE;
        if is_near && (length < CONVERGED || !is_closing_in) {
            return Some(ControlFlow::Break(Ending::Converged));
        }
        if self.idle > PLATEAU.patience {
            return Some(ControlFlow::Break(Ending::Escaping));
        }

        let failure = if is_striding && is_drifting {
            Ending::Escaping
        } else {
            Ending::Stuck
        };
        let halt = if is_near { Ending::Converged } else { failure };
        // A climb that is closing in is let finish.
        let may_finish = is_closing_in && !is_striding;
        if !may_finish && self.allowance.is_over() {
            return Some(ControlFlow::Break(halt));
        }

        let is_far = length > FAR;
        let mut direction = if is_far {
            natural
        } else {
            corrected(&self.metric, &self.gradient, &self.history)?
        };
        direction *= MAX_STEP / self.bounded_size(&direction).max(MAX_STEP);
        match self
            .line_search(&direction)
            .filter(|(step, _)| self.point_at(&(&self.place + step)) != point)
        {
            Some((step, next)) => self.take(step, next, is_far),
            None if self.history.is_empty() => return Some(ControlFlow::Break(halt)),
            None => self.history.clear(),
        }

        let has_escaped = self.bounded_size(&self.place) > FARTHEST;
        Some(if has_escaped {
            ControlFlow::Break(Ending::Escaping)
        } else {
            ControlFlow::Continue(())
        })
    }

    /// A step along `direction` by backtracking, and the objective after it.
    fn line_search(&self, direction: &DVector<f64>) -> Option<(DVector<f64>, Sloped)> {
        let rise = self.gradient.dot(direction);
        let noise = VALUE_NOISE * (1.0 + self.value.abs());

        for trial in 0..MAX_TRIALS {
            if trial >= MIN_TRIALS && self.allowance.is_overdrawn() {
                break;
            }
            let share = BACKTRACK.powi(trial);
            let step = direction * share;
            let Some((value, gradient)) = self.sample(&(&self.place + &step)) else {
                continue;
            };

            // Where the values are lost in rounding, the slopes still tell whether a step went too far.
            let has_risen = value >= self.value + ARMIJO * share * rise + noise;
            if has_risen
                || (value >= self.value - noise && gradient.dot(direction) >= -OVERSHOOT * rise)
            {
                return Some((step, (value, gradient)));
            }
        }
        None
    }

    fn take(&mut self, step: DVector<f64>, (value, gradient): Sloped, is_far: bool) {
        let fall = &self.gradient - &gradient;
        self.place += &step;
        self.drift = &self.drift * DRIFT_MEMORY + &step;
        self.value = value;
        self.gradient = gradient;

        self.history.push_front([step, fall]);
        self.history
            .retain(|[step, fall]| !is_far && step.dot(fall) > 0.0);
        self.history.truncate(MEMORY);
    }

    /// A long step along `axis` over which the value does not fall. A gradient that has underflowed hides that.
    fn level_step(&self, axis: usize) -> Option<DVector<f64>> {
        let size = if self.stretches[axis].is_none() {
            self.place[axis]
        } else {
            self.place[axis].signum()
        };
        let length = size.abs() * self.metric[(axis, axis)].sqrt();
        // A parameter that has no effect at all is left to be reported with the singular metric.
        if size.abs() < 1.0 || length >= FAINT || length == 0.0 {
            return None;
        }

        let step = DVector::from_fn(self.place.len(), |k, _| if k == axis { size } else { 0.0 });
        let (value, _) = self.sample(&(&self.place + &step))?;
        (value >= self.value - 0.1 * VALUE_NOISE * (1.0 + self.value.abs())).then_some(step)
    }

    fn finish(mut self, mut ending: Ending) -> Summit {
        let n = self.place.len();
        if ending == Ending::Converged
            && let Some(step) = (0..n).rev().find_map(|axis| self.level_step(axis))
        {
            ending = Ending::Escaping;
            self.drift = step;
        }

        if ending == Ending::Stuck {
            let travel = |k: usize, _| {
                if self.stretches[k].is_none() {
                    0.0
                } else {
                    self.place[k] - self.origin[k]
                }
            };
            self.drift = DVector::from_fn(n, travel);
        }
        Summit {
            point: self.point_at(&self.place),
            value: self.value,
            ending,
            drift: self.drift,
        }
    }
}

/// The natural gradient, corrected by the curvature seen along recent steps, newest first.
fn corrected(
    metric: &DMatrix<f64>,
    gradient: &DVector<f64>,
    history: &VecDeque<[DVector<f64>; 2]>,
) -> Option<DVector<f64>> {
    let mut slope = gradient.clone();
    let mut remove = |[step, change]: &[DVector<f64>; 2]| {
        let share = step.dot(&slope) / step.dot(change);
        slope -= change * share;
        share
    };
    let shares: Vec<f64> = history.iter().map(&mut remove).collect();
    let restore = |direction: DVector<f64>, ([step, change], share): (&[DVector<f64>; 2], f64)| {
        step * (share - change.dot(&direction) / step.dot(change)) + direction
    };
    Some(
        history
            .iter()
            .zip(shares)
            .rev()
            .fold(damped_solve(metric, &slope, 0.0)?, restore),
    )
}

/// A point at which a search ended, in as many digits as are worth reading.
pub(super) fn describe(domain: &Domain, point: &[f64]) -> String {
    domain.describe(
        &point
            .iter()
            .map(|value| rounded(*value, 6))
            .collect::<Vec<_>>(),
    )
}

impl Summit {
    /// Which way the parameter that drifts most is going.
    fn heading(&self, domain: &Domain) -> String {
        let axis = self.drift.iamax();
        let end = match domain.symbols[axis].interval()[usize::from(self.drift[axis] > 0.0)] {
            f64::INFINITY => "infinity".into(),
            f64::NEG_INFINITY => "minus infinity".into(),
            end => format!("the boundary at {}", decimal(rounded(end, 6))),
        };
        format!("`{}` moves towards {end}", domain.symbols[axis].name)
    }

    /// Why the search gave no estimate. `what` names the function that was climbed.
    ///
    /// A search cannot show that there is no maximum, so this only says what it saw.
    pub(super) fn refusal(&self, domain: &Domain, what: &str) -> Error {
        let excesses = domain.excesses(&self.point);
        let edge = domain
            .inequalities
            .iter()
            .zip(excesses)
            .skip(domain.ranges)
            .find(|(_, excess)| *excess < 1e-8);

        let seen = match (self.ending, edge) {
            (Ending::Converged, _) => {
                let point = describe(domain, &self.point);
                format!("{what} is level near {point}, so the search did not converge to one point")
            }
            (_, Some((constraint, _))) => {
                format!(
                    "as far as the search went, {what} keeps rising towards the boundary of `{constraint}`"
                )
            }
            (Ending::Escaping, None) => {
                format!(
                    "as far as the search went, {what} keeps rising as {}",
                    self.heading(domain)
                )
            }
            (Ending::Stuck, None) if self.drift.amax() > LONG_TRAVEL => {
                format!(
                    "the search did not converge as {}, and stopped near {}",
                    self.heading(domain),
                    describe(domain, &self.point)
                )
            }
            (Ending::Stuck, None) => {
                format!(
                    "the search did not converge, and stopped near {}",
                    describe(domain, &self.point)
                )
            }
        };
        Error::not_computed(format!("no maximum was found: {seen}"))
    }
}
