//! What the optimiser lowers, and what it knows where it stands.

use nalgebra::{DMatrix, DVector};

use super::coordinates::{Coordinates, Position};
use crate::data::ValueAndGradient;
use crate::error::{Error, Result};

/// A function to minimise over a model, with the metric in which its steps are measured. Each `point` is the
/// parameters and then the constants, and derivatives are in the parameters.
pub(crate) trait Loss {
    /// The value and gradient, which are finite. It is an error to be outside the model.
    fn at(&self, point: &[f64]) -> Result<ValueAndGradient>;

    fn metric(&self, point: &[f64]) -> Result<DMatrix<f64>>;

    /// The Hessian in the optimiser's coordinates, for Newton's method. Where the metric stands in for it, that method
    /// is Fisher scoring.
    fn hessian(&self, _here: &Iterate, metric: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        Ok(metric.clone())
    }

    /// Moves on to the next mini-batch, and says whether there are any.
    fn resample(&mut self) -> Result<bool> {
        Ok(false)
    }
}

/// A position, with the loss there and its gradient in the optimiser's coordinates.
pub(crate) struct Iterate {
    pub position: Position,
    pub value: f64,
    pub gradient: DVector<f64>,
}

impl Iterate {
    fn new(loss: &impl Loss, position: Position) -> Result<Self> {
        let ValueAndGradient {
            value,
            mut gradient,
        } = loss.at(&position.point)?;
        gradient.component_mul_assign(&position.jacobian);

        Ok(Self {
            position,
            value,
            gradient,
        })
    }
}

/// The optimiser between two steps. Vectors and matrices are in its coordinates.
pub(crate) struct State<'a, L> {
    pub loss: L,
    pub coordinates: Coordinates<'a>,
    pub here: Iterate,
    /// The metric here, or else the latest that could be computed.
    pub metric: DMatrix<f64>,
    /// Why the metric could not be computed here.
    pub metric_failure: Option<Error>,
    /// The natural step, unless the metric could not be inverted.
    pub(super) natural_step: Option<DVector<f64>>,
    /// The iterations that are over.
    pub iterations: usize,
}

/// The error of an iteration that has no step to take.
pub(super) fn singular_metric() -> Error {
    Error::not_computed("the metric could not be inverted, even with damping")
}

impl<'a, L: Loss> State<'a, L> {
    pub(super) fn new(loss: L, coordinates: Coordinates<'a>, start: &[f64]) -> Result<Self> {
        let here = Iterate::new(&loss, coordinates.locate(start))?;
        let n = here.gradient.len();

        Ok(Self {
            loss,
            coordinates,
            here,
            metric: DMatrix::identity(n, n),
            metric_failure: None,
            natural_step: None,
            iterations: 0,
        })
    }

    /// Computes the metric here, and pulls it back to the coordinates.
    pub(super) fn update_metric(&mut self) {
        let Position {
            point, jacobian, ..
        } = &self.here.position;

        match self.loss.metric(point) {
            Ok(metric) => {
                self.metric = metric.component_mul(&(jacobian * jacobian.transpose()));
                self.metric_failure = None;
            }
            Err(error) => self.metric_failure = Some(error),
        }
    }

    /// Moves on to the next mini-batch if there are any, and evaluates the loss here on it.
    pub(super) fn resample(&mut self) -> Result<()> {
        if self.loss.resample()? {
            let position = self.coordinates.locate(&self.here.position.point);
            self.here = Iterate::new(&self.loss, position)?;
        }
        Ok(())
    }

    /// The end of `step`, if the loss has a value there.
    pub(super) fn try_step(&self, step: &DVector<f64>) -> Option<Iterate> {
        let position = self.coordinates.after(&self.here.position, step);
        Iterate::new(&self.loss, position).ok()
    }

    /// −g⁻¹∇L, which is the steepest way down in the metric.
    pub(crate) fn natural_step(&self) -> Result<&DVector<f64>> {
        self.natural_step.as_ref().ok_or_else(singular_metric)
    }

    /// The natural step, without those components that are too small to change a double.
    pub(super) fn representable_step(&self) -> Result<DVector<f64>> {
        let mut step = self.natural_step()?.clone();
        for (axis, change) in step.iter_mut().enumerate() {
            if self.here.position.is_below_rounding(axis, *change) {
                *change = 0.0;
            }
        }
        Ok(step)
    }

    pub(super) fn squared_length(&self, step: &DVector<f64>) -> f64 {
        step.dot(&(&self.metric * step))
    }

    /// The length in the metric. Rounding may leave its square a little below zero, where that is nearly singular.
    pub(super) fn length(&self, step: &DVector<f64>) -> f64 {
        self.squared_length(step).abs().sqrt()
    }
}
