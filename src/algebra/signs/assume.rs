//! Taking in assumptions.

use std::cmp::Ordering;

use super::bounds::enclosure;
use super::polynomial::{Extent, sign_of_product};
use crate::algebra::atom::Bounds;
use crate::algebra::decompose::is_odd;
use crate::algebra::exact::{Algebra, Exact};
use crate::algebra::poly::{AtomId, Poly, Term};
use crate::real::Rational;

/// Of a fact's terms, this many are tried as the one whose sign the others decide.
const MAX_TERMS_TRIED: usize = 8;

/// What a fact says of one atom.
struct AtomBound {
    atom: AtomId,
    bounds: Bounds,
}

impl AtomBound {
    /// From the fact c·(a − r) > 0, where `term` is c·a and r lies within `root`. That bounds the atom a from below if
    /// c > 0, and from above if c < 0.
    fn new(atom: AtomId, term: &Term, root: Bounds) -> Self {
        let bounds = if term.is_negative() {
            Bounds { low: None, ..root }
        } else {
            Bounds { high: None, ..root }
        };
        Self { atom, bounds }
    }
}

impl Algebra {
    /// Assumes that `value` is positive. A bound on one atom narrows its range.
    ///
    /// If two or more of its factors have no known sign, mostly all that is kept is that none of them is zero.
    pub(crate) fn assume(&self, value: Exact<'_>) {
        let Some((number, primes)) = value.primes() else {
            return;
        };
        let ids = primes.iter().map(|(prime, _)| prime.id);
        self.tables.borrow_mut().non_zero.extend(ids);
        if value.sign().is_some() {
            return;
        }

        let mut sign_of_others = number.cmp(&Rational::ZERO);
        let mut unsigned = Vec::new();
        for (prime, _) in primes.into_iter().filter(|(_, power)| is_odd(power)) {
            match prime.sign() {
                Some(sign) => sign_of_others = sign_of_product(sign_of_others, sign),
                None => unsigned.push(prime),
            }
        }

        match unsigned[..] {
            [prime] => {
                let form = prime.canonical().form();
                self.add_fact(form.multiplied_out(&(sign_of_others as i8).into()));
            }
            // Two numbers of one sign have that of their sum, as a + b and a − b have where a² > b² and a > 0.
            [first, second] => {
                let second = second * sign_of_others as i32;
                if let Some(sign) = (first + second).sign() {
                    self.assume(first * sign as i32);
                    self.assume(second * sign as i32);
                }
            }
            _ => {}
        }
    }

    /// Assumes that `value` is not zero.
    pub(crate) fn assume_non_zero(&self, value: Exact<'_>) {
        let primes = value.prime_values();
        self.tables
            .borrow_mut()
            .non_zero
            .extend(primes.map(|prime| prime.id));
    }

    /// Notes that `value`, which is assumed positive, may be zero at points where formulas are still wanted.
    pub(crate) fn admit_edge(&self, value: Exact<'_>) {
        let primes = value.prime_values();
        self.tables
            .borrow_mut()
            .edges
            .extend(primes.map(|prime| prime.id));
    }

    /// Whether something that was noted by [`Algebra::admit_edge`] depends on `symbol`.
    pub(super) fn is_in_an_edge(&self, symbol: Exact<'_>) -> bool {
        let edges = self.tables.borrow().edges.clone();
        edges
            .into_iter()
            .any(|edge| self.exact(edge).depends_on(&[symbol]))
    }

    /// From now on `symbol` takes whole values, none of which may be neglected.
    pub(crate) fn sum_over(&self, symbol: Exact<'_>) {
        let atom = symbol.as_atom_id();
        self.tables.borrow_mut().discrete_symbols.extend(atom);
    }

    /// Assumes that `symbol` lies between `ends`, of which `None` is infinite. Those of a sum are included.
    pub(crate) fn confine<'a>(
        &'a self,
        symbol: Exact<'a>,
        ends: [Option<Exact<'a>>; 2],
        is_discrete: bool,
    ) {
        if is_discrete {
            self.sum_over(symbol);
        }

        // Assumptions are strict, and a whole number k ≥ a is one with k − a + 1/2 > 0.
        let margin = self.number(i32::from(is_discrete)) / 2;
        for (end, inwards) in ends.into_iter().zip([1, -1]) {
            if let Some(end) = end {
                self.assume((symbol - end) * inwards + margin);
            }
        }
    }

    /// Records that `fact` is positive, and narrows an atom's bounds if it says something of one alone.
    fn add_fact(&self, fact: Poly) {
        let bound = self.linear_bound(&fact).or_else(|| self.sign_bound(&fact));

        let mut tables = self.tables.borrow_mut();
        if let Some(AtomBound { atom, bounds }) = bound {
            tables.atom_infos[atom as usize].bounds.narrow(bounds);
        }
        tables.facts.push(fact);
        // What could not be proved before may follow now.
        tables.signs.retain(|_, sign| sign.is_some());
    }

    /// The bound that `fact` gives, if it is a multiple of one atom plus a constant.
    fn linear_bound(&self, fact: &Poly) -> Option<AtomBound> {
        let is_constant = |term: &Term| self.monomial(term.monomial.clone()).is_constant();
        let (constant, varying): (Vec<Term>, Vec<Term>) =
            fact.terms.iter().cloned().partition(is_constant);
        let [term] = varying.as_slice() else {
            return None;
        };
        let atom = term.monomial.as_atom()?;

        let root =
            -self.polynomial(Poly { terms: constant }) / self.number(term.coefficient.clone());
        let root = match root.as_number() {
            Some(number) => Bounds {
                low: Some(number.clone()),
                high: Some(number),
            },
            None => enclosure(root.ball()?),
        };
        Some(AtomBound::new(atom, term, root))
    }

    /// A bound of zero, if `fact` is a multiple of one atom of unknown sign, less something positive.
    fn sign_bound(&self, fact: &Poly) -> Option<AtomBound> {
        for term in fact.terms.iter().take(MAX_TERMS_TRIED) {
            let Some(atom) = term.monomial.as_atom() else {
                continue;
            };

            let others = fact.terms.iter().filter(|other| *other != term);
            let rest: Poly = others.cloned().collect();
            if self.atom_sign(atom).is_none()
                && self.sign_by_ranges(&rest, Extent::AlmostEverywhere) == Some(Ordering::Less)
            {
                return Some(AtomBound::new(atom, term, Bounds::between(0, 0)));
            }
        }
        None
    }
}

impl Exact<'_> {
    /// Whether one of its primes was noted by `admit_edge` to vanish on a closed end of a range, as p does for `p >=
    /// 0`.
    pub(in crate::algebra) fn vanishes_on_edge(self) -> bool {
        let edges = self.algebra.tables.borrow().edges.clone();
        !edges.is_empty() && self.prime_values().any(|prime| edges.contains(&prime.id))
    }

    /// Whether it depends on a symbol that is summed over.
    pub(crate) fn is_discrete(self) -> bool {
        self.depends_on_ids(&self.algebra.tables.borrow().discrete_symbols)
    }
}
