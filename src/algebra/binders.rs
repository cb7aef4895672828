//! Integrals, sums and roots as atoms.
//!
//! The atom holds its tree, and has that tree's symbols for arguments. One that is imported stays as it was written. One
//! that the algebra makes has its body in the normal form, less any factor that is free of the bound name, so that equal
//! derivatives are one atom.

use std::cmp::Ordering;

use super::atom::Atom;
use super::exact::{Algebra, Exact};
use super::poly::UNIT;
use super::tables::Operation;
use crate::expr::{Binder, BinderKind, Expr};
use crate::real::Field;

/// The operations on terms that may be spent on the sign of a body, or on its symmetry.
const SIDE_WORK: i64 = 20_000;
/// A body that has lost a factor in the normal form is written so, unless that is this many times as long as its tree.
const PREFERENCE: usize = 2;

/// A symbol that stands for a bound name, and is known to lie in its range.
#[derive(Clone)]
pub(crate) struct BoundSymbol<'a> {
    pub symbol: Exact<'a>,
    kind: BinderKind,
    ends: [Expr; 2],
    /// Whether the range is proved to run upwards, and to hold something.
    is_rising: bool,
}

impl Algebra {
    /// The symbol for this range. Binders that are inside one another need different `level`s.
    pub(crate) fn bound_symbol(
        &self,
        kind: BinderKind,
        ends: [Expr; 2],
        level: usize,
    ) -> BoundSymbol<'_> {
        let [low, high] = &ends;
        let name = format!("#{kind:?} {level} from {low} to {high}");
        let is_new = !self.has_symbol(&name);
        let symbol = self.symbol(&name);

        let is_discrete = kind == BinderKind::Sum;
        let finite = ends
            .each_ref()
            .map(|end| (!end.is_infinite_end()).then(|| self.import(end)));
        let is_rising = match finite {
            [Some(low), Some(high)] => (high - low + i32::from(is_discrete)).is_positive(),
            [from, to] => {
                (from.is_some() || low.looks_negative()) && (to.is_some() || !high.looks_negative())
            }
        };
        if is_new {
            self.confine(
                symbol,
                if is_rising { finite } else { [None; 2] },
                is_discrete,
            );
        }

        BoundSymbol {
            symbol,
            kind,
            ends,
            is_rising,
        }
    }

    /// The symbol for the bound name of `binder`, and its body in that.
    fn opened(&self, binder: &Binder) -> (BoundSymbol<'_>, Exact<'_>) {
        let ends = [binder.low.clone(), binder.high.clone()];
        let is_unused = |bound: &BoundSymbol<'_>| {
            !bound
                .symbol
                .symbol_name()
                .is_some_and(|name| binder.body.mentions(&name))
        };
        let mut symbols = (0..).map(|level| self.bound_symbol(binder.kind, ends.clone(), level));
        let bound = symbols
            .find(is_unused)
            .expect("a body has finitely many symbols");

        let names = std::slice::from_ref(&binder.variable);
        let body = self.import_with(&binder.body, names, &[bound.symbol]);
        (bound, body)
    }

    /// The binder `tree`, with these `values` for its symbols.
    pub(super) fn binder_at<'a>(&'a self, tree: &Expr, values: &[Exact<'a>]) -> Exact<'a> {
        let names = tree.symbols();
        if names
            .iter()
            .zip(values)
            .all(|(name, value)| value.symbol_name().as_ref() == Some(name))
        {
            return self.binder_atom(tree.clone());
        }

        let trees: Option<Vec<Expr>> = values.iter().map(|value| value.to_expr()).collect();
        match trees {
            Some(trees) => {
                self.normalised(&tree.replace_all(names.iter().map(|own| &**own).zip(trees)))
            }
            None => self.unknown(),
        }
    }

    /// The derivative of the binder `tree` in `symbol`.
    pub(super) fn binder_derivative<'a>(&'a self, tree: &Expr, symbol: Exact<'a>) -> Exact<'a> {
        let derivative = symbol
            .symbol_name()
            .and_then(|name| tree.derivative(&name).ok());
        match derivative {
            Some(derivative) => self.sum(derivative.terms().iter().map(|own| self.normalised(own))),
            None => self.unknown(),
        }
    }

    /// `tree`, with its body in the normal form if it is a binder.
    fn normalised(&self, tree: &Expr) -> Exact<'_> {
        match tree.as_binder() {
            Some(binder) => {
                let (bound, body) = self.opened(&binder);
                let written = bound
                    .tree()
                    .map(|name| binder.body.replace(&binder.variable, &name));
                // A body with no normal form, such as one with (−1)ʲ, stays as it is.
                let closed = bound.close(body, written).known();
                closed.unwrap_or_else(|| self.binder_atom(tree.clone()))
            }
            None => self.import(tree),
        }
    }

    fn binder_atom(&self, tree: Expr) -> Exact<'_> {
        if tree.as_number().is_some() {
            return self.import(&tree);
        }
        let symbols = tree
            .symbols()
            .iter()
            .map(|name| self.symbol(name))
            .collect();
        self.atom_power(Atom::Binder(tree, symbols), UNIT)
    }

    /// The sign of the binder `tree`, if it follows from that of its body or its range.
    pub(super) fn sign_of_binder(&self, tree: &Expr) -> Option<Ordering> {
        let binder = tree.as_binder()?;
        self.afresh(SIDE_WORK, || {
            let (bound, body) = self.opened(&binder);
            let signed = match binder.kind {
                BinderKind::Root => bound.symbol,
                BinderKind::Integral | BinderKind::Sum => body,
            };
            signed.sign().filter(|sign| bound.is_rising && sign.is_ne())
        })
    }
}

