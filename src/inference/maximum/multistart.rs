//! Ascents from several seeded starts, and the choice among their ends.

use super::candidate::{Candidate, is_same_value};
use super::information::resolution;
use super::objective::Objective;
use crate::budget;
use crate::error::{Error, Result};
use crate::numeric::Random;

/// Beyond this many parameters, trying values for each in turn costs too much.
pub(super) const MAX_SCANNED_DIMENSION: usize = 10;
/// The most starts, and the most where there are more parameters than that.
const STARTS: usize = 6;
const STARTS_IN_MANY_DIMENSIONS: usize = 2;
/// The search ends early once this many starts have all come to the same end.
const AGREEING_STARTS: usize = 3;
/// Each start is drawn from a spread that is wider by this much than the one before.
const SPREAD_GROWTH: f64 = 0.4;
/// Each start after the first drops, at random, one guess in this many, so that they do not all end at the same place.
const DROPPED_GUESSES: usize = 3;
/// How often all the parameters are given guesses at once.
const JOINT_DRAWS: usize = 30;
/// How often each parameter is then given every guess in turn.
const PASSES: usize = 2;
/// A guess is multiplied by a number between these, so that parameters that share it are not equal.
const JITTER: [f64; 2] = [0.999, 1.001];
/// A greater guess is left as it is, since it may be a location such as a date that is far larger than its scale.
const MAX_JITTERED: f64 = 1e3;
/// Guesses for a parameter that the data say nothing about, such as a small slope or a weight.
const PLAIN_GUESSES: [f64; 4] = [0.01, -0.01, 0.3, 0.0];

/// The signs of an unbounded spike, such as the likelihood of a mixture has at each datum.
struct Spike {
    /// The objective has at least this slope in a stretched coordinate.
    slope: f64,
    /// And it is higher still after this step in that coordinate.
    step: f64,
    /// Or else the density is so narrow that the spacing of doubles has this length in the metric.
    resolution: f64,
}

const SPIKE: Spike = Spike {
    slope: 1e-4,
    step: 2.0,
    resolution: 1e-4,
};

/// The mean and the standard deviation of one variable.
#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub mean: f64,
    pub deviation: f64,
}

impl Moments {
    /// Values that a parameter may well be near: some `quantiles`, and what the method of moments gives for the usual
    /// locations, scales, rates and shapes.
    pub(crate) fn guesses(self, quantiles: &[f64]) -> Vec<f64> {
        let Self { mean, deviation } = self;
        let from_moments = [
            mean,
            deviation,
            deviation.powi(2),
            mean.recip(),
            deviation.recip(),
            mean.abs().ln(),
            deviation.ln(),
            (mean / deviation).powi(2),
            mean / deviation.powi(2),
            10.0 * deviation,
        ];

        let mut guesses = [quantiles, &from_moments, &PLAIN_GUESSES].concat();
        guesses.retain(|guess| guess.is_finite());
        guesses
    }
}

/// The outcome of several ascents.
pub(crate) struct Multistart {
    pub best: Candidate,
    /// Whether they did not all end alike.
    pub has_rivals: bool,
}

/// Ascends from several starts, each of which is a random point improved by the `guesses`.
pub(crate) fn multistart(objective: &Objective<'_>, guesses: &[f64]) -> Result<Multistart> {
    let starts = if objective.domain.dimension > MAX_SCANNED_DIMENSION {
        STARTS_IN_MANY_DIMENSIONS
    } else {
        STARTS
    };
    let mut random = Random::new(4);
    let mut candidates = Vec::new();
    let mut start = Vec::new();

    for attempt in 0..starts {
        let spread = 1.0 + SPREAD_GROWTH * attempt as f64;
        let drawn = objective.domain.sample(&mut random, spread)?;
        let mut guesses = guesses.to_vec();
        if attempt > 0 {
            guesses.retain(|_| random.index(DROPPED_GUESSES) != 0);
        }

        start = improved(objective, drawn.values, &guesses, &mut random);
        candidates.extend(objective.ascend(&start));

        let is_settled = candidates.len() >= AGREEING_STARTS && all_agree(&candidates);
        if is_settled || objective.limit.is_spent() {
            break;
        }
    }
    budget::check()?;

    let has_rivals = !all_agree(&candidates);
    let mut candidates = candidates.into_iter();
    let Some(mut best) = candidates.next() else {
        return Err(failure_to_start(objective, &start));
    };
    for other in candidates {
        if outranks(objective, &other, &best) {
            best = other;
        }
    }
    Ok(Multistart { best, has_rivals })
}

