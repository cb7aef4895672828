//! Expressions in the distance from a breakpoint, so that what vanishes there is not formed by subtraction.
//!
//! With x = a + d, the *anchor* is a. Where f(a) = 0, f(x) is rewritten as its change f(a + d) − f(a), by identities
//! such as exp(a + d) − exp(a) = exp(a) expm1(d), or as a polynomial in d. Both keep their digits however small d is.
//!
//! Three markers keep the result in that form. `Frozen(a)` has the value of a and no derivatives, `Vanishing(a)` is 0
//! with the derivatives of a, and `Grouped(a)` is a itself, but is not merged into the sum around it.

use crate::algebra::{Algebra, Exact};
use crate::definition::Variable;
use crate::expr::{Comparison, Expr, Func, Name, Node};
use crate::real::Field;
use crate::simplify::logspace::Scaled;

/// The operations on terms that may be spent on one test for zero, and on multiplying out one polynomial.
const ZERO_TEST_BUDGET: i64 = 5000;
const EXPANSION_BUDGET: i64 = 200_000;
/// Each switch at the anchor itself doubles the work.
const MAX_OPEN_SWITCHES: usize = 2;
/// A larger expression is not tested for zero.
const MAX_SIZE: usize = 200;
/// Symbols that no model can have.
const DISTANCE: &str = "#distance";
const ROOT: &str = "#root";

/// A *switch* is an `if`, `min`, `max`, `abs` or `sign`. This says whether each whose test is linear in the variable
/// keeps to one branch beside the anchor, as it does if the range is cut at each.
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
    /// The signed distance d from the anchor.
    offset: Expr,
    algebra: Algebra,
}

/// The parts of `if(test ⋛ 0, then, otherwise)`.
struct Choice {
    test: Expr,
    comparison: Comparison,
    then: Expr,
    otherwise: Expr,
}

impl Choice {
    /// An `if`, a minimum, a maximum, an absolute value or a sign, as a choice.
    fn of(expr: &Expr) -> Option<Self> {
        let Node::Call(function, arguments) = expr.node() else {
            return None;
        };
        let by_sign = |size: Expr| {
            let negated = -size.clone();
            Expr::branch(&arguments[0], Comparison::Greater, &0.into(), size, negated)
        };
        match function {
            Func::If(_) => Self::of_if(expr),
            Func::Min | Func::Max => Self::of_if(&function.definition(arguments)?),
            Func::Abs => Self::of_if(&by_sign(arguments[0].clone())),
            Func::Sign => Self::of_if(&by_sign(1.into())),
            _ => None,
        }
    }

    fn of_if(expr: &Expr) -> Option<Self> {
        let Node::Call(Func::If(comparison), arguments) = expr.node() else {
            return None;
        };
        let [left, right, then, otherwise] = &arguments[..] else {
            return None;
        };
        Some(Self {
            test: left - right,
            comparison: *comparison,
            then: then.clone(),
            otherwise: otherwise.clone(),
        })
    }
}

/// `expr` with `new` in place of each `old`.
fn with_replaced(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    expr.rewrite(&mut |part| if part == *old { new.clone() } else { part })
}

