//! Proofs about a combination t·f of the statistics, on the whole support.
//!
//! If it is negative everywhere, no distribution gives it a mean of zero (Farkas's lemma). If it outgrows the log
//! density in a tail, no tilt in that direction can be normalised.

use std::cmp::Ordering;
use std::collections::VecDeque;

use nalgebra::DVector;

use super::cumulants::Givens;
use crate::algebra::Algebra;
use crate::definition::Distribution;
use crate::expr::conditioning::well_conditioned;
use crate::expr::{Expr, Func, Name, Node};
use crate::real::{Ball, Big, Interval, Real, WideInterval};
use crate::simplify::logspace::{Scaled, with_safe_logs};
use crate::tape::Tape;
use crate::tape::enclosure::{Disc, Enclosure, Tail, halves, representative};

const MAX_BOXES: usize = 4000;
/// The middles of the first few are looked at in raised precision, where doubles leave the sign open.
const PRECISE_BOXES: usize = 16;
const ALGEBRA_BUDGET: i64 = 20_000;
/// The precision in which a single outcome is settled, if doubles leave its sign open.
const OUTCOME_BITS: usize = 256;
/// The distances from which a tail is looked at.
const TAIL_STARTS: [f64; 3] = [1e3, 1e12, 1e100];

// The outputs of the tape. The distances from the ends of the support follow.
const COMBINATION: usize = 0;
const DENSITY: usize = 1;
const DENSITY_SIGN: usize = 2;
const LOG_DENSITY: usize = 3;
const GAPS: usize = 4;

type Orders = Tail<4>;

/// What was shown about the greatest value of t·f where the density is positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Supremum {
    /// It is negative everywhere.
    Negative,
    NotPositive,
    Unknown,
    /// It is positive somewhere.
    Positive,
}

pub(super) struct Feasibility {
    distribution: Distribution,
    statistics: Vec<Expr>,
    /// The inputs of both tapes are the multipliers, the givens and the variables.
    tape: Tape,
    /// The lower and upper end of each variable, with zero for one that is infinite.
    ends: Tape,
}

/// Whether `expr` is zero only on a set of no volume, as an analytic function is unless it is zero throughout.
fn has_isolated_zeros(expr: &Expr) -> bool {
    match expr.node() {
        Node::Product(factors) => factors.iter().all(has_isolated_zeros),
        Node::Power([base, _]) => has_isolated_zeros(base),
        Node::Call(Func::Abs, arguments) => has_isolated_zeros(&arguments[0]),
        _ => expr.switches().is_empty(),
    }
}

fn lifted<E: Enclosure>(fixed: &[Interval], variable: E) -> Vec<E> {
    fixed
        .iter()
        .map(|value| E::constant(WideInterval::from(*value)))
        .chain([variable])
        .collect()
}

impl Feasibility {
    /// The density and the statistics may use `names`.
    pub(super) fn new(
        distribution: &Distribution,
        statistics: &[Expr],
        multipliers: &[Name],
        names: &[Name],
    ) -> Self {
        let terms = statistics
            .iter()
            .zip(multipliers)
            .map(|(f, t)| Expr::symbol(t) * with_safe_logs(f));
        let density = Scaled::of(&well_conditioned(&distribution.density));
        let mut outputs = vec![
            Expr::sum(terms),
            distribution.density.clone(),
            density.sign(&[]),
            density.log(),
        ];

        let mut ends = Vec::new();
        for variable in &distribution.variables {
            for (end, side) in variable.bounds.iter().zip([1, -1]) {
                outputs.extend(
                    end.as_ref()
                        .map(|end| (Expr::symbol(&variable.name) - end) * side),
                );
                ends.push(end.clone().unwrap_or_else(|| 0.into()));
            }
        }

        let inputs = [multipliers, names, &distribution.names()].concat();
        Self {
            distribution: distribution.clone(),
            statistics: statistics.into(),
            tape: Tape::compile(&outputs, &inputs),
            ends: Tape::compile(&ends, &inputs),
        }
    }

    fn fixed(t: &DVector<f64>, givens: &impl Givens) -> Option<Vec<Interval>> {
        let givens = givens.get::<Ball>().ok()?;
        Some(
            t.iter()
                .copied()
                .map(Interval::point)
                .chain(givens.iter().map(Interval::of))
                .collect(),
        )
    }

    /// `sides`, cut down to whole numbers in the discrete variables, unless that leaves nothing.
    fn snapped(&self, sides: &[Interval]) -> Option<Vec<Interval>> {
        let snap = |(side, is_discrete): (&Interval, bool)| {
            let (low, high) = if is_discrete {
                (side.low().ceil(), side.high().floor())
            } else {
                (side.low(), side.high())
            };
            (low <= high).then(|| Interval::new(low, high))
        };
        sides
            .iter()
            .zip(
                self.distribution
                    .variables
                    .iter()
                    .map(|variable| variable.is_discrete),
            )
            .map(snap)
            .collect()
    }

