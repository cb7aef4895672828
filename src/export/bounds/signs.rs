//! The signs that the conditions give to parts of a formula. Each spares the code an absolute value or a check.

use super::ArgumentKind;
use super::analysis::Analysis;
use super::bounded::Bounded;
use crate::export::operand::ungrouped;
use crate::expr::{Expr, Func, Node};
use crate::tape::batch::KnownSign;

/// The algebra's work on one sign, and the size of the largest tree that it is asked about.
const SIGN_WORK: i64 = 5_000;
const MAX_SIGNED_SIZE: usize = 60;

impl Analysis<'_> {
    /// The sign of the exact value of `expr`, where the algebra finds it quickly.
    pub(super) fn true_sign(&self, expr: &Expr) -> KnownSign {
        if expr.size() > MAX_SIGNED_SIZE || expr.calls(|function| function == Func::Integral) {
            return KnownSign::Unknown;
        }
        let algebra = self.arguments.algebra;
        KnownSign::of(algebra.afresh(SIGN_WORK, || algebra.weak_sign(expr)))
    }

    /// The sign of `bounded`, wherever its relative error is checked to be small.
    pub(super) fn best_sign(&self, bounded: &Bounded) -> KnownSign {
        match bounded.sign {
            KnownSign::Unknown => self.true_sign(&bounded.value),
            known => known,
        }
    }

    /// Two sides of a check without the positive factors that they share, which may show that it is made already.
    pub(super) fn without_shared_factors(&self, left: &Expr, right: &Expr) -> [Expr; 2] {
        let mut above = ungrouped(left).factors().to_vec();
        let mut below = Vec::new();
        for factor in ungrouped(right).factors() {
            match above
                .iter()
                .position(|own| ungrouped(own) == ungrouped(factor))
            {
                Some(place) if self.true_sign(factor) == KnownSign::Positive => {
                    above.remove(place);
                }
                _ => below.push(factor.clone()),
            }
        }

        if below.len() == ungrouped(right).factors().len() {
            return [left.clone(), right.clone()];
        }
        [above, below].map(Expr::product)
    }

    /// Whether the conditions keep `expr` from zero. They say nothing of a variable at an end of its support.
    pub(super) fn is_never_zero(&self, expr: &Expr) -> bool {
        let is_variable = |part: &Expr| {
            self.argument(part)
                .is_some_and(|own| own.kind == ArgumentKind::Variable)
        };
        let algebra = self.arguments.algebra;
        expr.size() <= MAX_SIGNED_SIZE
            && !expr.contains(&is_variable)
            && algebra.afresh(SIGN_WORK, || algebra.is_nowhere_zero_up_to_edges(expr))
    }

    /// Whether `expr` is positive at every point where a form is run.
    pub(super) fn is_positive(&self, expr: &Expr) -> bool {
        let is_non_negative = |term: &Expr| {
            self.known(term)
                .map_or_else(|| self.true_sign(term), |own| own.sign)
                == KnownSign::Positive
        };
        match expr.node() {
            Node::Call(Func::Grouped, inner) => self.is_positive(&inner[0]),
            _ if self.true_sign(expr) == KnownSign::Positive && self.is_never_zero(expr) => true,
            Node::Sum(terms) if expr.size() <= MAX_SIGNED_SIZE => {
                terms.iter().all(is_non_negative) && terms.iter().any(|own| self.is_positive(own))
            }
            _ => false,
        }
    }
}

/// The sign that all of `values` share, leaving out those that are plainly zero.
pub(super) fn common_sign(values: &[&Bounded]) -> KnownSign {
    let mut signs = values.iter().filter(|own| !own.value.is_zero());
    let first = signs.next().map_or(KnownSign::Positive, |own| own.sign);
    if signs.all(|own| own.sign == first) {
        first
    } else {
        KnownSign::Unknown
    }
}
