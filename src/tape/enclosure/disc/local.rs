//! Functions of a disc that does not vary much: the tangent at its centre, and a bound on what that leaves out.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::affine::{Disc, PLAIN_LOG, exp_remainder};
use super::orders::bessel_derivative;
use crate::expr::{Expr, Func, Name};
use crate::real::{Ball, Interval, Real, WideInterval};
use crate::tape::enclosure::functions::{beyond_tangent, has_majorant};
use crate::tape::enclosure::range::{fixed_shapes, value_at};
use crate::tape::enclosure::traits::Enclosure;
use crate::tape::program::Tape;

/// `function` of `arguments`, unless an order or a shape varies, or there is no rule.
pub(super) fn apply(function: Func, arguments: &[Disc]) -> Option<Disc> {
    use Func::*;

    let (x, shapes) = arguments.split_last()?;
    let shapes = fixed_shapes(shapes.iter().map(|shape| shape.range()))?;
    let x = x.flattened();
    if !x.is_known() {
        return None;
    }

    let centre = Ball::exact(x.centre);
    match function {
        _ if has_majorant(function) => by_majorant(function, &shapes, x),
        Sin => Some(wave(x, centre.sin(), centre.cos())),
        Cos => Some(wave(x, centre.cos(), -centre.sin())),
        Cosh => Some((x.exp() + (-x).exp()) * Disc::number(0.5)),
        Tanh => Some(by_derivative(Sinh, &[], x) * Disc::apply(Cosh, &[x]).recip()),
        LogErfc => Some(by_derivative(Erfc, &[], x).ln_abs()),
        Expm1 | Log1p | Sinh | Asin | Acos | Atan | Asinh | Acosh | Atanh | Erf | Erfc | GammaP
        | BetaInc => Some(by_derivative(function, &shapes, x)),
        Lgamma | Polygamma => by_left_end(function, &shapes, x, 0.0),
        ZetaDerivative => by_left_end(function, &shapes, x, 1.0),
        LogBesselI | LogBesselK => log_bessel(function, shapes[0], x),
        Derivative(own) => match own.function() {
            GammaP | BetaInc => Some(by_derivative(function, &shapes, x)),
            _ => bessel_derivative(function, *shapes.first()?, x),
        },

        // The first two come here only from a disc that may hold their branch point. The last has no rule.
        Log | Sqrt | PolygammaRest => None,
        // These never come here: the shared rules write them in others.
        Exp | LogAbs | Power | Abs | Sign | Gamma | LogRising | BesselI | BesselK
        | ScaledBesselI | ScaledBesselK | LogReducedBesselK | ScaledErfc | LgammaRest | Frozen
        | Estimate | Grouped | Vanishing | Integral | Tan | Cot | Sec | Csc | Coth | Sech
        | Csch | GammaQ | Expint | ScaledExpint | HurwitzZeta | Polylog | Hyp1f1 | Hyp2f1
        | LambertW | Beta | Lbeta | Factorial | Binomial | NormalCdf | Zeta | Min | Max | If(_) => {
            None
        }
    }
}

/// f(x) for a flattened disc, from f and f′ at its centre, and a bound on what those leave out.
fn tangent(x: Disc, value: Ball, slope: Ball, remainder: f64) -> Disc {
    let rounding = value.radius() + slope.radius() * x.spread();
    let radius = rounding + slope.mid().abs() * x.radius + remainder;
    Disc::plain(value.mid(), slope.mid() * x.slope, radius).rounded()
}

/// The sine or the cosine, given with its derivative at the centre. No derivative there is more than 1.
fn wave(x: Disc, value: Ball, slope: Ball) -> Disc {
    let spread = x.spread();
    if spread > PLAIN_LOG {
        return Disc::exp_between(0.0, spread);
    }
    tangent(x, value, slope, exp_remainder(spread))
}

