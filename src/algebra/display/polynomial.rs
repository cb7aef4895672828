//! Writing a prime: an atom, or a polynomial with its terms collected if that is shorter.

use std::cmp::Reverse;

use super::writer::{Writer, tidy_sum};
use crate::algebra::atom::Atom;
use crate::algebra::exact::Exact;
use crate::algebra::functions::Trigonometry;
use crate::algebra::poly::{AtomId, Monomial, Poly, Term, UNIT, exponent_value};
use crate::algebra::tables::Written;
use crate::expr::{Expr, Func};

/// To collect in an atom is to group terms by its powers, as in (a + b)·x + c. Up to this many terms, several atoms
/// are tried for that. A longer polynomial tries one.
const FEW_TERMS: usize = 6;
const ATOMS_TRIED_FOR_FEW_TERMS: usize = 3;

fn total_degree(term: &Term) -> i64 {
    term.monomial
        .iter()
        .map(|power| i64::from(power.exponent))
        .sum()
}

impl<'a> Writer<'a> {
    /// The tree of an atom, a number or a polynomial.
    pub(super) fn prime(&self, prime: Exact<'a>) -> Option<Expr> {
        match prime.as_atom() {
            Some(Atom::Symbol(name)) => return Some(Expr::symbol(&name)),
            Some(Atom::Constant(constant)) => return Some(Expr::constant(constant)),
            Some(Atom::Call(function, arguments)) => return self.call(function, &arguments),
            Some(Atom::Binder(tree, _)) => return Some(tree),
            Some(Atom::Log(inner)) => return self.logarithm(inner),
            Some(Atom::Exp(_) | Atom::Base(_)) | None => {}
        }
        if let Some(number) = prime.as_number() {
            return Some(Expr::number(number));
        }

        let expanded = prime.canonical().known()?;
        let form = expanded.form();
        self.remembered(Written::Polynomial(expanded.id), || {
            self.polynomial(&form.multiplied_out(form.number.numerator()))
        })
    }

    /// `None` for a function that a user could not type.
    fn call(&self, function: Func, arguments: &[Exact<'a>]) -> Option<Expr> {
        let arguments = arguments.iter().map(|argument| self.value(*argument));
        let arguments: Vec<Expr> = arguments.collect::<Option<_>>()?;
        if function.is_internal() {
            return None;
        }
        Some(Expr::call(function, arguments))
    }

    /// log |`prime`|.
    fn logarithm(&self, prime: Exact<'a>) -> Option<Expr> {
        match (prime.as_atom(), prime.sign()) {
            (Some(Atom::Call(Func::Gamma, arguments)), _) => self.call(Func::Lgamma, &arguments),
            (_, Some(_)) => self.call(Func::Log, &[prime.abs()]),
            (_, None) => Some(self.value(prime)?.apply(Func::Abs).log()),
        }
    }

    /// The shortest of its plain sum by falling degree, its collected forms, and those with squares or sines.
    fn polynomial(&self, poly: &Poly) -> Option<Expr> {
        let mut terms: Vec<&Term> = poly.terms.iter().collect();
        terms.sort_by_key(|term| Reverse(total_degree(term)));
        let mut best = self.sum_of_terms(terms)?;

        if poly.len() >= 3 && self.may_search(poly.len()) {
            let tries = if poly.len() <= FEW_TERMS {
                ATOMS_TRIED_FOR_FEW_TERMS
            } else {
                1
            };
            let atoms = self.atoms_to_collect(poly).into_iter();
            let collected = atoms.filter_map(|atom| self.collected(poly, atom));
            best = self.shortest(best, collected.take(tries).map(|parts| self.sum(&parts)));
            if poly.len() > 3 {
                best = self.shortest(best, [self.with_square(poly)]);
            }
        }
        if self.searches() {
            best = self.shortest(best, [self.with_sines(poly)]);
        }
        Some(best)
    }

    /// Its atoms in the order in which to try collecting: functions before symbols, and in each kind the commonest
    /// first.
    fn atoms_to_collect(&self, poly: &Poly) -> Vec<AtomId> {
        let occurrences = |atom: AtomId| {
            let terms = poly.terms.iter();
            terms
                .filter(|term| term.monomial.exponent(atom) != 0)
                .count()
        };

        let mut atoms: Vec<AtomId> = poly.degrees().bases().collect();
        atoms.sort_by_key(|atom| {
            (
                self.algebra.atom(*atom).is_plain_symbol(),
                Reverse(occurrences(*atom)),
            )
        });
        atoms
    }

    /// The part with each power of `atom`, highest first. `None` if that gathers nothing, or everything.
    fn collected(&self, poly: &Poly, atom: AtomId) -> Option<Vec<Exact<'a>>> {
        let algebra = self.algebra;
        let groups = poly.group_by_atom(atom);
        if groups.len() == 1 || groups.len() == poly.len() {
            return None;
        }

        let mut parts = Vec::new();
        for group in groups.into_iter().rev() {
            parts.push(algebra.polynomial(group.coefficient) * algebra.monomial(group.monomial));
        }
        Some(parts)
    }

    /// The polynomial with 1 − sin² for cos², and 1 + sinh² for cosh², if that has fewer terms.
    fn with_sines(&self, poly: &Poly) -> Option<Expr> {
        let mut best = poly.clone();
        for degree in poly.degrees().iter() {
            if degree.exponent >= 2 * UNIT
                && let Atom::Call(function, angle) = self.algebra.atom(degree.base)
                && let Some(kind) = Trigonometry::of_cosine(function)
            {
                let sine = self.algebra.atom_id(Atom::Call(kind.sine(), angle)).ok()?;
                let sign = if kind == Trigonometry::Circular {
                    -1
                } else {
                    1
                };
                let square = Poly::binomial(1, sign, Monomial::of(sine, 2 * UNIT));

                let other = best.compose(degree.base, 2 * UNIT, &square, &Poly::one());
                if other.len() < best.len() {
                    best = other;
                }
            }
        }

        if best.len() == poly.len() {
            return None;
        }
        self.sum_of_terms(&best.terms)
    }

    fn sum_of_terms<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Option<Expr> {
        let mut written = Vec::new();
        for term in terms {
            let coefficient = Expr::number(term.coefficient.clone().into());
            written.push(self.monomial(&term.monomial)? * coefficient);
        }
        Some(tidy_sum(written))
    }

    fn monomial(&self, monomial: &Monomial) -> Option<Expr> {
        // Most are in symbols alone, and need none of the care that a product takes.
        let mut powers: Vec<_> = monomial.iter().collect();
        powers.sort_by_key(|power| !self.algebra.atom(power.base).is_plain_symbol());

        let mut factors = Vec::new();
        for power in powers {
            let Atom::Symbol(name) = self.algebra.atom(power.base) else {
                return self.product(self.algebra.unreduced(monomial.clone()));
            };
            factors.push(Expr::symbol(&name).pow(Expr::number(exponent_value(power.exponent))));
        }
        Some(Expr::product(factors))
    }
}
