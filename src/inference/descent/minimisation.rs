//! The three ways to give a loss, and the run that they share.

use nalgebra::DVector;

use super::loss::{RowFunction, RowLoss};
use super::record::{Descent, Recorder};
use super::settings::Settings;
use crate::data::{Data, RowMean, Rows, ValueAndGradient};
use crate::definition::Point;
use crate::engine::{Engines, Request};
use crate::error::{Error, Result};
use crate::expr::{Input, Name};
use crate::inference::likelihood::Likelihood;
use crate::inference::optimiser::{Ending, Stopped, minimise};
use crate::simplify::logspace::with_safe_logs;

/// Everything that a descent needs but its loss.
pub(crate) struct Minimisation<'a> {
    pub engines: &'a Engines,
    pub data: Option<&'a Data>,
    pub settings: Settings,
    /// The parameters and then the constants.
    pub start: &'a [f64],
}

impl Minimisation<'_> {
    /// Of an expression, which is averaged over the data if it uses the variables or the model has covariates.
    pub(crate) fn of_expression(&self, loss: &Input) -> Result<Descent> {
        let definition = &self.engines.engine().definition;
        let loss = loss.read("the loss", &definition.vocabulary)?;

        let mut columns = definition.domain.covariates.clone();
        if let Some(distribution) = definition.distribution() {
            let variables = distribution.names().into_iter();
            columns.extend(variables.filter(|name| loss.mentions(name)));
        }

        let mean = RowMean::new(&definition.domain, &with_safe_logs(&loss), &[], &columns)?;
        let undefined = |error: Error| match error.index() {
            Some(_) => Error::outside("the loss is undefined"),
            None => error,
        };
        self.run(&columns, &|point, rows, _| {
            mean.eval(point, rows).map_err(undefined)
        })
    }

    /// Of the mean negative log-likelihood of the data.
    pub(crate) fn of_log_loss(&self) -> Result<Descent> {
        let domain = self.engines.domain();
        let (_, distribution) = self.engines.distribution("the log loss")?;
        let likelihood = Likelihood::new(domain, distribution)?;

        if let Some(data) = self.data {
            // The support is placed by the start's constants, so the start is checked first.
            Request::new(self.engines, Point::new(self.start))?;
            likelihood.check_support(domain, distribution, self.start, data)?;
        }
        self.run(&likelihood.columns, &|point, rows, design| {
            Ok(-likelihood.eval(point, rows, design)?)
        })
    }

    /// Of a function that gives the loss and its gradient from the parameters.
    pub(crate) fn of_closure(&self, loss: impl Fn(&[f64]) -> (f64, Vec<f64>)) -> Result<Descent> {
        let domain = self.engines.domain();
        let n = domain.dimension;

        self.run(&domain.covariates, &|point, _, _| {
            let (value, gradient) = loss(&point[..n]);
            if gradient.len() != n {
                return Err(Error::input(format!(
                    "the gradient must have {n} components, not {}",
                    gradient.len()
                )));
            }
            let gradient = DVector::from_vec(gradient);
            Ok(ValueAndGradient { value, gradient })
        })
    }

    fn rows(&self, columns: &[Name]) -> Result<Rows<'_>> {
        match (columns.first(), self.data) {
            (None, _) => Ok(Rows::unit()),
            (Some(_), Some(data)) => Rows::new(data, columns),
            (Some(name), None) => Err(Error::input(format!("`{name}` needs data"))),
        }
    }

    /// Minimises `function`, which reads `columns` of the data. The covariates come first.
    fn run(&self, columns: &[Name], function: &RowFunction<'_>) -> Result<Descent> {
        let settings = self.settings;
        let domain = self.engines.domain();
        settings.check()?;
        let rows = self.rows(columns)?;
        domain.check(&Point::new(self.start))?;

        let loss = RowLoss::new(self.engines.engine(), function, settings, rows)?;
        let tolerance = (!loss.has_batches()).then_some(settings.tolerance);
        let mut recorder = Recorder::new(domain, tolerance, settings.iterations);
        let Stopped { ending, state } =
            minimise(loss, self.start, settings.scheme(domain), &mut recorder)?;

        let end = &state.here.position.point;
        let mut descent = recorder.descent;
        descent.converged = ending == Ending::Converged;
        descent.is_minimum = descent.converged && state.loss.is_minimum(end, state.metric);
        Ok(descent)
    }
}
