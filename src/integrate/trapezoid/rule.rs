//! The rule itself, on balls. Exported code has the same steps in `export/library/quadrature.py`.
//!
//! The nodes are evenly spaced in a variable t, and u = 2 sinh t. An integral's position is u. A sum's k-th node is at
//! k + eᵘ: it takes the first terms one by one, and then turns smoothly into the rule for their integral, which by
//! Poisson's summation formula is their sum wherever they vary slowly.
//!
//! Each pass has twice the nodes of the last, on the part of its window where the terms mattered.

use std::sync::Arc;

use super::{Effort, Group, LOG_WEIGHT, Nodes, POSITION, REST};
use crate::expr::{Expr, Name};
use crate::real::{Ball, Real};
use crate::tape::{Runner, Tape};

const FIRST_COUNT: u32 = 64;
/// A sum's nodes are whole numbers where |u| is above this, and begin at this t.
const WHOLE_BEYOND: f64 = 60.0;
const SUM_START: f64 = -4.4;
/// Beyond this t, eᵘ overflows.
const SERIES_END: f64 = 6.5;
/// A node with a smaller log weight stands for hardly more than its own term, so no peak can hide beside it.
const DENSE_BELOW: f64 = 0.05;

/// A term matters unless its logarithm is this far below the largest. The first pass takes that for about 0.
const DEPTH: f64 = 80.0;
const FIRST_FLOOR: f64 = -100.0;
/// The largest may turn out this much lower than the last pass found it.
const SLACK: f64 = 10.0;
/// A peak is resolved if the logarithms at the three nodes nearest to it differ by less than this.
const RESOLVED_SPREAD: f64 = 4.0;
/// Two passes agree if they differ by this share of the terms' sizes, beyond their rounding errors.
const AGREEMENT: f64 = 1e-13;
/// The error of a compensated sum, as a share of the terms' sizes.
const SUMMING_ERROR: f64 = 2.0 * f64::EPSILON;
/// It stands for the logarithm of zero, and can be subtracted from itself.
const LOWEST: f64 = -1e300;
/// If a pass with this many nodes finds no value at all, a finer one is not tried.
const HOPELESS_COUNT: u32 = 256;

/// A group's integrands, compiled.
#[derive(Debug)]
pub(crate) struct Rule {
    /// From the arguments and a node to the terms, and then the levels.
    tape: Arc<Tape>,
    /// From the arguments to the ends that must be whole, and then a finite sum's number of terms.
    ends: Tape,
    nodes: Nodes,
    effort: Effort,
    binders: usize,
    levels: usize,
}

impl Rule {
    pub(crate) fn new(group: &Group, effort: Effort) -> Self {
        let integrands = group.integrands(effort);
        let mut names = group.arguments.clone();
        names.extend([POSITION, REST, LOG_WEIGHT].map(Name::from));

        let nodes = group.nodes();
        let mut ends: Vec<Expr> = group.whole_ends();
        if let Nodes::FiniteSum(terms) = &nodes {
            ends.push(terms.clone());
        }
        Self {
            binders: integrands.terms.len(),
            levels: integrands.levels.len(),
            tape: Arc::new(Tape::compile(
                &[integrands.terms, integrands.levels].concat(),
                &names,
            )),
            ends: Tape::compile(&ends, &group.arguments),
            nodes,
            effort,
        }
    }

