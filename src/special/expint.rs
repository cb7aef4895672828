//! The exponential integral Eₙ(x) of any real order, and the upper incomplete gamma function Γ(a, x) = xᵃ E₁₋ₐ(x).
//!
//! No formula here treats a whole order apart, so each is smooth in the order, and can be differentiated in it.

use super::scaled::Scaled;
use super::series::{MAX_TERMS, STEPS_PER_TERM, is_stopped_at};
use super::smooth::Smooth;
use crate::budget;

/// The continued fraction takes over at the argument bits/this. It then needs about one term for each bit, and the
/// series on the other side loses a tenth of the bits.
const BITS_PER_UNIT_OF_CUT: usize = 32;

fn cut<S: Smooth>() -> f64 {
    (S::bits() / BITS_PER_UNIT_OF_CUT) as f64
}

/// Eₙ(x) = ∫₁^∞ exp(−xt) t⁻ⁿ dt, for x > 0, and for x = 0 if n > 1.
pub(crate) fn expint<S: Smooth>(order: &S, x: &S) -> S {
    if has_fraction(order, x) {
        (-x.clone()).exp() * legendre_fraction(order, x)
    } else {
        without_fraction(order, x).value()
    }
}

/// Eₙ(x) exp(x).
pub(crate) fn scaled_expint<S: Smooth>(order: &S, x: &S) -> S {
    if has_fraction(order, x) {
        legendre_fraction(order, x)
    } else {
        without_fraction(order, x).times_exp(x.clone()).value()
    }
}

/// Q(a, x) = Γ(a, x)/Γ(a), for a > 0 and x ≥ 0. It is 1 − P wherever P is not close to 1.
pub(crate) fn gamma_q<S: Smooth>(a: &S, x: &S) -> S {
    if !a.is_positive() {
        return S::invalid();
    }

    // For a small shape, P is about xᵃ.
    let is_lower_tail_small = if a.mid() >= 1.0 {
        x.mid() < a.mid() + 1.0
    } else {
        x.vanishes() || a.mid() * x.log2_magnitude() < -1.0
    };
    if is_lower_tail_small {
        return -a.gamma_p(x.number()) + 1.0;
    }
    let front = Scaled::reciprocal_gamma(a).times_exp(x.ln() * a - x);
    front.value() * scaled_expint(&(-a.clone() + 1.0), x)
}

/// Whether the continued fraction converges quickly, and without cancelling.
fn has_fraction<S: Smooth>(order: &S, x: &S) -> bool {
    let is_past_bulk = x.mid() >= cut::<S>().max(2.0 - order.mid());
    x.is_positive() && (is_past_bulk || order.mid() > S::bits() as f64)
}

fn without_fraction<S: Smooth>(order: &S, x: &S) -> Scaled<S> {
    let shape = -order.clone() + 1.0;
    if x.vanishes() && (-shape.clone()).is_positive() {
        Scaled::plain(-shape.recip())
    } else if !(x.is_positive() && order.is_valid()) {
        Scaled::plain(S::invalid())
    } else if shape.mid() >= 1.0 {
        let log_complete = shape.lgamma() - x.ln() * &shape;
        Scaled::new(log_complete, -shape.gamma_p(x.number()) + 1.0)
    } else {
        Scaled::plain(up_to_cut(order, x))
    }
}

/// exp(x) Eₙ(x) = 1/(x + n − 1·n/(x + n + 2 − 2(n + 1)/(x + n + 4 − …))), the even part of DLMF 8.19.17.
///
/// It is summed as the series of differences between its convergents (Gautschi, 1979).
fn legendre_fraction<S: Smooth>(order: &S, x: &S) -> S {
    let first = x.clone() + order;
    let mut denominator = first.clone();
    let mut term = first.recip();
    let mut sum = term.clone();

    for k in 1..MAX_TERMS {
        budget::spend(STEPS_PER_TERM);
        let level = f64::from(k);
        let carried = (order.clone() + (level - 1.0)) * level / denominator;
        denominator = first.clone() + 2.0 * level - &carried;
        term = term * carried / &denominator;
        sum = sum + &term;
        if !sum.is_valid() || is_stopped_at(k) {
            break;
        }

        // The terms fall like exp(−4√(kx)) or k⁻ⁿ, so all the rest are less than k times the last.
        let rest = term.clone() * (level + 1.0);
        if rest.is_negligible_in(&sum) {
            return sum.give_or_take(&rest);
        }
    }
    S::invalid()
}

/// Eₙ(x) below the cut c. With a = 1 − n, it is (c/x)ᵃ Eₙ(c) + x⁻ᵃ ∫ tᵃ⁻¹ exp(−t) dt from x to c, and the integral is
/// taken term by term.
fn up_to_cut<S: Smooth>(order: &S, x: &S) -> S {
    let cut = S::exact(cut::<S>());
    let shape = S::exact(1.0) - order;
    let log_ratio = cut.ln() - x.ln();

    // These two are (−t)ᵏ (t/x)ᵃ/k!, at the ends t = c and t = x.
    let mut at_cut = (log_ratio.clone() * &shape).exp();
    let mut at_x = S::exact(1.0);
    let mut sum = at_cut.clone() * (-cut.clone()).exp() * legendre_fraction(order, &cut);

    for k in 0..MAX_TERMS {
        budget::spend(STEPS_PER_TERM);
        let next = f64::from(k + 1);
        let exponent = shape.clone() + f64::from(k);
        let log_growth = exponent.clone() * &log_ratio;
        let term = if log_growth.mid().abs() < 1.0 {
            log_growth.exprel() * &log_ratio * &at_x
        } else {
            (at_cut.clone() - &at_x) / exponent
        };
        sum = sum + &term;
        if !sum.is_valid() {
            break;
        }

        // Each term is at most c/(k + 1) times the one before.
        if next > 2.0 * cut.mid() && term.is_negligible_in(&sum) {
            return sum.give_or_take(&term);
        }
        at_cut = at_cut * &cut / -next;
        at_x = at_x * x / -next;
    }
    S::invalid()
}
