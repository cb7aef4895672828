//! Linear factors that vanish only outside the range, as 1 + u does.

use super::range::Range;
use super::term::End;
use crate::algebra::Exact;
use crate::real::Field;

/// F^`power` log(F)^`logs`, where F = `constant` + `slope` u is positive on the range and at its finite ends.
#[derive(Clone, Copy)]
pub(super) struct Outer<'a> {
    pub constant: Exact<'a>,
    pub slope: Exact<'a>,
    pub power: Exact<'a>,
    pub logs: i32,
}

impl<'a> Outer<'a> {
    /// The magnitude of `prime`, to the power 0, if it is linear in `u` and proved to keep its sign over `range`.
    pub(super) fn of(prime: Exact<'a>, u: Exact<'a>, range: Range) -> Option<Self> {
        let [constant, slope] = prime.coefficients(u)?[..] else {
            return None;
        };
        let sign = constant.sign()? as i32;
        let outer = Self {
            constant: constant * sign,
            slope: slope * sign,
            power: u.ratio(0, 1),
            logs: 0,
        };

        let stays_positive = match range {
            Range::Line => false,
            Range::HalfLine => outer.slope.is_positive(),
            Range::Unit => outer.value_at(End::One).is_positive(),
        };
        stays_positive.then_some(outer)
    }

    /// F, as a function of `u`.
    pub(super) fn base(self, u: Exact<'a>) -> Exact<'a> {
        self.constant + self.slope * u
    }

    /// F at `end`.
    pub(super) fn value_at(self, end: End) -> Exact<'a> {
        match end {
            End::Zero => self.constant,
            End::One => self.constant + self.slope,
        }
    }

    /// How F grows with the distance from `end`.
    pub(super) fn slope_from(self, end: End) -> Exact<'a> {
        match end {
            End::Zero => self.slope,
            End::One => -self.slope,
        }
    }

    /// n, if this is 1/Fⁿ for a whole n > 0.
    pub(super) fn pole_order(self) -> Option<i32> {
        let order = -self.power.as_integer()?;
        (order > 0 && self.logs == 0).then_some(order)
    }

    pub(super) fn is_absent(self) -> bool {
        self.logs == 0 && self.power.is_zero()
    }

    pub(super) fn has_same_base(self, other: Self) -> bool {
        self.constant.equals(other.constant) && self.slope.equals(other.slope)
    }

    pub(super) fn equals(self, other: Self) -> bool {
        self.logs == other.logs && self.power.equals(other.power) && self.has_same_base(other)
    }
}
