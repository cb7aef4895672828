//! A kernel's formulas in the forms that keep their digits far out, for the points that its batch flags.
//!
//! They run on balls, a point at a time. A batch would not do: it takes both branches of an `if`, and flags the
//! harmless underflow by which these forms avoid overflow.

use std::cmp::Ordering;
use std::sync::Arc;

use super::compile::{Formulas, Specification, leading_minors};
use crate::definition::{Domain, Point};
use crate::expr::{Expr, Name};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::simplify::accuracy::Stabiliser;
use crate::tape::batch::Columns;
use crate::tape::{Runner, Tape, settle};

/// The points that choose the forms. Any seed would do, and a fixed one makes results the same on every run.
const POINTS: usize = 64;
const SEED: u64 = 7;
/// The most that are drawn, since some break the constraints.
const DRAWS: usize = 8 * POINTS;
/// They reach about eight decades each way.
const REACH: f64 = 18.0;
/// The algebra's work on the minors of the metrics.
const MINORS_WORK: i64 = 100_000;

/// Tapes that each give the columns, the squares of their sizes, and what must be positive. With no tape, nothing is
/// ever settled.
#[derive(Default)]
pub(in crate::engine) struct StableForms {
    tapes: Vec<Arc<Tape>>,
    columns: usize,
}

impl StableForms {
    /// `None` if a metric's minors are too much work.
    pub(super) fn new(domain: &Domain, formulas: Formulas) -> Option<Self> {
        let algebra = domain.algebra_of_point(MINORS_WORK);

        // The minors are cancelled exactly, since they are small differences wherever the entries are extreme.
        let mut positives = formulas.excesses;
        for metric in &formulas.metrics {
            let metric: Vec<_> = metric.iter().map(|entry| algebra.import(entry)).collect();
            for minor in leading_minors(&metric, domain.dimension) {
                if minor.strict_sign() != Some(Ordering::Greater) {
                    positives.push(minor.to_plain_expr()?);
                }
            }
        }

        let names = domain.names();
        let stabiliser = Stabiliser::new(&algebra, &names, &scattered_points(domain));
        let columns = formulas.columns.iter();
        let values = columns
            .clone()
            .map(|own| stabiliser.forms_within(&own.formula, &own.squared_size.sqrt()));
        let others = columns.map(|own| &own.squared_size).chain(&positives);
        let forms: Vec<Vec<Expr>> = values
            .chain(others.map(|own| stabiliser.forms(own)))
            .collect();

        // The first forms are the likeliest to fail where the batch has, so they come last.
        let count = forms.iter().map(Vec::len).max()?;
        let tape = |index: usize| {
            let chosen = forms
                .iter()
                .map(|own| own[index.min(own.len() - 1)].clone());
            Arc::new(Tape::compile(&chosen.collect::<Vec<_>>(), &names))
        };
        Some(Self {
            tapes: (1..count).chain([0]).map(tape).collect(),
            columns: formulas.columns.len(),
        })
    }

    /// `formulas` in no other form. Their symbols are `names`.
    pub(super) fn as_they_stand(
        specification: &Specification,
        formulas: &Formulas,
        names: &[Name],
    ) -> Self {
        let columns = formulas.columns.iter();
        let values = columns.clone().map(|own| own.formula.clone());
        let leading = values.chain(columns.map(|own| own.squared_size.clone()));
        let tape = specification.tape(leading.collect(), formulas, names);
        Self {
            tapes: Vec::from_iter(tape.map(Arc::new)),
            columns: formulas.columns.len(),
        }
    }

    pub(super) fn runner(&self, inputs: Columns) -> StableRunner {
        let runners = self.tapes.iter().map(|tape| Runner::new(tape.clone(), &[]));
        StableRunner {
            runners: runners.collect(),
            input_error: match inputs {
                Columns::Exact => 0.0,
                Columns::Rounded => f64::EPSILON / 2.0,
            },
            columns: self.columns,
            inputs: Vec::new(),
            settled: Vec::new(),
        }
    }
}

/// Ordinary points with most of their coordinates moved anywhere in their ranges, unless that breaks a constraint.
fn scattered_points(domain: &Domain) -> Vec<Vec<f64>> {
    let mut random = Random::new(SEED);
    let Ok(ordinary) = domain.sample(&mut random, 1.0) else {
        return Vec::new();
    };
    let stretches = domain.stretches();

    let draw = |_| {
        let mut values = ordinary.values.clone();
        for (value, stretch) in values.iter_mut().zip(&stretches) {
            let coordinate = random.between(-REACH, REACH);
            match random.index(3) {
                0 => {}
                _ if stretch.is_none() => *value = (coordinate / 2.0).sinh(),
                _ => *value = stretch.value(coordinate),
            }
        }
        for (value, _) in values
            .iter_mut()
            .zip(&domain.symbols)
            .filter(|(_, own)| own.is_integer)
        {
            *value = value.ceil();
        }
        Point::new(domain.wrapped(values))
    };
    let inside = (0..DRAWS)
        .map(draw)
        .filter(|point| domain.is_interior(point));
    inside.take(POINTS).map(|point| point.values).collect()
}

/// The room to run stable forms at one point after another.
pub(super) struct StableRunner {
    runners: Vec<Runner<Ball>>,
    /// Relative to each input.
    input_error: f64,
    columns: usize,
    inputs: Vec<Ball>,
    /// Each output, once some form has given it.
    settled: Vec<Option<f64>>,
}

impl StableRunner {
    /// The columns at `point`, if every output is settled by one form or another. Any `further` inputs follow it.
    pub(super) fn run(
        &mut self,
        point: impl Iterator<Item = f64>,
        further: &[Ball],
    ) -> Option<impl Iterator<Item = f64>> {
        // A number below the normal range is not within a rounding of its decimal.
        let input = |value: f64| match value {
            _ if value.is_subnormal() => Ball::invalid(),
            _ => Ball::new(value, value.abs() * self.input_error),
        };
        self.inputs.clear();
        self.inputs.extend(point.map(input));
        if !self.inputs.iter().all(Ball::is_valid) {
            return None;
        }
        self.inputs.extend(further);

        self.settled.clear();
        for runner in &mut self.runners {
            runner.run(&self.inputs);
            self.settled.resize(runner.outputs().len(), None);

            for (index, slot) in self.settled.iter_mut().enumerate() {
                *slot = slot.or_else(|| settled(runner, index, self.columns));
            }
            if self.settled.iter().all(Option::is_some) {
                return Some(self.settled[..self.columns].iter().flatten().copied());
            }
        }
        None
    }
}

/// The output at `index`, if it is a column that keeps the promise, a size, or a number that is surely positive.
fn settled(runner: &Runner<Ball>, index: usize, columns: usize) -> Option<f64> {
    let value = runner.output(index);
    if index >= columns {
        let is_size = index < 2 * columns;
        return (is_size || value.sign()?.is_gt()).then(|| value.mid());
    }

    let squared_size = runner.output(columns + index);
    let least_size = match squared_size.sign() {
        Some(_) => (squared_size.mid().abs() - squared_size.radius()).sqrt(),
        None => 0.0,
    };
    settle(value, least_size.log2(), false, "a column").ok()
}
