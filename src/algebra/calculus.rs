//! Derivatives, substitution, limits, and taking a value apart by what it depends on.

use rustc_hash::FxHashMap;

use super::atom::Atom;
use super::elementary::exponent_value;
use super::form::{Algebra, Exact, Form, Operation};
use super::poly::{AtomId, Monomial, Poly, UNIT};
use crate::expr::Func;
use crate::real::{Field, Rational};

fn ids(symbols: &[Exact<'_>]) -> Vec<AtomId> {
    symbols
        .iter()
        .filter_map(|symbol| symbol.as_atom_id())
        .collect()
}

impl Algebra {
    fn atom_depends(&self, atom: AtomId, symbols: &[AtomId]) -> bool {
        self.tables.borrow().info[atom as usize]
            .symbols
            .iter()
            .any(|symbol| symbols.contains(symbol))
    }

    fn poly_depends(&self, poly: &Poly, symbols: &[AtomId]) -> bool {
        poly.degrees()
            .0
            .iter()
            .any(|power| self.atom_depends(power.0, symbols))
    }

    /// The derivative of an atom, over the atom.
    fn growth_rate<'a>(&'a self, id: AtomId, symbol: Exact<'a>) -> Exact<'a> {
        let itself = || {
            self.intern(Form {
                monomial: Monomial::of(id, UNIT),
                ..self.plain(Rational::ONE)
            })
        };
        match self.atom(id) {
            Atom::Exp(exponent) => exponent.derivative(symbol),
            Atom::Base(prime) => prime.derivative(symbol) / prime,
            _ => {
                self.remembered((Operation::Derivative, itself().id, symbol.id), || {
                    self.atom_derivative(id, symbol)
                }) / itself()
            }
        }
    }

    fn atom_derivative<'a>(&'a self, id: AtomId, symbol: Exact<'a>) -> Exact<'a> {
        match self.atom(id) {
            Atom::Log(prime) => prime.derivative(symbol) / prime,
            Atom::Call(Func::If(comparison), parts) => self.select(
                comparison,
                parts[0],
                parts[2].derivative(symbol),
                parts[3].derivative(symbol),
            ),
            Atom::Call(Func::Zeta, parts) => {
                self.call_atom(Func::ZetaDerivative, &[self.number(1), parts[0]])
                    * parts[0].derivative(symbol)
            }
            Atom::Call(function, arguments) => match arguments.split_last() {
                Some((x, shapes)) if !shapes.iter().any(|shape| shape.depends_on(&[symbol])) => {
                    let (names, placeholders) = Self::placeholders(arguments.len());
                    self.import_with(&function.derivative(&placeholders), &names, &arguments)
                        * x.derivative(symbol)
                }
                _ => self.unknown(),
            },
            _ => self.number(1),
        }
    }

    /// The derivative of `frame`'s monomial times `poly`, times the rest of `frame`.
    fn poly_derivative<'a>(
        &'a self,
        frame: &Form,
        poly: &Poly,
        symbol: Exact<'a>,
    ) -> Vec<Exact<'a>> {
        let whole = Poly(poly.scaled(&frame.monomial, &1.into()).collect());
        let frame = Form {
            number: &frame.number / Rational::from(UNIT),
            monomial: Monomial::default(),
            ..frame.clone()
        };
        let atoms = whole
            .degrees()
            .0
            .into_iter()
            .map(|power| power.0)
            .filter(|atom| self.atom_depends(*atom, &ids(&[symbol])));
        atoms
            .map(|atom| {
                self.assemble(frame.clone(), whole.weighted_by(atom))
                    * self.growth_rate(atom, symbol)
            })
            .collect()
    }
}

impl<'a> Exact<'a> {
    pub(super) fn depends_on_ids(self, symbols: &[AtomId]) -> bool {
        self.atom_ids()
            .iter()
            .any(|atom| self.algebra.atom_depends(*atom, symbols))
    }

    pub(crate) fn depends_on(self, symbols: &[Self]) -> bool {
        self.depends_on_ids(&ids(symbols))
    }

    pub(crate) fn is_constant(self) -> bool {
        self.is_known()
            && self.atom_ids().iter().all(|atom| {
                self.algebra.tables.borrow().info[*atom as usize]
                    .symbols
                    .is_empty()
            })
    }

