//! The range of each function over real intervals, from where it is monotone.

use std::cmp::Ordering;

use super::corners;
use super::functions::{self, LogGammaDerivative};
use super::traits::Enclosure;
use crate::expr::Func;
use crate::expr::functions::Trend;
use crate::real::{Ball, Interval, Real, WideInterval};

/// An order or shape that varies by less than this share of itself is treated as one ball.
const NARROW_SHAPE: f64 = 1e-6;
/// So is one that holds zero and is smaller than this.
const ROUNDED_ZERO: f64 = 1e-13;
/// Where log Γ is least on the positive axis.
const LGAMMA_MINIMISER: f64 = 1.461_632_144_968_362;
/// Its value there, rounded down.
const LGAMMA_MINIMUM: f64 = -0.121_486_290_536;
const INFINITY: f64 = f64::INFINITY;

impl Enclosure for Interval {
    const COST: usize = 2;

    fn constant(value: WideInterval) -> Self {
        value.narrowed()
    }

    fn unknown() -> Self {
        Self::UNKNOWN
    }

    fn real_part(self) -> Interval {
        self
    }

    fn modulus(self) -> Interval {
        self.abs()
    }

    fn sign(self) -> Option<Ordering> {
        self.sign()
    }

    fn is_wide(self) -> bool {
        false
    }

    fn recip(self) -> Self {
        self.recip()
    }

    fn exp(self) -> Self {
        self.exp()
    }

    fn ln_abs(self) -> Self {
        self.abs().ln()
    }

    fn apply(function: Func, arguments: &[Self]) -> Self {
        functions::apply(function, arguments)
    }

    fn locally(function: Func, arguments: &[Self]) -> Self {
        let are_defined = arguments.iter().all(|argument| argument.is_defined());
        range(function, arguments).defined_if(are_defined)
    }

    fn either(self, other: Self) -> Self {
        self.hull(other)
    }

    fn folded(self) -> Self {
        self.abs()
    }

    fn square(self) -> Self {
        self.square()
    }
}

/// Whether it is what rounding leaves of a zero, as k/2 − 1 is at k = 2.
pub(super) fn is_rounded_zero(shape: Interval) -> bool {
    shape.low() < 0.0 && shape.high() > 0.0 && shape.magnitude() < ROUNDED_ZERO
}

/// The orders or shapes among `arguments` as balls, unless one of them varies.
pub(super) fn fixed_shapes(arguments: impl Iterator<Item = Interval>) -> Option<Vec<Ball>> {
    let is_narrow =
        |shape: Interval| shape.is_bounded() && shape.radius() <= NARROW_SHAPE * shape.magnitude();
    let is_narrow = |shape: Interval| is_narrow(shape) || is_rounded_zero(shape);
    arguments
        .map(|shape| is_narrow(shape).then(|| shape.to_ball()))
        .collect()
}

/// A function's value at one place.
pub(super) fn value_at(function: Func, shapes: &[Ball], x: f64) -> Ball {
    let x = Ball::exact(x);
    function.value(&shapes.iter().chain([&x]).collect::<Vec<_>>())
}

/// A function with its orders or shapes fixed.
#[derive(Clone, Copy)]
struct Curve<'a> {
    function: Func,
    shapes: &'a [Ball],
}

impl Curve<'_> {
    /// The bounds on all its values that its record gives.
    fn bounds(self) -> Interval {
        let range = &self.function.record().behaviour.range;
        Interval::new(*range.start(), *range.end())
    }

    /// `range`, cut to those bounds.
    fn clamp(self, range: Interval) -> Interval {
        range.clamped(self.bounds().low(), self.bounds().high())
    }

    /// The range over `x`, where its record says that it is monotone.
    fn over(self, x: Interval) -> Interval {
        self.monotone_over(x, self.function.record().behaviour.trend, self.bounds())
    }

    /// The range over `x`, from its values at the two ends. `bounds` stand in for one that cannot be computed.
    fn monotone_over(self, x: Interval, trend: Trend, bounds: Interval) -> Interval {
        let at = |place: f64| {
            let value = Interval::of(&value_at(self.function, self.shapes, place));
            if value.is_defined() { value } else { bounds }
        };

        let range = match trend {
            Trend::Increasing => Interval::new(at(x.low()).low(), at(x.high()).high()),
            Trend::Decreasing => Interval::new(at(x.high()).low(), at(x.low()).high()),
            Trend::Unknown => return Interval::UNKNOWN,
        };
        range
            .clamped(bounds.low(), bounds.high())
            .defined_if(x.is_defined())
    }

    /// The range over `x` of a positive function that falls towards zero.
    fn falling_over(self, x: Interval) -> Interval {
        self.monotone_over(x, Trend::Decreasing, Interval::new(0.0, INFINITY))
    }

    /// The range over `x` of a negative function that rises towards zero.
    fn rising_over(self, x: Interval) -> Interval {
        self.monotone_over(x, Trend::Increasing, Interval::new(-INFINITY, 0.0))
    }

    fn order(self) -> f64 {
        self.shapes[0].mid()
    }

    fn has_even_order(self) -> bool {
        self.shapes[0].integer().is_some_and(|order| order % 2 == 0)
    }
}

