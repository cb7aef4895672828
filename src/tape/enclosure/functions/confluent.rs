//! Kummer's function M(a, b, x), on any enclosure.
//!
//! It is monotone if its parameters and argument are positive. For b > a > 0 it is also the mean of exp(xt) under a
//! beta distribution, which serves for a negative x. Contiguous relations bring other parameters there.

use super::elementary::{LARGE, abs, is_positive, is_whole, log, real_power};
use super::gamma::lgamma;
use super::majorant::{Margins, fraction, gamma_swing, is_narrow};
use crate::expr::Func;
use crate::tape::enclosure::traits::Enclosure;

/// The most contiguous relations that are applied in turn. Each doubles the work.
pub(super) const MAX_STEPS: u32 = 6;
/// A polynomial of a higher degree than this is not written out.
const MAX_DEGREE: f64 = 40.0;
/// Up to this −x, Kummer's transformation does not overflow.
const MODERATE: f64 = 500.0;

/// The parameters a and b.
#[derive(Clone, Copy)]
struct Kummer<E> {
    a: E,
    b: E,
}

/// M as `first` + x `numerator`/(b (b + 1)) `second`.
struct Contiguous<E> {
    first: Kummer<E>,
    second: Kummer<E>,
    numerator: E,
}

/// M(a, b, x).
pub(super) fn hyp1f1<E: Enclosure>(a: E, b: E, x: E) -> E {
    let own = Kummer { a, b };
    let mirrored = Kummer { a: b - a, b };
    if let Some(polynomial) = own.polynomial(x) {
        return polynomial;
    }
    if let Some(polynomial) = mirrored.polynomial(-x) {
        return x.exp() * polynomial;
    }
    if !E::IS_REAL {
        return own.locally(x);
    }

    let places = x.real_part();
    let has_fixed_shapes = is_narrow(a.real_part()) && is_narrow(b.real_part());
    let is_far_out = x.is_wide() && places.mignitude() >= LARGE && has_fixed_shapes;
    if is_far_out && is_positive(x) {
        x.exp() * mirrored.far_left(x, MAX_STEPS)
    } else if is_far_out {
        own.far_left(-x, MAX_STEPS)
    } else if has_fixed_shapes {
        own.locally(x)
    } else if is_positive(-x) {
        x.exp() * mirrored.with_varying_shapes(-x)
    } else {
        own.with_varying_shapes(x)
    }
}

pub(super) fn majorant<E: Enclosure>(a: E, b: E, x: E, margins: Margins) -> E {
    Kummer { a, b }.majorant(x, margins, MAX_STEPS)
}

impl<E: Enclosure> Kummer<E> {
    fn locally(self, x: E) -> E {
        E::locally(Func::Hyp1f1, &[self.a, self.b, x])
    }

    /// By Horner's rule, if a is one of 0, −1, −2, ….
    fn polynomial(self, x: E) -> Option<E> {
        let uppers = self.a.real_part();
        if !(is_whole(uppers) && (-MAX_DEGREE..=0.0).contains(&uppers.low())) {
            return None;
        }
        let one = E::number(1.0);
        let step = |rest: E, k: u32| {
            let k = E::number(k.into());
            one + (self.a + k) * ((self.b + k) * (k + one)).recip() * x * rest
        };
        Some((0..-uppers.low() as u32).rev().fold(one, step))
    }

    /// With a raised by one in both parts, or else b − a (DLMF §13.3).
    fn contiguous(self, raises_upper: bool) -> Contiguous<E> {
        let Self { a, b } = self;
        let one = E::number(1.0);
        Contiguous {
            first: Self {
                a: if raises_upper { a + one } else { a },
                b: b + one,
            },
            second: Self {
                a: a + one,
                b: b + E::number(2.0),
            },
            numerator: if raises_upper { a - b } else { a },
        }
    }

    /// M(a, b, −y) for a real y on a stretch right of zero.
    ///
    /// It is Γ(b)/Γ(b − a) y⁻ᵃ times the mean of max(1 − U/y, 0)ᵇ⁻ᵃ⁻¹ for a gamma variable U. If b − a ≥ 1, that mean
    /// rises with y towards 1.
    fn far_left(self, y: E, steps: u32) -> E {
        let Self { a, b } = self;
        let one = E::number(1.0);
        if is_positive(a) && (b - a).real_part().low() >= 1.0 {
            let start = E::number(y.real_part().low().min(f64::MAX.sqrt()));
            let at_start = self.locally(-start) * real_power(start, a);
            let limit = (lgamma(b) - lgamma(b - a)).exp();
            let coefficient = at_start.real_part().hull(limit.real_part());
            return (-a * log(y)).exp() * E::constant(coefficient.into());
        }
        if steps == 0 {
            return self.locally(-y);
        }

        let parts = self.contiguous(!is_positive(a));
        let weight = y * parts.numerator * (b * (b + one)).recip();
        parts.first.far_left(y, steps - 1) - weight * parts.second.far_left(y, steps - 1)
    }

    /// Each term is at most that of exp(x (1 + |a|/b)).
    fn with_varying_shapes(self, x: E) -> E {
        let by_corners = self.locally(x);
        if by_corners.real_part().is_bounded() || !is_positive(self.b) {
            return by_corners;
        }

        let exponent = abs(x) * (E::number(1.0) + abs(self.a) * self.b.recip());
        if self.a.real_part().low() >= 0.0 && x.real_part().low() >= 0.0 {
            (exponent * fraction()).exp()
        } else {
            exponent.exp() * E::within(1.0)
        }
    }

    fn majorant(self, x: E, margins: Margins, steps: u32) -> E {
        let Self { a, b } = self;
        let slack = |times: f64| E::number(times * margins.slack);
        let reach = E::number(margins.reach);
        let size = abs(x) + reach;
        let places = x.real_part();
        let has_positive_lower = is_positive(b - slack(1.0));
        let has_positive_upper = is_positive(a - slack(2.0));
        let has_positive_complement = is_positive(b - a - slack(3.0));

        let is_left = places.high() <= 0.0;
        if is_left && has_positive_upper && has_positive_complement {
            let swing = gamma_swing(a, margins.slack)
                * gamma_swing(b - a, 2.0 * margins.slack)
                * gamma_swing(b, 3.0 * margins.slack);
            return swing * hyp1f1(a - slack(1.0), b - slack(3.0), x + reach);
        }
        if has_positive_lower && (!is_left || places.low() > -1.0) {
            return hyp1f1(abs(a) + slack(1.0), b - slack(1.0), size);
        }

        // Kummer's transformation loses exp(2h), and more if b − a is negative.
        let is_moderate = places.low() > -MODERATE && margins.greatest_reach <= 1.0;
        if has_positive_lower && (steps == 0 || (is_moderate && has_positive_complement)) {
            return (x + reach).exp() * hyp1f1(abs(b - a) + slack(2.0), b - slack(1.0), size);
        }
        if steps == 0 {
            return E::unknown();
        }

        let parts = self.contiguous(!has_positive_upper);
        let least = |lower: E| abs(lower) - slack(1.0);
        let divisor = least(b) * least(b + E::number(1.0));
        if !is_positive(least(b)) || !is_positive(divisor) {
            return E::unknown();
        }
        let weight = size * (abs(parts.numerator) + slack(2.0)) * divisor.recip();
        parts.first.majorant(x, margins, steps - 1)
            + weight * parts.second.majorant(x, margins, steps - 1)
    }
}
