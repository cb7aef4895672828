//! The search for substitutions that turn a density into [standard integrals](super::standard).
//!
//! The support is cut at the density's [`kinks`](mod@kinks), and each piece is mapped affinely to a standard range. That is the
//! first [`Substitution`](change::Substitution). The density's own subexpressions then suggest further changes of
//! variable ([`proposals`]), and [`search`] finds the shortest chain of them that ends in standard terms. The result
//! is a [`Reduction`], which serves for every integral against that density. For an integrand that it does not suit,
//! the same tree is searched again, with the whole table. [`account`] writes a substitution for a derivation.

mod account;
mod change;
mod kinks;
mod proposals;
mod reduction;
mod search;

pub(crate) use account::StandardForm;
pub(super) use kinks::{Undecided, kinks};
pub(super) use reduction::Reduction;
