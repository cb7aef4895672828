//! A running estimate of what underflow has cost a dual number.
//!
//! Rounding spoils the last digits of each part, but underflow can spoil all of them, and a later factor can make
//! that matter: the second derivative of log(x²) at 10¹⁰⁰ is 10⁻⁴⁰⁰ × 10²⁰⁰ and another term like it. So the rough
//! size of the parts of each order is followed, in logarithms, which do not underflow. Seeds are taken to be near 1.

use num_traits::Float;
use smallvec::{SmallVec, smallvec};

/// The logarithm of zero.
const NOTHING: f64 = f64::NEG_INFINITY;
/// A loss within this many bits of a part's last place counts as rounding.
const ROUNDING_BITS: f64 = 8.0;

/// The limits of a floating-point type, as binary logarithms.
#[derive(Clone, Copy)]
pub(super) struct Format {
    least_normal: f64,
    epsilon: f64,
}

impl Format {
    pub(super) fn of<F: Float>() -> Self {
        let log2 = |limit: F| limit.to_f64().map_or(NOTHING, log2_size);
        Self {
            least_normal: log2(F::min_positive_value()),
            epsilon: log2(F::epsilon()),
        }
    }
}

/// log₂ |value|, rounded down.
pub(super) fn log2_size(value: f64) -> f64 {
    if value.is_normal() {
        let (_, exponent, _) = value.integer_decode();
        f64::from(exponent) + f64::from(f64::MANTISSA_DIGITS - 1)
    } else {
        value.abs().log2()
    }
}

/// The parts of one order, in binary logarithms.
#[derive(Clone, Copy, Debug)]
struct Order {
    size: f64,
    /// The error that underflow has caused, unless it is no more than rounding.
    lost: f64,
}

impl Order {
    const ZERO: Self = Self::exact(NOTHING);

    const fn exact(size: f64) -> Self {
        Self {
            size,
            lost: NOTHING,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            size: self.size.max(other.size),
            lost: self.lost.max(other.lost),
        }
    }

    fn times(self, other: Self) -> Self {
        Self {
            size: self.size + other.size,
            lost: (self.lost + other.size.max(other.lost)).max(self.size + other.lost),
        }
    }

    /// After it is stored in floating point, which loses up to the least subnormal number.
    fn rounded(self, format: Format) -> Self {
        let least_subnormal = format.least_normal + format.epsilon;
        let lost = self.lost.max(self.size.min(least_subnormal));
        if lost < self.size + format.epsilon + ROUNDING_BITS {
            return Self::exact(self.size);
        }
        Self { lost, ..self }
    }
}

/// The size of a dual number's parts and their loss to underflow, for each order of derivative from the value up.
#[derive(Clone, Debug)]
pub(super) struct Sizes {
    orders: SmallVec<[Order; 4]>,
}

impl Sizes {
    /// Of an input, which is exact, with derivatives up to `order`.
    pub(super) fn input(value: f64, order: usize) -> Self {
        let mut orders: SmallVec<[Order; 4]> =
            smallvec![Order::exact(log2_size(value)), Order::exact(0.0)];
        orders.resize(order + 1, Order::ZERO);
        Self { orders }
    }

    /// Of a constant whose true size is 2^`log2_size`.
    pub(super) fn constant(log2_size: f64, format: Format) -> Self {
        Self {
            orders: smallvec![Order::exact(log2_size).rounded(format)],
        }
    }

    /// Of a sum, whose value came out as `sum`. A sum never underflows: subnormal numbers add exactly.
    pub(super) fn plus(&self, other: &Self, sum: f64) -> Self {
        let mut orders = self.orders.clone();
        orders.resize(self.orders.len().max(other.orders.len()), Order::ZERO);
        for (order, added) in orders.iter_mut().zip(&other.orders) {
            *order = order.plus(*added);
        }

        orders[0].size = log2_size(sum);
        Self { orders }
    }

    pub(super) fn times(&self, other: &Self, format: Format) -> Self {
        let length = self.orders.len().max(other.orders.len());
        let mut orders: SmallVec<[Order; 4]> = smallvec![Order::ZERO; length];
        for (i, left) in self.orders.iter().enumerate() {
            for (order, right) in orders[i..].iter_mut().zip(&other.orders) {
                *order = order.plus(left.times(*right));
            }
        }

        for order in &mut orders {
            *order = order.rounded(format);
        }
        Self { orders }
    }

    /// Of this number less its value.
    pub(super) fn offset(&self) -> Self {
        let mut offset = self.clone();
        offset.orders[0].size = NOTHING;
        offset
    }

    /// Of a function of this number, whose Taylor coefficients have these binary logarithms.
    pub(super) fn compose(
        &self,
        coefficients: impl DoubleEndedIterator<Item = f64>,
        format: Format,
    ) -> Self {
        let offset = self.offset();
        let mut result = Self::constant(NOTHING, format);
        for size in coefficients.rev() {
            result = result.times(&offset, format);
            result.orders[0] = result.orders[0].plus(Order::exact(size)).rounded(format);
        }
        result
    }

    /// Whether underflow has cost the value more than its last digits.
    pub(super) fn is_value_spoilt(&self, format: Format) -> bool {
        let value = self.orders[0];
        value.lost > NOTHING && value.rounded(format).lost > NOTHING
    }

    /// Whether underflow leaves even the sign of the value unknown.
    pub(super) fn is_sign_lost(&self) -> bool {
        let value = self.orders[0];
        value.lost > NOTHING && value.lost >= value.size
    }

    /// Whether some part is wrong by more than rounding, and by enough to show among the normal numbers.
    pub(super) fn is_spoilt(&self, format: Format) -> bool {
        let is_spoilt = |order: &Order| order.rounded(format).lost > format.least_normal;
        self.orders.iter().any(is_spoilt)
    }
}
