//! The search for the maximum of a likelihood, which does as much as it can on a subsample.

use super::result::inverse_metric;
use super::sample::SampleLikelihood;
use crate::data::Design;
use crate::definition::{Distribution, Domain, Point};
use crate::engine::Engine;
use crate::error::{Cause, Error, Hint, Result};
use crate::inference::maximum::{
    Candidate, Frequency, Maximum, Objective, Scan, SecondOrderTest, multistart,
};
use crate::inference::optimiser::Ending;
use crate::inference::point::{describe, rough_metric};
use crate::inference::work::SearchLimit;

/// The most rows on which a stalled ascent is finished in raised precision. Each pass over them takes about a second.
const MAX_PRECISE_ROWS: usize = 100_000;

/// A maximum, or else the candidate at which the search for one ended.
pub(super) type Found = std::result::Result<Maximum, Candidate>;

/// The search of one fit.
pub(super) struct Search<'a> {
    pub engine: &'a Engine,
    pub distribution: &'a Distribution,
    pub whole: SampleLikelihood<'a>,
    pub subsample: Option<SampleLikelihood<'a>>,
    /// The user's start, which takes the place of a multistart search and a scan.
    pub start: Option<&'a [f64]>,
    /// The limit on work. Each stage of the search gets the whole of it afresh.
    pub limit: SearchLimit,
}

impl Search<'_> {
    fn domain(&self) -> &Domain {
        &self.engine.definition.domain
    }

    /// Does one stage of the search on `likelihood`, with the metric averaged over `design`.
    pub(super) fn stage<T>(
        &self,
        likelihood: &SampleLikelihood<'_>,
        design: &Design,
        work: impl FnOnce(&Objective<'_>) -> T,
    ) -> T {
        work(&Objective {
            domain: self.domain(),
            function: &|point| likelihood.eval(point),
            metric: &|point| {
                let is_dear = self.distribution.is_nested() && !self.distribution.normalize;
                let by_scores = is_dear.then(|| likelihood.score_products(point)).flatten();
                by_scores.map_or_else(|| rough_metric(self.engine, point, Some(design)), Ok)
            },
            limit: &self.limit.renewed(),
        })
    }

    /// The maximum on all the rows.
    pub(super) fn run(&self) -> Result<Found> {
        let smallest = self.subsample.as_ref().unwrap_or(&self.whole);
        let mut candidate = self.explore(smallest)?;
        if let Some(subsample) = &self.subsample {
            candidate = self.carry_to_whole(&candidate, subsample)?;
        }

        let design = &smallest.sample.design;
        let candidate = match self.confirm(candidate, design) {
            Ok(maximum) => return Ok(Ok(maximum)),
            Err(candidate) => candidate,
        };

        // The metric so far was that of the subsample, which can miss the only rows that tell of some parameter.
        let whole_design = &self.whole.sample.design;
        if whole_design.rows.len() > design.rows.len()
            && let Some(again) = self.ascend_whole(&candidate.point, whole_design)
        {
            return Ok(self.confirm(again, whole_design));
        }
        Ok(Err(candidate))
    }

    /// The best candidate on one sample: the end of the ascent from the user's start, or else the best of many.
    fn explore(&self, likelihood: &SampleLikelihood<'_>) -> Result<Candidate> {
        let sample = likelihood.sample;

        self.stage(likelihood, &sample.design, |objective| {
            if let Some(start) = self.start {
                return ascend_from_given(objective, start);
            }

            let ascents = multistart(objective, &sample.guesses())?;
            let density = &self.distribution.density;
            let columns = &likelihood.likelihood.columns;
            let scan = Scan {
                objective,
                frequencies: &Frequency::all(self.domain(), density, columns, &sample.rows),
                locations: &sample.locations(),
            };
            scan.improve(ascents)
        })
    }

    fn ascend_whole(&self, start: &[f64], design: &Design) -> Option<Candidate> {
        self.stage(&self.whole, design, |objective| objective.ascend(start))
    }

    /// A candidate on all the rows, from the `rough` one on the subsample.
    fn carry_to_whole(
        &self,
        rough: &Candidate,
        subsample: &SampleLikelihood<'_>,
    ) -> Result<Candidate> {
        // The subsample may have no maximum where the whole has one, and its escape is then no place to start.
        let design = &subsample.sample.design;
        let start = match rough.ending {
            Ending::Escaping => self.start,
            Ending::Converged | Ending::Stalled => Some(&rough.point[..]),
        };
        if let Some(candidate) = start.and_then(|start| self.ascend_whole(start, design)) {
            return Ok(candidate);
        }

        if self.start.is_some() {
            return self.explore(&self.whole);
        }
        let guesses = subsample.sample.guesses();
        let ascents = self.stage(&self.whole, design, |own| multistart(own, &guesses))?;
        Ok(ascents.best)
    }

    /// Tests a candidate on all the rows, with the metric averaged over `design`.
    fn confirm(&self, candidate: Candidate, design: &Design) -> Found {
        let parameters = self.domain().parameters();
        let switches = self.distribution.density.switches();
        let subsample = self.subsample.as_ref();

        self.stage(&self.whole, design, |objective| {
            let test = SecondOrderTest {
                objective,
                precise: &|point| self.whole.eval_precisely(point),
                gradient_error: &|point, frame| self.whole.gradient_error(point, frame, subsample),
                has_kink: switches.iter().any(|own| own.mentions_any(&parameters)),
                may_ascend_precisely: self.whole.sample.rows.count <= MAX_PRECISE_ROWS,
            };
            test.confirm(candidate)
        })
    }

    /// Why a search that ended at `candidate` gave no estimate.
    pub(super) fn refusal(&self, candidate: &Candidate) -> Error {
        let design = &self.whole.sample.design;
        let point = &candidate.point[..];
        let place = describe(self.domain(), point);

        if candidate.ending == Ending::Converged
            && let Err(error) = inverse_metric(self.engine, &Point::new(point), design)
            && error.cause() == Some(Cause::Singular)
        {
            let cause = error.message();
            let message =
                format!("no maximum was found: the search ended near {place}, and {cause}");
            return Error::not_computed(message)
                .with_hint("fix a parameter that is redundant")
                .or_hint(Hint::GiveStart);
        }

        if candidate.ending == Ending::Stalled
            && let Err(error) = rough_metric(self.engine, point, Some(design))
        {
            if error.cause() == Some(Cause::Diverges) {
                let message = format!(
                    "the search ended near {place}, where the Fisher information is infinite, \
                     so an estimate there has no standard error"
                );
                return Error::not_computed(message).with_hint(Hint::GiveStart);
            }

            let cause = error.message();
            let message = format!(
                "no maximum was found: the search did not converge near {place}, where {cause}"
            );
            return Error::not_computed(message).with_hint(Hint::GiveStart);
        }

        let refusal = candidate.refusal(self.domain(), "the likelihood");
        refusal.with_hint(Hint::GiveStart)
    }
}

/// The ascent from a start that the user gave, or what is wrong with that start.
fn ascend_from_given(objective: &Objective<'_>, start: &[f64]) -> Result<Candidate> {
    if let Some(candidate) = objective.ascend(start) {
        return Ok(candidate);
    }

    (objective.function)(start)?;
    Err(Error::outside(
        "the start must be strictly inside the ranges",
    ))
}
