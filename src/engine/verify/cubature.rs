//! Expectations in three variables by a plain product of double-exponential rules (Takahasi and Mori, 1974).
//!
//! It adapts to nothing and bounds nothing, so it can confirm a closed form but never refute one. It is far cheaper
//! than the adaptive quadrature, which is asked wherever this does not agree.

use std::sync::Arc;

use super::agreement::Target;
use super::trial::Trial;
use crate::budget;
use crate::definition::{Definition, Source, Stretch, Variable};
use crate::engine::NumericEngine;
use crate::error::Result;
use crate::expr::{Expr, Name};
use crate::geometry::{Indices, Part, natural_size, suits_product_rule};
use crate::real::{Ball, Real};
use crate::simplify::logspace::Scaled;
use crate::tape::{Differentiator, Graph, Runner, Tape, inaccurate};

/// The nodes run over |t| ≤ this. As sinh 4 ≈ 27, that reaches e^±27, or within e^−54 of a finite range's end.
const REACH: i32 = 4;
/// The nodes in each unit of t, which makes 65 for each variable.
const NODES_PER_UNIT: i32 = 8;
/// How closely a formula must agree with the rule, relative to its value or natural size, and the rule's total with 1.
const TOLERANCE: f64 = 1e-6;
/// A node that carries less probability than this is left out.
const NEGLIGIBLE: f64 = 1e-17;

/// One entry of an array.
pub(super) struct Entry {
    pub part: Part,
    pub indices: Indices,
}

/// The range of one variable, given the earlier ones.
struct Range {
    is_finite: [bool; 2],
    /// The lower end and the upper one, with 0 for one that is infinite.
    ends: Tape,
}

impl Range {
    fn new(variable: &Variable, names: &[Name]) -> Self {
        let ends = variable
            .bounds
            .clone()
            .map(|end| end.unwrap_or_else(|| Expr::from(0)));
        Self {
            is_finite: variable.bounds.each_ref().map(Option::is_some),
            ends: Tape::compile(&ends, names),
        }
    }

    fn at(&self, inputs: &[Ball]) -> [f64; 2] {
        let ends = self.ends.eval(inputs);
        let [has_low, has_high] = self.is_finite;
        [
            if has_low {
                ends[0].mid()
            } else {
                f64::NEG_INFINITY
            },
            if has_high {
                ends[1].mid()
            } else {
                f64::INFINITY
            },
        ]
    }
}

/// The product rule for one density, with a range for each variable.
pub(super) struct Cubature {
    ranges: Vec<Range>,
    /// The log density, and then the scores.
    log_and_scores: Arc<Tape>,
    dimension: usize,
}

/// Running sums over the nodes, each weighted by its probability.
struct Sums {
    total: f64,
    /// Of the square of each score, which sets the scale of each coordinate.
    squares: Vec<f64>,
    /// Of the integrand of each entry.
    entries: Vec<f64>,
}

impl Sums {
    /// Adds the node that `runner` was last run at.
    fn add(&mut self, runner: &Runner<Ball>, weight: f64, entries: &[&Entry]) {
        let log_density = runner.output(0).mid();
        let mass = log_density.exp() * weight;
        if mass < NEGLIGIBLE || !runner.outputs().all(Real::is_valid) {
            return;
        }

        let score = |index: usize| runner.output(1 + index).mid();
        self.total += mass;
        for (index, square) in self.squares.iter_mut().enumerate() {
            *square += mass * score(index).powi(2);
        }
        for (entry, sum) in entries.iter().zip(&mut self.entries) {
            let integrand = match entry.part {
                Part::ENTROPY => -log_density,
                _ => entry.indices.iter().copied().map(score).product(),
            };
            *sum += mass * integrand;
        }
    }
}

