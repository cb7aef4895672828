//! The densities at equal steps along a geodesic.

use super::figure::{Axis, CURVE_STEPS, Line, Place};
use super::ink::Ink;
use super::range::Range;
use super::view::View;
use super::{svg, text};
use crate::budget::{self, Stage, Task};
use crate::definition::{Distribution, Domain, Point, Variable};
use crate::engine::Request;
use crate::error::{Error, Result};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::paths;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The steps along the geodesic. It is even, so that one density is at t = 0.5.
const TIME_STEPS: usize = 6;
/// The steps along the variable. One range must serve densities of different widths.
const VARIABLE_STEPS: usize = 3 * CURVE_STEPS;
/// The shade at t = 1. The ramp's own end is too pale for a line.
const LAST_SHADE: f64 = 0.9;
/// The share of the highest density that is left clear above it.
const MARGIN: f64 = 0.08;
/// So many steps at each end do not count towards that, so that a density that is infinite there leaves room for the
/// rest.
const END_STEPS: usize = 4;

/// A density's mass is searched at these logarithms of the distance from each landmark, ten to a factor of e.
const LOG_DISTANCES: Range = Range::new(-14.0, 14.0);
const DISTANCES: usize = 280;
/// A value beyond this is no landmark, since the sums of the search could overflow.
const HUGE: f64 = 1e200;
/// The share of the mass that is left out of each tail.
const TAIL: f64 = 0.001;
/// A heavy tail is cut sooner, this many interquartile ranges beyond the quartile.
const FENCE: f64 = 4.0;

pub(crate) fn draw(view: &View, from: &Request, to: &Point) -> Result<String> {
    let domain = view.domain();
    let (_, distribution) = view.engines.distribution("a plot of densities")?;
    let variable = match distribution.variables.as_slice() {
        [variable] if domain.covariates.is_empty() => variable,
        _ => {
            return Err(Error::input(
                "densities are drawn for one variable, without covariates",
            ));
        }
    };

    view.check_model(from)?;
    let geodesic = paths::between(from, to)?;
    let family = Family::new(domain, distribution, variable)?;
    let constants = &from.point.values[domain.dimension..];

    let times: Vec<f64> = Range::UNIT.steps(TIME_STEPS).collect();
    let task = Task::begin(Stage::Evaluating, times.len() as u64);
    let mut members = Vec::new();
    let mut ends = Vec::new();
    for t in &times {
        budget::check()?;
        let member = family.member(&[&geodesic.point(*t), constants].concat())?;
        let bulk = member.bulk();
        ends.extend([bulk.low, bulk.high]);
        members.push(member);
        task.advance(1);
    }

    let mut figure = view.figure(format!("Along the geodesic with α = {}", from.alpha))?;
    figure.x = Axis::new(text::symbol(&variable.name), Range::around(ends, 0.0));
    for (t, member) in times.iter().zip(&members) {
        figure.lines.push(Line {
            places: member.graph(figure.x.range),
            ink: Ink::Shade(LAST_SHADE * t),
            label: matches!(t, 0.0 | 0.5 | 1.0).then(|| format!("t = {t}")),
        });
    }
    figure.y = height_axis(&figure.lines, variable);
    svg::render(&figure)
}

fn height_axis(lines: &[Line], variable: &Variable) -> Axis {
    let mut label = "density";
    let mut skipped = END_STEPS;
    if variable.is_discrete {
        label = "probability";
        skipped = 0;
    }

    let counted = skipped..=VARIABLE_STEPS - skipped;
    let places = lines.iter().flat_map(|line| &line.places[counted.clone()]);
    let range = Range::around(places.map(|place| place.y).chain([0.0]), MARGIN);
    Axis::new(label, range.with_zero_start())
}

/// A model's densities in one variable.
struct Family {
    /// It takes a point and then the variable.
    log_density: Tape,
    /// The ends of the support that are finite. Each takes a point.
    ends: [Option<Tape>; 2],
    normaliser: Option<Normaliser>,
    is_discrete: bool,
}

