//! The look for a higher maximum than the one that a multistart search has found.
//!
//! Each parameter in turn is scanned over its range, with the others held, and an ascent starts from each of the highest
//! peaks of that slice. Where there is one maximum, every slice has one peak and no ascent is made.

use nalgebra::DMatrix;

use super::candidate::{Candidate, is_same_value};
use super::frequency::Frequency;
use super::multistart::{MAX_SCANNED_DIMENSION, Multistart, outranks};
use super::objective::Objective;
use super::slice::Slice;
use crate::budget::{self, counted};
use crate::error::{Error, Hint, Result};
use crate::inference::optimiser::Ending;

/// All the parameters are scanned again after each gain, up to this many times.
const MAX_ROUNDS: usize = 4;
/// The iterations in which the other parameters settle, before the scanned one is let go.
const SETTLING_ITERATIONS: usize = 8;
/// An ascent that is still lower than the best after this many is given up.
const TRIAL_ITERATIONS: usize = 30;

/// How finely the parameters that are not frequencies are scanned.
struct Fineness {
    /// The steps of arithmetic to spend on all the slices of a round.
    steps: u64,
    /// Whatever they cost, the places in one slice are from the first of these to the second.
    least_places: u64,
    most_places: u64,
    /// The peaks of a slice from which an ascent is made.
    peaks: usize,
}

const ROUTINE: Fineness = Fineness {
    steps: 400_000,
    least_places: 12,
    most_places: 128,
    peaks: 2,
};
/// For an objective that has shown signs of several maxima.
const THOROUGH: Fineness = Fineness {
    steps: 10_000_000,
    least_places: 32,
    most_places: 1024,
    peaks: 4,
};

/// How finely a frequency is scanned.
struct FrequencyScan {
    /// The steps of arithmetic that a lone frequency may take on each side of the best candidate.
    steps: u64,
    /// The most places on each side.
    most_places: u64,
    peaks: usize,
    troughs: usize,
    /// One in this many ascents is from a trough, beginning with the second.
    trough_spacing: usize,
    /// This many ascents are made whatever they cost.
    least_ascents: usize,
}

const FREQUENCY_SCAN: FrequencyScan = FrequencyScan {
    steps: 100_000_000,
    most_places: 40_000,
    peaks: 12,
    troughs: 6,
    trough_spacing: 3,
    least_ascents: 4,
};

/// Whether a frequency may still hide a higher maximum.
#[derive(PartialEq)]
enum Coverage {
    /// Its whole range was scanned, or the best maximum stands out from the rest.
    Enough,
    Doubtful,
}

/// The scan of an objective's ranges.
pub(crate) struct Scan<'a> {
    pub objective: &'a Objective<'a>,
    pub frequencies: &'a [Frequency],
    /// Sorted values that a location may take, such as the data.
    pub locations: &'a [f64],
}

