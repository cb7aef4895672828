//! Expectations in three variables by a plain product of double-exponential rules.
//!
//! It adapts to nothing and bounds nothing, so it can confirm a closed form but never refute one. It is far cheaper
//! than the adaptive quadrature, which is asked wherever this does not agree.

use std::sync::Arc;

use super::agreement::Target;
use super::compare::Trial;
use super::reference::Entry;
use crate::definition::{Definition, Source, Stretch};
use crate::engine::NumericEngine;
use crate::error::Result;
use crate::geometry::evaluate::natural_size;
use crate::geometry::{Part, suits_product_rule};
use crate::real::{Ball, Real};
use crate::simplify::logspace::Scaled;
use crate::tape::{Differentiator, Graph, Runner, Tape, inaccurate};

/// The nodes run over this much of the line on each side. That reaches e^±27, or within e^−54 of a finite range's end.
const REACH: i32 = 4;
/// The nodes in each unit of the line.
const DENSITY: i32 = 8;
/// How closely a formula must agree with the rule.
const TOLERANCE: f64 = 1e-6;
/// A node that carries less probability than this is left out.
const NEGLIGIBLE: f64 = 1e-17;

/// The range of one variable, given the earlier ones.
struct Range {
    has_end: [bool; 2],
    ends: Tape,
}

pub(super) struct Cubature {
    ranges: Vec<Range>,
    /// The log density, and then the scores.
    scores: Arc<Tape>,
    dimension: usize,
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
        let names = [domain.names(), distribution.names()].concat();
        let log = [Scaled::of(&distribution.density).log()];
        let mut differentiator = Differentiator::new(
            &graph,
            &log,
            &names,
            &graph.inputs(names.len()),
            domain.dimension,
        )
        .ok()?;
        let mut outputs = vec![differentiator.derivative(0, &[])];
        outputs.extend((0..domain.dimension).map(|index| differentiator.derivative(0, &[index])));

        let ranges = distribution.variables.iter().map(|variable| Range {
            has_end: variable.bounds.each_ref().map(Option::is_some),
            ends: Tape::compile(
                &variable
                    .bounds
                    .clone()
                    .map(|bound| bound.unwrap_or_else(|| 0.into())),
                &names,
            ),
        });
        Some(Self {
            ranges: ranges.collect(),
            scores: Arc::new(graph.tape(&outputs)),
            dimension: domain.dimension,
        })
    }

    /// What `entries` of g, T and the entropy seem to be, unless the rule misses some of the probability.
    pub(super) fn targets(&self, trial: &Trial<'_>, entries: &[&Entry]) -> Result<Vec<Target>> {
        let mut inputs = trial.model_inputs();
        let mut runner = Runner::new(self.scores.clone(), &inputs);
        let mut total = 0.0;
        let mut squares = vec![0.0; self.dimension];
        let mut means = vec![0.0; entries.len()];

        visit(&self.ranges, &mut inputs, 1.0, &mut |node, weight| {
            runner.run(node);
            let log = runner.output(0).mid();
            let mass = log.exp() * weight;
            if mass < NEGLIGIBLE || !runner.outputs().all(Real::is_valid) {
                return;
            }

            let score = |index: &usize| runner.output(1 + index).mid();
            total += mass;
            for (index, square) in squares.iter_mut().enumerate() {
                *square += mass * score(&index).powi(2);
            }
            for (entry, mean) in entries.iter().zip(&mut means) {
                let value = if entry.part == Part::ENTROPY {
                    -log
                } else {
                    entry.indices.iter().map(score).product()
                };
                *mean += mass * value;
            }
        });

        if (total - 1.0).abs() > TOLERANCE {
            return Err(inaccurate("the integral of the density"));
        }

        let units: Vec<f64> = squares.iter().map(|square| square.log2() / 2.0).collect();
        let target = |(entry, mean): (&&Entry, f64)| {
            let scale = if entry.part == Part::ENTROPY {
                0.0
            } else {
                natural_size(entry.part, &entry.indices, &units)
            };
            Target::within(TOLERANCE, mean, scale)
        };
        Ok(entries.iter().zip(means).map(target).collect())
    }
}

/// Calls `at_node` with each node of the variables that remain, and its weight.
fn visit(
    ranges: &[Range],
    inputs: &mut Vec<Ball>,
    weight: f64,
    at_node: &mut dyn FnMut(&[Ball], f64),
) {
    let Some((range, inner)) = ranges.split_first() else {
        return at_node(inputs, weight);
    };

    let ends = range.ends.eval(inputs);
    let stretch = Stretch([0, 1].map(|side| {
        if range.has_end[side] {
            ends[side].mid()
        } else {
            Stretch::NONE.0[side]
        }
    }));
    for node in -REACH * DENSITY..=REACH * DENSITY {
        let [place, slope] = abscissa(stretch, f64::from(node) / f64::from(DENSITY));
        if stretch.0[0] < place && place < stretch.0[1] {
            inputs.push(Ball::exact(place));
            visit(inner, inputs, weight * slope / f64::from(DENSITY), at_node);
            inputs.pop();
        }
    }
}

/// The place in a range that belongs to `t`, and its derivative in `t`.
fn abscissa(stretch: Stretch, t: f64) -> [f64; 2] {
    let rate = if stretch.0.iter().all(|end| end.is_finite()) {
        2.0
    } else {
        1.0
    };
    let inner = rate * t.sinh();
    let [place, slope, _] = if stretch.is_none() {
        [inner.sinh(), inner.cosh(), 0.0]
    } else {
        stretch.jet(inner)
    };
    [place, slope * rate * t.cosh()]
}
