//! Hurwitz's zeta function and the polylogarithm, which are both sums of f(t) = exp(−μt) t⁻ˢ at unit steps.
//!
//! The first terms are added up. The Euler–Maclaurin formula gives the rest, or Boole's if the signs alternate (DLMF
//! §2.10(i) and §24.17(i)). No formula here treats a whole s apart, so each can be differentiated in s.

use super::expint::expint;
use super::scaled::{Scaled, add_asymptotic};
use super::series::{MAX_TERMS, is_stopped_at};
use super::smooth::Smooth;
use crate::budget;
use crate::real::Real;

/// Up to this |x| the polylogarithm's own series is used. Beyond it μ is small enough for the Bernoulli numbers at hand.
const SERIES_RADIUS: f64 = 0.75;
/// The work of one term with its logarithm and exponential, in steps of arithmetic.
const STEPS_PER_POWER: usize = 50;
/// An order that needs more first terms than this is not served.
const MAX_FIRST_TERMS: f64 = 20_000.0;
/// Where first terms cancel against the rest, the series in Bernoulli numbers starts at bits/this. That is about the
/// least from which it reaches full precision.
const BITS_PER_CANCELLING_TERM: f64 = 5.0;

/// ζ(s, a) = Σₖ (a + k)⁻ˢ, for a > 0, continued to every s but 1.
pub(crate) fn hurwitz_zeta<S: Smooth>(s: &S, a: &S) -> S {
    if !a.is_positive() {
        return S::invalid();
    }
    let terms = Terms {
        s,
        rate: S::exact(0.0),
        signs: Signs::Alike,
    };
    terms.sum_from(a).unwrap_or_else(S::invalid)
}

/// Liₛ(x) = Σₖ xᵏ/kˢ, continued to every x < 1, and to x = 1 if s > 1.
pub(crate) fn polylog<S: Smooth>(s: &S, x: &S) -> S {
    let gap = S::exact(1.0) - x;
    let converges_at_one = (s.clone() - 1.0).is_positive();
    let is_inside = gap.is_positive();
    if !(s.is_valid() && (is_inside || (gap.vanishes() && converges_at_one))) {
        return S::invalid();
    }

    let value = if x.mid() < -1.0 {
        by_inversion(s, x)
    } else {
        within_unit_circle(s, x)
    };
    value.unwrap_or_else(S::invalid)
}

fn within_unit_circle<S: Smooth>(s: &S, x: &S) -> Option<S> {
    if x.mid().abs() <= SERIES_RADIUS {
        return power_series(s, x);
    }

    let is_negative = x.mid() < 0.0;
    let terms = Terms {
        s,
        rate: x.of_constant(|x| -(x.abs() - 1.0).ln_1p()),
        signs: if is_negative {
            Signs::Alternating
        } else {
            Signs::Alike
        },
    };
    let sum = terms.sum_from(&S::exact(1.0))?;
    Some(if is_negative { -sum } else { sum })
}

fn power_series<S: Smooth>(s: &S, x: &S) -> Option<S> {
    let mut power = x.clone();
    let mut sum = x.clone();

    for k in 2..MAX_TERMS {
        budget::spend(STEPS_PER_POWER);
        let place = f64::from(k);
        power = power * x;
        let term = (-S::exact(place).ln() * s).exp() * &power;
        sum = sum + &term;
        if !sum.is_valid() || is_stopped_at(k) {
            break;
        }

        // One more power of k covers the logarithms that derivatives in s bring.
        let growth = (1.0 + place.recip()).powf(1.0 + (-s.mid()).max(0.0));
        let later_ratio = x.mid().abs() * growth;
        if later_ratio < 1.0 {
            let rest = term / (1.0 - later_ratio);
            if rest.is_negligible_in(&sum) {
                return Some(sum.give_or_take(&rest));
            }
        }
    }
    None
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Signs {
    Alike,
    Alternating,
}

/// The terms ±f(t) of a sum, where μ is `rate`.
struct Terms<'a, S> {
    s: &'a S,
    rate: S,
    signs: Signs,
}