/// `expr` with `map` applied to each of its children.
fn with_mapped_children(expr: &Expr, map: impl Fn(&Expr) -> Expr) -> Expr {
    expr.with_children(expr.children().iter().map(map).collect())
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
        Self {
            variable: &variable.name,
            is_bounded: variable.bounds.iter().all(Option::is_some),
            moving_place,
            place,
            switches,
            offset,
            algebra: Algebra::new(0),
        }
    }

    /// `expr` in terms of the offset.
    pub(super) fn apply(&self, expr: &Expr) -> Expr {
        match expr.node() {
            _ if !expr.mentions(self.variable) => expr.clone(),
            Node::Symbol(_) if self.place.terms().len() > 1 => {
                self.place.apply(Func::Grouped) + &self.offset
            }
            Node::Symbol(_) => &self.place + &self.offset,
            Node::Sum(_) if let Some(polynomial) = self.expanded(expr) => polynomial,
            Node::Sum(_) | Node::Call(Func::Log, _) if self.cancels(expr) => self.as_change(expr),
            Node::Sum(_) if expr.is_linear_in(self.variable) => self.linear_sum(expr),
            Node::Call(Func::If(_), _) if let Some(choice) = Choice::of_if(expr) => Expr::branch(
                &self.apply(&choice.test),
                choice.comparison,
                &0.into(),
                self.apply(&choice.then),
                self.apply(&choice.otherwise),
            ),
            // With an exponential inside, these are better left to the logarithmic scale.
            Node::Call(function @ (Func::Min | Func::Max), arguments)
                if let Some(choice) = function.definition(arguments)
                    && arguments
                        .iter()
                        .all(|argument| Scaled::of(argument).log_scale.is_zero()) =>
            {
                self.apply(&choice)
            }
            _ => with_mapped_children(expr, |child| self.apply(child)),
        }
    }

    /// Whether `expr` vanishes at the anchor, and not merely because each of several terms does.
    fn cancels(&self, expr: &Expr) -> bool {
        let is_vanishing_term = |term: &Expr| term != expr && self.vanishes(term);
        self.vanishes(expr) && !expr.terms().iter().all(is_vanishing_term)
    }

    /// An expression that vanishes at the anchor, as its change from there.
    fn as_change(&self, expr: &Expr) -> Expr {
        // Its value there is zero for all parameters, but it has derivatives if a moving anchor is frozen in it.
        let at_anchor = self.at_anchor(expr);
        let change = self.change(expr);
        if at_anchor.calls(|function| matches!(function, Func::Frozen | Func::Vanishing)) {
            change + at_anchor.apply(Func::Vanishing)
        } else {
            change
        }
    }

    /// A linear sum as its value at the anchor, which is kept whole so that it is not regrouped, plus its change.
    fn linear_sum(&self, expr: &Expr) -> Expr {
        let sum = Expr::sum([self.at_anchor(expr).apply(Func::Grouped), self.change(expr)]);
        if self.is_bounded {
            sum.apply(Func::Grouped)
        } else {
            sum
        }
    }

    /// The value at the anchor. A power that vanishes there belongs wholly to [`Anchor::change`], with its derivatives.
    fn at_anchor(&self, expr: &Expr) -> Expr {
        match expr.node() {
            _ if !expr.mentions(self.variable) => expr.clone(),
            Node::Symbol(_) => self.place.clone(),
            Node::Power([base, exponent]) if !exponent.looks_negative() && self.vanishes(base) => {
                0.into()
            }
            _ => with_mapped_children(expr, |child| self.at_anchor(child)),
        }
    }

    /// f(a + d) − f(a), where f is `expr`. The subtraction is avoided wherever an identity allows.
    fn change(&self, expr: &Expr) -> Expr {
        match expr.node() {
            _ if !expr.mentions(self.variable) => 0.into(),
            Node::Symbol(_) => self.offset.clone(),
            Node::Sum(terms) => Expr::sum(terms.iter().map(|term| self.change(term))),
            Node::Product(factors) => self.change_of_product(factors),
            Node::Power([base, exponent]) => self.change_of_power(expr, base, exponent),
            Node::Call(Func::Exp, arguments) => {
                self.at_anchor(expr) * self.change(&arguments[0]).apply(Func::Expm1)
            }
            Node::Call(Func::Log, arguments) => self.change_of_log(&arguments[0]),
            // f(a + 2h) − f(a) = 2 f′(a + h) sin h, for both.
            Node::Call(function @ (Func::Sin | Func::Cos), arguments) => {
                let half = self.change(&arguments[0]) / 2;
                let slope = function.derivative(&[self.at_anchor(&arguments[0]) + &half]);
                slope * half.apply(Func::Sin) * 2
            }
            _ => with_mapped_children(expr, |child| self.apply(child)) - self.at_anchor(expr),
        }
    }

    /// Δ(uv) = Δu v + u(a) Δv.
    fn change_of_product(&self, factors: &[Expr]) -> Expr {
        let first = &factors[0];
        let rest = Expr::product(factors[1..].to_vec());
        let from_first = if first.mentions(self.variable) {
            self.change(first) * self.apply(&rest)
        } else {
            0.into()
        };
        from_first + self.at_anchor(first) * self.change(&rest)
    }

    /// Δ(u²) = Δu (2u(a) + Δu) and Δ(1/u) = −Δu/(u(a) u). For c not whole, Δ(u^c) = u(a)^c expm1(c Δlog u).
    fn change_of_power(&self, power: &Expr, base: &Expr, exponent: &Expr) -> Expr {
        if exponent.mentions(self.variable) {
            return self.change(&(exponent * base.log()).exp());
        }
        if self.vanishes(base) {
            return self.apply(power);
        }
        match exponent.as_integer() {
            Some(2) => self.change(base) * (self.at_anchor(base) * 2 + self.change(base)),
            Some(-1) => -self.change(base) / (self.at_anchor(base) * self.apply(base)),
            Some(_) => self.apply(power) - self.at_anchor(power),
            None => {
                self.at_anchor(power) * (exponent * self.change_of_log(base)).apply(Func::Expm1)
            }
        }
    }

    /// Δlog u = log1p(Δu/u(a)).
    fn change_of_log(&self, argument: &Expr) -> Expr {
        (self.change(argument) / self.at_anchor(argument)).apply(Func::Log1p)
    }

    /// Whether `expr` is proved to be zero at the anchor.
    fn vanishes(&self, expr: &Expr) -> bool {
        let value = expr.replace(self.variable, &self.place);
        if value.is_zero() {
            return true;
        }
        if value.as_number().is_some() || value.size() >= MAX_SIZE {
            return false;
        }
        self.algebra.afresh(ZERO_TEST_BUDGET, || {
            self.is_zero_given_root(&value) || self.algebra.import(&value).is_zero()
        })
    }

    /// Whether `value` is zero once the square of a root in the anchor is taken to be its radicand. That holds, since
    /// the anchor is used only where it has a value.
    fn is_zero_given_root(&self, value: &Expr) -> bool {
        let half = Expr::fraction(1, 2);
        let is_root =
            |part: &&Expr| matches!(part.node(), Node::Power([_, power]) if *power == half);
        let Some(root) = self.place.subexpressions().into_iter().find(is_root) else {
            return false;
        };

        let in_root = self
            .algebra
            .import(&with_replaced(value, root, &Expr::symbol(ROOT)));
        let coefficients = in_root
            .known()
            .and_then(|known| known.coefficients(self.algebra.symbol(ROOT)));
        let Some(coefficients) = coefficients else {
            return false;
        };

        // The even and the odd powers of the root must each add up to zero.
        let radicand = self.algebra.import(&root.children()[0]);
        [0, 1].into_iter().all(|parity| {
            let pairs = coefficients.iter().skip(parity).step_by(2).zip(0..);
            let terms = pairs.map(|(coefficient, power)| *coefficient * radicand.powi(power));
            self.algebra.sum(terms).is_zero()
        })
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

        let has_multiple_root = self.is_polynomial(sum)
            && self.vanishes(sum)
            && self.vanishes(&sum.derivative_or_undefined(self.variable));
        if !has_multiple_root {
            return None;
        }
        self.in_powers(sum)
    }

    fn is_polynomial(&self, expr: &Expr) -> bool {
        expr.degree(&[self.variable.into()]).is_some()
    }

    /// A part of `expr` that is a [`Choice`], and depends on the variable.
    fn first_switch<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        use Func::{Abs, If, Max, Min, Sign};

        let is_switch = |part: &&Expr| {
            matches!(part.node(), Node::Call(If(_) | Min | Max | Abs | Sign, _))
                && part.mentions(self.variable)
        };
        expr.subexpressions().into_iter().find(is_switch)
    }

    /// A piecewise polynomial, as the piece beside the anchor in powers of the distance. A switch at the anchor itself
    /// keeps both its pieces, and `open` is how many more may do so.
    fn by_pieces(&self, expr: &Expr, open: usize) -> Option<Expr> {
        let Some(switch) = self.first_switch(expr) else {
            return self.in_powers(expr);
        };
        let choice = Choice::of(switch)?;
        if self.switches == Switches::Open || !choice.test.is_linear_in(self.variable) {
            return None;
        }

        let taking =
            |branch: &Expr, open: usize| self.by_pieces(&with_replaced(expr, switch, branch), open);
        let test_at_anchor = self.algebra.afresh(ZERO_TEST_BUDGET, || {
            self.algebra
                .import(&self.at_anchor(&choice.test))
                .as_number()
        })?;
        if !test_at_anchor.is_zero() {
            let holds = choice.comparison.holds(test_at_anchor.cmp(&0.into()));
            return taking(
                if holds {
                    &choice.then
                } else {
                    &choice.otherwise
                },
                open,
            );
        }

        let open = open.checked_sub(1)?;
        Some(Expr::branch(
            &self.apply(&choice.test),
            choice.comparison,
            &0.into(),
            taking(&choice.then, open)?,
            taking(&choice.otherwise, open)?,
        ))
    }

    /// A polynomial in the variable as one in the distance, in Horner's form, with its lowest power taken out.
    fn in_powers(&self, polynomial: &Expr) -> Option<Expr> {
        if !self.is_polynomial(polynomial) {
            return None;
        }
        let shifted =
            polynomial.replace(self.variable, &(self.moving_place + Expr::symbol(DISTANCE)));
        let coefficients: Vec<Expr> = self.algebra.afresh(EXPANSION_BUDGET, || {
            let expanded = self.algebra.import(&shifted).known()?;
            let coefficients = expanded.coefficients(self.algebra.symbol(DISTANCE))?;
            coefficients
                .into_iter()
                .map(Exact::to_plain_expr)
                .collect::<Option<_>>()
        })?;

        // With the variable held fixed, its distance from an anchor that moves has the anchor's derivatives, negated.
        let mut distance = self.offset.clone();
        if self.place != *self.moving_place {
            distance += (-self.moving_place).apply(Func::Vanishing);
        }

        let lowest = coefficients
            .iter()
            .position(|coefficient| !coefficient.is_zero())
            .unwrap_or(0);
        let mut rest = Expr::from(0);
        for coefficient in coefficients[lowest..].iter().rev() {
            rest = rest * &distance + coefficient;
        }
        Some(distance.pow(lowest as i64) * rest)
    }
}
