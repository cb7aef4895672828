//! Putting values for symbols.

use rustc_hash::FxHashMap;

use super::atom::Atom;
use super::exact::{Algebra, Exact, symbol_ids};
use super::poly::{AtomId, Monomial, Poly, Power, UNIT, exponent_value};
use crate::real::Field;

impl Exact<'_> {
    /// Puts `values` for `symbols`, all at once.
    pub(crate) fn substitute(self, symbols: &[Self], values: &[Self]) -> Self {
        let mut substitution = Substitution {
            algebra: self.algebra,
            symbols: symbol_ids(symbols),
            values: symbols
                .iter()
                .copied()
                .zip(values.iter().copied())
                .collect(),
            powers: FxHashMap::default(),
        };
        substitution.value(self)
    }

    /// Puts `value` for one symbol.
    pub(crate) fn at(self, symbol: Self, value: Self) -> Self {
        self.substitute(&[symbol], &[value])
    }
}

struct Substitution<'a> {
    algebra: &'a Algebra,
    symbols: Vec<AtomId>,
    /// What each value has become, beginning with the symbols.
    values: FxHashMap<Exact<'a>, Exact<'a>>,
    /// What each power of an atom has become.
    powers: FxHashMap<Power, Exact<'a>>,
}

impl<'a> Substitution<'a> {
    fn changes(&self, atom: AtomId) -> bool {
        self.algebra.atom_depends_on(atom, &self.symbols)
    }

    fn value(&mut self, value: Exact<'a>) -> Exact<'a> {
        if let Some(known) = self.values.get(&value) {
            return *known;
        }
        if !value.is_known() || !value.depends_on_ids(&self.symbols) {
            return value;
        }

        let algebra = self.algebra;
        let form = value.form();
        let mut factors = Vec::new();
        for power in form.factors.iter() {
            factors.push(self.poly(&algebra.factor(power.base)).powi(power.exponent));
        }

        let product =
            self.monomial(&form.monomial) * self.poly(&form.poly) * algebra.product(factors);
        let result = product.scaled(&form.number);
        self.values.insert(value, result);
        result
    }

    fn poly(&mut self, poly: &Poly) -> Exact<'a> {
        let algebra = self.algebra;
        let groups = poly.group_by(|atom| self.changes(atom)).into_iter();
        algebra.sum(
            groups.map(|group| {
                self.monomial(&group.monomial) * algebra.polynomial(group.coefficient)
            }),
        )
    }

    fn monomial(&mut self, monomial: &Monomial) -> Exact<'a> {
        let algebra = self.algebra;
        let fixed = monomial.filter(|atom| !self.changes(atom));
        let changing = monomial.over(&fixed);
        algebra.product(changing.iter().map(|power| self.power(power))) * algebra.monomial(fixed)
    }

    /// What one power of an atom becomes. The atom is rebuilt from its new arguments, and so is reduced afresh.
    fn power(&mut self, power: Power) -> Exact<'a> {
        if let Some(known) = self.powers.get(&power) {
            return *known;
        }

        let algebra = self.algebra;
        let exponent = algebra.number(exponent_value(power.exponent));
        let result = match algebra.atom(power.base) {
            Atom::Exp(term) => self.exponential(term, exponent),
            Atom::Base(prime) => self.value(prime).abs().pow(exponent),
            _ if power.exponent != UNIT => {
                let first = Power {
                    exponent: UNIT,
                    ..power
                };
                self.power(first).pow(exponent)
            }
            Atom::Log(prime) => self.value(prime).log(),
            Atom::Call(function, arguments) => {
                let arguments: Vec<Exact<'a>> = arguments.iter().map(|x| self.value(*x)).collect();
                algebra.call(function, &arguments)
            }
            Atom::Binder(tree, symbols) => {
                let values: Vec<Exact<'a>> = symbols.iter().map(|x| self.value(*x)).collect();
                algebra.binder_at(&tree, &values)
            }
            Atom::Symbol(_) | Atom::Constant(_) => self.value(algebra.atom_value(power.base)),
        };
        self.powers.insert(power, result);
        result
    }

    /// What exp(`term` × `multiple`) becomes.
    fn exponential(&mut self, term: Exact<'a>, multiple: Exact<'a>) -> Exact<'a> {
        let algebra = self.algebra;

        // It may stand for a power of something that becomes zero, which has no logarithm to go through.
        for power in term.form().monomial.iter() {
            if power.exponent == UNIT
                && let Atom::Log(base) = algebra.atom(power.base)
                && self.value(base).is_zero()
            {
                return algebra
                    .number(0)
                    .pow(self.value(term / base.log()) * multiple);
            }
        }
        (self.value(term) * multiple).exp()
    }
}
