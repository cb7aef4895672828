//! Modified Bessel functions of any real order, as a logarithmic scale and a factor so that they need not overflow.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, LOG2_E, PI};

use super::gamma::{is_gamma_negative, lgamma};
use super::series::{LEAST_LOG2_ERROR, add_asymptotic, is_stopped_at, ratio_series};
use crate::budget;
use crate::real::Real;

/// The smallest term of Hankel's expansion is about exp(−2x), so each bit needs (log 2)/2 of x. This is a little more.
const ARGUMENT_PER_BIT: f64 = 0.4;

/// The trapezoidal rule for K aims at an error exp(this) times smaller than the working precision's.
const LOG_MARGIN: f64 = 8.0;
/// It stops at a term this many bits below the last place. The later ones fall doubly exponentially.
const GUARD_BITS: f64 = 8.0;
/// On the strip |Im t| < 1, its integrand grows by a factor of less than exp(this × (x + ν)).
const GROWTH_ON_STRIP: f64 = 0.7;
/// An order or an argument that needs more nodes than this is not served.
const MAX_NODES: u32 = 50_000;
/// The work of one node, in steps of arithmetic.
const STEPS_PER_NODE: usize = 40;

/// The number `exp(log_scale) × factor`.
pub(crate) struct Scaled<R> {
    log_scale: R,
    factor: R,
}

impl<R: Real> Scaled<R> {
    pub(crate) fn value(self) -> R {
        self.log_scale.exp() * self.factor
    }

    pub(crate) fn ln(self) -> R {
        self.log_scale + self.factor.ln()
    }
}

/// Whether Hankel's expansion reaches full precision. Beyond ν²/2 its terms fall from the first.
pub(super) fn is_asymptotic<R: Real>(order: &R, x: &R) -> bool {
    x.mid() > ARGUMENT_PER_BIT * R::bits() as f64 + order.mid().powi(2) / 2.0
}

/// Hankel's expansion Σₖ aₖ(ν) `step`ᵏ, where `step` is −1/x for I and 1/x for K (DLMF 10.40.1 and 10.40.2). Here a₀ =
/// 1, and aₖ = aₖ₋₁ (ν² − (k − 1/2)²)/(2k).
fn hankel<R: Real>(order: &R, step: R) -> R {
    let square = order.square();
    let mut term = R::exact(1.0);
    let terms = (1..2 * R::bits()).map(|k| {
        let k = k as f64;
        term = term.clone() * &step * (square.clone() - (k - 0.5) * (k - 0.5)) / (2.0 * k);
        term.clone()
    });
    add_asymptotic(R::exact(1.0), terms)
}

/// I_ν(x). A negative x needs a whole order.
pub(crate) fn bessel_i<R: Real>(order: &R, x: &R) -> Scaled<R> {
    let Some(whole) = order.integer() else {
        return bessel_i_unreflected(order, x);
    };

    // I₋ₙ(x) = Iₙ(x), and Iₙ(−x) = (−1)ⁿ Iₙ(x).
    let mut value = bessel_i_unreflected(&order.abs(), &x.abs());
    if x.mid_sign().is_lt() {
        value.factor = value.factor * if whole % 2 == 0 { 1.0 } else { -1.0 };
    }
    value
}

/// I_ν(x) exp(−|x|).
pub(crate) fn scaled_bessel_i<R: Real>(order: &R, x: &R) -> R {
    let Scaled { log_scale, factor } = bessel_i(order, x);
    // Far out the scale is |x| itself, and subtracting it would only double its radius.
    if is_asymptotic(order, &x.abs()) {
        factor
    } else {
        (log_scale - x.abs()).exp() * factor
    }
}

/// I_ν(x) for x ≥ 0, where ν is not a negative whole number.
fn bessel_i_unreflected<R: Real>(order: &R, x: &R) -> Scaled<R> {
    if is_asymptotic(order, x) {
        // The expansion leaves out a part of relative size exp(−2x).
        let log2_left_out = (-2.0 * LOG2_E * x.mid()).max(LEAST_LOG2_ERROR);
        let series = hankel(order, x.recip() * -1.0).widened(log2_left_out);
        return Scaled {
            log_scale: x.clone(),
            factor: series / (R::pi() * x * 2.0).sqrt(),
        };
    }

    // The power series (x/2)^ν/Γ(ν + 1) · Σₖ (x/2)²ᵏ/(k! (ν + 1)…(ν + k)), DLMF 10.25.2.
    let half = x.clone() * 0.5;
    let square = half.square();
    let series = ratio_series(0.0, |k| square.clone() / ((order.clone() + k) * k));

    let next = order.clone() + 1.0;
    if x.is_zero() || order.is_zero() {
        return Scaled {
            log_scale: -lgamma(&next),
            factor: series * half.power(order),
        };
    }
    Scaled {
        log_scale: half.ln() * order - lgamma(&next),
        factor: series * if is_gamma_negative(&next) { -1.0 } else { 1.0 },
    }
}

/// K_ν(x), for x > 0.
pub(crate) fn bessel_k<R: Real>(order: &R, x: &R) -> Scaled<R> {
    Scaled {
        log_scale: -x.clone(),
        factor: scaled_bessel_k(order, x),
    }
}

/// K_ν(x) exp(x), for x > 0: √(π/(2x)) times Hankel's expansion far out, and otherwise by quadrature.
pub(crate) fn scaled_bessel_k<R: Real>(order: &R, x: &R) -> R {
    if is_asymptotic(order, x) {
        hankel(order, x.recip() * 1.0) * (R::pi() / x * 0.5).sqrt()
    } else if x.sign() == Some(Ordering::Greater) {
        scaled_k_by_trapezoids(&order.abs(), x).unwrap_or_else(R::invalid)
    } else {
        R::invalid()
    }
}

/// exp(x) K_ν(x) = ∫₀^∞ exp(−x (cosh t − 1)) cosh νt dt (DLMF 10.32.9), by the trapezoidal rule.
///
/// The integrand is even and analytic on the strip |Im t| < 1, so the rule's error is about exp(−2π/step) times its
/// size there (Trefethen and Weideman, 2014).
fn scaled_k_by_trapezoids<R: Real>(order: &R, x: &R) -> Option<R> {
    // A power of two makes every node exact.
    let log_accuracy = R::bits() as f64 * LN_2 + LOG_MARGIN;
    let longest_step = 2.0 * PI / (log_accuracy + GROWTH_ON_STRIP * (x.mid() + order.mid()));
    let step = longest_step.log2().floor().exp2();

    let mut sum = R::exact(0.5);
    for k in 1..MAX_NODES {
        budget::spend(STEPS_PER_NODE);
        if is_stopped_at(k) {
            break;
        }
        let t = R::exact(f64::from(k) * step);

        // cosh t − 1 = (eᵗ − 1)²/(2eᵗ), which does not cancel for small t.
        let rise = t.exp_m1();
        let decay = x.clone() * rise.square() / (rise + 1.0) * 0.5;
        let angle = order.clone() * t;
        let term = ((angle.clone() - &decay).exp() + (-angle - decay).exp()) * 0.5;
        sum = sum + &term;

        let log2_last_place = sum.log2_size() - R::bits() as f64;
        if !sum.is_valid() || term.log2_bound() < log2_last_place - GUARD_BITS {
            return Some(sum.widened(log2_last_place) * step);
        }
    }
    None
}
