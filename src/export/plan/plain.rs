//! Which conditions and ends of a support the code may simply compare. Any other is *delicate*: it may cancel or
//! overflow, and so each form must bound its error.

use indexmap::IndexSet;

use crate::expr::{Condition, Expr, Func, Node};

/// A condition with a product of arguments is plain only if it has at most this many nodes.
const MAX_PLAIN_SIZE: usize = 15;

/// Whether doubles decide `condition` everywhere but within a rounding of its boundary, or else fail it. It is linear,
/// or a short rational function, or it counts the rows that fail a test.
pub(super) fn is_plain(condition: &Condition) -> bool {
    let excess = condition.excess();
    let is_short = excess.size() <= MAX_PLAIN_SIZE && !excess.contains(&is_transcendental);
    !excess.has_binder() && (is_short || is_linear(&excess) || counts_rows(&condition.left))
}

/// Whether doubles give `end` to within a rounding of its terms. To fail its test means −∞, so it must not even be
/// NaN. It is linear, or one product or quotient.
pub(super) fn is_plain_end(end: &Expr) -> bool {
    let is_argument =
        |factor: &Expr| factor.as_symbol().is_some() || factor.pow(-1).as_symbol().is_some();
    is_linear(end) || matches!(end.factors(), [_] | [_, _] if end.factors().iter().all(is_argument))
}

pub(super) fn sums_over_rows(expr: &Expr) -> bool {
    expr.calls(|function| function == Func::Integral)
}

fn counts_rows(expr: &Expr) -> bool {
    matches!(expr.node(), Node::Call(Func::Integral, body) if matches!(body[0].node(), Node::Call(Func::If(_), _)))
}

fn has_symbols(expr: &Expr) -> bool {
    expr.contains(&|part| part.as_symbol().is_some())
}

fn is_linear(expr: &Expr) -> bool {
    let varying: Vec<&Expr> = expr
        .children()
        .iter()
        .filter(|own| has_symbols(own))
        .collect();
    match (expr.node(), &varying[..]) {
        (_, []) => true,
        (Node::Sum(_), terms) => terms.iter().all(|term| is_linear(term)),
        (Node::Product(_), [factor]) => is_linear(factor),
        _ => false,
    }
}

fn is_transcendental(part: &Expr) -> bool {
    match part.node() {
        Node::Call(..) => has_symbols(part),
        Node::Power([_, exponent]) => exponent.as_integer().is_none() && has_symbols(part),
        _ => false,
    }
}

/// What is zero where `formulas` change branch. Doubles cannot tell the side there, and round numbers often land there.
pub(super) fn switches(formulas: &[Expr]) -> Vec<Expr> {
    let switch = |part: &Expr| match part.node() {
        Node::Call(Func::If(_), sides) => Some(&sides[0] - &sides[1]),
        Node::Call(Func::Sign, inner) => Some(inner[0].clone()),
        _ => None,
    };
    let parts = formulas.iter().flat_map(Expr::subexpressions);
    let distinct: IndexSet<Expr> = parts.filter_map(switch).collect();
    distinct.into_iter().collect()
}
