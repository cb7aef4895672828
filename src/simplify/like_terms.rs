//! Collecting like terms and like factors, with nothing multiplied out.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::egraph::{Offer, Transformation};
use super::shape::{Equalities, Multiple, Shape};
use crate::budget::Meter;
use crate::expr::{Expr, Node};

/// Gives 5·x for 2·x + 3·x, and x^(a + 1) for x·x^a. The latter holds for x ≤ 0 too, wherever x^a is defined.
pub(super) struct LikeTerms;

/// Something that occurs in a sum with several coefficients, or in a product with several exponents.
struct Repeated {
    tree: Expr,
    /// Its coefficient or exponent at each occurrence.
    counts: Vec<Expr>,
}

impl Repeated {
    fn once(tree: Expr, count: Expr) -> Self {
        Self {
            tree,
            counts: vec![count],
        }
    }

    fn from_term(term: &Expr) -> Self {
        let Multiple { coefficient, unit } = Multiple::of(term);
        Self::once(unit, coefficient)
    }

    fn from_factor(factor: &Expr) -> Self {
        match factor.node() {
            Node::Power([base, exponent]) => Self::once(base.clone(), exponent.clone()),
            _ => Self::once(factor.clone(), 1.into()),
        }
    }
}

impl Transformation for LikeTerms {
    fn name(&self) -> Option<&str> {
        Some("like terms")
    }

    fn may_apply(&self, tree: &Expr) -> bool {
        matches!(tree.node(), Node::Sum(_) | Node::Product(_))
    }

    fn offers(&self, tree: &Expr, known: &dyn Equalities, work: &Meter) -> Vec<Offer> {
        let parts = tree.children();
        let is_sum = matches!(tree.node(), Node::Sum(_));
        let read = if is_sum {
            Repeated::from_term
        } else {
            Repeated::from_factor
        };
        work.charge(parts.len() as u64);

        let mut groups: IndexMap<Shape, Repeated, FxBuildHasher> = IndexMap::default();
        for part in parts.iter().map(read) {
            let shape = known.shape(&part.tree);
            match groups.get_mut(&shape) {
                Some(group) => group.counts.extend(part.counts),
                None => drop(groups.insert(shape, part)),
            }
        }
        if groups.len() == parts.len() {
            return Vec::new();
        }

        let groups = groups.into_values();
        let collected = if is_sum {
            Expr::sum(groups.map(|group| Expr::sum(group.counts) * group.tree))
        } else {
            Expr::product(groups.map(|group| group.tree.pow(Expr::sum(group.counts))))
        };
        vec![collected.into()]
    }
}
