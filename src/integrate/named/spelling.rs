//! A density respelt, so that the normal form keeps its integrands short and their tails free of cancellation.

use crate::algebra::Algebra;
use crate::expr::{Expr, Func, Node};

pub(super) fn respelt(algebra: &Algebra, formula: &Expr) -> Expr {
    formula.transform(|part| as_asinh(algebra, part).or_else(|| as_tail(part)))
}

/// asinh u for log(u + √(u² + 1)). The normal form cannot take the root out of a denominator, so it would never see
/// that the derivative is 1/√(u² + 1).
fn as_asinh(algebra: &Algebra, part: &Expr) -> Option<Expr> {
    let Node::Call(Func::Log, arguments) = part.node() else {
        return None;
    };
    let [first, second] = arguments[0].terms() else {
        return None;
    };

    let is_hypotenuse = |root: &Expr, side: &Expr| {
        matches!(root.node(), Node::Power([_, exponent]) if *exponent == Expr::fraction(1, 2))
            && algebra.import(&(root.pow(2) - side.pow(2))).is_one()
    };
    let mut orders = [[first, second], [second, first]].into_iter();
    let [side, _] = orders.find(|[side, root]| is_hypotenuse(root, side))?;
    Some(side.apply(Func::Asinh))
}

/// One function for a sum such as 1 + erf u or 1 − Φ(u), whose terms cancel in a tail.
fn as_tail(part: &Expr) -> Option<Expr> {
    let [first, second] = part.terms() else {
        return None;
    };
    let (number, term) = match first.as_number() {
        Some(_) => (first, second),
        None => (second, first),
    };
    number.as_number()?;

    let relative = term / number;
    let is_added = !relative.looks_negative();
    let call = if is_added { relative } else { -relative };
    let Node::Call(function, arguments) = call.node() else {
        return None;
    };

    let tail = match (function, is_added) {
        (Func::Erf, true) => (-&arguments[0]).apply(Func::Erfc),
        (Func::Erf, false) => arguments[0].apply(Func::Erfc),
        (Func::NormalCdf, false) => (-&arguments[0]).apply(Func::NormalCdf),
        _ => return None,
    };
    Some(number * tail)
}
