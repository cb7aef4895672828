//! The search for a geodesic between two points: which solver is tried on which route, and which result is given.
//!
//! The straightest route gets the quick solvers first, and then the others do. The slow solvers are a last resort. A
//! Levi-Civita geodesic is given only if it has no conjugate point, and no curve that was seen on the way is shorter.

use nalgebra::DVector;

use super::boundary::{Guess, ROUGH_LENGTH_ACCURACY};
use super::collocation::unconverged;
use super::curve::{Curve, Parametrisation, Path};
use super::newton::{Newton, Relaxed};
use super::routes::{Route, Windings};
use super::space::Space;
use super::span::Span;
use super::value::Value;
use crate::budget;
use crate::error::{Error, ErrorKind, Result};

/// Shortening pauses for a try at Newton's method once a step gains less than each of these shares of the length.
const LEAST_GAINS: [f64; 3] = [1e-3, 1e-5, 1e-8];
/// A shortened polygon may be shorter or longer than its geodesic by this factor.
const POLYGON_SLACK: f64 = 1.1;
/// The factor by which another curve must be shorter to count, which is well above the error of its length.
const RIVAL_MARGIN: f64 = 1.001;
/// A curve is worth measuring only if it seems shorter by this factor.
const ROUGH_MARGIN: f64 = 1.01;
/// The counted steps of work for a short check. Once a geodesic is known, each other route gets this, and twice what
/// the first took.
const CHECK_STEPS: u64 = 15_000_000;
/// Each attempt leaves one part in this many of the work for those after it.
const RESERVE_DIVISOR: u64 = 4;

/// The place at each time along a curve that a route's geodesic is expected to follow.
pub(super) type Guide<'a> = &'a dyn Fn(&Route, f64) -> DVector<f64>;

/// Which geodesic is sought.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// The shortest of Levi-Civita's.
    Shortest,
    /// Any one of another connection.
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Solver {
    /// Newton's method from the guess, which is fastest.
    Newton,
    /// Newton's method from a shortened polygon.
    Shortening,
    /// Newton's method with damping, for ends that are conjugate, or nearly so, as opposite points of a sphere are.
    DampedNewton,
    /// Aiming the first velocity, for a *thin layer*: a short stretch of the path over which the metric changes fast.
    Shooting,
    /// Moving the far end out along the guess in stages.
    Continuation,
}

impl Solver {
    const QUICK: [Self; 3] = [Self::Newton, Self::Shortening, Self::DampedNewton];
    const SLOW: [Self; 2] = [Self::Shooting, Self::Continuation];

    /// Whether it finds only Levi-Civita geodesics.
    fn needs_length(self) -> bool {
        matches!(self, Self::Shortening | Self::DampedNewton)
    }

    /// Whether it may succeed from a guess that is far off.
    fn is_global(self) -> bool {
        matches!(self, Self::Shortening | Self::Continuation)
    }
}

/// What stood in the way, from the least telling to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Unconverged,
    ThinLayer,
    /// The geodesics that were found are longer than another curve.
    Beaten,
    /// The model itself refused a place.
    Refused,
    /// A shortened polygon ran towards an end of a parameter's range.
    Edge,
    /// The model is not smooth along the straight line, as where the metric jumps or has a pole.
    NotSmooth,
}

/// A finished geodesic.
struct Found {
    route: usize,
    curve: Curve,
}

/// A curve that was seen on the way. A geodesic that is longer is not the shortest.
struct Rival {
    route: usize,
    curve: Curve,
    length: f64,
    /// Whether that length has been checked between the nodes.
    is_measured: bool,
}

/// The state of one search. A `route`, here and in the structs above, is an index into `routes`.
struct Search<'a> {
    space: Space<'a>,
    routes: &'a [Route],
    goal: Goal,
    guide: Option<Guide<'a>>,
    best: Option<Found>,
    rivals: Vec<Rival>,
    /// The most telling obstacle so far, and its error.
    obstacle: Obstacle,
    cause: Error,
}

/// The steps for a short check. Less effort does not make them fewer.
fn check_steps() -> u64 {
    budget::scaled(CHECK_STEPS).max(CHECK_STEPS)
}

