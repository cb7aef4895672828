//! Choices and signs, which rounding may send the wrong way, and whose branches each have checks of their own.

use super::analysis::{Analysis, Outcome};
use super::bounded::{Bounded, Magnitude, ROUNDOFF};
use super::signs::common_sign;
use crate::expr::{Comparison, Condition, Expr, Func, Node};
use crate::tape::batch::KnownSign;

impl Analysis<'_> {
    /// Checks that `gap` is computed with its true sign, and gives something cheaper with that sign if it can.
    pub(super) fn decide_sign(&mut self, gap: &Expr) -> Outcome<Expr> {
        // Positive factors cannot change the sign, but they may make a product underflow to zero.
        let mut deciding = Vec::new();
        for factor in gap.factors() {
            if self.true_sign(factor) != KnownSign::Positive || !self.is_never_zero(factor) {
                deciding.push(factor.clone());
            }
        }

        let formula = Expr::product(deciding);
        let gap = self.bound(&formula)?;
        if !gap.has_fixed_error() {
            let limit = 1.0 / (2.0 * gap.roundings.max(1.0) * ROUNDOFF);
            self.checks().ratio(gap.magnitude(), gap.abs(), limit);
        }
        self.require_no_underflow(&formula, &gap)?;
        Ok(gap.value)
    }

    /// The test of a choice, checked to go the right way.
    pub(super) fn decide(&mut self, comparison: Comparison, sides: &[Expr]) -> Outcome<Condition> {
        // Both branches of a choice on an estimate are equal, so rounding may send it either way.
        if let Node::Call(Func::Estimate, estimated) = sides[0].node() {
            let left = self.bound(&estimated[0])?.value;
            return Ok(Condition::new(
                left,
                comparison,
                self.bound(&sides[1])?.value,
            ));
        }

        let left = self.bound(&sides[0])?;
        let right = self.bound(&sides[1])?;
        if left.is_exact() && right.is_exact() {
            return Ok(Condition::new(left.value, comparison, right.value));
        }

        let gap = self.decide_sign(&(&sides[0] - &sides[1]))?;
        Ok(Condition::new(gap, comparison, 0.into()))
    }

    /// What `analyse` finds of each branch of a choice. Its checks count only where that branch is taken.
    pub(super) fn branches<T>(
        &mut self,
        test: &Condition,
        branches: &[Expr],
        mut analyse: impl FnMut(&mut Self, &Expr) -> Outcome<T>,
    ) -> Outcome<[T; 2]> {
        let (yes, checks_if_yes) = self.in_new_scope(|own| analyse(own, &branches[0]))?;
        let (no, checks_if_no) = self.in_new_scope(|own| analyse(own, &branches[1]))?;

        let checks = self.checks();
        checks.add_branch(checks_if_yes, |there, other| test.if_else(there, other));
        checks.add_branch(checks_if_no, |there, other| test.if_else(other, there));
        Ok([yes, no])
    }

    pub(super) fn choice(&mut self, comparison: Comparison, parts: &[Expr]) -> Outcome<Bounded> {
        let test = self.decide(comparison, &parts[..2])?;
        let [yes, no] = self.branches(&test, &parts[2..], Self::term)?;

        let magnitude = if yes.has_fixed_error() && no.has_fixed_error() {
            Magnitude::Value
        } else {
            Magnitude::Cancelling(test.if_else(yes.magnitude(), no.magnitude()))
        };
        Ok(Bounded {
            value: test.if_else(&yes.value, &no.value),
            sign: common_sign(&[&yes, &no]),
            roundings: yes.roundings.max(no.roundings),
            magnitude,
            least: yes.least.min(no.least),
            most: yes.most.max(no.most),
            underflow: yes.underflow.max(no.underflow),
        })
    }
}