    /// The atoms and table factors in it, at any depth, that depend on `symbol`. Inner ones come later.
    pub(crate) fn parts_in(self, symbol: Self) -> Vec<Self> {
        let (algebra, symbols) = (self.algebra, ids(&[symbol]));
        let (mut parts, mut pending): (Vec<Self>, _) =
            (Vec::new(), std::collections::VecDeque::from([self]));
        while let Some(value) = pending.pop_front() {
            let bare = |monomial: Monomial, factors: Monomial| {
                algebra.intern(Form {
                    monomial,
                    factors,
                    ..algebra.plain(Rational::ONE)
                })
            };
            let value = value.factored();
            let factors = value
                .form()
                .factors
                .0
                .iter()
                .map(|power| bare(Monomial::default(), Monomial::of(power.0, 1)))
                .collect::<Vec<_>>();
            let atoms = value
                .atom_ids()
                .into_iter()
                .map(|atom| bare(Monomial::of(atom, UNIT), Monomial::default()));
            for part in atoms
                .chain(factors)
                .filter(|part| part.depends_on_ids(&symbols))
            {
                if !parts.contains(&part) {
                    parts.push(part);
                    pending.extend(part.as_atom().iter().flat_map(Atom::arguments));
                }
            }
        }
        parts
    }

    pub(crate) fn derivative(self, symbol: Self) -> Self {
        let algebra = self.algebra;
        match self.as_atom_id() {
            _ if !self.is_known() => self,
            _ if !self.depends_on(&[symbol]) => algebra.number(0),
            Some(atom) if !matches!(algebra.atom(atom), Atom::Exp(_) | Atom::Base(_)) => algebra
                .remembered((Operation::Derivative, self.id, symbol.id), || {
                    algebra.atom_derivative(atom, symbol)
                }),
            _ => algebra.remembered((Operation::Derivative, self.id, symbol.id), || {
                let form = self.form();
                let mut terms = algebra.poly_derivative(&form, &form.poly, symbol);
                for (index, power) in &form.factors.0 {
                    let slope = algebra.sum(algebra.poly_derivative(
                        &algebra.plain((*power).into()),
                        &algebra.factor(*index),
                        symbol,
                    ));
                    if !slope.is_zero() {
                        terms.push(
                            algebra.intern(Form {
                                factors: form.factors.over(&Monomial::of(*index, 1)),
                                ..(*form).clone()
                            }) * slope,
                        );
                    }
                }
                algebra.sum(terms)
            }),
        }
    }

    /// Puts `values` for `symbols`, all at once.
    pub(crate) fn substitute(self, symbols: &[Self], values: &[Self]) -> Self {
        let known = symbols
            .iter()
            .copied()
            .zip(values.iter().copied())
            .collect();
        Substitution {
            symbols: ids(symbols),
            known,
            powers: FxHashMap::default(),
        }
        .value(self)
    }

    pub(crate) fn at(self, symbol: Self, value: Self) -> Self {
        self.substitute(&[symbol], &[value])
    }

    /// The limit as `symbol` tends to zero, where it has at worst a removable pole.
    pub(crate) fn limit_at_zero(self, symbol: Self) -> Self {
        let zero = self.algebra.number(0);
        let order = ids(&[symbol]).first().map_or(0, |atom| {
            (-self.form().monomial.exponent(*atom) / UNIT).max(0)
        });
        let mut regular = self * symbol.powi(order);
        for k in 1..=order {
            if !regular.at(symbol, zero).is_zero() {
                return self.algebra.unknown();
            }
            regular = regular.derivative(symbol) / k;
        }
        regular.at(symbol, zero)
    }

    /// Writes it as a sum of products: of a part in `symbols`, with at most one term above the line, and of a
    /// coefficient free of them. With `expands` false, powers of sums above the line are left whole.
    pub(crate) fn collect(self, symbols: &[Self], expands: bool) -> Option<Vec<(Self, Self)>> {
        let (algebra, symbols, form) = (self.algebra, ids(symbols), self.known()?.form());
        if self.is_zero() {
            return Some(Vec::new());
        }
        let varies = |atom: AtomId| algebra.atom_depends(atom, &symbols);
        let varying = form
            .factors
            .filter(|index| algebra.poly_depends(&algebra.factor(index), &symbols));
        let kept = if expands {
            varying.merge(&Monomial::default(), i32::min)
        } else {
            varying.clone()
        };
        let poly = algebra.expand(form.poly.clone(), &varying.over(&kept))?;
        let fixed = Form {
            monomial: form.monomial.filter(|atom| !varies(atom)),
            factors: form.factors.over(&varying),
            ..(*form).clone()
        };
        let pair = |(monomial, coefficient): (Monomial, Poly)| {
            let part = algebra.monomial(monomial.times(&form.monomial.filter(varies)))
                * algebra.intern(Form {
                    factors: kept.clone(),
                    ..algebra.plain(Rational::ONE)
                });
            part.known()
                .zip(algebra.assemble(fixed.clone(), coefficient).known())
        };
        poly.collect(varies).into_iter().map(pair).collect()
    }

