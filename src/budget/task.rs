//! How long work reports its progress.

use std::sync::atomic::{AtomicU64, Ordering};

use super::progress::{Observer, Progress, Stage};
use super::scope::{self, Nesting};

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
