//! The search for a geodesic between two points: which routes are open, and by which ways each is tried.

use nalgebra::DVector;

use super::chart::{Chart, Value};
use super::curve::{Curve, Pace, Path};
use super::element::{Element, Span};
use super::newton::{Newton, Relaxed, max_elements, unconverged};
use super::space::Space;
use crate::error::{Error, ErrorKind, Result};

/// Of the ways round the periodic coordinates, at most this many are compared, and the straightest are followed.
const MAX_WINDINGS: usize = 400;
const MAX_FOLLOWED: usize = 8;
/// The most stages by which the far end is approached, and the least share of the way that one may add.
const MAX_STAGES: usize = 150;
const LEAST_STAGE: f64 = 1e-5;
/// How often a geodesic is divided after an audit, and after how many times it is marched afresh.
const MAX_AUDITS: usize = 10;
const PATIENCE: usize = 4;
/// A guess longer than this starts as two elements.
const LONG: f64 = 3.0;
/// The share of its length that a polygon must gain at each pull, before each try at Newton's method.
const LEAST_GAINS: [f64; 3] = [1e-3, 1e-5, 1e-8];
/// A taut polygon may be shorter or longer than its geodesic by this factor.
const POLYGON_SLACK: f64 = 1.1;
/// The accuracy to which other paths are measured, and the factor by which they must then be shorter to count.
const RIVAL_ACCURACY: f64 = 1e-5;
const RIVAL_MARGIN: f64 = 1.001;
/// A path is worth measuring only if it seems shorter by this factor.
const ROUGH_MARGIN: f64 = 1.01;

/// Once a geodesic is known, other routes get this many steps of work, and twice what it took.
const OTHER_ROUTES: u64 = 15_000_000;

/// A chart, and the place of the far end in it.
pub(crate) struct Route {
    pub chart: Chart,
    pub end: DVector<f64>,
}

/// The place at each time along a curve that a route's geodesic is expected to follow.
type Guide<'a> = &'a dyn Fn(&Route, f64) -> DVector<f64>;

/// Which geodesic is sought.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// The shortest of Levi-Civita's, which may have been found from its other end.
    Shortest(Option<Guide<'a>>),
    /// One of another connection, which is a straight line if its affine coordinates are known.
    Any(Option<Guide<'a>>),
}

type Guess<'a> = &'a dyn Fn(f64) -> DVector<f64>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// Newton's method from the guess, which is fastest.
    Direct,
    /// From a polygon pulled taut.
    Shortening,
    /// As if the ends were conjugate.
    Damped,
    /// By marching from the start.
    Aiming,
    /// By moving the far end out in stages.
    Stages,
}

const FIRST_WAYS: [Way; 3] = [Way::Direct, Way::Shortening, Way::Damped];

/// What stood in the way, from the least telling to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Unconverged,
    Layer,
    Beaten,
    /// The model itself refused a place.
    Refused,
    Edge,
    NotSmooth,
}

/// A path that was seen on the way. A geodesic that is longer is not the shortest.
struct Rival {
    route: usize,
    curve: Curve,
    length: f64,
    is_measured: bool,
}

struct Search<'a> {
    space: Space<'a>,
    routes: &'a [Route],
    goal: Goal<'a>,
    best: Option<(usize, Curve)>,
    rivals: Vec<Rival>,
    obstacle: (Weight, Error),
}

