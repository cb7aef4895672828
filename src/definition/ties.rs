//! Cases whose test a datum meets exactly, as t = 0.3 meets t < 0.3.
//!
//! Both sides are rounded in any precision, so the test would never be decided. Its threshold is therefore moved, to
//! the side that the comparison asks for, by less than can lie between two data.

use crate::expr::{Choice, Comparison, Condition, Expr, Name};
use crate::real::{Ball, Real};

/// A threshold moves by 2⁻¹⁰⁰ of the total size of the test's terms: far below a double's spacing, and far above
/// raised precision's.
const LOG2_MARGIN: i64 = -100;

/// `expr`, in which each test of the data `columns` against a decimal can be decided in raised precision.
pub(crate) fn with_decided_ties(expr: &Expr, columns: &[Name]) -> Expr {
    if columns.is_empty() {
        return expr.clone();
    }

    expr.transform(|part| {
        let choice = Choice::of(part)?;
        let test = with_moved_threshold(&choice.condition(), columns)?;
        Some(test.if_else(choice.yes, choice.no))
    })
}

/// Whether it is a number that no double equals.
fn is_rounded(expr: &Expr) -> bool {
    expr.as_number()
        .is_some_and(|number| Ball::rational(number).radius() > 0.0)
}

/// `test` with its threshold moved, if it compares nothing but data with a rounded number.
fn with_moved_threshold(test: &Condition, columns: &[Name]) -> Option<Condition> {
    let gap = &test.left - &test.right;
    let can_tie = gap.contains(&is_rounded)
        && gap.mentions_any(columns)
        && gap.symbols().iter().all(|name| columns.contains(name));
    if !can_tie {
        return None;
    }

    let terms = test.left.terms().iter().chain(test.right.terms());
    let margin = Expr::sum(terms.map(Expr::abs)) * Expr::from(2).pow(LOG2_MARGIN);
    Some(match test.comparison {
        Comparison::Equal => gap.abs().at_most(margin),
        // A tie counts as below the threshold.
        Comparison::AtMost | Comparison::Greater => Condition::new(gap, test.comparison, margin),
        // A tie counts as above it.
        Comparison::Less | Comparison::AtLeast => Condition::new(gap, test.comparison, -margin),
    })
}
