//! Double precision with a running bound on the error (Wilkinson, 1963).
//!
//! The radius is itself rounded to nearest, so it may fall short by a few parts in 10¹⁶ of itself.

use std::cmp::Ordering;
use std::convert::identity;
use std::f64::consts::PI;
use std::ops::Neg;

use dashu_base::Approximation;

use super::double::exponent_of;
use super::traits::{Field, Rational, Real, arithmetic};

/// The relative error of one correctly rounded operation.
const ROUNDING: f64 = f64::EPSILON / 2.0;
/// The relative error allowed to a library function.
const LIBRARY: f64 = f64::EPSILON;
/// Results below this may have lost digits to underflow. It is well above the subnormals, which are slow.
const UNDERFLOW: f64 = 1e-290;

/// The exponential of less than this is taken as zero, give or take [`TINY_EXPONENTIAL`].
const LEAST_LOG: f64 = -660.0;
/// A bound on exp([`LEAST_LOG`]).
const TINY_EXPONENTIAL: f64 = 1e-286;
/// For a radius below this, exp(radius) is taken as [`NARROW_GROWTH`], which saves computing it.
const NARROW: f64 = 1e-3;
const NARROW_GROWTH: f64 = 1.001;

/// The numbers within `radius` of `mid`. It is invalid if either is NaN or infinite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ball {
    mid: f64,
    radius: f64,
}

impl Ball {
    #[inline(always)]
    pub(crate) fn new(mid: f64, radius: f64) -> Self {
        Self { mid, radius }
    }

    #[inline(always)]
    fn plus(self, other: &Self) -> Self {
        let mid = self.mid + other.mid;

        // A sum is never wrong by more than either of its parts, so adding zero is exact. A comparison is faster than
        // `min`, which must look for NaN.
        let last_place = mid.abs() * ROUNDING;
        let part = other.mid.abs();
        let rounding = if last_place < part { last_place } else { part };
        Self::new(mid, self.radius + other.radius + rounding)
    }

    #[inline(always)]
    fn minus(self, other: &Self) -> Self {
        self.plus(&-*other)
    }

    /// For balls a ± r and b ± s, the product is within |a| s + (|b| + s) r of ab.
    #[inline(always)]
    fn times(self, other: &Self) -> Self {
        let mid = self.mid * other.mid;
        let bound = self.mid.abs() + self.radius;
        let other_bound = other.mid.abs() + other.radius;
        let carried = self.mid.abs() * other.radius + other_bound * self.radius;
        let radius = carried + mid.abs() * ROUNDING;

        // `&` in place of `&&` keeps this free of branches.
        let underflows = (bound * other_bound < UNDERFLOW) & (bound != 0.0) & (other_bound != 0.0);
        Self::new(mid, if underflows { UNDERFLOW } else { radius })
    }

    /// For balls a ± r and b ± s, the quotient is within (r + |a/b| s)/(|b| − s) of a/b.
    #[inline(always)]
    fn over(self, other: &Self) -> Self {
        let least = other.mid.abs() - other.radius;
        if least.is_nan() || least <= 0.0 {
            return Self::invalid();
        }

        let mid = self.mid / other.mid;
        let radius = (self.radius + mid.abs() * other.radius) / least + mid.abs() * ROUNDING;
        let underflows = mid.abs() + radius < UNDERFLOW && !self.is_zero();
        Self::new(mid, if underflows { UNDERFLOW } else { radius })
    }

    /// A library function's `value` at the midpoint, where `slope` bounds its derivative over the ball.
    pub(crate) fn mapped(&self, value: f64, slope: f64) -> Self {
        // An exact argument carries no error, even where the slope is infinite.
        let carried = if self.radius == 0.0 {
            0.0
        } else {
            slope.abs() * self.radius
        };
        Self::new(value, carried + value.abs() * LIBRARY)
    }

    /// The lower end, if it is positive. NaN otherwise, which invalidates what is built on it.
    pub(crate) fn positive_end(&self) -> f64 {
        if self.mid > self.radius {
            self.mid - self.radius
        } else {
            f64::NAN
        }
    }

    /// The factor by which an exponential grows over the radius.
    pub(crate) fn exp_of_radius(&self) -> f64 {
        if self.radius < NARROW {
            NARROW_GROWTH
        } else {
            self.radius.exp()
        }
    }

    /// The exponential of the upper end, given that of the midpoint.
    #[inline(always)]
    fn greatest_exp(&self, at_mid: f64) -> f64 {
        if self.radius < NARROW {
            at_mid * NARROW_GROWTH
        } else {
            (self.mid + self.radius).exp()
        }
    }
}

