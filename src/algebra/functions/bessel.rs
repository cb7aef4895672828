//! The modified Bessel functions, reduced to two neighbouring orders by their recurrence.

use crate::algebra::exact::Exact;
use crate::expr::{Func, rational};
use crate::real::{Field, Rational};

/// An order is moved by at most this many steps.
const MAX_STEPS: i32 = 20;

/// The function at two orders that differ by one.
struct Neighbours<'a> {
    lower: Exact<'a>,
    upper: Exact<'a>,
}

impl<'a> Exact<'a> {
    /// I or K at this argument, in terms of the orders ν and ν + 1, where the constant term of ν lies in [0, 1).
    pub(super) fn bessel(self, function: Func, order: Self) -> Self {
        let is_first_kind = function == Func::BesselI;
        let is_even_in_order = !is_first_kind || order.as_integer().is_some();
        let order = if is_even_in_order && order.form().number < Rational::ZERO {
            -order
        } else {
            order
        };
        let steps = order.whole_part(MAX_STEPS).unwrap_or(0);
        let base = order - steps;

        if self.is_zero() {
            return if is_first_kind {
                self.pow(order)
            } else {
                self.algebra.undefined()
            };
        }

        // f(ν + 1) = f(ν − 1) + weight(ν)·f(ν), where the weight is −2ν/x for I and 2ν/x for K.
        let weight = |order: Self| order / self * if is_first_kind { -2 } else { 2 };
        let mut pair = self.bessel_at_base(function, base);
        for k in 0..steps {
            pair = Neighbours {
                lower: pair.upper,
                upper: pair.lower + weight(base + (k + 1)) * pair.upper,
            };
        }
        for k in 0..-steps {
            pair = Neighbours {
                lower: pair.upper - weight(base - k) * pair.lower,
                upper: pair.lower,
            };
        }
        pair.lower
    }

    /// The function at `order` and at `order + 1`, from which the recurrence starts.
    fn bessel_at_base(self, function: Func, order: Self) -> Neighbours<'a> {
        let algebra = self.algebra;
        let next = order + 1;
        let atoms = Neighbours {
            lower: algebra.call_atom(function, &[order, self]),
            upper: algebra.call_atom(function, &[next, self]),
        };
        if function != Func::BesselK || order.as_number() != Some(rational(1, 2)) {
            return atoms;
        }

        // K is √(π/(2x))·e⁻ˣ at the order 1/2, and (1 + 1/x) times that at 3/2.
        let lower = (algebra.pi() / (self * 2)).sqrt() * (-self).exp();
        Neighbours {
            lower,
            upper: lower * (self + 1) / self,
        }
    }
}
