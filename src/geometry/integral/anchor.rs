//! Expressions in the distance from an anchor, so that what vanishes there is not formed by subtraction.

use super::logspace::Scaled;
use crate::algebra::Algebra;
use crate::expr::{Expr, Func, Name, Node};

const BUDGET: i64 = 5000;

/// Puts `place + offset` for `variable`. Derivatives are still taken with the variable held fixed.
pub(super) struct Anchor<'a> {
    variable: &'a str,
    place: Expr,
    offset: Expr,
    parameters: &'a [Name],
    algebra: Algebra,
}

impl<'a> Anchor<'a> {
    pub(super) fn new(variable: &'a str, place: &Expr, offset: Expr, parameters: &'a [Name]) -> Self {
        let place = if place.mentions_any(parameters) { place.apply(Func::Frozen) } else { place.clone() };
        Self { variable, place, offset, parameters, algebra: Algebra::new(0) }
    }

    fn base(&self, expr: &Expr) -> Expr {
        expr.replace(self.variable, &self.place)
    }

    fn vanishes(&self, expr: &Expr) -> bool {
        let base = self.base(expr);
        base.is_zero()
            || (base.as_number().is_none()
                && base.size() < 200
                && self.algebra.afresh(BUDGET, || crate::special::Field::is_zero(&self.algebra.import(&base))))
    }

    pub(super) fn apply(&self, expr: &Expr) -> Expr {
        let may_cancel = matches!(expr.node(), Node::Sum(_) | Node::Call(Func::Log, _));
        match expr.node() {
            _ if !expr.mentions(self.variable) => expr.clone(),
            Node::Symbol(_) => &self.place + &self.offset,
            _ if may_cancel
                && self.vanishes(expr)
                && !expr.terms().iter().all(|term| term != expr && self.vanishes(term)) =>
            {
                let moves = self.place.mentions_any(self.parameters);
                self.change(expr) + if moves { self.base(expr).apply(Func::Vanishing) } else { 0.into() }
            }
            Node::Call(Func::If(comparison), parts) => Expr::branch(
                &self.apply(&(&parts[0] - &parts[1])),
                *comparison,
                &0.into(),
                self.apply(&parts[2]),
                self.apply(&parts[3]),
            ),
            Node::Call(function @ (Func::Min | Func::Max), parts)
                if let Some(choice) = function.definition(parts)
                    && parts.iter().all(|part| Scaled::of(part).log_scale.is_zero()) =>
            {
                self.apply(&choice)
            }
            // Keeping the base whole stops it from being regrouped with the offset.
            Node::Sum(_) if expr.is_linear_in(self.variable) => {
                Expr::sum([self.base(expr).apply(Func::Grouped), self.change(expr)])
            }
            _ => expr.with_children(expr.children().iter().map(|child| self.apply(child)).collect()),
        }
    }

    /// How far `expr` is from its value at the anchor.
    fn change(&self, expr: &Expr) -> Expr {
        let relative = |inner: &Expr| (self.change(inner) / self.base(inner)).apply(Func::Log1p);
        match expr.node() {
            _ if !expr.mentions(self.variable) => 0.into(),
            Node::Symbol(_) => self.offset.clone(),
            Node::Sum(terms) => Expr::sum(terms.iter().map(|term| self.change(term))),
            Node::Product(factors) => {
                let (first, rest) = (&factors[0], Expr::product(factors[1..].to_vec()));
                let head =
                    if first.mentions(self.variable) { self.change(first) * self.apply(&rest) } else { 0.into() };
                head + self.base(first) * self.change(&rest)
            }
            Node::Power([base, exponent]) if exponent.mentions(self.variable) => {
                self.change(&(exponent * base.log()).exp())
            }
            Node::Power([base, _]) if self.vanishes(base) => self.apply(expr),
            Node::Power([base, exponent]) => match exponent.as_integer() {
                Some(2) => self.change(base) * (self.base(base) * 2 + self.change(base)),
                Some(-1) => -self.change(base) / (self.base(base) * self.apply(base)),
                Some(_) => self.apply(expr) - self.base(expr),
                None => self.base(expr) * (exponent * relative(base)).apply(Func::Expm1),
            },
            Node::Call(Func::Exp, inner) => self.base(expr) * self.change(&inner[0]).apply(Func::Expm1),
            Node::Call(Func::Log, inner) => relative(&inner[0]),
            _ => expr.with_children(expr.children().iter().map(|child| self.apply(child)).collect()) - self.base(expr),
        }
    }
}
