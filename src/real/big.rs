//! Any precision, with a running bound on the error and an exponent that does not overflow.

use std::cell::Cell;
use std::cmp::Ordering;
use std::convert::identity;
use std::f64::consts::LOG2_E;
use std::ops::Neg;

use dashu_base::{BitTest, Sign, UnsignedAbs};
use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig};
use dashu_int::IBig;

use super::fixed;
use super::traits::{Field, Rational, Real, arithmetic};

type Float = FBig<HalfEven, 2>;

thread_local! {
    // Generic code makes constants from nothing, so the precision cannot travel with the operands.
    static PRECISION: Cell<usize> = const { Cell::new(128) };
}

/// Binary exponents stay below this, so that sums of them fit a machine word.
const MAX_LOG2: f64 = 4e15;
const EXACT: f64 = f64::NEG_INFINITY;

#[derive(Clone, Debug)]
pub(crate) struct Big {
    mid: Float,
    /// log₂ of its magnitude.
    size: f64,
    /// log₂ of the radius: −∞ when exact, NaN or +∞ when invalid.
    error: f64,
}

/// log₂(2^a + 2^b), rounded up a little.
fn log2_sum(a: f64, b: f64) -> f64 {
    let (high, low) = if a > b { (a, b) } else { (b, a) };
    if low - high > -30.0 {
        high + (low - high).exp2().ln_1p() * LOG2_E
    } else if low.is_nan() {
        low
    } else {
        high
    }
}

/// The first bits of `value`, and the power of two that they are to be multiplied by.
fn leading(value: &Float) -> (f64, isize) {
    let significand = value.repr().significand();
    let excess = significand.bit_len().saturating_sub(62);
    // The lowest bit stands for those cut off, so that the conversion rounds as the whole would.
    (
        i64::try_from(significand >> excess)
            .map_or(f64::NAN, |top| (top | i64::from(excess > 0)) as f64),
        excess as isize + value.repr().exponent(),
    )
}

fn log2_of(value: &Float) -> f64 {
    let (top, exponent) = leading(value);
    top.abs().log2() + exponent as f64
}

impl Big {
    /// Runs `work` with every `Big` operation on this thread rounded to `bits`.
    pub(crate) fn with_bits<T>(bits: usize, work: impl FnOnce() -> T) -> T {
        let outer = PRECISION.replace(bits);
        let result = work();
        PRECISION.set(outer);
        result
    }

    fn new(mid: Float, error: f64) -> Self {
        Self {
            size: log2_of(&mid),
            mid,
            error,
        }
    }

    /// The bits that fixed point needs for a result of this size, unless that is more than it serves.
    fn fixed_bits(log2_size: f64) -> Option<usize> {
        Some(Self::bits() + 24 + (-log2_size).clamp(0.0, 1e6) as usize)
            .filter(|bits| *bits <= fixed::MAX_BITS)
    }

    fn to_fixed(&self, bits: usize, shift: isize) -> IBig {
        let (significand, shift) = (
            self.mid.repr().significand(),
            self.mid.repr().exponent() + bits as isize + shift,
        );
        if shift >= 0 {
            significand << shift.unsigned_abs()
        } else {
            significand >> shift.unsigned_abs()
        }
    }

    fn from_fixed(value: IBig, bits: usize, shift: isize) -> Float {
        let excess = value.bit_len().saturating_sub(Self::bits() + 2);
        Float::from_parts(value >> excess, excess as isize + shift - bits as isize)
    }

    fn operand(&self) -> Float {
        let bits = Self::bits().max(self.mid.repr().significand().bit_len() + 1);
        Float::from_repr(self.mid.repr().clone(), Context::new(bits))
    }

    /// A rounded result that inherits the error 2^`carried`.
    fn rounded(mid: Float, carried: f64) -> Self {
        crate::budget::spend(16 + Self::bits() / 8);
        let size = log2_of(&mid);
        if size > MAX_LOG2 {
            return Self::overflowed(mid.sign());
        }
        if size < -MAX_LOG2 && size != EXACT {
            return Self::new(Float::ZERO, log2_sum(carried, -MAX_LOG2));
        }
        Self {
            mid,
            size,
            error: log2_sum(carried, size + 1.0 - Self::bits() as f64),
        }
        .without_dust()
    }

    /// A midpoint far below the error means nothing, and its exponent could exhaust the library's memory.
    fn without_dust(self) -> Self {
        let is_dust = self.is_valid() && self.size < self.error - Self::bits() as f64;
        if is_dust {
            Self::new(Float::ZERO, log2_sum(self.error, self.size))
        } else {
            self
        }
    }

    /// Invalid, but still huge and of the right sign, as an infinite `f64` is.
    fn overflowed(sign: Sign) -> Self {
        Self::new(
            Float::from_parts(IBig::ONE * sign, MAX_LOG2 as isize),
            f64::INFINITY,
        )
    }

    fn plus(self, other: &Self) -> Self {
        if other.is_zero() {
            return self;
        }
        Self::rounded(
            self.operand() + &other.mid,
            log2_sum(self.error, other.error),
        )
    }

