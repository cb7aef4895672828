//! Results, and how each is written out.
//!
//! Every result lays itself out once, as a [`document`] of headings, sentences, equations and grids, in the
//! [`notation`] of the field. [`mod@write`] turns that into plain text, Markdown or LaTeX. A result's JSON is the
//! command line's, which for the larger ones is also the form in which serde stores them.
//!
//! A [`Table`], an [`Evaluation`] and a [`Derivation`] are put together here, from what an engine gives. Results that
//! an algorithm returns whole, such as a fit, are defined beside it and only laid out here.

mod analysis;
mod catalogue;
mod caveat;
mod checks;
mod defaults;
mod derivation;
mod divergence;
mod document;
mod entries;
mod evaluation;
mod inference;
mod notation;
mod paths;
#[cfg(feature = "csv")]
mod points;
mod shorthand;
mod table;
mod write;

pub use catalogue::Catalogue;
pub use checks::Checks;
pub(crate) use defaults::with_curvature_if_small;
pub use derivation::Derivation;
pub use divergence::DivergenceValue;
pub use evaluation::Evaluation;
pub use paths::{Distance, Spacing, TangentVector, Trajectory};
pub use table::{Abbreviation, Compact, Table};
pub use write::Format;
