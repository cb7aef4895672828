//! Values with their scale kept apart, as a logarithm, so that they need not overflow, and the series that give them.

use std::f64::consts::LN_2;

use super::series::{MAX_TERMS, STEPS_PER_TERM, is_stopped_at};
use super::smooth::Smooth;
use crate::budget;

/// Γ is not served further left than this.
const LEAST_ARGUMENT: f64 = -20_000.0;

/// A sum that passes 2 to this power is scaled down by as much.
const LOG2_RESCALING: f64 = 400.0;
/// The bound on a tail is multiplied by this, for the logarithms that derivatives in the parameters bring.
pub(super) const TAIL_MARGIN: f64 = 4.0;

/// The number `exp(log_scale) × factor`.
#[derive(Clone)]
pub(super) struct Scaled<S> {
    pub(super) log_scale: S,
    pub(super) factor: S,
}

impl<S: Smooth> Scaled<S> {
    pub(super) fn new(log_scale: S, factor: S) -> Self {
        Self { log_scale, factor }
    }

    pub(super) fn plain(factor: S) -> Self {
        Self::new(S::exact(0.0), factor)
    }

    /// 1/Γ(x) = x (x + 1) ⋯ (x + n − 1)/Γ(x + n), which passes smoothly through its zeros.
    pub(super) fn reciprocal_gamma(x: &S) -> Self {
        if !x.is_valid() || x.mid() < LEAST_ARGUMENT {
            return Self::plain(S::invalid());
        }
        let steps = (0.5 - x.mid()).ceil().max(0.0);
        let factors = (0..steps as u32).map(|k| x.clone() + f64::from(k));
        let rising = factors.fold(S::exact(1.0), |product, factor| product * factor);
        Self::new(-(x.clone() + steps).lgamma(), rising)
    }

    pub(super) fn value(self) -> S {
        self.log_scale.exp() * self.factor
    }

    pub(super) fn recip(self) -> Self {
        Self::new(-self.log_scale, self.factor.recip())
    }

    pub(super) fn times(self, other: Self) -> Self {
        Self::new(self.log_scale + other.log_scale, self.factor * other.factor)
    }

    pub(super) fn times_exp(self, exponent: S) -> Self {
        Self::new(self.log_scale + exponent, self.factor)
    }

    /// The sum, on the scale of the larger.
    pub(super) fn plus(self, other: Self) -> Self {
        let log_size = |own: &Self| own.log_scale.mid() + own.factor.log2_magnitude() * LN_2;
        let (larger, smaller) = if log_size(&self) >= log_size(&other) {
            (self, other)
        } else {
            (other, self)
        };
        if smaller.factor.vanishes() {
            return larger;
        }

        let rescaled = (smaller.log_scale - &larger.log_scale).exp() * smaller.factor;
        Self::new(larger.log_scale, larger.factor + rescaled)
    }
}

/// 1 + r(0) + r(0) r(1) + …, where r is `ratio`, and `later_ratios(k)` bounds |r| from k on.
pub(super) fn series<S: Smooth>(
    ratio: impl Fn(f64) -> S,
    later_ratios: impl Fn(f64) -> f64,
) -> Scaled<S> {
    let mut sum = S::exact(1.0);
    let mut term = S::exact(1.0);
    let mut log2_scale = 0.0;

    for k in 1..MAX_TERMS {
        budget::spend(STEPS_PER_TERM);
        term = term * ratio(f64::from(k - 1));
        sum = sum + &term;
        if !sum.is_valid() || is_stopped_at(k) {
            break;
        }
        if sum.log2_magnitude() > LOG2_RESCALING {
            sum = sum * (-LOG2_RESCALING).exp2();
            term = term * (-LOG2_RESCALING).exp2();
            log2_scale += LOG2_RESCALING;
        }
        if !term.is_negligible_in(&sum) {
            continue;
        }

        let later = if term.vanishes() {
            0.0
        } else {
            later_ratios(k.into())
        };
        if later < 1.0 {
            let rest = term.clone() * (TAIL_MARGIN / (1.0 - later));
            if rest.is_negligible_in(&sum) {
                let sum = sum.give_or_take(&rest);
                return with_power_of_two(sum, log2_scale);
            }
        }
    }
    Scaled::plain(S::invalid())
}

fn with_power_of_two<S: Smooth>(factor: S, exponent: f64) -> Scaled<S> {
    if exponent == 0.0 {
        Scaled::plain(factor)
    } else {
        Scaled::new(S::exact(2.0).ln() * exponent, factor)
    }
}

/// Adds terms of an asymptotic series to `sum`. One may pass through zero, so two in a row must be negligible.
pub(super) fn add_asymptotic<S: Smooth>(mut sum: S, terms: impl Iterator<Item = S>) -> S {
    let mut last_two = [S::invalid(), S::invalid()];
    for term in terms {
        sum = sum + &term;
        last_two.swap(0, 1);
        last_two[1] = term;
        let is_settled = |own: &S| own.is_valid() && own.is_negligible_in(&sum);
        if last_two.iter().all(is_settled) || !sum.is_valid() {
            break;
        }
    }
    last_two.iter().fold(sum, S::give_or_take)
}
