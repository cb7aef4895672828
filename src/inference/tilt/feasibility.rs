//! Proofs about a combination t·f of the statistics, on the whole support.
//!
//! If it is negative everywhere, no distribution gives it a mean of zero, as in Farkas's lemma. That is shown by interval
//! branch and bound. If it outgrows the log density in a tail, no tilt in that direction can be normalised. That is shown
//! by their orders of growth.

use std::cmp::Ordering;
use std::collections::VecDeque;

use nalgebra::DVector;

use super::cumulants::SymbolValues;
use crate::algebra::Algebra;
use crate::budget::Meter;
use crate::definition::{Distribution, Variable};
use crate::expr::{Expr, Func, Name, Node};
use crate::inference::likelihood::distances_from_ends;
use crate::real::{Ball, Big, Interval, Real, WideInterval};
use crate::simplify::logspace::with_safe_logs;
use crate::tape::Tape;
use crate::tape::enclosure::{Disc, Enclosure, Tail, halves, representative};

/// The boxes that one branch and bound may examine, which take a few hundredths of a second.
const MAX_BOXES: u64 = 4000;
/// The middles of this many first boxes are looked at in raised precision, where doubles leave the sign open.
const PRECISE_BOXES: u64 = 16;
/// That precision, which also settles single outcomes of a discrete variable.
const PRECISE_BITS: usize = 256;
/// The work that the algebra may spend on the sign of one statistic.
const ALGEBRA_BUDGET: i64 = 20_000;
/// The distances from which a tail is looked at, since its leading term may take over only far out.
const TAIL_STARTS: [f64; 3] = [1e3, 1e12, 1e100];

/// A bound on a whole tail, by the leading four orders of growth.
type Orders = Tail<4>;

/// What was shown about the greatest value of t·f where the density is positive. Over several boxes it is the greatest
/// of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Supremum {
    /// It is negative everywhere, or there is nowhere.
    Negative,
    NotPositive,
    Unknown,
    /// It is positive somewhere.
    Positive,
}

/// What the proofs need to know at a place, in any kind of number.
struct Outputs<T> {
    /// t·f.
    combination: T,
    density: T,
    /// The density is this times the exponential of `log_density`, which does not underflow as it does.
    density_sign: T,
    log_density: T,
    /// From each finite end of the support.
    distances: Vec<T>,
}

impl<T> Outputs<T> {
    /// In the order of a tape's outputs.
    fn into_list(self) -> Vec<T> {
        let mut list = vec![
            self.combination,
            self.density,
            self.density_sign,
            self.log_density,
        ];
        list.extend(self.distances);
        list
    }

    fn from_list(list: Vec<T>) -> Self {
        let mut list = list.into_iter();
        let mut next = || list.next().expect("the tape was made from such a list");
        Self {
            combination: next(),
            density: next(),
            density_sign: next(),
            log_density: next(),
            distances: list.collect(),
        }
    }
}

/// Proves things of one distribution and its statistics.
pub(super) struct Feasibility {
    distribution: Distribution,
    statistics: Vec<Expr>,
    /// Gives the [`Outputs`] from the multipliers, the symbols and the variables.
    tape: Tape,
    /// From the same inputs, the lower and upper end of each variable, with zero for one that is infinite.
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

impl Feasibility {
    /// The density and the `statistics` may use `names`. Each statistic has a name for its multiplier.
    pub(super) fn new(
        distribution: &Distribution,
        statistics: &[Expr],
        multipliers: &[Name],
        names: &[Name],
    ) -> Self {
        let terms = statistics.iter().zip(multipliers);
        let scaled = distribution.scaled_density();
        let outputs = Outputs {
            combination: Expr::sum(terms.map(|(f, t)| Expr::symbol(t) * with_safe_logs(f))),
            density: distribution.density.clone(),
            density_sign: scaled.sign(&[]),
            log_density: scaled.log(),
            distances: distances_from_ends(distribution),
        };

        let bounds = distribution.variables.iter().flat_map(|own| &own.bounds);
        let ends: Vec<Expr> = bounds.map(|end| end.clone().unwrap_or(0.into())).collect();
        let inputs = [multipliers, names, &distribution.names()].concat();
        Self {
            distribution: distribution.clone(),
            statistics: statistics.into(),
            tape: Tape::compile(&outputs.into_list(), &inputs),
            ends: Tape::compile(&ends, &inputs),
        }
    }