impl<S: Smooth> Terms<'_, S> {
    fn at(&self, t: &S) -> S {
        budget::spend(STEPS_PER_POWER);
        (-(t.ln() * self.s) - self.rate.clone() * t).exp()
    }

    /// The sum over t = `start`, `start` + 1, …, whose first term is positive.
    fn sum_from(&self, start: &S) -> Option<S> {
        let order = self.s.mid();
        let cut = S::asymptotic_start() + order.abs();
        let count = (cut - start.mid()).ceil().max(0.0);

        let mut sum = S::exact(0.0);
        let mut sign = 1.0;
        for k in 0..count.min(MAX_FIRST_TERMS) as u32 {
            let t = start.clone() + f64::from(k);
            let term = self.at(&t);
            sum = sum + term.clone() * sign;
            if !sum.is_valid() || is_stopped_at(k + 1) {
                return None;
            }

            // For a large s the sum is soon over, and the integral of t⁻ˢ bounds the rest.
            if order > 2.0 && (term.clone() * &t).is_negligible_in(&sum) {
                return Some(sum.give_or_take(&(term * t)));
            }
            if self.signs == Signs::Alternating {
                sign = -sign;
            }
        }
        (count <= MAX_FIRST_TERMS).then(|| sum + self.rest_from(&(start.clone() + count)) * sign)
    }

    /// The sum from a large `t` on.
    fn rest_from(&self, t: &S) -> S {
        let value = self.at(t);
        let leading = match self.signs {
            Signs::Alike => self.integral_from(t) + value.clone() * 0.5,
            Signs::Alternating => value.clone() * 0.5,
        };

        // Differentiating t f′ = −(μt + s) f gives each derivative from the two before. Each is kept over the
        // factorial of the next order, which is how the formula has it.
        let slope = self.rate.clone() * t + self.s;
        let mut before = S::exact(0.0);
        let mut current = value;
        let mut order = 0.0;
        let mut power_of_two = S::exact(1.0);
        let corrections = S::bernoulli().map(|(m, bernoulli)| {
            while order < m - 1.0 {
                let carried = before.clone() * &self.rate * order / (order + 1.0);
                let next = -((slope.clone() + order) * &current + carried) / t / (order + 2.0);
                before = std::mem::replace(&mut current, next);
                order += 1.0;
            }
            power_of_two = power_of_two.clone() * 4.0;
            match self.signs {
                Signs::Alike => -bernoulli * &current,
                Signs::Alternating => -bernoulli * &current * (power_of_two.clone() - 1.0),
            }
        });
        add_asymptotic(leading, corrections)
    }

    /// The integral of f from `t` on, or its continuation in s.
    fn integral_from(&self, t: &S) -> S {
        let excess = self.s.clone() - 1.0;
        let log_power = -(t.ln() * &excess);
        if self.rate.vanishes() {
            return log_power.exp() / excess;
        }
        log_power.exp() * expint(self.s, &(self.rate.clone() * t))
    }
}

/// Liₛ(x) for x < −1, by the real part of the inversion formula, DLMF 25.12.13. With y = log(−x)/(2π),
///
/// ```text
/// Liₛ(x) + cos(πs) Liₛ(1/x) = (2π)ˢ/Γ(s) · Re[iˢ ζ(1 − s, 1/2 − iy)].
/// ```
fn by_inversion<S: Smooth>(s: &S, x: &S) -> Option<S> {
    let turn = S::pi() * 2.0;
    let height = (-x.clone()).ln() / &turn;
    let front = Scaled::reciprocal_gamma(&(s.clone() + 1.0)).times_exp(turn.ln() * s);
    let zeta = front.times(turned_zeta(s, &height)?).value();
    Some(zeta - (S::pi() * s).cos() * within_unit_circle(s, &x.recip())?)
}

/// Re[iˢ s ζ(1 − s, 1/2 − iy)], where y is `height`, by the Euler–Maclaurin formula. The factor s removes the pole.
fn turned_zeta<S: Smooth>(s: &S, height: &S) -> Option<Scaled<S>> {
    let least_modulus = S::bits() as f64 / BITS_PER_CANCELLING_TERM + s.mid().abs() / 2.0;
    let lacking = least_modulus.powi(2) - height.mid().powi(2);
    let count = lacking.max(0.0).sqrt().ceil();
    if count > MAX_FIRST_TERMS {
        return None;
    }

    // With z = k + 1/2 − iy, a term Re[iˢ zˢ⁻ᵐ] is |z|ˢ⁻ᵐ cos(πs/2 − (s − m) atan(y/(k + 1/2))).
    let polar = |k: f64| {
        let log_modulus = (height.clone() * height + (k + 0.5) * (k + 0.5)).ln() * 0.5;
        (
            log_modulus,
            (height.clone() / (k + 0.5)).of_constant(Real::atan),
        )
    };
    let end = polar(count);
    let log_scale = end.0.clone() * s;
    let power = |(log_modulus, angle): &(S, S), m: f64| {
        budget::spend(2 * STEPS_PER_POWER);
        let exponent = s.clone() - m;
        let phase = S::pi() * s * 0.5 - angle.clone() * &exponent;
        (exponent * log_modulus - &log_scale).exp() * phase.cos()
    };

    let first_terms = (0..count as u32).map(|k| power(&polar(k.into()), 1.0));
    let leading =
        first_terms.fold(power(&end, 1.0) * 0.5, |sum, term| sum + term) * s - power(&end, 0.0);

    // The correction with Bₘ has the binomial coefficient of s and m.
    let mut binomial = S::exact(1.0);
    let corrections = S::bernoulli().map(|(m, bernoulli)| {
        binomial = binomial.clone() * (s.clone() - (m - 2.0)) * (s.clone() - (m - 1.0));
        binomial = binomial.clone() / (m * (m - 1.0));
        -bernoulli * &binomial * power(&end, m)
    });
    let sum = add_asymptotic(leading, corrections);
    Some(Scaled::new(log_scale, sum))
}
