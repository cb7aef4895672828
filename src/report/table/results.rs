//! A table's formulas: for each quantity its distinct components that are not zero, and the names that are new in
//! them. Then notes.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::integrands::StandardVariable;
use super::legend::legend;
use super::{Page, Table, metric};
use crate::engine::Evidence;
use crate::expr::{Expr, latex};
use crate::geometry::{Obstacle, Quantity, Tensor};
use crate::report::document::{Block, Equation, Phrase, Span, words};
use crate::report::entries::{Entry, distinct_entries};

/// The most components in one chain of equal ones.
const LONGEST_CHAIN: usize = 12;
/// A metric in up to this many coordinates has a line for each entry, since those are what most readers look up.
const FEW_COORDINATES: usize = 3;

/// What puts components in one chain: their formula, or else their place, so that they stay alone.
#[derive(PartialEq, Eq, Hash)]
enum Link {
    Formula(Expr),
    Place(usize),
}

impl Page<'_> {
    /// The sections, and the notes on them and on the blocks that come `before`.
    pub(in crate::report) fn results(&mut self, before: &[Block]) -> Vec<Block> {
        let mut blocks = Vec::new();
        for quantity in self.table.quantities.keys() {
            // A caller may have added to the closed forms.
            let tensor = self.compact.quantities.get(quantity);
            let tensor = tensor.unwrap_or(&self.table.quantities[quantity]).clone();
            blocks.extend(self.section(*quantity, &tensor));
        }

        if !self.table.scores.is_empty() && !self.table.missing.is_empty() {
            blocks.push(Block::Heading(words("Scores")));
            blocks.extend(self.scores());
        }

        let has_integrals = blocks
            .iter()
            .flat_map(Block::formulas)
            .any(Expr::has_binder);
        let legend = legend(before.iter().chain(&blocks).flat_map(Block::formulas));
        blocks.extend([
            Block::Heading(words("Notes")),
            Block::Sentence(words(notes(self.table))),
        ]);
        if has_integrals {
            blocks.push(Block::Sentence(self.note_on_integrals()));
        }
        blocks.extend(legend.map(Block::Legend));
        blocks
    }

    fn section(&mut self, quantity: Quantity, tensor: &Tensor<Option<Expr>>) -> Vec<Block> {
        let table = self.table;
        let mut shortened = FxHashMap::default();
        for formula in tensor.entries().iter().flatten() {
            shortened
                .entry(formula)
                .or_insert_with(|| self.glossary.shortened(formula));
        }
        let tensor = tensor.map(|entry| Some(shortened[entry.as_ref()?].clone()));

        let is_shown = |entry: &Entry<'_, Option<Expr>>| {
            entry.is_scalar() || !entry.value.as_ref().is_some_and(Expr::is_zero)
        };
        let entries: Vec<_> = distinct_entries(quantity, &tensor, &table.parameters)
            .filter(is_shown)
            .collect();
        let equations = self.equations(quantity, &entries);

        let form = metric::form(
            quantity,
            &tensor,
            &table.parameters,
            &self.notation,
            &equations,
        );
        let [heading, body] = self.notation.section(quantity, &table.alpha, equations);
        let formulas: Vec<Expr> = entries
            .into_iter()
            .filter_map(|entry| entry.value)
            .collect();

        let mut blocks = vec![heading, form.map_or(body, Block::Form)];
        blocks.push(self.definitions(&formulas));
        blocks
    }

    /// Components that have one formula are chained.
    fn equations(&self, quantity: Quantity, entries: &[Entry<'_, Option<Expr>>]) -> Vec<Equation> {
        let mut obstacles: FxHashMap<Vec<&str>, Obstacle> = FxHashMap::default();
        let missing = self.table.missing.iter();
        for missing in missing.filter(|missing| missing.quantity == quantity) {
            obstacles.insert(
                missing.indices.iter().map(String::as_str).collect(),
                missing.reason,
            );
        }

        let is_chained =
            quantity != Quantity::Metric || self.table.parameters.len() > FEW_COORDINATES;
        let mut chains: IndexMap<Link, Vec<&Entry<'_, Option<Expr>>>> = IndexMap::new();
        for (place, entry) in entries.iter().enumerate() {
            let link = match &entry.value {
                Some(formula) if is_chained => Link::Formula(formula.clone()),
                _ => Link::Place(place),
            };
            chains.entry(link).or_default().push(entry);
        }

        let mut equations = Vec::new();
        for chain in chains
            .values()
            .flat_map(|chain| chain.chunks(LONGEST_CHAIN))
        {
            let Entry { indices, value } = chain[0];
            let value = match value {
                Some(formula) => vec![self.notation.formula(formula)],
                None => self.without_formula(quantity, indices, obstacles.get(indices).copied()),
            };
            let sides = chain
                .iter()
                .map(|entry| self.notation.component(quantity, &entry.indices));
            equations.push(Equation::chain(sides.collect(), value));
        }
        equations
    }

    /// What stands in place of a formula: the expectation that the entry is, and why it has no closed form.
    fn without_formula(
        &self,
        quantity: Quantity,
        indices: &[&str],
        obstacle: Option<Obstacle>,
    ) -> Phrase {
        // A table that was stored without reasons gives none.
        let reason = obstacle.map_or("no formula", Obstacle::text);

        let names: Vec<String> = indices
            .iter()
            .map(|name| self.notation.name(name))
            .collect();
        let plain = expectation(quantity, &names, plain_score);
        let tex = expectation(quantity, &names, typeset_score);
        match plain.zip(tex) {
            Some((plain, tex)) if self.is_under_kl() => {
                vec![Span::math(plain, tex), Span::text(format!("  ({reason})"))]
            }
            _ => words(format!("({reason})")),
        }
    }

    /// Where the formulas hold, and what has become of the model's variable.
    fn note_on_integrals(&self) -> Phrase {
        let mut note = words("Each formula holds where the integrals and sums in it converge.");

        let distribution = self.definition.as_ref().and_then(|own| own.distribution());
        let Some([old]) = distribution.map(|own| &own.variables[..]) else {
            return note;
        };
        let standard = self.table.standard_variables.iter();
        let changes = standard.filter(|own| own.original != Expr::symbol(&old.name));
        let equation = |own: &StandardVariable| {
            Equation::new(
                self.notation.symbol(&old.name),
                self.notation.formula(&own.original),
            )
            .phrase()
        };

        let equations: Vec<Phrase> = changes.map(equation).collect();
        if !equations.is_empty() {
            note.push(Span::text(" They are in the standard variable, with "));
            note.extend(equations.join(&Span::text(" or ")));
            note.push(Span::text("."));
        }
        note
    }

    /// The scores that the expectations which remain are written in.
    fn scores(&mut self) -> Vec<Block> {
        let left = |name: &String| {
            let plain = plain_score(&[self.notation.name(name)]);
            vec![Span::math(plain, typeset_score(std::slice::from_ref(name)))]
        };
        let lefts = self.table.parameters.iter().map(left);
        let sides = lefts.zip(self.table.scores.iter().cloned()).collect();
        self.with_definitions(sides)
    }
}

