//! Matching the left side of a rule, up to the order and grouping of sums and products.
//!
//! A tree is compiled to a [`Pattern`]. A [`Matcher`] compares that with another tree, and gives a [`Match`] for each
//! way in which it fits: the [`Bindings`] of its variables, and what else of the tree must be kept.
//!
//! Numbers and common factors are divided out. So `2*sin(a)*cos(a)` is found in `6*sin(x)*cos(x)^2`, and
//! `sin(a)^2 + cos(a)^2` in `3*y*sin(x)^2 + 3*y*cos(x)^2`.
//!
//! egg's own patterns match only nodes that are in the e-graph, so they would need every order and grouping of a sum
//! to be entered there, and those are exponentially many. Here they are tried by backtracking, and not stored.

mod bindings;
mod compile;
mod matcher;
mod parts;

pub(super) use bindings::Bindings;
pub(super) use compile::Pattern;
pub(super) use matcher::{Match, Matcher};