/// The density at one point.
struct Member<'a> {
    family: &'a Family,
    point: Vec<Ball>,
    support: Range,
    log_normaliser: f64,
}

impl Family {
    fn new(domain: &Domain, distribution: &Distribution, variable: &Variable) -> Result<Self> {
        let names = [domain.names(), distribution.names()].concat();
        let ends = variable.bounds.each_ref().map(|end| {
            let end = std::slice::from_ref(end.as_ref()?);
            Some(Tape::compile(end, &domain.names()))
        });
        let normaliser = if distribution.normalize {
            Some(Normaliser::new(domain, distribution, 0)?)
        } else {
            None
        };

        Ok(Self {
            log_density: Tape::compile(&[distribution.log_density()], &names),
            ends,
            normaliser,
            is_discrete: variable.is_discrete,
        })
    }

    fn member(&self, point: &[f64]) -> Result<Member<'_>> {
        let point: Vec<Ball> = point.iter().copied().map(Ball::exact).collect();
        let log_normaliser = match &self.normaliser {
            Some(normaliser) => normaliser.eval(&point)?[0].mid(),
            None => 0.0,
        };
        let [low, high] = self
            .ends
            .each_ref()
            .map(|end| Some(end.as_ref()?.eval(&point)[0].mid()));

        Ok(Member {
            family: self,
            support: Range::new(
                low.unwrap_or(f64::NEG_INFINITY),
                high.unwrap_or(f64::INFINITY),
            ),
            point,
            log_normaliser,
        })
    }

    /// The nearest value that the variable can take.
    fn nearest_value(&self, x: f64) -> f64 {
        if self.is_discrete { x.round() } else { x }
    }
}

impl Member<'_> {
    fn density(&self, x: f64) -> f64 {
        if !self.support.contains(x) {
            return 0.0;
        }
        let inputs = [&self.point[..], &[Ball::exact(x)]].concat();
        (self.family.log_density.eval(&inputs)[0].mid() - self.log_normaliser).exp()
    }

    fn graph(&self, range: Range) -> Vec<Place> {
        let place = |x: f64| {
            let x = self.family.nearest_value(x);
            let y = self.density(x);
            Place { x, y }
        };
        range.steps(VARIABLE_STEPS).map(place).collect()
    }

    /// Values of the variable at all scales about each landmark: zero, the ends of the support and the parameters.
    fn search_places(&self) -> Vec<f64> {
        let parameters = self.point.iter().map(Ball::mid);
        let landmarks = parameters.chain([0.0, self.support.low, self.support.high]);

        let mut places = Vec::new();
        for landmark in landmarks.filter(|landmark| landmark.abs() < HUGE) {
            for distance in LOG_DISTANCES.centres(DISTANCES).map(f64::exp) {
                let sides = [landmark - distance, landmark + distance];
                places.extend(sides.map(|x| self.family.nearest_value(x)));
            }
        }
        places.sort_by(f64::total_cmp);
        places.dedup();
        places
    }

    /// The range on which the density is worth drawing, from the quantiles of a Riemann sum.
    fn bulk(&self) -> Range {
        let places = self.search_places();
        let mut masses_before = Vec::with_capacity(places.len());
        let mut mass = 0.0;
        for ends in places.windows(2) {
            masses_before.push(mass);
            let height = self.density(ends[0]);
            if height.is_finite() {
                mass += height * (ends[1] - ends[0]);
            }
        }

        // Each quantile is rounded away from the median.
        let total = masses_before[masses_before.len() - 1];
        let first_past = |share: f64| masses_before.partition_point(|mass| *mass < share * total);
        let lower = |share: f64| places[first_past(share).saturating_sub(1)];
        let upper = |share: f64| places[first_past(share)];

        let mut reach = FENCE * (upper(0.75) - lower(0.25));
        if self.family.is_discrete {
            reach += 1.0;
        }
        Range::new(
            lower(TAIL).max(lower(0.25) - reach),
            upper(1.0 - TAIL).min(upper(0.75) + reach),
        )
    }
}
