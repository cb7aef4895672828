//! Gauss's function F(a, b; c; x), on any enclosure.
//!
//! It is monotone on (0, 1) if its parameters are positive, and bounded there if c − a − b is too. Pfaff's and Euler's
//! transformations (DLMF 15.8.1) and a contiguous relation bring other cases to that one.

use super::confluent::MAX_STEPS;
use super::elementary::{abs, is_positive, log};
use super::majorant::{Margins, fraction, is_narrow};
use crate::expr::Func;
use crate::real::Interval;
use crate::tape::enclosure::traits::Enclosure;

/// Where c − a − b is within this of 0, F grows like a logarithm, which is bounded by a small power.
const NEARLY_LOGARITHMIC: f64 = 1.0 / 128.0;
/// Closer to 1 than this, a double no longer tells the distance well.
const UNRESOLVED_GAP: f64 = 1e-13;
/// Within this of 0, the series with the moduli of the parameters is a fair majorant.
const NEAR_ZERO: f64 = 0.25;

/// The parameters a, b and c.
#[derive(Clone, Copy)]
struct Gauss<E> {
    a: E,
    b: E,
    c: E,
}

/// An argument from 0 to 1, with its distance from 1.
#[derive(Clone, Copy)]
struct Place<E> {
    x: E,
    gap: E,
}

/// F as `first` − x `numerator`/(c (c + 1)) `second`, where both parts have the same c − a − b.
struct Contiguous<E> {
    first: Gauss<E>,
    second: Gauss<E>,
    numerator: [E; 2],
}

/// F(a, b; c; x).
pub(super) fn hyp2f1<E: Enclosure>(a: E, b: E, c: E, x: E) -> E {
    let own = Gauss { a, b, c };
    let gap = E::number(1.0) - x;
    if !E::IS_REAL || !is_positive(gap) {
        return own.locally(x);
    }

    if x.real_part().low() >= 0.0 {
        return own.at(Place { x, gap });
    }
    if x.real_part().high() > 0.0 {
        return own.locally(x);
    }
    let pfaff = own.of_pfaff();
    let place = Place {
        x: -x * gap.recip(),
        gap: gap.recip(),
    };
    if pfaff.has_positive_terms() || gap.is_wide() || !gap.real_part().is_bounded() {
        (-pfaff.a * log(gap)).exp() * pfaff.at(place)
    } else {
        own.locally(x)
    }
}

pub(super) fn majorant<E: Enclosure>(a: E, b: E, c: E, x: E, margins: Margins) -> E {
    let own = Gauss { a, b, c };
    let one = E::number(1.0);
    let reach = E::number(margins.reach);
    let is_near_zero = x.modulus().high() + margins.greatest_reach <= NEAR_ZERO;
    if is_near_zero || x.real_part().high() > 0.0 {
        let has_series = is_near_zero && is_positive(c - E::number(margins.slack));
        let steps = if has_series { 0 } else { MAX_STEPS };
        let x = abs(x) + reach;
        return own.majorant(Place { x, gap: one - x }, margins.slack, steps);
    }

    // A step h changes x/(x − 1) by a series whose majorant is h/((1 − x)(1 − x − h)).
    let gap = one - x;
    let shrinkage = one - reach * gap.recip();
    let moved = reach * (gap.square() * shrinkage).recip();
    let place = Place {
        x: -x * gap.recip() + moved,
        gap: gap.recip() - moved,
    };

    let pfaff = own.of_pfaff();
    let slack = E::number(margins.slack);
    let log_front = (slack - pfaff.a) * log(gap) - (abs(pfaff.a) + slack) * log(shrinkage);
    log_front.exp() * pfaff.majorant(place, 2.0 * margins.slack, MAX_STEPS)
}

impl<E: Enclosure> Gauss<E> {
    fn locally(self, x: E) -> E {
        E::locally(Func::Hyp2f1, &[self.a, self.b, self.c, x])
    }

    fn has_positive_terms(self) -> bool {
        self.a.real_part().low() >= 0.0 && self.b.real_part().low() >= 0.0 && is_positive(self.c)
    }

    /// With the lesser upper parameter first.
    fn sorted(self) -> Self {
        let Self { a, b, c } = self;
        if a.real_part().low() <= b.real_part().low() {
            self
        } else {
            Self { a: b, b: a, c }
        }
    }

    /// The parameters of (1 − x)ᵃ F as a function of x/(x − 1). The lesser upper one stays if that leaves all positive.
    fn of_pfaff(self) -> Self {
        let Self { a, b, c } = self.sorted();
        if is_positive(c - b) && is_positive(a) {
            Self { a, b: c - b, c }
        } else {
            Self { a: b, b: c - a, c }
        }
    }

