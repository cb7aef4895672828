//! A model's formulas.

use super::Model;
use crate::analysis::{Claim, Finding, check_identities};
use crate::engine::{DivergenceFormula, Kernel, Method, divergence_formula, refuse_missing};
use crate::error::{Error, Hint, Result};
use crate::expr::Expr;
use crate::geometry::{Part, Quantity, Tensor};
use crate::report::{Checks, Derivation, Table, with_curvature_if_small};

/// Derives formulas, and tests each before it is returned. A [`Table`] says what the test showed.
///
/// ```
/// use divgeo::{Model, Quantity};
///
/// let formulas = Model::from_catalogue("normal")?.formulas().alpha("a");
/// assert_eq!(formulas.metric()?[[1, 1]].to_string(), "2/sigma^2");
/// assert_eq!(formulas.get(Quantity::ScalarCurvature)?[[]].to_string(), "a^2 - 1");
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// Each method that derives can fail in these ways:
///
/// - [`Input`](crate::ErrorKind::Input), if α is neither a number nor a new name, or no quantity is asked for.
/// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist), if the model has no such geometry. Its density may not integrate to 1,
///   its support may move, or its metric may be singular where the inverse is needed.
/// - [`Limit`](crate::ErrorKind::Limit), if the model is too large.
/// - [`NotComputed`](crate::ErrorKind::NotComputed), if what was derived could not be tested.
/// - [`Disagreement`](crate::ErrorKind::Disagreement), if it failed its test.
#[derive(Clone, Debug)]
#[must_use]
pub struct Formulas {
    pub(super) model: Model,
    /// α as it was typed. `None` means 0, and leaves the Christoffel symbols out of the default quantities.
    alpha: Option<String>,
}

