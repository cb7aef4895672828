//! The parts of an `if`, by name.

use std::cmp::Ordering;

use super::condition::Condition;
use super::functions::{Comparison, Func};
use super::tree::{Expr, Node};

/// `if(left comparison right, yes, no)`.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'e> {
    pub left: &'e Expr,
    pub comparison: Comparison,
    pub right: &'e Expr,
    pub yes: &'e Expr,
    pub no: &'e Expr,
}

impl<'e> Choice<'e> {
    /// `None` unless `expr` is an `if`.
    pub(crate) fn of(expr: &'e Expr) -> Option<Self> {
        let Node::Call(Func::If(comparison), parts) = expr.node() else {
            return None;
        };
        let [left, right, yes, no] = parts.as_slice() else {
            return None;
        };
        Some(Self {
            left,
            comparison: *comparison,
            right,
            yes,
            no,
        })
    }

    pub(crate) fn condition(&self) -> Condition {
        Condition::new(self.left.clone(), self.comparison, self.right.clone())
    }

    /// The left side less the right, whose sign decides.
    pub(crate) fn gap(&self) -> Expr {
        self.left - self.right
    }

    /// The branch that is taken where the gap has this sign.
    pub(crate) fn taken(&self, sign: Ordering) -> &'e Expr {
        if self.comparison.holds(sign) {
            self.yes
        } else {
            self.no
        }
    }
}
