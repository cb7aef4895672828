//! Inference as geometry: each task here finds the distribution in some set that is nearest to another.
//!
//! | Task | Result | Method |
//! |---|---|---|
//! | [`fit`] | [`Fit`] | The [`maximum`] of a [`likelihood`] of data |
//! | [`nearest`], the m-projection | [`Nearest`] | The [`maximum`] of an expected log-likelihood |
//! | [`descent`] | [`Descent`] | The [`optimiser`] on the user's own loss |
//! | [`tilt`], the i-projection | [`Projection`] | Newton's method on a cumulant generating function |
//! | [`exponents`] | [`Exponents`] | One [`tilt`] for each error of a test |
//! | [`alphabet`] | Numbers | Sums over a finite alphabet, and alternating projections |
//!
//! A maximum is sought by the same [`optimiser`]. The searches share a limit on [`work`], two kinds of [`precision`], a
//! few operations on a [`point`], and a check of the density's [`soundness`].

pub mod alphabet;
pub(crate) mod descent;
pub(crate) mod exponents;
pub(crate) mod fit;
mod likelihood;
mod maximum;
pub(crate) mod nearest;
mod optimiser;
mod point;
mod precision;
mod soundness;
pub(crate) mod tilt;
mod work;

pub use descent::{Descent, Direction, StepSize};
pub use exponents::Exponents;
pub use fit::Fit;
pub use nearest::Nearest;
pub use tilt::Projection;