fn all_agree(candidates: &[Candidate]) -> bool {
    candidates.iter().all(|other| {
        let first = &candidates[0];
        other.ending == first.ending && is_same_value(other.value, first.value)
    })
}

/// Why no ascent could begin, going by the last `start`.
fn failure_to_start(objective: &Objective<'_>, start: &[f64]) -> Error {
    match (objective.function)(start) {
        Err(error) => error,
        Ok(_) => {
            Error::not_computed("no maximum was found, since the search could not start anywhere")
        }
    }
}

fn jittered(guess: f64, random: &mut Random) -> f64 {
    let [low, high] = JITTER;
    if guess.abs() < MAX_JITTERED {
        guess * random.between(low, high)
    } else {
        guess
    }
}

/// The highest point that has been tried.
struct Incumbent<'a> {
    objective: &'a Objective<'a>,
    point: Vec<f64>,
    value: f64,
}

impl Incumbent<'_> {
    fn consider(&mut self, trial: Vec<f64>) {
        if !self.objective.limit.is_spent()
            && let Some(value) = self.objective.value_at(&trial)
            && value > self.value
        {
            self.point = trial;
            self.value = value;
        }
    }
}

/// `point`, with those of its parameters replaced by `guesses` that raise the objective.
fn improved(
    objective: &Objective<'_>,
    point: Vec<f64>,
    guesses: &[f64],
    random: &mut Random,
) -> Vec<f64> {
    let n = objective.domain.dimension;
    let mut best = Incumbent {
        objective,
        value: objective.value_at(&point).unwrap_or(f64::NEG_INFINITY),
        point,
    };

    // A location and a scale may have to move together, before either helps.
    if (2..=MAX_SCANNED_DIMENSION).contains(&n) && !guesses.is_empty() {
        for _ in 0..JOINT_DRAWS {
            let mut trial = best.point.clone();
            for parameter in &mut trial[..n] {
                *parameter = jittered(guesses[random.index(guesses.len())], random);
            }
            best.consider(trial);
        }
    }

    let first_axis = random.index(n);
    if n <= MAX_SCANNED_DIMENSION {
        for turn in first_axis..first_axis + PASSES * n {
            for guess in guesses {
                let mut trial = best.point.clone();
                trial[turn % n] = jittered(*guess, random);
                best.consider(trial);
            }
        }
    }
    best.point
}

/// Whether `challenger` is a better end than `best`. A spike, however high, does not outrank what is not one.
pub(super) fn outranks(
    objective: &Objective<'_>,
    challenger: &Candidate,
    best: &Candidate,
) -> bool {
    match (is_spike(objective, challenger), is_spike(objective, best)) {
        (false, true) => true,
        (true, false) => false,
        _ if is_same_value(challenger.value, best.value) => {
            challenger.has_converged() && !best.has_converged()
        }
        _ => challenger.value > best.value,
    }
}

/// Whether an ascent was going up a [`Spike`].
fn is_spike(objective: &Objective<'_>, candidate: &Candidate) -> bool {
    if candidate.has_converged() {
        return false;
    }
    let point = &candidate.point;
    let Some(here) = objective.at(point) else {
        return true;
    };
    let has_collapsed = || match (objective.metric)(point) {
        Ok(metric) => resolution(&metric, point) > SPIKE.resolution,
        Err(_) => true,
    };

    let stretches = objective.domain.stretches();
    for (axis, stretch) in stretches[..objective.domain.dimension].iter().enumerate() {
        let coordinate = stretch.inverse(point[axis]);
        let [_, jacobian, _] = stretch.jet(coordinate);
        let slope = here.gradient[axis] * jacobian;
        if stretch.is_none() || slope.abs() <= SPIKE.slope {
            continue;
        }

        let mut further = point.clone();
        further[axis] = stretch.value(coordinate + SPIKE.step.copysign(slope));
        let beyond = objective.value_at(&further);
        if beyond.is_none_or(|value| value > here.value) || has_collapsed() {
            return true;
        }
    }
    false
}
