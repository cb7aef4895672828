//! The mean log-likelihood of data, and the check that the data lie in the support.

use nalgebra::DVector;

use crate::data::Data;
use crate::data::Design;
use crate::data::rows::{RowMean, Rows, Sloped};
use crate::data::summary::Summary;
use crate::definition::ties::with_decided_ties;
use crate::definition::{Distribution, Domain};
use crate::error::{Error, Result};
use crate::expr::conditioning::well_conditioned;
use crate::expr::printer::decimal;
use crate::expr::{Expr, Name};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::{Ball, Big, Real};
use crate::simplify::logspace::Scaled;
use crate::tape::{Tape, datum, inaccurate};

pub(crate) struct Likelihood {
    /// The log density, and what must be positive.
    exprs: Vec<Expr>,
    mean: RowMean,
    normaliser: Option<Normaliser>,
    /// The covariates, and then the variables.
    pub columns: Vec<Name>,
}

/// The value and gradient in `sums`, less those of the mean logarithm of the normaliser.
pub(super) fn normalised<R: Real>(
    normaliser: Option<&Normaliser>,
    point: &[R],
    design: &Design,
    mut sums: Vec<R>,
) -> Result<Vec<R>> {
    if let Some(normaliser) = normaliser {
        let total: f64 = design.rows.iter().map(|row| row.1).sum();
        for (row, count) in &design.rows {
            let inputs: Vec<R> = point
                .iter()
                .cloned()
                .chain(row.iter().map(|value| datum(*value, design.is_typed)))
                .collect();
            for (sum, own) in sums.iter_mut().zip(normaliser.eval(&inputs)?) {
                *sum = sum.clone() - own * *count / total;
            }
        }
    }
    Ok(sums)
}

/// The midpoints of a value and its gradient.
pub(super) fn sloped<R: Real>(sums: Vec<R>) -> Sloped {
    (
        sums[0].mid(),
        DVector::from_iterator(sums.len() - 1, sums[1..].iter().map(R::mid)),
    )
}

pub(super) fn balls(point: &[f64]) -> Vec<Ball> {
    point.iter().copied().map(Ball::exact).collect()
}

impl Likelihood {
    pub(crate) fn new(domain: &Domain, distribution: &Distribution) -> Result<Self> {
        let parameters = domain.parameters();
        let density = with_decided_ties(
            &distribution.with_exact_zeros(domain),
            &distribution.names(),
        );
        let scaled = Scaled::of(&well_conditioned(&density));
        let gaps = distribution.variables.iter().flat_map(|x| {
            x.bounds
                .iter()
                .zip([1, -1])
                .filter_map(|(bound, side)| Some((Expr::symbol(&x.name) - bound.as_ref()?) * side))
        });
        let exprs: Vec<Expr> = [scaled.log(), scaled.sign(&parameters)]
            .into_iter()
            .chain(gaps.filter(|gap| gap.mentions_any(&parameters)))
            .collect();
        let columns = [domain.covariates.clone(), distribution.names()].concat();
        let normaliser = distribution
            .normalize
            .then(|| Normaliser::new(domain, distribution, 1))
            .transpose()?;
        Ok(Self {
            mean: RowMean::new(domain, &exprs, &columns)?,
            exprs,
            normaliser,
            columns,
        })
    }

    pub(super) fn summary(&self, domain: &Domain, rows: &Rows<'_>) -> Option<Summary> {
        Summary::new(domain, &self.exprs, &self.columns, rows)
    }

    /// As [`Likelihood::eval`], where the summary of its rows is enough.
    pub(super) fn eval_summary(
        &self,
        point: &[f64],
        summary: &Summary,
        design: &Design,
    ) -> Option<Result<Sloped>> {
        Some(
            normalised(
                self.normaliser.as_ref(),
                &balls(point),
                design,
                summary.eval(point)?,
            )
            .map(sloped),
        )
    }

    /// `design` is that of `rows`. Where the density fails at a row, the error has its index.
    pub(crate) fn eval(&self, point: &[f64], rows: &Rows<'_>, design: &Design) -> Result<Sloped> {
        let (value, gradient) = self.mean.eval(point, rows).map_err(|row| {
            Error::outside(
                "the density is zero, infinite or undefined there: the value is outside its support, or on its edge",
            )
            .at_index(row)
        })?;
        let sums = [value]
            .into_iter()
            .chain(gradient.iter().copied())
            .map(Ball::exact)
            .collect();
        normalised(self.normaliser.as_ref(), &balls(point), design, sums).map(sloped)
    }

    /// As [`Likelihood::eval`], in the current raised precision and with the data as they were written.
    pub(super) fn eval_precisely(
        &self,
        point: &[Big],
        rows: &Rows<'_>,
        design: &Design,
    ) -> Result<Sloped> {
        let sums = self
            .mean
            .eval_precisely(point, rows)
            .ok_or_else(|| inaccurate("the likelihood"))?;
        normalised(self.normaliser.as_ref(), point, design, sums).map(sloped)
    }

    /// Bounds on the error that double precision makes in the gradient.
    pub(super) fn rounding(
        &self,
        point: &[f64],
        rows: &Rows<'_>,
        summary: Option<&Summary>,
    ) -> DVector<f64> {
        let mut bounds = self.mean.rounding(point, rows);
        if let Some(sums) = summary.and_then(|summary| summary.eval(point)) {
            bounds += DVector::from_iterator(bounds.len(), sums[1..].iter().map(Real::radius));
        }
        bounds
    }

    /// Refuses a row outside those ends of the support that do not move. `point` supplies the constants.
    pub(crate) fn check_support(
        &self,
        domain: &Domain,
        distribution: &Distribution,
        point: &[f64],
        data: &Data,
    ) -> Result<()> {
        let (names, rows) = (
            [&domain.names()[..point.len()], &self.columns].concat(),
            Rows::new(data, &self.columns)?,
        );
        for variable in &distribution.variables {
            let column = data.column(&variable.name)?;
            let mut outside = column
                .iter()
                .position(|value| variable.is_discrete && value.fract() != 0.0);
            for (bound, side) in
                variable
                    .bounds
                    .iter()
                    .zip([1.0, -1.0])
                    .filter_map(|(bound, side)| {
                        Some((
                            bound
                                .as_ref()
                                .filter(|bound| !bound.mentions_any(&domain.parameters()))?,
                            side,
                        ))
                    })
            {
                let tape = Tape::compile(std::slice::from_ref(bound), &names);
                let at = |row: usize| {
                    let end = tape.eval(
                        &point
                            .iter()
                            .copied()
                            .chain(rows.columns.iter().map(|column| column[row]))
                            .map(Ball::exact)
                            .collect::<Vec<_>>(),
                    )[0];
                    end.mid() - side * end.radius()
                };
                let fixed = (!bound.mentions_any(&self.columns)).then(|| at(0));
                outside = outside
                    .into_iter()
                    .chain((0..rows.count).find(|row| {
                        (column[*row] - fixed.unwrap_or_else(|| at(*row))) * side < 0.0
                    }))
                    .min();
            }
            if let Some(row) = outside {
                return Err(Error::outside(format!(
                    "{} has {} = {}, which is outside the support `{variable}`",
                    data.origin(row),
                    variable.name,
                    decimal(column[row])
                )));
            }
        }
        Ok(())
    }
}
