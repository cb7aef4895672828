//! Majorants, from which come the bounds on derivatives in shapes, and on what a tangent line leaves out.
//!
//! A *majorant* of f at a real x is a power series in a *reach* h ≥ 0 whose coefficients are at least the moduli of
//! the Taylor coefficients of f there. It holds for all complex shapes within a *slack* of the real ones, so Cauchy's
//! estimate makes it a majorant of each derivative in the shapes too. Most are the function itself, at other shapes.

use super::elementary::{log, rounded};
use super::{confluent, expint, gauss, lerch};
use crate::expr::Func;
use crate::real::Interval;
use crate::tape::enclosure::range::fixed_shapes;
use crate::tape::enclosure::traits::Enclosure;

/// A slack changes the power at which a function grows by about as much, and a bound by its reciprocal for each order.
const MAX_SLACK: f64 = 1.0 / 32.0;
/// The slack is at most this share of a shape's distance from where the function, or its majorant, changes character.
const SHARE_OF_MARGIN: f64 = 1.0 / 8.0;

/// How far from real shapes and a real argument a majorant is to hold.
#[derive(Clone, Copy)]
pub(super) struct Margins {
    pub slack: f64,
    pub reach: f64,
    /// The greatest reach at which the same majorant is wanted. The choice among majorants goes by this.
    pub greatest_reach: f64,
}

/// Whether the rules of this file serve `call`, which may be a derivative.
pub(in crate::tape::enclosure) fn has_majorant(call: Func) -> bool {
    use Func::*;
    matches!(
        call.split().0,
        ScaledExpint | HurwitzZeta | Polylog | Hyp1f1 | Hyp2f1 | LambertW
    )
}

/// A bound on what the tangent to `call` at the point `arguments` leaves out, within `radius` of it.
///
/// That is the majorant's terms from the second on, and its second difference has at least half of each.
pub(in crate::tape::enclosure) fn beyond_tangent(
    call: Func,
    arguments: &[Interval],
    radius: f64,
) -> Option<f64> {
    let at = |share: f64| majorant(call, arguments, share * radius, radius);
    let half_way = at(0.5)?;
    let difference = (at(1.0)? - half_way) - (half_way - at(0.0)?);
    (difference.is_defined() && difference.is_bounded()).then(|| 2.0 * difference.magnitude())
}

/// A majorant of `call` at this `reach`, on a real enclosure. If no derivative in a shape is taken, it need only hold
/// from the second order on.
fn majorant<E: Enclosure>(
    call: Func,
    arguments: &[E],
    reach: f64,
    greatest_reach: f64,
) -> Option<E> {
    let (function, index) = call.split();
    let (&x, shapes) = arguments.split_last()?;
    let slack = if index.order() == 0 {
        0.0
    } else {
        slack(function, shapes)
    };
    let margins = Margins {
        slack,
        reach,
        greatest_reach,
    };

    let bound = match (function, shapes) {
        (Func::ScaledExpint, &[order]) => expint::majorant(order, x, margins),
        (Func::HurwitzZeta, &[s]) => lerch::zeta_majorant(s, x, margins)?,
        (Func::Polylog, &[s]) => lerch::polylog_majorant(s, x, margins)?,
        (Func::Hyp1f1, &[a, b]) => confluent::majorant(a, b, x, margins),
        (Func::Hyp2f1, &[a, b, c]) => gauss::majorant(a, b, c, x, margins),
        // W is a Bernstein function, so its coefficients alternate.
        (Func::LambertW, []) => -E::apply(function, &[x - E::number(reach)]),
        _ => return None,
    };

    let factors = index.0.iter().flat_map(|count| 1..=*count);
    let cauchy: f64 = factors.map(|k| f64::from(k) / slack).product();
    Some(bound * rounded(cauchy))
}

/// A derivative in the shapes, on any enclosure.
pub(super) fn derivative<E: Enclosure>(call: Func, arguments: &[E]) -> E {
    let is_point = |own: &E| !own.is_wide() && is_narrow(own.real_part());
    if !E::IS_REAL || arguments.iter().all(is_point) {
        return E::locally(call, arguments);
    }
    match majorant(call, arguments, 0.0, 0.0) {
        Some(bound) => bound * E::within(1.0),
        None => E::locally(call, arguments),
    }
}

pub(super) fn is_narrow(range: Interval) -> bool {
    fixed_shapes([range].into_iter()).is_some()
}

/// A power of two, so that adding it is mostly exact.
fn slack<E: Enclosure>(function: Func, shapes: &[E]) -> f64 {
    let edge = if function == Func::HurwitzZeta {
        1.0
    } else {
        0.0
    };
    let margins = shapes.iter().map(|shape| shape.real_part().low() - edge);
    let least = margins
        .filter(|own| *own > f64::EPSILON.sqrt())
        .fold(1.0, f64::min);
    (least * SHARE_OF_MARGIN)
        .log2()
        .floor()
        .exp2()
        .min(MAX_SLACK)
}

/// A bound on the ratio of |Γ| at any two places within `radius` of a real `z`, which is greater than that.
pub(super) fn gamma_swing<E: Enclosure>(z: E, radius: f64) -> E {
    if radius == 0.0 {
        return E::number(1.0);
    }
    // Right of zero, |ψ(z)| < 1/|z| + log(2 + |z|) + 2.
    let two = E::number(2.0);
    let digamma = (z - E::number(radius)).recip() + log(z + two) + two;
    (digamma * E::number(2.0 * radius)).exp()
}

/// Any function with values from 0 to 1.
pub(super) fn fraction<E: Enclosure>() -> E {
    E::constant(Interval::new(0.0, 1.0).into())
}