impl Scan<'_> {
    /// The highest candidate once the ranges have been scanned. It may take as much work again as the `search` did.
    pub(crate) fn improve(&self, search: Multistart) -> Result<Candidate> {
        let fineness = self.first_fineness(&search);
        let limit = self.objective.limit.as_much_again();
        let scan = Scan {
            objective: &Objective {
                limit: &limit,
                ..*self.objective
            },
            ..*self
        };
        scan.rounds(search.best, fineness)
    }

    /// How finely the first round scans. There is none if the parameters are too many, or the search spent all its
    /// work without converging.
    fn first_fineness(&self, search: &Multistart) -> Option<&'static Fineness> {
        let has_converged = search.best.has_converged();
        let is_hopeless = !has_converged && self.objective.limit.is_spent();

        if is_hopeless || self.objective.domain.dimension > MAX_SCANNED_DIMENSION {
            None
        } else if has_converged && !search.has_rivals {
            Some(&ROUTINE)
        } else {
            Some(&THOROUGH)
        }
    }

    /// Scans until a round finds nothing higher. Without a `fineness`, it scans only the frequencies.
    fn rounds(&self, mut best: Candidate, mut fineness: Option<&Fineness>) -> Result<Candidate> {
        let mut doubtful = None;

        for _ in 0..MAX_ROUNDS {
            let before = best.value;
            if let Some(own) = fineness {
                self.scan_parameters(own, &mut best);
                fineness = Some(&THOROUGH);
            }

            doubtful = None;
            for frequency in self.frequencies {
                if self.scan_frequency(frequency, &mut best) == Coverage::Doubtful {
                    doubtful = Some(frequency);
                }
            }

            budget::check()?;
            let is_hopeless = self.objective.limit.is_spent() && !best.has_converged();
            if is_hopeless || is_same_value(best.value, before) {
                break;
            }
        }

        match doubtful {
            None => Ok(best),
            Some(frequency) => Err(self.too_wide(frequency)),
        }
    }

    /// The refusal when the grid did not cover a frequency's range, and no maximum stood out.
    fn too_wide(&self, frequency: &Frequency) -> Error {
        let name = &self.objective.domain.symbols[frequency.axis].name;
        let message = format!(
            "no maximum was found that stands out: the likelihood has many in the frequency `{name}`, and its range is too wide to search whole"
        );
        Error::not_computed(message)
            .with_hint(format!("give `{name}` a narrower range"))
            .or_hint(Hint::GiveStart)
    }

    /// How many evaluations near `candidate` each of `shares` equal parts of `steps` pays for.
    fn affordable(&self, steps: u64, shares: u64, candidate: &Candidate) -> u64 {
        let (_, cost) = counted(|| self.objective.at(&candidate.point));
        budget::scaled(steps) / cost.saturating_mul(shares).max(1)
    }

    /// Improves `best` along each parameter that is not a frequency.
    fn scan_parameters(&self, fineness: &Fineness, best: &mut Candidate) {
        let n = self.objective.domain.dimension;
        let affordable = self.affordable(fineness.steps, n as u64, best);
        let count = affordable.clamp(fineness.least_places, fineness.most_places) as usize;

        for axis in 0..n {
            if self.frequencies.iter().any(|own| own.axis == axis) {
                continue;
            }
            if self.objective.limit.is_spent() {
                break;
            }

            let origin = best.clone();
            let slice = Slice::new(self.objective, &origin, axis, &self.places(axis, count));
            let mut starts = slice.peaks(fineness.peaks);
            // Under an amplitude of the wrong sign, the true place is a trough.
            let mut troughs = slice.troughs(fineness.peaks).into_iter();
            starts.extend(troughs.find(|place| slice.is_interior(*place)));

            for place in starts {
                if let Some(other) = self.ascend_from(&origin, axis, place)
                    && outranks(self.objective, &other, best)
                {
                    *best = other;
                }
            }
        }
    }

    /// About `count` places: the locations that lie in the range, and if that is bounded an even grid over it.
    fn places(&self, axis: usize, count: usize) -> Vec<f64> {
        let [low, high] = self.objective.domain.symbols[axis].interval();
        let mut locations = self.locations.to_vec();
        locations.retain(|place| low < *place && *place < high);

        // The grid gets at least half of the places.
        let on_grid = if (high - low).is_finite() {
            count - locations.len().min(count / 2)
        } else {
            0
        };
        let grid = (0..on_grid).map(|k| low + (high - low) * (k as f64 + 0.5) / on_grid as f64);

        let left_over = (count - on_grid).max(1);
        let stride = locations.len().div_ceil(left_over).max(1);
        grid.chain(locations.into_iter().step_by(stride)).collect()
    }

    /// Improves `best` along a frequency.
    fn scan_frequency(&self, frequency: &Frequency, best: &mut Candidate) -> Coverage {
        let origin = best.clone();

        // Several frequencies share the work, and each is scanned again when another has moved.
        let shares = (self.frequencies.len() as u64).saturating_pow(3);
        let affordable = self.affordable(FREQUENCY_SCAN.steps, shares, &origin);
        let most = affordable.min(FREQUENCY_SCAN.most_places) as usize;
        let grid = frequency.grid(self.objective.domain, &origin.point, most);
        let slice = Slice::new(self.objective, &origin, frequency.axis, &grid.places);

        let mut maxima = Vec::new();
        for (ascents, place) in self.frequency_starts(&slice).into_iter().enumerate() {
            if ascents >= FREQUENCY_SCAN.least_ascents && self.objective.limit.is_spent() {
                break;
            }
            let Some(other) = self.ascend_from(&origin, frequency.axis, place) else {
                continue;
            };
            if other.has_converged() {
                maxima.push(other.value);
            }

            let is_alias = other.has_converged() && is_same_value(other.value, best.value);
            if outranks(self.objective, &other, best)
                || (is_alias && frequency.is_slower(&other.point, &best.point))
            {
                *best = other;
            }
        }

        maxima.sort_by(|a, b| b.total_cmp(a));
        maxima.truncate(FREQUENCY_SCAN.peaks);
        if grid.covers_range || frequency.stands_out(best.value, &maxima) {
            Coverage::Enough
        } else {
            Coverage::Doubtful
        }
    }

    /// The places in a frequency's slice from which to ascend, the most promising first.
    fn frequency_starts(&self, slice: &Slice) -> Vec<f64> {
        let mut starts = slice.peaks(FREQUENCY_SCAN.peaks);

        // Another parameter may be an amplitude of the wrong sign, under which the true frequency is a trough.
        if self.objective.domain.dimension > 1 {
            let turns = (1..).step_by(FREQUENCY_SCAN.trough_spacing);
            for (turn, place) in turns.zip(slice.troughs(FREQUENCY_SCAN.troughs)) {
                starts.insert(starts.len().min(turn), place);
            }
        }
        starts
    }

    /// Ascends from `origin` with one parameter moved to `place`.
    fn ascend_from(&self, origin: &Candidate, axis: usize, place: f64) -> Option<Candidate> {
        let mut start = origin.point.clone();
        start[axis] = place;
        let settled = self.ascend_holding(axis, &start)?;

        let trial = self
            .objective
            .ascend_for(TRIAL_ITERATIONS, &settled.point)?;
        if trial.ending == Ending::Stalled && trial.value > origin.value {
            self.objective.ascend(&trial.point)
        } else {
            Some(trial)
        }
    }

    /// A few iterations in all the parameters but one. That would otherwise slide back before the others had adjusted.
    fn ascend_holding(&self, axis: usize, start: &[f64]) -> Option<Candidate> {
        let function = |point: &[f64]| {
            let mut found = (self.objective.function)(point)?;
            found.gradient[axis] = 0.0;
            Ok(found)
        };
        let metric = |point: &[f64]| Ok(decoupled((self.objective.metric)(point)?, axis));

        let held = Objective {
            function: &function,
            metric: &metric,
            ..*self.objective
        };
        held.ascend_for(SETTLING_ITERATIONS, start)
    }
}

/// `metric` with `axis` made orthogonal to the others, so that their natural step does not move it.
fn decoupled(mut metric: DMatrix<f64>, axis: usize) -> DMatrix<f64> {
    for other in (0..metric.nrows()).filter(|other| *other != axis) {
        metric[(axis, other)] = 0.0;
        metric[(other, axis)] = 0.0;
    }
    metric
}
