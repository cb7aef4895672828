//! Gauss's function F(a, b; c; x) = ₂F₁. Sections cited are of the DLMF.

use super::chord::Chord;
use super::{is_off_poles, later_quotients};
use crate::budget;
use crate::special::scaled::{Scaled, TAIL_MARGIN, series};
use crate::special::series::{MAX_TERMS, STEPS_PER_TERM, is_stopped_at};
use crate::special::smooth::Smooth;

/// Closer to 1 than this, the expansion about 1 is tried first.
const NEAR_ONE: f64 = 0.2;
/// Closer to 1 than bits times this, the power series would need more terms than are allowed.
const LEAST_GAP_PER_BIT: f64 = 1e-5;
/// If the expansion about 1 keeps less than this share of the bits, the power series is tried as well.
const KEPT_SHARE: f64 = 0.75;

/// The parameters of F.
#[derive(Clone)]
struct Parameters<S> {
    a: S,
    b: S,
    c: S,
}

/// F(a, b; c; x), where c is none of 0, −1, −2, …. It is for x < 1, for x = 1 if c > a + b, and for every x if it is a
/// polynomial.
pub(crate) fn hyp2f1<S: Smooth>(a: &S, b: &S, c: &S, x: &S) -> S {
    if !(is_off_poles(c) && a.is_valid() && b.is_valid() && x.is_valid()) {
        return S::invalid();
    }
    let own = Parameters {
        a: a.clone(),
        b: b.clone(),
        c: c.clone(),
    };

    let gap = S::exact(1.0) - x;
    let is_inside = gap.is_positive();
    let value = if own.is_polynomial() && !(is_inside && x.mid() > 0.0) {
        own.power_series(x)
    } else if gap.vanishes() {
        own.at_one()
    } else if !is_inside {
        return S::invalid();
    } else if x.mid() < 0.0 {
        // Pfaff's transformation, 15.8.1. Either upper parameter may stay, and the terms cancel less if the other
        // does not become negative.
        let (stays, other) = if a.mid() <= b.mid() { (b, a) } else { (a, b) };
        let pfaff = Parameters {
            a: stays.clone(),
            b: c.clone() - other,
            c: c.clone(),
        };
        let value = pfaff.between_zero_and_one(&(-x.clone() / &gap), &gap.recip());
        value.times_exp(-gap.ln() * stays)
    } else {
        own.between_zero_and_one(x, &gap)
    };
    value.value()
}

impl<S: Smooth> Parameters<S> {
    /// c − a − b, the exponent of the singularity at 1.
    fn excess(&self) -> S {
        self.c.clone() - &self.a - &self.b
    }

    /// Whether an upper parameter is exactly one of 0, −1, −2, ….
    fn is_polynomial(&self) -> bool {
        let ends_series = |upper: &S| (upper.clone() - upper.mid().round().min(0.0)).vanishes();
        ends_series(&self.a) || ends_series(&self.b)
    }

    /// The parameters of F/(1 − x)ᶜ⁻ᵃ⁻ᵇ, by Euler's transformation, 15.8.1.
    fn of_euler(&self) -> Self {
        Self {
            a: self.c.clone() - &self.a,
            b: self.c.clone() - &self.b,
            c: self.c.clone(),
        }
    }

    /// Gauss's sum Γ(c) Γ(c − a − b)/(Γ(c − a) Γ(c − b)), 15.4.20.
    fn at_one(&self) -> Scaled<S> {
        let excess = self.excess();
        if !excess.is_positive() {
            return Scaled::plain(S::invalid());
        }
        let euler = self.of_euler();
        let above = Scaled::reciprocal_gamma(&self.c).times(Scaled::reciprocal_gamma(&excess));
        let below = Scaled::reciprocal_gamma(&euler.a).times(Scaled::reciprocal_gamma(&euler.b));
        above.recip().times(below)
    }

    /// F at `x`, where `gap` is 1 − x.
    fn between_zero_and_one(&self, x: &S, gap: &S) -> Scaled<S> {
        let bits = S::bits() as f64;
        // With a large excess the terms fall quickly even at 1.
        if gap.mid() >= NEAR_ONE || self.excess().mid().abs() > bits {
            let value = self.about_zero(x, gap);
            if value.factor.is_valid() || gap.mid() >= NEAR_ONE {
                return value;
            }
        }

        let near_one = self.about_one(gap);
        let has_series = gap.mid() > LEAST_GAP_PER_BIT * bits || self.is_polynomial();
        if has_series && kept_bits(&near_one) < KEPT_SHARE * bits {
            return better(near_one, self.about_zero(x, gap));
        }
        near_one
    }

