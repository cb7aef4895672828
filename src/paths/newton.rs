//! Newton's method for the geodesic between two places. It *relaxes* a whole curve at once, and splits its elements
//! wherever their polynomials are too coarse.

use nalgebra::DVector;

use super::collocation::{Condensed, Joints, max_elements, unconverged};
use super::curve::Curve;
use super::space::Space;
use crate::error::Result;
use crate::numeric::line_search::secant_length;

/// The most steps on one set of elements. Quadratic convergence needs far fewer.
pub(super) const MAX_ITERATIONS: usize = 12;
/// After this many, a step that is longer than the last shows divergence.
const FREE_ITERATIONS: usize = 2;
/// A step has stalled if it is more than this share of the last.
const STALLED: f64 = 0.5;
/// Steps that stall within this many times the accuracy are rounding error.
pub(super) const ROUNDING_SLACK: f64 = 30.0;
/// The next step is predicted as this many times the square of the last, over the curve's length or 1 if that is less…
const QUADRATIC_CONSTANT: f64 = 10.0;
/// …but no less than this share of it, since the Jacobian is from differences.
const BEST_CONTRACTION: f64 = 1e-3;
/// A last step of more than this share of the accuracy has moved the nodes enough to change their speeds.
const STALE_SPEEDS: f64 = 0.1;
/// Elements are split only once the steps are shorter than this in the metric, since until then the curve will move.
const NEAR: f64 = 0.3;
/// The speed's own polynomial need be no closer than this, since its integral is much closer.
const SPEED_ACCURACY: f64 = 1e-8;

/// A damped step that has stalled is a drift along a family of geodesics, if it is shorter than this.
const MAX_DRIFT: f64 = 0.03;
/// The most secant steps along such a family, and the longest in the metric.
const MAX_SECANT_STEPS: usize = 30;
const LONGEST_SECANT_STEP: f64 = 0.2;

/// The settings of Newton's method.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Newton {
    /// The share of its length by which the curve may miss the geodesic.
    pub accuracy: f64,
    /// A pull towards the curve as it stands, as in Levenberg (1944). Between conjugate points, where whole families
    /// of geodesics meet, it keeps rounding from sending the steps along the family.
    pub damping: f64,
}

impl Newton {
    /// For a path that is given to the user, with a margin on the 10⁻⁹ that its length is promised to.
    pub(super) const PATH: Self = Self {
        accuracy: 1e-10,
        damping: 0.0,
    };
    pub(super) const DAMPED: Self = Self {
        damping: 1e-2,
        ..Self::PATH
    };
    /// For a stage of a continuation, which need only start the next.
    pub(super) const STAGE: Self = Self {
        accuracy: 1e-3,
        damping: 0.0,
    };

    /// The same, as far as a rough connection can be trusted.
    pub(super) fn roughly(self) -> Self {
        const ROUGH_ACCURACY: f64 = 1e-4;

        Self {
            accuracy: ROUGH_ACCURACY,
            ..self
        }
    }

    fn is_damped(self) -> bool {
        self.damping > 0.0
    }

    /// About how far the curve still is from the geodesic after a `step`. Convergence is quadratic unless it is damped.
    fn distance_left(self, step: f64, length: f64) -> f64 {
        if self.is_damped() {
            return step;
        }
        step * (QUADRATIC_CONSTANT * step / length.min(1.0)).clamp(BEST_CONTRACTION, 1.0)
    }

