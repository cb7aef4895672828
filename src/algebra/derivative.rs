//! Derivatives, and limits by Taylor's theorem.

use dashu_int::IBig;

use super::atom::Atom;
use super::exact::{Algebra, Exact, symbol_ids};
use super::form::Form;
use super::poly::{AtomId, Monomial, Poly, UNIT};
use super::tables::Operation;
use crate::expr::{Expr, Func};
use crate::real::{Field, Rational};

impl Algebra {
    /// The derivative of an atom, over the atom.
    fn logarithmic_derivative<'a>(&'a self, atom: AtomId, symbol: Exact<'a>) -> Exact<'a> {
        match self.atom(atom) {
            Atom::Exp(exponent) => exponent.derivative(symbol),
            Atom::Base(prime) => prime.derivative(symbol) / prime,
            _ => self.atom_derivative(atom, symbol) / self.atom_value(atom),
        }
    }

    /// The derivative of an atom that depends on `symbol`.
    fn atom_derivative<'a>(&'a self, atom: AtomId, symbol: Exact<'a>) -> Exact<'a> {
        let itself = self.atom_value(atom);
        let operation = Operation::Derivative {
            of: itself.id,
            symbol: symbol.id,
        };

        self.remembered(operation, || match self.atom(atom) {
            Atom::Symbol(_) => self.number(1),
            Atom::Constant(_) => self.number(0),
            Atom::Exp(_) | Atom::Base(_) => itself.product_rule(symbol),
            Atom::Log(prime) => prime.derivative(symbol) / prime,
            Atom::Binder(tree, _) => self.binder_derivative(&tree, symbol),
            Atom::Call(function, arguments) => self.chain_rule(function, &arguments, symbol),
        })
    }

    /// The derivative of a call in `symbol`.
    fn chain_rule<'a>(
        &'a self,
        function: Func,
        arguments: &[Exact<'a>],
        symbol: Exact<'a>,
    ) -> Exact<'a> {
        match (function, arguments) {
            (Func::If(comparison), [test, _, yes, no]) => self.select(
                comparison,
                *test,
                yes.derivative(symbol),
                no.derivative(symbol),
            ),
            (Func::Zeta, [x]) => {
                self.call_atom(Func::ZetaDerivative, &[self.number(1), *x]) * x.derivative(symbol)
            }
            _ => {
                let varying =
                    (0..arguments.len()).filter(|own| arguments[*own].depends_on(&[symbol]));
                self.sum(varying.map(|position| {
                    let partial = |own: &[Expr]| Some(function.derivative_in(own, position));
                    let slope = self
                        .one_sided_slope(function, arguments, position)
                        .or_else(|| self.import_formula(arguments, partial));
                    slope.unwrap_or(self.unknown()) * arguments[position].derivative(symbol)
                }))
            }
        }
    }

    /// The derivative of a Bessel function that is kept whole, in its argument, by one neighbouring order and not two.
    /// So the ν/x that it has near 0 is a term of its own, and cancels exactly against that of a power of x.
    fn one_sided_slope<'a>(
        &'a self,
        function: Func,
        arguments: &[Exact<'a>],
        position: usize,
    ) -> Option<Exact<'a>> {
        let direction = match function {
            Func::BesselI => 1,
            Func::BesselK => -1,
            _ => return None,
        };
        let [order, x] = *arguments else {
            return None;
        };
        if position == 0 || !(order.keeps_calls_whole() || x.keeps_calls_whole()) {
            return None;
        }

        let neighbour = self.call(function, &[order + direction, x]);
        Some((neighbour + order / x * self.call(function, arguments)) * direction)
    }

    /// The derivative of `form` with `poly` for its polynomial and its table factors held constant, as terms to be
    /// added. For P the monomial times `poly`, P′ = Σ (a ∂P/∂a)·(a′/a) over the atoms a that depend on `symbol`.
    fn polynomial_derivative<'a>(
        &'a self,
        form: &Form,
        poly: &Poly,
        symbol: Exact<'a>,
    ) -> Vec<Exact<'a>> {
        let whole: Poly = poly.scaled(&IBig::ONE, &form.monomial).collect();
        // The Euler derivative has a factor `UNIT` too many.
        let rest = Form {
            number: &form.number / Rational::from(UNIT),
            monomial: Monomial::one(),
            ..form.clone()
        };

        let symbols = symbol_ids(&[symbol]);
        let mut terms = Vec::new();
        for atom in whole.degrees().bases() {
            if self.atom_depends_on(atom, &symbols) {
                let in_atom = self.with_polynomial(rest.clone(), whole.euler_derivative(atom));
                terms.push(in_atom * self.logarithmic_derivative(atom, symbol));
            }
        }
        terms
    }
}

impl Exact<'_> {
    pub(crate) fn derivative(self, symbol: Self) -> Self {
        let algebra = self.algebra;
        if !self.is_known() {
            return self;
        }
        if !self.depends_on(&[symbol]) {
            return algebra.number(0);
        }
        if let Some(atom) = self.as_atom_id() {
            return algebra.atom_derivative(atom, symbol);
        }

        let operation = Operation::Derivative {
            of: self.id,
            symbol: symbol.id,
        };
        algebra.remembered(operation, || self.product_rule(symbol))
    }

    /// The derivative of number × monomial × poly × factors: the first three together, and then each factor.
    fn product_rule(self, symbol: Self) -> Self {
        let algebra = self.algebra;
        let form = self.form();
        let mut terms = algebra.polynomial_derivative(&form, &form.poly, symbol);

        // A factor fⁿ gives n·f′ times the whole over f.
        for power in form.factors.iter() {
            let exponent = algebra.form_of(power.exponent.into());
            let factor = algebra.factor(power.base);
            let slope = algebra.sum(algebra.polynomial_derivative(&exponent, &factor, symbol));
            if slope.is_zero() {
                continue;
            }

            let others = algebra.intern(Form {
                factors: form.factors.over(&Monomial::of(power.base, 1)),
                ..(*form).clone()
            });
            terms.push(others * slope);
        }
        algebra.sum(terms)
    }

    /// The limit as `symbol` tends to zero, where it has at worst a removable pole.
    pub(crate) fn limit_at_zero(self, symbol: Self) -> Self {
        let zero = self.algebra.number(0);
        let exponent = symbol
            .as_atom_id()
            .map_or(0, |atom| self.form().monomial.exponent(atom));
        let order = (-exponent / UNIT).max(0);

        // The limit is the numerator's Taylor coefficient of that order, if all the lower ones vanish.
        let mut numerator = self * symbol.powi(order);
        for k in 1..=order {
            if !numerator.at(symbol, zero).is_zero() {
                return self.algebra.unknown();
            }
            numerator = numerator.derivative(symbol) / k;
        }
        numerator.at(symbol, zero)
    }
}
