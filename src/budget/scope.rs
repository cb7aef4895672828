//! A caller's budget, and how the work that runs under it finds it.
//!
//! Stopping is cooperative, since unwinding is not available on every target. Loops ask [`check`] or a
//! [`Meter`](super::Meter), and give up as they do at their own limits. [`Budget::run`] then discards what they return.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::counter;
use super::progress::{Observer, Progress};
use crate::error::{Cause, Error, ErrorKind, Result};

/// Beyond these multiples of the usual limits, work would either never start or never end.
const EFFORTS: std::ops::RangeInclusive<f64> = 1e-3..=1e3;

/// How much work a caller allows, with a way to cancel it and to watch it.
///
/// Work is counted in steps, of which one core takes roughly 10⁸ a second. Work that was stopped leaves nothing in a
/// model's caches, so the same model can be asked again.
///
/// ```
/// use divgeo::{Budget, ErrorKind, Model};
///
/// let model = Model::from_catalogue("weibull")?;
/// let budget = Budget::new().on_progress(|progress| eprintln!("{} {}/{}", progress.stage, progress.done, progress.total));
/// assert!(budget.run(|| model.formulas().metric()).is_ok());
///
/// let canceller = budget.canceller();
/// std::thread::spawn(move || canceller.cancel()).join().unwrap();
/// let refusal = budget.run(|| model.structure()).unwrap_err();
/// assert_eq!(refusal.kind(), ErrorKind::Cancelled);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Budget {
    effort: f64,
    most_steps: u64,
    canceller: Canceller,
    observer: Option<Observer>,
}

/// Stops the work under a [`Budget`] and its clones, from any thread, for good.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Asks the work to stop. [`Budget::run`] then returns an error of the kind [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`Canceller::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            effort: 1.0,
            most_steps: u64::MAX,
            canceller: Canceller::default(),
            observer: None,
        }
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budget")
            .field("effort", &self.effort)
            .field("most_steps", &self.most_steps)
            .finish_non_exhaustive()
    }
}

impl Budget {
    /// The usual limits, which also hold where there is no budget.
    pub fn new() -> Self {
        Self::default()
    }

    /// Multiplies the limit on each derivation, integral and search. More effort may answer what was refused. Less
    /// refuses sooner, and keeps the same promise of accuracy.
    pub fn effort(self, factor: f64) -> Self {
        Self {
            effort: factor,
            ..self
        }
    }

    /// Caps the steps of one [`Budget::run`], over all its threads.
    pub fn steps(self, most: u64) -> Self {
        Self {
            most_steps: most,
            ..self
        }
    }

    /// Calls `observer` as long work advances. It is called often, and from any thread that shares the work.
    pub fn on_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self {
            observer: Some(Arc::new(observer)),
            ..self
        }
    }

    /// A handle by which another thread can stop the work.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Does `work` under this budget, and under the caps and cancellation of any that it runs inside.
    ///
    /// # Errors
    ///
    /// [`Cancelled`](ErrorKind::Cancelled) if it was cancelled, [`Limit`](ErrorKind::Limit) if its steps ran out,
    /// [`Input`](ErrorKind::Input) if the effort is not from 0.001 to 1,000, and otherwise the error of `work`.
    pub fn run<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        if !EFFORTS.contains(&self.effort) {
            let (least, most) = EFFORTS.into_inner();
            return Err(Error::input(format!(
                "the effort must be from {least} to {most}, not {}",
                self.effort
            ))
            .into());
        }

        let _entered = Entered::new(Some(Arc::new(Run {
            budget: self.clone(),
            spent: AtomicU64::new(0),
            outer: current(),
        })));
        check()?;
        let result = work();
        check()?;
        result
    }
}

/// One call of [`Budget::run`].
struct Run {
    budget: Budget,
    spent: AtomicU64,
    outer: Option<Arc<Run>>,
}

#[derive(Clone, Copy)]
enum Stop {
    Cancelled,
    OutOfSteps(u64),
}

impl Run {
    /// Adds `steps` to this run and to those around it, and says whether any of them must stop.
    fn charge(&self, steps: u64) -> Option<Stop> {
        let outer = self.outer.as_ref().and_then(|outer| outer.charge(steps));
        let spent = self.spent.fetch_add(steps, Ordering::Relaxed) + steps;

        if self.budget.canceller.is_cancelled() {
            Some(Stop::Cancelled)
        } else if spent > self.budget.most_steps {
            Some(Stop::OutOfSteps(self.budget.most_steps))
        } else {
            outer
        }
    }
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<Run>>> = const { RefCell::new(None) };
    /// The thread's total when it last charged its run.
    static CHARGED: Cell<u64> = const { Cell::new(0) };
}

fn current() -> Option<Arc<Run>> {
    CURRENT.with_borrow(Clone::clone)
}

/// Charges this thread's latest work to its run, and says whether that must stop.
fn poll() -> Option<Stop> {
    CURRENT.with_borrow(|run| {
        let run = run.as_ref()?;
        let total = counter::total();
        run.charge(total.wrapping_sub(CHARGED.replace(total)))
    })
}

/// Keeps a run current on this thread until it is dropped, even by a panic.
struct Entered {
    previous: Option<Arc<Run>>,
}

impl Entered {
    fn new(run: Option<Arc<Run>>) -> Self {
        poll();
        CHARGED.set(counter::total());
        Self {
            previous: CURRENT.replace(run),
        }
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        poll();
        CHARGED.set(counter::total());
        CURRENT.set(self.previous.take());
    }
}

thread_local! {
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
}

/// Marks this thread as inside a task until it is dropped.
pub(super) struct Nesting {
    pub was_in_task: bool,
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

/// The budget of the thread that hands out work, for the threads that do it.
pub(crate) struct Inherited(Option<Arc<Run>>);

impl Inherited {
    pub(crate) fn from_this_thread() -> Self {
        Self(current())
    }

    /// Does a share of the work. Its progress is reported by the task that it belongs to.
    pub(crate) fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let _entered = Entered::new(self.0.clone());
        let _nesting = Nesting::enter();
        work()
    }
}

/// Whether the caller has cancelled, or its steps are used up. Nothing that was computed since may be kept.
pub(crate) fn is_stopped() -> bool {
    poll().is_some()
}

/// Refuses to go on once the work [is stopped](is_stopped).
pub(crate) fn check() -> Result<()> {
    let error = match poll() {
        None => return Ok(()),
        Some(Stop::Cancelled) => Error::new(ErrorKind::Cancelled, "the work was cancelled"),
        Some(Stop::OutOfSteps(most)) => {
            Error::limit(format!("the budget of {most} steps is used up"))
        }
    };
    Err(error.caused_by(Cause::Exhausted))
}

/// The caller's multiple of the usual limits. What was computed under one effort may not hold under another.
pub(crate) fn effort() -> f64 {
    CURRENT.with_borrow(|run| run.as_ref().map_or(1.0, |run| run.budget.effort))
}

/// One of the library's limits on work, at the caller's effort.
pub(crate) fn scaled(limit: u64) -> u64 {
    (limit as f64 * effort()) as u64
}

pub(super) fn observer() -> Option<Observer> {
    CURRENT.with_borrow(|run| run.as_ref()?.budget.observer.clone())
}
