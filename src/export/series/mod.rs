//! Expansions of a formula about the places where it cancels: removable singularities, ends of ranges, and infinity.
//!
//! The [`mod@sites`] are [`loci`] found from its divisors and the arguments of its functions. At each, a small quantity
//! h takes the place of one symbol, and the [`expansion`] goes through the formula from the leaves up, in [`laurent`]
//! series of t, which is h or a root of it. Its rules are in [`powers`], [`calls`] and [`singular`]. A formula with
//! kinks has one series for each of its [`cases`].
//!
//! A coefficient is a [`polynomial`] with raised-precision [`numbers`], in [`atoms`] that the series holds fixed. Their
//! values at seeded [`samples`] tell which poles cancel. Each step also [`bounds`] the region in which it converges.
//! Then [`truncate`] keeps as many terms as reach to where the plain formula is accurate, and the next ones make the
//! remainder, which is therefore an estimate with a margin and no proof. [`mod@write`] gives the expressions.
//!
//! Extended precision needs no series beside a site, only [`limits`] on it.
//!
//! The series of `definition::limit` are exact and short, and serve one point. These are long, and serve a region.

mod atoms;
mod bounds;
mod calls;
mod cases;
mod expansion;
mod laurent;
mod limits;
mod loci;
mod numbers;
mod polynomial;
mod powers;
mod samples;
mod singular;
mod sites;
#[cfg(test)]
mod tests;
mod truncate;
mod write;

use crate::algebra::Algebra;
use crate::budget::Meter;
use crate::expr::{Condition, Expr, Func, Name, bit_length};
use crate::real::{Ball, Big, Real};
use crate::tape::Tape;
pub(super) use calls::respelt;
pub(super) use limits::with_limits;
use loci::Locus;
use numbers::Numbers;
use samples::Samples;
pub(super) use sites::sites;
use truncate::Search;

/// The bits that the coefficients may lose to cancellation, beside twice the length of the formula's longest number.
const GUARD_BITS: usize = 104;
/// A formula with a longer number, in bits, gets no series.
const MAX_NUMBER_BITS: usize = 512;
/// The most work on one series, in products of two numbers. A million take about half a second.
const MAX_WORK: u64 = 400_000;

/// A place where formulas may cancel.
pub(super) struct Site {
    /// The small quantity h, which is zero there. Where loci cross, it is the sum of the magnitudes of theirs.
    pub variable: Expr,
    /// As "near b = 2", or "for large nu".
    pub description: String,
    /// Whether h is never negative.
    pub is_one_sided: bool,
    /// One, or those that cross.
    loci: Vec<Locus>,
    /// The coordinates of a point.
    names: Vec<Name>,
    /// Each locus's solution, from a point and then the h of each locus.
    solutions: Tape,
    numbers: Numbers,
}

/// The first terms of a series.
pub(super) struct Truncated {
    pub value: Expr,
    /// A bound on the distance of the formula from `value`, but for the rounding of its decimals.
    pub remainder: Expr,
    /// The bound needs |h| to be at most this, which is at most 1.
    pub radius: f64,
    /// Whatever else the bound needs.
    pub region: Vec<Condition>,
}

/// What an expansion is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    /// A region around the site, in doubles.
    Series,
    /// The site itself, in extended precision.
    Limit,
}

impl Goal {
    /// To how many bits its numbers are written.
    fn bits(self) -> usize {
        match self {
            Self::Series => 56,
            Self::Limit => 260,
        }
    }
}

impl Site {
    /// Whether two or more loci cross here.
    pub(super) fn is_crossing(&self) -> bool {
        self.loci.len() > 1
    }

    /// Whether a point can lie on it, as none can at infinity.
    pub(super) fn is_finite(&self) -> bool {
        self.loci.iter().all(|locus| locus.is_finite)
    }

    /// `point`, moved so that the variable is `h`. `None` if no point has that.
    pub(super) fn onto(&self, point: &[f64], h: f64) -> Option<Vec<f64>> {
        // Unequal shares keep clear of a third locus through a crossing, such as a = b.
        let count = self.loci.len() as f64;
        let share = |index: usize| 2.0 * (index + 1) as f64 / (count * (count + 1.0));
        let distances = (0..self.loci.len()).map(|index| h * share(index));
        let inputs: Vec<Ball> = point
            .iter()
            .copied()
            .chain(distances)
            .map(Ball::exact)
            .collect();

        let mut moved = point.to_vec();
        for (locus, value) in self.loci.iter().zip(self.solutions.eval(&inputs)) {
            let index = self.names.iter().position(|name| *name == locus.symbol)?;
            *moved.get_mut(index)? = value.is_valid().then(|| value.mid())?;
        }
        Some(moved)
    }

    /// The series of `formula` here. The `work` is counted in products of two numbers.
    pub(super) fn expand(
        &self,
        formula: &Expr,
        algebra: &Algebra,
        work: &Meter,
    ) -> Option<Truncated> {
        self.search(Goal::Series, formula, algebra, work)
    }

    fn search(
        &self,
        goal: Goal,
        formula: &Expr,
        algebra: &Algebra,
        work: &Meter,
    ) -> Option<Truncated> {
        let parts = formula.subexpressions().into_iter();
        let numbers = parts.filter_map(Expr::as_number);
        let longest = numbers.map(bit_length).max().unwrap_or(0);
        if longest > MAX_NUMBER_BITS || formula.check_depth().is_err() || !self.moves(formula) {
            return None;
        }

        let samples = Samples::new(self, formula, algebra);
        if goal == Goal::Limit && samples.has_value_on_site() {
            return None;
        }

        let search = Search {
            goal,
            site: self,
            formula,
            algebra,
            samples: &samples,
            work,
        };
        // Whole words cost no more, and let more formulas share the values of functions.
        let bits = (goal.bits() + GUARD_BITS + 2 * longest).next_multiple_of(64);
        let mut found = work.within(MAX_WORK, || Big::with_bits(bits, || search.in_cases(&[])))?;

        // A series in branches holds on each side, but on the site it has one side's value, or that of a tie.
        let has_branches = found.value.calls(|own| matches!(own, Func::If(_)));
        if has_branches && self.is_finite() && samples.has_jump(&found.value) {
            if goal == Goal::Limit {
                return None;
            }
            found.region.push(self.variable.abs().greater_than(0));
        }
        Some(found)
    }

    /// Whether `expr` changes with h.
    fn moves(&self, expr: &Expr) -> bool {
        let is_moved = |name: &Name| {
            self.loci
                .iter()
                .any(|locus| locus.symbol == *name || locus.name == *name)
        };
        expr.contains(&|part| part.as_symbol().is_some_and(is_moved))
    }

    /// `expr` with each locus's variable written out.
    fn in_own_names(&self, expr: &Expr) -> Expr {
        expr.substitute(|name| {
            let locus = self.loci.iter().find(|locus| *locus.name == *name)?;
            Some(locus.variable.clone())
        })
    }
}
