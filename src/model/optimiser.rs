//! Natural optimisers, for any loss on any model.

use super::Model;
use crate::data::Data;
use crate::error::Result;
use crate::expr::ToInput;
use crate::inference::descent::{Minimisation, Settings};
use crate::inference::{Descent, Direction, StepSize};

/// An optimiser that is being set up. By default it takes up to 200 natural-gradient steps, with a line search.
///
/// Each way to run it takes a start with the parameters and then the constants. It owns its model and its data, so it can
/// be kept, or sent to another thread.
///
/// ```
/// use divgeo::{Direction, Model};
///
/// let model = Model::from_catalogue("normal")?;
/// let optimiser = model.optimiser().direction(Direction::Newton { alpha: 0.0 });
/// let descent = optimiser.minimise("(mu - 3)^2 + log(sigma)^2", &[0.0, 2.0])?;
/// assert!(descent.converged && (descent.point()[0] - 3.0).abs() < 1e-8);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// A run that does not converge is no error: see [`Descent::converged`]. Every way to run it can give these:
///
/// - [`Input`](crate::ErrorKind::Input) if a setting is out of range, the start has the wrong length, or a column of data
///   is missing.
/// - [`Outside`](crate::ErrorKind::Outside) if the start is outside the model, or the loss has no value there.
/// - The error of [`At::metric`](crate::At::metric) where the metric cannot be computed on the way, and
///   [`NotComputed`](crate::ErrorKind::NotComputed) where it cannot be inverted.
#[derive(Clone, Debug)]
#[must_use]
pub struct Optimiser {
    model: Model,
    data: Option<Data>,
    settings: Settings,
}

impl Model {
    /// Sets up an [`Optimiser`] that measures its steps in this model's metric.
    pub fn optimiser(&self) -> Optimiser {
        Optimiser {
            model: self.clone(),
            data: None,
            settings: Settings::default(),
        }
    }
}

impl Optimiser {
    /// Which way to step.
    pub fn direction(mut self, direction: Direction) -> Self {
        self.settings.direction = direction;
        self
    }

    /// How far to step.
    pub fn step(mut self, step: StepSize) -> Self {
        self.settings.step = step;
        self
    }

    /// What to add to the metric's diagonal. A singular metric is damped in any case.
    pub fn damping(mut self, damping: f64) -> Self {
        self.settings.damping = damping;
        self
    }

    /// The most steps to take.
    pub fn iterations(mut self, iterations: usize) -> Self {
        self.settings.iterations = iterations;
        self
    }

    /// The length of the gradient, in the metric, at which to stop. The default is 10⁻⁹.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.settings.tolerance = tolerance;
        self
    }

    /// Takes each step on this many rows, drawn with a fixed seed.
    pub fn batch(mut self, batch: usize) -> Self {
        self.settings.batch = Some(batch);
        self
    }

    /// Gives the rows over which the loss and the metric are averaged.
    pub fn data(mut self, data: &Data) -> Self {
        self.data = Some(data.clone());
        self
    }

    /// Minimises an expression, given as text or as a tree. If it uses the variables or covariates, it is averaged over
    /// the data.
    ///
    /// ```
    /// use divgeo::{Data, Expr, Model};
    ///
    /// let data = Data::new([("x", vec![1.0, 2.0, 6.0])])?;
    /// let loss = (Expr::symbol("x") - Expr::symbol("lambda").pow(-1)).pow(2);
    /// let descent = Model::from_catalogue("exponential")?.optimiser().data(&data).minimise(&loss, &[1.0])?;
    /// assert!((descent.point()[0] - 1.0 / 3.0).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if the loss cannot be read, and those of [any run](Optimiser#errors).
    pub fn minimise(&self, loss: impl ToInput, start: &[f64]) -> Result<Descent> {
        self.starting_at(start).of_expression(&loss.to_input())
    }

    /// Minimises the mean negative log-likelihood of the data.
    ///
    /// ```
    /// use divgeo::{Data, Model};
    ///
    /// let counts = Data::new([("k", vec![1.0, 2.0, 6.0])])?;
    /// let descent = Model::from_catalogue("poisson")?.optimiser().data(&counts).minimise_log_loss(&[1.0])?;
    /// assert!((descent.point()[0] - 3.0).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if the model has no distribution,
    /// [`Outside`](crate::ErrorKind::Outside) if a row is outside its support, and those of [any run](Optimiser#errors).
    pub fn minimise_log_loss(&self, start: &[f64]) -> Result<Descent> {
        self.starting_at(start).of_log_loss()
    }

    /// Minimises a closure that gives the loss and its gradient in the parameters.
    ///
    /// ```
    /// let loss = |p: &[f64]| ((p[0] - 0.9).powi(2), vec![2.0 * (p[0] - 0.9)]);
    /// let descent = divgeo::Model::from_catalogue("bernoulli")?.optimiser().minimise_with(loss, &[0.5])?;
    /// assert!((descent.point()[0] - 0.9).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if the gradient has the wrong length, and those of [any run](Optimiser#errors).
    pub fn minimise_with(
        &self,
        loss: impl Fn(&[f64]) -> (f64, Vec<f64>),
        start: &[f64],
    ) -> Result<Descent> {
        self.starting_at(start).of_closure(loss)
    }

    fn starting_at<'a>(&'a self, start: &'a [f64]) -> Minimisation<'a> {
        Minimisation {
            engines: self.model.engines(),
            data: self.data.as_ref(),
            settings: self.settings,
            start,
        }
    }
}
