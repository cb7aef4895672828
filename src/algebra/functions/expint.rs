//! The exponential integrals Eₙ and the upper incomplete gamma function, with their derivatives in the order.

use crate::algebra::exact::Exact;
use crate::expr::functions::MultiIndex;
use crate::expr::{Func, rational};
use crate::real::Field;

/// An order is moved by at most this many steps, each of which lengthens the result.
const MAX_STEPS: i32 = 40;

impl<'a> Exact<'a> {
    /// `call`, which is Eₙ or a derivative of it in n, in terms of the order that stands for all of n's class.
    ///
    /// The recurrence is n Eₙ₊₁ + x Eₙ = exp(−x), DLMF 8.19.12. Its k-th derivative has k Eₙ₊₁⁽ᵏ⁻¹⁾ more on the left,
    /// and nothing on the right.
    pub(super) fn expint(self, call: Func, order: Self) -> Self {
        let algebra = self.algebra;
        let count = call.split().1.0[0];
        if self.is_zero() && count == 0 && (order - 1).is_positive() {
            return (order - 1).powi(-1);
        }
        let shifted = order.shifted();
        if self.is_zero() || shifted.steps.abs() > MAX_STEPS {
            return algebra.call_atom(call, &[order, self]);
        }

        let decay = (-self).exp();
        let mut derivatives: Vec<Self> = (0..=count)
            .map(|k| self.expint_at_base(k, shifted.base))
            .collect();
        let right_side = |k: usize, above: &[Self]| match k {
            0 => decay,
            _ => -above[k - 1] * algebra.number(k),
        };

        for step in 0..shifted.steps {
            let n = shifted.base + step;
            for k in 0..derivatives.len() {
                derivatives[k] = (right_side(k, &derivatives) - self * derivatives[k]) / n;
            }
        }
        for step in (shifted.steps..0).rev() {
            let n = shifted.base + step;
            for k in (0..derivatives.len()).rev() {
                derivatives[k] = (right_side(k, &derivatives) - n * derivatives[k]) / self;
            }
        }
        derivatives[usize::from(count)]
    }

    /// Derivative number `count` in the order. At the order ½ the function itself is √(π/x) erfc(√x).
    fn expint_at_base(self, count: u8, order: Self) -> Self {
        let algebra = self.algebra;
        if count == 0 && order.as_number() == Some(rational(1, 2)) {
            return (algebra.pi() / self).sqrt() * algebra.call(Func::Erfc, &[self.sqrt()]);
        }
        let call = Func::Expint.with_index(MultiIndex([count, 0, 0, 0]));
        algebra.call_atom(call, &[order, self])
    }

    /// `call`, which is Q = 1 − P or a derivative of it in the shape, by the recurrence of P.
    /// It keeps an atom of its own, since 1 − P has no digits in the tail.
    pub(super) fn gamma_q(self, call: Func, shape: Self) -> Self {
        let algebra = self.algebra;
        let index = call.split().1;
        let lower = |shape: Self| algebra.call(Func::GammaP.with_index(index), &[shape, self]);

        let base = shape.shifted().base;
        if self.is_zero() || (index.order() == 0 && base.is_one()) {
            return -lower(shape) + i32::from(index.order() == 0);
        }
        let at_base = algebra.call_atom(call, &[base, self]);
        if base == shape {
            return at_base;
        }
        at_base + lower(base) - lower(shape)
    }
}
