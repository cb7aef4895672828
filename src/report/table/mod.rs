//! Tables of formulas. One is laid out as a [`preface`], which says what the model is, and its [`results`].
//!
//! Both are written in the names of a [`glossary`], which come from the [`compact`] table and from the model as it was
//! [`typed`]. The [`metric`] is shown whole, and a [`legend`] says what special functions are meant.

mod compact;
mod glossary;
mod legend;
mod metric;
mod preface;
mod results;
#[cfg(feature = "csv")]
mod rows;
mod typed;

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::compact::{Abbreviation, Compact};
use self::glossary::Glossary;
use self::typed::Typed;
use super::document::{Block, Equation, Span};
use super::notation::Notation;
use super::write::{self, Format, Report};
use crate::definition::stored::Version;
use crate::definition::{Definition, ModelFile, Source};
use crate::engine::{Engine, Engines, Evidence, Missing, exclusions, missing_entries};
use crate::error::Result;
use crate::expr::{Condition, Expr, Name, Scope};
use crate::geometry::{Part, Quantity, Tensor};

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
            compact: Compact::default(),
            quantities: IndexMap::new(),
        };
        for group in engines.groups(quantities)? {
            table.add(group.engine, &group.parts)?;
        }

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
        table.compact = Compact::by_sharing(&table.quantities, &table.names(Some(definition)));
        for tensor in table.quantities.values_mut() {
            *tensor = tensor.map(|entry| entry.clone().filter(|formula| !formula.has_binder()));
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

    /// Adds the formulas that `engine` derives for `parts`, with all that must be said of them.
    fn add(&mut self, engine: &Engine, parts: &[Part]) -> Result<()> {
        let derived = engine.complete_formulas(parts, &self.alpha)?;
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
            .extend(missing_entries(engine, &derived, parts, &self.alpha)?);
        if !derived.scores.is_empty() {
            self.scores = derived.scores.clone();
        }

        for condition in &derived.conditions {
            if !self.inequalities.contains(condition) {
                self.inequalities.push(condition.clone());
            }
        }
        let beyond_the_ranges = &self.inequalities[engine.definition.domain.inequalities.len()..];
        let exclusions = exclusions(&engine.definition, &derived, parts, beyond_the_ranges);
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

/// A table that is being laid out.
pub(super) struct Page<'t> {
    table: &'t Table,
    /// The model, unless a stored table's can no longer be read.
    definition: Option<Definition>,
    /// The table's compact form, which is made here if it was stored without one.
    compact: Cow<'t, Compact>,
    glossary: Glossary,
    pub notation: Notation,
}

impl<'t> Page<'t> {
    pub(super) fn of(table: &'t Table) -> Self {
        let definition = Definition::read(&table.model).ok();

        let names = table.names(definition.as_ref());
        let compact = if table.compact.is_empty() {
            Cow::Owned(Compact::by_sharing(&table.quantities, &names))
        } else {
            Cow::Borrowed(&table.compact)
        };

        let mut glossary = Glossary::avoiding(names.iter().copied());
        if let Some(definition) = &definition {
            for (name, meaning) in Typed::new(&table.model, definition).definitions() {
                glossary.insert(name, meaning);
            }
        }
        for Abbreviation { name, value } in &compact.definitions {
            glossary.insert(name, value.clone());
        }

        let notation = Notation::avoiding(names);
        Self {
            table,
            definition,
            compact,
            glossary,
            notation,
        }
    }

    /// Equations with these sides, and then the definitions of the names that are new in them.
    pub(super) fn with_definitions(&mut self, sides: Vec<(Span, Expr)>) -> Vec<Block> {
        let mut equations = Vec::new();
        let mut formulas = Vec::new();
        for (left, right) in sides {
            let short = self.glossary.shortened(&right);
            equations.push(Equation::new(left, self.notation.formula(&short)));
            formulas.push(short);
        }

        let mut blocks = vec![Block::Equations(equations)];
        blocks.extend(self.definitions(&formulas));
        blocks
    }

    /// The definitions that `formulas` need, and that have not been given.
    fn definitions(&mut self, formulas: &[Expr]) -> Vec<Block> {
        let due = self.glossary.first_used(formulas);
        let equation = |(name, meaning): &(Name, Expr)| {
            Equation::new(self.notation.symbol(name), self.notation.formula(meaning))
        };
        vec![Block::Definitions(due.iter().map(equation).collect())]
    }

    /// Whether the tensors are the usual expectations of the scores.
    fn is_under_kl(&self) -> bool {
        let source = self
            .definition
            .as_ref()
            .map(|definition| &definition.source);
        matches!(source, Some(Source::Distribution(_, functional)) if functional.is_kl())
    }
}