impl<'a> BoundSymbol<'a> {
    pub(crate) fn tree(&self) -> Option<Expr> {
        Some(Expr::symbol(&self.symbol.symbol_name()?))
    }

    /// The factors of `body` that are free of the bound name. Exponentials are not among them, since they would be
    /// torn from a square such as (z − m)², and might then overflow.
    pub(crate) fn coefficient(&self, body: Exact<'a>) -> Exact<'a> {
        let algebra = body.algebra;
        let Some(free) = body.factor_free_of(self.symbol).known() else {
            return algebra.number(1);
        };
        let is_exponential = |atom| matches!(algebra.atom(atom), Atom::Exp(_));
        free / algebra.monomial(free.form().monomial.filter(is_exponential))
    }

    /// The binder of `body` over its range. `written` is a tree for the body, which is used if the normal form is
    /// longer, as that of a product of scores is.
    pub(crate) fn close(&self, body: Exact<'a>, written: Option<Expr>) -> Exact<'a> {
        let algebra = body.algebra;
        let is_linear = self.kind != BinderKind::Root;
        if !body.is_known() || (is_linear && body.is_zero()) {
            return body;
        }
        if self.is_odd(body) {
            return algebra.number(0);
        }

        let factor = if is_linear {
            self.coefficient(body)
        } else {
            algebra.number(1)
        };
        let rest = (body / factor).canonical();
        let operation = Operation::Binder {
            symbol: self.symbol.id,
            body: rest.id,
        };

        let atom = || {
            let normal = rest.to_expr();
            let preference = if factor.as_number().is_some() {
                1
            } else {
                PREFERENCE
            };
            let is_shorter = |own: &Expr| {
                normal
                    .as_ref()
                    .is_none_or(|normal| own.length() * preference < normal.length())
            };
            match written.filter(is_shorter) {
                Some(written) => Some(self.atom(written)? / factor),
                None => self.atom(normal?),
            }
        };
        factor * algebra.remembered(operation, || atom().unwrap_or(algebra.unknown()))
    }

    fn atom(&self, body: Expr) -> Option<Exact<'a>> {
        let [low, high] = self.ends.clone();
        let binder = Expr::binder(self.kind, &self.symbol.symbol_name()?, [low, high], body);
        Some(self.symbol.algebra.binder_atom(binder))
    }

    /// Whether `body` is an integrand that changes its sign when the range is reflected onto itself.
    fn is_odd(&self, body: Exact<'a>) -> bool {
        let algebra = body.algebra;
        let [low, high] = &self.ends;
        let total = match [low, high].map(Expr::is_infinite_end) {
            _ if self.kind != BinderKind::Integral => return false,
            [true, true] => algebra.number(0),
            [false, false] => algebra.import(&(low + high)),
            _ => return false,
        };
        algebra.afresh(SIDE_WORK, || {
            (body.at(self.symbol, total - self.symbol) + body).is_zero()
        })
    }
}