impl Formulas {
    pub(super) fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            alpha: None,
        }
    }

    /// Chooses the α-connection: a number, or a new name for formulas in α. The default is 0, Levi-Civita.
    pub fn alpha(self, alpha: impl ToString) -> Self {
        Self {
            alpha: Some(alpha.to_string()),
            ..self
        }
    }

    fn alpha_text(&self) -> &str {
        self.alpha.as_deref().unwrap_or("0")
    }

    pub(super) fn read_alpha(&self) -> Result<Expr> {
        self.model.engines().symbolic_alpha(self.alpha_text())
    }

    /// What the command line gives where no quantity is named: [`Quantity::DEFAULT`], and the Christoffel symbols if an α
    /// was chosen. Its tables in text, Markdown and LaTeX are the [default table](Formulas::default_table), which has more.
    pub fn default_quantities(&self) -> Vec<Quantity> {
        let mut quantities = Quantity::DEFAULT.to_vec();
        if self.alpha.is_some() {
            quantities.push(Quantity::Christoffel);
        }
        quantities
    }

    /// Several quantities at once. Entries with no formula are left open, and the table says why.
    ///
    /// # Errors
    ///
    /// Those of [any derivation](Formulas#errors).
    pub fn table(&self, quantities: &[Quantity]) -> Result<Table> {
        Table::derive(
            self.model.engines(),
            self.model.file(),
            quantities,
            self.read_alpha()?,
        )
    }

    /// A table of the [default quantities](Formulas::default_quantities) and, for one or two parameters,
    /// the Christoffel symbols and the scalar curvature. Those two are left out if asking for them is refused.
    ///
    /// ```
    /// let table = divgeo::Model::from_catalogue("cauchy")?.formulas().default_table()?;
    /// assert!(table.quantities.contains_key(&divgeo::Quantity::ScalarCurvature));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [any derivation](Formulas#errors).
    pub fn default_table(&self) -> Result<Table> {
        with_curvature_if_small(
            self.model.domain(),
            &self.default_quantities(),
            |quantities| self.table(quantities),
        )
    }

    /// The steps that lead to these quantities.
    ///
    /// # Errors
    ///
    /// Those of [any derivation](Formulas#errors).
    pub fn derivation(&self, quantities: &[Quantity]) -> Result<Derivation> {
        Derivation::of(self.model.engines(), quantities, self.table(quantities)?)
    }

    /// The steps that lead to the [default table](Formulas::default_table).
    ///
    /// # Errors
    ///
    /// Those of [any derivation](Formulas#errors).
    pub fn default_derivation(&self) -> Result<Derivation> {
        with_curvature_if_small(
            self.model.domain(),
            &self.default_quantities(),
            |quantities| self.derivation(quantities),
        )
    }

    /// One quantity, all of whose entries must have a closed form.
    ///
    /// # Errors
    ///
    /// Those of [any derivation](Formulas#errors). For an entry with no formula, [`DoesNotExist`](crate::ErrorKind::DoesNotExist)
    /// if it diverges, [`Limit`](crate::ErrorKind::Limit) if the work ran out, and otherwise [`NotComputed`](crate::ErrorKind::NotComputed).
    pub fn get(&self, quantity: Quantity) -> Result<Tensor<Expr>> {
        let engine = self.model.engines().engine_for(quantity)?;
        let alpha = self.read_alpha()?;
        let part = Part::Quantity(quantity);

        let derived = engine.shown_formulas(&[part], &alpha)?;
        let whole = derived.part(part).and_then(Tensor::complete);
        whole.ok_or_else(|| refuse_missing(engine, &derived, part, &alpha))
    }

    /// g_ij.
    ///
    /// # Errors
    ///
    /// As [`Formulas::get`].
    pub fn metric(&self) -> Result<Tensor<Expr>> {
        self.get(Quantity::Metric)
    }

    /// D(θ‖θ′), with primes marking the second point, and the inequalities that it requires beyond the ranges.
    ///
    /// ```
    /// let (formula, conditions) = divgeo::Model::from_catalogue("poisson")?.formulas().divergence()?;
    /// let value = formula.eval(&[("lambda", 1.0), ("lambda'", 2.0)])?;
    /// assert!((value - (1.0 - 2f64.ln())).abs() < 1e-12 && conditions.is_empty());
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [any derivation](Formulas#errors), and [`NotComputed`](crate::ErrorKind::NotComputed) if no closed form is found.
    pub fn divergence(&self) -> Result<(Expr, Vec<String>)> {
        let found = self.divergence_formula()?;
        Ok((found.formula.clone(), found.conditions()))
    }

    /// D(θ‖θ′) with its conditions, and how it was verified.
    ///
    /// # Errors
    ///
    /// As [`Formulas::divergence`].
    pub fn divergence_formula(&self) -> Result<DivergenceFormula> {
        divergence_formula(self.model.engine())?.ok_or_else(|| {
            Error::not_computed("no closed form was found for the divergence")
                .with_hint(Hint::GiveTwoPoints)
        })
    }

    /// A compiled evaluator of these quantities, for many points.
    ///
    /// # Errors
    ///
    /// As [`Model::kernel`], and [`Input`](crate::ErrorKind::Input) if α is not a number.
    pub fn kernel(&self, quantities: &[Quantity], method: Method) -> Result<Kernel> {
        let engines = self.model.engines();
        Kernel::new(
            engines,
            quantities,
            engines.numeric_alpha(self.alpha_text())?,
            method,
        )
    }

    /// The identities that every geometry obeys, each proved or tested on this one.
    ///
    /// # Errors
    ///
    /// Only if no point can be found to test them at. An identity that fails is a [`Finding`], not an error.
    pub fn identities(&self) -> Result<Vec<Finding>> {
        check_identities(self.model.engine())
    }

    /// Judges a claim such as `metric[1][1] = 2/sigma^2`. Indices count from 0, or are the parameters' names.
    ///
    /// ```
    /// let finding = divgeo::Model::from_catalogue("normal")?.formulas().claim("metric[mu,mu] = 1/sigma")?;
    /// assert_eq!(finding.verdict, divgeo::Verdict::Failed);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if the claim cannot be read, and [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if the
    /// model has no such quantity. A false claim is a [`Finding`], not an error.
    pub fn claim(&self, claim: &str) -> Result<Finding> {
        self.judge(&self.read_claim(claim)?)
    }

    fn read_claim(&self, text: &str) -> Result<Claim> {
        Claim::read(text, &self.model.engine().definition, &self.read_alpha()?)
    }

    fn judge(&self, claim: &Claim) -> Result<Finding> {
        let engine = self.model.engines().engine_for(claim.quantity)?;
        claim.judge(engine, &self.read_alpha()?)
    }

    /// The [identities](Formulas::identities), and then each [claim](Formulas::claim).
    ///
    /// # Errors
    ///
    /// As those two.
    pub fn check(&self, claims: &[&str]) -> Result<Checks> {
        // A claim that cannot be read is refused before the longer work.
        let claims: Vec<Claim> = claims
            .iter()
            .map(|text| self.read_claim(text))
            .collect::<Result<_>>()?;
        let judged: Vec<Finding> = claims
            .iter()
            .map(|claim| self.judge(claim))
            .collect::<Result<_>>()?;
        Ok([self.identities()?, judged].concat().into())
    }
}
