//! The two traits that generic code is written against.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Doubles up to this are spaced by 1 or less. It is a little below 2⁵³.
const LARGEST_INTEGER: f64 = 9e15;

/// An exact fraction.
pub(crate) type Rational = dashu_ratio::RBig;

/// What tensors are made of: numbers or exact formulas.
pub(crate) trait Field:
    Clone
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + for<'r> Add<&'r Self, Output = Self>
    + for<'r> Sub<&'r Self, Output = Self>
    + for<'r> Mul<&'r Self, Output = Self>
    + for<'r> Div<&'r Self, Output = Self>
{
    /// The constant `numerator/denominator`, in the same algebra as `self`.
    fn ratio(&self, numerator: i32, denominator: u32) -> Self;

    /// Whether this is exactly zero.
    fn is_zero(&self) -> bool;

    /// The sum of `terms`, in the same algebra as `self`.
    fn total(&self, terms: impl Iterator<Item = Self>) -> Self {
        terms.fold(self.ratio(0, 1), |sum, term| sum + term)
    }
}

/// A real number known to lie within a radius of a midpoint. An undefined or overflowed result is invalid, and so is
/// whatever is made from it.
///
/// Sizes and errors are given as base-2 logarithms, since they may be beyond the range of a double.
pub(crate) trait Real:
    Field
    + Debug
    + Send
    + Sync
    + 'static
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// Whether the midpoint and the radius are plain doubles, so that `mid` and `radius` give them exactly.
    const IS_DOUBLE: bool;
    /// The largest magnitude of a logarithm whose exponential can be held.
    const LOG_RANGE: f64;

    /// The working precision.
    fn bits() -> usize;
    /// Runs `work` with `extra` more bits, where the type has them to give.
    fn with_guard_bits<T>(extra: usize, work: impl FnOnce() -> T) -> T;

    /// `value` with a radius of zero. It is invalid unless `value` is finite.
    fn exact(value: f64) -> Self;
    fn rational(value: &Rational) -> Self;
    fn pi() -> Self;

    /// The nearest double to the midpoint.
    fn mid(&self) -> f64;
    /// log₂ of the midpoint's magnitude, which stays finite where `mid` overflows.
    fn log2_size(&self) -> f64;
    /// log₂ of the radius, which is −∞ for an exact number.
    fn log2_radius(&self) -> f64;
    fn mid_sign(&self) -> Ordering;
    fn is_valid(&self) -> bool;
    /// The midpoint, taken as exact.
    fn centre(&self) -> Self;
    /// Adds an error of 2^`log2_error`.
    fn widened(self, log2_error: f64) -> Self;

    fn exp(&self) -> Self;
    fn exp_m1(&self) -> Self;
    fn ln(&self) -> Self;
    fn ln_1p(&self) -> Self;
    fn sqrt(&self) -> Self;
    fn sin(&self) -> Self;
    fn cos(&self) -> Self;
    fn atan(&self) -> Self;

    /// The numbers within `radius` of `mid`.
    fn around(mid: f64, radius: f64) -> Self {
        Self::exact(mid).widened(radius.log2())
    }

    /// Whether the type has more bits than a double.
    fn is_raised() -> bool {
        Self::bits() > f64::MANTISSA_DIGITS as usize
    }

    /// The result of an undefined operation, like NaN.
    fn invalid() -> Self {
        Self::exact(f64::NAN)
    }

    /// Whether it is invalid for being too large, and not for being undefined.
    fn has_overflowed(&self) -> bool {
        !self.is_valid() && self.log2_size() > Self::LOG_RANGE
    }

    fn radius(&self) -> f64 {
        self.log2_radius().exp2()
    }

    /// log₂ of a bound on the magnitude.
    fn log2_bound(&self) -> f64 {
        self.log2_size().max(self.log2_radius()) + 1.0
    }

    /// log₂ of |midpoint| + radius, to within one below. It is faster than [`Real::log2_bound`], but is no bound.
    fn rough_log2_bound(&self) -> f64 {
        self.log2_bound() - 1.0
    }

    /// The sign, unless the radius leaves it open.
    fn sign(&self) -> Option<Ordering> {
        let is_clear = self.is_zero() || self.log2_radius() < self.log2_size();
        (self.is_valid() && is_clear).then(|| self.mid_sign())
    }

    fn abs(&self) -> Self {
        if self.mid_sign().is_lt() {
            -self.clone()
        } else {
            self.clone()
        }
    }

    fn recip(&self) -> Self {
        Self::exact(1.0) / self
    }

    fn square(&self) -> Self {
        self.clone() * self
    }

    /// A real power. A negative number has one only if the exponent is whole.
    fn power(&self, exponent: &Self) -> Self {
        match exponent.sign() {
            Some(Ordering::Equal) => return Self::exact(1.0),
            Some(Ordering::Greater) if self.is_zero() => return Self::exact(0.0),
            _ => {}
        }

        match exponent.integer() {
            Some(whole) if self.mid_sign().is_lt() => {
                self.abs().power(exponent) * if whole % 2 == 0 { 1.0 } else { -1.0 }
            }
            _ => (self.ln() * exponent).exp(),
        }
    }

    /// The integer that the midpoint is, if it is one.
    fn integer(&self) -> Option<i64> {
        let nearest = self.mid().round();
        let is_whole =
            nearest.abs() < LARGEST_INTEGER && (self.centre() - nearest).mid_sign().is_eq();
        is_whole.then_some(nearest as i64)
    }
}

/// Implements `+`, `-`, `*` and `/` between `$type` and `$right`, from the methods `plus`, `minus`, `times` and `over`.
/// `$convert` turns the right operand into a `$type`, or a reference to one. Generic parameters go first, in brackets.
macro_rules! arithmetic {
    ([$($generics:tt)*] $type:ty, $right:ty, $convert:expr) => {
        arithmetic!(@one [$($generics)*] $type, $right, Add, add, |a: $type, b| a.plus(&$convert(b)));
        arithmetic!(@one [$($generics)*] $type, $right, Sub, sub, |a: $type, b| a.minus(&$convert(b)));
        arithmetic!(@one [$($generics)*] $type, $right, Mul, mul, |a: $type, b| a.times(&$convert(b)));
        arithmetic!(@one [$($generics)*] $type, $right, Div, div, |a: $type, b| a.over(&$convert(b)));
    };
    (@one [$($generics:tt)*] $type:ty, $right:ty, $trait:ident, $method:ident, $body:expr) => {
        #[allow(clippy::extra_unused_lifetimes)] // Only the exact field has a lifetime.
        impl<'a, $($generics)*> std::ops::$trait<$right> for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: $right) -> Self {
                $body(self, other)
            }
        }
    };
    ($type:ty, $right:ty, $convert:expr) => {
        arithmetic!([] $type, $right, $convert);
    };
}
pub(crate) use arithmetic;
