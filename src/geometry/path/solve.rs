//! Geodesics between two points, and from a point with a velocity.

use nalgebra::{DMatrix, DVector};

use super::element::Response;
use super::{Curve, Element, Space};
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::chebyshev::{DEGREE, NODES};

const MAX_ELEMENTS: usize = 240;
const MAX_ITERATIONS: usize = 12;
/// Limits on the stages by which the far end is approached, and on the pieces of a march.
const MAX_STAGES: usize = 150;
const MAX_PIECES: usize = 2000;

/// By what share of its length a computed curve may miss the geodesic.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Accuracy(f64);

impl Accuracy {
    const PATH: Self = Self(1e-10);
    const ROUGH: Self = Self(1e-6);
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

/// The changes at all the joints, the ends included, that make the velocity continuous. The first column is
/// Newton's, for the change `last` at the far end. The others are the responses to moving that end along each axis.
fn joints(responses: &[Response], last: &DVector<f64>) -> Option<DMatrix<f64>> {
    let (n, count) = (last.len(), responses.len());
    let (mut matrix, mut right) =
        (DMatrix::identity(n * (count + 1), n * (count + 1)), DMatrix::zeros(n * (count + 1), 1 + n));
    right.view_mut((n * count, 0), (n, 1)).copy_from(last);
    right.view_mut((n * count, 1), (n, n)).fill_with_identity();
    for joint in 1..count {
        let (before, after) = (&responses[joint - 1].velocities[1], &responses[joint].velocities[0]);
        let mut rows = matrix.view_mut((n * joint, n * (joint - 1)), (n, 3 * n));
        rows.fill(0.0);
        rows.columns_mut(0, 2 * n).copy_from(&before.columns(1, 2 * n));
        rows.columns_mut(n, 2 * n).zip_apply(&after.columns(1, 2 * n), |entry, other| *entry -= other);
        right.view_mut((n * joint, 0), (n, 1)).copy_from(&(after.column(0) - before.column(0)));
    }
    matrix.lu().solve(&right)
}

/// Whether the Jacobi fields that vanish at the start turn over on the way. A shorter path then lies nearby.
fn has_conjugate_point(responses: &[Response], changes: &DMatrix<f64>) -> bool {
    let n = changes.ncols() - 1;
    responses.iter().enumerate().any(|(index, response)| {
        let fields = response.nodes.columns(1, 2 * n) * changes.view((n * index, 1), (2 * n, n));
        (1..NODES).any(|node| fields.rows(n * node, n).determinant() < 0.0)
    })
}

type Guess<'a> = &'a dyn Fn(f64) -> DVector<f64>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Direct,
    Shortening,
    Stages,
}

struct Relaxed {
    curve: Curve,
    has_conjugate_point: bool,
}

