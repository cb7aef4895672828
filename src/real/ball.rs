//! Double precision with a running bound on the error.

use std::cmp::Ordering;
use std::convert::identity;
use std::f64::consts::{FRAC_2_SQRT_PI, PI};
use std::ops::Neg;

use super::traits::{Field, Rational, Real, arithmetic};
use crate::special::{gamma, polygamma};

/// The relative error of one correctly rounded operation.
const ROUNDING: f64 = f64::EPSILON / 2.0;
/// The relative error allowed to a library function.
const LIBRARY: f64 = f64::EPSILON;
/// Results below this may have lost digits to underflow. It is well above the subnormals, which are slow.
const UNDERFLOW: f64 = 1e-290;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ball {
    mid: f64,
    radius: f64,
}

impl Ball {
    pub(crate) fn new(mid: f64, radius: f64) -> Self {
        Self { mid, radius }
    }

    #[inline(always)]
    fn plus(self, other: &Self) -> Self {
        let mid = self.mid + other.mid;
        // A sum is never wrong by more than its smaller part, so adding zero is exact.
        let (rounding, part) = (mid.abs() * ROUNDING, other.mid.abs());
        Self {
            mid,
            radius: self.radius + other.radius + if rounding < part { rounding } else { part },
        }
    }

    #[inline(always)]
    fn minus(self, other: &Self) -> Self {
        self.plus(&-*other)
    }

    #[inline(always)]
    fn times(self, other: &Self) -> Self {
        let mid = self.mid * other.mid;
        let (size, other_size) = (self.mid.abs() + self.radius, other.mid.abs() + other.radius);
        let radius =
            self.mid.abs() * other.radius + other_size * self.radius + mid.abs() * ROUNDING;
        let underflows = (size * other_size < UNDERFLOW) & (size != 0.0) & (other_size != 0.0);
        Self {
            mid,
            radius: if underflows { UNDERFLOW } else { radius },
        }
    }

    #[inline(always)]
    fn over(self, other: &Self) -> Self {
        let least = other.mid.abs() - other.radius;
        if least.is_nan() || least <= 0.0 {
            return Self::invalid();
        }
        let mid = self.mid / other.mid;
        let radius = (self.radius + mid.abs() * other.radius) / least + mid.abs() * ROUNDING;
        let underflows = mid.abs() + radius < UNDERFLOW && !self.is_zero();
        Self {
            mid,
            radius: if underflows { UNDERFLOW } else { radius },
        }
    }

    /// A library function's `value`, where `slope` bounds its derivative over the ball.
    fn mapped(&self, value: f64, slope: f64) -> Self {
        let carried = if self.radius == 0.0 {
            0.0
        } else {
            slope.abs() * self.radius
        };
        Self {
            mid: value,
            radius: carried + value.abs() * LIBRARY,
        }
    }

    /// The lower end, if it is positive. NaN otherwise, which invalidates what is built on it.
    fn positive_end(&self) -> f64 {
        if self.mid > self.radius {
            self.mid - self.radius
        } else {
            f64::NAN
        }
    }

    fn growth(&self) -> f64 {
        if self.radius < 1e-3 {
            1.001
        } else {
            self.radius.exp()
        }
    }
}

arithmetic!(Ball, Ball, identity);
arithmetic!(Ball, &Ball, Clone::clone);
arithmetic!(Ball, f64, Ball::exact);

impl Neg for Ball {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self {
            mid: -self.mid,
            ..self
        }
    }
}

impl Field for Ball {
    #[inline]
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        let mid = f64::from(numerator) / f64::from(denominator);
        Self {
            mid,
            radius: if denominator.is_power_of_two() {
                0.0
            } else {
                mid.abs() * ROUNDING
            },
        }
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.mid == 0.0 && self.radius == 0.0
    }
}

impl Real for Ball {
    const LOG_RANGE: f64 = 640.0;

    fn bits() -> usize {
        53
    }

