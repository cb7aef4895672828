//! Fits, projections and error exponents.

use super::Model;
use super::at::At;
use crate::data::Data;
use crate::error::{Error, Result};
use crate::expr::{Expr, Input, ToInput};
use crate::inference::exponents::HypothesisTest;
use crate::inference::fit::{Estimator, Fitting};
use crate::inference::nearest::nearest;
use crate::inference::tilt::project;
use crate::inference::{Exponents, Fit, Nearest, Projection};

/// A fit that is being set up. It owns its model and its data, so it can be kept, or sent to another thread.
///
/// ```
/// use divgeo::{Data, Model};
///
/// // Ten tosses, and no heads.
/// let tosses = Data::new([("k", vec![0.0, 1.0]), ("count", vec![10.0, 0.0])])?;
/// let coin = Model::from_density("exp(t*k)/(1 + exp(t))").parameters(["t"]).support("k in 0..1").build()?;
/// let fitter = coin.fit(&tosses).weights("count").start(&[0.0]);
///
/// // The likelihood has no maximum. Firth's estimate adds half a toss to each side.
/// assert!(fitter.run().is_err());
/// let fit = std::thread::spawn(|| fitter.firth().run()).join().unwrap()?;
/// assert!((fit.estimate[0].exp() - 0.5 / 10.5).abs() < 1e-8);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Fitter {
    model: Model,
    data: Data,
    weights: Option<String>,
    start: Option<Start>,
    estimator: Estimator,
}

#[derive(Clone, Debug)]
enum Start {
    Values(Vec<f64>),
    Written(String),
}

impl Model {
    /// Sets up a maximum-likelihood fit to `data`, which has a column for each variable and covariate. [`Fitter`] and
    /// [`Fit`] have examples.
    pub fn fit(&self, data: &Data) -> Fitter {
        Fitter {
            model: self.clone(),
            data: data.clone(),
            weights: None,
            start: None,
            estimator: Estimator::MaximumLikelihood,
        }
    }

    /// The model with each of its constants fixed at exactly its value in a written `point`.
    fn with_constants_of(&self, point: &str) -> Result<Self> {
        let domain = self.domain();
        if domain.symbols.len() == domain.dimension {
            return Ok(self.clone());
        }

        let values = domain.read_values(point, &[])?;
        let mut builder = self.to_builder();
        for (symbol, value) in domain.symbols.iter().zip(values).skip(domain.dimension) {
            builder = builder.fix(format!("{}={value}", symbol.name));
        }
        builder.build()
    }
}

impl Fitter {
    /// Names the column that counts how often each row occurs.
    pub fn weights(mut self, column: &str) -> Self {
        self.weights = Some(column.into());
        self
    }

    /// Starts from this point, which also gives the constants, in place of a search.
    pub fn start(mut self, point: &[f64]) -> Self {
        self.start = Some(Start::Values(point.into()));
        self
    }

    /// Starts from a point written as `mu=0,sigma=2,c=0.1`. Its constants are taken exactly.
    pub fn start_named(mut self, point: &str) -> Self {
        self.start = Some(Start::Written(point.into()));
        self
    }

    /// Asks for the estimate of Firth (1993), which has no first-order bias, and exists for separated data.
    pub fn firth(mut self) -> Self {
        self.estimator = Estimator::Firth;
        self
    }

    /// Fits. It is refused unless a point is found and shown to be a maximum.
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) if a column is missing, there are no rows, a weight is negative, a constant
    ///   has no value, or the start cannot be read.
    /// - [`Outside`](crate::ErrorKind::Outside) if a row is outside the support, or the start outside the ranges.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if the model has no distribution, or its density is not one.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if no maximum was found. The message says what the search saw.
    pub fn run(&self) -> Result<Fit> {
        match &self.start {
            None => self.run_on(&self.model, None),
            Some(Start::Values(start)) => self.run_on(&self.model, Some(start)),
            Some(Start::Written(text)) => {
                let start = self.model.at_named(text)?;
                let parameters = &start.point()[..self.model.domain().dimension];
                self.run_on(&self.model.with_constants_of(text)?, Some(parameters))
            }
        }
    }

    fn run_on(&self, model: &Model, start: Option<&[f64]>) -> Result<Fit> {
        let (engine, distribution) = model.engines().distribution("a fit")?;
        let fitting = Fitting {
            engine,
            distribution,
            data: &self.data,
            weights: self.weights.as_deref(),
            start,
            estimator: self.estimator,
        };
        fitting.run()
    }
}

