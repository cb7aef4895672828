//! Formulas as source code in other languages.
//!
//! For each [`Function`](functions::Function) that is asked for, [`mod@derive`] finds its formulas, and compares
//! those that are new with numbers. [`stable`] respells them to keep their digits in plain double precision, and
//! [`accuracy`] measures where they do. [`file`](mod@file) gathers them under a header, and [`code`] writes the text.

mod bounds;
pub(crate) mod code;
mod derive;
mod edge;
mod extended;
mod file;
pub(crate) mod functions;
#[allow(dead_code)]
mod library;
mod plan;
#[allow(dead_code)]
mod routine;
mod series;

pub(crate) use file::export;