impl Space<'_> {
    /// Newton's method, splitting elements as it goes, until `curve` is the geodesic that ends at `end`.
    fn relax(&self, mut curve: Curve, end: &DVector<f64>, Accuracy(accuracy): Accuracy) -> Result<Relaxed> {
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
            // The speeds are so far those in the metric of the places before the step.
            if is_settled && step > 0.1 * accuracy * length.min(1.0) {
                self.measure(&mut curve.0)?;
            }
            // Until the steps end, or stall in rounding, they hide a smaller defect.
            let hidden = if is_settled && !is_stalled { 0.0 } else { step };
            let is_coarse = |element: &Element| {
                element.defect > (accuracy * length).max(hidden)
                    || self.is_wobbly(element)
                    || (is_settled && (element.length_defect() > accuracy.max(1e-8) * length || self.is_blind(element)))
            };
            previous = step;
            if step < 0.3 && curve.0.iter().any(is_coarse) {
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
                return Ok(Relaxed { curve, has_conjugate_point: has_conjugate_point(&responses, &changes) });
            }
        }
    }

    /// `guess` as a measured curve, in `count` pieces or as many more as its shape needs.
    fn trace(&self, guess: Guess<'_>, count: usize) -> Result<Curve> {
        let piece = |index: usize| Element::new(index as f64 / count as f64, 1.0 / count as f64, guess);
        let (mut pending, mut elements): (Vec<Element>, Vec<Element>) = ((0..count).rev().map(piece).collect(), vec![]);
        while let Some(element) = pending.pop() {
            if self.is_wobbly(&element) && pending.len() + elements.len() < MAX_ELEMENTS / 2 {
                let half = element.width / 2.0;
                pending.extend([element.start + half, element.start].map(|start| Element::new(start, half, guess)));
            } else {
                elements.push(element);
            }
        }
        self.measure(&mut elements).map(|()| Curve(elements))
    }

    /// Moves the far end along `guess` in stages, each starting from the geodesic before it.
    fn by_stages(&self, guess: Guess<'_>, accuracy: Accuracy) -> Result<Curve> {
        let (mut reached, mut stride, mut found, mut obstacle) = (0.0, 0.25, None::<Curve>, unconverged());
        for _ in 0..MAX_STAGES {
            let target = f64::min(reached + stride, 1.0);
            let start = found.clone().map_or_else(|| self.trace(&|t| guess(t * target), 1), Ok);
            match start.and_then(|start| self.relax(start, &guess(target), Accuracy::STAGE)).map(|own| own.curve) {
                Ok(curve) if target == 1.0 => return Ok(self.relax(curve, &guess(1.0), accuracy)?.curve),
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

    /// The Levi-Civita geodesic that `guess` tightens to. `bound` is lowered to the length of any path that is seen.
    fn by_shortening(&self, guess: Guess<'_>, accuracy: Accuracy, bound: &mut f64) -> Result<Curve> {
        let (mut polygon, mut found) = (self.loose_polygon(guess)?, Err(unconverged()));
        for least_gain in [1e-3, 1e-5, 1e-8] {
            polygon = self.shorten(polygon, least_gain)?;
            *bound = bound.min(1.1 * polygon.length());
            match self.relax(self.evenly(&polygon)?, &guess(1.0), accuracy) {
                Ok(Relaxed { curve, has_conjugate_point: false }) if curve.length() < *bound => return Ok(curve),
                Ok(relaxed) => found = Ok(relaxed.curve),
                Err(_) => {}
            }
        }
        found
    }

    /// Straight from `guess`, which is fastest.
    fn directly(&self, guess: Guess<'_>, accuracy: Accuracy, bound: &mut f64) -> Result<Relaxed> {
        let line = self.trace(guess, 1)?;
        if line.0.iter().all(|element| element.length_defect() < 1e-3 * line.length() && !self.is_blind(element)) {
            *bound = bound.min(1.01 * line.length());
        }
        self.relax(if line.length() < 3.0 { line } else { self.trace(guess, 2)? }, &guess(1.0), accuracy)
    }

    /// The length of the straight line to `to` in the chart, roughly.
    pub(crate) fn straight_length(&self, to: &[f64]) -> f64 {
        let end = self.chart.place(to);
        self.trace(&|t| &end * t, 1).map_or(f64::INFINITY, |line| line.length())
    }

    /// The geodesic from the chart's origin to the point `to`. `known` is the geodesic itself, where affine
    /// coordinates give it. If `is_metric`, it must be no longer than the paths that it was found from.
    pub(crate) fn connect(&self, to: &[f64], known: Option<Guess<'_>>, is_metric: bool) -> Result<Curve> {
        let end = self.chart.place(to);
        if end.iter().all(|offset| *offset == 0.0) {
            return self.trace(&|t| &end * t, 1).map_err(as_cause);
        }
        let Some(rough) = self.roughened() else { return self.search(to, known, is_metric, Accuracy::PATH) };
        let found = rough.search(to, known, is_metric, Accuracy::ROUGH)?;
        let near = rough.relax(found.clone(), &end, Accuracy::PATH).map_or(found, |relaxed| relaxed.curve);
        self.relax(near, &end, Accuracy::PATH).map(|relaxed| relaxed.curve).map_err(as_cause)
    }

    /// Tries each way from each guess, the fastest first.
    fn search(&self, to: &[f64], known: Option<Guess<'_>>, is_metric: bool, accuracy: Accuracy) -> Result<Curve> {
        let (end, from) = (self.chart.place(to), self.chart.point(&DVector::zeros(to.len())));
        let stretched = |t: f64| &end * t;
        let plain = |t: f64| {
            if t % 1.0 == 0.0 {
                &end * t
            } else {
                self.chart.place(&from.iter().zip(to).map(|(a, b)| a + t * (b - a)).collect::<Vec<_>>())
            }
        };
        let (mut obstacle, mut bound) = (None, f64::INFINITY);
        let guesses = || known.into_iter().chain([&stretched as Guess<'_>, &plain]);
        let attempts = (guesses().take(1 + usize::from(known.is_some())).map(|guess| (guess, Way::Direct)))
            .chain(guesses().filter(|_| is_metric).map(|guess| (guess, Way::Shortening)))
            .chain(guesses().map(|guess| (guess, Way::Stages)));
        for (guess, way) in attempts {
            let found = match way {
                Way::Direct => self.directly(guess, accuracy, &mut bound).and_then(|relaxed| {
                    if is_metric && relaxed.has_conjugate_point { Err(unconverged()) } else { Ok(relaxed.curve) }
                }),
                Way::Shortening => self.by_shortening(guess, accuracy, &mut bound),
                Way::Stages => self.by_stages(guess, accuracy),
            };
            match found {
                Ok(curve) if !is_metric || curve.length() < bound => return self.continuous(curve),
                Ok(_) => {
                    obstacle = Some(Error::not_computed(
                        "the only geodesic that was found is longer than another path, so the shortest may not be a geodesic",
                    ))
                }
                Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
                // A step of Newton's that goes astray says nothing about the geodesic.
                Err(_) if way == Way::Direct => {}
                Err(error) if obstacle.is_none() || error.kind() != ErrorKind::NotComputed => obstacle = Some(error),
                Err(_) => {}
            }
        }
        self.check_continuous(&stretched, 0.0, 1.0)
            .or_else(|error| if error.index().is_some() { Ok(()) } else { Err(error) })?;
        Err(as_cause(obstacle.unwrap_or_else(unconverged)))
    }

    fn continuous(&self, curve: Curve) -> Result<Curve> {
        for element in &curve.0 {
            self.check_continuous(&|t| curve.place(t), element.start, element.width).map_err(as_cause)?;
        }
        Ok(curve)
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
                self.measure(&mut elements)?;
                let [element] = elements;
                let is_coarse = element.length_defect() > 1e3 * allowed || self.is_blind(&element);
                return if is_coarse { Err(unconverged()) } else { Ok(element) };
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
                        return self.continuous(Curve(elements));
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
