//! The exponential integral and the upper incomplete gamma function, on any enclosure.

use super::elementary::{LARGE, abs, is_positive, log};
use super::gamma::{gamma, lgamma};
use super::incomplete::gamma_p;
use super::majorant::{Margins, fraction, is_narrow};
use crate::expr::Func;
use crate::tape::enclosure::traits::Enclosure;

/// An order this close to 1 is bounded as E₁ is, by a logarithm.
const NEARLY_FIRST: f64 = 1e-6;

/// Q(a, x): with its exponential decay apart past the bulk, and otherwise as 1 − P.
pub(super) fn gamma_q<E: Enclosure>(a: E, x: E) -> E {
    if E::IS_REAL && !x.is_wide() && !a.is_wide() {
        return E::locally(Func::GammaQ, &[a, x]);
    }

    let one = E::number(1.0);
    if (x - a).real_part().low() > 1.0 && is_positive(a) {
        (a * log(x) - x - lgamma(a)).exp() * scaled_expint(one - a, x)
    } else if E::IS_REAL && !a.is_wide() {
        E::locally(Func::GammaQ, &[a, x])
    } else {
        one - gamma_p(a, x)
    }
}

/// Eₙ(x) exp(x).
pub(super) fn scaled_expint<E: Enclosure>(order: E, x: E) -> E {
    if E::IS_REAL && is_positive(x) && (x.is_wide() || order.is_wide()) {
        // It is 1/(x + θ), where θ lies between n − 1 and n for n ≥ 0 (DLMF 8.19.21), and else between n and 0.
        let shift = if order.real_part().low() >= 0.0 {
            order - fraction()
        } else {
            order * fraction() - fraction()
        };
        if (x + shift).real_part().low() >= LARGE {
            return (x + shift).recip();
        }
        if x.real_part().is_bounded() && is_narrow(order.real_part()) {
            return from_zero(order, x);
        }
    }
    E::locally(Func::ScaledExpint, &[order, x])
}

/// Eₙ(x) exp(x) on a bounded real stretch that may reach zero.
fn from_zero<E: Enclosure>(order: E, x: E) -> E {
    let shape = E::number(1.0) - order;
    let shapes = shape.real_part();
    if shapes.low() > NEARLY_FIRST {
        let upper = gamma(shape) * E::locally(Func::GammaQ, &[shape, x]);
        return (x - shape * log(x)).exp() * upper;
    }
    if shapes.high() < -NEARLY_FIRST {
        return E::locally(Func::ScaledExpint, &[order, x]);
    }

    // The integral is cut where xt reaches the end of the stretch, and before that exp(−xt) is between its end values.
    let end = E::number(x.real_part().high());
    let length = abs(log(end) - log(x));
    let beyond = E::locally(Func::ScaledExpint, &[order, end]) * (shape * length - end).exp();
    let before = length * (shape * length * fraction() - end * fraction()).exp();
    (beyond + before) * x.exp()
}

/// Eₙ(x) exp(x) is the Laplace transform of (1 + t)⁻ⁿ, which is greatest for the least real part of n.
pub(super) fn majorant<E: Enclosure>(order: E, x: E, margins: Margins) -> E {
    scaled_expint(
        order - E::number(margins.slack),
        x - E::number(margins.reach),
    )
}
