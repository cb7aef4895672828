//! Maximum likelihood, with its Cramér–Rao errors, its bias, and Firth's estimate.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::ascent::{Climb, Ending, Summit, describe};
use super::budget::Budget;
use super::firth::Firth;
use super::likelihood::Likelihood;
use super::maximum::{Examiner, Frame, Maximum, PRECISE_BITS};
use super::search::hints;
use super::soundness::check_density;
use super::survey::{Frequency, Survey};
use crate::analysis::bias::bias;
use crate::data::Data;
use crate::data::Design;
use crate::data::rows::{Rows, Sloped};
use crate::data::summary::Summary;
use crate::definition::stored::Version;
use crate::definition::{Distribution, Domain, Point};
use crate::engine::{Engine, Method};
use crate::error::{Cause, Error, ErrorKind, Hint, Result};
use crate::geometry::{Part, Quantity, Query, Tensor};
use crate::numeric::Random;
use crate::real::{Big, Real};

/// Starts are searched on at most this many rows.
const SAMPLE: usize = 2000;
/// The most rows on which a stalled search is finished in raised precision.
const MAX_PRECISE_ROWS: usize = 100_000;
/// Above this bound on the gradient's rounding, the rounding itself is measured before all the rows are redone.
const NOTABLE_ROUNDING: f64 = 1e-9;
/// The columns from which starting values and landmarks are taken.
const HINTING_COLUMNS: usize = 3;
const CHECKED_POINTS: usize = 4;

/// A fitted model. Lists are in the order of the parameters.
///
/// The estimate is shown to be within 10⁻⁸ of a local maximum, as a length in the metric of one observation, before
/// it is rounded to doubles.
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

pub(super) fn rough_metric(
    engine: &Engine,
    point: &[f64],
    design: Option<&Design>,
) -> Result<DMatrix<f64>> {
    let point = Point::new(point);
    Ok(engine
        .values(
            &Query {
                design,
                is_rough: true,
                tolerance: 1e-5,
                ..Query::new(&[Part::METRIC], &point)
            },
            Method::Auto,
        )?
        .tensors[0]
        .matrix())
}

