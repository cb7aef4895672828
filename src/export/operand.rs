//! Parts of a formula that stay whole. Sums and products are flattened as they are built, and would not be shared.

use crate::expr::{Expr, Func, Node};

/// `expr` as one operand, which the sum or product around it leaves whole, so that its uses can share it.
pub(super) fn grouped(expr: &Expr) -> Expr {
    if expr.terms().len() > 1 || expr.factors().len() > 1 {
        expr.apply(Func::Grouped)
    } else {
        expr.clone()
    }
}

/// What `expr` groups, or else itself.
pub(super) fn ungrouped(expr: &Expr) -> &Expr {
    match expr.node() {
        Node::Call(Func::Grouped, inner) => &inner[0],
        _ => expr,
    }
}
