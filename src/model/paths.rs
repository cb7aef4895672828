//! Moving about in a model: geodesics, distance and transport.

use nalgebra::{DMatrix, DVector};

use super::Model;
use super::at::At;
use crate::analysis::structure::affine_coordinates;
use crate::budget::counted;
use crate::definition::{Domain, Point};
use crate::engine::{Method, Request};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::paths::has_unique_geodesics;
use crate::paths::sampler::{Digits, Sampler};
use crate::paths::{
    Bounds, Chart, Connection, Goal, Path, Quality, Route, Space, Value, joints_of_curve,
};
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The name of the time along a typed curve.
const TIME: &str = "t";
/// A value of such a curve that is smaller than this is taken for zero.
const FAINT: f64 = 1e-280;
/// A parameter that is this many times its change along a path has lost digits that a narrow feature may need.
const FAR_FROM_ZERO: f64 = 30.0;
/// The most steps of Newton's method, and the step at which it ends, in finding a point from its affine coordinates.
const MAX_INVERSION_STEPS: usize = 60;
const INVERTED: f64 = 1e-13;

/// An α-geodesic, with its affine parameter running from 0 to 1.
///
/// Its points are within 10⁻⁸ of the true geodesic, as a share of its length in the metric.
#[derive(Clone, Debug)]
pub struct Geodesic {
    start: At,
    /// The far end as it was given, if it was.
    end: Option<Point>,
    path: Path,
}

impl Model {
    /// Reads a curve written as `mu=t,sigma=1+t^2`. It gives the parameters and then the constants, for each t.
    pub fn curve(&self, text: &str) -> Result<impl Fn(f64) -> Vec<f64> + use<>> {
        let tape = Tape::compile(&read_curve(self.domain(), text)?, &[TIME.into()]);
        Ok(move |t: f64| tape.eval(&[Ball::exact(t)]).iter().map(Ball::mid).collect())
    }

    /// The model at the start of such a curve. Its values are taken exactly.
    pub fn at_start_of(&self, curve: &str) -> Result<At> {
        At::new(
            self,
            Value::point(values_at(&read_curve(self.domain(), curve)?, 0.0)?.into_iter()),
        )
    }
}

/// The formulas of the parameters and then the constants along a typed curve.
fn read_curve(domain: &Domain, text: &str) -> Result<Vec<Expr>> {
    let formulas = domain.read_values(text, &[TIME])?;
    match domain
        .symbols
        .iter()
        .zip(&formulas)
        .skip(domain.dimension)
        .find(|pair| pair.1.mentions(TIME))
    {
        Some((symbol, _)) => Err(Error::input(format!(
            "the constant `{}` cannot change along a curve",
            symbol.name
        ))),
        None => Ok(formulas),
    }
}

/// A typed curve's exact values at one time.
fn values_at(formulas: &[Expr], t: f64) -> Result<Vec<Value>> {
    let time = Expr::of_double(t);
    let value =
        |exact: Expr| match Tape::compile(std::slice::from_ref(&exact), &[]).eval::<Ball>(&[])[0] {
            // A tail too faint for a double is no fault in a curve.
            ball if ball.is_valid() && ball.mid().abs() + ball.radius() < FAINT => {
                Ok(Value::double(0.0))
            }
            _ => Value::of(exact),
        };
    let values = formulas
        .iter()
        .map(|formula| value(formula.replace(TIME, &time)))
        .collect::<Result<_>>();
    values.map_err(|_| Error::input(format!("the curve has no finite value at {TIME} = {t}")))
}

