//! The geodesic from a point with a velocity, found by marching one element after another, and the shooting method,
//! which aims such a march at another point.

use nalgebra::{DMatrix, DVector};

use super::audit::{Allowance, Carried};
use super::collocation::{Condensed, unconverged};
use super::curve::{Curve, Path};
use super::element::Element;
use super::newton::{MAX_ITERATIONS, Newton, ROUNDING_SLACK};
use super::space::Space;
use super::span::Span;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::line_search::{Backtracking, Verdict, trust_factor};

/// The most elements that one march tries.
const MAX_ATTEMPTS: usize = 4000;
/// Each element is held to this share of its own length, since the errors of a march add up.
const ELEMENT_ACCURACY: f64 = 0.1 * Newton::PATH.accuracy;
/// The audit of an element may differ from it by this many times that.
const AUDIT_SLACK: f64 = 10.0;
/// The speed's own polynomial may be off by this many times that, since its integral is much closer.
const SPEED_SLACK: f64 = 1e3;
/// After an element that succeeds, the next is this many times as wide.
const GROWTH: f64 = 1.5;
/// A step of Newton's that is longer than this in the metric shows that the element is too long.
const LONGEST_STEP: f64 = 3.0;
/// A rough connection serves until the steps are this share of the element.
const ROUGH_STEP: f64 = 1e-5;
/// A march whose elements take more than this share of the whole time will soon be done, and is worth more work where
/// points are costly.
const WIDE: f64 = 0.01;
/// The narrowest element, as a share of the time so far, and at the very start.
const NARROWEST: f64 = 1e-13;
const NARROWEST_FIRST: f64 = 1e-30;
/// A march that fails has run to the edge of a range, if a logarithmic coordinate has moved this far towards it: the
/// gap is then about 1/3000 of what it was.
const EDGEWARD: f64 = 8.0;

/// The most marches that are aimed at one point.
const MAX_SHOTS: u8 = 25;
/// After one that fails, the change of the velocity is cut to this share.
const SHOT_SHRINK: f64 = 0.25;
/// An aimed march holds its elements only to the first of these shares. One that misses by less than the second share
/// of its length is left to collocation.
const SHOT_ACCURACY: f64 = 1e-8;
const NEAR_MISS: f64 = 1e-6;

/// Where a march is. The *sensitivities* are the Jacobians of the place and the velocity in the starting velocity.
struct State {
    place: DVector<f64>,
    velocity: DVector<f64>,
    place_sensitivity: DMatrix<f64>,
    velocity_sensitivity: DMatrix<f64>,
}

impl State {
    fn at_origin(velocity: DVector<f64>) -> Self {
        let n = velocity.len();
        Self {
            place: DVector::zeros(n),
            velocity,
            place_sensitivity: DMatrix::zeros(n, n),
            velocity_sensitivity: DMatrix::identity(n, n),
        }
    }

    /// The state at the end of `element`, whose last correction there was `correction`.
    fn after(
        &self,
        element: &Element,
        condensed: &Condensed,
        correction: &DVector<f64>,
    ) -> Option<Self> {
        let leaving = &condensed.start_velocity;
        let arriving = &condensed.end_velocity;

        // What moving the element's start does not explain of the velocity there, moving its end must.
        let unexplained = &self.velocity_sensitivity - leaving.by_start() * &self.place_sensitivity;
        let place_sensitivity = leaving.by_end().lu().solve(&unexplained)?;
        Some(Self {
            place: element.place(1.0),
            velocity: arriving.constant() + arriving.by_end() * correction,
            velocity_sensitivity: arriving.by_start() * &self.place_sensitivity
                + arriving.by_end() * &place_sensitivity,
            place_sensitivity,
        })
    }
}

/// A whole march.
struct Marched {
    curve: Curve,
    end: State,
}

