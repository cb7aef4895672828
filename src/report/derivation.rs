//! A derivation, step by step.

use serde::{Deserialize, Serialize};

use super::document::{Block, Span};
use super::table::{Table, label};
use super::{Format, document};
use crate::analysis::Step;
use crate::definition::stored::Version;
use crate::error::{Error, Result};

/// The steps that led to a model's formulas.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Derivation {
    pub(crate) format: Version,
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
    /// The derivation as text, Markdown or JSON.
    pub fn render(&self, format: Format) -> Result<String> {
        let blocks = || {
            self.results.with_notation(|_, is_kl, notation| {
                let mut blocks = self.results.preface(None, notation);
                let heading = |number: usize, title: &str| {
                    Block::Heading(vec![Span::text(format!("{number}. {title}"))])
                };
                for (step, number) in self.steps.iter().zip(1..) {
                    blocks.push(heading(number, &step.title));
                    blocks.extend(
                        (!step.text.is_empty())
                            .then(|| Block::Sentence(vec![Span::text(&step.text)])),
                    );
                    blocks.push(Block::Equations(
                        step.equations
                            .iter()
                            .map(|(left, right)| (label(left), vec![notation.formula(right)]))
                            .collect(),
                    ));
                }
                blocks.push(heading(self.steps.len() + 1, "Results"));
                if !self.verification.is_empty() {
                    blocks.push(Block::Sentence(vec![Span::text(&self.verification)]));
                }
                blocks
                    .into_iter()
                    .chain(self.results.results(is_kl, notation))
                    .collect()
            })
        };
        match format {
            Format::Json => Ok(super::json(self)),
            Format::Text | Format::Markdown => Ok(document::write(&blocks(), format)),
            _ => Err(Error::input(
                "a derivation is written as text, Markdown or JSON",
            )),
        }
    }
}