impl Space<'_> {
    /// The geodesic from the chart's origin to the point `to`.
    pub(super) fn connect(
        &self,
        to: &[Value],
        goal: Goal,
        guide: Option<Guide<'_>>,
    ) -> Result<Path> {
        if self.chart.nearest_place(to)?.iter().all(|u| *u == 0.0) {
            let curve = self.interpolated(&|_| self.origin(), &[Span::WHOLE])?;
            return Ok(Path::new(self.chart, curve));
        }

        let windings = match goal {
            Goal::Shortest => Windings::Several,
            Goal::Any => Windings::Nearest,
        };
        let routes = self.routes(to, windings)?;
        if self.chart.dimension() == 1 && goal == Goal::Shortest {
            return self.shorter_line(&routes);
        }

        let search = Search {
            space: self.on(self.chart),
            routes: &routes,
            goal,
            guide,
            best: None,
            rivals: Vec::new(),
            obstacle: Obstacle::Unconverged,
            cause: unconverged(),
        };
        search.run()
    }

    /// With one parameter there is nowhere else to go, so a geodesic is a line covered at constant speed.
    fn shorter_line(&self, routes: &[Route]) -> Result<Path> {
        let measured =
            |route: &Route| self.measured(&Curve::line(&route.end), Newton::PATH.accuracy);
        let mut path = Path::new(self.chart, measured(&routes[0])?);
        path.parametrisation = Parametrisation::ArcLength;

        match routes.get(1).map(measured) {
            Some(Ok(other)) if other.length() < path.length() => path.curve = other,
            Some(Err(_)) => path.is_exhaustive = false,
            _ => {}
        }
        Ok(path)
    }

    /// Where the straight line to `end` crosses its thinnest layer, if it crosses any.
    fn thinnest_layer(&self, end: &DVector<f64>) -> Result<Option<String>> {
        let mut line = Curve::line(end);
        self.measure(&mut line.elements)?;

        let times = self.features(&line)?;
        let pieces = times.windows(2).map(|ends| Span::between(ends[0], ends[1]));
        let thinnest = pieces.min_by(|a, b| a.width.total_cmp(&b.width));
        Ok(thinnest.map(|piece| self.chart.describe(&(end * piece.start))))
    }
}

impl<'a> Search<'a> {
    fn run(mut self) -> Result<Path> {
        let work = self.space.work;
        let began = work.spent();
        self.follow(0, &Solver::QUICK)?;

        let steps_for_comparison = check_steps() + 2 * (work.spent() - began);
        for route in 1..self.routes.len() {
            if !self.has_answer() {
                work.within(work.left() / 2, || self.follow(route, &Solver::QUICK))?;
            } else if self.goal == Goal::Shortest {
                let solvers = self.solvers_for_comparison();
                work.checking(steps_for_comparison, || self.follow(route, solvers))?;
            }
        }
        if !self.has_answer() {
            self.follow(0, &Solver::SLOW)?;
        }

        if self.has_answer()
            && let Some(Found { route, curve }) = self.best
        {
            let mut path = Path::new(&self.routes[route].chart, curve);
            path.is_exhaustive = self.routes.len() == 1;
            return Ok(path);
        }
        Err(self.refusal())
    }

