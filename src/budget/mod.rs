//! Effort, which is counted and never timed, so that results are the same on every run and machine.
//!
//! Arithmetic adds its steps to one [`counter`] for each thread. A search bounds its own share with a [`Meter`]. A
//! caller's [`Budget`] scales every such limit, can cap the total, can be cancelled, and hears of the
//! [`progress`] that each [`Task`] makes.

mod counter;
mod meter;
mod progress;
mod scope;
mod task;
#[cfg(test)]
mod tests;

pub(crate) use counter::{counted, so_far, spend, spend_on_terms};
pub(crate) use meter::Meter;
pub use progress::{Progress, Stage};
pub use scope::{Budget, Canceller};
pub(crate) use scope::{Inherited, check, effort, is_stopped, scaled};
pub(crate) use task::Task;
