//! Inference as geometry.
//!
//! [`data`] reads files, and [`rows`] averages over them, or a [`summary`] stands in for them. A [`fit`] and an
//! m-projection ([`nearest`]) both climb a likelihood ([`ascent`]); [`descent`] has the optimisers for any loss. An
//! i-projection is a [`tilt`], and so is each of the error [`exponents`].

pub mod alphabet;
mod ascent;
mod data;
pub(crate) mod descent;
pub(crate) mod exponents;
pub(crate) mod fit;
pub(crate) mod likelihood;
pub(crate) mod nearest;
pub(crate) mod rows;
mod summary;
pub(crate) mod tilt;

pub use data::{Data, DataReader};
