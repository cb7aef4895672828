//! The little algebra that scales need: like terms and like factors are put together, and nothing is multiplied out.

use indexmap::IndexMap;

use crate::expr::{Expr, Func, Node};
use crate::real::Rational;

/// A sum, as the number that multiplies each of its terms. None of those is zero.
pub(super) type Terms = IndexMap<Expr, Rational>;

/// Sums inside multiples of sums are opened to this depth, which keeps the work small where they are shared.
const MAX_OPENED_DEPTH: usize = 4;

pub(super) fn terms(sum: &Expr) -> Terms {
    let mut terms = Terms::new();
    add_terms(sum, &Rational::ONE, MAX_OPENED_DEPTH, &mut terms);
    terms.retain(|_, coefficient| !coefficient.is_zero());
    terms
}

fn add_terms(sum: &Expr, multiple: &Rational, depth: usize, terms: &mut Terms) {
    for term in sum.terms() {
        let (coefficient, rest) = match term.factors() {
            [first, rest @ ..] if let Some(number) = first.as_number() => {
                (number * multiple, Expr::product(rest.to_vec()))
            }
            _ => (multiple.clone(), term.clone()),
        };

        if rest.terms().len() > 1 && depth > 0 {
            add_terms(&rest, &coefficient, depth - 1, terms);
        } else {
            *terms.entry(rest).or_insert(Rational::ZERO) += coefficient;
        }
    }
}

pub(super) fn total(terms: Terms) -> Expr {
    let multiple = |(term, coefficient): (Expr, Rational)| Expr::number(coefficient) * term;
    Expr::sum(terms.into_iter().map(multiple))
}

/// `sum` with its like terms added up.
pub(super) fn collected(sum: &Expr) -> Expr {
    total(terms(sum))
}

/// A factor as a base and a whole exponent.
pub(super) fn as_power(factor: &Expr) -> (&Expr, i32) {
    match factor.node() {
        Node::Power([base, exponent])
            if let Some(whole) = exponent.as_integer()
                && let Ok(whole) = i16::try_from(whole) =>
        {
            (base, whole.into())
        }
        _ => (factor, 1),
    }
}

/// `product` to a whole power, with each base once.
pub(super) fn raised(product: &Expr, exponent: i64) -> Expr {
    // A division by zero must stay visible.
    if product.factors().contains(&Expr::undefined()) {
        return Expr::undefined();
    }

    let mut powers: IndexMap<&Expr, i64> = IndexMap::new();
    for (base, power) in product.factors().iter().map(as_power) {
        *powers.entry(base).or_default() += i64::from(power);
    }
    let power = |(base, power): (&Expr, i64)| base.pow(Expr::from(power) * Expr::from(exponent));
    Expr::product(powers.into_iter().map(power))
}

/// |`value`|, which is the same tree for a value and its negative.
pub(super) fn size(value: &Expr) -> Expr {
    let unsigned = if value.looks_negative() {
        -value
    } else {
        value.clone()
    };
    match unsigned.as_number() {
        Some(_) => unsigned,
        None => unsigned.apply(Func::Abs),
    }
}