    /// The value of each binder, unless the rule does not converge. It doubles its nodes no more than `most` times.
    pub(crate) fn values(&self, arguments: &[Ball], most: u32) -> Option<Vec<Ball>> {
        let mut grid = self.first_grid(arguments)?;
        let mut runner = Runner::new(self.tape.clone(), arguments);
        let mut inputs = arguments.to_vec();
        let mut peaks = vec![Peak::above(FIRST_FLOOR); self.levels];
        let mut previous = vec![f64::NAN; self.binders];

        for _ in 0..=self.effort.doublings().min(most) {
            let mut tallies = vec![Tally::default(); self.binders];
            for index in 0..grid.used() {
                let node = grid.node(index);
                inputs.truncate(arguments.len());
                inputs.extend([node.position, node.rest, node.log_weight].map(Ball::exact));
                runner.run(&inputs);

                for (tally, term) in tallies.iter_mut().zip(runner.outputs()) {
                    tally.add(&node, term);
                }
                for (peak, level) in peaks.iter_mut().zip(runner.outputs_from(self.binders)) {
                    peak.watch(index, &node, level);
                }
            }

            let best = peaks.iter().map(Peak::top).fold(LOWEST, f64::max);
            let floor = best - DEPTH;
            let neglected = f64::from(grid.count) * (floor + SLACK).exp();
            let is_harmless = |peak: &Peak| peak.is_resolved() || peak.ceiling() < floor;
            if best > LOWEST && peaks.iter().all(is_harmless) {
                let each = tallies.iter().zip(&previous);
                let values = each.map(|(tally, previous)| tally.value(*previous, neglected));
                if let Some(values) = values.collect() {
                    return Some(values);
                }
            }
            if best == LOWEST && grid.count >= HOPELESS_COUNT {
                break;
            }

            previous = tallies.iter().map(|tally| tally.total).collect();
            grid.refine(&peaks, floor);
            peaks.iter_mut().for_each(|peak| peak.restart(floor));
        }
        None
    }

