//! The ranges of functions that are monotone in several arguments, from their values at two corners of a box.

use super::disc::Disc;
use super::range::fixed_shapes;
use super::traits::Enclosure;
use crate::expr::Func;
use crate::expr::functions::Trend::{self, Decreasing, Increasing, Unknown};
use crate::real::{Ball, Interval, Real};

const INFINITY: f64 = f64::INFINITY;

/// How a function moves with each of its arguments on some box, and the bounds on its values there.
struct Monotone {
    trends: &'static [Trend],
    least: f64,
    greatest: f64,
}

/// The range over a box of one of the functions that have a majorant, or of a derivative of one.
///
/// Where it is not known to be monotone, it is bounded on the disc that holds the stretch.
pub(super) fn range(call: Func, arguments: &[Interval]) -> Interval {
    let at_point = fixed_shapes(arguments.iter().copied()).map(|point| value(call, &point));
    if let Some(range) = at_point.filter(|range| range.is_defined()) {
        return range;
    }
    if let Some(range) = monotone(call, arguments).and_then(|own| own.range(call, arguments)) {
        return range;
    }

    let Some((x, shapes)) = arguments.split_last() else {
        return Interval::UNKNOWN;
    };
    if at_point.is_some() || !x.is_bounded() {
        return Interval::UNKNOWN;
    }
    let constants = shapes.iter().map(|shape| Disc::constant((*shape).into()));
    let discs: Vec<Disc> = constants.chain([Disc::line(x.mid(), x.radius())]).collect();
    Disc::locally(call, &discs).range()
}

fn value(call: Func, point: &[Ball]) -> Interval {
    Interval::of(&call.value(&point.iter().collect::<Vec<_>>()))
}

/// What is known on a box that lies in the function's domain.
fn monotone(function: Func, arguments: &[Interval]) -> Option<Monotone> {
    let known = |trends, least, greatest| {
        Some(Monotone {
            trends,
            least,
            greatest,
        })
    };
    let is_positive = |own: &Interval| own.low() > 0.0;
    let has_no_negatives = arguments.iter().all(|own| own.low() >= 0.0);

    match (function, arguments) {
        (Func::GammaQ, [a, _]) if has_no_negatives && is_positive(a) => {
            known(&[Increasing, Decreasing], 0.0, 1.0)
        }
        (Func::ScaledExpint, [_, x]) if x.low() >= 0.0 => {
            known(&[Decreasing, Decreasing], 0.0, INFINITY)
        }
        (Func::HurwitzZeta, [s, a]) if s.low() > 1.0 && has_no_negatives => {
            let is_falling_in_order = a.low() >= 1.0;
            if is_falling_in_order {
                known(&[Decreasing, Decreasing], 0.0, INFINITY)
            } else {
                known(&[Unknown, Decreasing], 0.0, INFINITY)
            }
        }
        (Func::HurwitzZeta, [s, _]) if s.high() < 1.0 && has_no_negatives => {
            known(&[Unknown, Decreasing], -INFINITY, INFINITY)
        }
        (Func::Polylog, [_, x]) if x.low() >= 0.0 && x.high() <= 1.0 => {
            known(&[Decreasing, Increasing], 0.0, INFINITY)
        }
        (Func::Polylog, [s, x]) if s.low() >= 0.0 && x.high() <= 1.0 => {
            known(&[Unknown, Increasing], -INFINITY, INFINITY)
        }
        (Func::Hyp1f1, [_, b, _]) if has_no_negatives && is_positive(b) => {
            known(&[Increasing, Decreasing, Increasing], 1.0, INFINITY)
        }
        (Func::Hyp1f1, [a, b, _]) if is_positive(a) && is_positive(&(*b - *a)) => {
            known(&[Unknown, Unknown, Increasing], 0.0, INFINITY)
        }
        (Func::Hyp2f1, [_, _, c, x]) if has_no_negatives && is_positive(c) && x.high() <= 1.0 => {
            known(
                &[Increasing, Increasing, Decreasing, Increasing],
                1.0,
                INFINITY,
            )
        }
        (Func::LambertW, [x]) if x.low() > -(-1f64).exp().next_down() => {
            known(&[Increasing], -1.0, INFINITY)
        }
        _ => None,
    }
}

impl Monotone {
    /// `None` if an argument varies in which there is no trend. The bounds stand in for a corner that has no value.
    fn range(&self, function: Func, arguments: &[Interval]) -> Option<Interval> {
        let at_corner = |rising_end: fn(Interval) -> f64, falling_end: fn(Interval) -> f64| {
            let place = |(argument, trend): (&Interval, &Trend)| match trend {
                Increasing => Some(Ball::exact(rising_end(*argument))),
                Decreasing => Some(Ball::exact(falling_end(*argument))),
                Unknown => fixed_shapes([*argument].into_iter())?.pop(),
            };
            let corner: Option<Vec<Ball>> = arguments.iter().zip(self.trends).map(place).collect();
            let found = value(function, &corner?);
            Some(if found.is_defined() {
                found
            } else {
                Interval::new(self.least, self.greatest)
            })
        };

        let lowest = at_corner(Interval::low, Interval::high)?;
        let highest = at_corner(Interval::high, Interval::low)?;
        Some(Interval::new(lowest.low(), highest.high()).clamped(self.least, self.greatest))
    }
}
