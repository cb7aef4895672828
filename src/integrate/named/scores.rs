//! The scores of a standard density q, differentiated factor by factor.
//!
//! The normal form puts a score over one denominator. That is often longer, and hides the parts that the user wrote.

use super::chart::Chart;
use crate::algebra::Exact;
use crate::expr::{Expr, Func, Node};

/// The algebra's work on one score.
const SCORE_WORK: i64 = 100_000;

/// A function of z, and a tree that equals it.
pub(super) struct Written<'a> {
    pub value: Exact<'a>,
    pub tree: Expr,
}

impl<'a> Written<'a> {
    /// `value` over its number, in the normal form.
    pub(super) fn normal(value: Exact<'a>) -> Option<Self> {
        let (_, value) = value.known()?.split_number();
        let tree = value.to_expr()?;
        Some(Self { value, tree })
    }
}

/// ∂ log q/∂θ at a fixed z, for a `shape` θ that q has. `standard` is q as a tree.
pub(super) fn shape_score<'a>(
    chart: &Chart<'a>,
    standard: &Expr,
    shape: Exact<'a>,
) -> Option<Written<'a>> {
    shape.algebra.afresh(SCORE_WORK, || {
        let value = chart.log_standard.derivative(shape).known()?;
        if !value.depends_on(&[chart.range.z]) {
            return None;
        }
        let tree = Expr::sum(logarithmic_derivative(standard, shape)?);
        Some(Written { value, tree })
    })
}

/// A multiple of (v q)′/q, the score of a parameter that moves z with the `velocity` v and does not change q.
pub(super) fn motion_score<'a>(
    chart: &Chart<'a>,
    standard: &Expr,
    velocity: Exact<'a>,
) -> Option<Written<'a>> {
    let z = chart.range.z;
    z.algebra.afresh(SCORE_WORK, || {
        let velocity = (velocity / velocity.factor_free_of(z)).known()?;

        // Either sign will do, and most densities fall away from their centre.
        let terms = logarithmic_derivative(standard, z)?;
        let falling = terms.iter().filter(|term| term.looks_negative()).count();
        let sign = if 2 * falling > terms.len() { -1 } else { 1 };

        let spreading = velocity.derivative(z) * sign;
        let value = (velocity * chart.log_standard.derivative(z) * sign + spreading).known()?;
        let slope = Expr::sum(terms.iter().map(|term| term * sign));
        let tree = velocity.to_expr()? * slope + spreading.to_expr()?;
        value.depends_on(&[z]).then_some(Written { value, tree })
    })
}

/// The terms of the derivative of the logarithm of `product` in `symbol`.
fn logarithmic_derivative(product: &Expr, symbol: Exact<'_>) -> Option<Vec<Expr>> {
    let name = symbol.symbol_name()?;
    let algebra = symbol.algebra;

    let mut terms = Vec::new();
    for factor in product.factors().iter().filter(|own| own.mentions(&name)) {
        let by_rules = match factor.node() {
            Node::Call(Func::Exp, arguments) => derivative(&arguments[0], symbol),
            Node::Power([base, exponent]) => derivative(base, symbol)
                .zip(derivative(exponent, symbol))
                .map(|(of_base, of_exponent)| exponent * of_base / base + of_exponent * base.log()),
            _ => derivative(factor, symbol).map(|slope| slope / factor),
        };
        let normal = algebra.import(&factor.log()).derivative(symbol).to_expr();
        terms.push(
            normal
                .into_iter()
                .chain(by_rules)
                .min_by_key(Expr::length)?,
        );
    }
    Some(terms)
}

/// The derivative of `expr`, in the normal form or else term by term.
fn derivative(expr: &Expr, symbol: Exact<'_>) -> Option<Expr> {
    let name = symbol.symbol_name()?;
    let normal = symbol.algebra.import(expr).derivative(symbol).to_expr();
    let by_rules = match expr.node() {
        _ if normal.as_ref().is_some_and(Expr::is_zero) => None,
        Node::Sum(terms) => {
            let slopes = terms.iter().map(|term| derivative(term, symbol));
            slopes.collect::<Option<Vec<Expr>>>().map(Expr::sum)
        }
        Node::Product(factors) => {
            let factors = factors.iter().cloned();
            let (varying, fixed): (Vec<Expr>, Vec<Expr>) =
                factors.partition(|own| own.mentions(&name));
            match &varying[..] {
                [only] => derivative(only, symbol).map(|slope| Expr::product(fixed) * slope),
                _ => logarithmic_derivative(expr, symbol).map(|terms| expr * Expr::sum(terms)),
            }
        }
        _ => expr.derivative(&name).ok(),
    };
    normal.into_iter().chain(by_rules).min_by_key(Expr::length)
}
