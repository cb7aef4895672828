//! The test that a point is a maximum. No estimate is returned without it.
//!
//! A small gradient shows nothing: it is as small on a plateau, at a saddle, or far along a run to infinity. So the
//! gradient is taken a short way to either side, along each axis of a frame that is orthonormal in the metric. The two
//! sides give the observed information twice. It must be positive definite by more than they differ, and Newton's step
//! must end well inside the distance that was probed.

use nalgebra::{DMatrix, DVector};

use super::ascent::{Climb, Ending, Summit};
use super::budget::Budget;
use crate::data::rows::Sloped;
use crate::error::Result;
use crate::real::{Big, Real};

// Lengths are in the metric of one observation.

/// How far from the maximum an estimate may be. The promise is 10⁻⁸.
const ACCURACY: f64 = 5e-9;
/// The distances at which the gradient is probed: the usual one, one for a sharp bend, and one for a noisy gradient.
const PROBES: [f64; 3] = [1e-5, 1e-7, 1e-3];
/// The share of that distance within which Newton's step must end.
const INSIDE: f64 = 0.1;
/// A point with a longer gradient, or that is further from a maximum, is left to the search.
const MAX_GRADIENT: f64 = 0.1;
const MAX_NEWTON_STEP: f64 = 1e-2;
const MAX_NEWTON_STEPS: usize = 5;
/// The least observed information, as a share of the expected, that tells a maximum from a level ridge.
const MIN_INFORMATION: f64 = 1e-7;
/// The steps by which a saddle is left, of which the first that stays in the model is taken.
const SADDLE_STEPS: [f64; 3] = [0.1, 1e-2, 1e-3];
const MAX_SADDLES: usize = 4;

pub(super) const PRECISE_BITS: usize = 128;
/// Rounding below this cannot be what stalled a search.
const HARMLESS_ROUNDING: f64 = 1e-11;
const PRECISE_ITERATIONS: usize = 25;

/// The distances at which a kink is probed. A median can be level as far as the next datum.
const KINK_PROBES: [f64; 7] = [1e-7, 1e-5, 1e-3, 0.03, 0.3, 1.5, 6.0];
/// The radius of the ball in which the ellipsoid method starts, and how near its centre it must end.
const ELLIPSOID_RADIUS: f64 = 0.05;
const ELLIPSOID_INTERIOR: f64 = 0.04;
/// A spike that is narrower than the spacing of doubles only looks like a kink.
const MAX_KINK_RESOLUTION: f64 = 1e-4;

/// Axes that are orthonormal in the metric at a point.
pub(super) struct Frame {
    axes: DMatrix<f64>,
    /// The length of the spacing of doubles there.
    resolution: f64,
}

impl Frame {
    pub(super) fn new(metric: DMatrix<f64>, point: &[f64]) -> Option<Self> {
        let resolution = resolution(&metric, point);
        let axes = metric.cholesky()?.l().transpose().try_inverse()?;
        axes.iter()
            .all(|entry| entry.is_finite())
            .then_some(Self { axes, resolution })
    }

    pub(super) fn length(&self, gradient: &DVector<f64>) -> f64 {
        self.axes.tr_mul(gradient).norm()
    }

    /// The greatest length of a gradient whose components are within `bounds` of zero.
    pub(super) fn greatest_length(&self, bounds: &DVector<f64>) -> f64 {
        self.axes.abs().tr_mul(bounds).norm()
    }
}

/// The length, in the metric, of the spacing of doubles at `point`.
pub(super) fn resolution(metric: &DMatrix<f64>, point: &[f64]) -> f64 {
    metric
        .diagonal()
        .iter()
        .zip(point)
        .map(|(entry, value)| entry.abs().sqrt() * value.abs() * f64::EPSILON)
        .sum()
}

/// The gradient at an offset from a point.
pub(super) type Gradient<'a> = dyn Fn(&DVector<f64>) -> Option<DVector<f64>> + 'a;

/// Minus the Hessian, in a frame.
struct Information {
    matrix: DMatrix<f64>,
    error: f64,
    /// The least eigenvalue of its symmetric part, and the eigenvector.
    least: f64,
    flattest: DVector<f64>,
    probe: f64,
}

