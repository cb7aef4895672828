//! Moving about in a model: geodesics, distance and transport.

use nalgebra::{DMatrix, DVector};

use super::At;
use super::connection::Sampler;
use crate::definition::{Point, Stretch};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::Method;
use crate::geometry::path::{Chart, Curve, Landmarks, Space};
use crate::numeric::Tape;
use crate::special::{Ball, Real};

/// Of the ways round the periodic coordinates, at most this many are compared, and the straightest are followed.
const MAX_WAYS: usize = 400;
const MAX_FOLLOWED: usize = 8;

/// An α-geodesic, with its affine parameter running from 0 to 1.
///
/// Its points are within 10⁻⁸ of the true geodesic, as a share of its length in the metric.
#[derive(Clone, Debug)]
pub struct Geodesic<'a> {
    start: At<'a>,
    /// The far end as it was given, if it was.
    end: Option<Vec<f64>>,
    chart: Chart,
    curve: Curve,
}

impl super::Model {
    /// Reads a curve written as `mu=t,sigma=1+t^2`. It gives the parameters and then the constants, for each t.
    pub fn curve(&self, text: &str) -> Result<impl Fn(f64) -> Vec<f64> + use<>> {
        let (domain, values) = (self.domain(), self.domain().read_values(text, &["t"])?);
        if let Some((symbol, _)) =
            domain.symbols.iter().zip(&values).skip(domain.dimension).find(|pair| pair.1.mentions("t"))
        {
            return Err(Error::input(format!("the constant `{}` cannot change along a curve", symbol.name)));
        }
        let tape = Tape::compile(&values, &["t".into()]);
        Ok(move |t: f64| tape.eval(&[Ball::exact(t)]).iter().map(Ball::mid).collect())
    }
}

impl<'a> At<'a> {
    fn period(&self, axis: usize) -> Option<[f64; 2]> {
        let symbol = &self.model.domain().symbols[axis];
        symbol.is_periodic.then(|| symbol.interval())
    }

