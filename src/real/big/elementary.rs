//! A [`Big`] as a [`Real`]: its elementary functions, each with a bound on its slope that carries the radius.
//!
//! The argument is reduced, and the rest is done in [`fixed`] point. `dashu`'s own slower functions take over at
//! precisions that fixed point does not serve.

use std::cmp::Ordering;
use std::f64::consts::{LOG2_E, TAU};
use std::sync::LazyLock;

use dashu_base::{BitTest, Sign};
use dashu_int::IBig;

use super::number::{Big, EXACT, Float, MAX_LOG2, log2_of, log2_sum};
use crate::real::fixed::{self, Wave};
use crate::real::traits::{Field, Rational, Real};

/// A result in fixed point is wrong by some thousands of units in its last place, which these extra bits absorb.
const GUARD_BITS: usize = 24;
/// Sines of arguments up to 2 to this power are reduced here. A double then still gives the number of turns.
const MAX_LOG2_ANGLE: f64 = 40.0;
/// Reducing such an angle, and summing its series, loses fewer bits than this.
const ANGLE_LOST_BITS: usize = 48;
/// π is computed once to this many bits, and afresh for higher precisions.
const STORED_PI_BITS: usize = 1100;
/// π is taken to this many bits more than its result needs.
const PI_GUARD_BITS: usize = 8;

/// Numbers as integers times 2^−`bits`.
#[derive(Clone, Copy)]
struct FixedPoint {
    bits: usize,
}

impl FixedPoint {
    /// Enough bits for the working precision in a result of size 2^`log2_size`, unless that is more than is served.
    fn for_result(log2_size: f64) -> Option<Self> {
        let leading_zeros = (-log2_size).clamp(0.0, fixed::MAX_BITS as f64) as usize;
        let bits = Big::bits() + GUARD_BITS + leading_zeros;
        (bits <= fixed::MAX_BITS).then_some(Self { bits })
    }

    fn one(self) -> IBig {
        IBig::ONE << self.bits
    }

    /// The midpoint of `x`, times 2^`twos`.
    fn integer_of(self, x: &Big, twos: isize) -> IBig {
        let significand = x.mid.repr().significand();
        let shift = x.mid.repr().exponent() + self.bits.cast_signed() + twos;
        if shift >= 0 {
            significand << shift.unsigned_abs()
        } else {
            significand >> shift.unsigned_abs()
        }
    }

    /// `value` times 2^`twos`, cut to two bits more than the working precision.
    fn float_of(self, value: IBig, twos: isize) -> Float {
        let cut_off = value.bit_len().saturating_sub(Big::bits() + 2);
        let exponent = cut_off.cast_signed() + twos - self.bits.cast_signed();
        Float::from_parts(value >> cut_off, exponent)
    }
}

impl Big {
    /// log₂ of the lower end, or NaN unless that is positive.
    fn log2_positive_end(&self) -> f64 {
        if self.mid_sign().is_gt() {
            self.log2_least()
        } else {
            f64::NAN
        }
    }

    /// Whether x² is nothing beside x, at the working precision. The library is slow on such arguments.
    fn is_negligible(&self) -> bool {
        self.is_valid() && self.log2_bound() < -(Self::bits() as f64)
    }

    /// `first_order` + O(x²), for a negligible x.
    fn to_first_order(&self, first_order: Self) -> Self {
        first_order.widened(2.0 * self.log2_bound())
    }

    /// A function whose value at the midpoint is `at_mid`, and whose slope over the ball is at most 2^`log2_slope`.
    /// A slope of NaN means that the ball leaves the domain.
    fn mapped(&self, at_mid: impl Fn(&Self) -> Float, log2_slope: f64) -> Self {
        if !self.is_valid() || log2_slope.is_nan() {
            return Self::invalid();
        }
        Self::rounded(at_mid(self), self.error + log2_slope)
    }

