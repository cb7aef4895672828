//! The test that a point is a maximum. No estimate is returned without it.
//!
//! A small gradient shows nothing: it is as small on a plateau, at a saddle, or far along a run to infinity. So the
//! observed information must be positive definite by more than its error, and Newton's step must end well inside the
//! region where that was measured. All lengths are in the metric of one observation.

use nalgebra::DVector;

use super::candidate::{Candidate, Maximum};
use super::information::{Differences, ObservedInformation, OrthonormalFrame};
use super::kink::maximum_at_kink;
use super::objective::Objective;
use crate::data::ValueAndGradient;
use crate::error::Result;
use crate::inference::optimiser::Ending;
use crate::inference::precision::{Precision, raised_at};
use crate::real::Big;

/// How far from the maximum an estimate may be. The promise is 10⁻⁸.
const ACCURACY: f64 = 5e-9;
/// A point with a longer gradient, or a longer Newton step, is too far from a maximum to be tested.
const MAX_GRADIENT: f64 = 0.1;
const MAX_NEWTON_STEP: f64 = 1e-2;
/// From so near, Newton's method should reach the accuracy in three steps, which leaves two to spare.
const MAX_NEWTON_STEPS: usize = 5;

/// The steps by which a saddle is left, of which the first that stays in the model is taken.
const SADDLE_STEPS: [f64; 3] = [0.1, 1e-2, 1e-3];
/// The most candidates that are tested, as each saddle or stall leads to another.
const MAX_CANDIDATES: usize = 4;

/// Rounding below this cannot be what failed the test, so raised precision would not help.
const HARMLESS_ROUNDING: f64 = 1e-11;
/// The most iterations of an ascent in raised precision, each of which costs as much as a hundred others.
const PRECISE_ITERATIONS: usize = 25;

/// What the observed information shows a stationary point to be.
enum Stationary {
    Maximum(Maximum),
    /// The objective rises from it along this direction, and along its opposite.
    Saddle(DVector<f64>),
}

/// Decides whether the end of an ascent is a maximum.
pub(crate) struct SecondOrderTest<'a> {
    pub objective: &'a Objective<'a>,
    /// The objective in raised precision, with every decimal as it was typed.
    pub precise: &'a dyn Fn(&[Big]) -> Result<ValueAndGradient>,
    /// The length of the error that double precision makes in the gradient at a point.
    pub gradient_error: &'a dyn Fn(&[f64], &OrthonormalFrame) -> f64,
    /// Whether the objective has a kink that moves with the parameters.
    pub has_kink: bool,
    /// Whether it is cheap enough to go on ascending in raised precision.
    pub may_ascend_precisely: bool,
}

/// A point under test.
struct Neighbourhood<'a> {
    point: &'a [f64],
    frame: &'a OrthonormalFrame,
    /// The length of the error in a gradient in double precision.
    gradient_error: f64,
}

