//! The public face, which only delegates.
//!
//! A [`ModelBuilder`] or a file gives a [`Model`]. That hands out [`Formulas`], an [`At`] for numbers at a point, and
//! handles for fits, descents and plots. Each handle owns a share of the model, and so of its caches.

mod at;
mod builder;
mod export;
mod formulas;
mod inference;
mod optimiser;
mod paths;
#[cfg(feature = "plots")]
mod plot;
mod results;

pub use at::At;
pub use builder::ModelBuilder;
pub use formulas::Formulas;
pub use inference::Fitter;
pub use optimiser::Optimiser;
pub use paths::Geodesic;
#[cfg(feature = "plots")]
pub use plot::Plot;

use std::sync::Arc;

use crate::analysis::{Jeffreys, Structure, classify, jeffreys_prior};
use crate::definition::stored::FORMAT;
use crate::definition::{Definition, Domain, ModelFile, Point, catalogue, census};
use crate::engine::{Engine, Engines, Kernel, Method, divergence};
use crate::error::{Error, Result};
use crate::expr::Name;
use crate::geometry::Quantity;

/// A divergence, density, potential or metric, with its parameters. Cloning is cheap, and clones share their work.
///
/// It is serialised as its [`ModelFile`].
///
/// ```
/// use divgeo::Model;
///
/// let model = Model::from_toml(
///     r#"
///     parameters = ["0 < p < 1"]
///     constants = ["n > 0"]
///     support = "k in 0..n"
///     density = "binomial(n, k)*p^k*(1 - p)^(n - k)"
///     "#,
/// )?;
/// assert_eq!(model.parameters(), ["p"]);
/// assert_eq!(model.constants(), ["n"]);
/// assert_eq!(model.variables(), ["k"]);
/// assert_eq!(model.ranges()[0], [0.0, 1.0]);
///
/// assert_eq!(model.at_named("p=1/2,n=10")?.metric()?[(0, 0)], 40.0);
/// assert_eq!(model.structure()?.dually_flat.holds, Some(true));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "ModelFile", into = "ModelFile")]
pub struct Model(Arc<Shared>);

struct Shared {
    file: ModelFile,
    engines: Engines,
}

impl TryFrom<ModelFile> for Model {
    type Error = Error;

    fn try_from(file: ModelFile) -> Result<Self> {
        let definition = Definition::read(&file)?;
        Ok(Self(Arc::new(Shared {
            file,
            engines: Engines::new(definition),
        })))
    }
}

impl From<Model> for ModelFile {
    fn from(model: Model) -> Self {
        let mut file = model.file().clone();
        file.format = Some(FORMAT);
        file
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.file().fmt(f)
    }
}

