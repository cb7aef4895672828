//! Inference as geometry.
//!
//! [`data`] reads files, and [`rows`] averages over them, or a [`summary`] stands in for them. A [`fit`] and an
//! m-projection ([`nearest`]) both climb a likelihood ([`ascent`]) from several starts ([`search`]), look for a higher
//! peak ([`survey`]), and return only what is shown to be a [`maximum`]. [`descent`] has the optimisers for any loss. An
//! i-projection is a [`tilt`], which is found from [`cumulants`] or ruled out by [`feasibility`]. So is each of the
//! error [`exponents`].

pub mod alphabet;
mod ascent;
mod budget;
mod cumulants;
pub(crate) mod descent;
pub(crate) mod exponents;
mod feasibility;
mod firth;
pub(crate) mod fit;
pub(crate) mod likelihood;
mod maximum;
pub(crate) mod nearest;
mod search;
pub(crate) mod soundness;
mod survey;
pub(crate) mod tilt;
