//! The search for a gap between forms, which is often too thin for any drawn point to fall in.

use super::points::{Point, last_share};
use super::space::Space;
use super::trial::Trial;

/// The halvings that find where a form stops accepting. A gap that is thinner still may be missed.
const HALVINGS: usize = 18;
/// A path is given up after it has passed through this many forms.
const MAX_HOPS: usize = 6;

/// A point between `from` and `to` that none of the `forms` accepts. Each form is followed as far as it goes, and
/// another must take over there.
pub(super) fn gap(from: &[f64], to: &[f64], forms: &[Trial], space: &Space) -> Option<Point> {
    let mut start = 0.0;
    for _ in 0..MAX_HOPS {
        let point = along(from, to, start, space);
        let Some(form) = forms.iter().find(|form| form.accepts(&point)) else {
            return space.admits(&point).then_some(point);
        };
        if form.accepts(to) {
            break;
        }

        let share_of_rest = |share: f64| start + share * (1.0 - start);
        let accepts = |share: f64| form.accepts(&along(from, to, share_of_rest(share), space));
        let last = last_share(HALVINGS, accepts);
        start = share_of_rest(last + 0.5f64.powi(HALVINGS as i32));
    }
    None
}

/// The point this `share` of the way, evenly in orders of magnitude along each coordinate that keeps its sign.
fn along(from: &[f64], to: &[f64], share: f64, space: &Space) -> Point {
    let coordinate = |axis: usize| {
        let ratio = to[axis] / from[axis];
        let value = if ratio > 0.0 && ratio.is_finite() {
            from[axis] * ratio.powf(share)
        } else {
            from[axis] + share * (to[axis] - from[axis])
        };
        space.rounded(axis, value)
    };
    (0..from.len()).map(coordinate).collect()
}
