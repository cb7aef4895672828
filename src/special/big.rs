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

use super::{Field, Rational, Real, arithmetic};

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

fn log2_of(value: &Float) -> f64 {
    let significand = value.repr().significand();
    let excess = significand.bit_len().saturating_sub(60);
    let leading = i64::try_from(significand >> excess).map_or(f64::NAN, |top| top as f64);
    leading.abs().log2() + excess as f64 + value.repr().exponent() as f64
}

impl Big {
    /// Runs `work` with every `Big` operation on this thread rounded to `bits`.
    pub(crate) fn with_bits<T>(bits: usize, work: impl FnOnce() -> T) -> T {
        let outer = PRECISION.replace(bits);
        let result = work();
        PRECISION.set(outer);
        result
    }

    fn operand(&self) -> Float {
        let bits = Self::bits().max(self.mid.repr().significand().bit_len() + 1);
        Float::from_repr(self.mid.repr().clone(), Context::new(bits))
    }

    /// A rounded result that inherits the error 2^`carried`.
    fn rounded(mid: Float, carried: f64) -> Self {
        let size = log2_of(&mid);
        if size > MAX_LOG2 {
            return Self::overflowed(mid.sign());
        }
        if size < -MAX_LOG2 && size != EXACT {
            return Self { mid: Float::ZERO, error: log2_sum(carried, -MAX_LOG2) };
        }
        Self { mid, error: log2_sum(carried, size + 1.0 - Self::bits() as f64) }
    }

    /// Invalid, but still huge and of the right sign, as an infinite `f64` is.
    fn overflowed(sign: Sign) -> Self {
        Self { mid: Float::from_parts(IBig::ONE * sign, MAX_LOG2 as isize), error: f64::INFINITY }
    }

    fn plus(self, other: &Self) -> Self {
        if other.is_zero() {
            return self;
        }
        Self::rounded(self.operand() + &other.mid, log2_sum(self.error, other.error))
    }

    fn minus(self, other: &Self) -> Self {
        self.plus(&-other.clone())
    }

    fn times(self, other: &Self) -> Self {
        if self.is_zero() && other.is_valid() {
            return self;
        }
        let bound = log2_sum(other.log2_size(), other.error);
        Self::rounded(self.operand() * &other.mid, log2_sum(self.log2_size() + other.error, bound + self.error))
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
        if self.error < size - 0.01 { size + (1.0 - (self.error - size).exp2()).log2() } else { f64::NAN }
    }

    fn log2_positive_end(&self) -> f64 {
        if self.mid_sign().is_gt() { self.log2_least() } else { f64::NAN }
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

    fn periodic(&self, function: impl Fn(&Float) -> Float) -> Self {
        if self.log2_size() > Self::bits() as f64 && self.is_valid() {
            return Self { mid: Float::ZERO, error: 0.0 };
        }
        self.mapped(function, 0.0)
    }
}

arithmetic!(Big, Big, identity);
arithmetic!(Big, &Big, identity::<&Big>);
arithmetic!(Big, f64, Big::exact);

impl Neg for Big {
    type Output = Self;

    fn neg(self) -> Self {
        Self { mid: -self.mid, ..self }
    }
}

impl Field for Big {
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        let numerator = Self::exact(numerator.into());
        if denominator == 1 { numerator } else { numerator / f64::from(denominator) }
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
            Ok(mid) if value.is_finite() => Self { mid, error: EXACT },
            _ => Self { mid: Float::ZERO, error: f64::NAN },
        }
    }

    fn rational(value: &Rational) -> Self {
        let numerator = Float::from_parts(value.numerator().clone(), 0);
        let denominator = value.denominator();
        match denominator.trailing_zeros() {
            Some(zeros)
                if zeros + 1 == denominator.bit_len() && value.numerator().unsigned_abs().bit_len() <= Self::bits() =>
            {
                Self { mid: numerator >> zeros as isize, error: EXACT }
            }
            _ => {
                let quotient = Self { mid: numerator, error: EXACT }.operand() / Float::from(denominator.clone());
                Self::rounded(quotient.with_precision(Self::bits()).value(), EXACT)
            }
        }
    }

    fn pi() -> Self {
        Self::rounded(Float::pi(Self::bits()), EXACT)
    }

    fn mid(&self) -> f64 {
        let size = self.log2_size();
        match size {
            _ if self.error.is_nan() && size < 1100.0 => f64::NAN,
            _ if size < -1100.0 => 0.0,
            _ if size > 1100.0 => f64::INFINITY * f64::from(self.mid_sign() as i8),
            _ => self.mid.to_f64().value(),
        }
    }

    fn log2_size(&self) -> f64 {
        log2_of(&self.mid)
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
        if self.is_valid() { Self { mid: self.mid.clone(), error: EXACT } } else { self.clone() }
    }

    fn widened(self, log2_error: f64) -> Self {
        Self { error: log2_sum(self.error, log2_error), ..self }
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
                _ => Self { mid: Float::ZERO, error: -MAX_LOG2 / 2.0 },
            };
        }
        self.mapped(Float::exp, (mid + self.radius()) * LOG2_E)
    }

    fn exp_m1(&self) -> Self {
        if self.is_negligible() {
            return self.clone().widened(2.0 * self.log2_bound());
        }
        if self.log2_size() > -1.0 {
            self.exp() - 1.0
        } else {
            self.mapped(Float::exp_m1, 1.0 + self.radius() * LOG2_E)
        }
    }

    fn ln(&self) -> Self {
        self.mapped(Float::ln, -self.log2_positive_end())
    }

    fn ln_1p(&self) -> Self {
        if self.is_negligible() {
            return self.clone().widened(2.0 * self.log2_bound());
        }
        if self.log2_bound() > -1.0 { (self.clone() + 1.0).ln() } else { self.mapped(Float::ln_1p, 1.0) }
    }

    fn sqrt(&self) -> Self {
        if self.is_zero() { self.clone() } else { self.mapped(|x| x.sqrt(), -self.log2_positive_end() / 2.0 - 1.0) }
    }

    fn sin(&self) -> Self {
        if self.is_negligible() { self.clone().widened(2.0 * self.log2_bound()) } else { self.periodic(Float::sin) }
    }

    fn cos(&self) -> Self {
        if self.is_negligible() { Self::exact(1.0).widened(2.0 * self.log2_bound()) } else { self.periodic(Float::cos) }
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
