//! The factors of integrands. All the multiples of a function share one, so that like products are seen to be alike.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::scores::Written;
use crate::algebra::Exact;
use crate::expr::Expr;
use crate::real::Field;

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

/// `function` over its factors that are polynomials in the parameters, and over its number.
///
/// Others are of no use in front of an integral: the 1/√(2π) of a normal density, which keeps the number with it, a
/// normaliser's Γ, or the eᵃ that the normal form splits from exp(a + bz).
fn without_content<'a>(function: Exact<'a>, z: Exact<'a>) -> Exact<'a> {
    let algebra = function.algebra;
    let divided = || {
        let (number, primes) = function.factor_free_of(z).primes()?;
        let has_constant = primes.iter().any(|(prime, _)| prime.is_constant());
        let number = if has_constant {
            algebra.number(number).signum()
        } else {
            algebra.number(number)
        };

        let polynomials = primes
            .into_iter()
            .filter(|(prime, _)| is_polynomial(*prime));
        let powers = polynomials.map(|(prime, power)| prime.pow(algebra.number(power)));
        (function / algebra.product(powers) / number)
            .factored()
            .known()
    };
    divided().unwrap_or(function)
}

fn is_polynomial(value: Exact<'_>) -> bool {
    let has_degree = |tree: Expr| tree.degree(&tree.symbols()).is_some() && !tree.calls(|_| true);
    !value.is_constant() && value.to_plain_expr().is_some_and(has_degree)
}
