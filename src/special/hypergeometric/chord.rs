//! Divided differences that do not cancel, however close their two places are (Kahan and Fateman, 1999).

use crate::special::scaled::{add_asymptotic, series};
use crate::special::smooth::Smooth;

/// Γ is not served this many steps to the left of Stirling's series.
const MAX_STEPS: f64 = 20_000.0;

/// Two values, and their difference over a small ε that all chords of one computation share.
#[derive(Clone)]
pub(super) struct Chord<S> {
    pub start: S,
    pub end: S,
    /// (end − start)/ε.
    pub slope: S,
}

impl<S: Smooth> Chord<S> {
    /// From `start` to `start` + ε.
    pub(super) fn rising(start: S, epsilon: &S) -> Self {
        Self {
            end: start.clone() + epsilon,
            start,
            slope: S::exact(1.0),
        }
    }

    /// From exp(`start`) to exp(`start` + ε `slope`).
    pub(super) fn exponential(start: &S, slope: &S, epsilon: &S) -> Self {
        let rise = slope.clone() * epsilon;
        let first = start.exp();
        Self {
            end: first.clone() * rise.exp(),
            slope: first.clone() * slope * rise.exprel(),
            start: first,
        }
    }

    /// From 1/Γ(z) to 1/Γ(z + ε), both over exp of the scale that is returned with them.
    pub(super) fn reciprocal_gamma(z: &S, epsilon: &S) -> Option<(S, Self)> {
        let steps = (S::asymptotic_start() - z.mid()).ceil().max(0.0);
        if steps > MAX_STEPS || !z.is_valid() {
            return None;
        }

        // Each factor of the recurrence is divided by the last, so that their product does not overflow.
        let far = z.clone() + steps;
        let unit = far.mid();
        let slope = -lgamma_slope(&far, epsilon);
        let mut chord = Self::exponential(&S::exact(0.0), &slope, epsilon);
        for k in 0..steps as u32 {
            let factor = Self::rising(z.clone() + f64::from(k), epsilon);
            chord = chord.times(&factor).over_number(&S::exact(unit));
        }
        let log_scale = S::exact(unit).ln() * steps - far.lgamma();
        Some((log_scale, chord))
    }

    /// The same two values, the other way round.
    pub(super) fn reversed(self) -> Self {
        Self {
            start: self.end,
            end: self.start,
            slope: -self.slope,
        }
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        Self {
            start: self.start.clone() * &other.start,
            end: self.end.clone() * &other.end,
            slope: self.slope.clone() * &other.end + self.start.clone() * &other.slope,
        }
    }

    pub(super) fn recip(&self) -> Self {
        let start = self.start.recip();
        let end = self.end.recip();
        let slope = -self.slope.clone() * &start * &end;
        Self { start, end, slope }
    }

    pub(super) fn over_number(self, divisor: &S) -> Self {
        Self {
            start: self.start / divisor,
            end: self.end / divisor,
            slope: self.slope / divisor,
        }
    }
}

/// (log Γ(z + ε) − log Γ(z))/ε for a large z, from Stirling's series term by term.
fn lgamma_slope<S: Smooth>(z: &S, epsilon: &S) -> S {
    let step = epsilon.clone() / z;
    let log_slope = series(|k| -step.clone() * (k + 1.0) / (k + 2.0), |_| 0.5).factor / z;
    let leading = (z.clone() - 0.5) * log_slope + (z.clone() + epsilon).ln() - 1.0;

    let mut power = Chord::rising(z.clone(), epsilon);
    let inverse_square = power.times(&power).recip();
    let mut is_first = true;
    let terms = S::bernoulli().map(|(m, bernoulli)| {
        power = if std::mem::take(&mut is_first) {
            power.recip()
        } else {
            power.times(&inverse_square)
        };
        bernoulli * &power.slope / (m * (m - 1.0))
    });
    add_asymptotic(leading, terms)
}
