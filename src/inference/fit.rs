//! Maximum likelihood, with its Cramér–Rao errors, its bias, and Firth's estimate.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::Data;
use super::ascent::{Climb, Ending, Summit, damped_solve};
use super::likelihood::Likelihood;
use super::rows::Rows;
use crate::definition::stored::Version;
use crate::definition::{Distribution, Point, Stretch};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Design, Engine, Method, Part, Quantity, Query};
use crate::numeric::Random;

/// Starts are searched on at most this many rows.
const SAMPLE: usize = 2000;
/// The most rows on which a stalled search is finished in raised precision.
const MAX_PRECISE_ROWS: usize = 100_000;
const MAX_FIRTH_STEPS: usize = 200;

/// A fitted model. Lists are in the order of the parameters.
///
/// The estimate is within 10⁻⁸ of a local maximum, as a length in the metric of one observation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    format: Version,
    /// The names of the parameters.
    pub parameters: Vec<String>,
    /// The maximum-likelihood estimate, or Firth's.
    pub estimate: Vec<f64>,
    /// The Cramér–Rao bound at the estimate.
    pub standard_error: Vec<f64>,
    /// The inverse metric over the number of observations.
    pub covariance: Vec<Vec<f64>>,
    /// The first-order bias of maximum likelihood at this sample size, unless it does not exist or cannot be computed.
    pub bias: Option<Vec<f64>>,
    /// The estimate less its bias, unless it is Firth's, which needs no correction, or that leaves the ranges.
    pub corrected: Option<Vec<f64>>,
    /// The log-likelihood at the estimate.
    pub log_likelihood: f64,
    /// The number of observations: the sum of the weights.
    pub observations: f64,
}

pub(super) fn rough_metric(engine: &Engine, point: &[f64], design: Option<&Design>) -> Result<DMatrix<f64>> {
    let point = Point::new(point);
    Ok(engine
        .values(
            &Query { design, is_rough: true, tolerance: 1e-5, ..Query::new(&[Part::METRIC], &point) },
            Method::Auto,
        )?
        .tensors[0]
        .matrix())
}

/// Values that a parameter may well be near, given some quantiles and the mean and deviation of the data.
pub(super) fn hints(quantiles: &[f64], mean: f64, deviation: f64) -> Vec<f64> {
    let moments = [
        mean,
        deviation,
        deviation.powi(2),
        mean.recip(),
        deviation.recip(),
        mean.abs().ln(),
        deviation.ln(),
        (mean / deviation).powi(2),
        mean / deviation.powi(2),
        10.0 * deviation,
    ];
    quantiles.iter().copied().chain(moments).chain([0.01, -0.01, 0.3, 0.0]).filter(|hint| hint.is_finite()).collect()
}

fn hints_from(rows: &Rows<'_>, covariates: usize) -> Vec<f64> {
    let of_column = |column: &[f64]| {
        let mean_of = |value: &dyn Fn(f64) -> f64| {
            column.iter().enumerate().map(|(row, x)| value(*x) * rows.weight(row)).sum::<f64>() / rows.total()
        };
        let (mean, mut sorted) = (mean_of(&|x| x), column.to_vec());
        sorted.sort_by(f64::total_cmp);
        let quantiles = [1, 4, 7].map(|eighths| sorted[eighths * sorted.len() / 8]);
        hints(
            &[&quantiles[..], &[(quantiles[2] - quantiles[0]) / 2.0]].concat(),
            mean,
            mean_of(&|x| (x - mean).powi(2)).sqrt(),
        )
    };
    rows.columns[covariates..].iter().take(3).flat_map(|column| of_column(column)).collect()
}

pub(crate) struct Fitting<'a> {
    pub engine: &'a Engine,
    pub distribution: &'a Distribution,
    pub data: &'a Data,
    pub weights: Option<&'a str>,
    pub start: Option<&'a [f64]>,
    pub is_firth: bool,
}