/// The range of `function` over the box `arguments`.
fn range(function: Func, arguments: &[Interval]) -> Interval {
    use Func::*;

    if function == GammaQ || functions::has_majorant(function) {
        return corners::range(function, arguments);
    }
    let Some((&x, shapes)) = arguments.split_last() else {
        return Interval::UNKNOWN;
    };
    let Some(fixed) = fixed_shapes(shapes.iter().copied()) else {
        return with_varying_shapes(function, arguments);
    };
    let curve = Curve {
        function,
        shapes: &fixed,
    };
    let positive = x.restricted(0.0, INFINITY).defined_if(x.low() > 0.0);
    let unit = x.restricted(-1.0, 1.0);

    match function {
        // The standard library has these to within two units in the last place.
        Log => x.ln(),
        Sqrt => x.sqrt(),
        Expm1 => curve.clamp(x.mapped(f64::exp_m1)),
        Log1p => {
            let inside = x.restricted(-1.0, INFINITY).defined_if(x.low() > -1.0);
            inside.mapped(f64::ln_1p)
        }
        Sin => x.sin(),
        Cos => x.cos(),
        Sinh => x.mapped(f64::sinh),
        Cosh => curve.clamp(x.abs().mapped(f64::cosh)),
        Tanh => curve.clamp(x.mapped(f64::tanh)),
        Asin => unit.mapped(f64::asin),
        Acos => (-unit).mapped(|negated| (-negated).acos()),
        Atan => x.mapped(f64::atan),

        // These are monotone on their domains.
        Asinh | Erf | Erfc | LogErfc => curve.over(x),
        Acosh => curve.over(x.restricted(1.0, INFINITY)),
        Atanh => curve.over(unit).defined_if(x.magnitude() < 1.0),
        GammaP => curve.over(x.restricted(0.0, INFINITY)),
        BetaInc => curve.over(x.restricted(0.0, 1.0)),
        LogBesselK => curve.over(positive),

        // Right of their poles, each derivative of ψ or ζ has the opposite sign to the one before.
        Lgamma if x.low() < 0.0 => LogGammaDerivative::Lgamma.by_recurrence(x),
        Lgamma => lgamma(positive),
        Polygamma if x.low() < 0.0 => LogGammaDerivative::Polygamma(shapes[0]).by_recurrence(x),
        Polygamma if curve.order() == 0.0 => {
            curve.monotone_over(positive, Trend::Increasing, Interval::ENTIRE)
        }
        PolygammaRest if x.low() < 0.0 => Interval::UNKNOWN,
        Polygamma | PolygammaRest if curve.has_even_order() => curve.rising_over(positive),
        Polygamma | PolygammaRest => curve.falling_over(positive),
        ZetaDerivative if x.low() < 1.0 => Interval::UNKNOWN,
        ZetaDerivative if curve.has_even_order() => curve.falling_over(x).defined_if(x.low() > 1.0),
        ZetaDerivative => curve.rising_over(x).defined_if(x.low() > 1.0),

        LogBesselI if curve.order() == 0.0 => {
            curve.monotone_over(x.abs(), Trend::Increasing, Interval::new(0.0, INFINITY))
        }
        LogBesselI if curve.order() > 0.0 => {
            curve.monotone_over(positive, Trend::Increasing, Interval::ENTIRE)
        }
        LogBesselI => Interval::UNKNOWN,

        // The shared rules have those that are bounded on a wider stretch.
        Derivative(_) => match fixed_shapes(arguments.iter().copied()) {
            Some(point) => Interval::of(&function.value(&point.iter().collect::<Vec<_>>())),
            None => Interval::UNKNOWN,
        },

        // These never come here: the shared rules write them in others.
        Exp | LogAbs | Power | Abs | Sign | Gamma | LogRising | BesselI | BesselK
        | ScaledBesselI | ScaledBesselK | LogReducedBesselK | ScaledErfc | LgammaRest | Frozen
        | Estimate | Grouped | Vanishing | Integral | Tan | Cot | Sec | Csc | Coth | Sech
        | Csch | GammaQ | Expint | ScaledExpint | HurwitzZeta | Polylog | Hyp1f1 | Hyp2f1
        | LambertW | Beta | Lbeta | Factorial | Binomial | NormalCdf | Zeta | Min | Max | If(_) => {
            Interval::UNKNOWN
        }
    }
}

/// All that is known where an order or a shape varies: a distribution function lies between 0 and 1.
fn with_varying_shapes(function: Func, arguments: &[Interval]) -> Interval {
    if !matches!(function, Func::GammaP | Func::BetaInc) {
        return Interval::UNKNOWN;
    }
    let are_positive = arguments.iter().all(|argument| argument.low() > 0.0);
    Interval::new(0.0, 1.0).defined_if(are_positive)
}

/// log Γ, which is convex on the positive axis.
fn lgamma(x: Interval) -> Interval {
    let ends = lgamma_at(x.low()).hull(lgamma_at(x.high()));
    let holds_minimum =
        x.low() <= LGAMMA_MINIMISER.next_up() && LGAMMA_MINIMISER.next_down() <= x.high();

    let range = if holds_minimum {
        ends.hull(Interval::point(LGAMMA_MINIMUM))
    } else {
        ends
    };
    range.defined_if(x.is_defined())
}

/// log Γ at one end of a range, or a bound from below at its pole and where it overflows.
fn lgamma_at(end: f64) -> Interval {
    let value = Interval::of(&value_at(Func::Lgamma, &[], end));
    if value.is_defined() {
        value
    } else if end > LGAMMA_MINIMISER {
        Interval::new(f64::MAX.sqrt(), INFINITY)
    } else {
        Interval::new(LGAMMA_MINIMUM, INFINITY)
    }
}
