//! One variable of integration or summation.

use crate::algebra::{Algebra, Atom, Exact};
use crate::definition::Variable;
use crate::expr::{Expr, Name};

/// A [`Variable`] in the algebra's terms. An end that is `None` is infinite, and the ends of a sum are included.
#[derive(Clone, Copy)]
pub(crate) struct Axis<'a> {
    pub x: Exact<'a>,
    pub lower: Option<Exact<'a>>,
    pub upper: Option<Exact<'a>>,
    pub is_discrete: bool,
}

impl<'a> Axis<'a> {
    pub(super) fn import(algebra: &'a Algebra, variable: &Variable) -> Self {
        let import = |end: &Option<Expr>| end.as_ref().map(|end| algebra.import(end));
        let [lower, upper] = &variable.bounds;
        Self {
            x: algebra.symbol(&variable.name),
            lower: import(lower),
            upper: import(upper),
            is_discrete: variable.is_discrete,
        }
    }

    /// The symbol `x`, over all the reals.
    pub(super) fn whole_line(x: Exact<'a>) -> Self {
        Self {
            x,
            lower: None,
            upper: None,
            is_discrete: false,
        }
    }

    pub(super) fn name(self) -> Option<Name> {
        match self.x.as_atom()? {
            Atom::Symbol(name) => Some(name),
            _ => None,
        }
    }

    /// The upper end less the lower, if both are finite.
    pub(super) fn width(self) -> Option<Exact<'a>> {
        Some(self.upper? - self.lower?)
    }

    pub(super) fn is_whole_line(self) -> bool {
        !self.is_discrete && self.lower.is_none() && self.upper.is_none()
    }

    /// Whether it covers exactly one period of cos x and sin x.
    pub(super) fn is_full_turn(self) -> bool {
        self.width()
            .is_some_and(|width| width.equals(self.x.algebra.pi() * 2))
    }

    /// Whether either end depends on one of `symbols`.
    pub(super) fn moves_with(self, symbols: &[Exact<'a>]) -> bool {
        let mut ends = self.lower.into_iter().chain(self.upper);
        ends.any(|end| end.depends_on(symbols))
    }
}
