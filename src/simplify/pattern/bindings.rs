//! The values of a pattern's variables.

use smallvec::SmallVec;

use crate::expr::{Expr, Name};
use crate::simplify::shape::Equality;

/// What a match has established so far.
#[derive(Clone, Default)]
pub(in crate::simplify) struct Bindings {
    values: SmallVec<[(Name, Expr); 3]>,
    /// The earlier findings that the match relies on.
    pub premises: Vec<Equality>,
}

impl Bindings {
    pub(super) fn value(&self, name: &str) -> Option<&Expr> {
        let (_, value) = self.values.iter().find(|(own, _)| &**own == name)?;
        Some(value)
    }

    pub(super) fn with_value(&self, name: &Name, value: Expr) -> Self {
        let mut extended = self.clone();
        extended.values.push((name.clone(), value));
        extended
    }

    pub(super) fn with_premise(&self, left: &Expr, right: &Expr) -> Self {
        let mut extended = self.clone();
        extended.premises.push(Equality {
            left: left.clone(),
            right: right.clone(),
        });
        extended
    }

    /// `tree` with the values for its variables.
    pub(in crate::simplify) fn instantiate(&self, tree: &Expr) -> Expr {
        if let Some(value) = tree.as_symbol().and_then(|name| self.value(name)) {
            return value.clone();
        }
        let children = tree.children().iter();
        tree.with_children(children.map(|child| self.instantiate(child)).collect())
    }
}
