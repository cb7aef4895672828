//! The geodesic from a point with a velocity, one element after another, and aiming it at another point.

use nalgebra::{DMatrix, DVector};

use super::audit::Allowance;
use super::curve::{Curve, Pace, Path};
use super::element::{Element, Span};
use super::newton::{Linearised, MAX_ITERATIONS, Newton, Response, unconverged};
use super::space::Space;
use crate::error::{Error, ErrorKind, Result};

const MAX_PIECES: usize = 4000;
/// Each piece is held to this share of its own length, since the errors of a march add up.
const PIECE_ACCURACY: f64 = 0.1 * Newton::PATH.accuracy;
/// A step of Newton's that is longer than this shows that the piece is too long.
const LONGEST_STEP: f64 = 3.0;
/// A rough connection serves until the steps are this share of the piece.
const ROUGH_STEP: f64 = 1e-5;
/// A march whose pieces are longer than this will soon be done, and is worth more work where points are costly.
const BRISK: f64 = 0.01;
/// The least piece, as a share of the time so far, and at the very start.
const NARROWEST: f64 = 1e-13;
const NARROWEST_FIRST: f64 = 1e-30;
/// The most marches that are aimed at one point.
const MAX_AIMS: usize = 25;
/// Such a march needs fewer digits, and one that misses by less than this share of its length is left to collocation.
const AIMING_ACCURACY: f64 = 1e-8;
const NEAR_MISS: f64 = 1e-6;
/// A march that fails has run to the edge of a range, if it is nearer than its start by this logarithm.
const EDGEWARD: f64 = 8.0;

/// Where a march is, and how that depends on the velocity with which it began.
struct Front {
    place: DVector<f64>,
    velocity: DVector<f64>,
    place_slopes: DMatrix<f64>,
    velocity_slopes: DMatrix<f64>,
}

impl Front {
    /// The front at the end of `element`, whose far end has last been moved by `change`.
    fn after(&self, element: &Element, response: &Response, change: &DVector<f64>) -> Option<Self> {
        let n = self.place.len();
        let [leaving, arriving] = &response.velocities;
        let unexplained = &self.velocity_slopes - leaving.columns(1, n) * &self.place_slopes;
        let place_slopes = leaving.columns(1 + n, n).lu().solve(&unexplained)?;
        Some(Self {
            place: element.place(1.0),
            velocity: arriving.column(0) + arriving.columns(1 + n, n) * change,
            velocity_slopes: arriving.columns(1, n) * &self.place_slopes
                + arriving.columns(1 + n, n) * &place_slopes,
            place_slopes,
        })
    }
}

