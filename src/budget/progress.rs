//! How far long work has come.

use std::fmt;
use std::sync::Arc;

/// A kind of long work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Deriving formulas, counted in entries.
    Deriving,
    /// Comparing formulas with numbers, counted in points.
    Verifying,
    /// Evaluating at many points, counted in points.
    Evaluating,
    /// Integrating, counted against the limit on its work. It may end well before that.
    Integrating,
    /// Searching for a path, an estimate or a projection, counted in the same way.
    Searching,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deriving => "deriving",
            Self::Verifying => "verifying",
            Self::Evaluating => "evaluating",
            Self::Integrating => "integrating",
            Self::Searching => "searching",
        })
    }
}

/// A report to [`Budget::on_progress`](crate::Budget::on_progress). One call may pass through several stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub stage: Stage,
    /// How much of it is done. It is at most `total`.
    pub done: u64,
    /// How much there is.
    pub total: u64,
}

pub(super) type Observer = Arc<dyn Fn(Progress) + Send + Sync>;
