//! The checks on a whole entry: that its error is within the tolerance of itself, or of its scale.

use std::cmp::max_by_key;

use super::analysis::{Analysis, MAX_LOST_DIGITS, Need, Outcome, Unbounded, is_no_number};
use super::bounded::{Bounded, Magnitude, NONE, ROUNDOFF, SAFE_DECADES};
use super::{Bounds, Checked, Demand, Entry};
use crate::export::operand::grouped;
use crate::export::routine::TOLERANCE;
use crate::expr::{Expr, Func, Node};
use crate::real::{Ball, Real};
use crate::tape::batch::KnownSign;

/// An error from underflow must be this many powers of ten below the entry, which is a small part of the tolerance.
const CLEARANCE: f64 = 11.0;
/// A fixed rounding error must be this many times less than the tolerance, which leaves room for all else.
const LEAST_LIMIT: f64 = 16.0;
/// The share of the tolerance that the remainder of a series may have.
const REMAINDER_SHARE: f64 = 0.5;
/// The share of a sum's allowed magnitude that is set aside for terms which are known to be small.
const SMALL_TERMS_SHARE: f64 = 0.1;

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
        }
        for truncation in entries.iter().flat_map(|own| &own.recipe.truncation) {
            for condition in &truncation.region {
                // Both sides may underflow, and would then pass for equal.
                self.term(&condition.left)?;
                let right = self.term(&condition.right)?;
                self.require_no_underflow(&condition.right, &right)?;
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

        let mut bounded = self.term(formula)?;
        if entry.demand != Demand::Positive
            && bounded.underflow + CLEARANCE <= self.arguments.least_scale
        {
            bounded.underflow = NONE;
        }
        if bounded.roundings * ROUNDOFF > TOLERANCE / LEAST_LIMIT {
            return Err(Unbounded::AtAnyReach);
        }

        let remainder = match &entry.recipe.truncation {
            Some(truncation) if !truncation.remainder.is_zero() => {
                let remainder = self.term(&truncation.remainder)?;
                bounded.underflow = bounded.underflow.max(remainder.underflow);
                Some(remainder.magnitude())
            }
            _ => None,
        };
        let remainder = remainder.as_ref();
        match &entry.demand {
            Demand::Positive => self.require_positive(&bounded, remainder),
            Demand::Within(scale) if scale.is_zero() && remainder.is_none() => {
                self.require_relative(formula, TOLERANCE)?;
                self.require_no_underflow(formula, &bounded)?;
            }
            Demand::Within(scale) => {
                self.require_within_scale(formula, &bounded, scale, remainder)?
            }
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
                let sign = self.best_sign(&bounded);
                let size = grouped(
                    &Bounded {
                        sign,
                        ..bounded.clone()
                    }
                    .abs(),
                );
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
        formula: &Expr,
        entry: &Bounded,
        scale: &Expr,
        remainder: Option<&Expr>,
    ) -> Outcome<()> {
        if entry.has_fixed_error() && remainder.is_none() && entry.underflow == NONE {
            return Ok(());
        }

        let mut size = grouped(&entry.abs());
        let mut least = if entry.has_fixed_error() {
            entry.least
        } else {
            entry.least - MAX_LOST_DIGITS
        };
        let mut allowed = TOLERANCE;
        let mut least_scale = NONE;
        if !scale.is_zero() {
            let scale = self.term(scale)?;
            let scale = self.accurate(&scale, Need::Positive, -SAFE_DECADES / 2.0);
            least_scale = scale.least;
            least = least.max(scale.least);
            size = match self.bounds {
                Bounds::Tight => Expr::call(Func::Max, [size, scale.value]),
                // A sum is quicker than a maximum, and at most twice as large.
                Bounds::Coarse => {
                    allowed /= 2.0;
                    grouped(&(size + scale.value))
                }
            };
        }

        if least < entry.underflow + CLEARANCE {
            self.checks()
                .at_least(size.clone(), entry.underflow + CLEARANCE);
        }
        if let Some(remainder) = remainder {
            self.checks()
                .ratio(remainder.clone(), size.clone(), REMAINDER_SHARE * allowed);
            allowed *= 1.0 - REMAINDER_SHARE;
        }
        if entry.has_fixed_error() {
            return Ok(());
        }

        let limit = allowed / (entry.roundings.max(1.0) * ROUNDOFF);
        if formula.terms().len() > 1 && self.radii.is_empty() {
            return self.require_sum_within(formula.terms(), size, least_scale, limit);
        }
        self.checks().ratio(entry.magnitude(), size, limit);
        Ok(())
    }

    /// Checks that the magnitude of the sum of `terms` is at most `limit` times `size`, which is at least the sum and
    /// at least 10^`least_scale`. Two kinds of term need not be computed for that, which often leaves nothing.
    ///
    /// One term with a fixed relative error, or several of one sign, add up to at most the sum itself and all the others. And some
    /// are known to be small beside the scale.
    fn require_sum_within(
        &mut self,
        terms: &[Expr],
        size: Expr,
        least_scale: f64,
        limit: f64,
    ) -> Outcome<()> {
        let most_each = SMALL_TERMS_SHARE * limit / terms.len() as f64 * 10f64.powf(least_scale);
        let mut large = Vec::new();
        for term in terms {
            if self.most_magnitude(term)? > most_each {
                let mut term = self.term(term)?;
                term.name_value();
                large.push(term);
            }
        }
        let mut terms = large;
        if matches!(&terms[..], [only] if only.has_fixed_error()) {
            return Ok(());
        }

        let is_plain =
            |term: &Bounded, sign: KnownSign| term.has_fixed_error() && term.sign == sign;
        let count = |sign: &KnownSign| terms.iter().filter(|term| is_plain(term, *sign)).count();
        let commoner = max_by_key(KnownSign::Positive, KnownSign::Negative, count);
        terms.retain(|term| !is_plain(term, commoner));

        // The magnitude is at most the sum, and twice the others, small or not.
        if !terms.is_empty() {
            let others = Expr::sum(terms.iter().map(Bounded::magnitude));
            let left = (limit - 1.0) / 2.0 - SMALL_TERMS_SHARE * limit;
            self.checks().ratio(others, size, left);
        }
        Ok(())
    }

    /// A number above the magnitude of `expr` at every point. It is infinite if none is known.
    fn most_magnitude(&mut self, expr: &Expr) -> Outcome<f64> {
        let bounded = self.term(expr)?;
        let most = 10f64.powf(bounded.most);
        Ok(match (&bounded.magnitude, expr.node()) {
            (Magnitude::Value, _) => most,
            (Magnitude::Near(_), Node::Product(factors)) => {
                let each = factors.iter().map(|factor| self.most_magnitude(factor));
                each.product::<Outcome<f64>>()?
            }
            // That of a logarithm is its absolute value and a constant.
            (Magnitude::Near(size), _)
                if let [own, rest] = size.terms()
                    && *own == bounded.abs()
                    && let Some(rest) = rest.as_number() =>
            {
                most + Ball::rational(rest).mid()
            }
            _ => f64::INFINITY,
        })
    }
}
