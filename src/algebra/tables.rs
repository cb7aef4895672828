//! All that an algebra remembers.

use std::cmp::Ordering;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::atom::{Atom, AtomInfo};
use super::form::{Form, Id};
use super::poly::{AtomId, Monomial, Poly};
use crate::expr::{Expr, Func};

/// An operation whose result is remembered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    /// With the lower id first.
    Add(Id, Id),
    Mul(Id, Id),
    Derivative {
        of: Id,
        symbol: Id,
    },
    /// Over the range of a bound symbol.
    Binder {
        symbol: Id,
        body: Id,
    },
    Exp(Id),
    Log(Id),
    Factor(Id),
    Canonical(Id),
}

/// Something that has been written as a tree.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Written {
    /// In its shortest form.
    Value(Id),
    /// As a sum, with no attempt to factor it.
    Polynomial(Id),
}

#[derive(Default)]
pub(super) struct Tables {
    /// Every form so far, each once, at the place that its `Id` gives.
    pub forms: IndexSet<Rc<Form>, FxBuildHasher>,
    pub results: FxHashMap<Operation, Id>,

    /// The order in which atoms are met is their order in monomials, and so in printed formulas.
    pub atoms: IndexSet<Atom<Id>, FxBuildHasher>,
    pub atom_infos: Vec<AtomInfo>,

    /// Primitive polynomials that could not be split.
    pub factors: IndexSet<Rc<Poly>, FxBuildHasher>,
    /// Each factor's degree in each atom.
    pub factor_degrees: Vec<Monomial>,

    /// Polynomials that are assumed positive.
    pub facts: Vec<Poly>,
    /// The primes of what is assumed positive, or not zero.
    pub non_zero: FxHashSet<Id>,
    /// The primes that may be zero on a closed end of a range, as p may for `p >= 0`, though p > 0 is what is assumed.
    pub edges: Vec<Id>,
    /// The sign almost everywhere of each polynomial that was asked about, or `None` if no proof was found.
    pub signs: FxHashMap<Rc<Poly>, Option<Ordering>>,

    /// For arguments of Γ that differ by whole numbers: how far above the key lies the one that stands for them.
    pub representative_offsets: FxHashMap<Id, i32>,
    /// Likewise for the orders of each Bessel function: the lower of the two that stand for them.
    pub bessel_bases: FxHashMap<(Func, Id), i32>,
    /// Symbols whose hyperbolic functions are written with exponentials.
    pub exponential_symbols: Vec<AtomId>,
    /// Symbols whose special and hyperbolic functions stay as they were typed.
    pub whole_call_symbols: Vec<AtomId>,
    /// Symbols that are summed over, so that each single value counts.
    pub discrete_symbols: Vec<AtomId>,

    /// The short trees that a search has found.
    pub written: FxHashMap<Written, Expr>,
    /// The forms that they passed over, if those are wanted.
    pub runners_up: Option<Vec<Expr>>,
    /// How many terms those searches have looked at.
    pub terms_searched: u64,
}

impl Tables {
    pub(super) fn info(&self, atom: AtomId) -> &AtomInfo {
        &self.atom_infos[atom as usize]
    }
}
