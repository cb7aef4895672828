//! The claims about the modified Bessel functions.

use super::{Accuracy, Call, Slope, UNDERFLOW};
use crate::expr::{Expr, Func};

/// The error at the order 0, which larger orders add to.
const ROUNDINGS: f64 = 24.0;
/// Up to this order, a Bessel function's bounds are plain numbers.
const SMALL_ORDER: f64 = 10.0;
/// Beyond this order, the sums for the Bessel functions cancel too much.
const LARGEST_ORDER: f64 = 1e12;
/// Up to this, exp(−x) does not underflow.
const LARGEST_EXPONENT: i64 = 700;

/// Which modified Bessel function: I or K.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    First,
    Second,
}

impl Kind {
    fn of(function: Func) -> Self {
        match function {
            Func::BesselK | Func::ScaledBesselK | Func::LogBesselK => Self::Second,
            _ => Self::First,
        }
    }
}

impl Call<'_> {
    /// A bound on the derivative of log I or log K in the order. Left of 0, I has a part with the factor sin πν.
    fn rate_in_order(&self, kind: Kind) -> Expr {
        let rate = ((self.abs(self.first) + 1) * 2 / self.abs(self.x)).apply(Func::Log1p);
        if kind == Kind::Second {
            return rate;
        }
        let sine = (self.first * Expr::pi()).apply(Func::Sin).apply(Func::Abs);
        rate + self.by_sign(
            &(self.first + Expr::fraction(1, 2)),
            1,
            Expr::from(4) / sine,
        )
    }

    /// I or K, scaled or not.
    pub(super) fn bessel(&self, function: Func) -> Accuracy {
        let order = self
            .abs(self.first)
            .as_number()
            .map(|own| own.to_f64().value());
        let mut claim = match order {
            Some(order) if order <= SMALL_ORDER && !self.may_be_reflected(function) => {
                self.of_small_order(function, order)
            }
            _ => self.of_any_order(function),
        };

        if Kind::of(function) == Kind::Second {
            claim.valid.extend(self.positive(&[self.x]));
        }
        claim
    }

    /// Whether it may be I of a fractional order below −1, which is a sum of two parts that can cancel.
    fn may_be_reflected(&self, function: Func) -> bool {
        Kind::of(function) == Kind::First
            && self.first.as_integer().is_none()
            && !(self.is_positive)(&(self.first + 1))
    }

    fn is_bessel_positive(&self, function: Func) -> bool {
        Kind::of(function) == Kind::Second
            || self.first.is_zero()
            || ((self.is_positive)(self.x) && !self.may_be_reflected(function))
    }

    /// The condition number of a scaled function in x is at most 1 more than its `order`.
    fn of_small_order(&self, function: Func, order: f64) -> Accuracy {
        let in_order = self.size() * self.rate_in_order(Kind::of(function));
        let in_x = match function {
            Func::BesselI if order == 0.0 => Slope::Absolute(self.size()),
            Func::BesselI | Func::BesselK => {
                let rate = (self.abs(self.first) + 1) / self.abs(self.x) + 1;
                Slope::Absolute(self.size() * rate)
            }
            _ => Slope::Relative(order + 1.0),
        };
        Accuracy {
            valid: Vec::new(),
            roundings: ROUNDINGS + 4.0 * order,
            magnitude: None,
            slopes: vec![Slope::Absolute(in_order), in_x],
            is_positive: self.is_bessel_positive(function),
        }
    }

    /// The error grows with the condition number, which is about the order at small x, and order²/(2x) at large x.
    fn of_any_order(&self, function: Func) -> Accuracy {
        let is_scaled = matches!(function, Func::ScaledBesselI | Func::ScaledBesselK);
        let order = self.abs(self.first);
        let x = self.abs(self.x);
        let mut valid = self.less(&order, LARGEST_ORDER);

        let mut size = self.size();
        if self.may_be_reflected(function) {
            // This bounds the part that is I of the opposite order.
            let scale = if is_scaled { 1.into() } else { x.exp() };
            size += self.by_sign(&(self.first + 1), 0, scale / (&x + 1).sqrt());
        }

        // Where the value is a product with exp(±x), a factor may underflow though the product does not.
        match function {
            Func::BesselI => size += x.exp() * Expr::from(UNDERFLOW),
            Func::BesselK => valid.extend(self.less(&x, LARGEST_EXPONENT)),
            _ => {}
        }

        let condition = &order * (&order / (&order + &x)) * 2;
        let rate_in_x = (&condition + 2) / x + Expr::from(i64::from(!is_scaled));
        Accuracy {
            valid,
            roundings: ROUNDINGS,
            magnitude: Some(&size * (condition / 6 + 1)),
            slopes: [self.rate_in_order(Kind::of(function)), rate_in_x]
                .map(|rate| Slope::Absolute(&size * rate))
                .into(),
            is_positive: self.is_bessel_positive(function),
        }
    }

    pub(super) fn log_bessel(&self, function: Func) -> Accuracy {
        let kind = Kind::of(function);
        let order = self.abs(self.first);
        let mut valid = self.less(&order, LARGEST_ORDER);

        // Only I₀ is even in x, and has a logarithm at 0.
        let in_x = if kind == Kind::First && order.is_zero() {
            1.into()
        } else {
            valid.extend(self.positive(&[self.x]));
            (&order + 1) / self.x + 1
        };
        Accuracy {
            valid,
            roundings: 12.0,
            magnitude: Some(self.size() + order + 1),
            slopes: [self.rate_in_order(kind), in_x].map(Slope::Absolute).into(),
            is_positive: false,
        }
    }
}