    fn minus(self, other: &Self) -> Self {
        self.plus(&-other.clone())
    }

    fn times(self, other: &Self) -> Self {
        if self.is_zero() && other.is_valid() {
            return self;
        }
        let bound = log2_sum(other.log2_size(), other.error);
        Self::rounded(
            self.operand() * &other.mid,
            log2_sum(self.log2_size() + other.error, bound + self.error),
        )
    }

    fn over(self, other: &Self) -> Self {
        let least = other.log2_least();
        if least.is_nan() {
            return Self::invalid();
        }
        let mid = self.operand() / &other.mid;
        let carried = log2_sum(self.error, log2_of(&mid) + other.error) - least;
        Self::rounded(mid, carried)
    }

    /// log₂ of the least magnitude in the ball, or NaN if it reaches zero.
    fn log2_least(&self) -> f64 {
        let size = self.log2_size();
        if self.error < size - 0.01 {
            size + (1.0 - (self.error - size).exp2()).log2()
        } else {
            f64::NAN
        }
    }

    fn log2_positive_end(&self) -> f64 {
        if self.mid_sign().is_gt() {
            self.log2_least()
        } else {
            f64::NAN
        }
    }

    /// Whether f(x) = x + O(x²) is x to the working precision. The library is slow on such arguments.
    fn is_negligible(&self) -> bool {
        self.log2_bound() < -(Self::bits() as f64)
    }

    fn mapped(&self, function: impl Fn(&Float) -> Float, log2_slope: f64) -> Self {
        if !self.is_valid() || log2_slope.is_nan() {
            return Self::invalid();
        }
        Self::rounded(function(&self.operand()), self.error + log2_slope)
    }

    fn wave(&self, is_sine: bool) -> Self {
        if self.log2_size() > 40.0 || !self.is_valid() {
            let library = if is_sine { Float::sin } else { Float::cos };
            return if self.log2_size() > Self::bits() as f64 && self.is_valid() {
                Self::new(Float::ZERO, 0.0)
            } else {
                self.mapped(library, 0.0)
            };
        }
        let leading_zeros = if self.size.is_finite() {
            (-self.size).max(0.0) as usize
        } else {
            0
        };
        let bits = Self::bits() + 72 + leading_zeros;
        let turn = Self::with_bits(bits + 8, || Self::pi().to_fixed(bits, 1));
        let rest =
            self.to_fixed(bits, 0) - turn * (self.mid() / std::f64::consts::TAU).round() as i64;
        Self::rounded(
            Self::from_fixed(fixed::wave(&rest, is_sine, bits), bits, 0),
            log2_sum(self.error, 48.0 - bits as f64),
        )
    }
}

arithmetic!(Big, Big, identity);
arithmetic!(Big, &Big, identity::<&Big>);
arithmetic!(Big, f64, Big::exact);

impl Neg for Big {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            mid: -self.mid,
            ..self
        }
    }
}

impl Field for Big {
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        let numerator = Self::exact(numerator.into());
        if denominator == 1 {
            numerator
        } else {
            numerator / f64::from(denominator)
        }
    }

    fn is_zero(&self) -> bool {
        self.error == EXACT && self.mid.repr().significand().is_zero()
    }
}

impl Real for Big {
    const LOG_RANGE: f64 = 1e13;

    fn bits() -> usize {
        PRECISION.get()
    }

    fn with_guard_bits<T>(extra: usize, work: impl FnOnce() -> T) -> T {
        Self::with_bits(Self::bits() + extra, work)
    }

    fn exact(value: f64) -> Self {
        match Float::try_from(value) {
            Ok(mid) if value.is_finite() => Self::new(mid, EXACT),
            _ => Self::new(Float::ZERO, f64::NAN),
        }
    }

    fn rational(value: &Rational) -> Self {
        let numerator = Float::from_parts(value.numerator().clone(), 0);
        let denominator = value.denominator();
        match denominator.trailing_zeros() {
            Some(zeros)
                if zeros + 1 == denominator.bit_len()
                    && value.numerator().unsigned_abs().bit_len() <= Self::bits() =>
            {
                Self::new(numerator >> zeros as isize, EXACT)
            }
            _ => {
                let quotient =
                    Self::new(numerator, EXACT).operand() / Float::from(denominator.clone());
                Self::rounded(quotient.with_precision(Self::bits()).value(), EXACT)
            }
        }
    }

    fn pi() -> Self {
        static PI: std::sync::LazyLock<Big> =
            std::sync::LazyLock::new(|| Big::new(Float::pi(1100), EXACT));
        let bits = Self::bits() + 8;
        Self::rounded(
            if bits < 1090 {
                Self::from_fixed(PI.to_fixed(bits, 0), bits, 0)
            } else {
                Float::pi(bits)
            },
            EXACT,
        )
    }

