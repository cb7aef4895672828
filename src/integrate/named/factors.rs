//! The factors of integrands. All the multiples of a function share one, so that like products are seen to be alike.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::scores::Written;
use crate::algebra::{Atom, Exact};
use crate::expr::Expr;
use crate::real::{Field, Rational};

#[derive(Default)]
pub(super) struct Factors<'a> {
    /// In the order in which they were met, which is their order in a product.
    met: IndexSet<Exact<'a>>,
    /// By a function without its content, the multiple of it that is shorter to write.
    shorter: FxHashMap<Exact<'a>, Exact<'a>>,
    trees: FxHashMap<Exact<'a>, Expr>,
}

impl<'a> Factors<'a> {
    /// `function` as what is free of `z`, times a factor.
    pub(super) fn split(&mut self, function: Exact<'a>, z: Exact<'a>) -> (Exact<'a>, Exact<'a>) {
        let one = function.ratio(1, 1);
        if !function.depends_on(&[z]) {
            return (function, one);
        }

        let bare = without_content(function, z);
        let factor = self.shorter.get(&bare).copied().unwrap_or(bare);
        let (content, factor) = match (function / factor).known() {
            Some(content) if !content.depends_on(&[z]) => (content, factor),
            _ => (one, function),
        };
        self.met.insert(factor);
        (content, factor)
    }

    /// The place of a factor that [`Factors::split`] gave.
    pub(super) fn serial(&self, factor: Exact<'a>) -> Option<usize> {
        self.met.get_index_of(&factor)
    }

    /// Makes `written` stand for all its multiples, if it is shorter than what does so far.
    pub(super) fn offer(&mut self, written: Written<'a>, z: Exact<'a>) {
        let bare = without_content(written.value, z);
        let present = self.shorter.get(&bare).copied().unwrap_or(bare);
        let is_shorter = |present: Expr| written.tree.length() < present.length();
        if self.tree(present).is_none_or(is_shorter) {
            self.shorter.insert(bare, written.value);
            self.trees.insert(written.value, written.tree);
        }
    }

    pub(super) fn tree(&self, factor: Exact<'a>) -> Option<Expr> {
        self.trees
            .get(&factor)
            .cloned()
            .or_else(|| factor.to_expr())
    }
}

/// `function` over its factors that are free of `z`. An irrational constant stays, and any number with it, since the
/// 1/√(2π) of a normal density is of no use in front of an integral. So does the eᵃ that the normal form splits from
/// exp(a + bz).
fn without_content<'a>(function: Exact<'a>, z: Exact<'a>) -> Exact<'a> {
    let algebra = function.algebra;
    let divided = || {
        let content = function.factor_free_of(z);
        let content = if has_exponential(function, z) {
            content / exponentials(content)?
        } else {
            content
        };

        let (number, mut primes) = content.primes()?;
        primes.retain(|(prime, _)| prime.is_constant());
        if primes.is_empty() {
            return (function / content).known();
        }

        let powers = primes
            .into_iter()
            .map(|(prime, power)| prime.abs().pow(algebra.number(power)));
        let magnitude = if number < Rational::ZERO {
            -number
        } else {
            number
        };
        (function / content * algebra.product(powers).scaled(&magnitude)).known()
    };
    divided().unwrap_or(function)
}

fn is_exponential(prime: &Exact<'_>) -> bool {
    matches!(prime.as_atom(), Some(Atom::Exp(_)))
}

/// Whether an exponential in `z` is a factor of `function`.
fn has_exponential<'a>(function: Exact<'a>, z: Exact<'a>) -> bool {
    let mut primes = function.primes().into_iter().flat_map(|(_, primes)| primes);
    primes.any(|(prime, _)| is_exponential(&prime) && prime.depends_on(&[z]))
}

/// The product of the exponentials among the factors of `value`.
fn exponentials(value: Exact<'_>) -> Option<Exact<'_>> {
    let algebra = value.algebra;
    let (_, mut primes) = value.primes()?;
    primes.retain(|(prime, _)| is_exponential(prime));
    Some(algebra.product(primes.into_iter().map(|(prime, power)| prime.pow(algebra.number(power)))))
}
