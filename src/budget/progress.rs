//! How far long work has come.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use super::scope::{self, Observer};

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

thread_local! {
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
}

/// Marks this thread as inside a task until it is dropped.
pub(super) struct Nesting {
    was_in_task: bool,
}

impl Nesting {
    pub(super) fn enter() -> Self {
        Self {
            was_in_task: IS_IN_TASK.replace(true),
        }
    }
}

impl Drop for Nesting {
    fn drop(&mut self) {
        IS_IN_TASK.set(self.was_in_task);
    }
}

/// A stage under way. One that begins inside another is silent, so that a fit does not report each of its integrals.
/// It must be dropped on the thread where it began.
pub(crate) struct Task {
    stage: Stage,
    total: u64,
    done: AtomicU64,
    observer: Option<Observer>,
    _nesting: Nesting,
}

impl Task {
    pub(crate) fn begin(stage: Stage, total: u64) -> Self {
        let nesting = Nesting::enter();
        let observer = if nesting.was_in_task {
            None
        } else {
            scope::observer()
        };

        let task = Self {
            stage,
            total,
            done: AtomicU64::new(0),
            observer,
            _nesting: nesting,
        };
        task.reach(0);
        task
    }

    /// Reports that `count` more units are done.
    pub(crate) fn advance(&self, count: u64) {
        if self.observer.is_some() {
            self.reach(self.done.fetch_add(count, Ordering::Relaxed) + count);
        }
    }

    /// Reports that `done` units are done in all.
    pub(crate) fn reach(&self, done: u64) {
        if let Some(observer) = &self.observer {
            observer(Progress {
                stage: self.stage,
                done: done.min(self.total),
                total: self.total,
            });
        }
    }
}
