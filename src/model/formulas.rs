//! A model's formulas.

use super::Model;
use crate::definition::stored::Version;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::identity::{Claim, Finding};
use crate::geometry::{Part, Quantity, Tensor};
use crate::render::{Derivation, Table};

/// Derives formulas, and verifies each against the numeric route before it is returned.
#[derive(Clone, Debug)]
#[must_use]
pub struct Formulas<'a> {
    pub(super) model: &'a Model,
    alpha: String,
}

impl<'a> Formulas<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        Self { model, alpha: "0".into() }
    }

    /// Chooses the α-connection: a number, or a new name for formulas in α. The default is 0, Levi-Civita.
    pub fn alpha(self, alpha: impl ToString) -> Self {
        Self { alpha: alpha.to_string(), ..self }
    }

    pub(super) fn read_alpha(&self) -> Result<Expr> {
        self.model.read_alpha(&self.alpha, true)
    }

    /// Several quantities at once. Entries with no closed form are left open.
    pub fn table(&self, quantities: &[Quantity]) -> Result<Table> {
        let (model, alpha) = (self.model, self.read_alpha()?);
        let mut table = Table {
            format: Version,
            model: model.file().clone(),
            parameters: model.parameters(),
            alpha: alpha.clone(),
            inequalities: model.domain().inequalities.clone(),
            verified: false,
            scores: Vec::new(),
            quantities: Default::default(),
        };
        for group in model.groups(quantities)? {
            let derived = group.engine.formulas(&group.parts, &alpha)?;
            table.quantities.extend(
                derived
                    .parts
                    .iter()
                    .filter(|pair| group.parts.contains(&pair.0))
                    .map(|(part, tensor)| (part.quantity(), tensor.clone())),
            );
            table.inequalities.extend(
                derived
                    .conditions
                    .iter()
                    .filter(|condition| !table.inequalities.contains(condition))
                    .cloned()
                    .collect::<Vec<_>>(),
            );
            table.scores = if derived.scores.is_empty() { table.scores } else { derived.scores.clone() };
        }
        table.quantities.sort_by_cached_key(|quantity, _| quantities.iter().position(|other| other == quantity));
        table.verified = table.quantities.values().flat_map(Tensor::entries).any(Option::is_some);
        Ok(table)
    }

    /// One quantity, all of whose entries must have a closed form.
    pub fn get(&self, quantity: Quantity) -> Result<Tensor<Expr>> {
        let missing = || {
            Error::not_computed(format!("some entries of `{quantity}` have no closed form"))
                .with_hint("`eval` gives numbers")
        };
        self.table(&[quantity])?.quantities[0].try_map(|entry| entry.clone().ok_or_else(missing))
    }

    /// g_ij.
    pub fn metric(&self) -> Result<Tensor<Expr>> {
        self.get(Quantity::Metric)
    }

    /// D(θ‖θ′), with primes marking the second point, and the inequalities that it requires beyond the ranges.
    pub fn divergence(&self) -> Result<(Expr, Vec<String>)> {
        let none = || {
            Error::not_computed("no closed form was found for the divergence")
                .with_hint("give two points, with `--from` and `--to`")
        };
        let (formula, conditions) = self.model.engine().divergence_formula()?.ok_or_else(none)?;
        Ok((formula, conditions.iter().map(ToString::to_string).collect()))
    }

    /// The steps that lead to these quantities.
    pub fn derivation(&self, quantities: &[Quantity]) -> Result<Derivation> {
        let (results, engine) = (self.table(quantities)?, self.model.engine());
        let parts: Vec<Part> = self.model.groups(quantities)?.swap_remove(0).parts;
        let verified_points = self.model.engine_for(quantities[0])?.formulas(&parts, &results.alpha)?.points;
        Ok(Derivation { format: Version, steps: engine.explain()?, verified_points, results })
    }

    /// The identities that every geometry obeys, each proved or tested on this one.
    pub fn identities(&self) -> Result<Vec<Finding>> {
        self.model.engine().identities()
    }

    /// Judges a claim such as `metric[1][1] = 2/sigma^2`. Indices count from 0, or are the parameters' names.
    pub fn claim(&self, claim: &str) -> Result<Finding> {
        let alpha = self.read_alpha()?;
        let claim = Claim::read(claim, &self.model.engine().definition, &alpha)?;
        self.model.engine_for(claim.quantity)?.judge(&claim, &alpha)
    }
}
