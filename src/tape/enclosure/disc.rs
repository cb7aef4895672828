//! Analytic functions on the unit disc, in affine arithmetic with an exponential factor.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E};
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Enclosure;
use super::range::{fixed_shapes, value_at};
use crate::expr::{Expr, Func, Name};
use crate::real::wide::{LOG_LIMIT, MANTISSA_RANGE, exponent_of, power_of_two};
use crate::real::{Ball, Interval, Real, WideInterval};
use crate::tape::program::Tape;

/// A bound on the relative rounding error of one operation on discs.
const ROUNDING: f64 = 2.0 * f64::EPSILON;
/// Past this rate, a line is a poor stand-in for the exponential factor.
const WIDE_RATE: f64 = 0.4;
/// An exponential of at most this is far from overflow, and a larger one goes into the binary exponent.
const PLAIN_LOG: f64 = 100.0;
/// Two terms are comparable on a disc if one is anywhere on it within 2^this of the other.
const COMPARABLE: f64 = 1.0;

/// The functions 2^`exponent` · exp(`rate` z) · (`centre` + `slope` z + `radius` κ(z)) of a complex z, |z| ≤ 1,
/// where κ is analytic and |κ| ≤ 1. They are real where z is.
///
/// The exponential factor keeps powers of exp(z) exact, so that a disc can span many orders of magnitude.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Disc {
    exponent: f64,
    rate: f64,
    centre: f64,
    slope: f64,
    radius: f64,
}

/// The parameter ρ of the largest Bernstein ellipse about a stretch that fits in a disc `widening` times as wide.
///
/// A function that is analytic in the disc and at most M there is within 2Mρ⁻ⁿ/(ρ − 1) of a polynomial of degree n,
/// on the stretch.
pub(crate) fn bernstein_ratio(widening: f64) -> f64 {
    widening + (widening * widening - 1.0).sqrt()
}

/// A bound on exp(x) − 1 − x, for x ≥ 0.
#[inline]
fn exp_remainder(x: f64) -> f64 {
    if x < 1.0 {
        x * x * (0.5 + x * (1.0 / 6.0 + 0.052 * x))
    } else {
        x.exp() - 1.0 - x
    }
}

impl Disc {
    const UNKNOWN: Self = Self {
        exponent: 0.0,
        rate: 0.0,
        centre: 0.0,
        slope: 0.0,
        radius: f64::INFINITY,
    };

    /// `centre` + `radius` z.
    pub(crate) fn line(centre: f64, radius: f64) -> Self {
        Self::affine(centre, radius, 0.0)
    }

    /// `centre` + `slope` z, give or take `radius`.
    pub(crate) fn affine(centre: f64, slope: f64, radius: f64) -> Self {
        Self {
            exponent: 0.0,
            rate: 0.0,
            centre,
            slope,
            radius,
        }
        .normalised()
    }

    /// Whether it is proved analytic, and bounded.
    pub(crate) fn is_known(self) -> bool {
        self.radius < f64::INFINITY
    }

    /// log₂ of a bound on the absolute value.
    pub(crate) fn log2_bound(self) -> f64 {
        self.size().log2() + self.exponent + self.rate.abs() * LOG2_E
    }

    /// log₂ of about the absolute value at z = 0, to within one below.
    pub(crate) fn log2_at_centre(self) -> f64 {
        if self.centre == 0.0 {
            f64::NEG_INFINITY
        } else {
            exponent_of(self.centre) + self.exponent
        }
    }

    /// log₂ of what no line accounts for, to within one above. On a disc of no width, that is the rounding error.
    pub(crate) fn log2_remainder(self) -> f64 {
        if self.radius == 0.0 {
            f64::NEG_INFINITY
        } else {
            exponent_of(self.radius) + 1.0 + self.exponent
        }
    }

