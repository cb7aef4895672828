//! The running errors of calls and choices.

use super::{Running, Tracked, UNDERFLOW, over_least, share};
use crate::export::bounds::Bounds;
use crate::export::bounds::bounded::{Bounded, Magnitude, NONE};
use crate::export::bounds::sensitivity::{Response, sensitivity};
use crate::export::operand::{grouped, ungrouped};
use crate::expr::{Comparison, Condition, Constant, Expr, Func, Node};
use crate::tape::batch::KnownSign;

/// A slope bounds the effect of an error that is at most this share of the distance over which the slope changes.
const FIRST_ORDER: f64 = 1e-4;

fn infinity() -> Expr {
    Expr::constant(Constant::Infinity)
}

impl Running {
    pub(super) fn call(&mut self, function: Func, arguments: &[Expr]) -> Option<Tracked> {
        if let Func::If(comparison) = function {
            return self.choice(comparison, arguments);
        }
        if !matches!(function, Func::Min | Func::Max)
            && let Some(definition) = function.definition(arguments)
        {
            return self.track(&definition);
        }

        let arguments = self.each(arguments)?;
        let x = arguments[0].clone();
        let values: Vec<Expr> = arguments.iter().map(|own| own.value.clone()).collect();
        let value = Expr::call(function, values);
        Some(match function {
            Func::Estimate => Tracked::exact(x.value, x.sign),
            Func::Abs => Tracked {
                value: x.abs(),
                sign: KnownSign::Positive,
                ..x
            },
            Func::Sign => Tracked {
                error: x.abs().at_least(x.whole_error() * 2).if_else(0, 2),
                ..Tracked::exact(value, x.sign)
            },
            Func::Min | Func::Max => Tracked {
                error: x.whole_error() + arguments[1].whole_error(),
                ..Tracked::exact(value, KnownSign::Unknown)
            },
            _ => {
                let found = self.smooth_call(function, &arguments, value);
                self.obstacle = self.obstacle.or(found.is_none().then_some(function));
                found?
            }
        })
    }

    fn choice(&mut self, comparison: Comparison, parts: &[Expr]) -> Option<Tracked> {
        let left = self.track(&parts[0])?;
        let right = self.track(&parts[1])?;
        let test = Condition::new(left.value.clone(), comparison, right.value.clone());

        // Both branches of a choice on an estimate are equal, so rounding may send it either way.
        let is_free = matches!(parts[0].node(), Node::Call(Func::Estimate, _));
        let asks_if_negative = comparison == Comparison::Less && right.value.is_zero();
        if is_free && asks_if_negative && left.sign == KnownSign::Positive {
            return self.track(&parts[3]);
        }

        let yes = self.track(&parts[2])?;
        let no = self.track(&parts[3])?;
        let mut error = test.if_else(yes.whole_error(), no.whole_error());

        let doubt = left.whole_error() + right.whole_error();
        if !is_free && !doubt.is_zero() {
            let either = (&yes.value - &no.value).abs() + yes.whole_error() + no.whole_error();
            let gap = (&left.value - &right.value).abs();
            error = gap.greater_than(doubt).if_else(error, either);
        }
        let sign = match yes.sign == no.sign {
            true => yes.sign,
            false => KnownSign::Unknown,
        };
        Some(Tracked {
            error,
            ..Tracked::exact(test.if_else(yes.value, no.value), sign)
        })
    }

