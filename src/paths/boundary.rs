//! The solvers of the boundary value problem that are built on Newton's method: from a guess, by continuation and by
//! shooting. Each gives a geodesic at its nodes, which [`Space::finished`] then confirms between them.

use nalgebra::DVector;

use super::audit::{Allowance, Carried};
use super::collocation::{max_elements, unconverged};
use super::curve::Curve;
use super::element::Element;
use super::newton::{Newton, Relaxed};
use super::space::Space;
use super::span::Span;
use crate::error::{ErrorKind, Result};

/// A guess takes at most one in this many of the elements that a curve may have, which leaves room for splitting.
const GUESS_DIVISOR: usize = 8;
/// A guess longer than this in the metric starts as two elements.
const LONG: f64 = 3.0;
/// The accuracy of a length that only guides a search.
pub(super) const ROUGH_LENGTH_ACCURACY: f64 = 1e-5;

/// The most stages of a continuation.
const MAX_STAGES: usize = 150;
/// The share of the way that its first stage adds, and the least that any may add, as a share of the way so far.
const FIRST_STAGE: f64 = 0.25;
const LEAST_STAGE: f64 = 1e-5;
/// A stage is this many times as long after a success, and this many times as short after a failure.
const STAGE_GROWTH: f64 = 1.8;
const STAGE_SHRINKAGE: f64 = 3.0;

/// The most audits of one geodesic, and the round, from 0, in which it is found afresh by shooting and not relaxed.
const MAX_AUDITS: usize = 10;
const AUDITS_BEFORE_SHOOTING: usize = 4;
/// Relaxing it again gets one part in this many of the work, so that shooting has its turn.
const RELAXING_DIVISOR: u64 = 4;
/// The share of its size by which a velocity may drift unseen on one element.
const VELOCITY_ACCURACY: f64 = 2e-9;

/// The place at each time along a curve that the geodesic may follow.
pub(super) type Guess<'a> = &'a dyn Fn(f64) -> DVector<f64>;

impl Space<'_> {
    /// `guess` as a measured curve, over `spans` or as many more as its shape needs.
    pub(super) fn interpolated(&self, guess: Guess<'_>, spans: &[Span]) -> Result<Curve> {
        let most = max_elements(self.chart.dimension()) / GUESS_DIVISOR;
        let mut pending: Vec<Span> = spans.iter().rev().copied().collect();
        let mut elements = Vec::new();
        while let Some(span) = pending.pop() {
            let element = Element::through(span, |t| guess(t.min(1.0)));
            if element.is_underresolved(self.chart) && pending.len() + elements.len() < most {
                pending.extend(span.halves().into_iter().rev());
            } else {
                elements.push(element);
            }
        }

        self.measure(&mut elements)?;
        Ok(Curve::new(elements))
    }

    /// `guess` in one element if that may do, and else in two. The middle node of one would fall on a pole or a kink
    /// that symmetry puts there.
    pub(super) fn first_curve(&self, guess: Guess<'_>) -> Result<Curve> {
        if !self.chart.has_pole()
            && let Ok(curve) = self.interpolated(guess, &[Span::WHOLE])
            && curve.length() < LONG
        {
            return Ok(curve);
        }
        self.interpolated(guess, &Span::WHOLE.halves())
    }

    /// Continuation: moves the far end along `guess` in stages, each starting from the geodesic before it.
    pub(super) fn by_continuation(&self, guess: Guess<'_>, newton: Newton) -> Result<Relaxed> {
        let mut reached = 0.0;
        let mut stage = FIRST_STAGE;
        let mut found: Option<Curve> = None;
        let mut obstacle = unconverged();

        for _ in 0..MAX_STAGES {
            let target = f64::min(reached + stage, 1.0);
            let start = match &found {
                Some(curve) => Ok(curve.clone()),
                None => self.interpolated(&|t| guess(t * target), &[Span::WHOLE]),
            };

            match start.and_then(|start| self.relax(start, &guess(target), Newton::STAGE)) {
                Ok(relaxed) if target == 1.0 => {
                    return self.relax(relaxed.curve, &guess(1.0), newton);
                }
                Ok(relaxed) => {
                    stage = (target - reached) * STAGE_GROWTH;
                    reached = target;
                    found = Some(relaxed.curve);
                }
                Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
                Err(_) if self.work.is_spent() => break,
                Err(error) => {
                    stage = (target - reached) / STAGE_SHRINKAGE;
                    obstacle = error;
                }
            }
            if stage < LEAST_STAGE * reached {
                break;
            }
        }
        Err(obstacle)
    }

    /// Shooting: starts in the direction of `curve`, at the speed that its true length calls for.
    pub(super) fn by_shooting(
        &self,
        curve: &Curve,
        end: &DVector<f64>,
        newton: Newton,
    ) -> Result<Relaxed> {
        let measured = self.roughened().measured(curve, ROUGH_LENGTH_ACCURACY)?;
        let velocity = measured.velocity(0.0) * (measured.length() / measured.speed(0.0));
        self.relax(self.roughened().shoot_at(velocity, end)?, end, newton)
    }

    /// Gives a geodesic of the rough connection all its digits, and confirms it between its nodes.
    pub(super) fn finished(
        &self,
        rough: Relaxed,
        end: &DVector<f64>,
        newton: Newton,
    ) -> Result<Relaxed> {
        let finish = |curve: Curve| self.confirmed(self.relax(curve, end, newton)?, end, newton);
        if !self.connection.is_costly() {
            return finish(rough.curve);
        }

        // The rough connection is as a rule far better than its bound, and so saves most of the costly steps.
        self.work.finishing(|| {
            let nearer = self.roughened().relax(rough.curve.clone(), end, newton);
            finish(nearer.unwrap_or(rough).curve)
        })
    }

    /// Refines a geodesic until nothing lies between its nodes.
    fn confirmed(
        &self,
        mut relaxed: Relaxed,
        end: &DVector<f64>,
        newton: Newton,
    ) -> Result<Relaxed> {
        for round in 0..MAX_AUDITS {
            let Some(finer) = self.divided_by_audit(&relaxed.curve)? else {
                return Ok(relaxed);
            };

            let relax = || self.relax(finer.clone(), end, newton);
            if round != AUDITS_BEFORE_SHOOTING
                && let Ok(again) = self.work.within(self.work.left() / RELAXING_DIVISOR, relax)
            {
                relaxed = again;
            } else {
                relaxed = self.by_shooting(&finer, end, newton)?;
            }
        }
        Err(unconverged())
    }

    /// A geodesic divided wherever something lies between its nodes, or `None` if nothing does.
    fn divided_by_audit(&self, curve: &Curve) -> Result<Option<Curve>> {
        let length = Newton::PATH.accuracy * curve.length();
        let mut elements = Vec::new();
        for element in &curve.elements {
            let velocity = Carried {
                vectors: &element.tangents(),
                drift: VELOCITY_ACCURACY * element.speeds.amax(),
            };
            let allowance = Allowance {
                length,
                carried: Some(velocity),
            };
            match self.audit(element, allowance)? {
                Some(parts) => elements.extend(element.parts(&parts)),
                None => elements.push(element.clone()),
            }
        }

        let is_divided = elements.len() > curve.elements.len();
        Ok(is_divided.then(|| Curve::new(elements)))
    }
}