    /// The range for real z from −1 to 1, which also holds the real part on the disc.
    pub(crate) fn range(self) -> Interval {
        if !self.is_known() {
            return Interval::UNKNOWN;
        }

        let flat = self.at_rate(0.0);
        let by_line =
            WideInterval::new(Interval::around(flat.centre, flat.spread()), flat.exponent)
                .narrowed();

        // The argument of a value is at most this far from that of the centre.
        let angle = || self.rate.abs() + (self.spread() / self.centre.abs()).asin();
        if self.rate.abs() < WIDE_RATE
            || self.sign().is_none_or(Ordering::is_eq)
            || angle() >= FRAC_PI_2
        {
            return by_line;
        }
        let least = self.modulus().low() * angle().cos() * 0.99;
        if self.centre > 0.0 {
            by_line.clamped(least, f64::INFINITY)
        } else {
            by_line.clamped(-f64::INFINITY, -least)
        }
    }

    #[inline(always)]
    fn spread(self) -> f64 {
        self.slope.abs() + self.radius
    }

    #[inline(always)]
    fn size(self) -> f64 {
        self.centre.abs() + self.spread()
    }

    /// With the coefficients brought back into their range, or unknown if they have left a double's.
    #[inline(always)]
    fn normalised(self) -> Self {
        let size = self.size();
        if exponent_of(size).abs() < MANTISSA_RANGE || size == 0.0 {
            self
        } else if size.is_finite() {
            self.with_exponent(self.exponent + exponent_of(size).clamp(-1000.0, 1000.0))
        } else {
            Self::UNKNOWN
        }
    }

    /// After an operation that rounded the coefficients.
    #[inline(always)]
    fn rounded(self) -> Self {
        Self {
            radius: self.radius + ROUNDING * self.size(),
            ..self
        }
        .normalised()
    }

    /// The same functions on another scale. What underflows is far below the rounding error of any sum on that scale.
    #[inline]
    fn with_exponent(self, exponent: f64) -> Self {
        if exponent == self.exponent || self.size() == 0.0 {
            return Self { exponent, ..self };
        }

        let factor = power_of_two(self.exponent - exponent);
        let underflow = if self.size() * factor < 1e-290 {
            1e-200
        } else {
            0.0
        };
        Self {
            exponent,
            rate: self.rate,
            centre: self.centre * factor,
            slope: self.slope * factor,
            radius: self.radius * factor + underflow,
        }
    }

    /// The same functions with another exponential factor.
    #[inline]
    fn at_rate(self, rate: f64) -> Self {
        let excess = self.rate - rate;
        if excess == 0.0 {
            return self;
        }

        let factor = if excess.abs() < PLAIN_LOG {
            Self {
                exponent: 0.0,
                rate: 0.0,
                centre: 1.0,
                slope: excess,
                radius: exp_remainder(excess.abs()),
            }
        } else {
            Self::exp_between(0.0, excess.abs())
        };
        Self { rate, ..self } * factor
    }

    /// A function that is about exp(`at_centre`) at z = 0, and at most exp(`bound`) in absolute value.
    fn exp_between(at_centre: f64, bound: f64) -> Self {
        if bound.is_nan() || bound > LOG_LIMIT {
            return Self::UNKNOWN;
        }

        let bound = bound.max(-LOG_LIMIT);
        let exponent = (bound * LOG2_E + ROUNDING * bound.abs()).ceil();
        let centre = (at_centre - exponent * LN_2).min(0.0).exp();
        Self {
            exponent,
            rate: 0.0,
            centre,
            slope: 0.0,
            radius: 1.0 + centre,
        }
    }

    /// As a line and a remainder, in plain doubles.
    fn flattened(self) -> Self {
        let flat = self.at_rate(0.0).with_exponent(0.0);
        if flat.size().is_finite() {
            flat
        } else {
            Self::UNKNOWN
        }
    }

