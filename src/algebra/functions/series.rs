//! Hurwitz's ζ, the polylogarithm and the hypergeometric functions, where they are something simpler.

use crate::algebra::exact::{Algebra, Exact};
use crate::expr::{Expr, Func};
use crate::real::Field;

/// A whole order up to this size is written in other functions.
const MAX_ORDER: i32 = 20;
/// The offset of ζ is moved by at most this many steps, each of which adds a term.
const MAX_STEPS: i32 = 20;

impl Algebra {
    /// `call`, which is ζ(s, a) or a derivative of it in s. By ζ(s, a + 1) = ζ(s, a) − a⁻ˢ, and ζ(s, 1) = ζ(s).
    pub(super) fn hurwitz_zeta<'a>(&'a self, call: Func, s: Exact<'a>, a: Exact<'a>) -> Exact<'a> {
        let count = i32::from(call.split().1.0[0]);
        let as_atom = |a: Exact<'a>| self.call_atom(call, &[s, a]);

        match s.as_integer() {
            // DLMF 25.11.12.
            Some(order @ 2..=MAX_ORDER) if count == 0 => {
                let sign = if order % 2 == 0 { 1 } else { -1 };
                return a.polygamma(order - 1) / s.gamma() * sign;
            }
            Some(order) if count == 0 => {
                let polynomial = |own: &[Expr]| call.definition(&[order.into(), own[0].clone()]);
                return self
                    .import_formula(&[a], polynomial)
                    .unwrap_or_else(|| as_atom(a));
            }
            _ => {}
        }

        let shifted = a.shifted();
        if !a.is_positive() || !shifted.base.is_positive() || shifted.steps.abs() > MAX_STEPS {
            return as_atom(a);
        }
        let at_base = if shifted.base.is_one() {
            self.call(Func::ZetaDerivative, &[self.number(count), s])
        } else {
            as_atom(shifted.base)
        };
        let term = |a: Exact<'a>| a.pow(-s) * (-a.log()).powi(count);
        at_base - self.sum(shifted.lower_ends().map(term)) * shifted.direction()
    }

    pub(super) fn polylog<'a>(&'a self, s: Exact<'a>, x: Exact<'a>) -> Exact<'a> {
        match s.as_integer() {
            _ if x.is_zero() => x,
            _ if x.is_one() && (s - 1).is_positive() => s.zeta(),
            Some(1) => -(-x + 1).log(),
            Some(order @ 2..=MAX_ORDER) if (-x).is_one() => {
                (self.number(2).powi(1 - order) - 1) * s.zeta()
            }
            Some(order) if (-MAX_ORDER..=0).contains(&order) => self.rational_polylog(-order, x),
            _ => self.call_atom(Func::Polylog, &[s, x]),
        }
    }

    /// Li₋ₙ(x) is a polynomial in y = Li₀(x) = x/(1 − x). Each lower order is x d/dx = y (1 + y) d/dy of the last.
    fn rational_polylog<'a>(&'a self, n: i32, x: Exact<'a>) -> Exact<'a> {
        let y = self.symbol("#odds");
        let polynomial = (0..n).fold(y, |last, _| last.derivative(y) * y * (y + 1));
        polynomial.at(y, x / (-x + 1))
    }

    /// ₁F₁ or ₂F₁, without an upper parameter that equals the lower one.
    pub(super) fn hypergeometric<'a>(
        &'a self,
        function: Func,
        arguments: &[Exact<'a>],
    ) -> Exact<'a> {
        match *arguments {
            [.., x] if x.is_zero() => self.number(1),
            [ref upper @ .., _, _] if upper.iter().any(Field::is_zero) => self.number(1),
            [a, c, x] if c.is_positive() && a.equals(c) => x.exp(),
            [a, b, c, x] if c.is_positive() && a.equals(c) => (-x + 1).pow(-b),
            [a, b, c, x] if c.is_positive() && b.equals(c) => (-x + 1).pow(-a),
            _ => self.call_atom(function, arguments),
        }
    }
}