impl Space<'_> {
    /// The geodesic that leaves the chart's origin with this velocity of the parameters. It may pass over a pole.
    pub(super) fn shoot(&self, velocity: &DVector<f64>) -> Result<Path> {
        let polar_charts = self.polar_charts(|_| true);
        let share = self.work.left() / (1 + polar_charts.len() as u64);
        let march_in = |space: Space<'_>| -> Result<Path> {
            let velocity = space.chart.to_chart(&space.origin(), velocity);
            let march = || space.march(velocity, ELEMENT_ACCURACY);
            Ok(Path::new(
                space.chart,
                self.work.within(share, march)?.curve,
            ))
        };

        march_in(*self).or_else(|error| {
            let mut spaces = polar_charts.iter().map(|chart| self.on(chart));
            spaces.find_map(|space| march_in(space).ok()).ok_or(error)
        })
    }

    /// The geodesic that leaves the chart's origin with this velocity in the chart.
    fn march(&self, velocity: DVector<f64>, accuracy: f64) -> Result<Marched> {
        let mut state = State::at_origin(velocity);
        let mut elements = Vec::new();
        let mut span = Span::WHOLE;
        let mut obstacle = unconverged();

        for _ in 0..MAX_ATTEMPTS {
            let time_left = 1.0 - span.start;
            // Whether the work is spent is asked under the limit that the attempt had.
            let attempt = || (self.advance(span, &state, accuracy), self.work.is_spent());
            let is_nearly_done = span.width > WIDE.min(0.5 * time_left);
            let (advanced, is_spent) = if is_nearly_done && self.connection.is_costly() {
                self.work.finishing(attempt)
            } else {
                attempt()
            };

            match advanced {
                Ok((element, end)) => {
                    elements.push(element);
                    if span.width == time_left {
                        let curve = Curve::new(elements);
                        return Ok(Marched { curve, end });
                    }
                    state = end;
                    span = Span {
                        start: span.end(),
                        width: f64::min(GROWTH * span.width, 1.0 - span.end()),
                    };
                }
                Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
                // The model's own refusal says more than the limit on work.
                Err(_) if is_spent && obstacle.kind() != ErrorKind::NotComputed => {}
                Err(error) => {
                    let [first_half, _] = span.halves();
                    span = first_half;
                    obstacle = error;
                }
            }
            if is_spent || span.width < (NARROWEST * span.start).max(NARROWEST_FIRST) {
                break;
            }
        }
        Err(self.stopped(span.start, &state.place, &obstacle))
    }

    /// The element of the geodesic that leaves `state`, by Newton's method, and the state after it.
    fn advance(&self, span: Span, state: &State, accuracy: f64) -> Result<(Element, State)> {
        let straight = |local: f64| &state.velocity * (local * span.width);
        let mut element = Element::new(span, state.place.clone(), straight);
        let fixed_start = vec![0.0; state.place.len()];
        let mut is_rough = self.connection.is_costly();

        for _ in 0..MAX_ITERATIONS {
            let space = if is_rough { self.roughened() } else { *self };
            let linearised = space.linearise(std::slice::from_ref(&element), 0.0)?;
            let condensed = &linearised.condensed[0];

            // The end is moved so that the element leaves with the right velocity.
            let leaving = &condensed.start_velocity;
            let shortfall = &state.velocity - leaving.constant();
            let correction = leaving.by_end().lu().solve(&shortfall);
            let correction = correction.ok_or_else(unconverged)?;
            let step = linearised.correct(0, &mut element, &fixed_start, correction.as_slice());

            let allowed = accuracy * element.length();
            let may_converge = step < LONGEST_STEP && element.truncation_error <= allowed.max(step);
            if !may_converge {
                break;
            }
            if is_rough || step > ROUNDING_SLACK * allowed {
                is_rough &= step > ROUGH_STEP * element.length();
                continue;
            }

            self.measure(std::slice::from_mut(&mut element))?;
            if !self.is_resolved(&element, allowed)? {
                break;
            }
            let after = state.after(&element, condensed, &correction);
            return Ok((element, after.ok_or_else(unconverged)?));
        }
        Err(unconverged())
    }

    /// Whether the nodes of a geodesic's measured element miss nothing much longer than `allowed`.
    fn is_resolved(&self, element: &Element, allowed: f64) -> Result<bool> {
        if element.length_error() > SPEED_SLACK * allowed {
            return Ok(false);
        }
        let allowance = Allowance {
            length: AUDIT_SLACK * allowed,
            carried: Some(Carried {
                vectors: &element.tangents(),
                drift: AUDIT_SLACK * allowed,
            }),
        };
        Ok(self.audit(element, allowance)?.is_none())
    }

    /// Why a march got no further than `place`.
    fn stopped(&self, time: f64, place: &DVector<f64>, obstacle: &Error) -> Error {
        let edge = self.chart.edge_near(place, &self.origin(), EDGEWARD);
        let message = obstacle.message();
        let cause = match (obstacle.kind(), edge) {
            (ErrorKind::Outside, _) => {
                format!("it meets the edge of the model's domain: {message}")
            }
            (ErrorKind::NotComputed, Some(edge)) => {
                format!("it runs to the edge of the model's domain, {edge}")
            }
            _ => format!("near {}: {message}", self.chart.describe(place)),
        };
        Error::not_computed(format!(
            "the geodesic could not be followed past t = {time:.4}: {cause}"
        ))
    }

    /// A geodesic that nearly ends at `end`, by Newton's method on its first `velocity`, within a trust region.
    /// Collocation loses a thin layer that moves from step to step, but each march finds it afresh.
    pub(super) fn shoot_at(&self, mut velocity: DVector<f64>, end: &DVector<f64>) -> Result<Curve> {
        let at_start = 0;
        let at_end = 1;
        let metrics = self.sample(&[self.origin().as_slice(), end.as_slice()].concat(), &[])?;

        let mut radius = metrics.norm(at_start, velocity.as_slice());
        let mut last_miss = f64::INFINITY;
        let mut shot = self.march(velocity.clone(), SHOT_ACCURACY)?;
        let mut shots_left = MAX_SHOTS - 1;
        loop {
            let gap = end - &shot.end.place;
            let miss = metrics.norm(at_end, gap.as_slice());
            if miss <= NEAR_MISS * shot.curve.length() {
                return Ok(shot.curve);
            }

            // A longer miss is kept, since the way out of a layer may lie through one.
            if miss > last_miss {
                radius /= 2.0;
            }
            last_miss = miss;

            let step = shot.end.place_sensitivity.lu().solve(&gap);
            let step = step.ok_or_else(unconverged)?;
            let longest = trust_factor(metrics.norm(at_start, step.as_slice()), radius);
            let schedule = Backtracking {
                shrink: SHOT_SHRINK,
                trials: shots_left,
            };
            let accepted = schedule.search(longest, |trial| {
                match self.march(&velocity + &step * trial.length, SHOT_ACCURACY) {
                    Err(_) if !self.work.is_spent() => Verdict::Reject,
                    last_word => Verdict::Accept(last_word),
                }
            });

            let accepted = accepted.ok_or_else(unconverged)?;
            shot = accepted.end?;
            velocity += step * accepted.trial.length;
            shots_left -= accepted.trial.rejections + 1;
        }
    }
}