impl At {
    /// Does `task` in the chart that starts here. `change` is about how far each parameter will move.
    fn in_space<T>(
        &self,
        end: Option<&Point>,
        change: &[f64],
        task: impl Fn(&Space<'_>) -> Result<T>,
    ) -> Result<T> {
        let definition = &self.request.engines.engine().definition;
        let mut sampler = Sampler::new(
            &self.request,
            &[&self.request.point]
                .into_iter()
                .chain(end)
                .collect::<Vec<_>>(),
        )?;
        let chart = &Chart::new(
            &definition.domain,
            &Value::all_of(&self.request.point),
            end.map(Value::all_of).as_deref(),
        )?;
        let bounds = &Bounds::new(
            definition,
            self.request.closed_forms(),
            &self.request.point,
            self.request.design.as_ref(),
        );
        let run = |sampler: &Sampler<'_>, share: u64| {
            let space = Space {
                chart,
                connection: sampler,
                quality: Quality::Full,
                bounds,
                work: &sampler.work,
            };
            sampler
                .work
                .within(sampler.work.left() / share, || task(&space))
        };

        // Rounding that does not matter at the ends may do so between them.
        let is_far = |(value, change): (&f64, &f64)| {
            *change != 0.0 && value.abs() > FAR_FROM_ZERO * change.abs()
        };
        if sampler.digits == Digits::Rounded
            && !sampler.is_costly()
            && self.request.point.values.iter().zip(change).any(is_far)
        {
            match run(&sampler, 4) {
                Err(error) if error.kind() == ErrorKind::NotComputed => {
                    sampler.digits = Digits::Exact
                }
                result => return result,
            }
        }
        run(&sampler, 1)
    }

    /// The affine coordinates of this α and their Jacobian, where they are known.
    fn affine_map(&self) -> Option<Tape> {
        let sign = self.request.alpha.as_integer().filter(|alpha| {
            alpha.abs() == 1
                && self.request.design.is_none()
                && self.request.method != Method::Numeric
        })?;
        let (coordinates, domain) = (
            affine_coordinates(self.request.engines.engine()).ok()??,
            self.request.engines.domain(),
        );
        let map = if sign == 1 {
            coordinates.natural
        } else {
            coordinates.expectation
        };
        let slopes = domain.parameters().into_iter().flat_map(|name| {
            map.iter()
                .map(move |coordinate| coordinate.derivative(&name))
        });
        Some(Tape::compile(
            &map.iter().cloned().chain(slopes).collect::<Vec<Expr>>(),
            &domain.names(),
        ))
    }

    /// The place a share `t` along the straight line in affine coordinates, by damped Newton steps.
    fn along_line(&self, map: &Tape, Route { chart, end }: &Route, t: f64) -> DVector<f64> {
        let n = end.len();
        let mut place = end * t;
        if t % 1.0 == 0.0 {
            return place;
        }

        let evaluate = |place: &DVector<f64>| {
            let point = chart
                .point(place)
                .into_iter()
                .chain(self.request.point.values[n..].iter().copied());
            let values: Vec<f64> = map
                .eval(&point.map(Ball::exact).collect::<Vec<_>>())
                .iter()
                .map(Ball::mid)
                .collect();
            (
                DVector::from_column_slice(&values[..n]),
                DMatrix::from_column_slice(n, n, &values[n..]),
            )
        };
        let target = evaluate(&DVector::zeros(n)).0.lerp(&evaluate(end).0, t);

        for _ in 0..MAX_INVERSION_STEPS {
            let (value, jacobian) = evaluate(&place);
            let step = jacobian
                .lu()
                .solve(&(&target - value))
                .map(|step| chart.to_chart(&place, &step));
            let Some(step) = step
                .filter(|step| step.iter().all(|part| part.is_finite()) && step.amax() > INVERTED)
            else {
                break;
            };
            place += &step * ((1.0 + 0.5 * place.amax()) / step.amax()).min(1.0);
        }
        place
    }

    /// How far each parameter is from its value at `end`.
    fn change_to(&self, end: &Point) -> Vec<f64> {
        end.values
            .iter()
            .zip(&self.request.point.values)
            .map(|(to, from)| to - from)
            .collect()
    }

