//! The type [`Disc`], its bounds, and its sums and products.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E};
use std::ops::{Add, Mul, Neg, Sub};

use crate::real::wide::{LOG_LIMIT, MANTISSA_RANGE, exponent_of, power_of_two};
use crate::real::{Interval, WideInterval};

/// A bound on the relative rounding error of one operation on discs.
pub(super) const ROUNDING: f64 = 2.0 * f64::EPSILON;
/// Past this |rate|, 1 + rate z is a poor stand-in for the factor exp(rate z).
pub(super) const WIDE_RATE: f64 = 0.4;
/// exp(x) is far from overflow for |x| up to this. Beyond it, the size goes into the binary exponent.
pub(super) const PLAIN_LOG: f64 = 100.0;
/// Two terms are comparable on a disc if one is anywhere on it within 2^this of the other.
const COMPARABLE: f64 = 1.0;
/// The binary exponent changes by at most this in one step, so that the factor is a normal double.
const LARGEST_SHIFT: f64 = 1000.0;
/// Coefficients below this may have lost digits to underflow.
const UNDERFLOW: f64 = 1e-290;
/// The error that is then allowed for. It is far below the rounding error of any coefficient in [`MANTISSA_RANGE`].
const UNDERFLOW_ERROR: f64 = 1e-200;
/// A lower bound from library functions is shrunk by this factor, to cover their rounding errors.
const SAFETY_FACTOR: f64 = 0.99;

/// The functions 2^`exponent` · exp(`rate` z) · (`centre` + `slope` z + `radius` κ(z)) of a complex z, |z| ≤ 1,
/// where κ is analytic and |κ| ≤ 1. They are real where z is.
///
/// The exponential factor keeps powers of exp(z) exact, so that a disc can span many orders of magnitude.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Disc {
    pub(super) exponent: f64,
    pub(super) rate: f64,
    pub(super) centre: f64,
    pub(super) slope: f64,
    pub(super) radius: f64,
}

/// A bound on exp(x) − 1 − x, for x ≥ 0.
#[inline]
pub(super) fn exp_remainder(x: f64) -> f64 {
    /// Up to 1, the terms from x⁴ on add up to at most (e − 8/3) x⁴.
    const FOURTH_ORDER: f64 = 0.052;

    if x < 1.0 {
        x * x * (0.5 + x * (1.0 / 6.0 + FOURTH_ORDER * x))
    } else {
        x.exp() - 1.0 - x
    }
}

impl Disc {
    pub(super) const UNKNOWN: Self = Self::plain(0.0, 0.0, f64::INFINITY);

    /// With no scale and no exponential factor.
    #[inline(always)]
    pub(super) const fn plain(centre: f64, slope: f64, radius: f64) -> Self {
        Self {
            exponent: 0.0,
            rate: 0.0,
            centre,
            slope,
            radius,
        }
    }

    /// `centre` + `radius` z.
    pub(crate) fn line(centre: f64, radius: f64) -> Self {
        Self::affine(centre, radius, 0.0)
    }

    /// `centre` + `slope` z, give or take `radius`.
    pub(crate) fn affine(centre: f64, slope: f64, radius: f64) -> Self {
        Self::plain(centre, slope, radius).normalised()
    }

    /// A function that is about exp(`at_centre`) at z = 0, and at most exp(`bound`) in absolute value.
    pub(super) fn exp_between(at_centre: f64, bound: f64) -> Self {
        if bound.is_nan() || bound > LOG_LIMIT {
            return Self::UNKNOWN;
        }

        let bound = bound.max(-LOG_LIMIT);
        let exponent = (bound * LOG2_E + ROUNDING * bound.abs()).ceil();
        let centre = (at_centre - exponent * LN_2).min(0.0).exp();
        Self {
            exponent,
            ..Self::plain(centre, 0.0, 1.0 + centre)
        }
    }

    /// Whether it is proved analytic, and bounded.
    pub(crate) fn is_known(self) -> bool {
        self.radius < f64::INFINITY
    }

