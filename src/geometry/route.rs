//! The sources of the primitive arrays as numbers, and the precisions that each is tried in.

use std::sync::Arc;

use super::differences::Differences;
use super::numeric::NumericRoute;
use super::query::Query;
use crate::error::Result;
use crate::real::Real;
use crate::tape::{Ladder, Tape, formula_values};

/// The bits that a rough query over several rows of covariates tries after double precision. A search pays for the
/// precision at each row of each step, and can do without a point, so it gives up early.
const SEARCH_OVER_ROWS: Ladder = Ladder(&[128, 256]);

/// What gives the distinct entries of the primitive parts.
#[derive(Clone)]
pub(crate) enum Route {
    Numeric(Arc<NumericRoute>),
    Differences(Differences),
    /// Derived formulas, compiled.
    Formulas(Arc<Tape>),
}

impl Route {
    /// The precisions that are worth trying for `query`.
    pub(crate) fn ladder_for(&self, query: &Query<'_>) -> Ladder {
        if self.is_adaptive() {
            return if query.is_rough {
                Ladder::DOUBLE
            } else {
                Ladder::QUADRATURE
            };
        }
        if query.is_rough && query.row_count() > 1 {
            return SEARCH_OVER_ROWS;
        }
        self.exact_tape().map_or(Ladder::FORMULAS, Tape::ladder)
    }

    /// Whether it needs adaptive quadrature or summation, which makes each further precision costly.
    pub(super) fn is_adaptive(&self) -> bool {
        match self {
            Self::Numeric(route) => route.is_adaptive(),
            Self::Differences(_) => true,
            Self::Formulas(_) => false,
        }
    }

    /// The tape whose first outputs are the distinct entries, unless they need integrals.
    pub(super) fn exact_tape(&self) -> Option<&Tape> {
        match self {
            Self::Numeric(route) => route.exact_tape(),
            Self::Differences(_) => None,
            Self::Formulas(tape) => Some(tape),
        }
    }

    /// The distinct entries of each primitive part in turn.
    pub(super) fn entries<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        match self {
            Self::Numeric(route) => route.eval(inputs),
            Self::Differences(differences) => differences.eval(inputs),
            Self::Formulas(tape) => formula_values(tape, inputs),
        }
    }
}
