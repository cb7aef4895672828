//! The two precisions in which a search works, and points in each.

use crate::real::{Ball, Big, Real};

/// Enough for a gradient to keep the digits of a double after some twenty have cancelled.
const RAISED_BITS: usize = 128;

/// A search works in doubles, and raises its precision only where their rounding stands in its way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    Double,
    Raised,
}

/// `point` as doubles that carry their error.
pub(super) fn balls(point: &[f64]) -> Vec<Ball> {
    point.iter().copied().map(Ball::exact).collect()
}

/// `work` at `point` + `offset`, in raised precision. The sum is not rounded to doubles. An offset that is shorter than
/// the point is zero beyond its end.
pub(super) fn raised_at<T>(point: &[f64], offset: &[f64], work: impl FnOnce(&[Big]) -> T) -> T {
    Big::with_bits(RAISED_BITS, || {
        let offsets = offset.iter().copied().chain(std::iter::repeat(0.0));
        let sums = point.iter().zip(offsets);
        let moved: Vec<Big> = sums.map(|(own, shift)| Big::exact(*own) + shift).collect();
        work(&moved)
    })
}
