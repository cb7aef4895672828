//! The look for a higher maximum than the one that a search has found.
//!
//! Each parameter in turn is swept over its range, with the others held, and a climb starts from each of the highest
//! peaks of that section. Where there is one maximum, every section has one peak and nothing is climbed. A frequency
//! is swept in steps that no peak can fall between.

use nalgebra::DMatrix;

use super::ascent::{Climb, Ending, Summit};
use super::search::{MAX_SEARCHED, Searched, is_same_value};
use crate::budget::counted;
use crate::data::rows::Rows;
use crate::definition::Domain;
use crate::error::{Error, Hint, Result};
use crate::expr::{Expr, Func, Name, Node};
use crate::real::{Ball, Real};
use crate::tape::Tape;

const MAX_ROUNDS: usize = 4;
/// The iterations in which the other parameters settle, before the swept one is let go.
const SETTLING_ITERATIONS: usize = 8;
/// A climb that is still lower after this many is given up.
const TRIAL_ITERATIONS: usize = 30;

/// How finely a parameter that is not a frequency is swept.
struct Plan {
    /// The steps of arithmetic to spend on all the sections.
    effort: u64,
    /// The least and the most places in one section.
    places: [usize; 2],
    climbs: usize,
}

const ROUTINE: Plan = Plan {
    effort: 400_000,
    places: [12, 128],
    climbs: 2,
};
/// For an objective that is known to have several maxima.
const THOROUGH: Plan = Plan {
    effort: 10_000_000,
    places: [32, 1024],
    climbs: 4,
};

/// The most, in radians, that any row's phase turns between two places of a frequency's sweep.
const PHASE_STEP: f64 = 0.7;
/// The most places on each side of such a sweep, and the steps of arithmetic that a lone frequency may take there.
const MAX_FREQUENCIES: usize = 40_000;
const SWEEP_STEPS: u64 = 100_000_000;
const FREQUENCY_CLIMBS: usize = 12;
/// This many are climbed whatever they cost.
const MIN_FREQUENCY_CLIMBS: usize = 4;
/// The rows whose phases are followed: those with the extreme value of a column, and this many others.
const FOLLOWED_ROWS: usize = 4;
/// Where a frequency's range could not be covered, the best maximum must lead the next by this much in the total
/// log-likelihood, and by this multiple of the spread of the rest. Peaks made by noise are close together.
const LEAD: f64 = 5.0;
const LEAD_OVER_SPREAD: f64 = 2.0;

/// A parameter that sets how fast a sine turns from row to row.
pub(super) struct Frequency {
    axis: usize,
    /// Each phase that it enters, followed by that phase's derivative in it.
    phases: Tape,
    followed: Vec<Vec<f64>>,
    rows: usize,
    observations: f64,
}

/// How the phases stand at one value of a frequency.
struct Turning {
    /// The greatest derivative of a row's phase.
    speed: f64,
    /// The radians between the rows that are furthest apart.
    spread: f64,
}

/// The values of one parameter at which to take a section.
struct Sweep {
    places: Vec<f64>,
    covers_range: bool,
}

impl Frequency {
    /// Those of `density`, which is a function of the domain's symbols and of `columns`.
    pub(super) fn all(
        domain: &Domain,
        density: &Expr,
        columns: &[Name],
        rows: &Rows<'_>,
    ) -> Vec<Self> {
        let phase = |expr: &Expr| match expr.node() {
            Node::Call(Func::Sin | Func::Cos | Func::Tan, arguments) => Some(arguments[0].clone()),
            _ => None,
        };
        let phases: Vec<Expr> = density
            .subexpressions()
            .into_iter()
            .filter_map(phase)
            .collect();
        let names = [&domain.names()[..domain.symbols.len()], columns].concat();

        let frequency = |(axis, name): (usize, &Name)| {
            let pairs = phases
                .iter()
                .map(|phase| [phase.clone(), phase.derivative(name)]);
            let outputs: Vec<Expr> = pairs
                .filter(|[_, speed]| speed.mentions_any(columns))
                .flatten()
                .collect();
            (!outputs.is_empty()).then(|| Self {
                axis,
                phases: Tape::compile(&outputs, &names),
                followed: rows
                    .extremes(columns.len(), FOLLOWED_ROWS)
                    .into_iter()
                    .map(|row| rows.row(row))
                    .collect(),
                rows: rows.count,
                observations: rows.total(),
            })
        };
        domain
            .parameters()
            .iter()
            .enumerate()
            .filter_map(frequency)
            .collect()
    }

