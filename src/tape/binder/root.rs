//! The place at which a body changes sign.

use std::cmp::Ordering;

use super::body::Body;
use super::cell::{Cell, Coordinate, Side};
use super::integrand::Integrand;
use crate::real::{Real, WideReal};

/// The search goes out to 2 to this power in its coordinate s, where the distance is about exp(±s).
const DOUBLINGS: i32 = 9;
/// The bracket is halved in s until it is this narrow. The body is then close enough to a line.
const NARROW: f64 = 0.25;
const MAX_STEPS: usize = 200;
/// The root's radius is multiplied by this until the body is seen to change sign within it, at most so many times.
const RADIUS_FACTOR: f64 = 8.0;
const MAX_WIDENINGS: usize = 16;

/// A distance at which the body has a known sign.
#[derive(Clone)]
struct Probe<R> {
    s: f64,
    distance: R,
    value: WideReal<R>,
    sign: Ordering,
}

struct Search<'a, R> {
    integrand: Integrand<'a, R>,
    is_finite: [bool; 2],
}

/// The root of a body that changes sign once in its range. It is invalid if no change is found.
pub(super) fn solve<R: Real>(body: &Body, arguments: Vec<WideReal<R>>) -> WideReal<R> {
    let [low, high] = [0, 1].map(|end| arguments[end].narrowed());
    let is_finite = body.bound.is_finite;
    let mut search = Search {
        integrand: Integrand::new(body, arguments),
        is_finite,
    };

    let distance = search.bracket().and_then(|ends| search.refined(ends));
    let place = distance.map(|distance| match is_finite {
        [true, true] => (high - &low) * distance + low,
        [false, true] => high - distance,
        [_, false] => low + distance,
    });
    place.map_or_else(WideReal::invalid, WideReal::from)
}

impl<R: Real> Search<'_, R> {
    fn value(&mut self, distance: &R) -> WideReal<R> {
        let cell = Cell::new(Side::Low, Coordinate::Distance, 0.0, 1.0);
        let mut values = self
            .integrand
            .at(&cell, distance.clone(), &|_| f64::INFINITY);
        values.swap_remove(0)
    }

    /// At the distance that `s` stands for. As s runs over the line, that runs over the range.
    fn probe(&mut self, s: f64) -> Option<Probe<R>> {
        let growth = R::exact(s).exp();
        let distance = match self.is_finite {
            [true, true] => (growth.recip() + 1.0).recip(),
            [false, false] => growth.clone() - growth.recip(),
            _ => growth,
        };
        let distance = distance.centre();
        let value = self.value(&distance);
        let sign = value.mantissa.sign().filter(|sign| sign.is_ne())?;
        Some(Probe {
            s,
            distance,
            value,
            sign,
        })
    }

    /// Two places close together, in order, at which the body has opposite signs.
    fn bracket(&mut self) -> Option<[Probe<R>; 2]> {
        let mut seen: Vec<Probe<R>> = Vec::new();
        let steps =
            (0..=DOUBLINGS).flat_map(|power| [-1.0, 1.0].map(|side| side * 2f64.powi(power)));
        let mut ends = steps.into_iter().find_map(|s| {
            let new = self.probe(s)?;
            let opposite = seen.iter().filter(|old| old.sign != new.sign);
            let nearest = opposite.min_by(|a, b| (a.s - s).abs().total_cmp(&(b.s - s).abs()));
            let ends = nearest.map(|old| [old.clone(), new.clone()]);
            seen.push(new);
            ends
        })?;
        ends.sort_by(|a, b| a.s.total_cmp(&b.s));

        // A probe with no sign is at the root, or as near as can be told.
        while ends[1].s - ends[0].s > NARROW
            && let Some(middle) = self.probe((ends[0].s + ends[1].s) / 2.0)
        {
            let replaced = usize::from(middle.sign == ends[1].sign);
            ends[replaced] = middle;
        }
        Some(ends)
    }

    /// The root between `ends`, by false position in the Illinois form, which halves a value that is kept twice.
    fn refined(&mut self, mut ends: [Probe<R>; 2]) -> Option<R> {
        let greatest = ends[0].value.log2_bound().max(ends[1].value.log2_bound());
        let log2_scale = ends[0]
            .distance
            .log2_bound()
            .max(ends[1].distance.log2_bound());
        let log2_ulp = log2_scale - R::bits() as f64;

        let mut root = ends[0].distance.clone();
        let mut last_replaced = None;
        for _ in 0..MAX_STEPS {
            let [low, high] = &ends;
            let width = high.distance.clone() - &low.distance;
            let fall = low.value.clone() + &-high.value.clone();
            let share = (low.value.clone() * &fall.recip()).narrowed();
            let share = if share.is_valid() {
                share
            } else {
                R::exact(0.5)
            };
            root = (share * &width + &low.distance).centre();

            let value = self.value(&root);
            let sign = value.mantissa.sign().filter(|sign| sign.is_ne());
            let Some(sign) = sign.filter(|_| width.log2_size() > log2_ulp + 2.0) else {
                break;
            };

            let replaced = usize::from(sign == ends[1].sign);
            if last_replaced.replace(replaced) == Some(replaced) {
                ends[1 - replaced].value = ends[1 - replaced].value.map(|own| own.clone() * 0.5);
            }
            ends[replaced].distance = root.clone();
            ends[replaced].value = value;
        }

        // Across a pole the sign changes too, but the values have grown.
        let mut radius = R::exact(2.0).power(&R::exact(log2_ulp.round())).centre();
        for _ in 0..MAX_WIDENINGS {
            let sides = [root.clone() - &radius, root.clone() + &radius];
            let values = sides.map(|side| self.value(&side.centre()));
            let is_as_end = |(value, end): (&WideReal<R>, &Probe<R>)| {
                value.mantissa.sign() == Some(end.sign) && value.log2_bound() <= greatest
            };
            if values.iter().zip(&ends).all(is_as_end) {
                return Some(root.widened(radius.log2_bound()));
            }
            radius = radius * RADIUS_FACTOR;
        }
        None
    }
}