struct Sample<'a> {
    rows: Rows<'a>,
    design: Design,
    /// The row of the data that each came from, unless they are all there.
    origins: Option<Vec<usize>>,
}

impl<'a> Fitting<'a> {
    /// All the rows that have weight, and a seeded sample of them if they are many.
    fn samples(&self, likelihood: &Likelihood) -> Result<(Sample<'a>, Option<Sample<'a>>)> {
        let (mut rows, covariates) =
            (Rows::new(self.data, &likelihood.columns)?, self.engine.definition.domain.covariates.len());
        let weights = self.weights.map(|name| self.data.column(name)).transpose()?;
        rows.weights = weights.map(Into::into);
        if let Some(row) = weights.and_then(|weights| weights.iter().position(|weight| *weight < 0.0)) {
            return Err(Error::input(format!("{} has a negative weight", self.data.origin(row))));
        }
        let choose = |origins: Vec<usize>| {
            let rows = rows.select(&origins);
            Sample { design: rows.design(covariates), rows, origins: Some(origins) }
        };
        let weighty = weights
            .filter(|weights| weights.contains(&0.0))
            .map(|weights| (0..weights.len()).filter(|row| weights[*row] > 0.0).collect::<Vec<_>>());
        let (count, mut random) = (weighty.as_ref().map_or(rows.count, Vec::len), Random::new(9));
        if count == 0 {
            return Err(Error::input("every weight is zero"));
        }
        let drawn = (0..SAMPLE)
            .map(|_| random.bits() as usize % count)
            .map(|index| weighty.as_ref().map_or(index, |weighty| weighty[index]));
        let few = (count > 2 * SAMPLE).then(|| choose(drawn.collect()));
        Ok((
            weighty.map(choose).unwrap_or_else(|| Sample {
                design: rows.design(covariates),
                rows: rows.clone(),
                origins: None,
            }),
            few,
        ))
    }

    fn climbing<T>(
        &self,
        likelihood: &Likelihood,
        sample: &Sample<'_>,
        design: &Design,
        work: impl FnOnce(&Climb<'_>) -> Result<T>,
    ) -> Result<T> {
        let located = |error: Error| match error.index() {
            Some(row) => Error::new(error.kind(), error.message())
                .in_context(self.data.origin(sample.origins.as_ref().map_or(row, |origins| origins[row]))),
            None => error,
        };
        let summary = likelihood.summary(&self.engine.definition.domain, &sample.rows);
        let objective = |point: &[f64]| {
            let quick = summary.as_ref().and_then(|summary| likelihood.eval_summary(point, summary, &sample.design));
            quick.unwrap_or_else(|| likelihood.eval(point, &sample.rows, &sample.design)).map_err(located)
        };
        work(&Climb {
            domain: &self.engine.definition.domain,
            objective: &objective,
            metric: &|point| rough_metric(self.engine, point, Some(design)),
        })
    }

    fn maximise(&self, likelihood: &Likelihood, all: &Sample<'_>, few: Option<&Sample<'_>>) -> Result<Summit> {
        let (domain, first) = (&self.engine.definition.domain, few.unwrap_or(all));
        let has_kink =
            self.distribution.density.switches().iter().any(|switch| switch.mentions_any(&domain.parameters()));
        let search = |climb: &Climb<'_>| climb.search(&[], &hints_from(&first.rows, domain.covariates.len()));
        let from = |climb: &Climb<'_>, start: &[f64]| {
            climb.run(start).ok_or_else(|| {
                (climb.objective)(start)
                    .err()
                    .unwrap_or_else(|| Error::outside("the start must be strictly inside the ranges"))
            })
        };
        let guess = few
            .filter(|_| self.start.is_none())
            .map(|few| self.climbing(likelihood, few, &few.design, search))
            .transpose()?;
        self.climbing(likelihood, all, &first.design, |climb| {
            let mut summit = match (self.start, guess.filter(|guess| guess.ending != Ending::Escaping)) {
                (Some(start), _) => from(climb, start)?,
                (_, Some(guess)) => from(climb, &guess.point).or_else(|_| search(climb))?,
                _ => search(climb)?,
            };
            if has_kink && summit.ending != Ending::Converged {
                return Ok(climb.pin_down(&summit).unwrap_or(summit));
            }
            // A density that can gather on the one observed value runs out of digits before it runs out of height.
            let is_constant = |column: &std::borrow::Cow<'_, [f64]>| column.iter().all(|value| *value == column[0]);
            let is_continuous = self.distribution.variables.iter().all(|variable| !variable.is_discrete);
            if summit.ending == Ending::Stuck && is_continuous && all.rows.columns.iter().all(is_constant) {
                summit.ending = Ending::Escaping;
            }
            if summit.ending == Ending::Stuck && all.rows.count <= MAX_PRECISE_ROWS {
                let objective = |point: &[f64]| likelihood.eval_precisely(point, &all.rows, &all.design);
                let precise = Climb { objective: &objective, ..*climb }.run_for(25, &summit.point);
                return Ok(precise.filter(|own| own.ending != Ending::Stuck).unwrap_or(summit));
            }
            for _ in 0..5 {
                match (summit.ending == Ending::Converged).then(|| climb.flattest(&summit.point)).flatten() {
                    Some((bend, start)) if bend > 5e-5 => summit = from(climb, &start)?,
                    Some((bend, _)) if bend > -1e-7 && !has_kink => summit.ending = Ending::Level,
                    _ => break,
                }
            }
            Ok(summit)
        })
    }

