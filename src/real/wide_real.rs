//! A [`Real`] with a separate binary exponent, for values far outside the range of a double.

use std::f64::consts::LOG2_E;
use std::ops::{Add, Mul, Neg};

use super::traits::Real;
use super::wide::{LOG_LIMIT, WideInterval, power_of_two};

/// A mantissa is rescaled once it passes 2 to this power, either way. A product of two then cannot underflow.
const MANTISSA_RANGE: f64 = 250.0;
/// exp(x) is in that range for |x| up to this.
const PLAIN_LOG: f64 = 150.0;
/// A factor of 2 to a greater power than this, either way, takes any mantissa out of the range of a double.
const LARGEST_SHIFT: f64 = 2000.0;

/// `mantissa` × 2^`exponent`. In raised precision, whose range is wide already, the exponent stays 0.
#[derive(Clone, Debug)]
pub(crate) struct WideReal<R> {
    pub mantissa: R,
    pub exponent: f64,
}

/// `value` × 2^`exponent`, in two steps so that each factor is a double.
fn scaled<R: Real>(value: R, exponent: f64) -> R {
    if exponent == 0.0 || value.is_zero() {
        return value;
    }
    let exponent = exponent.clamp(-LARGEST_SHIFT, LARGEST_SHIFT);
    let half = (exponent / 2.0).floor();
    value * power_of_two(half) * power_of_two(exponent - half)
}

impl<R: Real> From<R> for WideReal<R> {
    #[inline]
    fn from(value: R) -> Self {
        Self::new(value, 0.0)
    }
}

impl<R: Real> WideReal<R> {
    #[inline]
    fn new(mantissa: R, exponent: f64) -> Self {
        let shift = if R::IS_DOUBLE {
            mantissa.rough_log2_bound()
        } else {
            0.0
        };
        if shift.abs() < MANTISSA_RANGE || !shift.is_finite() || !mantissa.is_valid() {
            return Self { mantissa, exponent };
        }
        Self {
            mantissa: scaled(mantissa, -shift),
            exponent: exponent + shift,
        }
    }

    pub(crate) fn exact(value: f64) -> Self {
        R::exact(value).into()
    }

    pub(crate) fn invalid() -> Self {
        R::invalid().into()
    }

    /// The numbers within 2^`log2_radius` of zero.
    pub(crate) fn within(log2_radius: f64) -> Self {
        if !R::IS_DOUBLE || log2_radius == f64::NEG_INFINITY {
            return R::exact(0.0).widened(log2_radius).into();
        }
        if !log2_radius.is_finite() {
            return Self::invalid();
        }

        let exponent = log2_radius.ceil();
        Self::new(R::around(0.0, (log2_radius - exponent).exp2()), exponent)
    }

    /// A ball in double precision that holds `value`.
    pub(crate) fn rounded(value: &impl Real) -> Self {
        let WideInterval { mantissa, exponent } = WideInterval::of(value);
        Self::new(mantissa.to_ball(), exponent)
    }

    /// The same number with no exponent, which may overflow or underflow.
    pub(crate) fn narrowed(&self) -> R {
        self.in_units_of(0.0)
    }

    /// It over 2^`exponent`.
    pub(crate) fn in_units_of(&self, exponent: f64) -> R {
        scaled(self.mantissa.clone(), self.exponent - exponent)
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.mantissa.is_valid()
    }

    /// log₂ of about its magnitude, with its error. It is +∞ for an invalid number.
    pub(crate) fn log2_bound(&self) -> f64 {
        if self.is_valid() {
            self.mantissa.rough_log2_bound() + self.exponent
        } else {
            f64::INFINITY
        }
    }

    pub(crate) fn log2_radius(&self) -> f64 {
        self.mantissa.log2_radius() + self.exponent
    }

    /// The same exponent, with a changed mantissa.
    pub(crate) fn map(&self, change: impl FnOnce(&R) -> R) -> Self {
        Self::new(change(&self.mantissa), self.exponent)
    }

    pub(crate) fn recip(&self) -> Self {
        Self::new(self.mantissa.recip(), -self.exponent)
    }

    pub(crate) fn sqrt(&self) -> Self {
        let half = (self.exponent / 2.0).floor();
        Self::new(self.in_units_of(2.0 * half).sqrt(), half)
    }

    pub(crate) fn ln(&self) -> Self {
        let log = self.mantissa.ln();
        if self.exponent == 0.0 {
            return log.into();
        }
        (log + R::exact(2.0).ln() * self.exponent).into()
    }

    pub(crate) fn exp(&self) -> Self {
        let x = self.narrowed();
        if !R::IS_DOUBLE || x.mid().abs() + x.radius() < PLAIN_LOG {
            return x.exp().into();
        }

        let is_vast = self.is_valid() && self.log2_bound() > LOG_LIMIT.log2();
        if is_vast && self.mantissa.sign().is_some_and(|sign| sign.is_lt()) {
            let greatest = (x.mid() + x.radius()).max(-LOG_LIMIT);
            return Self::within(greatest * LOG2_E);
        }
        if is_vast || !x.is_valid() {
            return Self::invalid();
        }
        if x.radius() > 1.0 {
            return Self::within((x.mid() + x.radius()) * LOG2_E + 1.0);
        }

        let exponent = (x.mid() * LOG2_E).round();
        Self::new((x - R::exact(2.0).ln() * exponent).exp(), exponent)
    }
}

impl<R: Real> Neg for WideReal<R> {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            mantissa: -self.mantissa,
            ..self
        }
    }
}

impl<R: Real> Add<&Self> for WideReal<R> {
    type Output = Self;

    #[inline]
    fn add(self, other: &Self) -> Self {
        if self.exponent == other.exponent {
            return Self::new(self.mantissa + &other.mantissa, self.exponent);
        }

        let is_leading = other.mantissa.is_zero()
            || (self.exponent > other.exponent && !self.mantissa.is_zero());
        let exponent = if is_leading {
            self.exponent
        } else {
            other.exponent
        };
        Self::new(
            self.in_units_of(exponent) + other.in_units_of(exponent),
            exponent,
        )
    }
}

impl<R: Real> Mul<&Self> for WideReal<R> {
    type Output = Self;

    #[inline]
    fn mul(self, other: &Self) -> Self {
        Self::new(
            self.mantissa * &other.mantissa,
            self.exponent + other.exponent,
        )
    }
}
