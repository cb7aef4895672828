//! The walk over a formula: its numbers, its arguments and their ranges, and its sums over rows.

use rustc_hash::FxHashMap;

use super::bounded::{Bounded, Magnitude, NEGLIGIBLE_DECADES, NONE, ROUNDOFF, SAFE_DECADES};
use super::checks::Checks;
use super::{Argument, ArgumentKind, Arguments, Bounds, Reach};
use crate::budget::Meter;
use crate::export::operand::grouped;
use crate::expr::{Condition, Constant, Expr, Func, Node};
use crate::real::{Ball, Rational, Real};
use crate::simplify::accuracy::as_log1p_rest;
use crate::tape::batch::KnownSign;

/// log₁₀ of the largest double, rounded up.
const LARGEST_DOUBLE: f64 = 309.0;
/// An error from underflow must stay below 10 to this power, or results of a reasonable size would be refused.
const MAX_UNDERFLOW: f64 = -100.0;
/// The analysis is of first order, so a divisor or a function's argument must have a relative error below this.
const FIRST_ORDER: f64 = 1e-4;
/// And it may lose at most this many digits.
pub(super) const MAX_LOST_DIGITS: f64 = 9.0;
/// A sum over rows is compensated or pairwise, and so costs no more roundings than this.
pub(super) const ROW_SUM_ROUNDINGS: f64 = 32.0;
/// log₁₀ of more rows than memory holds.
const MOST_ROWS: f64 = 12.0;

/// Why a formula has no bound.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unbounded {
    /// Something may overflow, unless the arguments are kept nearer to 1.
    AtThisReach,
    AtAnyReach,
}

pub(super) type Outcome<T> = Result<T, Unbounded>;

/// What a divisor or a function's argument must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    NonZero,
    Positive,
}

/// The whole formula, or one branch of a choice. What is found in a branch relies on that branch's checks.
#[derive(Default)]
struct Scope {
    known: FxHashMap<Expr, Bounded>,
    checks: Checks,
}

pub(super) struct Analysis<'a> {
    pub arguments: &'a Arguments<'a>,
    pub reach: Reach,
    pub bounds: Bounds,
    work: &'a Meter,
    /// The outermost comes first.
    scopes: Vec<Scope>,
    /// The variables of series, each with log₁₀ of the radius within which it is checked to lie.
    pub radii: FxHashMap<Expr, f64>,
}

impl<'a> Analysis<'a> {
    pub(super) fn new(
        arguments: &'a Arguments<'a>,
        reach: Reach,
        bounds: Bounds,
        work: &'a Meter,
    ) -> Self {
        Self {
            arguments,
            reach,
            bounds,
            work,
            scopes: vec![Scope::default()],
            radii: FxHashMap::default(),
        }
    }

    /// The checks of the innermost scope.
    pub(super) fn checks(&mut self) -> &mut Checks {
        let innermost = self.scopes.len() - 1;
        &mut self.scopes[innermost].checks
    }

