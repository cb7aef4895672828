//! Proofs that a value is zero nowhere, not even at one point, as a denominator must be.

use std::cmp::Ordering;

use super::atom::Atom;
use super::form::{Algebra, Exact, Form};
use super::poly::{AtomId, Monomial, Poly, UNIT};
use super::sign::{Bounds, Extent};
use crate::expr::{Func, rational};
use crate::real::{Field, Rational};

impl Algebra {
    /// From now on `symbol` takes whole values, none of which may be neglected.
    pub(crate) fn sum_over(&self, symbol: Exact<'_>) {
        let atom = symbol.as_atom_id();
        self.tables.borrow_mut().discrete.extend(atom);
    }

    /// Notes that `value`, which is assumed positive, may be zero at points where formulas are still wanted.
    pub(crate) fn admit_edge(&self, value: Exact<'_>) {
        let primes = value.primes().into_iter().flat_map(|(_, primes)| primes);
        self.tables
            .borrow_mut()
            .edges
            .extend(primes.map(|(prime, _)| prime.id));
    }

    /// `bounds`, moved outwards where the atom may reach them.
    pub(super) fn unreached(&self, atom: AtomId, [low, high]: Bounds) -> Bounds {
        let moved = |bound: Rational, side: i64| {
            if self.avoids(atom, &bound) {
                bound
            } else {
                bound + rational(side, 1 << 20)
            }
        };
        [
            low.map(|low| moved(low, -1)),
            high.map(|high| moved(high, 1)),
        ]
    }

    /// Whether an atom never takes the value of one of its bounds.
    fn avoids(&self, atom: AtomId, bound: &Rational) -> bool {
        if bound.is_zero() {
            return self.atom_is_nowhere_zero(atom);
        }
        // Functions bring no bounds but 0 and ±1. Any other comes from an assumption, which is strict.
        if !(bound * bound).is_one() {
            return true;
        }

        match self.atom(atom) {
            Atom::Exp(x) => x.is_nowhere_zero(),
            Atom::Base(x) => (x.powi(2) - 1).is_nowhere_zero(),
            Atom::Call(Func::Cosh, x) => x[0].is_nowhere_zero(),
            Atom::Call(Func::Cos, x) => x[0].avoids_half_turns(),
            Atom::Call(Func::Sin, x) => (x[0] + self.pi() / 2).avoids_half_turns(),
            Atom::Call(Func::BetaInc, x) => (x[2] - 1).is_nowhere_zero(),
            _ => true,
        }
    }

    pub(super) fn atom_is_nowhere_zero(&self, atom: AtomId) -> bool {
        let itself = self.intern(Form {
            monomial: Monomial::of(atom, UNIT),
            ..self.plain(Rational::ONE)
        });
        if self.tables.borrow().non_zero.contains(&itself.id) {
            return true;
        }

        self.spend(1)
            && match self.atom(atom) {
                Atom::Constant(_) | Atom::Exp(_) => true,
                Atom::Symbol(_) => itself.sign().is_some(),
                Atom::Base(x) => x.is_nowhere_zero(),
                Atom::Log(x) => (x.powi(2) - 1).is_nowhere_zero(),
                Atom::Call(..) if itself.is_constant() => itself.sign().is_some(),
                Atom::Call(function, arguments) => self.call_is_nowhere_zero(function, &arguments),
            }
    }

    fn call_is_nowhere_zero<'a>(&'a self, function: Func, arguments: &[Exact<'a>]) -> bool {
        let first = arguments[0];
        let x = arguments[arguments.len() - 1];
        match function {
            Func::Gamma | Func::Cosh | Func::BesselK => true,
            Func::Sign
            | Func::Sinh
            | Func::Asin
            | Func::Atan
            | Func::Asinh
            | Func::Atanh
            | Func::Erf => x.is_nowhere_zero(),
            Func::GammaP | Func::BetaInc => x.is_nowhere_zero(),
            Func::Acos | Func::Acosh => (x - 1).is_nowhere_zero(),
            Func::Sin => x.avoids_half_turns(),
            Func::Cos => (x + self.pi() / 2).avoids_half_turns(),
            Func::Zeta => (x - 1).is_positive(),
            Func::BesselI => first.is_zero() || ((first + 1).is_positive() && x.is_nowhere_zero()),
            Func::Polygamma => first
                .as_integer()
                .is_some_and(|order| order % 2 == 1 || (order > 0 && x.is_positive())),
            Func::If(_) => arguments[2..].iter().all(|branch| branch.is_nowhere_zero()),
            _ => false,
        }
    }
}

impl Exact<'_> {
    /// Whether it is proved not to vanish at any point where it is defined and the assumptions hold.
    pub(crate) fn is_nowhere_zero(self) -> bool {
        let algebra = self.algebra;
        let Some((number, primes)) = self.primes() else {
            return false;
        };

        let has_no_zero = |prime: Self| match prime.as_atom_id() {
            _ if algebra.tables.borrow().non_zero.contains(&prime.id) => true,
            Some(atom) => algebra.atom_is_nowhere_zero(atom),
            None => prime.canonical().known().is_some_and(|prime| {
                let form = prime.form();
                let terms = Poly(form.poly.scaled(&form.monomial, &1.into()).collect());
                algebra
                    .prove_sign(&terms, Extent::Everywhere)
                    .is_some_and(Ordering::is_ne)
            }),
        };

        !number.is_zero() && primes.into_iter().all(|(prime, _)| has_no_zero(prime))
    }

    /// Its sign, if that is the same at every point.
    pub(crate) fn strict_sign(self) -> Option<Ordering> {
        self.sign()
            .filter(|_| self.is_zero() || self.is_nowhere_zero())
    }

    pub(super) fn vanishes_on_edge(self) -> bool {
        let edges = self.algebra.tables.borrow().edges.clone();
        !edges.is_empty()
            && self
                .primes()
                .is_some_and(|(_, primes)| primes.iter().any(|own| edges.contains(&own.0.id)))
    }

    pub(super) fn is_discrete(self) -> bool {
        let symbols = self.algebra.tables.borrow().discrete.clone();
        !symbols.is_empty() && self.depends_on_ids(&symbols)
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

    /// Whether it lies strictly between two neighbouring multiples of π, within a turn of zero.
    fn avoids_half_turns(self) -> bool {
        let pi = self.algebra.pi();
        let is_above = |turns: i32| (self - pi * turns).strict_sign().map(Ordering::is_gt);
        (-2..2).any(|turns| is_above(turns) == Some(true) && is_above(turns + 1) == Some(false))
    }
}
