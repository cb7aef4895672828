//! The places at which a density changes its formula.

use std::cmp::Ordering;

use super::change::{Change, Substitution};
use crate::algebra::{Atom, Exact};
use crate::expr::Func;
use crate::integrate::exact::axis::Axis;

/// How often a piece is cut again. The kinks of |x − m| ≤ k show only on each side of m.
const MAX_RECUTS: usize = 2;

/// The support, cut at the kinks of `density`, with each piece mapped affinely to a standard range.
/// `None` if the order of two kinks, or of one and an end, depends on the parameters.
pub(super) fn smooth_pieces<'a>(
    density: Exact<'a>,
    axis: Axis<'a>,
) -> Option<Vec<Substitution<'a>>> {
    let whole = Substitution::identity(axis.x, density);
    let mut pieces = cut(&whole, axis, &kinks(density, axis).ok()?)?;

    for _ in 0..MAX_RECUTS {
        let recut = |piece: &Substitution<'a>| {
            let axis = piece.range.axis(axis.x.algebra);
            match kinks(piece.density, axis) {
                Ok(places) if !places.is_empty() => cut(piece, axis, &places),
                _ => Some(vec![*piece]),
            }
        };
        pieces = pieces
            .iter()
            .map(recut)
            .collect::<Option<Vec<_>>>()?
            .concat();
    }
    Some(pieces)
}

/// `whole`, whose variable runs along `axis`, in pieces that meet at `places`.
fn cut<'a>(
    whole: &Substitution<'a>,
    axis: Axis<'a>,
    places: &[Exact<'a>],
) -> Option<Vec<Substitution<'a>>> {
    let mut ends = vec![axis.lower];
    ends.extend(places.iter().copied().map(Some));
    ends.push(axis.upper);

    let piece =
        |pair: &[Option<Exact<'a>>]| whole.then(Change::onto(axis.x.algebra, pair[0], pair[1]));
    ends.windows(2).map(piece).collect()
}

/// The distance from a kink to another, or to an end, whose sign depends on the parameters.
pub(crate) struct Undecided<'a>(pub Exact<'a>);

/// The kinks of `function` strictly inside the support, in increasing order.
pub(crate) fn kinks<'a>(
    function: Exact<'a>,
    axis: Axis<'a>,
) -> Result<Vec<Exact<'a>>, Undecided<'a>> {
    let switches = function.parts_in(axis.x).into_iter().filter_map(switch_of);

    let mut places: Vec<Exact<'a>> = Vec::new();
    for root in switches.flat_map(|switch| roots(switch, axis)) {
        let orders: Vec<Ordering> = places
            .iter()
            .map(|place| compare(root, *place))
            .collect::<Result<_, _>>()?;

        if is_inside(root, axis)? && !orders.contains(&Ordering::Equal) {
            let below = orders.iter().filter(|order| order.is_gt()).count();
            places.insert(below, root);
        }
    }
    Ok(places)
}

/// The zeros of `switch` that can be solved for.
fn roots<'a>(switch: Exact<'a>, axis: Axis<'a>) -> Vec<Exact<'a>> {
    let solve = || switch.to_plain_expr()?.solve(&axis.name()?, 0.into());
    let solutions = solve().unwrap_or_default();
    let imported = solutions.iter().map(|root| switch.algebra.import(root));
    imported.filter_map(Exact::known).collect()
}

fn compare<'a>(place: Exact<'a>, other: Exact<'a>) -> Result<Ordering, Undecided<'a>> {
    let distance = place - other;
    distance.sign().ok_or(Undecided(distance))
}

/// The value whose sign chooses the formula of `part`. Roots and logarithms are of magnitudes, so they have one too.
fn switch_of(part: Exact<'_>) -> Option<Exact<'_>> {
    match part.as_atom()? {
        Atom::Call(Func::Sign | Func::If(_), arguments) => Some(arguments[0]),
        Atom::Base(argument) | Atom::Log(argument) if argument.sign().is_none() => Some(argument),
        _ => None,
    }
}

/// Whether `place` lies strictly between the ends.
fn is_inside<'a>(place: Exact<'a>, axis: Axis<'a>) -> Result<bool, Undecided<'a>> {
    let is_above_lower = match axis.lower {
        Some(lower) => compare(place, lower)?.is_gt(),
        None => true,
    };
    let is_below_upper = match axis.upper {
        Some(upper) => compare(place, upper)?.is_lt(),
        None => true,
    };
    Ok(is_above_lower && is_below_upper)
}