    /// With the lesser upper parameter and c raised, by the relation behind Gauss's continued fraction (DLMF §15.7).
    fn contiguous(self) -> Contiguous<E> {
        let Self { a, b, c } = self.sorted();
        let one = E::number(1.0);
        Contiguous {
            first: Self {
                a: a + one,
                b,
                c: c + one,
            },
            second: Self {
                a: a + one,
                b: b + one,
                c: c + E::number(2.0),
            },
            numerator: [b, c - a],
        }
    }

    /// F at a real place.
    fn at(self, place: Place<E>) -> E {
        let Self { a, b, c } = self;
        if !is_positive(place.gap) {
            return E::unknown();
        }
        if ![a, b, c].iter().all(|own| is_narrow(own.real_part())) {
            return self.with_varying_shapes(place.x);
        }
        if place.gap.is_wide() || place.gap.real_part().low() < UNRESOLVED_GAP {
            self.up_to_one(place, MAX_STEPS)
        } else {
            self.locally(within_unit(place.x))
        }
    }

    /// F on a stretch that may reach 1, with its singular power apart.
    fn up_to_one(self, place: Place<E>, steps: u32) -> E {
        let Self { a, b, c } = self;
        let excess = c - a - b;
        if excess.real_part().radius() > NEARLY_LOGARITHMIC / 8.0 {
            return E::unknown();
        }
        if excess.real_part().high() < -NEARLY_LOGARITHMIC {
            let euler = Self {
                a: c - a,
                b: c - b,
                c,
            };
            return (excess * log(place.gap)).exp() * euler.up_to_one(place, steps);
        }

        if self.has_positive_terms() {
            let bounded = self.locally(within_unit(place.x));
            if excess.real_part().low() > NEARLY_LOGARITHMIC / 2.0 {
                return bounded;
            }
            let greater = Self {
                a: a + E::number(2.0 * NEARLY_LOGARITHMIC),
                ..self
            };
            return E::number(bounded.real_part().low()).either(greater.up_to_one(place, steps));
        }
        if steps == 0 {
            return E::unknown();
        }

        let parts = self.contiguous();
        let [upper, complement] = parts.numerator;
        let weight = place.x * upper * complement * (c * (c + E::number(1.0))).recip();
        parts.first.up_to_one(place, steps - 1) - weight * parts.second.up_to_one(place, steps - 1)
    }

    /// Each term is at most that of (1 − x max(1, b/c))⁻ᵃ, where b is the lesser upper parameter.
    fn with_varying_shapes(self, x: E) -> E {
        let by_corners = self.locally(within_unit(x));
        if by_corners.real_part().is_bounded() || !self.has_positive_terms() {
            return by_corners;
        }

        let with_ratio_of = |power: E, paired: E| {
            let ratio = (paired * self.c.recip()).real_part().high().max(1.0);
            let gap = E::number(1.0) - x * E::number(ratio);
            (ratio.is_finite() && is_positive(gap)).then(|| (-power * log(gap) * fraction()).exp())
        };
        let Self { a, b, .. } = self.sorted();
        let bound = with_ratio_of(a, b).or_else(|| with_ratio_of(b, a));
        bound.unwrap_or(by_corners)
    }

    /// At a `place` that has been moved by the reach already.
    fn majorant(self, place: Place<E>, slack: f64, steps: u32) -> E {
        let Self { a, b, c } = self;
        let most = |own: E| abs(own) + E::number(slack);
        let least = |own: E| abs(own) - E::number(slack);

        let has_positive_lower = is_positive(c - E::number(slack));
        if has_positive_lower && (self.has_positive_terms() || steps == 0) {
            let moduli = Self {
                a: most(a),
                b: most(b),
                c: least(c),
            };
            return moduli.at(place);
        }

        let divisor = least(c) * least(c + E::number(1.0));
        if steps == 0 || !is_positive(least(c)) || !is_positive(divisor) {
            return E::unknown();
        }
        let parts = self.contiguous();
        let [upper, complement] = parts.numerator;
        let weight =
            place.x * most(upper) * (most(complement) + E::number(slack)) * divisor.recip();
        parts.first.majorant(place, slack, steps - 1)
            + weight * parts.second.majorant(place, slack, steps - 1)
    }
}

/// The range of a place, without what rounding has put outside.
fn within_unit<E: Enclosure>(x: E) -> E {
    let range: Interval = x.real_part().clamped(0.0, 1.0);
    E::constant(range.into())
}
