//! The three ranges that every piece of a support is mapped to.

use crate::algebra::{Algebra, Exact};
use crate::expr::{Constant, Expr};
use crate::integrate::exact::axis::Axis;

/// The range of the variable of a standard integral.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Range {
    /// (−∞, ∞).
    Line,
    /// (0, ∞).
    HalfLine,
    /// (0, 1).
    Unit,
}

impl Range {
    /// The symbol that runs over this range. Each range has its own, since the algebra keeps a symbol's bounds.
    pub(crate) fn symbol(self, algebra: &Algebra) -> Exact<'_> {
        let u = algebra.symbol(self.name());
        algebra.use_exponentials_in(u);
        if self != Self::Line {
            algebra.assume(u);
        }
        if self == Self::Unit {
            algebra.assume(-u + 1);
        }
        u
    }

    /// The name of its [symbol](Self::symbol).
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Line => "#line",
            Self::HalfLine => "#half",
            Self::Unit => "#unit",
        }
    }

    /// Its symbol, with its ends.
    pub(crate) fn axis(self, algebra: &Algebra) -> Axis<'_> {
        Axis {
            lower: (self != Self::Line).then(|| algebra.number(0)),
            upper: (self == Self::Unit).then(|| algebra.number(1)),
            ..Axis::whole_line(self.symbol(algebra))
        }
    }

    pub(crate) fn ends(self) -> [Expr; 2] {
        let infinity = || Expr::from(Constant::Infinity);
        match self {
            Self::Line => [-infinity(), infinity()],
            Self::HalfLine => [0.into(), infinity()],
            Self::Unit => [0.into(), 1.into()],
        }
    }
}