    /// What `analyse` finds, with the checks that it adds. Those are not kept, nor is anything that relies on them.
    pub(super) fn in_new_scope<T>(
        &mut self,
        analyse: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(T, Checks)> {
        self.scopes.push(Scope::default());
        let found = analyse(self)?;
        let scope = self.scopes.pop().expect("it was just pushed");
        Ok((found, scope.checks))
    }

    /// What has been found of `expr` already, in this scope or one around it.
    pub(super) fn known(&self, expr: &Expr) -> Option<&Bounded> {
        let mut scopes = self.scopes.iter().rev();
        scopes.find_map(|scope| scope.known.get(expr))
    }

    /// All the checks. One that is on a column must hold in every row.
    pub(super) fn into_conditions(mut self) -> Vec<Condition> {
        let conditions = self.scopes.swap_remove(0).checks.conditions();
        let in_every_row = |check: Condition| {
            if self.has_bare_column(&check.left) || self.has_bare_column(&check.right) {
                check.if_else(0, 1).apply(Func::Integral).at_most(0)
            } else {
                check
            }
        };
        conditions.into_iter().map(in_every_row).collect()
    }

    /// Whether `expr` uses a column outside any sum over the rows.
    fn has_bare_column(&self, expr: &Expr) -> bool {
        let is_column = |argument: &Argument| argument.kind == ArgumentKind::Column;
        self.arguments.each.iter().any(is_column)
            && expr.fold(|part, inside: Vec<bool>| match part.node() {
                Node::Call(Func::Integral, _) => false,
                Node::Symbol(_) => self.argument(part).is_some_and(is_column),
                _ => inside.contains(&true),
            })
    }

    /// How many powers of ten from 1 `bounded` is allowed, as an argument or as a computed value.
    pub(super) fn reach_of(&self, bounded: &Bounded) -> f64 {
        match self.argument(&bounded.value) {
            Some(_) => self.reach.of_arguments,
            None => self.reach.of_values,
        }
    }

    pub(super) fn bound(&mut self, expr: &Expr) -> Outcome<Bounded> {
        if let Some(known) = self.known(expr) {
            return Ok(known.clone());
        }
        self.work.charge(1 + expr.children().len() as u64);
        if self.work.is_spent() {
            return Err(Unbounded::AtAnyReach);
        }

        let mut bounded = self.bound_afresh(expr)?.tidied();
        if let Some(most) = self.most_by_radius(expr) {
            bounded.most = bounded.most.min(most);
        }
        let may_overflow = bounded.most > SAFE_DECADES && self.argument(&bounded.value).is_none();
        if may_overflow || bounded.underflow > MAX_UNDERFLOW {
            return Err(Unbounded::AtThisReach);
        }

        let innermost = self.scopes.len() - 1;
        let known = &mut self.scopes[innermost].known;
        known.insert(expr.clone(), bounded.clone());
        Ok(bounded)
    }

    /// log₁₀ of a bound on `expr`, if it is the variable of a series or a power of that.
    fn most_by_radius(&self, expr: &Expr) -> Option<f64> {
        if let Some(radius) = self.radii.get(expr) {
            return Some(*radius);
        }
        let Node::Power([base, exponent]) = expr.node() else {
            return None;
        };
        let power = exponent.as_integer()?;
        let radius = self.radii.get(&base.pow(power.signum()))?;
        Some(radius * power.abs() as f64)
    }

    /// Whether `expr` is a polynomial with numbers for coefficients, in the variables of series.
    pub(super) fn is_numeric_series(&self, expr: &Expr) -> bool {
        match expr.node() {
            _ if self.most_by_radius(expr).is_some() => true,
            Node::Number(_) => true,
            Node::Call(Func::Grouped, inner) => self.is_numeric_series(&inner[0]),
            Node::Sum(parts) | Node::Product(parts) => {
                !self.radii.is_empty() && parts.iter().all(|part| self.is_numeric_series(part))
            }
            _ => false,
        }
    }

    fn bound_afresh(&mut self, expr: &Expr) -> Outcome<Bounded> {
        match expr.node() {
            _ if is_no_number(expr) => Ok(Bounded {
                magnitude: Magnitude::Near(0.into()),
                least: 0.0,
                ..Bounded::exact(expr.clone(), KnownSign::Unknown, 0.0)
            }),
            Node::Number(number) => of_number(expr, number.rational()),
            Node::Constant(constant) => Ok(of_double(expr, constant.value::<Ball>().mid(), 1.0)),
            Node::Symbol(_) | Node::Binder(..) => self.of_argument(expr),
            Node::Sum(terms) => self.sum(terms),
            Node::Product(factors) => self.product(factors),
            Node::Power([base, exponent]) => self.power(base, exponent),
            _ if let Some(g) = as_log1p_rest(expr) => self.log1p_rest(g),
            Node::Call(Func::Grouped, inner) => {
                let inner = self.bound(&inner[0])?;
                Ok(Bounded {
                    value: grouped(&inner.value),
                    ..inner
                })
            }
            Node::Call(Func::If(comparison), parts) => self.choice(*comparison, parts),
            Node::Call(Func::Integral, body) => self.row_sum(&body[0]),
            Node::Call(function, arguments) => self.call(*function, arguments),
        }
    }

    pub(super) fn argument(&self, expr: &Expr) -> Option<&'a Argument> {
        let name = expr.as_symbol()?;
        self.arguments.each.iter().find(|own| own.name == *name)
    }

    fn of_argument(&self, symbol: &Expr) -> Outcome<Bounded> {
        let [low, high] = self.argument(symbol).ok_or(Unbounded::AtAnyReach)?.interval;
        let nearest_zero = low.max(-high).max(0.0);
        let furthest = low.abs().max(high.abs());

        let most = furthest.log10().min(LARGEST_DOUBLE);
        let sign = match (low >= 0.0, high <= 0.0) {
            (true, _) => KnownSign::Positive,
            (_, true) => KnownSign::Negative,
            _ => self.true_sign(symbol),
        };
        Ok(Bounded {
            least: nearest_zero.log10(),
            ..Bounded::exact(symbol.clone(), sign, most)
        })
    }