impl Cubature {
    /// `None` unless the adaptive quadrature would be slow, and this rule can stand in for it.
    pub(super) fn new(engine: &NumericEngine) -> Option<Self> {
        let Definition { domain, source, .. } = &*engine.definition;
        let Source::Distribution(distribution, functional) = source else {
            return None;
        };
        if !suits_product_rule(distribution) || !functional.is_kl() || !engine.prefers_formulas() {
            return None;
        }

        let graph = Graph::new();
        let dimension = domain.dimension;
        let names = [domain.names(), distribution.names()].concat();
        let wires = graph.inputs(names.len());
        let log = [Scaled::of(&distribution.density).log()];
        let mut differentiator =
            Differentiator::new(&graph, &log, &names, &wires, dimension).ok()?;

        let mut outputs = vec![differentiator.derivative(0, &[])];
        outputs.extend((0..dimension).map(|index| differentiator.derivative(0, &[index])));
        let variables = distribution.variables.iter();
        Some(Self {
            ranges: variables.map(|own| Range::new(own, &names)).collect(),
            log_and_scores: Arc::new(graph.tape(&outputs)),
            dimension,
        })
    }

    /// What `entries` of g, T and the entropy seem to be, unless the rule misses some of the probability.
    pub(super) fn targets(&self, trial: &Trial<'_>, entries: &[&Entry]) -> Result<Vec<Target>> {
        let mut inputs = trial.model_inputs();
        let mut runner = Runner::new(self.log_and_scores.clone(), &inputs);
        let mut sums = Sums {
            total: 0.0,
            squares: vec![0.0; self.dimension],
            entries: vec![0.0; entries.len()],
        };

        visit(&self.ranges, &mut inputs, 1.0, &mut |node, weight| {
            runner.run(node);
            sums.add(&runner, weight, entries);
        })?;
        if (sums.total - 1.0).abs() > TOLERANCE {
            return Err(inaccurate("the integral of the density"));
        }

        let units: Vec<f64> = sums.squares.iter().map(|sum| sum.log2() / 2.0).collect();
        let target = |(entry, mean): (&&Entry, f64)| {
            let log2_scale = match entry.part {
                Part::ENTROPY => 0.0,
                part => natural_size(part, &entry.indices, &units),
            };
            Target::within(TOLERANCE, mean, log2_scale)
        };
        Ok(entries.iter().zip(sums.entries).map(target).collect())
    }
}

/// Calls `at_node` with each node of the variables that remain, and its weight.
fn visit(
    ranges: &[Range],
    inputs: &mut Vec<Ball>,
    weight: f64,
    at_node: &mut dyn FnMut(&[Ball], f64),
) -> Result<()> {
    let Some((range, inner)) = ranges.split_first() else {
        at_node(inputs, weight);
        return Ok(());
    };
    budget::check()?;

    let [low, high] = range.at(inputs);
    let per_unit = f64::from(NODES_PER_UNIT);
    for index in -REACH * NODES_PER_UNIT..=REACH * NODES_PER_UNIT {
        let node = Abscissa::new([low, high], f64::from(index) / per_unit);
        if low < node.place && node.place < high {
            inputs.push(Ball::exact(node.place));
            visit(inner, inputs, weight * node.slope / per_unit, at_node)?;
            inputs.pop();
        }
    }
    Ok(())
}

/// The place in a range that belongs to a point t of the line, and its derivative in t.
struct Abscissa {
    place: f64,
    slope: f64,
}

impl Abscissa {
    /// The place is sinh(sinh t) on the whole line, e^±sinh t from the end of a half line, and tanh(sinh t), rescaled,
    /// between two ends.
    fn new(ends: [f64; 2], t: f64) -> Self {
        let stretch = Stretch(ends);
        // The logistic function of 2u is tanh u, rescaled, which makes this the tanh-sinh rule.
        let is_bounded = ends.iter().all(|end| end.is_finite());
        let rate = if is_bounded { 2.0 } else { 1.0 };

        let inner = rate * t.sinh();
        let [place, slope, _] = if stretch.is_none() {
            [inner.sinh(), inner.cosh(), inner.sinh()]
        } else {
            stretch.jet(inner)
        };
        Self {
            place,
            slope: slope * rate * t.cosh(),
        }
    }
}
