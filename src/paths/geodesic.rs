//! [`Geodesic`], and the two ways to ask for one.

use super::affine::AffineMap;
use super::curve::Path;
use super::routes::Route;
use super::search::{Goal, Guide};
use super::setup::{Heading, in_space};
use super::unique::has_unique_geodesics;
use super::value::Value;
use crate::budget::{self, counted};
use crate::definition::{Domain, Point};
use crate::engine::Request;
use crate::error::{ErrorKind, Result};
use crate::expr::Expr;

/// A search that took more steps than this before it failed leaves no time for one from the other end.
const MAX_STEPS_BEFORE_REVERSING: u64 = 120_000_000;

/// An α-geodesic, with its affine parameter running from 0 to 1.
///
/// Its points are within 10⁻⁸ of the true geodesic, as a share of its length in the metric.
///
/// ```
/// let poisson = divgeo::Model::from_catalogue("poisson")?;
/// let geodesic = poisson.at(&[1.0])?.alpha(-1)?.geodesic(&poisson.at(&[9.0])?)?;
/// assert_eq!(geodesic.parameters(), poisson.parameters());
/// assert_eq!(geodesic.alpha().to_string(), "-1");
///
/// // The mixture geodesic is straight in the mean, and the length is the change of twice its square root.
/// assert!((geodesic.point(0.5)[0] - 5.0).abs() < 1e-8);
/// assert!((geodesic.velocity(0.5)[0] - 8.0).abs() < 1e-7);
/// assert!((geodesic.point_by_length(0.5)[0] - 4.0).abs() < 1e-8);
/// assert!((geodesic.length() - 4.0).abs() < 1e-8);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Geodesic {
    start: Request,
    /// The far end as it was given, if it was.
    end: Option<Point>,
    path: Path,
}

/// The geodesic of the α of `start` that ends at `end`. For α = 0 it is the shortest that is found.
pub(crate) fn between(start: &Request, end: &Point) -> Result<Geodesic> {
    let domain = start.engines.domain();
    domain.check(end)?;
    domain.check_constants(&start.point, end)?;

    if start.alpha.is_zero() {
        return shortest(start, end);
    }
    match AffineMap::of(start) {
        Some(map) => {
            let line = |route: &Route, t: f64| map.along_line(route, t);
            search(start, end, Goal::Any, Some(&line))
        }
        None => search(start, end, Goal::Any, None),
    }
}

/// The geodesic that leaves `start` with this velocity.
pub(crate) fn shoot(start: &Request, velocity: &[f64]) -> Result<Geodesic> {
    let vector = start.vector(velocity)?;
    let path = in_space(start, Heading::Along(velocity), |space| {
        space.shoot(&vector)
    })?;
    Ok(Geodesic {
        start: start.clone(),
        end: None,
        path,
    })
}

fn search(start: &Request, end: &Point, goal: Goal, guide: Option<Guide<'_>>) -> Result<Geodesic> {
    let values = Value::all_of(end);
    let path = in_space(start, Heading::To(end), |space| {
        space.connect(&values, goal, guide)
    })?;
    Ok(Geodesic {
        start: start.clone(),
        end: Some(end.clone()),
        path,
    })
}

/// A search that goes astray from one end often succeeds from the other, whose geodesic then guides it.
fn shortest(start: &Request, end: &Point) -> Result<Geodesic> {
    let (found, steps) = counted(|| search(start, end, Goal::Shortest, None));
    let has_time = steps < budget::scaled(MAX_STEPS_BEFORE_REVERSING);
    let error = match found {
        Err(error) if error.kind() == ErrorKind::NotComputed && has_time => error,
        found => return found,
    };
    budget::check()?;

    let from_end = Request {
        point: end.clone(),
        ..start.clone()
    };
    let Ok(reversed) = search(&from_end, &start.point, Goal::Shortest, None) else {
        return Err(error);
    };

    let guide = |route: &Route, t: f64| match t {
        0.0 | 1.0 => route.line(t),
        _ => route.chart.place(&reversed.point(1.0 - t)),
    };
    search(start, end, Goal::Shortest, Some(&guide)).or(Err(error))
}