    fn turning(&self, point: &[f64], value: f64) -> Option<Turning> {
        let mut inputs: Vec<Ball> = point.iter().copied().map(Ball::exact).collect();
        inputs[self.axis] = Ball::exact(value);

        let mut first: Option<Vec<Ball>> = None;
        let mut turning = Turning {
            speed: 0.0,
            spread: 0.0,
        };
        for row in &self.followed {
            inputs.splice(point.len().., row.iter().copied().map(Ball::exact));
            let outputs = self.phases.eval(&inputs);
            if !outputs.iter().all(Real::is_valid) {
                continue;
            }
            let first = first.get_or_insert_with(|| outputs.clone());
            for ([phase, speed], [origin, _]) in
                outputs.as_chunks().0.iter().zip(first.as_chunks().0)
            {
                turning.speed = turning.speed.max(speed.mid().abs());
                turning.spread = turning.spread.max((phase.mid() - origin.mid()).abs());
            }
        }
        first.map(|_| turning)
    }

    /// Takes up to `most` steps each way from `point`. Towards an end at which the frequency is infinite, it stops at
    /// one turn a row, which is twice the Nyquist frequency.
    fn sweep(&self, domain: &Domain, point: &[f64], most: usize) -> Sweep {
        let range = domain.symbols[self.axis].interval();
        let max_spread = std::f64::consts::TAU * self.rows as f64;
        let mut sweep = Sweep {
            places: Vec::new(),
            covers_range: true,
        };

        for (end, side) in range.into_iter().zip([-1.0, 1.0]) {
            let is_open_ended = !end.is_finite() || self.turning(point, end).is_none();
            let mut value = point[self.axis];
            let mut previous_spread = f64::INFINITY;
            let mut is_covered = false;

            for _ in 0..most {
                let Some(Turning { speed, spread }) = self.turning(point, value) else {
                    break;
                };
                if is_open_ended && spread > max_spread.max(previous_spread) {
                    break;
                }
                previous_spread = spread;
                value += side * PHASE_STEP / speed;
                is_covered = !value.is_finite() || (end - value) * side <= 0.0;
                if is_covered {
                    break;
                }
                sweep.places.push(value);
            }
            sweep.covers_range &= is_covered;
        }
        sweep
    }

    /// Whether the phases turn less at `point` than at `other`. Of two aliases, the slower is the one meant.
    fn is_slower(&self, point: &[f64], other: &[f64]) -> bool {
        let spread = |point: &[f64]| {
            self.turning(point, point[self.axis])
                .map_or(f64::INFINITY, |own| own.spread)
        };
        spread(point) + 1.0 < spread(other)
    }

    /// Whether `best` is far above the other maxima, which have the values `rivals`.
    fn stands_out(&self, best: f64, rivals: &[f64]) -> bool {
        let lower = || {
            rivals
                .iter()
                .copied()
                .filter(|value| !is_same_value(*value, best))
        };
        let (Some(next), Some(lowest)) = (lower().reduce(f64::max), lower().reduce(f64::min))
        else {
            return true;
        };
        (best - next) * self.observations > LEAD && best - next > LEAD_OVER_SPREAD * (next - lowest)
    }
}

/// The objective at one place of a sweep.
#[derive(Clone, Copy)]
struct Height {
    place: f64,
    value: f64,
}

/// The `count` highest peaks of a section, apart from the one at `own`. With a `sign` of −1, its deepest troughs.
fn peaks(section: &[Height], own: f64, sign: f64, count: usize) -> Vec<f64> {
    let is_above = |here: f64, neighbour: Option<&Height>| {
        neighbour.is_none_or(|other| {
            sign * here > sign * other.value && !is_same_value(here, other.value)
        })
    };
    let is_peak = |(index, here): &(usize, &Height)| {
        let before = index.checked_sub(1).map(|before| &section[before]);
        here.place != own
            && is_above(here.value, before)
            && is_above(here.value, section.get(index + 1))
    };

    let mut peaks: Vec<Height> = section
        .iter()
        .enumerate()
        .filter(is_peak)
        .map(|(_, height)| *height)
        .collect();
    peaks.sort_by(|a, b| (sign * b.value).total_cmp(&(sign * a.value)));
    peaks
        .into_iter()
        .take(count)
        .map(|peak| peak.place)
        .collect()
}