impl Space<'_> {
    /// `guess` as a measured curve, over `spans` or as many more as its shape needs.
    fn trace(&self, guess: Guess<'_>, spans: &[Span]) -> Result<Curve> {
        let mut pending: Vec<Span> = spans.iter().rev().copied().collect();
        let mut elements = Vec::new();
        while let Some(span) = pending.pop() {
            let element = Element::through(span, |t| guess(t.min(1.0)));
            if self.is_wobbly(&element)
                && pending.len() + elements.len() < max_elements(element.base.len()) / 8
            {
                pending.extend(span.halves().into_iter().rev());
            } else {
                elements.push(element);
            }
        }
        self.measure(&mut elements).map(|()| Curve(elements))
    }

    /// `guess` in one element if that may do. Its middle node would fall on a pole or a kink that symmetry puts there.
    fn first_curve(&self, guess: Guess<'_>) -> Result<Curve> {
        let whole = (!self.chart.has_pole())
            .then(|| self.trace(guess, &[Span::WHOLE]).ok())
            .flatten();
        whole
            .filter(|curve| curve.length() < LONG)
            .map_or_else(|| self.trace(guess, &Span::WHOLE.halves()), Ok)
    }

    /// The straight line to `end`, not yet measured.
    fn line(&self, end: &DVector<f64>) -> Curve {
        Curve(Element::through(Span::WHOLE, |t| end * t).parts(&Span::WHOLE.halves()))
    }

    /// Where the straight line to `end` crosses its thinnest layer, if it crosses any.
    fn thinnest_layer(&self, end: &DVector<f64>) -> Result<Option<String>> {
        let mut line = self.line(end);
        self.measure(&mut line.0)?;

        let times = self.features(&line)?;
        let thinnest = times
            .windows(2)
            .min_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
        Ok(thinnest.map(|ends| self.chart.describe(&(end * ends[0]))))
    }

    /// Copies of `end` whole periods apart.
    fn windings(&self, end: &DVector<f64>) -> Vec<DVector<f64>> {
        let periods: Vec<(usize, f64)> = (0..end.len())
            .filter_map(|k| Some((k, self.chart.axes[k].period()?)))
            .collect();
        let turns: &[f64] = if periods.len() < 4 {
            &[1.0, -1.0, 2.0, -2.0, 3.0, -3.0]
        } else {
            &[1.0, -1.0]
        };

        let mut ends = vec![end.clone()];
        for (axis, period) in periods {
            for (index, turn) in
                (0..ends.len()).flat_map(|index| turns.iter().map(move |turn| (index, turn)))
            {
                if ends.len() < MAX_WINDINGS {
                    let mut end = ends[index].clone();
                    end[axis] += turn * period;
                    ends.push(end);
                }
            }
        }
        ends
    }

    /// The length of a straight line, roughly.
    fn straight_length(&self, end: &DVector<f64>) -> f64 {
        let mut line = self.line(end);
        self.roughened()
            .measure(&mut line.0)
            .map_or(f64::INFINITY, |()| line.length())
    }

    /// The ways round periodic coordinates and over poles, the straightest first.
    fn routes(&self, to: &[Value], goal: Goal<'_>) -> Result<Vec<Route>> {
        let end = self.chart.nearest_place(to)?;
        let periodic = self
            .chart
            .axes
            .iter()
            .filter(|axis| axis.period().is_some())
            .count();
        // Lengths are never negative, so their bits are in order. In single precision, rounding breaks no tie.
        let key =
            |space: &Space<'_>, end: &DVector<f64>| (space.straight_length(end) as f32).to_bits();

        let mut ends = vec![end.clone()];
        match goal {
            Goal::Any(_) => {}
            Goal::Shortest(_) if periodic == 0 => {}
            Goal::Shortest(_) if end.len() == 1 => {
                ends.extend(
                    self.chart.axes[0]
                        .period()
                        .map(|period| end.add_scalar(-period.copysign(end[0]))),
                );
            }
            Goal::Shortest(_) => {
                ends = self.windings(&end);
                ends.sort_by_cached_key(|end| key(self, end));
                ends.truncate(MAX_FOLLOWED.min(1 << periodic.min(8)));
            }
        }
        let mut routes: Vec<Route> = ends
            .into_iter()
            .map(|end| Route {
                chart: self.chart.clone(),
                end,
            })
            .collect();

        // A line passes a pole only if it turns by more than a right angle round it.
        let is_wide = |angle: usize| {
            self.chart.axes[angle]
                .period()
                .is_some_and(|period| end[angle].abs() > period / 4.0)
        };
        for chart in self.polar_charts(is_wide) {
            routes.push(Route {
                end: chart.nearest_place(to)?,
                chart,
            });
        }
        if routes.len() > 1 {
            routes.sort_by_cached_key(|route| key(&self.on(&route.chart), &route.end));
        }
        Ok(routes)
    }

    /// The geodesic from the chart's origin to the point `to`.
    pub(crate) fn connect(&self, to: &[Value], goal: Goal<'_>) -> Result<Path> {
        if self
            .chart
            .nearest_place(to)?
            .iter()
            .all(|offset| *offset == 0.0)
        {
            let curve = self.trace(&|_| self.origin(), &[Span::WHOLE])?;
            return Ok(Path {
                chart: self.chart.clone(),
                curve,
                pace: Pace::Own,
                is_exhaustive: true,
            });
        }

        let routes = self.routes(to, goal)?;
        if self.chart.dimension() == 1 && matches!(goal, Goal::Shortest(_)) {
            return self.shorter_line(&routes);
        }
        let obstacle = (Weight::Unconverged, unconverged());
        Search {
            space: self.on(self.chart),
            routes: &routes,
            goal,
            best: None,
            rivals: Vec::new(),
            obstacle,
        }
        .run()
    }

    /// With one parameter there is nowhere else to go, so a geodesic is a line covered at constant speed.
    fn shorter_line(&self, routes: &[Route]) -> Result<Path> {
        let measured = |route: &Route| self.measured(&self.line(&route.end), Newton::PATH.accuracy);
        let first = measured(&routes[0])?;
        let other = routes.get(1).map(measured).transpose();

        let is_exhaustive = other.is_ok();
        let curve = other
            .ok()
            .flatten()
            .filter(|other| other.length() < first.length())
            .unwrap_or(first);
        Ok(Path {
            chart: self.chart.clone(),
            curve,
            pace: Pace::ByLength,
            is_exhaustive,
        })
    }

    /// Moves the far end along `guess` in stages, each starting from the geodesic before it.
    fn by_stages(&self, guess: Guess<'_>, newton: Newton) -> Result<Relaxed> {
        let mut reached = 0.0;
        let mut stride = 0.25;
        let mut found: Option<Curve> = None;
        let mut obstacle = unconverged();

        for _ in 0..MAX_STAGES {
            let target = f64::min(reached + stride, 1.0);
            let start = found
                .clone()
                .map_or_else(|| self.trace(&|t| guess(t * target), &[Span::WHOLE]), Ok);
            match start.and_then(|start| self.relax(start, &guess(target), Newton::STAGE)) {
                Ok(relaxed) if target == 1.0 => {
                    return self.relax(relaxed.curve, &guess(1.0), newton);
                }
                Ok(relaxed) => {
                    stride = (target - reached) * 1.8;
                    reached = target;
                    found = Some(relaxed.curve);
                }
                Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
                Err(_) if self.work.left() == 0 => break,
                Err(error) => {
                    stride = (target - reached) / 3.0;
                    obstacle = error;
                }
            }
            if stride < LEAST_STAGE * reached {
                break;
            }
        }
        Err(obstacle)
    }

    /// Marches in the direction of `curve`, at the speed that its true length calls for.
    fn by_aiming(&self, curve: &Curve, end: &DVector<f64>, newton: Newton) -> Result<Relaxed> {
        let measured = self.roughened().measured(curve, RIVAL_ACCURACY)?;
        let velocity = measured.velocity(0.0) * (measured.length() / measured.speed(0.0));
        self.relax(self.roughened().aim(velocity, end)?, end, newton)
    }

    /// Refines a geodesic until nothing lies between its nodes.
    fn confirmed(
        &self,
        mut relaxed: Relaxed,
        end: &DVector<f64>,
        newton: Newton,
    ) -> Result<Relaxed> {
        for round in 0..MAX_AUDITS {
            let Some(finer) = self.divided(&relaxed.curve)? else {
                return Ok(relaxed);
            };
            let again = if round == PATIENCE {
                Err(unconverged())
            } else {
                self.work.within(self.work.left() / 4, || {
                    self.relax(finer.clone(), end, newton)
                })
            };
            relaxed = again.or_else(|_| self.by_aiming(&finer, end, newton))?;
        }
        Err(unconverged())
    }

    /// Gives a geodesic of the rough connection all its digits, and confirms it.
    fn finished(&self, rough: Relaxed, end: &DVector<f64>, newton: Newton) -> Result<Relaxed> {
        if !self.connection.is_costly() {
            return self.confirmed(self.relax(rough.curve, end, newton)?, end, newton);
        }
        self.work.finishing(|| {
            let near = self
                .roughened()
                .relax(rough.curve.clone(), end, newton)
                .unwrap_or(rough);
            self.confirmed(self.relax(near.curve, end, newton)?, end, newton)
        })
    }
}

