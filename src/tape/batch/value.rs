//! What the compiler knows of a value before any point is given.

use std::cmp::Ordering;
use std::ops::{Mul, Neg};

use super::instruction::Register;
use crate::real::Ball;

#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    pub register: Register,
    pub error: RelativeError,
    pub sign: KnownSign,
    /// How many values with a checked exponent it is a product of. That bounds its own exponent.
    pub degree: f64,
    /// The value itself, if it is the same at every point.
    pub constant: Option<Ball>,
}

/// A bound on a relative error, to first order, in multiples of the unit roundoff. It is the sum of its two parts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RelativeError {
    pub fixed: f64,
    pub per_lane: Option<Register>,
}

impl RelativeError {
    pub(super) fn fixed(roundings: f64) -> Self {
        Self {
            fixed: roundings,
            per_lane: None,
        }
    }

    pub(super) fn is_zero(self) -> bool {
        self.fixed == 0.0 && self.per_lane.is_none()
    }
}

/// The sign that a value has in every lane that is not flagged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KnownSign {
    Positive,
    Negative,
    /// Either sign, or zero.
    Unknown,
}

impl KnownSign {
    pub(crate) fn of(sign: Option<Ordering>) -> Self {
        match sign {
            Some(Ordering::Greater) => Self::Positive,
            Some(Ordering::Less) => Self::Negative,
            Some(Ordering::Equal) | None => Self::Unknown,
        }
    }

    pub(super) fn abs(self) -> Self {
        self * self
    }
}

impl Neg for KnownSign {
    type Output = Self;

    fn neg(self) -> Self {
        self * Self::Negative
    }
}

impl Mul for KnownSign {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            _ if self == other => Self::Positive,
            _ => Self::Negative,
        }
    }
}