    /// log₂ of a bound on the absolute value.
    pub(crate) fn log2_bound(self) -> f64 {
        self.size().log2() + self.exponent + self.rate.abs() * LOG2_E
    }

    /// log₂ of about the absolute value at z = 0, to within one below.
    pub(crate) fn log2_at_centre(self) -> f64 {
        if self.centre == 0.0 {
            f64::NEG_INFINITY
        } else {
            exponent_of(self.centre) + self.exponent
        }
    }

    /// log₂ of what no line accounts for, to within one above. On a disc of no width, that is the rounding error.
    pub(crate) fn log2_remainder(self) -> f64 {
        if self.radius == 0.0 {
            f64::NEG_INFINITY
        } else {
            exponent_of(self.radius) + 1.0 + self.exponent
        }
    }

    /// The range for real z from −1 to 1, which also holds the real part on the disc.
    pub(crate) fn range(self) -> Interval {
        if !self.is_known() {
            return Interval::UNKNOWN;
        }

        let by_line = self.at_rate(0.0).range_of_line().narrowed();
        if self.rate.abs() < WIDE_RATE || self.real_sign().is_none_or(Ordering::is_eq) {
            return by_line;
        }

        // A line takes a steep exponential through zero. But while the complex argument stays within a right angle of
        // the centre's, the real part keeps its sign.
        let angle = self.rate.abs() + self.relative_spread().asin();
        if angle >= FRAC_PI_2 {
            return by_line;
        }
        let least = self.range_of_modulus().low() * angle.cos() * SAFETY_FACTOR;
        if self.centre > 0.0 {
            by_line.clamped(least, f64::INFINITY)
        } else {
            by_line.clamped(f64::NEG_INFINITY, -least)
        }
    }

    /// The range without the exponential factor.
    fn range_of_line(self) -> WideInterval {
        WideInterval::new(Interval::around(self.centre, self.spread()), self.exponent)
    }

    /// The range of the absolute value over the whole complex disc.
    pub(super) fn range_of_modulus(self) -> Interval {
        if !self.is_known() {
            return Interval::UNKNOWN.abs();
        }
        let line = Interval::around(self.centre, self.spread()).abs();
        let factor = WideInterval::exp(Interval::within(self.rate.abs()));
        (WideInterval::new(line, self.exponent) * factor).narrowed()
    }

    /// The sign at real z, if it is the same throughout.
    pub(super) fn real_sign(self) -> Option<Ordering> {
        if self.spread() < self.centre.abs() || self.size() == 0.0 {
            self.centre.partial_cmp(&0.0)
        } else {
            None
        }
    }

    /// How far the last factor, `centre` + `slope` z + `radius` κ(z), strays from its centre.
    #[inline(always)]
    pub(super) fn spread(self) -> f64 {
        self.slope.abs() + self.radius
    }

    /// The spread as a share of the centre. Below 1, the function has no zero on the disc.
    #[inline(always)]
    pub(super) fn relative_spread(self) -> f64 {
        self.spread() / self.centre.abs()
    }

    /// A bound on the last factor.
    #[inline(always)]
    fn size(self) -> f64 {
        self.centre.abs() + self.spread()
    }

    /// With the coefficients brought back into their range, or unknown if they have left a double's.
    #[inline(always)]
    fn normalised(self) -> Self {
        let size = self.size();
        if exponent_of(size).abs() < MANTISSA_RANGE || size == 0.0 {
            self
        } else if size.is_finite() {
            let shift = exponent_of(size).clamp(-LARGEST_SHIFT, LARGEST_SHIFT);
            self.with_exponent(self.exponent + shift)
        } else {
            Self::UNKNOWN
        }
    }

    /// With the radius widened for one rounding of the coefficients, and those brought back into their range.
    #[inline(always)]
    pub(super) fn rounded(self) -> Self {
        let radius = self.radius + ROUNDING * self.size();
        Self { radius, ..self }.normalised()
    }

