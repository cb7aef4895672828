//! A table that is being laid out, with the names that it is written in.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::glossary::Glossary;
use super::integrands::{StandardVariable, Weight, name_functions};
use super::monomial::quotient;
use super::typed::Typed;
use super::{Abbreviation, Compact, Table};
use crate::analysis::density_letter;
use crate::definition::{Definition, Source};
use crate::expr::{Expr, Name};
use crate::report::document::{Block, Equation, Span};
use crate::report::notation::Notation;

pub(in crate::report) struct Page<'t> {
    pub(super) table: &'t Table,
    /// The model, unless a stored table's can no longer be read.
    pub(super) definition: Option<Definition>,
    /// The table's compact form, which is made here if it was stored without one.
    pub(super) compact: Cow<'t, Compact>,
    /// The model's formulas in its own `[define]` names, by what they are when written out.
    pub(super) typed: FxHashMap<Expr, Expr>,
    pub(super) glossary: Glossary,
    pub notation: Notation,
}

impl<'t> Page<'t> {
    pub(in crate::report) fn of(table: &'t Table) -> Self {
        let definition = Definition::read(&table.model).ok();
        let names = table.names(definition.as_ref());
        let compact = if table.compact.is_empty() {
            Cow::Owned(Compact::by_sharing(&table.quantities, &names))
        } else {
            Cow::Borrowed(&table.compact)
        };

        let mut glossary = Glossary::avoiding(names.iter().copied());
        let mut typed = FxHashMap::default();
        if let Some(definition) = &definition {
            let model = Typed::new(&table.model, definition);
            typed = model.formulas();
            for (name, meaning) in model.definitions() {
                glossary.recognise(name, model.written_out(&meaning));
                glossary.insert(name, meaning);
            }
        }

        let notation = Notation::avoiding(names);
        let mut page = Self {
            table,
            definition,
            compact,
            typed,
            glossary,
            notation,
        };
        page.learn_compact_names();
        page
    }

    fn learn_compact_names(&mut self) {
        let mut written_out = FxHashMap::<&str, Expr>::default();
        for Abbreviation { name, value } in &self.compact.definitions {
            let whole = value.substitute(|symbol| written_out.get(symbol).cloned());
            self.glossary.reserve(name);
            self.glossary.recognise(name, whole.clone());
            written_out.insert(name, whole);
        }

        let definitions = &self.compact.definitions;
        let mut values: Vec<Expr> = definitions.iter().map(|own| own.value.clone()).collect();
        let weights: Vec<Weight> = self
            .table
            .standard_variables
            .iter()
            .map(|own| self.weight(own))
            .collect();

        // The table's own names are recorded first, so that each is defined before the functions in it.
        let mut functions = self.glossary.clone();
        name_functions(
            &mut values,
            &weights,
            density_letter(&self.table.parameters),
            &mut functions,
        );
        for (definition, value) in definitions.iter().zip(values) {
            self.glossary.insert(&definition.name, value);
        }
        self.glossary.extend(functions);
    }

    /// The density of `standard`, which needs no new name if it is the model's own.
    fn weight(&self, standard: &StandardVariable) -> Weight {
        let distribution = self.definition.as_ref().and_then(Definition::distribution);
        let is_the_models = distribution.is_some_and(|own| {
            own.names() == [standard.name.as_str().into()]
                && quotient(&own.density, &standard.density, 1).is_one()
        });

        let call = format!(
            "{}({})",
            density_letter(&self.table.parameters),
            standard.name
        );
        Weight {
            variable: standard.name.as_str().into(),
            density: self
                .glossary
                .in_known_names(&standard.density, Some(&standard.name)),
            name: is_the_models.then(|| Expr::symbol(&call)),
        }
    }

    /// An equation for each chain of sides with its value, and then the definitions of the names that are new in them.
    pub(super) fn with_definitions(&mut self, sides: Vec<(Vec<Span>, Expr)>) -> Vec<Block> {
        let mut equations = Vec::new();
        let mut formulas = Vec::new();
        for (chain, value) in sides {
            let short = self.glossary.shortened(&value);
            equations.push(Equation::chain(chain, vec![self.notation.formula(&short)]));
            formulas.push(short);
        }
        vec![Block::Equations(equations), self.definitions(&formulas)]
    }

    /// The definitions that `formulas` need, and that have not been given.
    pub(super) fn definitions(&mut self, formulas: &[Expr]) -> Block {
        let due = self.glossary.first_used(formulas);
        let equation = |(name, meaning): &(Name, Expr)| {
            Equation::new(self.notation.symbol(name), self.notation.formula(meaning))
        };
        Block::Definitions(due.iter().map(equation).collect())
    }

    /// Whether the tensors are the usual expectations of the scores.
    pub(super) fn is_under_kl(&self) -> bool {
        let source = self
            .definition
            .as_ref()
            .map(|definition| &definition.source);
        matches!(source, Some(Source::Distribution(_, functional)) if functional.is_kl())
    }
}
