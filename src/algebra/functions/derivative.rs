//! Derivatives in an order or a shape, reduced as their functions are.

use crate::algebra::exact::{Algebra, Exact};
use crate::expr::{Expr, Func};
use crate::real::Field;

/// A shape is moved by at most this many steps, each of which adds a polynomial in polygamma functions.
const MAX_STEPS: i32 = 8;

impl Algebra {
    /// `call`, which is a [`Func::Derivative`], at `arguments`.
    pub(super) fn derivative_call<'a>(&'a self, call: Func, arguments: &[Exact<'a>]) -> Exact<'a> {
        match (call.split().0, arguments) {
            (Func::BesselI | Func::BesselK, [order, x]) => x.bessel(call, *order),
            // At the ends, a distribution function is the same for all shapes.
            (Func::GammaP | Func::BetaInc, [.., x]) if x.is_zero() => *x,
            (Func::BetaInc, [.., x]) if x.is_one() => self.number(0),
            (Func::GammaP, [shape, x]) => self.gamma_p_derivative(call, *shape, *x),
            (Func::GammaQ, [shape, x]) => x.gamma_q(call, *shape),
            (Func::Expint, [order, x]) => x.expint(call, *order),
            (Func::HurwitzZeta, [s, a]) => self.hurwitz_zeta(call, *s, *a),
            _ => self.call_atom(call, arguments),
        }
    }

    /// By the derivatives of P(a + 1, x) = P(a, x) − xᵃ exp(−x)/Γ(a + 1), from the shape that P itself is reduced to.
    fn gamma_p_derivative<'a>(&'a self, call: Func, shape: Exact<'a>, x: Exact<'a>) -> Exact<'a> {
        let shifted = shape.shifted();
        if shifted.steps.abs() > MAX_STEPS {
            return self.call_atom(call, &[shape, x]);
        }

        let formula = |own: &[Expr]| {
            let step = own[1].pow(&own[0]) * (-&own[1]).exp() / (&own[0] + 1).gamma();
            let name = own[0].as_symbol()?;
            let positions = call.split().1.positions();
            Some(positions.fold(step, |lower, _| lower.derivative_or_undefined(name)))
        };
        let step = |a| {
            self.import_formula(&[a, x], formula)
                .unwrap_or(self.unknown())
        };
        let steps = self.sum(shifted.lower_ends().map(step));
        self.call_atom(call, &[shifted.base, x]) - steps * shifted.direction()
    }
}
