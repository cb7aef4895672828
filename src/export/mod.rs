//! Formulas as source code in other languages, which is right or gives NaN.
//!
//! 1. For each [`Function`](functions::Function) that is asked for, [`mod@derive`] finds its formulas, and compares
//!    those that are new with numbers.
//! 2. [`plan`] makes a [`routine`] of them, which is a list of forms to try in turn. The e-graph offers equal
//!    formulas, [`series`] and [`edge`] give limits, and [`bounds`] gives each form the checks on its own errors. The
//!    last form may be in [`extended`] precision.
//! 3. [`file`](mod@file) gathers the routines under a header, and [`code`] writes the text, with what it needs of
//!    the [`library`].

mod bounds;
pub(crate) mod code;
mod derive;
mod edge;
mod extended;
mod file;
pub(crate) mod functions;
mod library;
mod operand;
mod plan;
mod routine;
mod series;

pub(crate) use file::export;
