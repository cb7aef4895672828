//! A derivation, step by step.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::document::{Block, words};
use super::table::{Page, Table};
use super::write::{Report, renders};
use crate::analysis::{Step, derivation_steps};
use crate::definition::stored::Version;
use crate::engine::Engines;
use crate::error::Result;
use crate::geometry::Quantity;

renders!(Derivation);

/// The steps that led to a model's formulas.
///
/// ```
/// use divgeo::{Format, Model, Quantity};
///
/// let derivation = Model::from_catalogue("poisson")?.formulas().derivation(&[Quantity::Metric])?;
/// assert!(derivation.verified_points > 0);
/// assert!(derivation.render(Format::Markdown)?.contains("Results"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Derivation {
    format: Version,
    /// From the input to the derivatives.
    pub steps: Vec<Step>,
    /// At how many points the results were compared with an independent computation.
    pub verified_points: usize,
    /// What they were compared with, in words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub verification: String,
    /// The results.
    pub results: Table,
}

impl Derivation {
    /// The derivation of `results`, which is the table of `quantities`.
    pub(crate) fn of(engines: &Engines, quantities: &[Quantity], results: Table) -> Result<Self> {
        let mut verified_points = usize::MAX;
        let mut accounts = IndexSet::new();
        for group in engines.groups(quantities)? {
            let derived = group
                .engine
                .complete_formulas(&group.parts, &results.alpha)?;
            verified_points = verified_points.min(derived.verification.independent_points());
            accounts.insert(derived.verification.account());
        }

        Ok(Self {
            format: Version,
            steps: derivation_steps(engines.engine(), quantities)?,
            verified_points,
            verification: Vec::from_iter(accounts).join(" "),
            results,
        })
    }
}

/// A numbered heading, and the sentence under it if there is one.
fn opening(page: &Page<'_>, number: usize, title: &str, text: &str) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(words(format!("{number}. {title}")))];
    if !text.is_empty() {
        blocks.push(Block::Sentence(page.notation.prose(text)));
    }
    blocks
}

impl Report for Derivation {
    fn blocks(&self) -> Vec<Block> {
        let mut page = Page::of(&self.results);
        let mut blocks = page.title();
        blocks.extend(page.support());
        blocks.extend(page.conventions());

        for (step, number) in self.steps.iter().zip(1..) {
            blocks.extend(opening(&page, number, &step.title, &step.text));

            let sides = step.equations.clone();
            let sides = if number == 1 {
                page.with_law(sides)
            } else {
                sides
            };
            blocks.extend(page.in_own_names(&sides));
        }

        blocks.extend(opening(
            &page,
            self.steps.len() + 1,
            "Results",
            &self.verification,
        ));
        blocks.extend(page.results(&blocks));
        blocks
    }

    fn json(&self) -> impl Serialize {
        self
    }
}
