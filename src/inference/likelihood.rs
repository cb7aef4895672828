//! The mean log-likelihood of data, and the check that the data lie in the support.

use nalgebra::DVector;

use super::precision::balls;
use crate::data::DesignRow;
use crate::data::{Data, Design, RowMean, Rows, SufficientStatistics, ValueAndGradient};
use crate::definition::ties::with_decided_ties;
use crate::definition::{Distribution, Domain, Variable};
use crate::error::{Error, Result};
use crate::expr::printer::decimal;
use crate::expr::{Expr, Name};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::{Ball, Big, Real};
use crate::tape::{Tape, datum};

/// A finite end of a variable's range.
pub(super) struct End<'a> {
    pub place: &'a Expr,
    /// The way into the range: 1 at the lower end, and −1 at the upper.
    pub inwards: i32,
}

impl<'a> End<'a> {
    /// The finite ends of `variable`, the lower first.
    pub(super) fn all(variable: &'a Variable) -> impl Iterator<Item = Self> {
        let ends = variable.bounds.iter().zip([1, -1]);
        ends.filter_map(|(bound, inwards)| {
            let place = bound.as_ref()?;
            Some(Self { place, inwards })
        })
    }
}

/// The distance of each variable from each of its finite ends. They are all positive inside the support.
pub(super) fn distances_from_ends(distribution: &Distribution) -> Vec<Expr> {
    let mut distances = Vec::new();
    for variable in &distribution.variables {
        for End { place, inwards } in End::all(variable) {
            distances.push((Expr::symbol(&variable.name) - place) * inwards);
        }
    }
    distances
}

/// The logarithm of the integral of a density that is known only up to a factor, with its gradient.
pub(super) struct LogNormaliser {
    /// There is none if the density is normalised already.
    normaliser: Option<Normaliser>,
}

impl LogNormaliser {
    pub(super) fn new(domain: &Domain, distribution: &Distribution) -> Result<Self> {
        let normaliser = if distribution.normalize {
            Some(Normaliser::new(domain, distribution, 1)?)
        } else {
            None
        };
        Ok(Self { normaliser })
    }

    /// Subtracts its mean over `design` from `terms`, which are a value and then a gradient.
    pub(super) fn subtract_from<R: Real>(
        &self,
        terms: &mut [R],
        point: &[R],
        design: &Design,
    ) -> Result<()> {
        let Some(normaliser) = &self.normaliser else {
            return Ok(());
        };

        let total = design.total_weight();
        for DesignRow { covariates, weight } in &design.rows {
            let mut inputs = point.to_vec();
            inputs.extend(covariates.iter().map(|own| datum(*own, design.is_typed)));
            for (term, own) in terms.iter_mut().zip(normaliser.eval(&inputs)?) {
                *term = term.clone() - own * *weight / total;
            }
        }
        Ok(())
    }
}

/// The mean log-likelihood of one distribution, on any rows.
///
/// Each `point` is the parameters and then the constants, and each `design` is that of the rows.
pub(super) struct Likelihood {
    log_density: Expr,
    /// What must be positive: the density's sign, and the distance from each end of the support that moves.
    guards: Vec<Expr>,
    mean: RowMean,
    log_normaliser: LogNormaliser,
    /// The covariates, and then the variables.
    pub columns: Vec<Name>,
}

impl Likelihood {
    pub(super) fn new(domain: &Domain, distribution: &Distribution) -> Result<Self> {
        // A datum may fall exactly on a zero of the density or on a break in it, which an integral never notices.
        let density = distribution.with_exact_zeros(domain);
        let at_data = Distribution {
            density: with_decided_ties(&density, &distribution.names()),
            ..distribution.clone()
        };
        let scaled = at_data.scaled_density();
        let log_density = scaled.log();

        let parameters = domain.parameters();
        let mut guards = distances_from_ends(distribution);
        guards.retain(|distance| distance.mentions_any(&parameters));
        guards.insert(0, scaled.sign(&parameters));

        let columns = [domain.covariates.clone(), distribution.names()].concat();
        Ok(Self {
            log_normaliser: LogNormaliser::new(domain, distribution)?,
            mean: RowMean::new(domain, &log_density, &guards, &columns)?,
            log_density,
            guards,
            columns,
        })
    }

