//! A form run at points, as its code would run.

use super::points::{Point, spread};
use super::space::{Space, balls};
use crate::budget::Meter;
use crate::export::bounds::{self, Bounds, Checked, Demand, Entry};
use crate::export::routine::TOLERANCE;
use crate::expr::{Comparison, Condition, Expr};
use crate::real::{Ball, Big, Field, Real};
use crate::tape::Tape;

/// A form is compared with the derived formulas at this many points. A series, whose remainder is not proved, gets as
/// many more as this work allows.
const SPOT_CHECKS: usize = 8;
const SERIES_CHECK_WORK: u64 = 1_000_000;
/// The precision of the values that a form is compared with. It leaves some digits beside a pole of order 12.
const REFERENCE_BITS: usize = 320;
/// The precision of a ball that is about as narrow as the extended form's.
const EXTENDED_BITS: usize = 212;

/// A result beyond 2 to this power, or its reciprocal, is in a far corner. It is no reason to bring the extended form.
const MAX_SERVED_BITS: f64 = 660.0;

/// An error below 2 to this power is lost when the result is rounded to a double.
const LOG2_LEAST_DOUBLE: f64 = -1080.0;

/// A check is strained where its error takes this share of what is allowed.
const STRAINED_SHARE: f64 = 1e-2;

/// Entries with their checks, compiled.
pub(super) struct Trial {
    pub entries: Vec<Entry>,
    pub checked: Checked,
    /// From a point to the left side of each check, less its right.
    differences: Tape,
}

impl Trial {
    /// `None` if the errors of `entries` cannot be bounded.
    pub(super) fn new(
        entries: Vec<Entry>,
        bounds: Bounds,
        space: &Space,
        work: &Meter,
    ) -> Option<Self> {
        let checked = bounds::check(&entries, bounds, &space.known(), work)?;
        Some(Self::compiled(entries, checked, space))
    }

    /// The same, with more checks before the others.
    pub(super) fn only_where(mut self, conditions: Vec<Condition>, space: &Space) -> Self {
        self.checked.checks.splice(0..0, conditions);
        Self::compiled(self.entries, self.checked, space)
    }

    fn compiled(entries: Vec<Entry>, checked: Checked, space: &Space) -> Self {
        let differences = checked.checks.iter().map(|own| &own.left - &own.right);
        let differences: Vec<Expr> = differences.collect();
        Self {
            entries,
            checked,
            differences: Tape::compile(&differences, &space.names()),
        }
    }

    /// Whether some digits cancel at one of `points`, so that a check may fail at a point not far from it.
    pub(super) fn is_strained(&self, points: &[Point], space: &Space) -> bool {
        let checks = self.checked.checks.iter();
        let on_errors = checks
            .filter(|own| own.comparison == Comparison::AtMost && own.right.as_number().is_none());
        let shares: Vec<Expr> = on_errors.map(|own| &own.left / &own.right).collect();

        let tape = Tape::compile(&shares, &space.names());
        let is_large = |share: &Ball| share.mid() > STRAINED_SHARE;
        points
            .iter()
            .any(|point| tape.eval(&balls(point)).iter().any(is_large))
    }

    pub(super) fn accepts(&self, point: &[f64]) -> bool {
        let differences = self.differences.eval(&balls(point));
        let holds = |(check, difference): (&Condition, &Ball)| {
            let order = difference.mid().partial_cmp(&0.0);
            order.is_some_and(|order| check.comparison.holds(order))
        };
        self.checked.checks.iter().zip(&differences).all(holds)
    }
}

