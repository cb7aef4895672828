//! A table's formulas: each distinct component that is not zero, then the names given to long parts, then notes.

use rustc_hash::FxHashMap;

use super::{Page, Table};
use crate::engine::Evidence;
use crate::expr::sharing::NamedPart;
use crate::expr::{Expr, Func, latex};
use crate::geometry::{Obstacle, Quantity};
use crate::report::document::{Block, Equation, Phrase, Span, words};
use crate::report::entries::{Entry, distinct_entries};

/// The entries of one quantity that are shown.
struct Section<'t> {
    quantity: Quantity,
    entries: Vec<Entry<'t, Option<Expr>>>,
}

fn sections(table: &Table) -> Vec<Section<'_>> {
    let is_shown = |entry: &Entry<'_, Option<Expr>>| {
        entry.is_scalar() || !entry.value.as_ref().is_some_and(Expr::is_zero)
    };

    let mut sections = Vec::new();
    for (&quantity, tensor) in &table.quantities {
        let entries = distinct_entries(quantity, tensor, &table.parameters)
            .filter(is_shown)
            .collect();
        sections.push(Section { quantity, entries });
    }
    sections
}

impl Page<'_> {
    pub(in crate::report) fn results(&self) -> Vec<Block> {
        let mut sections = sections(self.table);
        let entries = sections.iter_mut().flat_map(|section| &mut section.entries);
        let mut formulas: Vec<&mut Expr> =
            entries.filter_map(|entry| entry.value.as_mut()).collect();
        let abbreviations = self.notation.abbreviate(&mut formulas);

        let shown = formulas.iter().map(|formula| &**formula);
        let mut shown = shown.chain(abbreviations.iter().map(|abbreviation| &abbreviation.value));
        let has_polygamma =
            shown.any(|formula| formula.calls(|function| function == Func::Polygamma));

        let mut blocks = Vec::new();
        for section in &sections {
            let equations = self.equations(section);
            blocks.extend(
                self.notation
                    .section(section.quantity, &self.table.alpha, equations),
            );
        }

        let definitions = self.definitions(&abbreviations);
        if !definitions.is_empty() {
            blocks.extend([
                Block::Heading(words("where")),
                Block::Equations(definitions),
            ]);
        }

        blocks.extend([
            Block::Heading(words("Notes")),
            Block::Sentence(words(notes(self.table))),
        ]);
        if has_polygamma {
            blocks.push(Block::Legend(vec![
                Span::math("", r"\psi"),
                Span::text(" is the digamma function."),
            ]));
        }
        blocks
    }

    fn equations(&self, section: &Section<'_>) -> Vec<Equation> {
        let mut obstacles: FxHashMap<Vec<&str>, Obstacle> = FxHashMap::default();
        for missing in self
            .table
            .missing
            .iter()
            .filter(|missing| missing.quantity == section.quantity)
        {
            obstacles.insert(
                missing.indices.iter().map(String::as_str).collect(),
                missing.reason,
            );
        }

        let mut equations = Vec::new();
        for Entry { indices, value } in &section.entries {
            let left = self.notation.component(section.quantity, indices);
            let right = match value {
                Some(formula) => vec![self.notation.formula(formula)],
                None => {
                    self.without_formula(section.quantity, indices, obstacles.get(indices).copied())
                }
            };
            equations.push(Equation { left, right });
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

    /// The meanings of the abbreviations, and of the scores that expectations are written in.
    fn definitions(&self, abbreviations: &[NamedPart]) -> Vec<Equation> {
        let mut equations = Vec::new();
        for NamedPart { name, value } in abbreviations {
            equations.push(Equation::new(
                self.notation.symbol(name),
                self.notation.formula(value),
            ));
        }
        for (name, score) in self.table.parameters.iter().zip(&self.table.scores) {
            let left = Span::math(
                plain_score(&[self.notation.name(name)]),
                typeset_score(std::slice::from_ref(name)),
            );
            equations.push(Equation::new(left, self.notation.formula(score)));
        }
        equations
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
