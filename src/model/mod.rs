//! [`Model`], the public face: its formulas, its numbers at a point, and its kernels for many points.

mod at;
mod builder;
mod export;
mod formulas;
mod inference;
mod optimiser;
mod paths;
mod plot;

pub use at::At;
pub use builder::ModelBuilder;
pub use formulas::Formulas;
pub use inference::Fitter;
pub use optimiser::Optimiser;
pub use paths::Geodesic;
pub use plot::Plot;

use std::sync::Arc;

use crate::analysis::jeffreys::jeffreys;
use crate::analysis::structure::structure;
use crate::analysis::{Jeffreys, Structure};
use crate::definition::stored::FORMAT;
use crate::definition::{Definition, Domain, ModelFile, Point, catalogue};
use crate::engine::{Engine, Engines, Kernel, Method};
use crate::error::{Error, Result};
use crate::expr::Name;
use crate::geometry::Quantity;

/// A divergence, density, potential or metric, with its parameters. Cloning is cheap, and clones share their work.
///
/// It is serialised as its [`ModelFile`].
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
    pub fn from_toml(text: &str) -> Result<Self> {
        ModelFile::from_toml(text)?.try_into()
    }

    /// A built-in model, such as `weibull` or `categorical(5)`.
    pub fn from_catalogue(name: &str) -> Result<Self> {
        Self::from_toml(&Self::catalogue_file(name)?)
    }

    /// The names of the built-in models.
    pub fn catalogue() -> Vec<&'static str> {
        catalogue::names()
    }

    /// The text of a built-in model's file.
    pub fn catalogue_file(name: &str) -> Result<String> {
        catalogue::text(name)
    }

    /// The keys that it was made from.
    pub fn file(&self) -> &ModelFile {
        &self.0.file
    }

    /// The names of the coordinates, in order.
    pub fn parameters(&self) -> Vec<String> {
        texts(&self.domain().parameters())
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
    pub fn at(&self, point: &[f64]) -> Result<At> {
        At::new(self, Point::new(point))
    }

    /// The model at a point written as `mu=0,sigma=sqrt(2)`. Its values are taken exactly.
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
    pub fn divergence(&self, from: &[f64], to: &[f64]) -> Result<f64> {
        self.engine().divergence(&Point::new(from), &Point::new(to))
    }

    /// As [`Model::divergence`], between points written as `mu=0,sigma=sqrt(2)`.
    pub fn divergence_named(&self, from: &str, to: &str) -> Result<f64> {
        self.engine().divergence(
            &self.domain().read_point(from)?,
            &self.domain().read_point(to)?,
        )
    }

    /// A kernel for these quantities, at α = 0. [`Formulas::kernel`] has the other choices.
    pub fn kernel(&self, quantities: &[Quantity]) -> Result<Kernel> {
        self.formulas().kernel(quantities, Method::Auto)
    }

    /// Whether it is dually flat, an exponential or a mixture family, or of constant curvature.
    pub fn structure(&self) -> Result<Structure> {
        structure(self.engine())
    }

    /// The Jeffreys prior of its distribution, or its volume element if it has none.
    pub fn jeffreys(&self) -> Result<Jeffreys> {
        jeffreys(self.engines().prior_engine())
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
