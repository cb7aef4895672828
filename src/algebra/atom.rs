//! Atoms: the symbols and function values that the normal form's polynomials are in, and their table.

use super::form::{Algebra, Exact, Id, UNKNOWN};
use super::poly::{AtomId, Monomial, UNIT};
use crate::expr::{Constant, Func, Name};
use crate::real::Rational;

/// What polynomials are in. A prime is a prime number, an atom or a table factor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atom<V> {
    Symbol(Name),
    Constant(Constant),
    /// The exponential of one term.
    Exp(V),
    /// The logarithm of a prime's magnitude.
    Log(V),
    /// A prime's magnitude, which occurs to fractional powers.
    Base(V),
    Call(Func, Vec<V>),
}

impl<V: Copy> Atom<V> {
    pub(super) fn map<W>(&self, change: impl Fn(V) -> W) -> Atom<W> {
        match self {
            Self::Symbol(name) => Atom::Symbol(name.clone()),
            Self::Constant(constant) => Atom::Constant(*constant),
            Self::Exp(x) => Atom::Exp(change(*x)),
            Self::Log(x) => Atom::Log(change(*x)),
            Self::Base(x) => Atom::Base(change(*x)),
            Self::Call(function, arguments) => {
                Atom::Call(*function, arguments.iter().map(|x| change(*x)).collect())
            }
        }
    }

    pub(crate) fn arguments(&self) -> &[V] {
        match self {
            Self::Symbol(_) | Self::Constant(_) => &[],
            Self::Exp(x) | Self::Log(x) | Self::Base(x) => std::slice::from_ref(x),
            Self::Call(_, arguments) => arguments,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct AtomInfo {
    /// The symbols that it depends on.
    pub symbols: Vec<AtomId>,
    /// A power of it that is replaced, and by what.
    pub relation: Option<(i32, Id)>,
    /// It lies between these, and reaches them at most on a set of measure zero.
    pub bounds: [Option<Rational>; 2],
}

impl Algebra {
    pub(super) fn atom_id(&self, atom: Atom<Exact<'_>>) -> Option<AtomId> {
        let atom = atom.map(|argument| argument.canonical().id);
        if let Some(known) = self.tables.borrow().atoms.get_index_of(&atom) {
            return Some(known as AtomId);
        }
        if atom.arguments().contains(&UNKNOWN) {
            return None;
        }
        let inner: Vec<AtomId> = atom
            .arguments()
            .iter()
            .flat_map(|id| self.exact(*id).atom_ids())
            .collect();
        let relation = self
            .relation(&atom.map(|id| self.exact(id)))
            .map(|(period, value)| (period, value.id));
        let bounds = self.bounds(&atom.map(|id| self.exact(id)));
        let mut tables = self.tables.borrow_mut();
        let mut symbols: Vec<AtomId> = inner
            .iter()
            .flat_map(|atom| tables.info[*atom as usize].symbols.clone())
            .collect();
        symbols.extend(matches!(atom, Atom::Symbol(_)).then_some(tables.atoms.len() as AtomId));
        symbols.sort_unstable();
        symbols.dedup();
        let (id, is_new) = tables.atoms.insert_full(atom);
        tables.info.extend(is_new.then_some(AtomInfo {
            symbols,
            relation,
            bounds,
        }));
        Some(id as AtomId)
    }

    pub(super) fn atom_power(&self, atom: Atom<Exact<'_>>, exponent: i32) -> Exact<'_> {
        self.atom_id(atom).map_or(self.unknown(), |id| {
            self.monomial(Monomial::of(id, exponent))
        })
    }

    pub(super) fn atom(&self, id: AtomId) -> Atom<Exact<'_>> {
        self.tables.borrow().atoms[id as usize].map(|id| self.exact(id))
    }

    pub(crate) fn symbol(&self, name: &str) -> Exact<'_> {
        self.atom_power(Atom::Symbol(name.into()), UNIT)
    }

    pub(super) fn has_atom(&self, atom: Atom<Exact<'_>>) -> bool {
        let atom = atom.map(|argument| argument.canonical().id);
        self.tables.borrow().atoms.contains(&atom)
    }

    pub(super) fn count_calls(&self, function: Func) -> usize {
        self.tables
            .borrow()
            .atoms
            .iter()
            .filter(|atom| matches!(atom, Atom::Call(own, _) if *own == function))
            .count()
    }

    pub(crate) fn has_symbol(&self, name: &str) -> bool {
        self.tables
            .borrow()
            .atoms
            .contains(&Atom::Symbol(name.into()))
    }

    pub(crate) fn constant(&self, constant: Constant) -> Exact<'_> {
        if constant == Constant::Infinity {
            self.unknown()
        } else {
            self.atom_power(Atom::Constant(constant), UNIT)
        }
    }
}
