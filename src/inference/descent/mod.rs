//! The [`optimiser`](super::optimiser) on a loss of the user's own.
//!
//! A [`Minimisation`] turns an expression, a closure or the log loss into a [`loss`] on rows of data. It then runs the
//! method that the user's [`Settings`] name, and records its course as a [`Descent`].

mod loss;
mod minimisation;
mod record;
mod settings;

pub(crate) use minimisation::Minimisation;
pub use record::Descent;
pub(crate) use settings::Settings;
pub use settings::{Direction, StepSize};