    fn in_space<T>(&self, others: &[&Point], work: impl FnOnce(&Space<'_>) -> Result<T>) -> Result<T> {
        let (domain, n) = (self.model.domain(), self.model.domain().dimension);
        let sampler = Sampler::new(self)?;
        let rough = sampler.rough();
        // An end on the edge of a closed range has no place on the stretched line.
        let is_inside = |axis: usize, stretch: Stretch| {
            others.iter().chain([&&self.point]).all(|point| stretch.inverse(point.values[axis]).is_finite())
        };
        let stretches = domain
            .stretches()
            .into_iter()
            .take(n)
            .enumerate()
            .map(|(axis, stretch)| if is_inside(axis, stretch) { stretch } else { Stretch::NONE });
        let landmarks = &Landmarks::new(&self.model.engine().definition, &self.point.values[n..]);
        let result = work(&Space {
            chart: Chart::new(stretches.collect(), &self.point.values),
            connection: &sampler.exact(),
            rough: rough.as_deref(),
            landmarks,
        });
        sampler.check_work().and(result)
    }

    /// The affine coordinates of this α and their Jacobian, where they are known.
    fn affine_map(&self) -> Option<Tape> {
        let sign = self
            .alpha
            .as_integer()
            .filter(|alpha| alpha.abs() == 1 && self.design.is_none() && self.method != Method::Numeric)?;
        let (coordinates, domain) = (self.model.engine().affine_coordinates().ok()??, self.model.domain());
        let map = if sign == 1 { coordinates.natural } else { coordinates.expectation };
        let slopes = domain
            .parameters()
            .into_iter()
            .flat_map(|name| map.iter().map(move |coordinate| coordinate.derivative(&name)));
        Some(Tape::compile(&map.iter().cloned().chain(slopes).collect::<Vec<Expr>>(), &domain.names()))
    }

    /// The point a share `t` along the straight line to `to` in affine coordinates, by damped Newton steps.
    fn along_line(&self, map: &Tape, chart: &Chart, to: &[f64], t: f64) -> DVector<f64> {
        let n = to.len();
        let evaluate = |point: &[f64]| {
            let values: Vec<f64> = map
                .eval(&point.iter().chain(&self.point.values[n..]).map(|value| Ball::exact(*value)).collect::<Vec<_>>())
                .iter()
                .map(Ball::mid)
                .collect();
            (DVector::from_column_slice(&values[..n]), DMatrix::from_column_slice(n, n, &values[n..]))
        };
        let (target, mut place) = (evaluate(&self.point.values[..n]).0.lerp(&evaluate(to).0, t), chart.place(to) * t);
        for _ in 0..if t % 1.0 == 0.0 { 0 } else { 60 } {
            let (value, jacobian) = evaluate(&chart.point(&place));
            let step = jacobian.lu().solve(&(&target - value)).map(|step| step.component_div(&chart.slopes(&place)));
            let Some(step) = step.filter(|step| step.iter().all(|part| part.is_finite()) && step.amax() > 1e-13) else {
                break;
            };
            place += &step * ((1.0 + 0.5 * place.amax()) / step.amax()).min(1.0);
        }
        place
    }

    /// Copies of `to` whole periods apart, the nearest in the coordinates first.
    fn ways_round(&self, to: &[f64]) -> Vec<Vec<f64>> {
        let periods: Vec<(usize, f64)> =
            (0..to.len()).filter_map(|axis| self.period(axis).map(|[low, high]| (axis, high - low))).collect();
        let mut ends = vec![to.to_vec()];
        for (axis, period) in &periods {
            ends[0][*axis] -= period * ((to[*axis] - self.point.values[*axis]) / period).round();
        }
        let turns: &[f64] = if periods.len() < 4 { &[1.0, -1.0, 2.0, -2.0, 3.0, -3.0] } else { &[1.0, -1.0] };
        for (axis, period) in periods.into_iter().filter(|_| self.alpha.is_zero()) {
            for (mut end, turn) in
                ends.clone().into_iter().flat_map(|end| turns.iter().map(move |turn| (end.clone(), turn)))
            {
                end[axis] += turn * period;
                ends.extend((ends.len() < MAX_WAYS).then_some(end));
            }
        }
        ends
    }

    /// The geodesic of the chosen α from here to `to`.
    pub fn geodesic(&self, to: &At<'_>) -> Result<Geodesic<'a>> {
        let (n, map) = (self.model.domain().dimension, self.affine_map());
        self.check_ends(to)?;
        self.in_space(&[&to.point], |space| {
            let mut ends = self.ways_round(&to.point.values[..n]);
            // Lengths are never negative, so their bits are in order.
            ends.sort_by_cached_key(|end| (space.straight_length(end) as f32).to_bits());
            ends.truncate(MAX_FOLLOWED.min(1 << (0..n).filter_map(|axis| self.period(axis)).count().min(8)));
            let mut curves = ends.iter().map(|end| {
                let line = map.as_ref().map(|map| move |t: f64| self.along_line(map, &space.chart, end, t));
                space.connect(end, line.as_ref().map(|line| line as &dyn Fn(f64) -> DVector<f64>), self.alpha.is_zero())
            });
            let nearest = curves.next().unwrap_or_else(|| Err(Error::input("there is no end")))?;
            let curve =
                curves.flatten().fold(nearest, |best, other| if other.length() < best.length() { other } else { best });
            Ok(Geodesic {
                start: self.clone(),
                end: Some(to.point.values[..n].to_vec()),
                chart: space.chart.clone(),
                curve,
            })
        })
    }

    fn check_ends(&self, to: &At<'_>) -> Result<()> {
        let domain = self.model.domain();
        domain.check(&to.point)?;
        domain.check_constants(&self.point, &to.point)
    }

    /// The geodesic of the chosen α that leaves here with this velocity.
    pub fn shoot(&self, velocity: &[f64]) -> Result<Geodesic<'a>> {
        let velocity = self.vector(velocity)?;
        self.in_space(&[], |space| {
            Ok(Geodesic { start: self.clone(), end: None, chart: space.chart.clone(), curve: space.shoot(&velocity)? })
        })
    }

    /// The exponential map: where the geodesic with this velocity is at t = 1.
    pub fn exp(&self, velocity: &[f64]) -> Result<Vec<f64>> {
        Ok(self.shoot(velocity)?.point(1.0))
    }

    /// The logarithm map: the velocity whose geodesic reaches `to` at t = 1.
    pub fn log(&self, to: &At<'_>) -> Result<Vec<f64>> {
        Ok(self.geodesic(to)?.velocity(0.0))
    }

    /// The Fisher–Rao distance: the length of the shortest Levi-Civita geodesic found, within 10⁻⁹ of itself.
    pub fn distance(&self, to: &At<'_>) -> Result<f64> {
        Ok(Self { alpha: 0.into(), ..self.clone() }.geodesic(to)?.length())
    }

    /// Carries `vector` by the chosen connection along `curve`, which gives the parameters for 0 ≤ t ≤ 1.
    /// This point supplies only the constants. The curve may have corners.
    pub fn transport_along(&self, curve: impl Fn(f64) -> Vec<f64>, vector: &[f64]) -> Result<Vec<f64>> {
        let (vector, n) = (self.vector(vector)?, vector.len());
        self.vector(&curve(0.0)).map_err(|error| error.in_context("the curve"))?;
        let carried = self.in_space(&[], |space| {
            let place = |t: f64| {
                space.chart.place(&Some(curve(t)).filter(|point| point.len() == n).unwrap_or_else(|| vec![f64::NAN; n]))
            };
            space.transport(&place, &[0.0, 0.25, 0.5, 0.75, 1.0], &vector)
        });
        Ok(carried?.as_slice().into())
    }
}

impl Geodesic<'_> {
    /// The parameters at `t`, which is held to [0, 1].
    pub fn point(&self, t: f64) -> Vec<f64> {
        match &self.end {
            Some(end) if t >= 1.0 => end.clone(),
            _ if t <= 0.0 => self.start.point.values[..self.start.model.domain().dimension].into(),
            _ => self.start.model.domain().wrapped(self.unwrapped(t)),
        }
    }