/// Whether at some of `points` the `entries` give what the derived `formulas` give in raised precision.
///
/// A form's checks bound rounding errors. This is what would notice a rewrite or a series that is wrong.
pub(super) fn agrees(
    entries: &[Entry],
    formulas: &[Expr],
    points: &[Point],
    space: &Space,
) -> bool {
    let mut derived = Vec::new();
    let mut values = Vec::new();
    let mut scales = Vec::new();
    for (entry, formula) in entries.iter().zip(formulas) {
        if let Demand::Within(scale) = &entry.demand
            && entry.recipe.formula != *formula
        {
            derived.push(formula.clone());
            values.push(entry.recipe.formula.clone());
            scales.push(scale.clone());
        }
    }
    if derived.is_empty() {
        return true;
    }

    let names = space.names();
    let reference = Tape::compile(&derived, &names);
    let own = Tape::compile(&[values, scales].concat(), &names);
    let agrees_at = |point: &Point| {
        let outputs = own.eval(&balls(point));
        let (values, scales) = outputs.split_at(derived.len());
        agrees_at(&reference, point, values, scales)
    };
    if !spread(points, SPOT_CHECKS).iter().all(agrees_at) {
        return false;
    }

    let has_series = entries.iter().any(|own| own.recipe.truncation.is_some());
    let work = Meter::new(SERIES_CHECK_WORK);
    let mut further = points
        .iter()
        .rev()
        .take_while(|_| has_series && !work.is_spent());
    further.all(|point| work.measure(|| agrees_at(point)))
}

/// An entry that either side cannot compute shows nothing. No limit is taken, since that can cost seconds.
fn agrees_at(reference: &Tape, point: &[f64], values: &[Ball], scales: &[Ball]) -> bool {
    let truths = Big::with_bits(REFERENCE_BITS, || reference.eval(&bigs(point)));

    let is_wrong = |((value, scale), truth): ((&Ball, &Ball), &Big)| {
        let size = value.mid().abs().max(scale.mid());
        let allowed = 2.0 * TOLERANCE * size + value.radius() + truth.radius();
        value.is_valid() && truth.is_valid() && (value.mid() - truth.mid()).abs() > allowed
    };
    !values.iter().zip(scales).zip(&truths).any(is_wrong)
}

fn bigs(point: &[f64]) -> Vec<Big> {
    point.iter().copied().map(Big::exact).collect()
}

/// What the extended form can do, as told by balls of its precision.
pub(super) struct ExtendedTrial {
    /// Its outputs are the entries, and then their scales.
    tape: Tape,
}

impl ExtendedTrial {
    pub(super) fn new(entries: &[Entry], space: &Space) -> Self {
        let values = entries.iter().map(|own| own.recipe.formula.clone());
        let scales = entries.iter().map(|own| match &own.demand {
            Demand::Within(scale) => scale.clone(),
            Demand::Positive => 0.into(),
        });
        let outputs: Vec<Expr> = values.chain(scales).collect();
        Self {
            tape: Tape::compile(&outputs, &space.names()),
        }
    }

    pub(super) fn accepts(&self, point: &[f64]) -> bool {
        Big::with_bits(EXTENDED_BITS, || {
            let outputs = self.tape.eval(&bigs(point));
            let (values, scales) = outputs.split_at(outputs.len() / 2);
            let is_sizeable = |own: &Big| own.log2_size() >= -MAX_SERVED_BITS;
            let is_all_tiny = !outputs.iter().any(is_sizeable) && !values.iter().all(Big::is_zero);
            !is_all_tiny
                && values
                    .iter()
                    .zip(scales)
                    .all(|(value, scale)| is_held(value, scale))
        })
    }
}

/// Whether a double holds `value` within the tolerance of itself or of `scale`.
fn is_held(value: &Big, scale: &Big) -> bool {
    let log2_scale = match scale.sign() {
        Some(_) => scale.log2_size(),
        None => f64::NEG_INFINITY,
    };
    let log2_allowed =
        (value.log2_size().max(log2_scale) + TOLERANCE.log2()).max(LOG2_LEAST_DOUBLE);
    value.is_valid() && value.log2_size() <= MAX_SERVED_BITS && value.log2_radius() <= log2_allowed
}
