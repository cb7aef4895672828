//! Curves that the user gives, as formulas in t or as a function, and transport along them.

use super::bounds::Parts;
use super::chart::{Chart, wrapped};
use super::cover::{Region, cover_parts};
use super::setup::{Heading, in_space};
use super::span::Span;
use super::value::Value;
use crate::budget;
use crate::definition::{Domain, Point};
use crate::engine::Request;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::real::{Ball, Interval, Real};
use crate::tape::Tape;
use crate::tape::enclosure::Disc;

/// The name of the time along a typed curve.
const TIME: &str = "t";
/// A value of such a curve that is smaller than this is taken for zero. A tail that underflows is no fault in a curve.
const UNDERFLOW: f64 = 1e-280;
/// Nothing is known of a function's features, so it starts as a few equal elements.
const EVEN_JOINTS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// A curve written as `mu=t,sigma=1+t^2`.
pub(crate) struct TypedCurve {
    /// A formula for each parameter, and then for each constant.
    formulas: Vec<Expr>,
}

impl TypedCurve {
    pub(crate) fn read(domain: &Domain, text: &str) -> Result<Self> {
        let formulas = domain.read_values(text, &[TIME])?;
        for (symbol, formula) in domain.symbols.iter().zip(&formulas).skip(domain.dimension) {
            if formula.mentions(TIME) {
                return Err(Error::input(format!(
                    "the constant `{}` cannot change along a curve",
                    symbol.name
                )));
            }
        }
        Ok(Self { formulas })
    }

    /// The curve as a function in double precision.
    pub(crate) fn compile(&self) -> impl Fn(f64) -> Vec<f64> + use<> {
        let tape = Tape::compile(&self.formulas, &[TIME.into()]);
        move |t: f64| tape.eval(&[Ball::exact(t)]).iter().map(Ball::mid).collect()
    }

    /// Its exact point at t = 0.
    pub(crate) fn start(&self) -> Result<Point> {
        Ok(Value::point(self.values(0.0)?))
    }

    /// Its exact values at one time.
    fn values(&self, t: f64) -> Result<Vec<Value>> {
        let time = Expr::of_double(t);
        let formulas = self.formulas.iter();
        formulas
            .map(|formula| flushed_to_zero(formula.replace(TIME, &time)))
            .collect::<Result<_>>()
            .map_err(|_| Error::input(format!("the curve has no finite value at {TIME} = {t}")))
    }

    /// Times from 0 to 1, between which the formulas have no feature that nodes could step over.
    fn joints(&self) -> Result<Vec<f64>> {
        let parts = Parts::of_curve(&self.formulas, &TIME.into());
        let cover = cover_parts(&parts, &[Vec::new()], &Time);
        budget::check()?;

        let cover = cover.map_err(|span| {
            let t = span.middle();
            Error::not_computed(format!(
                "near {TIME} = {t:.6} the curve jumps, or changes too fast to be followed"
            ))
        })?;
        let starts = cover.pieces.iter().map(|piece| piece.start);
        Ok(starts.chain([1.0]).collect())
    }

    /// Carries `vector` along it. `request` supplies only α, the route and the data.
    pub(crate) fn transport(&self, request: &Request, vector: &[f64]) -> Result<Vec<f64>> {
        transport(request, &|t| self.values(t), &self.joints()?, vector)
    }
}

/// The value of a constant, which is zero if it is too small for a double.
fn flushed_to_zero(exact: Expr) -> Result<Value> {
    let ball = Tape::compile(std::slice::from_ref(&exact), &[]).eval::<Ball>(&[])[0];
    if ball.is_valid() && ball.mid().abs() + ball.radius() < UNDERFLOW {
        return Ok(Value::double(0.0));
    }
    Value::of(exact)
}

/// The one input of a typed curve.
struct Time;

impl Region for Time {
    fn discs(&self, span: Span) -> Vec<Vec<Disc>> {
        let time = Disc::affine(span.middle(), 0.5 * span.width, f64::EPSILON);
        vec![vec![time]]
    }

    fn intervals(&self, span: Span) -> Vec<Vec<Interval>> {
        let time = Interval::around(span.middle(), 0.5 * span.width + f64::EPSILON);
        vec![vec![time]]
    }
}

/// Carries `vector` along a function that gives the parameters. The point of `request` supplies the constants.
pub(crate) fn transport_along_function(
    request: &Request,
    curve: &dyn Fn(f64) -> Vec<f64>,
    vector: &[f64],
) -> Result<Vec<f64>> {
    let dimension = request.engines.domain().dimension;
    let constants = Value::all_of(&request.point).split_off(dimension);
    let values = |t: f64| {
        let parameters = request
            .vector(&curve(t))
            .map_err(|error| error.in_context("the curve"))?;
        let parameters = parameters.iter().copied().map(Value::double);
        Ok(parameters.chain(constants.iter().cloned()).collect())
    };
    transport(request, &values, &EVEN_JOINTS, vector)
}

/// `curve` gives the parameters and then the constants.
fn transport(
    request: &Request,
    curve: &dyn Fn(f64) -> Result<Vec<Value>>,
    joints: &[f64],
    vector: &[f64],
) -> Result<Vec<f64>> {
    let vector = request.vector(vector)?;
    let domain = request.engines.domain();
    let point = |t: f64| -> Result<Point> {
        let point = Value::point(wrapped(domain, curve(t)?)?);
        domain.check(&point)?;
        Ok(point)
    };
    let start = Request {
        point: point(0.0)?,
        ..request.clone()
    };
    let end = point(1.0)?;
    let origin = curve(0.0)?;

    let place_in = |chart: &Chart, t: f64| {
        let place = chart.place_on_curve(&curve(t)?);
        if place.iter().all(|u| u.is_finite()) {
            return Ok(place);
        }
        point(t)?;
        Err(Error::not_computed("it meets the edge of a range"))
    };

    let carried = in_space(&start, Heading::To(&end), |space| {
        // Periodic coordinates run on from the curve's own start, which may lie outside their range.
        let chart = Chart::new(domain, &origin, Some(&Value::all_of(&end)))?;
        space
            .on(&chart)
            .transport_along(&|t| place_in(&chart, t), joints, &vector)
            .map_err(|error| error.in_context("along the curve"))
    })?;
    Ok(carried.as_slice().into())
}