    /// exp(x) = 2ᵏ exp(x − k log 2), for an x whose k is within [`MAX_LOG2`].
    fn exp_of_mid(&self) -> Float {
        let Some(format) = FixedPoint::for_result(0.0) else {
            return self.operand().exp();
        };
        let twos = (self.mid() * LOG2_E).round() as isize;
        let rest = format.integer_of(self, 0) - fixed::ln_2(twos, format.bits);
        format.float_of(fixed::exp_m1(&rest, format.bits) + format.one(), twos)
    }

    /// exp(x) − 1, for |x| ≤ 1/2.
    fn exp_m1_of_mid(&self) -> Float {
        let Some(format) = FixedPoint::for_result(self.size) else {
            return self.operand().exp_m1();
        };
        let x = format.integer_of(self, 0);
        format.float_of(fixed::exp_m1(&x, format.bits), 0)
    }

    /// log x = k log 2 + log(x/2ᵏ), with x/2ᵏ within √2 of 1.
    fn ln_of_mid(&self) -> Float {
        let twos = self.size.round() as isize;
        let excess = (self.operand() >> twos) - Float::ONE;
        let log2_result = if twos == 0 { log2_of(&excess) } else { 0.0 };
        let Some(format) = FixedPoint::for_result(log2_result) else {
            return self.operand().ln();
        };

        let rest = format.integer_of(self, -twos) - format.one();
        let guess = excess.to_f64().value().ln_1p();
        let log = fixed::ln_1p(&rest, guess, format.bits) + fixed::ln_2(twos, format.bits);
        format.float_of(log, 0)
    }

    /// log(1 + x), for |x| ≤ 1/2.
    fn ln_1p_of_mid(&self) -> Float {
        let Some(format) = FixedPoint::for_result(self.size) else {
            return self.operand().ln_1p();
        };
        let x = format.integer_of(self, 0);
        format.float_of(fixed::ln_1p(&x, self.mid().ln_1p(), format.bits), 0)
    }

    /// The sine or the cosine, whose slope is at most 1.
    fn wave(&self, wave: Wave) -> Self {
        if !self.is_valid() {
            return Self::invalid();
        }
        if self.size > Self::bits() as f64 {
            // The last place of the angle is more than a radian, so the value is anything within 2⁰ of zero.
            return Self::new(Float::ZERO, 0.0);
        }
        if self.size > MAX_LOG2_ANGLE {
            let by_library = |x: &Self| match wave {
                Wave::Sine => x.operand().sin(),
                Wave::Cosine => x.operand().cos(),
            };
            return self.mapped(by_library, 0.0);
        }

        let leading_zeros = if self.size.is_finite() {
            (-self.size).max(0.0) as usize
        } else {
            0
        };
        let bits = Self::bits() + GUARD_BITS + ANGLE_LOST_BITS + leading_zeros;
        let format = FixedPoint { bits };

        let turn = Self::with_bits(bits + PI_GUARD_BITS, || format.integer_of(&Self::pi(), 1));
        let rest = format.integer_of(self, 0) - turn * (self.mid() / TAU).round() as i64;
        let value = format.float_of(fixed::wave(&rest, wave, bits), 0);
        let own_error = ANGLE_LOST_BITS as f64 - bits as f64;
        Self::rounded(value, log2_sum(self.error, own_error))
    }
}

impl Real for Big {
    const IS_DOUBLE: bool = false;
    /// This leaves room for products of some hundreds of such exponentials.
    const LOG_RANGE: f64 = MAX_LOG2 / 400.0;

    fn bits() -> usize {
        Self::precision()
    }

    fn with_guard_bits<T>(extra: usize, work: impl FnOnce() -> T) -> T {
        Self::with_bits(Self::bits() + extra, work)
    }

    fn exact(value: f64) -> Self {
        Self::from_double(value)
    }

    fn rational(value: &Rational) -> Self {
        Self::from_rational(value)
    }

