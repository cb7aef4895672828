//! A model's formulas.

use super::Model;
use crate::analysis::claim::Claim;
use crate::analysis::claim::judge;
use crate::analysis::explain::explain;
use crate::analysis::identity::Finding;
use crate::analysis::identity::identities;
use crate::definition::stored::Version;
use crate::engine::{DivergenceFormula, Kernel, Method};
use crate::error::{Error, Hint, Result};
use crate::expr::Expr;
use crate::geometry::{Part, Quantity, Tensor};
use crate::report::{Derivation, Table};

/// Derives formulas, and tests each before it is returned. A [`Table`] says what the test showed.
#[derive(Clone, Debug)]
#[must_use]
pub struct Formulas {
    pub(super) model: Model,
    alpha: String,
}

impl Formulas {
    pub(super) fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            alpha: "0".into(),
        }
    }

    /// Chooses the α-connection: a number, or a new name for formulas in α. The default is 0, Levi-Civita.
    pub fn alpha(self, alpha: impl ToString) -> Self {
        Self {
            alpha: alpha.to_string(),
            ..self
        }
    }

    pub(super) fn read_alpha(&self) -> Result<Expr> {
        self.model.engines().read_alpha(&self.alpha, true)
    }

    /// Several quantities at once. Entries with no formula are left open, and the table says why.
    pub fn table(&self, quantities: &[Quantity]) -> Result<Table> {
        let (model, alpha) = (&self.model, self.read_alpha()?);
        let mut table = Table {
            format: Version,
            model: model.file().clone(),
            parameters: model.parameters(),
            alpha: alpha.clone(),
            inequalities: model.domain().inequalities.clone(),
            verified: false,
            evidence: Default::default(),
            missing: Vec::new(),
            scores: Vec::new(),
            quantities: Default::default(),
        };
        for group in model.engines().groups(quantities)? {
            let derived = group.engine.shown_formulas(&group.parts, &alpha)?;
            for (part, tensor) in derived
                .parts
                .iter()
                .filter(|(part, _)| group.parts.contains(part))
            {
                table.quantities.insert(part.quantity(), tensor.clone());
                table.evidence.extend(
                    derived
                        .verification
                        .evidence(*part)
                        .map(|evidence| (part.quantity(), evidence)),
                );
            }
            table
                .missing
                .extend(group.engine.missing(&derived, &group.parts, &alpha)?);

            for condition in &derived.conditions {
                if !table.inequalities.contains(condition) {
                    table.inequalities.push(condition.clone());
                }
            }
            let stated = &table.inequalities[model.domain().inequalities.len()..];
            table
                .inequalities
                .extend(group.engine.exclusions(&derived, &group.parts, stated));
            if !derived.scores.is_empty() {
                table.scores = derived.scores.clone();
            }
        }

        let place = |quantity: &Quantity| quantities.iter().position(|other| other == quantity);
        table
            .quantities
            .sort_by_cached_key(|quantity, _| place(quantity));
        table
            .evidence
            .sort_by_cached_key(|quantity, _| place(quantity));
        table.missing.sort_by_key(|entry| place(&entry.quantity));
        table.verified = table
            .evidence
            .values()
            .min()
            .is_some_and(|weakest| weakest.is_verified());
        Ok(table)
    }

    /// One quantity, all of whose entries must have a closed form.
    pub fn get(&self, quantity: Quantity) -> Result<Tensor<Expr>> {
        let engine = self.model.engines().engine_for(quantity)?;
        let alpha = self.read_alpha()?;
        let part = Part::Is(quantity);

        let derived = engine.shown_formulas(&[part], &alpha)?;
        let whole = derived
            .part(part)
            .and_then(|tensor| tensor.try_map(|entry| entry.clone().ok_or(())).ok());
        whole.ok_or_else(|| engine.refuse_missing(&derived, part, &alpha))
    }

    /// g_ij.
    pub fn metric(&self) -> Result<Tensor<Expr>> {
        self.get(Quantity::Metric)
    }

    /// D(θ‖θ′), with primes marking the second point, and the inequalities that it requires beyond the ranges.
    pub fn divergence(&self) -> Result<(Expr, Vec<String>)> {
        let found = self.divergence_formula()?;
        Ok((found.formula.clone(), found.conditions()))
    }

    /// The same, with its evidence.
    pub fn divergence_formula(&self) -> Result<DivergenceFormula> {
        self.model.engine().closed_divergence()?.ok_or_else(|| {
            Error::not_computed("no closed form was found for the divergence")
                .with_hint(Hint::GiveTwoPoints)
        })
    }

    /// A kernel for these quantities. α must be a number.
    pub fn kernel(&self, quantities: &[Quantity], method: Method) -> Result<Kernel> {
        Kernel::new(
            self.model.engines(),
            quantities,
            self.model
                .engines()
                .read_alpha(&self.read_alpha()?.to_string(), false)?,
            method,
        )
    }

    /// The steps that lead to these quantities.
    pub fn derivation(&self, quantities: &[Quantity]) -> Result<Derivation> {
        let results = self.table(quantities)?;

        let mut verified_points = usize::MAX;
        let mut accounts = indexmap::IndexSet::new();
        for group in self.model.engines().groups(quantities)? {
            let derived = group.engine.formulas(&group.parts, &results.alpha)?;
            verified_points = verified_points.min(derived.verification.independent_points());
            accounts.insert(derived.verification.account());
        }

        let verification = accounts.into_iter().collect::<Vec<_>>().join(" ");
        Ok(Derivation {
            format: Version,
            steps: explain(self.model.engine())?,
            verified_points,
            verification,
            results,
        })
    }

    /// The identities that every geometry obeys, each proved or tested on this one.
    pub fn identities(&self) -> Result<Vec<Finding>> {
        identities(self.model.engine())
    }

    /// Judges a claim such as `metric[1][1] = 2/sigma^2`. Indices count from 0, or are the parameters' names.
    pub fn claim(&self, claim: &str) -> Result<Finding> {
        let alpha = self.read_alpha()?;
        let claim = Claim::read(claim, &self.model.engine().definition, &alpha)?;
        judge(
            self.model.engines().engine_for(claim.quantity)?,
            &claim,
            &alpha,
        )
    }
}