    /// The geodesic of the chosen α from here to `to`.
    pub fn geodesic(&self, to: &At) -> Result<Geodesic> {
        let domain = self.request.engines.domain();
        domain.check(&to.request.point)?;
        domain.check_constants(&self.request.point, &to.request.point)?;

        if self.request.alpha.is_zero() {
            return self.shortest_geodesic(to);
        }

        let map = self.affine_map();
        let line = map
            .as_ref()
            .map(|map| move |route: &Route, t: f64| self.along_line(map, route, t));
        self.connect(to, Goal::Any(line.as_ref().map(|line| line as _)))
    }

    fn connect(&self, to: &At, goal: Goal<'_>) -> Result<Geodesic> {
        let end = Value::all_of(&to.request.point);
        let path = self.in_space(
            Some(&to.request.point),
            &self.change_to(&to.request.point),
            |space| space.connect(&end, goal),
        )?;
        Ok(Geodesic {
            start: self.clone(),
            end: Some(to.request.point.clone()),
            path,
        })
    }

    /// A search that goes astray from one end often succeeds from the other, whose geodesic then guides it.
    fn shortest_geodesic(&self, to: &At) -> Result<Geodesic> {
        /// A search that took more steps than this before it failed leaves no time for another.
        const MAX_FIRST_STEPS: u64 = 120_000_000;

        let (found, steps) = counted(|| self.connect(to, Goal::Shortest(None)));
        match found {
            Err(error) if error.kind() == ErrorKind::NotComputed && steps < MAX_FIRST_STEPS => {
                let reversed = Self {
                    request: Request {
                        point: to.request.point.clone(),
                        ..self.request.clone()
                    },
                }
                .connect(self, Goal::Shortest(None));
                let Ok(reversed) = reversed else {
                    return Err(error);
                };

                let guide = |route: &Route, t: f64| match t {
                    0.0 | 1.0 => &route.end * t,
                    _ => route.chart.place(&reversed.point(1.0 - t)),
                };
                self.connect(to, Goal::Shortest(Some(&guide)))
                    .or(Err(error))
            }
            found => found,
        }
    }

    /// The geodesic of the chosen α that leaves here with this velocity.
    pub fn shoot(&self, velocity: &[f64]) -> Result<Geodesic> {
        let vector = self.request.vector(velocity)?;
        let path = self.in_space(None, velocity, |space| space.shoot(&vector))?;
        Ok(Geodesic {
            start: self.clone(),
            end: None,
            path,
        })
    }

    /// The exponential map: where the geodesic with this velocity is at t = 1.
    pub fn exp(&self, velocity: &[f64]) -> Result<Vec<f64>> {
        Ok(self.shoot(velocity)?.point(1.0))
    }

    /// The logarithm map: the velocity whose geodesic reaches `to` at t = 1.
    pub fn log(&self, to: &At) -> Result<Vec<f64>> {
        Ok(self.geodesic(to)?.velocity(0.0))
    }

    /// The Fisher–Rao distance: the length of the shortest Levi-Civita geodesic found, within 10⁻⁹ of itself.
    pub fn distance(&self, to: &At) -> Result<f64> {
        Ok(Self {
            request: Request {
                alpha: 0.into(),
                ..self.request.clone()
            },
        }
        .geodesic(to)?
        .length())
    }

    /// Carries `vector` by the chosen connection along `curve`, which gives the parameters for 0 ≤ t ≤ 1.
    /// This point supplies only the constants. The curve may have corners.
    ///
    /// A function can only be sampled, so it must have no narrow excursion. [`At::transport_along_named`] finds those.
    pub fn transport_along(
        &self,
        curve: impl Fn(f64) -> Vec<f64>,
        vector: &[f64],
    ) -> Result<Vec<f64>> {
        let n = self.request.engines.domain().dimension;
        let constants = Value::all_of(&self.request.point).split_off(n);
        let values = |t: f64| {
            let parameters = self
                .request
                .vector(&curve(t))
                .map_err(|error| error.in_context("the curve"))?;
            Ok(parameters
                .iter()
                .copied()
                .map(Value::double)
                .chain(constants.iter().cloned())
                .collect())
        };
        self.carry(&values, &[0.0, 0.25, 0.5, 0.75, 1.0], vector)
    }