    /// An operand of a sum. If it is an argument, it is kept from being too large.
    pub(super) fn term(&mut self, expr: &Expr) -> Outcome<Bounded> {
        let mut bounded = self.bound(expr)?;
        if self.argument(&bounded.value).is_some() && bounded.most > self.reach.of_arguments {
            bounded.most = self.reach.of_arguments;
            self.keep_within_reach(&bounded);
        }
        Ok(bounded)
    }

    /// Checks, in every branch, that an argument or the difference of two is not too large.
    pub(super) fn keep_within_reach(&mut self, argument: &Bounded) {
        let checks = &mut self.scopes[0].checks;
        checks.argument_at_most(argument.abs(), self.reach.of_arguments);
    }

    /// An operand of a product. If it is an argument that cannot be zero, it is kept from being too small as well.
    pub(super) fn factor(&mut self, expr: &Expr) -> Outcome<Bounded> {
        let mut bounded = self.term(expr)?;
        let is_argument = self.argument(&bounded.value).is_some();
        if is_argument
            && bounded.least < -self.reach.of_arguments
            && self.is_never_zero(&bounded.value)
        {
            bounded.least = -self.reach.of_arguments;
            self.scopes[0]
                .checks
                .at_least(bounded.abs(), -self.reach.of_arguments);
        }
        Ok(bounded)
    }

    /// How far above a value its magnitude may be, for its error to be small beside it.
    pub(super) fn first_order_limit(roundings: f64) -> f64 {
        (FIRST_ORDER / (roundings * ROUNDOFF)).min(10f64.powf(MAX_LOST_DIGITS))
    }

    /// `operand`, checked to have a small relative error, which is then all its error. If nothing else keeps it from
    /// zero, it is checked to be at least 10^`least`.
    pub(super) fn accurate(&mut self, operand: &Bounded, need: Need, least: f64) -> Bounded {
        let mut result = operand.clone();
        result.sign = self.best_sign(operand);
        let is_sign_open = need == Need::Positive && result.sign != KnownSign::Positive;
        if need == Need::Positive {
            result.sign = KnownSign::Positive;
        }

        if let Magnitude::Near(size) | Magnitude::Cancelling(size) = &operand.magnitude {
            let limit = Self::first_order_limit(operand.roundings);
            let [above, below] = self.without_shared_factors(size, &result.abs());
            self.checks().ratio(above, below, limit);
            result.magnitude = Magnitude::Multiple(grouped(&(grouped(size) / result.abs())));
            result.least -= MAX_LOST_DIGITS;
        }

        let least = least
            .max(operand.underflow + NEGLIGIBLE_DECADES + 1.0)
            .ceil();
        if result.least == NONE || operand.underflow > NONE || is_sign_open {
            result.least = least;
            self.checks().at_least(result.abs(), least);
        }
        result.tidied()
    }

    fn row_sum(&mut self, body: &Expr) -> Outcome<Bounded> {
        let mut body = self.term(body)?;
        body.value = grouped(&body.value);

        let magnitude = if body.has_fixed_error() && body.sign != KnownSign::Unknown {
            Magnitude::Value
        } else {
            Magnitude::Cancelling(body.magnitude().apply(Func::Integral))
        };
        Ok(Bounded {
            value: body.value.apply(Func::Integral),
            sign: body.sign,
            roundings: body.roundings + ROW_SUM_ROUNDINGS,
            magnitude,
            least: NONE,
            most: body.most + MOST_ROWS,
            underflow: body.underflow + MOST_ROWS,
        })
    }
}

/// Whether `expr` is ±∞ or NaN on purpose, as a log density and a score are where the density is zero.
pub(super) fn is_no_number(expr: &Expr) -> bool {
    let is_infinity = |factor: &Expr| matches!(factor.node(), Node::Constant(Constant::Infinity));
    expr.factors().iter().any(is_infinity) || *expr == Expr::undefined()
}

fn of_number(expr: &Expr, number: &Rational) -> Outcome<Bounded> {
    let ball = Ball::rational(number);
    let is_in_range = number.is_zero() || ball.mid().abs().log10().abs() <= SAFE_DECADES;
    if !is_in_range {
        return Err(Unbounded::AtAnyReach);
    }

    // It may be written as a quotient of two rounded integers.
    let roundings = if ball.radius() == 0.0 { 0.0 } else { 3.0 };
    Ok(of_double(expr, ball.mid(), roundings))
}

fn of_double(expr: &Expr, value: f64, roundings: f64) -> Bounded {
    let decades = value.abs().log10();
    let sign = if value < 0.0 {
        KnownSign::Negative
    } else {
        KnownSign::Positive
    };
    Bounded {
        roundings,
        least: decades,
        ..Bounded::exact(expr.clone(), sign, decades)
    }
}
