//! The type, its rounding and its four operations.

use std::cell::Cell;
use std::cmp::Ordering;
use std::convert::identity;
use std::f64::consts::LOG2_E;
use std::ops::Neg;

use dashu_base::{BitTest, Sign, UnsignedAbs};
use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig};
use dashu_int::IBig;

use crate::budget;
use crate::real::traits::{Field, Rational, arithmetic};

pub(super) type Float = FBig<HalfEven, 2>;

thread_local! {
    // Generic code makes constants from nothing, so the precision cannot travel with the operands.
    static PRECISION: Cell<usize> = const { Cell::new(128) };
}

/// Binary exponents stay within this. They are then whole numbers in a double, and since `dashu` keeps them in an
/// `isize`, the sum of any three fits that too.
pub(super) const MAX_LOG2: f64 = if isize::BITS >= 64 { 4e15 } else { 5e8 };
const _: () = assert!(4.0 * MAX_LOG2 < isize::MAX as f64);
/// The logarithm of a radius of zero.
pub(super) const EXACT: f64 = f64::NEG_INFINITY;

/// An error this many bits below another adds nothing that matters to it.
const NEGLIGIBLE_BITS: f64 = 30.0;
/// A ball is clear of zero if log₂ of its radius is this far below that of its midpoint.
const CLEARANCE: f64 = 0.01;
/// Beyond 2 to this power, either way, a double is certainly infinite or zero.
const LOG2_BEYOND_DOUBLES: f64 = 1100.0;
/// Within 2 to this power, scaling a significand of 62 bits into place is exact in a double.
const LOG2_WELL_WITHIN_DOUBLES: f64 = 900.0;

/// A midpoint of any precision, and a radius.
#[derive(Clone, Debug)]
pub(crate) struct Big {
    pub(super) mid: Float,
    /// log₂ of the midpoint's magnitude.
    pub(super) size: f64,
    /// log₂ of the radius: −∞ when exact, NaN or +∞ when invalid.
    pub(super) error: f64,
}

/// log₂(2ᵃ + 2ᵇ), or NaN if either is.
pub(super) fn log2_sum(a: f64, b: f64) -> f64 {
    let (high, low) = if a > b { (a, b) } else { (b, a) };
    if low - high > -NEGLIGIBLE_BITS {
        high + (low - high).exp2().ln_1p() * LOG2_E
    } else if low.is_nan() {
        low
    } else {
        high
    }
}

/// A float to double precision, as `significand` × 2^`exponent`.
struct Leading {
    significand: f64,
    exponent: isize,
}

/// The first 62 bits of `value`, rounded to a double, with an exponent that cannot overflow.
fn leading(value: &Float) -> Leading {
    /// More than a double holds, and no more than an `i64` does.
    const KEPT_BITS: usize = 62;

    let significand = value.repr().significand();
    let cut_off = significand.bit_len().saturating_sub(KEPT_BITS);
    // The lowest bit stands for those cut off, so that the conversion rounds as the whole would.
    let sticky_bit = i64::from(cut_off > 0);
    let kept = i64::try_from(significand >> cut_off);
    Leading {
        significand: kept.map_or(f64::NAN, |kept| (kept | sticky_bit) as f64),
        exponent: cut_off.cast_signed() + value.repr().exponent(),
    }
}

/// log₂ of the magnitude.
pub(super) fn log2_of(value: &Float) -> f64 {
    let leading = leading(value);
    leading.significand.abs().log2() + leading.exponent as f64
}

impl Big {
    /// Runs `work` with every `Big` operation on this thread rounded to `bits`.
    pub(crate) fn with_bits<T>(bits: usize, work: impl FnOnce() -> T) -> T {
        let outer = PRECISION.replace(bits);
        let result = work();
        PRECISION.set(outer);
        result
    }

    /// The bits to which operations are now rounded.
    pub(super) fn precision() -> usize {
        PRECISION.get()
    }

    pub(super) fn new(mid: Float, error: f64) -> Self {
        Self {
            size: log2_of(&mid),
            mid,
            error,
        }
    }

    /// Exact, or invalid if `value` is not finite.
    pub(super) fn from_double(value: f64) -> Self {
        match Float::try_from(value) {
            Ok(mid) if value.is_finite() => Self::new(mid, EXACT),
            _ => Self::new(Float::ZERO, f64::NAN),
        }
    }

    pub(super) fn from_rational(value: &Rational) -> Self {
        let numerator = Float::from_parts(value.numerator().clone(), 0);
        let denominator = value.denominator();

        let twos = denominator.trailing_zeros().unwrap_or(0);
        let is_dyadic = twos + 1 == denominator.bit_len();
        if is_dyadic && value.numerator().unsigned_abs().bit_len() <= Self::precision() {
            return Self::new(numerator >> twos.cast_signed(), EXACT);
        }

        let quotient = Self::new(numerator, EXACT).operand() / Float::from(denominator.clone());
        Self::rounded(quotient.with_precision(Self::precision()).value(), EXACT)
    }

