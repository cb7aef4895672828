//! The sign of a tape's output on a whole box, by bisection.

use std::cmp::Ordering;
use std::collections::VecDeque;

use crate::budget::Meter;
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
    let far = range.magnitude();
    if far <= MANY_SCALES * near {
        range.mid()
    } else if range.low() < 0.0 {
        0.0
    } else if far == f64::INFINITY {
        // Each cut adds a half to the exponent, so a few reach the largest double.
        (2.0 * near * near.sqrt()).min(f64::MAX)
    } else {
        near.sqrt() * far.sqrt()
    }
}

/// The length of `side` on a scale that is linear near zero and doubly logarithmic far out, or `None` if it is too
/// short to cut.
fn compressed_length(side: Interval) -> Option<f64> {
    /// Where infinity lies on that scale. The largest double is at 7.3.
    const AT_INFINITY: f64 = 8.0;

    let cut = representative(side);
    let compressed = |end: f64| {
        if end.is_finite() {
            end.asinh().asinh()
        } else {
            AT_INFINITY.copysign(end)
        }
    };
    (side.low() < cut && cut < side.high())
        .then(|| compressed(side.high()) - compressed(side.low()))
}

/// The two halves of a box, cut across the side that is longest for its distance from zero, unless it is too small.
pub(crate) fn halves(sides: &[Interval]) -> Option<[Vec<Interval>; 2]> {
    let lengths = sides.iter().enumerate();
    let lengths = lengths.filter_map(|(axis, side)| Some((axis, compressed_length(*side)?)));
    let (axis, _) = lengths.max_by(|(_, a), (_, b)| a.total_cmp(b))?;

    let with_side = |low: f64, high: f64| {
        let mut half = sides.to_vec();
        half[axis] = Interval::new(low, high);
        half
    };
    let side = sides[axis];
    let cut = representative(side);
    Some([with_side(side.low(), cut), with_side(cut, side.high())])
}

/// Whether output number `output` has the sign `claimed` on the whole box, by branch and bound, breadth first. At the
/// usual effort it gives up after cutting `max_boxes` parts.
pub(crate) fn sign_over(
    tape: &Tape,
    output: usize,
    claimed: Ordering,
    sides: &[Interval],
    max_boxes: usize,
) -> SignOver {
    let sign_on = |part: &[Interval]| tape.enclose(part)[output].sign();
    let boxes = Meter::new(max_boxes as u64);
    let mut open = VecDeque::from([sides.to_vec()]);

    while let Some(part) = open.pop_front() {
        if sign_on(&part) == Some(claimed) {
            continue;
        }

        let point: Vec<f64> = part.iter().map(|side| representative(*side)).collect();
        let at_point: Vec<Interval> = point.iter().map(|value| Interval::point(*value)).collect();
        if sign_on(&at_point).is_some_and(|sign| sign != claimed) {
            return SignOver::Refuted(point);
        }

        boxes.charge(1);
        match halves(&part) {
            Some(halves) if !boxes.is_spent() => open.extend(halves),
            _ => return SignOver::Undecided(part),
        }
    }
    SignOver::Proved
}
