//! Natural optimisers, for any loss on any model.

use nalgebra::DVector;

use super::Model;
use crate::data::Data;
use crate::data::rows::{RowMean, Rows};
use crate::error::{Error, Result};
use crate::expr::{Name, Resolver, Source};
use crate::inference::descent::{Descent, Direction, Objective, Settings, StepSize, descend};
use crate::inference::likelihood::Likelihood;
use crate::simplify::logspace::with_safe_logs;

/// An optimiser that is being set up. By default it takes up to 200 natural-gradient steps, with a line search.
///
/// Each way to run it takes a start with the parameters and then the constants.
///
/// ```
/// use divgeo::{Direction, Model};
/// let model = Model::from_catalogue("normal")?;
/// let optimiser = model.optimiser().direction(Direction::Newton { alpha: 0.0 });
/// let descent = optimiser.minimise("(mu - 3)^2 + log(sigma)^2", &[0.0, 2.0])?;
/// assert!(descent.converged && (descent.point()[0] - 3.0).abs() < 1e-8);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Optimiser<'a> {
    model: Model,
    data: Option<&'a Data>,
    settings: Settings,
}

impl Model {
    /// Sets up an optimiser that measures its steps in this model's metric.
    pub fn optimiser<'a>(&self) -> Optimiser<'a> {
        let settings = Settings {
            direction: Direction::NaturalGradient,
            step: StepSize::LineSearch,
            damping: 0.0,
            iterations: 200,
            tolerance: 1e-9,
            batch: None,
        };
        Optimiser {
            model: self.clone(),
            data: None,
            settings,
        }
    }
}

macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $name: $type) -> Self {
            self.settings.$name = $name.into();
            self
        }
    )*};
}

impl<'a> Optimiser<'a> {
    settings! {
        /// Which way to step.
        direction: Direction,
        /// How far to step.
        step: StepSize,
        /// What to add to the metric's diagonal. A singular metric is damped in any case.
        damping: f64,
        /// The most steps to take.
        iterations: usize,
        /// The length of the gradient, in the metric, at which to stop.
        tolerance: f64,
        /// Takes each step on this many rows, drawn with a fixed seed.
        batch: usize,
    }

    /// Gives the rows over which the loss and the metric are averaged.
    pub fn data(self, data: &'a Data) -> Self {
        Self {
            data: Some(data),
            ..self
        }
    }

    fn run(&self, columns: &[Name], loss: &Objective<'_>, start: &[f64]) -> Result<Descent> {
        let Settings {
            step,
            damping,
            batch,
            ..
        } = self.settings;
        let size = if let StepSize::Rate(size) | StepSize::Divergence(size) = step {
            size
        } else {
            1.0
        };
        if !(size > 0.0 && damping >= 0.0 && (size + damping).is_finite()) || batch == Some(0) {
            return Err(Error::input(
                "the step and the batch must be positive, and the damping must not be negative",
            ));
        }
        let rows = match (self.data, columns.first()) {
            (Some(data), Some(_)) => Rows::new(data, columns)?,
            (None, Some(name)) => return Err(Error::input(format!("`{name}` needs data"))),
            _ => Rows::unit(),
        };
        descend(self.model.engine(), loss, &rows, start, self.settings)
    }

    /// Minimises an expression. If it uses the variables or covariates, it is averaged over the data.
    pub fn minimise(&self, loss: impl ToString, start: &[f64]) -> Result<Descent> {
        let (definition, text) = (&self.model.engine().definition, loss.to_string());
        let loss = Resolver::read(
            Source {
                label: "the loss",
                text: &text,
            },
            &definition.vocabulary,
        )?;
        let variables = definition
            .distribution()
            .map(|distribution| distribution.names())
            .unwrap_or_default();
        let columns: Vec<Name> = definition
            .domain
            .covariates
            .iter()
            .cloned()
            .chain(variables.into_iter().filter(|name| loss.mentions(name)))
            .collect();
        let mean = RowMean::new(&definition.domain, &[with_safe_logs(&loss)], &columns)?;
        self.run(
            &columns,
            &|point, rows, _| {
                mean.eval(point, rows)
                    .map_err(|_| Error::outside("the loss is undefined"))
            },
            start,
        )
    }

    /// Minimises the mean negative log-likelihood of the data.
    pub fn minimise_log_loss(&self, start: &[f64]) -> Result<Descent> {
        let (domain, distribution) = (
            self.model.domain(),
            self.model.engines().distribution("the log loss")?.1,
        );
        let likelihood = Likelihood::new(domain, distribution)?;
        self.data
            .map(|data| {
                self.model
                    .at(start)
                    .and_then(|_| likelihood.check_support(domain, distribution, start, data))
            })
            .transpose()?;
        self.run(
            &likelihood.columns,
            &|point, rows, design| {
                likelihood
                    .eval(point, rows, design)
                    .map(|(value, gradient)| (-value, -gradient))
            },
            start,
        )
    }

    /// Minimises a closure that gives the loss and its gradient in the parameters.
    pub fn minimise_with(
        &self,
        loss: impl Fn(&[f64]) -> (f64, Vec<f64>),
        start: &[f64],
    ) -> Result<Descent> {
        let (domain, n) = (self.model.domain(), self.model.domain().dimension);
        let checked = |(value, gradient): (f64, Vec<f64>)| match gradient.len() == n {
            true => Ok((value, DVector::from_vec(gradient))),
            false => Err(Error::input(format!(
                "the gradient must have {n} components, not {}",
                gradient.len()
            ))),
        };
        self.run(
            &domain.covariates,
            &|point, _, _| checked(loss(&point[..n])),
            start,
        )
    }
}
