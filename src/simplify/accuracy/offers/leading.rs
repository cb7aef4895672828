//! Special functions as their leading terms and a rest, so that the leading terms cancel exactly, as in a ψ′(a) − 1.

use super::Context;
use crate::expr::{Expr, Func, Node};
use crate::real::Real;
use crate::simplify::shape::has_lazy_parts;

/// The highest order of ψ that is split. Curvature and its derivatives need no more.
const MAX_ORDER: i64 = 6;

/// Gives a call as its leading terms at one end of its range, and a rest.
type Split = fn(&Context<'_>, Func, &[Expr]) -> Option<Expr>;

/// The forms of `tree` with all its functions split at infinity, and with all split at zero.
pub(super) fn with_leading_terms_cancelled(context: &Context<'_>, tree: &Expr) -> Vec<Expr> {
    if !matches!(tree.node(), Node::Sum(_)) {
        return Vec::new();
    }

    let splits: [Split; 2] = [at_infinity, at_zero];
    let split_trees = splits.map(|split| with_each_split(context, tree, split));
    let changed = split_trees.iter().filter(|own| *own != tree);
    changed
        .flat_map(|own| context.cancellation.forms(own, &context.gauge.work))
        .collect()
}

/// `tree` with `split` made in each call that only arithmetic leads to.
fn with_each_split(context: &Context<'_>, tree: &Expr, split: Split) -> Expr {
    tree.rebuild(
        &mut Default::default(),
        &mut |original, rebuilt| match original.node() {
            Node::Call(..) if has_lazy_parts(original) => original.clone(),
            Node::Call(function, arguments) => {
                split(context, *function, arguments).unwrap_or_else(|| original.clone())
            }
            _ => rebuilt,
        },
    )
}

fn order_of(order: &Expr) -> Option<i64> {
    order
        .as_integer()
        .filter(|order| (0..=MAX_ORDER).contains(order))
}

/// log Γ(x) for a positive x, as Stirling's formula and a rest (DLMF §5.11).
pub(super) fn stirling(x: &Expr) -> Expr {
    let formula = (x - Expr::fraction(1, 2)) * x.log() - x + (Expr::pi() * 2).log() / 2;
    formula + x.apply(Func::LgammaRest)
}

/// Stirling's formula and its derivatives (DLMF §5.15).
fn at_infinity(context: &Context<'_>, function: Func, arguments: &[Expr]) -> Option<Expr> {
    let is_positive = |x: &Expr| x.as_number().is_none() && context.is_positive(x);
    match (function, arguments) {
        (Func::Lgamma, [x]) if is_positive(x) => Some(stirling(x)),
        (Func::Polygamma, [order, x]) => {
            let leading = match order_of(order)? {
                0 => is_positive(x).then(|| x.log())?,
                order => -(-x).pow(-order) * (1..order).product::<i64>(),
            };
            Some(leading + Expr::call(Func::PolygammaRest, arguments))
        }
        _ => None,
    }
}

/// The pole of ψ⁽ⁿ⁾ at zero, by the recurrence ψ⁽ⁿ⁾(x) = ψ⁽ⁿ⁾(x + 1) + n!/(−x)ⁿ⁺¹, where a point is near it.
fn at_zero(context: &Context<'_>, function: Func, arguments: &[Expr]) -> Option<Expr> {
    /// Above this, the pole is too small a part for its cancelling to matter.
    const NEAR: f64 = 0.1;

    let (Func::Polygamma, [order, x]) = (function, arguments) else {
        return None;
    };
    let values = &context.gauge.read(x).values;
    let is_near = |point: &usize| values[*point].mid().abs() < NEAR;
    if !context.points().iter().any(is_near) {
        return None;
    }

    let whole = order_of(order)?;
    let pole = (-x).pow(-whole - 1) * (1..=whole).product::<i64>();
    Some(pole + Expr::call(Func::Polygamma, [order.clone(), x + 1]))
}
