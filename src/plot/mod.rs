//! Pictures of a model.

pub(crate) mod figure;
