//! The checks on a whole entry: that its error is within the tolerance of itself, or of its scale.

use super::analysis::{Analysis, MAX_LOST_DIGITS, Need, Outcome, Unbounded, is_no_number};
use super::bounded::{Bounded, NONE, ROUNDOFF, SAFE_DECADES, grouped};
use super::{Checked, Demand, Entry};
use crate::export::routine::TOLERANCE;
use crate::expr::{Expr, Func, Node};
use crate::real::{Ball, Real};

/// An error from underflow must be this many powers of ten below the entry, which is a small part of the tolerance.
const CLEARANCE: f64 = 11.0;
/// The share of the tolerance that the remainder of a series may have. A fixed rounding error has at most half.
const REMAINDER_SHARE: f64 = 0.5;

impl Analysis<'_> {
    pub(super) fn checked(mut self, entries: &[Entry]) -> Outcome<Checked> {
        // The regions come first, so that the code can leave a series before it sums it.
        for truncation in entries.iter().flat_map(|own| &own.recipe.truncation) {
            let variable = &truncation.variable;
            let radius = Ball::rational(&truncation.radius).mid();
            let least = self.radii.entry(variable.clone()).or_insert(0.0);
            *least = least.min(radius.log10());

            let size = Bounded::exact(variable.clone(), self.true_sign(variable), 0.0).abs();
            self.checks().radius(size, radius);
            for condition in &truncation.region {
                self.checks().holds(condition.clone());
            }
        }

        let mut values = Vec::new();
        for entry in entries {
            values.push(self.accept(&entry.recipe.formula, entry)?);
        }
        Ok(Checked {
            values,
            checks: self.into_conditions(),
        })
    }

    /// `formula` as it is to be computed, with its checks added. It is that of `entry`, or a branch of it.
    fn accept(&mut self, formula: &Expr, entry: &Entry) -> Outcome<Expr> {
        if is_no_number(formula) {
            return Ok(formula.clone());
        }
        if let Node::Call(Func::If(comparison), parts) = formula.node() {
            let test = self.decide(*comparison, &parts[..2])?;
            let in_branch = |analysis: &mut Self, branch: &Expr| analysis.accept(branch, entry);
            let [yes, no] = self.branches(&test, &parts[2..], in_branch)?;
            return Ok(test.if_else(yes, no));
        }

        let bounded = self.term(formula)?;
        if bounded.roundings * ROUNDOFF > TOLERANCE / 2.0 {
            return Err(Unbounded::AtAnyReach);
        }

        let remainder = entry.recipe.truncation.as_ref().map(|own| &own.remainder);
        match &entry.demand {
            Demand::Positive => self.require_positive(&bounded, remainder),
            Demand::Within(scale) if scale.is_zero() && remainder.is_none() => {
                self.require_relative(formula, TOLERANCE)?;
                self.require_no_underflow(formula, &bounded)?;
            }
            Demand::Within(scale) => self.require_within_scale(&bounded, scale, remainder)?,
        }
        Ok(bounded.value)
    }

    /// Checks that `guard` is positive, and at least twice its error and any `remainder` of a series.
    fn require_positive(&mut self, guard: &Bounded, remainder: Option<&Expr>) {
        let least = (guard.underflow + 1.0).max(-SAFE_DECADES);
        self.checks().at_least(guard.value.clone(), least);

        if !guard.has_fixed_error() {
            let limit = Self::first_order_limit(guard.roundings);
            self.checks()
                .ratio(guard.magnitude(), guard.value.clone(), limit);
        }
        if let Some(remainder) = remainder {
            self.checks()
                .ratio(remainder.clone(), guard.value.clone(), 0.5);
        }
    }

    /// Checks that the relative error of `expr` is at most `allowed`. Those of a product's factors add up, so each can
    /// be checked alone, which is cheaper and which entries share.
    fn require_relative(&mut self, expr: &Expr, allowed: f64) -> Outcome<()> {
        let bounded = self.bound(expr)?;
        if bounded.has_fixed_error() {
            return Ok(());
        }
        let left = allowed - bounded.roundings * ROUNDOFF;
        if left <= 0.0 {
            return Err(Unbounded::AtAnyReach);
        }

        match expr.node() {
            Node::Call(Func::Grouped, inner) => self.require_relative(&inner[0], allowed),
            Node::Power([base, exponent]) if let Some(whole) = exponent.as_integer() => {
                self.require_relative(base, left / whole.unsigned_abs() as f64)
            }
            Node::Product(factors) => {
                let mut varying = Vec::new();
                for factor in factors {
                    if !self.bound(factor)?.has_fixed_error() {
                        varying.push(factor);
                    }
                }
                let share = left / varying.len() as f64;
                varying
                    .into_iter()
                    .try_for_each(|factor| self.require_relative(factor, share))
            }
            _ => {
                let limit = allowed / (bounded.roundings.max(1.0) * ROUNDOFF);
                let size = grouped(&bounded.abs());
                self.checks().ratio(bounded.magnitude(), size, limit);
                Ok(())
            }
        }
    }

    /// Checks that underflow has not harmed `formula`, whose relative error is checked.
    pub(super) fn require_no_underflow(&mut self, formula: &Expr, whole: &Bounded) -> Outcome<()> {
        if whole.underflow == NONE {
            return Ok(());
        }

        // A product that is zero because a factor is exactly so has not underflowed, and such points are common.
        let mut exact_zeros = Vec::new();
        for factor in formula.factors() {
            let base = match factor.node() {
                Node::Power([base, exponent]) if exponent.as_integer() > Some(0) => base,
                _ => factor,
            };
            let base = self.factor(base)?;
            if base.has_fixed_error() && base.underflow == NONE && base.least == NONE {
                exact_zeros.push(base.value);
            }
        }

        let unless_zero = |size: Expr, zero: &Expr| zero.equal_to(0).if_else(1, size);
        let size = exact_zeros.iter().fold(whole.abs(), unless_zero);
        self.checks().at_least(size, whole.underflow + CLEARANCE);
        Ok(())
    }

    /// Checks the error of `entry`, with any `remainder` of a series, against the greater of itself and its `scale`.
    fn require_within_scale(
        &mut self,
        entry: &Bounded,
        scale: &Expr,
        remainder: Option<&Expr>,
    ) -> Outcome<()> {
        let remainder = remainder.filter(|own| !own.is_zero());
        if entry.has_fixed_error() && remainder.is_none() && entry.underflow == NONE {
            return Ok(());
        }

        let mut size = grouped(&entry.abs());
        let mut least = if entry.has_fixed_error() {
            entry.least
        } else {
            entry.least - MAX_LOST_DIGITS
        };
        if !scale.is_zero() {
            let scale = self.term(scale)?;
            let scale = self.accurate(&scale, Need::Positive, -SAFE_DECADES / 2.0);
            size = Expr::call(Func::Max, [size, scale.value]);
            least = least.max(scale.least);
        }

        if least < entry.underflow + CLEARANCE {
            self.checks()
                .at_least(size.clone(), entry.underflow + CLEARANCE);
        }
        let mut allowed = TOLERANCE;
        if let Some(remainder) = remainder {
            allowed *= 1.0 - REMAINDER_SHARE;
            self.checks()
                .ratio(remainder.clone(), size.clone(), REMAINDER_SHARE * TOLERANCE);
        }
        if !entry.has_fixed_error() {
            let limit = allowed / (entry.roundings.max(1.0) * ROUNDOFF);
            self.checks().ratio(entry.magnitude(), size, limit);
        }
        Ok(())
    }
}
