//! The rows that a fit uses, what they suggest of the parameters, and their likelihood.

use nalgebra::{DMatrix, DVector};

use crate::data::{Data, Design, Rows, SufficientStatistics, ValueAndGradient};
use crate::definition::Domain;
use crate::error::{Error, Result};
use crate::expr::Name;
use crate::inference::likelihood::Likelihood;
use crate::inference::maximum::{Moments, OrthonormalFrame};
use crate::inference::precision::{balls, raised_at};
use crate::numeric::Random;
use crate::real::{Big, Real};

/// The rows of a subsample, which place the maximum to within a few hundredths in the metric. It is drawn only where
/// there are more than twice as many.
const SUBSAMPLE_ROWS: usize = 2000;
/// Guesses and locations are taken from at most this many columns.
const SUGGESTIVE_COLUMNS: usize = 3;
/// Above this bound on the gradient's rounding, the rounding itself is measured before all the rows are redone.
const NOTABLE_ROUNDING: f64 = 1e-9;

/// Some rows of the data.
pub(super) struct Sample<'a> {
    data: &'a Data,
    pub rows: Rows<'a>,
    pub design: Design,
    /// How many of the columns are covariates. The variables follow.
    covariates: usize,
    /// The index in the data of each row, unless they are all there.
    origins: Option<Vec<usize>>,
}

/// The rows that have weight, and a seeded subsample of them if they are many.
pub(super) struct Samples<'a> {
    pub whole: Sample<'a>,
    pub subsample: Option<Sample<'a>>,
}

/// The rows whose weight is positive, unless that is all of them.
fn rows_with_weight(data: &Data, weights: &[f64]) -> Result<Option<Vec<usize>>> {
    if let Some(row) = weights.iter().position(|weight| *weight < 0.0) {
        let origin = data.origin(row);
        return Err(Error::input(format!("{origin} has a negative weight")));
    }
    if !weights.contains(&0.0) {
        return Ok(None);
    }

    let kept: Vec<usize> = (0..weights.len())
        .filter(|row| weights[*row] > 0.0)
        .collect();
    if kept.is_empty() {
        return Err(Error::input("every weight is zero"));
    }
    Ok(Some(kept))
}

impl<'a> Samples<'a> {
    /// `columns` are the domain's covariates and then the variables. `weights` names the column of weights.
    pub(super) fn new(
        domain: &Domain,
        data: &'a Data,
        columns: &[Name],
        weights: Option<&str>,
    ) -> Result<Self> {
        let mut rows = Rows::new(data, columns)?;
        let mut origins = None;
        if let Some(name) = weights {
            let weights = data.column(name)?;
            rows.weights = Some(weights.into());
            origins = rows_with_weight(data, weights)?;
        }
        if let Some(kept) = &origins {
            rows = rows.select(kept);
        }

        let covariates = domain.covariates.len();
        let whole = Sample {
            data,
            design: rows.design(covariates)?,
            rows,
            covariates,
            origins,
        };
        let subsample = if whole.rows.count > 2 * SUBSAMPLE_ROWS {
            Some(whole.subsample()?)
        } else {
            None
        };
        Ok(Self { whole, subsample })
    }

    /// The subsample if there is one, and otherwise the whole.
    pub(super) fn smallest(&self) -> &Sample<'a> {
        self.subsample.as_ref().unwrap_or(&self.whole)
    }
}

impl Sample<'_> {
    fn index_in_data(&self, row: usize) -> usize {
        self.origins.as_ref().map_or(row, |origins| origins[row])
    }

    /// Rows drawn with replacement.
    fn subsample(&self) -> Result<Self> {
        let mut random = Random::new(9);
        let drawn: Vec<usize> = (0..SUBSAMPLE_ROWS)
            .map(|_| random.index(self.rows.count))
            .collect();
        let rows = self.rows.select(&drawn);

        Ok(Self {
            data: self.data,
            design: rows.design(self.covariates)?,
            rows,
            covariates: self.covariates,
            origins: Some(drawn.iter().map(|row| self.index_in_data(*row)).collect()),
        })
    }

    /// Where a location parameter may lie: the distinct values of the first variables and covariates, in order.
    pub(super) fn locations(&self) -> Vec<f64> {
        let (covariates, variables) = self.rows.columns.split_at(self.covariates);
        let columns = variables.iter().chain(covariates).take(SUGGESTIVE_COLUMNS);

        let mut values: Vec<f64> = columns.flat_map(|own| own.iter().copied()).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    /// Starting values that the first variables suggest.
    pub(super) fn guesses(&self) -> Vec<f64> {
        let variables = self.rows.columns[self.covariates..].iter();
        let mut guesses = Vec::new();

        for column in variables.take(SUGGESTIVE_COLUMNS) {
            let mut sorted = column.to_vec();
            sorted.sort_by(f64::total_cmp);
            let [low, median, high] = [1, 4, 7].map(|eighths| sorted[eighths * sorted.len() / 8]);
            let robust_scale = (high - low) / 2.0;
            guesses.extend(
                self.moments(column)
                    .guesses(&[low, median, high, robust_scale]),
            );
        }
        guesses
    }

    fn moments(&self, column: &[f64]) -> Moments {
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            let weighted = |(row, x): (usize, &f64)| term(*x) * self.rows.weight(row);
            column.iter().enumerate().map(weighted).sum::<f64>() / self.rows.total_weight()
        };

        let mean = mean_of(&|x| x);
        let deviation = mean_of(&|x| (x - mean).powi(2)).sqrt();
        Moments { mean, deviation }
    }
}

