//! The mean over data rows of an expression and its gradient in the parameters.

use std::borrow::Cow;
use std::sync::Arc;

use nalgebra::DVector;

use super::Data;
use super::Design;
use crate::budget;
use crate::definition::Domain;
use crate::error::{Error, Result};
use crate::expr::{Expr, Name};
use crate::real::{Ball, Big, Real};
use crate::tape::{Batch, Differentiator, Graph, Runner, Tape, datum};

/// The rows on which the rounding of a mean is bounded.
const ROUNDING_ROWS: usize = 64;
/// The error in one row's value beyond which it is redone in raised precision.
const ROW_ERROR: f64 = 1e-10;
/// What it costs to set up a batch, in passes over its tape, and how many of its operations count as one step.
const BATCH_SETUP: usize = 20;
const BATCH_SPEED: usize = 4;

/// Some columns of some rows.
#[derive(Clone)]
pub(crate) struct Rows<'a> {
    pub columns: Vec<Cow<'a, [f64]>>,
    pub weights: Option<Cow<'a, [f64]>>,
    pub count: usize,
    /// Whether each value stands for its shortest decimal, as it does if it was read from text.
    is_typed: bool,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(data: &'a Data, names: &[Name]) -> Result<Self> {
        if data.rows() == 0 {
            return Err(Error::input("the data has no rows"));
        }
        Ok(Self {
            columns: names
                .iter()
                .map(|name| data.column(name).map(Cow::from))
                .collect::<Result<_>>()?,
            weights: None,
            count: data.rows(),
            is_typed: data.is_typed(),
        })
    }

    /// One row with no columns.
    pub(crate) fn unit() -> Self {
        Self {
            columns: Vec::new(),
            weights: None,
            count: 1,
            is_typed: false,
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let pick = |column: &Cow<'a, [f64]>| rows.iter().map(|row| column[*row]).collect();
        Self {
            columns: self.columns.iter().map(pick).collect(),
            weights: self.weights.as_ref().map(pick),
            count: rows.len(),
            is_typed: self.is_typed,
        }
    }

    pub(crate) fn row(&self, row: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column[row]).collect()
    }

    /// The rows that have the least or greatest value of one of the first `columns`, after `others` that are evenly spaced.
    pub(crate) fn extremes(&self, columns: usize, others: usize) -> Vec<usize> {
        let mut rows: indexmap::IndexSet<usize> = (0..others)
            .map(|index| index * self.count / others)
            .collect();
        for column in &self.columns[..columns] {
            rows.extend((0..self.count).min_by(|a, b| column[*a].total_cmp(&column[*b])));
            rows.extend((0..self.count).min_by(|a, b| column[*b].total_cmp(&column[*a])));
        }
        rows.into_iter().collect()
    }

    /// The values of one row, as they were written.
    fn written<R: Real>(&self, row: usize) -> impl Iterator<Item = R> {
        self.columns
            .iter()
            .map(move |column| datum(column[row], self.is_typed))
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn total(&self) -> f64 {
        self.weights
            .as_ref()
            .map_or(self.count as f64, |weights| weights.iter().sum())
    }

    /// The distinct rows of the first `covariates` columns, each with its total weight.
    pub(crate) fn design(&self, covariates: usize) -> Design {
        if covariates == 0 {
            return Design::one_row(Vec::new());
        }
        let mut counts: indexmap::IndexMap<Vec<u64>, f64, rustc_hash::FxBuildHasher> =
            Default::default();
        for row in 0..self.count {
            *counts
                .entry(
                    self.columns[..covariates]
                        .iter()
                        .map(|column| column[row].to_bits())
                        .collect(),
                )
                .or_default() += self.weight(row);
        }
        Design {
            is_typed: self.is_typed,
            rows: counts
                .into_iter()
                .map(|(bits, count)| (bits.into_iter().map(f64::from_bits).collect(), count))
                .collect(),
        }
    }
}

fn is_accurate<R: Real>(value: &R) -> bool {
    value.radius() <= ROW_ERROR * (1.0 + value.mid().abs())
}

