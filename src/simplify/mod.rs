//! Choosing among equal forms of a tree.
//!
//! A [`Rule`] is an identity whose left side is a [`pattern`], and a user's is tested on numbers first ([`check`]).
//! Rules, the rational normal form and a few other [`transformations`] offer trees that equal a given one, once
//! [`proof`] has shown that their conditions hold. The [`egraph`] collects the offers for one small tree, picks the
//! cheapest, and says which led to it. A [`search`] does that all over a tree of any size.
//!
//! A [`Simplifier`] sets all this up for a user. The formulas of a derivation get a lighter treatment with the same
//! rules, in [`derived`], and a whole table is made [`short`] with its definitions counted.
//! [`accuracy`] uses the same e-graph to find the forms that keep their digits. Quadrature needs
//! one form for a whole range, with no search, and gets it from [`logspace`].

pub(crate) mod accuracy;
mod built_in;
mod check;
mod derived;
mod egraph;
mod identity;
mod input;
mod like_terms;
pub(crate) mod logspace;
mod normal_form;
mod pattern;
mod proof;
mod rule;
mod search;
mod shape;
pub(crate) mod short;
mod simplifier;
#[cfg(test)]
mod tests;
mod transformations;

pub use rule::Rule;
pub use simplifier::{Simplified, Simplifier};
