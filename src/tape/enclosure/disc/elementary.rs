//! A [`Disc`] as an [`Enclosure`], with its reciprocal, exponential and logarithm.
//!
//! Below, u = (slope z + radius κ(z))/centre, so that a disc's last factor is centre × (1 + u). The modulus of u is at
//! most the relative spread s.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, LOG2_E};

use super::affine::{Disc, PLAIN_LOG, ROUNDING, WIDE_RATE, exp_remainder};
use super::local;
use crate::expr::Func;
use crate::real::wide::LOG_LIMIT;
use crate::real::{Interval, WideInterval};
use crate::tape::enclosure::functions;
use crate::tape::enclosure::traits::Enclosure;

/// Below this relative spread, a geometric series bounds a logarithm's remainder closely, and does not cancel.
const SMALL_SPREAD: f64 = 0.25;

impl Enclosure for Disc {
    const COST: usize = 3;
    const IS_REAL: bool = false;

    fn constant(WideInterval { mantissa, exponent }: WideInterval) -> Self {
        if !mantissa.is_defined() || !mantissa.is_bounded() {
            return Self::UNKNOWN;
        }
        Self {
            exponent,
            ..Self::plain(mantissa.mid(), 0.0, mantissa.radius())
        }
    }

    fn unknown() -> Self {
        Self::UNKNOWN
    }

    fn real_part(self) -> Interval {
        self.range()
    }

    fn modulus(self) -> Interval {
        self.range_of_modulus()
    }

    fn sign(self) -> Option<Ordering> {
        self.real_sign()
    }

    fn preferred_sign(self) -> Option<Ordering> {
        // The forms agree as analytic functions, so the one that suits the centre holds on the whole disc.
        if self.is_known() {
            self.centre.partial_cmp(&0.0)
        } else {
            None
        }
    }

    fn is_wide(self) -> bool {
        self.rate.abs() > WIDE_RATE
    }

    /// 1/(1 + u) is within s²/(1 − s) of 1 − u.
    fn recip(self) -> Self {
        let spread = self.relative_spread();
        if spread.is_nan() || spread >= 1.0 {
            return Self::UNKNOWN;
        }

        let centre = self.centre.recip();
        let relative_error = self.radius * centre.abs() + spread * spread / (1.0 - spread);
        let reciprocal = Self {
            exponent: -self.exponent,
            rate: -self.rate,
            centre,
            slope: -self.slope * centre * centre,
            radius: relative_error * centre.abs(),
        };
        reciprocal.rounded()
    }

    /// The slope becomes the rate, exactly. Where the argument is far from a line, only a bound is kept.
    fn exp(self) -> Self {
        let flat = self.flattened();
        if !flat.is_known() {
            return Self::exp_between(f64::NEG_INFINITY, self.range().high());
        }
        if self.is_wide() && flat.radius > LN_2 {
            return Self::exp_between(flat.centre, self.range().high());
        }
        if flat.radius > PLAIN_LOG || flat.centre.abs() > LOG_LIMIT {
            let greatest = flat.centre + flat.spread() * (1.0 + ROUNDING);
            return Self::exp_between(flat.centre, greatest);
        }

        let exponent = if flat.centre.abs() < PLAIN_LOG {
            0.0
        } else {
            (flat.centre * LOG2_E).round()
        };
        let centre = (flat.centre - exponent * LN_2).exp();
        let error = flat.radius + ROUNDING * exponent.abs();
        let exponential = Self {
            exponent,
            rate: flat.slope,
            centre,
            slope: 0.0,
            radius: centre * (error + exp_remainder(error)),
        };
        exponential.rounded()
    }

    /// log(1 + u) is within −log(1 − s) − s of u. The rate becomes a slope, exactly.
    fn ln_abs(self) -> Self {
        let spread = self.relative_spread();
        if spread.is_nan() || spread >= 1.0 {
            return Self::UNKNOWN;
        }

        let of_centre = self.centre.abs().ln();
        let of_scale = self.exponent * LN_2;
        let slope = self.rate + self.slope / self.centre;

        let remainder = if spread < SMALL_SPREAD {
            spread * spread / (2.0 * (1.0 - spread))
        } else {
            -(-spread).ln_1p() - spread
        };
        let rounding = ROUNDING * (of_centre.abs() + of_scale.abs() + spread);
        let radius = self.radius / self.centre.abs() + remainder + rounding;
        Self::affine(of_centre + of_scale, slope, radius).rounded()
    }

    fn apply(function: Func, arguments: &[Self]) -> Self {
        functions::apply(function, arguments)
    }

    fn locally(function: Func, arguments: &[Self]) -> Self {
        local::apply(function, arguments).unwrap_or(Self::UNKNOWN)
    }

    /// A function with a switch is not analytic.
    fn either(self, _: Self) -> Self {
        Self::UNKNOWN
    }

    /// Nor is one with a kink.
    fn folded(self) -> Self {
        Self::UNKNOWN
    }

    fn within_reciprocal(self) -> Self {
        let least = self.range().low();
        if least > 0.0 {
            Self::within(least.recip())
        } else {
            Self::UNKNOWN
        }
    }
}
