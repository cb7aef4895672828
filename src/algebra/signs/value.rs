//! The sign of a whole value, almost everywhere.

use std::cmp::Ordering;

use super::polynomial::{sign_of_monomial, sign_of_product};
use crate::algebra::exact::{Algebra, Exact};
use crate::algebra::form::Form;
use crate::algebra::poly::{AtomId, Monomial, UNIT};
use crate::real::{Ball, Field, Rational, Real};
use crate::tape::Tape;

/// A longer polynomial is not factored only to find its sign.
const MAX_FACTORED_TERMS: usize = 40;

impl Algebra {
    /// Whether `weak` is surely positive wherever `strong` is.
    pub(crate) fn implies(&self, strong: Exact<'_>, weak: Exact<'_>) -> bool {
        let strong = strong.canonical().form();
        let weak = weak.canonical().form();
        if !strong.factors.is_one() || !weak.factors.is_one() {
            return false;
        }

        let numerator = |form: &Form| form.multiplied_out(form.number.numerator());
        self.sign_by_chain(&numerator(&weak), &[&numerator(&strong)], 1) == Some(Ordering::Greater)
    }

    /// By its bounds, or by its value if it is a constant.
    fn sign_of_lone_atom(&self, atom: AtomId) -> Option<Ordering> {
        match self.atom_sign(atom) {
            None if self.is_constant_atom(atom) => {
                self.monomial(Monomial::of(atom, UNIT)).ball()?.sign()
            }
            sign => sign,
        }
    }
}

impl Exact<'_> {
    /// The value of a constant.
    pub(super) fn ball(self) -> Option<Ball> {
        let tape = Tape::compile(&[self.to_plain_expr()?], &[]);
        let value = tape.eval::<Ball>(&[])[0];
        value.is_valid().then_some(value)
    }

    /// Its sign almost everywhere.
    pub(crate) fn sign(self) -> Option<Ordering> {
        let algebra = self.algebra;
        let form = self.known()?.form();
        if self.is_zero() {
            return Some(Ordering::Equal);
        }

        let mut sign = form.number.cmp(&Rational::ZERO);
        if !form.poly.is_one() {
            match algebra.poly_sign(&form.poly) {
                Some(of_poly) => sign = sign_of_product(sign, of_poly),
                // Its factors may have signs, or even powers.
                None if form.poly.len() <= MAX_FACTORED_TERMS => return self.factored().sign(),
                None => return None,
            }
        }

        let of_monomial = sign_of_monomial(&form.monomial, |atom| algebra.sign_of_lone_atom(atom))?;
        sign = sign_of_product(sign, of_monomial);
        for power in form.factors.iter().filter(|power| power.exponent % 2 != 0) {
            sign = sign_of_product(sign, algebra.poly_sign(&algebra.factor(power.base))?);
        }
        Some(sign)
    }

    pub(crate) fn is_positive(self) -> bool {
        self.sign() == Some(Ordering::Greater)
    }

    /// Its sign, if that is the same at every point.
    pub(crate) fn strict_sign(self) -> Option<Ordering> {
        let sign = self.sign()?;
        (self.is_zero() || self.is_nowhere_zero()).then_some(sign)
    }

    /// A sign by which a branch may be chosen. An integral does not feel single points, but a sum does.
    pub(crate) fn deciding_sign(self) -> Option<Ordering> {
        let sign = self.sign()?;
        if self.is_discrete() {
            self.strict_sign()
        } else {
            Some(sign)
        }
    }
}