pub(super) struct Survey<'a> {
    pub climb: &'a Climb<'a>,
    pub frequencies: &'a [Frequency],
    /// Sorted values that a location may take, such as the data.
    pub landmarks: &'a [f64],
}

impl Survey<'_> {
    fn section(&self, summit: &Summit, axis: usize, places: &[f64]) -> Vec<Height> {
        let mut point = summit.point.clone();
        let mut section = vec![Height {
            place: point[axis],
            value: summit.value,
        }];
        for place in places {
            point[axis] = *place;
            section.extend(self.climb.at(&point).map(|(value, _)| Height {
                place: *place,
                value,
            }));
        }
        section.sort_by(|a, b| a.place.total_cmp(&b.place));
        section
    }

    /// Climbs from `summit` with one parameter moved to `place`, where it is held until the others have settled.
    fn climb_from(&self, summit: &Summit, axis: usize, place: f64) -> Option<Summit> {
        let objective = |point: &[f64]| {
            let (value, mut gradient) = (self.climb.objective)(point)?;
            gradient[axis] = 0.0;
            Ok((value, gradient))
        };
        let metric = |point: &[f64]| {
            let metric = (self.climb.metric)(point)?;
            let entry = |i: usize, j: usize| {
                if (i == axis) == (j == axis) {
                    metric[(i, j)]
                } else {
                    0.0
                }
            };
            Ok(DMatrix::from_fn(metric.nrows(), metric.ncols(), entry))
        };

        let mut start = summit.point.clone();
        start[axis] = place;
        let held = Climb {
            objective: &objective,
            metric: &metric,
            ..*self.climb
        };
        let trial = self.climb.run_for(
            TRIAL_ITERATIONS,
            &held.run_for(SETTLING_ITERATIONS, &start)?.point,
        )?;
        if trial.ending == Ending::Stuck && trial.value > summit.value {
            self.climb.run(&trial.point)
        } else {
            Some(trial)
        }
    }

    /// About `count` places: an even grid over a bounded range, and the landmarks that lie in any range.
    fn places(&self, axis: usize, count: usize) -> Vec<f64> {
        let [low, high] = self.climb.domain.symbols[axis].interval();
        let inside: Vec<f64> = self
            .landmarks
            .iter()
            .copied()
            .filter(|value| low < *value && *value < high)
            .collect();
        let grid = if (high - low).is_finite() {
            count - inside.len().min(count / 2)
        } else {
            0
        };

        let spaced = (0..grid).map(|index| low + (high - low) * (index as f64 + 0.5) / grid as f64);
        spaced
            .chain(
                inside
                    .iter()
                    .copied()
                    .step_by(inside.len().div_ceil(count - grid.min(count - 1)).max(1)),
            )
            .collect()
    }

    fn sweep_parameters(&self, mut best: Summit, plan: &Plan) -> Summit {
        let n = self.climb.domain.dimension;
        let (_, cost) = counted(|| self.climb.at(&best.point));
        let count = ((plan.effort / (cost * n as u64).max(1)) as usize)
            .clamp(plan.places[0], plan.places[1]);

        for axis in (0..n).filter(|axis| {
            self.frequencies
                .iter()
                .all(|frequency| frequency.axis != *axis)
        }) {
            if self.climb.budget.is_spent() {
                break;
            }
            let origin = best.clone();
            let section = self.section(&origin, axis, &self.places(axis, count));
            let own = origin.point[axis];

            // Under an amplitude of the wrong sign, the true place is a trough.
            let is_interior = |place: &f64| {
                section[0].place < *place && *place < section[section.len() - 1].place
            };
            let trough = peaks(&section, own, -1.0, plan.climbs)
                .into_iter()
                .find(is_interior);
            for place in peaks(&section, own, 1.0, plan.climbs)
                .into_iter()
                .chain(trough)
            {
                if let Some(other) = self.climb_from(&origin, axis, place)
                    && self.climb.outranks(&other, &best)
                {
                    best = other;
                }
            }
        }
        best
    }

    /// Improves `best`, and says whether no higher maximum is to be expected in this frequency.
    fn sweep_frequency(&self, frequency: &Frequency, best: &mut Summit) -> bool {
        let origin = best.clone();
        let axis = frequency.axis;

        // Several frequencies share the work, and each is swept again when another has moved.
        let (_, cost) = counted(|| self.climb.at(&origin.point));
        let affordable = SWEEP_STEPS / (cost * (self.frequencies.len() as u64).pow(3)).max(1);
        let sweep = frequency.sweep(
            self.climb.domain,
            &origin.point,
            MAX_FREQUENCIES.min(affordable as usize),
        );
        let section = self.section(&origin, axis, &sweep.places);

        // Under an amplitude of the wrong sign, the true frequency is a trough.
        let troughs = if self.climb.domain.dimension > 1 {
            FREQUENCY_CLIMBS / 2
        } else {
            0
        };
        let own = origin.point[axis];
        let mut starts = peaks(&section, own, 1.0, FREQUENCY_CLIMBS);
        for (rank, place) in peaks(&section, own, -1.0, troughs).into_iter().enumerate() {
            starts.insert((3 * rank + 1).min(starts.len()), place);
        }

        let mut maxima = Vec::new();
        for (index, place) in starts.into_iter().enumerate() {
            if index >= MIN_FREQUENCY_CLIMBS && self.climb.budget.is_spent() {
                break;
            }
            let Some(other) = self.climb_from(&origin, axis, place) else {
                continue;
            };
            let has_converged = other.ending == Ending::Converged;
            maxima.extend(has_converged.then_some(other.value));
            let is_alias = has_converged && is_same_value(other.value, best.value);
            if self.climb.outranks(&other, best)
                || (is_alias && frequency.is_slower(&other.point, &best.point))
            {
                *best = other;
            }
        }

        maxima.sort_by(|a, b| b.total_cmp(a));
        maxima.truncate(FREQUENCY_CLIMBS);
        sweep.covers_range || frequency.stands_out(best.value, &maxima)
    }

    /// Sweeps until a round finds nothing higher. Also gives a frequency whose range may hide a higher maximum.
    fn rounds(&self, mut best: Summit, mut plan: Option<&Plan>) -> (Summit, Option<usize>) {
        let budget = self.climb.budget.as_much_again();
        let survey = Survey {
            climb: &Climb {
                budget: &budget,
                ..*self.climb
            },
            ..*self
        };
        let mut doubtful = None;

        for _ in 0..MAX_ROUNDS {
            let before = best.value;
            if let Some(plan) = plan {
                best = survey.sweep_parameters(best, plan);
            }
            doubtful = None;
            for frequency in self.frequencies {
                if !survey.sweep_frequency(frequency, &mut best) {
                    doubtful = Some(frequency.axis);
                }
            }
            if is_same_value(best.value, before)
                || (budget.is_spent() && best.ending != Ending::Converged)
            {
                break;
            }
            plan = plan.and(Some(&THOROUGH));
        }
        (best, doubtful)
    }

    /// The highest end of a climb, once the ranges have been swept.
    pub(super) fn after_search(&self, Searched { best, has_rivals }: Searched) -> Result<Summit> {
        let is_worthwhile = best.ending == Ending::Converged || !self.climb.budget.is_spent();
        let plan = if has_rivals || best.ending != Ending::Converged {
            &THOROUGH
        } else {
            &ROUTINE
        };
        let plan = (is_worthwhile && self.climb.domain.dimension <= MAX_SEARCHED).then_some(plan);

        match self.rounds(best, plan) {
            (best, None) => Ok(best),
            (_, Some(axis)) => {
                let name = &self.climb.domain.symbols[axis].name;
                Err(Error::not_computed(format!(
                    "no maximum was found that stands out: the likelihood has many in the frequency `{name}`, and its range is too wide to search whole"
                ))
                .with_hint(format!("give `{name}` a narrower range")).or_hint(Hint::GiveStart))
            }
        }
    }
}
