//! The range of each function over real intervals, from where it is monotone.

use std::cmp::Ordering;

use super::{Enclosure, functions};
use crate::expr::Func;
use crate::real::{Ball, Interval, Real, WideInterval};

/// An order or shape that varies by less than this share of itself is treated as one ball.
const NARROW_SHAPE: f64 = 1e-6;
/// Where log Γ is least on the positive axis, and a bound from below on its value there.
const GAMMA_MINIMUM: (f64, f64) = (1.461_632_144_968_362, -0.121_486_290_536);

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

    fn locally(function: Func, arguments: &[Self]) -> Self {
        range(function, arguments)
            .defined_if(arguments.iter().all(|argument| argument.is_defined()))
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

/// The orders or shapes among `arguments` as balls, unless one of them varies.
pub(super) fn fixed_shapes(arguments: impl Iterator<Item = Interval>) -> Option<Vec<Ball>> {
    let is_narrow =
        |shape: Interval| shape.is_bounded() && shape.radius() <= NARROW_SHAPE * shape.magnitude();
    arguments
        .map(|shape| is_narrow(shape).then(|| shape.to_ball()))
        .collect()
}

/// A function's value at one place.
pub(super) fn value_at(function: Func, shapes: &[Ball], x: f64) -> Ball {
    let x = Ball::exact(x);
    function.value(&shapes.iter().chain([&x]).collect::<Vec<_>>())
}

/// A monotone function of its last argument.
struct Monotone<'a> {
    function: Func,
    shapes: &'a [Ball],
    /// Its limits at the lower and upper ends of its domain, which stand in for a value that cannot be computed.
    limits: [f64; 2],
}

impl Monotone<'_> {
    fn over(&self, x: Interval) -> Interval {
        let whole = Interval::new(
            self.limits[0].min(self.limits[1]),
            self.limits[0].max(self.limits[1]),
        );
        let at = |place: f64| {
            let value = Interval::of(&value_at(self.function, self.shapes, place));
            if value.is_defined() { value } else { whole }
        };

        let [least, greatest] = if self.limits[0] < self.limits[1] {
            [x.low(), x.high()]
        } else {
            [x.high(), x.low()]
        };
        Interval::new(at(least).low(), at(greatest).high())
            .clamped(whole.low(), whole.high())
            .defined_if(x.is_defined())
    }
}

fn range(function: Func, arguments: &[Interval]) -> Interval {
    const INFINITY: f64 = f64::INFINITY;

    let (&x, shapes) = arguments.split_last().unwrap_or((&Interval::UNKNOWN, &[]));
    let Some(shapes) = fixed_shapes(shapes.iter().copied()) else {
        return match function {
            Func::GammaP | Func::BetaInc => Interval::new(0.0, 1.0)
                .defined_if(arguments.iter().all(|argument| argument.low() > 0.0)),
            _ => Interval::UNKNOWN,
        };
    };
    let monotone = |x: Interval, limits: [f64; 2]| {
        Monotone {
            function,
            shapes: &shapes,
            limits,
        }
        .over(x)
    };
    let positive = x.restricted(0.0, INFINITY).defined_if(x.low() > 0.0);
    let unit = x.restricted(-1.0, 1.0);
    let is_even_order = shapes
        .first()
        .and_then(Real::integer)
        .is_some_and(|order| order % 2 == 0);

    match function {
        Func::Log => x.ln(),
        Func::Sqrt => x.sqrt(),
        Func::Expm1 => x.mapped(f64::exp_m1).clamped(-1.0, INFINITY),
        Func::Log1p => x
            .restricted(-1.0, INFINITY)
            .mapped(f64::ln_1p)
            .defined_if(x.low() > -1.0),
        Func::Sin => x.sin(),
        Func::Cos => x.cos(),
        Func::Sinh => x.mapped(f64::sinh),
        Func::Cosh => x.abs().mapped(f64::cosh).clamped(1.0, INFINITY),
        Func::Tanh => x.mapped(f64::tanh).clamped(-1.0, 1.0),
        Func::Asin => unit.mapped(f64::asin),
        Func::Acos => (-unit).mapped(|negated| (-negated).acos()),
        Func::Atan => x.mapped(f64::atan),
        Func::Asinh => monotone(x, [-INFINITY, INFINITY]),
        Func::Acosh => monotone(x.restricted(1.0, INFINITY), [0.0, INFINITY]),
        Func::Atanh => monotone(unit, [-INFINITY, INFINITY]).defined_if(x.magnitude() < 1.0),
        Func::Erf => monotone(x, [-1.0, 1.0]),
        Func::Erfc => monotone(x, [2.0, 0.0]),
        Func::LogErfc => monotone(x, [std::f64::consts::LN_2.next_up(), -INFINITY]),
        Func::GammaP => monotone(x.restricted(0.0, INFINITY), [0.0, 1.0]),
        Func::BetaInc => monotone(x.restricted(0.0, 1.0), [0.0, 1.0]),
        Func::Lgamma | Func::Polygamma if x.low() < 0.0 => {
            functions::by_recurrence(function, arguments)
        }
        Func::Lgamma => lgamma(positive),
        Func::Polygamma if shapes[0].mid() == 0.0 => monotone(positive, [-INFINITY, INFINITY]),
        Func::Polygamma | Func::PolygammaRest if x.low() >= 0.0 => monotone(
            positive,
            [if is_even_order { -INFINITY } else { INFINITY }, 0.0],
        ),
        Func::ZetaDerivative if x.low() >= 1.0 => {
            monotone(x, [if is_even_order { INFINITY } else { -INFINITY }, 0.0])
                .defined_if(x.low() > 1.0)
        }
        Func::LogBesselK => monotone(positive, [INFINITY, -INFINITY]),
        Func::LogBesselI if shapes[0].mid() == 0.0 => monotone(x.abs(), [0.0, INFINITY]),
        Func::LogBesselI if shapes[0].mid() > 0.0 => monotone(positive, [-INFINITY, INFINITY]),
        _ => Interval::UNKNOWN,
    }
}

/// log Γ, which is convex on the positive axis.
fn lgamma(x: Interval) -> Interval {
    let (place, least) = GAMMA_MINIMUM;
    let at = |end: f64| match Interval::of(&value_at(Func::Lgamma, &[], end)) {
        value if value.is_defined() => value,
        _ => Interval::new(
            if end > place { f64::MAX.sqrt() } else { least },
            f64::INFINITY,
        ),
    };

    let ends = at(x.low()).hull(at(x.high()));
    let holds_minimum = x.low() <= place.next_up() && place.next_down() <= x.high();
    (if holds_minimum {
        ends.hull(Interval::point(least))
    } else {
        ends
    })
    .defined_if(x.is_defined())
}
