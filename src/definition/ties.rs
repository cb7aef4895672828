//! Cases whose test a datum meets exactly, as t = 0.3 meets t < 0.3.
//!
//! Both sides are rounded in any precision, so the test would never be decided. Its threshold is therefore moved, to
//! the side that the comparison asks for, by less than can lie between two data.

use std::cmp::Ordering;

use crate::expr::{Comparison, Expr, Func, Name, Node};
use crate::real::{Ball, Real};

/// log₂ of the share by which a threshold moves: far below a double's spacing, and far above raised precision's.
const LOG2_MARGIN: i64 = -100;

fn is_rounded(expr: &Expr) -> bool {
    expr.as_number()
        .is_some_and(|number| Ball::rational(number).radius() > 0.0)
}

/// `expr`, in which each test of the data `columns` against a decimal can be decided in raised precision.
pub(crate) fn with_decided_ties(expr: &Expr, columns: &[Name]) -> Expr {
    if columns.is_empty() {
        return expr.clone();
    }

    expr.rewrite(&mut |part| {
        let Node::Call(Func::If(comparison), arguments) = part.node() else {
            return part;
        };
        let [left, right, yes, no] = &arguments[..] else {
            return part;
        };
        let gap = left - right;
        if !gap.contains(&is_rounded)
            || !gap.mentions_any(columns)
            || gap.symbols().iter().any(|name| !columns.contains(name))
        {
            return part;
        }

        let size = Expr::sum(
            left.terms()
                .iter()
                .chain(right.terms())
                .map(|term| term.apply(Func::Abs)),
        );
        let margin = size * Expr::from(2).pow(LOG2_MARGIN);
        if *comparison == Comparison::Equal {
            return Expr::branch(
                &gap.apply(Func::Abs),
                Comparison::AtMost,
                &margin,
                yes.clone(),
                no.clone(),
            );
        }

        let tie_counts_as_below =
            comparison.holds(Ordering::Equal) == comparison.holds(Ordering::Less);
        let threshold = if tie_counts_as_below { margin } else { -margin };
        Expr::branch(&gap, *comparison, &threshold, yes.clone(), no.clone())
    })
}
