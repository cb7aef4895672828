//! Maximising a mean log-likelihood by natural gradient, inside the ranges.
//!
//! Steps are taken in stretched coordinates. The inverse metric is corrected by the last few steps, as in L-BFGS,
//! which matters where the observed information is far from the expected.

use std::collections::VecDeque;

use nalgebra::{DMatrix, DVector};

use super::rows::Sloped;
use crate::definition::{Domain, Point, Stretch};
use crate::error::{Error, Result};
use crate::expr::printer::{decimal, rounded};
use crate::numeric::Random;

const MAX_ITERATIONS: usize = 400;
const MEMORY: usize = 12;
/// The length of the natural gradient at which to stop, and the most that is accepted when rounding stalls it.
const CONVERGED: f64 = 1e-11;
const STALLED: f64 = 2e-9;
const STARTS: usize = 6;
const JOINT_DRAWS: usize = 30;
/// With more parameters, starting values are not searched one by one.
const MAX_SEARCHED: usize = 10;

/// Solves `metric × step = slope`, adding a little to the diagonal if the metric is singular.
pub(super) fn damped_solve(metric: &DMatrix<f64>, slope: &DVector<f64>, least_damping: f64) -> Option<DVector<f64>> {
    let floor = (1e-24 * metric.diagonal().amax()).max(1e-280);
    let diagonal = metric.diagonal().map(|entry| entry.abs().max(floor));
    [0.0, 1e-10, 1e-6, 1e-2, 1.0, 1e2].into_iter().find_map(|damping: f64| {
        let damped = metric + DMatrix::from_diagonal(&diagonal.map(|entry| entry * damping + least_damping));
        let factor = damped.cholesky().filter(|factor| {
            factor.l_dirty().diagonal().iter().zip(&diagonal).all(|(pivot, entry)| pivot * pivot > 1e-14 * entry)
        })?;
        Some(factor.solve(slope))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Converged,
    /// The objective keeps rising towards the edge of the domain.
    Escaping,
    /// The objective is level along a ridge.
    Level,
    Stuck,
}

#[derive(Clone)]
pub(super) struct Summit {
    pub point: Vec<f64>,
    pub value: f64,
    pub ending: Ending,
    /// How far each stretched coordinate moved in the later steps.
    drift: DVector<f64>,
}

pub(super) struct Climb<'a> {
    pub domain: &'a Domain,
    pub objective: &'a dyn Fn(&[f64]) -> Result<Sloped>,
    pub metric: &'a dyn Fn(&[f64]) -> Result<DMatrix<f64>>,
}

impl Climb<'_> {
    pub(super) fn at(&self, point: &[f64]) -> Option<Sloped> {
        let is_inside = self.domain.check(&Point::new(point)).is_ok_and(|is_interior| is_interior);
        is_inside
            .then(|| (self.objective)(point).ok())
            .flatten()
            .filter(|(value, gradient)| value.is_finite() && gradient.sum().is_finite())
    }

    pub(super) fn run(&self, start: &[f64]) -> Option<Summit> {
        self.run_for(MAX_ITERATIONS, start)
    }

    pub(super) fn run_for(&self, iterations: usize, start: &[f64]) -> Option<Summit> {
        let (n, stretches) = (self.domain.dimension, self.domain.stretches());
        let slopes = |u: &DVector<f64>| DVector::from_fn(n, |k, _| stretches[k].jet(u[k])[1]);
        let point_at = |u: &DVector<f64>| {
            self.domain.wrapped((0..n).map(|k| stretches[k].value(u[k])).chain(start[n..].iter().copied()).collect())
        };
        let sample = |u: &DVector<f64>| {
            self.at(&point_at(u)).map(|(value, gradient)| (value, gradient.component_mul(&slopes(u))))
        };
        let mut u = DVector::from_fn(n, |k, _| stretches[k].inverse(start[k]));
        let ((mut value, mut gradient), mut metric) = (sample(&u)?, DMatrix::identity(n, n));
        let (mut history, mut drift, mut idle, mut ending) =
            (VecDeque::<[DVector<f64>; 2]>::new(), DVector::zeros(n), 0, Ending::Stuck);
        let mut shortest = (f64::INFINITY, 0);
        for iteration in 0..iterations {
            let (point, scale) = (point_at(&u), slopes(&u));
            let is_fresh =
                (self.metric)(&point).map(|own| metric = own.component_mul(&(&scale * scale.transpose()))).is_ok();
            let mut natural = damped_solve(&metric, &gradient, 0.0)?;
            // A step too small to change a double is no step, unless the metric resolves even that: then the
            // distribution is collapsing onto a point.
            let is_below_rounding = |k: usize, step: f64| (step * scale[k]).abs() < 2.0 * f64::EPSILON * point[k].abs();
            if (0..n).any(|k| is_fresh && is_below_rounding(k, 1e-2 / metric[(k, k)].sqrt())) && drift.amax() > 1.0 {
                ending = Ending::Escaping;
                break;
            }
            natural
                .iter_mut()
                .enumerate()
                .filter(|(k, step)| is_below_rounding(*k, **step))
                .for_each(|(_, step)| *step = 0.0);
            let length = natural.dot(&(&metric * &natural)).abs().sqrt();
            let stride = (0..n)
                .map(|k| natural[k].abs() / if stretches[k].is_none() { u.amax().max(1.0) } else { 1.0 })
                .fold(0.0, f64::max);
            shortest = if length < 0.5 * shortest.0 { (length, iteration) } else { shortest };
            idle = if length < 1e-5 && stride > 1e-2 { idle + 1 } else { 0 };
            let is_near = is_fresh && length < STALLED && stride < 1e-5;
            if (is_near && (length < CONVERGED || iteration > shortest.1 + 3)) || idle > 4 {
                ending = if is_near { Ending::Converged } else { Ending::Escaping };
                break;
            }
            let mut direction = if length > 0.5 { natural.clone() } else { corrected(&metric, &gradient, &history)? };
            let reach = (0..n).filter(|k| !stretches[*k].is_none()).map(|k| direction[k].abs()).fold(2.0, f64::max);
            direction *= 2.0 / reach;
            let (rise, noise) = (gradient.dot(&direction), 1e-12 * (1.0 + value.abs()));
            // Where the values are lost in rounding, the slopes still tell whether a step went too far.
            let is_better = |share: f64, (next, slope): &Sloped| {
                *next >= value + 1e-4 * share * rise + noise
                    || (*next >= value - noise && slope.dot(&direction) >= -0.8 * rise)
            };
            let found = (0..40).map(|k| 0.4f64.powi(k)).find_map(|share| {
                Some((&direction * share, sample(&(&u + &direction * share)).filter(|next| is_better(share, next))?))
            });
            let Some((step, (next, slope))) = found.filter(|(step, _)| point_at(&(&u + step)) != point) else {
                if history.is_empty() {
                    ending = if is_near {
                        Ending::Converged
                    } else if stride > 1e-2 && drift.amax() > 1.0 {
                        Ending::Escaping
                    } else {
                        Ending::Stuck
                    };
                    break;
                }
                history.clear();
                continue;
            };
            let change = &gradient - &slope;
            (u, drift, value, gradient) = (u + &step, drift * 0.9 + &step, next, slope);
            history.push_front([step, change]);
            history.retain(|[step, change]| length < 0.5 && step.dot(change) > 0.0);
            history.truncate(MEMORY);
            if (0..n).any(|k| !stretches[k].is_none() && u[k].abs() > 200.0) {
                ending = Ending::Escaping;
                break;
            }
        }
        // A gradient that has underflowed is no sign of a maximum, so the value must fall along each faint axis.
        for axis in (0..n).filter(|_| ending == Ending::Converged).collect::<Vec<_>>() {
            let size = if stretches[axis].is_none() { u[axis] } else { u[axis].signum() };
            let step = DVector::from_fn(n, |k, _| if k == axis { size } else { 0.0 });
            let is_faint = size.abs() >= 1.0 && size.abs() * metric[(axis, axis)].sqrt() < 1e-3;
            let is_level = |(next, _): Sloped| next >= value - 1e-13 * (1.0 + value.abs());
            // A parameter that has no effect at all is left to be reported with the singular metric.
            if is_faint && metric[(axis, axis)] > 0.0 && sample(&(&u + &step)).is_some_and(is_level) {
                (ending, drift) = (Ending::Escaping, step);
            }
        }
        Some(Summit { point: point_at(&u), value, ending, drift })
    }

    /// A good point among `hints`.
    fn improve(&self, mut point: Vec<f64>, hints: &[f64], random: &mut Random) -> Vec<f64> {
        let (n, mut best) = (self.domain.dimension, self.at(&point).map_or(f64::NEG_INFINITY, |sloped| sloped.0));
        let mut consider = |changes: &[(usize, f64)]| {
            let mut trial = point.clone();
            changes.iter().for_each(|(axis, value)| trial[*axis] = *value);
            if let Some((value, _)) = self.at(&trial).filter(|sloped| sloped.0 > best) {
                (point, best) = (trial, value);
            }
        };
        let near =
            |hint: f64, random: &mut Random| if hint.abs() < 1e3 { hint * random.between(0.999, 1.001) } else { hint };
        // A location and a scale may have to move together, before either helps.
        for _ in (0..JOINT_DRAWS).filter(|_| (2..=MAX_SEARCHED).contains(&n) && !hints.is_empty()) {
            let draw = |axis: usize| (axis, near(hints[random.bits() as usize % hints.len()], random));
            consider(&(0..n).map(draw).collect::<Vec<_>>());
        }
        let first = random.bits() as usize % n;
        for axis in (0..2 * n).map(|k| (k + first) % n).filter(|_| n <= MAX_SEARCHED) {
            hints.iter().for_each(|hint| consider(&[(axis, near(*hint, random))]));
        }
        point
    }

    /// The highest summit from several starts. `hints` are values that the data suggest.
    pub(super) fn search(&self, constants: &[f64], hints: &[f64]) -> Result<Summit> {
        let (n, mut random, mut summits) = (self.domain.dimension, Random::new(4), Vec::<Summit>::new());
        let mut last = Vec::new();
        for attempt in 0..if n > MAX_SEARCHED { 2 } else { STARTS } {
            let seed = [&self.domain.sample(&mut random, 1.0 + 0.4 * attempt as f64)?.values[..n], constants].concat();
            // Later starts see fewer hints, so that they do not all fall to the same place.
            let own: Vec<f64> = hints.iter().copied().filter(|_| attempt == 0 || random.bits() % 3 > 0).collect();
            last = self.improve(seed, &own, &mut random);
            summits.extend(self.run(&last));
            let agree = |other: &Summit| {
                other.ending == summits[0].ending
                    && (other.value - summits[0].value).abs() < 1e-9 * (1.0 + other.value.abs())
            };
            if summits.len() >= 3 && summits.iter().all(agree) {
                break;
            }
        }
        // An unbounded spike, as a mixture has at any one datum, does not outrank a proper maximum.
        let stretches = self.domain.stretches();
        let is_spike = |summit: &Summit| {
            summit.ending != Ending::Converged
                && self.at(&summit.point).is_none_or(|(_, gradient)| {
                    (0..n).any(|k| {
                        !stretches[k].is_none()
                            && (gradient[k] * stretches[k].jet(stretches[k].inverse(summit.point[k]))[1]).abs() > 1e-4
                    })
                })
        };
        let rank = |summit: &Summit| {
            (!is_spike(summit), summit.value + if summit.ending == Ending::Converged { 1e-9 } else { 0.0 })
        };
        let best = summits.into_iter().reduce(|best, other| if rank(&other) > rank(&best) { other } else { best });
        best.ok_or_else(|| {
            (self.objective)(&last).err().unwrap_or_else(|| Error::not_computed("no starting point was found"))
        })
    }

    /// The greatest second derivative at a stationary point, in the metric's units, and a step in its direction.
    pub(super) fn flattest(&self, point: &[f64]) -> Option<(f64, Vec<f64>)> {
        let (n, metric) = (self.domain.dimension, (self.metric)(point).ok()?);
        let frame = metric.cholesky()?.l().transpose().try_inverse()?;
        let moved = |step: DVector<f64>| {
            point.iter().enumerate().map(|(k, value)| value + step.get(k).unwrap_or(&0.0)).collect::<Vec<_>>()
        };
        let slope =
            |axis: usize, size: f64| self.at(&moved(frame.column(axis) * size)).map(|sloped| frame.tr_mul(&sloped.1));
        let hessian = DMatrix::from_columns(
            &(0..n).map(|axis| Some((slope(axis, 1e-5)? - slope(axis, -1e-5)?) / 2e-5)).collect::<Option<Vec<_>>>()?,
        );
        let eigen = (&hessian + hessian.transpose()).symmetric_eigen();
        let (axis, largest) = eigen.eigenvalues.argmax();
        let mut trials =
            [0.1, 1e-2, 1e-3].into_iter().map(|size| moved(&frame * eigen.eigenvectors.column(axis) * size));
        Some((
            largest / 2.0,
            if largest > -1e-3 { trials.find(|trial| self.at(trial).is_some())? } else { point.into() },
        ))
    }

    /// Finishes at a kink, where the gradient never vanishes, by the ellipsoid method.
    pub(super) fn pin_down(&self, summit: &Summit) -> Option<Summit> {
        let (n, metric) = (self.domain.dimension, (self.metric)(&summit.point).ok()?);
        let (mut point, size) = (summit.point.clone(), n as f64);
        let mut axes = metric.clone().cholesky()?.l().transpose().try_inverse()? * 0.05;
        for _ in 0..70 * n * (n + 1) {
            let Some(normal) = axes.tr_mul(&self.at(&point)?.1).try_normalize(0.0) else { break };
            let reach = &axes * &normal;
            point.iter_mut().zip(&reach).for_each(|(value, step)| *value += step / (size + 1.0));
            let growth = if n == 1 { 1.0 } else { size / (size * size - 1.0).sqrt() };
            axes = &axes * growth + reach * normal.transpose() * (size / (size + 1.0) - growth);
        }
        let (value, moved) = (self.at(&point)?.0, DVector::from_fn(n, |k, _| point[k] - summit.point[k]));
        // A spike narrower than the spacing of doubles only looks like a kink.
        let is_resolved = (0..n).all(|k| 1e-4 / metric[(k, k)].sqrt() > f64::EPSILON * point[k].abs());
        (is_resolved
            && moved.dot(&(metric * &moved)) < 0.04f64.powi(2)
            && value >= summit.value - 1e-12 * (1.0 + value.abs()))
        .then_some(Summit { point, value, ending: Ending::Converged, drift: moved })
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
    Some(history.iter().zip(shares).rev().fold(damped_solve(metric, &slope, 0.0)?, restore))
}

impl Summit {
    /// The point, if it is a maximum. `what` names the function that was climbed.
    pub(super) fn into_maximum(self, domain: &Domain, what: &str) -> Result<Self> {
        let axis = self.drift.iamax();
        let end = Stretch(domain.symbols[axis].interval()).0[usize::from(self.drift[axis] > 0.0)];
        let (name, end) = (
            &domain.symbols[axis].name,
            if end.is_finite() {
                format!("the boundary at {}", decimal(rounded(end, 6)))
            } else if end > 0.0 {
                "infinity".into()
            } else {
                "minus infinity".into()
            },
        );
        let excesses = domain.excesses(&self.point);
        let edge = domain.inequalities.iter().zip(excesses).skip(domain.ranges).find(|pair| pair.1 < 1e-8);
        match self.ending {
            Ending::Stuck | Ending::Escaping if let Some((constraint, _)) = edge => Err(Error::not_computed(format!(
                "no maximum of {what} was found inside the model: it keeps rising towards the boundary of `{constraint}`"
            ))),
            Ending::Converged => Ok(self),
            Ending::Escaping => Err(Error::nonexistent(format!(
                "{what} has no maximum, so the estimate does not exist: it keeps rising as `{name}` moves towards {end}"
            ))),
            Ending::Level => Err(Error::nonexistent(format!(
                "{what} is level at its highest, so the data do not determine one estimate"
            ))),
            Ending::Stuck => Err(Error::not_computed(format!(
                "the search for the maximum of {what} did not converge: it may lie on a boundary, or not exist"
            ))),
        }
    }
}