impl SecondOrderTest<'_> {
    pub(crate) fn frame(&self, point: &[f64]) -> Option<OrthonormalFrame> {
        OrthonormalFrame::new((self.objective.metric)(point).ok()?, point)
    }

    /// The maximum at or beside `candidate`, or else the place where the search for it ended.
    pub(crate) fn confirm(
        &self,
        mut candidate: Candidate,
    ) -> std::result::Result<Maximum, Candidate> {
        let mut may_ascend_precisely = self.may_ascend_precisely;

        for _ in 0..MAX_CANDIDATES {
            if candidate.ending == Ending::Escaping && !self.has_kink {
                break;
            }
            let Some(frame) = self.frame(&candidate.point) else {
                break;
            };

            // An ascent that has not converged, where there are kinks, is at one.
            let stationary = if self.has_kink && !candidate.has_converged() {
                None
            } else {
                self.classify(&candidate.point, &frame)
            };
            let next = match stationary {
                Some(Stationary::Maximum(maximum)) => return Ok(maximum),
                Some(Stationary::Saddle(uphill)) => self.leave_saddle(&candidate.point, &uphill),
                None if self.has_kink => {
                    return maximum_at_kink(self.objective, &candidate, &frame).ok_or(candidate);
                }
                None if candidate.ending == Ending::Stalled && may_ascend_precisely => {
                    may_ascend_precisely = false;
                    self.ascend_precisely(&candidate)
                }
                None => None,
            };

            let Some(next) = next else { break };
            candidate = next;
        }
        Err(candidate)
    }

    fn leave_saddle(&self, saddle: &[f64], uphill: &DVector<f64>) -> Option<Candidate> {
        SADDLE_STEPS.into_iter().find_map(|length| {
            let start = self.objective.moved(saddle, &(uphill * length));
            self.objective.ascend(&start)
        })
    }

    /// Ascends on in raised precision from where rounding may have stalled the search, if that gains anything.
    fn ascend_precisely(&self, stalled: &Candidate) -> Option<Candidate> {
        let precise = Objective {
            function: &|point| raised_at(point, &[], self.precise),
            limit: &self.objective.limit.for_finishing(),
            ..*self.objective
        };

        let next = precise.ascend_for(PRECISE_ITERATIONS, &stalled.point)?;
        let has_gained = next.ending != Ending::Stalled || next.value > stalled.value;
        has_gained.then_some(next)
    }

    /// What kind of stationary point lies beside `point`, if that can be shown in either precision.
    fn classify(&self, point: &[f64], frame: &OrthonormalFrame) -> Option<Stationary> {
        let gradient_error = (self.gradient_error)(point, frame);
        let near = Neighbourhood {
            point,
            frame,
            gradient_error,
        };

        if gradient_error < ACCURACY
            && let Some(stationary) = self.newton(&near, Precision::Double)
        {
            return Some(stationary);
        }
        if gradient_error.max(frame.resolution) > HARMLESS_ROUNDING {
            return self.newton(&near, Precision::Raised);
        }
        None
    }

    /// Newton's method, until its step is shown to end within the accuracy of a maximum.
    fn newton(&self, near: &Neighbourhood<'_>, precision: Precision) -> Option<Stationary> {
        let frame = near.frame;
        let mut offset = DVector::zeros(frame.dimension());

        for _ in 0..MAX_NEWTON_STEPS {
            let here = self.at(near.point, &offset, precision)?;
            if frame.length(&here.gradient) > MAX_GRADIENT {
                return None;
            }

            // The information needs fewer digits than the gradient, so doubles may do for it in any case.
            let information = match self.information(near, &offset, Precision::Double) {
                None if precision == Precision::Raised => {
                    self.information(near, &offset, precision)
                }
                found => found,
            }?;
            let least = information.least_eigenvalue;
            if least < 0.0 {
                let uphill = &frame.axes * information.least_eigenvector;
                return Some(Stationary::Saddle(uphill));
            }

            let slopes = frame.components(&here.gradient);
            let in_frame = information.matrix.lu().solve(&slopes)?;
            let length = in_frame.norm();
            let from_rounding = match precision {
                Precision::Double => near.gradient_error / least,
                Precision::Raised => 0.0,
            };
            if length > MAX_NEWTON_STEP || from_rounding > ACCURACY {
                return None;
            }

            let step = &frame.axes * in_frame;
            offset += &step;
            let error = length * information.error / least + from_rounding;
            if length < information.trusted_length && error < ACCURACY {
                let value = here.value + here.gradient.dot(&step) / 2.0;
                return self.maximum_at(near.point, &offset, value);
            }
        }
        None
    }

    /// The maximum at `point` + `offset`, unless that rounds to a point that is not inside.
    fn maximum_at(&self, point: &[f64], offset: &DVector<f64>, value: f64) -> Option<Stationary> {
        let lost_in_rounding = |(own, shift): (&f64, &f64)| shift - ((own + shift) - own);
        let maximum = Maximum {
            point: self.objective.moved(point, offset),
            value,
            residue: point.iter().zip(offset).map(lost_in_rounding).collect(),
        };

        let is_inside = self.objective.is_inside(&maximum.point);
        is_inside.then_some(Stationary::Maximum(maximum))
    }

    /// The objective at `point` + `offset`. In raised precision that sum is not rounded.
    fn at(
        &self,
        point: &[f64],
        offset: &DVector<f64>,
        precision: Precision,
    ) -> Option<ValueAndGradient> {
        let rounded = self.objective.moved(point, offset);
        match precision {
            Precision::Double => self.objective.at(&rounded),
            Precision::Raised if self.objective.is_inside(&rounded) => {
                raised_at(point, offset.as_slice(), self.precise).ok()
            }
            Precision::Raised => None,
        }
    }

    /// The observed information at `offset` from the point under test.
    fn information(
        &self,
        near: &Neighbourhood<'_>,
        offset: &DVector<f64>,
        precision: Precision,
    ) -> Option<ObservedInformation> {
        let gradient = |step: &DVector<f64>| {
            let found = self.at(near.point, &(offset + step), precision)?;
            Some(found.gradient)
        };

        let differences = Differences {
            frame: near.frame,
            gradient: &gradient,
            centre: &gradient(&DVector::zeros(offset.len()))?,
            resolution: match precision {
                Precision::Double => near.frame.resolution,
                Precision::Raised => 0.0,
            },
        };
        differences.information()
    }
}