    /// What a `step` on a curve of this `length` shows, after one of `previous`.
    fn judge(self, step: f64, previous: f64, length: f64) -> Convergence {
        let is_stalled = step > STALLED * previous;
        let is_accurate = self.distance_left(step, length) <= self.accuracy * length.min(1.0);
        let is_rounding = step <= ROUNDING_SLACK * self.accuracy * length;

        if is_stalled && self.is_damped() && step < MAX_DRIFT {
            Convergence::Drifting
        } else if is_stalled && (is_accurate || is_rounding) {
            Convergence::AtRounding
        } else if is_accurate {
            Convergence::Converged
        } else {
            Convergence::Unfinished
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Convergence {
    Unfinished,
    Converged,
    /// The steps are small, and have stopped shrinking.
    AtRounding,
    /// Damped steps only drift along a family of curves that are all but geodesic.
    Drifting,
}

/// The steps on the present set of elements.
struct History {
    iterations: usize,
    last_step: f64,
}

impl History {
    const FRESH: Self = Self {
        iterations: 0,
        last_step: f64::INFINITY,
    };

    /// Whether a further `step` that does not converge is one too many.
    fn is_lost_by(&self, step: f64) -> bool {
        self.iterations >= MAX_ITERATIONS
            || (self.iterations >= FREE_ITERATIONS && step > self.last_step)
    }
}

/// One step of Newton's method on a whole curve.
struct Step {
    /// How far the curve moved, on average.
    length: f64,
    condensed: Vec<Condensed>,
    joints: Joints,
}

/// One secant step along a family of curves.
struct SecantStep {
    /// How one damped step moved the curve's middle.
    drift: DVector<f64>,
    /// The multiple of that step that was taken.
    multiple: f64,
}

/// A curve that is a geodesic at its nodes.
pub(super) struct Relaxed {
    pub curve: Curve,
    pub has_conjugate_point: bool,
}

impl Space<'_> {
    /// Iterates until at its nodes `curve` is the geodesic that ends at `end`.
    pub(super) fn relax(
        &self,
        curve: Curve,
        end: &DVector<f64>,
        newton: Newton,
    ) -> Result<Relaxed> {
        if newton.is_damped() {
            self.relax_along_family(curve, end, newton)
        } else {
            self.iterate(curve, end, newton)
        }
    }

    /// Applies one Newton correction to the whole of `curve`, which also brings its far end to `end`.
    fn step(&self, curve: &mut Curve, end: &DVector<f64>, damping: f64) -> Result<Step> {
        if curve.elements.len() > max_elements(end.len()) {
            return Err(unconverged());
        }
        let linearised = self.linearise(&curve.elements, damping)?;
        let miss = end - curve.end();
        let joints = Joints::solve(&linearised.condensed, &miss).ok_or_else(unconverged)?;

        let mut length = 0.0;
        for (index, element) in curve.elements.iter_mut().enumerate() {
            let at_start = joints.correction(index);
            let at_end = joints.correction(index + 1);
            length += linearised.correct(index, element, at_start, at_end) * element.span.width;
        }
        Ok(Step {
            length,
            condensed: linearised.condensed,
            joints,
        })
    }

    /// Steps and splits elements until the steps end or, with damping, only drift.
    fn iterate(&self, mut curve: Curve, end: &DVector<f64>, newton: Newton) -> Result<Relaxed> {
        let mut history = History::FRESH;
        let mut is_closing_in = false;
        loop {
            let mut advance = || self.step(&mut curve, end, newton.damping);
            let step = if is_closing_in {
                self.work.finishing(advance)?
            } else {
                advance()?
            };

            let length = curve.length();
            let convergence = newton.judge(step.length, history.last_step, length);
            let is_finished = convergence != Convergence::Unfinished;
            let is_lost = !is_finished && history.is_lost_by(step.length);
            if is_lost || !(step.length + length).is_finite() {
                return Err(unconverged());
            }

            // Where points are costly, a search that is closing in is worth more work than one that may be lost.
            is_closing_in = self.connection.is_costly()
                && newton != Newton::STAGE
                && step.length < NEAR.min(STALLED * history.last_step);
            history.iterations += 1;
            history.last_step = step.length;

            // The speeds are so far those in the metric of the places before the step.
            if is_finished && step.length > STALE_SPEEDS * newton.accuracy * length.min(1.0) {
                self.measure(&mut curve.elements)?;
            }

            let limits = ErrorLimits::new(newton.accuracy, length, step.length, convergence);
            if step.length < NEAR && self.split_coarse_elements(&mut curve, &limits) {
                history = History::FRESH;
            } else if is_finished {
                return Ok(Relaxed {
                    curve,
                    has_conjugate_point: step.joints.has_conjugate_point(&step.condensed),
                });
            }
        }
    }

    /// Halves each element that is past the `limits`, and says whether there was one.
    fn split_coarse_elements(&self, curve: &mut Curve, limits: &ErrorLimits) -> bool {
        let count = curve.elements.len();
        for element in std::mem::replace(&mut curve.elements, Vec::with_capacity(count)) {
            let is_coarse = element.truncation_error > limits.truncation
                || element.is_underresolved(self.chart)
                || limits
                    .length
                    .is_some_and(|limit| element.length_error() > limit);
            if is_coarse {
                curve.elements.extend(element.halves());
            } else {
                curve.elements.push(element);
            }
        }
        curve.elements.len() > count
    }

    /// Between points that are conjugate, or nearly so, a whole family of curves is all but geodesic. Damped steps
    /// settle on one of them and then drift downhill. The secant method finds the member at which the drift ends.
    fn relax_along_family(
        &self,
        mut curve: Curve,
        end: &DVector<f64>,
        newton: Newton,
    ) -> Result<Relaxed> {
        let mut last: Option<SecantStep> = None;
        for _ in 0..MAX_SECANT_STEPS {
            let member = self.iterate(curve, end, newton)?;
            curve = member.curve.clone();
            let step = self.step(&mut curve, end, newton.damping)?.length;
            if step <= newton.accuracy * curve.length().min(1.0) {
                return Ok(member);
            }

            let drift = curve.place(0.5) - member.curve.place(0.5);
            let mut multiple = LONGEST_SECANT_STEP / step;
            if let Some(last) = last {
                let first_slope = last.drift.norm_squared();
                let secant = secant_length(first_slope, last.multiple, last.drift.dot(&drift));
                if secant > 0.0 {
                    multiple = multiple.min(secant);
                }
            }

            for (element, before) in curve.elements.iter_mut().zip(&member.curve.elements) {
                element.base += (&element.base - &before.base) * (multiple - 1.0);
                element.offsets += (&element.offsets - &before.offsets) * (multiple - 1.0);
            }
            last = Some(SecantStep { drift, multiple });
        }
        Err(unconverged())
    }
}

/// The errors past which an element is split.
struct ErrorLimits {
    /// On an element's truncation error, as a length in the metric.
    truncation: f64,
    /// Lengths are judged only once the curve has stopped moving.
    length: Option<f64>,
}

impl ErrorLimits {
    fn new(accuracy: f64, length: f64, step: f64, convergence: Convergence) -> Self {
        // Until the steps end, and where they stall in rounding, they hide a smaller truncation error.
        let hidden = match convergence {
            Convergence::Unfinished | Convergence::AtRounding => step,
            Convergence::Converged | Convergence::Drifting => 0.0,
        };
        let is_finished = convergence != Convergence::Unfinished;
        Self {
            truncation: (accuracy * length).max(hidden),
            length: is_finished.then_some(accuracy.max(SPEED_ACCURACY) * length),
        }
    }
}
