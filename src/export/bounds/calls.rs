//! How a call carries its arguments' errors.

use std::f64::consts::LOG10_2;

use super::analysis::{Analysis, MAX_LOST_DIGITS, Need, Outcome, Unbounded};
use super::bounded::{Bounded, Magnitude, NONE, SAFE_DECADES};
use super::sensitivity::{LIBRARY_ROUNDINGS, Response, sensitivity};
use super::signs::common_sign;
use crate::export::operand::grouped;
use crate::expr::{Expr, Func};
use crate::tape::batch::KnownSign;

/// What a call's arguments add to its error.
#[derive(Default)]
struct Carried {
    roundings: f64,
    /// Magnitudes, as multiples of its absolute value.
    multiples: Vec<Expr>,
    /// Other magnitudes.
    sizes: Vec<Expr>,
    /// The arguments' errors from underflow, which a bounded slope passes on.
    underflows: Vec<f64>,
}

impl Analysis<'_> {
    pub(super) fn call(&mut self, function: Func, arguments: &[Expr]) -> Outcome<Bounded> {
        match function {
            Func::Abs => {
                let x = self.term(&arguments[0])?;
                Ok(Bounded {
                    value: x.value.apply(Func::Abs),
                    sign: KnownSign::Positive,
                    ..x
                })
            }
            Func::Sign => {
                let value = self.decide_sign(&arguments[0])?.apply(Func::Sign);
                Ok(Bounded::exact(value, KnownSign::Unknown, 0.0))
            }
            Func::Min | Func::Max => self.extremum(function, arguments),
            _ => self.smooth_call(function, arguments),
        }
    }

    /// The lesser or the greater of two values, which is wrong by no more than one of them is.
    fn extremum(&mut self, function: Func, arguments: &[Expr]) -> Outcome<Bounded> {
        let a = self.term(&arguments[0])?;
        let b = self.term(&arguments[1])?;

        let winning_sign = match function {
            Func::Max => KnownSign::Positive,
            _ => KnownSign::Negative,
        };
        let wins = |own: &Bounded| own.sign == winning_sign || own.value.is_zero();
        let sign = if wins(&a) || wins(&b) {
            winning_sign
        } else {
            common_sign(&[&a, &b])
        };
        let value = Expr::call(function, [a.value.clone(), b.value.clone()]);

        // One that loses by more than its error has no part in the result's.
        let share = |own: &Bounded, other: &Bounded| {
            if own.has_fixed_error() {
                return 0.into();
            }
            let size = grouped(&own.magnitude());
            let lead = (&other.value - &own.value) * if function == Func::Max { 1 } else { -1 };
            lead.greater_than(&size * own.error_share())
                .if_else(0, size)
        };
        let magnitude = if a.has_fixed_error() && b.has_fixed_error() {
            Magnitude::Value
        } else {
            Magnitude::Cancelling(value.apply(Func::Abs) + share(&a, &b) + share(&b, &a))
        };

        Ok(Bounded {
            sign,
            roundings: a.roundings.max(b.roundings),
            magnitude,
            least: a.least.min(b.least),
            most: a.most.max(b.most),
            underflow: a.underflow.max(b.underflow),
            value,
        })
    }

    /// log(1 + g) − g. Both terms have the same g, so its error counts only by the slope −g/(1 + g).
    pub(super) fn log1p_rest(&mut self, g: &Expr) -> Outcome<Bounded> {
        let logarithm = self.bound(&g.apply(Func::Log1p))?;
        let mut g = self.term(g)?;
        g.value = grouped(&g.value);

        let logarithm = Bounded {
            value: g.value.apply(Func::Log1p),
            ..logarithm
        };
        let carried = g.upper_bound() * grouped(&g.magnitude()) / (&g.value + 1);
        Ok(Bounded {
            value: grouped(&(&logarithm.value - &g.value)),
            sign: KnownSign::Unknown,
            roundings: logarithm.roundings + 1.0,
            magnitude: Magnitude::Cancelling(logarithm.abs() + g.abs() + carried),
            least: NONE,
            most: logarithm.most.max(g.most) + LOG10_2,
            underflow: logarithm.underflow.max(g.underflow) + LOG10_2,
        })
    }

    fn smooth_call(&mut self, function: Func, arguments: &[Expr]) -> Outcome<Bounded> {
        // The range of these follows from that of the argument, which is cheaper to check.
        let is_tame = matches!(function, Func::Polygamma | Func::Lgamma);
        let bound = if is_tame { Self::factor } else { Self::bound };
        let arguments = arguments.iter().map(|argument| bound(self, argument));
        let arguments: Vec<Bounded> = arguments.collect::<Outcome<_>>()?;
        let values: Vec<Expr> = arguments.iter().map(|own| own.value.clone()).collect();
        let value = Expr::call(function, values);

        let is_positive = |expr: &Expr| self.is_positive(expr);
        let own = sensitivity(function, &arguments, &value, self.bounds, &is_positive);
        let own = own.ok_or(Unbounded::AtAnyReach)?;
        for condition in own.valid {
            self.checks().holds(condition);
        }

        let mut carried = Carried::default();
        for (argument, response) in arguments.iter().zip(own.responses) {
            self.carry(function, argument, response, &mut carried)?;
        }

        let mut call = self.within_reach(Bounded {
            value,
            sign: own.sign,
            roundings: own.roundings + carried.roundings,
            magnitude: Magnitude::Value,
            least: own.least,
            most: own.most,
            underflow: own.underflow,
        });
        for underflow in carried.underflows {
            let most_slope = call.most.max(0.0) + MAX_LOST_DIGITS;
            call.underflow = call.underflow.max(underflow + most_slope);
        }

        carried.sizes.retain(|size| !size.is_zero());
        let multiple = grouped(&Expr::sum(carried.multiples));
        call.magnitude = if own.magnitude.is_some() || !carried.sizes.is_empty() {
            let own_size = own.magnitude.unwrap_or_else(|| call.abs());
            let size = own_size + multiple * call.abs() + Expr::sum(carried.sizes);
            if arguments.iter().all(Bounded::has_fixed_error) {
                Magnitude::Near(size)
            } else {
                Magnitude::Cancelling(size)
            }
        } else if multiple.is_zero() {
            Magnitude::Value
        } else {
            Magnitude::Multiple(multiple)
        };
        Ok(call)
    }

    /// Adds what the error of `x` does to a call of `function`.
    fn carry(
        &mut self,
        function: Func,
        x: &Bounded,
        response: Response,
        carried: &mut Carried,
    ) -> Outcome<()> {
        let limit = Self::first_order_limit(x.roundings);
        match response {
            Response::Logarithmic => {
                let need = match function {
                    Func::LogAbs => Need::NonZero,
                    _ => Need::Positive,
                };
                let x = self.accurate(x, need, -SAFE_DECADES);
                if x.has_fixed_error() {
                    // As a constant, a coarse bound on x does not multiply the logarithm's own size.
                    carried
                        .sizes
                        .push(((x.roundings / LIBRARY_ROUNDINGS).ceil() as i64).into());
                } else {
                    carried.roundings += x.roundings;
                    carried.sizes.push(x.multiple());
                }
                return Ok(());
            }
            _ if x.is_exact() => return Ok(()),
            Response::ExactOnly => return Err(Unbounded::AtAnyReach),
            Response::Relative(condition_number) => {
                let x = self.accurate(x, Need::NonZero, -SAFE_DECADES);
                carried.roundings += condition_number * x.roundings;
                if !x.has_fixed_error() {
                    carried.multiples.push(x.multiple());
                }
                return Ok(());
            }
            Response::OfMagnitude(multiple) => {
                let x = self.accurate(x, Need::Positive, -SAFE_DECADES);
                carried.roundings += multiple * x.roundings;
                return Ok(());
            }
            Response::Conditioned(condition_number) => {
                let x = self.accurate(x, Need::Positive, -SAFE_DECADES);
                carried.roundings += x.roundings;
                carried.multiples.push(condition_number);
                return Ok(());
            }
            Response::Singular(slope) => {
                let x = self.accurate(x, Need::NonZero, -SAFE_DECADES);
                carried.roundings += x.roundings;
                carried
                    .sizes
                    .push(grouped(&slope) * grouped(&x.magnitude()));
                return Ok(());
            }
            Response::Proportional(condition_number) => {
                carried.roundings += (condition_number - 1.0).max(0.0) * x.roundings;
            }
            Response::Lipschitz => carried.sizes.push(x.magnitude()),
            Response::Smooth { slope, distance } => {
                if x.magnitude() + 1 != distance {
                    self.checks().ratio(x.magnitude(), distance, limit);
                }
                carried
                    .sizes
                    .push(grouped(&slope) * grouped(&x.magnitude()));
            }
            Response::Exponential => {
                // A large argument with a small relative error overflows, which is checked, or underflows.
                if !x.has_fixed_error() {
                    self.checks().ratio(x.magnitude(), x.abs() + 1, limit);
                }
                carried.multiples.push(x.magnitude() + 1);
            }
        }

        carried.roundings += x.roundings;
        if x.underflow > NONE {
            carried.underflows.push(x.underflow);
        }
        Ok(())
    }

    /// `computed`, checked to be neither NaN nor too large if nothing bounds it.
    pub(super) fn within_reach(&mut self, mut computed: Bounded) -> Bounded {
        if computed.most == f64::INFINITY {
            computed.most = self.reach.of_values;
            self.checks().at_most(computed.abs(), computed.most);
        }
        computed
    }
}
