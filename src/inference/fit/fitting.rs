//! One fit from start to end: the checks, the search, and the result.

use super::firth::Firth;
use super::result::{Estimate, Estimator, Fit};
use super::sample::{Sample, SampleLikelihood, Samples};
use super::search::Search;
use crate::data::{Data, Design};
use crate::definition::{Distribution, Domain, Point};
use crate::engine::Engine;
use crate::error::{Error, Hint, Result};
use crate::inference::likelihood::Likelihood;
use crate::inference::maximum::Maximum;
use crate::inference::soundness::refuse_if_unsound;
use crate::inference::work::SearchLimit;
use crate::numeric::Random;

/// A density is refused only if it is unsound at each of this many seeded points. One alone may lie where the model was
/// never meant to be used, as where a linear rate is negative.
const CHECKED_POINTS: usize = 4;
/// Where there is no maximum, Firth's search starts with every parameter at this. A regression then gives each outcome
/// a fair chance, and a positive parameter is still inside its range.
const NEAR_ZERO: f64 = 1e-3;

/// What a fit is asked to do.
pub(crate) struct Fitting<'a> {
    /// The distribution's engine under KL, whose metric is the Fisher information.
    pub engine: &'a Engine,
    pub distribution: &'a Distribution,
    pub data: &'a Data,
    /// The name of the column of weights.
    pub weights: Option<&'a str>,
    /// The parameters and then the constants.
    pub start: Option<&'a [f64]>,
    pub estimator: Estimator,
}

impl Fitting<'_> {
    fn domain(&self) -> &Domain {
        &self.engine.definition.domain
    }

    pub(crate) fn run(&self) -> Result<Fit> {
        let domain = self.domain();
        let typical = self.typical_point()?;
        let likelihood = Likelihood::new(domain, self.distribution)?;
        likelihood.check_support(domain, self.distribution, &typical.values, self.data)?;

        let samples = Samples::new(domain, self.data, &likelihood.columns, self.weights)?;
        match self.start {
            Some(_) => self.check_density_at(&typical, samples.smallest())?,
            None => self.check_density_somewhere(samples.smallest())?,
        }

        let estimate = self.estimate(&likelihood, &samples, &typical.values)?;
        Fit::new(self.engine, &estimate, &samples.whole)
    }

    /// The start if there is one, and otherwise a seeded point.
    fn typical_point(&self) -> Result<Point> {
        let domain = self.domain();
        if let Some(start) = self.start {
            let start = Point::new(start);
            domain.check(&start)?;
            return Ok(start);
        }

        if let Some(constant) = domain.symbols.get(domain.dimension) {
            let name = constant.name.to_string();
            let error = Error::input(format!("the constant `{name}` has no value"));
            return Err(error.with_hint(Hint::GiveValue(name)));
        }
        domain.sample(&mut Random::new(1), 1.0)
    }

    fn estimate(
        &self,
        likelihood: &Likelihood,
        samples: &Samples<'_>,
        typical: &[f64],
    ) -> Result<Estimate> {
        let domain = self.domain();
        let on = |sample| SampleLikelihood::new(domain, likelihood, sample);
        let whole = on(&samples.whole);
        let search = Search {
            engine: self.engine,
            distribution: self.distribution,
            subsample: samples.subsample.as_ref().map(on),
            start: self.start,
            limit: SearchLimit::begin_costly(domain.dimension, whole.cost()),
            whole,
        };

        match (self.estimator, search.run()?) {
            (Estimator::Firth, found) => self.firth(&search, found.ok(), typical),
            (Estimator::MaximumLikelihood, Ok(maximum)) => Ok(Estimate {
                estimator: self.estimator,
                point: maximum.point,
                mean_log_likelihood: maximum.value,
            }),
            (Estimator::MaximumLikelihood, Err(candidate)) => {
                // A start such as sigma = 1 can hide a missing factor, which is the better explanation.
                let has_constants = domain.symbols.len() > domain.dimension;
                if self.start.is_some() && !has_constants {
                    self.check_density_somewhere(samples.smallest())?;
                }
                Err(search.refusal(&candidate))
            }
        }
    }

    /// Firth's estimate, from the `maximum` if there is one, and otherwise from the middle of the model.
    fn firth(
        &self,
        search: &Search<'_>,
        maximum: Option<Maximum>,
        typical: &[f64],
    ) -> Result<Estimate> {
        let sample = search.whole.sample;
        let mut near_origin = typical.to_vec();
        near_origin[..self.domain().dimension].fill(NEAR_ZERO);

        let point = search.stage(&search.whole, &sample.design, |objective| {
            let start = match maximum {
                Some(maximum) => maximum.point,
                None if objective.at(&near_origin).is_some() => near_origin,
                None => typical.into(),
            };
            let equation = Firth {
                engine: self.engine,
                objective,
                design: &sample.design,
                observations: sample.rows.total_weight(),
            };
            equation.solve(start)
        })?;

        Ok(Estimate {
            estimator: Estimator::Firth,
            mean_log_likelihood: search.whole.eval(&point)?.value,
            point,
        })
    }

    /// Checks the density at `point`, on the rows with extreme covariates. The estimate is checked on all the rows.
    fn check_density_at(&self, point: &Point, sample: &Sample<'_>) -> Result<()> {
        let covariates = self.domain().covariates.len();
        let extremes = sample.rows.select(&sample.rows.extremes(covariates, 1));
        let Design { rows, is_typed } = extremes.design(covariates)?;

        for row in rows {
            let rows = vec![row];
            refuse_if_unsound(self.engine, point, Some(&Design { rows, is_typed }))?;
        }
        Ok(())
    }

    /// Refuses a density that fails that check at all the [`CHECKED_POINTS`], with the error at the first.
    fn check_density_somewhere(&self, sample: &Sample<'_>) -> Result<()> {
        let mut random = Random::new(1);
        let mut check_next = || {
            let point = self.domain().sample(&mut random, 1.0)?;
            self.check_density_at(&point, sample)
        };

        let first = check_next();
        if first.is_err() && (1..CHECKED_POINTS).any(|_| check_next().is_ok()) {
            return Ok(());
        }
        first
    }
}
