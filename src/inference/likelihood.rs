//! The mean log-likelihood of data, and the check that the data lie in the support.

use super::Data;
use super::rows::{RowMean, Rows, Sloped};
use crate::definition::{Distribution, Domain};
use crate::error::{Error, Result};
use crate::expr::printer::decimal;
use crate::expr::{Expr, Name};
use crate::geometry::Design;
use crate::geometry::integral::logspace::{Scaled, well_conditioned};
use crate::geometry::moments::Normaliser;
use crate::numeric::Tape;
use crate::special::{Ball, Real};

pub(crate) struct Likelihood {
    mean: RowMean,
    normaliser: Option<Normaliser>,
    /// The covariates, and then the variables.
    pub columns: Vec<Name>,
}

/// Subtracts the mean logarithm of the normaliser.
pub(super) fn normalised(
    normaliser: Option<&Normaliser>,
    point: &[f64],
    design: &Design,
    (mut value, mut gradient): Sloped,
) -> Result<Sloped> {
    let Some(normaliser) = normaliser else { return Ok((value, gradient)) };
    let total: f64 = design.rows.iter().map(|row| row.1).sum();
    for (row, count) in &design.rows {
        let logs = normaliser.eval(&point.iter().chain(row).map(|value| Ball::exact(*value)).collect::<Vec<_>>())?;
        value -= logs[0].mid() * count / total;
        gradient.iter_mut().zip(&logs[1..]).for_each(|(slope, own)| *slope -= own.mid() * count / total);
    }
    Ok((value, gradient))
}

impl Likelihood {
    pub(crate) fn new(domain: &Domain, distribution: &Distribution) -> Result<Self> {
        let (scaled, parameters) = (Scaled::of(&well_conditioned(&distribution.density)), domain.parameters());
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
        let normaliser = distribution.normalize.then(|| Normaliser::new(domain, distribution, 1)).transpose()?;
        Ok(Self { mean: RowMean::new(domain, &exprs, &columns)?, normaliser, columns })
    }

    /// `design` is that of `rows`. Where the density fails at a row, the error has its index.
    pub(crate) fn eval(&self, point: &[f64], rows: &Rows<'_>, design: &Design) -> Result<Sloped> {
        let sloped = self.mean.eval(point, rows).map_err(|row| {
            Error::outside(
                "the density is zero, infinite or undefined there: the value is outside its support, or on its edge",
            )
            .at_index(row)
        })?;
        normalised(self.normaliser.as_ref(), point, design, sloped)
    }

    /// Refuses a row outside those ends of the support that do not move. `point` supplies the constants.
    pub(crate) fn check_support(
        &self,
        domain: &Domain,
        distribution: &Distribution,
        point: &[f64],
        data: &Data,
    ) -> Result<()> {
        let (names, rows) = ([&domain.names()[..point.len()], &self.columns].concat(), Rows::new(data, &self.columns)?);
        for variable in &distribution.variables {
            let column = data.column(&variable.name)?;
            let mut outside = column.iter().position(|value| variable.is_discrete && value.fract() != 0.0);
            for (bound, side) in variable.bounds.iter().zip([1.0, -1.0]).filter_map(|(bound, side)| {
                Some((bound.as_ref().filter(|bound| !bound.mentions_any(&domain.parameters()))?, side))
            }) {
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
                    .chain((0..rows.count).find(|row| (column[*row] - fixed.unwrap_or_else(|| at(*row))) * side < 0.0))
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
