//! Orders of growth in a variable τ, and the stretch of τ on which they are compared.

use std::cmp::Ordering;
use std::ops::{Div, Mul};

use crate::real::{Interval, WideInterval};

/// A stretch starts here or later, so that log τ is more than 1.
pub(super) const LEAST_START: f64 = 3.0;
/// A bound on the relative rounding error of a sum of a few products.
const ROUNDING: f64 = 8.0 * f64::EPSILON;
/// A constant that is a few operations from typed decimals is known to this share of itself.
const CONSTANT_ROUNDING: f64 = 32.0 * f64::EPSILON;

/// The values of τ from `start` to `end`, which may be infinite.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: f64,
    pub end: f64,
    log_start: f64,
}

impl Span {
    /// The span of a constant, which gives way to any other.
    pub(super) const ANY: Self = Self {
        start: 0.0,
        end: f64::INFINITY,
        log_start: 0.0,
    };

    pub(super) fn new(start: f64, end: f64) -> Self {
        Self {
            start,
            end,
            log_start: start.ln(),
        }
    }

    #[inline]
    pub(super) fn or(self, other: Self) -> Self {
        if self.start > 0.0 { self } else { other }
    }

    /// A bound from above on `rate` τ + `power` log τ + `logs` log log τ.
    fn supremum(self, rate: f64, power: f64, logs: i32) -> f64 {
        // log log τ lies below its tangent in log τ, and above its value at the start.
        let logs = f64::from(logs);
        let extra_power = logs.max(0.0) / self.log_start;
        let constant = if logs == 0.0 {
            0.0
        } else {
            logs * self.log_start.ln() - logs.max(0.0)
        };
        let power = power + extra_power;

        let at = |place: f64, log: f64| {
            let parts = [rate * place, power * log, constant];
            let sum: f64 = parts.iter().sum();
            if sum.is_finite() {
                sum + ROUNDING * parts.iter().map(|part| part.abs()).sum::<f64>()
            } else {
                sum
            }
        };
        let at_start = at(self.start, self.log_start);
        let supremum = match (rate, power) {
            (f64::INFINITY, _) | (_, f64::INFINITY) => f64::INFINITY,
            (..=0.0, ..=0.0) => at_start,
            (..0.0, _) => {
                let summit = (power / -rate).clamp(self.start, self.end);
                at(summit, summit.ln())
            }
            _ if self.end == f64::INFINITY => f64::INFINITY,
            _ => at_start.max(at(self.end, self.end.ln())),
        };
        if supremum.is_nan() {
            f64::INFINITY
        } else {
            supremum
        }
    }
}

/// exp(`rate` τ) τ^`power` (log τ)^`logs`. The rate and the power may vary with τ, inside their intervals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Growth {
    pub rate: Interval,
    pub power: Interval,
    pub logs: i32,
}

impl Growth {
    pub(super) const CONSTANT: Self = Self {
        rate: Interval::ZERO,
        power: Interval::ZERO,
        logs: 0,
    };
    pub(super) const LOGARITHMIC: Self = Self {
        logs: 1,
        ..Self::CONSTANT
    };
    pub(super) const LINEAR: Self = Self {
        power: Interval::ONE,
        ..Self::CONSTANT
    };

    /// Whether it is one function of τ, and not a set of them.
    #[inline]
    pub(super) fn is_sharp(self) -> bool {
        self.rate.is_point() && self.power.is_point()
    }

    /// Whether its rate and power are each one number, up to rounding. Two such orders with the very same bounds come
    /// from the same constants, as the powers in two Weibull densities of one shape do, and are taken to be equal.
    #[inline]
    pub(super) fn is_sharp_to_rounding(self) -> bool {
        let is_narrow =
            |own: Interval| own.high() - own.low() <= CONSTANT_ROUNDING * own.mignitude();
        is_narrow(self.rate) && is_narrow(self.power)
    }

    /// Which of the two can be the larger, far out.
    #[inline]
    pub(super) fn compare(self, other: Self) -> Ordering {
        let key = |growth: Self| (growth.rate.high(), growth.power.high(), growth.logs);
        key(self)
            .partial_cmp(&key(other))
            .unwrap_or(Ordering::Equal)
    }

    /// The sharp order that is the fastest of those it stands for.
    pub(super) fn fastest(self) -> Option<Self> {
        let is_bounded = self.rate.high().max(self.power.high()) < f64::INFINITY;
        is_bounded.then(|| Self {
            rate: Interval::point(self.rate.high()),
            power: Interval::point(self.power.high()),
            logs: self.logs,
        })
    }

    /// An order that holds both.
    pub(super) fn hull(self, other: Self) -> Self {
        // log τ lies between 1 and τ^(1/e).
        let log_as_power =
            Interval::new(0.0, 0.37) * Interval::point(f64::from(other.logs - self.logs));
        Self {
            rate: self.rate.hull(other.rate),
            power: self.power.hull(other.power + log_as_power),
            logs: self.logs,
        }
    }

    /// The range of its logarithm.
    pub(super) fn log_range(self, span: Span) -> Interval {
        let high = span.supremum(self.rate.high(), self.power.high(), self.logs);
        let low = -span.supremum(-self.rate.low(), -self.power.low(), -self.logs);
        Interval::new(low, high)
    }

    pub(super) fn range(self, span: Span) -> WideInterval {
        // The ratio of a constant to τ is the commonest, since a score is often linear in it.
        let is_reciprocal =
            self == Self {
                power: Interval::point(-1.0),
                ..Self::CONSTANT
            } && span.start > 0.0;
        match self {
            Self::CONSTANT => Interval::ONE.into(),
            _ if is_reciprocal => Interval::new(span.start, span.end).recip().into(),
            _ => WideInterval::exp(self.log_range(span)),
        }
    }

    /// The logarithm of a bound on its integral over the span.
    pub(super) fn log_integral(self, span: Span) -> f64 {
        let by_length = self.log_range(span).high() + (span.end - span.start).ln();
        let rate = self.rate.high();
        let power = self.power.high();

        // Part of the decay is integrated, and the rest outweighs the slower factors.
        let by_decay = if rate < 0.0 {
            let integrated = if power <= 0.0 && self.logs <= 0 {
                rate
            } else {
                (rate / 2.0).max(-1.0)
            };
            span.supremum(rate - integrated, power, self.logs) + integrated * span.start
                - (-integrated).ln()
        } else if rate == 0.0 && power < -1.0 {
            let integrated = if self.logs <= 0 {
                power + 1.0
            } else {
                ((power + 1.0) / 2.0).max(-0.1)
            };
            span.supremum(0.0, power + 1.0 - integrated, self.logs) + integrated * span.log_start
                - (-integrated).ln()
        } else {
            f64::INFINITY
        };
        by_decay.min(by_length)
    }

    /// Whether the integral out to infinity is infinite, for every function that it stands for.
    pub(super) fn has_infinite_integral(self) -> bool {
        let slowest = (self.rate.low(), self.power.low(), self.logs);
        self.power.low().is_finite() && slowest >= (0.0, -1.0, -1)
    }
}

impl Mul for Growth {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self {
            rate: self.rate + other.rate,
            power: self.power + other.power,
            logs: self.logs + other.logs,
        }
    }
}

impl Div for Growth {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        Self {
            rate: self.rate - other.rate,
            power: self.power - other.power,
            logs: self.logs - other.logs,
        }
    }
}
