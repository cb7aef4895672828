//! Hurwitz's zeta function and the polylogarithm, on any enclosure.

use super::elementary::{SMALL, abs, is_positive, log, real_power, smooth};
use super::gamma::{gamma, lgamma};
use super::majorant::{Margins, fraction, gamma_swing, is_narrow};
use crate::expr::Func;
use crate::real::Interval;
use crate::tape::enclosure::traits::Enclosure;

/// Near 1, a polylogarithm whose order is within this of 1 is bounded by the one of an order less by twice this.
const NEARLY_FIRST: f64 = 1.0 / 128.0;

/// ζ(s, a). Far out it is its integral and part of its first term, and near zero that term stands apart.
pub(super) fn hurwitz_zeta<E: Enclosure>(s: E, a: E) -> E {
    let one = E::number(1.0);
    if !(E::IS_REAL && (a.is_wide() || s.is_wide()) && is_positive(a) && is_positive(s)) {
        return E::locally(Func::HurwitzZeta, &[s, a]);
    }

    let first = (-s * log(a)).exp();
    if !s.is_wide() && a.real_part().low() >= 1.0 {
        first * (a * (s - one).recip() + fraction())
    } else if !s.is_wide() {
        first + E::locally(Func::HurwitzZeta, &[s, a + one])
    } else if is_positive(s - one) {
        first * (one + a * (s - one).recip() * fraction())
    } else {
        E::locally(Func::HurwitzZeta, &[s, a])
    }
}

/// The coefficients of ζ(s, a) in a are ±(s)ₖ ζ(s + k, a)/k!, and from the second on they alternate if s > −1.
pub(super) fn zeta_majorant<E: Enclosure>(s: E, a: E, margins: Margins) -> Option<E> {
    let slack = E::number(margins.slack);
    let reach = E::number(margins.reach);
    let least = s - slack;
    if margins.slack == 0.0 {
        let orders = s.real_part();
        let sign = E::number(if orders.high() < 0.0 { -1.0 } else { 1.0 });
        let is_served = orders.low() > -1.0 && orders.sign().is_some();
        return is_served.then(|| sign * hurwitz_zeta(s, a - reach));
    }
    if least.real_part().low() <= 1.0 {
        return None;
    }

    // A longer reach makes up for the greatest (s)ₖ, and a factor for a first term that rises with s.
    let longer = reach * (s + slack) * least.recip();
    let of_first_term = E::number(1.0) + real_power(a, -slack - slack);
    Some(of_first_term * hurwitz_zeta(least, a - longer))
}

/// Liₛ(x).
pub(super) fn polylog<E: Enclosure>(s: E, x: E) -> E {
    let at_an_end = if x.modulus().high() <= SMALL && (x.is_wide() || x.sign().is_none()) {
        Some(near_zero(s, x))
    } else if !E::IS_REAL || !is_narrow(s.real_part()) {
        None
    } else if is_positive(x) {
        near_one(s, x)
    } else {
        far_left(s, x)
    };
    at_an_end.unwrap_or_else(|| E::locally(Func::Polylog, &[s, x]))
}

/// The first term, and the rest as x² times what that factor is at most.
fn near_zero<E: Enclosure>(s: E, x: E) -> E {
    let edge = Interval::point(SMALL);
    let least_order = Interval::point(s.real_part().low());
    let rest = (Interval::locally(Func::Polylog, &[least_order, edge]) - edge) / edge.square();
    x * (E::number(1.0) + x * E::constant((rest * Interval::within(1.0)).into()))
}

/// For s < 1 the sum is within its greatest term of its integral Γ(1 − s) μˢ⁻¹, where x = exp(−μ).
fn near_one<E: Enclosure>(s: E, x: E) -> Option<E> {
    let one = E::number(1.0);
    let gap = one - x;
    let orders = s.real_part();
    let is_near = gap.is_wide() && is_positive(gap) && gap.real_part().high() <= SMALL;
    if !is_near || orders.low() > 1.0 + NEARLY_FIRST {
        return None;
    }

    if orders.high() > 1.0 - NEARLY_FIRST {
        let least = E::locally(Func::Polylog, &[s, E::number(1.0 - SMALL)]);
        return Some(least.either(near_one(s - E::number(3.0 * NEARLY_FIRST), x)?));
    }
    let log_rate = smooth(Func::Log1p, -gap).ln_abs();
    let integral = gamma(one - s) * ((s - one) * log_rate).exp();
    let error = if orders.low() >= 0.0 {
        (one - s).recip()
    } else {
        // A term exp(−μk) k⁻ˢ is at most Γ(1 − s) μˢ.
        (one + gamma(one - s) * (s * log_rate).exp()) * E::number(2.0)
    };
    Some(integral + error * E::within(1.0))
}

/// For s > 0, −Γ(s + 1) Liₛ(−exp η) is the mean of max(η − L, 0)ˢ for a logistic L. Once η > 2s that is from a half
/// to four times ηˢ.
fn far_left<E: Enclosure>(s: E, x: E) -> Option<E> {
    let height = x.ln_abs();
    let is_far = x.is_wide() && is_positive(-x) && is_positive(height - s - s);
    (is_far && is_positive(s)).then(|| {
        let leading = (s * log(height) - lgamma(s + E::number(1.0))).exp();
        -leading * E::constant(Interval::new(0.5, 4.0).into())
    })
}

/// Inside the unit circle, that of the series. Further left, Liₛ(x) = x/Γ(s) · ∫ uˢ⁻¹/(eᵘ − x) du has positive
/// coefficients but for its value.
pub(super) fn polylog_majorant<E: Enclosure>(s: E, x: E, margins: Margins) -> Option<E> {
    let slack = E::number(margins.slack);
    let reach = E::number(margins.reach);
    let least = s - slack;
    let places = x.real_part();
    if places.high() >= 0.0 || (!is_positive(least) && places.low() > -1.0) {
        return Some(polylog(least, abs(x) + reach));
    }
    if !is_positive(least) {
        return None;
    }

    let of_order = |order: E| {
        let at_x = polylog(order, x);
        if margins.reach == 0.0 {
            -at_x
        } else {
            polylog(order, x + reach) - at_x - at_x
        }
    };
    Some(if margins.slack == 0.0 {
        of_order(s)
    } else {
        (of_order(least) + of_order(s + slack)) * gamma_swing(s, margins.slack)
    })
}