    /// Solves ∇(log-likelihood) = g·bias by scoring steps, and near the root by Newton's.
    fn firth(&self, climb: &Climb<'_>, all: &Sample<'_>, mut point: Vec<f64>) -> Result<Vec<f64>> {
        let n = climb.domain.dimension;
        // The scoring step, its length, and the metric.
        let scoring = |point: &[f64]| {
            let (gradient, metric) = (climb.at(point)?.1, rough_metric(self.engine, point, Some(&all.design)).ok()?);
            let step = damped_solve(&metric, &gradient, 0.0)?
                - self.engine.bias(&Point::new(point), &all.design).ok()? / all.rows.total();
            Some((step.dot(&(&metric * &step)).sqrt(), step, metric))
        };
        let moved = |point: &[f64], step: DVector<f64>| {
            climb
                .domain
                .wrapped(point.iter().enumerate().map(|(k, value)| value + step.get(k).unwrap_or(&0.0)).collect())
        };
        self.engine.bias(&Point::new(&point[..]), &all.design)?;
        for _ in 0..MAX_FIRTH_STEPS {
            let Some((length, step, metric)) = scoring(&point) else { break };
            if length < 1e-10 {
                // Near a boundary every step is short in the metric, but not beside the distance that is left.
                let is_small = |(k, stretch): (usize, Stretch)| {
                    stretch.is_none() || step[k].abs() < 1e-4 * stretch.jet(stretch.inverse(point[k]))[1]
                };
                if climb.domain.stretches().into_iter().take(n).enumerate().all(is_small) {
                    return Ok(point);
                }
                return Err(Error::nonexistent("Firth's estimate does not exist: it would lie on a boundary"));
            }
            let slope = |k: usize| {
                let nudge = DVector::from_fn(n, |axis, _| if axis == k { 1e-6 / metric[(k, k)].sqrt() } else { 0.0 });
                Some((&step - scoring(&moved(&point, nudge.clone()))?.1) / nudge[k])
            };
            let newton = || DMatrix::from_columns(&(0..n).map(slope).collect::<Option<Vec<_>>>()?).lu().solve(&step);
            let quick = (length < 0.1)
                .then(newton)
                .flatten()
                .map(|step| moved(&point, step))
                .filter(|trial| scoring(trial).is_some_and(|next| next.0 < 0.5 * length));
            let mut damped = (0..30).map(|k| moved(&point, &step * (0.5f64.powi(k) * (0.5 / length).min(0.8))));
            let Some(next) = quick.or_else(|| damped.find(|trial| scoring(trial).is_some())) else { break };
            point = next;
        }
        Err(Error::not_computed("Firth's estimate did not converge: it may lie on a boundary, or not exist"))
    }

