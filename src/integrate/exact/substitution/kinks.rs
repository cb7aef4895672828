//! The places at which a density changes its formula.

use std::cmp::Ordering;

use crate::algebra::{Atom, Exact};
use crate::expr::Func;
use crate::integrate::exact::axis::Axis;

/// The kinks of `density` strictly inside the support, in increasing order.
/// `None` if the order of two of them, or of one and an end, depends on the parameters.
pub(super) fn kinks<'a>(density: Exact<'a>, axis: Axis<'a>) -> Option<Vec<Exact<'a>>> {
    let name = axis.name()?;

    let mut places: Vec<Exact<'a>> = Vec::new();
    for switch in density.parts_in(axis.x).into_iter().filter_map(switch_of) {
        let roots = switch.to_plain_expr()?.solve(&name, 0.into());
        for root in roots.unwrap_or_default() {
            let Some(root) = density.algebra.import(&root).known() else {
                continue;
            };
            let orders: Vec<Ordering> = places
                .iter()
                .map(|place| (root - *place).sign())
                .collect::<Option<_>>()?;

            if is_inside(root, axis)? && !orders.contains(&Ordering::Equal) {
                let below = orders.iter().filter(|order| order.is_gt()).count();
                places.insert(below, root);
            }
        }
    }
    Some(places)
}

/// The value whose sign chooses the formula of `part`. Roots and logarithms are of magnitudes, so they have one too.
fn switch_of(part: Exact<'_>) -> Option<Exact<'_>> {
    match part.as_atom()? {
        Atom::Call(Func::Sign | Func::If(_), arguments) => Some(arguments[0]),
        Atom::Base(argument) | Atom::Log(argument) if argument.sign().is_none() => Some(argument),
        _ => None,
    }
}

/// Whether `place` lies strictly between the ends, if that is decided.
fn is_inside<'a>(place: Exact<'a>, axis: Axis<'a>) -> Option<bool> {
    let is_above_lower = match axis.lower {
        Some(lower) => (place - lower).sign()?.is_gt(),
        None => true,
    };
    let is_below_upper = match axis.upper {
        Some(upper) => (-(place - upper)).sign()?.is_gt(),
        None => true,
    };
    Some(is_above_lower && is_below_upper)
}
