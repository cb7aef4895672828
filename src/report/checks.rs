//! Identities and claims, with their verdicts.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::caveat::caveat;
use super::document::{Block, Grid, Phrase, Row, Span, words};
use super::write::{Report, renders};
use crate::analysis::{Finding, Verdict};
use crate::definition::stored::Version;

renders!(Checks, Finding);

/// Some findings, taken together.
///
/// ```
/// use divgeo::{Format, Model};
///
/// let checks = Model::from_catalogue("normal")?.formulas().check(&["metric[1][1] = 1/sigma^2"])?;
/// assert!(!checks.passed());
/// assert!(checks.render(Format::Text)?.contains("the right formula is 2/sigma^2"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checks {
    format: Version,
    /// Each statement, with its verdict.
    pub findings: Vec<Finding>,
}

impl Checks {
    /// Whether none failed. Some may have been skipped.
    pub fn passed(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| finding.verdict != Verdict::Failed)
    }
}

impl From<Vec<Finding>> for Checks {
    fn from(findings: Vec<Finding>) -> Self {
        Self {
            format: Version,
            findings,
        }
    }
}

/// The verdict beside the statement, and under it the notes.
fn rows(finding: &Finding) -> Vec<Row> {
    // All are as wide as the longest, so that every report has the same margin.
    let verdict = match finding.verdict {
        Verdict::Proved => "proved ",
        Verdict::Tested => "tested ",
        Verdict::Failed => "FAILED ",
        Verdict::Skipped => "skipped",
    };

    let mut notes: Vec<Phrase> = Vec::new();
    notes.extend(finding.detail.as_ref().map(words));
    notes.extend(finding.evidence.and_then(caveat).map(words));
    if let Some(formula) = &finding.correction {
        notes.push(vec![
            Span::text("the right formula is "),
            Span::Formula(formula.clone()),
        ]);
    }

    let mut rows = vec![vec![words(verdict), words(&finding.statement)]];
    rows.extend(notes.into_iter().map(|note| vec![Phrase::new(), note]));
    rows
}

impl Report for Finding {
    fn blocks(&self) -> Vec<Block> {
        vec![Block::Grid(Grid::without_header(rows(self)))]
    }

    fn json(&self) -> impl Serialize {
        self
    }
}

impl Report for Checks {
    fn blocks(&self) -> Vec<Block> {
        vec![Block::Grid(Grid::without_header(
            self.findings.iter().flat_map(rows),
        ))]
    }

    fn json(&self) -> impl Serialize {
        json!({ "passed": self.passed(), "findings": self.findings })
    }
}
