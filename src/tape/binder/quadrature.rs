//! The integrals of a family. Each cell is proved negligible, or given a Gauss rule with a proved error, or divided.
//!
//! The cell that may hold the most is taken first, so that the sizes are known when the light ones are judged. Sizes
//! only steer the work: whatever is left out counts in the error.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::body::Body;
use super::cell::Cell;
use super::estimate::NARROW;
use super::integrand::Integrand;
use super::range::first_cells;
use super::tally::{Column, Tally};
use crate::budget::Meter;
use crate::expr::BinderKind;
use crate::numeric::gauss::{Measure, Rule};
use crate::real::{Real, WideReal};
use crate::tape::enclosure::{Disc, WIDENING, log2_rule_error, log2_sum, nodes_for};

/// The steps that one family may take in double precision, which is a tenth of a second or so.
const MAX_WORK: u64 = 20_000_000;
/// The same in raised precision, and with binders inside.
const MAX_RAISED_WORK: u64 = 60_000_000;
const MAX_NESTED_WORK: u64 = 150_000_000;
/// Each output allows this many more, up to that last limit.
const WORK_PER_OUTPUT: u64 = 2_000_000;
/// The work charged for the bookkeeping around one cell.
const STEPS_PER_CELL: u64 = 500;

/// A sum of up to this many terms is simply added up, and so is a cell of up to this many.
const SHORT_SUM: f64 = 64.0;
const FEW_TERMS: f64 = 16.0;

/// A sample may have hit a narrow peak, so it shows a size of only 2^this of what it stands for.
const SAMPLE_SHARE: f64 = -12.0;
/// Where the bound on a cell's disc is within 2^this of its central value, that value tells its mass.
const RESOLVED_SPREAD: f64 = 64.0;

/// log₂ of the relative error that one cell may add.
fn log2_tolerance<R: Real>() -> f64 {
    /// The share of raised precision that is asked for. The rest is left for rounding.
    const SHARE: f64 = 0.6;
    /// Beyond this many bits, the nodes would be too many.
    const MAX_BITS: f64 = 280.0;

    if R::is_raised() {
        -(SHARE * R::bits() as f64).min(MAX_BITS)
    } else {
        -48.0
    }
}

/// A cell that waits its turn.
pub(super) struct Open {
    pub cell: Cell,
    /// The mass that each output's value stands for, at the centre or at a ray's start. It is +∞ if there is none.
    pub samples: Vec<f64>,
    /// The bound on each output over the cell's disc, times its width. A ray has none.
    pub bounds: Vec<f64>,
    rank: f64,
}

impl Ord for Open {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.total_cmp(&other.rank)
    }
}

impl PartialOrd for Open {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Open {}

/// What is to be done with one output on a finite cell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    /// It is left out, with this error.
    Omit(f64),
    /// A rule of at least this many nodes has a proved error.
    Rule(usize),
    /// A rule's error is to be estimated.
    Estimate,
    Undecided,
}

pub(super) struct Quadrature<'a, R> {
    pub integrand: Integrand<'a, R>,
    pub tallies: Vec<Tally<R>>,
    pub tolerance: f64,
    is_sum: bool,
}

/// The value of each binder of a family. One that diverges, or cannot be settled, is invalid.
pub(super) fn integrate<R: Real>(body: &Body, arguments: Vec<WideReal<R>>) -> Vec<WideReal<R>> {
    let count = body.tape.outputs().len();
    let Some(cells) = first_cells(body, &arguments[0], &arguments[1]) else {
        return vec![WideReal::invalid(); count];
    };

    let mut quadrature = Quadrature {
        integrand: Integrand::new(body, arguments),
        tallies: (0..count).map(|_| Tally::empty()).collect(),
        tolerance: log2_tolerance::<R>(),
        is_sum: body.bound.kind == BinderKind::Sum,
    };
    quadrature.settle_all(cells);

    quadrature.tallies.into_iter().map(Tally::total).collect()
}