impl Space<'_> {
    /// One piece of the geodesic, and the front after it.
    fn advance(&self, span: Span, front: &Front, accuracy: f64) -> Result<(Element, Front)> {
        let n = front.place.len();
        let mut elements = [Element::new(span, front.place.clone(), |local| {
            &front.velocity * (local * span.width)
        })];
        let mut is_rough = self.connection.is_costly();
        for _ in 0..MAX_ITERATIONS {
            let space = if is_rough { self.roughened() } else { *self };
            let Linearised { responses, samples } = space.linearise(&elements, 0.0)?;
            let leaving = &responses[0].velocities[0];
            let change = leaving
                .columns(1 + n, n)
                .lu()
                .solve(&(&front.velocity - leaving.column(0)));
            let change = change.ok_or_else(unconverged)?;
            let step = elements[0].correct(
                &responses[0],
                [&vec![0.0; n], change.as_slice()],
                &samples,
                0,
            );

            let allowed = accuracy * elements[0].length();
            if !(step < LONGEST_STEP && elements[0].defect <= allowed.max(step)) {
                break;
            }
            if is_rough || step > 30.0 * allowed {
                is_rough &= step > ROUGH_STEP * elements[0].length();
                continue;
            }

            self.measure(&mut elements)?;
            let [element] = elements;
            let allowance = Allowance {
                length: 10.0 * allowed,
                carried: Some((&element.tangents(), 10.0 * allowed)),
            };
            if element.length_defect() > 1e3 * allowed || self.audit(&element, allowance)?.is_some()
            {
                break;
            }
            let front = front
                .after(&element, &responses[0], &change)
                .ok_or_else(unconverged)?;
            return Ok((element, front));
        }
        Err(unconverged())
    }

    /// The geodesic that leaves the chart's origin with this velocity in the chart.
    fn march(&self, velocity: DVector<f64>, accuracy: f64) -> Result<(Curve, Front)> {
        let n = velocity.len();
        let mut front = Front {
            place: self.origin(),
            velocity,
            place_slopes: DMatrix::zeros(n, n),
            velocity_slopes: DMatrix::identity(n, n),
        };
        let mut elements = Vec::new();
        let mut span = Span::WHOLE;
        let mut obstacle = unconverged();

        for _ in 0..MAX_PIECES {
            let attempt = || (self.advance(span, &front, accuracy), self.work.left() == 0);
            let is_brisk =
                self.connection.is_costly() && span.width > BRISK.min(0.5 * (1.0 - span.start));
            let (advanced, is_spent) = if is_brisk {
                self.work.finishing(attempt)
            } else {
                attempt()
            };

            match advanced {
                Ok((element, next)) => {
                    elements.push(element);
                    if span.width == 1.0 - span.start {
                        return Ok((Curve(elements), next));
                    }
                    front = next;
                    span = Span {
                        start: span.end(),
                        width: f64::min(1.5 * span.width, 1.0 - span.end()),
                    };
                }
                Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
                Err(error) if is_spent && obstacle.kind() == ErrorKind::NotComputed => {
                    obstacle = error
                }
                Err(_) if is_spent => {}
                Err(error) => {
                    span = span.halves()[0];
                    obstacle = error;
                }
            }
            if is_spent || span.width < (NARROWEST * span.start).max(NARROWEST_FIRST) {
                break;
            }
        }

        Err(self.stopped(span.start, &front.place, &obstacle))
    }

    /// Why a march got no further than `place`.
    fn stopped(&self, time: f64, place: &DVector<f64>, obstacle: &Error) -> Error {
        let cause = match (
            obstacle.kind(),
            self.chart.edge_near(place, &self.origin(), EDGEWARD),
        ) {
            (ErrorKind::Outside, _) => format!(
                "it meets the edge of the model's domain: {}",
                obstacle.message()
            ),
            (ErrorKind::NotComputed, Some(edge)) => {
                format!("it runs to the edge of the model's domain, {edge}")
            }
            _ => format!(
                "near {}: {}",
                self.chart.describe(place),
                obstacle.message()
            ),
        };
        Error::not_computed(format!(
            "the geodesic could not be followed past t = {time:.4}: {cause}"
        ))
    }

    /// The geodesic that leaves the chart's origin with this velocity of the parameters. It may pass over a pole.
    pub(crate) fn shoot(&self, velocity: &DVector<f64>) -> Result<Path> {
        let in_chart = |space: &Space<'_>| {
            let (curve, _) = space.march(
                space.chart.to_chart(&space.origin(), velocity),
                PIECE_ACCURACY,
            )?;
            Ok(Path {
                chart: space.chart.clone(),
                curve,
                pace: Pace::Own,
                is_exhaustive: true,
            })
        };

        let polar = self.polar_charts(|_| true);
        let share = self.work.left() / (1 + polar.len() as u64);
        self.work
            .within(share, || in_chart(self))
            .or_else(|error: Error| {
                polar
                    .iter()
                    .find_map(|chart| self.work.within(share, || in_chart(&self.on(chart))).ok())
                    .ok_or(error)
            })
    }

    /// A geodesic that nearly ends at `end`, by Newton's method on its first `velocity`. Collocation loses a thin layer
    /// that moves from step to step, but each march finds it afresh.
    pub(super) fn aim(&self, mut velocity: DVector<f64>, end: &DVector<f64>) -> Result<Curve> {
        let metrics = self.sample(&[self.origin().as_slice(), end.as_slice()].concat(), &[])?;
        let mut trust = metrics.norm(0, velocity.as_slice());
        let mut step = self.origin();
        let mut last_miss = f64::INFINITY;

        for _ in 0..MAX_AIMS {
            let (curve, front) = match self.march(&velocity + &step, AIMING_ACCURACY) {
                Ok(marched) => marched,
                Err(error) if last_miss.is_infinite() || self.work.left() == 0 => {
                    return Err(error);
                }
                Err(_) => {
                    step /= 4.0;
                    continue;
                }
            };
            velocity += &step;

            let gap = end - &front.place;
            let miss = metrics.norm(1, gap.as_slice());
            if miss <= NEAR_MISS * curve.length() {
                return Ok(curve);
            }

            // A longer miss is kept, since the way out of a layer may lie through one.
            if miss > last_miss {
                trust /= 2.0;
            }
            last_miss = miss;
            step = front
                .place_slopes
                .lu()
                .solve(&gap)
                .ok_or_else(unconverged)?;
            step *= (trust / metrics.norm(0, step.as_slice())).min(1.0);
        }
        Err(unconverged())
    }
}
