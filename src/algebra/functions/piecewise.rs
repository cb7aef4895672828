//! Signs, magnitudes and branches.

use crate::algebra::atom::Atom;
use crate::algebra::decompose::is_odd;
use crate::algebra::exact::{Algebra, Exact};
use crate::expr::{Comparison, Func};
use crate::real::Rational;

impl Algebra {
    /// `yes` where `test` compares so with zero, and `no` elsewhere.
    pub(in crate::algebra) fn select<'a>(
        &'a self,
        comparison: Comparison,
        test: Exact<'a>,
        yes: Exact<'a>,
        no: Exact<'a>,
    ) -> Exact<'a> {
        // To test sign(x) is to test x.
        let (number, unit) = test.split_number();
        let test = match unit.as_atom() {
            Some(Atom::Call(Func::Sign, inner)) => inner[0].scaled(&number),
            _ => test,
        };

        match test.deciding_sign() {
            Some(sign) if comparison.holds(sign) => yes,
            Some(_) => no,
            None if test.is_known() && yes.equals(no) => yes,
            None => self.call_atom(Func::If(comparison), &[test, self.number(0), yes, no]),
        }
    }
}

impl Exact<'_> {
    /// The product of the signs of its primes. The square of a sign is 1, which fails only where the value is zero.
    pub(crate) fn signum(self) -> Self {
        let algebra = self.algebra;
        if let Some(sign) = self.sign() {
            return algebra.number(sign as i8);
        }
        let Some((number, primes)) = self.primes() else {
            return self.failure();
        };

        let odd = primes.into_iter().filter(|(_, power)| is_odd(power));
        let of_primes = algebra.product(odd.map(|(prime, _)| prime.signum_of_prime()));
        of_primes * (number.cmp(&Rational::ZERO) as i32)
    }

    fn signum_of_prime(self) -> Self {
        match (self.sign(), self.as_atom()) {
            (Some(sign), _) => self.algebra.number(sign as i8),
            (None, Some(Atom::Call(Func::Sign, _))) => self,
            (None, _) => self.algebra.call_atom(Func::Sign, &[self]),
        }
    }

    /// The sign in a form that is right at zero too, as a sum over whole values needs.
    pub(super) fn signum_by_branches(self) -> Self {
        let algebra = self.algebra;
        let at_most_zero = algebra.select(
            Comparison::Less,
            self,
            algebra.number(-1),
            algebra.number(0),
        );
        algebra.select(Comparison::Greater, self, algebra.number(1), at_most_zero)
    }

    pub(crate) fn abs(self) -> Self {
        self * self.signum()
    }
}
