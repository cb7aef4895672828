//! The mean over data rows of an expression, with its gradient in the parameters.
//!
//! Rows go through the batch evaluator a block at a time. A row that it cannot vouch for is redone alone with error
//! bounds, and then if need be in raised precision.

use std::sync::Arc;

use nalgebra::DVector;

use super::rows::Rows;
use crate::budget;
use crate::definition::Domain;
use crate::error::{Error, Result};
use crate::expr::{Expr, Name};
use crate::real::{Ball, Big, Real};
use crate::tape::batch::{Batch, Columns, KnownSign, Signature, Stores};
use crate::tape::{Differentiator, Graph, Runner, Tape, inaccurate};

/// The rounding of a mean is bounded on about this many rows, which is enough for its order of magnitude.
const ROUNDING_ROWS: usize = 64;
/// A row is redone in raised precision if its error is more than this, times 1 + its size.
const ROW_ERROR: f64 = 1e-10;
/// That precision, which leaves room for some twenty digits to cancel.
const ROW_BITS: usize = 128;

/// A parameter may sit exactly on a kink that some row makes, where there is no slope. The slope on either side will
/// do, so the parameters are moved by each of these shares in turn.
const KINK_NUDGES: [f64; 3] = [0.0, 1e-15, 1e-13];
/// Added to a parameter's size, so that one which is zero moves too.
const LEAST_NUDGED_SIZE: f64 = 1e-100;

/// Setting up a batch costs about as much as this many passes over its tape.
const BATCH_SETUP: usize = 20;
/// A batch does this many operations in the time of one counted step.
const BATCH_SPEED: usize = 4;

/// A function's value at a point, and its gradient there.
#[derive(Clone, Debug)]
pub(crate) struct ValueAndGradient {
    pub value: f64,
    pub gradient: DVector<f64>,
}

impl ValueAndGradient {
    /// The midpoints of `terms`, which are the value and then the gradient.
    pub(crate) fn midpoints<R: Real>(terms: &[R]) -> Self {
        Self {
            value: terms[0].mid(),
            gradient: DVector::from_iterator(terms.len() - 1, terms[1..].iter().map(R::mid)),
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.sum().is_finite()
    }
}

impl std::ops::Neg for ValueAndGradient {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            value: -self.value,
            gradient: -self.gradient,
        }
    }
}

/// A tape whose outputs are `expr`, its gradient in the parameters, and then the `guards`. Its inputs are the domain's
/// symbols and then `columns`.
pub(super) fn gradient_tape(
    domain: &Domain,
    expr: &Expr,
    guards: &[Expr],
    columns: &[Name],
) -> Result<Tape> {
    let n = domain.dimension;
    let exprs = [std::slice::from_ref(expr), guards].concat();
    let names = [&domain.names()[..domain.symbols.len()], columns].concat();

    let graph = Graph::new();
    let inputs = graph.inputs(names.len());
    let mut differentiator = Differentiator::new(&graph, &exprs, &names, &inputs, n)?;

    let mut outputs = vec![differentiator.derivative(0, &[])];
    outputs.extend((0..n).map(|i| differentiator.derivative(0, &[i])));
    outputs.extend((1..exprs.len()).map(|guard| differentiator.derivative(guard, &[])));
    Ok(graph.tape(&outputs))
}

fn is_accurate<R: Real>(value: &R) -> bool {
    value.radius() <= ROW_ERROR * (1.0 + value.mid().abs())
}

/// Whether each of these guards is positive, as it must be for the expression to be defined.
pub(super) fn guards_hold<'a, R: Real>(guards: impl IntoIterator<Item = &'a R>) -> bool {
    guards.into_iter().all(|guard| guard.mid() > 0.0)
}

/// Weighted means over rows of the first outputs of a tape. Its other outputs are guards, which must be positive.
pub(crate) struct RowMean {
    /// Its inputs are a point, and then a row.
    tape: Arc<Tape>,
    /// How many outputs are averaged.
    averaged: usize,
    /// How many of those must be accurate in each row.
    checked: usize,
}