/// The mean log-likelihood of one sample.
pub(super) struct SampleLikelihood<'a> {
    pub likelihood: &'a Likelihood,
    pub sample: &'a Sample<'a>,
    /// Where the model has them, they give the likelihood without a pass over the rows.
    statistics: Option<SufficientStatistics>,
}

impl<'a> SampleLikelihood<'a> {
    pub(super) fn new(domain: &Domain, likelihood: &'a Likelihood, sample: &'a Sample<'a>) -> Self {
        Self {
            likelihood,
            sample,
            statistics: likelihood.sufficient_statistics(domain, &sample.rows),
        }
    }

    /// The counted steps that an evaluation spends on the rows, as a rule.
    pub(super) fn cost(&self) -> u64 {
        match self.statistics {
            Some(_) => 0,
            None => self.likelihood.cost(&self.sample.rows),
        }
    }

    /// An error at a row says where that is in the data.
    pub(super) fn eval(&self, point: &[f64]) -> Result<ValueAndGradient> {
        let Sample { rows, design, .. } = self.sample;
        let result = match self.statistics.as_ref().and_then(|own| own.eval(point)) {
            Some(means) => self.likelihood.normalised(means, &balls(point), design),
            None => self.likelihood.eval(point, rows, design),
        };

        result.map_err(|error| {
            let Some(row) = error.index() else {
                return error;
            };
            let origin = self.sample.data.origin(self.sample.index_in_data(row));
            Error::new(error.kind(), error.message()).in_context(origin)
        })
    }

    /// The mean outer product of the scores of some rows, if it is definite. It can steer a search in place of the
    /// metric (Berndt, Hall, Hall and Hausman, 1974), and needs no expectation.
    pub(super) fn score_products(&self, point: &[f64]) -> Option<DMatrix<f64>> {
        /// The most rows that are used.
        const MAX_ROWS: usize = 100;
        /// A pivot below this share of its diagonal entry is taken for rounding error.
        const LEAST_PIVOT: f64 = 1e-8;

        let Sample { rows, design, .. } = self.sample;
        let mut total_weight = 0.0;
        let mut products = Vec::new();
        for row in (0..rows.count).step_by(rows.count.div_ceil(MAX_ROWS).max(1)) {
            let weight = rows.weight(row);
            if weight > 0.0 {
                let score = self
                    .likelihood
                    .eval(point, &rows.select(&[row]), design)
                    .ok()?
                    .gradient;
                products.push(&score * score.transpose() * weight);
                total_weight += weight;
            }
        }

        let mean = products.into_iter().reduce(|sum, own| sum + own)? / total_weight;
        let factor = mean.clone().cholesky()?.unpack();
        let is_clear = |i: usize| factor[(i, i)].powi(2) > LEAST_PIVOT * mean[(i, i)];
        (0..mean.nrows()).all(is_clear).then_some(mean)
    }

    pub(super) fn eval_precisely(&self, point: &[Big]) -> Result<ValueAndGradient> {
        let Sample { rows, design, .. } = self.sample;
        self.likelihood.eval_precisely(point, rows, design)
    }

    /// The length of the error that double precision makes in the gradient.
    ///
    /// The bound assumes that the rows' errors never cancel. So where it is notable, the error is measured on a
    /// `subsample`.
    pub(super) fn gradient_error(
        &self,
        point: &[f64],
        frame: &OrthonormalFrame,
        subsample: Option<&Self>,
    ) -> f64 {
        let mut bounds = self.likelihood.gradient_rounding(point, &self.sample.rows);
        if let Some(means) = self.statistics.as_ref().and_then(|own| own.eval(point)) {
            bounds += DVector::from_fn(bounds.len(), |axis, _| means[1 + axis].radius());
        }
        let bound = frame.greatest_length(&bounds);

        if bound > NOTABLE_ROUNDING
            && let Some(subsample) = subsample
            && let Ok(precise) = raised_at(point, &[], |point| subsample.eval_precisely(point))
            && let Ok(rounded) = subsample.eval(point)
        {
            return frame.length(&(rounded.gradient - precise.gradient));
        }
        bound
    }
}
