//! The progress bar, which appears on a terminal once a command has lasted a second.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use divgeo::{Budget, Stage};
use indicatif::{ProgressBar, ProgressStyle};

/// A shorter wait needs no explanation.
const DELAY: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(100);

/// What is being done, and how far it has come.
#[derive(Clone, Copy)]
struct Status {
    stage: Stage,
    done: u64,
    total: u64,
}

/// Work only notes its status. A thread of the bar's own draws it, so that the clock runs on between reports.
#[derive(Clone)]
pub struct Bar {
    is_on_terminal: bool,
    status: Arc<Mutex<Option<Status>>>,
    /// Set once the bar is on the screen.
    drawn: Arc<OnceLock<ProgressBar>>,
}

impl Bar {
    pub fn new() -> Self {
        Self {
            is_on_terminal: io::stderr().is_terminal(),
            status: Arc::default(),
            drawn: Arc::default(),
        }
    }

    /// `budget`, with its progress going to this bar.
    pub fn watching(&self, budget: Budget) -> Budget {
        if !self.is_on_terminal {
            return budget;
        }
        let bar = self.clone();
        budget
            .on_progress(move |progress| bar.report(progress.stage, progress.done, progress.total))
    }

    pub fn report(&self, stage: Stage, done: u64, total: u64) {
        *self.status() = Some(Status { stage, done, total });
    }

    fn status(&self) -> MutexGuard<'_, Option<Status>> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn shown_during<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.is_on_terminal {
            return work();
        }

        std::thread::scope(|scope| {
            let (working, finished) = mpsc::channel();
            scope.spawn(move || self.draw_until(&finished));
            let result = work();
            drop(working);
            result
        })
    }

    pub fn is_drawn(&self) -> bool {
        self.drawn.get().is_some()
    }

    /// Takes the bar off the screen while something else is written there.
    pub fn hidden_during<T>(&self, write: impl FnOnce() -> T) -> T {
        match self.drawn.get() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn draw_until(&self, finished: &Receiver<()>) {
        let mut pause = DELAY;
        while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            self.draw(
                self.drawn
                    .get_or_init(|| ProgressBar::no_length().with_elapsed(DELAY)),
            );
            pause = REDRAW;
        }

        if let Some(bar) = self.drawn.get() {
            bar.finish_and_clear();
        }
    }

    /// Between one stage and the next nothing is known of how much is left, and a spinner says so.
    fn draw(&self, bar: &ProgressBar) {
        let status = *self.status();
        let template = match status {
            Some(Status { stage, done, total }) if done < total => {
                bar.update(|state| {
                    state.set_len(total);
                    state.set_pos(done);
                });
                format!("{{elapsed}} {stage:11} {{bar:30}} {{percent}}%")
            }
            _ => "{elapsed} {spinner} working".into(),
        };
        bar.set_style(ProgressStyle::with_template(&template).expect("the templates are valid"));
        bar.tick();
    }
}