impl RowMean {
    /// For `expr` and its gradient. It and the `guards` may use the domain's symbols and `columns`.
    pub(crate) fn new(
        domain: &Domain,
        expr: &Expr,
        guards: &[Expr],
        columns: &[Name],
    ) -> Result<Self> {
        Ok(Self {
            tape: Arc::new(gradient_tape(domain, expr, guards, columns)?),
            averaged: 1 + domain.dimension,
            checked: 1,
        })
    }

    /// For the [`RowMean::means`] of `statistics`. They and the `guards` use only `columns`.
    pub(super) fn of_statistics(statistics: &[Expr], guards: &[Expr], columns: &[Name]) -> Self {
        Self {
            tape: Arc::new(Tape::compile(&[statistics, guards].concat(), columns)),
            averaged: statistics.len(),
            checked: statistics.len(),
        }
    }

    /// The number of components in the gradient.
    fn dimension(&self) -> usize {
        self.averaged - 1
    }

    /// The counted steps of one pass over `rows`.
    pub(crate) fn cost(&self, rows: &Rows<'_>) -> usize {
        let passes = BATCH_SETUP + rows.count / BATCH_SPEED;
        self.tape.ops().len().saturating_mul(passes)
    }

    /// The mean and its gradient. If the expression is undefined at a row, the error has the first such index.
    pub(crate) fn eval(&self, point: &[f64], rows: &Rows<'_>) -> Result<ValueAndGradient> {
        let means = self.means(point, rows)?;
        Ok(ValueAndGradient {
            value: means[0],
            gradient: DVector::from_column_slice(&means[1..]),
        })
    }

    /// The mean of each averaged output. If one is undefined at a row, the error has the first such index.
    pub(crate) fn means(&self, point: &[f64], rows: &Rows<'_>) -> Result<Vec<f64>> {
        budget::spend(self.cost(rows));
        let signature = Signature {
            computed: Default::default(),
            fixed: point,
            signs: &vec![KnownSign::Unknown; rows.columns.len()],
            columns: Columns::Exact,
            stored: self.averaged,
        };
        let batch = Batch::compile(&self.tape, &signature);
        let mut workspace = batch.workspace(rows.count, Stores::Cached);

        // Each output has a running sum in each lane of a block.
        let lanes = workspace.lanes;
        let mut block = vec![0.0; self.averaged * lanes];
        let mut sums = vec![0.0; self.averaged * lanes];
        let mut runner = None;

        for first in (0..rows.count).step_by(lanes) {
            budget::check()?;
            let length = lanes.min(rows.count - first);
            let inputs: Vec<&[f64]> = rows.columns.iter().map(|column| &column[first..]).collect();
            let mut outputs: Vec<&mut [f64]> = block
                .chunks_mut(lanes)
                .map(|output| &mut output[..length])
                .collect();

            batch.fill_uniform(&workspace, &mut outputs);
            for lane in batch.run(&mut workspace, &inputs, &mut outputs, 0..length) {
                let values = self.redo_row(&mut runner, point, rows, first + lane)?;
                for (output, value) in outputs.iter_mut().zip(values) {
                    output[lane] = value.mid();
                }
            }

            let weights = rows.weights.as_ref().map(|weights| &weights[first..]);
            for (sums, output) in sums.chunks_mut(lanes).zip(&outputs) {
                accumulate(sums, output, weights);
            }
        }

        let total = rows.total_weight();
        let mean = |sums: &[f64]| sums.iter().sum::<f64>() / total;
        Ok(sums.chunks(lanes).map(mean).collect())
    }

    /// The outputs at a row that the batch could not vouch for.
    fn redo_row(
        &self,
        runner: &mut Option<Runner<Big>>,
        point: &[f64],
        rows: &Rows<'_>,
        row: usize,
    ) -> Result<Vec<Ball>> {
        budget::check()?;
        if let Some(values) = self.row_in_doubles(point, rows, row)
            && values[..self.checked].iter().all(is_accurate)
        {
            return Ok(values);
        }

        Big::with_bits(ROW_BITS, || self.row_precisely(runner, point, rows, row))
            .ok_or_else(|| Error::outside("the expression is undefined at a row").at_index(row))
    }