    /// The nearest double to the midpoint.
    pub(super) fn to_double(&self) -> f64 {
        if self.size > LOG2_BEYOND_DOUBLES {
            return f64::INFINITY * f64::from(self.sign_of_mid() as i8);
        }
        if self.error.is_nan() {
            return f64::NAN;
        }
        if self.size < -LOG2_BEYOND_DOUBLES {
            return 0.0;
        }

        // The library's conversion is slow on a long significand.
        let is_long = self.mid.repr().significand().bit_len() > u64::BITS as usize;
        if is_long && self.size.abs() < LOG2_WELL_WITHIN_DOUBLES {
            let leading = leading(&self.mid);
            leading.significand * (leading.exponent as f64).exp2()
        } else {
            self.mid.to_f64().value()
        }
    }

    pub(super) fn sign_of_mid(&self) -> Ordering {
        self.mid.repr().significand().cmp(&IBig::ZERO)
    }

    pub(super) fn has_finite_radius(&self) -> bool {
        self.error < f64::INFINITY
    }

    /// The midpoint, set so that the library rounds what is made of it to the working precision or finer.
    pub(super) fn operand(&self) -> Float {
        let bits = Self::precision().max(self.mid.repr().significand().bit_len() + 1);
        Float::from_repr(self.mid.repr().clone(), Context::new(bits))
    }

    /// The result `mid` of one rounding, whose operands' radii add an error of 2^`carried`.
    pub(super) fn rounded(mid: Float, carried: f64) -> Self {
        // Any operation costs about 16 in double precision, and one more for each byte of its result.
        budget::spend(16 + Self::precision() / 8);

        let size = log2_of(&mid);
        if size > MAX_LOG2 {
            return Self::overflowed(mid.sign());
        }
        if size < -MAX_LOG2 && size != f64::NEG_INFINITY {
            return Self::new(Float::ZERO, log2_sum(carried, -MAX_LOG2));
        }

        let last_place = size + 1.0 - Self::precision() as f64;
        let error = log2_sum(carried, last_place);
        Self { mid, size, error }.flushed_to_zero()
    }

    /// With a midpoint of zero in place of one far below the radius. Such a midpoint means nothing, and aligning it
    /// with another number could exhaust the memory.
    pub(super) fn flushed_to_zero(self) -> Self {
        if self.has_finite_radius() && self.size < self.error - Self::precision() as f64 {
            Self::new(Float::ZERO, log2_sum(self.error, self.size))
        } else {
            self
        }
    }

    /// Invalid, but still huge and of the right sign, as an infinite `f64` is.
    pub(super) fn overflowed(sign: Sign) -> Self {
        let huge = Float::from_parts(IBig::ONE * sign, MAX_LOG2 as isize);
        Self::new(huge, f64::INFINITY)
    }

    /// log₂ of the least magnitude in the ball, or NaN if it reaches zero.
    pub(super) fn log2_least(&self) -> f64 {
        if self.error < self.size - CLEARANCE {
            self.size + (1.0 - (self.error - self.size).exp2()).log2()
        } else {
            f64::NAN
        }
    }

    fn plus(self, other: &Self) -> Self {
        if other.is_zero() {
            return self;
        }
        let carried = log2_sum(self.error, other.error);
        Self::rounded(self.operand() + &other.mid, carried)
    }

    fn minus(self, other: &Self) -> Self {
        self.plus(&-other.clone())
    }

    /// For balls a ± r and b ± s, the product is within |a| s + (|b| + s) r of ab.
    fn times(self, other: &Self) -> Self {
        if self.is_zero() && other.has_finite_radius() {
            return self;
        }
        let other_bound = log2_sum(other.size, other.error);
        let carried = log2_sum(self.size + other.error, other_bound + self.error);
        Self::rounded(self.operand() * &other.mid, carried)
    }

    /// For balls a ± r and b ± s, the quotient is within (r + |a/b| s)/(|b| − s) of a/b.
    fn over(self, other: &Self) -> Self {
        let least = other.log2_least();
        if least.is_nan() {
            return Self::from_double(f64::NAN);
        }
        let mid = self.operand() / &other.mid;
        let carried = log2_sum(self.error, log2_of(&mid) + other.error) - least;
        Self::rounded(mid, carried)
    }
}

arithmetic!(Big, Big, identity);
arithmetic!(Big, &Big, identity::<&Big>);
arithmetic!(Big, f64, Big::from_double);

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
        let numerator = Self::from_double(numerator.into());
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
