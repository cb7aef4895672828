//! Changes of variable, and their composition.

use crate::algebra::{Algebra, Exact};
use crate::integrate::exact::standard::{Integrand, Range, Table};

/// A monotonic change to the variable of a standard range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Change<'a> {
    pub range: Range,
    /// The old variable, as a function of [`Range::symbol`].
    pub old: Exact<'a>,
}

impl<'a> Change<'a> {
    /// The affine map onto the interval between two ends, of which any that is `None` is infinite.
    pub(super) fn onto(
        algebra: &'a Algebra,
        lower: Option<Exact<'a>>,
        upper: Option<Exact<'a>>,
    ) -> Self {
        let [y, h, v] =
            [Range::Line, Range::HalfLine, Range::Unit].map(|range| range.symbol(algebra));
        match (lower, upper) {
            (Some(lower), Some(upper)) => Self::to(Range::Unit, lower + (upper - lower) * v),
            (Some(lower), None) => Self::to(Range::HalfLine, lower + h),
            (None, Some(upper)) => Self::to(Range::HalfLine, upper - h),
            (None, None) => Self::to(Range::Line, y),
        }
    }

    pub(super) fn to(range: Range, old: Exact<'a>) -> Self {
        Self { range, old }
    }
}

/// One piece of a support, in terms of a variable `u` that runs over `range`.
#[derive(Clone, Copy)]
pub(super) struct Substitution<'a> {
    pub range: Range,
    pub u: Exact<'a>,
    /// The original variable, as a function of u.
    pub x: Exact<'a>,
    /// p(x(u)) |dx/du|.
    pub density: Exact<'a>,
}

impl<'a> Substitution<'a> {
    /// No change at all, from which to start. Its range has no meaning.
    pub(super) fn identity(x: Exact<'a>, density: Exact<'a>) -> Self {
        Self {
            range: Range::Line,
            u: x,
            x,
            density,
        }
    }

    /// The result of making `change` in u.
    pub(super) fn then(&self, change: Change<'a>) -> Option<Self> {
        let Change { range, old } = change;
        let u = range.symbol(self.u.algebra);
        let density = self.density.at(self.u, old).known()? * old.derivative(u).abs();
        Some(Self {
            range,
            u,
            x: self.x.at(self.u, old).known()?,
            density: density.known()?,
        })
    }

    /// The density times a `function` of u, if that is a sum of terms in `table`.
    pub(super) fn integrand(&self, function: Exact<'a>, table: Table) -> Option<Integrand<'a>> {
        Integrand::read(self.density * function, self.u, self.range, table)
    }

    pub(super) fn is_standard(&self, table: Table) -> bool {
        Integrand::read(self.density, self.u, self.range, table).is_some()
    }
}
