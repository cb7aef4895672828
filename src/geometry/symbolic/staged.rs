//! Arithmetic in which every sum gets a name, so that nothing is ever multiplied out.

use std::cell::RefCell;
use std::convert::identity;

use indexmap::IndexSet;

use crate::algebra::{Algebra, Exact};
use crate::budget;
use crate::expr::Expr;
use crate::real::{Field, arithmetic};

/// The expanded form is followed alongside while it has up to this many terms, in case much of it cancels.
const MAX_FOLLOWED_WEIGHT: usize = 16;
/// The operations on terms for one step of that.
const FOLLOWING_WORK: i64 = 1500;
/// A sum whose expanded form has up to this many terms is defined by that form.
const SIMPLE_WEIGHT: usize = 5;

/// The most names. A table of more could be neither read nor verified in good time.
const MAX_NAMES: u64 = 6000;

/// What a name stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Meaning<'a> {
    /// In the model's symbols and earlier names. None is a multiple of another.
    Value(Exact<'a>),
    /// In the model's symbols.
    Tree(Expr),
}

/// The names that have been given.
pub(super) struct Stages<'a> {
    pub algebra: &'a Algebra,
    prefix: String,
    meanings: RefCell<IndexSet<Meaning<'a>>>,
}

/// A value in the names of some [`Stages`].
#[derive(Clone, Copy)]
pub(super) struct Staged<'s, 'a> {
    stages: &'s Stages<'a>,
    /// One term: a product of names, symbols and functions.
    pub term: Exact<'a>,
    /// The same with no names, or else unknown.
    expanded: Exact<'a>,
}

impl<'a> Stages<'a> {
    /// Each name will be `prefix` and a number.
    pub(super) fn new(algebra: &'a Algebra, prefix: String) -> Self {
        Self {
            algebra,
            prefix,
            meanings: RefCell::default(),
        }
    }

    pub(super) fn staged(&self, value: Exact<'a>) -> Staged<'_, 'a> {
        Staged {
            stages: self,
            term: self.as_one_term(value),
            expanded: self.followed(|| value),
        }
    }

    /// `tree` as a name, whatever is in it.
    pub(super) fn of_tree(&self, tree: &Expr) -> Staged<'_, 'a> {
        let (number, rest) = match tree.factors() {
            [_] if tree.children().is_empty() => return self.staged(self.algebra.import(tree)),
            [number, rest @ ..] if number.as_number().is_some() => {
                (number.clone(), Expr::product(rest.to_vec()))
            }
            _ => (1.into(), tree.clone()),
        };
        Staged {
            stages: self,
            term: self.algebra.import(&number) * self.symbol_for(Meaning::Tree(rest)),
            expanded: self.algebra.unknown(),
        }
    }

    /// What `name` stands for, if it is one of these.
    pub(super) fn meaning(&self, name: &str) -> Option<Meaning<'a>> {
        let index = name.strip_prefix(&self.prefix)?.parse().ok()?;
        self.meanings.borrow().get_index(index).cloned()
    }

    fn symbol_for(&self, meaning: Meaning<'a>) -> Exact<'a> {
        let (index, _) = self.meanings.borrow_mut().insert_full(meaning);
        if index as u64 >= budget::scaled(MAX_NAMES) {
            return self.algebra.give_up();
        }
        self.algebra.symbol(&format!("{}{index}", self.prefix))
    }

    /// Powers of symbols stay outside the name, so that a scale cancels where it can.
    fn as_one_term(&self, value: Exact<'a>) -> Exact<'a> {
        if value.weight() <= 1 {
            return value;
        }

        let (scale, rest) = value.split_scale();
        if !rest.is_known() {
            return rest;
        }
        scale * self.symbol_for(Meaning::Value(rest))
    }

    fn followed(&self, compute: impl FnOnce() -> Exact<'a>) -> Exact<'a> {
        let value = self.algebra.within(FOLLOWING_WORK, compute);
        if value.weight() <= MAX_FOLLOWED_WEIGHT {
            value
        } else {
            self.algebra.unknown()
        }
    }
}

impl Staged<'_, '_> {
    fn plus(self, other: &Self) -> Self {
        self.total([self, *other].into_iter())
    }

    fn minus(self, other: &Self) -> Self {
        self.plus(&-*other)
    }

    fn times(self, other: &Self) -> Self {
        Self {
            term: self.term * other.term,
            expanded: self.stages.followed(|| self.expanded * other.expanded),
            ..self
        }
    }

    fn over(self, other: &Self) -> Self {
        Self {
            term: self.term / other.term,
            expanded: self.stages.followed(|| self.expanded / other.expanded),
            ..self
        }
    }
}

arithmetic!(['s] Staged<'s, 'a>, Staged<'s, 'a>, identity);
arithmetic!(['s] Staged<'s, 'a>, &Staged<'s, 'a>, Clone::clone);

impl std::ops::Neg for Staged<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            term: -self.term,
            expanded: -self.expanded,
            ..self
        }
    }
}

impl Field for Staged<'_, '_> {
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        self.stages.staged(self.term.ratio(numerator, denominator))
    }

    fn is_zero(&self) -> bool {
        self.term.is_zero()
    }

    fn total(&self, terms: impl Iterator<Item = Self>) -> Self {
        let stages = self.stages;
        let algebra = stages.algebra;
        let terms: Vec<Self> = terms.filter(|term| !term.is_zero()).collect();
        if let [only] = terms[..] {
            return only;
        }

        let expanded = stages.followed(|| algebra.sum(terms.iter().map(|own| own.expanded)));
        if expanded.is_known() && expanded.weight() <= SIMPLE_WEIGHT {
            return stages.staged(expanded);
        }
        Self {
            stages,
            term: stages.as_one_term(algebra.sum(terms.iter().map(|own| own.term))),
            expanded,
        }
    }
}