    fn mid(&self) -> f64 {
        let size = self.log2_size();
        match size {
            _ if self.error.is_nan() && size < 1100.0 => f64::NAN,
            _ if size < -1100.0 => 0.0,
            _ if size > 1100.0 => f64::INFINITY * f64::from(self.mid_sign() as i8),
            _ if size.abs() < 900.0 && self.mid.repr().significand().bit_len() > 64 => {
                let (top, exponent) = leading(&self.mid);
                top * (exponent as f64).exp2()
            }
            _ => self.mid.to_f64().value(),
        }
    }

    fn log2_size(&self) -> f64 {
        self.size
    }

    fn log2_radius(&self) -> f64 {
        self.error
    }

    fn mid_sign(&self) -> Ordering {
        self.mid.repr().significand().cmp(&IBig::ZERO)
    }

    fn is_valid(&self) -> bool {
        self.error < f64::INFINITY
    }

    fn centre(&self) -> Self {
        if self.is_valid() {
            Self {
                error: EXACT,
                ..self.clone()
            }
        } else {
            self.clone()
        }
    }

    fn widened(self, log2_error: f64) -> Self {
        Self {
            error: log2_sum(self.error, log2_error),
            ..self
        }
        .without_dust()
    }

    fn exp(&self) -> Self {
        if self.is_negligible() {
            return Self::exact(1.0) + self;
        }
        let mid = self.mid();
        if mid.abs() * LOG2_E > MAX_LOG2 {
            return match self.sign() {
                _ if mid > 0.0 => Self::overflowed(Sign::Positive),
                None if self.is_valid() => Self::invalid(),
                _ => Self::new(Float::ZERO, -MAX_LOG2 / 2.0),
            };
        }
        let exp = |x: &Float| {
            let (Some(bits), twos) = (Self::fixed_bits(0.0), (mid * LOG2_E).round() as i64) else {
                return x.exp();
            };
            let rest = self.to_fixed(bits, 0) - fixed::ln_2(twos, bits);
            Self::from_fixed(
                fixed::exp_m1(&rest, bits) + (IBig::ONE << bits),
                bits,
                twos as isize,
            )
        };
        self.mapped(exp, (mid + self.radius()) * LOG2_E)
    }

    fn exp_m1(&self) -> Self {
        if self.is_negligible() {
            return self.clone().widened(2.0 * self.log2_bound());
        }
        if self.log2_size() > -1.0 {
            self.exp() - 1.0
        } else {
            let exp_m1 = |x: &Float| {
                Self::fixed_bits(self.size).map_or_else(
                    || x.exp_m1(),
                    |bits| Self::from_fixed(fixed::exp_m1(&self.to_fixed(bits, 0), bits), bits, 0),
                )
            };
            self.mapped(exp_m1, 1.0 + self.radius() * LOG2_E)
        }
    }

    fn ln(&self) -> Self {
        let ln = |x: &Float| {
            let twos = self.size.round() as isize;
            let excess = (x.clone() >> twos) - Float::ONE;
            let Some(bits) = Self::fixed_bits(if twos == 0 { log2_of(&excess) } else { 0.0 })
            else {
                return x.ln();
            };
            let rest = self.to_fixed(bits, -twos) - (IBig::ONE << bits);
            Self::from_fixed(
                fixed::ln_1p(&rest, excess.to_f64().value().ln_1p(), bits)
                    + fixed::ln_2(twos as i64, bits),
                bits,
                0,
            )
        };
        self.mapped(ln, -self.log2_positive_end())
    }

    fn ln_1p(&self) -> Self {
        if self.is_negligible() {
            return self.clone().widened(2.0 * self.log2_bound());
        }
        if self.log2_bound() > -1.0 {
            (self.clone() + 1.0).ln()
        } else {
            let ln_1p = |x: &Float| {
                Self::fixed_bits(self.size).map_or_else(
                    || x.ln_1p(),
                    |bits| {
                        Self::from_fixed(
                            fixed::ln_1p(&self.to_fixed(bits, 0), self.mid().ln_1p(), bits),
                            bits,
                            0,
                        )
                    },
                )
            };
            self.mapped(ln_1p, 1.0)
        }
    }

    fn sqrt(&self) -> Self {
        if self.is_zero() {
            self.clone()
        } else {
            self.mapped(|x| x.sqrt(), -self.log2_positive_end() / 2.0 - 1.0)
        }
    }

    fn sin(&self) -> Self {
        if self.is_negligible() {
            self.clone().widened(2.0 * self.log2_bound())
        } else {
            self.wave(true)
        }
    }

    fn cos(&self) -> Self {
        if self.is_negligible() {
            Self::exact(1.0).widened(2.0 * self.log2_bound())
        } else {
            self.wave(false)
        }
    }

    fn atan(&self) -> Self {
        if self.is_negligible() {
            return self.clone().widened(2.0 * self.log2_bound());
        }
        if self.log2_least() > 1.0 {
            return Self::pi() * (0.5 * f64::from(self.mid_sign() as i8)) - self.recip().atan();
        }
        self.mapped(Float::atan, 0.0)
    }
}