    /// The power series of F or of Euler's transformation of it: the one that cancels less, or else is shorter.
    fn about_zero(&self, x: &S, gap: &S) -> Scaled<S> {
        let euler = self.of_euler();
        let alternation = |own: &Self| (-own.a.mid()).max(0.0) + (-own.b.mid()).max(0.0);
        let plain = || self.power_series(x);
        let transformed = || euler.power_series(x).times_exp(gap.ln() * self.excess());

        let is_long = self.excess().mid() < -(S::bits() as f64) && gap.mid() < NEAR_ONE;
        let first_ratio = (self.a.mid() * self.b.mid() / self.c.mid() * x.mid()).abs();
        let cancels_less = first_ratio > 1.0 && alternation(&euler) + 1.0 < alternation(self);
        if is_long || cancels_less {
            let value = transformed();
            if kept_bits(&value) >= KEPT_SHARE * S::bits() as f64 {
                return value;
            }
            return better(value, plain());
        }
        plain()
    }

    /// Σₖ (a)ₖ (b)ₖ xᵏ/((c)ₖ k!), 15.2.1.
    fn power_series(&self, x: &S) -> Scaled<S> {
        let Self { a, b, c } = self;
        let ratio = |k: f64| (a.clone() + k) * (b.clone() + k) * x / ((c.clone() + k) * (k + 1.0));
        let later = |k: f64| x.mid().abs() * later_ratios(a.mid(), b.mid(), c.mid(), k);
        series(ratio, later)
    }

    /// F in powers of `gap`, which is 1 − x.
    fn about_one(&self, gap: &S) -> Scaled<S> {
        let excess = self.excess();
        let value = if excess.mid() < 0.0 {
            let transformed = self.of_euler().connection(&-excess.clone(), gap);
            transformed.map(|value| value.times_exp(gap.ln() * excess))
        } else {
            self.connection(&excess, gap)
        };
        value.unwrap_or_else(|| Scaled::plain(S::invalid()))
    }

    /// The connection formula 15.8.4, for an `excess` m + ε with m whole and not negative.
    ///
    /// Past its first m terms, each of one series has a pole at ε = 0 that cancels that of a term of the other. So
    /// they are taken in pairs, as divided differences (Michel and Stoitsov, 2008).
    fn connection(&self, excess: &S, gap: &S) -> Option<Scaled<S>> {
        let Self { a, b, c } = self;
        let whole = excess.mid().round();
        let epsilon = excess.clone() - whole;
        if whole >= f64::from(MAX_TERMS) {
            return None;
        }

        // `front` becomes (a)ₘ (b)ₘ (−gap)ᵐ/m!.
        let mut unpaired = S::exact(0.0);
        let mut term = S::exact(1.0);
        let mut front = S::exact(1.0);
        for k in (0..whole as u32).map(f64::from) {
            budget::spend(STEPS_PER_TERM);
            let rise = (a.clone() + k) * (b.clone() + k) * gap / (k + 1.0);
            unpaired = unpaired + &term;
            front = -front * &rise;
            if k + 1.0 < whole {
                term = term * rise / (S::exact(k + 1.0) - excess);
            }
        }

        let factorial = Scaled::reciprocal_gamma(&S::exact(whole + 1.0)).recip();
        let paired = self.paired_terms(whole, &epsilon, gap)?;
        let mut sum = paired.times(factorial).times(Scaled::plain(front));
        if whole > 0.0 {
            let euler = self.of_euler();
            let below =
                Scaled::reciprocal_gamma(&euler.a).times(Scaled::reciprocal_gamma(&euler.b));
            let front = Scaled::reciprocal_gamma(excess).recip().times(below);
            sum = sum.plus(front.times(Scaled::plain(unpaired)));
        }
        Some(sum.times(Scaled::reciprocal_gamma(c).recip()))
    }