    /// What can be shown about the greatest value of t·f.
    pub(super) fn supremum(&self, t: &DVector<f64>, symbols: &impl SymbolValues) -> Supremum {
        if let Some(combination) = Combination::new(self, t, symbols)
            && let Some(hull) = combination.hull()
        {
            combination.branch_and_bound(&hull)
        } else {
            Supremum::Unknown
        }
    }

    /// Whether t·f is proved to have a negative mean under every distribution that has a density against this one.
    pub(super) fn rules_out(&self, t: &DVector<f64>, symbols: &impl SymbolValues) -> bool {
        match self.supremum(t, symbols) {
            Supremum::Negative => true,
            Supremum::NotPositive => self.is_rarely_zero(t, symbols) || self.is_plainly_negative(t),
            Supremum::Unknown => self.is_plainly_negative(t),
            Supremum::Positive => false,
        }
    }

    /// Whether `t` weighs one statistic, and the algebra shows that this has the opposite sign, as x − a has on (0, a).
    fn is_plainly_negative(&self, t: &DVector<f64>) -> bool {
        if t.iter().filter(|weight| **weight != 0.0).count() > 1 {
            return false;
        }
        let axis = t.iamax();
        let opposite = if t[axis] > 0.0 {
            Ordering::Less
        } else {
            Ordering::Greater
        };

        let algebra = Algebra::new(ALGEBRA_BUDGET);
        self.distribution.assume(&algebra);
        algebra.import(&self.statistics[axis]).sign() == Some(opposite)
    }

    /// Whether t·f, which is nowhere positive, is zero with probability zero.
    fn is_rarely_zero(&self, t: &DVector<f64>, symbols: &impl SymbolValues) -> bool {
        let weighed = (0..t.len()).filter(|k| t[*k] != 0.0);
        let sum = Expr::sum(weighed.map(|k| self.statistics[k].clone()));
        let has_atoms = self
            .distribution
            .variables
            .iter()
            .any(|own| own.is_discrete);

        // It is not zero throughout if its opposite is positive somewhere.
        !has_atoms && has_isolated_zeros(&sum) && self.supremum(&-t, symbols) == Supremum::Positive
    }

    /// Whether exp(s t·f) is proved to have an infinite mean for every s > 0.
    pub(super) fn has_heavy_tail(&self, t: &DVector<f64>, symbols: &impl SymbolValues) -> bool {
        let [variable] = &self.distribution.variables[..] else {
            return false;
        };
        let Some(combination) = Combination::new(self, t, symbols) else {
            return false;
        };

        let outgrows_towards = |side: f64| {
            let mut starts = TAIL_STARTS.into_iter();
            starts.any(|start| combination.outgrows_density_beyond(side * start))
        };
        let [low, high] = &variable.bounds;
        (low.is_none() && outgrows_towards(-1.0)) || (high.is_none() && outgrows_towards(1.0))
    }
}

/// t·f for given multipliers and symbols, as a function of the variables. A *box* is an interval for each variable.
struct Combination<'a, S> {
    feasibility: &'a Feasibility,
    t: &'a DVector<f64>,
    symbols: &'a S,
    /// The multipliers and the symbols, as intervals.
    fixed: Vec<Interval>,
}

impl<'a, S: SymbolValues> Combination<'a, S> {
    fn new(feasibility: &'a Feasibility, t: &'a DVector<f64>, symbols: &'a S) -> Option<Self> {
        let mut fixed: Vec<Interval> = t.iter().copied().map(Interval::point).collect();
        fixed.extend(symbols.get::<Ball>().ok()?.iter().map(Interval::of));

        Some(Self {
            feasibility,
            t,
            symbols,
            fixed,
        })
    }