fn texts(names: &[Name]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

impl Model {
    /// Reads a model file.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if a key or an expression is faulty, with its [location](Error::location), and
    /// [`Limit`](crate::ErrorKind::Limit) if the model is too large. Whether it has a geometry is found only when that is asked for.
    pub fn from_toml(text: &str) -> Result<Self> {
        ModelFile::from_toml(text)?.try_into()
    }

    /// A built-in model, such as `weibull` or `categorical(5)`, or a family by its name in SciPy, such as `scipy.invgauss`.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if there is no such model, and [`Limit`](crate::ErrorKind::Limit) if its size is too large.
    pub fn from_catalogue(name: &str) -> Result<Self> {
        Self::from_toml(&Self::catalogue_file(name)?)
    }

    /// The names of the built-in models.
    pub fn catalogue() -> Vec<&'static str> {
        catalogue::names()
    }

    /// The text of a built-in model's file.
    ///
    /// # Errors
    ///
    /// As [`Model::from_catalogue`].
    pub fn catalogue_file(name: &str) -> Result<String> {
        census::find(name)
    }

    /// The keys that it was made from.
    pub fn file(&self) -> &ModelFile {
        &self.0.file
    }

    /// The names of the coordinates, in order.
    pub fn parameters(&self) -> Vec<String> {
        self.domain().parameter_strings()
    }

    /// The names of the constants, which follow the parameters in a point.
    pub fn constants(&self) -> Vec<String> {
        texts(&self.domain().names()[self.domain().dimension..self.domain().symbols.len()])
    }

    /// The declared range of each parameter and constant. An end is infinite where there is none, or where it
    /// depends on another symbol.
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        self.domain()
            .symbols
            .iter()
            .map(crate::definition::Symbol::interval)
            .collect()
    }

    /// The names of the data columns on which the density is conditional.
    pub fn covariates(&self) -> Vec<String> {
        texts(&self.domain().covariates)
    }

    /// The names of the distribution's variables, if it has one.
    pub fn variables(&self) -> Vec<String> {
        self.engine()
            .definition
            .distribution()
            .map(|distribution| texts(&distribution.names()))
            .unwrap_or_default()
    }

    /// Its formulas. Nothing is derived until it is asked for.
    pub fn formulas(&self) -> Formulas {
        Formulas::new(self)
    }

    /// The model at a point, given as the parameters and then the constants.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) unless there is one finite number for each, and [`Outside`](crate::ErrorKind::Outside) if the point
    /// breaks a range or a constraint.
    pub fn at(&self, point: &[f64]) -> Result<At> {
        At::new(self, Point::new(point))
    }

    /// The model at a point written as `mu=0,sigma=sqrt(2)`. Its values are taken exactly.
    ///
    /// # Errors
    ///
    /// As [`Model::at`], and [`Input`](crate::ErrorKind::Input) if a name is unknown, repeated or missing.
    pub fn at_named(&self, point: &str) -> Result<At> {
        At::new(self, self.domain().read_point(point)?)
    }

    /// D(`from`‖`to`), which may be infinite. Unlike [`Model::at`], this accepts an end of a range at which the
    /// distribution still exists, such as a probability of 0.
    ///
    /// ```
    /// let model = divgeo::Model::from_catalogue("bernoulli")?;
    /// assert!((model.divergence(&[1.0], &[0.5])? - 2f64.ln()).abs() < 1e-12);
    /// assert_eq!(model.divergence(&[0.5], &[1.0])?, f64::INFINITY);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Model::at`] for either point, and as [`At`](At#errors) for the number. [`DoesNotExist`](crate::ErrorKind::DoesNotExist)
    /// if the model is given by its metric.
    pub fn divergence(&self, from: &[f64], to: &[f64]) -> Result<f64> {
        divergence(self.engine(), &Point::new(from), &Point::new(to))
    }

    /// As [`Model::divergence`], between points written as `mu=0,sigma=sqrt(2)`.
    ///
    /// # Errors
    ///
    /// As [`Model::divergence`] and [`Model::at_named`].
    pub fn divergence_named(&self, from: &str, to: &str) -> Result<f64> {
        divergence(
            self.engine(),
            &self.domain().read_point(from)?,
            &self.domain().read_point(to)?,
        )
    }

    /// A kernel for these quantities, at α = 0. [`Formulas::kernel`] has the other choices.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if there is no quantity, [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if the model cannot have one of them, and
    /// [`Limit`](crate::ErrorKind::Limit) if it is too large. What fails only at some points is refused by [`Kernel::eval`].
    pub fn kernel(&self, quantities: &[Quantity]) -> Result<Kernel> {
        self.formulas().kernel(quantities, Method::Auto)
    }

    /// Whether it is dually flat, an exponential or a mixture family, or of constant curvature.
    ///
    /// # Errors
    ///
    /// Those of [any derivation](Formulas#errors). What is neither proved nor refuted is `None`, not an error.
    pub fn structure(&self) -> Result<Structure> {
        classify(self.engine())
    }

    /// The Jeffreys prior of its distribution, or its volume element if it has none.
    ///
    /// # Errors
    ///
    /// Those of [any derivation](Formulas#errors), and [`Input`](crate::ErrorKind::Input) if the model has covariates.
    pub fn jeffreys(&self) -> Result<Jeffreys> {
        jeffreys_prior(self.engines().prior_engine())
    }

    fn engines(&self) -> &Engines {
        &self.0.engines
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.engines().engine()
    }

    fn domain(&self) -> &Domain {
        self.engines().domain()
    }
}