/// The distinct values of the first variables and covariates, in order.
fn landmarks(rows: &Rows<'_>, covariates: usize) -> Vec<f64> {
    let (covariates, variables) = rows.columns.split_at(covariates);
    let columns = variables.iter().chain(covariates).take(HINTING_COLUMNS);
    let mut values: Vec<f64> = columns.flat_map(|column| column.iter().copied()).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

fn hints_from(rows: &Rows<'_>, covariates: usize) -> Vec<f64> {
    let of_column = |column: &[f64]| {
        let mean_of = |value: &dyn Fn(f64) -> f64| {
            column
                .iter()
                .enumerate()
                .map(|(row, x)| value(*x) * rows.weight(row))
                .sum::<f64>()
                / rows.total()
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
    rows.columns[covariates..]
        .iter()
        .take(HINTING_COLUMNS)
        .flat_map(|column| of_column(column))
        .collect()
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

/// The mean log-likelihood of one sample.
struct Objective<'a> {
    data: &'a Data,
    likelihood: &'a Likelihood,
    sample: &'a Sample<'a>,
    summary: Option<Summary>,
}

impl Objective<'_> {
    fn eval(&self, point: &[f64]) -> Result<Sloped> {
        let Sample {
            rows,
            design,
            origins,
        } = self.sample;
        let quick = self
            .summary
            .as_ref()
            .and_then(|summary| self.likelihood.eval_summary(point, summary, design));

        quick
            .unwrap_or_else(|| self.likelihood.eval(point, rows, design))
            .map_err(|error| match error.index() {
                Some(row) => Error::new(error.kind(), error.message()).in_context(
                    self.data
                        .origin(origins.as_ref().map_or(row, |origins| origins[row])),
                ),
                None => error,
            })
    }

    fn eval_precisely(&self, point: &[Big]) -> Result<Sloped> {
        self.likelihood
            .eval_precisely(point, &self.sample.rows, &self.sample.design)
    }

    /// The length of the error that double precision makes in the gradient. A bound allows for no cancelling between
    /// rows, so where it is notable the error is measured on `few` of them.
    fn rounding(&self, point: &[f64], frame: &Frame, few: Option<&Self>) -> f64 {
        let bound = frame.greatest_length(&self.likelihood.rounding(
            point,
            &self.sample.rows,
            self.summary.as_ref(),
        ));
        let measured = |few: &Self| {
            let exact: Vec<Big> = point.iter().copied().map(Big::exact).collect();
            let (_, precise) = Big::with_bits(PRECISE_BITS, || few.eval_precisely(&exact)).ok()?;
            Some(frame.length(&(few.eval(point).ok()?.1 - precise)))
        };
        if bound > NOTABLE_ROUNDING {
            few.and_then(measured).unwrap_or(bound)
        } else {
            bound
        }
    }
}

impl<'a> Fitting<'a> {
    fn domain(&self) -> &'a Domain {
        &self.engine.definition.domain
    }

    /// All the rows that have weight, and a seeded sample of them if they are many.
    fn samples(&self, likelihood: &Likelihood) -> Result<(Sample<'a>, Option<Sample<'a>>)> {
        let (mut rows, covariates) = (
            Rows::new(self.data, &likelihood.columns)?,
            self.engine.definition.domain.covariates.len(),
        );
        let weights = self
            .weights
            .map(|name| self.data.column(name))
            .transpose()?;
        rows.weights = weights.map(Into::into);
        if let Some(row) =
            weights.and_then(|weights| weights.iter().position(|weight| *weight < 0.0))
        {
            return Err(Error::input(format!(
                "{} has a negative weight",
                self.data.origin(row)
            )));
        }
        let choose = |origins: Vec<usize>| {
            let rows = rows.select(&origins);
            Sample {
                design: rows.design(covariates),
                rows,
                origins: Some(origins),
            }
        };
        let weighty = weights
            .filter(|weights| weights.contains(&0.0))
            .map(|weights| {
                (0..weights.len())
                    .filter(|row| weights[*row] > 0.0)
                    .collect::<Vec<_>>()
            });
        let (count, mut random) = (
            weighty.as_ref().map_or(rows.count, Vec::len),
            Random::new(9),
        );
        if count == 0 {
            return Err(Error::input("every weight is zero"));
        }
        let drawn = (0..SAMPLE)
            .map(|_| random.index(count))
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

    fn objective<'b>(
        &'b self,
        likelihood: &'b Likelihood,
        sample: &'b Sample<'b>,
    ) -> Objective<'b> {
        Objective {
            data: self.data,
            likelihood,
            sample,
            summary: likelihood.summary(self.domain(), &sample.rows),
        }
    }

    /// The metric is the mean over `design`.
    fn climbing<T>(
        &self,
        objective: &Objective<'_>,
        design: &Design,
        work: impl FnOnce(&Climb<'_>) -> T,
    ) -> T {
        work(&Climb {
            domain: self.domain(),
            objective: &|point| objective.eval(point),
            metric: &|point| rough_metric(self.engine, point, Some(design)),
            budget: &Budget::for_unknowns(self.domain().dimension),
        })
    }

    /// The best end of the climbs on one sample, from the start or from a search.
    fn explore(&self, objective: &Objective<'_>) -> Result<Summit> {
        let Sample { rows, design, .. } = objective.sample;
        let covariates = self.domain().covariates.len();

        self.climbing(objective, design, |climb| {
            if let Some(start) = self.start {
                let outside = || Error::outside("the start must be strictly inside the ranges");
                return climb
                    .run(start)
                    .ok_or_else(|| objective.eval(start).err().unwrap_or_else(outside));
            }

            let searched = climb.search(&hints_from(rows, covariates))?;
            let columns = &objective.likelihood.columns;
            let frequencies =
                &Frequency::all(self.domain(), &self.distribution.density, columns, rows);
            Survey {
                climb,
                frequencies,
                landmarks: &landmarks(rows, covariates),
            }
            .after_search(searched)
        })
    }

    /// The maximum over `all` the rows, or where the search for it ended. It is first sought on `few`.
    fn maximise(
        &self,
        all: &Objective<'_>,
        few: Option<&Objective<'_>>,
    ) -> Result<std::result::Result<Maximum, Summit>> {
        let first = few.unwrap_or(all);
        let design = &first.sample.design;
        let guess = self.explore(first)?;

        let summit = if few.is_none() {
            guess
        } else {
            let start = if guess.ending == Ending::Escaping {
                self.start
            } else {
                Some(&guess.point[..])
            };
            match start.and_then(|start| self.climbing(all, design, |climb| climb.run(start))) {
                Some(summit) => summit,
                None if self.start.is_some() => self.explore(all)?,
                None => {
                    let hints = hints_from(&first.sample.rows, self.domain().covariates.len());
                    self.climbing(all, design, |climb| climb.search(&hints))?
                        .best
                }
            }
        };

        let parameters = self.domain().parameters();
        let confirm = |design: &Design, summit: Summit| {
            self.climbing(all, design, |climb| {
                let examiner = Examiner {
                    climb,
                    precise: &|point| all.eval_precisely(point),
                    rounding: &|point, frame| all.rounding(point, frame, few),
                    has_kink: self
                        .distribution
                        .density
                        .switches()
                        .iter()
                        .any(|switch| switch.mentions_any(&parameters)),
                    may_climb_precisely: all.sample.rows.count <= MAX_PRECISE_ROWS,
                };
                examiner.confirm(summit)
            })
        };
        // A sample can miss the only rows that tell of some parameter.
        let has_more_rows = all.sample.design.rows.len() > design.rows.len();
        Ok(confirm(design, summit).or_else(|summit| {
            let again = has_more_rows
                .then(|| self.climbing(all, &all.sample.design, |climb| climb.run(&summit.point)));
            again
                .flatten()
                .map_or(Err(summit), |summit| confirm(&all.sample.design, summit))
        }))
    }

    /// Checks the density at the rows with extreme covariates. The estimate is checked at all the rows.
    fn check_density_at_extremes(&self, point: &Point, rows: &Rows<'_>) -> Result<()> {
        let covariates = self.domain().covariates.len();
        let design = rows
            .select(&rows.extremes(covariates, 1))
            .design(covariates);
        design.rows.iter().try_for_each(|row| {
            check_density(
                self.engine,
                point,
                Some(&Design {
                    rows: vec![row.clone()],
                    ..design
                }),
            )
        })
    }

    /// Refuses a density that is not one at any of a few seeded points. One alone may lie where the model was never
    /// meant to be used, as where a linear rate is negative.
    fn check_density_somewhere(&self, rows: &Rows<'_>) -> Result<()> {
        let mut random = Random::new(1);
        let mut check =
            || self.check_density_at_extremes(&self.domain().sample(&mut random, 1.0)?, rows);
        check().or_else(|error| {
            if (1..CHECKED_POINTS).any(|_| check().is_ok()) {
                Ok(())
            } else {
                Err(error)
            }
        })
    }

    /// Why a search that ended at `summit` gave no estimate.
    fn refusal(&self, summit: &Summit, design: &Design) -> Error {
        let point = Point::new(&summit.point[..]);
        if summit.ending == Ending::Converged
            && let Err(error) = self.inverse_metric(&point, design)
            && error.cause() == Some(Cause::Singular)
        {
            let message = format!(
                "no maximum was found: the search ended near {}, and {}",
                describe(self.domain(), &summit.point),
                error.message()
            );
            return Error::not_computed(message)
                .with_hint("fix a parameter that is redundant")
                .or_hint(Hint::GiveStart);
        }
        if summit.ending == Ending::Stuck
            && let Err(error) = rough_metric(self.engine, &summit.point, Some(design))
        {
            let place = describe(self.domain(), &summit.point);
            let message = format!(
                "no maximum was found: the search did not converge near {place}, where {}",
                error.message()
            );
            return Error::not_computed(message).with_hint(Hint::GiveStart);
        }
        summit
            .refusal(self.domain(), "the likelihood")
            .with_hint(Hint::GiveStart)
    }

    fn inverse_metric(&self, point: &Point, design: &Design) -> Result<Tensor<f64>> {
        let query = Query {
            design: Some(design),
            ..Query::new(&[Part::Is(Quantity::InverseMetric)], point)
        };
        Ok(self
            .engine
            .values(&query, Method::Auto)?
            .tensors
            .swap_remove(0))
    }

    /// Firth's estimate, from the maximum if there is one, and otherwise from the middle of the model.
    fn firth(
        &self,
        all: &Objective<'_>,
        maximum: Option<Maximum>,
        typical: &[f64],
    ) -> Result<Maximum> {
        let design = &all.sample.design;
        let n = self.domain().dimension;

        self.climbing(all, design, |climb| {
            let near_origin = [&vec![1e-3; n], &typical[n..]].concat();
            let start = match maximum {
                Some(maximum) => maximum.point,
                None if climb.at(&near_origin).is_some() => near_origin,
                None => typical.into(),
            };
            let point = Firth {
                engine: self.engine,
                climb,
                design,
                observations: all.sample.rows.total(),
            }
            .solve(start)?;
            Ok(Maximum {
                value: all.eval(&point)?.0,
                point,
                residue: Vec::new(),
            })
        })
    }

    /// A seeded point, with the constants of the start.
    fn typical_point(&self) -> Result<Point> {
        let domain = self.domain();
        let Some(start) = self.start else {
            return match domain.symbols.get(domain.dimension) {
                Some(constant) => Err(Error::input(format!(
                    "the constant `{}` has no value",
                    constant.name
                ))
                .with_hint(Hint::GiveValue(constant.name.to_string()))),
                None => domain.sample(&mut Random::new(1), 1.0),
            };
        };
        domain.check(&Point::new(start)).map(|_| Point::new(start))
    }

    pub(crate) fn run(&self) -> Result<Fit> {
        let domain = self.domain();
        let typical = self.typical_point()?;
        let likelihood = Likelihood::new(domain, self.distribution)?;
        likelihood.check_support(domain, self.distribution, &typical.values, self.data)?;

        let (all, few) = self.samples(&likelihood)?;
        let rows = &few.as_ref().unwrap_or(&all).rows;
        match self.start {
            Some(_) => self.check_density_at_extremes(&typical, rows)?,
            None => self.check_density_somewhere(rows)?,
        }

        let objective = self.objective(&likelihood, &all);
        let found = self.maximise(
            &objective,
            few.as_ref()
                .map(|few| self.objective(&likelihood, few))
                .as_ref(),
        )?;
        let maximum = match found {
            found if self.is_firth => self.firth(&objective, found.ok(), &typical.values)?,
            Ok(maximum) => maximum,
            Err(summit) => {
                // A start such as sigma = 1 can hide a missing factor.
                if self.start.is_some() && domain.symbols.len() == domain.dimension {
                    self.check_density_somewhere(rows)?;
                }
                return Err(self.refusal(&summit, &all.design));
            }
        };
        self.report(maximum, &all)
    }

    fn report(&self, Maximum { point, value, .. }: Maximum, all: &Sample<'_>) -> Result<Fit> {
        let domain = self.domain();
        let n = domain.dimension;
        let count = all.rows.total();
        let at = Point::new(&point[..]);

        let covariance = self
            .inverse_metric(&at, &all.design)
            .map_err(|error| {
                error.in_context(format_args!("at the estimate {}", domain.describe(&point)))
            })?
            .map(|entry| entry / count);
        let bias = match bias(self.engine, &at, &all.design) {
            Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
            bias => bias
                .ok()
                .map(|bias| bias.iter().map(|entry| entry / count).collect::<Vec<_>>()),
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
            parameters: domain
                .parameters()
                .iter()
                .map(ToString::to_string)
                .collect(),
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
