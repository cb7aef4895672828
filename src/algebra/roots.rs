//! Cancelling where a denominator holds a square root.
//!
//! With r² = p, a sum such as r + c can divide a numerator without being a factor of it as a polynomial. Conjugates
//! clear the roots from the denominator, after which all that can cancel does. That may leave a pole which the value
//! does not have, as 1/(r + c) = (r − c)/(p − c²) does at r = c, so such sums are then put back.

use std::rc::Rc;

use super::atom::Atom;
use super::exact::{Algebra, Exact};
use super::poly::{AtomId, Monomial, Poly, Term, UNIT};

/// The operations on terms for one value. Each root doubles the degree, so a hard case is best left as it is.
const WORK: i64 = 150_000;
/// How many of the shortest known sums with roots are tried in the denominator.
const MAX_DIVISORS: usize = 8;

/// A value whose denominator has a root only in factors that cannot cancel.
struct Rationalised<'a> {
    value: Exact<'a>,
    /// The factors that vanish only where the denominator did before, as indices in the table.
    old_poles: Vec<u32>,
}

impl Algebra {
    /// The outermost square root in `poly` of something that is not constant.
    fn root_in(&self, poly: &Poly) -> Option<AtomId> {
        let is_root = |atom: &AtomId| {
            matches!(self.atom(*atom), Atom::Base(_))
                && !self.is_constant_atom(*atom)
                && poly.step(*atom) == UNIT / 2
        };
        poly.degrees().bases().filter(is_root).last()
    }

    fn table_factor(&self, index: u32) -> Exact<'_> {
        self.product_of_factors(Monomial::of(index, 1))
    }

    /// The shortest factors with roots that have been met, as indices in the table.
    fn factors_with_roots(&self) -> Vec<u32> {
        let known = self.tables.borrow().factors.len() as u32;
        let mut indices: Vec<u32> = (0..known)
            .filter(|index| self.root_in(&self.factor(*index)).is_some())
            .collect();
        indices.sort_by_key(|index| self.factor(*index).len());
        indices.truncate(MAX_DIVISORS);
        indices
    }
}

/// `poly` with the other sign of `root`.
fn conjugate(poly: &Poly, root: AtomId) -> Poly {
    let flipped = |term: &Term| {
        let is_odd = term.monomial.exponent(root) % UNIT != 0;
        let sign = if is_odd { -1 } else { 1 };
        Term::new(&term.coefficient * sign, term.monomial.clone())
    };
    poly.terms.iter().map(flipped).collect()
}

impl Exact<'_> {
    /// Whether a square root is among the terms of one of its sums.
    pub(crate) fn has_root_in_a_sum(self) -> bool {
        let algebra = self.algebra;
        let form = self.form();
        let has_root = |poly: &Poly| algebra.root_in(poly).is_some();
        has_root(&form.poly)
            || form
                .factors
                .bases()
                .any(|own| has_root(&algebra.factor(own)))
    }

    /// The same value with all cancelled that the relations of its roots allow, if that is simpler.
    pub(crate) fn reduced_over_roots(self) -> Self {
        if self.pole_with_root(&[]).is_none() {
            return self;
        }

        let reduced = self.algebra.afresh(WORK, || {
            let Rationalised { value, old_poles } = self.rationalised()?;
            if value.poles().iter().all(|pole| old_poles.contains(pole)) {
                return Some(value);
            }
            value.with_roots_put_back(&old_poles)
        });
        match reduced {
            Some(reduced) if reduced.weight() <= self.weight() => reduced,
            _ => self,
        }
    }

    /// The factors of its denominator, as indices in the table.
    fn poles(self) -> Vec<u32> {
        self.form().factors.negative_powers().bases().collect()
    }

    /// One of those that holds a root and is not `excepted`, with the root.
    fn pole_with_root(self, excepted: &[u32]) -> Option<(u32, AtomId)> {
        let with_root = |index| Some((index, self.algebra.root_in(&self.algebra.factor(index))?));
        let poles = self.poles().into_iter();
        poles
            .filter(|pole| !excepted.contains(pole))
            .find_map(with_root)
    }

    /// The number of factors in its denominator, with repeats.
    fn order_of_poles(self) -> i32 {
        let below = self.form().factors.negative_powers();
        below.iter().map(|power| -power.exponent).sum()
    }

    /// The product with `poly`, multiplied out so that the relations of the roots apply.
    fn times_expanded(self, poly: &Poly) -> Option<Self> {
        let algebra = self.algebra;
        let form = Rc::unwrap_or_clone(self.canonical().known()?.form());
        if !algebra.spend(form.poly.cost_of_product(poly)) {
            return None;
        }

        let product = form.poly.times(poly);
        algebra.with_polynomial(form, product).known()
    }
}

impl<'a> Exact<'a> {
    fn rationalised(self) -> Option<Rationalised<'a>> {
        let algebra = self.algebra;
        let mut old_poles = self.poles();
        let mut value = self;

        let mut lasting = Vec::new();
        while let Some((index, root)) = value.pole_with_root(&lasting) {
            let pole = algebra.table_factor(index);
            let conjugate = conjugate(&algebra.factor(index), root);
            let inverse_norm = pole.times_expanded(&conjugate)?.powi(-1).known()?;

            let cleared = ((value * pole).times_expanded(&conjugate)? * inverse_norm).known()?;
            if cleared.order_of_poles()
                >= value.order_of_poles() - 1 + inverse_norm.order_of_poles()
            {
                // Nothing cancelled, so the numerator has nothing in common with this factor.
                lasting.push(index);
                continue;
            }

            let inverse_conjugate = algebra.polynomial(conjugate).powi(-1);
            let is_old = |index: &u32| old_poles.contains(index);
            if is_old(&index) && inverse_conjugate.poles().iter().all(is_old) {
                old_poles.extend(inverse_norm.poles());
            }
            value = cleared;
        }
        Some(Rationalised { value, old_poles })
    }

    /// With a sum that holds a root in the denominator, wherever it can stand for a whole factor there. `None` if a
    /// pole remains that may be new.
    fn with_roots_put_back(self, old_poles: &[u32]) -> Option<Self> {
        let algebra = self.algebra;
        let mut numerator = self;
        let mut denominator = algebra.number(1);

        for index in algebra.factors_with_roots() {
            loop {
                let product = numerator.times_expanded(&algebra.factor(index))?;
                if product.order_of_poles() >= numerator.order_of_poles() {
                    break;
                }
                numerator = product;
                denominator = denominator * algebra.table_factor(index);
            }
        }

        let value = (numerator / denominator).known()?;
        let is_harmless = |index: u32| {
            old_poles.contains(&index) || algebra.table_factor(index).is_nowhere_zero()
        };
        value.poles().into_iter().all(is_harmless).then_some(value)
    }
}
