//! Choosing among equal forms of a tree.

mod egraph;
mod leading;
pub(crate) mod logspace;
mod rules;
