//! Climbs from several starts, and the choice among their ends.

use super::ascent::{Climb, Ending, Summit};
use super::maximum::resolution;
use crate::error::{Error, Result};
use crate::numeric::Random;

const STARTS: usize = 6;
/// The search ends early once this many starts have all come to the same end.
const AGREEING_STARTS: usize = 3;
const JOINT_DRAWS: usize = 30;
/// With more parameters, starting values are not searched one by one.
pub(super) const MAX_SEARCHED: usize = 10;
/// Mean log-likelihoods that are this close, relative to their size, belong to the same maximum or its mirror image.
const SAME_VALUE: f64 = 1e-9;

/// On a spike, the objective has at least this slope in the logarithm of a scale, and keeps it for this far.
const SPIKE_SLOPE: f64 = 1e-4;
const SPIKE_STEP: f64 = 2.0;
/// The spacing of doubles, as a length in the metric, at which a density has collapsed onto a point.
const COLLAPSED: f64 = 1e-4;

pub(super) fn is_same_value(first: f64, second: f64) -> bool {
    (first - second).abs() < SAME_VALUE * (1.0 + first.abs())
}

/// The best end of some climbs.
pub(super) struct Searched {
    pub best: Summit,
    /// Whether another climb ended elsewhere.
    pub has_rivals: bool,
}

/// Values that a parameter may well be near, given some quantiles and the mean and deviation of the data.
pub(super) fn hints(quantiles: &[f64], mean: f64, deviation: f64) -> Vec<f64> {
    let moments = [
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
    quantiles
        .iter()
        .copied()
        .chain(moments)
        .chain([0.01, -0.01, 0.3, 0.0])
        .filter(|hint| hint.is_finite())
        .collect()
}

/// A hint is moved a little, so that parameters that share one are not equal.
fn near(hint: f64, random: &mut Random) -> f64 {
    if hint.abs() < 1e3 {
        hint * random.between(0.999, 1.001)
    } else {
        hint
    }
}

impl Climb<'_> {
    /// A good point among `hints`.
    fn improve(&self, mut point: Vec<f64>, hints: &[f64], random: &mut Random) -> Vec<f64> {
        let n = self.domain.dimension;
        let mut best = self
            .at(&point)
            .map_or(f64::NEG_INFINITY, |(value, _)| value);
        let mut consider = |changes: &[(usize, f64)]| {
            let mut trial = point.clone();
            for (axis, value) in changes {
                trial[*axis] = *value;
            }
            if !self.budget.is_spent()
                && let Some((value, _)) = self.at(&trial)
                && value > best
            {
                point = trial;
                best = value;
            }
        };

        // A location and a scale may have to move together, before either helps.
        if (2..=MAX_SEARCHED).contains(&n) && !hints.is_empty() {
            for _ in 0..JOINT_DRAWS {
                let draw = |axis: usize| (axis, near(hints[random.index(hints.len())], random));
                consider(&(0..n).map(draw).collect::<Vec<_>>());
            }
        }

        let first = random.index(n);
        if n <= MAX_SEARCHED {
            for axis in (first..first + 2 * n).map(|turn| turn % n) {
                for hint in hints {
                    consider(&[(axis, near(*hint, random))]);
                }
            }
        }
        point
    }

    /// Whether a climb was going up an unbounded spike, such as a mixture has at any one datum.
    fn is_spike(&self, summit: &Summit) -> bool {
        if summit.ending == Ending::Converged {
            return false;
        }
        let point = &summit.point;
        let Some((value, gradient)) = self.at(point) else {
            return true;
        };
        let has_collapsed =
            || (self.metric)(point).map_or(true, |metric| resolution(&metric, point) > COLLAPSED);

        self.domain
            .stretches()
            .into_iter()
            .take(self.domain.dimension)
            .enumerate()
            .any(|(axis, stretch)| {
                let place = stretch.inverse(point[axis]);
                let slope = gradient[axis] * stretch.jet(place)[1];
                if stretch.is_none() || slope.abs() <= SPIKE_SLOPE {
                    return false;
                }

                let mut further = point.clone();
                further[axis] = stretch.value(place + SPIKE_STEP.copysign(slope));
                self.at(&further).is_none_or(|(next, _)| next > value) || has_collapsed()
            })
    }

    /// Whether `challenger` is a better end than `best`. A spike does not outrank a proper maximum.
    pub(super) fn outranks(&self, challenger: &Summit, best: &Summit) -> bool {
        let is_proper = !self.is_spike(challenger);
        if is_proper == self.is_spike(best) {
            is_proper
        } else if is_same_value(challenger.value, best.value) {
            challenger.ending == Ending::Converged && best.ending != Ending::Converged
        } else {
            challenger.value > best.value
        }
    }

    /// Climbs from several starts. `hints` are values that the data suggest.
    pub(super) fn search(&self, hints: &[f64]) -> Result<Searched> {
        let n = self.domain.dimension;
        let mut random = Random::new(4);
        let mut summits: Vec<Summit> = Vec::new();
        let mut start = Vec::new();
        let mut has_rivals = false;

        for attempt in 0..if n > MAX_SEARCHED { 2 } else { STARTS } {
            let seed = self
                .domain
                .sample(&mut random, 1.0 + 0.4 * attempt as f64)?
                .values;
            // Later starts see fewer hints, so that they do not all fall to the same place.
            let own: Vec<f64> = hints
                .iter()
                .copied()
                .filter(|_| attempt == 0 || !random.bits().is_multiple_of(3))
                .collect();
            start = self.improve(seed, &own, &mut random);
            summits.extend(self.run(&start));

            has_rivals = summits.iter().any(|other| {
                other.ending != summits[0].ending || !is_same_value(other.value, summits[0].value)
            });
            if (summits.len() >= AGREEING_STARTS && !has_rivals) || self.budget.is_spent() {
                break;
            }
        }

        match summits.into_iter().reduce(|best, other| {
            if self.outranks(&other, &best) {
                other
            } else {
                best
            }
        }) {
            Some(best) => Ok(Searched { best, has_rivals }),
            None => Err((self.objective)(&start).err().unwrap_or_else(|| {
                Error::not_computed(
                    "no maximum was found, since the search could not start anywhere",
                )
            })),
        }
    }
}