    pub(crate) fn run(&self) -> Result<Fit> {
        let (domain, n) = (&self.engine.definition.domain, self.engine.definition.domain.dimension);
        let typical =
            self.start.map_or_else(|| domain.sample(&mut Random::new(1), 1.0), |start| Ok(Point::new(start)))?;
        if let (None, Some(constant)) = (self.start, domain.symbols.get(n)) {
            return Err(Error::input(format!("the constant `{}` has no value", constant.name))
                .with_hint(format!("give it with `--fix {}=VALUE`", constant.name)));
        }
        domain.check(&typical)?;
        let likelihood = Likelihood::new(domain, self.distribution)?;
        likelihood.check_support(domain, self.distribution, &typical.values, self.data)?;
        let (all, few) = self.samples(&likelihood)?;
        let first_row = Design { rows: all.design.rows[..1].to_vec() };
        self.engine
            .check_soundness(&Query { design: Some(&first_row), ..Query::new(&[], &typical) })
            .or_else(|error| if error.kind() == ErrorKind::DoesNotExist { Err(error) } else { Ok(()) })?;
        let summit = self.maximise(&likelihood, &all, few.as_ref())?;
        let (point, value) = match self.is_firth {
            false => summit.into_maximum(domain, "the likelihood").map(|summit| (summit.point, summit.value)).map_err(
                |error| {
                    if error.kind() == ErrorKind::NotComputed { error.with_hint("try `--start`") } else { error }
                },
            )?,
            true => self.climbing(&likelihood, &all, &all.design, |climb| {
                // Where there is no maximum, the search has run far out, so it starts again from the middle.
                let middle = || {
                    [vec![1e-3; n], typical.values[..n].to_vec()]
                        .map(|own| [&own[..], &typical.values[n..]].concat())
                        .into_iter()
                        .find(|point| climb.at(point).is_some())
                };
                let start =
                    if summit.ending == Ending::Converged { summit.point } else { middle().unwrap_or(summit.point) };
                let point = self.firth(climb, &all, start)?;
                Ok((point.clone(), (climb.objective)(&point)?.0))
            })?,
        };
        let (count, at) = (all.rows.total(), Point::new(&point[..]));
        let inverse = self.engine.values(
            &Query { design: Some(&all.design), ..Query::new(&[Part::Is(Quantity::InverseMetric)], &at) },
            Method::Auto,
        );
        let covariance = inverse
            .map_err(|error| error.in_context(format_args!("at the estimate {}", domain.describe(&point))))?
            .tensors[0]
            .map(|entry| entry / count);
        let bias = match self.engine.bias(&at, &all.design) {
            Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
            bias => bias.ok().map(|bias| bias.iter().map(|entry| entry / count).collect::<Vec<_>>()),
        };
        let corrected = bias.as_ref().filter(|_| !self.is_firth).map(|bias| {
            domain.wrapped(
                point
                    .iter()
                    .zip(bias.iter().chain(std::iter::repeat(&0.0)))
                    .map(|(value, bias)| value - bias)
                    .collect(),
            )
        });
        Ok(Fit {
            format: Version,
            parameters: domain.parameters().iter().map(ToString::to_string).collect(),
            estimate: point[..n].into(),
            standard_error: (0..n).map(|k| covariance[[k, k]].sqrt()).collect(),
            covariance: covariance.rows(),
            bias,
            corrected: corrected
                .filter(|point| domain.check(&Point::new(&point[..])).is_ok())
                .map(|point| point[..n].into()),
            log_likelihood: value * count,
            observations: count,
        })
    }
}
