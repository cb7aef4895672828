//! Expressions in the distance from an anchor, so that what vanishes there is not formed by subtraction.

use crate::algebra::{Algebra, Exact};
use crate::definition::Variable;
use crate::expr::{Comparison, Expr, Func, Name, Node};
use crate::real::Field;
use crate::simplify::logspace::Scaled;

const BUDGET: i64 = 5000;
/// For multiplying out a polynomial in pieces.
const EXPANSION_BUDGET: i64 = 200_000;
/// Each switch at the anchor itself doubles the work.
const MAX_OPEN_SWITCHES: usize = 2;
/// A larger expression is not tested for zero.
const MAX_SIZE: usize = 200;
const DISTANCE: &str = "#distance";
const ROOT: &str = "#root";

/// Whether an expression's linear switches are known to keep their sides, as they do if the range is cut at each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Switches {
    Settled,
    Open,
}

/// Puts `place + offset` for `variable`. Derivatives are still taken with the variable held fixed.
pub(super) struct Anchor<'a> {
    variable: &'a str,
    /// Whether the offset cannot overflow, so that a sum with it needs no logarithmic scale.
    is_bounded: bool,
    /// The anchor, as it moves with the parameters.
    moving_place: &'a Expr,
    /// The same value, with no derivatives.
    place: Expr,
    switches: Switches,
    offset: Expr,
    algebra: Algebra,
}

impl<'a> Anchor<'a> {
    pub(super) fn new(
        variable: &'a Variable,
        moving_place: &'a Expr,
        offset: Expr,
        parameters: &[Name],
        switches: Switches,
    ) -> Self {
        let place = if moving_place.mentions_any(parameters) {
            moving_place.apply(Func::Frozen)
        } else {
            moving_place.clone()
        };
        let is_bounded = variable.bounds.iter().all(Option::is_some);
        Self {
            variable: &variable.name,
            is_bounded,
            moving_place,
            place,
            switches,
            offset,
            algebra: Algebra::new(0),
        }
    }

    /// The value at the anchor. A power that vanishes there belongs wholly to [`Anchor::change`], with its derivatives.
    fn base(&self, expr: &Expr) -> Expr {
        match expr.node() {
            _ if !expr.mentions(self.variable) => expr.clone(),
            Node::Symbol(_) => self.place.clone(),
            Node::Power([base, exponent]) if !exponent.looks_negative() && self.vanishes(base) => {
                0.into()
            }
            _ => expr.with_children(
                expr.children()
                    .iter()
                    .map(|child| self.base(child))
                    .collect(),
            ),
        }
    }

    fn vanishes(&self, expr: &Expr) -> bool {
        let base = expr.replace(self.variable, &self.place);
        let is_worth_algebra = base.as_number().is_none() && base.size() < MAX_SIZE;
        base.is_zero() || (is_worth_algebra && self.algebra.afresh(BUDGET, || self.is_zero(&base)))
    }

    /// The anchor is used only where it has a value, so the square of a root in it is the radicand.
    fn is_zero(&self, expr: &Expr) -> bool {
        let is_root = |part: &&Expr| matches!(part.node(), Node::Power([_, half]) if *half == Expr::fraction(1, 2));
        let by_root = self
            .place
            .subexpressions()
            .into_iter()
            .find(is_root)
            .and_then(|root| {
                let symbol = Expr::symbol(ROOT);
                let in_root =
                    expr.rewrite(&mut |part| if part == *root { symbol.clone() } else { part });
                let coefficients = self
                    .algebra
                    .import(&in_root)
                    .known()?
                    .coefficients(self.algebra.symbol(ROOT))?;

                let radicand = self.algebra.import(&root.children()[0]);
                let part = |parity: usize| {
                    let terms = coefficients.iter().skip(parity).step_by(2).zip(0..);
                    self.algebra
                        .sum(terms.map(|(coefficient, power)| *coefficient * radicand.powi(power)))
                };
                Some(part(0).is_zero() && part(1).is_zero())
            });
        by_root == Some(true) || self.algebra.import(expr).is_zero()
    }

