//! What is known of a computed value before any point is given.

use crate::export::operand::grouped;
use crate::expr::printer::unsigned;
use crate::expr::{Expr, Func};
use crate::tape::batch::KnownSign;

/// The relative error of one correctly rounded operation.
pub(super) const ROUNDOFF: f64 = f64::EPSILON / 2.0;
/// Values and partial products stay within this many powers of ten of 1, which leaves room to multiply them in a check.
pub(super) const SAFE_DECADES: f64 = 290.0;
/// log₁₀ of the error of a result that underflows, in hardware or libraries that flush it to zero.
pub(super) const UNDERFLOW: f64 = -305.0;
/// An error this many powers of ten below a value is less than one rounding of it.
pub(super) const NEGLIGIBLE_DECADES: f64 = 17.0;
/// log₁₀ of zero, as the underflow of a value that has none, or the least size of one that may vanish.
pub(super) const NONE: f64 = f64::NEG_INFINITY;

/// A value whose error is at most `roundings` × [`ROUNDOFF`] × its magnitude + 10^`underflow`, to first order.
#[derive(Clone, Debug)]
pub(super) struct Bounded {
    /// The formula as it is to be computed.
    pub value: Expr,
    /// Its sign, unless it is zero.
    pub sign: KnownSign,
    pub roundings: f64,
    pub magnitude: Magnitude,
    /// log₁₀ of a lower bound on its magnitude.
    pub least: f64,
    /// log₁₀ of an upper bound on its absolute value.
    pub most: f64,
    pub underflow: f64,
}

/// The size to which an error is proportional. It is never less than the absolute value.
#[derive(Clone, Debug)]
pub(super) enum Magnitude {
    /// The absolute value itself, so that the relative error is a constant.
    Value,
    /// The absolute value times this.
    Multiple(Expr),
    /// This, which is far above the value only beside a zero of some function.
    Near(Expr),
    /// This, which may be far above the value in a whole region, since terms cancel.
    Cancelling(Expr),
}

impl Bounded {
    /// A value with no error, of at most 10^`most`.
    pub(super) fn exact(value: Expr, sign: KnownSign, most: f64) -> Self {
        Self {
            value,
            sign,
            roundings: 0.0,
            magnitude: Magnitude::Value,
            least: NONE,
            most,
            underflow: NONE,
        }
    }

    pub(super) fn is_exact(&self) -> bool {
        self.roundings == 0.0 && self.underflow == NONE
    }

    /// Whether its relative error is the same at every point, but for underflow.
    pub(super) fn has_fixed_error(&self) -> bool {
        matches!(self.magnitude, Magnitude::Value)
    }

    pub(super) fn may_cancel(&self) -> bool {
        matches!(self.magnitude, Magnitude::Cancelling(_))
    }

    pub(super) fn abs(&self) -> Expr {
        match self.sign {
            KnownSign::Positive => self.value.clone(),
            KnownSign::Negative => -&self.value,
            KnownSign::Unknown => absolute(&self.value),
        }
    }

    pub(super) fn magnitude(&self) -> Expr {
        match &self.magnitude {
            Magnitude::Value => self.abs(),
            Magnitude::Multiple(multiple) => multiple * self.abs(),
            Magnitude::Near(size) | Magnitude::Cancelling(size) => size.clone(),
        }
    }

    /// A bound on the absolute value of the truth, which holds even if the computed value has no right digit.
    pub(super) fn upper_bound(&self) -> Expr {
        grouped(&(self.abs() + self.magnitude() * self.error_share()))
    }

    /// A power of ten that is at least its rounding error over its magnitude.
    pub(super) fn error_share(&self) -> Expr {
        power_of_ten((self.roundings.max(1.0) * ROUNDOFF).log10().ceil())
    }

    /// Groups its value apart from the sign, so that a sum and that sum's magnitude can share it.
    pub(super) fn name_value(&mut self) {
        let (is_negative, size) = unsigned(&self.value);
        self.value = grouped(&size) * if is_negative { -1 } else { 1 };
    }

    /// Forgets an underflow that its roundings cover.
    pub(super) fn tidied(mut self) -> Self {
        if self.underflow > NONE && self.underflow < self.least - NEGLIGIBLE_DECADES {
            self.underflow = NONE;
            self.roundings += 1.0;
        }
        self
    }
}

/// |`value`|, which is the same tree for a value and its negative.
fn absolute(value: &Expr) -> Expr {
    if value.looks_negative() {
        (-value).apply(Func::Abs)
    } else {
        value.apply(Func::Abs)
    }
}

/// 10 to a whole power, as an exact number.
pub(super) fn power_of_ten(exponent: f64) -> Expr {
    Expr::from(10).pow(exponent as i64)
}
