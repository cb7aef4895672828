//! What the evaluator and the rules for the functions need of an enclosure.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use crate::expr::Func;
use crate::real::{Interval, WideInterval};

/// A set of functions on some region, which holds the true one.
pub(crate) trait Enclosure:
    Copy + Neg<Output = Self> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// The work of one operation, in those of a [`Ball`](crate::real::Ball).
    const COST: usize;
    /// Whether the region lies on the real axis.
    const IS_REAL: bool = true;

    /// Any function whose values lie in `value`.
    fn constant(value: WideInterval) -> Self;
    /// Any function at all, which may even have no value.
    fn unknown() -> Self;

    /// The range of the real part.
    fn real_part(self) -> Interval;
    /// The range of the absolute value.
    fn modulus(self) -> Interval;
    /// The sign at real places, if it is the same throughout.
    fn sign(self) -> Option<Ordering>;
    /// Whether it varies by so large a factor that only its order of magnitude is worth keeping.
    fn is_wide(self) -> bool;

    fn recip(self) -> Self;
    fn exp(self) -> Self;
    /// The logarithm of the absolute value at real places.
    fn ln_abs(self) -> Self;
    /// Any primitive function, by the rules that all enclosures share.
    fn apply(function: Func, arguments: &[Self]) -> Self;
    /// This enclosure's own rule for a function of arguments that do not vary much, on which those rules fall back.
    fn locally(function: Func, arguments: &[Self]) -> Self;

    /// A function that is `self` at some places and `other` at the rest.
    fn either(self, other: Self) -> Self;
    /// The absolute value, where the sign is not known to be the same throughout.
    fn folded(self) -> Self;

    /// The sign that picks between two forms of one value, if one form is to serve throughout.
    fn preferred_sign(self) -> Option<Ordering> {
        self.sign()
    }

    fn square(self) -> Self {
        self * self
    }

    fn number(value: f64) -> Self {
        Self::constant(Interval::point(value).into())
    }

    /// Any function whose absolute value is at most `bound`.
    fn within(bound: f64) -> Self {
        Self::constant(Interval::within(bound).into())
    }

    /// Any function whose absolute value is at most the reciprocal of this one's real part, which is positive.
    fn within_reciprocal(self) -> Self {
        self.recip() * Self::within(1.0)
    }
}