impl Information {
    /// `centre` is the gradient at no offset, and `resolution` is how far an offset may be rounded.
    fn probed(
        frame: &Frame,
        gradient: &Gradient<'_>,
        centre: &DVector<f64>,
        probe: f64,
        resolution: f64,
    ) -> Option<Self> {
        let one_sided = |distance: f64| {
            let fall = |axis| {
                Some(frame.axes.tr_mul(&(centre - gradient(&(axis * distance))?)) / distance)
            };
            Some(DMatrix::from_columns(
                &frame
                    .axes
                    .column_iter()
                    .map(fall)
                    .collect::<Option<Vec<_>>>()?,
            ))
        };
        let forward = one_sided(probe)?;
        let backward = one_sided(-probe)?;

        let matrix = (&forward + &backward) / 2.0;
        let error = (forward - backward).norm() + matrix.norm() * resolution / probe;
        if !error.is_finite() {
            return None;
        }

        let eigen = ((&matrix + matrix.transpose()) / 2.0).symmetric_eigen();
        let (index, least) = eigen.eigenvalues.argmin();
        Some(Self {
            matrix,
            error,
            least,
            flattest: eigen.eigenvectors.column(index).into(),
            probe,
        })
    }

    /// From the first distance that settles the sign of the least eigenvalue.
    fn of(
        frame: &Frame,
        gradient: &Gradient<'_>,
        centre: &DVector<f64>,
        resolution: f64,
    ) -> Option<Self> {
        PROBES
            .into_iter()
            .filter_map(|probe| Self::probed(frame, gradient, centre, probe, resolution))
            .find(|information| information.least.abs() > 2.0 * information.error + MIN_INFORMATION)
    }
}

/// Whether `gradient` has a zero within the promised accuracy of no offset, and points towards it from all sides.
pub(super) fn is_attracting(frame: &Frame, gradient: &Gradient<'_>) -> bool {
    let Some(centre) = gradient(&DVector::zeros(frame.axes.nrows())) else {
        return false;
    };
    Information::of(frame, gradient, &centre, frame.resolution).is_some_and(|information| {
        information.least > 0.0
            && frame.length(&centre) < INSIDE * information.probe * information.least
    })
}

pub(super) fn shifted(point: &[f64], offset: &DVector<f64>) -> Vec<f64> {
    point
        .iter()
        .enumerate()
        .map(|(axis, value)| value + offset.get(axis).unwrap_or(&0.0))
        .collect()
}

/// A point that has passed the test.
pub(super) struct Maximum {
    pub point: Vec<f64>,
    pub value: f64,
    /// What each parameter lost in being rounded to a double, where that is known.
    pub residue: Vec<f64>,
}

enum Finding {
    Maximum(Maximum),
    /// The objective rises from here along this direction, and its opposite.
    Saddle(DVector<f64>),
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    Double,
    Raised,
}

/// What decides whether the end of a climb is a maximum.
pub(super) struct Examiner<'a> {
    pub climb: &'a Climb<'a>,
    /// The objective in raised precision, with every decimal as it was typed.
    pub precise: &'a dyn Fn(&[Big]) -> Result<Sloped>,
    /// The length of the error that double precision makes in the gradient.
    pub rounding: &'a dyn Fn(&[f64], &Frame) -> f64,
    pub has_kink: bool,
    /// Whether there are few enough rows to go on climbing in raised precision.
    pub may_climb_precisely: bool,
}

/// `point` + `offset` in the current raised precision, where the sum is exact.
pub(super) fn shifted_exactly(point: &[f64], offset: &[f64]) -> Vec<Big> {
    point
        .iter()
        .enumerate()
        .map(|(axis, value)| Big::exact(*value) + offset.get(axis).copied().unwrap_or(0.0))
        .collect()
}