impl<'a> Search<'a> {
    fn is_metric(&self) -> bool {
        matches!(self.goal, Goal::Shortest(_))
    }

    fn best_length(&self) -> f64 {
        self.best
            .as_ref()
            .map_or(f64::INFINITY, |best| best.1.length())
    }

    fn space_of(&self, route: usize) -> Space<'a> {
        self.space.on(&self.routes[route].chart)
    }

    fn note(&mut self, weight: Weight, error: Error) {
        if weight > self.obstacle.0
            || (weight == Weight::Unconverged && self.obstacle.1 == unconverged())
        {
            self.obstacle = (weight, error);
        }
    }

    fn add_rival(&mut self, route: usize, curve: Curve, length: f64) {
        if self.is_metric() {
            self.rivals.push(Rival {
                route,
                curve,
                length,
                is_measured: false,
            });
        }
    }

    /// Whether a path that was seen is shorter. One that seems so may only have stepped over a ridge.
    fn is_beaten(&mut self, length: f64) -> bool {
        self.rivals.sort_by(|a, b| a.length.total_cmp(&b.length));
        for index in 0..self.rivals.len() {
            let space = self.space_of(self.rivals[index].route).roughened();
            let rival = &mut self.rivals[index];
            if !rival.is_measured && ROUGH_MARGIN * rival.length < length {
                let measured = space.work.besides(space.work.whole() / 4, || {
                    space.measured(&rival.curve, RIVAL_ACCURACY)
                });
                rival.length = measured.map_or(f64::INFINITY, |curve| curve.length());
                rival.is_measured = true;
            }
            if rival.is_measured && RIVAL_MARGIN * rival.length < length {
                return true;
            }
        }
        false
    }

    /// Whether the best geodesic so far may be given.
    fn has_answer(&mut self) -> bool {
        self.best.is_some() && !self.is_beaten(self.best_length())
    }

    /// The Levi-Civita geodesic that `guess` tightens to.
    fn by_shortening(&mut self, route: usize, guess: Guess<'_>, newton: Newton) -> Result<Relaxed> {
        let space = self.space_of(route).roughened();
        let features = space
            .first_curve(guess)
            .and_then(|first| space.features(&first))
            .unwrap_or_default();
        let mut polygon = space.loose_polygon(guess, &features)?;
        let mut found = Err(unconverged());

        for least_gain in LEAST_GAINS {
            polygon = space.shorten(polygon, least_gain);
            if polygon.length() > POLYGON_SLACK * self.best_length() {
                return found;
            }

            let relaxed = space
                .evenly(&polygon)
                .and_then(|curve| space.relax(curve, &guess(1.0), newton));
            if let Ok(
                relaxed @ Relaxed {
                    has_conjugate_point: false,
                    ..
                },
            ) = relaxed
            {
                let is_near = relaxed.curve.length() < POLYGON_SLACK * polygon.length();
                found = Ok(relaxed);
                if is_near {
                    break;
                }
            }
        }

        self.add_rival(route, polygon.sides(), polygon.length());
        if let Some(edge) = space.edge_near(&polygon).filter(|_| found.is_err()) {
            self.note(
                Weight::Edge,
                Error::not_computed(format!("the shortest paths run towards the edge {edge}")),
            );
        }
        found
    }

    /// A geodesic at its nodes, of the rough connection.
    fn relaxed(
        &mut self,
        route: usize,
        way: Way,
        guess: Guess<'_>,
        newton: Newton,
    ) -> Result<Relaxed> {
        let space = self.space_of(route).roughened();
        let end = &self.routes[route].end;
        match way {
            Way::Direct | Way::Damped => {
                let first = space.first_curve(guess)?;
                self.add_rival(route, first.clone(), first.length());
                // A step of Newton's that goes astray says nothing about the geodesic.
                space
                    .relax(first, end, newton)
                    .map_err(|error| match error.kind() {
                        ErrorKind::Disagreement => error,
                        _ => unconverged(),
                    })
            }
            Way::Shortening => self.by_shortening(route, guess, newton),
            Way::Aiming => match space.first_curve(guess)? {
                first if space.features(&first)?.is_empty() => Err(unconverged()),
                first => space.by_aiming(&first, end, newton),
            },
            Way::Stages => space.by_stages(guess, newton),
        }
    }

    /// Tries one way from one guess, and says whether the route is settled.
    fn attempt(&mut self, route: usize, way: Way, guess: Guess<'_>) -> Result<bool> {
        let space = self.space_of(route);
        let newton = if way == Way::Damped {
            Newton::DAMPED
        } else {
            Newton::PATH
        };

        let is_metric = self.is_metric();
        let locally_shortest = |relaxed: Relaxed| {
            if is_metric && relaxed.has_conjugate_point {
                Err(unconverged())
            } else {
                Ok(relaxed)
            }
        };

        let found = match self
            .relaxed(route, way, guess, newton.roughly())
            .and_then(locally_shortest)
        {
            Ok(rough) if rough.curve.length() > RIVAL_MARGIN * self.best_length() => {
                return Ok(!self.is_beaten(self.best_length()));
            }
            rough => rough.and_then(|rough| space.finished(rough, &self.routes[route].end, newton)),
        };
        match found.and_then(locally_shortest) {
            Ok(Relaxed { curve, .. }) => {
                if curve.length() < self.best_length() {
                    self.best = Some((route, curve));
                }
                return Ok(self.has_answer());
            }
            Err(error) => match error.kind() {
                ErrorKind::Disagreement => return Err(error),
                ErrorKind::DoesNotExist | ErrorKind::Outside => self.note(Weight::Refused, error),
                _ if space.work.left() == 0 => {}
                _ => self.note(Weight::Unconverged, error),
            },
        }
        Ok(false)
    }

    /// Tries each of `ways` from each guess that suits it, until the route is settled.
    fn follow(&mut self, index: usize, ways: &[Way]) -> Result<()> {
        let route = &self.routes[index];
        let work = self.space.work;
        let ends = [self.space.origin(), route.end.clone()]
            .map(|end| DVector::from(route.chart.point(&end)));

        let stretched = |t: f64| &route.end * t;
        let plain = |t: f64| {
            if t % 1.0 == 0.0 {
                stretched(t)
            } else {
                route.chart.place(ends[0].lerp(&ends[1], t).as_slice())
            }
        };
        let guide = match self.goal {
            Goal::Any(Some(known)) | Goal::Shortest(Some(known)) if !route.chart.has_pole() => {
                Some(move |t: f64| known(route, t))
            }
            _ => None,
        };
        let mut guesses: Vec<Guess<'_>> = guide
            .iter()
            .map(|line| line as Guess<'_>)
            .chain([&stretched as Guess<'_>])
            .collect();
        let likely = guesses.len();
        if index == 0
            && !route.chart.has_pole()
            && route.chart.axes.iter().any(|axis| axis.is_stretched())
        {
            guesses.push(&plain);
        }

        for way in ways {
            if !self.is_metric() && matches!(way, Way::Shortening | Way::Damped) {
                continue;
            }
            let count = if matches!(way, Way::Shortening | Way::Stages) {
                guesses.len()
            } else {
                likely
            };
            for guess in &guesses[..count] {
                if work.left() == 0
                    || work.within(work.left() - work.left() / 4, || {
                        self.attempt(index, *way, guess)
                    })?
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn run(mut self) -> Result<Path> {
        let work = self.space.work;
        let began = work.spent();
        self.follow(0, &FIRST_WAYS)?;

        let share = OTHER_ROUTES + 2 * (work.spent() - began);
        for route in 1..self.routes.len() {
            if !self.has_answer() {
                work.within(work.left() / 2, || self.follow(route, &FIRST_WAYS))?;
            } else if self.is_metric() {
                // A polygon that is pulled towards a pole never gets there.
                let is_over_pole = self
                    .best
                    .as_ref()
                    .is_some_and(|best| self.routes[best.0].chart.has_pole());
                let ways = if is_over_pole {
                    &[Way::Direct][..]
                } else {
                    &[Way::Direct, Way::Shortening]
                };
                work.besides(share, || self.follow(route, ways))?;
            }
        }
        if !self.has_answer() {
            self.follow(0, &[Way::Aiming, Way::Stages])?;
        }

        match (self.has_answer(), self.best.take()) {
            (true, Some((route, curve))) => {
                let chart = self.routes[route].chart.clone();
                Ok(Path {
                    chart,
                    curve,
                    pace: Pace::Own,
                    is_exhaustive: self.routes.len() == 1,
                })
            }
            (_, best) => Err(self.refusal(best.is_some())),
        }
    }

    /// A failed search shows only that nothing was found.
    fn refusal(mut self, has_longer: bool) -> Error {
        let space = self.space_of(0).roughened();
        let limit = if space.work.is_nearly_spent() {
            " within the limit on work"
        } else {
            ""
        };
        if has_longer {
            self.note(
                Weight::Beaten,
                Error::not_computed("those that were found are longer than another path"),
            );
        }

        match space
            .work
            .besides(OTHER_ROUTES, || space.thinnest_layer(&self.routes[0].end))
        {
            // A density's parts can be steep where its metric is not.
            Ok(Some(place)) if space.bounds.tensors.is_some() => {
                let message =
                    format!("the metric has a thin layer near {place}, which could not be crossed");
                self.note(Weight::Layer, Error::not_computed(message));
            }
            Err(error) if error.kind() == ErrorKind::DoesNotExist => {
                self.note(Weight::NotSmooth, error)
            }
            _ => {}
        }

        let sought = if has_longer {
            "shortest geodesic"
        } else {
            "geodesic"
        };
        let (_, cause) = self.obstacle;
        let error =
            Error::not_computed(format!("no {sought} was found{limit}: {}", cause.message()));
        cause.hint().into_iter().fold(error, Error::with_hint)
    }
}
