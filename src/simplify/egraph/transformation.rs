//! What the e-graph asks of a source of equal trees.

use crate::budget::Meter;
use crate::expr::Expr;
use crate::simplify::shape::{Equalities, Equality};

/// An offer may have twice the nodes of its subject, and this many more. A detour that long seldom ends shorter.
const EXTRA_SIZE: usize = 60;

/// A tree that is defined and equal wherever another is defined.
pub(in crate::simplify) struct Offer {
    pub tree: Expr,
    /// The earlier findings that it relies on.
    pub premises: Vec<Equality>,
}

impl From<Expr> for Offer {
    fn from(tree: Expr) -> Self {
        Self {
            tree,
            premises: Vec::new(),
        }
    }
}

/// A rule, or any other way to find trees that equal a given one.
pub(in crate::simplify) trait Transformation {
    /// `None` if it is too trivial to tell a user of.
    fn name(&self) -> Option<&str>;

    /// A quick test, which every tree that it has an offer for passes.
    fn may_apply(&self, tree: &Expr) -> bool;

    /// The trees that it finds equal to `tree`, within the limit of `work`.
    fn offers(&self, tree: &Expr, known: &dyn Equalities, work: &Meter) -> Vec<Offer>;

    /// The most nodes of an offer that is accepted, for a subject of this `size`.
    fn largest_offer(&self, size: usize) -> usize {
        size.saturating_mul(2).saturating_add(EXTRA_SIZE)
    }
}