impl At {
    /// The i-projection of this distribution onto constraints on means, such as `x^2 = 2` or `k >= 3`. Each is text or a
    /// [`Condition`](crate::Condition).
    ///
    /// ```
    /// use divgeo::{Expr, Model};
    ///
    /// let poisson = Model::from_catalogue("poisson")?.at(&[3.0])?;
    /// let projection = poisson.project(&[Expr::symbol("k").at_least(5)])?;
    /// assert_eq!(projection, poisson.project(&["k >= 5"])?);
    /// assert!((projection.multipliers[0].exp() - 5.0 / 3.0).abs() < 1e-9);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) if a constraint cannot be read, or uses no variable.
    /// - [`Limit`](crate::ErrorKind::Limit) unless there are from 1 to 16 constraints.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if the model has no distribution, or it is proved that no
    ///   distribution meets the constraints, or that none of them is the nearest.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if the search did not converge.
    pub fn project(&self, means: &[impl ToInput]) -> Result<Projection> {
        let means: Vec<Input> = means.iter().map(ToInput::to_input).collect();
        project(&self.request.engines, &self.request.point, &means)
    }

    /// The m-projection of this distribution onto another model, whose variables are matched by position. [`Nearest`] has
    /// an example.
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) if either model has covariates, or the other has a constant with no value.
    /// - [`Limit`](crate::ErrorKind::Limit) unless the other's support is fixed, and contains this distribution's.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if either has no distribution, or a density that is not one.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if no nearest member was found.
    pub fn project_onto(&self, model: &Model) -> Result<Nearest> {
        nearest(&self.request.engines, &self.request.point, model.engines())
    }

    /// The exponents of testing this distribution, P₀, against `other`, P₁. The test decides for P₁ when the sample
    /// mean of `statistic`, by default log(P₁/P₀), is at least `threshold`, which stands for its shortest decimal.
    /// [`Exponents`] has an example.
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) if the threshold is not finite, the statistic cannot be read, or the two
    ///   points have different constants.
    /// - [`Limit`](crate::ErrorKind::Limit) if the support moves with the parameters.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if the model has no distribution.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if the search for an exponent did not converge.
    pub fn exponents(
        &self,
        other: &At,
        threshold: f64,
        statistic: Option<&str>,
    ) -> Result<Exponents> {
        if !threshold.is_finite() {
            return Err(Error::input("the threshold must be a finite number"));
        }
        self.test_against(other, statistic)?.at(threshold)
    }

    /// As [`At::exponents`], with a threshold such as `1/3` that is taken exactly.
    ///
    /// ```
    /// let coin = divgeo::Model::from_catalogue("bernoulli")?;
    /// let null = coin.at_named("p=1/3")?;
    /// let exponents = null.exponents_at(&coin.at(&[0.5])?, &"1/3".parse()?, Some("k"))?;
    /// assert_eq!(exponents.false_alarm, 0.0);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`At::exponents`], and those of [`Expr::eval`] if the threshold is not a number.
    pub fn exponents_at(
        &self,
        other: &At,
        threshold: &Expr,
        statistic: Option<&str>,
    ) -> Result<Exponents> {
        let rounded = threshold.eval(&[])?;
        self.test_against(other, statistic)?
            .at_exactly(threshold, rounded)
    }

    /// As [`At::exponents_at`], with a statistic that may be a tree.
    ///
    /// ```
    /// use divgeo::{Expr, Model};
    ///
    /// let normal = Model::from_catalogue("normal")?;
    /// let quiet = normal.at(&[0.0, 1.0])?;
    /// let energy = Expr::symbol("x").pow(2);
    /// let exponents = quiet.exponents_of(&normal.at(&[0.0, 2.0])?, &2.into(), &energy)?;
    /// assert!((exponents.false_alarm - (1.0 - 2f64.ln()) / 2.0).abs() < 1e-9);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`At::exponents_at`].
    pub fn exponents_of(
        &self,
        other: &At,
        threshold: &Expr,
        statistic: impl ToInput,
    ) -> Result<Exponents> {
        let rounded = threshold.eval(&[])?;
        self.test_by(other, Some(statistic.to_input()))?
            .at_exactly(threshold, rounded)
    }

    pub(super) fn test_against(
        &self,
        other: &At,
        statistic: Option<&str>,
    ) -> Result<HypothesisTest> {
        self.test_by(other, statistic.map(ToInput::to_input))
    }

    fn test_by(&self, other: &At, statistic: Option<Input>) -> Result<HypothesisTest> {
        let request = &self.request;
        HypothesisTest::new(
            &request.engines,
            &request.point,
            request.point_of(&other.request)?,
            statistic.as_ref(),
        )
    }
}