    fn variables(&self) -> &[Variable] {
        &self.feasibility.distribution.variables
    }

    /// The outputs where the distribution's only variable is `x`.
    fn along<E: Enclosure>(&self, x: E) -> Outputs<E> {
        let constant = |value: &Interval| E::constant(WideInterval::from(*value));
        let inputs: Vec<E> = self.fixed.iter().map(constant).chain([x]).collect();
        Outputs::from_list(self.feasibility.tape.enclose(&inputs))
    }

    /// A box cut down to whole numbers in the discrete variables, unless that leaves nothing.
    fn snapped(&self, sides: &[Interval]) -> Option<Vec<Interval>> {
        let snap = |(side, variable): (&Interval, &Variable)| {
            let [low, high] = if variable.is_discrete {
                [side.low().ceil(), side.high().floor()]
            } else {
                [side.low(), side.high()]
            };
            (low <= high).then(|| Interval::new(low, high))
        };
        sides.iter().zip(self.variables()).map(snap).collect()
    }

    /// A box that holds the support. A variable's ends may depend on the variables before it.
    fn hull(&self) -> Option<Vec<Interval>> {
        let mut sides: Vec<Interval> = Vec::new();

        for (index, variable) in self.variables().iter().enumerate() {
            let inputs = [&self.fixed[..], &sides].concat();
            let ends = self.feasibility.ends.enclose(&inputs);
            let (pairs, _) = ends.as_chunks();
            let [lower_end, upper_end] = pairs[index];

            let [low, high] = &variable.bounds;
            let low = low.as_ref().map_or(f64::NEG_INFINITY, |_| lower_end.low());
            let high = high.as_ref().map_or(f64::INFINITY, |_| upper_end.high());
            sides.push(Interval::new(low, high));
        }
        self.snapped(&sides)
    }

    /// Halves the boxes that bounds leave open, the largest first.
    fn branch_and_bound(&self, hull: &[Interval]) -> Supremum {
        let boxes = Meter::new(MAX_BOXES);
        let mut open = VecDeque::from([hull.to_vec()]);
        let mut found = Supremum::Negative;

        while found != Supremum::Positive {
            if boxes.is_spent() {
                return Supremum::Unknown;
            }
            let Some(sides) = open.pop_front() else { break };
            boxes.charge(1);

            let mut own = self.on_box(&sides, hull);
            if own == Supremum::Unknown {
                if self.is_positive_at_middle(&sides, hull, boxes.spent()) {
                    return Supremum::Positive;
                }
                if let Some(halves) = halves(&sides) {
                    open.extend(halves.iter().filter_map(|half| self.snapped(half)));
                    continue;
                }
                if sides.iter().all(|side| side.is_point()) {
                    own = self.at_outcome(&sides);
                }
            }
            found = found.max(own);
        }
        found
    }

    /// Whether t·f is shown to be positive at the middle of a box, which is the last of those `examined` so far.
    fn is_positive_at_middle(&self, sides: &[Interval], hull: &[Interval], examined: u64) -> bool {
        let centre = |side: &Interval| Interval::point(representative(*side));
        let Some(middle) = self.snapped(&sides.iter().map(centre).collect::<Vec<_>>()) else {
            return false;
        };

        let mut found = self.on_box(&middle, hull);
        if found == Supremum::Unknown && examined <= PRECISE_BOXES && middle.len() == 1 {
            found = self.at_outcome(&middle);
        }
        found == Supremum::Positive
    }