    /// A box that holds the support.
    fn hull(&self, fixed: &[Interval]) -> Option<Vec<Interval>> {
        let mut sides: Vec<Interval> = Vec::new();
        for (index, variable) in self.distribution.variables.iter().enumerate() {
            let ends = self.ends.enclose(&[fixed, &sides].concat());
            let low = variable.bounds[0]
                .as_ref()
                .map_or(f64::NEG_INFINITY, |_| ends[2 * index].low());
            let high = variable.bounds[1]
                .as_ref()
                .map_or(f64::INFINITY, |_| ends[2 * index + 1].high());
            sides.push(Interval::new(low, high));
        }
        self.snapped(&sides)
    }

    /// A bound on t·f along the one variable, which allows for terms that cancel. `whole` is the variable's range.
    fn bound_along(&self, fixed: &[Interval], side: Interval, whole: Interval) -> f64 {
        let on_tail = |x: Orders| {
            self.tape.enclose(&lifted(fixed, x))[COMBINATION]
                .real_part()
                .high()
        };
        // Logarithms that are infinite at an end are compared by their orders, as the distance from it decays.
        let beside_end = |end: f64, inwards: f64| {
            let depth = Orders::variable(
                -(Interval::point(side.high()) - Interval::point(side.low()))
                    .ln()
                    .high(),
                f64::INFINITY,
            );
            on_tail(Orders::number(end) + (-depth).exp() * Orders::number(inwards))
        };
        let is_open = !self.distribution.variables[0].is_discrete;

        match (side.low().is_finite(), side.high().is_finite()) {
            (false, false) => f64::INFINITY,
            (true, false) => on_tail(Orders::variable(side.low(), side.high())),
            (false, true) => on_tail(Orders::variable(side.high(), side.low())),
            _ if is_open && side.low() == whole.low() => beside_end(side.low(), 1.0),
            _ if is_open && side.high() == whole.high() => beside_end(side.high(), -1.0),
            _ => self
                .tape
                .enclose(&lifted(fixed, Disc::line(side.mid(), side.radius())))[COMBINATION]
                .real_part()
                .high(),
        }
    }

    /// What bounds show about one box. The supremum over no points is negative.
    fn on_box(&self, fixed: &[Interval], sides: &[Interval], hull: &[Interval]) -> Supremum {
        let outputs = self.tape.enclose(&[fixed, sides].concat());
        let gaps = &outputs[GAPS..];
        if outputs[DENSITY] == Interval::ZERO || gaps.iter().any(|gap| gap.high() < 0.0) {
            return Supremum::Negative;
        }

        let has_mass = outputs[DENSITY_SIGN].sign() == Some(Ordering::Greater)
            && outputs[LOG_DENSITY].is_bounded();
        if has_mass
            && gaps.iter().all(|gap| gap.low() >= 0.0)
            && outputs[COMBINATION].sign() == Some(Ordering::Greater)
        {
            return Supremum::Positive;
        }

        let mut high = outputs[COMBINATION].high();
        if let [side] = sides
            && high > 0.0
            && !side.is_point()
        {
            high = high.min(self.bound_along(fixed, *side, hull[0]));
        }
        match high.partial_cmp(&0.0) {
            Some(Ordering::Less) => Supremum::Negative,
            Some(Ordering::Equal) => Supremum::NotPositive,
            _ => Supremum::Unknown,
        }
    }

    /// At one outcome, in raised precision.
    fn at_outcome(&self, t: &DVector<f64>, givens: &impl Givens, outcome: &[Interval]) -> Supremum {
        let signs = Big::with_bits(OUTCOME_BITS, || {
            let outcome = outcome.iter().map(|value| Big::exact(value.low()));
            let inputs: Vec<Big> = t
                .iter()
                .copied()
                .map(Big::exact)
                .chain(givens.get().ok()?)
                .chain(outcome)
                .collect();
            let outputs = self.tape.eval(&inputs);
            Some((outputs[COMBINATION].sign()?, outputs[DENSITY].sign()))
        });
        match signs {
            Some((Ordering::Less, _) | (_, Some(Ordering::Equal))) => Supremum::Negative,
            Some((Ordering::Equal, _)) => Supremum::NotPositive,
            Some((Ordering::Greater, Some(_))) => Supremum::Positive,
            _ => Supremum::Unknown,
        }
    }

