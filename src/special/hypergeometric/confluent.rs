//! Kummer's function M(a, b, x) = ₁F₁(a; b; x). Sections cited are of the DLMF.

use super::{is_off_poles, later_quotients};
use crate::special::scaled::{Scaled, series};
use crate::special::series::MAX_TERMS;
use crate::special::smooth::Smooth;

/// From this argument on the power series is too long, and the expansion at infinity is tried though it may cancel.
const LONGEST_SERIES: f64 = 30_000.0;
/// The expansion's smallest term is about exp(−x), and its terms must still halve there. This much x for each bit does.
const ARGUMENT_PER_BIT: f64 = 1.5;
/// The expansion is stopped only where its terms fall by this factor or faster.
const FALLING: f64 = 0.75;

/// M(a, b, x), where b is none of 0, −1, −2, ….
pub(crate) fn hyp1f1<S: Smooth>(a: &S, b: &S, x: &S) -> S {
    if !(is_off_poles(b) && a.is_valid() && x.is_valid()) {
        return S::invalid();
    }
    let falls_from_the_start = x.mid().abs() * a.mid().abs().max(1.0) < b.mid() / 2.0;
    if falls_from_the_start || x.vanishes() {
        return power_series(a, b, x).value();
    }

    // Kummer's transformation M(a, b, x) = exp(x) M(b − a, b, −x), 13.2.39, makes the argument positive. Its
    // exponential is cancelled against the growth of M beforehand.
    let complement = b.clone() - a;
    let zero = S::exact(0.0);
    let (upper, other, log_front, log_growth) = if x.mid() < 0.0 {
        (&complement, a, x, &zero)
    } else {
        (a, &complement, &zero, x)
    };
    let size = log_growth.clone() - log_front;

    if is_far_out(upper.mid(), other.mid(), size.mid(), S::bits()) {
        let dominant = dominant_part(upper, other, &size).times_exp(log_growth.clone());
        let recessive = recessive_part(upper, other, &size).times_exp(log_front.clone());
        let sum = dominant.plus(recessive);
        if sum.factor.is_valid() || size.mid() > MAX_TERMS.into() {
            return sum.times(Scaled::reciprocal_gamma(b).recip()).value();
        }
    }
    let series = power_series(upper, b, &size);
    series.times_exp(log_front.clone()).value()
}

/// Σₖ (a)ₖ xᵏ/((b)ₖ k!), 13.2.2.
fn power_series<S: Smooth>(a: &S, b: &S, x: &S) -> Scaled<S> {
    let size = x.mid().abs();
    let later_ratios = |k: f64| {
        let paired_with_lower = later_quotients(a.mid(), b.mid(), k) / (k + 1.0);
        let paired_with_factorial = later_quotients(a.mid(), 1.0, k) / (b.mid() + k).max(0.0);
        size * paired_with_lower.min(paired_with_factorial)
    };
    series(
        |k| (a.clone() + k) * x / ((b.clone() + k) * (k + 1.0)),
        later_ratios,
    )
}

/// Whether the expansion at infinity is the better way, for the parameters a and b − a.
fn is_far_out(a: f64, complement: f64, x: f64, bits: usize) -> bool {
    let first_ratio = (a.abs() + 1.0) * (complement.abs() + 1.0);
    x > (ARGUMENT_PER_BIT * bits as f64 + 2.0 * first_ratio).min(LONGEST_SERIES)
}

/// The part of M/Γ(b) that grows like exp(x), without that factor: xᵃ⁻ᵇ/Γ(a) · ₂F₀(1 − a, b − a; 1/x), 13.7.2.
fn dominant_part<S: Smooth>(a: &S, complement: &S, x: &S) -> Scaled<S> {
    let expansion = expansion(&(S::exact(1.0) - a), complement, &x.recip());
    let front = Scaled::reciprocal_gamma(a).times_exp(-x.ln() * complement);
    front.times(expansion)
}

/// The other part, which is all that is left where Γ(a) has a pole: cos(πa) x⁻ᵃ/Γ(b − a) · ₂F₀(a, 1 + a − b; −1/x).
fn recessive_part<S: Smooth>(a: &S, complement: &S, x: &S) -> Scaled<S> {
    let expansion = expansion(a, &(S::exact(1.0) - complement), &-x.recip());
    let front = Scaled::new(-x.ln() * a, (S::pi() * a).cos());
    front
        .times(Scaled::reciprocal_gamma(complement))
        .times(expansion)
}

/// The asymptotic series Σₖ (p)ₖ (q)ₖ `step`ᵏ/k!, or invalid if it turns to diverge before it has converged.
fn expansion<S: Smooth>(p: &S, q: &S, step: &S) -> Scaled<S> {
    let size = step.mid().abs();
    let ratio = |k: f64| {
        if k * size > FALLING {
            return S::invalid();
        }
        (p.clone() + k) * (q.clone() + k) * step / (k + 1.0)
    };
    let next_ratios = |k: f64| {
        let bound = (p.mid().abs() + k) * (q.mid().abs() + k) * size / (k + 1.0);
        if bound < FALLING {
            FALLING
        } else {
            f64::INFINITY
        }
    };
    series(ratio, next_ratios)
}