    /// What bounds show about one box.
    fn on_box(&self, sides: &[Interval], hull: &[Interval]) -> Supremum {
        let inputs = [&self.fixed[..], sides].concat();
        let bounds = Outputs::from_list(self.feasibility.tape.enclose(&inputs));

        let is_outside = bounds.distances.iter().any(|own| own.high() < 0.0);
        if is_outside || bounds.density == Interval::ZERO {
            return Supremum::Negative;
        }

        let is_inside = bounds.distances.iter().all(|own| own.low() >= 0.0);
        let has_mass = bounds.density_sign.sign() == Some(Ordering::Greater)
            && bounds.log_density.is_bounded();
        if is_inside && has_mass && bounds.combination.sign() == Some(Ordering::Greater) {
            return Supremum::Positive;
        }

        let mut high = bounds.combination.high();
        if let [side] = sides
            && high > 0.0
            && !side.is_point()
        {
            high = high.min(self.closer_bound(*side, hull[0]));
        }
        match high.partial_cmp(&0.0) {
            Some(Ordering::Less) => Supremum::Negative,
            Some(Ordering::Equal) => Supremum::NotPositive,
            _ => Supremum::Unknown,
        }
    }

    /// An upper bound on one `side` of the only variable's `range`. Unlike an interval's, it allows for terms that cancel.
    fn closer_bound(&self, side: Interval, range: Interval) -> f64 {
        let on_tail = |x: Orders| self.along(x).combination.real_part().high();

        // Logarithms that are infinite at an end are compared by their orders, as the distance exp(−depth) from it decays.
        let beside_end = |end: f64, inwards: f64| {
            let width = Interval::point(side.high()) - Interval::point(side.low());
            let depth = Orders::variable(-width.ln().high(), f64::INFINITY);
            on_tail(Orders::number(end) + (-depth).exp() * Orders::number(inwards))
        };
        let is_continuous = !self.variables()[0].is_discrete;

        match (side.low().is_finite(), side.high().is_finite()) {
            (false, false) => f64::INFINITY,
            (true, false) => on_tail(Orders::variable(side.low(), side.high())),
            (false, true) => on_tail(Orders::variable(side.high(), side.low())),
            _ if is_continuous && side.low() == range.low() => beside_end(side.low(), 1.0),
            _ if is_continuous && side.high() == range.high() => beside_end(side.high(), -1.0),
            _ => {
                let line = Disc::line(side.mid(), side.radius());
                self.along(line).combination.real_part().high()
            }
        }
    }

    /// At a box that is a single point, in raised precision.
    fn at_outcome(&self, outcome: &[Interval]) -> Supremum {
        Big::with_bits(PRECISE_BITS, || {
            let Ok(symbols) = self.symbols.get() else {
                return Supremum::Unknown;
            };
            let mut inputs: Vec<Big> = self.t.iter().copied().map(Big::exact).collect();
            inputs.extend(symbols);
            inputs.extend(outcome.iter().map(|value| Big::exact(value.low())));
            let values = Outputs::from_list(self.feasibility.tape.eval(&inputs));

            match (values.combination.sign(), values.density.sign()) {
                (None, _) => Supremum::Unknown,
                (Some(Ordering::Less), _) | (_, Some(Ordering::Equal)) => Supremum::Negative,
                (Some(Ordering::Equal), _) => Supremum::NotPositive,
                (Some(Ordering::Greater), Some(_)) => Supremum::Positive,
                (Some(Ordering::Greater), None) => Supremum::Unknown,
            }
        })
    }

    /// Whether, on the tail beyond `start`, t·f is positive and its ratio r to −log(density) is unbounded.
    fn outgrows_density_beyond(&self, start: f64) -> bool {
        let x = Orders::variable(start, f64::INFINITY.copysign(start));
        let tail = self.along(x);
        let are_positive = [tail.combination, tail.density_sign, -tail.log_density]
            .iter()
            .all(|factor| factor.sign() == Some(Ordering::Greater));

        // The integral of 1/(x log² x) is finite, so that of r/(x log² x) is infinite only if r is unbounded.
        let ratio = tail.combination * tail.log_density.recip();
        are_positive && (ratio * (x * x.ln_abs().square()).recip()).has_infinite_integral()
    }
}