    fn pi() -> Self {
        static STORED: LazyLock<Big> = LazyLock::new(|| Big::new(Float::pi(STORED_PI_BITS), EXACT));
        /// The last few stored bits are not relied on.
        const SURE_BITS: usize = STORED_PI_BITS - 10;

        let bits = Self::bits() + PI_GUARD_BITS;
        let pi = if bits < SURE_BITS {
            let format = FixedPoint { bits };
            format.float_of(format.integer_of(&STORED, 0), 0)
        } else {
            Float::pi(bits)
        };
        Self::rounded(pi, EXACT)
    }

    fn mid(&self) -> f64 {
        self.to_double()
    }

    fn log2_size(&self) -> f64 {
        self.size
    }

    fn log2_radius(&self) -> f64 {
        self.error
    }

    fn mid_sign(&self) -> Ordering {
        self.sign_of_mid()
    }

    fn is_valid(&self) -> bool {
        self.has_finite_radius()
    }

    fn centre(&self) -> Self {
        let error = if self.is_valid() { EXACT } else { self.error };
        Self {
            error,
            ..self.clone()
        }
    }

    fn widened(self, log2_error: f64) -> Self {
        let error = log2_sum(self.error, log2_error);
        Self { error, ..self }.flushed_to_zero()
    }

    fn exp(&self) -> Self {
        if self.is_negligible() {
            return Self::exact(1.0) + self;
        }

        let mid = self.mid();
        let log2_greatest = (mid + self.radius()) * LOG2_E;
        if mid * LOG2_E > MAX_LOG2 {
            return Self::overflowed(Sign::Positive);
        }
        if mid * LOG2_E < -MAX_LOG2 {
            // An argument that overflowed is invalid, but is still known to be hugely negative.
            let may_be_positive = self.is_valid() && self.sign().is_none();
            return if may_be_positive {
                Self::invalid()
            } else {
                Self::new(Float::ZERO, log2_greatest.max(-MAX_LOG2 / 2.0))
            };
        }
        self.mapped(Self::exp_of_mid, log2_greatest)
    }

    fn exp_m1(&self) -> Self {
        if self.is_negligible() {
            self.to_first_order(self.clone())
        } else if self.size > -1.0 {
            self.exp() - 1.0
        } else {
            self.mapped(Self::exp_m1_of_mid, 1.0 + self.radius() * LOG2_E)
        }
    }

    fn ln(&self) -> Self {
        self.mapped(Self::ln_of_mid, -self.log2_positive_end())
    }

    fn ln_1p(&self) -> Self {
        if self.is_negligible() {
            self.to_first_order(self.clone())
        } else if self.log2_bound() > -1.0 {
            (self.clone() + 1.0).ln()
        } else {
            self.mapped(Self::ln_1p_of_mid, 1.0)
        }
    }

    fn sqrt(&self) -> Self {
        if self.is_zero() {
            return self.clone();
        }
        let log2_slope = -self.log2_positive_end() / 2.0 - 1.0;
        self.mapped(|x| x.operand().sqrt(), log2_slope)
    }

    fn sin(&self) -> Self {
        if self.is_negligible() {
            self.to_first_order(self.clone())
        } else {
            self.wave(Wave::Sine)
        }
    }

    fn cos(&self) -> Self {
        if self.is_negligible() {
            self.to_first_order(Self::exact(1.0))
        } else {
            self.wave(Wave::Cosine)
        }
    }

    fn atan(&self) -> Self {
        if self.is_negligible() {
            return self.to_first_order(self.clone());
        }
        // Beyond 2, the reciprocal has the smaller radius: atan x = ±π/2 − atan(1/x).
        if self.log2_least() > 1.0 {
            let right_angle = Self::pi() * (0.5 * f64::from(self.mid_sign() as i8));
            return right_angle - self.recip().atan();
        }
        self.mapped(|x| x.operand().atan(), 0.0)
    }
}