    /// Its coefficients, lowest first, if it is a polynomial in `symbol`.
    pub(crate) fn coefficients(self, symbol: Self) -> Option<Vec<Self>> {
        let mut coefficients = Vec::new();
        for (part, coefficient) in self.collect(&[symbol], true)? {
            let exponent = part.form().monomial.exponent(symbol.as_atom_id()?) / UNIT;
            if !(0..=64).contains(&exponent) || part != symbol.powi(exponent) {
                return None;
            }
            coefficients.resize(
                coefficients.len().max(exponent as usize + 1),
                self.algebra.number(0),
            );
            coefficients[exponent as usize] = coefficient;
        }
        Some(coefficients)
    }
}

struct Substitution<'a> {
    symbols: Vec<AtomId>,
    known: FxHashMap<Exact<'a>, Exact<'a>>,
    powers: FxHashMap<(AtomId, i32), Exact<'a>>,
}

impl<'a> Substitution<'a> {
    fn value(&mut self, value: Exact<'a>) -> Exact<'a> {
        if let Some(known) = self.known.get(&value) {
            return *known;
        }
        if !value.is_known() || !value.depends_on_ids(&self.symbols) {
            return value;
        }
        let (algebra, form) = (value.algebra, value.form());
        let factors: Vec<Exact<'a>> = form
            .factors
            .0
            .iter()
            .map(|(index, power)| self.poly(algebra, &algebra.factor(*index)).powi(*power))
            .collect();
        let result = (self.monomial(algebra, &form.monomial)
            * self.poly(algebra, &form.poly)
            * algebra.product(factors))
        .scaled(&form.number);
        self.known.insert(value, result);
        result
    }

    fn poly(&mut self, algebra: &'a Algebra, poly: &Poly) -> Exact<'a> {
        let groups = poly.collect(|atom| algebra.atom_depends(atom, &self.symbols));
        algebra.sum(
            groups.into_iter().map(|(monomial, rest)| {
                self.monomial(algebra, &monomial) * algebra.polynomial(rest)
            }),
        )
    }

    fn monomial(&mut self, algebra: &'a Algebra, monomial: &Monomial) -> Exact<'a> {
        let fixed = monomial.filter(|atom| !algebra.atom_depends(atom, &self.symbols));
        algebra.product(
            monomial
                .over(&fixed)
                .0
                .iter()
                .map(|(atom, exponent)| self.power(algebra, *atom, *exponent)),
        ) * algebra.monomial(fixed)
    }

    fn power(&mut self, algebra: &'a Algebra, atom: AtomId, exponent: i32) -> Exact<'a> {
        if let Some(known) = self.powers.get(&(atom, exponent)) {
            return *known;
        }
        let power = algebra.number(exponent_value(exponent));
        let result = match algebra.atom(atom) {
            Atom::Exp(term) => match term.form().monomial.0.iter().find_map(|power| {
                match algebra.atom(power.0) {
                    // A power of something that becomes zero has no logarithm to go through.
                    Atom::Log(base) if power.1 == UNIT && self.value(base).is_zero() => Some(base),
                    _ => None,
                }
            }) {
                Some(base) => algebra.number(0).pow(self.value(term / base.log()) * power),
                None => (self.value(term) * power).exp(),
            },
            Atom::Base(prime) => self.value(prime).abs().pow(power),
            _ if exponent != UNIT => self.power(algebra, atom, UNIT).pow(power),
            Atom::Log(prime) => self.value(prime).log(),
            Atom::Call(function, arguments) => algebra.call(
                function,
                &arguments.iter().map(|x| self.value(*x)).collect::<Vec<_>>(),
            ),
            _ => self.value(algebra.monomial(Monomial::of(atom, UNIT))),
        };
        self.powers.insert((atom, exponent), result);
        result
    }
}
