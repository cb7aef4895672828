//! Geodesics between two points, and from a point with a velocity.

use nalgebra::{DMatrix, DVector};

use super::element::Response;
use super::{Curve, Element, Space};
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::chebyshev::{DEGREE, NODES};

const MAX_ELEMENTS: usize = 160;
const MAX_ITERATIONS: usize = 12;
/// Limits on the stages by which the far end is approached, and on the pieces of a march.
const MAX_STAGES: usize = 150;
const MAX_PIECES: usize = 2000;

/// By what share of its length a computed curve may miss the geodesic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Accuracy(f64);

impl Accuracy {
    pub(crate) const PATH: Self = Self(1e-10);
    /// The error of a length is of second order in the error of the path.
    pub(crate) const LENGTH: Self = Self(1e-7);
    const STAGE: Self = Self(1e-3);
}

fn unconverged() -> Error {
    Error::not_computed(
        "the geodesic did not converge: it may leave the model's domain, or pass near a singular metric",
    )
}

fn as_cause(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Outside => {
            Error::nonexistent(format!("the geodesic leaves the model's domain: {}", error.message()))
        }
        ErrorKind::DoesNotExist => Error::nonexistent(format!("the geodesic cannot be continued: {}", error.message())),
        _ if error.index().is_some() => {
            Error::new(error.kind(), format!("the geodesic did not converge: {}", error.message()))
        }
        _ => error,
    }
}

/// The changes at all the joints, the ends included, that make the velocity continuous.
fn joints(responses: &[Response], last: &DVector<f64>) -> Option<DVector<f64>> {
    let (n, count) = (last.len(), responses.len());
    let (mut matrix, mut right) =
        (DMatrix::identity(n * (count + 1), n * (count + 1)), DVector::zeros(n * (count + 1)));
    right.rows_mut(n * count, n).copy_from(last);
    for joint in 1..count {
        let (before, after) = (&responses[joint - 1].velocities[1], &responses[joint].velocities[0]);
        let mut rows = matrix.view_mut((n * joint, n * (joint - 1)), (n, 3 * n));
        rows.fill(0.0);
        rows.columns_mut(0, 2 * n).copy_from(&before.columns(1, 2 * n));
        rows.columns_mut(n, 2 * n).zip_apply(&after.columns(1, 2 * n), |entry, other| *entry -= other);
        right.rows_mut(n * joint, n).copy_from(&(after.column(0) - before.column(0)));
    }
    matrix.lu().solve(&right)
}