    /// The outputs at one row with their error bounds, unless one is undefined or a guard fails.
    fn row_in_doubles(&self, point: &[f64], rows: &Rows<'_>, row: usize) -> Option<Vec<Ball>> {
        for nudge in KINK_NUDGES {
            // Each parameter moves by a different share, so that two which are equal come apart.
            let nudged = point.iter().enumerate().map(|(k, value)| {
                if k < self.dimension() {
                    value + nudge * (value.abs() + LEAST_NUDGED_SIZE) * (1.0 + k as f64)
                } else {
                    *value
                }
            });
            let inputs: Vec<Ball> = nudged.chain(rows.values(row)).map(Ball::exact).collect();

            let values = self.tape.eval(&inputs);
            if values.iter().all(Real::is_valid) && guards_hold(&values[self.averaged..]) {
                return Some(values);
            }
        }
        None
    }

    /// The same in raised precision, for a row whose terms cancel. `runner` keeps what depends on the point alone.
    fn row_precisely(
        &self,
        runner: &mut Option<Runner<Big>>,
        point: &[f64],
        rows: &Rows<'_>,
        row: usize,
    ) -> Option<Vec<Ball>> {
        let mut inputs: Vec<Big> = point.iter().copied().map(Big::exact).collect();
        let runner = runner.get_or_insert_with(|| Runner::new(self.tape.clone(), &inputs));
        inputs.extend(rows.written(row));
        runner.run(&inputs);

        let is_sound = runner.outputs().all(Real::is_valid)
            && runner.outputs().take(self.checked).all(is_accurate)
            && guards_hold(runner.outputs().skip(self.averaged));
        if !is_sound {
            return None;
        }
        let rounded = runner.outputs().map(|value| Ball::exact(value.mid()));
        Some(rounded.collect())
    }

    /// The mean and then its gradient, in the current raised precision and with the data as they were written.
    /// `what` names the mean in an error.
    pub(crate) fn eval_precisely(
        &self,
        point: &[Big],
        rows: &Rows<'_>,
        what: &str,
    ) -> Result<Vec<Big>> {
        let mut inputs = point.to_vec();
        let mut runner = Runner::new(self.tape.clone(), point);
        let mut sums = vec![Big::exact(0.0); self.averaged];

        for row in 0..rows.count {
            budget::check()?;
            inputs.splice(point.len().., rows.written(row));
            runner.run(&inputs);
            if !guards_hold(runner.outputs().skip(self.averaged)) {
                return Err(inaccurate(what));
            }
            for (sum, term) in sums.iter_mut().zip(runner.outputs()) {
                *sum = term.clone() * rows.weight(row) + &*sum;
            }
        }

        if !sums.iter().all(Real::is_valid) {
            return Err(inaccurate(what));
        }
        let total = rows.total_weight();
        Ok(sums.into_iter().map(|sum| sum / total).collect())
    }

    /// The mean, over some of the rows, of the bound on each component's error in a gradient in double precision.
    pub(crate) fn gradient_rounding(&self, point: &[f64], rows: &Rows<'_>) -> DVector<f64> {
        let n = self.dimension();
        let mut bounds = DVector::zeros(n);
        // If no row has a value, the bounds are zero and not 0/0.
        let mut total = f64::MIN_POSITIVE;

        for row in (0..rows.count).step_by(rows.count.div_ceil(ROUNDING_ROWS)) {
            let exact = point.iter().copied().map(Ball::exact);
            let inputs: Vec<Ball> = exact.chain(rows.written(row)).collect();
            let values = self.tape.eval(&inputs);

            if values.iter().all(Real::is_valid) {
                let radii = DVector::from_fn(n, |axis, _| values[1 + axis].radius());
                bounds += radii * rows.weight(row);
                total += rows.weight(row);
            }
        }
        bounds / total
    }
}

/// Adds each of `values`, times its weight, to the sum in its lane.
fn accumulate(sums: &mut [f64], values: &[f64], weights: Option<&[f64]>) {
    let lanes = sums.iter_mut().zip(values);
    match weights {
        Some(weights) => {
            for ((sum, value), weight) in lanes.zip(weights) {
                *sum += value * weight;
            }
        }
        None => {
            for (sum, value) in lanes {
                *sum += value;
            }
        }
    }
}