    /// By branch and bound.
    pub(super) fn supremum(&self, t: &DVector<f64>, givens: &impl Givens) -> Supremum {
        let Some(fixed) = Self::fixed(t, givens) else {
            return Supremum::Unknown;
        };
        let Some(hull) = self.hull(&fixed) else {
            return Supremum::Unknown;
        };
        let mut open = VecDeque::from([hull.clone()]);
        let mut found = Supremum::Negative;

        for examined in 0..MAX_BOXES {
            let Some(sides) = open.pop_front().filter(|_| found != Supremum::Positive) else {
                return found;
            };
            let own = self.on_box(&fixed, &sides, &hull);
            if own != Supremum::Unknown {
                found = found.max(own);
                continue;
            }

            let middle: Vec<Interval> = sides
                .iter()
                .map(|side| Interval::point(representative(*side)))
                .collect();
            let is_positive = |middle: Vec<Interval>| match self.on_box(&fixed, &middle, &hull) {
                Supremum::Unknown if examined < PRECISE_BOXES && middle.len() == 1 => {
                    self.at_outcome(t, givens, &middle) == Supremum::Positive
                }
                own => own == Supremum::Positive,
            };
            if self.snapped(&middle).is_some_and(is_positive) {
                return Supremum::Positive;
            }
            match halves(&sides) {
                Some(halves) => open.extend(halves.iter().filter_map(|half| self.snapped(half))),
                None if sides.iter().all(|side| side.is_point()) => {
                    found = found.max(self.at_outcome(t, givens, &sides))
                }
                None => found = found.max(Supremum::Unknown),
            }
        }
        found.max(Supremum::Unknown)
    }

    /// Whether the algebra shows that the one statistic which `t` weighs has the opposite sign, as x − a has on (0, a).
    fn is_plainly_negative(&self, t: &DVector<f64>) -> bool {
        let axis = t.iamax();
        if t.iter().filter(|weight| **weight != 0.0).count() > 1 {
            return false;
        }

        let algebra = Algebra::new(ALGEBRA_BUDGET);
        self.distribution.assume(&algebra);
        algebra.import(&self.statistics[axis]).sign()
            == Some(if t[axis] > 0.0 {
                Ordering::Less
            } else {
                Ordering::Greater
            })
    }

    /// Whether t·f, which is nowhere positive, is zero with probability zero.
    fn is_rarely_zero(&self, t: &DVector<f64>, givens: &impl Givens) -> bool {
        let weighed = self
            .statistics
            .iter()
            .zip(t)
            .filter(|(_, weight)| **weight != 0.0);
        let combination = Expr::sum(weighed.map(|(statistic, _)| statistic.clone()));
        let is_continuous = self
            .distribution
            .variables
            .iter()
            .all(|variable| !variable.is_discrete);

        // It is not zero throughout if its opposite is positive somewhere.
        is_continuous
            && has_isolated_zeros(&combination)
            && self.supremum(&-t, givens) == Supremum::Positive
    }

    /// Whether t·f is proved to have a negative mean under every distribution that has a density against this one.
    pub(super) fn rules_out(&self, t: &DVector<f64>, givens: &impl Givens) -> bool {
        match self.supremum(t, givens) {
            Supremum::Negative => true,
            Supremum::NotPositive => self.is_rarely_zero(t, givens) || self.is_plainly_negative(t),
            Supremum::Unknown => self.is_plainly_negative(t),
            Supremum::Positive => false,
        }
    }

    /// Whether exp(s t·f) is proved to have an infinite mean for every s > 0.
    pub(super) fn has_heavy_tail(&self, t: &DVector<f64>, givens: &impl Givens) -> bool {
        let ([variable], Some(fixed)) = (&self.distribution.variables[..], Self::fixed(t, givens))
        else {
            return false;
        };

        let outgrows = |start: f64| {
            let x = Orders::variable(start, f64::INFINITY.copysign(start));
            let outputs = self.tape.enclose(&lifted(&fixed, x));
            let factors = [
                outputs[COMBINATION],
                outputs[DENSITY_SIGN],
                -outputs[LOG_DENSITY],
            ];

            // The integral of r/(x log² x) is infinite only if the order of growth r is unbounded.
            let ratio = outputs[COMBINATION] * outputs[LOG_DENSITY].recip();
            factors
                .iter()
                .all(|factor| factor.sign() == Some(Ordering::Greater))
                && (ratio * (x * x.ln_abs().square()).recip()).has_infinite_integral()
        };
        let mut endless = variable
            .bounds
            .iter()
            .zip([-1.0, 1.0])
            .filter(|(end, _)| end.is_none());
        endless.any(|(_, side)| TAIL_STARTS.iter().any(|start| outgrows(side * start)))
    }
}
