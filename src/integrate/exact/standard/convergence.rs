//! When a sum of terms is integrable at 0 or at 1.
//!
//! At a distance t from an end, t^(s − 1) logᵐ(t) is integrable if s > 0. Terms whose shapes s differ by whole numbers
//! can cancel there, so it is the first power that survives in the series of their sum that sets the condition.

use super::term::{End, Singularity, Term};
use crate::algebra::Exact;
use crate::integrate::exact::conditions::Conditions;
use crate::real::Field;

/// How many orders of a series are examined. If all of them cancel, the next is taken to survive, which is safe.
const MAX_CANCELLED: i32 = 8;

/// Adds the conditions under which the sum of `terms` is integrable at `end`. `None` if it is not.
pub(super) fn require_at<'a>(
    end: End,
    terms: &[Term<'a>],
    conditions: &Conditions<'a>,
) -> Option<()> {
    let mut doubtful: Vec<&Term<'a>> = terms
        .iter()
        .filter(|term| !term.is_flat_at_zero() && !term.at(end).shape.is_positive())
        .collect();

    while !doubtful.is_empty() {
        let base = doubtful.remove(0);
        let class = Class::of(base, end, terms);
        conditions.require(base.at(end).shape + class.leading_order()?)?;
        doubtful.retain(|term| offset(term, base, end).is_none());
    }
    Some(())
}

/// By how many whole powers of t `term` is above `base` at `end`, if the two can cancel at all.
fn offset<'a>(term: &Term<'a>, base: &Term<'a>, end: End) -> Option<i32> {
    let whole = (term.at(end).shape - base.at(end).shape).as_integer()?;
    term.has_same_regular_part(base).then_some(whole)
}

/// A term of a class, whose power of t is `offset` above the base's.
struct Member<'t, 'a> {
    term: &'t Term<'a>,
    offset: i32,
}

/// The terms that can cancel with `base` at `end`. Orders in their series count from the power that `base` has.
struct Class<'t, 'a> {
    base: &'t Term<'a>,
    end: End,
    members: Vec<Member<'t, 'a>>,
}

impl<'t, 'a> Class<'t, 'a> {
    fn of(base: &'t Term<'a>, end: End, terms: &'t [Term<'a>]) -> Self {
        let member = |term| offset(term, base, end).map(|offset| Member { term, offset });
        Self {
            base,
            end,
            members: terms.iter().filter_map(member).collect(),
        }
    }

    /// The lowest order that is not proved to cancel.
    fn leading_order(&self) -> Option<i32> {
        let lowest = self.members.iter().map(|member| member.offset).min()?;

        // Under a common exponential the terms differ only in their powers and logarithms, so they cannot cancel.
        if !self.base.decay.linear.is_zero() {
            return Some(lowest);
        }

        let beyond = lowest + MAX_CANCELLED;
        let surviving = (lowest..beyond).find(|order| !self.cancels_at(*order));
        Some(surviving.unwrap_or(beyond))
    }

    /// Whether this order vanishes, for each power of log t.
    fn cancels_at(&self, order: i32) -> bool {
        self.members.iter().all(|member| {
            let logs = member.term.at(self.end).logs;
            self.coefficient(order, logs).is_zero()
        })
    }

    /// What multiplies t^`order` log(t)^`logs` in the series of the sum.
    fn coefficient(&self, order: i32, logs: i32) -> Exact<'a> {
        let contributions = self
            .members
            .iter()
            .filter(|member| member.offset <= order && member.term.at(self.end).logs == logs)
            .map(|Member { term, offset }| {
                let regular = term.at(self.end.opposite());
                term.coefficient * taylor_coefficient(regular, order - offset)
            });
        self.base.coefficient.total(contributions)
    }
}

/// The coefficient of t^`order` in (1 − t)^(shape − 1) log(1 − t)^logs, the factor that belongs to the other end.
fn taylor_coefficient(factor: Singularity<'_>, order: i32) -> Exact<'_> {
    let Singularity { shape, logs } = factor;
    if logs == 0 {
        return shape.algebra.product((1..=order).map(|k| (-shape + k) / k));
    }

    // log(1 − t) = −Σ t^k/k.
    let with_one_fewer = Singularity {
        shape,
        logs: logs - 1,
    };
    shape.total((1..=order).map(|k| -taylor_coefficient(with_one_fewer, order - k) / k))
}