    fn first_grid(&self, arguments: &[Ball]) -> Option<Grid> {
        let ends = self.ends.eval(arguments);
        let wholes: Vec<i64> = ends.iter().map(Ball::integer).collect::<Option<_>>()?;

        let reach = self.effort.reach();
        let (spacing, low, high) = match self.nodes {
            Nodes::Integral => (Spacing::Integral, -reach, reach),
            Nodes::Series => (Spacing::Series, SUM_START, SERIES_END),
            Nodes::FiniteSum(_) => {
                let terms = *wholes.last()? as f64;
                (Spacing::FiniteSum { terms }, SUM_START, -SUM_START)
            }
        };
        Some(Grid {
            spacing,
            low,
            high,
            count: FIRST_COUNT,
            floor: FIRST_FLOOR,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    Integral,
    Series,
    FiniteSum { terms: f64 },
}

/// The nodes of one pass: `count` of them, with t from `low` to `high`.
struct Grid {
    spacing: Spacing,
    low: f64,
    high: f64,
    count: u32,
    /// The level above which a node is expected to matter.
    floor: f64,
}

struct Node {
    position: f64,
    rest: f64,
    log_weight: f64,
    is_dense: bool,
    /// How many terms like its own are taken to lie beyond it.
    beyond: f64,
}

impl Grid {
    fn step(&self) -> f64 {
        (self.high - self.low) / f64::from(self.count - 1)
    }

    /// How many of the nodes are used, since a sum may have fewer terms.
    fn used(&self) -> u32 {
        match self.spacing {
            Spacing::FiniteSum { terms } => self.count.min(terms as u32),
            _ => self.count,
        }
    }

    fn node(&self, index: u32) -> Node {
        let k = f64::from(index);
        let count = f64::from(self.count);
        let t = self.low + k * self.step();
        let u = 2.0 * t.sinh();
        let stride = 2.0 * self.step() * t.cosh();

        let is_last = index == self.count - 1;
        let beyond_if = |is_end: bool| if is_end { count } else { 0.0 };
        let growth = |u: f64| if u > -WHOLE_BEYOND { u.exp() } else { 0.0 };
        let of_sum = |position: f64, rest: f64, stretch: f64, beyond: f64| {
            let log_weight = (stride * stretch).ln_1p();
            Node {
                position,
                rest,
                log_weight,
                is_dense: log_weight < DENSE_BELOW,
                beyond,
            }
        };

        match self.spacing {
            Spacing::Integral => Node {
                position: u,
                rest: 0.0,
                log_weight: stride.ln(),
                is_dense: false,
                beyond: beyond_if(index == 0 || is_last),
            },
            Spacing::Series => of_sum(k + growth(u), 0.0, growth(u), beyond_if(is_last)),
            Spacing::FiniteSum { terms } => {
                let extra = (terms - count).max(0.0);
                let [before, after] = [u, -u].map(|u| growth(u) / (1.0 + growth(u)));
                let rest = (terms.min(count) - 1.0 - k) + extra * after;
                of_sum(k + extra * before, rest, extra * before * after, 0.0)
            }
        }
    }

    /// Doubles the nodes. The window shrinks to those that mattered, unless something that matters was not seen.
    fn refine(&mut self, peaks: &[Peak], floor: f64) {
        let is_seen = |peak: &Peak| peak.span.is_some() || peak.ceiling() < floor;
        let spans = peaks.iter().filter_map(|peak| peak.span);
        let span = spans.reduce(|all, own| [all[0].min(own[0]), all[1].max(own[1])]);

        if let Some([first, last]) = span
            && floor > self.floor - SLACK
            && peaks.iter().all(is_seen)
        {
            let at = |index: u32| self.low + f64::from(index) * self.step();
            let low = at(first.saturating_sub(1));
            let high = at((last + 1).min(self.count - 1));
            match self.spacing {
                Spacing::Integral => [self.low, self.high] = [low, high],
                Spacing::Series => self.high = high,
                Spacing::FiniteSum { .. } => {}
            }
        }
        self.count *= 2;
        self.floor = floor;
    }
}

/// The terms of one binder in one pass.
#[derive(Clone, Default)]
struct Tally {
    total: f64,
    /// What the total has in excess, by Kahan's summation.
    excess: f64,
    size: f64,
    /// It is infinite if a term has no value.
    rounding: f64,
    tail: f64,
}

impl Tally {
    fn add(&mut self, node: &Node, term: &Ball) {
        if !term.is_valid() {
            self.rounding = f64::INFINITY;
            return;
        }

        let addend = term.mid() - self.excess;
        let total = self.total + addend;
        self.excess = (total - self.total) - addend;
        self.total = total;

        self.size += term.mid().abs();
        self.rounding += term.radius();
        self.tail += node.beyond * (term.mid().abs() + term.radius());
    }

    /// The total with its error, if it agrees with the `previous` one and its tails are small.
    fn value(&self, previous: f64, neglected: f64) -> Option<Ball> {
        let change = (self.total - previous).abs();
        let allowed = AGREEMENT * self.size + neglected;
        let error = self.rounding + SUMMING_ERROR * self.size + change + self.tail + neglected;

        let has_converged = change <= allowed + 2.0 * self.rounding && self.tail <= allowed;
        (has_converged && error.is_finite()).then(|| Ball::new(self.total, error))
    }
}

/// What one level reached in one pass.
#[derive(Clone)]
struct Peak {
    /// The greatest at every third node. Near a peak, those are the three nodes that are nearest to it.
    tops: [f64; 3],
    floor: f64,
    /// The first and the last node that was above the floor.
    span: Option<[u32; 2]>,
}

impl Peak {
    fn above(floor: f64) -> Self {
        Self {
            tops: [LOWEST; 3],
            floor,
            span: None,
        }
    }

    fn watch(&mut self, index: u32, node: &Node, level: &Ball) {
        if !level.is_valid() {
            return;
        }

        let level = level.mid() - level.radius();
        for (class, top) in (0..).zip(&mut self.tops) {
            if node.is_dense || index % 3 == class {
                *top = top.max(level);
            }
        }
        if level > self.floor {
            self.span = Some([self.span.map_or(index, |span| span[0]), index]);
        }
    }

    fn top(&self) -> f64 {
        self.tops.into_iter().fold(LOWEST, f64::max)
    }

    fn spread(&self) -> f64 {
        self.top() - self.tops.into_iter().fold(f64::INFINITY, f64::min)
    }

    fn is_resolved(&self) -> bool {
        self.spread() < RESOLVED_SPREAD
    }

    /// What it may reach between the nodes. A parabola would rise by only an eighth of the spread.
    fn ceiling(&self) -> f64 {
        self.top() + self.spread()
    }

    /// Begins a pass. If the peak may rise above `floor`, the nodes beside it will count however low they are.
    fn restart(&mut self, floor: f64) {
        let beside = self.top() - self.spread() - 1.0;
        *self = Self::above(if self.ceiling() > floor {
            floor.min(beside)
        } else {
            floor
        });
    }
}
