//! Atoms: the symbols and function values that the normal form's polynomials are in.

use std::cmp::Ordering;

use super::form::Id;
use super::poly::AtomId;
use crate::expr::{Constant, Expr, Func, Name};
use crate::real::Rational;

/// An unknown of the polynomials, with arguments of the type `V`.
///
/// Here and throughout the algebra, a *prime* is a prime number, an atom, or a polynomial in the table of factors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atom<V> {
    Symbol(Name),
    Constant(Constant),
    /// The exponential of one term.
    Exp(V),
    /// The logarithm of a prime's magnitude.
    Log(V),
    /// |p| for a prime p, as the base of a fractional power: √2 is `Base(2)` to the power ½. Whole powers are taken
    /// out.
    Base(V),
    Call(Func, Vec<V>),
    /// An integral, a sum or a root, with its symbols.
    Binder(Expr, Vec<V>),
}

impl<V: Copy> Atom<V> {
    pub(super) fn map<W>(&self, change: impl Fn(V) -> W) -> Atom<W> {
        match self {
            Self::Symbol(name) => Atom::Symbol(name.clone()),
            Self::Constant(constant) => Atom::Constant(*constant),
            Self::Exp(x) => Atom::Exp(change(*x)),
            Self::Log(x) => Atom::Log(change(*x)),
            Self::Base(x) => Atom::Base(change(*x)),
            Self::Binder(tree, symbols) => {
                Atom::Binder(tree.clone(), symbols.iter().map(|x| change(*x)).collect())
            }
            Self::Call(function, arguments) => {
                Atom::Call(*function, arguments.iter().map(|x| change(*x)).collect())
            }
        }
    }

    pub(crate) fn arguments(&self) -> &[V] {
        match self {
            Self::Symbol(_) | Self::Constant(_) => &[],
            Self::Exp(x) | Self::Log(x) | Self::Base(x) => std::slice::from_ref(x),
            Self::Call(_, arguments) | Self::Binder(_, arguments) => arguments,
        }
    }

    pub(super) fn is_symbol(&self) -> bool {
        matches!(self, Self::Symbol(_))
    }

    /// Whether it is written as a name. A symbol that begins with `@` stands in for a function or a sum.
    pub(super) fn is_plain_symbol(&self) -> bool {
        matches!(self, Self::Symbol(name) if !name.starts_with('@'))
    }
}

/// What is known of an atom.
pub(super) struct AtomInfo {
    /// The symbols that it depends on, in increasing order.
    pub symbols: Vec<AtomId>,
    pub relation: Option<Relation>,
    pub bounds: Bounds,
}

/// A power of an atom that is always replaced, as sin² is by 1 − cos².
#[derive(Clone, Copy)]
pub(super) struct Relation {
    /// The power that is replaced, in fixed point: 2 × `UNIT` for sin².
    pub exponent: i32,
    /// What replaces it.
    pub value: Id,
}

/// An atom lies between these, and reaches them at most on a set of measure zero.
#[derive(Clone, Default)]
pub(super) struct Bounds {
    pub low: Option<Rational>,
    pub high: Option<Rational>,
}

impl Bounds {
    pub(super) fn above(low: i8) -> Self {
        Self {
            low: Some(low.into()),
            high: None,
        }
    }

    pub(super) fn below(high: i8) -> Self {
        Self {
            low: None,
            high: Some(high.into()),
        }
    }

    pub(super) fn between(low: i8, high: i8) -> Self {
        Self {
            low: Some(low.into()),
            high: Some(high.into()),
        }
    }

    /// The sign of all that lies strictly between them.
    pub(super) fn sign(&self) -> Option<Ordering> {
        if self.low.as_ref().is_some_and(|low| *low >= Rational::ZERO) {
            Some(Ordering::Greater)
        } else if self
            .high
            .as_ref()
            .is_some_and(|high| *high <= Rational::ZERO)
        {
            Some(Ordering::Less)
        } else {
            None
        }
    }

    /// Takes each of the other's bounds that is tighter.
    pub(super) fn narrow(&mut self, other: Self) {
        self.low = self.low.take().max(other.low);
        self.high = [self.high.take(), other.high].into_iter().flatten().min();
    }
}
