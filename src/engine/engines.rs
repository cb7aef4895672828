//! The engines of one model, and which of them serves what.

use std::fmt;
use std::sync::Arc;

use super::Engine;
use super::kernel::{Integrals, StableForms};
use super::memo::Memo;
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
    under_kl: Option<Engine>,
    /// One batch may hold formulas from both engines. It is `None` where they cannot be compiled.
    batches: Memo<BatchKey, Option<Arc<Batch>>>,
    /// The same formulas for the points at which a batch loses digits.
    stable_forms: Memo<BatchKey, Arc<StableForms>>,
    /// The formulas in integrals and sums, where there is no batch.
    integrals: Memo<BatchKey, Option<Arc<Integrals>>>,
}

/// All that a kernel's compiled formulas depend on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct BatchKey {
    pub quantities: Vec<Quantity>,
    pub alpha: Expr,
    /// Whether the inputs stand for the decimals that round to them.
    pub is_decimal: bool,
}

/// The quantities that one engine serves.
pub(crate) struct Group<'a> {
    pub engine: &'a Engine,
    pub parts: Vec<Part>,
}

impl fmt::Debug for Engines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engines")
            .field(&self.domain().names())
            .finish()
    }
}

impl Engines {
    pub(crate) fn new(definition: Definition) -> Self {
        Self(Arc::new(Shared {
            under_kl: definition.under_kl().map(Engine::new),
            typed: Engine::new(definition),
            batches: Memo::default(),
            stable_forms: Memo::default(),
            integrals: Memo::default(),
        }))
    }

    fn shared(&self) -> &Shared {
        &self.0
    }

    pub(super) fn batches(&self) -> &Memo<BatchKey, Option<Arc<Batch>>> {
        &self.shared().batches
    }

    pub(super) fn stable_forms(&self) -> &Memo<BatchKey, Arc<StableForms>> {
        &self.shared().stable_forms
    }

    pub(super) fn integrals(&self) -> &Memo<BatchKey, Option<Arc<Integrals>>> {
        &self.shared().integrals
    }

    /// The engine of the model as typed.
    pub(crate) fn engine(&self) -> &Engine {
        &self.shared().typed
    }

    pub(crate) fn domain(&self) -> &Domain {
        &self.engine().definition.domain
    }

    /// The engine whose volume is Jeffreys' prior: that of the distribution under KL, or else the model's own.
    pub(crate) fn prior_engine(&self) -> &Engine {
        self.shared().under_kl.as_ref().unwrap_or(self.engine())
    }

    /// The engine of the distribution under KL, for `purpose`, which needs one.
    pub(crate) fn statistical(&self, purpose: impl fmt::Display) -> Result<&Engine> {
        let (engine, _) = self.distribution(purpose)?;
        Ok(engine)
    }

    /// As [`Engines::statistical`], with the distribution itself.
    pub(crate) fn distribution(
        &self,
        purpose: impl fmt::Display,
    ) -> Result<(&Engine, &Distribution)> {
        let engine = self.prior_engine();
        match engine.definition.distribution() {
            Some(distribution) => Ok((engine, distribution)),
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

    /// `quantities`, by the engine that serves them. There is at least one group.
    pub(crate) fn groups(&self, quantities: &[Quantity]) -> Result<Vec<Group<'_>>> {
        if quantities.is_empty() {
            return Err(Error::input("no quantity was asked for"));
        }

        let mut groups: Vec<Group<'_>> = Vec::new();
        for &quantity in quantities {
            let engine = self.engine_for(quantity)?;
            let part = Part::Quantity(quantity);
            match groups
                .iter_mut()
                .find(|group| std::ptr::eq(group.engine, engine))
            {
                Some(group) => group.parts.push(part),
                None => groups.push(Group {
                    engine,
                    parts: vec![part],
                }),
            }
        }
        Ok(groups)
    }

    /// α as a number.
    pub(crate) fn numeric_alpha(&self, text: &str) -> Result<Expr> {
        let alpha = parse_alpha(text)?;
        if !alpha.symbols().is_empty() {
            return Err(Error::input(format!(
                "α must be a number here, not `{text}`"
            )));
        }

        constant_value(&alpha)?;
        Ok(alpha)
    }

    /// α as a number, or as a name that the model does not use.
    pub(crate) fn symbolic_alpha(&self, text: &str) -> Result<Expr> {
        let alpha = parse_alpha(text)?;
        if alpha.symbols().is_empty() {
            return self.numeric_alpha(text);
        }

        let Some(name) = alpha.as_symbol() else {
            return Err(Error::input(format!(
                "α must be a number or a new name, not `{text}`"
            )));
        };
        if self.engine().definition.vocabulary.has(name) || name.ends_with('\'') {
            return Err(Error::input(format!(
                "α cannot be called `{name}`, since the model uses that name"
            )));
        }
        Ok(alpha)
    }
}

fn parse_alpha(text: &str) -> Result<Expr> {
    text.parse().map_err(|error: Error| error.in_context("α"))
}
