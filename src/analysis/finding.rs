//! A statement about a model, and how it fared.

use serde::{Deserialize, Serialize};

use crate::engine::Evidence;
use crate::error::Error;
use crate::expr::Expr;

/// How a statement fared.
///
/// ```
/// use divgeo::{Model, Verdict};
///
/// let findings = Model::from_catalogue("poisson")?.formulas().identities()?;
/// assert!(findings.iter().all(|finding| finding.verdict == Verdict::Proved));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It holds, by exact algebra.
    Proved,
    /// It holds at each seeded point that was tried.
    Tested,
    /// It is false.
    Failed,
    /// It could not be tested.
    Skipped,
}

/// A statement about a model, and its verdict. A false statement is a finding, and not an error.
///
/// [`Formulas::identities`](crate::Formulas::identities) and [`Formulas::claim`](crate::Formulas::claim) give them.
///
/// ```
/// use divgeo::{Model, Verdict};
///
/// let formulas = Model::from_catalogue("normal")?.formulas();
/// let finding = formulas.claim("metric[sigma,sigma] = 1/sigma^2")?;
/// assert_eq!(finding.verdict, Verdict::Failed);
/// assert_eq!(finding.correction.unwrap().to_string(), "2/sigma^2");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The statement.
    pub statement: String,
    /// How it fared.
    pub verdict: Verdict,
    /// What stands behind it, if it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// A counterexample, the reason why it was skipped, or the conditions under which it holds.
    pub detail: Option<String>,
    /// The right formula, where a claimed one is wrong and there is a closed form.
    pub correction: Option<Expr>,
}

impl Finding {
    fn new(statement: &str, verdict: Verdict) -> Self {
        Self {
            statement: statement.into(),
            verdict,
            evidence: None,
            detail: None,
            correction: None,
        }
    }

    pub(super) fn upheld(statement: &str, evidence: Evidence) -> Self {
        let verdict = match evidence {
            Evidence::Proved => Verdict::Proved,
            Evidence::Compared | Evidence::Consistent => Verdict::Tested,
        };
        Self {
            evidence: Some(evidence),
            ..Self::new(statement, verdict)
        }
    }

    pub(super) fn failed(statement: &str, counterexample: &Error) -> Self {
        Self {
            detail: Some(counterexample.message().into()),
            ..Self::new(statement, Verdict::Failed)
        }
    }

    pub(super) fn skipped(statement: &str, obstacle: &Error) -> Self {
        Self {
            detail: Some(obstacle.message().into()),
            ..Self::new(statement, Verdict::Skipped)
        }
    }
}