/// A value and its gradient.
pub(crate) type Sloped = (f64, DVector<f64>);

pub(crate) struct RowMean {
    /// Gives the value, the gradient, and what must be positive.
    tape: Arc<Tape>,
    n: usize,
    /// How many of the first outputs must be accurate in each row.
    checked: usize,
}

impl RowMean {
    /// `exprs` has the expression and then what must be positive, in the domain's symbols and in `columns`.
    pub(crate) fn new(domain: &Domain, exprs: &[Expr], columns: &[Name]) -> Result<Self> {
        Ok(Self {
            tape: Arc::new(Self::tape(domain, exprs, columns)?),
            n: domain.dimension,
            checked: 1,
        })
    }

    /// For the [`RowMean::means`] of a tape's first `count` outputs. The others must be positive.
    pub(crate) fn plain(tape: Tape, count: usize) -> Self {
        Self {
            tape: Arc::new(tape),
            n: count - 1,
            checked: count,
        }
    }

    pub(crate) fn tape(domain: &Domain, exprs: &[Expr], columns: &[Name]) -> Result<Tape> {
        let (graph, n) = (Graph::new(), domain.dimension);
        let names = [&domain.names()[..domain.symbols.len()], columns].concat();
        let mut differentiator =
            Differentiator::new(&graph, exprs, &names, &graph.inputs(names.len()), n)?;
        let mut outputs = vec![differentiator.derivative(0, &[])];
        outputs.extend((0..n).map(|i| differentiator.derivative(0, &[i])));
        outputs.extend((1..exprs.len()).map(|index| differentiator.derivative(index, &[])));
        Ok(graph.tape(&outputs))
    }

    fn one_row(&self, point: &[f64], rows: &Rows<'_>, row: usize) -> Option<Vec<Ball>> {
        // A parameter may sit exactly on a kink that this row makes. The slope on either side will do.
        [0.0, 1e-15, 1e-13].into_iter().find_map(|nudge: f64| {
            let moved = point.iter().enumerate().map(|(k, value)| {
                if k < self.n {
                    value + nudge * (value.abs() + 1e-100) * (1.0 + k as f64)
                } else {
                    *value
                }
            });
            let values = self.tape.eval(
                &moved
                    .chain(rows.columns.iter().map(|column| column[row]))
                    .map(Ball::exact)
                    .collect::<Vec<_>>(),
            );
            (values.iter().all(Real::is_valid)
                && values[self.n + 1..].iter().all(|guard| guard.mid() > 0.0))
            .then_some(values)
        })
    }

    /// One row whose terms cancel beyond double precision. `runner` keeps what depends on the point alone.
    fn precise_row(
        &self,
        runner: &mut Option<Runner<Big>>,
        point: &[f64],
        rows: &Rows<'_>,
        row: usize,
    ) -> Option<Vec<Ball>> {
        Big::with_bits(128, || {
            let inputs: Vec<Big> = point
                .iter()
                .copied()
                .map(Big::exact)
                .chain(rows.written(row))
                .collect();
            let runner = runner
                .get_or_insert_with(|| Runner::new(self.tape.clone(), &inputs[..point.len()]));
            runner.run(&inputs);
            let is_sound = runner.outputs().all(Real::is_valid)
                && runner.outputs().take(self.checked).all(is_accurate)
                && runner
                    .outputs()
                    .skip(self.n + 1)
                    .all(|guard| guard.mid() > 0.0);
            is_sound.then(|| {
                runner
                    .outputs()
                    .map(|value| Ball::exact(value.mid()))
                    .collect()
            })
        })
    }