    /// f(self) for a flattened disc, from f and f′ at the centre, and a bound on what those leave out.
    fn tangent(self, value: Ball, slope: Ball, remainder: f64) -> Self {
        let radius = value.radius()
            + slope.radius() * self.spread()
            + slope.mid().abs() * self.radius
            + remainder;
        Self {
            centre: value.mid(),
            slope: slope.mid() * self.slope,
            radius,
            ..self
        }
        .rounded()
    }

    /// The sine or the cosine, given with its derivative at the centre.
    fn wave(self, value: Ball, slope: Ball) -> Self {
        let spread = self.spread();
        if spread > PLAIN_LOG {
            return Self::exp_between(0.0, spread);
        }
        self.tangent(value, slope, exp_remainder(spread))
    }

    /// A function with an elementary derivative, which is enclosed on the argument's disc and integrated.
    fn by_derivative(self, function: Func, shapes: &[Ball]) -> Self {
        let shape_discs = shapes
            .iter()
            .map(|shape| Self::constant(WideInterval::of(shape)));
        let inputs: Vec<Self> = shape_discs
            .chain([Self::line(self.centre, self.spread())])
            .collect();
        let derivative = derivative_tape(function, inputs.len()).enclose(&inputs)[0].flattened();

        let remainder = (derivative.slope.abs() / 2.0 + derivative.radius) * self.spread();
        self.tangent(
            value_at(function, shapes, self.centre),
            Ball::exact(derivative.centre),
            remainder,
        )
    }

    /// A function whose second derivative is a Laplace transform, and so greatest at the disc's left end.
    fn by_left_end(self, function: Func, shapes: &[Ball], pole: f64) -> Self {
        let left_end = (self.centre - self.spread()).next_down();
        if left_end <= pole {
            return Self::UNKNOWN;
        }

        let derivative = |order: f64, x: f64| match function {
            Func::Lgamma => value_at(Func::Polygamma, &[Ball::exact(order - 1.0)], x),
            _ => value_at(function, &[Ball::exact(shapes[0].mid() + order)], x),
        };
        let curvature = Interval::of(&derivative(2.0, left_end)).magnitude();
        let remainder = curvature * self.spread().powi(2) / 2.0;
        self.tangent(
            value_at(function, shapes, self.centre),
            derivative(1.0, self.centre),
            remainder,
        )
    }

    /// log I_ν or log K_ν. Apart from ±ν/x, the derivative is a sum of like-signed poles on the imaginary axis, so its
    /// size at the centre bounds all the higher ones.
    fn log_bessel(self, function: Func, order: Ball) -> Self {
        let share = self.spread() / self.centre;
        if !(0.0..1.0).contains(&share) || (function == Func::LogBesselI && order.mid() <= -1.0) {
            return Self::UNKNOWN;
        }

        let value = value_at(function, &[order], self.centre);
        let ratio = (value_at(function, &[order + 1.0], self.centre) - value).exp();
        let power = order / self.centre;
        let slope = if function == Func::LogBesselI {
            power + ratio
        } else {
            power - ratio
        };

        let weight = Interval::of(&(power.abs() + ratio)).magnitude();
        self.tangent(
            value,
            slope,
            weight * self.centre * share * share / (2.0 * (1.0 - share)),
        )
    }
}

/// The derivative of `function` in the last of its arguments, from the table of functions.
fn derivative_tape(function: Func, arity: usize) -> Arc<Tape> {
    static TAPES: LazyLock<Mutex<FxHashMap<Func, Arc<Tape>>>> = LazyLock::new(Mutex::default);

    let compile = || {
        let names: Vec<Name> = (0..arity).map(|index| format!("#{index}").into()).collect();
        let arguments: Vec<Expr> = names.iter().map(|name| Expr::symbol(name)).collect();
        Arc::new(Tape::compile(&[function.derivative(&arguments)], &names))
    };
    TAPES
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(function)
        .or_insert_with(compile)
        .clone()
}

impl Neg for Disc {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self {
            centre: -self.centre,
            slope: -self.slope,
            ..self
        }
    }
}

