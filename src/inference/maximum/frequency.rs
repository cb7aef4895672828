//! Parameters that are frequencies. The likelihood has a narrow peak wherever the phases of the rows line up, so such a
//! parameter needs a grid that no peak can fall through, as a periodogram does.

use std::f64::consts::TAU;

use super::candidate::is_same_value;
use crate::budget;
use crate::data::Rows;
use crate::definition::Domain;
use crate::expr::{Expr, Func, Name, Node};
use crate::inference::precision::balls;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The most, in radians, that any row's phase turns between two places of the grid. A peak is several times as wide.
const PHASE_STEP: f64 = 0.7;
/// The phases are followed at the rows with the extreme value of a column, and at this many others.
const FOLLOWED_ROWS: usize = 4;
/// Spreads of phase that differ by less than this, in radians, are those of one frequency and not of two *aliases*:
/// different frequencies that fit the rows equally well.
const SAME_SPREAD: f64 = 1.0;
/// Where the grid could not cover the range, the best maximum must lead the next by this much in the total
/// log-likelihood, and by this multiple of the spread of the rest. Peaks that are made by noise are close together.
const LEAD: f64 = 5.0;
const LEAD_OVER_SPREAD: f64 = 2.0;

/// A parameter that sets how fast a sine turns from row to row.
pub(crate) struct Frequency {
    pub(super) axis: usize,
    /// Gives each phase that it enters, followed by that phase's derivative in it.
    phases: Tape,
    followed_rows: Vec<Vec<f64>>,
    row_count: usize,
    total_weight: f64,
}

/// How the phases stand at one value of a frequency.
#[derive(Default)]
struct Phases {
    /// The greatest derivative of a row's phase in the frequency.
    speed: f64,
    /// The most radians between one row and the first.
    spread: f64,
}

/// The values of a frequency at which to take a slice.
pub(super) struct Grid {
    pub places: Vec<f64>,
    pub covers_range: bool,
}

/// The arguments of the trigonometric functions in `expr`.
fn phases_in(expr: &Expr) -> Vec<Expr> {
    let phase = |part: &Expr| match part.node() {
        Node::Call(
            Func::Sin | Func::Cos | Func::Tan | Func::Cot | Func::Sec | Func::Csc,
            arguments,
        ) => Some(arguments[0].clone()),
        _ => None,
    };
    expr.subexpressions()
        .into_iter()
        .filter_map(phase)
        .collect()
}

impl Frequency {
    /// The frequencies of `density`, which is a function of the domain's symbols and of the `columns` of `rows`.
    pub(crate) fn all(
        domain: &Domain,
        density: &Expr,
        columns: &[Name],
        rows: &Rows<'_>,
    ) -> Vec<Self> {
        let phases = phases_in(density);
        let names = [&domain.names()[..domain.symbols.len()], columns].concat();
        let mut frequencies = Vec::new();

        for (axis, parameter) in domain.parameters().iter().enumerate() {
            // A parameter that moves every row's phase alike is only a shift.
            let mut outputs = Vec::new();
            for phase in &phases {
                let speed = phase.derivative_or_undefined(parameter);
                if speed.mentions_any(columns) {
                    outputs.extend([phase.clone(), speed]);
                }
            }
            if outputs.is_empty() {
                continue;
            }

            let followed = rows.extremes(columns.len(), FOLLOWED_ROWS).into_iter();
            frequencies.push(Self {
                axis,
                phases: Tape::compile(&outputs, &names),
                followed_rows: followed.map(|row| rows.values(row).collect()).collect(),
                row_count: rows.count,
                total_weight: rows.total_weight(),
            });
        }
        frequencies
    }

    /// The phases at `point` with the frequency set to `place`, if they are defined at any of the followed rows.
    fn phases_at(&self, point: &[f64], place: f64) -> Option<Phases> {
        let mut inputs = balls(point);
        inputs[self.axis] = Ball::exact(place);
        let mut at_first_row = None;
        let mut phases = Phases::default();

        for row in &self.followed_rows {
            inputs.splice(point.len().., row.iter().copied().map(Ball::exact));
            let outputs = self.phases.eval(&inputs);
            if !outputs.iter().all(Real::is_valid) {
                continue;
            }

            let (firsts, _) = at_first_row
                .get_or_insert_with(|| outputs.clone())
                .as_chunks();
            let (pairs, _) = outputs.as_chunks();
            for ([phase, speed], [first, _]) in pairs.iter().zip(firsts) {
                phases.speed = phases.speed.max(speed.mid().abs());
                phases.spread = phases.spread.max((phase.mid() - first.mid()).abs());
            }
        }
        at_first_row.map(|_| phases)
    }

    /// A grid of up to `most` places on each side of `point`.
    pub(super) fn grid(&self, domain: &Domain, point: &[f64], most: usize) -> Grid {
        let [low, high] = domain.symbols[self.axis].interval();
        let mut below = self.grid_towards(low, -1.0, point, most);
        let above = self.grid_towards(high, 1.0, point, most);

        below.places.extend(above.places);
        Grid {
            places: below.places,
            covers_range: below.covers_range && above.covers_range,
        }
    }

    /// The grid from `point` towards the `end` of the range that is on this `side`, −1 or 1.
    ///
    /// If the frequency is infinite at that end, it stops at one turn a row, which is twice the Nyquist frequency.
    fn grid_towards(&self, end: f64, side: f64, point: &[f64], most: usize) -> Grid {
        let is_open_ended = !end.is_finite() || self.phases_at(point, end).is_none();
        let max_spread = TAU * self.row_count as f64;
        let mut grid = Grid {
            places: Vec::new(),
            covers_range: false,
        };
        let mut place = point[self.axis];
        let mut previous_spread = f64::INFINITY;

        while grid.places.len() < most && !budget::is_stopped() {
            let Some(Phases { speed, spread }) = self.phases_at(point, place) else {
                break;
            };
            if is_open_ended && spread > max_spread.max(previous_spread) {
                break;
            }
            previous_spread = spread;

            place += side * PHASE_STEP / speed;
            if !place.is_finite() || (end - place) * side <= 0.0 {
                grid.covers_range = true;
                break;
            }
            grid.places.push(place);
        }
        grid
    }

    /// Whether the phases turn less at `point` than at `other`. Of two aliases, the slower is the one meant.
    pub(super) fn is_slower(&self, point: &[f64], other: &[f64]) -> bool {
        let spread = |point: &[f64]| {
            let phases = self.phases_at(point, point[self.axis]);
            phases.map_or(f64::INFINITY, |own| own.spread)
        };
        spread(point) + SAME_SPREAD < spread(other)
    }

    /// Whether the value `best` is far above those of the other `maxima`.
    pub(super) fn stands_out(&self, best: f64, maxima: &[f64]) -> bool {
        let rivals = maxima.iter().copied();
        let rivals = rivals.filter(|value| !is_same_value(*value, best));
        let Some(next) = rivals.clone().reduce(f64::max) else {
            return true;
        };

        let lead = best - next;
        let spread = next - rivals.fold(next, f64::min);
        lead * self.total_weight > LEAD && lead > LEAD_OVER_SPREAD * spread
    }
}
