//! From a request to the [`Space`] in which its path is computed.

use super::bounds::{Bounds, Entry};
use super::chart::Chart;
use super::sampler::{Digits, PARTS, Sampler};
use super::space::{Connection, Quality, Space};
use super::value::Value;
use crate::definition::{Point, Source};
use crate::engine::{Method, Request};
use crate::error::{ErrorKind, Result};
use crate::expr::Expr;
use crate::geometry::Part;

/// A parameter that is this many times its change along a path has lost digits that a narrow feature may need.
const FAR_FROM_ZERO: f64 = 30.0;
/// Such a path is first tried in doubles, with one part in this many of the work.
const TRIAL_DIVISOR: u64 = 4;

/// What is known beforehand of where a path goes.
#[derive(Clone, Copy)]
pub(super) enum Heading<'a> {
    To(&'a Point),
    /// It leaves with this velocity.
    Along(&'a [f64]),
}

impl<'a> Heading<'a> {
    fn end(self) -> Option<&'a Point> {
        match self {
            Self::To(end) => Some(end),
            Self::Along(_) => None,
        }
    }

    /// Whether some parameter of `start` will change by only a small share of itself.
    fn is_far_from_zero(self, start: &Point) -> bool {
        let is_far =
            |value: f64, change: f64| change != 0.0 && value.abs() > FAR_FROM_ZERO * change.abs();
        let values = start.values.iter().copied();
        match self {
            Self::To(end) => values
                .zip(&end.values)
                .any(|(from, to)| is_far(from, to - from)),
            Self::Along(velocity) => values.zip(velocity).any(|(from, rate)| is_far(from, *rate)),
        }
    }
}

/// Does `task` in the chart whose origin is the point of `start`.
pub(super) fn in_space<T>(
    start: &Request,
    heading: Heading<'_>,
    task: impl Fn(&Space<'_>) -> Result<T>,
) -> Result<T> {
    let definition = &start.engines.engine().definition;
    let mut sampler = Sampler::new(start, heading.end())?;
    let origin = Value::all_of(&start.point);
    let end = heading.end().map(Value::all_of);
    let chart = Chart::new(&definition.domain, &origin, end.as_deref())?;
    let entries = closed_forms(start);
    let bounds = Bounds::new(definition, entries, &start.point, start.design.as_ref());

    let run = |sampler: &Sampler<'_>| {
        task(&Space {
            chart: &chart,
            connection: sampler,
            quality: Quality::Full,
            bounds: &bounds,
            work: &sampler.work,
        })
    };

    // Rounding that does not matter at the ends may do so between them.
    if sampler.rounds() && !sampler.is_costly() && heading.is_far_from_zero(&start.point) {
        let steps = sampler.work.left() / TRIAL_DIVISOR;
        match sampler.work.within(steps, || run(&sampler)) {
            Err(error) if error.kind() == ErrorKind::NotComputed => sampler.digits = Digits::Exact,
            result => return result,
        }
    }
    sampler.work.within(sampler.work.left(), || run(&sampler))
}

/// The entries of the metric and, unless α is 0, of the cubic tensor, if all are known in closed form.
fn closed_forms(request: &Request) -> Option<Vec<Entry>> {
    let engine = request.engines.engine();
    let domain = request.engines.domain();
    let indices = |part: Part| part.shape().distinct(domain.dimension);

    if let Source::Metric(rows) = &engine.definition.source {
        let entries = indices(Part::METRIC).map(|indices| Entry {
            formula: rows[indices[0]][indices[1]].clone(),
            indices,
        });
        return Some(entries.collect());
    }
    if request.method == Method::Numeric || !domain.covariates.is_empty() {
        return None;
    }

    let derived = |part: Part, among: &[Part], alpha: &Expr| -> Option<Vec<Entry>> {
        let formulas = engine.formulas(among, alpha).ok()?.entries(&[part])?;
        let pairs = indices(part).zip(formulas);
        let entries = pairs.map(|(indices, formula)| Entry { indices, formula });
        Some(entries.collect())
    };

    // The sampler's kernel has derived these parts already.
    let mut entries = derived(Part::METRIC, &PARTS, &request.alpha)?;
    if !request.alpha.is_zero() {
        entries.extend(derived(Part::CUBIC, &[Part::CUBIC], &0.into())?);
    }
    Some(entries)
}