    /// As [`Geodesic::point`], with periodic coordinates running on past their ends.
    pub(crate) fn unwrapped(&self, t: f64) -> Vec<f64> {
        self.chart.point(&self.curve.place(t))
    }

    /// The velocity at `t`.
    pub fn velocity(&self, t: f64) -> Vec<f64> {
        self.curve.velocity(t).component_mul(&self.chart.slopes(&self.curve.place(t))).as_slice().into()
    }

    /// The parameters once this share of the length has been covered.
    pub fn point_by_length(&self, share: f64) -> Vec<f64> {
        self.point(self.time_at_length(share))
    }

    pub(super) fn time_at_length(&self, share: f64) -> f64 {
        if share <= 0.0 || share >= 1.0 { share.clamp(0.0, 1.0) } else { self.curve.time_at(share) }
    }

    /// Its length in the metric.
    pub fn length(&self) -> f64 {
        self.curve.length()
    }

    /// Whether it is proved to be the shortest path between its ends: on a line or a circle, or on a simply
    /// connected surface whose curvature is never positive.
    pub fn is_known_shortest(&self) -> bool {
        let (model, domain) = (self.start.model, self.start.model.domain());
        let is_box =
            domain.inequalities.len() == domain.ranges && domain.symbols.iter().all(|symbol| !symbol.is_periodic);
        let is_surface = || is_box && self.start.design.is_none() && model.engine().is_never_convex();
        self.length() == 0.0
            || (self.start.alpha.is_zero()
                && ((domain.dimension == 1 && (is_box || self.end.is_some())) || is_surface()))
    }

    /// Carries a vector from its start to its end, by its own connection.
    pub fn transport(&self, vector: &[f64]) -> Result<Vec<f64>> {
        let (vector, joints) = (
            self.start.vector(vector)?,
            self.curve.0.iter().map(|element| element.start).chain([1.0]).collect::<Vec<_>>(),
        );
        let carry = |space: &Space<'_>| {
            Space { chart: self.chart.clone(), ..*space }.transport(&|t| self.curve.place(t), &joints, &vector)
        };
        Ok(self.start.in_space(&[], carry)?.as_slice().into())
    }
}
