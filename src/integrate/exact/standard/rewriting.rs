//! Partial fractions and integration by parts, which leave each term with one simple pole at most.
//!
//! Terms with the same pole then share a few special integrals, and the rest are gamma, beta and Bessel integrals.
//! The lowering of a pole's order is Hermite's (1872), with the term's other factors for a weight.

use std::cmp::Reverse;

use super::outer::Outer;
use super::range::Range;
use super::row::Row;
use super::term::{End, Term};
use crate::real::Field;

/// How far orders and shapes are moved. Each step lengthens the result.
const MAX_STEPS: i32 = 40;
/// The work charged for comparing a term with one that is waiting.
const COMPARISON_COST: usize = 1;

/// Terms with the same integral as `terms`, none of which needs another step. `None` if that takes too many.
pub(super) fn reduced<'a>(terms: &[Term<'a>], range: Range) -> Option<Vec<Term<'a>>> {
    let is_far = |term: &Term<'a>| {
        let difficulty = Difficulty::of(term);
        difficulty.pole_orders.max(difficulty.excess_of_shapes) > MAX_STEPS
    };
    if terms.iter().any(is_far) {
        return None;
    }

    let mut waiting = Waiting::default();
    for term in terms {
        waiting.add(term.clone())?;
    }

    let mut finished = Vec::new();
    while let Some(term) = waiting.take_hardest() {
        if term.coefficient.known()?.is_zero() {
            continue;
        }
        match step(&term, range) {
            Some(parts) => parts.into_iter().try_for_each(|part| waiting.add(part))?,
            None => finished.push(term),
        }
    }
    Some(finished)
}

/// What each step lowers. The hardest term goes first, so that all that is like it has been added to it by then.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Difficulty {
    outer_logs: i32,
    pole_orders: i32,
    excess_of_shapes: i32,
}

impl Difficulty {
    fn of(term: &Term<'_>) -> Self {
        let orders = term.outer.iter().filter_map(|outer| outer.pole_order());
        Self {
            outer_logs: term.outer.iter().map(|outer| outer.logs).sum(),
            pole_orders: orders.fold(0, i32::saturating_add),
            excess_of_shapes: excess(term, End::Zero).abs() + excess(term, End::One).abs(),
        }
    }
}

/// A sum of terms, in which like ones are collected.
#[derive(Default)]
struct Waiting<'a>(Vec<(Difficulty, Term<'a>)>);

impl<'a> Waiting<'a> {
    /// `None` if the work runs out.
    fn add(&mut self, term: Term<'a>) -> Option<()> {
        let difficulty = Difficulty::of(&term);
        let is_like =
            |(own, other): &&mut (Difficulty, Term<'a>)| *own == difficulty && other.is_like(&term);

        let algebra = term.coefficient.algebra;
        match self.0.iter_mut().find(is_like) {
            Some((_, like)) => like.coefficient = like.coefficient + term.coefficient,
            None => self.0.push((difficulty, term)),
        }
        algebra.spend(COMPARISON_COST * self.0.len()).then_some(())
    }

    fn take_hardest(&mut self) -> Option<Term<'a>> {
        let place = (0..self.0.len()).min_by_key(|place| Reverse(self.0[*place].0))?;
        Some(self.0.remove(place).1)
    }
}

/// By how many whole steps the shape at `end` lies above the one whose constant term is in (0, 1].
fn excess(term: &Term<'_>, end: End) -> i32 {
    let ceiling = term.at(end).shape.constant_term().ceil();
    // One too large to hold is still not at its base.
    i32::from(i16::try_from(ceiling).unwrap_or(i16::MAX)) - 1
}

/// Simpler terms whose integrals add up to that of `term`. `None` if it is to be looked up as it is.
fn step<'a>(term: &Term<'a>, range: Range) -> Option<Vec<Term<'a>>> {
    let outer = *term.outer.first()?;
    match Row::of(term, range)? {
        Row::Shifted => None,
        Row::PartialFractions => Some(split_poles(term)),
        Row::Logarithm => Some(logarithm_by_parts(term, outer)),
        _ => {
            let order = outer.pole_order()?;
            let mut ends = [End::Zero, End::One].into_iter();
            match ends.find(|end| excess(term, *end) != 0) {
                Some(end) => Some(move_shape(term, outer, end)),
                None => (order > 1).then(|| lower_pole(term, outer, order, range)),
            }
        }
    }
}

