//! Proofs that a value is zero nowhere, not even at one point, as a denominator must be.

use std::cmp::Ordering;

use dashu_int::IBig;

use super::polynomial::Extent;
use crate::algebra::atom::Atom;
use crate::algebra::exact::{Algebra, Exact};
use crate::algebra::poly::AtomId;
use crate::expr::Func;
use crate::expr::functions::Zeros;
use crate::real::Field;

/// An angle is placed between multiples of π only up to this many of them from zero.
const MAX_HALF_TURNS: i32 = 2;

impl Algebra {
    fn is_assumed_non_zero(&self, prime: Exact<'_>) -> bool {
        self.tables.borrow().non_zero.contains(&prime.id)
    }

    /// Whether the atom is proved to vanish at no point where it is defined and the assumptions hold.
    pub(in crate::algebra) fn atom_is_nowhere_zero(&self, atom: AtomId) -> bool {
        let itself = self.atom_value(atom);
        if self.is_assumed_non_zero(itself) {
            return true;
        }
        if !self.spend(1) {
            return false;
        }

        match self.atom(atom) {
            Atom::Constant(_) | Atom::Exp(_) => true,
            // Its bounds come from assumptions, which are strict.
            Atom::Symbol(_) | Atom::Binder(..) => itself.sign().is_some(),
            Atom::Base(x) => x.is_nowhere_zero(),
            // log |x| is zero only at x = ±1.
            Atom::Log(x) => (x.powi(2) - 1).is_nowhere_zero(),
            Atom::Call(..) if itself.is_constant() => itself.sign().is_some(),
            Atom::Call(function, arguments) => self.call_is_nowhere_zero(function, &arguments),
        }
    }

    fn call_is_nowhere_zero<'a>(&'a self, function: Func, arguments: &[Exact<'a>]) -> bool {
        let order = arguments[0];
        let x = arguments[arguments.len() - 1];

        match function {
            Func::Acos | Func::Acosh => (x - 1).is_nowhere_zero(),
            Func::Sin => x.avoids_multiples_of_pi(),
            Func::Cos => (x + self.pi() / 2).avoids_multiples_of_pi(),
            Func::Zeta => (x - 1).is_positive(),
            Func::HurwitzZeta => (order - 1).is_positive(),
            Func::Polylog => (x.is_positive() || order.is_positive()) && x.is_nowhere_zero(),
            Func::Hyp1f1 | Func::Hyp2f1 => super::bounds::is_hypergeometric_positive(arguments),
            Func::BesselI => order.is_zero() || ((order + 1).is_positive() && x.is_nowhere_zero()),
            Func::Polygamma => order
                .as_integer()
                .is_some_and(|order| order % 2 == 1 || (order > 0 && x.is_positive())),
            Func::If(_) => arguments[2..].iter().all(|branch| branch.is_nowhere_zero()),
            _ => match function.record().behaviour.zeros {
                Zeros::Nowhere => true,
                Zeros::OnlyAtZero => x.is_nowhere_zero(),
                Zeros::Unknown => false,
            },
        }
    }
}

impl Exact<'_> {
    /// Whether it is proved not to vanish at any point where it is defined and the assumptions hold.
    pub(crate) fn is_nowhere_zero(self) -> bool {
        let Some((number, primes)) = self.primes() else {
            return false;
        };
        !number.is_zero()
            && primes
                .into_iter()
                .all(|(prime, _)| prime.prime_is_nowhere_zero())
    }

    fn prime_is_nowhere_zero(self) -> bool {
        let algebra = self.algebra;
        if algebra.is_assumed_non_zero(self) {
            return true;
        }
        if let Some(atom) = self.as_atom_id() {
            return algebra.atom_is_nowhere_zero(atom);
        }
        let Some(expanded) = self.canonical().known() else {
            return false;
        };

        let poly = expanded.form().multiplied_out(&IBig::ONE);
        let sign = algebra.prove_sign(&poly, Extent::Everywhere);
        sign.is_some_and(Ordering::is_ne)
    }

    /// Whether it is proved to lie strictly between two neighbouring multiples of π.
    pub(super) fn avoids_multiples_of_pi(self) -> bool {
        let pi = self.algebra.pi();
        let is_above = |multiple: i32| (self - pi * multiple).strict_sign().map(Ordering::is_gt);
        let is_just_above = |k: i32| is_above(k) == Some(true) && is_above(k + 1) == Some(false);
        (-MAX_HALF_TURNS..MAX_HALF_TURNS).any(is_just_above)
    }
}