    /// π/sin(πε) · Σₙ yⁿ (Aₙ − Bₙ), where y is `gap`, α = a + m, β = b + m, and
    ///
    /// ```text
    /// Aₙ =    (α)ₙ (β)ₙ         / (Γ(α + ε) Γ(β + ε) Γ(m + n + 1)     Γ(n + 1 − ε)),
    /// Bₙ = yᵋ (α + ε)ₙ (β + ε)ₙ / (Γ(α)     Γ(β)     Γ(m + n + 1 + ε) Γ(n + 1)).
    /// ```
    fn paired_terms(&self, whole: f64, epsilon: &S, gap: &S) -> Option<Scaled<S>> {
        let alpha = self.a.clone() + whole;
        let beta = self.b.clone() + whole;
        let below_one = S::exact(1.0) - epsilon;

        // Each chord runs from a factor of Aₙ to that of Bₙ.
        let mut log_scale = S::exact(0.0);
        let mut reciprocal_gamma = |z: &S| {
            let (scale, chord) = Chord::reciprocal_gamma(z, epsilon)?;
            log_scale = log_scale.clone() + scale;
            Some(chord)
        };
        let upper = reciprocal_gamma(&alpha)?.times(&reciprocal_gamma(&beta)?);
        let lower = reciprocal_gamma(&S::exact(whole + 1.0))?.times(&reciprocal_gamma(&below_one)?);
        let power = Chord::exponential(&S::exact(0.0), &gap.ln(), epsilon);
        let mut term = upper.reversed().times(&lower).times(&power);

        // πε/sin(πε) = Γ(1 + ε) Γ(1 − ε).
        let above_one = epsilon.clone() + 1.0;
        let sinc = Scaled::reciprocal_gamma(&above_one).times(Scaled::reciprocal_gamma(&below_one));

        let inverse_gap = gap.recip();
        let mut sum = term.slope.clone();
        for k in 1..MAX_TERMS {
            budget::spend(4 * STEPS_PER_TERM);
            let n = f64::from(k - 1);
            let factor = |start: &S| Chord::rising(start.clone() + n, epsilon);
            let upper = factor(&alpha).times(&factor(&beta));
            let lower = factor(&S::exact(whole + 1.0)).times(&factor(&below_one));
            term = term.times(&upper).times(&lower.recip());
            term = term.over_number(&inverse_gap);
            sum = sum + &term.slope;
            if !sum.is_valid() || is_stopped_at(k) {
                break;
            }

            let later = gap.mid()
                * later_quotients(alpha.mid().abs() + 1.0, whole + 0.5, n + 1.0)
                * later_quotients(beta.mid().abs() + 1.0, 0.5, n + 1.0);
            let parts = [&term.start, &term.end, &term.slope];
            let rests = parts.map(|part| part.clone() * (TAIL_MARGIN / (1.0 - later)));
            if later < 1.0 && rests.iter().all(|rest| rest.is_negligible_in(&sum)) {
                let sum = rests.iter().fold(sum, S::give_or_take);
                return Some(Scaled::new(log_scale, -sum).times(sinc.recip()));
            }
        }
        None
    }
}

/// A bound on |(a + j)(b + j)/((c + j)(1 + j))| for all j from `k` on.
fn later_ratios(a: f64, b: f64, c: f64, k: f64) -> f64 {
    let paired = |first, second| later_quotients(first, c, k) * later_quotients(second, 1.0, k);
    let bound = paired(a, b).min(paired(b, a));
    if a.min(b).min(c) + k <= 0.0 {
        return bound;
    }

    // The numerator less the denominator is linear in j.
    let slope = a + b - c - 1.0;
    let at_k = (slope * k + a * b - c) / ((c + k) * (1.0 + k));
    bound.min(1.0 + at_k.max(0.0) + slope.max(0.0) / (k + c.max(1.0)))
}

/// The bits of `value` that are right.
fn kept_bits<S: Smooth>(value: &Scaled<S>) -> f64 {
    if value.log_scale.is_valid() {
        value.factor.accurate_bits()
    } else {
        f64::NEG_INFINITY
    }
}

fn better<S: Smooth>(first: Scaled<S>, second: Scaled<S>) -> Scaled<S> {
    if kept_bits(&second) > kept_bits(&first) {
        second
    } else {
        first
    }
}
