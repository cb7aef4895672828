//! The derivatives of the Bessel functions in their order, on a disc that does not vary much.
//!
//! A bound on a wider disc limits how far they stray from their value at the centre, by Schwarz's lemma.

use super::affine::Disc;
use crate::expr::Func;
use crate::expr::functions::JetShape;
use crate::real::{Ball, Interval, Real, WideInterval};
use crate::tape::enclosure::functions::{Bessel, BesselKind};
use crate::tape::enclosure::traits::Enclosure;

/// The wider disc has at least this share of the radius at which the functions begin to cancel.
const WIDER: f64 = 0.5;

/// `call`, a derivative of this kind of Bessel function, for a flattened disc `x` right of zero.
pub(super) fn bessel_derivative(call: Func, order: Ball, x: Disc) -> Option<Disc> {
    let (function, index) = call.split();
    let bessel = Bessel::of(function)?;
    let orders = Disc::constant(WideInterval::of(&order));

    let sharpness = 1.0 + x.centre + order.mid().abs();
    let radius = x.spread().max(WIDER * x.centre / sharpness.sqrt());
    let cancellation = cancellation(bessel.kind, order.mid(), x.centre, radius)?;
    let wider = Disc::line(x.centre, radius);
    let bound = bessel.bound(index.order() as u32, orders, wider, cancellation);

    // The ratio to the function comes from the logarithm, which neither overflows nor underflows.
    let logarithm = match bessel.kind {
        BesselKind::First => Func::LogBesselI,
        BesselKind::Second => Func::LogBesselK,
    };
    let shape = JetShape::of(index);
    let mut jet = shape.expand(logarithm, &[&order, &Ball::exact(x.centre)]);
    if !bessel.is_logarithm {
        jet = jet.offset().exp();
    }
    let at_centre = shape.derivative(&jet, index);

    let swing = bound.modulus().high() + Interval::of(&at_centre).magnitude();
    let error = at_centre.radius() + swing * (x.spread() / radius);
    let ratio = Disc::plain(at_centre.mid(), 0.0, error).rounded();
    Some(if bessel.is_logarithm {
        ratio
    } else {
        Disc::apply(function, &[orders, x]) * ratio
    })
}

/// A bound on the integral or sum of the moduli, over the modulus of the function, within `radius` of `centre`.
fn cancellation(kind: BesselKind, order: f64, centre: f64, radius: f64) -> Option<f64> {
    let left = centre - radius;
    let log_bound = match kind {
        // z^ν K_ν(z) is a product of negative powers of the 1 + z²/t² (Grosswald, 1976), so |K(z)| ≥ K(|z|). From
        // Re z to |z|, log K falls with a slope of less than 1 + (|ν| + 1)/x.
        BesselKind::Second if left > 0.0 => {
            radius.powi(2) / (2.0 * left) * (1.0 + (order.abs() + 1.0) / left)
        }

        // I_ν(z)/z^ν is a product of the 1 + z²/j², and so is at least its value at √(Re z²). From there to |z|, its
        // logarithm rises with a slope of less than 1 + 2/x.
        BesselKind::First if order > -1.0 && 2.0 * radius.powi(2) < centre.powi(2) => {
            let least = if 2.0 * radius <= centre {
                left
            } else {
                (centre.powi(2) / 2.0 - radius.powi(2)).sqrt()
            };
            radius.powi(2) / least * (1.0 + 2.0 / least)
        }
        _ => return None,
    };
    Some(log_bound.exp())
}