    /// The value and then the gradient, in the current raised precision.
    pub(crate) fn eval_precisely(&self, point: &[Big], rows: &Rows<'_>) -> Option<Vec<Big>> {
        let mut inputs = point.to_vec();
        let (mut runner, mut sums) = (
            Runner::new(self.tape.clone(), &inputs),
            vec![Big::exact(0.0); self.n + 1],
        );
        for row in 0..rows.count {
            inputs.splice(point.len().., rows.written(row));
            runner.run(&inputs);
            runner
                .outputs()
                .skip(self.n + 1)
                .all(|guard| guard.mid() > 0.0)
                .then_some(())?;
            sums.iter_mut()
                .zip(runner.outputs())
                .for_each(|(sum, term)| *sum = term.clone() * rows.weight(row) + &*sum);
        }
        sums.iter()
            .all(Real::is_valid)
            .then(|| sums.into_iter().map(|sum| sum / rows.total()).collect())
    }

    /// The mean bound, over some of the rows, on the error in each component of the gradient in double precision.
    pub(crate) fn rounding(&self, point: &[f64], rows: &Rows<'_>) -> DVector<f64> {
        let mut bounds = DVector::zeros(self.n);
        let mut total = f64::MIN_POSITIVE;

        for row in (0..rows.count).step_by(rows.count.div_ceil(ROUNDING_ROWS)) {
            let inputs = point
                .iter()
                .copied()
                .map(Ball::exact)
                .chain(rows.written(row));
            let values = self.tape.eval(&inputs.collect::<Vec<_>>());
            if values.iter().all(Real::is_valid) {
                bounds += DVector::from_fn(self.n, |axis, _| values[1 + axis].radius())
                    * rows.weight(row);
                total += rows.weight(row);
            }
        }
        bounds / total
    }

    /// The error is the first row at which the expression is undefined.
    pub(crate) fn eval(
        &self,
        point: &[f64],
        rows: &Rows<'_>,
    ) -> std::result::Result<Sloped, usize> {
        self.means(point, rows)
            .map(|means| (means[0], DVector::from_column_slice(&means[1..])))
    }

    pub(crate) fn means(
        &self,
        point: &[f64],
        rows: &Rows<'_>,
    ) -> std::result::Result<Vec<f64>, usize> {
        budget::spend(self.tape.ops().len() * (BATCH_SETUP + rows.count / BATCH_SPEED));
        let batch = Batch::new(
            &self.tape,
            self.n + 1,
            point,
            &vec![0; rows.columns.len()],
            false,
        );
        let mut registers = batch.registers(rows.count);
        let lanes = registers.lanes;
        let (mut block, mut sums) = (
            vec![0.0; (self.n + 1) * lanes],
            vec![0.0; (self.n + 1) * lanes],
        );
        let mut precise = None;
        for start in (0..rows.count).step_by(lanes) {
            let length = lanes.min(rows.count - start);
            let inputs: Vec<&[f64]> = rows.columns.iter().map(|column| &column[start..]).collect();
            let mut outputs: Vec<&mut [f64]> = block
                .chunks_mut(lanes)
                .map(|column| &mut column[..length])
                .collect();
            batch.fill_uniform(&registers, &mut outputs);
            for lane in batch.run(&mut registers, &inputs, &mut outputs, 0..length) {
                let row = start + lane;
                let are_accurate =
                    |values: &Vec<Ball>| values[..self.checked].iter().all(is_accurate);
                let double = self.one_row(point, rows, row).filter(are_accurate);
                let values = double
                    .or_else(|| self.precise_row(&mut precise, point, rows, row))
                    .ok_or(row)?;
                outputs
                    .iter_mut()
                    .zip(values)
                    .for_each(|(column, value)| column[lane] = value.mid());
            }
            for (sums, column) in sums.chunks_mut(lanes).zip(&mut outputs) {
                rows.weights.iter().for_each(|weights| {
                    column
                        .iter_mut()
                        .zip(&weights[start..])
                        .for_each(|(value, weight)| *value *= weight)
                });
                sums.iter_mut()
                    .zip(column.iter())
                    .for_each(|(sum, value)| *sum += value);
            }
        }
        let total = rows.total();
        Ok(sums
            .chunks(lanes)
            .map(|column| column.iter().sum::<f64>() / total)
            .collect())
    }
}