    fn with_guard_bits<T>(_: usize, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn exact(mid: f64) -> Self {
        Self { mid, radius: 0.0 }
    }

    fn rational(value: &Rational) -> Self {
        match value.to_f64() {
            dashu_base::Approximation::Exact(mid) => Self::exact(mid),
            inexact => {
                let mid = inexact.value();
                Self {
                    mid,
                    radius: (mid.abs() * ROUNDING).max(UNDERFLOW),
                }
            }
        }
    }

    fn pi() -> Self {
        Self {
            mid: PI,
            radius: PI * ROUNDING,
        }
    }

    #[inline(always)]
    fn mid(&self) -> f64 {
        self.mid
    }

    fn log2_size(&self) -> f64 {
        self.mid.abs().log2()
    }

    fn log2_radius(&self) -> f64 {
        self.radius.log2()
    }

    #[inline(always)]
    fn radius(&self) -> f64 {
        self.radius
    }

    #[inline(always)]
    fn rough_log2_bound(&self) -> f64 {
        let bound = self.mid.abs() + self.radius;
        if bound == 0.0 {
            f64::NEG_INFINITY
        } else {
            f64::from((bound.to_bits() >> 52) as i32 - 1023)
        }
    }

    fn mid_sign(&self) -> Ordering {
        self.mid.partial_cmp(&0.0).unwrap_or(Ordering::Equal)
    }

    fn sign(&self) -> Option<Ordering> {
        (self.is_valid() && (self.mid.abs() > self.radius || self.is_zero()))
            .then(|| self.mid_sign())
    }

    #[inline(always)]
    fn abs(&self) -> Self {
        Self {
            mid: self.mid.abs(),
            ..*self
        }
    }

    #[inline(always)]
    fn is_valid(&self) -> bool {
        (self.mid.abs() + self.radius).is_finite()
    }

    fn centre(&self) -> Self {
        Self::exact(self.mid)
    }

    fn widened(self, log2_error: f64) -> Self {
        let error = if log2_error == f64::NEG_INFINITY {
            0.0
        } else {
            log2_error.exp2() + UNDERFLOW
        };
        Self {
            radius: self.radius + error,
            ..self
        }
    }

    fn exp(&self) -> Self {
        if self.is_zero() {
            return Self::exact(1.0);
        }
        if self.mid + self.radius < -660.0 {
            return Self {
                mid: 0.0,
                radius: 1e-286,
            };
        }
        let value = self.mid.exp();
        self.mapped(
            value,
            if self.radius < 1e-3 {
                value * 1.001
            } else {
                (self.mid + self.radius).exp()
            },
        )
    }

    fn exp_m1(&self) -> Self {
        let value = self.mid.exp_m1();
        self.mapped(
            value,
            if self.radius < 1e-3 {
                (value + 1.0) * 1.001
            } else {
                (self.mid + self.radius).exp()
            },
        )
    }

    fn ln(&self) -> Self {
        self.mapped(self.mid.ln(), self.positive_end().recip())
    }

    fn ln_1p(&self) -> Self {
        self.mapped(self.mid.ln_1p(), (*self + 1.0).positive_end().recip())
    }

    fn sqrt(&self) -> Self {
        self.mapped(self.mid.sqrt(), 0.5 / self.positive_end().sqrt())
    }

    fn sin(&self) -> Self {
        self.mapped(self.mid.sin(), 1.0)
    }

    fn cos(&self) -> Self {
        self.mapped(self.mid.cos(), self.mid.abs().min(1.0) + self.radius)
    }

    fn atan(&self) -> Self {
        let nearest = (self.mid.abs() - self.radius).max(0.0);
        self.mapped(self.mid.atan(), (1.0 + nearest * nearest).recip())
    }

    fn euler_gamma() -> Self {
        Self {
            mid: std::f64::consts::EULER_GAMMA,
            radius: ROUNDING,
        }
    }

    fn lgamma(&self) -> Self {
        let low = self.positive_end();
        if low.is_nan() {
            return gamma::lgamma(self);
        }
        self.mapped(
            pxfm::f_lgamma(self.mid),
            low.recip() + (self.mid + self.radius).ln_1p(),
        )
    }

    fn polygamma(&self, order: usize) -> Self {
        let low = self.positive_end();
        if low.is_nan() || order > polygamma::HIGHEST_ORDER || !polygamma::RANGE.contains(&self.mid)
        {
            return gamma::polygamma(order, self);
        }
        if order == 0 {
            return self.mapped(pxfm::f_digamma(self.mid), (1.0 + low.recip()) / low);
        }
        let value = polygamma::polygamma(order, self.mid);
        let slope = value * (order + 1) as f64 / low * (self.mid / low).powi(order as i32 + 1);
        Self {
            mid: value,
            radius: slope.abs() * self.radius + value.abs() * polygamma::relative_error(order),
        }
    }

    fn erf(&self) -> Self {
        let nearest = (self.mid.abs() - self.radius).max(0.0);
        self.mapped(
            pxfm::f_erf(self.mid),
            FRAC_2_SQRT_PI * (-nearest * nearest).exp(),
        )
    }

    fn ln_erfc(&self) -> Self {
        if self.mid < 0.5 {
            return (-self.erf()).ln_1p();
        }
        let scaled = pxfm::f_erfcx(self.mid);
        self.mapped(scaled, scaled * self.growth() * 2.0 / (1.0 + self.mid))
            .ln()
            - self.square()
    }
}
