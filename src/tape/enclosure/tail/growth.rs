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

/// To bound the integral of exp(−r τ) times growing factors, half of r is integrated, but no more than this. The rest
/// of the decay holds those factors down.
const MOST_INTEGRATED_RATE: f64 = 1.0;
/// The same for τ^(−1 − p) times logarithms: half of p is integrated, but no more than this.
const MOST_INTEGRATED_POWER: f64 = 0.1;

/// The powers of τ between which (log τ)^`logs` lies, since log τ is between 1 and τ^(1/e).
pub(super) fn log_as_power(logs: i32) -> Interval {
    /// 1/e, rounded up.
    const GREATEST_POWER: f64 = 0.37;

    Interval::new(0.0, GREATEST_POWER) * Interval::point(f64::from(logs))
}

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
    pub(super) fn is_any(self) -> bool {
        self.start <= 0.0
    }

    /// The span of an operation on two functions, of which one may be a constant.
    #[inline]
    pub(super) fn or(self, other: Self) -> Self {
        if self.is_any() { other } else { self }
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

        let at = |place: f64, log: f64| sum_from_above([rate * place, power * log, constant]);
        let at_start = at(self.start, self.log_start);

        let supremum = if rate == f64::INFINITY || power == f64::INFINITY {
            f64::INFINITY
        } else if rate <= 0.0 && power <= 0.0 {
            at_start
        } else if rate < 0.0 {
            // It is concave, and stationary at power/−rate.
            let maximiser = (power / -rate).clamp(self.start, self.end);
            at(maximiser, maximiser.ln())
        } else if self.end == f64::INFINITY {
            f64::INFINITY
        } else {
            // It is rising or convex, and so greatest at an end.
            at_start.max(at(self.end, self.end.ln()))
        };
        if supremum.is_nan() {
            f64::INFINITY
        } else {
            supremum
        }
    }
}

/// The sum of rounded `parts`, with their rounding errors added.
fn sum_from_above(parts: [f64; 3]) -> f64 {
    let sum: f64 = parts.iter().sum();
    if sum.is_finite() {
        sum + ROUNDING * parts.iter().map(|part| part.abs()).sum::<f64>()
    } else {
        sum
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

    /// The fastest single order among those it stands for: the upper ends of its rate and power, if they are finite.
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
        let other_power = other.power + log_as_power(other.logs - self.logs);
        Self {
            rate: self.rate.hull(other.rate),
            power: self.power.hull(other_power),
            logs: self.logs,
        }
    }

    /// The range of its logarithm.
    pub(super) fn log_range(self, span: Span) -> Interval {
        let high = span.supremum(self.rate.high(), self.power.high(), self.logs);
        let low = -span.supremum(-self.rate.low(), -self.power.low(), -self.logs);
        Interval::new(low, high)
    }

    /// The range of its values.
    pub(super) fn range(self, span: Span) -> WideInterval {
        // The ratio of a constant to τ is the commonest, since a score is often linear in it.
        const RECIPROCAL: Growth = Growth {
            power: Interval::point(-1.0),
            ..Growth::CONSTANT
        };

        match self {
            Self::CONSTANT => Interval::ONE.into(),
            RECIPROCAL if !span.is_any() => Interval::new(span.start, span.end).recip().into(),
            _ => WideInterval::exp(self.log_range(span)),
        }
    }

    /// The logarithm of a bound on its integral over the span.
    pub(super) fn log_integral(self, span: Span) -> f64 {
        let by_length = self.log_range(span).high() + (span.end - span.start).ln();
        self.log_integral_to_infinity(span).min(by_length)
    }

    /// The logarithm of a bound on its integral, from its decay. Part of that is integrated out to infinity, and the
    /// rest outweighs the slower factors, so that their product has a supremum.
    fn log_integral_to_infinity(self, span: Span) -> f64 {
        let rate = self.rate.high();
        let power = self.power.high();

        if rate < 0.0 {
            // For r < 0, the integral of exp(r τ) from s on is exp(r s)/−r.
            let r = if power <= 0.0 && self.logs <= 0 {
                rate
            } else {
                (rate / 2.0).max(-MOST_INTEGRATED_RATE)
            };
            span.supremum(rate - r, power, self.logs) + r * span.start - (-r).ln()
        } else if rate == 0.0 && power < -1.0 {
            // For p < 0, the integral of τ^(p − 1) from s on is s^p/−p.
            let p = if self.logs <= 0 {
                power + 1.0
            } else {
                ((power + 1.0) / 2.0).max(-MOST_INTEGRATED_POWER)
            };
            span.supremum(0.0, power + 1.0 - p, self.logs) + p * span.log_start - (-p).ln()
        } else {
            f64::INFINITY
        }
    }

    /// Whether the integral out to infinity is infinite, for every function that it stands for.
    pub(super) fn has_infinite_integral(self) -> bool {
        // The slowest such order is 1/(τ log τ), and orders compare as these tuples do.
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
