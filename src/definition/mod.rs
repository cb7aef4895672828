//! What the user declared.
//!
//! A [`ModelFile`] holds the keys as text, beside any [`trees`] that were built in Rust. The [`catalogue`] is a set of
//! such files, and the [`census`] finds them by their names in SciPy. To [`read`] one gives a [`Definition`]: a
//! [`Domain`] of [`Symbol`]s with their ranges and constraints, and the [`Source`] of the geometry. That is a
//! divergence, a potential, a metric, or a [`Distribution`] with the [`Functional`] that compares two of its members.
//!
//! A domain decides the [`membership`] of a [`Point`], draws a [`sample`] point, and finds the [`exclusions`] that
//! printed formulas need. A [`Site`] decides signs exactly at one point, and takes the model's [`limit`] where its
//! formula has no value. [`density`], [`zeros`] and [`ties`] respell a density so that it can be evaluated.
//! A model with covariates is a smaller one in its [`predictors`].

pub(crate) mod catalogue;
pub(crate) mod census;
mod density;
mod distribution;
mod domain;
mod exclusions;
mod file;
mod functional;
mod limit;
mod membership;
mod multivariate_normal;
mod point;
mod predictors;
mod read;
mod sample;
mod site;
mod source;
pub(crate) mod stored;
mod stretch;
mod symbol;
pub(crate) mod ties;
mod trees;
mod vocabulary;
mod zeros;

pub use file::ModelFile;

pub(crate) use distribution::{Distribution, Variable};
pub(crate) use domain::Domain;
pub(crate) use exclusions::Printout;
pub(crate) use functional::Functional;
pub(crate) use limit::{Approach, Divisors, Limit, Signs};
pub(crate) use membership::Place;
pub(crate) use point::Point;
pub(crate) use site::Site;
pub(crate) use source::{Definition, Source};
pub(crate) use stretch::Stretch;
pub(crate) use symbol::{Symbol, on_diagonal, primed};
pub(crate) use trees::BuiltSupport;
pub(crate) use vocabulary::Vocabulary;