impl<R: Real> Quadrature<'_, R> {
    fn settle_all(&mut self, cells: Vec<Cell>) {
        let least = if self.integrand.is_nested() {
            MAX_NESTED_WORK
        } else if R::is_raised() {
            MAX_RAISED_WORK
        } else {
            MAX_WORK
        };
        let for_outputs = WORK_PER_OUTPUT * self.tallies.len() as u64;
        let meter = Meter::new((least + for_outputs).min(MAX_NESTED_WORK));
        let mut queue = BinaryHeap::new();
        meter.measure(|| self.admit(cells, &mut queue));

        while let Some(mut open) = queue.pop() {
            if self.tallies.iter().all(Tally::is_lost) {
                return;
            }
            if meter.is_spent() {
                self.abandon(&open);
                continue;
            }

            // The sizes may have grown since it was ranked.
            open.rank = self.rank(&open);
            if queue.peek().is_some_and(|next| next.rank > open.rank) {
                queue.push(open);
                continue;
            }

            meter.charge(STEPS_PER_CELL);
            meter.measure(|| {
                let parts = if open.cell.is_ray() {
                    self.settle_ray(&open)
                } else {
                    self.settle_finite(&open)
                };
                self.admit(parts, &mut queue);
            });
        }
    }

    /// Counts all that a cell may hold as an error.
    fn abandon(&mut self, open: &Open) {
        for (output, tally) in self.tallies.iter_mut().enumerate() {
            tally.add_error(open.bounds.get(output).copied().unwrap_or(f64::INFINITY));
        }
    }

    /// Adds each cell's terms if they are few, and otherwise puts it in the queue.
    fn admit(&mut self, cells: Vec<Cell>, queue: &mut BinaryHeap<Open>) {
        for cell in cells {
            let is_short = cell.width()
                <= if cell.failures == 0 {
                    SHORT_SUM
                } else {
                    FEW_TERMS
                };
            if cell.is_lattice() && is_short {
                self.add_terms(&cell);
            } else if cell.is_lattice() && cell.is_ray() && cell.failures == 0 {
                self.admit(cell.peeled(f64::INFINITY, 1.0), queue);
            } else {
                queue.push(self.opened(cell));
            }
        }
    }

    fn opened(&mut self, cell: Cell) -> Open {
        let (samples, bounds) = if cell.is_ray() {
            (self.sample_along(&cell, cell.ends_of_ray()[0]), Vec::new())
        } else {
            let log2_width = cell.width().log2();
            let centre = cell.low + (cell.width() - f64::from(cell.is_lattice())) / 2.0;
            let discs = self
                .integrand
                .on_disc(&cell, centre, WIDENING * cell.width() / 2.0);
            let bound = |disc: &Disc| {
                if disc.is_known() {
                    disc.log2_bound() + log2_width
                } else {
                    f64::INFINITY
                }
            };
            let bounds = discs.iter().map(bound).collect();
            (self.sample(&cell, cell.at_share(0.5), log2_width), bounds)
        };

        let mut open = Open {
            cell,
            samples,
            bounds,
            rank: 0.0,
        };
        open.rank = self.rank(&open);
        open
    }

    /// The most by which a cell may exceed a size. A ray that starts in the mass comes first, to find the rest of it.
    fn rank(&self, open: &Open) -> f64 {
        let excess = |output: usize| {
            let bound = open
                .bounds
                .get(output)
                .filter(|bound| **bound < f64::INFINITY);
            bound.unwrap_or(&open.samples[output]) - self.tallies[output].size
        };
        let rank = self.live().map(excess).fold(f64::NEG_INFINITY, f64::max);
        if open.cell.is_ray() && rank > self.tolerance - SAMPLE_SHARE {
            f64::INFINITY
        } else {
            rank
        }
    }

    /// The outputs that have not been given up.
    pub(super) fn live(&self) -> impl Iterator<Item = usize> {
        (0..self.tallies.len()).filter(|output| !self.tallies[*output].is_lost())
    }

    pub(super) fn is_negligible(&self, output: usize, mass: f64) -> bool {
        mass <= self.tallies[output].size + self.tolerance
    }

    /// The outputs at `t`, which are to be multiplied by 2^`log2_weight`.
    fn node(&mut self, cell: &Cell, t: R, log2_weight: f64) -> Vec<WideReal<R>> {
        let harmless = |output: usize| match &self.tallies[output] {
            tally if tally.is_lost() => f64::INFINITY,
            tally => tally.size + self.tolerance - log2_weight,
        };
        self.integrand.at(cell, t, &harmless)
    }

    /// The masses that the values at `t` stand for, over a length of 2^`log2_length`.
    pub(super) fn sample(&mut self, cell: &Cell, t: f64, log2_length: f64) -> Vec<f64> {
        let values = self.node(cell, R::exact(t), log2_length);
        let mut masses = Vec::with_capacity(values.len());
        for (tally, value) in self.tallies.iter_mut().zip(values) {
            let mass = value.log2_bound() + log2_length;
            if value.mantissa.sign().is_some() {
                tally.size = tally.size.max(mass + SAMPLE_SHARE);
            }
            masses.push(mass);
        }
        masses
    }

    fn add_terms(&mut self, cell: &Cell) {
        for step in 0..cell.width() as u32 {
            let terms = self.node(cell, R::exact(cell.low + f64::from(step)), 0.0);
            for (tally, term) in self.tallies.iter_mut().zip(terms) {
                if term.is_valid() {
                    let mass = term.log2_bound();
                    tally.add(term, mass);
                } else {
                    tally.add_error(f64::INFINITY);
                }
            }
        }
    }

    /// The most nodes of a rule. A cell that needs more is divided.
    pub(super) fn max_nodes(&self, cell: &Cell) -> usize {
        /// A rule may make up for a bound that is this many bits above the size.
        const LOOSENESS: f64 = 56.0;

        let most = nodes_for::<R>(self.tolerance - LOOSENESS);
        match cell.measure() {
            Some(Measure::Uniform) => most,
            Some(_) => most.min((cell.width() / 2.0).min(most as f64) as usize),
            None => 0,
        }
    }

    /// What the bound on a cell's disc allows for one output.
    fn by_disc(&self, open: &Open, output: usize) -> Treatment {
        let bound = open.bounds[output];
        let tally = &self.tallies[output];
        if tally.is_lost() || self.is_negligible(output, bound) {
            return Treatment::Omit(bound);
        }

        let sample = open.samples[output];
        let size = if (0.0..RESOLVED_SPREAD).contains(&(bound + 1.0 - sample)) {
            tally.size.max(sample)
        } else {
            tally.size
        };
        match nodes_for::<R>(size + self.tolerance - bound) {
            nodes if bound < f64::INFINITY && nodes <= self.max_nodes(&open.cell) => {
                Treatment::Rule(nodes)
            }
            _ => Treatment::Undecided,
        }
    }

    /// Deals with a finite cell, and returns those that take its place.
    fn settle_finite(&mut self, open: &Open) -> Vec<Cell> {
        let cell = &open.cell;
        let outputs = 0..self.tallies.len();
        let mut treatments: Vec<Treatment> = outputs.map(|own| self.by_disc(open, own)).collect();

        let mut masses = open.bounds.clone();
        let is_undecided = |output: &usize| treatments[*output] == Treatment::Undecided;
        let may_be_dropped = |output| {
            cell.relative_width() < NARROW || self.is_faint(cell, output, open.samples[output])
        };
        if (0..masses.len()).filter(is_undecided).any(may_be_dropped) {
            for (output, mass) in self.integrand.masses(cell).into_iter().enumerate() {
                masses[output] = masses[output].min(mass);
                if self.is_negligible(output, mass) {
                    treatments[output] = Treatment::Omit(mass);
                }
            }
        }
        self.treat_where_blind(open, &masses, &mut treatments);

        if !treatments.contains(&Treatment::Undecided) && self.apply(open, &treatments) {
            return Vec::new();
        }
        let parts = cell.divided();
        if parts.is_empty() {
            for (tally, mass) in self.tallies.iter_mut().zip(masses) {
                tally.add_error(mass);
            }
        }
        parts
    }

    /// Gives each output its treatment, unless an estimated error turns out too large. Says whether it did.
    fn apply(&mut self, open: &Open, treatments: &[Treatment]) -> bool {
        let cell = &open.cell;
        let nodes_of = |treatment: &Treatment| match treatment {
            Treatment::Rule(nodes) => *nodes,
            Treatment::Estimate => self.estimating_nodes(cell),
            Treatment::Omit(_) | Treatment::Undecided => 0,
        };
        let count = treatments.iter().map(nodes_of).max().unwrap_or(0);
        let Some(measure) = cell.measure().filter(|_| count > 0) else {
            for (tally, treatment) in self.tallies.iter_mut().zip(treatments) {
                if let Treatment::Omit(error) = treatment {
                    tally.add_error(*error);
                }
            }
            return true;
        };

        let rule = Rule::<R>::get(measure, count);
        let Some(columns) = self.at_nodes(cell, &rule, treatments) else {
            return false;
        };
        let mut errors = Vec::with_capacity(treatments.len());
        for (output, treatment) in treatments.iter().enumerate() {
            errors.push(match treatment {
                Treatment::Omit(error) => *error,
                Treatment::Rule(_) => {
                    let bound = open.bounds[output];
                    log2_sum(
                        bound + log2_rule_error(count),
                        self.continuation_error(cell, bound),
                    )
                }
                Treatment::Estimate | Treatment::Undecided => {
                    match self.estimated_error(cell, &rule, output, &columns[output]) {
                        Some(error) => error,
                        None => return false,
                    }
                }
            });
        }

        for (output, tally) in self.tallies.iter_mut().enumerate() {
            tally.add_error(errors[output]);
            if !matches!(treatments[output], Treatment::Omit(_)) {
                columns[output].add_to(tally, &rule, cell);
            }
        }
        true
    }

    /// How far a sum may be from the integral that continues it, on a cell with this `bound` on its disc. That is the
    /// error of the midpoint rule, f″/24 for each term, with Cauchy's estimate of f″.
    pub(super) fn continuation_error(&self, cell: &Cell, bound: f64) -> f64 {
        if !self.is_sum || !cell.is_logarithmic() {
            return f64::NEG_INFINITY;
        }
        let log_margin = cell.log_distance(cell.low) + (cell.width().min(1.0) / 2.0).ln();
        bound - 2.0 * log_margin * std::f64::consts::LOG2_E
    }

    /// Each output's values at the nodes of `rule`. `None` if a lattice has no values between its terms.
    fn at_nodes(
        &mut self,
        cell: &Cell,
        rule: &Rule<R>,
        treatments: &[Treatment],
    ) -> Option<Vec<Column<R>>> {
        let half_width = cell.width() / 2.0;
        let centre = R::exact(cell.low) + half_width - if cell.is_lattice() { 0.5 } else { 0.0 };
        let is_wanted = |output: usize| !matches!(treatments[output], Treatment::Omit(_));

        let mut columns = vec![Vec::with_capacity(rule.nodes.len()); treatments.len()];
        for node in &rule.nodes {
            let values = self.node(
                cell,
                node.clone() * half_width + &centre,
                cell.width().log2(),
            );
            for (output, value) in values.into_iter().enumerate() {
                if !value.is_valid() && is_wanted(output) {
                    if cell.is_lattice() {
                        return None;
                    }
                    self.tallies[output].add_error(f64::INFINITY);
                }
                columns[output].push(value);
            }
            if self.tallies.iter().all(Tally::is_lost) {
                return None;
            }
        }
        Some(columns.iter().map(|values| Column::new(values)).collect())
    }
}
