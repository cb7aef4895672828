//! The exact numbers at the leaves of a tree.

use std::fmt;

use dashu_base::BitTest;
use dashu_int::{IBig, UBig};

use crate::error::{Error, Result};
use crate::real::Rational;

/// The most digits in a typed number, and the largest exponent.
pub(super) const MAX_DIGITS: usize = 4000;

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

    /// Refuses a number that is too long to be read back from text.
    pub(super) fn check_digits(&self) -> Result<()> {
        let bits = self
            .0
            .numerator()
            .bit_len()
            .max(self.0.denominator().bit_len());
        if bits as f64 * std::f64::consts::LOG10_2 > MAX_DIGITS as f64 {
            return Err(Error::limit(format!(
                "a number is too long: the limit is {MAX_DIGITS} digits"
            )));
        }
        Ok(())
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

/// The bits of the numerator and the denominator together.
pub(crate) fn bit_length(value: &Rational) -> usize {
    value.numerator().bit_len() + value.denominator().bit_len()
}

/// The decimal `whole.fraction` times 10^`exponent`. The exponent must be within [`MAX_DIGITS`].
pub(super) fn scaled_by_ten(whole: &str, fraction: &str, exponent: i64) -> Rational {
    let significand: IBig = format!("{whole}{fraction}").parse().unwrap_or_default();
    let exponent = exponent - fraction.len() as i64;
    let scale = UBig::from(10u8).pow(exponent.unsigned_abs() as usize);

    if exponent < 0 {
        Rational::from_parts(significand, scale)
    } else {
        (significand * scale).into()
    }
}

/// The shortest decimal that rounds to `value`, if that is finite.
pub(super) fn shortest_decimal(value: f64) -> Option<Rational> {
    let text = format!("{value:e}");
    let (digits, exponent) = text.split_once('e')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    Some(scaled_by_ten(whole, fraction, exponent.parse().ok()?))
}
