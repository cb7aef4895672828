//! The part of the data that one model uses.

use std::borrow::Cow;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::columns::Data;
use super::design::{Design, DesignRow};
use crate::budget;
use crate::error::{Error, Result};
use crate::expr::Name;
use crate::real::Real;
use crate::tape::datum;

/// A loop with little to do at each row asks this often whether it was cancelled.
const ROWS_BETWEEN_CHECKS: usize = 1024;

/// Some columns of some rows, with the covariates first. They are borrowed from [`Data`] until rows are selected.
#[derive(Clone)]
pub(crate) struct Rows<'a> {
    pub columns: Vec<Cow<'a, [f64]>>,
    /// How often each row occurs, if not once.
    pub weights: Option<Cow<'a, [f64]>>,
    pub count: usize,
    /// Whether each value stands for its shortest decimal, as it does if it was read from text.
    is_typed: bool,
}

impl<'a> Rows<'a> {
    /// All the rows of the columns `names`.
    pub(crate) fn new(data: &'a Data, names: &[Name]) -> Result<Self> {
        if data.rows() == 0 {
            return Err(Error::input("the data has no rows"));
        }

        let columns = names.iter().map(|name| data.column(name).map(Cow::from));
        Ok(Self {
            columns: columns.collect::<Result<_>>()?,
            weights: None,
            count: data.rows(),
            is_typed: data.is_typed(),
        })
    }

    /// One row with no columns, for an expression that needs no data.
    pub(crate) fn unit() -> Self {
        Self {
            columns: Vec::new(),
            weights: None,
            count: 1,
            is_typed: false,
        }
    }

    /// The rows with these indices, which may repeat.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let pick = |column: &Cow<'a, [f64]>| rows.iter().map(|row| column[*row]).collect();
        Self {
            columns: self.columns.iter().map(pick).collect(),
            weights: self.weights.as_ref().map(pick),
            count: rows.len(),
            is_typed: self.is_typed,
        }
    }

    /// The values of one row, as doubles.
    pub(crate) fn values(&self, row: usize) -> impl Iterator<Item = f64> {
        self.columns.iter().map(move |column| column[row])
    }

    /// The values of one row as they were written, to the precision of `R`.
    pub(super) fn written<R: Real>(&self, row: usize) -> impl Iterator<Item = R> {
        self.values(row).map(|value| datum(value, self.is_typed))
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn total_weight(&self) -> f64 {
        match &self.weights {
            Some(weights) => weights.iter().sum(),
            None => self.count as f64,
        }
    }

    /// The index of each row, or an error once the work is cancelled.
    pub(crate) fn checked_indices(&self) -> impl Iterator<Item = Result<usize>> + use<> {
        (0..self.count).map(|row| {
            if row.is_multiple_of(ROWS_BETWEEN_CHECKS) {
                budget::check()?;
            }
            Ok(row)
        })
    }

    /// Some rows that stand for all: `spaced` at even intervals, and then those with the least or the greatest value
    /// in one of the first `columns`.
    pub(crate) fn extremes(&self, columns: usize, spaced: usize) -> Vec<usize> {
        let evenly = (0..spaced).map(|index| index * self.count / spaced);
        let mut rows: IndexSet<usize> = evenly.collect();

        for column in &self.columns[..columns] {
            let least = (0..self.count).min_by(|a, b| column[*a].total_cmp(&column[*b]));
            let greatest = (0..self.count).min_by(|a, b| column[*b].total_cmp(&column[*a]));
            rows.extend(least);
            rows.extend(greatest);
        }
        rows.into_iter().collect()
    }

    /// The distinct rows of the first `covariates` columns, each with its total weight.
    pub(crate) fn design(&self, covariates: usize) -> Result<Design> {
        if covariates == 0 {
            return Ok(Design::one_row(Vec::new()));
        }

        // A double has no hash, but its bits do.
        let mut weights = IndexMap::<Vec<u64>, f64, FxBuildHasher>::default();
        for row in self.checked_indices() {
            let row = row?;
            let bits = self.values(row).take(covariates).map(f64::to_bits);
            *weights.entry(bits.collect()).or_default() += self.weight(row);
        }

        let rows = weights.into_iter().map(|(bits, weight)| DesignRow {
            covariates: bits.into_iter().map(f64::from_bits).collect(),
            weight,
        });
        Ok(Design {
            rows: rows.collect(),
            is_typed: self.is_typed,
        })
    }
}

impl Data {
    /// The distinct rows of the columns `names`, each with its count.
    pub(crate) fn design(&self, names: &[Name]) -> Result<Design> {
        Rows::new(self, names)?.design(names.len())
    }
}
