//! Equality saturation (Tate, Stepp, Tatlock and Lerner, 2009) of one tree, with egg (Willsey and others, 2021).
//!
//! The tree is entered in a [`graph`], whose classes hold trees that are known to be equal. In each round of
//! [`saturate`], every [`Transformation`] is shown the trees so far, and each of its [`Offer`]s joins two classes.
//! Then the tree of least [`Cost`] is [extracted](extract), and egg's proof that it equals the first is
//! read for the transformations that it uses ([`explain`]). Where the cost is rounding error no one tree need be best
//! everywhere, so [`forms`] extracts several, and lets a [`Judge`] join them by region.
//!
//! An offer is defined and equal wherever the tree that it came from is defined. So by induction, all trees in the
//! graph are defined wherever the first is, and it is safe that a class forgets which came from which. That would fail
//! for the branches of an `if`, which are therefore never entered.

mod explain;
mod extract;
mod forms;
mod graph;
mod saturate;
mod transformation;

pub(super) use extract::{Cost, Length};
pub(super) use forms::{Forms, Judge};
pub(super) use saturate::{Outcome, Saturation};
pub(super) use transformation::{Offer, Transformation};
