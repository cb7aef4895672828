//! One order of growth with its coefficient.

use std::cmp::Ordering;

use super::growth::{Growth, Span};
use crate::real::{Interval, WideInterval};

/// An order of growth, times a function whose values lie in `coefficient`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub coefficient: WideInterval,
    pub growth: Growth,
}

impl Term {
    pub(super) const ZERO: Self = Self::plain(Interval::ZERO, Growth::CONSTANT);

    /// With a coefficient in the range of a double.
    pub(super) const fn plain(coefficient: Interval, growth: Growth) -> Self {
        let coefficient = WideInterval {
            mantissa: coefficient,
            exponent: 0.0,
        };
        Self {
            coefficient,
            growth,
        }
    }

    /// Any function with values from 0 to 1.
    pub(super) fn fraction() -> Self {
        Self::plain(Interval::new(0.0, 1.0), Growth::CONSTANT)
    }

    /// The same order of growth, with another coefficient.
    #[inline]
    pub(super) fn with(self, coefficient: WideInterval) -> Self {
        Self {
            coefficient,
            ..self
        }
    }

    pub(super) fn abs(self) -> Self {
        self.with(self.coefficient.map(Interval::abs))
    }

    #[inline]
    pub(super) fn times(self, other: Self) -> Self {
        Self {
            coefficient: self.coefficient * other.coefficient,
            growth: self.growth * other.growth,
        }
    }

    pub(super) fn recip(self) -> Self {
        Self {
            coefficient: self.coefficient.recip(),
            growth: Growth::CONSTANT / self.growth,
        }
    }

    /// The range of its ratio to `growth`.
    pub(super) fn over(self, growth: Growth, span: Span) -> WideInterval {
        self.coefficient * (self.growth / growth).range(span)
    }

    /// The same in doubles, which keeps the end nearer to zero where the other is far beyond them.
    pub(super) fn narrowly_over(self, growth: Growth, span: Span) -> Interval {
        let ratio = self.over(growth, span).narrowed();
        let log_magnitude = self.coefficient.ln_abs() + (self.growth / growth).log_range(span);
        let least = log_magnitude.exp().low();

        match self.coefficient.mantissa.sign() {
            Some(Ordering::Greater) => ratio.clamped(least, f64::INFINITY),
            Some(Ordering::Less) => ratio.clamped(f64::NEG_INFINITY, -least),
            Some(Ordering::Equal) | None => ratio,
        }
    }

    /// Whether the two are never of opposite signs.
    pub(super) fn has_sign_of(self, other: Self) -> bool {
        (self.coefficient.mantissa * other.coefficient.mantissa).low() >= 0.0
    }

    /// One term that holds the sum of this and `lower`, which is of no higher order.
    pub(super) fn absorb(self, lower: Self, span: Span) -> Self {
        if lower.coefficient.is_zero() {
            return self;
        }
        let addition = lower.over(self.growth, span);

        // On a finite stretch the lower order may be the larger term. The coefficient that changes less is kept.
        if span.end.is_finite() && lower.growth.is_sharp() {
            let addition_to_lower = self.over(lower.growth, span);
            if lower.log2_change(addition_to_lower) < self.log2_change(addition) {
                return lower.with(lower.coefficient + addition_to_lower);
            }
        }
        if addition.mantissa.is_bounded() {
            return self.with(self.coefficient + addition);
        }

        // The orders overlap, so neither outweighs the other for certain.
        if self.has_sign_of(lower) {
            return Self {
                coefficient: self.coefficient + lower.coefficient,
                growth: self.growth.hull(lower.growth),
            };
        }
        match self.growth.fastest() {
            Some(growth) => Self {
                coefficient: self.over(growth, span) + lower.over(growth, span),
                growth,
            },
            None => Self::plain(Interval::ENTIRE, Growth::CONSTANT),
        }
    }

    /// log₂ of the size of `addition`, relative to the coefficient.
    fn log2_change(self, addition: WideInterval) -> f64 {
        addition.log2_magnitude() - self.coefficient.log2_magnitude()
    }
}
