//! Joining equal forms by an `if`, so that each serves the points where it is accurate (Panchekha and others, 2015).

use indexmap::IndexSet;

use super::focus::Focus;
use super::gauge::{FAILURE, Gauge, Loss};
use crate::expr::{Expr, Func, Node};
use crate::real::Real;
use crate::simplify::shape::has_lazy_parts;

/// The thresholds that are tried, with the likeliest to suit points that were not sampled first.
const THRESHOLDS: [f64; 10] = [0.0, 1.0, -1.0, 0.5, -0.5, 10.0, -10.0, 0.01, 100.0, -100.0];
/// The most forms that are joined to the best, the most that are tried for each place, and the most tested values.
const MAX_JOINED: usize = 3;
const MAX_RIVALS: usize = 3;
const MAX_TESTED: usize = 12;
/// Only a gain of half a failure pays for a choice, so that the bits of a few points are not chased.
const LEAST_GAIN: Loss = FAILURE / 2;

/// `if(tested > threshold, above, below)`.
struct Regimes {
    tested: Expr,
    threshold: f64,
    above: Expr,
    below: Expr,
    loss: Loss,
}

impl Regimes {
    /// With the cheapest of `forms` on each side that does as well there as the one that was found.
    fn into_tree(self, gauge: &Gauge, focus: &Focus, forms: &[Expr]) -> Expr {
        // The marker says that rounding may choose either side, since they are equal.
        let condition = self
            .tested
            .apply(Func::Estimate)
            .greater_than(self.threshold);
        let cheapest = |found: &Expr, side: &Focus| {
            let most = side.loss(gauge, found);
            let as_good = forms.iter().filter(|form| side.loss(gauge, form) <= most);
            let cheapest = as_good
                .chain([found])
                .min_by_key(|form| gauge.read(form).price);
            cheapest.unwrap_or(found).clone()
        };

        let [above, below] = focus.split(gauge, &condition);
        condition.if_else(cheapest(&self.above, &above), cheapest(&self.below, &below))
    }
}

/// The first of the equal `forms`, with others in the regions where it fails and they do not.
pub(super) fn joined(gauge: &Gauge, focus: &Focus, forms: &[Expr]) -> Option<Expr> {
    let mut best = None;
    for _ in 0..MAX_JOINED {
        let so_far = best.as_ref().unwrap_or(&forms[0]);
        let rivals = rivals(gauge, focus, so_far, forms);
        let splits = rivals.filter_map(|rival| best_split(gauge, focus, so_far, rival));

        // Of two that are nearly as good, the earlier has the cheaper rival.
        match splits.min_by_key(|split| split.loss / LEAST_GAIN) {
            Some(split) if split.loss + LEAST_GAIN <= focus.loss(gauge, so_far) => {
                best = Some(split.into_tree(gauge, focus, forms));
            }
            _ => break,
        }
    }
    best
}

/// The few of `forms` that mend the most failures of `tree`.
fn rivals<'f>(
    gauge: &Gauge,
    focus: &Focus,
    tree: &Expr,
    forms: &'f [Expr],
) -> impl Iterator<Item = &'f Expr> + use<'f> {
    let failures = focus.failures(gauge, tree);
    let left_by = |form: &Expr| {
        let losses = focus.losses(gauge, form);
        failures
            .iter()
            .filter(|point| losses[**point] >= FAILURE)
            .count()
    };

    let mut rivals: Vec<&Expr> = forms
        .iter()
        .filter(|form| left_by(form) < failures.len())
        .collect();
    rivals.sort_by_cached_key(|form| (left_by(form), gauge.read(form).price));
    rivals.into_iter().take(MAX_RIVALS)
}

/// The choice between two forms that loses least.
fn best_split(gauge: &Gauge, focus: &Focus, first: &Expr, second: &Expr) -> Option<Regimes> {
    let forms = [first, second];
    let losses = forms.map(|form| focus.losses(gauge, form));
    let mut best: Option<Regimes> = None;

    for tested in tested_values(forms) {
        let tested = if tested.looks_negative() {
            -tested
        } else {
            tested.clone()
        };
        let values = &gauge.read(&tested).values;
        let points = focus.points.iter().copied();
        if !points.clone().all(|point| values[point].is_valid()) {
            continue;
        }
        gauge.work.charge(THRESHOLDS.len() as u64);

        for threshold in THRESHOLDS {
            // The total with each of the two forms above the threshold.
            let mut totals = [0, 0];
            for point in points.clone() {
                let side = usize::from(values[point].mid() <= threshold);
                totals[0] += losses[side][point];
                totals[1] += losses[1 - side][point];
            }

            let above = usize::from(totals[1] < totals[0]);
            let loss = totals[above];
            if best
                .as_ref()
                .is_none_or(|best| loss + LEAST_GAIN <= best.loss)
            {
                best = Some(Regimes {
                    tested: tested.clone(),
                    threshold,
                    above: forms[above].clone(),
                    below: forms[1 - above].clone(),
                    loss,
                });
            }
        }
    }
    best
}

/// What may decide between `forms`: the arguments of their functions, and then their names. Each is computed whenever
/// its form is, and so is defined wherever they are.
fn tested_values(forms: [&Expr; 2]) -> impl Iterator<Item = &Expr> {
    let mut arguments = IndexSet::new();
    let mut names = IndexSet::new();
    let mut seen = IndexSet::from(forms);

    let mut next = 0;
    while let Some(&part) = seen.get_index(next) {
        next += 1;
        let computed = match part.node() {
            Node::Call(_, parts) if has_lazy_parts(part) => &parts[..parts.len() / 2],
            _ => part.children(),
        };
        seen.extend(computed);

        match part.node() {
            Node::Symbol(_) => drop(names.insert(part)),
            Node::Call(Func::If(_), _) => {}
            Node::Call(..) => {
                arguments.extend(computed.iter().filter(|own| own.as_number().is_none()))
            }
            _ => {}
        }
    }

    arguments.sort_by_cached_key(|argument| argument.size());
    arguments.truncate(MAX_TESTED);
    arguments.extend(names.into_iter().take(MAX_TESTED));
    arguments.into_iter()
}