    /// The solvers for other routes, once there is an answer. A polygon that is drawn towards a pole never gets there.
    fn solvers_for_comparison(&self) -> &'static [Solver] {
        match &self.best {
            Some(best) if self.routes[best.route].chart.has_pole() => &[Solver::Newton],
            _ => &[Solver::Newton, Solver::Shortening],
        }
    }

    /// Tries each of `solvers` from each guess that suits it, until the route is *settled*: a solver has converged on
    /// it, and no rival beats the best geodesic so far.
    fn follow(&mut self, index: usize, solvers: &[Solver]) -> Result<()> {
        let route = &self.routes[index];
        let chart = &route.chart;
        let work = self.space.work;

        let guided = self.guide.map(|guide| move |t: f64| guide(route, t));
        let line_in_chart = |t: f64| route.line(t);
        let first = DVector::from(chart.point(&self.space.origin()));
        let last = DVector::from(chart.point(&route.end));
        let line_in_parameters = |t: f64| match t {
            0.0 | 1.0 => route.line(t),
            _ => chart.place(first.lerp(&last, t).as_slice()),
        };
        let lines_differ = chart.axes.iter().any(|axis| axis.is_stretched());

        for solver in solvers {
            if solver.needs_length() && self.goal != Goal::Shortest {
                continue;
            }

            let mut guesses: Vec<Guess<'_>> = Vec::new();
            if let Some(guided) = &guided
                && !chart.has_pole()
            {
                guesses.push(guided);
            }
            guesses.push(&line_in_chart);
            if solver.is_global() && index == 0 && lines_differ && !chart.has_pole() {
                guesses.push(&line_in_parameters);
            }

            for guess in guesses {
                let left = work.left();
                let steps = left - left / RESERVE_DIVISOR;
                if left == 0 || work.within(steps, || self.attempt(index, *solver, guess))? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Tries one solver from one guess, and says whether the route is settled.
    fn attempt(&mut self, route: usize, solver: Solver, guess: Guess<'_>) -> Result<bool> {
        let error = match self.solve(route, solver, guess) {
            Ok(Some(curve)) => {
                if curve.length() < self.best_length() {
                    self.best = Some(Found { route, curve });
                }
                return Ok(self.has_answer());
            }
            Ok(None) => return Ok(self.has_answer()),
            Err(error) => error,
        };

        match error.kind() {
            ErrorKind::Disagreement => return Err(error),
            ErrorKind::DoesNotExist | ErrorKind::Outside => self.note(Obstacle::Refused, error),
            _ if self.space.work.is_spent() => {}
            _ => self.note(Obstacle::Unconverged, error),
        }
        Ok(false)
    }

    /// A finished geodesic, or `None` if the rough one is already longer than the best.
    fn solve(&mut self, route: usize, solver: Solver, guess: Guess<'_>) -> Result<Option<Curve>> {
        let newton = if solver == Solver::DampedNewton {
            Newton::DAMPED
        } else {
            Newton::PATH
        };

        let rough = self.solve_roughly(route, solver, guess, newton.roughly())?;
        self.check_locally_shortest(&rough)?;
        if rough.curve.length() > RIVAL_MARGIN * self.best_length() {
            return Ok(None);
        }

        let end = &self.routes[route].end;
        let finished = self.space_of(route).finished(rough, end, newton)?;
        self.check_locally_shortest(&finished)?;
        Ok(Some(finished.curve))
    }

    fn check_locally_shortest(&self, relaxed: &Relaxed) -> Result<()> {
        if self.goal == Goal::Shortest && relaxed.has_conjugate_point {
            return Err(unconverged());
        }
        Ok(())
    }

    /// A curve that meets the geodesic equation at its nodes, for the *rough* connection, which has fewer digits.
    fn solve_roughly(
        &mut self,
        route: usize,
        solver: Solver,
        guess: Guess<'_>,
        newton: Newton,
    ) -> Result<Relaxed> {
        let space = self.space_of(route).roughened();
        let end = &self.routes[route].end;
        match solver {
            Solver::Newton | Solver::DampedNewton => {
                let first = space.first_curve(guess)?;
                self.add_rival(route, first.clone(), first.length());

                // What a step of Newton's meets when it goes astray says nothing about the geodesic.
                match space.relax(first, end, newton) {
                    Err(error) if error.kind() != ErrorKind::Disagreement => Err(unconverged()),
                    relaxed => relaxed,
                }
            }
            Solver::Shortening => self.by_shortening(route, guess, newton),
            Solver::Shooting => {
                let first = space.first_curve(guess)?;
                if space.features(&first)?.is_empty() {
                    return Err(unconverged());
                }
                space.by_shooting(&first, end, newton)
            }
            Solver::Continuation => space.by_continuation(guess, newton),
        }
    }

    /// The Levi-Civita geodesic that `guess` shortens to.
    fn by_shortening(&mut self, route: usize, guess: Guess<'_>, newton: Newton) -> Result<Relaxed> {
        let space = self.space_of(route).roughened();
        let features = space
            .first_curve(guess)
            .and_then(|first| space.features(&first));
        let mut polygon = space.first_polygon(guess, &features.unwrap_or_default())?;

        let mut found = None;
        for least_gain in LEAST_GAINS {
            polygon = space.shorten(polygon, least_gain);
            if polygon.length() > POLYGON_SLACK * self.best_length() {
                return found.ok_or_else(unconverged);
            }

            if let Ok(start) = space.at_constant_speed(&polygon)
                && let Ok(relaxed) = space.relax(start, &guess(1.0), newton)
                && !relaxed.has_conjugate_point
            {
                let is_near_polygon = relaxed.curve.length() < POLYGON_SLACK * polygon.length();
                found = Some(relaxed);
                if is_near_polygon {
                    break;
                }
            }
        }

        self.add_rival(route, polygon.to_curve(), polygon.length());
        if found.is_none()
            && let Some(edge) = space.edge_near(&polygon)
        {
            let message = format!("the shortest paths run towards the edge {edge}");
            self.note(Obstacle::Edge, Error::not_computed(message));
        }
        found.ok_or_else(unconverged)
    }

    fn space_of(&self, route: usize) -> Space<'a> {
        self.space.on(&self.routes[route].chart)
    }

    fn best_length(&self) -> f64 {
        let best = self.best.as_ref();
        best.map_or(f64::INFINITY, |best| best.curve.length())
    }

    fn add_rival(&mut self, route: usize, curve: Curve, length: f64) {
        if self.goal == Goal::Shortest {
            self.rivals.push(Rival {
                route,
                curve,
                length,
                is_measured: false,
            });
        }
    }

    /// Whether the best geodesic so far may be given.
    fn has_answer(&mut self) -> bool {
        self.best.is_some() && !self.is_beaten(self.best_length())
    }

    /// Whether a curve that was seen is shorter than `length`. One that seems so may only have stepped over a ridge.
    fn is_beaten(&mut self, length: f64) -> bool {
        let work = self.space.work;
        self.rivals.sort_by(|a, b| a.length.total_cmp(&b.length));

        for rival in &mut self.rivals {
            if !rival.is_measured && ROUGH_MARGIN * rival.length < length {
                let space = self.space.on(&self.routes[rival.route].chart).roughened();
                let measure = || space.measured(&rival.curve, ROUGH_LENGTH_ACCURACY);
                let measured = work.checking(work.long_check(), measure);
                rival.length = measured.map_or(f64::INFINITY, |curve| curve.length());
                rival.is_measured = true;
            }
            if rival.is_measured && RIVAL_MARGIN * rival.length < length {
                return true;
            }
        }
        false
    }

    /// Keeps an obstacle if it says more than any before it.
    fn note(&mut self, obstacle: Obstacle, cause: Error) {
        let is_first_detail = obstacle == Obstacle::Unconverged && self.cause == unconverged();
        if obstacle > self.obstacle || is_first_detail {
            self.obstacle = obstacle;
            self.cause = cause;
        }
    }

    /// Looks along the straight line for a reason why the solvers failed.
    fn diagnose(&mut self) {
        let space = self.space_of(0).roughened();
        let end = &self.routes[0].end;
        match space
            .work
            .checking(check_steps(), || space.thinnest_layer(end))
        {
            // A density's parts can be steep where its metric is not, so only closed forms count.
            Ok(Some(place)) if space.bounds.tensors.is_some() => {
                let message =
                    format!("the metric has a thin layer near {place}, which could not be crossed");
                self.note(Obstacle::ThinLayer, Error::not_computed(message));
            }
            Err(error) if error.kind() == ErrorKind::DoesNotExist => {
                self.note(Obstacle::NotSmooth, error);
            }
            _ => {}
        }
    }

    /// A failed search shows only that nothing was found.
    fn refusal(mut self) -> Error {
        let limit = if self.space.work.is_nearly_spent() {
            " within the limit on work"
        } else {
            ""
        };

        let mut sought = "geodesic";
        if self.best.is_some() {
            sought = "shortest geodesic";
            let cause = Error::not_computed("those that were found are longer than another path");
            self.note(Obstacle::Beaten, cause);
        }
        self.diagnose();

        let message = format!("no {sought} was found{limit}: {}", self.cause.message());
        let hints = self.cause.hints().iter().cloned();
        hints.fold(Error::not_computed(message), Error::or_hint)
    }
}