impl Add for Disc {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self.rate != other.rate || self.exponent != other.exponent {
            return unlike_sum(self, other);
        }

        let centre = self.centre + other.centre;
        Self {
            centre,
            slope: self.slope + other.slope,
            radius: self.radius + other.radius,
            ..self
        }
        .rounded()
    }
}

/// A sum keeps the exponential factor of a term that outweighs the other on the whole disc.
fn unlike_sum(a: Disc, b: Disc) -> Disc {
    if !a.is_known() || !b.is_known() {
        return Disc::UNKNOWN;
    }
    if a.size() == 0.0 || b.size() == 0.0 {
        return if a.size() == 0.0 { b } else { a };
    }

    let excess = (a.exponent + exponent_of(a.size())) - (b.exponent + exponent_of(b.size()));
    let margin = (a.rate - b.rate).abs() * LOG2_E;
    let rate = match excess {
        // A mean rate leaves no first-order term, so the sum's reciprocal is known on a disc twice as wide.
        _ if a.centre * b.centre > 0.0
            && excess.abs() < margin + COMPARABLE
            && margin < PLAIN_LOG =>
        {
            let ratio = (b.centre / a.centre) * power_of_two(b.exponent - a.exponent);
            a.rate + (b.rate - a.rate) / (1.0 + ratio.recip())
        }
        _ if excess >= margin => a.rate,
        _ if -excess >= margin => b.rate,
        _ if a.rate * b.rate > 0.0 => a.rate.abs().min(b.rate.abs()).copysign(a.rate),
        _ => 0.0,
    };

    let terms = [a.at_rate(rate), b.at_rate(rate)];
    let exponent = terms[0].exponent.max(terms[1].exponent);
    if terms.iter().all(|term| term.is_known()) {
        terms[0].with_exponent(exponent) + terms[1].with_exponent(exponent)
    } else {
        Disc::UNKNOWN
    }
}

impl Sub for Disc {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Disc {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let rate = self.rate + other.rate;
        let cross = self.centre.abs() * other.radius + other.centre.abs() * self.radius;
        let rounding = ROUNDING * (1.0 + rate.abs()) * self.size() * other.size();
        Self {
            exponent: self.exponent + other.exponent,
            rate,
            centre: self.centre * other.centre,
            slope: self.centre * other.slope + self.slope * other.centre,
            radius: cross + self.spread() * other.spread() + rounding,
        }
        .normalised()
    }
}

impl Enclosure for Disc {
    const COST: usize = 3;
    const IS_REAL: bool = false;

    fn constant(WideInterval { mantissa, exponent }: WideInterval) -> Self {
        if !mantissa.is_defined() || !mantissa.is_bounded() {
            return Self::UNKNOWN;
        }
        Self {
            exponent,
            rate: 0.0,
            centre: mantissa.mid(),
            slope: 0.0,
            radius: mantissa.radius(),
        }
    }

    fn unknown() -> Self {
        Self::UNKNOWN
    }

    fn real_part(self) -> Interval {
        self.range()
    }

    fn modulus(self) -> Interval {
        if !self.is_known() {
            return Interval::UNKNOWN.abs();
        }
        let line = WideInterval::new(
            Interval::around(self.centre, self.spread()).abs(),
            self.exponent,
        );
        (line * WideInterval::exp(Interval::within(self.rate.abs()))).narrowed()
    }