    /// Carries `vector` by the chosen connection along a curve written as `mu=t,sigma=1+t^2`, for 0 ≤ t ≤ 1.
    /// Its values are taken exactly. This point supplies only α, the route and the data.
    pub fn transport_along_named(&self, curve: &str, vector: &[f64]) -> Result<Vec<f64>> {
        let formulas = read_curve(self.request.engines.domain(), curve)?;
        self.carry(
            &|t| values_at(&formulas, t),
            &joints_of_curve(&formulas, &TIME.into())?,
            vector,
        )
    }

    /// `curve` gives the parameters and then the constants.
    fn carry(
        &self,
        curve: &dyn Fn(f64) -> Result<Vec<Value>>,
        joints: &[f64],
        vector: &[f64],
    ) -> Result<Vec<f64>> {
        let vector = self.request.vector(vector)?;
        let domain = self.request.engines.domain();
        let point = |t: f64| {
            let point = Value::point(Chart::wrapped(domain, curve(t)?)?.into_iter());
            domain.check(&point).map(|_| point)
        };
        let start = Self {
            request: Request {
                point: point(0.0)?,
                ..self.request.clone()
            },
        };
        let end = point(1.0)?;
        let origin = curve(0.0)?;

        let carried = start.in_space(Some(&end), &start.change_to(&end), |space| {
            // Periodic coordinates run on from the curve's own start.
            let chart = Chart::new(domain, &origin, Some(&Value::all_of(&end)))?;
            let place = |t: f64| match chart.place_on_curve(&curve(t)?) {
                place if place.iter().all(|u| u.is_finite()) => Ok(place),
                _ => Err(point(t)
                    .err()
                    .unwrap_or_else(|| Error::not_computed("it meets the edge of a range"))),
            };
            space
                .on(&chart)
                .transport_along(&place, joints, &vector)
                .map_err(|error| error.in_context("along the curve"))
        });
        Ok(carried?.as_slice().into())
    }
}

impl Geodesic {
    /// The parameters at `t`, which is held to [0, 1].
    pub fn point(&self, t: f64) -> Vec<f64> {
        let domain = self.start.request.engines.domain();
        match &self.end {
            Some(end) if t >= 1.0 => end.values[..domain.dimension].into(),
            _ if t <= 0.0 => self.start.request.point.values[..domain.dimension].into(),
            _ => domain.wrapped(self.unwrapped(t)),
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

    pub(super) fn time_at_length(&self, share: f64) -> f64 {
        self.path.time_at(share)
    }

    /// Its length in the metric.
    pub fn length(&self) -> f64 {
        self.path.length()
    }

    /// Whether it is proved to be the shortest path between its ends: on a line or a circle, or on a simply
    /// connected surface whose metric is smooth and whose curvature is never positive.
    pub fn is_known_shortest(&self) -> bool {
        let domain = self.start.request.engines.domain();
        match domain.dimension {
            _ if self.length() == 0.0 => true,
            _ if !self.start.request.alpha.is_zero() => false,
            1 => self.path.is_exhaustive && (self.end.is_some() || !domain.symbols[0].is_periodic),
            2 => has_unique_geodesics(
                self.start.request.engines.engine(),
                &self.start.request.point,
            ),
            _ => false,
        }
    }

    /// Carries a vector from its start to its end, by its own connection.
    pub fn transport(&self, vector: &[f64]) -> Result<Vec<f64>> {
        let vector = self.start.request.vector(vector)?;
        let change = self
            .end
            .as_ref()
            .map_or_else(|| self.velocity(0.0), |end| self.start.change_to(end));
        let carried = self.start.in_space(self.end.as_ref(), &change, |space| {
            space.transport_over(&self.path, &vector)
        });
        Ok(carried?.as_slice().into())
    }
}