impl Geodesic {
    fn domain(&self) -> &Domain {
        self.start.engines.domain()
    }

    /// The names of the coordinates of its points, in order.
    pub fn parameters(&self) -> Vec<String> {
        let names = self.domain().parameters();
        names.iter().map(ToString::to_string).collect()
    }

    /// The α of its connection.
    pub fn alpha(&self) -> &Expr {
        &self.start.alpha
    }

    /// The parameters at `t`, which is held to [0, 1].
    pub fn point(&self, t: f64) -> Vec<f64> {
        let n = self.domain().dimension;
        match &self.end {
            Some(end) if t >= 1.0 => end.values[..n].into(),
            _ if t <= 0.0 => self.start.point.values[..n].into(),
            _ => self.domain().wrapped(self.unwrapped(t)),
        }
    }

    /// As [`Geodesic::point`], with periodic coordinates running on past their ends.
    pub(crate) fn unwrapped(&self, t: f64) -> Vec<f64> {
        self.path.point(t)
    }

    /// The velocity at `t`.
    pub fn velocity(&self, t: f64) -> Vec<f64> {
        self.path.velocity(t).as_slice().into()
    }

    /// The parameters once this share of the length has been covered.
    pub fn point_by_length(&self, share: f64) -> Vec<f64> {
        self.point(self.time_at_length(share))
    }

    /// The t at which this share of the length has been covered.
    pub(crate) fn time_at_length(&self, share: f64) -> f64 {
        self.path.time_at(share)
    }

    /// Its length in the metric.
    pub fn length(&self) -> f64 {
        self.path.length()
    }

    /// Whether it is proved to be the shortest path between its ends: on a line or a circle, or on a simply
    /// connected surface whose metric is smooth and whose curvature is never positive.
    ///
    /// ```
    /// let normal = divgeo::Model::from_catalogue("normal")?;
    /// let (from, to) = (normal.at(&[0.0, 1.0])?, normal.at(&[1.0, 2.0])?);
    /// assert!(from.geodesic(&to)?.is_known_shortest());
    /// assert!(!from.alpha(1)?.geodesic(&to)?.is_known_shortest());
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn is_known_shortest(&self) -> bool {
        if self.length() == 0.0 {
            return true;
        }
        if !self.alpha().is_zero() {
            return false;
        }

        match self.domain().dimension {
            1 => {
                // One that was shot round a circle has not been compared with the other way round.
                let is_shot_round = self.end.is_none() && self.domain().symbols[0].is_periodic;
                self.path.is_exhaustive && !is_shot_round
            }
            2 => has_unique_geodesics(self.start.engines.engine(), &self.start.point),
            _ => false,
        }
    }

    /// Carries a vector from its start to its end, by its own connection.
    ///
    /// ```
    /// let normal = divgeo::Model::from_catalogue("normal")?;
    /// let geodesic = normal.at(&[0.0, 1.0])?.geodesic(&normal.at(&[0.0, 2.0])?)?;
    /// let carried = geodesic.transport(&[1.0, 0.0])?;
    /// assert!((carried[0] - 2.0).abs() < 1e-8 && carried[1].abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](ErrorKind::Input) unless `vector` has a finite component for each parameter, and
    /// [`NotComputed`](ErrorKind::NotComputed) if the promised accuracy is not reached within the limit on work.
    pub fn transport(&self, vector: &[f64]) -> Result<Vec<f64>> {
        let vector = self.start.vector(vector)?;
        let velocity = self.velocity(0.0);
        let heading = match &self.end {
            Some(end) => Heading::To(end),
            None => Heading::Along(&velocity),
        };

        let carried = in_space(&self.start, heading, |space| {
            space.transport_over(&self.path, &vector)
        })?;
        Ok(carried.as_slice().into())
    }
}
