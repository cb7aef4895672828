//! Closed intervals of the extended reals, with outward rounding (Moore, 1966).

use std::cmp::Ordering;
use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::double::{FRACTION_BITS, spare_bits};
use super::traits::Real;

/// The relative error allowed to a library function: two units in the last place.
const LIBRARY: f64 = 2.0 * f64::EPSILON;

/// All the values that a quantity takes over a set. An infinite end means that there is no bound on that side.
///
/// Where some member of the set is outside a function's domain or at its pole, the ends still bound the values at
/// the other members, and [`Interval::is_defined`] is false.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    low: f64,
    high: f64,
    is_defined: bool,
}

/// The exact error of the rounded `sum` of `a` and `b`, by Knuth's two-sum. NaN if any of them is infinite.
#[inline(always)]
fn sum_error(a: f64, b: f64, sum: f64) -> f64 {
    let b_share = sum - a;
    (a - (sum - b_share)) + (b - b_share)
}

/// The sum, rounded up.
#[inline(always)]
fn sum_up(a: f64, b: f64) -> f64 {
    let sum = a + b;
    if sum_error(a, b, sum) > 0.0 || sum == f64::NEG_INFINITY {
        sum.next_up()
    } else {
        sum
    }
}

/// An upper bound on a product, in which zero times infinity is zero. An exact product stays exact.
#[inline(always)]
fn product_up(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 {
        return 0.0;
    }

    let product = a * b;
    if product.abs() < f64::MIN_POSITIVE {
        return if product.is_sign_negative() {
            0.0
        } else {
            f64::MIN_POSITIVE
        };
    }

    // A product is exact if its factors' significant bits fit in one double together, or if one is a power of two.
    let spare_a = spare_bits(a);
    let spare_b = spare_bits(b);
    let fits = spare_a + spare_b > FRACTION_BITS || spare_a.max(spare_b) == FRACTION_BITS;
    let is_exact = fits && product.is_finite();
    if is_exact { product } else { product.next_up() }
}

/// An upper bound on a reciprocal.
fn reciprocal_up(x: f64) -> f64 {
    let is_power_of_two = spare_bits(x) == FRACTION_BITS;
    if is_power_of_two {
        x.recip()
    } else {
        x.recip().next_up()
    }
}

/// An upper bound on the true value of a library function that returned `value`.
fn above(value: f64) -> f64 {
    if value == f64::NEG_INFINITY {
        f64::MIN
    } else {
        value + value.abs() * LIBRARY
    }
}

/// A lower bound on the true value of a library function that returned `value`.
fn below(value: f64) -> f64 {
    -above(-value)
}

