//! The scales of functions.

use super::{Rewriter, Scaled, by_sign, tidied};
use crate::expr::functions::Logarithm;
use crate::expr::{Expr, Func, Node};
use crate::integrate::trapezoid::Effort;
use crate::integrate::trapezoid::terms::size;

/// Below this, exp(w) − 1 is w to far more digits than a double has.
const NEGLIGIBLE: f64 = 1e-30;
/// Likewise 1 is lost beside the square of a number whose logarithm is above this.
const HUGE_LOG: i32 = 40;
/// Up to this order, a Bessel function has about the size exp(±x).
const SMALL_ORDER: i64 = 8;

impl Rewriter {
    pub(super) fn call(&mut self, function: Func, arguments: &[Expr]) -> Scaled {
        match (function, arguments) {
            (Func::Grouped, [x]) => self.scaled(x),
            (Func::Log, [x]) => Scaled::plain(tidied(&self.logarithm(x))),
            (Func::Log1p, [x]) => self.scaled(&(x + 1).log()),
            (Func::Expm1, [x]) => self.expm1(x),
            (Func::Sinh, [x]) => {
                let decay = self.scaled(&((-x).exp() / 2));
                Scaled::product(&[decay, self.expm1(&(x * 2))])
            }
            (Func::Asinh, [x]) if self.effort == Effort::Thorough => self.asinh(x),
            (Func::Abs, [x]) => {
                let Scaled { mantissa, log } = self.scaled(x);
                Scaled {
                    mantissa: size(&mantissa),
                    log,
                }
            }
            (Func::Sign, [x]) => Scaled::plain(self.scaled(x).mantissa.apply(Func::Sign)),
            (Func::If(comparison), [left, right, yes, no]) => {
                let [left, right] = [left, right].map(|side| self.value(side));
                let [yes, no] = [yes, no].map(|branch| self.scaled(branch));
                let choice = |yes: Expr, no: Expr| Expr::branch(&left, comparison, &right, yes, no);
                Scaled {
                    mantissa: choice(yes.mantissa, no.mantissa),
                    log: choice(tidied(&yes.log), tidied(&no.log)),
                }
            }
            (Func::BesselI | Func::BesselK, [order, x])
                // K overflows beside 0, where the thorough rule goes.
                if (function == Func::BesselI || self.effort == Effort::Quick)
                    && order.as_integer().is_some_and(|n| n.abs() <= SMALL_ORDER) =>
            {
                let x = self.value(x);
                let (scaled, log) = match function {
                    Func::BesselI => (Func::ScaledBesselI, size(&x)),
                    _ => (Func::ScaledBesselK, -&x),
                };
                Scaled {
                    mantissa: Expr::call(scaled, [order.clone(), x]),
                    log,
                }
            }
            _ if !matches!(function, Func::Min | Func::Max)
                && let Some(definition) = function.definition(arguments) =>
            {
                self.scaled(&definition)
            }
            _ => self.by_record(function, arguments),
        }
    }

    fn by_record(&mut self, function: Func, arguments: &[Expr]) -> Scaled {
        let logarithm = function.record().logarithm;
        if let Logarithm::OfExponentials(formula) = logarithm {
            return self.scaled(&formula(&arguments[0]));
        }

        let values: Vec<Expr> = arguments.iter().map(|own| self.value(own)).collect();
        match logarithm {
            Logarithm::Argument => Scaled::exponential(values[0].clone()),
            Logarithm::Function(log) => Scaled::exponential(Expr::call(log, values)),
            Logarithm::Signed { magnitude, sign } => Scaled {
                mantissa: by_sign(&values[0], sign(&values[0]), 1.into()),
                log: values[0].apply(magnitude),
            },
            _ => Scaled::plain(Expr::call(function, values)),
        }
    }

    /// asinh `x`, which is ±log |2x| long before x overflows.
    fn asinh(&mut self, x: &Expr) -> Scaled {
        let Scaled { mantissa, log } = self.scaled(x);
        let log = tidied(&log) + (size(&mantissa) * 2).log();
        let ordinary = self.value(x).apply(Func::Asinh);
        let far = mantissa.apply(Func::Sign) * log.apply(Func::Grouped);
        Scaled::plain(by_sign(&(Expr::from(HUGE_LOG) - log), far, ordinary))
    }

    /// `term + constant`, if that is a multiple of eˢ − 1.
    pub(super) fn exponential_less_one(&mut self, term: &Expr, constant: &Expr) -> Option<Scaled> {
        constant.as_number()?;
        let exponential = -term / constant;

        let difference = if let Node::Call(Func::Exp, exponent) = exponential.node() {
            self.expm1(&exponent[0])
        } else {
            let Scaled { mantissa, log } = self.scaled(&exponential);
            if !mantissa.is_one() {
                return None;
            }
            expm1_of_value(&tidied(&log))
        };
        Some(difference.times(-constant))
    }

    /// exp(`x`) − 1, which keeps the scale of an x that underflows.
    fn expm1(&mut self, x: &Expr) -> Scaled {
        let value = self.value(x);
        let ordinary = expm1_of_value(&value);

        let Scaled { mantissa, log } = self.scaled(x);
        if log.is_zero() {
            return ordinary;
        }
        let tiny = Scaled {
            mantissa,
            log: tidied(&log),
        };
        Scaled::by_sign(&(size(&value) - NEGLIGIBLE), tiny, ordinary)
    }
}

/// exp(`x`) − 1, for an x that is already in terms of the node.
fn expm1_of_value(x: &Expr) -> Scaled {
    let falling = Scaled::plain(x.apply(Func::Expm1));
    // Either form is right everywhere, so a guess at the sign risks only an overflow.
    if x.looks_negative() && x.terms().len() == 1 {
        return falling;
    }

    let rising = Scaled {
        mantissa: -(-x).apply(Func::Expm1),
        log: x.clone(),
    };
    Scaled::by_sign(x, falling, rising)
}
