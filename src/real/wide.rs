//! Intervals with a separate binary exponent, for bounds far outside the range of a double.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::{Add, Mul, Neg};

pub(crate) use super::double::{exponent_of, power_of_two};
use super::interval::Interval;
use super::traits::Real;

/// A mantissa is rescaled once it passes 2 to this power, either way. Products of two then cannot overflow.
pub(crate) const MANTISSA_RANGE: f64 = 300.0;
/// The largest logarithm that is held. Exponents stay whole numbers in a double below it.
pub(crate) const LOG_LIMIT: f64 = 1e15;

/// `mantissa` × 2^`exponent`, where the exponent is a whole number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WideInterval {
    pub mantissa: Interval,
    pub exponent: f64,
}

/// `value` × 2^`exponent`, in two steps so that each factor is a double.
fn scaled(value: Interval, exponent: f64) -> Interval {
    if exponent == 0.0 {
        return value;
    }

    let factor = |exponent: f64| match power_of_two(exponent) {
        0.0 => Interval::new(0.0, f64::MIN_POSITIVE),
        power => Interval::new(power, power),
    };
    let half = (exponent / 2.0).floor();
    value * factor(half) * factor(exponent - half)
}

impl From<Interval> for WideInterval {
    #[inline]
    fn from(value: Interval) -> Self {
        Self::new(value, 0.0)
    }
}

impl WideInterval {
    /// With the mantissa brought back near 1, if it has left [`MANTISSA_RANGE`].
    #[inline]
    pub(crate) fn new(mantissa: Interval, exponent: f64) -> Self {
        let size = if mantissa.is_bounded() {
            mantissa.magnitude()
        } else {
            mantissa.mignitude()
        };
        let shift = exponent_of(size);
        if shift.abs() < MANTISSA_RANGE || size == 0.0 {
            Self { mantissa, exponent }
        } else {
            Self {
                mantissa: scaled(mantissa, -shift),
                exponent: exponent + shift,
            }
        }
    }

    /// The numbers that a ball may stand for.
    pub(crate) fn of<R: Real>(ball: &R) -> Self {
        let size = ball.rough_log2_bound();
        if R::IS_DOUBLE || !size.is_finite() || size.abs() < MANTISSA_RANGE {
            return Interval::of(ball).into();
        }

        let exponent = size.round();
        let unit = R::exact(2.0).power(&R::exact(exponent));
        Self::new(Interval::of(&(ball.clone() / unit)), exponent)
    }

    /// The exponential of `log`.
    pub(crate) fn exp(log: Interval) -> Self {
        // The scale suits the upper end, unless that is too large to hold.
        let size = if log.high() < LOG_LIMIT {
            log.high()
        } else {
            log.low()
        };
        if size.abs() < MANTISSA_RANGE * LN_2 || size == f64::NEG_INFINITY {
            return log.exp().into();
        }

        let exponent = (size.clamp(-LOG_LIMIT, LOG_LIMIT) * LOG2_E).round();
        Self::new(
            (log - Self::ln_2() * Interval::point(exponent)).exp(),
            exponent,
        )
    }

    fn ln_2() -> Interval {
        Interval::around(LN_2, LN_2 * f64::EPSILON)
    }

    /// The logarithm of the absolute value.
    pub(crate) fn ln_abs(self) -> Interval {
        self.mantissa.abs().ln() + Self::ln_2() * Interval::point(self.exponent)
    }

    /// log₂ of the greatest absolute value.
    pub(crate) fn log2_magnitude(self) -> f64 {
        self.mantissa.magnitude().log2() + self.exponent
    }

    /// The same numbers, between doubles.
    pub(crate) fn narrowed(self) -> Interval {
        scaled(self.mantissa, self.exponent)
    }

    #[inline]
    pub(crate) fn is_zero(self) -> bool {
        self.mantissa.magnitude() == 0.0
    }

    /// The same scale, with a changed mantissa.
    pub(crate) fn map(self, change: impl FnOnce(Interval) -> Interval) -> Self {
        Self::new(change(self.mantissa), self.exponent)
    }

    pub(crate) fn recip(self) -> Self {
        Self::new(self.mantissa.recip(), -self.exponent)
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        self.on_one_scale(other, Interval::hull)
    }

    /// `combine` of the two mantissas, once both have the larger of the exponents.
    #[inline]
    fn on_one_scale(
        self,
        other: Self,
        combine: impl FnOnce(Interval, Interval) -> Interval,
    ) -> Self {
        let is_leading = other.is_zero() || (self.exponent >= other.exponent && !self.is_zero());
        let exponent = if is_leading {
            self.exponent
        } else {
            other.exponent
        };

        let aligned = |part: Self| scaled(part.mantissa, part.exponent - exponent);
        Self::new(combine(aligned(self), aligned(other)), exponent)
    }
}

impl Neg for WideInterval {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self {
            mantissa: -self.mantissa,
            ..self
        }
    }
}

impl Add for WideInterval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.on_one_scale(other, Interval::add)
    }
}

impl Mul for WideInterval {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(
            self.mantissa * other.mantissa,
            self.exponent + other.exponent,
        )
    }
}
