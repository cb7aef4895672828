//! Matching the left side of a rule, up to the order and grouping of sums and products.
//!
//! A tree is compiled to a [`Pattern`]. A [`Matcher`] compares that with another tree, and gives a [`Match`] for each
//! way in which it fits: the [`Bindings`] of its variables, and what else of the tree must be kept.
//!
//! egg's own patterns match only nodes that are in the e-graph, so they would need every order and grouping of a sum
//! to be entered there, and those are exponentially many. Here they are tried by backtracking, and not stored.

mod bindings;
mod compile;
mod matcher;
mod parts;

pub(super) use bindings::Bindings;
pub(super) use compile::{Matching, Pattern};
pub(super) use matcher::{Match, Matcher};