    fn smooth_call(&self, function: Func, arguments: &[Tracked], value: Expr) -> Option<Tracked> {
        // Of no argument is it promised that its relative error is small.
        let unpromised = |own: &Tracked| Bounded {
            magnitude: Magnitude::Cancelling(own.abs()),
            ..Bounded::exact(own.value.clone(), own.sign, f64::INFINITY)
        };
        let bounded: Vec<Bounded> = arguments.iter().map(unpromised).collect();
        let is_positive = |expr: &Expr| self.sign_of(expr) == KnownSign::Positive;
        let own = sensitivity(function, &bounded, &value, Bounds::Tight, &is_positive)?;

        let mut call = Tracked::exact(value, own.sign);
        let mut errors = Vec::new();
        match own.magnitude {
            Some(magnitude) => errors.push(share(own.roundings) * grouped(&magnitude)),
            None => call.roundings = own.roundings,
        }
        if own.underflow > NONE {
            errors.push(UNDERFLOW.into());
        }
        for (place, response) in own.responses.into_iter().enumerate() {
            if !arguments[place].is_exact() {
                errors.push(carried(function, arguments, place, response, &call)?);
            }
        }

        let where_valid = |error: Expr, valid: &Condition| valid.if_else(error, infinity());
        call.error = own.valid.iter().fold(Expr::sum(errors), where_valid);
        Some(call)
    }

    /// The sign of `expr`, which is a few operations on computed values.
    fn sign_of(&self, expr: &Expr) -> KnownSign {
        if let Some(known) = self.signs.get(expr).or(self.signs.get(&grouped(expr))) {
            return *known;
        }

        let mut signs = ungrouped(expr)
            .children()
            .iter()
            .map(|own| self.sign_of(own));
        match ungrouped(expr).node() {
            Node::Number(_) if expr.is_zero() => KnownSign::Unknown,
            Node::Number(_) if expr.looks_negative() => KnownSign::Negative,
            Node::Number(_) => KnownSign::Positive,
            Node::Product(_) => signs.fold(KnownSign::Positive, |all, own| all * own),
            Node::Sum(_) => match signs.next() {
                Some(first) if signs.all(|own| own == first) => first,
                _ => KnownSign::Unknown,
            },
            _ => KnownSign::Unknown,
        }
    }
}

/// What the error of the argument at `place` adds to that of a `call` of `function`.
fn carried(
    function: Func,
    arguments: &[Tracked],
    place: usize,
    response: Response,
    call: &Tracked,
) -> Option<Expr> {
    let x = &arguments[place];
    let error = x.whole_error();
    let if_small_beside = |distance: Expr| {
        let most = Expr::from(FIRST_ORDER) * grouped(&distance);
        error.at_most(most).if_else(&error, infinity())
    };

    let at_least = |floor: i32| Expr::call(Func::Max, [x.abs() - &error, floor.into()]);

    Some(match (function, response) {
        // This holds for any error, as it must where a huge argument makes the value vanish.
        (Func::Exp | Func::Expm1, _) => {
            (&x.value + &error).exp() * Expr::call(Func::Min, [error, 1.into()])
        }
        // These flatten out, and so bear the large error of a large argument.
        (Func::Asinh, _) => &error / at_least(1),
        (Func::Atan, _) => &error / at_least(1).pow(2),
        (Func::Tanh, _) => &error * (at_least(0) * -2).exp() * 4,
        (Func::Erf, _) => &error * (-at_least(0).pow(2)).exp() * 2,
        (Func::Log1p, _) => over_least(&error, &(&x.value + 1)),
        (_, Response::Logarithmic) => x.relative_error(),
        (_, Response::Lipschitz) => error,
        (_, Response::Exponential) => call.abs() * if_small_beside(1.into()),
        (_, Response::Smooth { slope, distance }) => grouped(&slope) * if_small_beside(distance),
        (_, Response::Relative(condition)) => {
            let relative = grouped(&(if_small_beside(x.abs()) / x.abs()));
            Expr::from(condition) * call.abs() * relative
        }
        (_, Response::Singular(slope)) => {
            // A shift or an order may pass through zero.
            let distance = match (function, place) {
                (Func::LogRising, 1) => &arguments[0].value + &x.value,
                (Func::LogBesselK | Func::BesselK | Func::ScaledBesselK, 0) => 1.into(),
                _ => x.abs(),
            };
            grouped(&slope) * if_small_beside(distance)
        }
        _ => return None,
    })
}
