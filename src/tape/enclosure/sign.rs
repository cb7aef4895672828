//! The sign of a tape's output on a whole box, by bisection.

use std::cmp::Ordering;
use std::collections::VecDeque;

use crate::real::Interval;
use crate::tape::program::Tape;

/// What was shown about the claim that an output has a given sign.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SignOver {
    /// It has a value, of that sign, at every point of the box.
    Proved,
    /// At this point its sign is another.
    Refuted(Vec<f64>),
    /// The work ran out, with this part of the box among those still open.
    Undecided(Vec<Interval>),
}

/// A range whose ends differ by more than this factor is divided by order of magnitude.
const MANY_SCALES: f64 = 16.0;

/// A point inside `range`, in the middle of its orders of magnitude if it has many.
pub(crate) fn representative(range: Interval) -> f64 {
    if range.low() < 0.0 && range.high() <= 0.0 {
        return -representative(-range);
    }

    let near = range.mignitude().max(1.0);
    match range.magnitude() {
        far if far <= MANY_SCALES * near => range.mid(),
        _ if range.low() < 0.0 => 0.0,
        f64::INFINITY => (2.0 * near * near.sqrt()).min(f64::MAX),
        far => near.sqrt() * far.sqrt(),
    }
}

/// The two halves of a box, cut across the side that is longest for its distance from zero, unless it is too small.
pub(crate) fn halves(sides: &[Interval]) -> Option<[Vec<Interval>; 2]> {
    let length = |side: Interval| {
        let squashed = |end: f64| {
            if end.is_finite() {
                end.asinh().asinh()
            } else {
                end.signum() * 8.0
            }
        };
        let cut = representative(side);
        if side.low() < cut && cut < side.high() {
            squashed(side.high()) - squashed(side.low())
        } else {
            -1.0
        }
    };
    let axis = (0..sides.len()).max_by(|a, b| length(sides[*a]).total_cmp(&length(sides[*b])))?;
    let side = sides[axis];
    if length(side) < 0.0 {
        return None;
    }

    let cut = representative(side);
    Some(
        [
            Interval::new(side.low(), cut),
            Interval::new(cut, side.high()),
        ]
        .map(|half| {
            let mut part = sides.to_vec();
            part[axis] = half;
            part
        }),
    )
}

/// Whether output number `output` has the sign `claimed` on the whole box, from at most `budget` parts of it.
pub(crate) fn sign_over(
    tape: &Tape,
    output: usize,
    claimed: Ordering,
    sides: &[Interval],
    budget: usize,
) -> SignOver {
    let sign_on = |part: &[Interval]| tape.enclose(part)[output].sign();
    let mut open = VecDeque::from([sides.to_vec()]);
    let mut examined = 0;

    while let Some(part) = open.pop_front() {
        if sign_on(&part) == Some(claimed) {
            continue;
        }

        let point: Vec<f64> = part.iter().map(|side| representative(*side)).collect();
        let at_point: Vec<Interval> = point.iter().map(|value| Interval::point(*value)).collect();
        if sign_on(&at_point).is_some_and(|sign| sign != claimed) {
            return SignOver::Refuted(point);
        }

        examined += 1;
        match halves(&part) {
            Some(halves) if examined < budget => open.extend(halves),
            _ => return SignOver::Undecided(part),
        }
    }
    SignOver::Proved
}
