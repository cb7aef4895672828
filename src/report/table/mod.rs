//! Tables of formulas. One is laid out as a [`preface`], which says what the model is, and its [`results`].
//!
//! A [`page`] writes both in the names of a [`glossary`], which come from the [`compact`] table, from the model as it was
//! [`typed`], and from the [`integrands`], each taken apart as a [`monomial`]. The [`metric`] is shown whole, and a
//! [`legend`] says what special functions are meant.

mod compact;
mod glossary;
mod integrands;
mod legend;
mod metric;
mod monomial;
mod page;
mod preface;
mod results;
#[cfg(feature = "csv")]
mod rows;
mod typed;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::compact::{Abbreviation, Compact};
use self::integrands::StandardVariable;
pub(super) use self::page::Page;
use super::document::Block;
use super::write::{self, Format, Report};
use crate::budget;
use crate::definition::stored::Version;
use crate::definition::{Definition, ModelFile};
use crate::engine::{
    Engine, Engines, Evidence, Missing, Verified, exclusions, missing_entries, without_implied,
};
use crate::error::Result;
use crate::expr::{Condition, Expr, Scope};
use crate::geometry::{InParts, Part, Quantity, Tensor};

/// Formulas for some quantities of a model, with what stands behind them.
///
/// ```
/// use divgeo::{Format, Model, Quantity};
///
/// let table = Model::from_catalogue("gamma")?.formulas().table(&[Quantity::Metric])?;
/// assert!(table.verified);
/// assert_eq!(table.conditions(), ["a > 0", "b > 0"]);
/// assert!(table.render(Format::Text).contains("g[a,a] = trigamma(a)"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Table {
    format: Version,
    model: ModelFile,
    /// The names of the coordinates, in the order of the indices.
    pub parameters: Vec<String>,
    /// The α of the connection, a number or a name.
    pub alpha: Expr,
    #[serde(rename = "conditions")]
    inequalities: Vec<Condition>,
    /// Whether there are formulas, and all were proved or compared with an independent computation.
    pub verified: bool,
    /// What stands behind each quantity that has a formula.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub evidence: IndexMap<Quantity, Evidence>,
    /// The distinct entries that have no formula, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Missing>,
    /// The first derivatives of the log density, if an entry remains as an expectation of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Expr>,
    /// What its named integrals and sums run over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    standard_variables: Vec<StandardVariable>,
    /// The table as people read it. It is empty in a table that was stored by a version that had none.
    #[serde(default, skip_serializing_if = "Compact::is_empty")]
    pub compact: Compact,
    /// The closed forms, written out. An entry that has none is `None`.
    #[serde(flatten)]
    pub quantities: IndexMap<Quantity, Tensor<Option<Expr>>>,
}

impl Table {
    /// What the formulas require: the ranges, the constraints, and whatever their integrals need.
    pub fn inequalities(&self) -> &[Condition] {
        &self.inequalities
    }

    /// The same, as text in the expression language.
    pub fn conditions(&self) -> Vec<String> {
        self.inequalities.iter().map(ToString::to_string).collect()
    }

    /// The table, written out as the command line writes it.
    pub fn render(&self, format: Format) -> String {
        write::render(self, format).expect("a table has every format")
    }

    pub(crate) fn derive(
        engines: &Engines,
        model: &ModelFile,
        quantities: &[Quantity],
        alpha: Expr,
    ) -> Result<Self> {
        let domain = engines.domain();
        let mut table = Self {
            format: Version,
            model: model.clone(),
            parameters: domain.parameter_strings(),
            alpha,
            inequalities: domain.inequalities.clone(),
            verified: false,
            evidence: IndexMap::new(),
            missing: Vec::new(),
            scores: Vec::new(),
            standard_variables: Vec::new(),
            compact: Compact::default(),
            quantities: IndexMap::new(),
        };
        let mut in_parts = InParts::default();
        for group in engines.groups(quantities)? {
            let derived = group.engine.complete_formulas(&group.parts, &table.alpha)?;
            table.add(group.engine, &derived, &group.parts)?;
            in_parts.extend(&derived.in_parts);
        }
        let added = table.inequalities.split_off(domain.inequalities.len());
        table.inequalities.extend(without_implied(domain, &added));

        // The engines' groups need not be in the order that was asked for.
        let place = |quantity: &Quantity| quantities.iter().position(|other| other == quantity);
        table
            .quantities
            .sort_by_cached_key(|quantity, _| place(quantity));
        table
            .evidence
            .sort_by_cached_key(|quantity, _| place(quantity));
        table.missing.sort_by_key(|entry| place(&entry.quantity));

        let definition = &engines.engine().definition;
        table.compact = Compact::of(&table, definition, &in_parts);
        budget::check()?;
        for tensor in table.quantities.values_mut() {
            *tensor = tensor.map(|entry| entry.clone().filter(|own| in_parts.is_closed_form(own)));
        }

        let weakest = table.evidence.values().min();
        table.verified = weakest.is_some_and(|evidence| evidence.is_verified());
        Ok(table)
    }

    /// The names that have a meaning already: those of the model, and α's.
    fn names<'a>(&'a self, definition: Option<&'a Definition>) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.parameters.iter().map(String::as_str).collect();
        names.extend(definition.iter().flat_map(|model| model.vocabulary.names()));
        names.extend(self.alpha.as_symbol().map(|name| &**name));
        names
    }

    /// Adds the formulas that `engine` has `derived` for `parts`, with all that must be said of them.
    fn add(&mut self, engine: &Engine, derived: &Verified, parts: &[Part]) -> Result<()> {
        for (part, tensor) in derived
            .parts
            .iter()
            .filter(|(part, _)| parts.contains(part))
        {
            self.quantities.insert(part.quantity(), tensor.clone());
            if let Some(evidence) = derived.verification.evidence(*part) {
                self.evidence.insert(part.quantity(), evidence);
            }
        }

        self.missing
            .extend(missing_entries(engine, derived, parts, &self.alpha)?);
        for standard in derived.standardisations.iter().map(StandardVariable::from) {
            if !self.standard_variables.contains(&standard) {
                self.standard_variables.push(standard);
            }
        }
        if !derived.scores.is_empty() {
            self.scores = derived.scores.clone();
        }

        for condition in &derived.conditions {
            if !self.inequalities.contains(condition) {
                self.inequalities.push(condition.clone());
            }
        }
        let beyond_the_ranges = &self.inequalities[engine.definition.domain.inequalities.len()..];
        let exclusions = exclusions(&engine.definition, derived, parts, beyond_the_ranges);
        self.inequalities.extend(exclusions);
        Ok(())
    }
}

impl Report for Table {
    fn blocks(&self) -> Vec<Block> {
        let mut page = Page::of(self);

        let mut blocks = page.title();
        blocks.extend(page.source());
        blocks.extend(page.conventions());
        blocks.extend(page.results(&blocks));
        blocks
    }

    fn json(&self) -> impl Serialize {
        self
    }

    #[cfg(feature = "csv")]
    fn records(&self) -> Option<Vec<Vec<String>>> {
        Some(rows::records(self))
    }
}