/// For its first two poles, F = c + s u and G = d + t u, by 1 = (t F − s G)/(t c − s d).
fn split_poles<'a>(term: &Term<'a>) -> Vec<Term<'a>> {
    let first = term.outer[0];
    let second = term.outer[1];
    let resultant = second.slope * first.constant - first.slope * second.constant;
    vec![
        term.times_outer(0).times(second.slope / resultant),
        term.times_outer(1).times(-first.slope / resultant),
    ]
}

/// ∫₀¹ u^(a−1) log F du = log F(1)/a − ∫₀¹ uᵃ F′/(a F) du.
fn logarithm_by_parts<'a>(term: &Term<'a>, outer: Outer<'a>) -> Vec<Term<'a>> {
    let a = term.at_zero.shape;
    let boundary = Term::constant(term.coefficient * outer.value_at(End::One).log() / a);

    let mut rest = term.times_distance(End::Zero, 1).times(-outer.slope / a);
    rest.outer = vec![Outer {
        power: a.ratio(-1, 1),
        logs: 0,
        ..outer
    }];
    vec![boundary, rest]
}

/// One step towards the base of the shape at `end`. With t the distance from there, F = c + s t, and so
/// t = (F − c)/s and 1 = (F − s t)/c.
fn move_shape<'a>(term: &Term<'a>, pole: Outer<'a>, end: End) -> Vec<Term<'a>> {
    let c = pole.value_at(end);
    let s = pole.slope_from(end);

    if excess(term, end) > 0 {
        let lowered = term.times_distance(end, -1).times(s.powi(-1));
        vec![lowered.times_outer(0), lowered.times(-c)]
    } else {
        let raised = term.times_distance(end, 1).times(-s / c);
        vec![term.times_outer(0).times(c.powi(-1)), raised]
    }
}

/// For w/Fⁿ, by parts. With P = u on the half-line and P = u (1 − u) on the unit interval, P w/F^(n−1) vanishes at both
/// ends. So if P = P(root) + F Q,
///
/// P(root) ∫ w/Fⁿ = ∫ ((P w)′/((n − 1) F′) − Q w)/F^(n−1).
fn lower_pole<'a>(term: &Term<'a>, pole: Outer<'a>, order: i32, range: Range) -> Vec<Term<'a>> {
    let root = -pole.constant / pole.slope;
    let is_finite = range == Range::Unit;
    let at_root = if is_finite { root * (-root + 1) } else { root };
    let lowered = term.times_outer(0).times((at_root * pole.slope).powi(-1));

    let vanishing = lowered
        .times_distance(End::Zero, 1)
        .times_distance(End::One, is_finite.into())
        .times(root.ratio(1, 1) / (order - 1));
    let mut parts = derivative_of_weight(&vanishing);

    // Q is 1/F′ on the half-line, and (1 − root − u)/F′ on the unit interval.
    if is_finite {
        parts.push(lowered.times(root - 1));
        parts.push(lowered.times_distance(End::Zero, 1));
    } else {
        parts.push(lowered.times(root.ratio(-1, 1)));
    }
    parts
}

/// The derivative of `term` in u, with its outer factors held constant. It must have no square in its exponent.
fn derivative_of_weight<'a>(term: &Term<'a>) -> Vec<Term<'a>> {
    let algebra = term.coefficient.algebra;
    let mut parts = vec![
        term.times(-term.decay.linear),
        term.times_distance(End::Zero, -2)
            .times(term.decay.reciprocal),
    ];

    for (end, direction) in [(End::Zero, 1), (End::One, -1)] {
        let factor = term.at(end);
        let lowered = term.times_distance(end, -1);
        parts.push(lowered.times((factor.shape - 1) * direction));

        let mut of_logarithm = lowered.times(algebra.number(factor.logs * direction));
        of_logarithm.at_mut(end).logs -= 1;
        parts.push(of_logarithm);
    }

    parts.retain(|part| !part.coefficient.is_zero());
    parts
}
