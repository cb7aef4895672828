//! The engines of one model, and which of them serves what.

use std::sync::Arc;

use super::kernel::Form;
use super::{Engine, Memo};
use crate::definition::{Definition, Distribution, Domain};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::{Part, Quantity};
use crate::tape::{Batch, constant_value};

/// A model's own engine and, if it names another divergence than KL, that of its distribution under KL. Clones share
/// their caches.
#[derive(Clone)]
pub(crate) struct Engines(Arc<Shared>);

struct Shared {
    typed: Engine,
    statistical: Option<Engine>,
    batches: Memo<(Vec<Quantity>, Expr, bool, Form), Arc<Option<Batch>>>,
}

impl std::fmt::Debug for Engines {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Engines")
            .field(&self.domain().names())
            .finish()
    }
}

/// The quantities that one engine serves.
pub(crate) struct Group<'a> {
    pub engine: &'a Engine,
    pub parts: Vec<Part>,
}

impl Engines {
    pub(crate) fn new(definition: Definition) -> Self {
        let statistical = definition.under_kl().map(Engine::new);
        Self(Arc::new(Shared {
            typed: Engine::new(definition),
            statistical,
            batches: Memo::default(),
        }))
    }

    pub(super) fn batches(&self) -> &Memo<(Vec<Quantity>, Expr, bool, Form), Arc<Option<Batch>>> {
        &self.0.batches
    }

    pub(crate) fn distribution(&self, purpose: &str) -> Result<(&Engine, &Distribution)> {
        let engine = self.statistical(purpose)?;
        engine
            .definition
            .distribution()
            .map(|distribution| (engine, distribution))
            .ok_or_else(|| Error::input("there is no distribution"))
    }

    pub(crate) fn prior_engine(&self) -> &Engine {
        self.0.statistical.as_ref().unwrap_or(self.engine())
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.0.typed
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

    pub(crate) fn engine_for(&self, quantity: Quantity) -> Result<&Engine> {
        if quantity.is_statistical() {
            self.statistical(format_args!("`{quantity}`"))
        } else {
            Ok(self.engine())
        }
    }

    pub(crate) fn groups(&self, quantities: &[Quantity]) -> Result<Vec<Group<'_>>> {
        let mut groups: Vec<Group<'_>> = Vec::new();
        for quantity in quantities {
            let engine = self.engine_for(*quantity)?;
            match groups
                .iter_mut()
                .find(|group| std::ptr::eq(group.engine, engine))
            {
                Some(group) => group.parts.push(Part::Is(*quantity)),
                None => groups.push(Group {
                    engine,
                    parts: vec![Part::Is(*quantity)],
                }),
            }
        }
        if groups.is_empty() {
            Err(Error::input("no quantity was asked for"))
        } else {
            Ok(groups)
        }
    }

    /// α as a number, or where `may_be_name` as a name that the model does not use.
    pub(crate) fn read_alpha(&self, text: &str, may_be_name: bool) -> Result<Expr> {
        let alpha: Expr = text.parse().map_err(|error: Error| error.in_context("α"))?;
        match alpha.as_symbol() {
            _ if alpha.symbols().is_empty() => constant_value(&alpha).map(|_| alpha),
            Some(name)
                if may_be_name
                    && !self.engine().definition.vocabulary.has(name)
                    && !name.ends_with('\'') =>
            {
                Ok(alpha)
            }
            Some(name) if may_be_name => Err(Error::input(format!(
                "α cannot be called `{name}`, since the model uses that name"
            ))),
            _ => Err(Error::input(format!(
                "α must be a number{}, not `{text}`",
                if may_be_name {
                    " or a new name"
                } else {
                    " here"
                }
            ))),
        }
    }
}