impl Interval {
    pub(crate) const ZERO: Self = Self::point(0.0);
    pub(crate) const ONE: Self = Self::point(1.0);
    pub(crate) const ENTIRE: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        is_defined: true,
    };
    /// Nothing is known, not even that there is a value.
    pub(crate) const UNKNOWN: Self = Self {
        is_defined: false,
        ..Self::ENTIRE
    };

    /// The numbers from `low` to `high`. Unknown if they are out of order, or one is NaN.
    #[inline]
    pub(crate) fn new(low: f64, high: f64) -> Self {
        if low <= high {
            Self {
                low: low.min(f64::MAX),
                high: high.max(f64::MIN),
                is_defined: true,
            }
        } else {
            Self::UNKNOWN
        }
    }

    /// One finite number.
    pub(crate) const fn point(value: f64) -> Self {
        Self {
            low: value,
            high: value,
            is_defined: true,
        }
    }

    /// The numbers no larger than `bound` in magnitude.
    pub(crate) fn within(bound: f64) -> Self {
        Self::new(-bound, bound)
    }

    /// The numbers within `radius` of `mid`.
    pub(crate) fn around(mid: f64, radius: f64) -> Self {
        Self::new(-sum_up(-mid, radius), sum_up(mid, radius))
    }

    /// The numbers that a ball may stand for.
    pub(crate) fn of<R: Real>(ball: &R) -> Self {
        if !ball.is_valid() {
            return Self::UNKNOWN;
        }

        let mid = ball.mid();
        if mid.is_infinite() {
            return if ball.sign().is_some() {
                Self::new(mid, mid)
            } else {
                Self::ENTIRE
            };
        }

        let is_double = R::IS_DOUBLE || (ball.centre() - mid).mid_sign().is_eq();
        let conversion = if is_double {
            0.0
        } else {
            (mid.abs() * f64::EPSILON).max(f64::MIN_POSITIVE)
        };
        Self::around(mid, ball.radius() + conversion)
    }

    /// A ball that holds the interval.
    pub(crate) fn to_ball<R: Real>(self) -> R {
        if !self.is_defined || !self.is_bounded() {
            return R::invalid();
        }
        R::exact(self.mid()).widened(self.radius().log2())
    }

    pub(crate) fn low(self) -> f64 {
        self.low
    }

    pub(crate) fn high(self) -> f64 {
        self.high
    }

    /// The middle of a bounded interval.
    pub(crate) fn mid(self) -> f64 {
        0.5 * self.low + 0.5 * self.high
    }

    /// How far the ends are from [`Interval::mid`], at most.
    pub(crate) fn radius(self) -> f64 {
        sum_up(self.high, -self.mid()).max(sum_up(self.mid(), -self.low))
    }

    /// The greatest absolute value.
    #[inline]
    pub(crate) fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The least absolute value.
    pub(crate) fn mignitude(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    /// Whether there is a finite value at every member of the set.
    pub(crate) fn is_defined(self) -> bool {
        self.is_defined
    }

    pub(crate) fn is_bounded(self) -> bool {
        self.magnitude().is_finite()
    }

    #[inline]
    pub(crate) fn is_point(self) -> bool {
        self.low == self.high
    }

    /// The sign, if every member has a value and all have the same one.
    pub(crate) fn sign(self) -> Option<Ordering> {
        if !self.is_defined {
            None
        } else if self.low > 0.0 {
            Some(Ordering::Greater)
        } else if self.high < 0.0 {
            Some(Ordering::Less)
        } else {
            self.is_point().then_some(Ordering::Equal)
        }
    }

    /// The same ends, defined only if they were and `condition` holds.
    #[inline]
    pub(crate) fn defined_if(self, condition: bool) -> Self {
        Self {
            is_defined: self.is_defined && condition,
            ..self
        }
    }

    /// The least interval that holds both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            ..self
        }
        .defined_if(other.is_defined)
    }

    /// The part from `low` to `high`, for a quantity that is known to lie there. Unknown if there is none.
    pub(crate) fn clamped(self, low: f64, high: f64) -> Self {
        Self::new(self.low.max(low), self.high.min(high)).defined_if(self.is_defined)
    }

    /// The part inside a function's closed domain.
    pub(crate) fn restricted(self, low: f64, high: f64) -> Self {
        self.clamped(low, high)
            .defined_if(self.low >= low && self.high <= high)
    }

    /// The image under an increasing library function.
    pub(crate) fn mapped(self, function: impl Fn(f64) -> f64) -> Self {
        let at_low = function(self.low);
        let at_high = if self.is_point() {
            at_low
        } else {
            function(self.high)
        };
        Self::new(below(at_low), above(at_high)).defined_if(self.is_defined)
    }

    pub(crate) fn abs(self) -> Self {
        Self {
            low: self.mignitude(),
            high: self.magnitude(),
            ..self
        }
    }

    pub(crate) fn square(self) -> Self {
        self.abs() * self.abs()
    }

    /// Unknown if zero is strictly inside, since the values are then two separate rays.
    pub(crate) fn recip(self) -> Self {
        if self.low < 0.0 && self.high <= 0.0 {
            return -(-self).recip();
        }
        if self.low < 0.0 || self.high == 0.0 {
            return Self::UNKNOWN;
        }

        let low = (-reciprocal_up(-self.high)).max(0.0);
        Self::new(low, reciprocal_up(self.low.abs())).defined_if(self.is_defined && self.low > 0.0)
    }

    pub(crate) fn sqrt(self) -> Self {
        if self == Self::ONE {
            self
        } else {
            self.restricted(0.0, f64::INFINITY).mapped(f64::sqrt)
        }
    }

    pub(crate) fn exp(self) -> Self {
        if self == Self::ZERO {
            return Self::ONE;
        }

        // A subnormal result has lost its relative accuracy.
        let image = self.mapped(f64::exp);
        let low = if image.low < f64::MIN_POSITIVE {
            0.0
        } else {
            image.low
        };
        Self {
            low,
            high: image.high.max(f64::MIN_POSITIVE),
            ..image
        }
    }

    pub(crate) fn ln(self) -> Self {
        self.restricted(0.0, f64::INFINITY)
            .mapped(f64::ln)
            .defined_if(self.low > 0.0)
    }

    pub(crate) fn sin(self) -> Self {
        self.wave(f64::sin, FRAC_PI_2)
    }

    pub(crate) fn cos(self) -> Self {
        self.wave(f64::cos, 0.0)
    }

    /// The image under a wave of period 2π that has a maximum at `crest`.
    fn wave(self, function: fn(f64) -> f64, crest: f64) -> Self {
        if !self.is_bounded() {
            return Self::within(1.0).defined_if(self.is_defined);
        }

        // The extremes lie at whole and half turns from the crest. The slack covers the rounding of those counts.
        let slack = 4.0 * f64::EPSILON * (1.0 + self.magnitude());
        let first_turn = (self.low - crest) / TAU - slack;
        let last_turn = (self.high - crest) / TAU + slack;
        let passes =
            |phase: f64| !self.is_point() && (first_turn - phase).ceil() <= last_turn - phase;

        let at_low = function(self.low);
        let at_high = function(self.high);
        let low = if passes(0.5) {
            -1.0
        } else {
            below(at_low.min(at_high))
        };
        let high = if passes(0.0) {
            1.0
        } else {
            above(at_low.max(at_high))
        };
        Self::new(low, high)
            .clamped(-1.0, 1.0)
            .defined_if(self.is_defined)
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self {
            low: -self.high,
            high: -self.low,
            ..self
        }
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            low: -sum_up(-self.low, -other.low),
            high: sum_up(self.high, other.high),
            is_defined: self.is_defined && other.is_defined,
        }
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        // Turn each factor so that its larger end is the upper one. Their product is then the upper end.
        let turned = |x: Self| if x.high < -x.low { -x } else { x };
        let a = turned(self);
        let b = turned(other);
        let is_negated = (self.high < -self.low) != (other.high < -other.low);

        let negated_low = if a.low >= 0.0 && b.low >= 0.0 {
            product_up(-a.low, b.low)
        } else {
            product_up(-a.low, b.high).max(product_up(a.high, -b.low))
        };
        let product = Self {
            low: -negated_low,
            high: product_up(a.high, b.high),
            is_defined: a.is_defined && b.is_defined,
        };
        if is_negated { -product } else { product }
    }
}

impl Div for Interval {
    type Output = Self;

    #[allow(clippy::suspicious_arithmetic_impl)] // Division is by the reciprocal.
    fn div(self, other: Self) -> Self {
        self * other.recip()
    }
}
