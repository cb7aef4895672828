//! [`Model`], the public face: its formulas, its numbers at a point, and its kernels for many points.

mod at;
mod builder;
mod export;
mod formulas;
mod inference;
mod kernel;
mod optimiser;
mod paths;
mod plot;

pub use at::At;
pub use builder::ModelBuilder;
pub use formulas::Formulas;
pub use inference::Fitter;
pub use kernel::Kernel;
pub use optimiser::Optimiser;
pub use paths::Geodesic;
pub use plot::Plot;

use std::sync::Arc;

use crate::analysis::jeffreys::jeffreys;
use crate::analysis::structure::structure;
use crate::analysis::{Jeffreys, Structure};
use crate::definition::stored::FORMAT;
use crate::definition::{Definition, Domain, ModelFile, Point, catalogue};
use crate::engine::{Engine, Memo};
use crate::error::{Error, Result};
use crate::expr::{Expr, Name};
use crate::geometry::{Part, Quantity};
use crate::tape::Batch;

/// A divergence, density, potential or metric, with its parameters. Cloning is cheap, and clones share their work.
///
/// It is serialised as its [`ModelFile`].
#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "ModelFile", into = "ModelFile")]
pub struct Model(Arc<Shared>);

struct Shared {
    file: ModelFile,
    engine: Engine,
    /// The same distribution under KL, if the model names another divergence.
    statistical: Option<Engine>,
    batches: Memo<(Vec<Quantity>, Expr, bool, kernel::Form), Option<Batch>>,
}

impl TryFrom<ModelFile> for Model {
    type Error = Error;

    fn try_from(file: ModelFile) -> Result<Self> {
        let definition = Definition::read(&file)?;
        Ok(Self(Arc::new(Shared {
            file,
            batches: Memo::default(),
            statistical: definition.under_kl().map(Engine::new),
            engine: Engine::new(definition),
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

/// The quantities that one engine serves.
struct Group<'a> {
    engine: &'a Engine,
    parts: Vec<Part>,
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
        self.domain().symbols.iter().map(crate::definition::Symbol::interval).collect()
    }

    /// The names of the data columns on which the density is conditional.
    pub fn covariates(&self) -> Vec<String> {
        texts(&self.domain().covariates)
    }

    /// The names of the distribution's variables, if it has one.
    pub fn variables(&self) -> Vec<String> {
        self.engine().definition.distribution().map(|distribution| texts(&distribution.names())).unwrap_or_default()
    }

    /// Its formulas. Nothing is derived until it is asked for.
    pub fn formulas(&self) -> Formulas<'_> {
        Formulas::new(self)
    }

    /// The model at a point, given as the parameters and then the constants.
    pub fn at(&self, point: &[f64]) -> Result<At<'_>> {
        At::new(self, Point::new(point))
    }

    /// The model at a point written as `mu=0,sigma=sqrt(2)`. Its values are taken exactly.
    pub fn at_named(&self, point: &str) -> Result<At<'_>> {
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
        self.engine().divergence(&self.domain().read_point(from)?, &self.domain().read_point(to)?)
    }

    /// Whether it is dually flat, an exponential or a mixture family, or of constant curvature.
    pub fn structure(&self) -> Result<Structure> {
        structure(self.engine())
    }

    /// The Jeffreys prior of its distribution, or its volume element if it has none.
    pub fn jeffreys(&self) -> Result<Jeffreys> {
        jeffreys(self.prior_engine())
    }

    pub(crate) fn prior_engine(&self) -> &Engine {
        self.0.statistical.as_ref().unwrap_or(self.engine())
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.0.engine
    }

    pub(crate) fn domain(&self) -> &Domain {
        &self.engine().definition.domain
    }

    /// The engine of the distribution under KL, for `purpose`, which needs one.
    pub(crate) fn statistical(&self, purpose: impl std::fmt::Display) -> Result<&Engine> {
        match self.engine().definition.distribution() {
            Some(_) => Ok(self.prior_engine()),
            None => Err(Error::nonexistent(format!(
                "{purpose} belongs to a distribution, and this model has no density or probabilities"
            ))),
        }
    }

    fn engine_for(&self, quantity: Quantity) -> Result<&Engine> {
        if quantity.is_statistical() { self.statistical(format_args!("`{quantity}`")) } else { Ok(self.engine()) }
    }

    fn groups(&self, quantities: &[Quantity]) -> Result<Vec<Group<'_>>> {
        let mut groups: Vec<Group<'_>> = Vec::new();
        for quantity in quantities {
            let engine = self.engine_for(*quantity)?;
            match groups.iter_mut().find(|group| std::ptr::eq(group.engine, engine)) {
                Some(group) => group.parts.push(Part::Is(*quantity)),
                None => groups.push(Group { engine, parts: vec![Part::Is(*quantity)] }),
            }
        }
        if groups.is_empty() { Err(Error::input("no quantity was asked for")) } else { Ok(groups) }
    }

    /// α as a number, or where `may_be_name` as a name that the model does not use.
    fn read_alpha(&self, text: &str, may_be_name: bool) -> Result<Expr> {
        let alpha: Expr = text.parse().map_err(|error: Error| error.in_context("α"))?;
        match alpha.as_symbol() {
            _ if alpha.symbols().is_empty() => crate::tape::constant_value(&alpha).map(|_| alpha),
            Some(name) if may_be_name && !self.engine().definition.vocabulary.has(name) && !name.ends_with('\'') => {
                Ok(alpha)
            }
            Some(name) if may_be_name => {
                Err(Error::input(format!("α cannot be called `{name}`, since the model uses that name")))
            }
            _ => Err(Error::input(format!(
                "α must be a number{}, not `{text}`",
                if may_be_name { " or a new name" } else { " here" }
            ))),
        }
    }
}