    /// The counted steps of one pass over `rows`.
    pub(super) fn cost(&self, rows: &Rows<'_>) -> u64 {
        self.mean.cost(rows) as u64
    }

    pub(super) fn sufficient_statistics(
        &self,
        domain: &Domain,
        rows: &Rows<'_>,
    ) -> Option<SufficientStatistics> {
        SufficientStatistics::new(domain, &self.log_density, &self.guards, &self.columns, rows)
    }

    /// The likelihood from `terms`, which are the mean of the log density as typed and then its gradient.
    pub(super) fn normalised<R: Real>(
        &self,
        mut terms: Vec<R>,
        point: &[R],
        design: &Design,
    ) -> Result<ValueAndGradient> {
        self.log_normaliser
            .subtract_from(&mut terms, point, design)?;
        Ok(ValueAndGradient::midpoints(&terms))
    }

    /// The mean log-likelihood and its gradient. Where the density fails at a row, the error has that row's index.
    pub(super) fn eval(
        &self,
        point: &[f64],
        rows: &Rows<'_>,
        design: &Design,
    ) -> Result<ValueAndGradient> {
        let outside_support = |error: Error| {
            match error.index() {
            Some(row) => Error::outside(
                "the density is zero, infinite or undefined there: the value is outside its support, or on its edge",
            )
            .at_index(row),
            None => error,
        }
        };
        let means = self.mean.means(point, rows).map_err(outside_support)?;
        self.normalised(balls(&means), &balls(point), design)
    }

    /// In the current raised precision, and with the data as they were written.
    pub(super) fn eval_precisely(
        &self,
        point: &[Big],
        rows: &Rows<'_>,
        design: &Design,
    ) -> Result<ValueAndGradient> {
        let means = self.mean.eval_precisely(point, rows, "the likelihood")?;
        self.normalised(means, point, design)
    }

    /// A bound on the error that double precision makes in each component of the gradient.
    pub(super) fn gradient_rounding(&self, point: &[f64], rows: &Rows<'_>) -> DVector<f64> {
        self.mean.gradient_rounding(point, rows)
    }

    /// Refuses a row outside those ends of the support that do not move. `point` supplies the constants.
    pub(super) fn check_support(
        &self,
        domain: &Domain,
        distribution: &Distribution,
        point: &[f64],
        data: &Data,
    ) -> Result<()> {
        let support = SupportCheck {
            names: [&domain.names()[..point.len()], &self.columns].concat(),
            point,
            rows: Rows::new(data, &self.columns)?,
        };

        for variable in &distribution.variables {
            let column = data.column(&variable.name)?;
            let mut offenders = Vec::new();
            if variable.is_discrete {
                offenders.extend(column.iter().position(|value| value.fract() != 0.0));
            }
            for end in End::all(variable) {
                if !end.place.mentions_any(&domain.parameters()) {
                    offenders.extend(support.first_row_beyond(&end, column)?);
                }
            }

            if let Some(row) = offenders.into_iter().min() {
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

/// What an end of the support may depend on.
struct SupportCheck<'a> {
    /// The names of the point's values, and then of the columns.
    names: Vec<Name>,
    point: &'a [f64],
    rows: Rows<'a>,
}

impl SupportCheck<'_> {
    /// The first row whose value in `column` is beyond `end` by more than the end's rounding.
    fn first_row_beyond(&self, end: &End<'_>, column: &[f64]) -> Result<Option<usize>> {
        let inwards = f64::from(end.inwards);
        let tape = Tape::compile(std::slice::from_ref(end.place), &self.names);
        let outermost_at = |row: usize| {
            let values = self.point.iter().copied().chain(self.rows.values(row));
            let place = tape.eval(&values.map(Ball::exact).collect::<Vec<_>>())[0];
            place.mid() - inwards * place.radius()
        };

        let varies_by_row = end.place.mentions_any(&self.names[self.point.len()..]);
        let mut outermost = outermost_at(0);
        for row in self.rows.checked_indices() {
            let row = row?;
            if varies_by_row {
                outermost = outermost_at(row);
            }
            if (column[row] - outermost) * inwards < 0.0 {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }
}
