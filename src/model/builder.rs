//! Building a model in Rust. Every expression may be text or an [`Expr`](crate::Expr).

use super::Model;
use crate::definition::ModelFile;
use crate::error::Result;

/// The keys of a model, set one by one.
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelBuilder(ModelFile);

fn texts(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

impl Model {
    /// A model given by D(θ‖θ′), with a prime marking the second point.
    pub fn from_divergence(divergence: impl ToString) -> ModelBuilder {
        ModelBuilder(ModelFile::default()).divergence(divergence)
    }

    /// A model given by a density, which needs a [`support`](ModelBuilder::support).
    pub fn from_density(density: impl ToString) -> ModelBuilder {
        ModelBuilder(ModelFile {
            density: Some(density.to_string()),
            ..ModelFile::default()
        })
    }

    /// A model given by the logarithm of a density.
    pub fn from_log_density(log_density: impl ToString) -> ModelBuilder {
        ModelBuilder(ModelFile {
            log_density: Some(log_density.to_string()),
            ..ModelFile::default()
        })
    }

    /// A model given by the probabilities of the outcomes 0, 1, ….
    pub fn from_probabilities(
        probabilities: impl IntoIterator<Item = impl ToString>,
    ) -> ModelBuilder {
        ModelBuilder(ModelFile {
            probabilities: texts(probabilities),
            ..ModelFile::default()
        })
    }

    /// A model given by a convex function.
    pub fn from_potential(potential: impl ToString) -> ModelBuilder {
        ModelBuilder(ModelFile {
            potential: Some(potential.to_string()),
            ..ModelFile::default()
        })
    }

    /// A model given by its metric, row by row.
    pub fn from_metric(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl ToString>>,
    ) -> ModelBuilder {
        ModelBuilder(ModelFile {
            metric: rows.into_iter().map(texts).collect(),
            ..ModelFile::default()
        })
    }

    /// A builder that starts from this model's keys.
    pub fn to_builder(&self) -> ModelBuilder {
        ModelBuilder(self.file().clone())
    }
}

macro_rules! lists {
    ($($(#[$doc:meta])* $key:ident)*) => {$(
        $(#[$doc])*
        pub fn $key(mut self, entries: impl IntoIterator<Item = impl ToString>) -> Self {
            self.0.$key = texts(entries);
            self
        }
    )*};
}

impl ModelBuilder {
    lists! {
        /// The coordinates, each with its range, as `["mu", "sigma > 0"]`.
        parameters
        /// Symbols that are not coordinates.
        constants
        /// Further inequalities.
        constraints
        /// Parameters whose range wraps round.
        periodic
        /// Data columns on which the density is conditional.
        covariates
    }

    /// The title.
    pub fn name(mut self, name: impl ToString) -> Self {
        self.0.name = Some(name.to_string());
        self
    }

    /// Adds a variable, as `x in (0, inf)` or `k in 0..n`.
    pub fn support(mut self, variable: impl ToString) -> Self {
        self.0.support.push(variable.to_string());
        self
    }

    /// Beside a distribution: a name such as `hellinger`, or an expression over `integral(...)`.
    pub fn divergence(mut self, divergence: impl ToString) -> Self {
        self.0.divergence = Some(divergence.to_string());
        self
    }

    /// Names a subexpression.
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.0.define.insert(name.into(), value.to_string());
        self
    }

    /// Sets the length of indexed names.
    pub fn size(mut self, name: &str, size: i64) -> Self {
        self.0.sizes.insert(name.into(), size);
        self
    }

    /// Makes a parameter a constant, as `nu`, or gives a symbol its value, as `nu=3`.
    pub fn fix(mut self, entry: impl ToString) -> Self {
        self.0.fix.push(entry.to_string());
        self
    }

    /// Says that the density is known only up to a factor.
    pub fn normalize(mut self) -> Self {
        self.0.normalize = true;
        self
    }

    /// Takes logarithms and logits of the bounded parameters as the coordinates.
    pub fn unconstrained(mut self) -> Self {
        self.0.unconstrained = true;
        self
    }

    /// Reads the keys, and refuses a model that makes no sense.
    pub fn build(self) -> Result<Model> {
        self.0.try_into()
    }
}