    pub(super) fn apply(&self, expr: &Expr) -> Expr {
        let may_cancel = matches!(expr.node(), Node::Sum(_) | Node::Call(Func::Log, _));
        match expr.node() {
            _ if !expr.mentions(self.variable) => expr.clone(),
            Node::Symbol(_) if self.place.terms().len() > 1 => {
                self.place.apply(Func::Grouped) + &self.offset
            }
            Node::Symbol(_) => &self.place + &self.offset,
            Node::Sum(_) if let Some(polynomial) = self.expanded(expr) => polynomial,
            _ if may_cancel
                && self.vanishes(expr)
                && !expr
                    .terms()
                    .iter()
                    .all(|term| term != expr && self.vanishes(term)) =>
            {
                // The base is zero for all parameters, but it has derivatives if a moving mark is frozen in it.
                let base = self.base(expr);
                let moves =
                    base.calls(|function| matches!(function, Func::Frozen | Func::Vanishing));
                self.change(expr)
                    + if moves {
                        base.apply(Func::Vanishing)
                    } else {
                        0.into()
                    }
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
                    && parts
                        .iter()
                        .all(|part| Scaled::of(part).log_scale.is_zero()) =>
            {
                self.apply(&choice)
            }
            // Keeping the base whole stops it from being regrouped with the offset.
            Node::Sum(_) if expr.is_linear_in(self.variable) => {
                let sum = Expr::sum([self.base(expr).apply(Func::Grouped), self.change(expr)]);
                if self.is_bounded {
                    sum.apply(Func::Grouped)
                } else {
                    sum
                }
            }
            _ => expr.with_children(
                expr.children()
                    .iter()
                    .map(|child| self.apply(child))
                    .collect(),
            ),
        }
    }

    /// A polynomial in powers of the distance, if it is given in pieces or has a multiple root at the anchor.
    /// The terms of either cancel to several orders.
    fn expanded(&self, sum: &Expr) -> Option<Expr> {
        if sum.is_linear_in(self.variable) || sum.calls(Func::is_internal) {
            return None;
        }
        if self.first_switch(sum).is_some() {
            return self.by_pieces(sum, MAX_OPEN_SWITCHES);
        }

        sum.degree(&[self.variable.into()])?;
        let has_multiple_root = self.vanishes(sum) && self.vanishes(&sum.derivative(self.variable));
        if has_multiple_root {
            self.in_powers(sum)
        } else {
            None
        }
    }

    /// A choice within `expr` that depends on the variable, and the same as an `if`.
    fn first_switch<'e>(&self, expr: &'e Expr) -> Option<(&'e Expr, Expr)> {
        expr.subexpressions().into_iter().find_map(|part| {
            let Node::Call(function, parts) = part.node() else {
                return None;
            };
            let by_sign = |size: Expr| {
                Expr::branch(
                    &parts[0],
                    Comparison::Greater,
                    &0.into(),
                    size.clone(),
                    -size,
                )
            };
            let choice = match function {
                Func::If(_) => part.clone(),
                Func::Min | Func::Max => function.definition(parts)?,
                Func::Abs => by_sign(parts[0].clone()),
                Func::Sign => by_sign(1.into()),
                _ => return None,
            };
            part.mentions(self.variable).then_some((part, choice))
        })
    }

    /// The piece beside the anchor, in powers. `open` is how many more switches may lie at the anchor itself.
    fn by_pieces(&self, expr: &Expr, open: usize) -> Option<Expr> {
        let Some((switch, choice)) = self.first_switch(expr) else {
            return self.in_powers(expr);
        };
        let Node::Call(Func::If(comparison), parts) = choice.node() else {
            return None;
        };
        let test = &parts[0] - &parts[1];
        if self.switches == Switches::Open || !test.is_linear_in(self.variable) {
            return None;
        }

        let taking = |branch: &Expr, open: usize| {
            self.by_pieces(
                &expr.rewrite(&mut |part| {
                    if part == *switch {
                        branch.clone()
                    } else {
                        part
                    }
                }),
                open,
            )
        };
        let at_anchor = self.algebra.afresh(BUDGET, || {
            self.algebra.import(&self.base(&test)).as_number()
        })?;
        if !at_anchor.is_zero() {
            return taking(
                &parts[if comparison.holds(at_anchor.cmp(&0.into())) {
                    2
                } else {
                    3
                }],
                open,
            );
        }

        let open = open.checked_sub(1)?;
        Some(Expr::branch(
            &self.apply(&test),
            *comparison,
            &0.into(),
            taking(&parts[2], open)?,
            taking(&parts[3], open)?,
        ))
    }

    fn in_powers(&self, polynomial: &Expr) -> Option<Expr> {
        polynomial.degree(&[self.variable.into()])?;
        let shifted =
            polynomial.replace(self.variable, &(self.moving_place + Expr::symbol(DISTANCE)));
        let coefficients: Vec<Expr> = self.algebra.afresh(EXPANSION_BUDGET, || {
            let coefficients = self
                .algebra
                .import(&shifted)
                .known()?
                .coefficients(self.algebra.symbol(DISTANCE))?;
            coefficients
                .into_iter()
                .map(Exact::to_plain_expr)
                .collect::<Option<_>>()
        })?;

        let moves = self.place != *self.moving_place;
        let distance = &self.offset
            + if moves {
                (-self.moving_place).apply(Func::Vanishing)
            } else {
                0.into()
            };
        let lowest = coefficients
            .iter()
            .position(|coefficient| !coefficient.is_zero())
            .unwrap_or(0);
        let rest = coefficients[lowest..]
            .iter()
            .rev()
            .fold(Expr::from(0), |sum, coefficient| {
                sum * &distance + coefficient
            });
        Some(distance.pow(lowest as i64) * rest)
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
                let head = if first.mentions(self.variable) {
                    self.change(first) * self.apply(&rest)
                } else {
                    0.into()
                };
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
            Node::Call(Func::Exp, inner) => {
                self.base(expr) * self.change(&inner[0]).apply(Func::Expm1)
            }
            Node::Call(Func::Log, inner) => relative(&inner[0]),
            Node::Call(function @ (Func::Sin | Func::Cos), inner) => {
                let half = self.change(&inner[0]) / 2;
                let slope = function.derivative(&[self.base(&inner[0]) + &half]);
                slope * half.apply(Func::Sin) * 2
            }
            _ => {
                expr.with_children(
                    expr.children()
                        .iter()
                        .map(|child| self.apply(child))
                        .collect(),
                ) - self.base(expr)
            }
        }
    }
}