    fn sign(self) -> Option<Ordering> {
        let is_clear = self.spread() < self.centre.abs() || self.size() == 0.0;
        self.centre.partial_cmp(&0.0).filter(|_| is_clear)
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

    fn recip(self) -> Self {
        let share = self.spread() / self.centre.abs();
        if share.is_nan() || share >= 1.0 {
            return Self::UNKNOWN;
        }

        let centre = self.centre.recip();
        let radius = (self.radius * centre.abs() + share * share / (1.0 - share)) * centre.abs();
        Self {
            exponent: -self.exponent,
            rate: -self.rate,
            centre,
            slope: -self.slope * centre * centre,
            radius,
        }
        .rounded()
    }

    fn exp(self) -> Self {
        let flat = self.flattened();
        let by_line = flat.centre + flat.spread() * (1.0 + ROUNDING);
        if !flat.is_known() || (self.is_wide() && flat.radius > LN_2) {
            let at_centre = if flat.is_known() {
                flat.centre
            } else {
                f64::NEG_INFINITY
            };
            return Self::exp_between(at_centre, self.range().high());
        }
        if flat.radius > PLAIN_LOG || flat.centre.abs() > LOG_LIMIT {
            return Self::exp_between(flat.centre, by_line);
        }

        let exponent = if flat.centre.abs() < PLAIN_LOG {
            0.0
        } else {
            (flat.centre * LOG2_E).round()
        };
        let centre = (flat.centre - exponent * LN_2).exp();
        let error = flat.radius + ROUNDING * exponent.abs();
        Self {
            exponent,
            rate: flat.slope,
            centre,
            slope: 0.0,
            radius: centre * (error + exp_remainder(error)),
        }
        .rounded()
    }

    fn ln_abs(self) -> Self {
        let share = self.spread() / self.centre.abs();
        if share.is_nan() || share >= 1.0 {
            return Self::UNKNOWN;
        }

        let of_centre = self.centre.abs().ln();
        let of_scale = self.exponent * LN_2;
        let remainder = if share < 0.25 {
            share * share / (2.0 * (1.0 - share))
        } else {
            -(-share).ln_1p() - share
        };
        let rounding = ROUNDING * (of_centre.abs() + of_scale.abs() + share);
        let radius = self.radius / self.centre.abs() + remainder + rounding;
        Self::affine(
            of_centre + of_scale,
            self.rate + self.slope / self.centre,
            radius,
        )
        .rounded()
    }

    fn locally(function: Func, arguments: &[Self]) -> Self {
        let (x, shapes) = arguments.split_last().unwrap_or((&Self::UNKNOWN, &[]));
        let x = x.flattened();
        let shapes = fixed_shapes(shapes.iter().map(|shape| shape.range()));
        let Some(shapes) = shapes.filter(|_| x.is_known()) else {
            return Self::UNKNOWN;
        };

        let centre = Ball::exact(x.centre);
        match function {
            Func::Sin => x.wave(centre.sin(), centre.cos()),
            Func::Cos => x.wave(centre.cos(), -centre.sin()),
            Func::Lgamma | Func::Polygamma => x.by_left_end(function, &shapes, 0.0),
            Func::ZetaDerivative => x.by_left_end(function, &shapes, 1.0),
            Func::LogBesselI | Func::LogBesselK => x.log_bessel(function, shapes[0]),
            Func::LogErfc => x.by_derivative(Func::Erfc, &[]).ln_abs(),
            Func::Tanh => x.by_derivative(Func::Sinh, &[]) * Self::apply(Func::Cosh, &[x]).recip(),
            Func::Cosh => (x.exp() + (-x).exp()) * Self::number(0.5),
            Func::Expm1
            | Func::Log1p
            | Func::Sinh
            | Func::Asin
            | Func::Acos
            | Func::Atan
            | Func::Asinh
            | Func::Acosh
            | Func::Atanh
            | Func::Erf
            | Func::Erfc
            | Func::GammaP
            | Func::BetaInc => x.by_derivative(function, &shapes),
            _ => Self::UNKNOWN,
        }
    }

    fn either(self, _: Self) -> Self {
        Self::UNKNOWN
    }

    fn folded(self) -> Self {
        Self::UNKNOWN
    }

    fn within_reciprocal(self) -> Self {
        match self.range().low() {
            least if least > 0.0 => Self::within(least.recip()),
            _ => Self::UNKNOWN,
        }
    }
}
