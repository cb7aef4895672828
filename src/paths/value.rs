//! Numbers that keep the form in which they were typed, so that the difference of two close ones keeps its digits.

use crate::definition::Point;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::expr::printer::decimal;
use crate::tape::constant_value;

/// A difference that is smaller than this share of its terms has lost six bits, and is taken from their exact forms.
const CANCELLATION: f64 = 1.0 / 64.0;

/// A number as it was written, with the double nearest to it.
#[derive(Clone, Debug)]
pub(super) struct Value {
    pub rounded: f64,
    pub exact: Expr,
}

impl Value {
    pub(super) fn of(exact: Expr) -> Result<Self> {
        Ok(Self {
            rounded: constant_value(&exact)?,
            exact,
        })
    }

    pub(super) fn double(value: f64) -> Self {
        Self {
            rounded: value,
            exact: Expr::of_double(value),
        }
    }

    /// A point's parameters and then its constants.
    pub(super) fn all_of(point: &Point) -> Vec<Self> {
        let pairs = point.values.iter().copied().zip(point.exprs());
        pairs
            .map(|(rounded, exact)| Self { rounded, exact })
            .collect()
    }

    /// The inverse of [`Value::all_of`].
    pub(super) fn point(values: impl IntoIterator<Item = Self>) -> Point {
        let pairs = values.into_iter().map(|value| (value.rounded, value.exact));
        let (rounded, exact) = pairs.unzip();
        Point::typed(rounded, exact)
    }

    /// The difference, to nearly all the digits of a double.
    pub(super) fn minus(&self, other: &Self) -> Result<f64> {
        let plain = self.rounded - other.rounded;
        if plain.abs() > CANCELLATION * self.rounded.abs() || self.exact == other.exact {
            return Ok(plain);
        }

        constant_value(&(&self.exact - &other.exact)).map_err(|error| {
            let near = decimal(self.rounded);
            let message = format!("two values near {near} differ by too little to be resolved");
            Error::new(error.kind(), message)
        })
    }
}
