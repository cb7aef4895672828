//! Puts a variable's breakpoints in order, once the earlier variables are set, and makes the segments between them.

use std::cmp::Ordering;

use super::breakpoints::{Kind, Offset};
use super::evaluator::Evaluator;
use super::failure::{Failure, Outcome};
use super::integrand::Purpose;
use super::segment::Segment;
use crate::real::Real;

/// A breakpoint inside a variable's range, and where it is.
struct Cut<R> {
    breakpoint: usize,
    place: R,
}

/// The parts of the next variable's range.
pub(super) fn segments<R: Real>(evaluator: &mut Evaluator<'_, R>) -> Outcome<Vec<Segment<R>>> {
    let cuts = ordered_cuts(evaluator)?;
    if evaluator.integrand.problem.variables[evaluator.level()].is_discrete {
        return Ok(lattices(&cuts));
    }

    let mut segments = Vec::new();
    for ends in cuts.windows(2) {
        add_segments_between(ends[0].as_ref(), ends[1].as_ref(), &mut segments);
    }
    Ok(segments)
}

/// The ends of the next variable's range, with `None` for an infinite one, and the breakpoints that are strictly
/// between them, in order.
fn ordered_cuts<R: Real>(evaluator: &mut Evaluator<'_, R>) -> Outcome<Vec<Option<Cut<R>>>> {
    let breakpoints = evaluator.breakpoints();
    let places = evaluator.run(Purpose::Breakpoints, R::exact(0.0))?;
    let cut = |breakpoint: usize| Cut {
        breakpoint,
        place: places.output(breakpoint).clone(),
    };

    let end = |kind: Kind| breakpoints.iter().position(|end| end.kind == kind).map(cut);
    let mut cuts = vec![end(Kind::LowEnd), end(Kind::HighEnd)];
    if cuts.iter().flatten().any(|end| !end.place.is_valid()) {
        return Err(Failure::Undefined);
    }

    for (index, breakpoint) in breakpoints.iter().enumerate() {
        // The last breakpoint is there only so that the whole line has a cut.
        let is_spare = index + 1 == breakpoints.len() && cuts.iter().any(Option::is_some);
        let place = places.output(index);
        if breakpoint.is_end() || is_spare || !place.is_valid() {
            continue;
        }

        let lies = |side: Ordering, cut: &Option<Cut<R>>| {
            cut.as_ref()
                .is_none_or(|cut| (place.clone() - &cut.place).sign() == Some(side))
        };
        let holds_it = |ends: &[Option<Cut<R>>]| {
            lies(Ordering::Greater, &ends[0]) && lies(Ordering::Less, &ends[1])
        };
        if let Some(gap) = cuts.windows(2).position(holds_it) {
            cuts.insert(gap + 1, Some(cut(index)));
        }
    }
    Ok(cuts)
}

/// Adds a segment from each of two neighbouring cuts that is finite, towards the other.
fn add_segments_between<R: Real>(
    low: Option<&Cut<R>>,
    high: Option<&Cut<R>>,
    segments: &mut Vec<Segment<R>>,
) {
    let mut log_unit = R::exact(0.0);
    if let Some((low, high)) = low.zip(high) {
        let length = high.place.clone() - &low.place;
        if length.sign().is_some_and(Ordering::is_le) {
            return;
        }
        log_unit = (length * 0.5).ln();
    }

    let segment = |from: &Cut<R>, towards: Option<&Cut<R>>, direction: i8| Segment::Distance {
        offset: Offset {
            breakpoint: from.breakpoint,
            direction,
        },
        opposite: towards.map(|cut| cut.breakpoint),
        log_unit: log_unit.clone(),
    };
    segments.extend(low.map(|low| segment(low, high, 1)));
    segments.extend(high.map(|high| segment(high, low, -1)));
}

/// The whole numbers between the first and the last of `cuts`. Each endless lattice is followed by its far part.
fn lattices<R: Real>(cuts: &[Option<Cut<R>>]) -> Vec<Segment<R>> {
    let place = |index: usize| cuts[index].as_ref().map(|cut| cut.place.mid());
    let endless = |first: f64, direction: f64| {
        let near = Segment::Lattice {
            first,
            direction,
            count: f64::INFINITY,
        };
        vec![near, Segment::FarLattice { first, direction }]
    };

    let low = place(0).map(f64::ceil);
    let high = place(cuts.len() - 1).map(f64::floor);
    match (low, high) {
        (Some(low), Some(high)) if high < low => Vec::new(),
        (Some(low), Some(high)) => vec![Segment::Lattice {
            first: low,
            direction: 1.0,
            count: high - low + 1.0,
        }],
        (Some(low), None) => endless(low, 1.0),
        (None, Some(high)) => endless(high, -1.0),
        (None, None) => {
            let middle = place(1).map_or(0.0, f64::round);
            let mut segments = endless(middle, 1.0);
            segments.extend(endless(middle - 1.0, -1.0));
            segments
        }
    }
}
