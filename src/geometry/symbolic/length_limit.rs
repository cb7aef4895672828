//! Closed forms that would fill pages, and are better left as integrals.
//!
//! Where one moment is that long, the others are long too, and their derivatives longer. So the derivation starts again,
//! and keeps only closed forms that are short.

use std::cell::Cell;

use super::derived::Derived;
use super::primitives::{Completion, Symbolic};
use crate::algebra::Exact;
use crate::definition::Definition;
use crate::error::Result;
use crate::expr::Expr;
use crate::geometry::quantity::Part;

/// The length, multiplied out, of the longest closed form that is kept: at first, and after a restart.
const MAX_LENGTH: usize = 8_000;
const MAX_LENGTH_ON_RESTART: usize = 120;
/// At first, a closed form with no more terms than this is not measured.
const FEW_TERMS: usize = 190;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Lenient,
    Passed,
    Strict,
}

#[derive(Default)]
pub(super) struct LengthLimit(Cell<State>);

impl LengthLimit {
    /// Whether `closed` is known, and short enough to keep.
    pub(super) fn admits(&self, closed: Exact<'_>) -> bool {
        let fits = |most: usize| {
            closed
                .to_plain_expr()
                .is_some_and(|own| own.length() <= most)
        };
        match self.0.get() {
            _ if !closed.is_known() => false,
            State::Strict => fits(MAX_LENGTH_ON_RESTART),
            State::Lenient if closed.weight() <= FEW_TERMS || fits(MAX_LENGTH) => true,
            State::Lenient | State::Passed => {
                self.0.set(State::Passed);
                false
            }
        }
    }

    pub(super) fn calls_for_restart(&self) -> bool {
        self.0.get() == State::Passed
    }
}

impl Symbolic<'_> {
    /// The formulas for `parts`, from a fresh derivation.
    pub(crate) fn formulas(
        definition: &Definition,
        completion: Completion,
        parts: &[Part],
        alpha: &Expr,
    ) -> Result<Derived> {
        let first = Self::completing(definition, completion, |symbolic| {
            let derived = symbolic.derive(parts, alpha)?;
            Ok((!symbolic.lengths.calls_for_restart()).then_some(derived))
        })?;

        match first {
            Some(derived) => Ok(derived),
            None => Self::completing(definition, completion, |symbolic| {
                symbolic.lengths.0.set(State::Strict);
                symbolic.derive(parts, alpha)
            }),
        }
    }
}