impl Examiner<'_> {
    pub(super) fn frame(&self, point: &[f64]) -> Option<Frame> {
        Frame::new((self.climb.metric)(point).ok()?, point)
    }

    fn moved(&self, point: &[f64], offset: &DVector<f64>) -> Vec<f64> {
        self.climb.domain.wrapped(shifted(point, offset))
    }

    /// In raised precision the offset is added exactly.
    fn at(&self, point: &[f64], offset: &DVector<f64>, precision: Precision) -> Option<Sloped> {
        let rounded = self.moved(point, offset);
        if precision == Precision::Double {
            return self.climb.at(&rounded);
        }

        self.climb.is_inside(&rounded).then_some(())?;
        Big::with_bits(PRECISE_BITS, || {
            (self.precise)(&shifted_exactly(point, offset.as_slice())).ok()
        })
    }

    fn information(
        &self,
        point: &[f64],
        offset: &DVector<f64>,
        frame: &Frame,
        precision: Precision,
    ) -> Option<Information> {
        let gradient = |step: &DVector<f64>| Some(self.at(point, &(offset + step), precision)?.1);
        let resolution = if precision == Precision::Double {
            frame.resolution
        } else {
            0.0
        };
        Information::of(
            frame,
            &gradient,
            &gradient(&DVector::zeros(offset.len()))?,
            resolution,
        )
    }

    /// Newton's method, until its step is shown to end within the accuracy. `rounding` is that of double precision.
    fn newton(
        &self,
        point: &[f64],
        frame: &Frame,
        rounding: f64,
        precision: Precision,
    ) -> Option<Finding> {
        let is_double = precision == Precision::Double;
        let mut offset = DVector::zeros(frame.axes.nrows());

        for _ in 0..MAX_NEWTON_STEPS {
            let (value, gradient) = self.at(point, &offset, precision)?;
            if frame.length(&gradient) > MAX_GRADIENT {
                return None;
            }

            // The information needs fewer digits than the gradient.
            let information = match self.information(point, &offset, frame, Precision::Double) {
                None if !is_double => self.information(point, &offset, frame, precision)?,
                information => information?,
            };
            if information.least < 0.0 {
                return Some(Finding::Saddle(&frame.axes * information.flattest));
            }
            let blur = if is_double {
                rounding / information.least
            } else {
                0.0
            };

            let in_frame = information
                .matrix
                .lu()
                .solve(&frame.axes.tr_mul(&gradient))?;
            let length = in_frame.norm();
            if length > MAX_NEWTON_STEP || blur > ACCURACY {
                return None;
            }

            let step = &frame.axes * in_frame;
            offset += &step;
            if length < INSIDE * information.probe
                && length * information.error / information.least + blur < ACCURACY
            {
                let residue = point
                    .iter()
                    .zip(&offset)
                    .map(|(own, shift)| shift - ((own + shift) - own))
                    .collect();
                let point = self.moved(point, &offset);
                let value = value + gradient.dot(&step) / 2.0;
                return self
                    .climb
                    .is_inside(&point)
                    .then_some(Finding::Maximum(Maximum {
                        point,
                        value,
                        residue,
                    }));
            }
        }
        None
    }

    fn examine_smooth(&self, point: &[f64], frame: &Frame, rounding: f64) -> Finding {
        let is_blurred = rounding.max(frame.resolution) > HARMLESS_ROUNDING;
        (rounding < ACCURACY)
            .then(|| self.newton(point, frame, rounding, Precision::Double))
            .flatten()
            .or_else(|| {
                is_blurred
                    .then(|| self.newton(point, frame, rounding, Precision::Raised))
                    .flatten()
            })
            .unwrap_or(Finding::Nothing)
    }

    /// Finishes at a kink, where the gradient never vanishes, by the ellipsoid method. Each step discards only places
    /// that a tangent plane shows to be lower.
    fn ellipsoid(&self, summit: &Summit, frame: &Frame) -> Option<Vec<f64>> {
        let n = frame.axes.nrows();
        let size = n as f64;
        let growth = if n == 1 {
            1.0
        } else {
            size / (size * size - 1.0).sqrt()
        };
        let mut axes = DMatrix::identity(n, n) * ELLIPSOID_RADIUS;
        let mut centre = DVector::zeros(n);

        // This many steps shrink each axis to the spacing of doubles.
        for _ in 0..70 * n * (n + 1) {
            let (_, gradient) =
                self.at(&summit.point, &(&frame.axes * &centre), Precision::Double)?;
            let Some(normal) = axes
                .tr_mul(&frame.axes.tr_mul(&gradient))
                .try_normalize(0.0)
            else {
                break;
            };
            let reach = &axes * &normal;
            centre += &reach / (size + 1.0);
            axes = &axes * growth + reach * normal.transpose() * (size / (size + 1.0) - growth);
        }
        (centre.norm() < ELLIPSOID_INTERIOR)
            .then(|| self.moved(&summit.point, &(&frame.axes * centre)))
    }

    /// Whether the objective falls from `value` along `direction`, without first rising.
    fn falls_along(&self, point: &[f64], value: f64, direction: &DVector<f64>) -> bool {
        let noise = 1e-12 * (1.0 + value.abs());
        let values = KINK_PROBES
            .into_iter()
            .map_while(|probe| self.at(point, &(direction * probe), Precision::Double));
        values
            .map(|(other, _)| other - value)
            .find(|change| change.abs() > noise)
            .is_some_and(|change| change < 0.0)
    }

    fn examine_kink(&self, summit: &Summit, frame: &Frame) -> Option<Maximum> {
        if frame.resolution > MAX_KINK_RESOLUTION {
            return None;
        }

        let point = if summit.ending == Ending::Converged {
            summit.point.clone()
        } else {
            self.ellipsoid(summit, frame)?
        };
        let (value, _) = self.climb.at(&point)?;
        let falls = |axis| {
            [1.0, -1.0]
                .into_iter()
                .all(|side| self.falls_along(&point, value, &(axis * side)))
        };
        let is_highest = value >= summit.value - 1e-12 * (1.0 + value.abs())
            && frame.axes.column_iter().all(falls);
        is_highest.then_some(Maximum {
            point,
            value,
            residue: Vec::new(),
        })
    }

    /// Climbs on in raised precision, from where rounding may have stalled the search.
    fn climb_precisely(&self, summit: &Summit) -> Option<Summit> {
        let objective = |point: &[f64]| {
            Big::with_bits(PRECISE_BITS, || {
                (self.precise)(&shifted_exactly(point, &[]))
            })
        };
        let budget = Budget::for_finishing(self.climb.domain.dimension);
        Climb {
            objective: &objective,
            budget: &budget,
            ..*self.climb
        }
        .run_for(PRECISE_ITERATIONS, &summit.point)
    }

    /// The maximum at or beside `summit`, or else the place where the search ended.
    pub(super) fn confirm(&self, mut summit: Summit) -> std::result::Result<Maximum, Summit> {
        let mut may_climb_precisely = self.may_climb_precisely;

        for _ in 0..MAX_SADDLES {
            if summit.ending == Ending::Escaping && !self.has_kink {
                break;
            }
            let Some(frame) = self.frame(&summit.point) else {
                break;
            };
            let rounding = (self.rounding)(&summit.point, &frame);

            // A climb that has not converged near a kink is at that kink.
            if self.has_kink && summit.ending != Ending::Converged {
                return self.examine_kink(&summit, &frame).ok_or(summit);
            }
            let next = match self.examine_smooth(&summit.point, &frame, rounding) {
                Finding::Maximum(maximum) => return Ok(maximum),
                Finding::Saddle(direction) => SADDLE_STEPS.into_iter().find_map(|step| {
                    self.climb
                        .run(&self.moved(&summit.point, &(&direction * step)))
                }),
                Finding::Nothing if self.has_kink => {
                    return self.examine_kink(&summit, &frame).ok_or(summit);
                }
                Finding::Nothing if summit.ending == Ending::Stuck && may_climb_precisely => {
                    may_climb_precisely = false;
                    self.climb_precisely(&summit)
                        .filter(|next| next.ending != Ending::Stuck || next.value > summit.value)
                }
                Finding::Nothing => None,
            };
            let Some(next) = next else { break };
            summit = next;
        }
        Err(summit)
    }
}
