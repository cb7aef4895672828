//! The first cells of a family's range.

use std::cmp::Ordering;

use super::body::Body;
use super::cell::{Cell, Coordinate, Side};
use crate::expr::BinderKind;
use crate::real::{Real, WideReal};

/// Doubles count exactly up to here.
const MAX_TERMS: f64 = 9e15;

/// The whole range. `None` if an end has no value, or if that of a sum is not whole.
pub(super) fn first_cells<R: Real>(
    body: &Body,
    low: &WideReal<R>,
    high: &WideReal<R>,
) -> Option<Vec<Cell>> {
    use Coordinate::{Distance, Index};

    if !low.is_valid() || !high.is_valid() {
        return None;
    }
    let sides: &[Side] = match body.bound.is_finite {
        [true, false] => &[Side::Low],
        [false, true] => &[Side::High],
        _ => &[Side::Low, Side::High],
    };
    let on_each_side = |coordinate, spans: &[[f64; 2]]| {
        let cells = |side: &Side| {
            let side = *side;
            spans
                .iter()
                .map(move |[low, high]| Cell::new(side, coordinate, *low, *high))
        };
        sides.iter().flat_map(cells).collect()
    };

    if body.bound.kind == BinderKind::Integral {
        let is_empty = (high.clone() + &-low.clone()).mantissa.is_zero();
        return Some(match body.bound.is_finite {
            [true, true] if is_empty => Vec::new(),
            [true, true] => on_each_side(Distance, &[[0.0, 0.5]]),
            _ => on_each_side(Distance, &[[0.0, 1.0], [1.0, f64::INFINITY]]),
        });
    }

    let count = whole(&high.narrowed())? - whole(&low.narrowed())? + 1.0;
    Some(match body.bound.is_finite {
        [true, true] if count <= 0.0 => Vec::new(),
        [true, true] => vec![Cell::new(Side::Low, Index, 0.0, count)],
        [false, false] => vec![
            Cell::new(Side::Low, Index, 0.0, f64::INFINITY),
            Cell::new(Side::High, Index, 1.0, f64::INFINITY),
        ],
        _ => on_each_side(Index, &[[0.0, f64::INFINITY]]),
    })
}

/// The whole number that `end` is, to within its rounding.
fn whole<R: Real>(end: &R) -> Option<f64> {
    let nearest = end.mid().round();
    let is_whole = (end.clone() - nearest).sign().is_none_or(Ordering::is_eq);
    (is_whole && end.radius() < 0.5 && nearest.abs() < MAX_TERMS / 2.0).then_some(nearest)
}
