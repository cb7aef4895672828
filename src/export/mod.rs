//! Formulas as source code in other languages.

pub(crate) mod code;
pub(crate) mod functions;