    /// The same functions on another scale.
    #[inline]
    fn with_exponent(self, exponent: f64) -> Self {
        if exponent == self.exponent || self.size() == 0.0 {
            return Self { exponent, ..self };
        }

        let factor = power_of_two(self.exponent - exponent);
        let underflow = if self.size() * factor < UNDERFLOW {
            UNDERFLOW_ERROR
        } else {
            0.0
        };
        Self {
            exponent,
            rate: self.rate,
            centre: self.centre * factor,
            slope: self.slope * factor,
            radius: self.radius * factor + underflow,
        }
    }

    /// The same functions with another exponential factor. What is left of their own goes into the line.
    #[inline]
    fn at_rate(self, rate: f64) -> Self {
        let excess = self.rate - rate;
        if excess == 0.0 {
            return self;
        }

        let left_over = if excess.abs() < PLAIN_LOG {
            Self::plain(1.0, excess, exp_remainder(excess.abs()))
        } else {
            Self::exp_between(0.0, excess.abs())
        };
        Self { rate, ..self } * left_over
    }

    /// As a line and a remainder, in plain doubles.
    pub(super) fn flattened(self) -> Self {
        let flat = self.at_rate(0.0).with_exponent(0.0);
        if flat.size().is_finite() {
            flat
        } else {
            Self::UNKNOWN
        }
    }
}

impl Neg for Disc {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self {
            centre: -self.centre,
            slope: -self.slope,
            ..self
        }
    }
}

impl Add for Disc {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self.rate != other.rate || self.exponent != other.exponent {
            return unlike_sum(self, other);
        }

        let sum = Self {
            centre: self.centre + other.centre,
            slope: self.slope + other.slope,
            radius: self.radius + other.radius,
            ..self
        };
        sum.rounded()
    }
}

/// The sum of two terms that must first be given the same scale and exponential factor.
fn unlike_sum(a: Disc, b: Disc) -> Disc {
    if !a.is_known() || !b.is_known() {
        return Disc::UNKNOWN;
    }
    if a.size() == 0.0 {
        return b;
    }
    if b.size() == 0.0 {
        return a;
    }

    let rate = rate_of_sum(a, b);
    let a = a.at_rate(rate);
    let b = b.at_rate(rate);
    if !a.is_known() || !b.is_known() {
        return Disc::UNKNOWN;
    }

    let exponent = a.exponent.max(b.exponent);
    a.with_exponent(exponent) + b.with_exponent(exponent)
}

/// The exponential factor that loses least in a sum. Any would be right.
fn rate_of_sum(a: Disc, b: Disc) -> f64 {
    // log₂ of the ratio of the terms is about `lead` at the centre, and varies by `swing` over the disc.
    let lead = (a.exponent + exponent_of(a.size())) - (b.exponent + exponent_of(b.size()));
    let swing = (a.rate - b.rate).abs() * LOG2_E;

    let have_same_sign = a.centre * b.centre > 0.0;
    if have_same_sign && lead.abs() < swing + COMPARABLE && swing < PLAIN_LOG {
        // The weighted mean leaves no first-order term, so the sum's reciprocal is known on a disc twice as wide.
        let ratio = (b.centre / a.centre) * power_of_two(b.exponent - a.exponent);
        a.rate + (b.rate - a.rate) / (1.0 + ratio.recip())
    } else if lead >= swing {
        a.rate
    } else if -lead >= swing {
        b.rate
    } else if a.rate * b.rate > 0.0 {
        a.rate.abs().min(b.rate.abs()).copysign(a.rate)
    } else {
        0.0
    }
}

impl Sub for Disc {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Disc {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let rate = self.rate + other.rate;
        let first_order = self.centre.abs() * other.radius + other.centre.abs() * self.radius;
        let second_order = self.spread() * other.spread();
        let rounding = ROUNDING * (1.0 + rate.abs()) * self.size() * other.size();

        let product = Self {
            exponent: self.exponent + other.exponent,
            rate,
            centre: self.centre * other.centre,
            slope: self.centre * other.slope + self.slope * other.centre,
            radius: first_order + second_order + rounding,
        };
        product.normalised()
    }
}
