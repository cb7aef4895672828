//! The exact numbers at the leaves of a tree.

use std::cmp::Ordering;
use std::fmt;

use crate::real::Rational;

/// An exact fraction of any size, in lowest terms. It prints as `-3/4`, or as `5` if it is whole.
///
/// ```
/// use divgeo::{Expr, Node};
///
/// let expr: Expr = "-0.75".parse()?;
/// let Node::Number(number) = expr.node() else { panic!("a decimal is a number") };
///
/// assert_eq!(number.to_string(), "-3/4");
/// assert_eq!(number.to_f64(), -0.75);
/// assert_eq!(number.to_i64(), None);
/// assert_eq!(number.numerator().to_i64(), Some(-3));
/// assert_eq!(number.denominator().to_i64(), Some(4));
/// assert!(number.is_negative() && !number.is_integer());
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(Rational);

impl Number {
    pub(super) fn new(value: Rational) -> Self {
        Self(value)
    }

    pub(crate) fn rational(&self) -> &Rational {
        &self.0
    }

    /// The whole number above the line, which carries the sign.
    pub fn numerator(&self) -> Self {
        Self(self.0.numerator().clone().into())
    }

    /// The positive whole number below the line.
    pub fn denominator(&self) -> Self {
        Self(self.0.denominator().clone().into())
    }

    /// Whether it is whole.
    pub fn is_integer(&self) -> bool {
        self.0.is_int()
    }

    /// Whether it is below zero.
    pub fn is_negative(&self) -> bool {
        self.0 < Rational::ZERO
    }

    /// Its value, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        if !self.is_integer() {
            return None;
        }
        self.0.numerator().try_into().ok()
    }

    /// The nearest double, which is infinite for a number beyond their range.
    pub fn to_f64(&self) -> f64 {
        self.0.to_f64().value()
    }

    // FORWARDER: write `value.rational().clone()`.
    #[allow(clippy::should_implement_trait, dead_code)]
    pub(crate) fn clone(&self) -> Rational {
        self.0.clone()
    }

    // FORWARDER: write `value.rational().cmp(..)`.
    #[allow(clippy::should_implement_trait, dead_code)]
    pub(crate) fn cmp(&self, other: &Rational) -> Ordering {
        self.0.cmp(other)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