/// A function with an elementary derivative, which is enclosed on the argument's disc and integrated.
fn by_derivative(function: Func, shapes: &[Ball], x: Disc) -> Disc {
    let constant = |shape: &Ball| Disc::constant(WideInterval::of(shape));
    let around_x = Disc::line(x.centre, x.spread());
    let inputs: Vec<Disc> = shapes.iter().map(constant).chain([around_x]).collect();
    let derivative = derivative_tape(function).enclose(&inputs)[0].flattened();

    let value = value_at(function, shapes, x.centre);
    let remainder = (derivative.slope.abs() / 2.0 + derivative.radius) * x.spread();
    tangent(x, value, Ball::exact(derivative.centre), remainder)
}

/// A function, or a derivative of one in its shapes, whose Taylor coefficients have a majorant.
fn by_majorant(function: Func, shapes: &[Ball], x: Disc) -> Option<Disc> {
    let value = value_at(function, shapes, x.centre);
    if x.spread() == 0.0 {
        return Some(Disc::constant(WideInterval::of(&value)));
    }

    let point: Vec<Ball> = shapes
        .iter()
        .copied()
        .chain([Ball::exact(x.centre)])
        .collect();
    let ranges: Vec<Interval> = point.iter().map(Interval::of).collect();
    let remainder = beyond_tangent(function, &ranges, x.spread())?;
    let slope = derivative_tape(function).eval(&point)[0];
    (value.is_valid() && slope.is_valid()).then(|| tangent(x, value, slope, remainder))
}

/// The derivative of `function` in its last argument, from its record. Each function's is compiled once.
fn derivative_tape(function: Func) -> Arc<Tape> {
    static TAPES: LazyLock<Mutex<FxHashMap<Func, Arc<Tape>>>> = LazyLock::new(Mutex::default);

    let compile = || {
        let name = |index: usize| Name::from(format!("#{index}"));
        let names: Vec<Name> = (0..function.arity()).map(name).collect();
        let arguments: Vec<Expr> = names.iter().map(|name| Expr::symbol(name)).collect();
        Arc::new(Tape::compile(&[function.derivative(&arguments)], &names))
    };
    let mut tapes = TAPES.lock().unwrap_or_else(PoisonError::into_inner);
    tapes.entry(function).or_insert_with(compile).clone()
}

/// log Γ, a polygamma function or a derivative of ζ, right of its last `pole`. Its second derivative is the Laplace
/// transform of a function of one sign, and so is greatest in modulus at the disc's left end.
fn by_left_end(function: Func, shapes: &[Ball], x: Disc, pole: f64) -> Option<Disc> {
    let left_end = (x.centre - x.spread()).next_down();
    if left_end <= pole {
        return None;
    }

    let derivative = |order: f64, place: f64| match shapes {
        [own_order] => value_at(function, &[Ball::exact(own_order.mid() + order)], place),
        _ => value_at(Func::Polygamma, &[Ball::exact(order - 1.0)], place),
    };
    let greatest_second = Interval::of(&derivative(2.0, left_end)).magnitude();
    let remainder = greatest_second * x.spread().powi(2) / 2.0;

    let value = value_at(function, shapes, x.centre);
    Some(tangent(x, value, derivative(1.0, x.centre), remainder))
}

/// log I_ν or log K_ν, right of zero. Apart from ±ν/x, the derivative is a sum of like-signed poles on the imaginary
/// axis, so its size at the centre bounds all the higher ones.
fn log_bessel(function: Func, order: Ball, x: Disc) -> Option<Disc> {
    let is_first_kind = function == Func::LogBesselI;
    let spread = x.spread() / x.centre;
    // Below the order −1, I has zeros off the imaginary axis.
    if !(0.0..1.0).contains(&spread) || (is_first_kind && order.mid() <= -1.0) {
        return None;
    }

    let value = value_at(function, &[order], x.centre);
    let ratio_to_next = (value_at(function, &[order + 1.0], x.centre) - value).exp();
    let of_power = order / x.centre;
    let slope = if is_first_kind {
        of_power + ratio_to_next
    } else {
        of_power - ratio_to_next
    };

    let weight = Interval::of(&(of_power.abs() + ratio_to_next)).magnitude();
    let remainder = weight * x.centre * spread * spread / (2.0 * (1.0 - spread));
    Some(tangent(x, value, slope, remainder))
}