arithmetic!(Ball, Ball, identity);
arithmetic!(Ball, &Ball, Clone::clone);
arithmetic!(Ball, f64, Ball::exact);

impl Neg for Ball {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.mid, self.radius)
    }
}

impl Field for Ball {
    #[inline]
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        let mid = f64::from(numerator) / f64::from(denominator);
        if denominator.is_power_of_two() {
            Self::exact(mid)
        } else {
            Self::new(mid, mid.abs() * ROUNDING)
        }
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.mid == 0.0 && self.radius == 0.0
    }
}

impl Real for Ball {
    const IS_DOUBLE: bool = true;
    /// The exponential of its negative is still well above [`UNDERFLOW`].
    const LOG_RANGE: f64 = 640.0;

    fn bits() -> usize {
        f64::MANTISSA_DIGITS as usize
    }

    fn with_guard_bits<T>(_: usize, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn exact(mid: f64) -> Self {
        Self::new(mid, 0.0)
    }

    #[inline(always)]
    fn around(mid: f64, radius: f64) -> Self {
        Self::new(mid, radius)
    }

    fn rational(value: &Rational) -> Self {
        match value.to_f64() {
            Approximation::Exact(mid) => Self::exact(mid),
            Approximation::Inexact(mid, _) => Self::new(mid, (mid.abs() * ROUNDING).max(UNDERFLOW)),
        }
    }

    fn pi() -> Self {
        Self::new(PI, PI * ROUNDING)
    }

    #[inline(always)]
    fn mid(&self) -> f64 {
        self.mid
    }

    fn log2_size(&self) -> f64 {
        self.mid.abs().log2()
    }

    fn log2_radius(&self) -> f64 {
        self.radius.log2()
    }

    #[inline(always)]
    fn radius(&self) -> f64 {
        self.radius
    }

    #[inline(always)]
    fn rough_log2_bound(&self) -> f64 {
        let bound = self.mid.abs() + self.radius;
        if bound == 0.0 {
            f64::NEG_INFINITY
        } else {
            exponent_of(bound)
        }
    }

    fn mid_sign(&self) -> Ordering {
        self.mid.partial_cmp(&0.0).unwrap_or(Ordering::Equal)
    }

    fn sign(&self) -> Option<Ordering> {
        let is_clear = self.mid.abs() > self.radius || self.is_zero();
        (self.is_valid() && is_clear).then(|| self.mid_sign())
    }

    #[inline(always)]
    fn abs(&self) -> Self {
        Self::new(self.mid.abs(), self.radius)
    }

    #[inline(always)]
    fn is_valid(&self) -> bool {
        (self.mid.abs() + self.radius).is_finite()
    }

    fn centre(&self) -> Self {
        Self::exact(self.mid)
    }

    fn widened(self, log2_error: f64) -> Self {
        if log2_error == f64::NEG_INFINITY {
            return self;
        }
        let error = log2_error.exp2() + UNDERFLOW;
        Self::new(self.mid, self.radius + error)
    }

    fn exp(&self) -> Self {
        if self.is_zero() {
            return Self::exact(1.0);
        }
        if self.mid + self.radius < LEAST_LOG {
            return Self::new(0.0, TINY_EXPONENTIAL);
        }
        let value = self.mid.exp();
        self.mapped(value, self.greatest_exp(value))
    }

    fn exp_m1(&self) -> Self {
        let value = self.mid.exp_m1();
        self.mapped(value, self.greatest_exp(value + 1.0))
    }

    fn ln(&self) -> Self {
        self.mapped(self.mid.ln(), self.positive_end().recip())
    }

    fn ln_1p(&self) -> Self {
        self.mapped(self.mid.ln_1p(), (*self + 1.0).positive_end().recip())
    }

    fn sqrt(&self) -> Self {
        self.mapped(self.mid.sqrt(), 0.5 / self.positive_end().sqrt())
    }

    fn sin(&self) -> Self {
        self.mapped(self.mid.sin(), 1.0)
    }

    fn cos(&self) -> Self {
        // |sin t| is at most |t|, and at most 1.
        self.mapped(self.mid.cos(), self.mid.abs().min(1.0) + self.radius)
    }

    fn atan(&self) -> Self {
        let nearest_zero = (self.mid.abs() - self.radius).max(0.0);
        self.mapped(self.mid.atan(), (1.0 + nearest_zero * nearest_zero).recip())
    }
}
