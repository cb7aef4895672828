//! The limit of a log density at an end of its support.

use crate::algebra::Algebra;
use crate::expr::{Expr, Name};

/// Which end of a support is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Lower,
    Upper,
}

/// The limit of `log_density` as `variable` tends to `end` from inside the support. `None` if it is not known.
pub(super) fn at_end(
    _log_density: &Expr,
    _variable: &Name,
    _end: &Expr,
    _side: Side,
    _algebra: &Algebra,
) -> Option<Expr> {
    None
}