impl Space<'_> {
    /// Newton's method, splitting elements as it goes, until `curve` is the geodesic that ends at `end`.
    fn relax(&self, mut curve: Curve, end: &DVector<f64>, Accuracy(accuracy): Accuracy) -> Result<Curve> {
        let (n, mut previous, mut iterations) = (end.len(), f64::INFINITY, 0);
        loop {
            let (responses, samples) = self.linearise(&curve.0)?;
            let responses = responses.ok_or_else(unconverged)?;
            let changes =
                joints(&responses, &(end - curve.0[curve.0.len() - 1].nodes.column(DEGREE))).ok_or_else(unconverged)?;
            let mut step = 0.0;
            for (index, (element, response)) in curve.0.iter_mut().zip(&responses).enumerate() {
                let ends = [index, index + 1].map(|joint| &changes.as_slice()[n * joint..][..n]);
                step += element.correct(response, ends, &samples, index * NODES) * element.width;
            }
            iterations += 1;
            let (length, is_stalled) = (curve.length(), step > 0.5 * previous);
            // Convergence is quadratic, so what is left is far less than the last step.
            let left = step * (10.0 * step / length.min(1.0)).clamp(1e-3, 1.0);
            let is_settled = left <= accuracy * length.min(1.0) || (is_stalled && step <= 30.0 * accuracy * length);
            if !step.is_finite()
                || (!is_settled && (iterations > MAX_ITERATIONS || (iterations > 2 && step > previous)))
            {
                return Err(unconverged());
            }
            let is_coarse = |element: &Element| element.defect > (accuracy * length).max(step);
            previous = step;
            if curve.0.iter().any(is_coarse) && step < 0.3 {
                curve.0 = curve
                    .0
                    .into_iter()
                    .flat_map(|element| if is_coarse(&element) { element.halves().into() } else { vec![element] })
                    .collect();
                (previous, iterations) = (f64::INFINITY, 0);
                if curve.0.len() > MAX_ELEMENTS {
                    return Err(unconverged());
                }
            } else if is_settled {
                return Ok(curve);
            }
        }
    }

    /// `guess` as a measured curve.
    fn trace(&self, guess: &dyn Fn(f64) -> DVector<f64>, count: usize) -> Result<Curve> {
        let mut elements: Vec<Element> =
            (0..count).map(|index| Element::new(index as f64 / count as f64, 1.0 / count as f64, guess)).collect();
        self.measure(&mut elements).map(|()| Curve(elements))
    }

    /// Moves the far end along `guess` in stages, each starting from the geodesic before it.
    fn by_stages(&self, guess: &dyn Fn(f64) -> DVector<f64>, accuracy: Accuracy) -> Result<Curve> {
        let (mut reached, mut stride, mut found, mut obstacle) = (0.0, 0.25, None::<Curve>, unconverged());
        for _ in 0..MAX_STAGES {
            let target = f64::min(reached + stride, 1.0);
            let start = found.clone().map_or_else(|| self.trace(&|t| guess(t * target), 1), Ok);
            match start.and_then(|start| self.relax(start, &guess(target), Accuracy::STAGE)) {
                Ok(curve) if target == 1.0 => return self.relax(curve, &guess(1.0), accuracy),
                Ok(curve) => (reached, stride, found) = (target, (target - reached) * 1.8, Some(curve)),
                Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
                Err(error) => (stride, obstacle) = ((target - reached) / 3.0, error),
            }
            if stride < 1e-5 * reached {
                break;
            }
        }
        Err(obstacle)
    }

    /// The geodesic from the chart's origin to the point `to`. `known` is the geodesic itself, where affine
    /// coordinates give it. If `is_metric`, it must be no longer than the straight lines that it was found from.
    pub(crate) fn connect(
        &self,
        to: &[f64],
        known: Option<&dyn Fn(f64) -> DVector<f64>>,
        is_metric: bool,
        accuracy: Accuracy,
    ) -> Result<Curve> {
        let (end, from) = (self.chart.place(to), self.chart.point(&DVector::zeros(to.len())));
        let stretched = |t: f64| &end * t;
        let plain = |t: f64| {
            if t % 1.0 == 0.0 {
                &end * t
            } else {
                self.chart.place(&from.iter().zip(to).map(|(a, b)| a + t * (b - a)).collect::<Vec<_>>())
            }
        };
        if end.iter().all(|offset| *offset == 0.0) {
            return self.trace(&stretched, 1).map_err(as_cause);
        }
        let (mut obstacle, mut bound) = (None, f64::INFINITY);
        let guesses = || known.into_iter().chain([&stretched as &dyn Fn(f64) -> DVector<f64>, &plain]);
        for (guess, is_direct) in guesses()
            .take(1 + usize::from(known.is_some()))
            .map(|guess| (guess, true))
            .chain(guesses().map(|guess| (guess, false)))
        {
            let found = self.trace(guess, 1).and_then(|line| {
                if line.0[0].defect < 1e-6 * line.length() {
                    bound = bound.min(line.length());
                }
                match is_direct {
                    true if line.length() < 3.0 => self.relax(line, &end, accuracy),
                    true => self.relax(self.trace(guess, 2)?, &end, accuracy),
                    false => self.by_stages(guess, accuracy),
                }
            });
            match found {
                Ok(curve) if !is_metric || curve.length() < 1.01 * bound => return Ok(curve),
                Ok(_) => {
                    obstacle = Some(Error::not_computed(
                        "the only geodesic that was found is longer than a straight line, so the shortest path may not be a geodesic",
                    ))
                }
                Err(error) if obstacle.is_none() || error.kind() != ErrorKind::NotComputed => obstacle = Some(error),
                Err(_) => {}
            }
        }
        Err(as_cause(obstacle.unwrap_or_else(unconverged)))
    }

    /// One piece of the geodesic that leaves `place` with `velocity`.
    fn advance(&self, start: f64, width: f64, place: &DVector<f64>, velocity: &DVector<f64>) -> Result<Element> {
        let (n, mut elements) = (place.len(), [Element::new(start, width, |t| place + velocity * (t - start))]);
        for _ in 0..MAX_ITERATIONS {
            let (responses, samples) = self.linearise(&elements)?;
            let response = responses.ok_or_else(unconverged)?.swap_remove(0);
            let far = response.velocities[0]
                .columns(1 + n, n)
                .lu()
                .solve(&(velocity - response.velocities[0].column(0)))
                .ok_or_else(unconverged)?;
            let step = elements[0].correct(&response, [&vec![0.0; n], far.as_slice()], &samples, 0);
            let allowed = 0.1 * Accuracy::PATH.0 * elements[0].lengths()[DEGREE];
            if !(step < 3.0 && elements[0].defect <= allowed.max(step)) {
                break;
            }
            if step <= 30.0 * allowed {
                return Ok(elements[0].clone());
            }
        }
        Err(unconverged())
    }

    /// The geodesic that leaves the chart's origin with this velocity.
    pub(crate) fn shoot(&self, velocity: &DVector<f64>) -> Result<Curve> {
        let mut place = DVector::zeros(velocity.len());
        let (mut velocity, mut elements, mut reached, mut width) =
            (velocity.component_div(&self.chart.slopes(&place)), Vec::new(), 0.0, 1.0f64);
        let mut obstacle = unconverged();
        for _ in 0..MAX_PIECES {
            width = width.min(1.0 - reached);
            match self.advance(reached, width, &place, &velocity) {
                Ok(element) => {
                    (place, velocity) =
                        (element.nodes.column(DEGREE).into(), element.velocities().column(DEGREE).into());
                    elements.push(element);
                    if width == 1.0 - reached {
                        return Ok(Curve(elements));
                    }
                    (reached, width) = (reached + width, width * 1.5);
                }
                Err(error) => (width, obstacle) = (width / 2.0, error),
            }
            if width < 1e-9 * reached || width < 1e-30 {
                break;
            }
        }
        Err(as_cause(obstacle).in_context(format_args!("at t = {reached:.4}")))
    }
}