/// The derivative of the log density l in the parameters `names`.
fn plain_score(names: &[String]) -> String {
    format!("l[{}]", names.join(","))
}

fn typeset_score(names: &[String]) -> String {
    let names: Vec<String> = names.iter().map(|name| latex::name(name)).collect();
    format!("l_{{{}}}", names.join(" "))
}

/// The expectation that an entry is under KL, with its derivatives written by `score`.
fn expectation(
    quantity: Quantity,
    names: &[String],
    score: fn(&[String]) -> String,
) -> Option<String> {
    let first: Vec<String> = names.chunks(1).map(score).collect();
    match (quantity, &first[..]) {
        (Quantity::Metric | Quantity::Cubic, _) => Some(format!("E[{}]", first.join(" "))),
        (Quantity::Gamma, [_, _, l_k]) => Some(format!("E[{} {l_k}]", score(&names[..2]))),
        (Quantity::GammaDual, [l_i, l_j, l_k]) => {
            Some(format!("E[({} + {l_i} {l_j}) {l_k}]", score(&names[..2])))
        }
        _ => None,
    }
}

/// What was shown of the formulas, and what is to be done about the entries that have none.
fn notes(table: &Table) -> String {
    let mut notes =
        vec!["Components that are not listed are zero or follow by symmetry.".to_string()];

    let unverified = table
        .evidence
        .iter()
        .filter(|(_, evidence)| !evidence.is_verified());
    let unverified: Vec<&str> = unverified.map(|(quantity, _)| quantity.name()).collect();
    if table.verified {
        notes.push("Each formula was verified numerically.".into());
    } else if !unverified.is_empty() {
        let shown = Evidence::Consistent.meaning();
        notes.push(format!(
            "Not verified, but {shown}: {}.",
            unverified.join(", ")
        ));
    }

    if table
        .missing
        .iter()
        .any(|entry| entry.reason != Obstacle::Diverges)
    {
        notes.push("Where no formula was found, divgeo eval gives numbers.".into());
    }
    if let Some(place) = table.missing.iter().find_map(|entry| entry.at.as_ref()) {
        notes.push(format!(
            "An entry that diverges was shown to do so at {place}, and converged at no point tried."
        ));
    }
    notes.join(" ")
}
